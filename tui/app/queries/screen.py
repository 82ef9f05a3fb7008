"""The screen on which a model's own queries are verified."""

from __future__ import annotations

from elench.tui.app.analysis.messages import Request
from elench.tui.app.attack.view import AttackView
from elench.tui.app.crosscheck.view import CrosscheckView
from elench.tui.app.graph.view import GraphView
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.proof.view import ProofView
from elench.tui.app.queries.view import QueriesView
from elench.tui.app.simulate.screen import PlayableScreen
from elench.tui.app.simulate.view import SimulateView

VIEWS = QueriesView, AttackView, GraphView, ProofView, CrosscheckView, SimulateView


class QueriesScreen(PlayableScreen):
    _had_evidence = False

    def __init__(self, request: Request, query: int) -> None:
        super().__init__(document := ModelDocument(request, query), [view(document) for view in VIEWS])

    async def sync(self) -> None:
        state = self.document.state
        if state.evidence and state.loaded and not self._had_evidence:
            self._had_evidence = True
            if state.loaded.kind == "log" and self.view is self.views[0]:  # it has one answer, so needs no list
                self.view.show_view("attack" if state.step else "graph")
        await super().sync()
