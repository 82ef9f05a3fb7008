"""The slow work, done in a job's process: finding replays, indexing one, and comparing two."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from elench.engine.cgc.comparison import Comparison, compared
from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import open_run
from elench.engine.cgc.replays import Replay
from elench.tui.app.work.protocol import Send
from elench.tui.text.cgc import Paragraph, report_of
from elench.tui.text.cgc_wording import amount, comparison_text


class Find(NamedTuple):
    path: str
    binaries: tuple[str, ...]


class Index(NamedTuple):
    replay: Replay


class Survey(NamedTuple):
    replays: tuple[Replay, ...]


class Compare(NamedTuple):
    first: Replay
    second: Replay


class Indexing(NamedTuple):
    name: str
    share: float


class Surveyed(NamedTuple):
    outcome: str
    crashed: bool
    leaked: bool
    report: list[Paragraph]


class Compared(NamedTuple):
    comparison: Comparison
    sentences: list[str]


def run(request: Find | Index | Survey | Compare, send: Send, cancelled: Callable[[], bool]) -> None:
    last = Indexing("", -1)

    def progress(path: str, share: float) -> None:
        nonlocal last
        if (now := Indexing(os.path.basename(path), round(share, 2))) != last:
            send(last := now)

    if isinstance(request, Find):
        send(discover(request.path, progress, request.binaries))
    elif isinstance(request, Index):
        opened = open_run(request.replay, progress)
        _ = opened.functions, opened.memory, opened.sent  # made here, and sent along
        send(opened)
    elif isinstance(request, Compare):
        runs = open_run(request.first, progress), open_run(request.second, progress)
        comparison = compared(*runs)
        send(Compared(comparison, comparison_text(comparison, runs)))
    else:
        for replay in request.replays:
            opened = open_run(replay, progress)
            outcome = amount(opened.trace.steps, "instruction") if opened.trace.path else "no trace"
            leaked = opened.sent.over_read is not None
            send(Surveyed(outcome, opened.crash is not None, leaked, report_of(opened, with_warnings=True)))
