"""The text of a term or a formula: highlighted, folded to a width, or taken apart into its syntax tree."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from elench.tui.app.text.lines import Line

NAME = re.compile(r"[^\W\d][\w']*")
_TOKEN = re.compile(r"(?P<function>[^\W\d][\w'-]*(?=\())|(?P<name>[^\W\d][\w']*)|(?P<step><step \d+>)|[(),\[\] ]+|.")
_STYLES: dict[str | None, str] = {"function": "function", "step": "tag"}
_BRACKET = re.compile(r"[()]")
_INFIX = (" <=> ", " ==> ", " => ", " -> ", " || ", " | ", " && ", " & ", " != ", " <> ", " = ")  # loosest first
_ARITHMETIC = (" ⊕ ", " + ", " - ", "/", "·", "^")
_PREFIX = re.compile(r"[!?]\[[^\]]*\]: |~|not ")
_SCALAR = re.compile(r"-(?=.)|\[_*\](?=.)")  # a sign, or the scalar before a point
_APPLICATION = re.compile(r"([^\s()]*)\((.+)\)")
_DEEPEST = 60  # levels of a syntax tree that are taken apart
_MOST_BRANCHES = 600


@lru_cache(maxsize=2048)
def highlighted(text: str, fresh: frozenset[str] = frozenset(), defined: frozenset[str] = frozenset()) -> Line:
    """A term with its functions and these names coloured. The line is shared, and must not be changed."""
    line: Line = []
    for found in _TOKEN.finditer(text):
        kind, word = found.lastgroup, found[0]
        style = _STYLES.get(kind) or ("defined" if word in defined else "fresh" if word in fresh else "")
        if line and line[-1][1] == style:
            word = line.pop()[0] + word
        line.append((word, style))
    return line


@lru_cache(maxsize=4096)
def folded(text: str, room: int) -> str:
    """A term cut to fit: its deepest arguments give way to an ellipsis, a level at a time."""
    if len(text) <= room:
        return text
    levels: list[list[tuple[int, int]]] = []
    opened: list[int] = []
    for found in _BRACKET.finditer(text):
        if found[0] == "(":
            opened.append(found.end())
            levels += [[] for _ in range(len(opened) - len(levels))]
        elif opened:
            start = opened.pop()
            levels[len(opened)].append((start, found.start()))
    shorter = text
    for level in reversed(levels[1:]):
        hidden, is_enough = _longest(level, len(text) - room)
        if is_enough or level is levels[1]:
            ends = [0, *(each for span in sorted(hidden) for each in span), len(text)]
            shorter = "…".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
            break
    return shorter if len(shorter) <= room else shorter[: max(0, room - 1)] + "…"


def _longest(spans: list[tuple[int, int]], excess: int) -> tuple[list[tuple[int, int]], bool]:
    """The fewest spans that save `excess` characters, or all that save any; and whether they are enough."""
    longest = sorted((span for span in spans if span[1] - span[0] > 1), key=lambda span: span[0] - span[1])
    for count, (start, end) in enumerate(longest, 1):
        if (excess := excess - (end - start - 1)) <= 0:
            return longest[:count], True
    return longest, False


class Branch(NamedTuple):
    """One row of a syntax tree. `guide` draws the way to it."""

    guide: str
    label: str
    is_leaf: bool


def syntax_tree(text: str) -> list[Branch]:
    rows: list[Branch] = []
    pending = [(text, "", "")]
    while pending:
        text, guide, below = pending.pop()
        is_spent = len(rows) > _MOST_BRANCHES or len(below) > 3 * _DEEPEST
        label, parts = (text, []) if is_spent else _taken_apart(text)
        rows.append(Branch(guide, label, not parts))
        for index, part in enumerate(reversed(parts)):
            pending.append((part, below + ("├─ " if index else "╰─ "), below + ("│  " if index else "   ")))
    return rows


def _taken_apart(text: str) -> tuple[str, list[str]]:
    outside = _outside_brackets(text)
    if not text.startswith("not "):
        for operator in _INFIX:
            if operator in outside:
                return operator.strip(), _split(text, outside, operator)
    if prefix := _PREFIX.match(text):
        return prefix[0].rstrip(": "), [text[prefix.end() :]]
    for operator in _ARITHMETIC:
        if operator == "/" and (scalar := _SCALAR.match(outside)):
            return text[: scalar.end()], [text[scalar.end() :]]
        if operator in outside and not text.startswith(("<", "'")):
            return operator.strip(), _split(text, outside, operator)
    if (found := _APPLICATION.fullmatch(text)) and outside.count("(") == 1:
        parts = _split(found[2], _outside_brackets(found[2]), ", ")
        return _taken_apart(parts[0]) if len(parts) == 1 and not found[1] else (found[1] or "(tuple)", parts)
    return text, []


def is_compound(text: str) -> bool:
    """Whether a term has a sign outside its brackets."""
    outside = _outside_brackets(text)
    return bool(_SCALAR.match(outside)) or any(each in outside for each in _ARITHMETIC)


def _outside_brackets(text: str) -> str:
    """The text, with whatever is within brackets blanked out."""
    pieces, depth, start = [], 0, 0
    for found in re.finditer(r"[()\[\]]", text):
        depth += 1 if found[0] in "([" else -1
        if depth == 1 and found[0] in "([":
            pieces.append(text[start : found.end()])
            start = found.end()
        elif depth == 0:
            pieces.append("_" * (found.start() - start))
            start = found.start()
    return "".join(pieces) + ("_" * (len(text) - start) if depth > 0 else text[start:])


def _split(text: str, outside: str, separator: str) -> list[str]:
    parts, start = [], 0
    for piece in outside.split(separator):
        parts.append(text[start : start + len(piece)])
        start += len(piece) + len(separator)
    return parts
