"""The Worlds view: a run that tells two worlds apart, beside the closest run of the other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.geometry import Region

from elench.tui.app.analysis.messages import Story
from elench.tui.app.attack.chart import Chart
from elench.tui.app.attack.view import AttackView
from elench.tui.app.attack.wording import Wording
from elench.tui.app.frame.keys import key
from elench.tui.app.frame.lines import Line, paragraph, wrapped
from elench.tui.app.frame.panes import TextPane
from elench.tui.app.frame.view import Slot, beside
from elench.tui.app.model.view import ModelView

if TYPE_CHECKING:
    from elench.tui.app.model.page import ModelPage

_EXPLANATION = 0.3  # of the height, at most


class WorldChart(Chart):
    def render(self) -> list[Line]:
        lines = super().render()
        self.title, self.note = self.story.world[:1].upper() + self.story.world[1:], ""
        return lines


class RivalChart(WorldChart):
    """Its selection follows the other chart's, message by message, since only messages are seen in both worlds."""

    @property
    def story(self) -> Story:
        assert self.session.evidence and self.session.evidence.story.rival
        return self.session.evidence.story.rival

    def cursor(self) -> int:
        assert self.session.evidence and self.session.step
        seen = sum(at < self.session.step.number for at in _messages(self.session.evidence.story))
        own = _messages(self.story)
        return self.count() - 1 if seen > len(own) else own[seen - 1] if seen else 0

    def move(self, by: int) -> None:
        assert self.session.evidence and self.session.step
        self.session.select_step(max(1, min(self.session.step.number + by, len(self.session.evidence.story.steps))))

    def select(self, index: int) -> None:
        assert self.session.evidence
        seen, theirs = sum(at <= index for at in _messages(self.story)), _messages(self.session.evidence.story)
        self.session.select_step(theirs[:seen][-1] + 1 if theirs[:seen] else 1)


def _messages(story: Story) -> list[int]:
    return [at for at, step in enumerate(story.steps) if step.sender]


class WorldsView(ModelView):
    title = "Worlds"
    about = (
        "On the left, a run that the kernel replayed. On the right, the closest that the other world comes to it. "
        "Below, the test by which the attacker tells them apart."
    )
    absence = "No run tells two worlds apart for this query."

    def __init__(self, page: ModelPage) -> None:
        super().__init__(page)
        self.chart, self.rival = WorldChart(self.session), RivalChart(self.session)
        self.nothing = TextPane("The other world", self._nothing_lines, lambda: None)
        self.test = TextPane("How the two are told apart", self._test_lines, lambda: self.session.finding, self.subject)

    def has_content(self) -> bool:
        return bool(self.session.step and self.session.evidence and self.session.evidence.story.world)

    def layout(self, area: Region) -> list[Slot]:
        rows = min(round(area.height * _EXPLANATION), len(self._test_lines(area.width - 4)) + 2)
        top, bottom = area.split_horizontal(area.height - rows)
        left, right = beside(top, 0.5)
        rival = self.rival if self.chart.story.rival else self.nothing
        return [(left, (self.chart,)), (right, (rival,)), (bottom, (self.test,))]

    def offers(self) -> list[tuple[str, str]]:
        return [("up down", "step"), ("enter", "explain the step"), ("f", "expand")]

    def _nothing_lines(self, width: int) -> list[Line]:
        return paragraph("It cannot take even the first step.", width)

    def _test_lines(self, width: int) -> list[Line]:
        story = self.chart.story
        wording = Wording(story, self.session.is_expanded)
        lines = wrapped(wording.line(story.upshot), width)
        return lines + wording.legend([wording.text(each.label) for each in story.steps], width)

    @key("enter", "Explain this step in the Attack view")
    def open(self) -> None:
        self.page.go_to(AttackView)
