"""The prover's work, cut into tasks. The one that has had the least time goes on, so that no query starves another.

Once a search has lasted a while, some tasks are lent to a helper on each spare core. This process keeps its own copy of
them, with which it goes on if the helper fails.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.loops import loop_in
from elench.engine.provers.horn.wording import growth, listed
from elench.engine.provers.interface import Finding, GaveUp, Helpers, Job, Progress, Proof, Run, refusal
from elench.engine.provers.obstacles import Loop
from elench.engine.terms.term import Undecided

SLICE = 0.02  # seconds
HEAD_START = 2.0  # seconds that a first attempt has before its fallbacks begin
ALONE = 1.0  # seconds before any task is lent
LASTING = 0.3  # seconds that a task must have lasted to be lent
URGENCY = 8  # how much more time a check gets than a search, since it is all but sure to end in a proof
TELLING = 1.0  # seconds between two words on how a task fares
Steps: TypeAlias = Iterator[Finding | None]


@dataclass(eq=False)
class _Task:
    """A search that shares the processor. `turn` is the time spent, times `cost`, plus its initial delay."""

    steps: Steps
    queries: tuple[int, ...]
    is_needed: Callable[[int], bool]
    turn: float
    cost: float
    is_tied: Callable[[], bool]
    spawned: float
    state: str = ""  # for the progress line

    @property
    def is_live(self) -> bool:
        return any(map(self.is_needed, self.queries))


@dataclass
class _Loan:
    tasks: list[_Task]
    state: str = ""


class Agenda:
    """The searches, run in turns. `failed` has the queries with a derivation against them.

    `loans` counts the times that tasks were lent. A task from before the last of them may be in another process.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.queries = job, job.problem.model.queries
        self.tasks: list[_Task] = []
        self.now, self.loans = 0.0, 0
        self.settled: set[int] = set()
        self.failed: set[int] = set()
        self._lent: dict[int, _Loan] = {}  # by helper
        self._loops: dict[int, tuple[str, Loop]] = {}  # the last that was seen, by query
        self._task: _Task | None = None

    def findings(self) -> Iterator[Finding]:
        began, helpers = time.monotonic(), self.job.helpers
        due = began + TELLING
        while self._is_busy():
            if helpers and self._lent:
                yield from self._heard(helpers, 0 if self.tasks else SLICE)
            if helpers and time.monotonic() > began + ALONE:
                self._lend(helpers)
            if self.tasks:
                yield from self._turn(min(self.tasks, key=lambda task: task.turn))
            if time.monotonic() > due:
                due = time.monotonic() + TELLING
                states = [task.state for task in self.tasks] + [loan.state for loan in self._lent.values()]
                yield from [Progress("; ".join(filter(None, states)))] * any(states)

    def _is_busy(self) -> bool:
        self.tasks = [task for task in self.tasks if task.is_live]
        return bool(self.tasks or self._lent)

    def _turn(self, task: _Task) -> Iterator[Finding]:
        self._task, self.now, started = task, task.turn, time.monotonic()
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

    def spawn(
        self,
        steps: Steps,
        queries: tuple[int, ...],
        delay: float = 0,
        cost: float = 1,
        is_needed: Callable[[int], bool] | None = None,
        is_tied: Callable[[], bool] = lambda: False,
    ) -> None:
        """Add a task, which is dropped once it `is_needed` for none of its queries: by default, once none is open.

        While it `is_tied` it shares some work with other tasks, which a helper would only repeat.
        """
        needed = is_needed or self.is_open
        self.tasks.append(_Task(steps, queries, needed, self.now + delay, cost, is_tied, time.monotonic()))

    # Helpers

    def _lend(self, helpers: Helpers) -> None:
        """Of the tasks that are due, lend the fallbacks, or with none a share of the others."""
        least = min((task.turn for task in self.tasks), default=0)
        due = [task for task in self.tasks if task.turn < least + LASTING and task.spawned < time.monotonic() - LASTING]
        if len(due) < 2 or not (spare := helpers.spare()):
            return
        cheapest = min(task.cost for task in due)
        free = [task for task in due if not task.is_tied()]
        lent = [task for task in free if task.cost > cheapest][::spare] or free[len(free) == len(due) :: spare + 1]
        self.loans += bool(lent)
        if lent and (helper := helpers.start(partial(self._helping, lent))) is not None:
            self._lent[helper] = _Loan(lent)
            self.tasks = [task for task in self.tasks if task not in lent]

    def _helping(self, tasks: list[_Task]) -> Iterator[Finding]:
        self.job, self.tasks, self._lent = self.job._replace(helpers=None), tasks, {}
        return self.findings()

    def _heard(self, helpers: Helpers, seconds: float) -> Iterator[Finding]:
        for helper, news in helpers.heard(seconds):
            if isinstance(news, bool):
                loan = self._lent.pop(helper)
                self.tasks += [] if news else loan.tasks
            elif isinstance(news, Progress):
                self._lent[helper].state = news.text
            elif isinstance(news, Run | Proof) and self.queries[news.query].kind != "lemma":
                self.settled.add(news.query)
            elif isinstance(news, GaveUp) and news.cause != "diverges":
                self.failed.add(news.query)
            elif isinstance(news, GaveUp) and self.is_asked(news.query) and news.query not in self.failed:
                yield news
        for helper in [each for each, loan in self._lent.items() if not any(task.is_live for task in loan.tasks)]:
            helpers.stop(helper)
            del self._lent[helper]

    # What a task says of itself

    def _tell(self, queries: tuple[int, ...], state: str) -> None:
        if self._task:
            self._task.state = f"{listed([at + 1 for at in queries if self.is_open(at)])} {state}"

    def checked(self, checking: Iterator[Proof | None], query: int) -> Generator[Finding | None, None, Proof | None]:
        """A proof, once the kernel has checked it. If it refuses, the query stays open for another attempt."""
        due = time.monotonic() + TELLING
        self._tell((query,), "checking")
        task = self._task
        assert task
        task.cost /= URGENCY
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
        finally:
            task.cost *= URGENCY
        return None

    def watched(self, steps: Iterator[object], store: Store, queries: tuple[int, ...]) -> Steps:
        """The steps, with word of what keeps growing from time to time, since the process is ended without warning."""
        due, looked = time.monotonic() + TELLING / 2, 0
        for _ in steps:
            yield None
            if time.monotonic() > due:
                due = time.monotonic() + TELLING / 2
                self._tell(queries, f"{len(store.clauses)} clauses, {len(store.queue)} waiting")
                # A search for a loop walks many clauses, so it waits until their number has doubled.
                if len(store.clauses) > 2 * looked:
                    looked = len(store.clauses)
                    if found := loop_in(store.clauses, self.job.problem.model):
                        self._loops |= dict.fromkeys(queries, found)
                grown, details = growth(store.clauses)
                for query in (each for each in queries if self.is_asked(each) and each not in self.failed):
                    reason, loop = self._loops.get(query, (grown, None))
                    lines = [f"round {at}: {each}" for at, each in enumerate(loop["rounds"], 1)] if loop else details
                    yield GaveUp(query, "diverges", f"resolution had not stopped: {reason}", (*lines,), loop=loop)


def collected(steps: Iterator[Horn | None], found: list[Horn]) -> Iterator[None]:
    for clause in steps:
        if clause:
            found.append(clause)
        yield
