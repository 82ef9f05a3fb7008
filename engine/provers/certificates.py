"""Hand each certificate to the part of the kernel that reads its kind."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from elench.engine.fields import Json, field
from elench.engine.kernel import finite_model
from elench.engine.kernel.proofs import certificate as saturation
from elench.engine.kernel.proofs import conditions, finite
from elench.engine.kernel.proofs.masking import Masking
from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.model import Model
from elench.engine.language.problem import Problem

if TYPE_CHECKING:
    from elench.engine.provers.horn.restoring import Restorer

# What the kernel checks, by a certificate's "kind".
CHECKED = {
    finite_model.KIND: "the finite model",
    saturation.KIND: "each step of the proof by resolution",
    conditions.KIND: "the proof of each condition",
}


class Certificates:
    """The checks of one problem's certificates. What several of them share is checked once."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._checker = problem, saturation.Checker(problem)
        self._others: dict[Model, Certificates] = {}  # for the queries with `public_vars`

    @cached_property
    def _restorer(self) -> Restorer:
        from elench.engine.provers.horn.restoring import Restorer  # only an old certificate needs the prover

        return Restorer(self.problem)

    def theorem(self, query: int, certificate: Json) -> Theorem | None:
        """The kernel's theorem, or None if the certificate or a part of it is of a kind that it does not read.

        Raises `Rejected` if the certificate does not hold, and `Undecided` if the kernel has no rule for it.
        """
        own = self.problem.seen_by(self.problem.model.queries[query])
        if own is not self.problem:
            if own.model not in self._others:
                self._others[own.model] = Certificates(own)
            return self._others[own.model].theorem(query, certificate)
        kind = field(certificate, "kind", str)
        try:
            if kind == finite_model.KIND:
                return finite.theorem(self.problem, query, certificate)
            if kind == saturation.KIND and certificate.get("masks"):
                masking = Masking(self.problem, query, certificate["masks"])
                return masking.theorem(saturation.Checker(masking.problem).theorem(query, certificate))
            if kind == saturation.KIND:
                is_current = certificate.get("calculus") == saturation.CALCULUS
                return (self._checker if is_current else self._restorer).theorem(query, certificate)
            return self._concluded(query, certificate) if kind == conditions.KIND else None
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError) as flaw:
            raise Rejected(f"the certificate is malformed ({type(flaw).__name__}: {flaw})") from None

    def _concluded(self, query: int, certificate: Json) -> Theorem | None:
        # A part that is wrong or missing counts for more than one that is a prover's word.
        parts = {each["query"]: each["certificate"] for each in certificate["parts"]}
        conditions.require_parts(self.problem, query, set(parts))
        theorems = [theorem for at, part in parts.items() if (theorem := self.theorem(at, part))]
        return conditions.concluded(self.problem, query, theorems) if len(theorems) == len(parts) else None
