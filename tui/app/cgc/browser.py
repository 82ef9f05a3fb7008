"""The tree of replays under a path. A timeline opens on top of it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding

from elench.engine.cgc.discovery import Found
from elench.engine.cgc.replays import Replay
from elench.tui.app.cgc import jobs
from elench.tui.app.cgc.document import IndexedDocument, report_lines
from elench.tui.app.cgc.screen import TimelineScreen
from elench.tui.app.text.lines import Line, paragraph, spread
from elench.tui.app.widgets.dialogs import Choice, Chooser
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.lists import TreePane
from elench.tui.app.widgets.panes import TextPane
from elench.tui.app.widgets.view import View
from elench.tui.text.cgc_wording import amount, owner_text

_SURVEYED = 40  # replays that are analysed unasked, from the selected one on


def _branches(replay: Replay) -> list[str]:
    instance = replay.instance + " (patched)" * replay.is_patched
    return [each for each in (replay.challenge_set, owner_text(replay), instance) if each] or [replay.folder or "."]


class ReplayTree(TreePane):
    title, empty = "Replays", "Looking…"

    def __init__(self) -> None:
        super().__init__()
        self.replays: list[Replay] = []
        self.surveyed: dict[int, jobs.Surveyed] = {}
        self.show_guides = False

    def count(self) -> int:
        return len(self.replays)

    def words(self, index: int) -> str:
        return self.replays[index].title

    def height_of(self, index: int) -> int:
        return len(self.nodes(index, self.width))

    def nodes(self, index: int, width: int) -> list[tuple[int, Line]]:
        replay, known = self.replays[index], self.surveyed.get(index)
        own, before = _branches(replay), _branches(self.replays[index - 1]) if index else []
        new = (at for at in range(len(own)) if own[: at + 1] != before[: at + 1])
        headings = [(at, [("▾ ", "dim"), (own[at], "bold" if at else "heading")]) for at in new]
        binary = f" {replay.binary[-3:]}" if replay.binary[-3:] not in ("", "_01") else ""
        outcome: Line = [(f" {known.outcome}", "dim")] if known and width >= 64 else []
        if known:
            harm = "crash" if known.crashed else "leak" * known.leaked
            outcome.append((f"  ✗ {harm}", "attack") if harm else ("  no crash", "dim"))
        return [*headings, (len(own), spread([(replay.name + binary, "")], outcome, max(1, width - 2 * len(own))))]


class BrowserView(View, IndexedDocument):
    title = "Artifacts"
    about = "The replays under this path, by challenge set, owner and instance, with the report of the selected one."
    BINDINGS = [
        Binding("enter,right,l", "open", "open", tooltip="Open the selected replay's timeline"),
        Binding("f", "find", "find", tooltip="Find a replay by typing part of its name"),
    ]

    def __init__(self, path: str, binaries: tuple[str, ...] = ()) -> None:
        super().__init__()
        self._binaries = binaries
        self.caption, self.picker = path, ReplayTree()
        self.surveyed = self.picker.surveyed
        self.report = TextPane("Report", self._report, self.picker.cursor, lambda: (len(self.surveyed), self._remark))
        self._remark, self._warning = "Reading…", ""
        self._asked: list[int] = []
        self._files: list[str] = []

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        return Frame(self.picker, id="picker"), Frame(self.report)

    def hints(self) -> dict[str, str]:
        return {"move(1)": "replay"}

    def inputs(self) -> list[Path]:
        return [Path(each) for each in self._files]

    def status(self, width: int) -> Line:
        crashes = sum(each.crashed for each in self.surveyed.values())
        found = f"{amount(self.picker.count(), 'replay')}, {len(self.surveyed):,} read, {crashes:,} with a crash  "
        return super().status(width) or [(found, "dim"), (self.failure or self._warning, "warning")]

    def _report(self, width: int) -> list[Line]:
        known = self.surveyed.get(self.picker.cursor())
        return report_lines(known.report, width) if known else paragraph(self._remark, width, "dim")

    def start(self) -> None:
        self.work(jobs.Find(self.caption, self._binaries), self._receive)

    def _receive(self, message: object) -> None:
        if not isinstance(message, Found):
            return
        replays = self.picker.replays = message.replays
        self._files, self._warning = list(message.files), "; ".join(each.message for each in message.notices[:3])
        if not replays:
            self.picker.empty = "There is no replay here."
            self._remark = "Only lists of blocks were found. A timeline needs a trace."
        elif len(replays) == 1 and replays[0].trace:
            self.stop_job()
            self.app.call_later(self.app.replace_screen, TimelineScreen(replays[0], replays))
        else:
            self._survey(0)

    def tick(self) -> bool:
        at = self.picker.cursor()
        if self.screen.is_active and at >= 0 and at not in self.surveyed and at not in self._asked:
            self._survey(at)
        return False

    def _survey(self, start: int) -> None:
        replays = self.picker.replays
        order = (at % len(replays) for at in range(start, start + min(_SURVEYED, len(replays))))
        self._asked = [at for at in order if at not in self.surveyed]
        waiting = iter(self._asked)

        def receive(message: object) -> None:
            if isinstance(message, jobs.Surveyed):
                self.surveyed[next(waiting)] = message

        self.work(jobs.Survey(tuple(replays[at] for at in self._asked)), receive)

    def action_open(self, index: int | None = None) -> None:
        if replays := self.picker.replays:
            self.picker.select(self.picker.cursor() if index is None else index)
            self.stop_job()  # so that the trace is not indexed twice at once
            self._asked = []
            self.app.push_screen(TimelineScreen(replays[self.picker.cursor()], replays))

    def action_find(self) -> None:
        choices = [Choice(each.title, partial(self.action_open, at)) for at, each in enumerate(self.picker.replays)]
        self.app.push_screen(Chooser("Open", choices))
