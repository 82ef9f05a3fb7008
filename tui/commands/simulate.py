"""`elench simulate`: the run with no attacker, or where it blocks."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from elench.engine.analyses.files import Output, prepare_outputs, save
from elench.engine.analyses.simulate import Simulation, simulated, written_simulation
from elench.engine.evidence.graph import charts, formats
from elench.engine.evidence.graph.attacks import run_graph
from elench.engine.evidence.text.attack import run_lines
from elench.engine.evidence.text.words import wrapped
from elench.engine.runtime.stack import deeply
from elench.engine.source import InputError
from elench.tui.commands.loading import problem_of
from elench.tui.commands.progress import in_time
from elench.tui.console import Console, Status
from elench.tui.text.located import located, warning


def run(arguments: Namespace, console: Console) -> Status:
    if arguments.output and not arguments.to:
        raise InputError("--output needs --to")
    if arguments.json and arguments.to:
        raise InputError("--json has the whole run, so it does not go with --to")
    simulation = in_time(lambda: simulated(problem_of(arguments)), arguments)
    deeply(lambda: _write(simulation, arguments, console))
    return Status.WELL if simulation.finishes else Status.INCONCLUSIVE


def _write(simulation: Simulation, arguments: Namespace, console: Console) -> None:
    problem = simulation.problem
    for notice in problem.notices if not arguments.json else ():
        console.tell(warning(notice))
    if arguments.json:
        console.reply(**written_simulation(simulation))
    elif arguments.to:
        outputs = [Output(Path(arguments.output))] if arguments.output else []
        inputs = [each.name for each in problem.model.sources]
        prepare_outputs(outputs, inputs)
        content = _exported(simulation, arguments.to).encode(errors="backslashreplace")
        save({outputs[0]: content}, inputs) if outputs else console.write(content)
    else:
        console.show(_lines(simulation, console))


def _exported(simulation: Simulation, form: str) -> str:
    if form in formats.WRITERS:
        graph = run_graph(simulation.problem, simulation, simulation.ending()[0])
        return formats.WRITERS[form](graph.named(simulation.explained().definitions))
    return charts.svg(simulation.explained()) if form == "svg" else charts.latex(simulation.explained())


def _lines(simulation: Simulation, console: Console) -> list[str]:
    model, width = simulation.problem.model, console.width
    lines = [model.sources[-1].name, *run_lines(simulation.explained(), model, width, console.unicode), "", "Roles"]
    for role, finishes in simulation.roles:
        lines.append(f"  {'finishes' if finishes else 'blocks':<9} {role.name} (line {role.path[-1].position.line})")
    lines += ["", *(line for sentence in simulation.ending() for line in wrapped(sentence, width))]
    for side in simulation.block.difference if simulation.block else ():
        lines += ["", *located(f"{side.role}: {side.text}", side.position)]
    return lines
