"""Terms as a graph of numbered nodes, for `rules/equality.lp`.

A node is a *variable*, an *atom*, a *sum*, or *arithmetic* in a prime group. A term that a rule might rewrite is a
variable too, with a local choice between the rules and staying as it is, so that the variants of different terms never
multiply.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from elench.engine.language.problem import Problem
from elench.engine.provers.symbolic.abilities import Ability
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.prime_group import PrimeGroup
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, Var, subterms, variables
from elench.engine.terms.unify import Pair, Unifier, renamed, resolved

WILDCARD = Var("_")
VARIANT_DEPTH = 2  # how often a rule or a permutation may apply to what another has uncovered


@dataclass(eq=False)
class Node:
    number: int
    term: Term
    sum: Sum | None = None
    is_atom: bool = False
    args: tuple[Node, ...] = ()
    operands: Operands | None = None  # of arithmetic
    forms: list[Variant] = field(default_factory=list)  # other arguments that give the same atom
    reductions: list[Variant] = field(default_factory=list)  # each has the value as its one argument

    @property
    def is_variable(self) -> bool:
        return not self.is_atom and self.sum is None and self.operands is None

    @property
    def head(self) -> Symbol:
        assert isinstance(self.term, App)
        return self.term.head


class Operands(NamedTuple):
    """What arithmetic is made of. `inverses` has those of exponents that may be nought, whose atoms are listed too."""

    is_element: bool
    bases: tuple[Node, ...]
    atoms: tuple[Node, ...]
    inverses: tuple[App, ...]

    @property
    def surface(self) -> tuple[Node, ...]:
        """Those that may come out on their own."""
        return self.bases if self.is_element else self.atoms


class Variant(NamedTuple):
    number: int
    equal: tuple[tuple[Node, Node], ...]
    args: tuple[Node, ...]


class Graph:
    """The terms of a search, as numbered nodes. With `plain`, the rules that build new terms are left out."""

    def __init__(self, problem: Problem, plain: bool) -> None:
        self.plain = plain
        self.theory = problem.theory
        self.unifier = Unifier(problem.theory, narrow=False, split_sums=False)
        self._narrowing = Unifier(problem.theory, split_sums=False)
        self.nodes: list[Node] = []
        self._count = 0
        self._zeros = {sum.zero: sum for sum in self.theory.sums.values() if sum.zero}
        self._stuck: set[Term] = set()
        self._flexible: dict[Term, Node] = {}
        self._rigid: dict[Term, Node] = {}
        self._operand: dict[Term, Node] = {}
        self._compatible: dict[tuple[Node, Node], bool] = {}

    def number(self) -> int:
        """Nodes, cases and choices are numbered together."""
        self._count += 1
        return self._count

    def new(self, term: Term) -> Node:
        self.nodes.append(Node(self.number(), term))
        return self.nodes[-1]

    def node(self, term: Term, depth: int = 0) -> Node:
        term = self.theory.normal(term)
        if term not in self._flexible:
            if isinstance(term, Var):
                self._flexible[term] = self.new(term)
            elif depth < VARIANT_DEPTH and (redexes := list(self._redexes(term))):
                node = self._flexible[term] = self.new(term)
                stuck = self.rigid(term, depth)
                node.reductions.append(Variant(self.number(), (), (stuck,)))
                for left, pairs, result in redexes:
                    equal = self._pairs(pairs, depth + 1) + (((stuck, self.rigid(left, depth + 1)),) if left else ())
                    node.reductions.append(Variant(self.number(), equal, (self.node(result, depth + 1),)))
            else:
                return self.rigid(term, depth)
        return self._flexible[term]

    def found(self, term: Term) -> Node | None:
        """The node of a normal form, if it has one."""
        return self._flexible.get(term) or self._rigid.get(term)

    def rigid(self, term: App, depth: int = 0) -> Node:
        """The term, taken not to be rewritten at its root."""
        if term in self._rigid:
            return self._rigid[term]
        node = self._rigid[term] = self.new(term)
        node.sum = self.theory.sum_of(term) or self._zeros.get(term)
        if self.theory.group and self.theory.group.heads(term):
            node.operands = self._operands(self.theory.group, term, depth)
        elif node.sum is None:
            node.is_atom = True
            node.args = tuple(self.node(arg, depth) for arg in self._arguments(term))
            for pairs, args in self._forms(term, depth):
                node.forms.append(
                    Variant(
                        self.number(),
                        self._pairs(pairs, depth + 1),
                        tuple(self.node(arg, depth + bool(pairs)) for arg in args),
                    )
                )
        return node

    def _operands(self, group: PrimeGroup, term: App, depth: int) -> Operands:
        is_element = group.is_element(term)
        powers = group.element(term) if is_element else {}
        exponents = [*powers.values()] if is_element else [group.exponent(term)]
        atoms: dict[Node, None] = {}
        inverses: dict[App, None] = {}
        for atom in (each for exponent in exponents for each in exponent.atoms):
            if isinstance(atom, App) and atom.head is group.operators.inv:
                inverses[atom] = None
                exponents.append(group.exponent(atom.args[0]))
            else:
                atoms[self.operand(atom, depth)] = None
        bases = tuple(self.operand(each, depth) for each in powers)
        return Operands(is_element, bases, tuple(atoms), tuple(inverses))

    def operand(self, term: Term, depth: int = 0) -> Node:
        """One node for a base or an atom, at whatever depth it occurs."""
        if term not in self._operand:
            self._operand[term] = self.node(term, depth)
        return self._operand[term]

    def _pairs(self, pairs: list[Pair], depth: int) -> tuple[tuple[Node, Node], ...]:
        return tuple((self.node(left, depth), self.node(right, depth)) for left, right in pairs)

    def _arguments(self, term: App) -> tuple[Term, ...]:
        if term.head in self.theory.associative:
            return term.args[0], self.theory.joined(term.args[1:], term.head)
        return () if term.head.kind is Kind.FRESH else term.args

    def _redexes(self, term: App) -> Iterator[tuple[App | None, list[Pair], Term]]:
        """Each rule that may apply: its left side if that must be compared whole, equations, and the result."""
        if term.ground or term.head not in self.theory.rules or term in self._stuck or WILDCARD in variables([term]):
            return
        for left, right in map(renamed, self.theory.rules[term.head]):
            if self.plain and Ability(left.head, left.args, right).builds():
                continue
            if (
                self.theory.sum_of(term)
                or term.head in self.theory.associative
                or term.head in self.theory.permutations
            ):
                whole = self.theory.unrewritten(left, {})
                if isinstance(whole, App) and next(self.unifier.redexes(left, term), None):
                    yield whole, [], right
            else:
                for pairs, values in self.unified(left.args, term.args):
                    yield None, pairs, resolved(right, values)

    def _forms(self, term: App, depth: int) -> Iterator[tuple[list[Pair], tuple[Term, ...]]]:
        head, items = term.head, term.args
        if head not in self.theory.interpreted or WILDCARD in variables([term]):
            return
        if head in self.theory.associative:
            joined = self.theory.joined
            for cut in range(2, len(items)):
                yield [], (joined(items[:cut], head), joined(items[cut:], head))
            for index, item in enumerate(items):
                if depth == 0 and (isinstance(item, Var) or (not item.ground and item.head in self.theory.rules)):
                    start, end = Var("start"), Var("end")
                    halves = joined((*items[:index], start), head), joined((end, *items[index + 1 :]), head)
                    yield [(item, head(start, end))], halves
        elif term.ground:
            yield from (([], form.args) for form in self.theory.forms(term)[1:])
        else:
            for left, right in map(renamed, self.theory.permutations.get(head, ())):
                assert isinstance(right, App)
                for pairs, values in self.unified(left.args, items):
                    if depth < VARIANT_DEPTH or not pairs:
                        yield pairs, tuple(resolved(arg, values) for arg in right.args)

    def unified(self, patterns: tuple[Term, ...], terms: tuple[Term, ...]) -> Iterator[tuple[list[Pair], Substitution]]:
        """Match fresh patterns as far as the terms are rigid: the equations that are left, and the patterns' values."""
        values: Substitution = {}
        pairs: list[Pair] = []
        pending = list(zip(patterns, terms, strict=True))
        for pattern, term in pending:
            if isinstance(pattern, Var) and pattern not in values:
                values[pattern] = term
            elif isinstance(pattern, Var) or isinstance(term, Var) or not self._decomposes(pattern, term):
                pairs.append((pattern, term))
            elif pattern.head is not term.head:
                return
            else:
                pending += zip(pattern.args, term.args, strict=True)
        pairs = [(resolved(left, values), right) for left, right in pairs]
        pairs = [(left, right) for left, right in pairs if self.theory.normal(left) is not self.theory.normal(right)]
        if next(self._narrowing.solutions(pairs), None):
            self.keep_stuck(patterns, values)
            yield pairs, values

    def keep_stuck(self, patterns: tuple[Term, ...], values: Substitution) -> None:
        """A rule matches normal forms, so the parts of its left side are not rewritten in their turn."""
        for part in subterms(patterns):
            if not values.keys() >= set(variables([part])):
                self._stuck.add(self.theory.normal(resolved(part, values)))

    def _decomposes(self, pattern: App, term: App) -> bool:
        theory = self.theory
        if pattern.head is term.head and term.head in theory.rules:
            # A rule's own arguments are irreducible, and the term is assumed so too.
            return not (theory.sum_of(term) or term.head in theory.associative or term.head in theory.permutations)
        return pattern.head not in theory.interpreted and term.head not in theory.interpreted

    def compatible(self, one: Node, other: Node) -> bool:
        """Whether two terms may be equal. False only if no values make them so."""
        if one is other or one.is_variable or other.is_variable:
            return True
        if one.term.ground and other.term.ground:
            return False
        if one.sum or other.sum:
            return True
        if one.operands or other.operands:
            if (one, other) not in self._compatible:
                self._compatible[one, other] = self._narrowing.unifiable(one.term, other.term)
            return self._compatible[one, other]
        if one.head is not other.head:
            return False
        if (one, other) not in self._compatible:
            self._compatible[one, other] = any(
                all(map(self.compatible, args, others)) for args, others in alignments(one, other)
            )
        return self._compatible[one, other]


def alignments(one: Node, other: Node) -> Iterator[tuple[tuple[Node, ...], tuple[Node, ...]]]:
    yield one.args, other.args
    yield from ((form.args, other.args) for form in one.forms)
    yield from ((one.args, form.args) for form in other.forms)
