"""The list of what privacy rests on: the conclusions, frame opacity, and each test with its status."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from elench.engine.analyses.privacy.plain import Standing
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.tui.app.model.badges import badge
from elench.tui.app.model.state import Finding, ModelState
from elench.tui.app.privacy.messages import Outline
from elench.tui.app.text.lines import Line, Span
from elench.tui.app.widgets.lists import Table

_LIKE = {"safe": "proved", "authenticated": "proved", "holds": "proved", "fails": "attack", "open": "unknown"}
_WORD, _KIND = 17, 15


class Condition(NamedTuple):
    """A conclusion or condition. Of its findings the decisive one comes first, and a safe test has none."""

    word: str
    label: str
    text: str
    findings: tuple[Finding, ...]
    test: Standing | None = None


def word_of(finding: Finding) -> str:
    """The verdict in privacy's words: only a conclusion is attacked or proved, and a condition fails or holds."""
    words = {} if finding.query.kind in CONCLUSIONS else {"attack": "fails", "proved": "holds"}
    return words.get(finding.word, finding.word)


def standing(word: str, width: int = 0) -> Span:
    shown, style = badge(_LIKE.get(word, word))
    return f"{shown[0]} {word}".ljust(width), style


class ConditionTable(Table):
    title = "Conclusions and conditions"

    def __init__(self, state: ModelState, outline: Callable[[], Outline]) -> None:
        super().__init__()
        self.state, self.outline = state, outline
        self._safe: tuple[int, int] | None = None  # a selected safe test, and the query that was selected before it

    def entries(self) -> list[Condition]:
        findings, entries = self.state.findings, []
        for finding in findings:
            kind, text = finding.query.kind, finding.query.text
            if kind in CONCLUSIONS:
                entries.append(Condition(finding.word, "conclusion", text, (finding,)))
            elif kind == "frame-opacity":
                entries.append(Condition(word_of(finding), "frame opacity", text, (finding,)))
        for test in self.outline().tests:
            own = [each for each in findings if each.query.number in test.numbers]
            own.sort(key=lambda each: (each.word != "attack", each.word == "proved"))
            word = "running" if test.word == "open" and own and own[0].word == "running" else test.word
            why = "it passes outside an honest exchange" if test.word == "fails" else test.why
            entries.append(Condition(word, "test", f"{test.role}, {test.lines}: {why}", tuple(own), test))
        return entries

    @property
    def entry(self) -> Condition | None:
        return self.entries()[self.cursor()] if self.cursor() >= 0 else None

    def update_content(self) -> None:
        self.empty = "Reading…" if self.state.is_running else "Nothing was decided."
        super().update_content()

    def count(self) -> int:
        return len(self.entries())

    def cursor(self) -> int:
        entries, finding = self.entries(), self.state.finding
        if self._safe and self._safe[1] == self.state.index and self._safe[0] < len(entries):
            return self._safe[0]
        return next((at for at, each in enumerate(entries) if finding in each.findings), min(0, len(entries) - 1))

    def select(self, index: int) -> None:
        findings = self.entries()[index].findings
        self._safe = None if findings else (index, self.state.index)
        if findings:
            self.state.index = self.state.findings.index(findings[0])

    def is_wrapped(self, index: int) -> bool:
        return self.state.is_expanded

    def column_widths(self) -> list[tuple[str, int]]:
        return [("", _WORD), ("", _KIND), ("", 0)]

    def row(self, index: int) -> list[Line]:
        entry = self.entries()[index]
        text = [("(changed) ", "warning bold")] * any(each.is_changed for each in entry.findings)
        text += [("(vacuous) ", "warning")] * any(map(self.state.vacuity, entry.findings))
        text.append((entry.text, "bold" if entry.label == "conclusion" else ""))
        return [[standing(entry.word)], [(entry.label, "dim")], text]
