"""A run's input as requests. A *request* is the input between two sends, from one connection."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from elench.engine.cgc.calls import INPUTS, OUTPUTS, Call, Place
from elench.engine.cgc.memory import Memory, Transfer
from elench.engine.cgc.origins import Origin, is_input


class Arrival(NamedTuple):
    """A byte of input, and the call that brought it."""

    call: Call
    step: int
    place: Place

    def follows(self, other: Arrival | None) -> bool:
        return other is not None and self.place == (other.place[0], other.place[1] + 1)


def arrival_of(origin: Origin) -> Arrival | None:
    """The byte of input that is a byte's only source."""
    writer = origin.chain[-1].writer if origin.chain and origin.is_single else None
    if not (isinstance(writer, Transfer) and is_input(writer) and writer.call.offset is not None):
        return None
    offset = writer.call.offset + origin.chain[-1].address - writer.address
    return Arrival(writer.call, writer.step, (writer.call.channel, offset))


class Requests:
    def __init__(self, memory: Memory) -> None:
        moved = [each for each in memory.transfers if each.is_buffer]
        self.receives = [each for each in moved if is_input(each)]
        self._unfilled = [
            each for each in memory.calls if each.name in INPUTS and not each.size and each.step is not None
        ]
        self._arrived = [each.step for each in self.receives]
        turns = ((one.call, other.call, other.step) for one, other in pairwise(self.receives))
        opened = (
            step - 1 for one, other, step in turns if one.descriptor == other.descriptor and one.turn != other.turn
        )
        self._ends = sorted([*(each.step for each in moved if each.call.name in OUTPUTS), *opened])

    def latest(self, step: int) -> Transfer | None:
        """The last receive before this step."""
        at = bisect_left(self._arrived, step)
        return self.receives[at - 1] if at else None

    def before_nothing(self, address: int, step: int) -> Arrival | None:
        """The last byte of input before this step, if a read to this address followed it and brought no more."""
        latest, at = self.latest(step), bisect_left(self._unfilled, step, key=lambda each: each.step or 0)
        tried = self._unfilled[at - 1] if at else None
        if (
            not (latest and tried and tried.address == address and latest.step < (tried.step or 0))
            or latest.call.offset is None
        ):
            return None
        return Arrival(latest.call, latest.step, (latest.call.channel, latest.call.offset + latest.size - 1))

    def start(self, step: int) -> int:
        """The step at which the request before the one that arrived at this step was over."""
        at = bisect_left(self._ends, step)
        return self._ends[at - 1] if at else -2

    def byte(self, place: Place, arrived: int, until: int) -> int | None:
        """A byte of the request that `arrived` at this step, or 0 if it is not logged. None if it is of another."""
        low, high = bisect_right(self._arrived, self.start(arrived)), bisect_right(self._arrived, until)
        for each in reversed(self.receives[low:high]):
            at = place[1] - (each.call.offset or 0)
            if each.call.channel == place[0] and 0 <= at < each.size:
                return each.byte(each.address + at) or 0
        return None
