"""The edges between two layers.

Items with the same consequences share a net, which enters each of those at a place of its own. Nets never touch: those
that overlap get a track each, and a wire that crosses another is drawn straight over it. So a junction means an edge.
"""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from elench.tui.app.graph.layout import Item
from elench.tui.app.text.lines import Line

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_GLYPHS = " │││─╯╮┤─╰╭├─┴┬┼"


class _Net(NamedTuple):
    sources: list[Item]
    entries: dict[Item, int]


def wired(upper: list[Item], centre: str) -> tuple[list[Line], dict[Item, list[int]]]:
    """The wires below a layer, and the columns at which each of the lower items is entered."""
    groups: dict[frozenset[Item], list[Item]] = {}
    for item in upper:
        if item.below:
            groups.setdefault(frozenset(item.below), []).append(item)
    nets = [_Net(sources, {}) for sources in groups.values()]
    entries = {target: _enter(target, nets) for target in dict.fromkeys(each for item in upper for each in item.below)}
    tracks: list[list[range]] = []
    cells: dict[tuple[int, int], int] = {}
    chosen = []
    for sources, own in nets:
        columns = [*(each.column for each in sources), *own.values()]
        span = range(min(columns), max(columns) + 1)
        chosen.append(
            y := next(y for y in count() if y == len(tracks) or all(_apart(span, each) for each in tracks[y]))
        )
        tracks += [[] for _ in range(y + 1 - len(tracks))]
        tracks[y].append(span)
        cells |= {(y, x): _LEFT * (x > span[0]) | _RIGHT * (x < span[-1]) for x in span}
    lit: set[tuple[int, int]] = set()
    for y, (sources, own) in zip(chosen, nets, strict=True):
        for source in sources:
            for target, x in own.items():
                cells[y, source.column] |= _UP
                cells[y, x] |= _DOWN
                upright = [
                    *((row, source.column) for row in range(y)),
                    *((row, x) for row in range(y + 1, len(tracks))),
                ]
                cells |= dict.fromkeys(upright, _UP | _DOWN)
                if centre in (source.origin, target.id):
                    lit.update(upright, ((y, at) for at in range(min(x, source.column), max(x, source.column) + 1)))
    return [_line(y, cells, lit) for y in range(len(tracks))], entries


def _apart(one: range, other: range) -> bool:
    return one.stop < other.start or other.stop < one.start


def _enter(target: Item, nets: list[_Net]) -> list[int]:
    """The columns at which nets enter an item: never right under another net's wire, or the two would merge."""
    own, taken = [net for net in nets if target in net.sources[0].below], list[int]()
    for index, net in enumerate(own):
        foreign = {source.column for other in nets if other is not net for source in other.sources}
        free = [
            x
            for x in range(target.left + target.inlet, target.left + target.width - bool(target.id))
            if x not in foreign
        ]
        goes_straight = len(own) > 1 or len(net.sources) == 1
        straight = [source.column for source in net.sources if source.column in free and goes_straight]
        wanted = next(iter(straight), target.column + 2 * index + 1 - len(own))
        taken.append(min(set(free) - set(taken), key=lambda x: (x - 1 in taken or x + 1 in taken, abs(x - wanted), x)))
        net.entries[target] = taken[-1]
    if target.id is None:
        target.port = taken[0] - target.left
    return taken


def _line(y: int, cells: dict[tuple[int, int], int], lit: set[tuple[int, int]]) -> Line:
    line: Line = []
    at = 0
    for x in sorted(x for row, x in cells if row == y):
        text, style = " " * (x - at) + _GLYPHS[cells[y, x]], "bold" if (y, x) in lit else "dim"
        line.append((line.pop()[0] + text if line and line[-1][1] == style else text, style))
        at = x + 1
    return line
