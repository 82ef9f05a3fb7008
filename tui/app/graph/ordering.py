"""Order each layer of a drawing so that few edges cross.

Sweeps down and up sort a layer by the mean place of its neighbours. After each, items swap with the one beside them
while that uncrosses edges, and the best order so far is kept (Gansner, Koutsofios, North and Vo, 1993).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Protocol, Self, TypeVar

_SWEEPS = 4
_MOST_SWAPPING = 60  # items, beyond which the sweeps must do alone


class Linked(Protocol):
    @property
    def above(self) -> Sequence[Self]: ...

    @property
    def below(self) -> Sequence[Self]: ...


Item = TypeVar("Item", bound=Linked)


def untangled(rows: list[list[Item]], fixed: int | None = None) -> list[list[Item]]:
    """The layers, each in its new order. That with the index `fixed` stays as it is."""
    rows = [[*row] for row in rows]
    places = {item: at for row in rows for at, item in enumerate(row)}
    free = [row for at, row in enumerate(rows) if at != fixed]
    best, fewest = [[*row] for row in rows], crossings(rows)
    for sweep in range(_SWEEPS):
        if not fewest:
            break
        for row in free[:: -1 if sweep % 2 == 0 else 1]:
            means = {item: _mean(item.below if sweep % 2 == 0 else item.above, places, places[item]) for item in row}
            row.sort(key=means.__getitem__)
            places |= {item: at for at, item in enumerate(row)}
        while len(places) <= _MOST_SWAPPING and sum(_swapped(row, places) for row in free):
            pass
        if (count := crossings(rows)) < fewest:
            best, fewest = [[*row] for row in rows], count
    return best


def crossings(rows: Sequence[Sequence[Item]]) -> int:
    places = {item: at for row in rows for at, item in enumerate(row)}
    return sum(_crossed(one.below, other.below, places) for row in rows for one, other in combinations(row, 2))


def _mean(near: Sequence[Item], places: Mapping[Item, int], otherwise: float) -> float:
    return sum(places[each] for each in near) / len(near) if near else otherwise


def _crossed(left: Sequence[Item], right: Sequence[Item], places: Mapping[Item, int]) -> int:
    return sum(places[one] > places[other] for one in left for other in right)


def _swapped(row: list[Item], places: dict[Item, int]) -> bool:
    def cost(left: Item, right: Item) -> int:
        return _crossed(left.above, right.above, places) + _crossed(left.below, right.below, places)

    has_gained = False
    for at in range(len(row) - 1):
        one, other = row[at], row[at + 1]
        if cost(other, one) < cost(one, other):
            row[at], row[at + 1], places[other], places[one], has_gained = other, one, at, at + 1, True
    return has_gained
