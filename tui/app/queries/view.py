"""The Queries view: the verdicts, and the keys that steer the search."""

from __future__ import annotations

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding

from elench.engine.source import Position
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.model.verdicts import VerdictsView
from elench.tui.app.queries.details import detail_lines
from elench.tui.app.queries.table import QueryTable
from elench.tui.app.source.pane import Excerpt, SourcePane
from elench.tui.app.widgets.dialogs import Choice, Chooser
from elench.tui.app.widgets.frame import over_details
from elench.tui.app.widgets.outside import Export
from elench.tui.app.widgets.panes import Pane, TextPane

_FIRST_DEEPENING = 2  # sessions, where no bound has been searched yet


class QueriesView(VerdictsView):
    title = "Queries"
    about = (
        "An attack has been replayed by the kernel. A proof holds for any number of sessions. Bounded means that no "
        "attack was found within the stated bounds, which is not a pass. The model is verified again when it is saved."
    )
    BINDINGS = [
        Binding("enter,right,l", "open", tooltip="Open the selected query's attack or proof"),
        Binding("s", "source", tooltip="Show the source, or the verdict again"),
        Binding("d", "deepen", tooltip="Deepen: search this query with one more session and twice the time"),
        Binding("b", "backends", tooltip="Add a back end, or take one away"),
    ]

    def __init__(self, document: ModelDocument) -> None:
        super().__init__(document)
        state = self.state
        self.table, self.source = QueryTable(state), SourcePane(self._excerpt)
        self.details = TextPane(
            "Verdict", partial(detail_lines, state), lambda: (state.index, state.failed), self.revision
        )

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        return over_details(self.table, self.details, self.source, is_wide)

    def urgent(self) -> Pane | None:
        return self.source if self.state.failed and self.state.failed.position else None

    def _excerpt(self) -> Excerpt | None:
        state = self.state
        self.source.empty = "Reading…" if state.is_running else ""
        asked = state.finding.query.position if state.finding else None
        return self.annotated(asked or (state.loaded and Position(state.loaded.source, 1, 1)))

    def own_hints(self) -> dict[str, str]:
        state, finding = self.state, self.state.finding
        opened = "see the attack" if state.evidence else "see the proof" if finding and finding.certificate else ""
        is_open = not opened or bool(state.evidence and state.evidence.trace.impossible)
        opened = "see the derivation" if opened and is_open else opened
        hints = {"open": opened, "move(1)": "query" * (len(state.findings) > 1)}
        hints |= {"cancel": "cancel"} if state.is_running else {"rerun": "rerun"}
        if state.loaded and state.loaded.kind == "model":
            codes = {each.code for each in state.notices}
            hints["true_xor"] = "true XOR" if "weak-xor" in codes else "as written" * ("true-xor" in codes)
            hints |= {"deepen": "deepen" * is_open, "backends": "back ends"}
        return hints | {"edit": "edit", "source": "source"}

    def exports(self) -> list[Export]:
        verdict = self.state.finding.verdict if self.state.finding else None
        diffs = [verdict.diff] if verdict and verdict.diff else []
        return super().exports() + [Export("The change, for patch", ".diff", partial(str, each)) for each in diffs]

    def action_open(self) -> None:
        if self.state.evidence:
            self.show_view("attack" if self.state.step else "graph")
        elif finding := self.state.finding:
            self.show_view({"attack": "attack", "proved": "proof"}.get(finding.word, "cross-check"))

    def action_source(self) -> None:
        self.toggle(self.source, self.details)

    def action_deepen(self) -> None:
        document, finding = self.document, self.state.finding
        if not (document.can_search() and finding):
            return
        if finding.word in ("attack", "proved"):
            self.notify("This query is settled, for any number of sessions")
        elif any(each.word == "running" for each in self.state.findings if each is not finding):
            self.notify("Other queries are still running; c cancels them", severity="warning")
        else:
            last = document.asked if document.asked.numbers == (finding.query.number,) else document.request
            bound = max(finding.verdict.sessions if finding.verdict else 0, last.sessions or 0)
            deeper = document.request._replace(sessions=max(bound + 1, _FIRST_DEEPENING), timeout=2 * last.seconds)
            document.run(deeper._replace(numbers=(finding.query.number,)), partial=True)
            self.notify(f"Searching up to {deeper.sessions} sessions, for up to {deeper.seconds:g} s")

    def action_backends(self) -> None:
        if self.document.can_search():
            choices = [
                Choice(f"[{'x' if name in self.state.backends else ' '}] {name}", partial(self._toggle, name), note)
                for name, note in self.document.backends().items()
            ]
            self.app.push_screen(Chooser("Back ends", choices))

    def _toggle(self, name: str) -> None:
        document, used = self.document, self.state.backends
        if used == (name,):
            self.notify("At least one back end is needed", severity="warning")
            return
        names = tuple(each for each in used if each != name) if name in used else (*used, name)
        document.request = document.request._replace(backends=names)
        # Else the newcomer would be stopped as soon as another had answered.
        document.run(document.request._replace(exhaustive=name not in used))
