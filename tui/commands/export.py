"""`elench export`: write an encoding for a plain solver."""

from __future__ import annotations

import importlib
import os
from argparse import Namespace
from pathlib import Path

from elench.engine.analyses.file_kinds import Kind
from elench.engine.analyses.files import Output, prepare_outputs, save
from elench.engine.evidence.report.document import written_notice
from elench.engine.evidence.report.schema import encoded
from elench.engine.language.model.query import is_joint_guess
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.files import reprinted
from elench.engine.provers.tptp.tags import step_tags
from elench.engine.runtime.stack import deeply
from elench.engine.source import InputError, Notice
from elench.engine.terms.term import Undecided
from elench.tui.commands.loading import problem_of, queries_of
from elench.tui.console import Console, Status
from elench.tui.text.located import warning

_EXPORTERS = {"asp": "asp", "smt2": "z3", "tptp": "tptp"}  # packages of `provers`
_KINDS = {"pv": (Kind.PRINTOUT,), "tagged": (Kind.PRINTOUT,), "tptp": (Kind.PROBLEM,)}


def run(arguments: Namespace, console: Console) -> Status:
    if arguments.to in ("pv", "tagged"):
        if arguments.true_xor or arguments.xor:
            raise InputError(f"--to {arguments.to} prints the model as it is written, so it cannot add the laws of xor")
        arguments.true_xor = False
    problem = deeply(lambda: problem_of(arguments))
    queries = queries_of(arguments, problem)
    outputs = [Output(Path(arguments.output), _KINDS.get(arguments.to, ()))] if arguments.output else []
    inputs = [source.name for source in problem.model.sources]
    prepare_outputs(outputs, inputs)
    notices = [*problem.notices, *(_beyond_proverif(problem) if arguments.to in ("pv", "tagged") else ())]
    for notice in notices:
        console.tell(warning(notice))
    try:
        text = deeply(lambda: _exported(arguments.to, problem, queries, arguments.sessions))
    except Undecided as refusal:
        raise InputError(f"cannot export to {arguments.to}: {refusal}") from None
    content = text.encode(errors="backslashreplace")
    save(dict.fromkeys(outputs, content), inputs)
    if arguments.json:
        warnings = [encoded(written_notice(notice)) for notice in notices]
        place = {"output": arguments.output} if arguments.output else {"text": text}
        console.reply(warnings=warnings, format=arguments.to, **place)
    elif not arguments.output and os.isatty(1):
        console.show(text.splitlines())
    elif not arguments.output:
        console.write(content)
    return Status.WELL


def _beyond_proverif(problem: Problem) -> list[Notice]:
    message = "ProVerif does not read weaksecret with several names; remove this query before you give it the model"
    found = [
        Notice("not-proverif", message, each.position) for each in problem.model.queries if is_joint_guess(each.claim)
    ]
    if its := problem.model.operators:
        message = "ProVerif has no arithmetic on exponents: it refuses this option, and without it the laws are lost"
        found.append(Notice("not-proverif", message, problem.model.declared_at.get(its.exp)))
    return found


def _exported(form: str, problem: Problem, queries: tuple[int, ...], sessions: int | None) -> str:
    if form in ("pv", "tagged"):
        return reprinted(problem.model.sources, step_tags(problem.model) if form == "tagged" else None)
    (problem, _), *others = problem.parted(queries) or [(problem, queries)]
    if others:
        raise InputError("the queries have different public_vars", hint="export one at a time, with --query")
    export = importlib.import_module(f"elench.engine.provers.{_EXPORTERS[form]}.export").export
    text: str = export(problem, queries) if form == "tptp" else export(problem, queries, sessions)
    return text
