"""A knowledge graph as DOT, Mermaid or JSON. Nodes get identifiers of our own, and all text is escaped."""

from __future__ import annotations

import json
import textwrap

from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.fields import Json

_COLOURS = {
    NodeClass.AXIOM: "#eeeeee",
    NodeClass.INITIAL_KNOWLEDGE: "#d9f0d3",
    NodeClass.REWRITING: "#e7d4e8",
    NodeClass.KNOWLEDGE: "#ffffff",
    NodeClass.GOAL: "#fdb863",
    NodeClass.NEGATED_GOAL: "#fee0b6",
    NodeClass.CONTRADICTION: "#f4a582",
    NodeClass.PROTOCOL_STEP: "#d1e5f0",
    NodeClass.INTERACTIVE_PROTOCOL_STEP: "#92c5de",
    NodeClass.ALIAS: "#f7f7d9",
    NodeClass.UNSURE: "#ff8080",
    NodeClass.IMPOSSIBLE: "#ff8080",
}
_WIDTH = 60  # characters in a line of a label


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)


def _label(node: Node) -> list[str]:
    heading = " ".join(filter(None, (node.id, node.kind, node.tag)))
    return [printable(heading), *textwrap.wrap(printable(node.text), _WIDTH)]


def _numbers(graph: Graph) -> dict[str, str]:
    return {id: f"v{number}" for number, id in enumerate(graph.nodes, 1)}


def dot(graph: Graph) -> str:
    ids = _numbers(graph)
    lines = ["digraph knowledge {", '  node [shape=box, style="rounded,filled", fontname="monospace"];']
    for node in graph.nodes.values():
        label = "\\n".join(
            each.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for each in _label(node)
        )
        lines.append(f'  {ids[node.id]} [label="{label}", fillcolor="{_COLOURS[node.kind]}"];')
        lines += [f"  {ids[parent]} -> {ids[node.id]};" for parent in node.parents]
    return "\n".join([*lines, "}", ""])


def mermaid(graph: Graph) -> str:
    def escaped(text: str) -> str:
        return "".join(each if each.isalnum() or each in " (),.=" else f"#{ord(each)};" for each in text)

    ids = _numbers(graph)
    lines = ["flowchart TD"]
    for node in graph.nodes.values():
        lines.append(f'  {ids[node.id]}["{"<br/>".join(map(escaped, _label(node)))}"]:::{node.kind}')
        lines += [f"  {ids[parent]} --> {ids[node.id]}" for parent in node.parents]
    used = {node.kind for node in graph.nodes.values()}
    lines += [f"  classDef {kind} fill:{colour},color:#000" for kind, colour in _COLOURS.items() if kind in used]
    return "\n".join([*lines, ""])


def json_text(graph: Graph) -> str:
    return json.dumps(written_graph(graph), indent=1) + "\n"


def written_graph(graph: Graph) -> Json:
    return {"form": graph.form, "nodes": [_written(node) for node in graph.nodes.values()]}


def _written(node: Node) -> Json:
    fields: Json = {name: list(value) if isinstance(value, tuple) else value for name, value in node._asdict().items()}
    fields["text"] = fields.pop("syntax") or node.text
    fields["class"] = str(fields.pop("kind"))
    return fields | {"inputs": [{"tag": tag, "node": id} for tag, id in node.inputs]}


WRITERS = {"dot": dot, "mermaid": mermaid, "json": json_text}
