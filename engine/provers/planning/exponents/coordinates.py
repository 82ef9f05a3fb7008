"""A change of variables after which the attacker's exponents are just the rational functions in the known atoms.

An attacker who hears s = r + e * x, and knows only e, has a field in which neither r nor x lies. But r = s - e * x, so
s may take the place of r as an atom. An exponent is then in that field if it has no secret atom left in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from elench.engine.provers.planning.exponents.polynomials import Ring, coefficients, substituted, symbol
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term


class Exchange(NamedTuple):
    """A secret `atom`, as a `value` in the new one. That fails if `slope` is nought: the exponent is then `rest`."""

    atom: Term
    value: Ratio
    slope: Ratio
    rest: Ratio


def exchanges(exponent: Ratio, new: Term, is_secret: Callable[[Term], bool]) -> Iterator[Exchange]:
    """The ways to solve new = exponent for a secret atom: those in which it is a quotient of linear functions."""
    ring = Ring([exponent], [new])
    heard, zero = ring.parts(symbol(new))[0], ring.context.constant(0)
    for atom in filter(is_secret, exponent.atoms):
        top, bottom = ([*coefficients(each, ring.numbers[atom]), zero] for each in ring.parts(exponent))
        if len(top) < 4 and len(bottom) < 4:
            value = ring.ratio(bottom[0] * heard - top[0], top[1] - bottom[1] * heard)
            rest = ring.ratio(top[1], bottom[1]) if bottom[0].is_zero() else ring.ratio(top[0], bottom[0])
            yield Exchange(atom, value, ring.ratio(top[1] * bottom[0] - top[0] * bottom[1]), rest)


def expressed(exponent: Ratio, exchanged: Mapping[Term, Ratio]) -> Ratio:
    """The exponent after these exchanges, in the order in which they were made."""
    for atom, value in exchanged.items():
        exponent = substituted(exponent, atom, value)
    return exponent
