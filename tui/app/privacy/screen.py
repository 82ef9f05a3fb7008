"""The screen of a two-party protocol."""

from __future__ import annotations

from elench.engine.language.model.kinds import CONCLUSIONS
from elench.tui.app.analysis.messages import Request
from elench.tui.app.attack.view import AttackView
from elench.tui.app.crosscheck.view import CrosscheckView
from elench.tui.app.graph.view import GraphView
from elench.tui.app.privacy.conditions import standing, word_of
from elench.tui.app.privacy.document import PrivacyDocument
from elench.tui.app.privacy.view import PrivacyView
from elench.tui.app.privacy.worlds import WorldsView
from elench.tui.app.proof.view import ProofView
from elench.tui.app.simulate.screen import PlayableScreen
from elench.tui.app.simulate.view import SimulateView
from elench.tui.app.text.lines import Line


class PrivacyScreen(PlayableScreen):
    def __init__(self, request: Request, query: int) -> None:
        document = PrivacyDocument(request, query)
        views = PrivacyView, WorldsView, AttackView, GraphView, ProofView, CrosscheckView, SimulateView
        super().__init__(document, [view(document) for view in views])

    def summary(self) -> Line:
        """The selected finding, or the conclusions. A failed condition is no attack, so it is not counted."""
        state = self.document.state
        if self.view is not self.views[0] and (finding := state.finding):
            return [standing(word_of(finding)), ("  ", ""), (finding.query.text, "")]
        conclusions = [each for each in state.findings if each.query.kind in CONCLUSIONS]
        spans = [span for each in conclusions for span in ((f"{each.query.kind} ", ""), standing(each.word, 11))]
        return spans + [("(vacuous)", "warning")] * any(map(state.vacuity, conclusions))
