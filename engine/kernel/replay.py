"""The one way to obtain an `Attack`."""

from __future__ import annotations

from dataclasses import InitVar, dataclass

from elench.engine.kernel.distinction import Distinction, Worlds
from elench.engine.kernel.judge import Instance, Judge
from elench.engine.kernel.machine import Machine, Step
from elench.engine.kernel.schedule import Rejected, Schedule
from elench.engine.language.model.query import Correspondence, Query, Unsupported
from elench.engine.language.problem import Problem
from elench.engine.terms.term import Term, Undecided

_SEAL = object()


@dataclass(frozen=True, eq=False)
class Attack:
    """A run that violates a query. The indices in `violation` count the steps that have an action."""

    schedule: Schedule
    steps: tuple[Step, ...]
    violation: tuple[Instance, ...]
    assumed: tuple[Term, ...]  # the instances of [block] predicates that the run takes to be true
    seal: InitVar[object]
    distinction: Distinction | None = None  # in place of a violation, when the query compares two worlds

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only the kernel constructs an Attack")


def executed(machine: Machine, schedule: Schedule) -> Machine:
    """Perform a whole schedule, and check that the model's restrictions allow the run."""
    for number, action in enumerate(schedule, 1):
        try:
            machine.perform(action)
        except (Rejected, Undecided) as refusal:
            raise Rejected(f"action {number} ({action.kind}): {refusal}") from None
    for restriction in machine.model.restrictions:
        claim = restriction.claim
        if not isinstance(claim, Correspondence) or not Judge(machine).respects(claim):
            raise Rejected(f"the run may break the restriction on line {restriction.position.line}")
    return machine


def replay(problem: Problem, query: Query, schedule: Schedule) -> Attack:
    if isinstance(query.claim, Unsupported):
        raise Rejected("the kernel cannot judge this query")
    try:
        if not isinstance(query.claim, Correspondence):
            return _distinguishing(problem, query, schedule)
        machine = executed(Machine(problem.seen_by(query)), schedule)
        violation = Judge(machine).violation(query.claim)
    except Undecided as refusal:
        raise Rejected(str(refusal)) from None
    if not violation:
        raise Rejected("the run does not violate the query")
    assumed = tuple(machine.evaluator.predicates.assumed)
    return Attack(schedule, tuple(machine.steps), tuple(violation), assumed, _SEAL)


def _distinguishing(problem: Problem, query: Query, schedule: Schedule) -> Attack:
    worlds = Worlds(problem, query.claim, schedule, executed)
    tests = [action.recipes for action in schedule if action.kind == "test"]
    if any(len(recipes) != 2 for recipes in tests):
        raise Rejected("a test has two recipes")
    distinction = worlds.distinction([(left, right) for left, right in tests])
    return Attack(schedule, tuple(worlds.machine.steps), (), (), _SEAL, distinction)
