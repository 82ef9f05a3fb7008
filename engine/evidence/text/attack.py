"""An explained attack: the chart, the names that it uses, the steps, and the violation."""

from __future__ import annotations

from functools import partial

from elench.engine.evidence.explain.explanation import Explanation, Narrated, explain
from elench.engine.evidence.report.results import Attacked, Result
from elench.engine.evidence.text.chart import chart_lines
from elench.engine.evidence.text.words import wrapped
from elench.engine.language.lines import line_of
from elench.engine.language.model.kinds import CONDITIONS
from elench.engine.language.model.model import Model
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import typeset

_INDENT = " " * 5


def attack_lines(result: Result, problem: Problem, width: int, unicode: bool) -> list[str]:
    """Explain a result that is an attack."""
    assert isinstance(result.answer, Attacked)
    model, told = problem.model, explain(problem, result.query, result.answer.attack)
    explanation = told.reworded(partial(typeset, unicode=unicode))
    opening = f"Attack on query {result.number}" if problem.privacy is None else "Attack"
    opening = "A run against a condition" if result.query.kind in CONDITIONS else opening
    title = wrapped(f"{opening}: {result.query.text}", width, "", "  ")
    lines = [*title, ("─" if unicode else "-") * max(map(len, title))]
    if explanation.rival:
        lines += ["", *wrapped(f"The run {explanation.world}:", width, "  ")]
    if chart := chart_lines(explanation, width, unicode):
        lines += ["", *chart]
    lines += ["", *_legend(explanation, model, width)]
    for step in explanation.steps:
        lines += ["", *_step(step, model, width)]
    if (rival := explanation.rival) and (chart := chart_lines(rival, width, unicode)):
        lines += ["", *wrapped(f"The closest run {rival.world}:", width, "  "), "", *chart]
        lines += ["", *_definitions(rival, model, width)] if rival.definitions else []
    lines += ["", "How the two are told apart" if explanation.world else "Why the query is violated"]
    sentences = [*explanation.violation, *(each.message for each in result.answer.needs)]
    lines += [line for sentence in sentences for line in wrapped(sentence, width, "  ")]
    return lines


def run_lines(explanation: Explanation, model: Model, width: int, unicode: bool) -> list[str]:
    """An honest run: its chart, or if that does not fit a line for each step, and the names that it uses."""
    explanation = explanation.reworded(partial(typeset, unicode=unicode))
    lines = chart_lines(explanation, width, unicode)
    for step in () if lines else explanation.steps:
        entry = step.entry
        who = f"{entry.sender} -> {entry.receiver}" if entry.peer else entry.actor
        lines += wrapped(f"{who}: {step.label}", width, f"{entry.number:>3}  ", _INDENT + "  ")
    return [line for part in (lines, _legend(explanation, model, width)) if part for line in ("", *part)]


def _legend(explanation: Explanation, model: Model, width: int) -> list[str]:
    powers = ", who only listens" if model.passive else ", who controls the network"
    lines = wrapped(f"{explanation.trace.intruder} is the intruder{powers}.", width, "  ", "    ")
    lines *= not explanation.is_honest
    if explanation.creations:
        fresh = ", ".join(f"{name} ({line_of(position, model)})" for name, position in explanation.creations)
        lines += wrapped(f"Fresh names: {fresh}.", width, "  ", "    ")
    return lines + _definitions(explanation, model, width)


def _definitions(explanation: Explanation, model: Model, width: int) -> list[str]:
    lines = []
    for name, text, position in explanation.definitions:
        where = f"  ({line_of(position, model)})" if position else ""
        lines += wrapped(f"{name} = {text}{where}", width, "  ", _INDENT)
    return lines


def _step(step: Narrated, model: Model, width: int) -> list[str]:
    entry = step.entry
    heading = [entry.tag]
    if entry.peer:
        heading.append(f"{entry.sender} -> {entry.receiver}" + (f" on {step.channel}" if step.channel else ""))
    if entry.kind == "pass" and entry.step.heard:
        heading.append("(overheard)")
    if entry.position:
        heading.append(f"({line_of(entry.position, model)})")
    lines = wrapped("  ".join(heading), width, f"{entry.number:>3}  ")
    lines += _sentences(step.before, width)
    label = f"{entry.actor} {step.label}" if entry.kind == "deduce" else step.label
    lines += wrapped(label, width, _INDENT, _INDENT + "  ")
    if step.derivation:
        lines.append(_INDENT + ("Deconstruction:" if entry.kind == "deduce" else "Construction:"))
        lines += [line for sentence in step.derivation for line in wrapped(sentence, width, _INDENT + "  - ")]
    return lines + _sentences(step.after, width)


def _sentences(sentences: tuple[str, ...], width: int) -> list[str]:
    lines = []
    for sentence in sentences:
        if sentence.startswith(" "):
            lines += wrapped(sentence.lstrip(), width, _INDENT + "  - ")
        else:
            lines += wrapped(sentence, width, _INDENT, _INDENT + "  ")
    return lines
