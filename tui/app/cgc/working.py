"""A page that shows the progress of its job."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from elench.tui.app.cgc import jobs
from elench.tui.app.frame.lines import Line, wrapped
from elench.tui.app.frame.page import Page
from elench.tui.app.work.protocol import Ended, Failed
from elench.tui.text.cgc import Paragraph

if TYPE_CHECKING:
    from elench.tui.app.application import Interface

_BAR = 20
_INKS = {"heading": "heading", "crash": "attack", "warning": "warning"}


class WorkingPage(Page):
    def __init__(self, app: Interface) -> None:
        super().__init__(app)
        self.progress: Line = []
        self.failure = ""

    def work(self, request: object, hear: Callable[[object], None]) -> None:
        def heard(message: object) -> None:
            self.progress = _progress(message) if isinstance(message, jobs.Indexing) else []
            if isinstance(message, Failed):
                self.failure = str(message)
                self.say(self.failure, "error")
            elif not isinstance(message, jobs.Indexing | Ended):
                hear(message)

        self.start_job(jobs.__name__, request, heard)


def _progress(news: jobs.Indexing) -> Line:
    done = round(news.share * _BAR)
    return [("━" * done, "accent"), ("╌" * (_BAR - done), "frame"), (f" {news.share:4.0%} indexing {news.name}", "")]


def report_lines(report: list[Paragraph], width: int) -> list[Line]:
    """The pane's frame stands in for the report's margin."""
    lines: list[Line] = []
    for text, kind, opening in report:
        lines += wrapped([(text, _INKS.get(kind, ""))], width, [(opening[2:], "")], max(2, len(opening) - 2))
    return lines
