"""The records of an XML artifact, as far as it is well-formed.

The text is parsed inside a root of our own. That admits a bare run of records, and makes a document type a syntax
error, so no entity can be declared, let alone expanded.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from elench.engine.cgc.streams import Stream, place
from elench.engine.source import Notice

_ROOT = "artifact"
_FEED = 1 << 16
_PROLOGUE = re.compile(r"<\?xml[^>]{0,200}>")
_DOCUMENT_TYPE = re.compile(r"<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>", re.DOTALL)
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def records(path: str, containers: Container[str], notices: list[Notice]) -> Iterator[Element]:
    """Each whole child of a container, in order. A container itself is yielded, empty, when it opens."""
    stream = Stream(path)
    text = _PROLOGUE.sub(_blanked, stream.text())
    if (start := text.find("<!DOCTYPE")) >= 0 and (found := _DOCUMENT_TYPE.match(text, start)):
        message = "the document type is ignored, and its entities are not expanded"
        notices.append(Notice("entities", message, place(path, text.count("\n", 0, start) + 1)))
        text = text[:start] + _blanked(found) + text[found.end() :]
    text = _ILLEGAL.sub("\ufffd", _REFERENCE.sub("&amp;", text))
    parser: Any = XMLPullParser(("start", "end"))
    parser.feed(f"<{_ROOT}>")
    opened: list[Element] = []
    damage, line = stream.damage, text.rstrip().count("\n") + 1
    try:
        for start in range(0, len(text) + _FEED, _FEED):
            parser.feed(text[start : start + _FEED] or f"</{_ROOT}>")
            for event, element in parser.read_events():
                if event == "start":
                    element.tag = element.tag.rpartition("}")[2]
                    opened.append(element)
                    if element.tag in containers:
                        yield Element(element.tag)
                elif opened.pop().tag not in containers and opened:
                    if len(opened) == 1 or opened[-1].tag in containers:
                        yield element
                        element.clear()
        parser.close()
    except ParseError as error:
        is_end = start >= len(text)
        damage = damage or ("the XML ends early" if is_end else f"the XML breaks here ({ErrorString(error.code)})")
        line = min(line, error.position[0])
    if damage:
        notices.append(Notice("truncated", f"{damage}; the records before it are kept", place(path, line)))


def text_of(element: Element, name: str) -> str:
    return (element.findtext(name) or "").strip()


def number(text: str, base: int) -> int | None:
    try:
        return int(text.removesuffix("L"), base) if len(text) <= 24 else None
    except ValueError:
        return None


def as_address(value: int) -> int:
    """An address as the monitor prints it. One of 32 bits may be negative, or extended with its sign."""
    return value if 0 <= value < 1 << 63 else value & 0xFFFFFFFF


def unknown_elements(path: str, tags: list[str]) -> list[Notice]:
    names = ", ".join(f"<{tag[:40]}>" for tag in list(dict.fromkeys(tags))[:5])
    count = "1 element was" if len(tags) == 1 else f"{len(tags)} elements were"
    return [Notice("unrecognised", f"{path}: {count} unknown or incomplete: {names}")] if tags else []
