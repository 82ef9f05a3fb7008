"""Input that sways a value without flowing into it: through an address, or through a branch."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from elench.engine.cgc.calls import Place
from elench.engine.cgc.goals import Goal
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.origins import Origin, Slicer
from elench.engine.cgc.x86.cells import cells

_BRANCHES, _TRAIL = 4, 5000  # before a crash; links for each


def selection(slicer: Slicer, lookups: Iterable[int], most: int) -> Origin:
    """The origin of the addresses at which these steps loaded or stored."""
    # Where the trace has no registers, the code is old enough to keep its frame in `ebp`.
    framing, word = ("rsp", *["rbp"] * (not slicer.trace.has_registers)), slicer.trace.word
    found, seen, limit = Origin(lookups=set(lookups)), set[int](), slicer.links + most
    while (steps := sorted(found.lookups - seen)) and not found.is_cut:  # an address may itself have been looked up
        seen |= found.lookups
        pointers = ((name, step) for step in steps for name in slicer.effect(step).pointers if name not in framing)
        goals = [Goal(cell, step) for name, step in pointers for cell in cells(name, word)]
        origin = slicer.follow(goals, limit - slicer.links)
        found = replace(origin, inputs=found.inputs | origin.inputs, doubts=found.doubts | origin.doubts)
    return found


def tested_before(slicer: Slicer, step: int) -> tuple[Place, ...]:
    """The input behind the nearest of the last few branches that has any, or behind this step's own count."""
    is_branch, last = slicer.trace.flows == Flow.BRANCH, step
    for _ in range(_BRANCHES + 1):
        if inputs := slicer.of_all(slicer.effect(last).deciders, last, _TRAIL).inputs:
            return tuple(sorted(inputs))
        if (earlier := slicer.trace.find(is_branch, last, -1)) is None:
            break
        last = earlier
    return ()
