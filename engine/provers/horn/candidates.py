"""Candidates for an attack that tells two worlds apart: from a derivation of `bad`, and from walks."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from elench.engine.kernel.following import MOST_FORKS
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.proofs.facts import RECEIVED, SECRET, bundle, wrong_guesses
from elench.engine.kernel.schedule import Action, Rejected, Schedule
from elench.engine.kernel.threads import State
from elench.engine.language.model.query import Claim
from elench.engine.language.model.sides import projected, reads_second, sides_of
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.clause import Clause, Origin
from elench.engine.provers.clauses.runs import Planner
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.planning.distinguishing import distinguishing
from elench.engine.provers.planning.plan import schedules
from elench.engine.provers.planning.walks import Walker
from elench.engine.provers.planning.worlds import plain_values, running_sides
from elench.engine.terms.term import App, Substitution, Term, Undecided, substitute, subterms

WALKS = 60
WALK_FORKS = 1500
Outcomes = Iterator[Schedule | Rejected]


def derived(prover: BiprocessProver, instances: list[tuple[Clause, Substitution]]) -> Outcomes:
    problem, claim, first = prover.problem, prover.claim, prover.sides.processes[0]
    if reads_second(first, projected(first, 0, {})):
        yield Rejected("with its diff patterns, neither side of the process can be followed alone")
        return
    for side in running_sides(problem, claim):
        try:
            planner = Planner(problem, [(_seen_from(clause.origin, side), values) for clause, values in instances])
            plan = planner.plan()
            values = _secrets(prover, instances, planner)
            count = len(prover.sides.secrets)
            scope = {each.variable: values[side * count + at] for at, each in enumerate(prover.sides.secrets)}

            def start(side: int = side, scope: Substitution = scope) -> Machine:
                machine = Machine(problem, prover.sides.processes[side], side)
                machine.threads[()] = State(machine.root, scope)
                return machine

            wrong = set(wrong_guesses(prover.guessed))
            hints = [each for each in plan.hints if wrong.isdisjoint(subterms([each]))]
            schedule = next(schedules(problem, plan, start))
        except (Rejected, Undecided) as refusal:
            yield Rejected(str(refusal))
        else:
            yield from distinguishing(problem, claim, (Action("side", number=side, values=values), *schedule), hints)


def _seen_from(origin: Origin, side: int) -> Origin:
    computes = origin.computes
    if computes and computes.head is bundle(2) and isinstance(own := computes.args[side], App):
        computes = own
    return origin._replace(trail=origin.other_trail if side else origin.trail, computes=computes)


def _secrets(
    prover: BiprocessProver, instances: list[tuple[Clause, Substitution]], planner: Planner
) -> tuple[Term, ...]:
    first, second = plain_values(prover.problem, prover.claim)
    for at, secret in enumerate(prover.sides.secrets):
        for clause, values in instances:
            for fact in clause.premises:
                if fact.head is RECEIVED and fact.args[0] is SECRET(secret.name):
                    second[at] = planner.message(substitute(fact.args[1], values))
    return (*first, *second)


def walked(problem: Problem, claim: Claim, hints: tuple[Schedule, ...] = ()) -> Outcomes:
    """The hints first, then honest runs, then ones with more sessions and some replays, the same each time."""
    sides, values = sides_of(problem.model, claim), plain_values(problem, claim)
    for hint in hints if len(running_sides(problem, claim)) == 2 else ():
        yield from distinguishing(problem, claim, hint, forks=MOST_FORKS)
    variables = [each.variable for each in sides.secrets]
    processes = [
        projected(sides.processes[side], side, dict(zip(variables, values[side], strict=True)))
        for side in running_sides(problem, claim)
    ]
    if reads_second(sides.processes[0], processes[0]):
        return  # it cannot run alone
    tried: set[Schedule] = set()
    for seed in range(WALKS):
        for side, process in enumerate(processes):
            walker = Walker(problem, process)
            try:
                walker.walk(Random(seed), 1 + (seed % 3 == 1), 0 if seed < 2 else 0.3)
            except (Rejected, Undecided) as refusal:
                yield Rejected(str(refusal))
                continue
            schedule = (Action("side", number=side, values=(*values[0], *values[1])), *walker.actions)
            if schedule not in tried:
                tried.add(schedule)
                yield from distinguishing(problem, claim, schedule, forks=WALK_FORKS)
