"""What decided how much of a buffer was read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import MEMORY, Goal, Link, Origin, Slicer
from elench.engine.cgc.x86.cells import Cell, cells

_TRAIL = 2000  # links; a length is near, and only a loop's counter is far
_BRANCHES = 4  # examined on each side of a load
_MOST_CALLS = 32  # passed over on the way to them


class Length(NamedTuple):
    """The `inputs` behind a length, and the `addresses` that were read to find it."""

    inputs: set[tuple[int, int]]
    addresses: set[int]


def length_of(slicer: Slicer, send: Transfer, link: Link, is_loop: bool) -> Length:
    """What is behind the size of a send, or behind the branches around the load that fed it.

    A branch may test anything, so it counts only if the size agrees, or if it is the nearest in a loop.
    """
    size = _size(slicer, send)
    if link.step == send.step:
        return Length(size.inputs, _read(size))
    earlier, later = (list(islice(_branches(slicer, link.step, way), _BRANCHES)) for way in (-1, 1))
    tests = {each: slicer.of_all(slicer.effect(each).deciders, each, _TRAIL) for each in (link.step, *earlier, *later)}
    nearest = {each for step in (link.step, *earlier[:1], *later[:1]) for each in tests[step].inputs}
    tested = {each for origin in tests.values() for each in origin.inputs}
    inputs = nearest & size.inputs or tested & size.inputs or (nearest if is_loop else set())
    return Length(inputs, _read(size, *tests.values()))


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
