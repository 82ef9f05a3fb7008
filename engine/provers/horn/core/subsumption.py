"""One clause subsumes another if an instance of it has the same conclusion and only some of the other's premises.

The premises that resolution may select are compared as multisets, which completeness needs. An unsolved clause must
also be no further from its end than the one that it subsumes: it has no more fuel left.
"""

from __future__ import annotations

from elench.engine.kernel.proofs.facts import GOAL
from elench.engine.provers.horn.core.clause import Draft, Horn, Ordered
from elench.engine.provers.horn.core.embedding import Embedding, Entails
from elench.engine.provers.horn.core.features import Features, may_subsume
from elench.engine.provers.horn.core.matching import Matched, assume, matches
from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.terms.term import App, Symbol


class Subsumption:
    """`blocking` facts are never selected. A term whose head is `opaque` has laws that only a subclass knows."""

    def __init__(self, entails: Entails, blocking: frozenset[Symbol], opaque: frozenset[Symbol] = frozenset()) -> None:
        self.entails, self.blocking, self.opaque = entails, blocking, opaque
        self._features = Features(opaque)

    def prepare(self, clause: Horn) -> None:
        """Make a clause ready to be compared."""
        self._features.note(clause)
        clause.ordered = Ordered(clause.premises)

    def subsumes(self, general: Horn, specific: Horn) -> bool:
        return may_subsume(general, specific) and self.witness(general, specific, False) is not None

    def instance(self, general: Horn, specific: Horn) -> Matched | None:
        """If it subsumes the other, what the general clause's variables and facts stand for there."""
        return self.witness(general, specific, True) if may_subsume(general, specific) else None

    def witness(self, general: Horn, specific: Horn, is_wanted: bool) -> Matched | None:
        """As `instance`, with no look at the features. It is left empty unless it `is_wanted`."""
        size = TRAIL.size
        try:
            if not matches(general.conclusion, specific.conclusion):
                return None
            search = Embedding(general.ordered, specific.ordered, self.entails)
            search.constraints, search.known = general.constraints, specific.constraints
            search.shared, search.fuelled = self.blocking, is_fuelled(general)
            if not search.places([at for at in range(len(general.ordered.facts))]):  # noqa: C416
                return None
            return TRAIL.since(size) if is_wanted else {}
        finally:
            TRAIL.undo(size)

    def embeds(
        self, facts: Ordered, constraints: tuple[App, ...], premises: Ordered, known: tuple[App, ...], matched: Matched
    ) -> bool:
        """Extend `matched` so that each fact is among the premises, and the constraints follow from the known ones."""
        start = TRAIL.size
        assume(matched)
        size, search = TRAIL.size, Embedding(facts, premises, self.entails)
        search.constraints, search.known = constraints, known
        try:
            found = search.places(list(range(len(facts.facts))))
            if found:
                matched.update(TRAIL.since(size))
            return found
        finally:
            TRAIL.undo(start)

    def folding(self, draft: Draft, movable: list[App]) -> Matched | None:
        """A substitution that keeps the conclusion, and turns the premises into others than one of the `movable`."""
        start, ordered = TRAIL.size, Ordered(draft.premises)
        search = Embedding(ordered, ordered, self.entails)
        search.constraints = search.known = draft.constraints
        try:
            matches(draft.conclusion, draft.conclusion)
            size = TRAIL.size
            for fact in movable:
                at = ordered.facts.index(fact)
                search.taken = 1 << at
                if search.has_place(at) and search.places([at, *range(at), *range(at + 1, len(ordered.facts))]):
                    return TRAIL.since(start)
                TRAIL.undo(size)
            return None
        finally:
            TRAIL.undo(start)


def is_fuelled(general: Horn) -> bool:
    """Whether the clause is still to be resolved, so that the fuel that it has left matters."""
    return general.selected is not None or general.conclusion.head is GOAL
