"""Matching with no equations. The applications that have matched are bound too, since terms share their parts."""

from __future__ import annotations

from typing import TypeAlias, cast

from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.terms.term import App, Term, Var

Matched: TypeAlias = dict[Term, Term]


def matches(pattern: Term, term: Term) -> bool:
    """Extend the trail so that the pattern is the term. On failure it may have grown too."""
    if pattern.ground:
        return pattern is term
    if pattern.value is not None:
        return pattern.value is term
    if isinstance(pattern, App):
        if not isinstance(term, App) or pattern.head is not term.head or len(pattern.args) != len(term.args):
            return False
        if pattern.size > term.size:
            return False
        for part, other in zip(pattern.args, term.args):  # noqa: B905
            if not matches(part, other):
                return False
    elif pattern.type is not None and pattern.type != term.type:
        return False
    TRAIL.bind(pattern, term)
    return True


def is_instance(term: Term, pattern: Term) -> bool:
    size = TRAIL.size
    found = matches(pattern, term)
    TRAIL.undo(size)
    return found


def assume(matched: Matched) -> None:
    """Put an earlier match on the trail."""
    for pattern, term in matched.items():
        TRAIL.bind(pattern, term)


def match(pattern: Term, term: Term, matched: Matched) -> bool:
    """Extend `matched` so that the pattern is the term, if that can be done. The trail stays as it is."""
    if isinstance(pattern, App) and not _may_match(pattern, term):
        return False
    start = TRAIL.size
    assume(matched)
    size = TRAIL.size
    found = matches(pattern, term)
    if found:
        matched.update(TRAIL.since(size))
    TRAIL.undo(start)
    return found


def _may_match(pattern: App, term: Term) -> bool:
    """A look at the top of a fact, which spares most calls the loading of the trail."""
    if not isinstance(term, App) or pattern.head is not term.head:
        return False
    for part, other in zip(pattern.args, term.args):  # noqa: B905
        if isinstance(part, App) and (isinstance(other, Var) or part.head is not other.head):
            return False
    return True


def undo(matched: Matched, size: int) -> None:
    while len(matched) > size:
        matched.popitem()


def image(pattern: Term, matched: Matched) -> Term:
    """The pattern with its matched variables replaced, all at once."""
    known = matched.get(pattern)
    if known is not None:
        return known
    if pattern.ground or isinstance(pattern, Var):
        return pattern
    return pattern.head.of(tuple([image(arg, matched) for arg in pattern.args]))


def fact_image(pattern: App, matched: Matched) -> App:
    return cast(App, image(pattern, matched))


def current(pattern: Term) -> Term:
    """Its image under the match on the trail."""
    if pattern.value is not None:
        return pattern.value
    if pattern.ground or isinstance(pattern, Var):
        return pattern
    return pattern.head.of(tuple([current(arg) for arg in pattern.args]))
