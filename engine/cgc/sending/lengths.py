"""What decided how much of a buffer was read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from elench.engine.cgc.calls import Place
from elench.engine.cgc.goals import MEMORY, Goal
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import Link, Origin, Slicer
from elench.engine.cgc.trace import Trace
from elench.engine.cgc.x86.cells import Cell, cells

_TRAIL = 2000  # links; a length is near, and only a loop's counter is far
_BRANCHES = 4  # examined on each side of a load
_CALLERS = 2
_MOST_CALLS = 32  # passed over on the way to them


class Length(NamedTuple):
    """The `inputs` behind a length, and the `addresses` that were read to find it."""

    inputs: set[Place]
    addresses: set[int]


def length_of(slicer: Slicer, send: Transfer, link: Link, is_loop: bool) -> Length:
    """What is behind the size of a send, or behind the branches around the load that fed it.

    A branch may test anything. So it counts only if the size agrees, or if it is the nearest in a loop or in a
    library's function that only copies.
    """
    size, trace = _size(slicer, send), slicer.trace
    if link.step == send.step:
        # Sent piece by piece, the loop is in a caller of the function that traps.
        steps = [send.step, *trace.callers(send.step, _CALLERS)] if is_loop else []
        looped = (_tests(slicer, step)[1] for step in steps)
        return Length(size.inputs or next(filter(None, looped), set()), _read(size))
    tests, nearest = _tests(slicer, link.step)
    tested = {each for origin in tests for each in origin.inputs}
    inputs = nearest & size.inputs or tested & size.inputs or (nearest if is_loop else set())
    return Length(inputs or (tested if _is_in_leaf(trace, link.step, send.step) else set()), _read(size, *tests))


def _tests(slicer: Slicer, step: int) -> tuple[list[Origin], set[Place]]:
    """The origins of what the branches around a step test, and the input behind the nearest."""
    earlier, later = (list(islice(_branches(slicer, step, way), _BRANCHES)) for way in (-1, 1))
    tests = {each: slicer.of_all(slicer.effect(each).deciders, each, _TRAIL) for each in (step, *earlier, *later)}
    return [*tests.values()], {each for near in (step, *earlier[:1], *later[:1]) for each in tests[near].inputs}


def _is_in_leaf(trace: Trace, step: int, sent: int) -> bool:
    """Whether the step's function was jumped into, as a library's is, calls no other, and ends before the send."""
    frame = trace.frame_at(step, trace.depth(step))
    if not frame or frame.end > sent or frame.start == frame.caller + 1:
        return False
    following = trace.find((trace.flows == Flow.CALL) | (trace.flows == Flow.COMPUTED_CALL), step, 1)
    return following is None or following >= frame.end


def _read(*origins: Origin) -> set[int]:
    return {address for each in origins for address in (*each.unwritten, *(hop.address for hop in each.hops))}


def _size(slicer: Slicer, send: Transfer) -> Origin:
    if not (at := send.call.size_at):
        return slicer.of_all(cells("rdx", 4), send.step, _TRAIL)
    number = slicer.trace.first.item(send.step)
    return slicer.follow([Goal(Cell(MEMORY, at + each), send.step, number) for each in range(4)], _TRAIL)


def _branches(slicer: Slicer, step: int, direction: int) -> Iterator[int]:
    """The branches of the same call as this step, the nearest first."""
    trace = slicer.trace
    depth = trace.depth(step)
    frame, wanted = trace.frame_at(step, depth), trace.flows == Flow.BRANCH
    # What a function jumped from is its own beginning.
    while (
        frame and frame.start and (before := trace.frame_at(frame.start - 1, depth)) and before.caller == frame.caller
    ):
        frame = frame._replace(start=before.start)
    for _ in range(_MOST_CALLS):
        found = trace.find(wanted, step, direction)
        if found is None or not frame or not frame.start <= found < frame.end:
            return
        inner = trace.frame_at(found, depth + 1) if depth + 1 < trace.depths else None
        step = found if not inner else inner.end - 1 if direction > 0 else inner.start
        if not inner:
            yield found
