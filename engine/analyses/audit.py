"""Have the kernel check the proofs of a saved report, and hold what the report says of them against its theorems."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from msgspec import UNSET

from elench.engine.evidence.report import schema
from elench.engine.evidence.report.results import Proved, Report
from elench.engine.kernel.proofs.saturation import RESTRICTED
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.engine.language.model.requisites import UNEXAMINED, VACUOUS, asking, emptiness, requisites, shown_empty
from elench.engine.language.problem import Problem
from elench.engine.provers.certificates import Certificates
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.source import Notice

# The search for emptiness gets this many seconds, or this multiple of the time that the proofs took to check.
LEAST_SECONDS, MULTIPLE = 3.0, 2


class Audit:
    """The check of one report's proofs: first of each that is `proved`, and then of how the whole is `marked`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._certificates, self._seconds = problem, Certificates(problem), 0.0
        self._empty: dict[int, Notice] = {}
        self._precise: dict[int, bool] = {}  # for each query with a theorem, whether its clauses were the finer ones

    def proved(self, answer: Proved, saved: schema.Answer) -> Proved:
        """The answer as the kernel finds it. Raises `Rejected` or `Undecided` if it cannot stand."""
        proof, began = answer.proof, time.monotonic()
        theorem, kind = self._certificates.theorem(proof.query, proof.certificate), proof.certificate["kind"]
        self._seconds += time.monotonic() - began
        if not theorem:
            if proof.rechecked or {each.name for each in chosen()}.issuperset(answer.backend.split("+")):
                claim = "a rechecked proof" if proof.rechecked else f"a proof by {answer.backend}"
                raise Rejected(f"it claims {claim}, but the kernel cannot check this certificate of kind {kind!r}")
            return answer
        lacking = [each for each in theorem.rests_on if each not in proof.rests_on]
        if hidden := [each for each in lacking if each != RESTRICTED or not _predates_marks(saved)]:
            raise Rejected(f"it does not say that the proof rests on this: {hidden[0]}")
        if theorem.is_empty:
            self._empty[proof.query] = shown_empty(self.problem.model, proof.query)
        approach = proof.certificate.get("approach")
        self._precise.setdefault(proof.query, isinstance(approach, dict) and bool(approach.get("precise")))
        return replace(answer, proof=proof._replace(rests_on=(*proof.rests_on, *lacking), rechecked=True))

    def is_empty(self, query: int) -> bool:
        """Whether a certificate that was checked shows that the query's proof is empty."""
        return query in self._empty

    def marked(self, report: Report, saved: schema.Report, searching: bool) -> Report:
        """The report with a warning for each empty proof. Raises `Rejected` if it should have had one, and has not.

        A certificate need not show that its proof is empty. With `searching`, that is looked into for a short while.
        """
        written = {each.number - 1: each for each in saved.results if each.verdict == Proved.verdict}
        unmarked = [at for at, each in written.items() if not report.emptiness_at(at) or _denies_emptiness(each)]
        doubted = [at for at in unmarked if at in self._precise and at not in self._empty]
        empty = dict(self._searched(doubted) if searching and doubted else ()) | self._empty
        added = []
        for at in (each for each in unmarked if each in empty):
            is_open = any(each.code == UNEXAMINED and each.about in (None, at) for each in report.notices)
            if not (is_open or _predates_marks(written[at])):
                raise Rejected(f"query {at + 1}: it does not mark the proof as vacuous, but {empty[at].message}")
            added.append(empty[at])
        return report._replace(notices=(*report.notices, *dict.fromkeys(added)))

    def _searched(self, doubted: Sequence[int]) -> Iterator[tuple[int, Notice]]:
        """The empty proofs among these, as far as the clauses that `verify` would have asked show them."""
        from elench.engine.provers.horn.prover import Approach
        from elench.engine.provers.horn.unreachable import unreachable

        model, deadline = self.problem.model, time.monotonic() + max(LEAST_SECONDS, MULTIPLE * self._seconds)
        if self.problem.privacy is not None:
            drawn = [at for at in doubted if model.queries[at].kind in CONCLUSIONS]
            finishes = tuple(at for at, each in enumerate(model.queries) if each.kind == "reachability")
            for theorem in unreachable(self.problem, Approach(finishes), deadline) if drawn and finishes else ():
                role = model.queries[theorem.query]
                notice = Notice(VACUOUS, f"{role.text}, so the proofs may say little", role.position)
                yield from ((at, notice) for at in drawn)
            return
        for (problem, own), precise in product(self.problem.parted(doubted), (False, True)):
            model, alike = problem.model, (at for at in own if self._precise[at] == precise)
            if wanted := [(at, each) for at in alike for each in requisites(model, model.queries[at])]:
                derived = asking(model, [(model.queries[at], each) for at, each in wanted])
                asked = dict(enumerate(wanted, len(model.queries)))
                approach = Approach(tuple(asked), precise=precise)
                for theorem in unreachable(problem._replace(model=derived), approach, deadline):
                    at, requisite = asked[theorem.query]
                    yield at, emptiness(model.queries[at], at, requisite.failure)


def _predates_marks(saved: schema.Answer) -> bool:
    """Whether a proof has none of the fields that came with `vacuous`. The first release wrote such reports."""
    certificate = saved.evidence.certificate if isinstance(saved.evidence, schema.Proof) else {}
    return saved.vacuous is UNSET and saved.second_opinion is UNSET and "calculus" not in certificate


def _denies_emptiness(saved: schema.Answer) -> bool:
    return saved.vacuous is not True and not _predates_marks(saved)
