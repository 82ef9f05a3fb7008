"""Everything that there is to show of a refutation, or of a saved attack, as data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from elench.engine.analyses.recheck import accepted
from elench.engine.evidence.graph.attacks import attack_graph
from elench.engine.evidence.graph.formats import written_graph
from elench.engine.evidence.graph.graph import Graph, Node
from elench.engine.evidence.graph.proofs import forward_graph, raw_graph
from elench.engine.evidence.report import SCHEMA, schema
from elench.engine.evidence.report.document import written_notice, written_result
from elench.engine.evidence.report.results import Attacked, Need, Result
from elench.engine.fields import Json
from elench.engine.kernel.signature import Signature
from elench.engine.language.problem import Problem
from elench.engine.provers.tptp.equations import Suspect
from elench.engine.provers.tptp.refutation import Refutation
from elench.engine.provers.tptp.replay import NoRun, Replayed, replayed
from elench.engine.source import InputError, Source


class Explained(NamedTuple):
    """The graphs of a refutation or of a saved attack, and how it replays.

    A saved attack has no `refutation` and no `raw` graph. Without a model there is no `problem` and no `outcome`.
    """

    forward: Graph
    raw: Graph | None = None
    refutation: Refutation | None = None
    problem: Problem | None = None
    outcome: Replayed | NoRun | None = None
    needs: tuple[Need, ...] = ()

    @property
    def blamed(self) -> Sequence[Suspect]:
        if isinstance(self.outcome, NoRun):
            return self.outcome.blamed
        return self.refutation.proof.laws.suspects if self.refutation else ()

    @property
    def result(self) -> Result | None:
        """The attack, if it replays."""
        if not (self.problem and isinstance(self.outcome, Replayed)):
            return None
        query, answer = self.outcome.query, Attacked("kernel", 0, self.outcome.attack, needs=self.needs)
        return Result(self.problem.model.queries.index(query) + 1, query, answer)

    @property
    def word(self) -> str:
        """What it comes to: attack or no-run with a model, and otherwise confirmed or unconfirmed."""
        if self.outcome:
            return "no-run" if isinstance(self.outcome, NoRun) else "attack"
        return "unconfirmed" if not self.forward.nodes or (self.refutation and self.refutation.unsure) else "confirmed"


def explained_proof(
    log: Source, tptp: Source | None = None, problem: Problem | None = None, queries: Sequence[int] | None = None
) -> Explained:
    """Explain a prover's log. With a problem, the refutation is replayed against those of its queries, or all."""
    refutation, outcome = Refutation(log, tptp), None
    if problem:
        asked = problem.model.queries if queries is None else [problem.model.queries[each] for each in queries]
        outcome = replayed(problem, refutation, asked)
    return Explained(forward_graph(refutation), raw_graph(refutation), refutation, problem, outcome)


def explained_report(report: Source, numbers: Sequence[int] = ()) -> Explained:
    """The first attack in a saved report, or the first on one of the queries with these numbers."""
    saved = accepted(report).report
    for number, query, answer, *_ in saved.results:
        if isinstance(answer, Attacked) and (not numbers or number in numbers):
            graph = attack_graph(saved.problem, query, answer.attack)
            return Explained(graph, None, None, saved.problem, Replayed(query, answer.attack), answer.needs)
    raise InputError(f"{report.name} has no attack{' on that query' if numbers else ''} to explain")


def written_explained(explained: Explained) -> Json:
    forward, raw, refutation, problem, outcome, _ = explained
    content: Json = {"schema": SCHEMA, "results": [], "warnings": [], "replay": None}
    content["graphs"] = {"forward": written_graph(forward), "raw": raw and written_graph(raw)}
    content["trace"] = [_written_step(step, forward) for step in forward.steps()]
    if refutation:
        content["warnings"] = [schema.encoded(written_notice(each)) for each in refutation.notices]
        content["unsure"] = refutation.unsure
        content["blamed"] = [_written_suspect(each, refutation) for each in explained.blamed]
    if isinstance(outcome, NoRun):
        content["replay"] = {"replays": False, "reason": outcome.reason}
    elif problem and explained.result:
        content["replay"] = {"replays": True, "reason": ""}
        content["results"] = [schema.encoded(written_result(explained.result, problem, Signature(problem)))]
    return content


def _written_step(step: Node, graph: Graph) -> Json:
    taken = [graph.nodes[id].text for _, id in step.inputs]
    return {"tag": step.tag, "takes": taken, "gives": step.text, "node": step.id}


def _written_suspect(suspect: Suspect, refutation: Refutation) -> Json:
    name, why = suspect
    text = refutation.wording.clause(refutation.proof.inputs[name])
    return {"axiom": refutation.label(name), "text": text, "reason": why}
