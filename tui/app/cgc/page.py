"""One replay's page: its report at once, and its timeline when the trace is indexed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.geometry import Region

from elench.engine.cgc.replays import Replay
from elench.engine.cgc.run import Run
from elench.tui.app.cgc import jobs
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.view import TimelineView
from elench.tui.app.cgc.working import WorkingPage, report_lines
from elench.tui.app.frame.dialogs import Choice, Reader
from elench.tui.app.frame.keys import key
from elench.tui.app.frame.lines import Line, paragraph, spaced, spread
from elench.tui.app.frame.panes import TextPane
from elench.tui.app.frame.view import Slot, View
from elench.tui.text.cgc import report_of
from elench.tui.text.cgc_wording import amount, call_text

if TYPE_CHECKING:
    from elench.tui.app.application import Interface


class ReportView(View):
    title = "Report"
    about = "What `elench cgc report` prints for this replay, with its warnings."

    def __init__(self, page: TimelinePage) -> None:
        super().__init__(page)
        self.owner = page
        self.pane = TextPane("Report", self._lines, lambda: (page.run is None, page.failure))

    def _lines(self, width: int) -> list[Line]:
        if self.owner.run:
            return report_lines(report_of(self.owner.run, with_warnings=True), width)
        return paragraph(self.owner.failure or "Reading…", width, "error" if self.owner.failure else "dim")

    def arrange(self, area: Region) -> list[Slot]:
        return [(area, (self.pane,))]


class TimelinePage(WorkingPage):
    """`others` are the replays that this one can be compared with."""

    def __init__(self, app: Interface, replay: Replay, others: Sequence[Replay]) -> None:
        super().__init__(app)
        self.name, self.replay = replay.title, replay
        self.others = [each for each in others if each.trace and each is not replay]
        self.run: Run | None = None
        self.timeline: TimelineView | None = None
        self.views = [ReportView(self)]

    def start(self) -> None:
        self.work(jobs.Open(self.replay), self._hear)

    def inputs(self) -> list[Path]:
        return [Path(each) for each in self.replay.files]

    def show_run(self, run: Run) -> None:
        self.run = run
        if run.trace.steps:
            self.timeline = TimelineView(self, Cursor(run))
            self.views.insert(0, self.timeline)
            if run.crash and run.crash.step is not None:
                self.timeline.cursor.go(run.crash.step)
        if run.notices:
            self.say(f"{amount(len(run.notices), 'warning')} in the report: {run.notices[0].message}", "warning")

    def _hear(self, message: object) -> None:
        if isinstance(message, Run):
            self.show_run(message)
        elif isinstance(message, jobs.Compared) and self.timeline:
            self.message = []
            own, other = message.comparison.steps
            if (own, other) != (None, None):
                self.timeline.cursor.jump(self.timeline.cursor.trace.steps if own is None else own)
            self.dialog = Reader(
                "Comparison", lambda width: spaced(paragraph(each, width) for each in message.sentences)
            )
            self.dialog.size = 80, 18

    def tick(self) -> bool:
        if self.timeline and self.timeline.is_playing and self.view is self.timeline and not self.dialog:
            self.timeline.advance()
            return True
        return False

    def status(self, width: int) -> Line:
        if self.progress or not self.timeline:
            return self.progress
        cursor = self.timeline.cursor
        step, cycle = cursor.step, cursor.trace.cycle(cursor.step)
        line: Line = [("▶ playing  ", "proved")] * self.timeline.is_playing
        line += [(f"#{step + 1} ", "key"), (f"{cursor.run.functions.label(step)}  ", "")]
        if event := cursor.stepper.events.get(step):
            line.append((f"{event}  ", "attack"))
        if call := cursor.stepper.calls.get(step):
            line.append((call_text(call), "orange"))
        return spread(line, [] if cycle is None else [(f" cycle {cycle:x}", "dim")], width)

    @key("d", "Compare with another replay, and go to where they first part")
    def compare(self) -> None:
        def start(other: Replay) -> None:
            self.work(jobs.Compare(self.replay, other), self._hear)
            self.say(f"Comparing with {other.title}…")

        choices = [Choice(each.title, partial(start, each), "patched" * each.is_patched) for each in self.others]
        if choices and self.timeline:
            self.choose("Compare with", lambda: choices)
        else:
            self.say("Comparing needs two traces: open a folder that holds both", "warning")
