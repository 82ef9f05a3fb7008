"""A neighbourhood as boxes and wires, or where rows are scarce with one line for each node."""

from __future__ import annotations

from typing import NamedTuple

from textual.geometry import Region

from elench.engine.evidence.graph.graph import NodeClass
from elench.engine.evidence.graph.labels import caption_of, message_of
from elench.tui.app.graph.classes import CLASSES, letter
from elench.tui.app.graph.filtered import FilteredGraph, Neighbourhood
from elench.tui.app.graph.layout import GAP, WAYPOINT, Item, placed
from elench.tui.app.graph.wires import wired
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.text.lines import Line, cells, fitted, gap, safe, styled, width_of
from elench.tui.app.text.terms import folded

_SHORTEST_LABEL, _LONGEST_LABEL = 14, 72
_PADDING = 4  # the sides of a box, and a space within each
_BRACKETS = 2
_PLAIN, _HEAVY = "╭─╮│╰╯┬", "┏━┓┃┗┛┳"


class Drawing(NamedTuple):
    lines: list[Line]
    width: int
    boxes: dict[str, Region]


class Renderer:
    """Draws a neighbourhood. Labels are folded so that each layer fits `width`; with no `formatter` there are none."""

    def __init__(
        self, filtered: FilteredGraph, part: Neighbourhood, centre: str, formatter: TermFormatter | None, width: int
    ) -> None:
        self.filtered, self.part, self.centre, self.formatter, self.width = filtered, part, centre, formatter, width
        self._texts: dict[str, tuple[Line, Line]] = {}
        self._is_compact = False

    def drawn(self, is_compact: bool = False) -> Drawing:
        self._is_compact, height = is_compact, 1 if is_compact else 3
        layers = placed(self.part, self._measure, self.width)
        lines: list[Line] = []
        boxes: dict[str, Region] = {}
        for index, layer in enumerate(layers):
            wires, entries = wired(layers[index - 1], self.centre) if index else ([], {})
            lines += wires
            rows: list[Line] = [[] for _ in range(height)]
            end = 0
            for item in layer:
                boxes |= {item.id: Region(item.left, len(lines), item.width, height)} if item.id else {}
                for row, piece in zip(rows, self._box(item, entries.get(item, [])), strict=True):
                    row += [gap(item.left - end), *piece]
                end = item.left + item.width
            lines += rows
        return Drawing(lines, max(layer[-1].left + layer[-1].width for layer in layers), boxes)

    def _measure(self, id: str, layer: list[Item]) -> tuple[int, int]:
        node = self.filtered.nodes[id]
        title, label = list[tuple[str, str]](), [letter(node.kind), (f" {safe(node.id)[:_SHORTEST_LABEL]}", "dim")]
        if self.formatter:
            extra = 10 * (id == self.centre and not self.part.is_whole)
            room = max(_SHORTEST_LABEL + extra, self._share(layer))
            caption, spare = safe(self._caption(id)), max(8, room - 4)
            caption = caption if cells(caption) <= spare else f"{caption[: spare - 4]}…{caption[-3:]}"
            name = [letter(node.kind), (f" {caption}" * bool(caption), "bold" if node.tag else "dim")]
            text = folded(self._message(id), max(8, room - (width_of(name) + 1) * self._is_compact))
            title, label = [gap(1), *name, gap(1)], self.formatter.line(safe(text))
            if self._is_compact:
                title, label = [], [*name, gap(1), *label]
        self._texts[id] = title, label
        if self._is_compact:
            return max(width_of(label) + _BRACKETS, 5), 1
        return max(width_of(label) + _PADDING, width_of(title) + _PADDING, 10), width_of(title) + 1

    def _message(self, id: str) -> str:
        assert self.formatter
        return self.formatter.shortened(message_of(self.filtered.nodes[id]))

    def _caption(self, id: str) -> str:
        node = self.filtered.nodes[id]
        caption = node.tag if self._is_compact else caption_of(node)
        return f"IMPOSSIBLE {caption}".strip() if node.kind is NodeClass.IMPOSSIBLE else caption

    def _share(self, layer: list[Item]) -> int:
        """The room for each label of a layer. What the short ones leave goes to the long ones."""
        sizes = [(len(self._message(each.id)), len(self._caption(each.id)) + 4) for each in layer if each.id]
        wishes = sorted(sum(each) - 1 if self._is_compact else max(each) for each in sizes)
        left = self.width + GAP - (WAYPOINT + GAP) * (len(layer) - len(wishes))
        left -= len(wishes) * (GAP + (_BRACKETS if self._is_compact else _PADDING))
        while wishes[1:] and wishes[0] <= left // len(wishes):
            left -= wishes.pop(0)
        return min(_LONGEST_LABEL, left // len(wishes))

    def _line(self, id: str, width: int) -> Line:
        inside, style = fitted(self._texts[id][1], width - _BRACKETS), CLASSES[self.filtered.nodes[id].kind].style
        first, last = "┃┃" if id == self.centre else "[]"
        first = "▸" if id in self.filtered.folded else first
        return [(first, style), *(styled(inside, "selected bold") if id == self.centre else inside), (last, style)]

    def _box(self, item: Item, entries: list[int]) -> list[Line]:
        if item.id is None:
            style = "bold" if item.origin == self.centre else "dim"
            return [fitted([gap(item.port), ("│", style)], item.width)] * (1 if self._is_compact else 3)
        if self._is_compact:
            return [self._line(item.id, item.width)]
        id, inner, port = item.id, item.width - 2, item.port - 1
        (title, label), is_centre = self._texts[id], id == self.centre
        first, edge, second, side, third, fourth, tee = tuple(_HEAVY if is_centre else _PLAIN)
        style = CLASSES[self.filtered.nodes[id].kind].style
        top, bottom = [edge] * inner, [edge] * inner
        if item.below:
            bottom[port] = tee
        undrawn = len(self.filtered.parents(id)) - sum(child == id for _, child in self.part.edges)
        if id in self.filtered.folded or (undrawn and not self.part.is_whole):
            free = (x for x in range(inner - 1, 0, -1) if x + item.left + 1 not in entries)
            top[next(free) if entries else port] = "▸" if id in self.filtered.folded else "+"
        for entry in entries:
            top[entry - item.left - 1] = "▼"
        if len(self.filtered.children(id)) > sum(parent == id for parent, _ in self.part.edges):
            bottom[-1 if item.below else port] = "+"
        inside = fitted([gap(1), *label], inner)
        return [
            [(first, style), *title, ("".join(top[width_of(title) :]) + second, style)],
            [(side, style), *(styled(inside, "selected bold") if is_centre else inside), (side, style)],
            [(third + "".join(bottom) + fourth, style)],
        ]
