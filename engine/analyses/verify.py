"""Verify a model: answer its queries, and then ask what each answer raises.

- Is a proof empty? `horn` says so of its own. For any other, each requisite becomes a query of reachability.
- Does an attack need the laws that a weakened xor was given? The query is asked again of the model as it is written.
- Do weak secrets that are each proved fall together? `joint_guess` has the queries that would show it.
- Does a role finish only with the attacker's help? That is asked at the start, and `helped` has the queries.
- Would a hint get past a loop, and does an injective query hold in its plain form? `advice` asks those.

Each such *follow-up* is a small search by the built-in back ends. It starts as soon as its answer is in, beside the
main search, so that neither the other queries nor the back end that came first can change what is said.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from elench.engine.analyses.advice.advice import Advice
from elench.engine.analyses.advice.plain import against
from elench.engine.analyses.joint_guess import JointGuess
from elench.engine.analyses.tautology import TAUTOLOGY, tautology
from elench.engine.evidence.report.results import (
    Answer,
    Attacked,
    Crash,
    Need,
    Opinion,
    Options,
    Proved,
    Report,
    Result,
)
from elench.engine.language.model.query import Query
from elench.engine.language.model.requisites import UNEXAMINED, VACUOUS, Requisite, asking, emptiness, requisites
from elench.engine.language.problem import Problem, as_written
from elench.engine.runtime.portfolio.registry import Backend
from elench.engine.runtime.portfolio.runner import (
    POLL,
    Event,
    Listener,
    Portfolio,
    Witness,
    search_time,
    side_search,
    verify,
)
from elench.engine.source import Notice

if TYPE_CHECKING:
    from elench.engine.analyses.helped import Helped

# The seconds that a follow-up may take, or else as long as its answer took.
FOR_EMPTINESS, FOR_LAWS = 10.0, 3.0
FOR_GUESSES = 3.0  # and no longer: a guessing attack is shallow, and a proof that there is none is not needed
FOR_HELP = 2.0  # the same
TRUE_XOR = "true-xor"


def verified(
    problem: Problem,
    options: Options,
    listener: Listener = lambda event: None,
    *,
    cancelled: Callable[[], bool] = lambda: False,
    started: float | None = None,
    backends: Sequence[Backend] | None = None,
    witness: Witness = lambda opinion: None,
    enough: Callable[[], bool] = lambda: False,
    asks_plain: bool = True,
) -> Report:
    """Answer the queries, with the follow-ups. Once there is `enough`, the main search ends, and they go on."""
    started = time.monotonic() if started is None else started
    follow_ups = _FollowUps(problem, options, listener, started)
    follow_ups.unrehearsed = [problem.model.queries[at] for at in options.queries or range(len(problem.model.queries))]

    def hear(event: Event) -> None:
        listener(event)
        follow_ups.hear(event)
        advice.hear(event)

    def attest(opinion: Opinion) -> None:
        witness(opinion)
        advice.witness(opinion)

    def stops() -> bool:
        follow_ups.attend(0)
        advice.attend(0)
        return cancelled() or enough()

    with closing(follow_ups), closing(Advice(problem, options, hear, started, asks_plain)) as advice:
        report = verify(
            problem,
            options,
            hear,
            cancelled=stops,
            started=started,
            backends=backends,
            witness=attest,
            settled=advice.settled,
        )
        report = advice.completed(report, stops)
        for result in report.results:  # the advice may have changed an answer
            follow_ups.hear(result)
        return follow_ups.completed(report, cancelled)


def followed_up(report: Report, results: Sequence[Result], cancelled: Callable[[], bool], started: float) -> Report:
    """Add the follow-ups of these results to the report of a search that is over."""
    with closing(_FollowUps(report.problem, report.options, lambda event: None, started)) as follow_ups:
        for result in results:
            follow_ups.hear(result)
        return follow_ups.completed(report, cancelled)


class _FollowUps:
    """The follow-ups of one search. One of each sort runs at a time, and takes all the queries that have waited."""

    def __init__(self, problem: Problem, options: Options, listener: Listener, started: float) -> None:
        self.problem, self.listener, self.started = problem, listener, started
        self.deadline = started + search_time(options.timeout)
        self.written: Problem | None = None
        self.heard: set[tuple[int, str]] = set()
        self.proofs: list[tuple[int, Requisite]] = []  # waiting
        self.attacks: list[int] = []
        self.examining: tuple[Portfolio, list[tuple[int, Requisite]]] | None = None
        self.rereading: Portfolio | None = None
        self.joint = JointGuess(problem)
        self.guessing: Portfolio | None = None
        self.unrehearsed: list[Query] = []  # the queries for which the honest run has yet to be looked at
        self.helped: Helped | None = None
        self.helping: Portfolio | None = None
        self.notices: list[Notice] = []
        self.crashes: list[Crash] = []
        self.without: dict[int, Answer] = {}  # the answer without the laws, where a run has needed them

    def hear(self, event: Event) -> None:
        if not isinstance(event, Result) or (key := (event.number, event.answer.verdict)) in self.heard:
            return
        self.heard.add(key)
        index, answer = event.number - 1, event.answer
        if isinstance(answer, Proved):
            self.joint.note(event.query)
            if notice := tautology(self.problem, index):
                self._tell(notice)
        if isinstance(answer, Proved) and not answer.proof.examined:
            self.proofs += [(index, each) for each in requisites(self.problem.seen_by(event.query).model, event.query)]
        elif isinstance(answer, Attacked) and self.problem.added:
            self.written = self.written or as_written(self.problem)
            if not against(self.written, event.query, answer.attack):
                self.attacks.append(index)

    def attend(self, seconds: float) -> None:
        if self.proofs and not self.examining:
            problem, indices = self.problem.parted(index for index, _ in self.proofs)[0]
            model, taken = problem.model, [each for each in self.proofs if each[0] in indices]
            derived = asking(model, [(model.queries[index], each) for index, each in taken])
            asked = range(len(model.queries), len(derived.queries))
            self.examining = self._started(problem._replace(model=derived), asked, FOR_EMPTINESS), taken
            self.proofs = [each for each in self.proofs if each[0] not in indices]
        if self.attacks and self.written and not self.rereading:
            self.rereading, self.attacks = self._started(self.written, self.attacks, FOR_LAWS), []
        if self.examining:
            search, examined = self.examining
            search.attend(seconds)
            may_prove = search.delayed or search.supervisor.running.keys() - {search.reviewer}
            if not (search.is_active and (may_prove or search.waiting.until)):
                self.examining = None
                self._examined(self._ended(search), examined)
        if self.rereading:
            self.rereading.attend(0 if self.examining else seconds)
            if not self.rereading.is_active:
                search, self.rereading = self.rereading, None
                self.without |= {each.number - 1: each.answer for each in self._ended(search).results}
        if self.joint.waiting and not self.guessing:
            self.guessing = self._started(*self.joint.questions(), FOR_GUESSES, is_brief=True)
        if self.guessing:
            self.guessing.attend(0 if self.examining or self.rereading else seconds)
            if not (self.guessing.is_active and self.guessing.open):
                search, self.guessing = self.guessing, None
                self.joint.hear(self._ended(search))
        self._attend_help(0 if self.examining or self.rereading or self.guessing else seconds)

    def _attend_help(self, seconds: float) -> None:
        if self.unrehearsed:
            from elench.engine.analyses.helped import Helped  # by now the back ends have started

            self.helped, self.unrehearsed = Helped(self.problem, self.unrehearsed), []
        if self.helping and self.helped:
            self.helping.attend(seconds)
            if not (self.helping.is_active and self.helping.open):
                search, self.helping = self.helping, None
                self.helped.hear(self._ended(search))

    def _has_empty_proof(self, report: Report) -> bool:
        """Its warning has then said where the honest run blocks."""
        return any(each.code == VACUOUS for each in (*report.notices, *self.notices))

    def _ask_about_help(self, report: Report) -> None:
        """The attacks so far may show it, and otherwise a search begins."""
        self._attend_help(0)
        if self.helped and not self._has_empty_proof(report):
            for answer in (each.answer for each in report.results if isinstance(each.answer, Attacked)):
                self.helped.see(answer)
            if self.helped.waiting:
                self.helping = self._started(*self.helped.questions(), FOR_HELP, is_brief=True)

    def _started(self, problem: Problem, queries: Sequence[int], least: float, is_brief: bool = False) -> Portfolio:
        seconds = least if is_brief else max(least, time.monotonic() - self.started)
        return side_search(problem, Options(queries=tuple(queries)), seconds, self.deadline)

    def _ended(self, search: Portfolio) -> Report:
        with closing(search):
            report = search.report()
        self.crashes += report.crashes
        return report

    def _examined(self, report: Report, examined: list[tuple[int, Requisite]]) -> None:
        for result, (index, requisite) in zip(report.results, examined, strict=True):
            query, answer = self.problem.model.queries[index], result.answer
            if isinstance(answer, Proved):
                told = report.emptiness(result)
                self._tell(told._replace(about=index) if told else emptiness(query, index, requisite.failure))
            # Where the clauses derive it, `horn` would not have called a proof of its own empty either.
            elif not isinstance(answer, Attacked) and all(each.cause != "no-replay" for each in answer.reasons):
                message = f"the proof of {query.text} may be empty: it was not settled whether {requisite.failure}"
                self._tell(Notice(UNEXAMINED, message, query.position, index))

    def _tell(self, notice: Notice) -> None:
        if not any((each.code, each.about) == (VACUOUS, notice.about) for each in self.notices):
            self.notices.append(notice)
            self.listener(notice)

    def completed(self, report: Report, cancelled: Callable[[], bool]) -> Report:
        self.deadline -= report.writing
        if not report.interrupted:
            self._ask_about_help(report)
        for search in self._searches():
            search.end = min(search.end, self.deadline)
        while self.proofs or self.attacks or self.joint.waiting or self._searches():
            if cancelled():
                self.deadline, report = 0.0, report._replace(interrupted=True)
                for search in self._searches():
                    search.end = 0.0
            self.attend(POLL)
        attacked = [each.query for each in report.results if isinstance(each.answer, Attacked)]
        helped = self.helped.notices() if self.helped and not self._has_empty_proof(report) else []
        for notice in (*self.joint.notices(attacked), *helped):
            self._tell(notice)
        empty = {each.about for each in report.notices if each.code == VACUOUS}
        return report._replace(
            results=tuple(map(self._with_needs, report.results)),
            notices=(
                *report.notices,
                *(each for each in self.notices if each.code == TAUTOLOGY or each.about not in empty),
            ),
            crashes=(*report.crashes, *self.crashes),
            seconds=time.monotonic() - self.started,
        )

    def _with_needs(self, result: Result) -> Result:
        answer, without = result.answer, self.without.get(result.number - 1)
        if not isinstance(answer, Attacked) or without is None or isinstance(without, Attacked):
            return result
        names = " and ".join(self.problem.true_xor)
        if isinstance(without, Proved):
            message = f"This attack needs the real laws of {names}: as the model is written, the query is proved."
        else:
            message = (
                f"This run does not replay without the real laws of {names}. "
                "As the model is written, no attack was found, and no proof."
            )
        need = Need(TRUE_XOR, isinstance(without, Proved), message)
        return result._replace(answer=replace(answer, needs=(*answer.needs, need)))

    def _searches(self) -> list[Portfolio]:
        return [
            each for each in (self.examining and self.examining[0], self.rereading, self.guessing, self.helping) if each
        ]

    def close(self) -> None:
        for search in self._searches():
            search.close()
