"""`elench explain`: a refutation with its unifiers resolved, or a saved attack."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from elench.engine.analyses.explain import Explained, explained_proof, explained_report, written_explained
from elench.engine.analyses.files import Output, prepare_outputs, save
from elench.engine.evidence.explain.explanation import explain
from elench.engine.evidence.graph import charts, formats
from elench.engine.evidence.graph.graph import Graph
from elench.engine.evidence.graph.restating import restated
from elench.engine.provers.tptp.log import read_log
from elench.engine.provers.tptp.replay import NoRun, Replayed
from elench.engine.runtime.stack import deeply
from elench.engine.source import InputError
from elench.tui.commands.loading import problem_of, queries_of
from elench.tui.console import Console, Status
from elench.tui.text.located import warning
from elench.tui.text.proof import explained_lines, node_lines


def run(arguments: Namespace, console: Console) -> Status:
    if arguments.output and not arguments.to:
        raise InputError("--output needs --to")
    if arguments.json and (arguments.to or arguments.node):
        raise InputError("--json has both graphs whole, so it goes with neither --to nor --node")
    return deeply(lambda: _run(arguments, console))


def _run(arguments: Namespace, console: Console) -> Status:
    outputs = [Output(Path(arguments.output))] if arguments.output else []
    inputs = [each for each in (arguments.proof, arguments.problem, arguments.model, *arguments.lib) if each]
    prepare_outputs(outputs, inputs)
    explained = _explained(arguments)
    for notice in explained.refutation.notices if explained.refutation else ():
        console.tell(warning(notice))
    if arguments.raw and explained.raw is None:
        raise InputError("a saved attack has no raw form")
    graph = explained.raw if explained.raw and (arguments.raw or not explained.forward.nodes) else explained.forward
    if arguments.node and arguments.node not in graph.nodes:
        graph = explained.raw or graph
        if arguments.node not in graph.nodes:
            raise InputError(f"there is no node {arguments.node}", hint="the output without --node shows their names")
    if arguments.json:
        console.json(written_explained(explained))
    elif arguments.to:
        content = _exported(explained, graph, arguments).encode(errors="backslashreplace")
        save({outputs[0]: content}, inputs) if outputs else console.write(content)
    elif arguments.node:
        console.show(["Construction", *node_lines(graph.construction(arguments.node), console.width)])
        console.show(["", "Deconstruction", *node_lines(graph.deconstruction(arguments.node), console.width)])
    else:
        console.show(explained_lines(explained, graph, console.width, console.unicode))
    return status_of(explained)


def _explained(arguments: Namespace) -> Explained:
    source = read_log(arguments.proof)
    if source.text.lstrip().startswith("{"):
        if arguments.model or arguments.problem:
            raise InputError("a report holds its own model, so it takes neither --model nor --problem")
        return explained_report(source, arguments.query)
    tptp = read_log(arguments.problem) if arguments.problem else None
    problem = problem_of(arguments) if arguments.model else None
    return explained_proof(source, tptp, problem, problem and queries_of(arguments, problem))


def _exported(explained: Explained, graph: Graph, arguments: Namespace) -> str:
    outcome = explained.outcome
    if write := formats.WRITERS.get(arguments.to):
        graph = graph.around(arguments.node) if arguments.node else graph
        if explained.problem and isinstance(outcome, Replayed) and arguments.to != "json":
            graph = restated(graph, explained.problem) if graph.form == "forward" else graph
            graph = graph.named(explain(explained.problem, outcome.query, outcome.attack).definitions)
        return write(graph)
    if not (explained.problem and isinstance(outcome, Replayed)):
        hint = f"this one does not replay: {outcome.reason}" if isinstance(outcome, NoRun) else "give its --model"
        raise InputError("only a replayed attack has a chart", hint=hint)
    explanation = explain(explained.problem, outcome.query, outcome.attack)
    return charts.svg(explanation) if arguments.to == "svg" else charts.latex(explanation)


def status_of(explained: Explained) -> Status:
    return {"attack": Status.ATTACK, "confirmed": Status.WELL}.get(explained.word, Status.INCONCLUSIVE)
