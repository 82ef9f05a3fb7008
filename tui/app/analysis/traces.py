"""A replayed attack made ready for the screen: its steps in words, each with its recipe and its place in the source."""

from __future__ import annotations

import re

from elench.engine.analyses.play.written import written
from elench.engine.evidence.explain.explanation import Explanation, Narrated, explain
from elench.engine.evidence.graph import charts
from elench.engine.evidence.graph.attacks import attack_graph
from elench.engine.evidence.graph.figure import lanes_of
from elench.engine.evidence.graph.graph import Graph
from elench.engine.evidence.report.trace import Trace
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.signature import projected_field
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.files import reprinted
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.language.syntax.printer.values import LONGEST, show
from elench.engine.source import Position, Source
from elench.engine.terms.term import SUCCESSOR, App, Kind, Term, subterms
from elench.tui.app.analysis.forms import form_of
from elench.tui.app.analysis.messages import AttackTrace, Definition, Evidence, Step
from elench.tui.app.text.terms import is_compound

_NAME = re.compile(r"[^\W\d][\w']*")
_TAGS = re.compile(r"  \(\* (.*) \*\)$")


def attack_evidence(problem: Problem, number: int, attack: Attack) -> Evidence:
    model, query = problem.model, problem.model.queries[number - 1]
    explanation = explain(problem, query, attack)
    trace = explanation.trace
    tagged, lines = _tagged(problem, trace)
    recipes, notation = _recipe_names(trace), Notation(problem.theory)
    steps = tuple(_step(each, notation, recipes, lines.get(each.entry.tag, 0)) for each in explanation.steps)
    shown = AttackTrace(
        True,
        lanes_of(trace.actors, trace.intruder),
        trace.intruder,
        steps,
        explanation.violation,
        _definitions(explanation),
        tuple(trace.names.values()),
        tuple(each.name for each in model.symbols if each.kind is Kind.NAME and not (each.private or each.hidden)),
        tagged,
        ((".svg", charts.svg(explanation)), (".tex", charts.latex(explanation))),
    )
    shown = shown._replace(world=explanation.world, rival=explanation.rival and run_trace(problem, explanation.rival))
    graph = attack_graph(problem, query, attack)
    form = form_of("run", graph, model.sources[-1], _nodes(graph, trace))
    return Evidence(number, shown, (form,), run=written(problem.seen_by(query), attack.schedule))


def run_trace(problem: Problem, explanation: Explanation) -> AttackTrace:
    """A run that comes to no conclusion: that of another world, or one that is being played."""
    trace, names, notation = explanation.trace, _recipe_names(explanation.trace), Notation(problem.theory)
    steps = tuple(_step(each, notation, names, 0) for each in explanation.steps)
    shown = AttackTrace(
        True,
        lanes_of(trace.actors, trace.intruder),
        trace.intruder,
        steps,
        (),
        _definitions(explanation),
        (*trace.names.values(),),
    )
    return shown._replace(world=explanation.world)


def _step(narrated: Narrated, notation: Notation, names: dict[Term, str], tagged_line: int) -> Step:
    entry, step = narrated.entry, narrated.entry.step
    recipe = step.action.recipes[-1] if step.action and entry.kind in ("receive", "deduce") else None
    return Step(
        entry.number,
        entry.tag,
        entry.kind,
        entry.actor,
        entry.sender if entry.peer else None,
        entry.receiver if entry.peer else None,
        narrated.label,
        entry.position,
        narrated.channel,
        notation.show(recipe, names) if recipe else "",
        narrated.mark == "forged",
        narrated.label if step.heard else "",
        narrated.derivation,
        (*narrated.before, *narrated.after),
        tagged_line,
    )


def _recipe_names(trace: Trace) -> dict[Term, str]:
    """The names that recipes use, such as `<step 2>.1` for the first field of the message of step 2."""
    names = dict(trace.names) | {each.step.heard: f"<step {each.number}>" for each in trace.entries if each.step.heard}
    recipes = [recipe for each in trace.entries if each.step.action for recipe in each.step.action.recipes]
    for part in sorted((each for each in subterms(recipes) if isinstance(each, App)), key=lambda each: each.size):
        if field := projected_field(part.head):
            whole = show(part.args[0], names)
            names[part] = f"({whole} - 1)" if field[0] is SUCCESSOR else f"{whole}.{field[1] + 1}"
    return names


def _definitions(explanation: Explanation) -> tuple[Definition, ...]:
    whole: dict[str, str] = {}
    for name, text, _ in explanation.definitions:
        spelt = _NAME.sub(lambda found: whole.get(found[0], found[0]), text)
        whole[name] = spelt if len(spelt) <= LONGEST else text
        if is_compound(whole[name]):
            whole[name] = f"({whole[name]})"  # it may stand in a product or a power
    return tuple(Definition(name, text, whole[name]) for name, text, _ in explanation.definitions)


def _tagged(problem: Problem, trace: Trace) -> tuple[Source, dict[str, int]]:
    """The model reprinted with the steps' tags as comments, and the line of each tag in it."""
    tags: dict[Position, list[str]] = {}
    for entry in trace.entries:
        if entry.position:
            tags.setdefault(entry.position, []).append(entry.tag)
    text = reprinted(problem.model.sources, {position: " ".join(each) for position, each in tags.items()})
    comments = ((number, _TAGS.search(line)) for number, line in enumerate(text.split("\n"), 1))
    lines = {tag: number for number, found in comments if found for tag in found[1].split()}
    return Source(problem.model.sources[-1].name, text), lines


def _nodes(graph: Graph, trace: Trace) -> dict[int, str]:
    """The node of each step. An input's is that of the message which it takes in."""
    by_text = {node.syntax: node.id for node in graph.nodes.values()}
    by_tag = {tag: id for node in graph.steps() for tag, id in node.inputs}
    by_tag |= {node.tag: node.id for node in graph.steps()}
    nodes = {}
    for entry in trace.entries:
        message = entry.step.message
        if id := by_tag.get(entry.tag) or (message and by_text.get(f"attacker({show(message, trace.names)})")):
            nodes[entry.number] = id
    return nodes
