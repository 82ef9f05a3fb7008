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
from elench.engine.provers.interface import Finding, GaveUp, Job
from elench.engine.terms.term import Undecided

HEAD_START = 0.25  # seconds in which the shared search may give all its queries a second opinion


def search(job: Job) -> Iterator[Finding]:
    claims = {query: job.problem.model.queries[query].claim for query in job.queries}
    single = [query for query, claim in claims.items() if isinstance(claim, Correspondence)]
    compared = [query for query, claim in claims.items() if isinstance(claim, TwoSided)]
    for query in claims:
        if query not in (*single, *compared):
            yield GaveUp(query, "not-applicable", "asp has no search for a lemma about two worlds")
    spent = {_turns(Comparison(job, query)): HEAD_START if single else 0.0 for query in compared}
    spent[_turns(Violations(job, single))] = 0.0
    while spent:
        turns, started = min(spent, key=spent.__getitem__), time.monotonic()
        for finding in turns:
            if finding is None:
                spent[turns] += time.monotonic() - started
                break
            yield finding
        else:
            del spent[turns]


def _turns(climb: Climb[Any]) -> Iterator[Finding | None]:
    try:
        yield from climb.turns()
    except Undecided as refusal:
        yield from (GaveUp(query, "unsupported", str(refusal)) for query in climb.open)
