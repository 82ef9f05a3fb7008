"""Judge the arithmetic that answer sets assume, and say what to forbid where it fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, combinations, islice
from typing import NamedTuple, TypeAlias

import clingo

from elench.engine.provers.asp.arithmetic.assumptions import Assumptions, Choice, Demand, Literal
from elench.engine.provers.asp.arithmetic.choices import choices
from elench.engine.provers.asp.arithmetic.equations import STUCK
from elench.engine.provers.asp.arithmetic.system import Options, System
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.exponents.elimination import EFFORT, Effort, Exhausted
from elench.engine.provers.symbolic.abilities import is_buildable, is_public
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.term import Undecided

Core: TypeAlias = tuple[Demand, ...]
TRIAL = EFFORT // 8  # for a system that need not be settled
NARROWINGS = 24
RETRIED = 3  # earlier conflicts, on each new answer
_SIGNATURES = {"computes": 1, "draws": 2, "equation": 2, "imposed": 1, "matched": 2, "attacked": 1}
_SIGNATURES |= {"holds": 1, "value": 2, "link": 2, "coefficient": 3}


class Conflict(NamedTuple):
    """Literals that cannot hold together. With a `doubt`, elimination only failed to show that they can."""

    literals: frozenset[Literal]
    doubt: str | None = None


class Algebra:
    """The algebra of one ground program."""

    def __init__(self, encoding: Encoding, control: clingo.Control) -> None:
        self.control = control
        self._learnt: list[list[int]] = []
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
        self._outcomes: dict[tuple[frozenset[Literal], frozenset[Differ]], Conflict | None] = {}
        self._cores: dict[Core, None] = {}

    def forbid(self, literals: Iterable[Literal], model: clingo.Model) -> None:
        """Have no more answers in which these literals of the model hold. One that the solver has fixed is left out."""
        numbers = ((self._numbers.get((name, args)), holds) for name, args, holds in literals)
        self._learnt.append([number if holds else -number for number, holds in numbers if number])
        model.context.add_nogood(self._learnt[-1])

    def restate(self) -> None:
        """Make what is forbidden part of the program, since the solver forgets it when it is started again."""
        with self.control.backend() as backend:
            while self._learnt:
                backend.add_rule([], self._learnt.pop())

    def judged(self, answer: Assumptions) -> Conflict | Iterator[Choice]:
        """Why the answer's arithmetic fails, or else the attacker's messages, in one or more ways."""
        demands = tuple(answer.demands())
        demands += tuple(System(answer, demands, self.options).distinctions())
        # What has failed before will most likely fail again, though the attacker has more at hand.
        for core in [each for each in self._cores if set(each).issubset(demands)][::-1][:RETRIED]:
            if conflict := self._refuted(answer, core):
                return self._widened(answer, core, conflict)
        whole, doubt = System(answer, demands, self.options), None
        answer.relied = whole.literals
        for system, effort in chain([(whole, TRIAL)], self._narrowed(whole, demands), [(whole, EFFORT)]):
            ways = choices(system, Effort(effort), is_final=True)
            try:
                if first := next(ways, None):
                    return _unless_in_doubt(chain([first], ways))
                doubt = None
            except Exhausted as refusal:
                doubt = str(refusal)
                continue
            except Undecided as refusal:
                doubt = str(refusal)
            if system is whole:
                break
        core, conflict = self._least(answer, demands, Conflict(frozenset(whole.literals), doubt))
        self._cores[core] = None
        return self._widened(answer, core, conflict)

    def _narrowed(self, whole: System, demands: Core) -> Iterator[tuple[System, int]]:
        """Systems in which the attacker uses few of its *oracles*: the outputs that depend on what it has sent."""
        answer = whole.answer
        oracles = {source: whole.variables(source) for each in answer.at_hand.values() for source in each}
        needed = System(answer, demands, self.options, withheld=filter(oracles.get, oracles)).targets
        optional = [each for each in whole.targets if each not in needed]
        subsets = (each for count in range(len(optional)) for each in combinations(optional, count))
        for used in islice(subsets, NARROWINGS):
            withheld = (source for source, its in oracles.items() if its.intersection(optional).difference(used))
            yield System(answer, demands, self.options, withheld=withheld), TRIAL

    def _least(self, answer: Assumptions, demands: Core, conflict: Conflict) -> tuple[Core, Conflict]:
        """Leave out demands while the rest still fail, in ever smaller batches."""
        size = len(demands)
        while size > 1:
            size, at = (size + 1) // 2, 0
            while at < len(demands):
                fewer = demands[:at] + demands[at + size :]
                if smaller := self._refuted(answer, fewer, doubt=conflict.doubt):
                    demands, conflict = fewer, smaller
                else:
                    at += size
        return demands, conflict

    def _widened(self, answer: Assumptions, core: Core, conflict: Conflict) -> Conflict:
        """Show that no other run helps, however many fixed powers it gives and however early its hashes come."""
        sources = dict.fromkeys(source for each in self.options.sources.values() for source in each)
        fixed = [each for each in sources if _is_fixed(each)]
        hashes = [each for each in sources if each.is_atom and is_public(each.head) and not each.term.ground]
        for granted in [[*fixed, *hashes]] * bool(hashes) + [fixed] * bool(fixed):
            if wider := self._refuted(answer, core, granted, conflict.doubt):
                return wider
        return conflict

    def _refuted(
        self, answer: Assumptions, demands: Core, granted: Iterable[Node] = (), doubt: str | None = None
    ) -> Conflict | None:
        """A conflict that is certain, or that leaves the same `doubt` for a reason which is not effort."""
        system = System(answer, demands, self.options, granted)
        key = frozenset(system.literals), frozenset(system.differs)
        if key not in self._outcomes:
            try:
                is_met = any(choices(system, Effort(TRIAL), is_final=False))
                self._outcomes[key] = None if is_met else Conflict(key[0])
            except Undecided as refusal:
                self._outcomes[key] = Conflict(key[0], str(refusal))
        conflict = self._outcomes[key]
        return conflict if conflict and (conflict.doubt is None or conflict.doubt == doubt == STUCK) else None


def _unless_in_doubt(ways: Iterator[Choice]) -> Iterator[Choice]:
    with suppress(Undecided):
        yield from ways


def _is_fixed(source: Node) -> bool:
    """Whether it is public, or arithmetic in which the attacker picks nothing."""
    if source.operands:
        return not any(each.is_variable for each in (*source.operands.bases, *source.operands.atoms))
    return is_buildable(source.term, ())
