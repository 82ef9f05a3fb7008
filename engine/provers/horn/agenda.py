"""The prover's work, cut into tasks. The one that has had the least time goes on, so that no query starves another."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.wording import growth
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress, Proof, refusal
from elench.engine.terms.normal_forms import Undecided

SLICE = 0.02  # seconds
HEAD_START = 2.0  # seconds that a first attempt has before its fallbacks begin
Steps: TypeAlias = Iterator[Finding | None]


@dataclass(eq=False)
class _Task:
    """A search that shares the processor. `turn` is the time spent, times `cost`, plus its initial delay."""

    steps: Steps
    queries: tuple[int, ...]
    turn: float
    cost: float = 1.0


class Agenda:
    """The searches, run in turns. `failed` has the queries with a derivation against them."""

    def __init__(self, job: Job) -> None:
        self.job, self.queries = job, job.problem.model.queries
        self.tasks: list[_Task] = []
        self.now = 0.0
        self.settled: set[int] = set()
        self.failed: set[int] = set()

    def findings(self) -> Iterator[Finding]:
        while tasks := [task for task in self.tasks if any(map(self.is_open, task.queries))]:
            task = min(tasks, key=lambda task: task.turn)
            self.tasks, self.now, started = tasks, task.turn, time.monotonic()
            try:
                for finding in task.steps:
                    if finding and getattr(finding, "query", self.job.queries[0]) in self.job.queries:
                        yield finding
                    if time.monotonic() > started + SLICE:
                        break
                else:
                    self.tasks.remove(task)
            except Undecided as obstacle:
                self.tasks.remove(task)
                yield from (GaveUp(at, "unsupported", str(obstacle)) for at in task.queries if self.is_asked(at))
            task.turn += (time.monotonic() - started) * task.cost

    def is_asked(self, query: int) -> bool:
        return query in self.job.queries and query not in self.settled and self.job.wanted(query)

    def is_open(self, query: int) -> bool:
        return self.is_asked(query) or (
            self.queries[query].kind == "lemma"
            and query not in self.settled
            and any(map(self.is_asked, self.job.queries))
        )

    def spawn(self, steps: Steps, queries: tuple[int, ...], delay: float = 0, cost: float = 1) -> None:
        self.tasks.append(_Task(steps, queries, self.now + delay, cost))

    def checked(self, checking: Iterator[Proof | None], query: int) -> Generator[Finding | None, None, Proof | None]:
        """A proof, once the kernel has checked it. If it refuses, the query stays open for another attempt."""
        due = time.monotonic() + 1
        try:
            for proof in checking:
                if proof:
                    return proof
                yield None
                if time.monotonic() > due and self.is_asked(query):
                    self.failed.add(query)  # so that no slower attempt says that resolution had not stopped
                    due = float("inf")
                    yield GaveUp(query, "diverges", "resolution had stopped, and the kernel was checking the proof")
        except Rejected as rejected:
            self.failed.add(query)
            yield refusal(query, rejected)
        return None

    def watched(self, steps: Iterator[object], store: Store, queries: tuple[int, ...]) -> Steps:
        """The steps, with word of what keeps growing from time to time, since the process is ended without warning."""
        due = time.monotonic() + 1
        for _ in steps:
            yield None
            if time.monotonic() > due:
                due = time.monotonic() + 1
                yield Progress(f"{len(store.clauses)} clauses, {len(store.queue)} waiting")
                reason, details = growth(store.clauses)
                for query in queries:
                    if self.is_asked(query) and query not in self.failed:
                        yield GaveUp(query, "diverges", f"resolution had not stopped: {reason}", details)


def collected(steps: Iterator[Horn | None], found: list[Horn]) -> Iterator[None]:
    for clause in steps:
        found.extend([clause] if clause else [])
        yield
