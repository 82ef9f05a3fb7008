"""One replay, opened: all that its artifacts tell. An artifact that is missing or unreadable loses only its track."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from elench.engine.cgc import crashes
from elench.engine.cgc.binaries.reading import read_image
from elench.engine.cgc.blocks import Listing, read_blocks
from elench.engine.cgc.calls import Call, Log, read_log
from elench.engine.cgc.crashes import Crash
from elench.engine.cgc.functions import Functions
from elench.engine.cgc.imports import imported_listing, imported_log
from elench.engine.cgc.indexing import Progress, open_trace
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.manifests import Ending, Manifest, read_manifest
from elench.engine.cgc.memory import Memory
from elench.engine.cgc.origins import BY_ORDER, Slicer
from elench.engine.cgc.overwrites import Cause, hijacks
from elench.engine.cgc.placing import Placed, placed
from elench.engine.cgc.replays import Replay
from elench.engine.cgc.sending.outputs import Sent, examined
from elench.engine.cgc.summaries import Entry, Event
from elench.engine.cgc.trace import Trace
from elench.engine.source import InputError, Notice

_EXITS = {32: (1, 252), 64: (60, 231)}  # terminate or exit, and exit_group
_MOST_CALLERS = 16  # searched for a source line
_COMMAND = 15  # characters that the kernel keeps of a program's name


@dataclass
class Recording:
    """All that was recorded of one execution. With no trace, `trace` has no steps and no path."""

    replay: Replay
    trace: Trace
    listing: Listing
    log: Log
    placing: Placed
    notices: list[Notice]
    crash: Crash | None = None
    events: list[Event] = field(default_factory=list)
    overwrites: list[Cause] = field(default_factory=list)
    recorded: Ending | None = None  # how `record` saw it end

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "slicer"}

    @property
    def calls(self) -> tuple[Call, ...]:
        return self.placing.calls

    @property
    def has_log(self) -> bool:
        return bool(self.replay.logs or self.calls)

    @cached_property
    def functions(self) -> Functions:
        return Functions(self.trace, self.listing.functions)

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.trace, self.calls)

    @cached_property
    def slicer(self) -> Slicer:
        # A trap that a whole log lacks is a call that failed, and wrote nothing.
        logged = {each.step for each in self.calls}
        is_whole = self.log.is_whole and (self.placing.on_trace or not self.calls)
        blind = [] if is_whole else [each for each in self.trace.columns["traps"].tolist() if each not in logged]
        return Slicer(self.memory, blind, BY_ORDER if self.placing.guessed else self.log.opening)

    @cached_property
    def sent(self) -> Sent:
        return examined(self.slicer)

    def line(self, step: int) -> str:
        """The source line of a step, or else that of the innermost call that has one. Empty if there is none."""
        if not (lines := self.listing.lines):
            return ""
        if own := lines.get(self.trace.address(step)):
            return own
        callers = (lines.get(self.trace.address(each)) for each in self.trace.callers(step, _MOST_CALLERS))
        return next((f"called at {each}" for each in callers if each), "")

    @property
    def ending(self) -> str:
        """How it ended: `crash`, `exit` if the trace ends in a system call that does not return, or else `unknown`."""
        if self.recorded:
            return "crash" if self.crash else "exit" if self.recorded.kind == "exit" else "unknown"
        last = crashes.last_step(self.trace)
        is_exit = last is not None and self.trace.flow(last) == Flow.TRAP and not self.trace.facts.damage
        is_exit = is_exit and self.slicer.call_number(last or 0) in (None, *_EXITS[self.trace.bits])
        goes_on = self.placing.on_trace and self.calls[-1].step is None
        is_killed = any(each.is_binary and each.meaning in ("SIGALRM", "SIGKILL") for each in self.events)
        return "crash" if self.crash else "exit" if is_exit and not goes_on and not is_killed else "unknown"


def open_run(replay: Replay, progress: Progress | None = None) -> Recording:
    notices: list[Notice] = []
    listing, trace, manifest, logs = Listing(), None, None, []

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            notices.append(Notice("refused", error.message, error.position))

    if replay.blocks:
        with reading():
            listing = read_blocks(replay.blocks)
    if replay.manifest:
        with reading():
            manifest = read_manifest(replay.manifest)
            listing = manifest.listing
    images = [read_image(each) for each in replay.images]
    if replay.trace:
        with reading():
            trace = open_trace(replay.trace, tuple(each.entry for each in listing.functions), progress, images)
    trace = trace or open_trace("")
    if manifest:
        with reading():
            return _recorded(replay, trace, manifest, listing)
        listing = Listing()
    if images and trace.steps:
        listing = imported_listing(trace, images, notices)
    for parts in replay.logs:
        with reading():
            logs.append(read_log(parts))
    # A replay that was run several times has a log for each, and the trace is of one.
    fits = [(placed(log, trace), log) for log in logs or [Log()]]
    placing, log = max(fits, key=lambda fit: (trace.steps and _is_on_time(fit[0], trace), fit[0].on_trace))
    if trace.has_registers and not logs:
        log = imported_log(trace, images)
        placing = Placed(log.calls)
    entries = _entries_for(replay, log)
    notices += [*listing.notices, *trace.notices(), *log.notices]
    notices += dict.fromkeys(notice for entry in entries for notice in entry.notices)
    run = Recording(replay, trace, listing, log, placing, notices)
    notices += _remarks(run, len(logs))
    _conclude(run, entries)
    return run


def _recorded(replay: Replay, trace: Trace, manifest: Manifest, listing: Listing) -> Recording:
    log, ending = manifest.log_for(trace, replay.manifest), manifest.ending
    notices = trace.notices() + [Notice("stopped", f"{replay.name}: {ending.text}")] * (ending.kind == "stopped")
    run = Recording(replay, trace, listing, log, Placed(log.calls), notices, recorded=ending)
    events = [Event(None, ending.text, "kernel", signal=ending.signal, eip=ending.eip)] * (ending.kind == "signal")
    _conclude(run, [Entry(replay.manifest, events=events)])
    return run


def _is_on_time(placing: Placed, trace: Trace) -> bool:
    return any(0 <= trace.step_at(each.cycle) < trace.steps - 1 for each in placing.calls[:50])


def _entries_for(replay: Replay, log: Log) -> list[Entry]:
    same = [entry for entry in replay.entries if log.pid and any(each.pid == log.pid for each in entry.events)]
    return same or list(replay.entries)


def _remarks(run: Recording, logs: int) -> list[Notice]:
    name, found = run.replay.name, []
    if logs > 1:
        found.append(Notice("several-runs", f"{name} has logs of {logs} runs; the one that fits best is used"))
    if run.trace.steps and (lost := sum(each.step is None for each in run.calls)):
        found.append(Notice("unplaced", f"{name}: {lost} of {len(run.calls)} logged calls have no trap in the trace"))
    if run.placing.guessed and run.placing.on_trace:
        found.append(Notice("by-order", f"{name}: the trace has no absolute cycles, so calls are matched by order"))
    return found


def _conclude(run: Recording, entries: list[Entry]) -> None:
    trace = run.trace
    events = [event for entry in entries for event in entry.events if _is_about(event, entry, run)]
    events = list(dict.fromkeys(events))
    fatal = [each for each in events if each.is_fatal]
    if not trace.steps:
        run.crash, run.events = Crash(fatal[0].address, fatal[0], remark="there is no trace") if fatal else None, events
        return
    reports = [crashes.reported(each, run.slicer, run.functions) for each in fatal[:8]]
    run.crash = max(reports, key=lambda each: (each.step is not None, each.cause is not None), default=None)
    if run.crash and run.crash.step is None and not all(any(e.is_fatal for e in entry.events) for entry in entries):
        run.notices.append(Notice("several-runs", f"{run.replay.name} crashed in a run that is not the traced one"))
        run.crash = None
    if not reports and not any(entry.is_whole for entry in entries):
        run.crash = crashes.inferred(run.slicer, run.functions)
    run.overwrites, left = hijacks(run.slicer, run.functions)
    if run.crash and (cause := run.crash.cause) and any(each.step == cause.step for each in run.overwrites):
        run.overwrites = [cause if each.step == cause.step else each for each in run.overwrites]
    if left:
        run.notices.append(Notice("limit", f"{run.replay.name}: {left} computed transfers were not examined"))
    run.events = crashes.placed_events(events, trace, run.crash, trace.columns["strays"][:1000].tolist())


def _is_about(event: Event, entry: Entry, run: Recording) -> bool:
    """Whether the event is about this binary, and not about another of the same challenge set."""
    binary = run.replay.binary
    if not event.is_binary or not event.program:
        return True
    if binary and event.program[-3:] != binary[-3:] and event.program[:-3] == binary[:-3]:
        return False
    is_ambiguous = len(entry.binaries) > 1 and (not binary or len(event.program) >= _COMMAND)
    return not (is_ambiguous and event.pid and run.log.pid and event.pid != run.log.pid)
