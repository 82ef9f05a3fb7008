"""The honest run of a model, as data: its steps, which roles finish, and why the first one blocks."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from elench.engine.evidence.explain.explanation import Explanation, explain_run
from elench.engine.evidence.report import schema
from elench.engine.evidence.report.document import written_notice, written_run
from elench.engine.fields import Json
from elench.engine.kernel.judge import Judge
from elench.engine.kernel.machine import Machine, Step
from elench.engine.kernel.schedule import Rejected, Schedule
from elench.engine.language.model.query import Correspondence, Query
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.diagnosis import Diagnosis, diagnosis
from elench.engine.provers.planning.honest import honest_run, schedule_of
from elench.engine.provers.planning.roles import Role
from elench.engine.source import InputError, written_position
from elench.engine.terms.term import Undecided

SECONDS = 10.0  # for the search


class Simulation(NamedTuple):
    """A run that the kernel's machine has made. With a `block`, the search `is_whole` if it left no other to try.

    `broken` has the restrictions that the run may break.
    """

    problem: Problem
    schedule: Schedule
    steps: tuple[Step, ...]
    roles: list[tuple[Role, bool]]
    block: Diagnosis | None
    is_whole: bool
    broken: list[Query]

    @property
    def finishes(self) -> bool:
        return not (self.block or self.broken)

    def explained(self) -> Explanation:
        return explain_run(self.problem, self, self.ending())

    def ending(self) -> tuple[str, ...]:
        """Sentences on how the run ends."""
        sentences = [f"The run may break the restriction on line {each.position.line}." for each in self.broken]
        if not self.block:
            return ("Every role finishes." if self.roles else "The process does nothing.", *sentences)
        caveat = ["The search for a run that gets further was cut short."] * (not self.is_whole)
        return (f"{self.block.sentence}.", *caveat, *sentences)


def simulated(problem: Problem, seconds: float = SECONDS) -> Simulation:
    """Raises `InputError` if the equations leave a step open."""
    problem = problem._replace(model=replace(problem.model, passive=False))  # or nothing could be delivered late
    try:
        run = honest_run(problem, seconds)
        block, machine = diagnosis(run), Machine(problem)
        schedule = block.schedule if block else schedule_of(run)
        for action in schedule:
            machine.perform(action)
    except (Rejected, Undecided) as refusal:
        raise InputError(f"cannot simulate this model: {refusal}") from None
    roles = [*{each.end: (each, each in run.finished) for each in run.roles}.values()]
    broken = [each for each in problem.model.restrictions if not block and _may_break(machine, each)]
    return Simulation(problem, schedule, tuple(machine.steps), roles, block, run.is_whole, broken)


def _may_break(machine: Machine, restriction: Query) -> bool:
    try:
        return isinstance(restriction.claim, Correspondence) and not Judge(machine).respects(restriction.claim)
    except (Rejected, Undecided):
        return False  # the kernel cannot tell, as of one about all that an attacker knows


def written_simulation(simulation: Simulation) -> Json:
    problem, block = simulation.problem, simulation.block
    roles = [
        {"role": role.name, "finishes": finishes} | written_position(role.path[-1].position)
        for role, finishes in simulation.roles
    ]
    content: Json = {"finishes": simulation.finishes, "roles": roles, "block": None}
    if block:
        sides = [{"role": role, "term": text} | written_position(position) for role, text, position in block.difference]
        content["block"] = {
            "role": block.role,
            "reason": block.why,
            "difference": sides,
            "cut_short": not simulation.is_whole,
        }
        content["block"] |= written_position(block.position)
    content["broken"] = [written_position(each.position) for each in simulation.broken]
    content["run"] = written_run(problem, simulation.schedule, simulation.explained().trace)
    return content | {"warnings": [schema.encoded(written_notice(each)) for each in problem.notices]}
