"""What an answer set assumes of arithmetic, and the messages of its run once the attacker's exponents are known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.asp.answer import Answer, Atom
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.exponents.polynomials import evaluated
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.prime_group import product
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, variables
from elench.engine.terms.unify import Unifier


class Literal(NamedTuple):
    """An atom of the program, and whether it is true."""

    name: str
    args: tuple[int, ...]
    holds: bool = True


def literal(name: str, *nodes: Node, holds: bool = True) -> Literal:
    return Literal(name, tuple([node.number for node in nodes]), holds)


class Demand(NamedTuple):
    """One assumption: that the attacker computes a node, that two nodes are equal, or that something differs."""

    literal: Literal
    nodes: tuple[Node, ...] = ()
    differ: Differ | None = None


# How the attacker makes a node: a product of powers of nodes, or with None for the one base, an exponent.
Making: TypeAlias = Sequence[tuple[Node | None, Ratio]]


class Choice(NamedTuple):
    """The attacker's messages. A node that has an alias equals that. An atom with no `meaning` is a fresh name."""

    aliases: Mapping[Node, Node]
    makings: Mapping[Node, Making]
    meaning: Mapping[Term, Node]


class Circular(Rejected):
    """A message is defined by itself."""


class Assumptions(Answer):
    """An answer set under arithmetic. `at_hand` has the sources of each node that is computed, the fewest first."""

    def __init__(self, encoding: Encoding, atoms: list[Atom]) -> None:
        super().__init__(encoding, atoms)
        assert self.theory.group
        self.group = self.theory.group
        shown: dict[str, list[list[Node]]] = {name: [] for name in ("computes", "equation", "matched", "imposed")}
        drawn: dict[Node, set[Node]] = {}
        for name, args in atoms:
            if name == "draws":
                drawn.setdefault(self.nodes[args[0]], set()).add(self.nodes[args[1]])
            elif name in shown:
                shown[name].append([self.nodes[each] for each in args])
        self.equations, self.matched = (
            sorted(((one, other) for one, other in shown[name]), key=_simplicity) for name in ("equation", "matched")
        )
        self.imposed = {node for (node,) in shown["imposed"]}
        self.at_hand: dict[Node, frozenset[Node]] = {}
        sources: frozenset[Node] = frozenset()
        for (node,) in sorted(shown["computes"], key=lambda each: (len(drawn.get(each[0], ())), each[0].number)):
            self.at_hand[node] = sources = sources.union(drawn.get(node, ()))  # the attacker forgets nothing
            if node not in drawn.get(node, ()):
                self.at_hand[node] = sources - {node}
        self.relied: set[Literal] = set()  # by the attacker's messages, once there are any
        self.choose(Choice({}, {}, {}))

    def is_unknown(self, node: Node) -> bool:
        return node.is_variable and (node in self.at_hand or node in self.imposed)

    def is_element(self, node: Node) -> bool:
        """Whether the algebra takes a node for an element, and not for an exponent."""
        if node.operands:
            return node.operands.is_element
        if node in self.encoding.facts.bases or node in self.encoding.facts.exponents:
            return node in self.encoding.facts.bases
        values = (other.operands for one, other in self.equations if one is node)
        return next((each.is_element for each in values if each), True)

    def demands(self) -> Iterator[Demand]:
        yield from (Demand(literal("equation", *pair), pair) for pair in self.equations)
        yield from (Demand(literal("computes", node), (node,)) for node in self.at_hand)
        for case in self.held:
            number = self.encoding.facts.cases[case]
            yield from (Demand(Literal("holds", (number,)), differ=each) for each in case.differ)

    def outline(self) -> Iterator[Literal]:
        """What the answers that come to the same run have in common."""
        yield from self.relied
        for number, step in self.encoding.facts.steps.items():
            yield Literal("holds", (number,), step in self.held)
        yield from (Literal("holds", (self.encoding.facts.cases[case],)) for case in self.held)
        yield from (literal("value", *pair) for pair in self.values.items())
        yield from (literal("link", node, other) for node, others in self.links.items() for other in others)
        for node, held in self.coefficients.items():
            yield from (Literal("coefficient", (node.number, *each)) for each in held)

    # Messages

    def choose(self, choice: Choice) -> None:
        self.choice, self._names = choice, 1
        self._messages.clear()
        self._fresh: dict[Term, Term] = {}
        self._pending: set[Node] = set()

    def differs(self, differ: Differ) -> bool:
        """False only if the pairs are sure to be equal."""
        named = variables(side for pair in differ.pairs for side in pair)
        values = {each: self.ground(each) for each in named if each not in differ.universal}
        pairs = [
            (self.theory.instance(one, values), self.theory.instance(other, values)) for one, other in differ.pairs
        ]
        return all(residue for _, residue in Unifier(self.theory).solutions(pairs))

    def _computed(self, node: Node) -> Term:
        """By what the node is made of. Where that goes round in a circle, as a forgery may, by how it is computed."""
        if node in self._pending:
            raise Circular("a message would contain itself")
        self._pending.add(node)
        try:
            return self._defined(node)
        except Circular:
            if node not in self.choice.makings:
                raise
            return self._made(self.choice.makings[node])
        except ZeroDivisionError:
            raise Rejected("the attacker would divide by nought") from None
        finally:
            self._pending.remove(node)

    def _defined(self, node: Node) -> Term:
        if node.operands:
            return self.ground(node.term)
        if self.is_unknown(node):
            if node in self.choice.aliases:
                return self._message(self.choice.aliases[node])
            making = self.choice.makings.get(node)
            return self._new_name(node.term.type) if making is None else self._made(making)
        if node.is_variable and node not in self.values:
            if tied := next(filter(self.is_unknown, self.linked(node)), None):
                return self._message(tied)
        return super()._computed(node)

    def _made(self, making: Making) -> Term:
        powers = [(base, evaluated(power, self._value_of)) for base, power in making if power or not base]
        if powers and powers[0][0] is None:
            return self.group.exponent_term(powers[0][1])
        elements = [(self.group.element(self._message(base)), power) for base, power in powers if base]
        return self.group.element_term(product(elements))

    def _value_of(self, atom: Term) -> Ratio:
        if atom in self.choice.meaning:
            return self.group.exponent(self._message(self.choice.meaning[atom]))
        if atom not in self._fresh:
            self._fresh[atom] = self._new_name(self.group.operators.one.type)
        return self.group.exponent(self._fresh[atom])


def _simplicity(pair: tuple[Node, Node]) -> tuple[bool, int, int, int]:
    one, other = pair
    return not other.term.ground, other.term.size, one.number, other.number
