"""Whether a role that the queries speak of finishes only with the attacker's help.

A proof then says little of the protocol that was meant, and an event that is reached is no sign that it runs. The
honest run is looked for first. If such a role blocks in it, the built-in searches are asked whether it can finish.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from elench.engine.evidence.report.results import Attacked, Report
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Correspondence, Query
from elench.engine.language.model.requisites import Requisite, asking, requisites
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.diagnosis import Diagnosis, diagnosis
from elench.engine.provers.planning.honest import HonestRun, honest_run
from elench.engine.provers.planning.roles import Role
from elench.engine.source import Notice
from elench.engine.terms.term import App, Undecided

NO_HONEST_RUN = "no-honest-run"
SECONDS = 0.06  # of the processor, for the honest run. The back ends are searching meanwhile


class Helped:
    """`waiting` has the roles of which it is still to be asked whether they finish under attack."""

    def __init__(self, problem: Problem, queries: Sequence[Query]) -> None:
        self.problem, self.waiting, self.asked = problem, list[Role](), list[Role]()
        self.queries = [each for each in queries if isinstance(each.claim, Correspondence) and not each.claim.public]
        self.run: HonestRun | None = None
        self.helped: list[Role] = []
        with suppress(Rejected, Undecided, RecursionError):
            self.run = honest_run(problem, SECONDS) if self.queries and problem.privacy is None else None
        if self.run and self.run.is_whole:
            self.waiting = [each for each in self.run.unfinished if self._matters(each, self.run)]

    def _matters(self, role: Role, run: HonestRun) -> bool:
        """Whether a query speaks of a step that the role misses: an event in its premises, or a secret's use."""
        premises = (
            fact for each in self.queries if isinstance(each.claim, Correspondence) for fact in each.claim.premises
        )
        events = {arg.head for fact in premises for arg in fact.args if isinstance(arg, App) and fact.kind == "event"}
        places = {
            place for each in self.queries for need in requisites(self.problem.model, each) for place in need.places
        }
        missed = (each for each in role.path if each not in run.network.reached)
        return any(each in places or (isinstance(each, pi.Event) and each.event.head in events) for each in missed)

    def see(self, answer: Attacked) -> None:
        """Take in an attack, in which some of the roles may finish."""
        passed = {step.state.node for step in answer.attack.steps if step.state}
        self.helped += [each for each in (*self.waiting, *self.asked) if _ending(each) in passed]
        self.waiting = [] if self.helped else self.waiting

    def questions(self) -> tuple[Problem, Sequence[int]]:
        """The problem with one more query for each role that waits, and their indices."""
        model, self.asked, self.waiting = self.problem.model, self.waiting, []
        derived = asking(model, [(self.queries[0], Requisite("", places=(_ending(each),))) for each in self.asked])
        return self.problem._replace(model=derived), range(len(model.queries), len(derived.queries))

    def hear(self, report: Report) -> None:
        answers = zip(self.asked, report.results, strict=True)
        self.helped += [role for role, result in answers if isinstance(result.answer, Attacked)]

    def notices(self) -> list[Notice]:
        block: Diagnosis | None = None
        with suppress(Rejected, Undecided, RecursionError):
            block = diagnosis(self.run) if self.run and self.helped else None
        if not block:
            return []
        message = f"{self.helped[0].name} finishes only with the attacker's help. With none, {block.sentence}"
        return [Notice(NO_HONEST_RUN, f"{message}; `elench simulate` shows that run", block.position)]


def _ending(role: Role) -> pi.Process:
    """The node that a role has finished by coming to."""
    last = role.path[-1]
    return last.then if isinstance(last, pi.Input) else last
