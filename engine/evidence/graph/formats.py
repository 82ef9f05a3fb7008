"""A knowledge graph as DOT, Mermaid or JSON. Nodes get identifiers of our own, and all text is escaped."""

from __future__ import annotations

import json
import re
import textwrap

from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.evidence.graph.labels import abbreviated, caption_of, message_of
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
_NAME = re.compile(r"[^\W\d][\w']*")
_WIDTH = 60  # characters in a line of a label


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)


def _labels(graph: Graph) -> tuple[dict[str, list[str]], list[str]]:
    """The lines of each node, with its message first, and those that define the short names in them."""
    messages = {id: abbreviated(message_of(node), graph.definitions) for id, node in graph.nodes.items()}
    used, legend = set(_NAME.findall(" ".join(messages.values()))), list[str]()
    for name, text in reversed(graph.definitions):
        if name in used:
            used.update(_NAME.findall(text))
            legend[:0] = textwrap.wrap(printable(f"{name} = {text}"), 2 * _WIDTH)
    labels = {id: [*textwrap.wrap(printable(messages[id]), _WIDTH), _caption(node)] for id, node in graph.nodes.items()}
    return labels, legend


def _caption(node: Node) -> str:
    kind = re.sub(r"(?<=.)(?=[A-Z])", " ", node.kind).lower()
    words = f"IMPOSSIBLE {node.tag}".strip() if node.kind is NodeClass.IMPOSSIBLE else caption_of(node) or kind
    return printable(f"[{words}, {node.id}]")


def _numbers(graph: Graph) -> dict[str, str]:
    return {id: f"v{number}" for number, id in enumerate(graph.nodes, 1)}


def dot(graph: Graph) -> str:
    def escaped(text: str) -> str:
        return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    ids, (labels, legend) = _numbers(graph), _labels(graph)
    lines = ["digraph knowledge {", '  node [shape=box, style="rounded,filled", fontname="monospace"];']
    for node in graph.nodes.values():
        label = "\\n".join(map(escaped, labels[node.id]))
        lines.append(f'  {ids[node.id]} [label="{label}", fillcolor="{_COLOURS[node.kind]}", class="{node.kind}"];')
        lines += [f"  {ids[parent]} -> {ids[node.id]};" for parent in node.parents]
    if legend:
        label = "".join(f"\\l{escaped(each)}" for each in legend)
        lines.append(f'  graph [label="{label}\\l", fontname="monospace"];')
    return "\n".join([*lines, "}", ""])


def mermaid(graph: Graph) -> str:
    def escaped(text: str) -> str:
        return "".join(each if each.isalnum() or each in " (),.=" else f"#{ord(each)};" for each in text)

    ids, (labels, legend) = _numbers(graph), _labels(graph)
    lines = ["flowchart TD"]
    for node in graph.nodes.values():
        lines.append(f'  {ids[node.id]}["{"<br/>".join(map(escaped, labels[node.id]))}"]:::{node.kind}')
        lines += [f"  {ids[parent]} --> {ids[node.id]}" for parent in node.parents]
    lines += [f'  names["{"<br/>".join(map(escaped, legend))}"]'] * bool(legend)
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
