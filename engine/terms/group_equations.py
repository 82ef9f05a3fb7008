"""One step towards solving an equation in a prime group.

An equation is solved for an unknown in which it is linear, if the coefficient cannot be nought. Failing that, distinct
atoms and bases are independent, so an equation with no other unknowns can hold only if two of them are equal.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import TypeAlias

from elench.engine.terms.prime_group import Element, PrimeGroup, product
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import App, Term, subterms

Cases: TypeAlias = list[list[tuple[Term, Term]]]


def simplified(group: PrimeGroup, left: Term, right: Term, is_unknown: Callable[[Term], bool]) -> Cases | None:
    """Simpler equations for two normal forms, which are equal just if all of one case hold. None if there are none."""
    if group.is_element(left) or group.is_element(right):
        quotient = product([(group.element(left), Ratio.of()), (group.element(right), Ratio.of(-1))])
        return _identity(group, quotient, is_unknown)
    return _nought(group, group.exponent(left) - group.exponent(right), is_unknown)


def _identity(group: PrimeGroup, element: Element, is_unknown: Callable[[Term], bool]) -> Cases | None:
    for base in filter(is_unknown, element):
        if group.is_invertible(element[base]):
            rest = {each: exponent for each, exponent in element.items() if each is not base}
            value = group.element_term(product([(rest, Ratio.of(-1) / element[base])]))
            if _solves(group, base, value):
                return [[(base, value)]]
    if not all(map(group.is_rigid, element)):
        return None
    if len(element) < 2:
        return _nought(group, next(iter(element.values()), Ratio.of(0)), is_unknown)
    (base, exponent), *others = element.items()
    its, rest = group.operators, dict(others)
    cases: Cases = [[(group.exponent_term(exponent), its.nought()), (group.element_term(rest), its.identity())]]
    for other in (each for each in rest if _may_equal(base, each)):
        merged = product([(rest, Ratio.of()), ({other: exponent}, Ratio.of())])
        cases.append([(base, other), (group.element_term(merged), its.identity())])
    return cases


def _nought(group: PrimeGroup, value: Ratio, is_unknown: Callable[[Term], bool]) -> Cases | None:
    if not value or group.is_invertible(value):
        return [] if value else [[]]
    monomials = value.monomials(value.above)
    for atom in filter(is_unknown, value.atoms):
        rest = Ratio.total(each for each in monomials if atom not in each.powers)
        slope = Ratio.total(each for each in monomials if atom in each.powers) / Ratio.of(1, {atom: 1})
        if atom not in slope.atoms and group.is_invertible(slope):
            solution = group.exponent_term(-rest / slope)
            if _solves(group, atom, solution):
                return [[(atom, solution)]]
    if not all(map(group.is_rigid, value.atoms)):
        return None
    cases: Cases = []
    for one, other in (pair for pair in combinations(value.atoms, 2) if _may_equal(*pair)):
        merged = Ratio.total(
            (count, {**powers, one: 0, other: powers.get(one, 0) + powers.get(other, 0)}) for count, powers in monomials
        )
        cases.append([(one, other), (group.exponent_term(merged), group.operators.nought())])
    return cases


def _solves(group: PrimeGroup, unknown: Term, value: Term) -> bool:
    """Whether the value lacks the unknown, and is written with operators that the model has."""
    parts = subterms([value])
    return not any(
        part is unknown or (isinstance(part, App) and part.head in group.symbols and part.head.hidden) for part in parts
    )


def _may_equal(one: Term, other: Term) -> bool:
    is_alike = isinstance(one, App) and isinstance(other, App) and one.head is other.head
    return is_alike and not (one.ground and other.ground)
