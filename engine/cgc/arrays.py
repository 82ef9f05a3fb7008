"""Search and read columns that may be far larger than what should be touched at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_FIRST_WINDOW, _LAST_WINDOW = 64, 1 << 20
_BATCH, _STRETCH = 1 << 16, 1 << 19


def ranks(column: Array, values: Array) -> Array:
    """How many entries of a sorted column are below each value. With another type, numpy would copy the column."""
    return column.searchsorted(values.astype(column.dtype))


def rank(column: Array, value: int) -> int:
    return int(column.searchsorted(column.dtype.type(value)))


def nearest(test: Callable[[slice], Array], start: int, direction: int, end: int) -> int | None:
    """The first index past `start`, within `range(end)`, that passes. The time taken goes with its distance."""
    size, edge = _FIRST_WINDOW, start + 1 if direction > 0 else min(start, end)
    while edge < end if direction > 0 else edge > 0:
        window = slice(edge, min(end, edge + size)) if direction > 0 else slice(max(0, edge - size), edge)
        if len(hits := test(window).nonzero()[0]):
            return int(window.start + hits[0 if direction > 0 else -1])
        edge, size = window.stop if direction > 0 else window.start, min(size * 4, _LAST_WINDOW)
    return None


def batches(count: int) -> Iterator[tuple[int, int]]:
    """The start and the end of each stretch of a column that is small enough to work on at once."""
    return ((start, min(count, start + _STRETCH)) for start in range(0, count, _STRETCH))


def rows(*columns: Array) -> Iterator[tuple[int, ...]]:
    """The columns side by side as Python's numbers, converted a batch at a time."""
    for start in range(0, len(columns[0]), _BATCH):
        yield from zip(*(each[start : start + _BATCH].tolist() for each in columns), strict=True)
