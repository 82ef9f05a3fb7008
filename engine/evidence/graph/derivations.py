"""The graph of a derivation that is no run. Step 3 is the node `n3`, and the impossible step has a class of its own."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.provers.obstacles import DerivedStep, NoRun

_RULES = {"made": "a step", "unreached": "a step that is not reached"}


def derivation_graph(derivation: NoRun) -> Graph:
    steps = dict(enumerate(derivation["steps"], 1))
    needs = {at: [each for each in step["needs"] if each in steps] for at, step in steps.items()}
    try:
        order = [*TopologicalSorter(needs).static_order()]
    except CycleError:  # the impossible step waits for a later one, which its rule says in words
        order, needs = [*steps], {at: [each for each in own if each < at] for at, own in needs.items()}
    return Graph("forward", (_node(at, steps[at], needs[at], derivation["why"]) for at in order))


def _node(number: int, step: DerivedStep, needs: list[int], why: str) -> Node:
    action, message, on = step["action"], step["message"], f" on {step['channel']}" if step["channel"] else ""
    kind = NodeClass.INTERACTIVE_PROTOCOL_STEP if needs else NodeClass.PROTOCOL_STEP
    if action == "goal":
        kind, text = NodeClass.GOAL, f"no attack on {message}"
    elif action == "deduce":
        kind, text = NodeClass.KNOWLEDGE, f"attacker({message})"
    else:
        verbs = {"send": "sends ", "pass": "sends ", "receive": "receives ", "test": ""}
        text = f"{verbs.get(action, f'{action} ')}{message}{on}"
    kind = NodeClass.IMPOSSIBLE if step["status"] == "impossible" else kind
    rule, line = _RULES.get(step["status"], f"no run: {why}"), step["place"]["line"] if step["place"] else None
    return Node(f"n{number}", kind, text, tuple(f"n{each}" for each in needs), rule, step["actor"] or "", line)
