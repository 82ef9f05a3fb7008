"""The accesses, indexed by address.

Each is filed under every aligned word that it touches. The keys of a *segment*, a stretch of accesses, are sorted by
word and then by time. Sorting each segment alone keeps indexing linear, and its memory bounded.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from elench.engine.cgc.arrays import Array, nearest, rank
from elench.engine.cgc.scanning import IS_WRITE
from elench.engine.cgc.store import Columns

GAP = 1 << 16  # bytes that part two extents
LINE = 16  # bytes to which an extent is rounded
_TIME = 20  # bits of a key that number the access in its segment
_WORDS = (1 << 64 - _TIME) - 1  # a key has no room for an address's top bits, so a match is checked
_NEAR = 4  # accesses that are tried without numpy, which is slow to start


def add_touches(columns: Columns) -> None:
    """Add the keys, and the pages and the extents of memory that are touched."""
    count, pages = 0, np.zeros(0, np.uint64)
    for start in range(0, len(columns["address"]), 1 << _TIME):
        addresses, sizes = (np.array(columns[name][start : start + (1 << _TIME)]) for name in ("address", "size"))
        keys = addresses >> 3 << _TIME | np.arange(len(addresses), dtype=np.uint64)
        further, pieces = ((addresses & 7) + sizes - 1 >> 3).astype(np.uint8), []
        while len(keys):
            pieces.append(keys)
            goes_on = np.flatnonzero(further)
            keys, further = keys[goes_on] + (1 << _TIME), further[goes_on] - 1
        keys = np.concatenate(pieces)
        keys.sort()
        lines = np.append(addresses, addresses + sizes - 1) // LINE
        lines.sort()
        parts = np.flatnonzero(np.diff(lines) > GAP // LINE)
        columns.add(touches=keys, segments=[count], lows=lines[np.append(0, parts + 1)], highs=lines[[*parts, -1]])
        lines //= 4096 // LINE
        count, pages = count + len(keys), np.union1d(pages, lines[np.append(True, lines[1:] != lines[:-1])])
    columns.add(segments=[count], pages=pages)


def extents(columns: Mapping[str, Array]) -> list[tuple[int, int]]:
    """The stretches of memory that are touched. They may overlap."""
    lines = zip(columns["lows"].tolist(), columns["highs"].tolist(), strict=True)
    return [(low * LINE, (high + 1) * LINE) for low, high in lines]


class Touches:
    def __init__(self, columns: Mapping[str, Array]) -> None:
        edges = columns["segments"].tolist()
        self._segments = [columns["touches"][start:end] for start, end in pairwise(edges)]
        self._addresses, self._sizes, self._flags = columns["address"], columns["size"], columns["flags"]

    def nearest(self, address: int, number: int, direction: int, only_writes: bool) -> int | None:
        """The number of the nearest access to this byte, past the one of this number."""
        first = max(0, min(number + direction >> _TIME, len(self._segments) - 1))
        for segment in range(first, len(self._segments)) if direction > 0 else range(first, -1, -1):
            if self._segments and (found := self._within(segment, address, number, direction, only_writes)) is not None:
                return found
        return None

    def _within(self, segment: int, address: int, number: int, direction: int, only_writes: bool) -> int | None:
        keys, base, word = self._segments[segment], segment << _TIME, (address >> 3 & _WORDS) << _TIME
        edge = max(0, min(number + (direction > 0) - base, 1 << _TIME))
        at = (rank(keys, word + edge) if word + edge < 1 << 64 else len(keys)) - (direction > 0)
        for _ in range(_NEAR):
            at += direction
            if not (0 <= at < len(keys) and 0 <= (found := keys.item(at) - word) < 1 << _TIME):
                return None
            if 0 <= address - self._addresses.item(base + found) < self._sizes.item(base + found):
                if not only_writes or self._flags.item(base + found) & IS_WRITE:
                    return int(base + found)
        low = rank(keys, word)
        own = keys[low : keys.searchsorted(np.uint64(word + (1 << _TIME) - 1), "right")]

        def covers(window: slice) -> Array:
            numbers = (own[window] - np.uint64(word)).astype(np.intp) + base
            inside: Array = np.uint64(address) - self._addresses[numbers] < self._sizes[numbers]
            return inside & (self._flags[numbers] & IS_WRITE != 0) if only_writes else inside

        place = nearest(covers, at - low, direction, len(own))
        return None if place is None else int(own.item(place) - word + base)
