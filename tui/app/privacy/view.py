"""The Privacy view: the conclusions and conditions, and each real output beside its idealisation."""

from __future__ import annotations

from itertools import zip_longest
from typing import TYPE_CHECKING

from textual.geometry import Region

from elench.tui.app.attack.view import AttackView
from elench.tui.app.crosscheck.view import CrosscheckView
from elench.tui.app.frame.keys import key
from elench.tui.app.frame.lines import Line, fitted, heading, paragraph, spaced, wrapped
from elench.tui.app.frame.panes import TextPane
from elench.tui.app.frame.terms import highlighted
from elench.tui.app.frame.view import WIDE, Slot, above, beside
from elench.tui.app.model.verdicts import VerdictsView
from elench.tui.app.privacy.conditions import Conditions, standing, word_of
from elench.tui.app.privacy.worlds import WorldsView
from elench.tui.app.proof.view import ProofView
from elench.tui.app.queries.details import failure_lines, warning_lines
from elench.tui.app.source.pane import Showing, SourcePane

if TYPE_CHECKING:
    from elench.tui.app.privacy.page import PrivacyPage


class PrivacyView(VerdictsView):
    title = "Privacy"
    about = (
        "Unlinkability and anonymity follow when the real outputs look like their idealisation, and each test is safe "
        "or passes only in an honest exchange. A condition that fails is not yet an attack."
    )
    page: PrivacyPage

    def __init__(self, page: PrivacyPage) -> None:
        super().__init__(page)
        self.conditions = Conditions(self.session, lambda: page.outline)
        self.outputs = TextPane("Messages", self._output_lines, lambda: None, self.revision)
        self.details = TextPane("Why", self._detail_lines, self.conditions.cursor, self.revision)
        self.source = SourcePane(self._showing)

    def layout(self, area: Region) -> list[Slot]:
        top, rest = above(area, 0.42, None if self.session.is_expanded else max(1, self.conditions.count()) + 2)
        if area.width < WIDE:
            panes = (self.outputs, self.details, self.source)
            return [(top, (self.conditions,)), (rest, panes[1:] if self.session.failed else panes)]
        middle, bottom = above(rest, 0.5, len(self._output_lines(area.width - 4)) + 3)
        left, right = beside(bottom, 0.45)
        return [(top, (self.conditions,)), (middle, (self.outputs,)), (left, (self.details,)), (right, (self.source,))]

    def offers(self) -> list[tuple[str, str]]:
        if self.session.failed:
            return [("e", "edit"), ("r", "retry"), ("u", "verify instead")]
        entry = self.conditions.entry
        opened = {"attack": "attack", "fails": "run", "proved": "proof", "holds": "proof", "authenticated": "proof"}
        hints = [("enter", f"see the {opened[entry.word]}")] if entry and entry.word in opened else []
        hints += [("up down", "select"), *[("w", "why"), ("s", "source")] * (self._area.width < WIDE)]
        return [*hints, ("c", "cancel") if self.session.is_running else ("r", "rerun"), ("e", "edit")]

    def _output_lines(self, width: int) -> list[Line]:
        outline = self.page.outline
        names = [f"{each.role}:{each.position.line}" for each in outline.outputs]
        if not names:
            return []
        margin = min(max(map(len, names)) + 1, width // 4)
        half = (width - margin - 3) // 2

        def row(name: str, real: Line, ideal: Line) -> Line:
            return [*fitted([(name, "dim")], margin), *fitted(real, half), (" │ ", "frame"), *ideal]

        lines = [row("", heading("real"), heading(f"idealised ({outline.idealisation or 'none is used'})"))]
        for name, (_, _, real, ideal) in zip(names, outline.outputs, strict=True):
            right = [("the same", "dim")] if ideal == real else highlighted(ideal)
            pairs = zip_longest(wrapped(highlighted(real), half, indent=2), wrapped(right, half, indent=2))
            lines += [row("" if at else name, one or [], other or []) for at, (one, other) in enumerate(pairs)]
        return lines

    def _detail_lines(self, width: int) -> list[Line]:
        session, entry = self.session, self.conditions.entry
        sections = [failure_lines(session, width)]
        if entry and entry.test and entry.word in ("safe", "fails"):
            reason = entry.test.why if entry.word == "fails" else f"This test needs no proof: {entry.test.why}."
            sections.append(paragraph(reason, width))
        for finding in entry.findings if entry else ():
            sentences = finding.verdict.grounds if finding.verdict else ()
            if finding.evidence:
                sentences += (finding.evidence.story.upshot,)
            title = wrapped([(finding.question.text, "bold")], width, [standing(word_of(finding)), ("  ", "")], 2)
            sections.append(title + [line for each in sentences for line in paragraph(each, width)])
        sections.append(warning_lines(session, width))
        if introduction := self.page.outline.introduction:
            sections.append(paragraph(introduction, width, "dim"))
        return spaced(sections)

    def _showing(self) -> Showing | None:
        entry = self.conditions.entry
        return self.annotated(entry and (entry.test or entry.findings[0].question).position)

    @key("enter right l", "Open the selected attack, failing run or proof")
    def open(self) -> None:
        entry, evidence = self.conditions.entry, self.session.evidence
        if not (entry and entry.findings):
            self.reveal(self.details)
        elif evidence:
            self.page.go_to(WorldsView if evidence.story.world else AttackView)
        else:
            self.page.go_to(ProofView if entry.findings[0].word == "proved" else CrosscheckView)

    @key("w", "Show why, or the messages again")
    def show_details(self) -> None:
        self.toggle(self.details, self.outputs)

    @key("s", "Show the source, or the messages again")
    def show_source(self) -> None:
        self.toggle(self.source, self.outputs)
