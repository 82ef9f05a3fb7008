"""A run's input as requests. A *request* is the input between two sends."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple, TypeAlias

from elench.engine.cgc.calls import INPUTS, OUTPUTS, Call
from elench.engine.cgc.memory import Memory, Transfer
from elench.engine.cgc.origins import Origin, is_input

Place: TypeAlias = tuple[int, int]  # of a byte of input: its descriptor and its offset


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
    return Arrival(writer.call, writer.step, (writer.call.channel or 0, offset))


class Requests:
    def __init__(self, memory: Memory) -> None:
        moved = [each for each in memory.transfers if each.is_buffer]
        self.receives = [each for each in moved if each.call.name in INPUTS]
        self._arrived = [each.step for each in self.receives]
        self._sent = [each.step for each in moved if each.call.name in OUTPUTS]

    def latest(self, step: int) -> Transfer | None:
        """The last receive before this step."""
        at = bisect_left(self._arrived, step)
        return self.receives[at - 1] if at else None

    def start(self, step: int) -> int:
        """The last send before the request that arrived at this step."""
        at = bisect_left(self._sent, step)
        return self._sent[at - 1] if at else -2

    def byte(self, place: Place, arrived: int, until: int) -> int | None:
        """A byte of the request that `arrived` at this step, or 0 if it is not logged. None if it is of another."""
        low, high = bisect_right(self._arrived, self.start(arrived)), bisect_right(self._arrived, until)
        for each in reversed(self.receives[low:high]):
            at = place[1] - (each.call.offset or 0)
            if (each.call.channel or 0) == place[0] and 0 <= at < each.size:
                return each.byte(each.address + at) or 0
        return None
