"""A message of a prime group as a sum of *powers*, and the *degree* of a power in some hidden exponents.

Multiplied out, an element is a sum of bases, each to a monomial. An exponent is read as if it raised one base. A degree
is an *indicator* in the sense of Dougherty and Guttman (2012): it counts the factors that are each hidden exponent.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.proofs.facts import DIFFER, SOMEWHERE, Clause, arguments, bundled
from elench.engine.kernel.proofs.relations import Relations
from elench.engine.terms.prime_group import Element
from elench.engine.terms.ratios import Powers
from elench.engine.terms.term import App, Term, Var
from elench.engine.terms.unify import Pair

Degree: TypeAlias = tuple[int, ...]


class Power(NamedTuple):
    """A base to a monomial, less its number. Each part is an atom, or else a message that the attacker has."""

    base: Term
    factors: Powers


def is_class(hidden: Term) -> bool:
    """Whether a hidden exponent stands for every application of its symbol."""
    return isinstance(hidden, App) and set(hidden.args) == {SOMEWHERE}


def differing(one: Term, other: Term) -> App:
    return DIFFER(bundled([one]), bundled([other]))


class Algebra:
    """What can be said of the powers in a clause, whatever the instance."""

    def __init__(self, relations: Relations) -> None:
        assert relations.equations.sums.group
        self.relations, self.group = relations, relations.equations.sums.group

    def is_atom(self, term: Term) -> bool:
        return isinstance(term, App) and term.head not in self.relations.equations.exact.interpreted

    def is_alike(self, one: Term, other: Term) -> bool:
        """Whether they are atoms with one symbol. No other two atoms can be equal."""
        heads = [(each.head, len(each.args)) for each in (one, other) if isinstance(each, App) and self.is_atom(each)]
        return len(heads) == 2 and heads[0] == heads[1]

    def powers(self, fact: App, clause: Clause, unknowns: bool = False) -> list[Power] | None:
        """Those of the fact's message. None if a denominator is a sum, or without `unknowns` if a power has one."""
        group, message, found = self.group, fact.args[0], []
        parts: Element = (
            {group.operators.one(): group.exponent(message)} if group.is_exponent(message) else group.element(message)
        )
        for base in sorted(parts, key=group.order):
            exponent, atoms = parts[base], sorted(parts[base].atoms, key=group.order)
            (_, below), *others = exponent.monomials(exponent.below)
            if others:
                return None
            for row in sorted(
                [its.get(each, 0) - below.get(each, 0) for each in atoms]
                for _, its in exponent.monomials(exponent.above)
            ):
                found.append(Power(base, {each: its for each, its in zip(atoms, row, strict=True) if its}))
        return found if unknowns or not any(self.has_unknown(each, fact, clause) for each in found) else None

    def has_unknown(self, power: Power, fact: App, clause: Clause) -> bool:
        """Whether a part of the power is no atom, and is not known in the fact's phase."""
        return not all(
            self.is_atom(each) or self.is_known(fact.head(each), clause) for each in (power.base, *power.factors)
        )

    def is_inside(self, unknown: Term, atom: Term) -> bool:
        """Whether it is a variable that the atom holds. No value of it then holds that atom."""
        return isinstance(unknown, Var) and self.relations.equations.exact.exposes(atom, unknown)

    def is_known(self, fact: App, clause: Clause) -> bool:
        """Whether the premises give the message, or all that it is computed from as an exponent."""
        message = fact.args[0]
        if self.relations.is_given(fact, clause):
            return True
        return self.group.is_exponent(message) and all(
            self.is_known(fact.head(each), clause) for each in arguments(message)
        )

    def are_apart(self, one: Term, other: Term, clause: Clause) -> bool:
        return self.relations.constraints.entails(clause.constraints, differing(one, other))

    def degree(self, power: Power, hidden: Sequence[Term], clause: Clause) -> Degree | None:
        """None if it depends on the instance."""
        gradings = self.gradings(power, hidden)
        possible = {degree for degree, equal, _ in gradings if not any(self.are_apart(*each, clause) for each in equal)}
        return possible.pop() if len(possible) == 1 else None

    def gradings(self, power: Power, hidden: Sequence[Term]) -> Iterator[tuple[Degree, list[Pair], list[App]]]:
        """Each degree that the power may have, with the equations and disequalities under which it does."""
        pairs = [(at, each) for at, its in enumerate(hidden) for each in power.factors if self.is_alike(each, its)]
        sure = [pair for pair in pairs if pair[1] is hidden[pair[0]] or is_class(hidden[pair[0]])]
        unsure = [pair for pair in pairs if pair not in sure]
        for choice in product((True, False), repeat=len(unsure)):
            same = [pair for pair, is_same in zip(unsure, choice, strict=True) if is_same]
            degree = [sum(power.factors[each] for at, each in sure + same if at == its) for its in range(len(hidden))]
            others = [differing(each, hidden[at]) for at, each in unsure if (at, each) not in same]
            yield tuple(degree), [(each, hidden[at]) for at, each in same], others

    def stands_out(self, power: Power, among: list[Power], hidden: Sequence[Term], clause: Clause) -> Degree | None:
        """The power's degree, if it is never nought and no other power of an atom can have that base and degree."""
        nought, degree = self.group.operators.nought(), self.degree(power, hidden, clause)
        rivals = [each for each in among if each is not power and self.is_alike(each.base, power.base)]
        rivals = [each for each in rivals if not self.are_apart(each.base, power.base, clause)]
        is_there = all(self.is_atom(each) or self.are_apart(each, nought, clause) for each in power.factors)
        is_alone = all(self.degree(each, hidden, clause) not in (None, degree) for each in rivals)
        return degree if is_there and is_alone else None

    def is_lasting(self, atom: Term, among: list[Power]) -> bool:
        """Whether the atom is in just one of these monomials, which has only atoms, and no other atom can equal it."""
        equal = {
            its
            for each in among
            for its in each.factors
            if self.is_alike(atom, its) and self.relations.unifiers([(atom, its)])
        }
        own = [each for each in among if atom in each.factors]
        return equal == {atom} and len(own) == 1 and all(map(self.is_atom, own[0].factors))
