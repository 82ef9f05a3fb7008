"""Clauses as the prover holds them.

A premise has a mark, as in the kernel. The bits above the kernel's count the avoided premises that it descends from.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias, cast, final

from elench.engine.kernel.proofs.facts import UNBOUNDED, Premises, add_premise
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.core.substitution import Instantiation, mask_of
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, substitute, variables

LOST: Final = "lost"
UNFOLDED: Final = UNBOUNDED << 1  # this bit and all above it


@final
class Draft:
    """A clause not yet simplified. `answer` is an answer literal: it takes every substitution, to retrace a step."""

    __slots__ = ("answer", "conclusion", "constraints", "premises")

    def __init__(
        self, premises: Premises, conclusion: App, constraints: tuple[App, ...] = (), answer: Term | None = None
    ) -> None:
        self.premises, self.conclusion, self.constraints, self.answer = premises, conclusion, constraints, answer

    def with_premises(self, premises: Premises) -> Draft:
        return Draft(premises, self.conclusion, self.constraints, self.answer)

    def with_conclusion(self, conclusion: App) -> Draft:
        return Draft(self.premises, conclusion, self.constraints, self.answer)

    def with_constraints(self, constraints: tuple[App, ...]) -> Draft:
        return Draft(self.premises, self.conclusion, constraints, self.answer)

    def with_answer(self, answer: Term | None) -> Draft:
        return Draft(self.premises, self.conclusion, self.constraints, answer)

    def mask(self) -> int:
        mask = self.conclusion.mask | mask_of(self.constraints)
        for fact in self.premises:
            mask |= fact.mask
        return mask

    def changed(self, change: Callable[[Term], Term]) -> Draft:
        """The draft under a change that leaves a fact a fact."""
        premises: Premises = {}
        for fact, mark in self.premises.items():
            add_premise(premises, cast(App, change(fact)), mark)
        conclusion = cast(App, change(self.conclusion))
        constraints = tuple([cast(App, change(each)) for each in self.constraints])
        return Draft(premises, conclusion, constraints, None if self.answer is None else change(self.answer))

    def bound(self, bindings: Substitution, typed: bool) -> Draft:
        """The draft with the bindings applied, and only stored variables."""
        draft = self
        if self.answer is not None:
            # A variable that only the answer still has becomes a constant, since its bit may be given out again.
            used = set(variables([*self.premises, self.conclusion, *self.constraints, *bindings, *bindings.values()]))
            lost = [each for each in variables([self.answer]) if each not in used]
            constants = {each: Symbol(each.name, Kind.NAME, (), each.type, private=True, tag=LOST)() for each in lost}
            draft = self.with_answer(substitute(self.answer, constants))
        return draft.changed(Instantiation(bindings, self.mask() | mask_of(bindings.values()), typed).term)


class Initial(NamedTuple):
    """The clause is a variant of its source, whose first premises got the `marks`."""

    marks: tuple[int, ...]
    basic: bool


class Resolved(NamedTuple):
    """The first parent's premise `fact` was resolved with the second's conclusion. The new premises got `extra` too."""

    fact: App
    extra: int


class Derived(NamedTuple):
    """The clause is an instance of a draft that has its parents' variables, those of the second renamed apart."""

    draft: Draft
    bindings: Substitution


Inference: TypeAlias = Initial | Resolved | Derived


@final
class Ordered:
    """Premises with their marks, the largest first: those bind the most, and a variable is best matched once bound."""

    __slots__ = ("facts", "marks")

    def __init__(self, premises: Premises) -> None:
        self.facts: list[App] = sorted(premises, key=_size, reverse=True)
        self.marks: list[int] = [premises[fact] for fact in self.facts]


def _size(fact: App) -> int:
    return fact.size


_UNPREPARED: Final = Ordered({})


@final
class Horn:
    """A stored clause.

    `source` is the model's clause, for an initial one. `selected` is None in a solved clause. `unfolded` counts the
    avoided premises resolved so far. `Subsumption.prepare` sets `ordered` and what is about features.

    A `basic` clause is one of the attacker's that the simplifications take for granted, so it is kept as it is.
    """

    __slots__ = (
        "alive",
        "basic",
        "conclusion",
        "constraints",
        "entries",
        "feature_bytes",
        "features",
        "inference",
        "known_mask",
        "ordered",
        "parents",
        "premises",
        "selected",
        "source",
        "unfolded",
        "watched",
    )

    def __init__(
        self,
        draft: Draft,
        inference: Inference | None = None,
        parents: tuple[Horn, ...] = (),
        source: Clause | None = None,
    ) -> None:
        self.premises, self.conclusion, self.constraints = draft.premises, draft.conclusion, draft.constraints
        self.inference, self.parents, self.source = inference, parents, source
        self.selected: App | None = None
        self.alive = True
        self.basic = False
        self.unfolded = 0
        for parent in parents:
            self.unfolded = max(self.unfolded, parent.unfolded)
        self.known_mask = -1
        self.ordered = _UNPREPARED
        self.features, self.feature_bytes, self.watched = 0, b"", 0
        self.entries: list[tuple[Callable[[int], None], int]] = []  # how to leave each index

    def draft(self) -> Draft:
        return Draft(self.premises, self.conclusion, self.constraints)

    def mask(self) -> int:
        if self.known_mask < 0:
            self.known_mask = self.draft().mask()
        return self.known_mask

    def terms(self) -> list[Term]:
        return [*self.premises, self.conclusion, *self.constraints]

    def retire(self) -> None:
        self.alive = False
        for remove, number in self.entries:
            remove(number)
