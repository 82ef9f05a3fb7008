"""Hold one expectation against what was found."""

from __future__ import annotations

from collections.abc import Sequence

from elench.engine.analyses.suite.cases import Settings
from elench.engine.analyses.suite.expectations import Expectation, Subject
from elench.engine.analyses.suite.inconclusive import has_fallen_short, has_given_up, has_searched, limits
from elench.engine.analyses.suite.outcomes import Row
from elench.engine.analyses.suite.solving import SearchReport
from elench.engine.evidence.report import schema
from elench.engine.evidence.report.document import written_attack
from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Proved, Reason, Report, Unknown
from elench.engine.kernel.signature import Signature
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.engine.provers.interface import Proof
from elench.engine.runtime.portfolio.runner import search_time

# What is better than each expected word. An attack is news to whoever expects `bounded`, and so is a change.
_BETTER = {"unknown": ("attack", "proved"), "bounded": ("proved",), "vacuous": ("proved",)}
_ROUNDING = 0.001  # of the seconds in a report
_NO_ANSWER = Unknown(None, 0.0, (Reason(None, "time", "was not reached"),))
_NOTHING_TO_PROVE = Proved("", 0.0, Proof(-1, {}, ()))


def unjudged(expectation: Expectation) -> Row:
    """What can be said before any search."""
    name, subject, word, origin, line, *_ = expectation
    if subject is None:
        return Row(name, "vanished", word, "", f"{word} is expected, but the model has no such query", origin, line)
    number = subject.indices[0] + 1 if len(subject.indices) == 1 else None
    detail = "" if word else "nothing is expected of it; --update records its verdict"
    return Row(name, "interrupted" if word else "new", word, "", detail, origin, line, number, kind=subject.kind)


def judged(expectation: Expectation, search: SearchReport, settings: Settings) -> Row:
    assert expectation.subject
    expected, report = expectation.word, search.report
    number, answer = _decisive(expectation.subject, report)
    emptiness = report.emptiness_at(number - 1) if isinstance(answer, Proved) else None
    found, why = ("vacuous", emptiness.message) if emptiness else (answer.verdict, "")
    row = unjudged(expectation)._replace(found=found, number=number or None)
    row = row._replace(backend=answer.backend or None, seconds=answer.seconds)
    if isinstance(answer, Attacked):
        why = " ".join(each.message for each in answer.needs)
        if expected != "attack":
            evidence = written_attack(answer.attack, report.problem, Signature(report.problem))
            row = row._replace(attack=schema.encoded(evidence))
    for each in [result.answer for result in report.results] if row.is_privacy else [answer]:
        if isinstance(each, Attacked) and each.contradicted:
            both = f"{each.backend} found an attack, and {each.contradicted.backend} a proof"
            return row._replace(outcome="contradiction", detail=f"the back ends contradict each other: {both}")
    if isinstance(answer, Bounded | Unknown):
        reasons, sessions = _reasons(answer, row, report, settings.timeout), settings.sessions
        searched = answer.searched.sessions if isinstance(answer, Bounded) else 0
        why = _said(reasons[:1])
        if search.faults:
            return row._replace(outcome="crash", detail=search.faults[0])
        if expected == "bounded" and has_fallen_short(reasons, searched, sessions):
            detail = f"expected bounded, found unknown: {why}"
            return row._replace(outcome="changed", found="unknown", detail=detail)
        if _is_cut_short(expected, searched, reasons, sessions):
            limit = _said(limits(reasons)[:1])
            return row._replace(outcome="timeout", found="", detail=f"timed out after {report.seconds:.0f} s: {limit}")
        if expected != "bounded" and (expected == "unknown" or not sessions):
            row = row._replace(found="unknown" if expected in ("unknown", "") else found)
    if not expected:
        return row
    if row.found == expected:
        return row._replace(outcome="pass", detail=why)
    if found in _BETTER.get(expected, ()):
        return row._replace(outcome="improved", detail=f"expected {expected}, found {found}")
    if found == "vacuous" and expected != "attack":
        # A block cannot say that this is new, and a secret may be safe just because a test before it never passes.
        excused = "pass" if expected == "proved" else "improved"
        return row._replace(outcome=excused if (row.origin, row.kind) == ("block", "secrecy") else "empty", detail=why)
    return row._replace(outcome="changed", detail=f"expected {expected}, found {found}{f': {why}' if why else ''}")


def _is_cut_short(expected: str, searched: int, reasons: list[Reason], sessions: int | None) -> bool:
    if expected == "attack":  # more time might find it
        return bool(limits(reasons))
    if expected == "bounded":
        return not has_searched(reasons, searched, sessions) or bool(not searched and limits(reasons))
    return not has_given_up(reasons, searched, sessions)


def _said(reasons: Sequence[Reason]) -> str:
    return "".join(f"{each.backend}: {each.text}" if each.backend else each.text for each in reasons)


def _reasons(answer: Bounded | Unknown, row: Row, report: Report, timeout: float) -> list[Reason]:
    """Why there is no verdict. A privacy conclusion says only that a condition is open, so theirs are added."""
    if row.kind not in CONCLUSIONS or answer is _NO_ANSWER:
        return list(answer.reasons)
    unsettled = (each.answer for each in report.results if isinstance(each.answer, Bounded | Unknown))
    cut_short = [reason for each in unsettled for reason in limits(each.reasons)]
    if report.seconds >= search_time(timeout) - _ROUNDING:
        cut_short.append(Reason(None, "time", "the search for an attack ran out of time"))
    return [*answer.reasons, *cut_short]


def _decisive(subject: Subject, report: Report) -> tuple[int, Answer]:
    """The answer that decides a subject, with its query's number, or 0.

    Frame opacity needs one idealisation in each group, and any other subject all its queries. Of a conclusion that was
    asked under two meanings of a failing `if`, the report keeps the one that decides.
    """
    queries, answers = report.problem.model.queries, {each.number: each.answer for each in report.results}
    needs: dict[int, list[tuple[int, Answer]]] = {}
    for at in subject.indices:
        options = needs.setdefault(queries[at].group if queries[at].kind in ("frame-opacity", *CONCLUSIONS) else at, [])
        options += [(at + 1, answers[at + 1])] if at + 1 in answers else []
    best = [max(options, key=_strength, default=(0, _NO_ANSWER)) for options in needs.values()]
    return min(best, key=_strength, default=(0, _NOTHING_TO_PROVE))


def _strength(numbered: tuple[int, Answer]) -> int:
    return {"attack": -1, "proved": 1}.get(numbered[1].verdict, 0)
