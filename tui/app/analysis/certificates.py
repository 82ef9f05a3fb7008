"""A proof's certificate, unpacked for reading."""

from __future__ import annotations

from elench.engine.fields import Json
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Proof
from elench.tui.app.analysis.messages import Certificate, Grid


def certificate_of(problem: Problem, number: int, proof: Proof) -> Certificate:
    content = proof.certificate
    certificate = Certificate(number, content["kind"], proof.summary, proof.rests_on)
    if certificate.kind == "finite-model":
        grids = (Grid(_name(each), each["arity"], tuple(each["rows"])) for each in content["tables"])
        return certificate._replace(size=content["size"], grids=tuple(sorted(grids, key=lambda each: each.arity)))
    if certificate.kind == "saturation":
        from elench.engine.provers.horn.restoring import stored_clauses
        from elench.engine.provers.horn.wording import written

        return certificate._replace(clauses=tuple(map(written, stored_clauses(problem, content)[0])))
    return certificate


def _name(table: Json) -> str:
    name = table["symbol"] or f"{table['tag']}-tuple"
    return f"{name}'{table['stage']}" if table["stage"] else str(name)
