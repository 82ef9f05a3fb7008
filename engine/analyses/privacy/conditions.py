"""The proof of a conclusion, joined from those of its conditions."""

from __future__ import annotations

from collections.abc import Mapping

from elench.engine.evidence.report.results import Proved
from elench.engine.kernel.proofs.conditions import KIND, assumptions
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Proof


def joined(problem: Problem, conclusion: int, grounds: Mapping[int, Proved], *summary: str) -> Proved:
    """The proof of a conclusion whose parts are the proofs of those queries. It is checked if they all are."""
    proofs = [each.proof for each in grounds.values()]
    parts = [{"query": at, "certificate": each.proof.certificate} for at, each in grounds.items()]
    rests_on = tuple(dict.fromkeys([*(text for each in proofs for text in each.rests_on), *assumptions(problem)]))
    is_checked = all(each.rechecked for each in proofs)
    proof = Proof(conclusion, {"kind": KIND, "parts": parts}, summary, rests_on, is_checked)
    backends = "+".join(dict.fromkeys(each.backend for each in grounds.values()))
    return Proved(backends, max(each.seconds for each in grounds.values()), proof)
