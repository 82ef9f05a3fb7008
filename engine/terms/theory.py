"""An equational theory: normal forms, together with matching modulo its equations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from elench.engine.source import Position
from elench.engine.terms.fragments import Fragment
from elench.engine.terms.matching import Matcher
from elench.engine.terms.normal_forms import NormalForms
from elench.engine.terms.term import Substitution, Term, Undecided


class Equation(NamedTuple):
    """An equation of the model. `position` is None for those of the built-in xor."""

    left: Term
    right: Term
    position: Position | None = None


class Theory(NormalForms):
    def __init__(self, typed: bool = False) -> None:
        super().__init__(typed)
        self.fragment: Fragment | None = None  # the laws of a prime group that the equations state

    def _matches(self, patterns: Iterable[Term], terms: Iterable[Term]) -> Iterator[Substitution]:
        return Matcher(self).matches(patterns, terms, {})

    def match(self, pattern: Term, term: Term, values: Substitution) -> Iterator[Substitution]:
        """The extensions of `values` under which a pattern equals a normal form, without rewriting the pattern."""
        return self.match_all((pattern,), (term,), values)

    def match_all(
        self, patterns: tuple[Term, ...], terms: tuple[Term, ...], values: Substitution
    ) -> Iterator[Substitution]:
        """As `match`, for several patterns. Raises `Undecided` rather than find no match where there may be one."""
        matcher, matched = Matcher(self), False
        for found in matcher.matches(patterns, terms, values):
            matched = True
            yield found
        if matcher.guessed and not matched:
            raise Undecided(f"a sum in the pattern {', '.join(map(repr, patterns))} has several unknown parts")
