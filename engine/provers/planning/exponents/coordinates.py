"""A change of variables after which the attacker's exponents are just the rational functions in the known atoms.

An attacker who hears s = r + e * x, and knows only e, has a field in which neither r nor x lies. But r = s - e * x, so
s may take the place of r as an atom. An exponent is then in that field if it has no secret atom left in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from elench.engine.provers.planning.exponents.polynomials import (
    Ring,
    coefficients,
    degrees,
    remainder,
    substituted,
    symbol,
)
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term


class Exchange(NamedTuple):
    """A secret `atom`, as a `value` in the new one. That fails if `slope` is nought.

    The exponent does not then depend on the atom. It is any of `rests` whose denominator, beside it, is not nought.
    """

    atom: Term
    value: Ratio
    slope: Ratio
    rests: list[tuple[Ratio, Ratio]]


def exchanges(exponent: Ratio, new: Term, is_secret: Callable[[Term], bool]) -> Iterator[Exchange]:
    """The ways to solve new = exponent for a secret atom: those in which it is a quotient of linear functions."""
    ring = Ring([exponent], [new])
    heard, zero = ring.parts(symbol(new))[0], ring.context.constant(0)
    for atom in filter(is_secret, exponent.atoms):
        top, bottom = ([*coefficients(each, ring.numbers[atom]), zero] for each in ring.parts(exponent))
        if len(top) < 4 and len(bottom) < 4:
            value = ring.ratio(bottom[0] * heard - top[0], top[1] - bottom[1] * heard)
            rests = [(ring.ratio(top[at], bottom[at]), ring.ratio(bottom[at])) for at in (0, 1) if bottom[at]]
            yield Exchange(atom, value, ring.ratio(top[1] * bottom[0] - top[0] * bottom[1]), rests)


def expressed(exponent: Ratio, exchanged: Mapping[Term, Ratio]) -> Ratio:
    """The exponent after these exchanges, in the order in which they were made."""
    for atom, value in exchanged.items():
        exponent = substituted(exponent, atom, value)
    return exponent


def reduced(noughts: Sequence[Ratio], stuck: Mapping[Term, Ratio], is_secret: Callable[[Term], bool]) -> list[Ratio]:
    """Equations, less what the new atoms for some `stuck` exponents account for: with t = x * x, x * x * x is t * x."""
    if not stuck:
        return list(noughts)
    relations = [value - symbol(new) for new, value in stuck.items()]
    ring = Ring([*relations, *noughts])
    pending = [ring.parts(each)[0] for each in (*relations, *noughts)]
    for _ in relations:
        relation = pending.pop(0)
        secrets = {number: degree for number, degree in degrees(relation).items() if is_secret(ring.atoms[number])}
        if secrets:
            pending = [remainder(each, relation, min(secrets, key=secrets.__getitem__)) for each in pending]
    return [ring.ratio(each) for each in pending]
