"""Prove queries in a prime group.

The model's obligations are resolved on all but their powers, in rounds: each that no step fits becomes a solved clause
of the next. So saturation never computes in the group, and ends as it would without one. A query's obligations are
then discharged by the kernel's rule for powers, with a search for the exponents to take as hidden.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from time import monotonic
from typing import NamedTuple

from elench.engine.fields import Json
from elench.engine.kernel.proofs.answers import NOTHING, Answering
from elench.engine.kernel.proofs.certificate import CALCULUS, KIND, Reader, Script
from elench.engine.kernel.proofs.facts import Clause
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import NEVER, Correspondence
from elench.engine.provers.horn.powers.trees import Exhausted, Search, Tree, script
from elench.engine.provers.horn.powers.wording import arguments_of, endless, formless, obstacle
from elench.engine.provers.horn.prover import Approach, abstraction_for
from elench.engine.provers.horn.writing import Writer
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress, Proof
from elench.engine.terms.term import Undecided

EFFORTS = 1.5, 6.0, 24.0, inf  # seconds for one attempt
RESORTS = 2, 4  # on one path
MOST_SOLVED = 400


class _Saturation(NamedTuple):
    """`flaw` names the first solved clause that may give any message."""

    check: Check
    solved: list[Clause]
    trees: list[Tree]
    flaw: str | None


def search(job: Job, efforts: tuple[float, ...] = EFFORTS) -> Iterator[Finding]:
    pending: list[tuple[int, bool]] = []
    for at in job.queries:
        if reason := _beyond(job, at):
            yield GaveUp(at, "unsupported", reason)
        else:
            pending += [(at, False), (at, True)]
    saturations: dict[tuple[object, ...], _Saturation] = {}
    proved, told = set[int](), set[int]()
    for effort in efforts:
        for query, precise in [each for each in pending if each[0] not in proved]:
            if query in proved or not job.wanted(query):
                continue
            yield Progress(f"query {query + 1}")
            setting, is_over = _setting(job, query, precise), partial(_is_over, job, query, monotonic() + effort)
            try:
                if setting[:5] not in saturations:
                    saturations[setting[:5]] = _saturated(job, query, setting, is_over)
                finding = _answer(job, query, saturations[setting[:5]], is_over)
            except Exhausted as spent:
                yield from [GaveUp(query, "diverges", *endless(spent.clause, spent.invariant))] * (query not in told)
                continue
            except Rejected:  # only writing it down can be refused, for want of a symbol
                finding = GaveUp(query, "unsupported", "the proof needs an operator of the group that the model lacks")
            except Undecided as doubt:
                finding = GaveUp(query, "unsupported", str(doubt))
            pending.remove((query, precise))
            if isinstance(finding, Proof) or query not in told:
                (proved if isinstance(finding, Proof) else told).add(query)
                yield finding


def quick_proofs(job: Job) -> Iterator[Proof]:
    """Those that the cover gives at once, for equations that resolution can also take as they are written."""
    return (each for each in search(job, EFFORTS[:1]) if isinstance(each, Proof))


def _is_over(job: Job, query: int, until: float) -> bool:
    return monotonic() > min(until, job.deadline) or not job.wanted(query)


def _beyond(job: Job, query: int) -> str | None:
    claim, theory = job.problem.model.queries[query].claim, job.problem.theory
    if not isinstance(claim, Correspondence):
        return "resolution cannot compare two worlds under arithmetic on exponents"
    if theory.cover and claim.conclusion is not NEVER:
        return "the equations keep only some laws of the group, under which only secrecy and unreachability are proved"
    if (theory.cover or theory).sums or (theory.cover or theory).associative:
        return "resolution cannot handle another sum beside arithmetic on exponents"
    return None


def _setting(job: Job, query: int, precise: bool) -> Setting:
    its = abstraction_for(job.problem, Approach((query,)))
    relayed = its.overheard and not job.problem.model.passive
    return Setting(its.goals, its.recorded, its.counted, precise, relayed, arithmetic=True)


def _saturated(job: Job, query: int, setting: Setting, is_over: Callable[[], bool]) -> _Saturation:
    claim, solved, flaw = job.problem.model.queries[query].claim, list[Clause](), None
    while True:
        check = Check(Invariant(job.problem, claim, setting, solved), (), ())
        search = Search(check, NOTHING, is_over)
        trees = search.trees(check.obligations())
        flaw = flaw or formless(check.invariant)
        if not search.holes:
            return _Saturation(check, solved, trees or [], flaw)
        subsumes = search.instances.subsumes
        for hole in map(search.instances.reduced, search.holes):
            if not any(subsumes(each, hole) for each in solved):
                solved = [*(each for each in solved if not subsumes(hole, each)), hole]
        if len(solved) > MOST_SOLVED:
            raise Exhausted(solved[-1], check.invariant)


def _answer(job: Job, query: int, saturation: _Saturation, is_over: Callable[[], bool]) -> Proof | GaveUp:
    check, claim = saturation.check, job.problem.model.queries[query].claim
    assert isinstance(claim, Correspondence)
    reader = Reader(job.problem, query)
    writer, goals = Writer(reader), Search(check, claim, is_over).rules.goals()
    trees = _discharged(check, claim, list(goals), is_over)
    if isinstance(trees, Clause):
        reason, details = (saturation.flaw, ()) if saturation.flaw else obstacle(trees, check.invariant)
        return GaveUp(query, "no-replay", reason, details)
    parts = {"invariant": writer.packed(*script(saturation.trees)), f"query {query}": writer.packed(*script(trees))}
    # Only the steps that stay in the proof say which events must not be shared.
    answering = Answering(check.invariant, Script(reader, parts[f"query {query}"]), check.lemmas, claim)
    deque(answering.cover(answering.goals()), 0)
    if sharings := list(answering.sharings()):
        apart = _discharged(check, NOTHING, sharings, is_over)
        if isinstance(apart, Clause):
            return GaveUp(query, "no-replay", "the clauses let two sessions share one event of the conclusion")
        parts[f"injectivity {query}"] = writer.packed(*script(apart))
    certificate: Json = {
        "kind": KIND,
        "calculus": CALCULUS,
        "approach": {"queries": [query], "lemmas": [], "inductive": [], "precise": check.invariant.setting.precise},
        "clauses": len(saturation.solved),
        "setting": writer.setting(check.invariant.setting),
        "solved": writer.packed(saturation.solved, ()),
        "lemmas": [],
        "parts": parts,
        "empty": None,
    }
    summary = f"Resolution stopped at {len(saturation.solved)} clauses, which derive no violation."
    return Proof(query, certificate, (summary, *arguments_of(trees, check.invariant)))


def _discharged(
    check: Check, claim: Correspondence, obligations: list[Clause], is_over: Callable[[], bool]
) -> list[Tree] | Clause:
    """The proof, or the obligation at which the deepest search for one ends."""
    search = Search(check, claim, is_over)
    for search.resorts in RESORTS:
        if (trees := search.trees(obligations)) is not None:
            return trees
        if not search.is_cut:
            break
    assert search.stuck
    return search.stuck
