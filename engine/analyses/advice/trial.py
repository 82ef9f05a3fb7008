"""One trial: resolution on the model with an edit, in a process of its own.

A verdict of the edited model says only that the edit helps. It counts for the user's model once the kernel has checked
the same evidence against that, as it does a back end's.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from elench.engine.analyses.advice.edits import Edit, applied
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem, prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.provers.interface import Finding, GaveUp, Job, Proof, Run
from elench.engine.runtime.link import Parent
from elench.engine.runtime.memory import budget
from elench.engine.runtime.portfolio.child import Vetting, Wire
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.source import InputError

PROVER = "horn"


class Helped(NamedTuple):
    """The edited model has this verdict, which the kernel has checked."""

    query: int
    verdict: str
    is_empty: bool = False


def run_trial(problem: Problem, wire: Wire, edit: Edit, queries: tuple[int, ...], parent: Parent) -> None:
    """Sends each `GaveUp` and `Helped` of the edited model, and what the kernel accepts of the user's, as bytes."""
    budget().confine()
    *libraries, source = problem.model.sources
    try:
        model = load_sources(source._replace(text=applied(source.text, edit)), libraries)
        edited = prepare(model, False, problem.true_xor)
    except InputError:
        return  # a guess at a declaration may be ill-typed
    vetting, left = Vetting(chosen([PROVER])[0], problem, wire), []

    def is_accepted(finding: Run | Proof) -> bool:
        messages = vetting.vetted(finding)
        if isinstance(wire.decoded(messages[-1]), GaveUp):
            return False
        for each in messages:
            parent.send(each)
        return True

    for finding in _search(edited, queries):
        if isinstance(finding, GaveUp):
            parent.send(finding)
        elif isinstance(finding, Proof) and finding.theorem and _uses(finding, edit, len(model.queries) - 1):
            parent.send(Helped(finding.query, "proved", finding.theorem.is_empty))
            left += [] if is_accepted(finding._replace(theorem=None)) else [finding.query]
        elif isinstance(finding, Run):
            with suppress(Rejected):
                replay(edited, model.queries[finding.query], finding.schedule)
                parent.send(Helped(finding.query, "attack"))
                run = wire.decoded(Wire(edited).encoded(finding))
                assert isinstance(run, Run)
                is_accepted(run)
    # The kernel reads `[precise]` from the model, or else takes it of every input.
    for finding in _search(problem, tuple(left), precise=True) if edit.is_precise else ():
        if isinstance(finding, Proof):
            is_accepted(finding)


def _search(problem: Problem, queries: tuple[int, ...], precise: bool = False) -> Iterator[Finding]:
    from elench.engine.provers.horn.search import search

    for own, part in problem.parted(queries):
        yield from search(Job(own, part), precise)


def _uses(proof: Proof, edit: Edit, last: int) -> bool:
    """Whether the lemma that the edit adds was proved on the way. The prover goes on without one that is not."""
    return not edit.has_lemma or last in proof.certificate.get("approach", {}).get("lemmas", ())
