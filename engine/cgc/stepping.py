"""Where the next or previous block, call, system call or event is."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from elench.engine.cgc.arrays import Array, nearest, rank
from elench.engine.cgc.calls import Call
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.recording import Recording


def beyond(steps: Array, step: int, direction: int) -> int | None:
    """The nearest of these sorted steps past this one."""
    at = rank(steps, step + 1) if direction > 0 else rank(steps, step) - 1
    return int(steps[at]) if 0 <= at < len(steps) else None


class Stepper:
    def __init__(self, run: Recording) -> None:
        self.run, self.trace = run, run.trace
        self.calls: dict[int, Call] = {each.step: each for each in run.calls if each.step is not None}
        self.events = self._events()
        self.event_steps = np.array(sorted(self.events), np.int64)

    def _events(self) -> dict[int, str]:
        run = self.run
        found = {each.step: "reads what leaks" for each in run.sent.leaks}
        found |= {each.send.step or 0: f"sends a leak: {each.kind}" for each in run.sent.leaks}
        for cause in (*run.overwrites, *filter(None, [run.crash and run.crash.cause])):
            found[cause.step] = f"uses a bad {cause.kind}"
            if cause.overwrite and cause.overwrite.last_step >= 0:
                found[cause.overwrite.last_step] = f"overwrites a {cause.kind}"
        found |= {each.step: each.description or each.meaning for each in run.events if each.step is not None}
        if run.crash and run.crash.step is not None:
            found[run.crash.step] = "crash"
        return found

    @cached_property
    def _system_calls(self) -> Array:
        return np.union1d(self.trace.columns["traps"], [each for each in self.calls if each >= 0]).astype(np.int64)

    def block(self, step: int, direction: int) -> int | None:
        trace, functions = self.trace, self.run.functions

        def starts_block(window: slice) -> Array:
            own = trace.code[window]
            before = trace.code.take(np.arange(window.start - 1, window.stop - 1), mode="clip")
            starts: Array = (functions.block[own] != functions.block[before]) | (trace.flows[before] >= Flow.BRANCH)
            starts |= functions.owner[own] != functions.owner[before]
            starts[0] |= window.start == 0
            return starts

        return nearest(starts_block, step, direction, trace.steps)

    def call(self, step: int, direction: int) -> int | None:
        """The nearest call or return."""
        return self.trace.find(self.trace.flows >= Flow.CALL, step, direction)

    def system_call(self, step: int, direction: int) -> int | None:
        return beyond(self._system_calls, step, direction)

    def event(self, step: int, direction: int) -> int | None:
        return beyond(self.event_steps, step, direction)

    def execution(self, address: int, step: int) -> int | None:
        """The next time that this address runs, or else the first."""
        if not (wanted := self.trace.sites == address).any():
            return None
        found = self.trace.find(wanted, step, 1)
        return self.trace.find(wanted, -1, 1) if found is None else found
