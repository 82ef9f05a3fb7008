"""A derivation that is no run, made ready for the Attack and Graph views."""

from __future__ import annotations

from elench.engine.evidence.graph.derivations import derivation_graph
from elench.engine.evidence.graph.figure import lanes_of
from elench.engine.language.model.model import Model
from elench.engine.provers.obstacles import DerivedStep, NoRun, position_of
from elench.engine.terms.term import Kind, unused_name
from elench.tui.app.analysis.forms import form_of
from elench.tui.app.analysis.messages import AttackTrace, Evidence, Step

_VERBS = {"event": "event ", "insert": "insert ", "get": "get ", "deduce": "knows "}


def derivation_evidence(model: Model, number: int, derivation: NoRun) -> Evidence:
    rows = derivation["steps"]
    actors = [*dict.fromkeys(name for each in rows for name in (each["actor"], each["peer"]) if name)]
    intruder = unused_name("Intruder" if "I" in actors else "I", set(actors))
    steps = tuple(_step(at, each, intruder, model) for at, each in enumerate(rows, 1))
    why = f"This is NOT an attack: {derivation['why']}."
    public = tuple(each.name for each in model.symbols if each.kind is Kind.NAME and not (each.private or each.hidden))
    trace = AttackTrace(False, lanes_of(actors, intruder), intruder, steps, (why,), public=public)
    graph = derivation_graph(derivation)
    nodes = {at: f"n{at}" for at in range(1, len(steps) + 1)}
    return Evidence(number, trace, (form_of("derivation", graph, model.sources[-1], nodes),))


def _step(number: int, row: DerivedStep, intruder: str, model: Model) -> Step:
    action, actor, message, channel = row["action"], row["actor"] or intruder, row["message"], row["channel"]
    ends: tuple[str | None, str | None] = None, None
    if row["peer"] or (action in ("send", "receive") and not channel):
        ends = (intruder, actor) if action == "receive" else (actor, row["peer"] or intruder)
    elif channel:
        message, channel = f"{action}s {message} on {channel}", None
    label = "the query is violated" if action == "goal" else _VERBS.get(action, "") + message
    heard = message if ends[1] == intruder else ""
    position = position_of(row["place"], model)
    return Step(number, actor, action, actor, *ends, label, position, channel, heard=heard, status=row["status"])
