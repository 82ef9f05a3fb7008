"""The drawn neighbourhood, and the outline of the whole graph."""

from __future__ import annotations

from collections.abc import Hashable

from textual.geometry import Offset

from elench.engine.evidence.graph.labels import message_of
from elench.engine.evidence.text.words import counted
from elench.tui.app.graph.classes import legend, letter
from elench.tui.app.graph.drawing import Drawing, Renderer
from elench.tui.app.graph.filtered import neighbourhood, whole
from elench.tui.app.graph.state import GraphState
from elench.tui.app.text.lines import Line, cut, gap, plain
from elench.tui.app.text.terms import folded
from elench.tui.app.widgets.lists import TreePane
from elench.tui.app.widgets.panes import LinePane, next_match, text_of

_DEEPEST_INDENT = 6
_TALL = 24
_SMALL = 20  # nodes, up to which a graph is drawn whole
_PAN = Offset(12, 4)


def searched(state: GraphState, words: str, direction: int) -> bool:
    """Select the next node that has these words, folded away or not."""
    filtered = state.filtered
    rows = filtered.form.outline

    def text(at: int) -> str:
        node = filtered.nodes[rows[at].id]
        return "" if node.kind in filtered.hidden else f"{node.id} {node.tag} {node.rule} {node.text}"

    spelt = {each.name.lower(): each.whole.lower() for each in state.formatter.trace.definitions}
    found = next_match(text, len(rows), filtered.order[state.node.id], direction, spelt.get(words, words))
    if found is not None:
        state.model.select_node(rows[found].id)
    return found is not None


class DrawingPane(LinePane):
    title = "Graph"

    def __init__(self, state: GraphState) -> None:
        super().__init__()
        self.state = state
        self.corner = Offset()  # of the window on the drawing
        self._panned: Offset | None = None
        self._made: tuple[Hashable, Drawing] | None = None

    @property
    def depth(self) -> int:
        return self.state.depth or (3 if self.height >= _TALL else 2)

    @property
    def is_whole(self) -> bool:
        return self.state.depth is None and len(self.state.filtered.nodes) <= _SMALL

    def drawing(self) -> Drawing:
        state = self.state
        filtered, id = state.filtered, state.node.id
        room = self.width, self.is_whole and (self.height, state.has_axioms)
        wanted = filtered, id, state.anchor, self.depth, state.has_labels, state.model.is_expanded, room
        if self._made is None or self._made[0] != wanted:
            siblings, has_axioms = state.siblings(), state.has_axioms or filtered.form.graph.form == "raw"
            part = (
                whole(filtered, id, has_axioms)
                if self.is_whole
                else neighbourhood(filtered, id, self.depth, siblings, state.anchor)
            )
            renderer = Renderer(filtered, part, id, state.formatter if state.has_labels else None, self.width - 2)
            drawing = renderer.drawn()
            if self.is_whole and (len(drawing.lines) > self.height or drawing.width > self.width - 2):
                drawing = renderer.drawn(is_compact=True)
            self._made, self._panned = (wanted, drawing), None
        return self._made[1]

    def draw(self) -> list[Line]:
        state, drawing = self.state, self.drawing()
        key = legend(state.filtered.kinds, state.hidden, self.width - 2)[: self.height // 4]
        key = [] if self.is_whole and 0 <= self.height - len(drawing.lines) < len(key) else key  # the graph comes first
        width, height = self.width - 2, self.height - len(key)
        box = drawing.boxes[state.node.id]
        wanted = self._panned or Offset(box.x + (box.width - width) // 2, box.y + (box.height - height) // 2)
        x, y = _within(wanted.x, drawing.width, width), _within(wanted.y, len(drawing.lines), height)
        self.corner = Offset(x, y)
        beyond = {"←": x > 0, "↑": y > 0, "↓": y + height < len(drawing.lines), "→": x + width < drawing.width}
        ways = "".join(arrow for arrow, is_cut in beyond.items() if is_cut)
        self.title = "Graph of a derivation, NOT an attack" if state.formatter.trace.impossible else "Graph"
        self.note = f"{state.filtered.form.name} · {len(state.filtered.nodes)} nodes"
        self.note += self._scope(drawing)
        self.note += f" · more {ways} (HJKL)" * bool(ways)
        rows = [drawing.lines[row] if 0 <= row < len(drawing.lines) else [] for row in range(y, y + height)]
        lines = [[gap(1 + max(0, -x)), *cut(row, max(0, x), x + width)] for row in rows]
        return lines + [[gap(1), *each] for each in key]

    def _scope(self, drawing: Drawing) -> str:
        if not self.is_whole:
            return f" · depth {self.depth}"
        left_out = sum(row.id not in drawing.boxes for row in self.state.filtered.rows)
        return f" · w draws {counted(left_out, 'axiom')}" * bool(left_out)

    def pan(self, across: int, down: int) -> None:
        self._panned = self.corner + Offset(across * _PAN.x, down * _PAN.y)

    def move(self, by: int) -> None:
        filtered = self.state.filtered
        if abs(by) == 1:
            self.state.step_along(by)
        else:
            self.state.model.select_node(next(iter(filtered.nodes) if by < 0 else reversed(filtered.nodes)))

    def step_aside(self, by: int) -> None:
        boxes = self.drawing().boxes
        row = [id for id, box in boxes.items() if box.y == boxes[self.state.node.id].y]
        self.state.step_aside(by, row if self.is_whole and len(row) > 1 else None)

    def turn_page(self, by: int) -> None:
        self.pan(0, by * max(1, self.height // _PAN.y - 1))

    def click(self, x: int, y: int) -> None:
        for id, box in self.drawing().boxes.items():
            if box.contains(x - 1 + self.corner.x, y + self.corner.y):
                self.state.model.select_node(id)

    def find(self, words: str, direction: int) -> bool:
        return searched(self.state, words, direction)

    def selected_text(self) -> str:
        return self.state.node.text

    def text(self) -> str:
        return text_of(self.drawing().lines)


def _within(start: int, whole: int, window: int) -> int:
    """Where a window starts on the drawing. What fits in the window is centred in it."""
    return (whole - window) // 2 if whole <= window else max(0, min(start, whole - window))


class OutlineTree(TreePane):
    title, empty, context = "Outline", "Every class is hidden.", 2

    def __init__(self, state: GraphState) -> None:
        super().__init__()
        self.state = state

    def count(self) -> int:
        return len(self.state.filtered.rows)

    def cursor(self) -> int:
        return self.state.filtered.place(self.state.node.id) if self.count() else -1

    def select(self, index: int) -> None:
        self.state.model.select_node(self.state.filtered.rows[index].id)

    def nodes(self, index: int, width: int) -> list[tuple[int, Line]]:
        filtered, formatter = self.state.filtered, self.state.formatter
        row = filtered.rows[index]
        node, depth = filtered.nodes[row.id], min(row.depth, _DEEPEST_INDENT)
        mark = "▸ " if row.id in filtered.folded else "▾ " if filtered.form.outline[row.end - 1] is not row else "  "
        label = [(mark, "dim"), letter(node.kind), (f" {node.id} ", "dim"), (f"{node.tag} " * bool(node.tag), "bold")]
        text, room = formatter.shortened(message_of(node)), max(8, width - 2 * depth - len(plain(label)))
        return [(depth, label + formatter.line(text if formatter.is_expanded else folded(text, room)))]

    def find(self, words: str, direction: int) -> bool:
        return searched(self.state, words, direction)

    def selected_text(self) -> str:
        return self.state.node.text
