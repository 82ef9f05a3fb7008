"""Unification of free symbols, xor and groups. Its cases cover every solution, and what it cannot solve is put off.

An equation between sums is a linear one, over the summands. If a variable has the coefficient 1 or -1 and occurs
nowhere else, the equation is solved for it. Otherwise let each variable among the summands be inside some atom. The
largest of those atoms is part of none of their values. Its coefficient must vanish, so it equals another atom.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from elench.engine.terms.group_equations import simplified
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.prime_group import PrimeGroup, product
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import EQUAL, App, Substitution, Symbol, Term, Var, substitute, variables
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair, Unifier, occurs, resolved, turned


class Given(NamedTuple):
    """A case: bindings, whose values may hold bound variables, and the constraints and predicates that it assumes."""

    bindings: Substitution
    assumed: tuple[App, ...] = ()

    def assuming(self, *facts: App) -> Given:
        return Given(self.bindings, self.assumed + facts)


class Unification:
    """Solves equations modulo the sums and sequences of `theory`. A term with an `opaque` head may equal any other.

    With `rigid` variables, which it takes for constants, it finds only those cases that hold for all their values.
    """

    def __init__(self, theory: Theory, opaque: frozenset[Symbol]) -> None:
        self.theory, self.opaque, self.interpreted = theory, opaque, opaque | theory.interpreted

    def solve(self, pairs: Iterable[Pair], given: Given, rigid: Container[Term] = ()) -> Iterator[Given]:
        pending, bindings, seen, hard = list(pairs)[::-1], dict(given.bindings), set[Pair](), list[Pair]()
        while pending:
            left, right = pending.pop()
            while isinstance(left, Var) and left in bindings:
                left = bindings[left]
            while isinstance(right, Var) and right in bindings:
                right = bindings[right]
            if left is right or (left, right) in seen:
                continue
            seen.add((left, right))
            if isinstance(right, Var) and right not in rigid:
                if isinstance(left, App) or left in rigid or (left.type and not right.type):
                    left, right = turned(left, right)
            if isinstance(left, Var) and left not in rigid and not occurs(left, right, bindings):
                if left.type and left.type != right.type and (right.type or right in rigid):
                    return
                bindings[left] = right
            elif self._may_change(left) or self._may_change(right):
                hard.append((left, right))
            elif isinstance(left, Var) and left not in rigid:
                if self.exposes(resolved(right, bindings), left):
                    return
                hard.append((left, right))
            elif isinstance(left, App) and isinstance(right, App) and left.head is right.head:
                if len(left.args) != len(right.args):
                    return
                pending += zip(reversed(left.args), reversed(right.args), strict=True)
            else:
                return
        yield from self._solve_hard(hard, Given(bindings, given.assumed), rigid)

    def _solve_hard(self, hard: list[Pair], given: Given, rigid: Container[Term]) -> Iterator[Given]:
        for at, pair in enumerate(hard):
            left, right = [self.theory.normal(resolved(side, given.bindings)) for side in pair]
            sum = self.theory.sum_of(left) or self.theory.sum_of(right)
            cases: list[list[Pair]] | None = None
            if (left, right) != pair:
                cases = [[(left, right)]]
            elif left.ground and right.ground and not self.opaque:
                return
            elif self.theory.typed and left.type and right.type and left.type != right.type:
                return  # every equation keeps the type
            elif sum and sum.kind != "monoid":
                cases = self._linear(left, right, sum, rigid)
            elif (group := self.theory.group) and not sum and (group.heads(left) or group.heads(right)):
                cases = simplified(group, left, right, lambda each: isinstance(each, Var) and each not in rigid)
                cases = self._by_logarithms(group, left, right, rigid) if cases is None else cases
            elif self.theory.interpreted and not (self.opaque or rigid) and any(map(self._may_change, pair)):
                # With no cancellation, splitting a sum or a sequence is left to the unifier that attacks rest on.
                solutions = list(Unifier(self.theory).solutions([pair]))
                cases = [self._as_pairs(each.bindings, pair) for each in solutions]
                given = given.assuming(EQUAL(left, right)) if any(each.residue for each in solutions) else given
            if cases is not None:
                for case in cases:
                    yield from self.solve([*case, *hard[:at], *hard[at + 1 :]], given, rigid)
                return
        yield given.assuming(*map(EQUAL.of, hard))

    def _by_logarithms(
        self, group: PrimeGroup, left: Term, right: Term, rigid: Container[Term]
    ) -> list[list[Pair]] | None:
        """An unknown element that is also inside an exponent is a product of the other bases, to unknown exponents."""
        quotient = product([(group.element(left), Ratio.of()), (group.element(right), Ratio.of(-1))])
        unknown, *others = sorted(quotient, key=group.is_rigid)
        if not (isinstance(unknown, Var) and unknown not in rigid and group.is_invertible(quotient[unknown])):
            return None
        if not all(map(group.is_rigid, others)) or unknown in variables(others) or group.operators.neg.hidden:
            return None
        logarithms = [Var(f"log{at}", unknown.type and group.operators.one.type) for at in range(len(others))]
        value = group.element_term(dict(zip(others, map(group.exponent, logarithms), strict=True)))
        return [[(unknown, value), (left, right)]]

    def _as_pairs(self, bindings: Substitution, solved: Pair) -> list[Pair]:
        """A unifier as equations. The variables that it brings in keep their types only where types count."""
        own = variables(solved)
        values = [resolved(each, bindings) for each in own]
        names: Substitution = {
            each: Var(each.name) for each in variables(values) if each not in own and not self.theory.typed
        }
        return [(each, substitute(value, names)) for each, value in zip(own, values, strict=True)]

    def _linear(self, left: Term, right: Term, sum: Sum, rigid: Container[Term]) -> list[list[Pair]] | None:
        """The cases of an equation in xor or a group, each as simpler equations. None if it must be put off."""
        coefficients, total = self.theory.coefficients, self.theory.total
        difference = coefficients(total(coefficients(right, sum, -1, coefficients(left, sum)), sum), sum)
        unknowns = [each for each in difference if isinstance(each, Var) and each not in rigid]
        for unknown in unknowns:
            rest = {each: -difference[unknown] * times for each, times in difference.items() if each is not unknown}
            if abs(difference[unknown]) == 1 and unknown not in variables(rest):
                return [[(unknown, total(rest, sum))]]
        atoms = [each for each in difference if each not in unknowns]
        inside = {atom: {each for each in unknowns if self.exposes(atom, each)} for atom in atoms}
        whole = [atom for atom in atoms if len(inside[atom]) == len(unknowns)]
        largest = whole[:1] or [atom for atom in atoms if inside[atom]]
        is_bounded = len({each for atom in largest for each in inside[atom]}) == len(unknowns)
        if not (largest and is_bounded) or any(map(self._may_change, atoms)):
            return None if difference else [[]]
        assert sum.zero
        cases: list[list[Pair]] = []
        for at, chosen in enumerate(largest):
            for other in [each for each in atoms if each not in largest[: at + 1]]:
                merged = difference | {other: 0, chosen: difference[chosen] + difference[other]}
                cases.append([(chosen, other), (total(merged, sum), sum.zero)])
        return cases

    def _may_change(self, term: Term) -> bool:
        return isinstance(term, App) and term.head in self.interpreted

    def exposes(self, term: Term, unknown: Var) -> bool:
        """Whether the variable occurs in the term where nothing can cancel or erase it."""
        pending, seen = [term], {term}
        for part in pending:
            if isinstance(part, App) and part.mask & unknown.mask:
                lasting = self._survivors(part) if part.head in self.interpreted else part.args
                pending += [arg for arg in dict.fromkeys(lasting) if arg not in seen]
                seen.update(lasting)
        return unknown in seen

    def _survivors(self, term: App) -> tuple[Term, ...]:
        """The atoms of a sum that nothing cancels: each other summand has another free symbol, or is inside them."""
        if (group := self.theory.group) and group.is_element(term):
            powers = group.element(self.theory.normal(term))  # or an exponent, where its base is unlike the others
            heads = {each.head for each in powers if isinstance(each, App) and group.is_rigid(each)}
            exponents = [*map(group.exponent_term, powers.values())] if len(heads) == len(powers) else []
            return tuple([each for each in exponents if isinstance(each, Var)])
        sum = self.theory.sum_of(term)
        summands = [*self.theory.coefficients(self.theory.normal(term), sum)] if sum else []
        atoms, found = [each for each in summands if isinstance(each, App)], list[Term]()
        for atom in [] if any(map(self._may_change, atoms)) else atoms:
            is_alone = [each.head for each in atoms].count(atom.head) == 1
            if is_alone and all(self.exposes(atom, each) for each in summands if isinstance(each, Var)):
                found.append(atom)
        return tuple(found)
