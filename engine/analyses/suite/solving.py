"""Carry out an order, stopping as soon as its goals are met, and read its report back with the evidence checked."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import NamedTuple

from elench.engine.analyses.audit import Audit
from elench.engine.analyses.privacy.encoding import Encoding, encode
from elench.engine.analyses.privacy.study import study
from elench.engine.analyses.suite.cases import Goal, Order
from elench.engine.analyses.suite.inconclusive import has_given_up, has_searched, is_fault
from elench.engine.analyses.suite.loading import problem_of
from elench.engine.analyses.suite.store import Untrusted
from elench.engine.analyses.suite.tools import versions
from elench.engine.analyses.verify import verified
from elench.engine.evidence.report import schema
from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.reading import read_answer, restored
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
    Unknown,
)
from elench.engine.fields import Malformed
from elench.engine.kernel.proofs.conditions import required
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature
from elench.engine.language.problem import Problem
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.runtime.portfolio.runner import Event
from elench.engine.source import InputError
from elench.engine.terms.term import Undecided


def solve_elsewhere(order: Order) -> str:
    """Carry out an order on a machine that has none of the files."""
    own = versions(order.settings.backends, order.settings.programs)
    differing = [f"{name} {own.get(name)}, not {each}" for name, each in order.tools.items() if own.get(name) != each]
    if differing:
        raise InputError(f"the worker has {'; '.join(differing)}")
    problem = problem_of(order.sources, order.settings)
    flags, failing_if = order.settings.flags, order.settings.failing_if
    return solve(order, encode(problem, flags, failing_if) if order.is_privacy else problem)


def solve(order: Order, subject: Problem | Encoding) -> str:
    """A report as `elench verify --json` writes it, with `faults` added: the back ends that died or are missing."""
    settings = order.settings
    options = Options(
        settings.backends, settings.timeout, settings.sessions, None, settings.programs, settings.crosscheck
    )
    report = _studied(order, subject, options) if isinstance(subject, Encoding) else _verified(order, subject, options)
    reasons = (reason for each in report.opinions for reason in _reasons(each.answer))
    faults = dict.fromkeys(f"{each.backend} {each.text}" for each in reasons if is_fault(each))
    return json.dumps(document(report._replace(transcripts=()), faults=list(faults)))


def _reasons(answer: Answer) -> tuple[Reason, ...]:
    return answer.reasons if isinstance(answer, Bounded | Unknown) else ()


class _Patience:
    """Runs out some time after each goal has had what is expected of it, or better."""

    def __init__(self, order: Order, is_met: Callable[[Goal], bool]) -> None:
        self.order, self.is_met = order, is_met
        self.end = float("inf")
        self.applies = any(goal.enough for goal in order.goals) and not order.settings.crosscheck

    def has_run_out(self) -> bool:
        if self.applies and self.end == float("inf") and all(map(self.is_met, self.order.goals)):
            self.end = time.monotonic() + self.order.settings.patience
        return time.monotonic() > self.end


def _verified(order: Order, problem: Problem, options: Options) -> Report:
    backends = [each.name for each in chosen(options.backends)]
    said: dict[tuple[int, str], Answer] = {}

    def witness(opinion: Opinion) -> None:
        said[opinion.number - 1, opinion.backend] = opinion.answer

    def is_met(goal: Goal) -> bool:
        answers = {name: said.get((goal.indices[0], name)) for name in backends}
        if any(isinstance(each, Attacked | Proved) for each in answers.values()):
            return True
        # A bound may yet be raised, and a back end that has said nothing is still at work.
        reasons = [Reason(name, "time", "") for name, each in answers.items() if not isinstance(each, Unknown)]
        reasons += [reason for each in answers.values() if each for reason in _reasons(each)]
        searched = max((each.searched.sessions for each in answers.values() if isinstance(each, Bounded)), default=0)
        if goal.enough == "bounded":
            return bool(searched) and has_searched(reasons, searched, options.sessions)
        return bool(goal.enough) and has_given_up(reasons, searched, options.sessions)

    options = options._replace(queries=tuple(goal.indices[0] for goal in order.goals))
    return verified(problem, options, witness=witness, enough=_Patience(order, is_met).has_run_out, asks_plain=False)


def _studied(order: Order, encoding: Encoding, options: Options) -> Report:
    queries, started = encoding.problem.model.queries, time.monotonic()
    verdicts: dict[int, str] = {}

    def hear(event: Event) -> None:
        if isinstance(event, Result):
            verdicts[event.number - 1] = event.answer.verdict

    def is_met(goal: Goal) -> bool:
        if not goal.indices or goal.indices[0] not in encoding.conclusions or verdicts.keys() & goal.indices:
            return True
        needs = [[verdicts.get(at) for at in each] for each in required(queries, goal.indices[0])]
        has_failed = any(set(each) == {"attack"} for each in needs)
        return all("proved" in each for each in needs) or (bool(goal.enough) and has_failed)

    report = study(encoding, options, hear, enough=_Patience(order, is_met).has_run_out, started=started).report
    conditions = {at for goal in order.goals for at in goal.indices if at not in encoding.conclusions}
    answers = (each.answer for each in report.results if each.number - 1 in conditions)
    if not (encoding.conclusions and any(isinstance(each, Bounded | Unknown) for each in answers)):
        return report
    # A study stops at its conclusions, and here the conditions have expectations of their own.
    alone = encoding._replace(conclusions=[], probes=encoding.probes + encoding.conclusions)
    second = study(alone, options, started=started).report
    conclusions = tuple(each for each in report.results if each.number - 1 in encoding.conclusions)
    return second._replace(
        results=second.results + conclusions,
        notices=tuple(dict.fromkeys(report.notices + second.notices)),
        crashes=report.crashes + second.crashes,
        opinions=report.opinions + second.opinions,
    )


class SearchReport(NamedTuple):
    """A report, and the `faults` of the back ends that died or are missing."""

    report: Report
    faults: list[str]


def read_search_report(text: str, problem: Problem, *, is_fresh: bool = False, searching: bool = False) -> SearchReport:
    """Read a report from the cache, a cluster or a search. The kernel replays each attack and checks each proof.

    The proofs of a report that `is_fresh` from this process's own search have just been checked. With `searching`, a
    proof that is not marked as empty is examined for that again.
    """
    signature, audit = Signature(problem), Audit(problem)

    def result(saved: schema.Result) -> Result:
        index, queries = saved.number - 1, problem.model.queries
        if not 0 <= index < len(queries) or queries[index].text != saved.query:
            raise Untrusted("it is about other queries")
        try:
            answer = read_answer(saved, index, problem, signature)
            if isinstance(answer, Proved) and not is_fresh:
                answer = audit.proved(answer, saved)
        except (Rejected, Undecided, Malformed) as flaw:
            raise Untrusted(f"the evidence for {saved.query} does not hold: {flaw}") from None
        return Result(saved.number, queries[index], answer)

    try:
        saved = schema.decoded(json.loads(text), schema.Report)
        if not isinstance(saved.faults, list):
            raise Malformed('"faults" is missing')
        report = restored(saved, problem, [result(each) for each in saved.results])
        return SearchReport(audit.marked(report, saved, searching), saved.faults)
    except Rejected as flaw:
        raise Untrusted(str(flaw)) from None
    except (Malformed, ValueError) as flaw:
        raise Untrusted(f"it is no report: {flaw}") from None
