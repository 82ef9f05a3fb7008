"""The search for an instance of some premises among others. A premise with one candidate is placed before any guess."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias, cast, final

from elench.engine.kernel.proofs.facts import SPENT
from elench.engine.provers.horn.core.clause import Ordered
from elench.engine.provers.horn.core.matching import current, matches
from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.terms.term import App, Symbol

Entails: TypeAlias = Callable[[tuple[App, ...], App], bool]


def covers(general: int, specific: int, fuelled: bool) -> bool:
    """Whether the general mark says no more of its time, and, if it is `fuelled`, has no less of that spent."""
    if general == specific:
        return True
    more, less = general & ~specific, specific & ~general
    return (not more or not more & ~SPENT) and not (fuelled and less and less & SPENT)


@final
class Embedding:
    """One search, which leaves its match on the trail. The `general` constraints must follow from the `known` ones.

    With `shared`, no two premises take one place, unless their predicate is among those. `taken` has a bit for each
    place that none may take.
    """

    def __init__(self, general: Ordered, specific: Ordered, entails: Entails) -> None:
        self.general, self.specific, self.entails = general, specific, entails
        self.constraints: tuple[App, ...] = ()
        self.known: tuple[App, ...] = ()
        self.shared: frozenset[Symbol] | None = None
        self.fuelled = False
        self.taken = 0

    def places(self, pending: list[int]) -> bool:
        """Whether each of these premises of the general clause can be given a place."""
        while True:
            undecided: list[int] = []
            for at in pending:
                first = self._next_place(at, 0)
                if first < 0:
                    return False
                if self._next_place(at, first + 1) < 0:
                    self._take(at, first)
                else:
                    undecided.append(at)
            if not undecided:
                return all(self.entails(self.known, cast(App, current(each))) for each in self.constraints)
            if len(undecided) == len(pending):
                return self._guess(undecided[0], undecided[1:])
            pending = undecided

    def has_place(self, at: int) -> bool:
        return self._next_place(at, 0) >= 0

    def _guess(self, at: int, others: list[int]) -> bool:
        size, taken = TRAIL.size, self.taken
        place = self._next_place(at, 0)
        while place >= 0:
            self._take(at, place)
            if self.places(others):
                return True
            TRAIL.undo(size)
            self.taken = taken
            place = self._next_place(at, place + 1)
        return False

    def _next_place(self, at: int, start: int) -> int:
        """The first place from `start` on that the premise can take, or -1."""
        fact, facts, size = self.general.facts[at], self.specific.facts, TRAIL.size
        for place in range(start, len(facts)):
            other = facts[place]
            if other.size < fact.size:
                break
            if other.head is fact.head:
                found = matches(fact, other)
                if TRAIL.size != size:
                    TRAIL.undo(size)
                if found and not self.taken >> place & 1:
                    if covers(self.general.marks[at], self.specific.marks[place], self.fuelled):
                        return place
        return -1

    def _take(self, at: int, place: int) -> None:
        fact = self.general.facts[at]
        matches(fact, self.specific.facts[place])
        if self.shared is not None and fact.head not in self.shared:
            self.taken |= 1 << place
