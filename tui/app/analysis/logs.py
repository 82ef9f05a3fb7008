"""A prover's log. Its refutation is called an attack only if it replays against a model."""

from __future__ import annotations

import time

from elench.engine.analyses.explain import Explained, explained_proof
from elench.engine.evidence.graph.figure import lanes_of
from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load
from elench.engine.provers.tptp.log import read_log
from elench.engine.provers.tptp.replay import NoRun, Replayed
from elench.engine.source import InputError, Position, Source
from elench.tui.app.analysis.forms import form_of, refutation_forms
from elench.tui.app.analysis.messages import (
    AttackTrace,
    BackendVerdict,
    Evidence,
    Finished,
    Loaded,
    QueryInfo,
    RawOutput,
    Request,
    Step,
    Verdict,
)
from elench.tui.app.analysis.reporter import Reporter
from elench.tui.app.analysis.traces import attack_evidence
from elench.tui.app.work.protocol import Send
from elench.tui.text.proof import blame_lines, summary_lines

_UNWRAPPED = 1 << 30
_PROVER, _INTRUDER = "prover", "(I)"  # no role can have that name


def send_log(request: Request, send: Send) -> None:
    started, log = time.monotonic(), read_log(request.path)
    problem = (
        prepare(load(request.model, request.libraries), request.true_xor is not False, request.xor)
        if request.model
        else None
    )
    if problem and any(each > len(problem.model.queries) for each in request.numbers):
        raise InputError(f"--query {max(request.numbers)}: the model has no such query")
    tptp = read_log(request.tptp) if request.tptp else None
    explained = explained_proof(log, tptp, problem, [each - 1 for each in request.numbers] or None)
    refutation, outcome = explained.refutation, explained.outcome
    assert refutation
    grounds = [*summary_lines(refutation, _UNWRAPPED)[1:], _standing(explained)]
    grounds += [each.strip() for each in blame_lines(refutation, explained.blamed, _UNWRAPPED)]
    if problem and isinstance(outcome, Replayed):
        number = problem.model.queries.index(outcome.query) + 1
        loaded = Reporter(problem, send).loaded("log", [number], [_PROVER])
        evidence = attack_evidence(problem, number, outcome.attack)
        evidence = evidence._replace(forms=(*refutation_forms(explained, log, evidence.trace), *evidence.forms))
    else:
        number, evidence = 1, _derivation(explained, log, tuple(grounds))
        goal = next((each for each in explained.forward.nodes.values() if each.kind is NodeClass.GOAL), None)
        query = QueryInfo(1, goal.text if goal else "a contradiction", "refutation", _place(log, goal))
        files = tuple(each.name for each in problem.model.sources) if problem else ()
        loaded = Loaded("log", log, (query,), (_PROVER,), files=files)
    word, seconds = "attack" if isinstance(outcome, Replayed) else "unknown", time.monotonic() - started
    own = "no run" if isinstance(outcome, NoRun) else word
    verdict = Verdict(number, word, _PROVER, seconds, tuple(grounds))
    for message in (
        loaded,
        *refutation.notices,
        verdict,
        evidence,
        BackendVerdict(number, _PROVER, own, seconds, verdict.grounds),
    ):
        send(message)
    send(RawOutput(_PROVER, None, log.text))
    send(Finished(seconds))


def _standing(explained: Explained) -> str:
    if isinstance(explained.outcome, NoRun):
        return f"This derivation is NOT a run of the model: {explained.outcome.reason}."
    if explained.outcome:
        return "The kernel replayed it against the model: it is an attack."
    return "Not replayed: a derivation is an attack only if it replays, which --model checks."


def _place(log: Source, node: Node | None) -> Position | None:
    return Position(log, node.line, 1) if node and node.line else None


def _derivation(explained: Explained, log: Source, conclusion: tuple[str, ...]) -> Evidence:
    """The steps of a refutation that was not replayed. An input is one step, however many depend on it."""
    graph = explained.forward
    steps: list[Step] = []
    nodes: dict[int, str] = {}
    taken: dict[tuple[str, str], str] = {}
    for node in graph.steps():
        role = node.tag.rpartition(".")[0] or node.tag
        new = [(tag, id) for tag, id in node.inputs if taken.setdefault((tag or role, id), node.tag) == node.tag]
        for tag, id in (*new, (node.tag, node.id)):
            steps.append(_step(graph, len(steps) + 1, tag or role, role, graph.nodes[id], id != node.id))
            steps[-1] = steps[-1]._replace(position=_place(log, node))
            nodes[len(steps)] = id
    roles = list(dict.fromkeys(each.actor for each in steps))
    known = (each.known or each.text for each in graph.nodes.values() if each.kind is NodeClass.INITIAL_KNOWLEDGE)
    lanes = lanes_of(roles, _INTRUDER)
    trace = AttackTrace(False, lanes, _INTRUDER, tuple(steps), conclusion, public=tuple(known))
    raw = [each for each in refutation_forms(explained, log, trace) if each.name == "raw"]
    return Evidence(1, trace, (*[form_of("forward", graph, log, nodes)] * bool(graph.nodes), *raw))


def _step(graph: Graph, number: int, tag: str, role: str, node: Node, is_input: bool) -> Step:
    text = node.known or node.text
    if text == node.text:
        return Step(number, tag, "event", role, None, None, f"{'takes' if is_input else 'gives'} {text}")
    if not is_input:
        return Step(number, tag, "send", role, role, _INTRUDER, text, heard=text)
    parts = [node] if node.is_step else graph.construction(node.id)
    derivation = tuple(
        f"{each.known or each.text}: {f'sent at {each.tag}' if each.is_step else each.rule}."
        for each in parts
        if each.kind is not NodeClass.AXIOM
    )
    return Step(number, tag, "receive", role, _INTRUDER, role, text, is_forged=not node.is_step, derivation=derivation)
