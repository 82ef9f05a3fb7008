"""Replay a ProVerif trace that tells two worlds apart.

Its trace is a run of both sides in step, up to a step on which they differ. That is no attack yet, since the other
side may follow the run in some other way. So each side's run is followed alone, and the kernel has the last word.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Action, Rejected, Schedule, is_own_name
from elench.engine.language.model.query import Claim
from elench.engine.language.model.sides import projected, reads_second, sides_of
from elench.engine.language.problem import Problem
from elench.engine.provers.external.proverif.traces import account_of
from elench.engine.provers.planning.distinguishing import distinguishing
from elench.engine.provers.planning.plan import schedules
from elench.engine.provers.planning.reconstruction import plans
from elench.engine.provers.planning.worlds import plain_values, running_sides
from elench.engine.terms.term import Term, Undecided, subterms

MOST_PLANS = 4  # for one side
MOST_GUESSES = 4  # of a strong secret's value


def told_apart(problem: Problem, claim: Claim, evidence: str) -> Schedule:
    """The run of a trace that tells the worlds apart. Raises `Rejected`, with the first reason, if none does."""
    refusals = []
    for side in running_sides(problem, claim):
        for values in _secret_values(problem, claim, evidence, side):
            try:
                for outcome in _outcomes(problem, claim, evidence, side, values):
                    if not isinstance(outcome, Rejected):
                        return outcome
                    refusals.append(str(outcome))
            except (Rejected, Undecided) as refusal:
                refusals.append(str(refusal))
    raise Rejected(refusals[0])


def _secret_values(problem: Problem, claim: Claim, evidence: str, side: int) -> Iterator[list[list[Term]]]:
    """The trace leaves a strong secret open, and the attack may need it to be a value that the attacker sent."""
    plain = plain_values(problem, claim)
    yield [*plain]
    for at, secret in enumerate(sides_of(problem.model, claim).secrets):
        sent = [each.message for each in account_of(problem, evidence, side=side).sightings if each.message]
        for guess in islice(secret.among or filter(is_own_name, subterms(sent)), MOST_GUESSES):
            values = [[*each] for each in plain]
            values[side][at] = guess
            yield from [values] if guess.ground else []


def _outcomes(
    problem: Problem, claim: Claim, evidence: str, side: int, values: list[list[Term]]
) -> Iterator[Schedule | Rejected]:
    sides = sides_of(problem.model, claim)
    secrets = list(zip(sides.secrets, values[side], strict=True))
    process = projected(sides.processes[side], side, {secret.variable: value for secret, value in secrets})
    if reads_second(sides.processes[side], process):
        raise Rejected("with its diff patterns, neither side of the process can be followed alone")
    account = account_of(problem, evidence, side=side, secrets={secret.name: value for secret, value in secrets})
    opening = Action("side", number=side, values=(*values[0], *values[1]))
    for plan, _ in islice(plans(problem, account, process), MOST_PLANS):
        schedule = next(schedules(problem, plan, lambda: Machine(problem, process)))
        yield from distinguishing(problem, claim, (opening, *schedule), plan.hints)
