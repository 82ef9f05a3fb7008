"""The comments of a model, what they expect, and the query that each stands at.

    (* expect: attack *) query attacker(s).       the next query, or each of `query a; b.` that has none of its own
    (* expect: proved, attack *) query a; b.      each in turn
    query attacker(s). (* expect: attack *)       the query that ends on this line
    (* expect unlinkability: proved *)            by name, anywhere

A comment with anything else between it and the next query has lost its query.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from elench.engine.analyses.suite.cases import ALIASES, WORDS
from elench.engine.language.model.kinds import PRIVACY_KINDS
from elench.engine.language.model.query import Query
from elench.engine.source import InputError, Position, Source

Span: TypeAlias = tuple[int, int]

_MARK = re.compile(r'\(\*|\*\)|"(?:[^"\\\n]|\\.)*"')
_INNER_MARK = re.compile(r"\(\*|\*\)")
_WORD = rf"(?:{'|'.join([*WORDS, *ALIASES, 'refused'])})(?![\w-])"
_LIST = re.compile(rf"{_WORD}(?:\s*,\s*{_WORD})*", re.IGNORECASE)
_OPENING = re.compile(r"[\s*]*(expect(?:s|ed)?)(?![\w-])(?:[^\S\n]*([^:=\n][^:\n]*)?:|\s*=)?\s*", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[;.\[\]]|(?<![\w'])(?:process|equivalence)(?![\w'])")
_KEYWORD = re.compile(r"\w+")
_CODE = re.compile(r"\S")


class Pragma(NamedTuple):
    """A comment that expects verdicts. `words` has each verdict with its place."""

    span: Span
    subject: str
    words: tuple[tuple[str, Span], ...]


class Place(NamedTuple):
    """Where a query stands: at `start`, in its `declaration`. A comment between `after` and `end` is about it."""

    query: int
    declaration: int
    after: int
    start: int
    end: int


class Commented:
    """A model's text with its comments found. `code` is the text with its comments blanked out."""

    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self.spans = list(_comments(source.text))
        ends = [0, *(each for span in self.spans for each in span), len(self.text)]
        pieces = (self.text[start:end] for start, end in pairwise(ends))
        self.code = "".join(re.sub(r"[^\n]", " ", each) if at % 2 else each for at, each in enumerate(pieces))
        self._lines = [0, *(each.end() for each in re.finditer("\n", self.text))]

    def position(self, offset: int, width: int = 1) -> Position:
        line = bisect_left(self._lines, offset + 1)
        return Position(self.source, line, offset - self._lines[line - 1] + 1, width)

    def pragmas(self) -> list[Pragma]:
        return [pragma for span in self.spans if (pragma := self._pragma(span))]

    def _pragma(self, span: Span) -> Pragma | None:
        end = span[1] - 2
        if not (opening := _OPENING.match(self.text, span[0] + 2, end)):
            return None
        subject, has_colon = (opening[2] or "").strip(), ":" in opening[0]
        subject = subject.lower() if subject.lower() in (*PRIVACY_KINDS, "equivalence") else subject
        listed = _LIST.match(self.text, opening.end(), end)
        if not listed:
            # Prose may begin with `expected`, or go on `expect the key: ...`. The plain form is never prose.
            if has_colon and opening[1].lower() == "expect" and subject in ("", "equivalence", *PRIVACY_KINDS):
                word = [*self.text[opening.end() : end].split(), ""][0]
                message = f"{word} is not a verdict" if word else "this expects nothing"
                hint = f"expected one of: {', '.join(WORDS)}"
                raise InputError(message, self.position(opening.end(), len(word)), hint)
            return None
        if not has_colon and self.text[listed.end() : end].strip("* \t\n."):
            return None
        found = re.compile(_WORD, re.IGNORECASE).finditer(self.text, *listed.span())
        words = ((ALIASES.get(each[0].lower(), each[0].lower()), each.span()) for each in found)
        return Pragma(span, subject, tuple(words))

    def places(self, queries: Sequence[Query]) -> list[Place]:
        """The places of the queries that this file states."""
        stops, dots, depth = [-1], [-1], 0
        for mark in _PUNCTUATION.finditer(self.code):
            depth += (mark[0] == "[") - (mark[0] == "]")
            if not depth and mark[0] != "]":
                stops.append(mark.start())
                dots += [mark.start()] * (mark[0] == ".")
        places: list[Place] = []
        for index, query in enumerate(queries):
            if query.position.source != self.source:
                continue
            at = self._lines[query.position.line - 1] + query.position.column - 1
            dot, next_stop = dots[bisect_left(dots, at) - 1], bisect_left(stops, at)
            declaration = self._next_code(dot + 1)
            end = stops[next_stop] if next_stop < len(stops) else at
            is_later = bool(places) and places[-1].declaration == declaration and places[-1].end < end
            start, previous = declaration, stops[next_stop - 1]
            if is_later or self.code.startswith(";", end):  # a comment before the keyword would be about every part
                keyword = _KEYWORD.match(self.code, declaration)
                start = self._next_code(max(previous + 1, keyword.end() if keyword else 0))
            places.append(Place(index, declaration, places[-1].end if is_later else dot, start, end))
        return places

    def _next_code(self, offset: int) -> int:
        found = _CODE.search(self.code, offset)
        return found.start() if found else len(self.code)

    def owner(self, pragma: Pragma, places: Sequence[Place]) -> Place | None:
        start, end = pragma.span
        line = self._lines[self.position(start).line - 1]
        before = line + len(self.code[line:start].rstrip()) - 1
        is_last = not self.code[end:].strip()
        ends_line = is_last or self.position(self._next_code(end)).line > self.position(end - 1).line
        if before >= line and ends_line and (trailed := [each for each in places if each.end == before]):
            return trailed[0]
        return next((each for each in places if each.after < start < each.end), None)

    def with_its_line(self, span: Span) -> Span:
        """What to take out with a comment: its line if it stands alone, else the space beside it."""
        start, end = span
        first, last = self.text.rfind("\n", 0, start) + 1, self.text.find("\n", end) + 1 or len(self.text)
        before, after = self.text[first:start], self.text[end:last]
        if not after.strip():
            return (first, last) if not before.strip() else (first + len(before.rstrip()), end)
        return start, end + len(after) - len(after.lstrip())

    def comment_before(self, offset: int, comment: str) -> str:
        """A comment to insert at this offset, on a line of its own if the code begins one."""
        margin = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return f"(* {comment} *)" + (" " if margin.strip() else f"\n{margin}")


def _comments(text: str) -> Iterator[Span]:
    """The outermost comments. They nest, so a query that is commented out takes its expectation with it."""
    offset = depth = start = 0
    while mark := (_INNER_MARK if depth else _MARK).search(text, offset):
        offset = mark.end()
        if mark[0] == "(*":
            start, depth = start if depth else mark.start(), depth + 1
        elif mark[0] == "*)" and depth and not (depth := depth - 1):
            yield start, offset
