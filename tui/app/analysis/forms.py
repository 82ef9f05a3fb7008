"""A graph made ready for the screen: its outline, and which of its nodes belong to which step."""

from __future__ import annotations

import re

from elench.engine.analyses.explain import Explained
from elench.engine.evidence.graph.graph import Graph
from elench.engine.evidence.graph.restating import restated
from elench.engine.source import Source
from elench.tui.app.analysis.messages import AttackTrace, Form, Row

_MAIN_LINE = 12  # nodes: the largest premise is not indented if it has this many, so that long proofs stay narrow


def form_of(name: str, graph: Graph, source: Source, nodes: dict[int, str]) -> Form:
    steps: dict[str, int] = {}
    for number, id in nodes.items():
        steps.setdefault(id, number)
    for number, id in nodes.items():
        pending = [id]
        while pending:
            fresh = [each for each in graph.nodes[pending.pop()].parents if each not in steps]
            steps |= dict.fromkeys(fresh, number)
            pending += fresh
    outline, kinds = outline_of(graph), frozenset(node.kind for node in graph.nodes.values())
    ranks, order = {id: at for at, id in enumerate(graph.nodes)}, {row.id: at for at, row in enumerate(outline)}
    return Form(name, graph, source, outline, nodes, steps, ranks, order, kinds)


def refutation_forms(explained: Explained, log: Source, trace: AttackTrace) -> list[Form]:
    """A refutation's forward and raw forms. Its tags count no instances, so those take a tag's nodes in turn."""
    forms = []
    forward = restated(explained.forward, explained.problem) if explained.problem else explained.forward
    for graph in filter(None, (forward, explained.raw)):
        tagged: dict[str, list[str]] = {}
        for node in graph.steps():
            for tag, id in (*node.inputs, (node.tag, node.id)):
                tagged.setdefault(tag, []).append(id)
        nodes = {}
        for step in trace.steps:
            if ids := tagged.get(re.sub(r"#\d+", "", step.tag)):
                nodes[step.number] = ids.pop(0) if len(ids) > 1 else ids[0]
        forms += [form_of(graph.form, graph, log, nodes)] if graph.nodes else []
    return forms


def outline_of(graph: Graph) -> tuple[Row, ...]:
    """Each step, then the goal, above the premises that it is the first to need. Every node is listed once."""
    is_forward = graph.form == "forward"
    roots = [id for id, node in graph.nodes.items() if (is_forward and node.is_step) or not graph.children[id]]
    under: dict[str, list[str]] = {id: [] for id in roots}
    order: list[str] = []
    for root in roots:
        pending = [root]
        while pending:
            order.append(id := pending.pop())
            under[id] = [each for each in graph.nodes[id].parents if each not in under]
            under |= {each: [] for each in under[id]}
            pending += reversed(under[id])
    sizes: dict[str, int] = {}
    for id in reversed(order):
        sizes[id] = 1 + sum(sizes[each] for each in under[id])
    rows: list[Row] = []
    stack = [(id, 0) for id in reversed(roots)]
    while stack:
        id, depth = stack.pop()
        rows.append(Row(id, depth, len(rows) + sizes[id]))
        premises = list(under[id])
        if premises and depth and sizes[largest := max(premises, key=sizes.__getitem__)] >= _MAIN_LINE:
            premises.remove(largest)
            stack.append((largest, depth))
        stack += [(each, depth + 1) for each in reversed(premises)]
    return tuple(rows)
