"""Say how a message that a role waits for differs from the nearest one that some role sends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import RAISED
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.wording import brief
from elench.engine.terms.term import App, Kind, Term, Var, subterms


class _Clash(NamedTuple):
    wanted: App
    sent: App


def nearest_miss(role: str, fact: App, clauses: list[Clause]) -> str | None:
    wanted = fact.args[-1]
    if not isinstance(wanted, App):
        return None
    best: tuple[int, _Clash, Clause] | None = None
    for clause in clauses:
        for sent in subterms(clause.conclusion.args[-1:]) if clause.conclusion.head is not RAISED else ():
            if isinstance(sent, App) and sent.head is wanted.head:
                outcomes = list(_compared(wanted, sent))
                clashes = [each for each in outcomes if each]
                if clashes and (best is None or len(outcomes) - 2 * len(clashes) > best[0]):
                    best = len(outcomes) - 2 * len(clashes), clashes[0], clause
    if best is None:
        return f"{role} needs {brief(wanted)}, and nobody sends the like"
    _, (expected, found), clause = best
    sender = clause.origin.label.rpartition(".")[0]
    place = f" on line {clause.origin.position.line}" if clause.origin.position else ""
    if not expected.head.name and not found.head.name:
        return f"{role} reads {len(expected.args)} fields, {sender} sends {len(found.args)}{place}"
    namesake = "its own " if brief(expected) == brief(found) else ""
    return f"{role} needs {namesake}{brief(expected)} where {sender} sends {namesake}{brief(found)}{place}"


def _compared(wanted: Term, sent: Term) -> Iterator[_Clash | None]:
    """The clashes between two terms, with None for each position at which they agree."""
    if isinstance(wanted, Var) or isinstance(sent, Var):
        return
    if wanted.head is not sent.head:
        yield _Clash(wanted, sent)
        return
    yield None
    if wanted is not sent and wanted.head.kind is not Kind.FRESH and wanted.size < 1000:
        for part, other in zip(wanted.args, sent.args, strict=False):
            yield from _compared(part, other)
