"""One bounded problem, from the model to the text of a logic program."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

from elench.engine.language.model.query import Correspondence
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.cases import Case
from elench.engine.provers.asp.facts import Facts
from elench.engine.provers.asp.goals import Goals, speaks_of_messages, watched_events
from elench.engine.provers.asp.meetings import Meetings
from elench.engine.provers.asp.unroll import TooLarge, Unrolling
from elench.engine.provers.asp.worlds import World
from elench.engine.terms.term import Undecided

RULE_FILES = ("cases.lp", "equality.lp", "attacker.lp", "sums.lp")
COMPARING = "distinguishing.lp"
COMPUTING = "arithmetic.lp"


def rules(compares: bool, computes: bool) -> str:
    names = (*RULE_FILES, *[COMPARING] * compares, *[COMPUTING] * computes)
    return "\n".join(files("elench.rules").joinpath(name).read_text("utf-8") for name in names)


class Encoding:
    """A model as a program for clingo. Each replication runs `sessions` times, or `inner` times inside another.

    With `plain`, the rules that build new terms are left out. With a `world`, which is one side of the one query,
    the program asks for a test in place of a violation.
    """

    def __init__(
        self,
        problem: Problem,
        queries: Sequence[int],
        sessions: int,
        inner: int,
        plain: bool = False,
        world: World | None = None,
    ) -> None:
        model, self.world = problem.model, world
        claims = {index: claim for index in queries if isinstance(claim := model.queries[index].claim, Correspondence)}
        restrictions = [each.claim for each in model.restrictions if isinstance(each.claim, Correspondence)]
        watches_inputs = any(map(speaks_of_messages, (*claims.values(), *restrictions)))
        watched = watched_events(claims.values(), restrictions)
        self.unrolling = Unrolling(problem, sessions, inner, watched, watches_inputs, world)
        self.meetings = Meetings(self.unrolling)
        self.goals = Goals(self.meetings)
        violations = {index: Case() for index in queries} if world else {}
        self.left_out: dict[int, TooLarge | Undecided] = {}  # so that one query does not take the others with it
        for index, claim in claims.items():
            try:
                violations[index] = self.goals.violation(claim)
            except (TooLarge, Undecided) as refusal:
                self.left_out[index] = refusal
        if self.left_out and not violations:
            raise next(iter(self.left_out.values()))
        self.queries = tuple(violations)
        self.facts = Facts(
            problem, self.meetings, violations, [self.goals.respect(each) for each in restrictions], plain
        )

    @property
    def has_sums(self) -> bool:
        return bool(self.facts.basis.elements)

    @property
    def has_arithmetic(self) -> bool:
        return any(node.operands for node in self.facts.graph.nodes)

    def instance(self, typed: bool, slots: int) -> list[str]:
        """The facts, one to a line."""
        return [*self.facts.lines, *self.facts.sorts(typed), f"slots({slots})."]

    def program(self, typed: bool, slots: int) -> str:
        logic = rules(bool(self.world), self.has_arithmetic)
        return "\n".join([logic, "% The model.", *self.instance(typed, slots), ""])
