"""Search for a finite model in which a query's premises are false.

Each query tries larger and larger domains, with fresh names as constants and then as functions of the inputs before
them. The query that has had the least time goes next. A finite model need not exist, so the effort is capped.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import z3

from elench.engine.kernel import finite_model
from elench.engine.kernel.conjunctions import Atom, Obligation, counterexample, tables_of
from elench.engine.kernel.proofs.finite import Obligations, claim_of, failed_requisites, theorem
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import NEVER, Correspondence
from elench.engine.language.model.requisites import emptiness
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress, Proof, refusal
from elench.engine.provers.z3.derivation import derives_goal
from elench.engine.provers.z3.grounding import Grounding, TooLarge, pieces_of
from elench.engine.provers.z3.interpretations import Domain, domains
from elench.engine.provers.z3.summary import summary_of
from elench.engine.terms.term import Kind, Term, Undecided, subterms

PROCESS_CLAUSES = 400
PROCESS_TERMS = 4000
TRANSLATION_SECONDS = 2.0
SLICE = 1.0  # seconds between two looks at whether the query is still wanted
MEGABYTES = 700


class Effort(NamedTuple):
    """Seconds for one domain in each pass, for one query, and for all such queries together; and the largest domain."""

    passes: tuple[float, ...]
    query: float
    total: float
    size: int


FULL = Effort((2.0, 10.0), 40.0, 90.0, 16)  # under sums and unknown equations, which resolution may not settle
MODEST = Effort((2.0,), 6.0, 12.0, 8)
VACUITY = Effort((0.5,), 1.0, 2.0, 4)

Steps: TypeAlias = Iterator[Finding | None]  # None: another query may have a turn


class _Encoding(NamedTuple):
    names: str
    obligations: list[Obligation]
    pieces: list[tuple[Atom, ...]]


def search(job: Job) -> Iterator[Finding]:
    searches: dict[int, _Search] = {}
    for index in job.queries:
        try:
            searches[index] = _Search(job, index, claim_of(job.problem, index))
        except Rejected as rejected:
            yield GaveUp(index, "not-applicable", str(rejected))
    if searches and not _is_small(job.problem, [each.claim for each in searches.values()]):
        yield from (each.giving_up("not-applicable", "the model is too large for it") for each in searches.values())
        return
    running = {index: each.steps() for index, each in searches.items()}
    while running := {index: steps for index, steps in running.items() if job.wanted(index)}:
        turn = min((searches[index] for index in running), key=lambda each: each.spent)
        shared = sum(each.spent for each in searches.values() if each.effort is turn.effort)
        if turn.spent > turn.effort.query or shared > turn.effort.total or job.remaining() <= 0:
            yield turn.giving_up("no-model", f"no finite model was found in {turn.spent:.0f} s")
            del running[turn.index]
            continue
        began = time.monotonic()
        finding = next(running[turn.index])
        turn.spent += time.monotonic() - began
        if finding:
            yield finding
        if isinstance(finding, Proof | GaveUp):
            del running[turn.index]


def _is_small(problem: Problem, claims: list[Correspondence]) -> bool:
    """Stops translating as soon as the answer is clear."""
    end, count = time.monotonic() + TRANSLATION_SECONDS, 0
    terms: set[Term] = set()
    with suppress(Undecided):
        obligations = Obligations(problem, [fact for claim in claims for fact in claim.premises])
        for rule in obligations.translation.rules():
            for clause in obligations.cases(rule, "sessions"):
                terms.update(subterms(clause.facts))
                count += 1
            if count > PROCESS_CLAUSES or len(terms) > PROCESS_TERMS or time.monotonic() > end:
                return False
        return True
    return False


class _Search:
    def __init__(self, job: Job, index: int, claim: Correspondence) -> None:
        self.job, self.problem, self.index, self.claim = job, job.problem, index, claim
        theory = job.problem.theory
        is_algebraic = theory.sums or theory.associative or theory.doubtful or theory.collapsing
        self.effort = VACUITY if claim.conclusion is not NEVER else FULL if is_algebraic else MODEST
        self.spent = 0.0

    def giving_up(self, cause: str, reason: str) -> GaveUp:
        if self.effort is VACUITY:
            return GaveUp(self.index, "not-applicable", "a finite model proves only secrecy and unreachability")
        return GaveUp(self.index, cause, reason)

    def steps(self) -> Steps:
        """Ends with a `Proof` or a `GaveUp`."""
        encodings: list[_Encoding] = []
        obligations = Obligations(self.problem, self.claim.premises)
        for names in "inputs", "sessions":
            required = obligations.of(self.index, names)
            if derives_goal(required, self.problem.theory):
                break
            encodings.insert(0, _Encoding(names, required, pieces_of(required)))
            yield None
            if not any(each.symbol.kind is Kind.FRESH and each.arity for each in tables_of(encodings[0].pieces)):
                break
        if not encodings:
            yield self.giving_up("no-model", "the clauses derive the goal, so no finite model excludes it")
            return
        allowed = [domain for domain in domains(self.problem.theory) if domain.size <= self.effort.size]
        attempts = [(each, domain) for domain in allowed for each in encodings]
        excluded = 0
        for seconds in self.effort.passes:
            undecided = []
            for encoding, domain in attempts:
                yield Progress(f"query {self.index + 1}: {domain.size} values")
                try:
                    grounding = Grounding(encoding.pieces, domain)
                except TooLarge:
                    continue
                answer, true = self._solve(grounding, seconds)
                if answer == z3.sat:
                    yield from self._proof(encoding, domain, grounding, true)
                    return
                if answer == z3.unsat:
                    excluded = max(excluded, domain.size)
                else:
                    undecided.append((encoding, domain))
            attempts = undecided
        tried = max([excluded, *(domain.size for _, domain in attempts)])
        reason = f"no finite model was found with up to {tried} values" if tried else "the clauses are too wide for it"
        yield self.giving_up("no-model", reason)

    def _solve(self, grounding: Grounding, seconds: float) -> tuple[z3.CheckSatResult, set[int]]:
        """The answer, and the variables that are true."""
        solver = z3.SolverFor("QF_FD", ctx=z3.Context())
        solver.set(max_memory=MEGABYTES)
        solver.from_string(grounding.dimacs())
        end = min(time.monotonic() + seconds, self.job.deadline)
        while (left := end - time.monotonic()) > 0.01 and self.job.wanted(self.index):
            solver.set(timeout=int(1000 * min(left, SLICE)))
            if (answer := solver.check()) == z3.sat:
                model = solver.model()
                return answer, {int(each.name().removeprefix("k!")) for each in model if z3.is_true(model[each])}
            if answer == z3.unsat or "memory" in solver.reason_unknown():
                return answer, set()
        return z3.unknown, set()

    def _proof(self, encoding: _Encoding, domain: Domain, grounding: Grounding, true: set[int]) -> Iterator[Finding]:
        order = tables_of(map(counterexample, encoding.obligations))
        tables = {table: grounding.rows(table, true) for table in order}
        certificate = finite_model.certificate_of(encoding.names, domain.size, order, tables)
        try:
            checked = theorem(self.problem, self.index, certificate)
        except Rejected as rejected:
            yield refusal(self.index, rejected)
            return
        except Undecided as doubt:
            yield GaveUp(self.index, "unsupported", f"the kernel could not check what Z3 found: {doubt}")
            return
        query = self.problem.model.queries[self.index]
        yield from (emptiness(query, self.index, each.failure) for each in failed_requisites(self.problem, self.index))
        summary = summary_of(encoding.obligations, domain, tables)
        yield Proof(self.index, certificate, summary, examined=checked.is_empty, theorem=checked)
