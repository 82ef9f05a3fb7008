"""How the user is looking at the graph. Its panes share this."""

from __future__ import annotations

from elench.engine.evidence.graph.graph import Node, NodeClass
from elench.tui.app.graph.filtered import FilteredGraph
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.model.state import ModelState


class GraphState:
    """Depth, filter and folds. The selection has just come from `anchor`, whose other neighbours are its siblings."""

    def __init__(self, model: ModelState) -> None:
        self.model = model
        self.depth: int | None = None  # until it is chosen, it follows the room, and a small graph is drawn whole
        self.has_labels = True
        self.has_axioms = False  # in a whole forward graph, where a node's caption names the axiom that it uses
        self.hidden: frozenset[NodeClass] = frozenset()
        self.anchor = ""
        self._filtered: FilteredGraph | None = None

    @property
    def filtered(self) -> FilteredGraph:
        form, old = self.model.form, self._filtered
        assert form
        if old is None or old.form is not form or old.hidden != self.hidden:
            folded = old.folded if old and old.form is form else frozenset()
            old = self._filtered = FilteredGraph(form, self.hidden, folded)
        return old

    @property
    def node(self) -> Node:
        assert self.model.finding
        return self.filtered.nodes[self.model.finding.node]

    @property
    def formatter(self) -> TermFormatter:
        assert self.model.evidence
        return TermFormatter(self.model.evidence.trace, self.model.is_expanded)

    def siblings(self) -> list[str]:
        filtered, id = self.filtered, self.node.id
        if self.anchor in filtered.parents(id):
            near = filtered.children(self.anchor)
        else:
            children = filtered.children(id)
            near = filtered.parents(self.anchor if self.anchor in children else children[0]) if children else []
        return near if id in near else [id]

    def step_along(self, by: int) -> None:
        """Select a premise or a consequence: the one that the selection came from, if that lies this way."""
        filtered, id = self.filtered, self.node.id
        if near := filtered.parents(id) if by < 0 else filtered.children(id):
            first = min(near, key=lambda each: filtered.nodes[each].kind is NodeClass.AXIOM)
            self.model.select_node(self.anchor if self.anchor in near else first)
            self.anchor = id

    def step_aside(self, by: int, row: list[str] | None = None) -> None:
        """Select the next node of the `row` that is drawn, or with none the next sibling."""
        filtered, id, siblings = self.filtered, self.node.id, row or self.siblings()
        if self.anchor not in (*filtered.parents(id), *filtered.children(id)):
            self.anchor = next(iter(filtered.children(id)), "")
        self.model.select_node(siblings[(siblings.index(id) + by) % len(siblings)])

    def fold(self) -> None:
        self._filtered = self.filtered.refolded(self.node.id)
