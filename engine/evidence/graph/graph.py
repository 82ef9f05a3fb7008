"""A proof or an attack as a graph of facts, with the node classes of ProVerif-ATP's Narrator."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from copy import copy
from enum import StrEnum
from typing import Literal, NamedTuple


class NodeClass(StrEnum):
    AXIOM = "Axiom"
    INITIAL_KNOWLEDGE = "InitialKnowledge"
    REWRITING = "Rewriting"
    KNOWLEDGE = "Knowledge"
    GOAL = "Goal"
    NEGATED_GOAL = "NegatedGoal"
    CONTRADICTION = "Contradiction"
    PROTOCOL_STEP = "ProtocolStep"
    INTERACTIVE_PROTOCOL_STEP = "InteractiveProtocolStep"
    ALIAS = "Alias"
    UNSURE = "Unsure"
    IMPOSSIBLE = "Impossible"  # our own: the step of a derivation that no run makes


class Node(NamedTuple):
    """A fact or a step in a graph.

    `rule` says how `text` follows from `parents`. `line` is in the log for a proof, and in the model for an attack.

    `unifier` has the recovered instance of each parent, and `instances` the ground values at which the node is used.
    A step's `inputs` pair a tag, where one is known, with the parent that it takes in.

    Where `text` may be in the notation of a group, `syntax` has it as ProVerif would, for programs.
    """

    id: str
    kind: NodeClass
    text: str
    parents: tuple[str, ...] = ()
    rule: str = ""
    tag: str = ""
    line: int | None = None
    unifier: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()
    syntax: str = ""

    @property
    def known(self) -> str | None:
        """The message M, if the node's formula is `attacker(M)`."""
        return found[1] if (found := re.fullmatch(r"attacker(?:_p\d+)?\((.*)\)", self.text)) else None

    @property
    def is_step(self) -> bool:
        return self.kind in (NodeClass.PROTOCOL_STEP, NodeClass.INTERACTIVE_PROTOCOL_STEP)


class Graph:
    """A derivation or an attack as a graph. `nodes` lists parents before their children.

    A picture of it uses the short names in `definitions`, each of which comes with its term.
    """

    def __init__(self, form: Literal["raw", "forward"], nodes: Iterable[Node]) -> None:
        self.form = form
        self.definitions: tuple[tuple[str, str], ...] = ()
        self.nodes = {node.id: node for node in nodes}
        self.children: dict[str, list[str]] = {id: [] for id in self.nodes}
        for node in self.nodes.values():
            for parent in node.parents:
                self.children[parent].append(node.id)

    def named(self, definitions: Iterable[tuple[str, str, object]]) -> Graph:
        """The same graph with the short names of an explanation."""
        graph = copy(self)
        graph.definitions = tuple((name, text) for name, text, _ in definitions)
        return graph

    def steps(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.is_step]

    def construction(self, id: str) -> list[Node]:
        """The node and what it is made from, back to the protocol's steps and the initial knowledge."""
        return self._reached(id, lambda node: node.parents)

    def deconstruction(self, id: str) -> list[Node]:
        """The node and what is got out of it, on to the protocol's steps and the goal."""
        return self._reached(id, lambda node: self.children[node.id])

    def around(self, id: str) -> Graph:
        """The graph of only the node's construction and deconstruction."""
        kept = {node.id: node for node in (*self.construction(id), *self.deconstruction(id))}

        def trimmed(node: Node) -> Node:
            parents = tuple(each for each in node.parents if each in kept)
            return node._replace(parents=parents, inputs=tuple(each for each in node.inputs if each[1] in kept))

        return Graph(self.form, map(trimmed, kept.values()))

    def _reached(self, start: str, neighbours: Callable[[Node], Iterable[str]]) -> list[Node]:
        seen, pending = {start}, [start]
        while pending:
            node = self.nodes[pending.pop()]
            if node.id == start or not node.is_step:
                fresh = [each for each in neighbours(node) if each not in seen]
                seen.update(fresh)
                pending += fresh
        return [node for id, node in self.nodes.items() if id in seen]
