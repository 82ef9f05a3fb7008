"""Unlinkability and anonymity from their conditions, by the theorem of Hirschi, Baelde and Delaune (2019)."""

from __future__ import annotations

from collections.abc import Sequence

from elench.engine.kernel.proofs.facts import require
from elench.engine.kernel.proofs.theorem import SEAL, Theorem
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem

KIND = "conditions"


def required(queries: Sequence[Query], conclusion: int) -> list[list[int]]:
    """The conditions of a conclusion, in lists of which one query each must hold: an idealisation, then each test."""
    group = queries[conclusion].group
    opacity = [at for at, each in enumerate(queries) if each.kind == "frame-opacity" and each.group == group]
    tests = [at for at, each in enumerate(queries) if each.kind == "well-authentication" and each.group <= group]
    return [opacity, *([at] for at in tests)]


def meanings_of(problem: Problem, query: int) -> list[int]:
    """The query and its twin, if it is a conclusion that is asked once for each meaning of a failing `if`."""
    own, queries = problem.model.queries[query], enumerate(problem.model.queries)
    alike = [at for at, each in queries if (each.kind, each.group) == (own.kind, own.group)]
    return alike if own.kind in CONCLUSIONS else [query]


def assumptions(problem: Problem) -> tuple[str, ...]:
    """What a conclusion assumes of a failing `if`. One under both meanings assumes nothing."""
    effect = "takes neither branch" if problem.failing_if == "blocks" else "takes its else branch"
    places = [each.position for each in problem.notices if each.code == "failing-condition"]
    lines = [each.line for each in places if each and problem.failing_if != "both"]
    return tuple(f"the `if` on line {line} {effect} when its condition fails to evaluate" for line in lines)


def require_parts(problem: Problem, query: int, parts: set[int]) -> None:
    """A conclusion needs its conditions, or else a direct proof under each meaning of a failing `if`."""
    require(problem.model.queries[query].kind in CONCLUSIONS, "only unlinkability and anonymity follow from conditions")
    needs = [[at] for at in meanings_of(problem, query)] if query in parts else required(problem.model.queries, query)
    require(all(map(parts.intersection, needs)), "a condition that the conclusion needs is missing")


def concluded(problem: Problem, query: int, parts: Sequence[Theorem]) -> Theorem:
    require_parts(problem, query, {each.query for each in parts if each.problem is problem})
    rests_on = dict.fromkeys([*(text for each in parts for text in each.rests_on), *assumptions(problem)])
    return Theorem(problem, query, tuple(rests_on), False, SEAL)
