"""Small edits of a model's file, and each as a unified diff. The file itself is never written."""

from __future__ import annotations

import difflib
import io
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import dropwhile, pairwise
from typing import NamedTuple

from elench.engine.evidence.wording import series
from elench.engine.language.syntax.lexer import Lexeme
from elench.engine.language.syntax.parse import parse, words_of
from elench.engine.provers.obstacles import Place
from elench.engine.source import Position, Source

_CONTEXT = 2  # lines
_BOM = "\ufeff"
_PLAIN = re.compile(r"(?:[\t -~]*\r?\n)*")


class Splice(NamedTuple):
    """Put `text` in the place of `length` characters."""

    line: int
    column: int
    text: str
    length: int = 0


class Edit(NamedTuple):
    """Some splices, and what they do in words. They may mark inputs as precise, or add a lemma."""

    words: str
    splices: tuple[Splice, ...]
    is_precise: bool = False
    has_lemma: bool = False

    def beside(self, other: Edit) -> Edit:
        words, splices = f"{self.words} with {other.words}", self.splices + other.splices
        return Edit(words, splices, self.is_precise or other.is_precise, self.has_lemma or other.has_lemma)


def declaring(source: Source, declarations: Sequence[str]) -> Edit:
    """Add declarations, last of all, where every name is known."""
    at = parse(source).at
    assert at
    before = source.line(at.line)[: at.column - 1]
    text = "".join(each + (" " if before.strip() else "\n") for each in declarations)
    splice = Splice(at.line, at.column if before.strip() else 1, text)
    return Edit(series(f"`{each}`" for each in declarations), (splice,))


def precise(source: Source, places: Iterable[Place]) -> Edit | None:
    """Mark the inputs and the `get`s at these places as `[precise]`."""
    splices: dict[Splice, int] = {}
    for place in (each for each in places if each["file"] == source.name):
        first, *words = _words_from(source, place["line"], place["column"])
        depth = 0
        for word, following in pairwise(words) if first.text in ("in", "get") else ():
            depth += (word.text == "(") - (word.text == ")")
            if not depth and (first.text == "in" or following.text == "in"):
                splices[Splice(word.at.line, word.at.column + word.at.width, " [precise]")] = first.at.line
                break
    lines = [str(each) for each in sorted(set(splices.values()))]
    return Edit(f"`[precise]` on line{'s' * (len(lines) > 1)} {series(lines)}", (*splices,), True) if lines else None


def inductive(source: Source, query: Position) -> Edit | None:
    """Give `[induction]` to the declaration of the query, which makes it a lemma for itself."""
    if query.source != source:
        return None
    words = _words_from(source, query.line, query.column)
    last = words[next(at for at, each in enumerate(words) if each.text == ".") - 1]
    column, text = (0, ", induction") if last.text == "]" else (last.at.width, " [induction]")
    return Edit(f"`[induction]` on line {last.at.line}", (Splice(last.at.line, last.at.column + column, text),))


def without(source: Source, hint: Position) -> Edit | None:
    """Take a `nounif` declaration out."""
    if hint.source != source:
        return None
    words = [*words_of(source)]
    at = next(at for at, each in enumerate(words) if each.at[1:3] >= hint[1:3])
    start = max((index for index in range(at + 1) if words[index].text in ("nounif", "noselect")), default=None)
    if start is None:
        return None
    first, last = words[start].at, next(each.at for each in words[start:] if each.text == ".")
    splices = []
    for line in range(first.line, last.line + 1):
        column = first.column if line == first.line else 1
        end = last.column if line == last.line else len(source.line(line))
        splices.append(Splice(line, column, "", end + 1 - column))
    return Edit(f"taking out the `{words[start].text}` on line {first.line}", (*splices,))


def _words_from(source: Source, line: int, column: int) -> list[Lexeme]:
    return [*dropwhile(lambda each: each.at[1:3] < (line, column), words_of(source))]


def applied(text: str, edit: Edit) -> str:
    """The text after the edit. It keeps its byte-order mark, and a new line ends as its neighbour does."""
    mark = _BOM * text.startswith(_BOM)
    lines = io.StringIO(text.removeprefix(_BOM), newline="").readlines()
    for number, column, added, length in sorted(edit.splices, key=lambda each: each[:2])[::-1]:
        line = lines[number - 1]
        is_windows = line.endswith("\r\n") or (not line.endswith("\n") and lines[0].endswith("\r\n"))
        added = added.replace("\n", "\r\n") if is_windows else added
        lines[number - 1] = line[: column - 1] + added + line[column - 1 + length :]
    return mark + "".join(lines)


def diff(source: Source, edit: Edit) -> str:
    """The edit of the file as it is on the disk, for `patch`. Context that a terminal might garble is left out."""
    before = _as_stored(source)
    old, new = (io.StringIO(each, newline="\n").readlines() for each in (before, applied(before, edit)))
    name = source.name + "\t" * (" " in source.name)
    for context in _CONTEXT, 0:
        lines = difflib.unified_diff(old, new, name, name, n=context)
        text = "".join(each if each.endswith("\n") else f"{each}\n\\ No newline at end of file\n" for each in lines)
        if _PLAIN.fullmatch(text.split("\n", 2)[-1]):
            break
    return text


def _as_stored(source: Source) -> str:
    """The source with its file's own line ends and mark, if the file still has that text."""
    if os.path.isfile(source.name):
        with suppress(OSError), open(source.name, encoding="utf-8", errors="replace", newline="") as file:
            text = file.read(2 * len(source.text) + 2)
            if io.StringIO(text.removeprefix(_BOM), newline=None).read() == source.text:
                return text
    return source.text
