"""Work through ever larger bounds.

Showing that a small bound has no attack can take longer than finding one under a larger bound, so no bound is waited
for: a search goes on with whichever piece of work has had the least time.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from elench.engine.language.model.query import Correspondence, leaves, terms_of
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.bounds import Bounds, Level
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress
from elench.engine.terms.term import subterms, variables

GROWTH = 3  # a guess at how much longer each grounding takes than the last
Program = TypeVar("Program")


@dataclass(eq=False)
class Work(Generic[Program]):
    """One query under one bound, with the seconds that it has had, each counted `weight` times."""

    bounds: Bounds
    program: Program
    query: int
    spent: float = 0.0
    weight: int = 1


class Climb(ABC, Generic[Program]):
    """A search for attacks on the `open` queries. It has had its say on those that are `answered`.

    The `problem` that it searches is the one as `written`, or that under its theory's cover.
    """

    def __init__(self, job: Job, queries: list[int], is_covered: bool = False) -> None:
        self.job, self.written, self.open = job, job.problem, queries
        cover = job.problem.theory.cover
        self.problem = job.problem._replace(theory=cover) if cover and is_covered else job.problem
        self.answered: set[int] = set()
        self.work: list[Work[Program]] = []

    @abstractmethod
    def levels(self) -> Iterator[Level]: ...

    @abstractmethod
    def ground(self, bounds: Bounds, encoding: Encoding) -> Iterator[Finding]:
        """Add the work of one level."""

    @abstractmethod
    def solve(self, work: Work[Program]) -> Iterator[Finding]:
        """Give the work a slice of time, and remove it if that finishes it."""

    def turns(self) -> Iterator[Finding | None]:
        """The findings, with None after each turn."""
        levels = self.levels()
        next_cost = 0.0
        while self.job.remaining() > 0:
            self.open = [query for query in self.open if self.job.wanted(query)]
            self.work = [each for each in self.work if each.query in self.open]
            if not self.open or (not self.work and next_cost == float("inf")):
                break
            least = min(self.work, key=lambda each: each.spent, default=None)
            started = time.monotonic()
            if least and least.spent <= next_cost:
                yield from self.solve(least)
                least.spent += least.weight * (time.monotonic() - started)
            elif level := next(levels, None):
                yield Progress(counted(level[0].sessions, "session"))
                yield from self.ground(*level)
                longest = max((each.spent for each in self.work), default=0.0)
                next_cost = max(GROWTH * (time.monotonic() - started), longest)
            else:
                next_cost = float("inf")
            yield None
        if next_cost == float("inf") and not self.work:
            for query in set(self.open) - self.answered:
                yield GaveUp(query, "memory", "the model is too large to unroll")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def incomplete(query: int, bounds: Bounds, refused: int, details: tuple[str, ...] = ()) -> GaveUp:
    size, candidates = counted(bounds.sessions, "session"), counted(refused, "candidate run")
    return GaveUp(query, "no-replay", f"the search of {size} is incomplete: {candidates} did not replay", details)


def unsolved(query: int, bounds: Bounds, doubts: list[str]) -> GaveUp:
    first, *others = dict.fromkeys(doubts)
    size = counted(bounds.sessions, "session")
    return GaveUp(query, "unsupported", f"the search of {size} is incomplete: {first}", tuple(others))


def limits_of(bounds: Bounds, encoding: Encoding) -> list[str]:
    """What a search under these bounds leaves out, whatever the query."""
    limits, problem = [], encoding.facts.problem
    if encoding.has_sums:
        coefficients = "coefficients up to 2 or as in the model's own sums"
        limits.append(f"at most {bounds.slots} deductions that combine several sums, with {coefficients}")
    if problem.theory.homomorphisms and encoding.has_sums:
        limits.append("homomorphisms applied no deeper than in the model's own terms")
    if encoding.has_arithmetic:
        limits.append("a message that the attacker computes serves as an element or as an exponent, but not as both")
    if encoding.has_arithmetic and _solves_for_variables(problem):
        limits.append("the arithmetic in a destructor or a conclusion is not solved in every way")
    if encoding.has_arithmetic and encoding.has_sums:
        limits.append("a sum holds the model's own elements and exponents, and one more for each operand")
    if problem.theory.rules or problem.theory.permutations or problem.theory.associative:
        limits.append("equations applied at most twice in a row to one term")
    if problem.model.passive and any(not each.gives for each in encoding.meetings.transfers):
        limits.append("the attacker does not overhear two processes on a channel that it has learnt")
    return limits


def _solves_for_variables(problem: Problem) -> bool:
    """Whether a destructor or a conclusion has a variable under an operator of the group that nothing else fixes."""
    group, model = problem.theory.group, problem.model
    claims = [each.claim for each in (*model.queries, *model.restrictions) if isinstance(each.claim, Correspondence)]
    parts = [arg for symbol in model.symbols for rule in symbol.rules for arg in rule.args]
    for claim in claims:
        fixed = set(variables(terms_of(claim.premises)))
        parts += [each for each in terms_of(leaves(claim.conclusion)) if not fixed.issuperset(variables([each]))]
    return any(group and group.heads(each) and not each.ground for each in subterms(parts))
