"""The input that decided how much of a buffer was read."""

from __future__ import annotations

from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import MEMORY, Goal, Link, Slicer
from elench.engine.cgc.x86.cells import Cell, cells

_TRAIL = 4000  # links; a length is near, and only a loop's counter is far
_MOST_CALLS = 32  # passed over on the way to a branch


def length_inputs(slicer: Slicer, send: Transfer, link: Link, is_loop: bool) -> set[tuple[int, int]]:
    """The input behind the size of a send, or behind the branches around the load that fed it.

    A branch may test anything, so it counts only if the size agrees, or if the load is in a loop.
    """
    size = _size_inputs(slicer, send)
    if link.step == send.step:
        return size
    steps = link.step, _branch(slicer, link.step, -1), _branch(slicer, link.step, 1)
    origins = (slicer.of_all(slicer.effect(each).deciders, each, _TRAIL) for each in steps if each is not None)
    tested = {each for origin in origins for each in origin.inputs}
    return tested & size or (tested if is_loop else set())


def _size_inputs(slicer: Slicer, send: Transfer) -> set[tuple[int, int]]:
    if not (at := send.call.size_at):
        return slicer.of_all(cells("rdx", 4), send.step, _TRAIL).inputs
    number = slicer.trace.first.item(send.step)
    return slicer.follow([Goal(Cell(MEMORY, at + each), send.step, number) for each in range(4)], _TRAIL).inputs


def _branch(slicer: Slicer, step: int, direction: int) -> int | None:
    """The nearest branch in the same call as this step."""
    trace = slicer.trace
    depth = trace.depth(step)
    frame = trace.frame_at(step, depth)
    for _ in range(_MOST_CALLS):
        found = trace.find(trace.flows == Flow.BRANCH, step, direction)
        if found is None or not frame or not frame.start <= found < frame.end:
            break
        if not (inner := trace.frame_at(found, depth + 1) if depth + 1 < trace.depths else None):
            return found
        step = inner.end - 1 if direction > 0 else inner.start
    return None
