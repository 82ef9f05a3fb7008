"""A trace's terms as they are shown: with its short names or spelt out, and with its own names picked out."""

from __future__ import annotations

import re

from elench.engine.evidence.graph.labels import abbreviated
from elench.tui.app.analysis.messages import AttackTrace
from elench.tui.app.text.lines import Line, wrapped
from elench.tui.app.text.terms import NAME, highlighted


class TermFormatter:
    def __init__(self, trace: AttackTrace, is_expanded: bool) -> None:
        self.trace, self.is_expanded = trace, is_expanded
        self._whole = {each.name: each.whole for each in trace.definitions}
        self._names = frozenset(trace.fresh), frozenset(self._whole)

    def text(self, short: str) -> str:
        return NAME.sub(lambda found: self._whole.get(found[0], found[0]), short) if self.is_expanded else short

    def label(self, short: str) -> str:
        """A step's message. A short name alone would say nothing, so it comes with its definition."""
        meanings = (f"{short} = {each.short}" for each in self.trace.definitions if each.name == short)
        return self.text(short) if self.is_expanded else next(meanings, short)

    def shortened(self, whole: str) -> str:
        whole = whole if self.is_expanded else abbreviated(whole, (each[:2] for each in self.trace.definitions))
        for name, _, text in () if self.is_expanded else reversed(self.trace.definitions):
            if text in whole:
                whole = name.join(re.split(rf"(?<![\w']){re.escape(text)}", whole))
        return whole

    def line(self, text: str) -> Line:
        return highlighted(text, *self._names)

    def legend(self, texts: list[str], width: int) -> list[Line]:
        """The definitions of the short names in these texts, and of those in the definitions."""
        used = set(NAME.findall(" ".join(texts)))
        lines: list[Line] = []
        for name, short, _ in reversed(self.trace.definitions):
            if name in used:
                used.update(NAME.findall(short))
                lines += wrapped(self.line(f"{name} = {short}"), width, [("      " if lines else "where ", "dim")], 8)
        return lines
