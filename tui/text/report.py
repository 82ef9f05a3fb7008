"""A whole report: each attack explained, then the verdicts, which are what stays on the screen."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Container

from elench.engine.analyses.suite.emptiness import are_expected
from elench.engine.evidence.report.results import Attacked, Report
from elench.engine.evidence.text.advice import advice_sentences, change_lines
from elench.engine.evidence.text.attack import attack_lines
from elench.engine.evidence.text.verdicts import equation_lines, ground_sentences, left_out_lines, verdict_lines
from elench.engine.evidence.text.words import wrapped
from elench.engine.language.model.kinds import CONCLUSIONS


def report_lines(
    report: Report,
    width: int,
    unicode: bool,
    explained: Container[int] | None = None,
    terse: Container[int] = (),
    deadline: float = float("inf"),
) -> list[str]:
    """A report as text. `explained` numbers the attacks to explain, or None all. `terse` results get no grounds.

    Past the deadline, no attack but the first is explained.
    """
    lines = [report.problem.model.sources[-1].name, *equation_lines(report.problem, width, omissions=False)]
    attacks = (each for each in report.results if isinstance(each.answer, Attacked))
    for done, result in enumerate(each for each in attacks if explained is None or each.number in explained):
        if done and time.monotonic() > deadline:
            rest = f"The time ran out before the attacks from query {result.number} on were explained."
            lines += ["", *wrapped(f"{rest} Give a longer --timeout, or pick one with --query.", width)]
            break
        lines += ["", *attack_lines(result, report.problem, width, unicode)]
    lines += change_lines(report.results, width)
    if report.results:
        lines += ["", "Verdicts"]
    for result in report.results:
        emptiness = report.emptiness(result)
        is_terse = result.number in terse
        sentences = [] if is_terse else ground_sentences(result.answer, emptiness) + advice_sentences(result)
        lines += verdict_lines(result, bool(emptiness), sentences, width, report.problem.privacy is None)
    return [*lines, "", *left_out_lines(report, width), *emptiness_lines(report, width), _total(report)]


def emptiness_lines(report: Report, width: int) -> list[str]:
    """Why a report that is all proofs may be no pass."""
    empty = report.empty
    if report.problem.privacy is not None:
        empty = {each for each in empty if report.problem.model.queries[each - 1].kind in CONCLUSIONS} or empty
    if are_expected(empty, report.problem):
        return []
    place = "before its query" if report.problem.privacy is None else "in the model"
    return wrapped(f"An empty proof is no pass. If one is meant, write (* expect: vacuous *) {place}.", width)


def _total(report: Report) -> str:
    """Of privacy, only the conclusions count."""
    results = [each for each in report.results if each.query.kind in CONCLUSIONS] or report.results
    counts = Counter(result.answer.verdict for result in results)
    empty = sum(report.emptiness(each) is not None for each in results)
    notes = {"proved": f" ({empty} vacuous)"} if empty else {}
    words = (word for word in ("attack", "proved", "bounded", "unknown") if counts[word])
    total = ", ".join(f"{counts[word]} {word}{notes.get(word, '')}" for word in words)
    return f"{total or 'No query'}; {'interrupted after' if report.interrupted else 'took'} {report.seconds:.1f} s"
