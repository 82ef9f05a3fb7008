"""Lists of functions and their basic blocks: `blocks.txt` in hex or decimal, and RESim's JSON."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from elench.engine.cgc.markup import as_address
from elench.engine.cgc.streams import Stream, place, unrecognised
from elench.engine.source import Notice

_ADDRESS = re.compile(r"(?:0x)?([0-9a-f]{1,16})L?", re.IGNORECASE)
_LOWEST_CODE = 0x100
_LAST_BLOCK = 100  # bytes that the monitor allows for the last block of all


class Function(NamedTuple):
    """A function with its `blocks`, in the file's order. One that is not `listed` was inferred from the trace."""

    entry: int
    name: str
    blocks: tuple[int, ...]
    end: int = 0
    listed: bool = True


class Listing(NamedTuple):
    functions: tuple[Function, ...] = ()  # by address
    notices: tuple[Notice, ...] = ()
    lines: dict[int, str] | None = None  # `file:line`, by address


def read_blocks(path: str) -> Listing:
    stream = Stream(path)
    text = stream.text()
    functions, notices = _from_json(path, text) if text.lstrip().startswith("{") else _from_lines(stream, text)
    ordered = sorted({each.entry: each for each in functions}.values())
    limits = [each.entry for each in ordered[1:]] + [max(each.blocks) + _LAST_BLOCK for each in ordered[-1:]]
    ended = (each._replace(end=each.end or limit) for each, limit in zip(ordered, limits, strict=True))
    return Listing(tuple(ended), tuple(notices))


def _from_lines(stream: Stream, text: str) -> tuple[list[Function], list[Notice]]:
    lines, notices = text.split("\n"), []
    if stream.damage:
        notices.append(Notice("truncated", stream.damage, place(stream.path, len(lines))))
        lines.pop()
    read = [(at, line, function_of(line)) for at, line in enumerate(lines, 1) if line.strip()]
    if unknown := [(at, line) for at, line, function in read if not function]:
        notices.append(unrecognised(stream.path, len(unknown), *unknown[0]))
    return [function for _, _, function in read if function], notices


def function_of(line: str) -> Function | None:
    words = line.split()
    found = [each[1] for word in words[:1] + words[2:] if (each := _ADDRESS.fullmatch(word))]
    if len(words) < 2 or len(found) != len(words) - 1:
        return None
    entry, blocks = int(found[0], 16), found[1:]
    is_decimal = all(map(str.isdigit, blocks)) and entry in map(int, blocks)
    starts = [int(each, 10 if is_decimal else 16) for each in blocks]
    return _function(entry, words[1], starts) if entry >> 48 == 0 else None


def is_listing(line: str) -> bool:
    """Stricter than `function_of`, so that other text is not taken for blocks."""
    function = function_of(line)
    if function is None or function.entry < _LOWEST_CODE:
        return False
    return any(f"{function.entry:{base}}" in word for word in line.lower().split()[2:] for base in "xd")


def _function(entry: int, name: str, blocks: list[int], end: int = 0) -> Function:
    """A block below the entry belongs to another function."""
    return Function(entry, name, tuple(each for each in blocks if entry <= each < 1 << 48) or (entry,), end)


def _from_json(path: str, text: str) -> tuple[list[Function], list[Notice]]:
    def function(key: str, item: Any) -> Function:
        own = [each for each in item.get("blocks", ()) if each["start_ea"] != each["end_ea"]]
        end = int(item.get("end") or max((each["end_ea"] for each in own), default=0))
        name = "_".join(str(item["name"]).split())
        return _function(as_address(int(key)), name, [int(each["start_ea"]) for each in own], end)

    try:
        return [function(key, item) for key, item in json.loads(text).items()], []
    except json.JSONDecodeError as error:
        return [], [Notice("truncated", f"the JSON breaks here ({error.msg})", place(path, error.lineno, error.colno))]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return [], [Notice("unrecognised", f"{path} is not a map from addresses to functions")]
