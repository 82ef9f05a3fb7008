"""Verdicts and what they rest on, in a few lines each."""

from __future__ import annotations

from collections.abc import Iterable

from elench.engine.evidence.omissions import group_sentence, left_out_sentences
from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Crash, Proved, Reason, Report, Result
from elench.engine.evidence.text.advice import advice_sentences
from elench.engine.evidence.text.words import counted, wrapped
from elench.engine.language.model.kinds import CONDITIONS, PRIVACY_KINDS
from elench.engine.language.problem import Problem
from elench.engine.source import Notice, Position

_SELF_EVIDENT = ("time", "interrupted", "crash")  # causes that every reason of theirs names


def _word(result: Result) -> str:
    """A run against a condition is no attack on privacy."""
    return "fails" if result.query.kind in CONDITIONS and isinstance(result.answer, Attacked) else result.answer.verdict


def settled_line(result: Result) -> str:
    answer = result.answer
    subject = result.query.text if result.query.kind in PRIVACY_KINDS else f"query {result.number}"
    return f"{subject}: {_word(result)} ({answer.backend}, {answer.seconds:.1f} s)"


def verdict_lines(
    result: Result, is_empty: bool, sentences: Iterable[str], width: int, is_numbered: bool = True
) -> list[str]:
    """A query's number, verdict and text, with these sentences beneath."""
    opening = f"{result.number if is_numbered else '':>{3 * is_numbered}}  {_word(result):<7}  "
    lines = wrapped("(vacuous) " * is_empty + result.query.text, width, opening)
    return lines + [line for each in sentences for line in wrapped(each, width, " " * len(opening))]


def grounds(result: Result, width: int, indent: str, emptiness: Notice | None = None) -> list[str]:
    """The grounds of a verdict, as lines."""
    sentences = *ground_sentences(result.answer, emptiness), *advice_sentences(result)
    return [line for each in sentences for line in wrapped(each, width, indent)]


def ground_sentences(answer: Answer, emptiness: Notice | None = None, speaker: str | None = None) -> list[str]:
    """What the verdict means for its query, and who says so. The reasons of the `speaker` do not name it."""
    if isinstance(answer, Attacked):
        sentences = [f"Found by {answer.backend} after {answer.seconds:.1f} s, and replayed by the kernel."]
        sentences += [each.message for each in answer.needs]
        if answer.contradicted:
            is_external = answer.contradicted.proof.certificate.get("kind") == "external"
            culprit = "that prover or Elench is wrong." if is_external else "Elench has a bug. Please report it."
            sentences += [f"CONTRADICTION: this query was also proved, so {culprit}"]
            sentences += _proof(answer.contradicted)
        return sentences
    if isinstance(answer, Proved):
        empty = [f"{emptiness.message[0].upper()}{emptiness.message[1:]}."] if emptiness else []
        return empty + _proof(answer)
    reasons = [line for reason in answer.reasons for line in _reason(reason, speaker)]
    if isinstance(answer, Bounded):
        bounds = _bounds(answer.searched.sessions, answer.searched.limits)
        return [f"{answer.backend} found no attack ({bounds}). This is not a proof.", *reasons]
    return reasons


def _proof(proved: Proved) -> list[str]:
    proof = proved.proof
    checked = "The kernel rechecked the evidence." if proof.rechecked else "The evidence was not rechecked."
    opening = f"Proved by {proved.backend} after {proved.seconds:.1f} s, for any number of sessions. {checked}"
    sentences = [opening, *proof.summary, *(f"Rests on: {each}" for each in proof.rests_on)]
    if (second := proved.second_opinion) and second.sessions:
        sentences += [f"Second opinion: {second.backend} found no attack ({_bounds(second.sessions, second.limits)})."]
    elif second:
        sentences += [f"No second opinion ({second.backend}: {second.reason})."]
    return sentences


def _bounds(sessions: int, limits: tuple[str, ...]) -> str:
    return "; ".join([f"up to {counted(sessions, 'session')}", *limits])


def _reason(reason: Reason, speaker: str | None) -> list[str]:
    who = f"{reason.backend}: " if reason.backend not in (None, speaker) else ""
    cause = "" if reason.cause in _SELF_EVIDENT else f" [{reason.cause}]"
    return [f"{who}{reason.text}{cause}", *reason.details]


def crash_lines(crash: Crash) -> list[str]:
    return [
        f"elench: the {crash.backend} back end {crash.text}",
        "  this is a bug in Elench, not in your input; please report it with the model and these lines:",
        *(f"  {line}" for line in crash.trace),
    ]


def left_out_lines(report: Report, width: int) -> list[str]:
    """Which attacks the proofs and the bounded answers say nothing of, since the model lacks some laws of a group."""
    verdicts = {each.answer.verdict for each in report.results}
    kinds = [words for verdict, words in (("proved", "proof"), ("bounded", "bounded answer")) if verdict in verdicts]
    sentences = left_out_sentences(report.problem, f"A {' or a '.join(kinds)} here covers") if kinds else []
    return [line for each in sentences for line in wrapped(each, width)]


def equation_lines(problem: Problem, width: int, omissions: bool = True) -> list[str]:
    lines = [line for each in equation_sentences(problem, omissions) for line in wrapped(each, width, "  ", "    ")]
    return ["", "How the equations were read", *lines] if lines else []


def assumption_lines(problem: Problem, width: int) -> list[str]:
    return [line for each in _assumptions(problem) for line in wrapped(each, width, "  ", "    ")]


def equation_sentences(problem: Problem, omissions: bool = True) -> list[str]:
    """How the equations were read, and then what was assumed beyond them. `omissions` adds what they lack."""
    places: dict[str, list[Position]] = {}
    for equation, law, meaning in problem.readings:
        phrase = f"NOT UNDERSTOOD: this equation {meaning}" if law == "not-understood" else meaning
        places.setdefault(phrase, []).extend([equation.position] if equation.position else [])
    assumed = {each.meaning for each in problem.readings if each.equation in problem.added}
    sentences = []
    for meaning, positions in places.items():
        where = _places(positions, problem) or ("assumed" if meaning in assumed else "built in")
        sentences.append(f"{meaning} ({where})")
    sentences += filter(None, [group_sentence(problem)])
    sentences += left_out_sentences(problem, "A verdict covers") if omissions else []
    return sentences + _assumptions(problem)


def _assumptions(problem: Problem) -> list[str]:
    return [f"Assumed: {name} has the real laws of xor, beyond what the model says." for name in problem.true_xor]


def _places(positions: list[Position], problem: Problem) -> str:
    parts = []
    for source in problem.model.sources:
        if numbers := sorted({position.line for position in positions if position.source == source}):
            where = "" if source == problem.model.sources[-1] else f" of {source.name}"
            parts.append(f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}{where}")
    return "; ".join(parts)
