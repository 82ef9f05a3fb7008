"""Solve polynomial equations whose unknowns must lie in a tower of fields.

Each atom and each unknown has a *level*. An unknown stands for a rational function of the atoms of its level and
below: what the attacker knows when it must pick that exponent. Three steps are repeated.

- *Compare coefficients.* No unknown of an equation may depend on an atom above them all, so the coefficient of each
  power of that atom is nought.
- *Eliminate.* An equation that is linear in an unknown of its top level, with a coefficient that is not nought, gives
  that unknown in terms of what it may depend on.
- *Split.* A factor of an equation, or such a coefficient, either is nought or is not.

The steps lose no solution. Where none applies, `doubt` says so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from elench.engine.provers.planning.exponents.polynomials import (
    Polynomial,
    Ring,
    cleared,
    coefficients,
    degrees,
    irreducible,
)
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, Undecided

SECRET = 1_000_000  # the level of an atom that the attacker never knows, and of an unknown that may depend on any
EFFORT = 240_000  # roughly, the monomials that may be handled in solving one system: a few seconds


class Exhausted(Undecided):
    """The equations have too many cases, or too many terms."""


class Effort:
    """What is `left` for some eliminations. It is counted, not timed, so that a search can be repeated."""

    def __init__(self, left: int = EFFORT) -> None:
        self.left = left

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise Exhausted("the equations on the attacker's exponents are too large to solve")


class Solution(NamedTuple):
    """Some unknowns in terms of the others, which may be anything that keeps the `nonzero` from being nought."""

    values: dict[Term, Ratio]
    nonzero: list[Ratio]


@dataclass(slots=True)
class _Factor:
    """An irreducible polynomial with an unknown in it. `top` is the highest level of those."""

    polynomial: Polynomial
    degrees: dict[int, int] = field(compare=False)
    top: int = field(compare=False)
    slopes: dict[int, list[_Factor]] = field(compare=False, default_factory=dict)  # factored as they are needed


_Equation: TypeAlias = tuple[_Factor, ...]  # one of them is nought


class _Case(NamedTuple):
    equations: list[_Equation]
    nonzero: list[_Factor]
    solved: tuple[tuple[int, Polynomial, Polynomial], ...]  # each unknown, in terms of those that were then left


class _Contradiction(Exception):
    pass


class Elimination:
    """That each of `equations` is nought, and none of `nonzero`. The first `unknowns` are solved for first."""

    def __init__(
        self,
        equations: Sequence[Ratio],
        nonzero: Sequence[Ratio],
        unknowns: Mapping[Term, int],
        levels: Mapping[Term, int],
        effort: Effort | None = None,
    ) -> None:
        self.equations, self.nonzero = equations, nonzero
        occurring = {atom for value in (*equations, *nonzero) for atom in value.atoms}
        first = [each for each in unknowns if each in occurring]
        self.ring = Ring([*equations, *nonzero], first)
        self._unknowns = len(first)
        self._levels = [unknowns[atom] if atom in unknowns else levels.get(atom, SECRET) for atom in self.ring.atoms]
        self._effort, self._weight = effort or Effort(), 1 + len(self.ring.atoms) // 50
        self.doubt: str | None = None

    def solutions(self) -> Iterator[Solution]:
        """Families that hold every solution, unless there is a `doubt` afterwards. Raises `Exhausted`."""
        equations, nonzero = ([*map(self.ring.parts, each)] for each in (self.equations, self.nonzero))
        conditions = [*(part for pair in nonzero for part in pair), *(below for _, below in equations)]
        return self._assuming(_Case([], [], ()), [above for above, _ in equations], conditions)

    def _assuming(self, case: _Case, noughts: list[Polynomial], nonzero: list[Polynomial]) -> Iterator[Solution]:
        try:
            case = self._extended(case, noughts, nonzero)
            while pivot := self._pivot(case):
                case = self._eliminated(case, *pivot)
        except _Contradiction:
            return
        if not case.equations:
            yield self._solution(case)
        elif (splitter := self._splitter(case)) is not None:
            yield from self._assuming(case, [splitter], [])
            yield from self._assuming(case, [], [splitter])
        else:
            self.doubt = "an equation is not linear in any exponent that the attacker picks last"
            factor = case.equations[0][0]
            unknown = self.ring.context.gen(self._last(factor)[0])
            for guess in 0, 1:
                yield from self._assuming(case, [unknown - guess], [])

    # Comparing coefficients

    def _factors(self, polynomial: Polynomial) -> list[_Factor]:
        """Those that can be nought: an irreducible one with a single unknown has a root only if it is linear."""
        self._effort.spend(self._weight * (10 + len(polynomial)))
        found = []
        for factor, its in irreducible(polynomial):
            unknowns = [number for number in its if number < self._unknowns]
            if len(unknowns) > 1 or (unknowns and its[unknowns[0]] == 1):
                found.append(_Factor(factor, its, max(self._levels[number] for number in unknowns)))
        return found

    def _compared(self, factor: _Factor) -> list[Polynomial]:
        """The coefficients of the atoms on which its unknowns may not depend."""
        parts = [factor.polynomial]
        for number in factor.degrees:
            if self._levels[number] > factor.top:
                parts = [each for part in parts for each in coefficients(part, number) if not each.is_zero()]
        return parts

    def _extended(self, case: _Case, noughts: Iterable[Polynomial], others: Iterable[Polynomial]) -> _Case:
        nonzero = list(case.nonzero)
        for polynomial in others:
            if polynomial.is_zero():
                raise _Contradiction
            nonzero += [each for each in self._factors(polynomial) if each not in nonzero]
        pending = [*case.equations, *(tuple(self._factors(each)) for each in noughts if not each.is_zero())]
        equations: list[_Equation] = []
        for factors in pending:
            left = tuple(each for each in factors if each not in nonzero)
            if not left:
                raise _Contradiction
            if len(left) == 1 and len(parts := self._compared(left[0])) > 1:
                pending += [tuple(self._factors(part)) for part in parts]
            elif left not in equations:
                equations.append(left)
        return _Case(equations, nonzero, case.solved)

    # Eliminating

    def _last(self, factor: _Factor) -> list[int]:
        return [number for number in factor.degrees if number < self._unknowns and self._levels[number] == factor.top]

    def _slopes(self, case: _Case) -> Iterator[tuple[_Factor, int, list[_Factor]]]:
        """Each unknown that an equation could be solved for, with the factors of its coefficient that may be nought."""
        single = [factors[0] for factors in case.equations if len(factors) == 1]
        for factor in sorted(single, key=lambda each: len(each.polynomial)):
            for number in self._last(factor):
                if factor.degrees[number] == 1:
                    if number not in factor.slopes:
                        factor.slopes[number] = self._factors(factor.polynomial.derivative(number))
                    yield factor, number, [each for each in factor.slopes[number] if each not in case.nonzero]

    def _pivot(self, case: _Case) -> tuple[_Factor, int] | None:
        return next(((factor, number) for factor, number, doubtful in self._slopes(case) if not doubtful), None)

    def _eliminated(self, case: _Case, pivot: _Factor, number: int) -> _Case:
        rest, slope = coefficients(pivot.polynomial, number)

        def changed(factor: _Factor) -> Polynomial:
            if number not in factor.degrees:
                return factor.polynomial
            return self._cleared(coefficients(factor.polynomial, number), -rest, slope, factor.degrees[number])

        equations, noughts = [], []
        for factors in case.equations:
            if any(number in each.degrees for each in factors):
                noughts.append(self.ring.context.constant(1))
                for each in factors:
                    noughts[-1] *= changed(each)
            else:
                equations.append(factors)
        kept = [each for each in case.nonzero if number not in each.degrees]
        others = [changed(each) for each in case.nonzero if number in each.degrees]
        return self._extended(_Case(equations, kept, (*case.solved, (number, -rest, slope))), noughts, others)

    def _cleared(self, parts: list[Polynomial], above: Polynomial, below: Polynomial, degree: int) -> Polynomial:
        most = sum(len(part) * len(above) ** at * len(below) ** (degree - at) for at, part in enumerate(parts))
        self._effort.spend(self._weight * (10 + most // 8))
        return cleared(parts, above, below, degree)

    # Splitting

    def _splitter(self, case: _Case) -> Polynomial | None:
        """Of the factors on which to split, the shortest, and then the one that settles the most."""
        found = [each for factors in case.equations if len(factors) > 1 for each in factors]
        found += [each for _, _, doubtful in self._slopes(case) for each in doubtful]
        counts = Counter(tuple(each.degrees) for each in found)
        best = min(found, key=lambda each: (len(each.polynomial), -counts[tuple(each.degrees)]), default=None)
        return best.polynomial if best else None

    def _solution(self, case: _Case) -> Solution:
        values: dict[int, tuple[Polynomial, Polynomial]] = {}
        for number, above, below in reversed(case.solved):
            for later in values.keys() & {*degrees(above), *degrees(below)}:
                top, bottom = coefficients(above, later), coefficients(below, later)
                degree = max(len(top), len(bottom)) - 1
                above, below = (self._cleared(each, *values[later], degree) for each in (top, bottom))
            common = above.gcd(below)
            values[number] = above / common, below / common
        ratios = {self.ring.atoms[number]: self.ring.ratio(*parts) for number, parts in values.items()}
        return Solution(ratios, [self.ring.ratio(each.polynomial) for each in case.nonzero])
