"""Some demands of an answer set, with all that they depend on.

The algebra sees an operand as a constant, whatever is inside it. If the demands cannot be met, then neither can they
in any answer set with the same `literals`. Those say that the attacker has no more at hand, that the same operands
match, and that the variables are defined as they are here.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple, TypeAlias

from elench.engine.provers.asp.arithmetic.assumptions import Assumptions, Demand, Literal, literal
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.term import App, Term, subterms, variables

Sides: TypeAlias = tuple[Node, Node, bool]  # and whether they are elements


class Options(NamedTuple):
    """What any answer set might have: the sources of a node, the operands that one may match, and its coefficients."""

    sources: Mapping[Node, list[Node]]
    rivals: Mapping[Node, list[Node]]
    coefficients: Mapping[Node, list[tuple[int, ...]]]


class System:
    """`targets` has the nodes that the attacker must compute, each with whether it is an element.

    `constants` has the operands that occur as bases, under True, and those in exponents, under False. The attacker
    may be `granted` more sources than it has at hand: what fails even so fails in more answer sets. Some may be
    `withheld`: what works even so is quicker to find.
    """

    def __init__(
        self,
        answer: Assumptions,
        demands: Iterable[Demand],
        options: Options,
        granted: Iterable[Node] = (),
        withheld: Iterable[Node] = (),
    ) -> None:
        self.answer, self.options = answer, options
        self._granted, self._withheld = frozenset(granted), frozenset(withheld)
        self.aliases: dict[Node, Node] = {}
        self.literals: set[Literal] = set()
        self.equations: list[Sides] = []
        self.disequalities: list[list[Sides]] = []  # the sides of some pair differ
        self.differs: list[Differ] = []
        self.targets: dict[Node, bool] = {}
        self.constants: dict[bool, dict[Node, None]] = {True: {}, False: {}}
        self.inverses: dict[App, None] = {}
        self._reasons: dict[Node, Literal] = {}
        self._peers: dict[Node, list[Node]] = {}
        self._touched: set[Node] = set()
        self._visited: set[tuple[Node, bool]] = set()
        self._supported: set[Node] = set()
        demands = list(demands)
        self._define([each.nodes for each in demands if len(each.nodes) == 2])
        for demand in demands:
            self._take(demand)
        for differ in self.differs:
            self._distinguish(differ)
        self._delimit()

    # Aliases

    def _define(self, equations: list[tuple[Node, ...]]) -> None:
        """Do away with the variables that equations define, and with all but one of the operands that match."""
        answer = self.answer
        for one, other in answer.matched:
            first, second = sorted(map(self._root, (one, other)), key=lambda each: (not each.operands, bool(each.sum)))
            if first is not second and not second.operands:
                self.aliases[second] = first
        classes: dict[Node, list[Node]] = {}
        for node in dict.fromkeys(each for pair in answer.matched for each in pair):
            classes.setdefault(self._root(node), []).append(node)
        self._peers = {node: each for each in classes.values() if all(n.is_atom for n in each) for node in each}
        for pair in answer.equations:
            for variable, value in (pair, pair[::-1]):
                if variable in answer.imposed:
                    self._alias(variable, value, literal("equation", *pair))
        order = [*answer.at_hand]
        for one, other in equations:
            if one in answer.at_hand and other in answer.at_hand and other.is_variable:
                earlier, later = sorted((one, other), key=order.index)
                self._alias(later, earlier, literal("equation", one, other))
            # Arithmetic on other variables may have some that the attacker picks only later.
            elif other.term.ground or not other.operands or other.operands.is_element != answer.is_element(one):
                self._alias(one, other, literal("equation", one, other))

    def _alias(self, variable: Node, value: Node, reason: Literal) -> None:
        if variable.is_variable and variable not in self.aliases and variable not in self.variables(value):
            self.aliases[variable], self._reasons[variable] = value, reason

    def variables(self, node: Node) -> set[Node]:
        """Those that the algebra sees in a node."""
        node = self._root(node)
        if node.operands:
            return set[Node]().union(*map(self.variables, (*node.operands.bases, *node.operands.atoms)))
        return {node} if node.is_variable else set()

    def _root(self, node: Node) -> Node:
        while node in self.aliases:
            node = self.aliases[node]
        return node

    def resolved(self, node: Node) -> Node:
        """What stands for a node. The system then depends on that."""
        while True:
            if peers := self._peers.get(node):  # the first of some matching atoms that is met stands for them all
                self.aliases |= dict.fromkeys(peers, node)
                del self.aliases[node]
                self._peers = {each: others for each, others in self._peers.items() if others is not peers}
            self._touched.add(node)
            if node not in self.aliases:
                return node
            if node in self._reasons:
                self.literals.add(self._reasons[node])
            node = self.aliases[node]

    def is_constant(self, node: Node, is_element: bool) -> bool:
        """Whether the algebra does not look into a resolved node, where it expects an element or else an exponent."""
        return not (node.operands or node.is_variable) or self.answer.is_element(node) != is_element

    # What the demands depend on

    def _take(self, demand: Demand) -> None:
        answer = self.answer
        if demand.differ:
            self.differs.append(demand.differ)
            self._support(side for pair in demand.differ.pairs for side in pair)
        elif len(demand.nodes) == 1:
            (node,) = demand.nodes
            root = self._root(node)
            if root in answer.at_hand[node] or (root is node and node.is_variable):
                return  # nothing to show, unless another demand has the variable
            self._aim(node)
        else:
            one, other = map(self.resolved, demand.nodes)
            if one is not other:
                self.equations.append(self._sides(one, other))
        self.literals.add(demand.literal)

    def _sides(self, one: Node, other: Node) -> Sides:
        """Two resolved nodes, and whether to compare them as elements: arithmetic decides that, or else a variable."""
        deciding = max(one, other, key=lambda each: (bool(each.operands), each.is_variable, not each.term.ground))
        is_element = self.answer.is_element(deciding)
        self._visit(one, is_element)
        self._visit(other, is_element)
        return one, other, is_element

    def _distinguish(self, differ: Differ) -> None:
        """Let elimination keep a disequality true, if that takes no new unknown. The messages are checked anyway."""
        if not differ.universal:
            pairs = [(self.answer.graph.node(one), self.answer.graph.node(other)) for one, other in differ.pairs]
            is_arithmetic = all(any(each.operands or each.is_variable for each in pair) for pair in pairs)
            if is_arithmetic and all(self._is_determined(each) for pair in pairs for each in pair):
                self.disequalities.append([self._sides(*map(self.resolved, pair)) for pair in pairs])

    def _is_determined(self, node: Node) -> bool:
        node = self._root(node)
        if node.operands:
            return all(map(self._is_determined, (*node.operands.bases, *node.operands.atoms)))
        return node.is_atom or (node, self.answer.is_element(node)) in self._visited

    def _aim(self, target: Node) -> None:
        if target not in self.targets:
            root = self.resolved(target)
            self.targets[target] = is_element = self.answer.is_element(root if root.operands else target)
            self._visit(root, is_element)
            for sort in (True, False) if is_element else (False,):
                for source in self.generators(target, sort):
                    self._visit(source, sort)

    def _sources(self, target: Node) -> frozenset[Node]:
        return (self.answer.at_hand[target] | (self._granted - {target})) - self._withheld

    def generators(self, target: Node, is_element: bool) -> list[Node]:
        """The sources of a target that are elements, or exponents, and more than a constant."""
        found: dict[Node, None] = {}
        for source in sorted(self._sources(target), key=lambda each: (each.term.size, each.number)):
            root = self._root(source)
            if not self.is_constant(root, is_element) and (root.operands or root in self.answer.imposed):
                found[self.resolved(source)] = None
        return [*found]

    def known(self, target: Node, is_element: bool) -> list[Node]:
        """The bases, or the atoms of exponents, that the attacker has at hand for a target."""
        sources = set(map(self._root, self._sources(target)))
        return [each for each in self.constants[is_element] if each in sources]

    def _visit(self, node: Node, is_element: bool) -> None:
        node = self.resolved(node)
        if (node, is_element) in self._visited:
            return
        self._visited.add((node, is_element))
        if self.is_constant(node, is_element):
            self.constants[is_element][node] = None
        elif node.operands:
            self.inverses |= dict.fromkeys(node.operands.inverses)
            for sort, parts in (True, node.operands.bases), (False, node.operands.atoms):
                for part in parts:
                    self._visit(part, sort)
        elif node in self.answer.at_hand:
            self.literals.add(literal("imposed", node, holds=False))
            self._aim(node)

    def _support(self, terms: Iterable[Term]) -> None:
        """Depend on the values of the variables in a disequality. One that has none can do no better than be fresh."""
        answer, terms = self.answer, list(terms)
        for node in map(answer.graph.found, subterms(terms)):
            if node and node.operands and node.operands.inverses:  # or else be nought, where it is inverted
                self._visit(node, node.operands.is_element)
        for node in map(answer.graph.found, variables(terms)):
            if node is None or node in self._supported:
                continue
            self._supported.add(node)
            if answer.is_unknown(node):
                value = self.aliases.get(node)
                self.literals |= {self._reasons[node]} if value else set()
            elif value := answer.values.get(node):
                self.literals.add(literal("value", node, value))
            else:
                peers = answer.links.get(node, [])
                self.literals |= {literal("link", node, each) for each in peers}
                self._support(each.term for each in peers)
            if value:
                self._support([value.term])
            for sum in (each for each in (node, value) if each and each.sum):
                self._support_sum(sum)

    def _support_sum(self, sum: Node) -> None:
        held = self.answer.coefficients.get(sum, [])
        for args in self.options.coefficients.get(sum, ()):
            self.literals.add(Literal("coefficient", args, args[1:] in held))
        self._support(self.answer.elements[number].atom.term for number, _ in held)

    def _delimit(self) -> None:
        """Add the literals that say what is not there."""
        for target, is_element in self.targets.items():
            sources = self._sources(target)
            for source in self.options.sources.get(target, ()):
                is_general = source.is_variable or (source.operands and (is_element or not source.operands.is_element))
                if source not in sources and (is_general or source in self._touched):
                    self.literals.add(literal("draws", target, source, holds=False))
        direct = {frozenset(pair) for pair in self.answer.matched}
        apart = (node for node in self._touched if node in self.aliases and node not in self._reasons)
        indirect = {self._root(node) for node in apart if {node, self.aliases[node]} not in direct}
        for pair in self.answer.matched:
            if self._touched.issuperset(pair) or self._root(pair[0]) in indirect:
                self.literals.add(literal("matched", *pair))
        for node in self._touched:
            for other in self.options.rivals.get(node, ()):
                if (other in self._touched or node.sum) and self._root(node) is not self._root(other):
                    self.literals.add(literal("matched", *sorted((node, other), key=lambda n: n.number), holds=False))

    def distinctions(self) -> list[Demand]:
        """That the constants which might match, and are taken not to, do differ."""
        constants = sorted({*self.constants[True], *self.constants[False]}, key=lambda each: each.number)
        return [
            Demand(literal("matched", one, other, holds=False), differ=Differ(((one.term, other.term),)))
            for one, other in combinations(constants, 2)
            if one.is_atom and other.is_atom and other in self.options.rivals.get(one, ())
        ]
