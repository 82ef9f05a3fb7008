"""What is known of memory at any moment, from the program's accesses and from what the kernel wrote."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array, nearest
from elench.engine.cgc.calls import ALLOCATIONS, INPUTS, OUTPUTS, RELEASES, Call
from elench.engine.cgc.touches import Touches
from elench.engine.cgc.trace import Access, Trace

_WITH_BUFFERS = (*INPUTS, *OUTPUTS, *ALLOCATIONS, *RELEASES, "random", "getrandom", "mremap")
_NEAR = 16  # transfers that are tried without numpy, which is slow to start


class Transfer(NamedTuple):
    """Memory that a call wrote or read. Only the call's own buffer `is_buffer`; the others are its results."""

    call: Call
    step: int
    address: int
    size: int
    is_write: bool
    is_buffer: bool
    data: bytes

    def byte(self, address: int) -> int | None:
        at = address - self.address
        return self.data[at] if at < len(self.data) else 0 if self.call.name == "allocate" else None


class Memory:
    def __init__(self, trace: Trace, calls: Sequence[Call]) -> None:
        self.trace, self.calls, self._touches = trace, calls, Touches(trace.columns)
        self.transfers: list[Transfer] = []
        for call in calls:
            if (step := call.step) is None:
                continue
            if call.size and call.name in _WITH_BUFFERS:
                is_write = call.name not in OUTPUTS
                self.transfers.append(Transfer(call, step, call.address, call.size, is_write, True, call.data))
            self.transfers += (Transfer(call, step, at, len(data), True, False, data) for at, data in call.results)
        self.transfers.sort(key=lambda each: each.step)
        self._moments = [each.step for each in self.transfers]
        rows = [(each.address, each.size, each.is_write) for each in self.transfers]
        self._starts, self._sizes, self._writes = np.array(rows, np.uint64).reshape(-1, 3).T.copy()

    def access(self, address: int, number: int, direction: int, only_writes: bool = False) -> Access | None:
        """The nearest access to this byte, past the one of this number."""
        found = self._touches.nearest(address, number, direction, only_writes)
        return None if found is None else self.trace.access(found)

    def transfer(self, address: int, step: int, direction: int, only_writes: bool = False) -> Transfer | None:
        def covers(window: slice) -> Array:
            inside: Array = np.uint64(address) - self._starts[window] < self._sizes[window]
            return inside & (self._writes[window] != 0) if only_writes else inside

        start = bisect_right(self._moments, step) - 1 if direction > 0 else bisect_left(self._moments, step)
        for _ in range(_NEAR):
            if not 0 <= (start := start + direction) < len(self.transfers):
                return None
            if 0 <= address - (each := self.transfers[start]).address < each.size and (
                each.is_write or not only_writes
            ):
                return each
        found = nearest(covers, start, direction, len(self.transfers))
        return None if found is None else self.transfers[found]

    def before(self, address: int, step: int, number: int, only_writes: bool = False) -> Access | Transfer | None:
        """The last to touch this byte before the access of this number, which is at this step."""
        own = self.access(address, number, -1, only_writes)
        if own and bisect_left(self._moments, own.step) == bisect_left(self._moments, step):
            return own
        kernels = self.transfer(address, step, -1, only_writes)
        return own if not kernels or (own and own.step > kernels.step) else kernels

    def latest(self, address: int, step: int, only_writes: bool = False) -> Access | Transfer | None:
        """The last to touch this byte, up to and including this step."""
        return self.before(address, step + 1, self.trace.first.item(step + 1), only_writes)

    def following(self, address: int, step: int, only_writes: bool = False) -> Access | Transfer | None:
        own = self.access(address, self.trace.first.item(step + 1) - 1, 1, only_writes)
        kernels = self.transfer(address, step, 1, only_writes)
        return own if not kernels or (own and own.step < kernels.step) else kernels

    def byte(self, address: int, step: int) -> int | None:
        """The value at an address after this step, if the trace or the log has shown it."""
        last = self.latest(address, step)
        if last and not last.is_write and last.byte(address) is None:
            last = self.latest(address, step, only_writes=True)
        return last.byte(address) if last else None
