"""Decide the conditions, and draw the conclusions.

The conditions and a search for a linking attack run side by side. When a condition fails, its run is handed to that
search as a hint, since a failed condition is not yet an attack.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from elench.engine.analyses.privacy.conditions import joined
from elench.engine.analyses.privacy.encoding import Encoding
from elench.engine.analyses.privacy.meanings import decisive, under_both
from elench.engine.analyses.verify import FOR_EMPTINESS, FOR_LAWS, followed_up
from elench.engine.evidence.report.results import (
    Answer,
    Attacked,
    Bounded,
    Opinion,
    Options,
    Proved,
    Reason,
    Report,
    Result,
    SecondOpinion,
    Unknown,
)
from elench.engine.kernel.proofs.conditions import required
from elench.engine.kernel.schedule import Action, Schedule
from elench.engine.language.model.requisites import UNEXAMINED, VACUOUS
from elench.engine.runtime.portfolio.registry import Backend, chosen
from elench.engine.runtime.portfolio.runner import Event, Listener, search_time, verify
from elench.engine.source import Notice

LINGERING = 1.0  # seconds that the open conditions get once the conclusions are drawn
PATIENCE = 0.85  # the share of the time after which a hint is followed, whatever is still open
_PROVERIF = Backend("proverif", "elench.engine.analyses.privacy.proverif")


class Study(NamedTuple):
    """The outcome of a privacy analysis. Its report has the conditions that matter, then the conclusions."""

    encoding: Encoding
    report: Report


def study(
    encoding: Encoding,
    options: Options,
    listener: Listener = lambda event: None,
    *,
    cancelled: Callable[[], bool] = lambda: False,
    started: float | None = None,
    enough: Callable[[], bool] = lambda: False,
) -> Study:
    """Verify the conditions, and draw the conclusions. Call this `deeply`, like `verified`."""
    started = time.monotonic() if started is None else started
    report = _Inquiry(encoding, options, listener, lambda: cancelled() or enough(), started).run()
    conclusions = [each for each in report.results if each.number - 1 in encoding.conclusions]
    attacks = [each for each in conclusions or report.results if isinstance(each.answer, Attacked)]
    return Study(encoding, followed_up(report, attacks, cancelled, started))


class _Inquiry:
    def __init__(
        self, encoding: Encoding, options: Options, listener: Listener, cancelled: Callable[[], bool], started: float
    ) -> None:
        self.encoding, self.options, self.listener, self.cancelled = encoding, options, listener, cancelled
        self.started, self.queries = started, encoding.problem.model.queries
        self.answers: dict[int, Answer] = {}
        self.hints: dict[int, Schedule] = {}
        self.followed = 0  # how many hints the running search was given
        self.stop_at = float("inf")
        self.derivable: set[int] = set()  # the queries whose violation the clauses derive, though no run was found

    def run(self) -> Report:
        backends = [_PROVERIF if each.name == _PROVERIF.name else each for each in chosen(self.options.backends)]
        reports: list[Report] = []
        while not reports or self._has_hint_to_follow():
            self.followed, self.stop_at = len(self.hints), float("inf")
            asked = tuple(filter(self._is_needed, range(len(self.queries))))
            options = self.options._replace(queries=asked, hints=tuple(reversed(self.hints.values())))
            report = verify(
                self.encoding.problem, options, self._hear, cancelled=self._stops, started=self.started,
                backends=backends, needed=self._is_needed, witness=self._witness,
            )  # fmt: skip
            self.answers |= {result.number - 1: result.answer for result in report.results}
            reports.append(report)
        return self._report(reports)

    def _has_hint_to_follow(self) -> bool:
        """Whether a new hint is worth another search. One with no time left could only replace what is known."""
        has_time = time.monotonic() < self.started + search_time(self.options.timeout)
        return len(self.hints) > self.followed and has_time and not self._is_concluded() and not self.cancelled()

    def _is_settled(self, index: int) -> bool:
        return isinstance(self.answers.get(index), Attacked | Proved)

    def _is_needed(self, index: int) -> bool:
        if index in self.encoding.probes:
            return bool(self.followed) and not self._is_settled(index)
        if self.options.exhaustive:  # a later search may be cut short, and must not unsettle a query
            return not (self.followed and self._is_settled(index))
        if index in self.encoding.idealisations and self._is_met(self._alike(index)):
            return False
        return not self._is_settled(index) and not (index in self.encoding.conclusions and self._grounds(index))

    def _alike(self, index: int) -> list[int]:
        """The idealisations that stand for the same condition as this one."""
        return [at for at in self.encoding.idealisations if self.queries[at].group == self.queries[index].group]

    def _is_concluded(self) -> bool:
        """Whether each conclusion is drawn. An attack under either meaning of a failing `if` will do."""
        conclusions, twins = self.encoding.conclusions, self.encoding.twins
        return bool(conclusions) and all(
            not self._is_needed(at) or self._is_broken(twins.get(at, at)) for at in conclusions
        )

    def _witness(self, opinion: Opinion) -> None:
        if isinstance(opinion.answer, Unknown) and opinion.answer.reasons[0].cause == "no-replay":
            self.derivable.add(opinion.number - 1)

    def _unexamined(self) -> list[int]:
        """The roles of which it is open whether they can finish, if a proof could be empty for that."""
        open_ = [at for at in self.encoding.finishes if not self._is_settled(at) and at not in self.derivable]
        return (
            open_ if open_ and any(self._grounds(at) or self._is_met([at]) for at in self.encoding.conclusions) else []
        )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Result):
            index, answer = event.number - 1, event.answer
            self.answers[index] = answer
            is_condition = index not in (*self.encoding.conclusions, *self.encoding.finishes)
            if isinstance(answer, Attacked) and is_condition and self.encoding.conclusions:
                run = (each for each in answer.attack.schedule if each.kind not in ("side", "test", "event", "deduce"))
                self.hints.setdefault(index, (Action("side"), *run))
            is_half = isinstance(answer, Proved) and index in self.encoding.twins
            if is_half or index in self.encoding.finishes or index in self.encoding.probes:
                return
        if not (isinstance(event, Notice) and event.code == VACUOUS):
            self.listener(event)

    def _stops(self) -> bool:
        if not self.options.exhaustive:
            if self._is_concluded() or (len(self.hints) > self.followed and self._is_hopeless()):
                self.stop_at = min(self.stop_at, time.monotonic() + LINGERING)
            elif len(self.hints) > self.followed:  # an idealisation has failed, but another may yet work
                self.stop_at = min(self.stop_at, max(time.monotonic(), self.started + self.options.timeout * PATIENCE))
        return self.cancelled() or time.monotonic() > self.stop_at + (self._overtime() if self._is_concluded() else 0)

    def _overtime(self) -> float:
        """The seconds for what a conclusion raises: whether it is empty, or whether its attack needs one meaning."""
        if self._unexamined():
            return FOR_EMPTINESS
        rivals = (other for at, other in self.encoding.twins.items() if self._is_broken(at))
        return FOR_LAWS if any(not (self._is_broken(at) or self._holds_under_else(at)) for at in rivals) else 0

    def _is_hopeless(self) -> bool:
        needs = (required(self.queries, at) for at in self.encoding.conclusions if self._is_needed(at))
        return all(any(options and all(map(self._is_broken, options)) for options in each) for each in needs)

    def _grounds(self, conclusion: int) -> Mapping[int, Proved] | None:
        """One proved query for each need, or None."""
        found: dict[int, Proved] = {}
        for options in required(self.queries, conclusion):
            proofs = {at: answer for at in options if isinstance(answer := self.answers.get(at), Proved)}
            if not proofs:
                return None
            first = min(proofs)
            found[first] = proofs[first]
        return found

    def _report(self, reports: list[Report]) -> Report:
        encoding = self.encoding
        answers = {at: answer for at, answer in self.answers.items() if at not in encoding.probes}
        answers |= {index: self._concluded(index) for index in encoding.conclusions}
        answers = decisive(encoding, answers, {at: self._holds_under_else(at) for at in encoding.twins})
        notices = [each for report in reports for each in report.notices if each.code not in (VACUOUS, "no-query")]
        for index, role in encoding.finishes.items():
            if isinstance(answers.pop(index, None), Proved):
                message = f"{role.name} can never finish, so the proofs may say little"
                notices.append(Notice(VACUOUS, message, role.steps[-1].position))
                self.listener(notices[-1])
            elif index in self._unexamined():
                message = f"the proofs may be empty: it was not settled whether {role.name} can finish"
                notices.append(Notice(UNEXAMINED, message, role.steps[-1].position))
                self.listener(notices[-1])
        for index in encoding.idealisations:
            if next((at for at in self._alike(index) if isinstance(self.answers.get(at), Proved)), index) != index:
                answers.pop(index, None)
        results = tuple(Result(at + 1, self.queries[at], answer) for at, answer in sorted(answers.items()))
        latest = {(each.backend, each.number): each for report in reports for each in report.opinions}
        return reports[-1]._replace(
            problem=encoding.problem,
            results=results,
            notices=tuple(dict.fromkeys(notices)),
            crashes=tuple(each for report in reports for each in report.crashes),
            interrupted=self.cancelled(),
            opinions=tuple(each for each in latest.values() if each.number - 1 in answers),
            transcripts=tuple(each for report in reports for each in report.transcripts),
        )

    def _concluded(self, index: int) -> Answer:
        own, grounds = self.answers[index], self._grounds(index)
        if grounds is not None:
            proved = self._proof(index, grounds)
            return Attacked(own.backend, own.seconds, own.attack, proved) if isinstance(own, Attacked) else proved
        if isinstance(own, Attacked) or (isinstance(own, Proved) and index not in self.encoding.twins):
            return own
        twin = self.encoding.twins.get(index, index)
        if isinstance(own, Proved) and isinstance(other := self.answers[twin], Proved):
            return under_both(self.encoding, {index: own, twin: other})
        unmet = [options for options in required(self.queries, index) if not self._is_met(options)]
        broken = [options for options in unmet if options and all(map(self._is_broken, options))]
        reasons = [self._obstacle(broken, "condition-fails", "fails")] if broken else []
        if open_ := [options for options in unmet if options not in broken]:
            reasons.append(self._obstacle(open_, "condition-open", "is not settled"))
        if self._holds_under_else(index):
            reasons.append(Reason(None, "condition-open", "it is proved only with --failing-if else"))
        if self.cancelled():
            reasons.append(Reason(None, "interrupted", "the search for an attack was interrupted"))
        elif bounded := self._bounded(index):
            return replace(bounded, reasons=tuple(reasons))
        else:
            reasons.append(Reason(None, "no-replay", "no attack was found either"))
        return Unknown(None, own.seconds, tuple(reasons))

    def _bounded(self, index: int) -> Bounded | None:
        """The bound that was searched for an attack on a conclusion, under each meaning that is not proved."""
        answers = [self.answers[at] for at in (index, self.encoding.twins.get(index, index))]
        bounds = [each for each in answers if isinstance(each, Bounded)]
        if not all(isinstance(each, Bounded | Proved) for each in answers):
            return None
        return min(bounds, key=lambda each: each.searched.sessions, default=None)

    def _holds_under_else(self, conclusion: int) -> bool:
        if isinstance(self.answers.get(min(conclusion, self.encoding.twins.get(conclusion, conclusion))), Proved):
            return True
        blocking = {at for run, indices in self.encoding.runs if run.only_if_blocking for at in indices}
        return all(self._is_met(each) or (each and each[0] in blocking) for each in required(self.queries, conclusion))

    def _is_broken(self, index: int) -> bool:
        return isinstance(self.answers.get(index), Attacked)

    def _is_met(self, options: list[int]) -> bool:
        return any(isinstance(self.answers.get(at), Proved) for at in options)

    def _obstacle(self, needs: list[list[int]], cause: str, verb: str) -> Reason:
        kinds = dict.fromkeys(self.queries[options[0]].kind if options else "frame-opacity" for options in needs)
        numbers = ", ".join(str(at + 1) for options in needs for at in options) or "none could be asked"
        return Reason(None, cause, f"{' or '.join(kinds)} {verb} (queries: {numbers})")

    def _proof(self, index: int, grounds: Mapping[int, Proved]) -> Proved:
        at = next(at for at in grounds if at in self.encoding.idealisations)
        ideal, opacity = self.encoding.idealisations[at], grounds[at].proof
        summary = (
            f"Frame opacity holds with the {ideal.name} idealisation, and each test is safe or well authenticated. "
            "That suffices, by the theorem of Hirschi, Baelde and Delaune."
        )
        masks = opacity.summary[:-1] if opacity.rechecked else ()  # its last sentence only counts the clauses
        proved = joined(self.encoding.problem, index, grounds, summary, *masks)
        return replace(proved, second_opinion=self._second_opinion(grounds))

    def _second_opinion(self, grounds: Mapping[int, Proved]) -> SecondOpinion | None:
        """The least that any condition got. If frame opacity got none, the least that any test got."""
        tests = [each for at, each in grounds.items() if at not in self.encoding.idealisations]
        whole, partial = (_least(each) for each in (grounds.values(), tests))
        if partial and partial.sessions and not (whole and whole.sessions):
            return partial._replace(limits=("on well-authentication only", *partial.limits))
        return whole._replace(limits=("on the conditions only", *whole.limits)) if whole and whole.sessions else whole


def _least(proofs: Iterable[Proved]) -> SecondOpinion | None:
    opinions = [each.second_opinion for each in proofs if each.second_opinion]
    return min(opinions, key=lambda each: each.sessions, default=None)
