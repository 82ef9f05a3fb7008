"""`elench check`: parse and type-check."""

from __future__ import annotations

from argparse import Namespace

from elench.engine.evidence.text.verdicts import equation_lines
from elench.engine.evidence.text.words import counted, wrapped
from elench.engine.language.problem import Problem
from elench.engine.runtime.stack import deeply
from elench.tui.commands.loading import problem_of
from elench.tui.console import Console, Status
from elench.tui.text.located import warning


def run(arguments: Namespace, console: Console) -> Status:
    deeply(lambda: (_write_json if arguments.json else _write_text)(problem_of(arguments), console))
    return Status.WELL


def _write_json(problem: Problem, console: Console) -> None:
    from elench.engine.evidence.report.document import written_equations, written_group, written_notice, written_query
    from elench.engine.evidence.report.schema import encoded

    queries = [written_query(number, query) for number, query in enumerate(problem.model.queries, 1)]
    warnings = [encoded(written_notice(notice)) for notice in problem.notices]
    group = {"group": encoded(found)} if (found := written_group(problem)) else {}
    console.reply(warnings=warnings, queries=queries, equations=encoded(written_equations(problem)), **group)


def _write_text(problem: Problem, console: Console) -> None:
    model = problem.model
    for notice in problem.notices:
        console.tell(warning(notice))
    lines = [f"{model.sources[-1].name}: well-formed, with {counted(len(model.queries), 'query', 'queries')}"]
    for number, query in enumerate(model.queries, 1):
        lines += wrapped(query.text, console.width, f"{number:>3}  ")
    console.show(lines + equation_lines(problem, console.width))
