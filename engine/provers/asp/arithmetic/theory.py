"""Judge the arithmetic that answer sets assume, and say what to forbid where it fails."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import clingo

from elench.engine.provers.asp.answer import Atom
from elench.engine.provers.asp.arithmetic.assumptions import Assumptions, Demand, Literal
from elench.engine.provers.asp.arithmetic.choices import Outcome, outcome
from elench.engine.provers.asp.arithmetic.system import Options, System
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.nodes import Node

_SIGNATURES = {"computes": 1, "draws": 2, "equation": 2, "imposed": 1, "matched": 2, "attacked": 1}
_SIGNATURES |= {"holds": 1, "value": 2, "link": 2, "coefficient": 3}


class Conflict(NamedTuple):
    """Literals that cannot hold together. With a `doubt`, elimination only failed to show that they can."""

    literals: frozenset[Literal]
    doubt: str | None = None


class Algebra:
    """The algebra of one ground program."""

    def __init__(self, encoding: Encoding, control: clingo.Control) -> None:
        self.encoding = encoding
        self._numbers = {
            (name, tuple([arg.number for arg in each.symbol.arguments])): each.literal
            for name, arity in _SIGNATURES.items()
            for each in control.symbolic_atoms.by_signature(name, arity)
            if each.literal
        }
        nodes = {node.number: node for node in encoding.facts.graph.nodes}
        sources: dict[Node, list[Node]] = {}
        rivals: dict[Node, list[Node]] = {}
        coefficients: dict[Node, list[tuple[int, ...]]] = {}
        for name, args in self._numbers:
            if name == "draws":
                sources.setdefault(nodes[args[0]], []).append(nodes[args[1]])
            elif name == "matched":
                rivals.setdefault(nodes[args[0]], []).append(nodes[args[1]])
                rivals.setdefault(nodes[args[1]], []).append(nodes[args[0]])
            elif name == "coefficient":
                coefficients.setdefault(nodes[args[0]], []).append(args)
        self.options = Options(sources, rivals, coefficients)
        self._solvable: set[tuple[frozenset[Literal], frozenset[Demand]]] = set()

    def nogood(self, literals: Iterable[Literal]) -> list[int]:
        """As the solver numbers them. An atom that it has simplified away is left out."""
        numbers = ((self._numbers.get((name, args)), holds) for name, args, holds in literals)
        return [number if holds else -number for number, holds in numbers if number]

    def judged(self, atoms: list[Atom]) -> tuple[Assumptions, Conflict | None]:
        """The answer, which has its messages unless there is a conflict."""
        answer = Assumptions(self.encoding, atoms)
        demands = list(answer.demands())
        demands += System(answer, demands, self.options).distinctions()
        whole = System(answer, demands, self.options)
        found = outcome(whole, is_final=True)
        if found.choice:
            answer.choose(found.choice)
            answer.relied = whole.literals
            return answer, None
        return answer, self._least(answer, demands, Conflict(frozenset(whole.literals), found.doubt))

    def _least(self, answer: Assumptions, demands: list[Demand], conflict: Conflict) -> Conflict:
        """Leave out demands while the rest still fail, in ever smaller batches."""
        size = len(demands)
        while size > 1:
            size, at = (size + 1) // 2, 0
            while at < len(demands):
                fewer = demands[:at] + demands[at + size :]
                if smaller := self._refuted(answer, fewer, conflict):
                    demands, conflict = fewer, smaller
                else:
                    at += size
        return conflict

    def _refuted(self, answer: Assumptions, demands: list[Demand], known: Conflict) -> Conflict | None:
        system = System(answer, demands, self.options)
        literals = frozenset(system.literals)
        key = literals, frozenset(each for each in demands if each.differ)
        if key in self._solvable:
            return None
        if literals == known.literals and not system.differs:
            return known
        found: Outcome = outcome(system, is_final=False)
        if found.choice or found.doubt:
            self._solvable.add(key)
            return None
        return Conflict(literals)
