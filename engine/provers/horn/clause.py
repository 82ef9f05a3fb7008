"""Clauses as the prover holds them.

A premise has a mark, as in the kernel. The bits above the kernel's count the avoided premises that it descends from.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.proofs.facts import (
    UNBOUNDED,
    Premises,
)
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.matching import Bindings, Change, instantiation, mask_of
from elench.engine.terms.term import App, Kind, Symbol, Term, substitute, variables

LOST = "lost"
UNFOLDED = UNBOUNDED << 1  # this bit and all above it


class Draft(NamedTuple):
    """A clause not yet simplified. `answer` is an answer literal: it takes every substitution, to retrace a step."""

    premises: Premises
    conclusion: App
    constraints: tuple[App, ...] = ()
    answer: Term | None = None

    def mask(self) -> int:
        return mask_of(self.premises) | mask_of(self.constraints) | self.conclusion.mask

    def changed(self, change: Change) -> Draft:
        premises: Premises = {}
        for fact, mark in self.premises.items():
            fact = change(fact)
            premises[fact] = premises.get(fact, 0) | mark
        conclusion, constraints = change(self.conclusion), tuple(map(change, self.constraints))
        return Draft(premises, conclusion, constraints, self.answer and change(self.answer))

    def bound(self, bindings: Bindings, typed: bool) -> Draft:
        """The draft with the bindings applied, and only stored variables."""
        draft = self
        if self.answer:
            # A variable that only the answer still has becomes a constant, since its bit may be given out again.
            used = set(variables([*self.premises, self.conclusion, *self.constraints, *bindings, *bindings.values()]))
            lost = [each for each in variables([self.answer]) if each not in used]
            constants = {each: Symbol(each.name, Kind.NAME, (), each.type, private=True, tag=LOST)() for each in lost}
            draft = self._replace(answer=substitute(self.answer, constants))
        return draft.changed(instantiation(bindings, self.mask() | mask_of(bindings.values()), typed))


# Given true, an inference is made again with an answer literal: the variables of each parent, or of an initial clause.
Inference: TypeAlias = Callable[[bool], list[Draft]]


class Horn:
    """A stored clause.

    `source` is the model's clause, for an initial one. `selected` is None in a solved clause.

    A `basic` clause is one of the attacker's that the simplifications take for granted, so it is kept as it is.
    """

    __slots__ = (
        "alive",
        "basic",
        "bits",
        "conclusion",
        "constraints",
        "features",
        "inference",
        "mask",
        "ordered",
        "parents",
        "premises",
        "selected",
        "source",
        "unfolded",
    )

    def __init__(
        self, draft: Draft, inference: Inference, parents: tuple[Horn, ...] = (), source: Clause | None = None
    ) -> None:
        self.premises, self.conclusion, self.constraints = draft.premises, draft.conclusion, draft.constraints
        self.inference, self.parents, self.source = inference, parents, source
        self.mask = draft.mask()
        self.selected: App | None = None
        self.alive = True
        self.basic = False
        self.unfolded: int = max([parent.unfolded for parent in parents], default=0)  # avoided premises resolved so far
        self.features = 0
        self.ordered: list[App] = []  # the premises, in the order that makes a subsumption fail soonest
        self.bits: list[tuple[Callable[[int], None], int]] = []  # how to leave each index

    def draft(self) -> Draft:
        return Draft(self.premises, self.conclusion, self.constraints)

    def terms(self) -> list[Term]:
        return [*self.premises, self.conclusion, *self.constraints]

    def retire(self) -> None:
        self.alive = False
        for remove, bit in self.bits:
            remove(bit)
