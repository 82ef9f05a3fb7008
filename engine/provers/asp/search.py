"""The bounded search: one for all queries about a single run, and one for each that compares two worlds, in turns."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from elench.engine.language.model.query import Correspondence
from elench.engine.language.model.sides import TwoSided
from elench.engine.provers.asp.climbing import Climb
from elench.engine.provers.asp.comparison import Comparison
from elench.engine.provers.asp.violations import Violations
from elench.engine.provers.interface import Finding, GaveUp, Job, Run
from elench.engine.terms.term import Undecided

HEAD_START = 0.25  # seconds in which the shared search may give all its queries a second opinion


def search(job: Job) -> Iterator[Finding]:
    attacked: set[int] = set()
    is_wanted = job.wanted
    job = job._replace(wanted=lambda query: query not in attacked and is_wanted(query))
    claims = {query: job.problem.model.queries[query].claim for query in job.queries}
    single = [query for query, claim in claims.items() if isinstance(claim, Correspondence)]
    compared = [query for query, claim in claims.items() if isinstance(claim, TwoSided)]
    for query in claims:
        if query not in (*single, *compared):
            yield GaveUp(query, "not-applicable", "asp has no search for a lemma about two worlds")
    theory = job.problem.theory
    spent = {_turns(Comparison(job, query, bool(theory.partial))): HEAD_START if single else 0.0 for query in compared}
    spent[_turns(Violations(job, [*single], is_covered=True))] = 0.0
    if theory.cover and not theory.partial:  # an attack may rely on a law that the model lacks being false
        spent[_attacks(_turns(Violations(job, single)))] = HEAD_START
    while spent:
        turns, started = min(spent, key=spent.__getitem__), time.monotonic()
        for finding in turns:
            if finding is None:
                spent[turns] += time.monotonic() - started
                break
            if isinstance(finding, Run):
                attacked.add(finding.query)
            yield finding
        else:
            del spent[turns]


def _attacks(turns: Iterator[Finding | None]) -> Iterator[Finding | None]:
    return (finding for finding in turns if finding is None or isinstance(finding, Run))


def _turns(climb: Climb[Any]) -> Iterator[Finding | None]:
    try:
        yield from climb.turns()
    except Undecided as refusal:
        yield from (GaveUp(query, "unsupported", str(refusal)) for query in climb.open)
