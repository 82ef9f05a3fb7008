"""Chrome's trace-event format, which Perfetto opens. A microsecond stands for an instruction.

Cycles would be mostly the gaps at system calls, and some traces have none.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from elench.engine.cgc.arrays import rows
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.written import written_call, written_cause, written_event, written_leak

_TRACKS = {1: "calls", 2: "input and output", 3: "events"}
_SAMPLES = 1000  # of the memory counter
_SHOWN_BYTES = 256


def trace_events(run: Recording, process: int) -> Iterator[str]:
    """The events of Chrome's trace format, each as JSON."""

    def event(phase: str, track: int, name: str, **rest: Any) -> str:
        return json.dumps({"ph": phase, "pid": process, "tid": track, "name": name, "ts": 0} | rest)

    trace, end = run.trace, run.trace.steps
    yield event("M", 1, "process_name", args={"name": run.replay.title})
    yield from (event("M", track, "thread_name", args={"name": name}) for track, name in _TRACKS.items())
    yield from _frames(run, process)
    for at, call in enumerate(run.calls):
        moment = end + at if call.step is None else max(0, call.step)
        details = written_call(call._replace(data=call.data[:_SHOWN_BYTES]))
        yield event("X", 2, call.name, ts=moment, dur=int(call.step != -1), cat="syscall", args=details)
    for each in run.events:
        moment = end if each.step is None else each.step
        yield event("i", 3, each.description or each.meaning, ts=moment, s="t", cat="event", args=written_event(each))
    for cause in run.overwrites:
        moment = max(0, cause.overwrite.step) if cause.overwrite else cause.step
        yield event("i", 3, f"{cause.kind} overwritten", ts=moment, s="t", cat="event", args=written_cause(cause, run))
    for leak in run.sent.leaks:
        yield event("i", 3, f"leak: {leak.kind}", ts=leak.step, s="t", cat="event", args=written_leak(leak, run))
    if crash := run.crash:
        details = {"eip": None if crash.eip is None else hex(crash.eip)}
        details["input_offsets"] = crash.cause.offsets if crash.cause else []
        yield event("i", 3, "crash", ts=end if crash.step is None else crash.step, s="p", cat="event", args=details)
    if trace.accesses:
        edges = np.unique(np.linspace(0, end, _SAMPLES + 1).astype(np.intp))
        accesses, writes = np.diff(trace.first[edges]), np.diff(trace.columns["writes"][trace.first[edges]])
        for moment, count, written in zip(edges.tolist(), accesses.tolist(), writes.tolist(), strict=False):
            yield event("C", 1, "memory", ts=moment, args={"reads": count - written, "writes": written})


def _frames(run: Recording, process: int) -> Iterator[str]:
    trace, functions = run.trace, run.functions
    starts, ends = trace.columns["start"], trace.columns["end"]
    order = np.argsort(starts, kind="stable")  # of two that start together, the outer comes first
    order = order[ends[order] > starts[order]]
    opening = f'{{"ph": "X", "pid": {process}, "tid": 1, "cat": "call", "name": '
    names = [json.dumps(each.name) for each in functions.all]
    owners = functions.owner[trace.code[starts[order]]]
    for owner, start, end in rows(owners, starts[order], ends[order]):
        yield f'{opening}{names[owner]}, "ts": {start}, "dur": {end - start}}}'
