"""Answer a query that compares two worlds: by saturation, with other pairings if need be, and by walks beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from elench.engine.kernel.proofs.masking import Masking
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.pairs import assumed_of_pairs, is_biprocess
from elench.engine.language.model.query import Paired, WeakSecrecy
from elench.engine.provers.horn.agenda import HEAD_START, Agenda, Steps, collected
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.candidates import derived, walked
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.derivation import Derivation
from elench.engine.provers.horn.hiding import hidings
from elench.engine.provers.horn.masks import Masks, masks_for
from elench.engine.provers.horn.prover import Approach
from elench.engine.provers.horn.sums import Sums
from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.horn.wording import derivation_lines
from elench.engine.provers.interface import GaveUp, Proof, Run
from elench.engine.terms.term import Undecided

REFUTATIONS = 30  # derivations to try as attacks, for one saturation
PAIRINGS = 64  # of the threads of the two worlds
_TIED = "a lemma about a biprocess is proved only together with its equivalence, which was not"
UNMASKED = 0.5  # seconds before a comparison is also tried with no change of variables
SENTENCES = 6  # on what hides what
STAGGER = 1.0  # seconds between two pairings: one is enough, so they are not all run at once


class EquivalenceSearch:
    def __init__(self, agenda: Agenda, variants: Variants) -> None:
        self.agenda, self.variants = agenda, variants
        self.problem, self.queries = agenda.job.problem, agenda.queries
        self.pairings = Counter[tuple[int, ...]]()
        self.masks: tuple[Masks, Masking] | None = None  # that gave this problem from the job's

    def start(self, query: int, resolving: bool) -> None:
        """Schedule the searches for a query. A speculative one is left to other means, unless there is a hint."""
        has_hints = bool(self.agenda.job.hints) and self.queries[query].kind != "frame-opacity"
        cost = 8 if "speculative" in self.queries[query].options else 1
        delay = HEAD_START / 2 if resolving and not has_hints else 0
        self.agenda.spawn(self._walk(query), (query,), delay, 1 if has_hints else 4 * cost)
        if resolving:
            wait = delay if cost > 1 else 0
            if changed := self._masked(query):
                self.agenda.spawn(changed._compare(Approach((query,)), cost), (query,), wait, cost)
            self.agenda.spawn(self._compare(Approach((query,)), cost), (query,), wait + UNMASKED * bool(changed), cost)
        if resolving and is_biprocess(self.queries[query].claim):
            lemmas = tuple(at for at, each in enumerate(self.queries) if isinstance(each.claim, Paired))
            self._assume(Approach((query,), alike=True), lemmas)

    def _masked(self, query: int) -> EquivalenceSearch | None:
        """The search after a change of variables, if the query has a sum and there is one to make."""
        sums = Sums(self.variants).open
        if (
            len(sums) != 1
            or len(self.variants.kept.sums) > 2
            or self.problem.model.restrictions
            or isinstance(self.queries[query].claim, WeakSecrecy)
        ):
            return None
        search, masks = EquivalenceSearch(self.agenda, self.variants), masks_for(self.problem, query, sums[0])
        masking = Masking(self.problem, query, masks.changes)
        search.problem, search.masks = masking.problem, (masks, masking)
        return search if masks.changes else None

    def _assume(self, approach: Approach, lemmas: tuple[int, ...]) -> None:
        """Schedule a comparison that uses the axioms and restrictions, and proves these lemmas with it."""
        query = approach.queries[0]
        if lemmas or assumed_of_pairs(self.problem.model, self.queries[query].claim):
            approach = approach._replace(queries=(query, *lemmas), inductive=lemmas)
            self.agenda.spawn(self._compare(approach, 1), approach.queries)

    def _walk(self, query: int) -> Steps:
        for outcome in walked(self.problem, self.queries[query].claim, self.agenda.job.hints):
            if not isinstance(outcome, Rejected):
                self.agenda.settled.add(query)
            yield None if isinstance(outcome, Rejected) else Run(query, outcome)

    def _compare(self, approach: Approach, cost: float) -> Steps:
        query, *lemmas = approach.queries
        prover = BiprocessProver(self.problem, self.variants, approach)

        def refutations() -> Iterator[Horn | None]:
            for _ in prover.saturate():
                yield from prover.refutations()
                yield None
            yield from prover.asked(query).failures()

        found: list[Horn] = []
        tried = 0
        for finding in self.agenda.watched(collected(refutations(), found), prover.saturation.store, (query,)):
            yield finding
            while tried < min(len(found), REFUTATIONS):
                tried += 1
                if tried == 1:
                    self._refine(prover, cost)
                    yield from (GaveUp(at, "unsupported", _TIED) for at in lemmas if self.agenda.is_asked(at))
                if approach.picks:
                    return  # the first pairing has given the candidates for an attack
                yield from self._attacks(prover, found[tried - 1], query, tried == 1)
            if tried == REFUTATIONS:
                return
        if found:
            return
        if False in prover.check_secrets():
            yield from self._compare(approach._replace(secrets=False), cost)
            return
        yield from self._concluded(prover)

    def _concluded(self, prover: BiprocessProver) -> Steps:
        """The proofs from a saturation with no refutation. If a lemma fails, the rest are tried again without it."""
        certifier, approach, holding = Certifier(prover, {}), prover.approach, []
        for lemma in approach.inductive:
            question = certifier.questions[lemma] = prover.asked(lemma)
            for failure in question.failures():
                if failure:
                    yield GaveUp(lemma, "no-replay", "the clauses derive a pair of runs that violates the lemma")
                    break
                yield None
            else:
                holding.append(lemma)
        if len(holding) < len(approach.inductive):
            self._assume(approach, tuple(holding))
            return
        for at in filter(self.agenda.is_asked, (*holding, approach.queries[0])):
            claim = "and no step tells the two worlds apart" + " or violates a lemma" * bool(holding)
            if proof := (yield from self.agenda.checked(certifier.proof(at, claim), at)):
                self.agenda.settled.add(at)
                yield self._explained(proof, prover)

    def _explained(self, proof: Proof, prover: BiprocessProver) -> Proof:
        """The proof of the job's own query, with what hides what in its sums."""
        masks, masking = self.masks or (Masks([], [], set()), None)
        if masking and proof.theorem:
            certificate, theorem = proof.certificate | {"masks": masks.changes}, masking.theorem(proof.theorem)
            proof = proof._replace(certificate=certificate, theorem=theorem)
        sentences = masks.sentences + hidings(prover, masks.shifted)
        return proof._replace(summary=(*sentences[:SENTENCES], *proof.summary))

    def _refine(self, prover: BiprocessProver, cost: float) -> None:
        approach = prover.approach
        self.agenda.failed.add(approach.queries[0])
        if not approach.precise:
            delay = HEAD_START if approach.picks else 0.2
            self.agenda.spawn(self._compare(approach._replace(precise=True), cost), approach.queries, delay, 2 * cost)
        for picks in () if approach.precise or approach.alike else prover.lockstep.pairing.variations():
            self.pairings[approach.queries] += 1
            if self.pairings[approach.queries] <= PAIRINGS:
                delay = STAGGER * (self.pairings[approach.queries] - 1)
                self.agenda.spawn(self._compare(approach._replace(picks=picks), cost), approach.queries, delay, cost)

    def _attacks(self, prover: BiprocessProver, refutation: Horn, query: int, is_first: bool) -> Steps:
        instances, refusals = [], []
        try:
            instances = Derivation(prover.resolution, refutation).instances
        except (Rejected, Undecided) as refusal:
            refusals.append(str(refusal))
        for outcome in derived(prover, instances) if instances else ():
            if not isinstance(outcome, Rejected):
                self.agenda.settled.add(query)
                yield Run(query, outcome)
                return
            refusals.append(str(outcome))
            yield None
        if is_first:
            reason = (
                f"the clauses derive a step that differs between the two worlds, but it is no attack: {refusals[0]}"
            )
            yield GaveUp(query, "no-replay", reason, derivation_lines(instances))
