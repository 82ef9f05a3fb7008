"""Put each logged call at the trap that made it.

A call is logged when it returns, so its trap is the last one before its cycle. A trace with no absolute cycles is
matched by order and by the address at which each call resumes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from elench.engine.cgc.calls import Call, Log
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Memory
from elench.engine.cgc.origins import Slicer
from elench.engine.cgc.trace import Trace

_SHIFTS_TRIED = 64
_NUMBERS = {"transmit": [2], "receive": [3], "fdwait": [4], "allocate": [5], "deallocate": [6], "random": [7]}
_NUMBERS |= {"read": [3, 102], "write": [4, 102], "mmap": [90, 192], "munmap": [91], "bkr": [45], "accept": [102]}
_WIDE_NUMBERS = {"read": [0, 45], "write": [1, 44], "mmap": [9], "munmap": [11], "bkr": [12], "accept": [43, 32]}


class Placed(NamedTuple):
    """The logged calls, each at its trap. With `guessed`, another matching would have fitted too."""

    calls: tuple[Call, ...]
    guessed: bool = False

    @property
    def on_trace(self) -> int:
        return sum(each.step is not None and each.step >= 0 for each in self.calls)


def placed(log: Log, trace: Trace) -> Placed:
    if not trace.steps:
        return Placed(log.calls)
    if trace.facts.clock == "absolute":
        steps = [_step_of(each.cycle, trace) for each in log.calls]
        fits = any(step is not None and step >= 0 for step in steps)
        if fits and None not in steps:
            return _with(log, steps)
        # The log's clock may not be the trace's, but only a perfect match is evidence that they belong together.
        ordered = _by_order(log, trace)
        return ordered if not ordered.guessed else _with(log, steps) if fits else Placed(log.calls)
    return _by_shift(log, trace) or _by_order(log, trace)


def _with(log: Log, steps: list[int | None], guessed: bool = False) -> Placed:
    calls = (call._replace(step=step) for call, step in zip(log.calls, steps, strict=True))
    return Placed(tuple(call._replace(step=-1) if call.name == "exec_return" else call for call in calls), guessed)


def _step_of(cycle: int, trace: Trace) -> int | None:
    step = trace.step_at(cycle)
    if step < 0:
        return -1
    # The first instruction after the return may share the call's cycle.
    latest = trace.own_step(step + 1, -1)
    for candidate in latest, trace.own_step(trace.step_at(cycle - 1) + 1, -1):
        if candidate is not None and trace.flow(candidate) == Flow.TRAP:
            return candidate if trace.own_step(candidate, 1) is not None else None
    return step if not len(trace.columns["traps"]) and step < trace.steps - 1 else None


def _returning(trace: Trace) -> list[tuple[int, int]]:
    """The traps that returned, each with the address at which it resumed."""
    pairs = ((trap, trace.own_step(trap, 1)) for trap in trace.columns["traps"].tolist())
    return [(trap, trace.address(resumed)) for trap, resumed in pairs if resumed is not None]


def _by_shift(log: Log, trace: Trace) -> Placed | None:
    """Relative cycles: find the one origin that puts every call just before its trap's return."""
    traps = np.array([trap for trap, _ in _returning(trace)], np.intp)
    real = [each for each in log.calls if each.name != "exec_return"]
    if trace.facts.clock != "relative" or not 2 <= len(real) < len(traps):
        return None
    cycles = trace.columns["cycle"]
    left, resumed = cycles[traps].astype(np.int64), cycles[traps + 1].astype(np.int64)
    logged, fits = np.array([each.cycle for each in real], np.int64), set()
    for first in range(min(_SHIFTS_TRIED, len(traps) - len(real) + 1)):
        moments = logged - logged[0] + resumed[first]
        at = np.maximum(left.searchsorted(moments) - 1, 0)
        if (np.abs(resumed[at] - moments) <= 1).all() and (np.diff(at) > 0).all():
            fits.add(tuple(traps[at].tolist()))
    if len(fits) != 1:
        return None
    steps = iter(fits.pop())
    return _with(log, [-1 if each.name == "exec_return" else next(steps) for each in log.calls])


def _by_order(log: Log, trace: Trace) -> Placed:
    traps: list[tuple[int, int, int | None]] = [(trap, eip, None) for trap, eip in _returning(trace)]
    real = [each for each in log.calls if each.name != "exec_return"]
    numbers = _NUMBERS | _WIDE_NUMBERS if trace.bits == 64 else _NUMBERS
    if real and len(real) != len(traps):  # some failed or are never logged, and their numbers may tell which
        slicer, logged = Slicer(Memory(trace, ())), {None, *(n for each in real for n in numbers[each.name])}
        traps = [(trap, eip, number) for trap, eip, _ in traps if (number := slicer.call_number(trap)) in logged]
    waiting = iter(traps)

    def step_of(call: Call) -> int | None:
        if call.name == "exec_return":
            return -1
        resuming = ((trap, number) for trap, eip, number in waiting if call.eip in (eip, 0))
        return next((trap for trap, number in resuming if number in (None, *numbers[call.name])), None)

    steps = [step_of(each) for each in log.calls]
    return _with(log, steps, None in steps or len(real) != len(traps))
