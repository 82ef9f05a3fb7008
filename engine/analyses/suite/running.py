"""Run a plan: hand its cases to the pool and the cluster, and tell each result as it comes."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeAlias

from elench.engine.analyses.suite.cases import EVERY, Case, Order, Plan, Task
from elench.engine.analyses.suite.cluster import Cluster
from elench.engine.analyses.suite.comparison import with_baseline
from elench.engine.analyses.suite.discovery import discover, is_selected
from elench.engine.analyses.suite.outcomes import WHOLE_FILE, Examined, Listed, Row, Started, SuiteRun, failed, squeezed
from elench.engine.analyses.suite.pool import Call, Failure, Pool, pool_size
from elench.engine.analyses.suite.store import LastRun, Store
from elench.engine.analyses.suite.tools import versions
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.source import InputError

_POLL = 0.05  # seconds


Event: TypeAlias = Listed | Started | Examined
Listener: TypeAlias = Callable[[Event], None]
_EXCUSABLE = ("changed", "vanished", "empty", "error", "timeout")
_GOOD = ("pass", "improved")


def run_suite(
    plan: Plan, listener: Listener = lambda event: None, cancelled: Callable[[], bool] = lambda: False
) -> SuiteRun:
    """Run a plan. Raises `InputError` if it or a suite file is wrong. A model that is wrong is a row that fails."""
    from elench.engine.analyses.suite.document import read_run

    started, store = time.monotonic(), Store(plan.cache) if plan.cache else None
    chosen(plan.overrides.get("backends", ()))  # refuses a wrong name once, and not for each case
    baseline = read_run(plan.baseline) if plan.baseline else None
    found = discover(plan)
    cases = [each for each in found if is_selected(each.name, plan)]
    if plan.only_failed and store:
        cases = [each for each in cases if (store.recall(each) or LastRun(True)).failed] or cases
    listener(Listed(tuple(cases)))
    results = _Dispatch(plan, cases, store, listener).run(cancelled)
    warnings: list[tuple[str, str]] = []
    if plan.update:
        from elench.engine.analyses.suite.updating import updated

        results, warnings = updated(results, plan.paths)
        for each in results:
            _remember(store, each)
    if store:
        store.prune()
    run = SuiteRun(tuple(results), time.monotonic() - started, tuple(warnings), _emptiness(plan, found, results))
    return with_baseline(run, baseline, found, plan) if baseline else run


def _emptiness(plan: Plan, found: Sequence[Case], results: Sequence[Examined]) -> str:
    if not found:
        return f"the suite is empty: there is no model or suite file in {', '.join(plan.paths)}"
    if not results:
        return "the suite is empty: the filters leave nothing"
    if all(row.outcome == "new" for each in results for row in each.rows):
        return "the suite is empty: nothing is expected of any query; --update records today's verdicts"
    return ""


def task_for(case: Case, plan: Plan) -> Task:
    """The task that examines a case. Raises `InputError` if a prover that the case names is missing."""
    if case.settings.crosscheck and not case.settings.backends:
        from elench.engine.analyses.crosscheck import available

        names = available((), case.settings.programs)
        case = case._replace(settings=case.settings._replace(backends=names))
    tools = versions(case.settings.backends, case.settings.programs)
    return Task(case, tools, plan.cache, plan.recheck, plan.update, delegates=bool(plan.scheduler))


def call_for(task: Task) -> Call:
    """The call for a task. A search has its own time limit, and this one covers the rest, such as checking proofs."""
    limit = task.case.settings.timeout
    limit = limit if task.case.kind in ("proof", "cgc") and not task.survey else 5 * limit + 30
    return Call("elench.engine.analyses.suite.examination", "examine", task, limit)


def concluded(case: Case, result: object, strict: bool = False) -> Examined:
    if isinstance(result, Failure):
        result = failed(case, result.outcome, result.detail, is_bug=result.is_bug)
    assert isinstance(result, Examined)
    if strict:
        rows = (row._replace(outcome="error") if row.outcome == "new" else row for row in result.rows)
        result = result._replace(rows=tuple(rows))
    return _with_known(result)


def _with_known(examined: Examined) -> Examined:
    """Excuse the known failures. One that has stopped failing fails, or its mark would hide the next regression."""
    case, rows = examined.case, list(examined.rows)
    line = case.entry and case.entry.line
    is_whole = [row.query for row in rows] == [WHOLE_FILE] and rows[0].fails
    for name, reason in case.known.items():
        marked = [at for at, row in enumerate(rows) if name == EVERY or squeezed(row.query) == squeezed(name)]
        if not marked and not is_whole:
            rows.append(Row(name, "vanished", detail="it is a known failure, but there is no such query", line=line))
        elif marked and all(rows[at].outcome in _GOOD for at in marked):
            detail = f"it no longer fails; take it out of `known` ({reason})"
            rows[marked[0]] = rows[marked[0]]._replace(outcome="fixed", detail=detail, edits=())
        for at in marked:
            if rows[at].outcome in _EXCUSABLE:
                rows[at] = rows[at]._replace(outcome="known", detail=f"{reason}: {rows[at].detail}", edits=())
    return examined._replace(rows=tuple(rows))


def _remember(store: Store | None, examined: Examined) -> Examined:
    """Keep the outcome for the next run, and warn of each query that was deleted with its expectation."""
    if store is None:
        return examined
    last = store.recall(examined.case) or LastRun()
    is_loaded = any(row.query != WHOLE_FILE for row in examined.rows)
    queries = tuple(row.query for row in examined.rows if row.is_expected) if is_loaded else last.queries
    store.remember(examined.case, LastRun(examined.fails, queries))
    if any(row.outcome == "vanished" for row in examined.rows):
        return examined
    missing = (each for each in last.queries if each not in queries)
    gone = (("gone", f"{each} was expected in the last run, and is not now") for each in missing)
    return examined._replace(warnings=(*examined.warnings, *gone))


class _Dispatch:
    def __init__(self, plan: Plan, cases: Sequence[Case], store: Store | None, listener: Listener) -> None:
        self.plan, self.cases, self.store, self.listener = plan, cases, store, listener
        self.pool, self.jobs = Pool(), pool_size(plan.jobs)
        self.cluster: Cluster | None = None
        self.waiting = deque(range(len(cases)))
        self.tasks: dict[int, Task] = {}
        self.orders: dict[int, Order] = {}
        self.results: dict[int, Examined] = {}

    def run(self, cancelled: Callable[[], bool]) -> list[Examined]:
        try:
            if self.plan.scheduler and self.cases:
                self.cluster = Cluster(self.plan.scheduler)
            while len(self.results) < len(self.cases) and not cancelled():
                self._step()
        finally:
            self.pool.close()
            if self.cluster:
                self.cluster.close()
        for at in [at for at in range(len(self.cases)) if at not in self.results]:
            self._finish(at, Failure("interrupted", "the run was stopped before this was settled"))
        return [self.results[at] for at in range(len(self.cases))]

    def _step(self) -> None:
        while self.waiting and len(self.pool.busy) < self.jobs:
            self._start(self.waiting.popleft())
        for at, result in self.pool.finished(_POLL):
            if isinstance(result, Order) and self.cluster:
                self.orders[at] = result
                limit = call_for(self.tasks[at]).limit
                self.cluster.submit(at, Call("elench.engine.analyses.suite.solving", "solve_elsewhere", result, limit))
            else:
                self._finish(at, result)
        for at, result in self.cluster.finished() if self.cluster else ():
            if isinstance(result, str):
                task = self.tasks[at]
                self.tasks[at] = task._replace(fetched={**task.fetched, self.orders.pop(at).key: result})
                self.waiting.append(at)
            else:
                self._finish(at, result)

    def _start(self, at: int) -> None:
        try:
            if at not in self.tasks:
                self.listener(Started(self.cases[at]))
                self.tasks[at] = task_for(self.cases[at], self.plan)
            self.pool.submit(at, call_for(self.tasks[at])._replace(among=min(self.jobs, len(self.tasks))))
        except InputError as error:
            self._finish(at, Failure("error", error.message))
        except OSError as error:
            self._finish(at, Failure("crash", f"its process could not be started: {error.strerror}"))

    def _finish(self, at: int, result: object) -> None:
        self.tasks.pop(at, None)
        examined = concluded(self.cases[at], result, self.plan.strict and not self.plan.update)
        self.results[at] = _remember(self.store, examined)
        self.listener(self.results[at])
