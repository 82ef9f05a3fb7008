"""What became of each expectation."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from elench.engine.analyses.suite.cases import Case
from elench.engine.language.model.kinds import PRIVACY_KINDS

# Gravest first.
FAILURES = ("contradiction", "changed", "vanished", "empty", "crash", "error", "fixed", "timeout", "interrupted")
OUTCOMES = (*FAILURES, "improved", "updated", "new", "known", "pass")
RECORDABLE = ("changed", "vanished", "empty", "improved", "new")
UNDECIDED = ("timeout", "interrupted")
WHOLE_FILE = "(the file)"


class Edit(NamedTuple):
    """A replacement in a model's text. Offsets count no byte-order mark, and one character for each line end."""

    start: int
    end: int
    text: str


class Row(NamedTuple):
    """The outcome of one expectation.

    `query` identifies the row within its case. `origin` is comment, block, suite or name; with none, it is new.
    `number` is the query's, as `--query` takes it. `attack` is the evidence of an attack that was not expected. `edits`
    would record `found` in the model.
    """

    query: str
    outcome: str
    expected: str = ""
    found: str = ""
    detail: str = ""
    origin: str = ""
    line: int | None = None
    number: int | None = None
    backend: str | None = None
    seconds: float = 0.0
    kind: str = ""
    is_bug: bool = False
    attack: dict[str, Any] | None = None
    edits: tuple[Edit, ...] = ()

    @property
    def is_privacy(self) -> bool:
        return self.kind in PRIVACY_KINDS

    @property
    def is_expected(self) -> bool:
        """Whether its query is there, and has an expectation."""
        return bool(self.found) if self.outcome == "updated" else bool(self.expected) and self.outcome != "vanished"

    @property
    def fails(self) -> bool:
        return self.outcome in FAILURES


class Listed(NamedTuple):
    cases: tuple[Case, ...]


class Started(NamedTuple):
    case: Case


class Examined(NamedTuple):
    """The outcome of a case. `seconds` is what the search took, even a cached one. `digest` is of the model's text."""

    case: Case
    rows: tuple[Row, ...]
    seconds: float = 0.0
    cached: bool = False
    warnings: tuple[tuple[str, str], ...] = ()  # each a code and a message
    digest: str = ""

    @property
    def outcome(self) -> str:
        return min((row.outcome for row in self.rows), key=OUTCOMES.index)

    @property
    def fails(self) -> bool:
        return self.outcome in FAILURES


class SuiteRun(NamedTuple):
    cases: tuple[Examined, ...]
    seconds: float = 0.0
    warnings: tuple[tuple[str, str], ...] = ()
    emptiness: str = ""  # why nothing was checked, if nothing was

    def rows(self) -> Iterator[tuple[Examined, Row]]:
        return ((each, row) for each in self.cases for row in each.rows)

    def by_name(self) -> dict[str, Examined]:
        return {os.path.normpath(each.case.name): each for each in self.cases}

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(row.outcome for _, row in self.rows())
        return {outcome: found[outcome] for outcome in OUTCOMES if found[outcome]}

    @property
    def passed(self) -> bool:
        return not self.emptiness and not any(each.fails for each in self.cases)


def failed(case: Case, outcome: str, detail: str, line: int | None = None, is_bug: bool = False) -> Examined:
    """The outcome of a case that failed as a whole."""
    return Examined(case, (Row(WHOLE_FILE, outcome, detail=detail, line=line, is_bug=is_bug),))


def squeezed(query: str) -> str:
    """A query's name, whatever its spacing."""
    return "".join(query.split())
