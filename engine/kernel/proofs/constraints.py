"""Whether the disequalities and comparisons of a clause cannot hold, or imply another. A doubt answers no to both.

Comparisons of naturals are difference constraints, which fail just if their graph has a negative cycle.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product

from elench.engine.kernel.proofs.equations import Equations, replaced
from elench.engine.kernel.proofs.facts import (
    ANY,
    DIFFER,
    NO_MORE,
    NO_NUMBER,
    SUBTERM,
    Instantiation,
    arguments,
    as_fact,
    bundled,
)
from elench.engine.kernel.proofs.unification import Given
from elench.engine.terms.term import EQUAL, ZERO, App, Kind, Term, Var, offset_of, plus, variables


class Constraints:
    def __init__(self, equations: Equations) -> None:
        self.equations, self.theory = equations, equations.theory
        self.refuted, self.entails = cache(self._refuted), cache(self._entails)
        self._is_false, self._opened = cache(self._is_equality), cache(self._with_variables)

    def _with_variables(self, term: Term) -> Term:
        """The side of a disequality, with a variable for each of its universal ones."""
        if isinstance(term, Var):
            return term
        return (
            Var(term.head.name, term.type)
            if term.head.tag == ANY
            else term.head.of(tuple(map(self._opened, term.args)))
        )

    def _is_equality(self, differ: App) -> bool:
        """Whether some values of the universal variables make the two sides equal, whatever the others are."""
        left, right = (self.theory.normal(self._opened(side)) for side in differ.args)
        if left is right or self._opened(differ) is differ:
            return left is right
        # With the fact itself it is never empty, which is how the unifier knows to be exact.
        rigid: set[Term] = {differ, *variables([differ])}
        return any(not case.assumed for case in self.equations.equal([(right, left)], Given({}), rigid))

    def negations(self, fact: App) -> Iterator[Given]:
        """Cases that cover those in which the constraint is false."""
        left, right = fact.args[0], fact.args[-1]
        if fact.head is DIFFER:
            yield from self.equations.equal([(self._opened(right), self._opened(left))], Given({}))
        elif fact.head is NO_MORE:
            yield from (
                Given({}, (each,)) for each in (NO_NUMBER(left), NO_NUMBER(right), NO_MORE(plus(right, 1), left))
            )
        elif fact.head is NO_NUMBER:
            yield Given({}, (NO_MORE(ZERO(), left),))
        else:
            yield Given({}, (DIFFER(bundled([left]), bundled([right])),) if fact.head is EQUAL else ())

    def _entails(self, facts: tuple[App, ...], fact: App) -> bool:
        if fact in facts or (fact.head is SUBTERM and self.is_part(*fact.args)):
            return True
        return all(self._refuted_in(facts, case) for case in self.negations(fact))

    def is_part(self, part: Term, whole: Term) -> bool:
        is_free = (
            isinstance(whole, App) and whole.head.kind is Kind.CONSTRUCTOR and whole.head not in self.theory.interpreted
        )
        return part is whole or (
            is_free and isinstance(whole, App) and any(self.is_part(part, arg) for arg in whole.args)
        )

    def _refuted_in(self, facts: tuple[App, ...], case: Given) -> bool:
        """An equation that the case has put off still lets one of its sides stand for the other."""
        image, normal = Instantiation(case.bindings, (*facts, *case.assumed)).fact, self.equations.sums.normal
        facts = tuple(as_fact(normal(image(each))) for each in (*facts, *case.assumed))
        sides = (map(normal, each.args[::order]) for each in facts if each.head is EQUAL for order in (1, -1))
        others = (arguments(replaced(normal(bundled(facts)), {one: other})) for one, other in sides)
        return self.refuted(facts) or any(map(self.refuted, others))

    def _refuted(self, facts: tuple[App, ...]) -> bool:
        differs = tuple(fact for fact in facts if fact.head is DIFFER)
        if any(map(self._is_false, differs)):
            return True
        bounds: dict[tuple[Term, Term], int] = {(ZERO(), ZERO()): 0}  # (x, y) -> k when x - y <= k
        for fact in (each for each in facts if each.head is NO_MORE):
            (low, below), (high, above) = map(offset_of, fact.args)
            for key, bound in (((low, high), above - below), ((ZERO(), low), 0), ((ZERO(), high), 0)):
                bounds[key] = min(bound, bounds.get(key, bound))
        points = [*dict.fromkeys(point for pair in bounds for point in pair)]
        if any(isinstance(each, App) and each.head not in self.equations.loose.interpreted for each in points[1:]):
            return True  # it is no number
        if any(fact.head is NO_NUMBER and offset_of(fact.args[0])[0] in points for fact in facts):
            return True
        return self._has_no_solution(bounds, points, differs)

    def _has_no_solution(
        self, bounds: dict[tuple[Term, Term], int], points: list[Term], differs: tuple[App, ...]
    ) -> bool:
        for _ in range(len(differs) + 1):
            for middle, low, high in product(points, repeat=3):
                if (low, middle) in bounds and (middle, high) in bounds:
                    through = bounds[low, middle] + bounds[middle, high]
                    bounds[low, high] = min(through, bounds.get((low, high), through))
            if any(bounds.get((point, point), 0) < 0 for point in points):
                return True
            # A bound that a disequality keeps from being reached is one less.
            edges = [pair for pair, bound in bounds.items() if self._is_excluded(*pair, bound, differs)]
            if not edges:
                break
            bounds |= {pair: bounds[pair] - 1 for pair in edges}
        return False

    def _is_excluded(self, low: Term, high: Term, gap: int, differs: tuple[App, ...]) -> bool:
        about = tuple(each for each in differs if each.mask & (low.mask | high.mask))
        edge = plus(low, max(-gap, 0)), plus(high, max(gap, 0))
        cases = self.equations.loose.solve([edge], Given({}))
        return bool(about) and low is not high and all(self._refuted_in(about, case) for case in cases)
