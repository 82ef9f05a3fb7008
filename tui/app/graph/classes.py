"""How a class of node is shown: by a letter as well as a colour."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from elench.engine.evidence.graph.graph import NodeClass
from elench.tui.app.text.lines import Line, Span, width_of


class ClassStyle(NamedTuple):
    letter: str
    style: str
    name: str


CLASSES = {
    NodeClass.PROTOCOL_STEP: ClassStyle("P", "green", "protocol step"),
    NodeClass.INTERACTIVE_PROTOCOL_STEP: ClassStyle("S", "cyan", "interactive step"),
    NodeClass.INITIAL_KNOWLEDGE: ClassStyle("I", "yellow", "initial knowledge"),
    NodeClass.KNOWLEDGE: ClassStyle("K", "blue", "knowledge"),
    NodeClass.REWRITING: ClassStyle("R", "magenta", "rewriting"),
    NodeClass.AXIOM: ClassStyle("A", "grey", "axiom"),
    NodeClass.ALIAS: ClassStyle("L", "grey", "alias"),
    NodeClass.GOAL: ClassStyle("G", "red", "goal"),
    NodeClass.NEGATED_GOAL: ClassStyle("N", "orange", "negated goal"),
    NodeClass.CONTRADICTION: ClassStyle("X", "red", "contradiction"),
    NodeClass.UNSURE: ClassStyle("?", "red", "unsure"),
    NodeClass.IMPOSSIBLE: ClassStyle("✗", "red", "impossible step"),
}


def letter(kind: NodeClass) -> Span:
    return CLASSES[kind].letter, f"{CLASSES[kind].style} bold"


def legend(kinds: Iterable[NodeClass], hidden: frozenset[NodeClass], width: int) -> list[Line]:
    lines: list[Line] = [[]]
    for kind in kinds:
        entry = [letter(kind), (f" {CLASSES[kind].name}{' (hidden)' * (kind in hidden)}  ", "dim")]
        lines += [[]] * (width_of(lines[-1] + entry) > width + 2)
        lines[-1] = lines[-1] + entry
    return lines
