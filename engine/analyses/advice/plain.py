"""The plain form of an injective query: the same, with each `inj-event` an `event`."""

from __future__ import annotations

import re
from dataclasses import replace

from elench.engine.kernel.replay import Attack, replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Correspondence,
    Fact,
    Formula,
    Nested,
    Query,
    has_injective,
)
from elench.engine.language.problem import Problem


def is_injective(query: Query) -> bool:
    return isinstance(query.claim, Correspondence) and has_injective(query.claim.conclusion)


def plain_query(query: Query) -> Query:
    claim = query.claim
    if not (is_injective(query) and isinstance(claim, Correspondence)):
        return query
    premises = tuple(replace(each, injective=False) for each in claim.premises)
    text = re.sub(r"(?<![\w'])inj-event\b", "event", query.text)
    return replace(query, text=text, claim=replace(claim, premises=premises, conclusion=_plain(claim.conclusion)))


def _plain(formula: Formula) -> Formula:
    if isinstance(formula, Fact):
        return replace(formula, injective=False)
    if isinstance(formula, Nested):
        return Nested(replace(formula.fact, injective=False), _plain(formula.conclusion))
    if isinstance(formula, AllOf | AnyOf) and formula.parts:
        return replace(formula, parts=tuple(map(_plain, formula.parts)))
    return formula


def plain_problem(problem: Problem) -> Problem:
    """The problem with each injective query made plain. The queries keep their numbers."""
    return problem._replace(model=replace(problem.model, queries=tuple(map(plain_query, problem.model.queries))))


def against(problem: Problem, query: Query, attack: Attack) -> Attack | None:
    """The same run as an attack on this query, if it is one."""
    try:
        return replay(problem, query, attack.schedule)
    except Rejected:
        return None
