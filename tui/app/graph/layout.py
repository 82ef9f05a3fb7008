"""Place a small layered graph, after Sugiyama, Tagawa and Toda (1981).

A long edge gets a waypoint in each layer that it passes. The layers are put in order, and then placed outwards
from layer 0, each item as near as it can be to the mean of its neighbours in the layer before.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from elench.tui.app.graph.filtered import Neighbourhood
from elench.tui.app.graph.ordering import untangled

GAP = 2
WAYPOINT = 3  # cells


@dataclass(eq=False)
class Item:
    """A box, or with no `id` a waypoint. Edges leave `port` cells from its left, and enter from `inlet` on."""

    id: str | None
    origin: str  # the node that the edges out of it come from
    width: int = WAYPOINT
    port: int = 1
    inlet: int = 0
    left: int = 0
    above: list[Item] = field(default_factory=list)
    below: list[Item] = field(default_factory=list)

    @property
    def column(self) -> int:
        return self.left + self.port


def placed(part: Neighbourhood, measure: Callable[[str, list[Item]], tuple[int, int]], room: int) -> list[list[Item]]:
    """The placed items of each layer, from the top. `measure` gives a node's least width and its inlet.

    A layer that fits in the `room` stays within it.
    """
    layers: dict[int, list[Item]] = {}
    items: dict[tuple[str, int], Item] = {}
    for id, layer in part.layers.items():
        items[id, layer] = Item(id, id)
        layers.setdefault(layer, []).append(items[id, layer])
    for parent, child in part.edges:
        upper = items[parent, part.layers[parent]]
        for layer in range(part.layers[parent] + 1, part.layers[child] + 1):
            name = (child if layer == part.layers[child] else parent), layer
            if name not in items:
                items[name] = Item(None, parent)
                layers.setdefault(layer, []).append(items[name])
            if upper not in items[name].above:
                items[name].above.append(upper)
                upper.below.append(items[name])
            upper = items[name]
    levels = sorted(layers)
    # The keys that go sideways follow the order of the selected node's siblings.
    rows = untangled([layers[each] for each in levels], None if part.is_whole else levels.index(0))
    layers = dict(zip(levels, rows, strict=True))
    for layer in sorted(layers, key=abs):
        row = layers[layer]
        for item in row:
            if item.id is not None:
                width, item.inlet = measure(item.id, row)
                item.width = max(width, item.inlet + 2 * len(item.above) + 2)
                item.port = max(item.width // 2, item.inlet + max(0, len(item.above) - 1))
        _pack(row, {item: item.below if layer < 0 else item.above if layer else [] for item in row}, room)
    for row in rows[::-1] + rows if part.is_whole else ():
        _pack(row, {item: item.above + item.below for item in row}, room)
    for row in rows:
        _straighten(row)
    least = min(item.left for item in items.values())
    for item in items.values():
        item.left -= least
    return [layers[each] for each in sorted(layers)]


def _pack(row: list[Item], near: dict[Item, list[Item]], room: int) -> None:
    """Set each item's left edge. Those that would overlap move as one block, to the mean of their wishes."""
    offsets, blocks = [0], list[list[int]]()
    for item in row:
        if near[item]:
            blocks.append([_mean([each.column for each in near[item]]) - item.port - offsets[-1]])
        else:  # it has no wish, and stays beside its neighbour
            blocks.append([_mean(blocks[-1])] if blocks else [0])
        offsets.append(offsets[-1] + item.width + GAP)
        while len(blocks) > 1 and _mean(blocks[-2]) > _mean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    spare = room - (offsets[-1] - GAP)
    shifts = [_mean(block) if any(near.values()) else spare // 2 for block in blocks for _ in block]
    for item, offset, shift in zip(row, offsets, shifts, strict=False):
        item.left = offset + (max(0, min(shift, spare)) if spare >= 0 else shift)


def _straighten(row: list[Item]) -> None:
    """Move each waypoint under the one before it, where there is room."""
    for at, item in enumerate(row):
        if item.id is None:
            left = item.above[0].column - item.port
            is_clear = all(each.left + each.width < left for each in row[:at])
            if is_clear and all(left + item.width < each.left for each in row[at + 1 :]):
                item.left = left


def _mean(values: list[int]) -> int:
    return sum(values) // len(values)
