"""Read a plan off an answer set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from elench.engine.kernel.schedule import own_name
from elench.engine.language.model import process as pi
from elench.engine.provers.asp.cases import Case, Step
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.generic import Balance, freedoms
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.plan import Move, Plan
from elench.engine.terms.normal_forms import Word, under
from elench.engine.terms.term import Term, variables

Atom = tuple[str, list[int]]


class Answer:
    """An answer set. If it `is_general`, its sums get fresh names of the attacker's wherever their equations allow."""

    def __init__(self, encoding: Encoding, atoms: Iterable[Atom], is_general: bool = False) -> None:
        self.encoding = encoding
        facts = encoding.facts
        self.graph, self.theory = facts.graph, facts.graph.theory
        self.nodes = nodes = {node.number: node for node in self.graph.nodes}
        elements = {number: element for element, number in facts.basis.elements.items()}
        held: set[int] = set()
        self.values: dict[Node, Node] = {}
        self.links: dict[Node, list[Node]] = {}
        self.coefficients: dict[Node, list[tuple[int, int]]] = {}
        self.elements = elements
        balances: list[Balance] = []
        for name, args in atoms:
            if name == "holds":
                held.add(args[0])
            elif name == "value" and (nodes[args[0]] not in self.values or nodes[args[1]].is_atom):
                self.values[nodes[args[0]]] = nodes[args[1]]
            elif name == "link":
                self.links.setdefault(nodes[args[0]], []).append(nodes[args[1]])
            elif name == "coefficient":
                self.coefficients.setdefault(nodes[args[0]], []).append((args[1], args[2]))
            elif name == "balanced":
                balances.append((nodes[args[0]], nodes[args[1]], facts.sums[args[2]]))
        self.held: dict[Case, None] = {case: None for case, number in facts.cases.items() if number in held}
        self._messages: dict[Node, Term] = {}
        self._names = 1  # the first is the one in the basis
        self._freedoms = freedoms(facts.basis, balances) if is_general else []
        self._free_names: dict[int, Term] = {}

    def ground(self, term: Term) -> Term:
        return self.theory.instance(term, {each: self._message(self.graph.node(each)) for each in variables([term])})

    def _message(self, node: Node) -> Term:
        if node not in self._messages:
            self._messages[node] = self._computed(node)
        return self._messages[node]

    def _computed(self, node: Node) -> Term:
        if node.term.ground:
            return node.term
        if node.is_atom:
            return self.theory.apply(node.head, tuple(map(self._message, node.args)))
        if node.sum:
            total: dict[Term, int] = {}
            for number, times in self.coefficients.get(node, ()):
                _, word, atom = self.elements[number]
                self.theory.coefficients(self._under(word, self._message(atom)), node.sum, times, total)
            for word, part, times in self.encoding.facts.basis.summands.get(node, [((), node, 1)]):
                for name, share in self._added(part):
                    self.theory.coefficients(self._under(word, name), node.sum, times * share, total)
            return self.theory.total(total, node.sum)
        if node in self.values:
            return self._message(self.values[node])
        linked = self.linked(node)
        name = self._new_name(next((each.term.type for each in linked if each.term.type), None))
        self._messages |= dict.fromkeys(linked, name)
        return name

    def linked(self, variable: Node) -> list[Node]:
        found = [variable]
        for each in found:
            found += [other for other in self.links.get(each, ()) if other not in found]
        return found

    def _new_name(self, type: str | None) -> Term:
        self._names += 1
        return own_name(self._names, type)

    def _under(self, word: Word, message: Term) -> Term:
        word = tuple(letter._replace(key=tuple(map(self.ground, letter.key))) for letter in word)
        return self.theory.normal(under(word, message))

    def _added(self, node: Node) -> Iterator[tuple[Term, int]]:
        """The fresh names in a variable's vector, with how often each is there."""
        for at, freedom in enumerate(self._freedoms):
            if node.sum and node in freedom:
                if at not in self._free_names:
                    self._free_names[at] = self._new_name(node.sum.operator.type)
                yield self._free_names[at], freedom[node]

    def deciding(self) -> set[int]:
        """The numbers of the steps, and of the nodes whose values give the messages of those that run."""
        for step in self.encoding.unrolling.steps:
            for term in (term for visit in step.visits for term in visit.terms or ()) if step in self.held else ():
                self.ground(term)
        return {*self.encoding.facts.steps, *(node.number for node in self._messages)}

    def plan(self, tested: Step | None = None) -> Plan:
        """The moves of the steps that run. If the `tested` one awaits an input, that gets a message too."""
        moves: list[Move] = []
        last: dict[Step, Move | None] = {}
        first: dict[Step, Move] = {}
        for step in self.encoding.unrolling.steps:
            if step in self.held:
                previous = last[step.parent] if step.parent else None
                for node, terms in step.visits:
                    values = None if terms is None else tuple(map(self.ground, _chosen(node, terms)))
                    previous = Move(step.thread, node, step.phase, values, [previous] if previous else [])
                    first.setdefault(step, previous)
                    moves.append(previous)
                last[step] = previous
        if tested and tested.awaits and not any(step.parent is tested for step in last):
            previous, probe = last[tested], own_name(1, None)
            moves.append(Move(tested.thread, tested.awaits, tested.phase, (probe,), [previous] if previous else []))
        hints = []
        for case in self.held:
            for earlier, later in case.precedes:
                if later in first and (move := last.get(earlier)):
                    first[later].after.append(move)
            if case in self.encoding.meetings.transfers:
                sender, receiver = self.encoding.meetings.transfers[case]
                first[receiver].sender = first[sender]
            for term, phase in self.encoding.goals.deductions.get(case, ()):
                moves.append(Move((), None, phase, (self.ground(term),)))
            if case.hint:
                hints.append(case.hint.head.of(tuple(map(self.ground, case.hint.args))))
        return Plan(moves, hints)


def _chosen(node: pi.Process, terms: tuple[Term, ...]) -> tuple[Term, ...]:
    """The terms that are the attacker's or the scheduler's to choose."""
    if isinstance(node, pi.Input):
        return terms[1:]
    return terms if isinstance(node, pi.Get | pi.SuchThat) else ()
