"""What elimination needs of polynomials and their quotients: one ring for several, coefficients, and substitution."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from flint import fmpz_mpoly, fmpz_mpoly_ctx

from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term

Polynomial: TypeAlias = fmpz_mpoly
_LINE = fmpz_mpoly_ctx.get(("x", 1))


class Ring:
    """The polynomials in the atoms of some quotients, which are numbered. Those in `first` get the lowest numbers."""

    def __init__(self, values: Iterable[Ratio], first: Iterable[Term] = ()) -> None:
        self.atoms = tuple(dict.fromkeys([*first, *(atom for value in values for atom in value.atoms)]))
        self.numbers = {atom: number for number, atom in enumerate(self.atoms)}
        self.context = fmpz_mpoly_ctx.get(("x", len(self.atoms)))
        self._generators = self.context.gens()

    def parts(self, value: Ratio) -> tuple[Polynomial, Polynomial]:
        """The numerator and the denominator."""
        images = [self._generators[self.numbers[atom]] for atom in value.atoms]
        return value.above.compose(*images, ctx=self.context), value.below.compose(*images, ctx=self.context)

    def ratio(self, above: Polynomial, below: Polynomial | None = None) -> Ratio:
        return Ratio(self.atoms, above, self.context.constant(1) if below is None else below)


def symbol(atom: Term) -> Ratio:
    return Ratio((atom,), _LINE.gen(0), _LINE.constant(1))


def inner_product(pairs: Sequence[tuple[Ratio, Ratio]]) -> Ratio:
    """The sum of some products, worked out in one ring."""
    ring = Ring(each for pair in pairs for each in pair)
    above, below = ring.context.constant(0), ring.context.constant(1)
    for one, other in pairs:
        (top, bottom), (its_top, its_bottom) = ring.parts(one), ring.parts(other)
        common = below.gcd(bottom := bottom * its_bottom)
        above, below = above * (bottom / common) + top * its_top * (below / common), below * (bottom / common)
    return ring.ratio(above, below)


def degrees(polynomial: Polynomial) -> dict[int, int]:
    """The degree in each variable that occurs."""
    return {number: int(degree) for number, degree in enumerate(polynomial.degrees()) if degree} if polynomial else {}


def irreducible(polynomial: Polynomial) -> Iterator[tuple[Polynomial, dict[int, int]]]:
    """The distinct factors, with their degrees. Most are plain to see, and to factor in many variables is slow."""
    if polynomial.is_constant():
        return
    monomial = polynomial.term_content()
    if not monomial.is_constant():
        yield from ((polynomial.context().gen(number), {number: 1}) for number in degrees(monomial))
    pending = [polynomial / monomial]
    for rest in (each for each in pending if not each.is_constant()):
        its = degrees(rest)
        linear = next((number for number, degree in its.items() if degree == 1), None)
        if linear is None:
            yield from ((factor, degrees(factor)) for factor, _ in rest.factor()[1])
        elif (content := rest.derivative(linear).gcd(rest)).is_constant():
            yield (rest if rest.leading_coefficient() > 0 else -rest), its
        else:
            pending += [content, rest / content]


def coefficients(polynomial: Polynomial, number: int) -> list[Polynomial]:
    """Those of the powers of one variable, from the constant one up."""
    variable, found = polynomial.context().gen(number), []
    while not polynomial.is_zero():
        found.append(polynomial.subs({number: 0}))
        polynomial = (polynomial - found[-1]) / variable
    return found


def cleared(parts: Sequence[Polynomial], above: Polynomial, below: Polynomial, degree: int) -> Polynomial:
    """The polynomial with these coefficients, at above / below, times below to the power of `degree`."""
    terms = (part * above**power * below ** (degree - power) for power, part in enumerate(parts))
    return sum(terms, above.context().constant(0))


def remainder(polynomial: Polynomial, divisor: Polynomial, number: int) -> Polynomial:
    """Of a multiple of the polynomial, after division as polynomials in one variable."""
    variable, parts = divisor.context().gen(number), coefficients(divisor, number)
    while len(own := coefficients(polynomial, number)) >= len(parts):
        polynomial = polynomial * parts[-1] - divisor * own[-1] * variable ** (len(own) - len(parts))
    return polynomial


def substituted(value: Ratio, atom: Term, by: Ratio) -> Ratio:
    """The quotient with another in place of an atom. Raises `ZeroDivisionError` where it has a pole."""
    if atom not in value.atoms:
        return value
    ring = Ring([value, by])
    top, bottom = (coefficients(each, ring.numbers[atom]) for each in ring.parts(value))
    above, below = (cleared(each, *ring.parts(by), max(len(top), len(bottom)) - 1) for each in (top, bottom))
    if below.is_zero():
        raise ZeroDivisionError
    return ring.ratio(above, below)


def evaluated(value: Ratio, value_of: Callable[[Term], Ratio]) -> Ratio:
    """The quotient with all its atoms replaced at once. Raises `ZeroDivisionError` where it has a pole."""
    values = {atom: value_of(atom) for atom in value.atoms}
    if not values:
        return value
    ring = Ring(values.values())
    images = [ring.parts(each) for each in values.values()]
    highest = [max(pair) for pair in zip(value.above.degrees(), value.below.degrees(), strict=True)]
    sides = []
    for polynomial in value.above, value.below:
        total = ring.context.constant(0)
        for powers, count in polynomial.terms():
            term = ring.context.constant(count)
            for (above, below), power, most in zip(images, powers, highest, strict=True):
                term *= above**power * below ** (most - power)
            total += term
        sides.append(total)
    if sides[1].is_zero():
        raise ZeroDivisionError
    return ring.ratio(*sides)
