"""A model's clauses with a query that asks for something never to happen: what a first-order prover can decide."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.kernel.proofs.facts import RAISED, SOMEWHERE
from elench.engine.language.model.query import Correspondence, Fact
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import attacker_clauses, goal_fact, phases_of, predicate_clauses
from elench.engine.provers.clauses.clause import Abstraction, Clause
from elench.engine.provers.clauses.protocol import Translation
from elench.engine.terms.term import App, Symbol


class Refutable(NamedTuple):
    """Clauses and a goal. If no instance of all its facts is derivable, the query's premises never hold.

    No clause has a `happened`, `received` or `[block]` premise. `goal` leaves out the query's side conditions.
    """

    clauses: list[Clause]
    goal: tuple[App, ...]


def event_of(fact: Fact) -> Symbol:
    event = fact.args[0]
    assert isinstance(event, App)
    return event.head


def refutable(problem: Problem, claim: Correspondence) -> Refutable:
    events = frozenset(event_of(fact) for fact in claim.premises if fact.kind == "event")
    blocked, phases = problem.model.blocking_predicates, phases_of(problem)
    clauses = [*Translation(problem, Abstraction(events)).clauses()]
    clauses += [*attacker_clauses(problem), *predicate_clauses(problem)]
    goal = [premise_fact(fact, phases) for fact in claim.premises]
    return Refutable(
        [each._replace(premises=tuple(fact for fact in each.premises if fact.head not in blocked)) for each in clauses],
        tuple(fact for fact in goal if fact.head not in blocked),
    )


def premise_fact(fact: Fact, phases: list[int]) -> App:
    if fact.kind == "event":
        return RAISED(fact.args[0], SOMEWHERE)
    if fact.kind == "predicate":
        assert isinstance(fact.args[0], App)
        return fact.args[0]
    return goal_fact(fact.kind, fact.args, fact.phase, phases)
