"""The Attack view: the chart, the selected step, the attacker's knowledge, and the source."""

from __future__ import annotations

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from elench.engine.source import Position
from elench.tui.app.analysis.messages import Step
from elench.tui.app.attack.chart import Chart
from elench.tui.app.attack.details import knowledge_lines, rival_lines, step_lines
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.model.view import ModelView
from elench.tui.app.source.pane import Excerpt, SourcePane
from elench.tui.app.text.lines import Line, plain
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.outside import Export
from elench.tui.app.widgets.panes import Pane, TextPane

_CHARTS = {".svg": "The chart as SVG", ".tex": "The chart as LaTeX"}
_EXPORT_WIDTH = 100


class AttackView(ModelView):
    title = "Attack"
    about = (
        "The run, from top to bottom. A double arrow is a message that the attacker forges. In a recipe, <step 2>.1 "
        "is the first field of the message of step 2. The numbers in the source's margin are those of the steps. "
        "In a derivation that is no attack, ✗ marks the impossible step, and a dot those that are not reached."
    )
    absence = "There is no attack on this query to step through."
    BINDINGS = [
        Binding("right,l,space", "step(1)", tooltip="Step forwards, whichever pane has the focus", key_display="←→"),
        Binding("left,h", "step(-1)", tooltip="Step backwards"),
        Binding("m", "next_forged", tooltip="Go to the next message that the attacker forges"),
        Binding("enter", "open", tooltip="Open this step's message in the knowledge graph"),
        Binding("w", "knowledge", tooltip="Show what the attacker knows, or the step again"),
        Binding("o", "rival", tooltip="Show the closest run of the other world, where two are compared"),
        Binding("s", "source", tooltip="Show the source, or the step again"),
        Binding("t", "tagged", tooltip="Show the source tagged with the steps, or raw"),
    ]

    def __init__(self, document: ModelDocument) -> None:
        super().__init__(document)
        self.chart = Chart(self.state)
        self.details = TextPane("Step", self._step_lines, self.subject)
        self.knowledge = TextPane("Attacker knows", self._knowledge_lines, self.subject)
        self.source = SourcePane(self._excerpt, self._line_chosen)
        self.rival = TextPane("Other world", self._rival_lines, lambda: self.state.finding, self.revision)
        self.is_tagged = False

    def has_content(self) -> bool:
        return self.state.step is not None

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        if is_wide:
            with Horizontal():
                yield Vertical(Frame(self.chart, classes="fit"), Frame(self.details), id="left")
                yield Vertical(Frame(self.source, id="source"), Frame(self.rival, self.knowledge))
        else:
            yield Frame(self.chart, classes="fit")
            yield Frame(self.details, self.knowledge, self.source, self.rival)

    def shows(self, pane: Pane) -> bool:
        return pane is not self.rival or self.chart.trace.rival is not None

    def own_hints(self) -> dict[str, str]:
        has_source, trace = self.is_showing(self.source), self.chart.trace
        return {
            "move(1)" if self.pane is self.chart else "step(1)": "step",
            "open": "graph",
            "rival": "other world" * bool(trace.rival and not self.is_showing(self.rival)),
            "knowledge": "knows" * (not self.is_showing(self.knowledge)),
            "source": "source" * (not has_source),
            "tagged": ("raw" if self.is_tagged else "tagged") * bool(has_source and trace.tagged),
            "next_forged": "forged",
            "play": "play",
            "fold_terms": "fold" if self.state.is_expanded else "expand",
        }

    def _formatter(self) -> TermFormatter:
        return TermFormatter(self.chart.trace, self.state.is_expanded)

    def _step_lines(self, width: int) -> list[Line]:
        assert self.state.step
        return step_lines(self.state.step, self._formatter(), width)

    def _knowledge_lines(self, width: int) -> list[Line]:
        assert self.state.step and self.state.evidence
        return knowledge_lines(self.state.evidence, self.state.step, self._formatter(), width)

    def _rival_lines(self, width: int) -> list[Line]:
        return rival_lines(self.chart.trace.rival, width) if self.chart.trace.rival else []

    def _placed(self) -> Position | None:
        """The selected step's place in the source. The attacker's steps have none, and take the one before."""
        earlier = self.chart.trace.steps[: self.chart.cursor() + 1]
        return next((each.position for each in reversed(earlier) if each.position), None)

    def _line_of(self, step: Step) -> int:
        if self.is_tagged and self.chart.trace.tagged:
            return step.tagged_line
        place = self._placed()
        return step.position.line if place and step.position and step.position.source == place.source else 0

    def _excerpt(self) -> Excerpt | None:
        if not (self.has_content() and self.state.loaded):
            return None
        trace, place = self.chart.trace, self._placed()
        lines = [self._line_of(each) for each in trace.steps]
        cursor = self.chart.cursor()
        marks = {line: str(number) for number, line in reversed(list(enumerate(lines, 1))) if line}
        marks |= {lines[cursor]: str(cursor + 1)} if lines[cursor] else {}
        tagged = trace.tagged if self.is_tagged else None
        source = tagged or (place.source if place else self.state.loaded.source)
        return Excerpt(source, next(filter(None, lines[cursor::-1]), 1), marks, (), bool(tagged))

    def _line_chosen(self, line: int) -> None:
        if numbers := [each.number for each in self.chart.trace.steps if self._line_of(each) == line]:
            self.state.select_step(min(numbers, key=lambda each: abs(each - self.chart.cursor() - 1)))

    def selected_place(self) -> Position | None:
        if not self.has_content():
            return None
        return self._placed() if self.is_tagged else self.source.place()

    def text(self) -> str:
        if not self.has_content():
            return super().text()
        steps = (step_lines(each, self._formatter(), _EXPORT_WIDTH) for each in self.chart.trace.steps)
        return "\n\n".join([self.chart.text(), *("\n".join(map(plain, each)) for each in steps)]) + "\n"

    def exports(self) -> list[Export]:
        charts = self.chart.trace.charts if self.has_content() else ()
        return super().exports() + [Export(_CHARTS[suffix], suffix, partial(str, text)) for suffix, text in charts]

    def _toggle(self, pane: Pane) -> None:
        self.reveal(self.details if self.is_showing(pane) and not self.is_showing(self.details) else pane)

    def action_step(self, by: int) -> None:
        self.chart.move(by)

    def action_next_forged(self) -> None:
        steps, after = self.chart.trace.steps, self.chart.cursor() + 1
        if forged := next((each for each in (*steps[after:], *steps[:after]) if each.is_forged), None):
            self.state.select_step(forged.number)
        else:
            self.notify("The attacker forges no message in this run")

    def action_open(self) -> None:
        self.show_view("graph")

    def action_knowledge(self) -> None:
        self._toggle(self.knowledge)

    def action_rival(self) -> None:
        if self.chart.trace.rival:
            self._toggle(self.rival)
        else:
            self.notify("There is no run of another world to show")

    def action_source(self) -> None:
        self._toggle(self.source)

    def action_tagged(self) -> None:
        if self.chart.trace.tagged:
            self.is_tagged = not self.is_tagged
            self.reveal(self.source)
        else:
            self.notify("Only a replayed attack has a model to tag; --model gives one", severity="warning")
