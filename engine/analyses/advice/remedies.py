"""Which edits to try against a loop or a derivation that is no run, and for how long.

One trial runs at a time. Each edit first gets a short turn, which a loop ends at once, and one that was still
going gets a longer turn later. A trial that meets another loop, or leaves a premise unresolved, suggests a further edit
on top of its own.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from elench.engine.analyses.advice import edits
from elench.engine.analyses.advice.edits import Edit
from elench.engine.analyses.advice.trial import PROVER, Helped, run_trial
from elench.engine.evidence.report.results import Attacked, Change, Proved, Reason
from elench.engine.kernel.replay import replay
from elench.engine.language.problem import Problem
from elench.engine.processes import Ending
from elench.engine.provers.interface import GaveUp, Proof, Run
from elench.engine.runtime.portfolio.child import Wire
from elench.engine.runtime.supervisor import Supervisor
from elench.engine.source import Notice

FIRST_TURN, LONGER = 4.0, 3  # seconds, and how many times as long each later turn is
MOST_EDITS, MOST_HINTS = 40, 6
DEEPEST = 3  # hints that one line of trials may gather before the others have had a turn


@dataclass(eq=False)
class _Trial:
    edit: Edit
    hints: tuple[str, ...]  # the `nounif` declarations among its edits
    queries: set[int] = field(default_factory=set)
    turn: float = FIRST_TURN
    is_next: bool = False  # it is the likeliest way on from an earlier trial
    is_over: bool = False
    tried: set[int] = field(default_factory=set)


class Remedies:
    """The trials of one search. `answers` has those that hold of the model as written."""

    def __init__(self, problem: Problem, started: float, tell: Callable[[int | Notice], None]) -> None:
        self.problem, self.source, self.started, self.tell = problem, problem.model.sources[-1], started, tell
        self.trials: dict[Edit, _Trial] = {}
        self.changes: dict[int, Change] = {}
        self.answers: dict[int, Attacked | Proved] = {}
        self.closed: set[int] = set()  # the queries that need no more trials
        self._heard: set[str] = set()
        self._wire, self._supervisor = Wire(problem), Supervisor[_Trial]()
        self._due = 0.0

    def suggest(self, query: int, trouble: Reason | GaveUp, base: tuple[str, ...] = ()) -> None:
        """Note the edits that may mend a trouble, which arose with these hints."""
        if (key := repr((query, trouble.loop, trouble.derivation, base))) in self._heard:
            return
        self._heard.add(key)
        for at, (edit, hints) in enumerate(self._edits(query, trouble, base)):
            is_next = bool(base) and (bool(trouble.derivation) or (at == 0 and len(hints) <= DEEPEST))
            if edit and (edit in self.trials or len(self.trials) < MOST_EDITS):
                trial = self.trials.setdefault(edit, _Trial(edit, hints, is_next=is_next))
                trial.is_over &= query in trial.queries
                trial.queries.add(query)

    def _edits(
        self, query: int, trouble: Reason | GaveUp, base: tuple[str, ...]
    ) -> Iterator[tuple[Edit | None, tuple[str, ...]]]:
        source, model = self.source, self.problem.model

        def hinted(edit: Edit | None) -> tuple[Edit | None, tuple[str, ...]]:
            return edits.declaring(source, base).beside(edit) if edit and base else edit, base

        if loop := trouble.loop:
            for added in (*([each] for each in loop["hints"][:2]), loop["hints"], loop["wider"]):
                if len(base) < len(hints := tuple(sorted({*base, *added}))) <= MOST_HINTS:
                    yield edits.declaring(source, hints), hints
        found = loop or trouble.derivation
        if found and not base:
            yield edits.precise(source, found["inputs"]), ()
        for fact in found["denials"][:2] if found else ():
            yield hinted(edits.declaring(source, [f"lemma {fact} ==> false [induction]."])._replace(has_lemma=True))
        if trouble.derivation and trouble.derivation["flaw"] == "assumed":
            if "induction" not in model.queries[query].options:
                yield hinted(edits.inductive(source, model.queries[query].position))
            for hint in () if base else (each for each in model.selection_hints if each.weight < 0):
                yield edits.without(source, hint.position), ()

    def _waiting(self) -> list[_Trial]:
        return [each for each in self.trials.values() if not each.is_over and self._open(each)]

    def _open(self, trial: _Trial) -> set[int]:
        return trial.queries - self.closed - self.changes.keys()

    @property
    def is_active(self) -> bool:
        return bool(self._supervisor.running or self._waiting())

    def attend(self, seconds: float) -> None:
        if not self._supervisor.running and (waiting := self._waiting()):
            self._start(min(waiting, key=lambda each: (each.turn, not each.is_next)))
        for trial, message in self._supervisor.heard(seconds):
            self._receive(trial, message)
        for trial, child in self._supervisor.running.items():
            if time.monotonic() > self._due or trial.queries <= self.closed:
                child.stop()
                trial.turn, trial.is_over = trial.turn * LONGER, False
                trial.tried |= self._open(trial)

    def _start(self, trial: _Trial) -> None:
        self._due, trial.is_over = time.monotonic() + trial.turn, True
        work = partial(run_trial, self.problem, self._wire, trial.edit, tuple(sorted(self._open(trial))))
        try:
            self._supervisor.start(trial, work)
        except OSError:
            return  # a machine with no room for another process gets no advice

    def _receive(self, trial: _Trial, message: GaveUp | Helped | Ending | bytes) -> None:
        if isinstance(message, GaveUp):
            if message.cause == "no-replay":
                trial.tried.add(message.query)
            if message.loop and trial.turn == FIRST_TURN and self._open(trial) == trial.queries:
                self._due = 0.0  # it still loops, and can wait for a longer turn
            if not trial.edit.has_lemma and trial.hints:
                self.suggest(message.query, message, trial.hints)
        elif isinstance(message, Helped):
            diff = edits.diff(self.source, trial.edit)
            self.changes[message.query] = Change(trial.edit.words, diff, message.verdict, False, message.is_empty)
            self._due += LONGER * trial.turn  # for the check against the model as written
        elif isinstance(message, bytes):
            self._accept(self._wire.decoded(message))

    def _accept(self, finding: object) -> None:
        seconds = time.monotonic() - self.started
        if isinstance(finding, Notice):
            self.tell(finding)
        elif isinstance(finding, Proof | Run):
            query = finding.query
            self.answers[query] = (
                Proved(PROVER, seconds, finding)
                if isinstance(finding, Proof)
                else Attacked(
                    PROVER, seconds, replay(self.problem, self.problem.model.queries[query], finding.schedule)
                )
            )
            self.closed.add(query)
            self.tell(query)

    def tried(self, query: int) -> tuple[str, ...]:
        """The edits that had their turn, and gave the query no verdict."""
        return tuple(each.edit.words for each in self.trials.values() if query in each.tried)

    def close(self) -> None:
        self._supervisor.close()
