"""Data moves: each whole `movs`, however often it was interrupted, and each store by a `mov`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array, batches, rows
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.scanning import IS_WRITE
from elench.engine.cgc.trace import Trace


class Move(NamedTuple):
    """A block copy or store, from access `number` on. A store has no `source`. Going down, `stride` is negative."""

    number: int
    step: int
    source: int | None
    destination: int
    size: int
    stride: int = 1

    def extents(self) -> Iterator[tuple[int, int]]:
        for first in self.source, self.destination:
            if first is not None:
                low = first - (self.size + self.stride if self.stride < 0 else 0)
                yield low, low + self.size


def store_numbers(trace: Trace) -> Iterator[Array]:
    """The first access of each store, a batch at a time."""
    for start, end in batches(trace.steps):
        first = trace.first[start : end + 1]
        numbers = first[:-1][(trace.flows == Flow.STORE)[trace.code[start:end]] & (first[:-1] < first[1:])]
        yield numbers[trace.columns["flags"][numbers] & IS_WRITE != 0]


def stores(trace: Trace) -> Iterator[Move]:
    wanted = [trace.columns[name] for name in ("step", "address", "size")]
    found = (rows(numbers, *(each[numbers] for each in wanted)) for numbers in store_numbers(trace))
    for number, step, address, size in chain.from_iterable(found):
        if trace.first.item(step + 1) > number + 1:  # a wide store may be traced in pieces
            size = sum(each.size for each in trace.accesses_of(step) if each.is_write)
        yield Move(number, step, None, address, size)


def string_moves(trace: Trace) -> Iterator[Move]:
    columns = trace.columns
    if not (trace.flows == Flow.COPY).any():
        return
    for start, end in _copying(trace):
        is_write = columns["flags"][start:end] & IS_WRITE != 0
        read, written = columns["address"][start:end][~is_write], columns["address"][start:end][is_write]
        if len(read) and len(written):
            sizes = columns["size"][start:end][is_write]
            stride = int(sizes[0]) * (-1 if written[-1] < written[0] else 1)
            yield Move(start, columns["step"].item(start), int(read[0]), int(written[0]), int(sizes.sum()), stride)


def _copying(trace: Trace) -> Iterator[tuple[int, int]]:
    """The accesses of each run of one `movs`, from the first to past the last."""
    before, opened = -1, -1
    for start, end in batches(trace.steps):
        own = np.flatnonzero((trace.flows != Flow.KERNEL)[trace.code[start:end]]) + start
        codes = np.append(before, trace.code[own])
        is_copy = (trace.flows[codes] == Flow.COPY) & (codes >= 0)
        at = np.flatnonzero((codes[1:] != codes[:-1]) & (is_copy[1:] | is_copy[:-1]))
        for number, begins in rows(trace.first[own[at]], is_copy[1:][at]):
            if opened >= 0:
                yield opened, number
            opened = number if begins else -1
        before = codes[-1]
    if opened >= 0:
        yield opened, trace.accesses
