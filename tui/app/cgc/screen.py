"""One replay's screen: its report at once, and its timeline when the trace is indexed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding

from elench.engine.cgc.recording import Recording
from elench.engine.cgc.replays import Replay
from elench.tui.app.cgc import jobs
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.document import IndexedDocument, report_lines
from elench.tui.app.cgc.view import TimelineView
from elench.tui.app.text.lines import Line, paragraph, spaced, spread
from elench.tui.app.widgets.dialogs import Choice, Chooser, Reader
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.panes import TextPane
from elench.tui.app.widgets.screen import DocumentScreen
from elench.tui.app.widgets.view import View
from elench.tui.text.cgc import report_of
from elench.tui.text.cgc_wording import amount, call_text


class ReplayView(View, IndexedDocument):
    """An open replay, and the view of its report. Its `timeline` is made once the trace is indexed."""

    title = "Report"
    about = "What `elench cgc report` prints for this replay, with its warnings."

    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self.caption, self.replay = replay.title, replay
        self.run: Recording | None = None
        self.timeline: TimelineView | None = None
        self.report = TextPane("Report", self._lines, lambda: (self.run is None, self.failure))

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        yield Frame(self.report)

    def _lines(self, width: int) -> list[Line]:
        if self.run:
            return report_lines(report_of(self.run, with_warnings=True), width)
        return paragraph(self.failure or "Reading…", width, "error" if self.failure else "dim")

    def inputs(self) -> list[Path]:
        return [Path(each) for each in self.replay.files]

    def start(self) -> None:
        self.work(jobs.Index(self.replay), self.receive)

    def receive(self, message: object) -> None:
        if isinstance(run := message, Recording):
            self.run = run
            if run.trace.steps:
                self.timeline = TimelineView(Cursor(run), self.host.unicode)
                leaked = run.sent.over_read.step if run.sent.over_read else 0
                self.timeline.cursor.go(run.crash.step or 0 if run.crash else leaked)
            if run.notices:
                warnings = amount(len(run.notices), "warning")
                self.notify(f"{warnings} in the report: {run.notices[0].message}", severity="warning")
        elif isinstance(message, jobs.Compared) and self.timeline:
            own, other = message.comparison.steps
            if (own, other) != (None, None):
                self.timeline.cursor.jump(self.timeline.cursor.trace.steps if own is None else own)
            self.notify("Compared")
            sentences = message.sentences
            self.app.push_screen(
                Reader("Comparison", lambda width: spaced(paragraph(each, width) for each in sentences))
            )

    def tick(self) -> bool:
        timeline = self.timeline
        if timeline and timeline.is_playing and self.screen.is_active and self.screen.focused is timeline.pane:
            timeline.advance()
            return True
        return False

    def status(self, width: int) -> Line:
        if self.indexing or not self.timeline:
            return super().status(width)
        cursor = self.timeline.cursor
        step, cycle = cursor.step, cursor.trace.cycle(cursor.step)
        line: Line = [("▶ playing  ", "proved")] * self.timeline.is_playing
        line += [(f"#{step + 1} ", "key"), (f"{cursor.run.functions.label(step)}  ", "")]
        if source := cursor.run.line(step):
            line.append((f"{source}  ", "dim"))
        if event := cursor.stepper.events.get(step):
            line.append((f"{event}  ", "attack"))
        if call := cursor.stepper.calls.get(step):
            line.append((call_text(call), "orange"))
        return spread(line, [] if cycle is None else [(f" cycle {cycle:x}", "dim")], width)


class TimelineScreen(DocumentScreen):
    """The screen of one replay, which can be compared with the `others`."""

    BINDINGS = [Binding("d", "compare", tooltip="Compare with another replay, and go to where they first part")]
    document: ReplayView

    def __init__(self, replay: Replay, others: Sequence[Replay]) -> None:
        super().__init__(report := ReplayView(replay), [report])
        self.others = [each for each in others if each.trace and each is not replay]

    async def sync(self) -> None:
        if (timeline := self.document.timeline) and timeline not in self.views:
            self.views.insert(0, timeline)
            await self.tabs.add_pane(self.tab_for(timeline), before="report")
            self.action_show(0)
        await super().sync()

    def action_compare(self) -> None:
        def start(other: Replay) -> None:
            self.document.work(jobs.Compare(self.document.replay, other), self.document.receive)
            self.notify(f"Comparing with {other.title}…")

        choices = [Choice(each.title, partial(start, each), "patched" * each.is_patched) for each in self.others]
        if choices and self.document.timeline:
            self.app.push_screen(Chooser("Compare with", choices))
        else:
            self.notify("Comparing needs two traces: open a folder that holds both", severity="warning")
