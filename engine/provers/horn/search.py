"""Prove the queries by saturation.

All queries first share one saturation. Should that be slow, smaller ones start beside it, each with only the events
that some queries need. A derivation that is no run is tried again with more precise clauses.
Where the model has cells, other saturations use their orders.
"""

from __future__ import annotations

import gc
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, islice

from elench.engine.kernel.proofs.cells import Cell
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence, Paired
from elench.engine.language.model.sides import TwoSided
from elench.engine.provers.clauses.cells import discovered
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.clauses.runs import plan_of
from elench.engine.provers.horn.agenda import HEAD_START, Agenda, Steps, collected
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.derivation import Derivation
from elench.engine.provers.horn.loops import denials_behind
from elench.engine.provers.horn.no_run import no_run, step_lines
from elench.engine.provers.horn.prover import Approach, Prover, abstraction_for, lemma_events
from elench.engine.provers.horn.vacuity import Examination, Vacuity
from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.horn.wording import derivation_lines
from elench.engine.provers.interface import Finding, GaveUp, Job, Proof, Run
from elench.engine.provers.planning.plan import Plan, realise
from elench.engine.terms.term import Substitution, Undecided

CANDIDATES = 12  # derivations to try as runs, for one query and one saturation
STATELESS = 0.3  # seconds that an attempt without the cells has before one with them begins


def search(job: Job, precise: bool = False) -> Iterator[Finding]:
    """With `precise`, every input is `[precise]` from the start."""
    gc.disable()  # terms are shared and kept, so a collection would only walk them again and again
    variants = Variants(job.problem.theory)
    obstacle = variants.obstacle()
    if job.problem.theory.group or job.problem.theory.cover:
        from elench.engine.provers.horn.powers import search as in_group

        if obstacle:
            yield from in_group.search(job)
            return
        for proof in in_group.quick_proofs(job):
            job = job._replace(queries=tuple(at for at in job.queries if at != proof.query))
            yield proof
    if obstacle:
        yield from (GaveUp(query, "unsupported", f"resolution cannot handle {obstacle}") for query in job.queries)
    agenda = Agenda(job)
    # A lemma about a biprocess is proved with its equivalence.
    asked = (
        range(len(agenda.queries))
        if any(isinstance(agenda.queries[at].claim, Paired) for at in job.queries)
        else job.queries
    )
    if compared := [at for at in asked if isinstance(agenda.queries[at].claim, TwoSided)]:
        from elench.engine.provers.horn.equivalence import EquivalenceSearch

        equivalences = EquivalenceSearch(agenda, variants)
        for at in compared:
            equivalences.start(at, resolving=not obstacle)
    if not obstacle:
        _Proving(agenda, variants, precise).start()
    yield from agenda.findings()


class _Proving:
    def __init__(self, agenda: Agenda, variants: Variants, precise: bool = False) -> None:
        self.agenda, self.variants, self.precise = agenda, variants, precise
        self.explained: set[tuple[Approach, int]] = set()  # only the first derivation against a query is told
        self.job, self.problem, self.queries = agenda.job, agenda.job.problem, agenda.queries
        self.taken: set[tuple[object, ...]] = set()  # a query that has a saturation, and the rest of its approach
        self.lemmas: dict[int, Proof] = {}
        self.cells: tuple[Cell, ...] | None = None  # until an attempt asks for them
        self.retries: dict[tuple[Approach, int], list[int]] = {}  # the queries of those that have yet to begin

    def start(self) -> None:
        claims = {at: each.claim for at, each in enumerate(self.queries) if isinstance(each.claim, Correspondence)}
        provable = [at for at, claim in claims.items() if claim.public == self.problem.model.public]
        lemmas = tuple(at for at in provable if self.queries[at].kind == "lemma")
        asked = tuple(at for at in provable if at in self.job.queries and at not in lemmas)
        self._start(asked, HEAD_START if lemmas else 0)
        if lemmas:
            self.agenda.spawn(self._lemmas_first(lemmas, asked), (*lemmas, *asked))

    # What to try

    def _lemmas_first(self, lemmas: tuple[int, ...], asked: tuple[int, ...]) -> Steps:
        for _, group in groupby(lemmas, key=lambda at: self.queries[at].group):
            yield from self._inductions(Approach(tuple(group), tuple(self.lemmas)))
        if self.lemmas:
            self._start(asked, 0)

    def _start(self, queries: tuple[int, ...], delay: float) -> None:
        lemmas = tuple(self.lemmas)
        inductive = [at for at in queries if "induction" in self.queries[at].options]
        for _, group in groupby(inductive, key=lambda at: self.queries[at].group):
            self.agenda.spawn(self._inductions(Approach(members := tuple(group), lemmas)), members, delay)
        plain = tuple(at for at in queries if at not in inductive)
        self._schedule(Approach(plain, lemmas), delay)
        if lemma_events(self.problem, Approach(plain, lemmas)):
            self._schedule(Approach(plain, lemmas, forgetful=True), delay + HEAD_START / 4)
        self.agenda.spawn(self._with_cells(Approach(plain, lemmas)), plain, delay + STATELESS)
        alike: dict[object, list[int]] = {}
        for at in plain:
            abstraction = abstraction_for(self.problem, Approach((at,), lemmas))
            needs = abstraction.recorded, abstraction.counted & abstraction.recorded, abstraction.overheard
            alike.setdefault(needs, []).append(at)
        for members in map(tuple, alike.values()) if len(alike) > 1 else ():
            is_plainest = not any(abstraction_for(self.problem, Approach(members, lemmas)).recorded)
            wait, cost = (HEAD_START, 2) if is_plainest else (2 * HEAD_START, len(alike))
            self._schedule(Approach(members, lemmas), delay + wait, cost)

    def _stateful(self, approach: Approach) -> Generator[None, None, list[Approach]]:
        """The approach with the model's cells, if it has any: the cheapest way first."""
        if self.cells is None:
            found = []
            for each in discovered(self.problem):
                found += [each] if each else []
                yield None
            self.cells = tuple(found)
        local = approach._replace(cells=self.cells)
        return [local, local._replace(remembering=True)] if self.cells else []

    def _with_cells(self, approach: Approach) -> Steps:
        for at, each in enumerate((yield from self._stateful(approach))):
            self._schedule(each, at * STATELESS, cost=at + 1)

    def _schedule(self, approach: Approach, delay: float, cost: float = 1) -> None:
        """Schedule a saturation, which is dropped once another has taken all its queries."""
        approach = approach._replace(precise=approach.precise or self.precise)
        self.agenda.spawn(self._attempt(approach), approach.queries, delay, cost, partial(self._is_untried, approach))

    def _is_untried(self, approach: Approach, query: int) -> bool:
        return self.agenda.is_open(query) and (query, *approach[1:]) not in self.taken

    def _retry(self, key: tuple[Approach, int]) -> Steps:
        approach = key[0]._replace(queries=tuple(self.retries.pop(key)))
        self._schedule(approach, 0)
        yield None

    def _attempt(self, approach: Approach) -> Steps:
        untried = partial(self._is_untried, approach)
        approach = approach._replace(queries=tuple(filter(untried, approach.queries)))
        prover = (yield from self._saturated(approach)) if approach.queries else None
        if prover:
            vacuity, certifier = Vacuity(prover), Certifier(prover, self.lemmas)
            for query in filter(untried, approach.queries):
                self.taken.add((query, *approach[1:]))
                steps = self._answer(certifier, vacuity, query)
                self.agenda.spawn(steps, (query,), -HEAD_START, is_tied=lambda: certifier.is_covering)

    def _answer(self, certifier: Certifier, vacuity: Vacuity, query: int) -> Steps:
        prover = certifier.prover
        if (yield from self._holds(certifier, query)):
            yield from self._proved(certifier, vacuity, query)
        elif not prover.approach.precise:
            finer = prover.approach._replace(queries=(), precise=True, secrets=True), self.agenda.loans
            if finer not in self.retries:
                self.agenda.spawn(self._retry(finer), prover.approach.queries, HEAD_START + 0.2)
            self.retries.setdefault(finer, []).append(query)

    def _inductions(self, approach: Approach) -> Steps:
        """Attempts with and without the cells take turns, since either may never stop."""
        lines = [[approach, approach._replace(precise=True)], (yield from self._stateful(approach))]
        spent = {chain.from_iterable(map(self._induct, each)): at * STATELESS for at, each in enumerate(lines) if each}
        while spent and not self.agenda.settled.issuperset(approach.queries):
            steps, started = min(spent, key=spent.__getitem__), time.monotonic()
            findings = [*islice(steps, 1)]
            spent[steps] += time.monotonic() - started
            if not findings:
                del spent[steps]
            yield from findings

    def _induct(self, approach: Approach) -> Steps:
        """Prove a group together. If some fail, the others may have leant on them, and are tried again alone."""
        members = tuple(at for at in approach.queries if at not in self.agenda.settled)
        while members:
            inductive = tuple(at for at in members if "induction" in self.queries[at].options)
            prover = yield from self._saturated(approach._replace(queries=members, inductive=inductive))
            holding, certifier = [], Certifier(prover, self.lemmas)
            for query in members:
                if (yield from self._holds(certifier, query)):
                    holding.append(query)
            if set(inductive) <= set(holding):
                vacuity = Vacuity(prover)
                for query in holding:
                    yield from self._proved(certifier, vacuity, query)
                return
            members = tuple(holding)

    # One saturation, and one query

    def _saturated(self, approach: Approach) -> Generator[Finding | None, None, Prover]:
        prover = Prover(self.problem, self.variants, approach)
        yield from self.agenda.watched(prover.saturate(), prover.saturation.store, approach.queries)
        for outcome in prover.check_secrets():
            if outcome is False:
                return (yield from self._saturated(approach._replace(secrets=False)))
            yield None
        return prover

    def _holds(self, certifier: Certifier, query: int) -> Generator[Finding | None, None, bool]:
        prover = certifier.prover
        question = certifier.questions[query] = prover.asked(query)
        failures: list[Horn] = []
        tried = 0
        for finding in self.agenda.watched(collected(question.failures(), failures), question.store, (query,)):
            yield finding
            if failures and prover.approach.cells:
                return False  # a counter may hold any number here, so the derivation is left to the other attempts
            while tried < len(failures):
                tried += 1
                self.agenda.failed.add(query)
                outcome = self._replayed(prover, query, failures[tried - 1])
                if isinstance(outcome, Run):
                    self.agenda.settled.add(query)
                if isinstance(outcome, Run) or tried == 1:
                    yield outcome
                if isinstance(outcome, Run) or tried == CANDIDATES:
                    return False
        return not failures

    def _replayed(self, prover: Prover, query: int, failure: Horn) -> Run | GaveUp:
        instances = []
        try:
            instances = Derivation(prover.resolution, failure).instances
            origins, sums = [(clause.origin, values) for clause, values in instances], prover.simplifier.sums
            if sums.open:
                with suppress(Rejected):
                    return self._run(query, plan_of(self.problem, origins))
            return self._run(query, plan_of(self.problem, origins, sums.recentred))
        except (Rejected, Undecided) as refusal:
            return self._refused(prover, query, failure, instances, str(refusal))

    def _refused(
        self, prover: Prover, query: int, failure: Horn, instances: list[tuple[Clause, Substitution]], why: str
    ) -> GaveUp:
        told, sums = None, prover.simplifier.sums
        if instances and (prover.approach, query) not in self.explained:
            self.explained.add((prover.approach, query))
            with suppress(Rejected, Undecided):
                told = no_run(self.problem, self.queries[query], instances, sums.recentred, why)
            if told and prover.approach.precise:
                told["inputs"] = []
            if told and told["flaw"] == "assumed":
                told["denials"] = denials_behind(failure, self.problem.model)
        reason = f"the clauses derive a violation, but the derivation is no run: {told['why'] if told else why}"
        return GaveUp(query, "no-replay", reason, step_lines(told) if told else derivation_lines(instances), told)

    def _run(self, query: int, plan: Plan) -> Run:
        return Run(query, realise(self.problem, self.queries[query], plan).schedule)

    def _proved(self, certifier: Certifier, vacuity: Vacuity, query: int) -> Steps:
        examination = (
            (yield from vacuity.examination(query)) if self.agenda.is_asked(query) else Examination(None, False)
        )
        method = ", by induction on the run" if certifier.prover.approach.inductive else ""
        proof = yield from self.agenda.checked(
            certifier.proof(query, f"which derive no violation{method}", examination.requisite), query
        )
        if proof:
            yield examination.notice
            self.lemmas |= {query: proof} if self.queries[query].kind == "lemma" else {}
            self.agenda.settled.add(query)
            yield proof._replace(examined=examination.is_complete)
