"""The memory plane: the stretches of addresses that a run uses."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.cgc.calls import ALLOCATIONS
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.touches import GAP, LINE, extents


class Region(NamedTuple):
    """A region of memory, from the lowest address used to past the highest. `kind` is stack, heap or data."""

    start: int
    end: int
    kind: str


def regions(run: Recording) -> list[Region]:
    trace, spans = run.trace, extents(run.trace.columns)
    filled = (each for each in run.memory.transfers if each.call.name not in ALLOCATIONS and each.call.data)
    spans += [(each.address, each.address + each.size) for each in filled]
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + GAP:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    call = trace.find(trace.flows >= Flow.CALL, -1, 1)
    slots = [] if call is None else [each.address for each in trace.accesses_of(call)[-1:]]
    allocated = [(each.address, each.address + each.size) for each in run.calls if each.name in ALLOCATIONS]

    def kind(start: int, end: int) -> str:
        if any(start <= each < end for each in slots):
            return "stack"
        return "heap" if any(low < end and start < high for low, high in allocated) else "data"

    return [Region(start & -LINE, -(-end & -LINE), kind(start, end)) for start, end in merged]
