"""`pvatp protocol.pv`: write ProVerif-ATP's files, run a prover beside our engines, and explain the answer."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from elench.engine.analyses.explain import Explained, explained_proof, explained_report
from elench.engine.analyses.file_kinds import Kind
from elench.engine.analyses.files import Output, prepare_outputs, save
from elench.engine.analyses.recheck import accepted, read_report
from elench.engine.analyses.suite.emptiness import are_expected
from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.results import Attacked, Proved, Report
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.files import reprinted
from elench.engine.provers.external.programs import PROGRAMS, is_available
from elench.engine.provers.tptp.export import export, obstacle
from elench.engine.provers.tptp.log import ending_of, read_log
from elench.engine.provers.tptp.tags import step_tags
from elench.engine.runtime.portfolio.registry import Backend, chosen
from elench.engine.runtime.stack import deeply
from elench.engine.source import STANDARD_INPUT, InputError, Source
from elench.engine.terms.term import Undecided
from elench.tui.commands import explain, tui, verify
from elench.tui.commands.loading import path_of, queries_of
from elench.tui.commands.progress import tell_crashes
from elench.tui.commands.recheck import write_text
from elench.tui.console import Console, Status
from elench.tui.text.located import located
from elench.tui.text.proof import explained_lines
from elench.tui.text.report import report_lines

LINGERING = 5.0  # seconds that the prover still gets once the built-in engines have an attack


def run(arguments: Namespace, console: Console) -> Status:
    problem = verify.loaded(arguments)
    model, inputs = path_of(problem), [source.name for source in problem.model.sources]
    log = Output(Path(f"{model.stem}.solver_log"), (Kind.LOG, Kind.REPORT), chosen=True)
    queries = queries_of(arguments, problem)
    asked = next((each for each in queries if not obstacle(problem.model.queries[each])), None)
    files = deeply(lambda: _printouts(model, problem))
    try:
        exported = deeply(lambda: export(problem, () if asked is None else (asked,)))
        files[Output(model.with_suffix(".p"), (Kind.PROBLEM,), chosen=True)] = exported
    except Undecided as refusal:
        console.tell([f"The model has no TPTP export: {refusal}"])
        asked = None
    reuses = log.path.is_file() and _reuses(arguments, log.path, console)
    prepare_outputs([*files, *[log] * (not reuses)], inputs)
    save({output: text.encode(errors="backslashreplace") for output, text in files.items()}, inputs)
    console.tell(f"Wrote {output.path}" for output in files)
    if reuses:
        status = deeply(lambda: _reused(log.path, problem, queries, console))
        _browse(arguments, log.path, None, console)
        return status
    prover = _prover(arguments, asked is not None, console)
    report = verify.searched(problem, arguments, console, _backends(prover))
    refutation = _refutation(report, prover, asked)
    save({log: (refutation or deeply(lambda: json.dumps(document(report)) + "\n")).encode()}, inputs)
    console.tell([f"Wrote {log.path}"])
    deeply(lambda: _show(report, Source(str(log.path), refutation), asked, arguments, console))
    tell_crashes(report, console)
    if not report.interrupted:
        _browse(arguments, log.path, None if refutation else report, console)
    return verify.status_of(report)


def _backends(prover: str | None) -> tuple[Backend, ...]:
    external = chosen([prover]) if prover else ()
    return (*chosen(), *(each._replace(niceness=0, lingers=LINGERING) for each in external))


def _refutation(report: Report, prover: str | None, asked: int | None) -> str:
    """What the prover printed, if it has one. One that does not replay gives way to an answer of the engines'."""
    if asked is None:
        return ""
    printed = next((each.output for each in report.transcripts if each.query == asked), "")
    answers = {each.backend: each.answer for each in report.opinions if each.number == asked + 1}
    is_settled = any(isinstance(each, Attacked | Proved) for each in answers.values())
    is_best = isinstance(answers.get(prover or ""), Attacked) or not is_settled
    return printed if is_best and ending_of(printed).kind == "refuted" else ""


def _browse(arguments: Namespace, log: Path, report: Report | None, console: Console) -> None:
    """Open the interface, if there is a terminal, on the log, or on the report of a search that left no refutation."""
    if tui.has_terminal() and not arguments.text and arguments.model != STANDARD_INPUT:
        request = tui.request_of(arguments, str(log))._replace(model=arguments.model)
        text = report and deeply(lambda: json.dumps(document(report)))
        tui.open_interface(request._replace(text=text), console.unicode)


def _printouts(model: Path, problem: Problem) -> dict[Output, str]:
    sources = problem.model.sources
    return {
        Output(Path(f"{model}.reprinted"), (Kind.MODEL,), chosen=True): reprinted(sources),
        Output(Path(f"{model}.processed"), (Kind.MODEL,), chosen=True): reprinted(sources, step_tags(problem.model)),
    }


def _reuses(arguments: Namespace, log: Path, console: Console) -> bool:
    if arguments.reuse is not None:
        return bool(arguments.reuse)
    if not os.isatty(0) or arguments.model == STANDARD_INPUT:
        console.tell([f"{log} exists and will be replaced; --reuse would explain it instead"])
        return False
    console.tell([f"{log} exists. Use it instead of running the prover again? [y/N]"])
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _prover(arguments: Namespace, has_export: bool, console: Console) -> str | None:
    if not has_export:
        console.tell(["Using the built-in engines"])
        return None
    given = dict(arguments.programs)
    for name in (*given, "vampire", "eprover"):
        if name in given or is_available(PROGRAMS[name], given):
            excuse = "Vampire was not found: using" if name == "eprover" and name not in given else "Using"
            console.tell([f"{excuse} {PROGRAMS[name].title}, beside the built-in engines"])
            return name
    console.tell(["Neither Vampire nor E was found: using the built-in engines"])
    return None


def _reused(path: Path, problem: Problem, queries: tuple[int, ...], console: Console) -> Status:
    """Explain an earlier log. The model may have changed since, so only what replays against it now counts."""
    log = read_report(path)
    if log.text.lstrip().startswith("{"):
        return _reused_report(log, problem, queries, console)
    explained = explained_proof(read_log(path), None, problem)
    _open(explained, console)
    return explain.status_of(explained)


def _reused_report(log: Source, problem: Problem, queries: tuple[int, ...], console: Console) -> Status:
    hint = "run with --no-reuse"
    checked = accepted(log, hint)
    saved = checked.report.problem
    if [each.text for each in saved.model.sources] != [each.text for each in problem.model.sources]:
        raise InputError(f"{log.name} is about another version of the model", hint=hint)
    if set(saved.true_xor) != set(problem.true_xor):
        raise InputError(f"{log.name} was made under other laws of xor", hint=hint)
    if saved.privacy is not None:
        raise InputError(f"{log.name} is about the model's privacy, and not its queries", hint=hint)
    results = tuple(each for each in checked.results if each.number - 1 in queries)
    if attacked := [each.number for each in results if each.verdict == "attack"]:
        _open(explained_report(log, attacked), console)
        return Status.ATTACK
    if missing := set(queries) - {each.number - 1 for each in results}:
        raise InputError(f"{log.name} has no answer to query {min(missing) + 1}", hint=hint)
    write_text(checked._replace(results=results), console)
    empty = checked.report.empty & {each.number for each in results}
    is_proved = bool(results) and all(each.confirmed for each in results) and are_expected(empty, problem)
    return Status.WELL if is_proved else Status.INCONCLUSIVE


def _show(report: Report, refutation: Source, asked: int | None, arguments: Namespace, console: Console) -> None:
    others = {each.number for each in report.results}
    if asked is not None and refutation.text:
        try:
            _open(explained_proof(refutation, None, report.problem, [asked]), console)
            console.show([""])
            others.remove(asked + 1)
        except InputError as error:
            console.tell(located(error.message, error.position, error.hint))
    deadline = verify.last_moment(report, arguments)
    console.show(report_lines(report, console.width, console.unicode, others, (), deadline))


def _open(explained: Explained, console: Console) -> None:
    graph = explained.forward if explained.forward.nodes else explained.raw or explained.forward
    console.show(explained_lines(explained, graph, console.width, console.unicode))
