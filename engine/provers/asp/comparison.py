"""Search for a run and a test that tell two worlds apart.

clingo lists the least runs of each world in which some test passes. For each run, the kernel follows its recipes in
the other world, in every way, and `planning` looks for the tests that part the two. A bound counts as searched once
the other world has matched every such run, and only if the kernel could judge them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from heapq import merge
from itertools import islice, product

from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected, Schedule
from elench.engine.kernel.threads import State
from elench.engine.language.model.sides import diff_patterns, sides_of
from elench.engine.provers.asp.answer import Answer
from elench.engine.provers.asp.bounds import Bounds, Level, ladder, size_of
from elench.engine.provers.asp.cases import Step
from elench.engine.provers.asp.climbing import Climb, Work, incomplete, limits_of, unsolved
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.enumeration import Candidate, Enumeration
from elench.engine.provers.asp.solving import OutOfTime
from elench.engine.provers.asp.worlds import World, worlds_of
from elench.engine.provers.interface import Finding, Job, Run, Searched
from elench.engine.provers.planning.distinguishing import FORKS, Alike, distinguishing, prolonged
from elench.engine.provers.planning.plan import schedules
from elench.engine.provers.planning.worlds import plain_values, running_sides, some_instance
from elench.engine.terms.term import App, Undecided

FIRST_SLICE = 0.1  # seconds
FEW_FORKS = 300  # of the other world, for a run that the bound does not call for


class Comparison(Climb[Enumeration]):
    """The search for an attack on one query. `searched` has the sessions that each side is done with."""

    def __init__(self, job: Job, query: int, is_covered: bool = False) -> None:
        super().__init__(job, [query], is_covered)
        self.query, self.claim = query, job.problem.model.queries[query].claim
        self.running = running_sides(self.problem, self.claim)
        self.searched: dict[int, float] = {}
        self.limits: dict[int, list[str]] = {}
        self.sessions = 0  # the most that a side is done with
        self.reported: Searched | None = None
        self.judged: dict[tuple[Schedule, tuple[App, ...], int], Schedule | Rejected] = {}

    def levels(self) -> Iterator[Level]:
        worlds = worlds_of(self.problem, self.query)
        self.searched = {each.side: 0 for each in worlds}
        ladders = (ladder(each.problem, lambda: [self.query], self.job.sessions, each) for each in worlds)
        return merge(*ladders, key=size_of)

    def ground(self, bounds: Bounds, encoding: Encoding) -> Iterator[Finding]:
        if encoding.has_arithmetic:
            from elench.engine.provers.asp.arithmetic.testing import Testing  # it loads flint

            self.work.append(Work(bounds, Testing(encoding, bounds.typed, bounds.slots), self.query))
        else:
            self.work.append(Work(bounds, Enumeration(encoding, bounds.typed, bounds.slots), self.query))
        yield from ()

    def solve(self, work: Work[Enumeration]) -> Iterator[Finding]:
        bounds, enumeration, encoding = work.bounds, work.program, work.program.encoding
        assert encoding.world
        try:
            seconds = min(max(FIRST_SLICE, work.spent), self.job.remaining())
            attack = enumeration.attack(partial(self._attack, encoding, encoding.world), seconds)
        except OutOfTime:
            return
        if attack:
            self.open = []
            yield Run(self.query, attack)
            return
        self.work.remove(work)
        side, sessions = encoding.world.side, min(bounds.sessions, bounds.inner)
        is_stale = sessions < min(self.sessions, self.searched[side])
        if bounds.typed != self.problem.model.typed or bounds.plain or is_stale:
            return
        if self.problem.theory.group:
            self.answered.add(self.query)
            yield unsolved(self.query, bounds, ["it compares two worlds on only some of the attacker's exponents"])
            return
        if enumeration.refused:
            self.answered.add(self.query)
            reasons = tuple(dict.fromkeys(enumeration.refused.values()))
            yield incomplete(self.query, bounds, len(enumeration.refused), reasons[:3])
            return
        self.sessions = max(self.sessions, sessions)
        self.searched[side] = sessions if encoding.unrolling.replicates else float("inf")
        self.limits[side] = limits_of(bounds, encoding)
        least = int(min(self.sessions, *self.searched.values()))
        if least and (found := Searched(self.query, least, self._limits(encoding.world))) != self.reported:
            self.reported = found
            self.answered.add(self.query)
            yield found

    def _limits(self, world: World) -> tuple[str, ...]:
        limits = ["one run for each test and each least way to pass it"]
        if world.secrets:
            limits.append("a secret that is not listed is made of public symbols, and in the other world is a name")
        if diff_patterns(sides_of(self.problem.model, self.claim).processes[0]):
            limits.append("only the runs and tests of the first side")
        return (*limits, *self.limits[min(self.searched, key=self.searched.__getitem__)])

    # Judging an answer

    def _attack(self, encoding: Encoding, world: World, candidate: Candidate) -> Schedule | None:
        step = encoding.facts.steps.get(candidate.met or 0)
        # The image of a fresh name under a homomorphism may be beyond the attacker, so clingo's own values count too.
        is_wrapped = any(element.word for element in encoding.facts.basis.elements)
        refusals: list[Rejected] = []
        for is_general in (True, False) if is_wrapped else (True,):
            try:
                answer = candidate.answer or Answer(encoding, candidate.atoms, is_general)
                if attack := self._parting(world, answer, step, candidate.forks):
                    if self.problem is not self.written:
                        replay(self.written, self.written.model.queries[self.query], attack)
                    return attack
            except Rejected as refusal:
                refusals.append(refusal)
            except Undecided as doubt:
                refusals.append(Rejected(str(doubt)))
        if len(refusals) > is_wrapped:
            raise refusals[-1]
        return None

    def _parting(self, world: World, answer: Answer, tested: Step | None, forks: int) -> Schedule | None:
        """An attack that makes the answer's run, or None if the other world matches it."""
        plan, values = answer.plan(tested), tuple(answer.ground(each.variable) for each in world.secrets)

        def start() -> Machine:
            machine = Machine(world.problem)
            scope = {each.variable: value for each, value in zip(world.secrets, values, strict=True)}
            machine.threads[()] = State(machine.root, scope)
            return machine

        run, hints = next(schedules(world.problem, plan, start)), tuple(plan.hints)
        fresh = plain_values(self.problem, self.claim)[1]
        choices = (map(some_instance, each.among or [fresh[at]]) for at, each in enumerate(world.secrets))
        for others in product(*choices):
            if world.secrets and others == values:
                continue
            opening = Action("side", number=world.side, values=(*values, *others))
            outcome = self._judged((opening, *run), hints, forks)
            if isinstance(outcome, Alike) and tested and len(self.running) > 1:
                if tested.silent:  # so it is the other world that may be able to do more
                    mirror = opening._replace(number=1 - world.side), *outcome.rival
                    outcome = self._judged(prolonged(self.problem, self.claim, mirror, 1), hints, forks)
                elif tested.awaits:  # any thread of the other world can take the input, until all are busy
                    longer = self._judged(prolonged(self.problem, self.claim, (opening, *run), 0), hints, FEW_FORKS)
                    outcome = outcome if isinstance(longer, Rejected) else longer
            if not isinstance(outcome, Rejected):
                return outcome
            if not isinstance(outcome, Alike):
                raise outcome
        return None

    def _judged(self, schedule: Schedule, hints: tuple[App, ...], forks: int) -> Schedule | Rejected:
        """An attack made of the run or a variation of it, or else why the run itself is none."""
        if (key := (schedule, hints, forks)) not in self.judged:
            variations = distinguishing(self.problem, self.claim, schedule, hints, forks)
            outcomes = list(islice(variations, 1 if forks > FORKS else None))
            self.judged[key] = outcomes[0] if isinstance(outcomes[-1], Rejected) else outcomes[-1]
        return self.judged[key]
