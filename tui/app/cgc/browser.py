"""The tree of replays under a path. A timeline opens on top of it."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.geometry import Region

from elench.engine.cgc.discovery import Found
from elench.engine.cgc.replays import Replay
from elench.tui.app.analysis.messages import Request
from elench.tui.app.cgc import jobs
from elench.tui.app.cgc.page import TimelinePage
from elench.tui.app.cgc.working import WorkingPage, report_lines
from elench.tui.app.frame.dialogs import Choice
from elench.tui.app.frame.keys import key
from elench.tui.app.frame.lines import Line, paragraph, spread
from elench.tui.app.frame.panes import ListPane, TextPane
from elench.tui.app.frame.view import WIDE, Slot, View, above, beside
from elench.tui.text.cgc_wording import amount, owner_text

if TYPE_CHECKING:
    from elench.tui.app.application import Interface

_SURVEYED = 40  # replays that are analysed unasked, from the selected one on


def _branches(replay: Replay) -> list[str]:
    instance = replay.instance + " (patched)" * replay.is_patched
    return [each for each in (replay.challenge_set, owner_text(replay), instance) if each] or [replay.folder or "."]


class Tree(ListPane):
    title, empty = "Replays", "Looking…"

    def __init__(self, page: BrowserPage) -> None:
        self.page = page

    def count(self) -> int:
        return len(self.page.replays)

    def words(self, index: int) -> str:
        return self.page.replays[index].title

    def headings(self, index: int) -> list[Line]:
        own, before = _branches(self.page.replays[index]), _branches(self.page.replays[index - 1]) if index else []
        new = (at for at in range(len(own)) if own[: at + 1] != before[: at + 1])
        return [[("  " * at + "▾ ", "dim"), (own[at], "heading" if not at else "bold")] for at in new]

    def item(self, index: int, width: int) -> list[Line]:
        replay = self.page.replays[index]
        known = self.page.surveyed.get(index)
        binary = f" {replay.binary[-3:]}" if replay.binary[-3:] not in ("", "_01") else ""
        outcome: Line = [(f" {known.outcome}", "dim")] if known and width >= 64 else []
        outcome += [("  ✗ crash", "attack") if known.crashed else ("  no crash", "dim")] if known else []
        return [
            *self.headings(index),
            spread([("  " * len(_branches(replay)) + replay.name + binary, "")], outcome, width),
        ]

    def render(self) -> list[Line]:
        """Only a replay's own line is marked, and not the headings above it."""
        lines = super().render()
        if self.count() and self.cursor() in self._rows:
            for at, heading in enumerate(self.headings(self.cursor()), self._rows.index(self.cursor())):
                lines[at : at + 1] = [[(" ", ""), *heading]]
        return lines


class BrowserView(View):
    title = "Artifacts"
    about = "The replays under this path, by challenge set, owner and instance, with the report of the selected one."

    def __init__(self, page: BrowserPage) -> None:
        super().__init__(page)
        self.browser, self.tree = page, Tree(page)
        self.report = TextPane("Report", self._report, self.tree.cursor, lambda: (len(page.surveyed), page.remark))

    def arrange(self, area: Region) -> list[Slot]:
        first, second = beside(area, 0.45) if area.width >= WIDE else above(area, 0.55)
        return [(first, (self.tree,)), (second, (self.report,))]

    def hints(self) -> list[tuple[str, str]]:
        return [("up down", "replay"), *super().hints()]

    def _report(self, width: int) -> list[Line]:
        known = self.browser.surveyed.get(self.tree.cursor())
        return report_lines(known.report, width) if known else paragraph(self.browser.remark, width, "dim")

    @key("enter right l", "Open the selected replay's timeline", "open")
    def open(self) -> None:
        if self.browser.replays:
            self.browser.open(self.tree.cursor())

    @key("f", "Find a replay by typing part of its name", "find")
    def find(self) -> None:
        choices = [Choice(each.title, partial(self.browser.open, at)) for at, each in enumerate(self.browser.replays)]
        self.page.choose("Open", lambda: choices)


class BrowserPage(WorkingPage):
    def __init__(self, app: Interface, request: Request) -> None:
        super().__init__(app)
        self.name = request.path
        self.replays: list[Replay] = []
        self.surveyed: dict[int, jobs.Surveyed] = {}
        self.remark = "Reading…"
        self._asked: list[int] = []
        self._files: list[str] = []
        self._warning = ""
        self.browser = BrowserView(self)
        self.views = [self.browser]

    def start(self) -> None:
        self.work(jobs.Find(self.name), self._hear)

    def inputs(self) -> list[Path]:
        return [Path(each) for each in self._files]

    def open(self, index: int) -> None:
        self.browser.tree.select(index)
        self.stop()  # so that the trace is not indexed twice at once
        self._asked = []
        self.app.open_page(TimelinePage(self.app, self.replays[index], self.replays))

    def tick(self) -> bool:
        at = self.browser.tree.cursor()
        if self.app.page is self and at >= 0 and at not in self.surveyed and at not in self._asked:
            self._survey(at)
        return False

    def _survey(self, start: int) -> None:
        order = (at % len(self.replays) for at in range(start, start + min(_SURVEYED, len(self.replays))))
        self._asked = [at for at in order if at not in self.surveyed]
        waiting = iter(self._asked)

        def hear(message: object) -> None:
            if isinstance(message, jobs.Surveyed):
                self.surveyed[next(waiting)] = message

        self.work(jobs.Survey(tuple(self.replays[at] for at in self._asked)), hear)

    def _hear(self, message: object) -> None:
        if not isinstance(message, Found):
            return
        self.replays, self._files = message.replays, list(message.files)
        self._warning = "; ".join(each.message for each in message.notices[:3])
        if not self.replays:
            self.browser.tree.empty = "There is no replay here."
            self.remark = "Only lists of blocks were found. A timeline needs a trace."
        elif len(self.replays) == 1 and self.replays[0].trace and self.app.page is self:
            timeline = self.app.pages[-1] = TimelinePage(self.app, self.replays[0], self.replays)
            self.stop()
            timeline.start()
        else:
            self._survey(0)

    def status(self, width: int) -> Line:
        crashes = sum(each.crashed for each in self.surveyed.values())
        found = f"{amount(len(self.replays), 'replay')}, {len(self.surveyed):,} read, {crashes:,} with a crash  "
        return self.progress or [(found, "dim"), (self.failure or self._warning, "warning")]
