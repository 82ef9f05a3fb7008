"""The follow-ups of queries that are not proved: trials of edits, and the plain form of an injective query.

The main search may use all the time, so they run beside it. They wait until it has had a good share to itself, or has
ended, and then take only the queries at which resolution is in trouble. An attack's plain query is asked at once.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from elench.engine.analyses.advice.plain import against, is_injective, plain_problem, plain_query
from elench.engine.evidence.report.results import (
    Attacked,
    Bounded,
    Crash,
    Opinion,
    Options,
    Plain,
    Proved,
    Reason,
    Report,
    Result,
    Unknown,
)
from elench.engine.language.model.query import Correspondence
from elench.engine.language.problem import Problem
from elench.engine.runtime.portfolio.ledger import reviewed
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.runtime.portfolio.runner import POLL, Event, Listener, Portfolio, search_time, side_search
from elench.engine.source import Notice

if TYPE_CHECKING:
    from elench.engine.analyses.advice.remedies import Remedies

SHARE, LONGEST_WAIT = 1 / 3, 20.0  # of the time, and at most these seconds, before a trouble is looked into
LATE = 3 / 4  # of the time, from which an injective query counts as failing even with no sign of trouble
FOR_PLAIN = 5.0  # seconds, or as long as the search has taken


class Advice:
    """The advice on one search. `settled` has the queries that a trial has answered for the model as written."""

    def __init__(
        self, problem: Problem, options: Options, listener: Listener, started: float, asks_plain: bool
    ) -> None:
        self.problem, self.queries, self.listener, self.started = problem, problem.model.queries, listener, started
        self.options, seconds = options, search_time(options.timeout)
        self.begin, self.late = started + min(SHARE * seconds, LONGEST_WAIT), started + LATE * seconds
        self.deadline = started + seconds
        asked = range(len(self.queries)) if options.queries is None else options.queries
        self.unanswered = {at for at in asked if asks_plain and is_injective(self.queries[at])}
        self.settled: set[int] = set()
        self.troubles: dict[int, list[Reason]] = {}  # that have yet to be looked into
        self.troubled: set[int] = set()
        self.remedies: Remedies | None = None
        self.closed: set[int] = set()
        self.wanted: set[int] = set()  # the queries whose plain forms wait to be asked
        self.asking: Portfolio | None = None
        self.plain: dict[int, Plain] = {}
        self.notices: list[Notice] = []
        self.crashes: list[Crash] = []

    def hear(self, event: Event) -> None:
        if isinstance(event, Result) and isinstance(answer := event.answer, Attacked | Proved):
            self.closed.add(index := event.number - 1)
            self.troubles.pop(index, None)
            if isinstance(answer, Proved):
                self.unanswered.discard(index)
            elif index in self.unanswered and not against(self.problem, plain_query(event.query), answer.attack):
                self._want({index})

    def witness(self, opinion: Opinion) -> None:
        index, answer = opinion.number - 1, opinion.answer
        if isinstance(answer, Unknown) and index not in self.closed and self.problem.privacy is None:
            if isinstance(self.queries[index].claim, Correspondence):
                for reason in (each for each in answer.reasons if each.loop or each.derivation):
                    self.troubled.add(index)
                    known = self.troubles.setdefault(index, [])
                    known += [reason] * (reason not in known)

    def _want(self, queries: set[int]) -> None:
        self.wanted |= queries & self.unanswered
        self.unanswered -= queries

    def attend(self, seconds: float) -> None:
        now = time.monotonic()
        if now >= self.deadline:
            return
        if now >= self.begin:
            self._want((self.unanswered if now >= self.late else self.troubled) - self.closed)
            self._look_into_troubles()
        if self.wanted and not self.asking:
            options = Options(queries=tuple(self.wanted), sessions=self.options.sessions)
            self.asking = side_search(self._plain_problem, options, max(FOR_PLAIN, now - self.started), self.deadline)
            self.wanted = set()
        if self.asking:
            self.asking.attend(seconds)
            if not self.asking.is_active:
                self._end_asking()
        if self.remedies:
            self.remedies.closed |= self.closed
            self.remedies.attend(0 if self.asking else seconds)

    @cached_property
    def _plain_problem(self) -> Problem:
        return plain_problem(self.problem)

    def _end_asking(self) -> None:
        search, self.asking = self.asking, None
        if search:
            with closing(search):
                report = search.report()
            self.crashes += report.crashes
            for result in report.results:
                answer = replace(result.answer, seconds=time.monotonic() - self.started)
                self.plain[result.number - 1] = Plain(result.query.text, answer, bool(report.emptiness(result)))

    def _look_into_troubles(self) -> None:
        while self.troubles:
            from elench.engine.analyses.advice.remedies import Remedies

            self.remedies = self.remedies or Remedies(self.problem, self.started, self._tell)
            index = min(self.troubles)
            for reason in self.troubles.pop(index):
                self.remedies.suggest(index, reason)

    def _tell(self, news: int | Notice) -> None:
        assert self.remedies
        if isinstance(news, Notice):
            self.notices.append(news)
            self.listener(news)
        elif news not in self.closed:
            self.settled.add(news)
            self.listener(Result(news + 1, self.queries[news], self.remedies.answers[news]))

    def completed(self, report: Report, stops: Callable[[], bool]) -> Report:
        """The report with the advice, once the follow-ups have ended."""
        self.deadline -= report.writing
        self.begin = self.late = 0.0
        for result in report.results:
            self.hear(result)
        while not report.interrupted and time.monotonic() < self.deadline and self._is_busy():
            self.attend(POLL)
            report = report._replace(interrupted=stops())
        self._end_asking()
        own = report.opinions_by_number()
        results = tuple(self._advised(each, own[each.number]) for each in report.results)
        return report._replace(
            results=results,
            opinions=tuple(self._opinions(report)),
            notices=tuple(dict.fromkeys((*report.notices, *self.notices))),
            crashes=(*report.crashes, *self.crashes),
        )

    def _is_busy(self) -> bool:
        is_trying = self.troubles or (self.remedies and self.remedies.is_active)
        return bool(is_trying or self.asking or self.wanted or self.unanswered - self.closed)

    def _opinions(self, report: Report) -> Iterator[Opinion]:
        for each in report.opinions:
            found = self.remedies.answers.get(each.number - 1) if self.remedies else None
            is_replaced = found and found.backend == each.backend and isinstance(each.answer, Unknown)
            yield each._replace(answer=found) if found and is_replaced else each

    def _advised(self, result: Result, opinions: list[Opinion]) -> Result:
        index = result.number - 1
        if self.remedies:
            result = self._remedied(result, self.remedies, opinions)
        answer, asked = result.answer, self.plain.get(index)
        plain = asked.answer if asked else None
        if isinstance(answer, Proved) or not is_injective(result.query):
            return result
        # An attack on the plain query is one on the injective query too, which its own search may have missed.
        is_allowed = plain and (not self.options.backends or plain.backend in self.options.backends)
        if isinstance(plain, Attacked) and not isinstance(answer, Attacked) and is_allowed:
            attack = against(self.problem, result.query, plain.attack)
            answer = replace(plain, attack=attack) if attack else answer
        query = plain_query(result.query)
        if isinstance(answer, Attacked) and against(self.problem, query, answer.attack):
            if isinstance(plain, Proved):
                self.crashes.append(Crash(plain.backend, f"proved {query.text}, which a replayed run violates"))
            return result._replace(answer=answer, plain=Plain(query.text, None))
        return result._replace(plain=asked)

    def _remedied(self, result: Result, remedies: Remedies, opinions: list[Opinion]) -> Result:
        index, answer = result.number - 1, result.answer
        found, change = remedies.answers.get(index), remedies.changes.get(index)
        if not isinstance(answer, Bounded | Unknown):
            if isinstance(answer, Attacked) and isinstance(found, Proved):
                return result._replace(answer=replace(answer, contradicted=answer.contradicted or found))
            if isinstance(answer, Proved) and isinstance(found, Attacked):
                return result._replace(answer=replace(found, contradicted=answer))
            return result
        if not (found and change):
            return result._replace(change=change, tried=() if change else remedies.tried(index))
        reviewers = {each.name for each in chosen() if each.reviews}
        review = next((each for each in opinions if each.backend in reviewers), None)
        return reviewed(result._replace(answer=found, change=replace(change, as_written=True)), review)

    def close(self) -> None:
        if self.asking:
            self.asking.close()
        if self.remedies:
            self.remedies.close()
