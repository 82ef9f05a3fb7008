"""Normal forms for equations that keep only some laws of a prime group, where rewrite rules would not stop.

Powers of one base are collected inward, a power of a product is spread outward, and a power of a power is flattened or
sorted. Each step follows from the equations as written. Equal terms may still get different forms, so the operators are
doubtful, and only the theory's cover can tell two terms apart.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from elench.engine.terms.fragments import Fragment
from elench.engine.terms.normal_forms import NormalForms
from elench.engine.terms.prime_group import Operators, PrimeGroup
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import App, Term


class _Ring(PrimeGroup):
    """Exponents whose atoms may be equal though their forms differ, so that only the cover knows what is not nought."""

    def __init__(self, operators: Operators, theory: NormalForms) -> None:
        super().__init__(operators, theory.order, theory.is_rigid)
        self.theory = theory

    def is_invertible(self, value: Ratio) -> bool:
        cover, term = self.theory.cover, self.exponent_term(value)
        return bool(cover and term.ground and cover.are_apart(cover.normal(term), self.operators.nought()))


class PartialGroup:
    def __init__(self, fragment: Fragment, theory: NormalForms) -> None:
        self.fragment, self.theory, self.its = fragment, theory, (its := fragment.operators)
        self.ring = _Ring(its, theory)
        self.symbols = {its.exp, *(fragment.sums.keys() & {its.mul}), *(its.of_exponents if fragment.is_ring else ())}
        self.symbols |= {its.inverse} if fragment.is_group(its.mul) else set()

    def normal(self, term: App) -> Term:
        if term.head is self.its.exp:
            return self._power(*term.args[:: -1 if self.its.scalar_first else 1])
        return self.ring.normal(term) if self.ring.is_exponent(term) else self._product(term)

    def _raised(self, base: Term, exponent: Term) -> Term:
        return self.theory.apply(self.its.exp, self.its.raised(base, exponent).args)

    def _parts(self, term: Term) -> tuple[Term, ...]:
        """The base and the exponent of a power, and nothing for any other term."""
        is_power = isinstance(term, App) and term.head is self.its.exp
        return term.args[:: -1 if self.its.scalar_first else 1] if is_power and isinstance(term, App) else ()

    def _power(self, base: Term, exponent: Term) -> Term:
        its, has, theory, sums = self.its, self.fragment.has, self.theory, self.fragment.sums
        cancels = self.fragment.is_group(its.mul)
        if exponent is its.one() and has("one", base):
            return base
        if exponent is its.nought() and (has("nought") or (cancels and its.add in sums and has("sum", base))):
            return its.identity()
        if base is its.identity() and (has("identity") or (cancels and has("product"))):
            return base
        if has("product") and its.mul in sums and base is not its.identity():
            if (factors := theory.coefficients(base, sums[its.mul])) != {base: 1}:
                powers = [(self._raised(each, exponent), count) for each, count in factors.items()]
                return self._multiplied(powers)
        if parts := self._parts(base):
            if has("power", parts[0]) and its.times in sums:
                return self._raised(parts[0], theory.apply(its.times, (parts[1], exponent)))
            if has("commuting", parts[0]) and theory.order(exponent) < theory.order(parts[1]):
                return self._raised(self._raised(parts[0], exponent), parts[1])
        return its.raised(base, exponent)

    def _multiplied(self, factors: list[tuple[Term, int]]) -> Term:
        sum, counts = self.fragment.sums[self.its.mul], dict[Term, int]()
        for factor, count in factors:
            self.theory.coefficients(factor, sum, count, counts)
        return self._product(self.theory.total(counts, sum))

    def _product(self, term: Term) -> Term:
        its, theory, sum = self.its, self.theory, self.fragment.sums[self.its.mul]
        counts = theory.coefficients(whole := theory.total(theory.coefficients(term, sum), sum), sum)
        met: dict[Term, tuple[Term, Term]] = {}  # for each base, a factor that is a power of it, and the exponent
        for factor, count in counts.items() if its.add in self.fragment.sums else ():
            for base, exponent in self._as_powers(factor) if count > 0 or self.fragment.is_group(its.add) else ():
                other, more = met.setdefault(base, (factor, exponent))
                summands = [exponent if count > 0 else theory.apply(its.neg, (exponent,))] * abs(count)
                if count != 1 or other is not factor:
                    summands += [more] * (other is not factor)
                    power = self._raised(base, reduce(lambda one, two: theory.apply(its.add, (one, two)), summands))
                    return self._multiplied([(power, 1), *(e for e in counts.items() if e[0] not in (factor, other))])
        return whole

    def _as_powers(self, factor: Term) -> Iterator[tuple[Term, Term]]:
        """The ways to write a factor as a power of a base whose exponents add."""
        has, ways = self.fragment.has, [parts] if (parts := self._parts(factor)) else []
        if parts and (inner := self._parts(parts[0])) and has("commuting", inner[0]):
            ways.append((self._raised(inner[0], parts[1]), inner[1]))
        elif not parts and has("one", factor):
            ways.append((factor, self.its.one()))
        return ((base, exponent) for base, exponent in ways if has("sum", base))
