"""A short search for theorems that something never happens, for a reader who doubts a proof to say anything."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress

from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.provers.horn.prover import Approach, Prover
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.term import Undecided


def unreachable(problem: Problem, approach: Approach, deadline: float) -> list[Theorem]:
    """The theorems for those of the approach's queries that one saturation proves by the deadline."""
    found = []
    with TRAIL.lock, suppress(Rejected, Undecided):
        for theorem in _steps(problem, approach):
            found += [theorem] if theorem else []
            if time.monotonic() > deadline:
                break
    return found


def _steps(problem: Problem, approach: Approach) -> Iterator[Theorem | None]:
    variants = Variants(problem.theory)
    if variants.obstacle():
        return
    prover = Prover(problem, variants, approach)
    yield from (None for _ in prover.saturate())
    for outcome in prover.check_secrets():
        if outcome is False:
            yield from _steps(problem, approach._replace(secrets=False))
            return
        yield None
    certifier = Certifier(prover, {})
    for query in approach.queries:
        question = certifier.questions[query] = prover.asked(query)
        for failure in question.failures():
            if failure:
                break
            yield None
        else:
            yield from (proof.theorem if proof else None for proof in certifier.proof(query, ""))
