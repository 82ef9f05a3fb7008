"""Exponents as values: the rational functions, over the rationals, in some terms that are called *atoms*."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import starmap
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from elench.engine.terms.term import Term

if TYPE_CHECKING:
    from flint import fmpz_mpoly, fmpz_mpoly_ctx

Powers: TypeAlias = Mapping[Term, int]


class Monomial(NamedTuple):
    coefficient: int
    powers: Powers


@cache
def _ring(atoms: int) -> fmpz_mpoly_ctx:
    from flint import fmpz_mpoly_ctx  # only a model with exponents needs it

    return fmpz_mpoly_ctx.get(("x", atoms))


def _moved(polynomial: fmpz_mpoly, atoms: tuple[Term, ...], others: tuple[Term, ...]) -> fmpz_mpoly:
    """A polynomial in some atoms, as one in the others. Flint's own projection does not permute within one ring."""
    if atoms == others:
        return polynomial
    terms = ((dict(zip(atoms, powers, strict=True)), count) for powers, count in polynomial.terms())
    return _ring(len(others)).from_dict({tuple([its.get(each, 0) for each in others]): count for its, count in terms})


class Ratio:
    """A quotient of two polynomials with no common factor, whose variables are the `atoms`. It is true unless zero."""

    def __init__(self, atoms: tuple[Term, ...], above: fmpz_mpoly, below: fmpz_mpoly) -> None:
        common = above.gcd(below)
        above, below = above / common, below / common
        degrees = zip(atoms, above.degrees(), below.degrees(), strict=True)
        self.atoms = tuple([atom for atom, *each in degrees if max(each) > 0])
        self.above, self.below = _moved(above, atoms, self.atoms), _moved(below, atoms, self.atoms)

    @staticmethod
    def of(count: int = 1, powers: Powers = MappingProxyType({})) -> Ratio:
        """A monomial, whose powers may be negative."""
        ring = _ring(len(powers))
        above, below = (tuple([max(sign * each, 0) for each in powers.values()]) for sign in (1, -1))
        return Ratio(tuple(powers), ring.from_dict({above: count}), ring.from_dict({below: 1}))

    @staticmethod
    def total(monomials: Iterable[tuple[int, Powers]]) -> Ratio:
        return sum(starmap(Ratio.of, monomials), Ratio.of(0))

    def _beside(self, other: Ratio) -> tuple[tuple[Term, ...], list[fmpz_mpoly]]:
        """The atoms of both, and the four polynomials in those."""
        atoms = tuple(dict.fromkeys([*self.atoms, *other.atoms]))
        return atoms, [_moved(part, each.atoms, atoms) for each in (self, other) for part in (each.above, each.below)]

    def __add__(self, other: Ratio) -> Ratio:
        atoms, (above, below, its_above, its_below) = self._beside(other)
        return Ratio(atoms, above * its_below + its_above * below, below * its_below)

    def __mul__(self, other: Ratio) -> Ratio:
        atoms, (above, below, its_above, its_below) = self._beside(other)
        return Ratio(atoms, above * its_above, below * its_below)

    def __neg__(self) -> Ratio:
        return Ratio(self.atoms, -self.above, self.below)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __truediv__(self, other: Ratio) -> Ratio:
        """To divide by zero gives zero."""
        return self * Ratio(other.atoms, other.below, other.above) if other else other

    def __bool__(self) -> bool:
        return not self.above.is_zero()

    def monomials(self, polynomial: fmpz_mpoly) -> list[Monomial]:
        """Those of `above` or `below`."""
        return [
            Monomial(int(count), {atom: int(power) for atom, power in zip(self.atoms, powers, strict=True) if power})
            for powers, count in polynomial.terms()
        ]

    def __repr__(self) -> str:
        return f"({self.above}) / ({self.below}) in {self.atoms}"
