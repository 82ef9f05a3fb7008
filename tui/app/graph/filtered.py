"""A graph as the user has filtered and folded it, and the part of it that lies around one node."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from elench.engine.evidence.graph.graph import NodeClass
from elench.tui.app.analysis.messages import Form, Row
from elench.tui.app.graph.classes import CLASSES

_FAN = 6  # neighbours drawn on one side of a node
_MOST_NODES = 24  # drawn on one side of the selected node
_SIBLINGS = 2  # drawn to its left, and as many to its right


class FilteredGraph:
    """A graph whose edges pass through the nodes of `hidden` classes, and whose `folded` nodes show no premises."""

    def __init__(self, form: Form, hidden: frozenset[NodeClass], folded: frozenset[str]) -> None:
        self.form, self.hidden, self.folded = form, hidden, folded
        self.nodes, self.ranks, self.order = form.graph.nodes, form.ranks, form.order
        self.kinds = [each for each in CLASSES if each in form.kinds]
        self._parents: dict[str, list[str]] = {}
        self._children: dict[str, list[str]] = {}

    @cached_property
    def rows(self) -> list[Row]:
        outline, rows, end = self.form.outline, list[Row](), 0
        for index in sorted(self.order[id] for id in self.folded if self.nodes[id].kind not in self.hidden):
            if index >= end:
                rows += outline[end : index + 1]
                end = outline[index].end
        rows += outline[end:]
        return [each for each in rows if self.nodes[each.id].kind not in self.hidden] if self.hidden else rows

    def place(self, id: str) -> int:
        """A node's index among `rows`, or that of the row before it if it is out of sight."""
        return max(0, bisect_right(self.rows, self.order[id], key=lambda row: self.order[row.id]) - 1)

    def refolded(self, id: str) -> FilteredGraph:
        filtered = copy(self)
        filtered.folded = self.folded ^ {id}
        vars(filtered).pop("rows", None)
        return filtered

    def parents(self, id: str) -> list[str]:
        return [] if id in self.folded else self._shown(id, lambda each: self.nodes[each].parents, self._parents)

    def children(self, id: str) -> list[str]:
        return self._shown(id, self.form.graph.children.__getitem__, self._children)

    def _shown(self, id: str, neighbours: Callable[[str], Sequence[str]], known: dict[str, list[str]]) -> list[str]:
        if id not in known:
            known[id], seen, pending = [], set(), list(reversed(neighbours(id)))
            while pending:
                if (each := pending.pop()) not in seen:
                    seen.add(each)
                    if self.nodes[each].kind in self.hidden:
                        pending += reversed(neighbours(each))
                    else:
                        known[id].append(each)
        return known[id]


class Neighbourhood(NamedTuple):
    """The nodes to draw, by layer. Each edge goes down one layer or more.

    The selected node is in layer 0, unless the graph `is_whole`: that is drawn the same whichever is selected.
    """

    layers: dict[str, int]
    edges: list[tuple[str, str]]
    is_whole: bool = False


def whole(filtered: FilteredGraph, centre: str, has_axioms: bool = True) -> Neighbourhood:
    """Every node in sight, each just above the first that needs it. The selected one is drawn in any case."""
    shown = (row.id for row in filtered.rows if has_axioms or filtered.nodes[row.id].kind is not NodeClass.AXIOM)
    drawn = sorted({centre, *shown}, key=filtered.ranks.__getitem__)
    edges = [(parent, id) for id in drawn for parent in filtered.parents(id) if parent in drawn]
    layers: dict[str, int] = {}
    for id in reversed(drawn):
        layers[id] = min((layers[child] - 1 for parent, child in edges if parent == id), default=0)
    for id in reversed(drawn):  # and one that nothing needs just below its premises
        above = [layers[parent] for parent, child in edges if child == id]
        layers[id] = max(above) + 1 if above and all(parent != id for parent, _ in edges) else layers[id]
    return Neighbourhood({id: layers[id] for id in drawn}, edges, True)


def neighbourhood(
    filtered: FilteredGraph, centre: str, depth: int, siblings: Sequence[str], anchor: str
) -> Neighbourhood:
    """The nodes within `depth` edges of the centre, as many as fit. The neighbour `anchor` is always one."""
    ancestors = _reached(centre, filtered.parents, depth, anchor)
    descendants = _reached(centre, filtered.children, depth, anchor)
    at = siblings.index(centre)
    beside = siblings[max(0, at - _SIBLINGS) : at + _SIBLINGS + 1]
    layers = {each: 0 for each in beside if each not in ancestors and each not in descendants}
    drawn = dict.fromkeys([*layers, *ancestors, *descendants])
    edges = [(parent, id) for id in drawn for parent in filtered.parents(id) if parent in drawn]
    for id in sorted(ancestors, key=filtered.ranks.__getitem__, reverse=True):
        layers[id] = min((layers.get(child, 0) for parent, child in edges if parent == id), default=0) - 1
    for id in sorted(descendants, key=filtered.ranks.__getitem__):
        layers[id] = max([0, *(layers.get(parent, 0) for parent, child in edges if child == id)]) + 1
    return Neighbourhood(
        {id: layers[id] for id in drawn}, [each for each in edges if layers[each[0]] < layers[each[1]]]
    )


def _reached(centre: str, neighbours: Callable[[str], list[str]], depth: int, anchor: str) -> dict[str, None]:
    found: dict[str, None] = {}
    frontier = [centre]
    for _ in range(depth):
        fresh = []
        for id in frontier:
            near = neighbours(id)
            for each in (*near[:_FAN], *[anchor] * (id == centre and anchor in near)):
                if each not in found and len(found) < _MOST_NODES:
                    found[each] = None
                    fresh.append(each)
        frontier = fresh
    return found
