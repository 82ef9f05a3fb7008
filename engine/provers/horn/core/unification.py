"""Unification with no equations. Two applications that have been unified are bound too, so none is visited twice."""

from __future__ import annotations

from elench.engine.provers.horn.core.trail import TRAIL, note
from elench.engine.terms.term import App, Substitution, Term, Var


def unifier(pairs: list[tuple[Term, Term]], given: Substitution | None = None) -> Substitution | None:
    """The most general unifier that extends `given` and respects types. A value may hold bound variables.

    Of two variables the left one is bound, unless it alone has a type.
    """
    size = TRAIL.size
    if given:
        for variable, value in given.items():
            TRAIL.bind(variable, value)
    found: Substitution | None = None
    if all(_unifies(left, right) for left, right in pairs):
        found = {each: each.value or each for each in TRAIL.terms[size : TRAIL.size] if isinstance(each, Var)}
    TRAIL.undo(size)
    return found


def _unifies(left: Term, right: Term) -> bool:
    while left.value is not None:
        left = left.value
    while right.value is not None:
        right = right.value
    if left is right:
        return True
    if isinstance(left, Var):
        if isinstance(right, Var) and right.type is None and left.type is not None:
            return _binds(right, left)
        return _binds(left, right)
    if isinstance(right, Var):
        return _binds(right, left)
    if left.head is not right.head or len(left.args) != len(right.args) or (left.ground and right.ground):
        return False
    for part, other in zip(left.args, right.args):  # noqa: B905
        if not _unifies(part, other):
            return False
    if left.value is None and right.value is None:
        TRAIL.bind(left, right)
    return True


def _binds(variable: Var, term: Term) -> bool:
    if variable.type is not None and term.type is not None and variable.type != term.type:
        return False
    if isinstance(term, App) and _occurs(variable, term, TRAIL.stamp()):
        return False
    TRAIL.bind(variable, term)
    return True


def _occurs(variable: Var, term: Term, stamp: int) -> bool:
    if term.ground or term.stamp == stamp:
        return False
    note(term, stamp)
    if isinstance(term, Var):
        return term is variable or (term.value is not None and _occurs(variable, term.value, stamp))
    return any(_occurs(variable, arg, stamp) for arg in term.args)
