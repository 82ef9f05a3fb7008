"""A group of prime order, with its field of exponents (after Dougherty and Guttman 2012).

Every message is read in two ways. As an *exponent* it is a rational function of atoms, and as an *element* it is a
product of bases, each to the power of an exponent. A message that no operator of the field heads is an atom, and one
that no operator of the group heads is a base. The inverse of nought is nought.

A normal form is that value, written out again in a fixed order. Since a variable may be nought, an inverse stays as
it is, like an atom, unless what it inverts is sure not to be.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple, TypeAlias

from elench.engine.source import InputError, Position
from elench.engine.terms.order import SortKey, StructuralOrder
from elench.engine.terms.ratios import Monomial, Ratio
from elench.engine.terms.term import App, Kind, Symbol, Term, Undecided

MOST_FACTORS = 2000  # in an exponent that is multiplied out, or an element. A number counts its binary digits
MOST_ATOMS = 100  # different ones in an exponent, and bases in an element. The time to add one grows with their square
Element: TypeAlias = dict[Term, Ratio]  # no exponent is nought


class Oversized(Undecided):
    """A normal form would be past `MOST_FACTORS` or `MOST_ATOMS`."""


@contextmanager
def located(position: Position | None) -> Iterator[None]:
    """Make `Oversized` an error in the input, at this place."""
    try:
        yield
    except Oversized as refusal:
        raise InputError(str(refusal), position, "put a part of it under a hash, or give it fewer factors") from None


class Operators(NamedTuple):
    """The symbol for each operation. One that the model lacks is private and hidden.

    `inverse` is that of an element. With `scalar_first`, as on elliptic curves, `exp` takes the base last.
    """

    exp: Symbol
    mul: Symbol
    identity: Symbol
    inverse: Symbol
    add: Symbol
    neg: Symbol
    nought: Symbol
    times: Symbol
    inv: Symbol
    one: Symbol
    scalar_first: bool = False

    @property
    def of_elements(self) -> tuple[Symbol, ...]:
        return self.exp, self.mul, self.identity, self.inverse

    @property
    def of_exponents(self) -> tuple[Symbol, ...]:
        return self.add, self.neg, self.nought, self.times, self.inv, self.one

    def raised(self, base: Term, exponent: Term) -> App:
        return self.exp(exponent, base) if self.scalar_first else self.exp(base, exponent)


def lacking(name: str, arity: int, type: str | None) -> Symbol:
    """Stands for an operator that the model does not have."""
    return Symbol(name, Kind.CONSTRUCTOR, (None,) * arity, type, private=True, hidden=True, tag="lacking")


class PrimeGroup:
    """The values of terms whose atoms and bases are normal, and the normal forms of values.

    A term `is_rigid` if each of its instances is an atom and a base.
    """

    def __init__(self, operators: Operators, order: StructuralOrder, is_rigid: Callable[[Term], bool]) -> None:
        self.operators, self.order, self.is_rigid = operators, order, is_rigid
        self.symbols = frozenset([*operators.of_elements, *operators.of_exponents])
        self._exponents: dict[Term, Ratio] = {}
        self._elements: dict[Term, Element] = {}

    def normal(self, term: App) -> Term:
        if term.head in self.operators.of_elements:
            return self.element_term(self.element(term))
        return self.exponent_term(self.exponent(term))

    def heads(self, term: Term) -> bool:
        return isinstance(term, App) and term.head in self.symbols

    def is_element(self, term: Term) -> bool:
        return isinstance(term, App) and term.head in self.operators.of_elements

    def is_exponent(self, term: Term) -> bool:
        return isinstance(term, App) and term.head in self.operators.of_exponents

    # Values

    def exponent(self, term: Term) -> Ratio:
        if term not in self._exponents:
            self._exponents[term] = _bounded(self._exponent(term))
        return self._exponents[term]

    def _exponent(self, term: Term) -> Ratio:
        if not isinstance(term, App) or not self.is_exponent(term):
            return Ratio.of(1, {term: 1})
        head, its, values = term.head, self.operators, [*map(self.exponent, term.args)]
        if head is its.inv and values[0] and not self.is_invertible(values[0]):
            return Ratio.of(1, {head(self.exponent_term(values[0])): 1})
        if head is its.inv or head is its.neg:
            return Ratio.of() / values[0] if head is its.inv else -values[0]
        if head is its.add or head is its.times:
            return reduce(lambda one, two: _bounded(one + two if head is its.add else one * two), values)
        return Ratio.of(head is its.one)

    def is_invertible(self, value: Ratio) -> bool:
        """Whether no instance of the exponent is nought. Where nothing subtracts, no message is."""
        if len(value.above) == 1 and self.operators.neg.hidden and self.operators.nought.hidden:
            return True
        is_fixed = len(value.above) == 1 or all(atom.ground for atom in value.atoms)
        return bool(value) and is_fixed and all(map(self.is_rigid, value.atoms))

    def element(self, term: Term) -> Element:
        if term not in self._elements:
            self._elements[term] = self._element(term)
        return self._elements[term]

    def _element(self, term: Term) -> Element:
        its = self.operators
        if not isinstance(term, App) or not self.is_element(term):
            return {term: Ratio.of()}
        if term.head is its.exp:
            base, exponent = term.args[:: -1 if its.scalar_first else 1]
            return product([(self.element(base), self.exponent(exponent))])
        return product((self.element(arg), Ratio.of(-1 if term.head is its.inverse else 1)) for arg in term.args)

    # Normal forms

    def exponent_term(self, value: Ratio) -> Term:
        its = self.operators
        above, below = (sorted(value.monomials(each), key=self._key) for each in (_bounded(value).above, value.below))
        sign = 1 if below[0].coefficient > 0 else -1
        top, bottom = (
            _joined(its.add, [self._monomial(sign * count, powers.items()) for count, powers in each], its.nought)
            for each in (above, below)
        )
        term = top if bottom is its.one() else its.inv(bottom) if top is its.one() else its.times(top, its.inv(bottom))
        self._exponents[term] = value
        return term

    def _key(self, monomial: Monomial) -> tuple[int, list[tuple[SortKey, int]]]:
        return sum(monomial.powers.values()), sorted((self.order(atom), n) for atom, n in monomial.powers.items())

    def _monomial(self, count: int, powers: Iterable[tuple[Term, int]]) -> Term:
        its = self.operators
        atoms = sorted([atom for atom, power in powers for _ in range(power)], key=self.order)
        whole = _joined(its.times, [self._number(abs(count))] * (abs(count) > 1) + atoms, its.one)
        return whole if count > 0 else its.neg(whole)

    def _number(self, count: int) -> Term:
        its, one = self.operators, self.operators.one()
        if count < 4 or count % 2:
            return its.add(one, self._number(count - 1)) if count > 1 else one
        return its.times(self._number(2), self._number(count // 2))

    def element_term(self, value: Element) -> Term:
        its = self.operators
        if sum(_factors(each) for each in value.values()) > MOST_FACTORS:
            raise Oversized(f"a product has more than {MOST_FACTORS:,} factors once it is multiplied out")
        powers = [(base, self.exponent_term(value[base])) for base in sorted(value, key=self.order)]
        term = _joined(
            its.mul, [base if to is its.one() else its.raised(base, to) for base, to in powers], its.identity
        )
        self._elements[term] = value
        return term


def product(powers: Iterable[tuple[Element, Ratio]]) -> Element:
    """The product of some elements, each to a power."""
    found: Element = {}
    for element, power in powers:
        for base, exponent in element.items():
            found[base] = _bounded(found[base] + exponent * power if base in found else exponent * power)
    if len(found) > MOST_ATOMS:
        raise Oversized(f"a product has more than {MOST_ATOMS} different bases")
    return {base: exponent for base, exponent in found.items() if exponent}


def _joined(operator: Symbol, terms: list[Term], unit: Symbol) -> Term:
    return reduce(lambda rest, term: operator(term, rest), terms[::-1]) if terms else unit()


def _factors(value: Ratio) -> int:
    parts = (each for polynomial in (value.above, value.below) for each in polynomial.terms())
    return sum(int(sum(powers)) + int(count).bit_length() - 1 for powers, count in parts)


def _bounded(value: Ratio) -> Ratio:
    if len(value.atoms) > MOST_ATOMS:
        raise Oversized(f"an exponent has more than {MOST_ATOMS} different factors")
    if len(value.above) + len(value.below) > MOST_FACTORS or _factors(value) > MOST_FACTORS:
        raise Oversized(f"an exponent has more than {MOST_FACTORS:,} factors once it is multiplied out")
    return value
