"""Write exponents and products of powers as short recipes, with only the operators that the model has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from elench.engine.kernel.schedule import own_name
from elench.engine.provers.planning.exponents.polynomials import Polynomial
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.ratios import Monomial, Ratio
from elench.engine.terms.term import Symbol, Term

MOST_REPEATS = 64  # of one summand or factor, where nothing multiplies exponents


class Lacking(Exception):
    """The recipe would need an operator that the model does not have."""


class Formulas:
    """Recipes for values, given one for each atom. Each method may raise `Lacking`."""

    def __init__(self, operators: Operators, recipe_of: Callable[[Term], Term]) -> None:
        self.operators, self.recipe_of = operators, recipe_of

    # Exponents

    def exponent(self, value: Ratio) -> Term:
        """Factored, as in (s1 - s2) / (e1 - e2)."""
        its = self.operators
        if not value:
            return self._unit(its.nought, its.add, its.neg)
        if not is_public(its.times):
            return self._sum(self._whole(value))
        (count, above), (divisor, below) = self._factored(value, value.above), self._factored(value, value.below)
        is_negative = (count < 0) != (divisor < 0)
        for factors in above, below:
            for at, factor in enumerate(factors):
                if is_negative and any(each.coefficient < 0 for each in factor):
                    factors[at], is_negative = [Monomial(-times, powers) for times, powers in factor], False
        top, bottom = (
            [*self._numbers(abs(number)), *map(self._sum, factors)]
            for number, factors in ((count, above), (divisor, below))
        )
        whole = self._times([*top, *([_applied(its.inv, self._times(bottom))] if bottom else [])])
        return _applied(its.neg, whole) if is_negative else whole

    @staticmethod
    def _factored(value: Ratio, polynomial: Polynomial) -> tuple[int, list[list[Monomial]]]:
        count, factors = polynomial.factor()
        return int(count), [value.monomials(factor) for factor, power in factors for _ in range(power)]

    @staticmethod
    def _whole(value: Ratio) -> list[Monomial]:
        """The monomials of a polynomial."""
        (sign, powers), *others = value.monomials(value.below)
        if powers or others or abs(sign) != 1:
            raise Lacking
        return [Monomial(sign * count, powers) for count, powers in value.monomials(value.above)]

    def _sum(self, monomials: Sequence[Monomial]) -> Term:
        its, summands = self.operators, []
        for count, powers in sorted(monomials, key=lambda each: each.coefficient < 0):
            factors = [self.recipe_of(atom) for atom, power in powers.items() for _ in range(power)]
            if is_public(its.times):
                terms = [self._times([*self._numbers(abs(count)), *factors])]
            else:
                terms = _repeated(self._times(factors), abs(count))
            summands += [each if count > 0 else _applied(its.neg, each) for each in terms]
        return _joined(its.add, summands)

    def _numbers(self, count: int) -> list[Term]:
        """Factors whose product is a positive number."""
        if count > 2 and count % 2 == 0:
            return [*self._numbers(2), *self._numbers(count // 2)]
        if count == 1:
            return []
        return [_applied(self.operators.add, self._times(self._numbers(count - 1)), self._times([]))]

    def _times(self, factors: Sequence[Term]) -> Term:
        its = self.operators
        return _joined(its.times, factors) if factors else self._unit(its.one, its.times, its.inv)

    @staticmethod
    def _unit(unit: Symbol, operator: Symbol, inverse: Symbol) -> Term:
        name = own_name(0, unit.type)
        return unit() if is_public(unit) else _applied(operator, name, _applied(inverse, name))

    # Elements

    def element(self, powers: Iterable[tuple[Term, Ratio]]) -> Term:
        """The product of some recipes, each to a power. Divisors come last."""
        its = self.operators
        ordered = sorted(powers, key=lambda each: _is_negative(each[1]))
        factors = [self._power(base, power) for base, power in ordered if power]
        if factors:
            return _joined(its.mul, factors)
        if is_public(its.identity) or is_public(its.inverse):
            return self._unit(its.identity, its.mul, its.inverse)
        return self._raised(own_name(0, its.identity.type), self.exponent(Ratio.of(0)))

    def _power(self, base: Term, power: Ratio) -> Term:
        its = self.operators
        if not power - Ratio.of():
            return base
        if _is_negative(power) and is_public(its.inverse):
            return its.inverse(self._power(base, -power))
        try:
            return self._raised(base, self.exponent(power))
        except Lacking:
            return _joined(its.mul, [each for term in self._whole(power) for each in self._tower(base, term)])

    def _tower(self, base: Term, monomial: Monomial) -> list[Term]:
        """Factors whose product is the base to the power of a monomial, with no product of exponents."""
        its, count = self.operators, monomial.coefficient
        exponents = [self.recipe_of(atom) for atom, power in monomial.powers.items() for _ in range(power)]
        if count < 0 and exponents and not is_public(its.inverse):
            exponents[0], count = _applied(its.neg, exponents[0]), -count
        whole = reduce(self._raised, exponents, base)
        return _repeated(whole if count > 0 else _applied(its.inverse, whole), abs(count))

    def _raised(self, base: Term, exponent: Term) -> Term:
        if not is_public(self.operators.exp):
            raise Lacking
        return self.operators.raised(base, exponent)


def _is_negative(value: Ratio) -> bool:
    signs = {count > 0 for count in value.above.coeffs()}, {count > 0 for count in value.below.coeffs()}
    return signs in (({False}, {True}), ({True}, {False}))


def _applied(operator: Symbol, *args: Term) -> Term:
    if not is_public(operator):
        raise Lacking
    return operator(*args)


def _joined(operator: Symbol, terms: Sequence[Term]) -> Term:
    return reduce(lambda rest, term: _applied(operator, rest, term), terms)


def _repeated(term: Term, count: int) -> list[Term]:
    if count > MOST_REPEATS:
        raise Lacking
    return [term] * count
