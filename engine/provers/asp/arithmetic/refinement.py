"""The search for one run under arithmetic: clingo proposes, the algebra refutes or completes, and the kernel judges."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterable
from contextlib import closing, suppress

import clingo

from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.arithmetic.assumptions import Assumptions, Literal
from elench.engine.provers.asp.arithmetic.conflicts import Algebra
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.solving import CANDIDATES, Grounding, OutOfTime, cost
from elench.engine.provers.planning.plan import realise
from elench.engine.terms.term import Undecided

# Backtracking would list the answers in which the attacker has less at hand.
OPTIONS = ["--heuristic=Domain", "--models=0", "--opt-mode=ignore", "--enum-mode=record", "--warn=none"]


class Refinement(Grounding):
    """A ground program, to which each conflict in the arithmetic is added."""

    options = OPTIONS

    def __init__(self, problem: Problem, encoding: Encoding, typed: bool, slots: int) -> None:
        super().__init__(problem, encoding, typed, slots)
        self.algebra = Algebra(encoding, self.control)
        self._learnt: list[list[int]] = []  # since the solver was last started, which is as long as it keeps them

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
        with self.control.backend() as backend:
            while self._learnt:
                backend.add_rule([], self._learnt.pop())
        with closing(self._answers(query, seconds, optimisation)) as answers:
            for atoms, model in answers:
                answer, conflict = self.algebra.judged(atoms)
                if conflict is None:
                    attack = self._replayed(query, answer)
                    self._forbid(model, [asked, *answer.outline()])
                    yield attack
                elif conflict.doubt:
                    self.doubts.setdefault(query, []).append(conflict.doubt)
                    self._forbid(model, [asked, *conflict.literals])
                else:
                    self._forbid(model, conflict.literals)
                if time.monotonic() > until:
                    raise OutOfTime

    def _replayed(self, query: int, answer: Assumptions) -> Attack | None:
        try:
            return realise(self.problem, self.problem.model.queries[query], answer.plan())
        except (Rejected, Undecided):
            return None

    def _forbid(self, model: clingo.Model, literals: Iterable[Literal]) -> None:
        self._learnt.append(self.algebra.nogood(literals))
        model.context.add_nogood(self._learnt[-1])
