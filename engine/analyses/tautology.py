"""Whether a correspondence holds of every process, since its premises alone give its conclusion."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from elench.engine.kernel.schedule import is_public_term
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Fact,
    Formula,
    Nested,
    terms_of,
)
from elench.engine.language.problem import Problem
from elench.engine.source import Notice
from elench.engine.terms.term import Substitution, Term, Undecided, substitute, variables
from elench.engine.terms.theory import Theory

TAUTOLOGY = "tautology"


def tautology(problem: Problem, index: int) -> Notice | None:
    """The warning for that query, if it is one."""
    query = problem.model.queries[index]
    with suppress(Undecided):
        if isinstance(query.claim, Correspondence) and query.claim.premises:
            premises = _Premises(problem.theory, query.claim)
            if any(True for _ in premises.ways(query.claim.conclusion, premises.fixed, None)):
                message = f"{query.text} holds of every process: its premises alone give its conclusion"
                return Notice(TAUTOLOGY, message, query.position, index)
    return None


class _Premises:
    def __init__(self, theory: Theory, claim: Correspondence) -> None:
        self.theory, self.claim = theory, claim
        own = [*variables(terms_of([*claim.premises, *claim.conditions])), *(f.at for f in claim.premises if f.at)]
        self.fixed: Substitution = {each: each for each in own}

    def ways(self, formula: Formula, values: Substitution, by: Fact | None) -> Iterator[Substitution]:
        """The values under which the formula follows. In a nested conclusion, only the premise `by` is early enough."""
        if isinstance(formula, AnyOf):
            yield from (way for part in formula.parts for way in self.ways(part, values, by))
            sides = {
                (each.operator, frozenset([each.left, each.right]))
                for each in formula.parts
                if isinstance(each, Comparison)
            }
            yield from [values] * any(("<>", pair) in sides for operator, pair in sides if operator == "=")
        elif isinstance(formula, AllOf) and formula.parts:
            first, *others = sorted(formula.parts, key=lambda part: isinstance(part, Comparison))
            for way in self.ways(first, values, by):
                yield from self.ways(AllOf(tuple(others)), way, by)
        elif isinstance(formula, AllOf):
            yield values
        elif isinstance(formula, Comparison):
            yield from self._compared(formula, values)
        else:
            yield from self._given(formula, values, by)

    def _compared(self, comparison: Comparison, values: Substitution) -> Iterator[Substitution]:
        sides = [substitute(each, values) for each in (comparison.left, comparison.right)]
        if any(
            (each.operator, [each.left, each.right]) == (comparison.operator, sides) for each in self.claim.conditions
        ):
            yield values
        for pattern, term in (sides, sides[::-1]) if comparison.operator in ("=", "<=") else ():
            if self.fixed.keys() >= set(variables([term])) and (comparison.operator == "=" or pattern is term):
                yield from self._matches((pattern,), (term,), values)

    def _given(self, part: Fact | Nested, values: Substitution, by: Fact | None) -> Iterator[Substitution]:
        fact = part.fact if isinstance(part, Nested) else part
        if (
            fact.kind == "attacker"
            and part is fact
            and not fact.at
            and is_public_term(self.theory.normal(fact.args[0]))
        ):
            yield values
        for premise in self.claim.premises:
            lasts = (
                fact.kind == "event"
                or premise.phase == fact.phase
                or (fact.kind != "mess" and premise.phase < fact.phase)
            )
            is_own = not fact.injective or [each for each in self.claim.premises if each.injective] in ([], [premise])
            if premise.kind == fact.kind and lasts and is_own and by in (None, premise):
                for way in self._matches(fact.args, premise.args, values):
                    if not fact.at or (premise.at and way.get(fact.at, premise.at) is premise.at):
                        way = way | {fact.at: premise.at} if fact.at and premise.at else way
                        yield from self.ways(part.conclusion, way, premise) if isinstance(part, Nested) else [way]

    def _matches(
        self, patterns: tuple[Term, ...], terms: tuple[Term, ...], values: Substitution
    ) -> Iterator[Substitution]:
        return self.theory.match_all(
            tuple(map(self.theory.normal, patterns)), tuple(map(self.theory.normal, terms)), values
        )
