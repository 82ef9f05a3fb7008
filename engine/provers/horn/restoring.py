"""Restore a prover from a certificate, to work out hints that the certificate lacks. The kernel then checks them.

A certificate of an earlier `CALCULUS` has the saturated clauses and no steps. Those of the first, which is not
recorded, need not be closed under today's rules even where the claim is true. The model is then saturated again,
within a limit.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import islice
from typing import TypeVar

from elench.engine.fields import Json
from elench.engine.kernel.proofs.certificate import CALCULUS, Reader, Script, facts_at
from elench.engine.kernel.proofs.facts import BAD, FUEL, one_more_spent, require
from elench.engine.kernel.proofs.masking import Masking
from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence
from elench.engine.language.problem import Problem
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.horn.core.clause import Draft, Horn
from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.provers.horn.hints import stored
from elench.engine.provers.horn.prover import Approach, Prover
from elench.engine.provers.horn.selection import Format
from elench.engine.provers.horn.vacuity import Vacuity
from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.interface import Proof
from elench.engine.terms.term import Var

SPARE_CLAUSES = 50  # the search for a redundancy is bounded, so its outcome can depend on the order of the clauses
REDONE_CLAUSES = 2000  # and four times the stored ones, where a saturation is made again
MOST_STEPS = 5_000_000
Outcome = TypeVar("Outcome")


def stored_clauses(problem: Problem, certificate: Json) -> tuple[list[Horn], list[Format]]:
    """The clauses of a certificate of any edition, and the loops that their selection avoided."""
    first = certificate["approach"]["queries"][0]
    problem = Masking(problem, first, certificate["masks"]).problem if certificate.get("masks") else problem
    reader = Reader(problem.seen_by(problem.model.queries[first]), first)
    if certificate.get("calculus") == CALCULUS:
        parts = certificate["solved"], certificate["parts"]["invariant"]
        return [stored(each) for part in parts for each in Script(reader, part).claims], []
    body, terms = reader.unpacked(certificate["packed"])
    clauses = []
    for premises, conclusion, constraints, selected in body["clauses"]:
        (concluded,), conditions = facts_at([conclusion], terms), tuple(facts_at(constraints, terms))
        clauses.append(stored(Draft(dict.fromkeys(facts_at(premises, terms), 0), concluded, conditions)))
        clauses[-1].selected = None if selected is None else facts_at([selected], terms)[0]
        is_refuting = concluded.head is BAD.head and (selected is None or concluded is not BAD)
        require(not is_refuting, "a stored clause tells the two worlds apart")
    require(len(clauses) == certificate["clauses"], "the number of clauses is not the one stated")
    for at, premise, units in body.get("spent", ()):
        for fact in facts_at([premise], terms) * min(units, FUEL):
            clauses[at].premises[fact] = one_more_spent(clauses[at].premises[fact])
    loops = [
        Format(facts_at([at], terms)[0], tuple(each for row in rigid if isinstance(each := terms[row], Var)), weight)
        for at, rigid, weight in body["loops"]
    ]
    return clauses, loops


class Restorer:
    """Restores the provers of one problem. Its queries often share a saturation, so the last is kept."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._last: tuple[object, Certifier] | None = None

    def theorem(self, query: int, certificate: Json) -> Theorem:
        """The kernel's theorem for a certificate of an earlier edition. Raises `Rejected` if there is none."""
        with TRAIL.lock:
            theorem = self._proof(query, certificate).theorem
        assert theorem
        return theorem

    def _proof(self, query: int, certificate: Json) -> Proof:
        lemmas = dict(zip(certificate["approach"]["lemmas"], certificate["lemmas"], strict=True))
        proofs = {at: self._proof(at, each) for at, each in lemmas.items()}
        is_first = "calculus" not in certificate
        try:
            return self._answered(query, certificate, proofs, afresh=False)
        except Rejected as refusal:
            if not is_first:
                raise
            stored_clauses(self.problem, certificate)
            try:
                return self._answered(query, certificate, proofs, afresh=True)
            except Rejected:
                raise Rejected(f"{refusal}; it was made by rules that could miss an attack, so verify again") from None

    def _answered(self, query: int, certificate: Json, lemmas: dict[int, Proof], afresh: bool) -> Proof:
        key = certificate["approach"], certificate["packed"], certificate["clauses"], certificate.get("calculus")
        if not self._last or self._last[0] not in ((key, True), (key, afresh)):
            self._last = (key, afresh), Certifier(self._saturated(certificate, afresh), lemmas)
        certifier = self._last[1]
        prover = certifier.prover
        require(query in prover.approach.queries, "the saturation was made for other queries")
        for each in dict.fromkeys((*prover.approach.inductive, query)):
            question = certifier.questions[each] = prover.asked(each)
            require(
                not any(_limited(question.failures())),
                f"the stored clauses do not prove {self.problem.model.queries[each].text}",
            )
        empty = None if isinstance(prover, BiprocessProver) else _finished(Vacuity(prover).examination(query)).requisite
        return next(filter(None, certifier.proof(query, "", empty)))

    def _saturated(self, certificate: Json, afresh: bool) -> Prover:
        prover, (clauses, loops) = self._prover(certificate), stored_clauses(self.problem, certificate)
        saturation = prover.saturation
        saturation.selection.formats += [] if afresh else loops
        # Only a basic clause selects a bare variable, and those are made again.
        for clause in (
            ()
            if afresh
            else (each for each in clauses if not (each.selected and prover.simplifier.is_bare(each.selected)))
        ):
            is_selectable = not clause.selected or clause.selected in saturation.selection.selectable(clause)
            require(is_selectable, "a stored clause selects a premise that cannot be selected")
            prover.simplifier.subsumption.prepare(clause)
            saturation.loop.activate(clause, replacing=False)
        most = REDONE_CLAUSES + 4 * len(clauses) if afresh else len(clauses) + min(SPARE_CLAUSES, len(clauses) // 20)
        kept, counted = saturation.store.clauses, 0
        for _ in _limited(prover.saturate()):
            most, counted = most + sum(clause.basic for clause in kept[counted:]), len(kept)
            require(counted <= most, "the stored clauses are not saturated")
        return prover

    def _prover(self, certificate: Json) -> Prover:
        fields = certificate["approach"]
        queries, lemmas, inductive = (tuple(fields[name]) for name in ("queries", "lemmas", "inductive"))
        precise, secrets, forgetful = (bool(fields[name]) for name in ("precise", "secrets", "forgetful"))
        approach = Approach(queries, lemmas, inductive, precise, secrets, forgetful, tuple(fields["picks"]))
        traces = [
            isinstance(self.problem.model.queries[each].claim, Correspondence)
            for each in (*queries, *lemmas, *inductive)
        ]
        require(all(traces) or len(traces) == 1, "the saturation was made for other queries")
        variants = Variants(self.problem.theory)
        require(not variants.obstacle(), f"a saturation proves nothing under {variants.obstacle()}")
        return (Prover if all(traces) else BiprocessProver)(self.problem, variants, approach)


def _limited(steps: Iterator[Outcome]) -> Iterator[Outcome]:
    yield from islice(steps, MOST_STEPS)
    for _ in steps:
        raise Rejected("the check does not end")


def _finished(steps: Generator[None, None, Outcome]) -> Outcome:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            outcome: Outcome = end.value
            return outcome
