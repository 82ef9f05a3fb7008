"""One node in full, its syntax tree, and the chain of nodes that construct it or come out of it."""

from __future__ import annotations

from collections.abc import Hashable

from elench.engine.evidence.graph.graph import Node, NodeClass
from elench.engine.evidence.text.words import counted
from elench.tui.app.graph.classes import CLASSES, letter
from elench.tui.app.graph.filtered import FilteredGraph
from elench.tui.app.graph.state import GraphState
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.text.lines import Line, gap, paragraph, wrapped
from elench.tui.app.text.terms import folded, syntax_tree
from elench.tui.app.widgets.lists import Listing

_LABEL = 8
_FOLDED_LINES = 4
_MOST_CITED = 12
_NEAREST = 60


def node_lines(node: Node, formatter: TermFormatter, width: int) -> list[Line]:
    def entry(label: str, text: str) -> list[Line]:
        text = formatter.shortened(text)
        text = text if formatter.is_expanded else folded(text, _FOLDED_LINES * (width - _LABEL) * 9 // 10)
        return wrapped(formatter.line(text), width, [(label.ljust(_LABEL), "dim")])

    kind = CLASSES[node.kind]
    title = [letter(node.kind), (f" {node.id}  ", "bold"), (kind.name, kind.style), (f"  {node.tag}", "bold")]
    cited = ", ".join(node.parents[:_MOST_CITED]) + ", …" * (len(node.parents) > _MOST_CITED)
    lines = [*wrapped(title, width), *entry("formula", node.text)]
    lines += paragraph(
        node.rule + f"{'; after' if node.kind is NodeClass.IMPOSSIBLE else ', from'} {cited}" * bool(cited),
        width,
        "",
        [("by".ljust(_LABEL), "dim")],
    )
    lines += [line for each in node.unifier for line in entry("unifier", each)]
    return lines + [line for each in node.instances for line in entry("used at", each)]


def node_details(state: GraphState, width: int) -> list[Line]:
    node, formatter = state.node, state.formatter
    return node_lines(node, formatter, width) + formatter.legend([formatter.shortened(node.text)], width)


def tree_lines(state: GraphState, width: int) -> list[Line]:
    formatter = state.formatter
    return [
        [(guide, "frame"), *(formatter.line(label) if is_leaf else [(label, "function")])]
        for guide, label, is_leaf in syntax_tree(formatter.shortened(state.node.text))
    ]


class ChainPane(Listing):
    """The nodes that construct the selected one, or come out of it, as far as the protocol's steps."""

    is_whole = False  # else a long chain is cut short, since the selection may move on at the next key

    def __init__(self, state: GraphState, is_construction: bool) -> None:
        super().__init__()
        self.state, self.is_construction = state, is_construction
        self.title = "Construction" if is_construction else "Deconstruction"
        self._made: tuple[Hashable, list[Node]] = None, []

    def chain(self) -> list[Node]:
        filtered, id = self.state.filtered, self.state.node.id
        if self._made[0] != (wanted := (filtered.form.graph, id, self.is_whole)):
            graph = filtered.form.graph
            chain = self._nearest(filtered, id) if not self.is_whole else None
            is_cut = chain is not None and len(chain) > _NEAREST
            chain = chain or (graph.construction(id) if self.is_construction else graph.deconstruction(id))
            self._made, self._index, self._top = (wanted, chain), 0, 0
            key = "c" if self.is_construction else "d"
            self.note = f"of {id}: " + (f"the nearest; {key} shows all" if is_cut else counted(len(chain), "node"))
        return self._made[1]

    def _nearest(self, filtered: FilteredGraph, start: str) -> list[Node]:
        graph, reached = filtered.form.graph, [start]
        for id in reached:
            if len(reached) <= _NEAREST and (id == start or not graph.nodes[id].is_step):
                near = graph.nodes[id].parents if self.is_construction else graph.children[id]
                reached += [each for each in near[:_NEAREST] if each not in reached]
        return [graph.nodes[id] for id in sorted(reached, key=filtered.ranks.__getitem__)]

    def count(self) -> int:
        return len(self.chain())

    def cursor(self) -> int:
        return min(self.count() - 1, self._index) if self.is_whole else -1

    def words(self, index: int) -> str:
        node = self.chain()[index]
        return "\n".join([f"{node.id} {node.text}", node.rule, *node.unifier, *node.instances])

    def item(self, index: int, width: int) -> list[Line]:
        node, formatter = self.chain()[index], self.state.formatter
        text = formatter.shortened(node.text)
        opening = [letter(node.kind), (f" {node.id:<4} ", "bold")]
        lines = wrapped(formatter.line(text if formatter.is_expanded else folded(text, 2 * width - 24)), width, opening)
        cited = f": {', '.join(node.parents[:_MOST_CITED])}" * bool(node.parents)
        lines += paragraph(f"{node.tag}, " * bool(node.tag) + node.rule + cited, width, "dim", [gap(_LABEL - 1)])
        for label, values in ("unifier ", node.unifier), ("used at ", () if node.unifier else node.instances):
            for each in map(formatter.shortened, values):
                lines += wrapped(formatter.line(each), width, [gap(_LABEL - 1), (label, "keyword")])
        return lines
