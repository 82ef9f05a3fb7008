"""The search for one run under arithmetic: clingo proposes, the algebra refutes or completes, and the kernel judges."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import islice

from elench.engine.kernel.replay import Attack, replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.arithmetic.assumptions import Assumptions, Choice, Literal
from elench.engine.provers.asp.arithmetic.conflicts import Algebra, Conflict
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.solving import CANDIDATES, Grounding, OutOfTime, cost
from elench.engine.provers.planning.plan import realise
from elench.engine.terms.term import Undecided

# Backtracking would list the answers in which the attacker has less at hand.
OPTIONS = ["--heuristic=Domain", "--models=0", "--opt-mode=ignore", "--enum-mode=record", "--warn=none"]
WAYS = 6  # of solving one answer's equations, that the kernel may refuse


class Refinement(Grounding):
    """A ground program, which learns each conflict in the arithmetic. Attacks must replay on the model as `written`."""

    options = OPTIONS

    def __init__(self, problem: Problem, encoding: Encoding, typed: bool, slots: int, written: Problem) -> None:
        super().__init__(problem, encoding, typed, slots)
        self.algebra = Algebra(encoding, self.control)
        self.written = written

    def attack(self, query: int, seconds: float) -> Attack | None:
        rejected = self.rejected.setdefault(query, {})
        if len(rejected) < CANDIDATES:
            with closing(self._attacks(query, seconds, "ignore")) as attacks:
                for attack in attacks:
                    if attack:
                        return attack
                    rejected[len(rejected)] = len(rejected)
                    if len(rejected) >= CANDIDATES:
                        break
        return None

    def shortened(self, query: int, attack: Attack, seconds: float) -> Attack:
        with suppress(OutOfTime), closing(self._attacks(query, seconds, f"enum,{cost(attack) - 1}")) as attacks:
            for other in attacks:
                attack = other if other and cost(other) < cost(attack) else attack
        return attack

    def _attacks(self, query: int, seconds: float, optimisation: str) -> Generator[Attack | None, None, None]:
        """For each answer whose arithmetic works out, the attack, or None if the kernel refuses it."""
        until, asked = time.monotonic() + seconds, Literal("attacked", (query + 1,))
        self.algebra.restate()
        with closing(self._answers(query, seconds, optimisation)) as answers:
            for atoms, model in answers:
                answer = Assumptions(self.encoding, atoms)
                found = self.algebra.judged(answer)
                if not isinstance(found, Conflict):
                    attack = self._replayed(query, answer, found)
                    self.algebra.forbid([asked, *answer.outline()], model)
                    yield attack
                elif found.doubt:
                    self.doubts.setdefault(query, []).append(found.doubt)
                    self.algebra.forbid([asked, *found.literals], model)
                else:
                    self.algebra.forbid(found.literals, model)
                if time.monotonic() > until:
                    raise OutOfTime

    def _replayed(self, query: int, answer: Assumptions, ways: Iterable[Choice]) -> Attack | None:
        asked = self.problem.model.queries[query]
        for choice in islice(ways, WAYS):
            answer.choose(choice)
            with suppress(Rejected, Undecided):
                attack = realise(self.problem, asked, answer.plan())
                return attack if self.written is self.problem else replay(self.written, asked, attack.schedule)
        return None
