"""Whether weak secrets that are each proved can be guessed together.

The proof of a weak secret takes every other secret to be strong. So the built-in searches are asked about all the
proved ones at once. If those fall, then about the sets with one secret fewer than the attack guesses, until none falls.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice

from elench.engine.evidence.report.results import Attacked, Report
from elench.engine.evidence.wording import series
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import handle
from elench.engine.language.model.query import Query, WeakSecrecy
from elench.engine.language.problem import Problem
from elench.engine.source import Notice
from elench.engine.terms.term import App, subterms

JOINT_GUESS = "joint-guess"
MOST_SETS = 20  # that are asked about at once
Secrets = tuple[App, ...]


class JointGuess:
    """The questions that the proofs so far raise, and the smallest set that is known to fall."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.proved: dict[App, Query] = {}
        self.waiting: list[Secrets] = []
        self.fallen: Secrets = ()

    def note(self, query: Query) -> None:
        """Take in a query that is proved."""
        if isinstance(query.claim, WeakSecrecy) and not self.proved.keys() >= set(query.claim.secrets):
            self.proved |= dict.fromkeys(query.claim.secrets, query)
            if len(self.proved) > len(query.claim.secrets):
                self._ask(len(self.fallen) - 1 if self.fallen else len(self.proved))

    def _ask(self, size: int) -> None:
        # In the order of the model's own queries, whichever proof came first.
        claims = (each.claim for each in self.problem.model.queries if isinstance(each.claim, WeakSecrecy))
        secrets = dict.fromkeys(name for claim in claims for name in claim.secrets if name in self.proved)
        self.waiting = list(islice(combinations(secrets, size), MOST_SETS)) if size > 1 else []

    def questions(self) -> tuple[Problem, Sequence[int]]:
        """The problem with one more query for each set that waits, and their indices."""
        model, sets, self.waiting = self.problem.model, self.waiting, []
        added = [replace(self.proved[each[0]], text=_query(each), claim=WeakSecrecy(each)) for each in sets]
        asked = replace(model, queries=(*model.queries, *added))
        return self.problem._replace(model=asked), range(len(model.queries), len(asked.queries))

    def hear(self, report: Report) -> None:
        """Take in the answers to the last questions."""
        for result in report.results:
            if isinstance(result.answer, Attacked) and isinstance(result.query.claim, WeakSecrecy):
                guessed = _guessed(result.answer.attack, result.query.claim.secrets)
                if not self.fallen or len(guessed) < len(self.fallen):
                    self.fallen = guessed
                    self._ask(len(guessed) - 1)

    def notices(self, attacked: Sequence[Query]) -> list[Notice]:
        """The warning, unless an `attacked` query of the model's own has shown as much."""
        own = (each.claim for each in attacked)
        if not self.fallen or any(isinstance(c, WeakSecrecy) and set(c.secrets) <= set(self.fallen) for c in own):
            return []
        message = (
            f"{series([each.head.name for each in self.fallen])} can be guessed together, though each is proved while "
            f"the rest are strong; `{_query(self.fallen)}.` shows the attack"
        )
        return [Notice(JOINT_GUESS, message, self.proved[self.fallen[-1]].position)]


def _query(secrets: Secrets) -> str:
    return f"weaksecret {', '.join(each.head.name for each in secrets)}"


def _guessed(attack: Attack, secrets: Secrets) -> Secrets:
    """The secrets whose guesses the attack's tests use."""
    used = set(subterms(recipe for action in attack.schedule if action.kind == "test" for recipe in action.recipes))
    heard = sum(step.heard is not None for step in attack.steps)
    return tuple(each for at, each in enumerate(secrets, heard + 1) if handle(at) in used)
