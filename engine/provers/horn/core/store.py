"""The clauses that are kept, and the queue of those that wait."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import final

from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.subsumption import Subsumption
from elench.engine.terms.term import Term


@final
class Store:
    """The clauses that no other subsumes, and a queue that puts light and old clauses first.

    A clause that something `holds_back` is that one's to push again.
    """

    def __init__(self, subsumption: Subsumption, holds_back: Callable[[Horn], bool]) -> None:
        self.subsumption, self.holds_back = subsumption, holds_back
        self.clauses: list[Horn] = []
        self.queue: list[tuple[float, int, Horn]] = []
        self._index: Index[Horn] = Index(subsumption.opaque)
        self._age = 0

    def push(self, clauses: list[Horn], ahead: bool = False) -> None:
        for clause in clauses:
            heappush(self.queue, (-1.0 if ahead else _weight(clause, self._age), self._age, clause))
            self._age += 1

    def pop(self) -> Horn | None:
        """The next clause, unless it is held back, or is subsumed, or one of its parents now is."""
        weight, _, clause = heappop(self.queue)
        if weight >= 0 and len(clause.parents) == 2 and not (clause.parents[0].alive and clause.parents[1].alive):
            return None
        if self.holds_back(clause):
            return None
        self.subsumption.prepare(clause)
        if not clause.basic:
            for other in self._index.generalisations(clause.conclusion):
                if self.subsumption.subsumes(other, clause):
                    return None
        return clause

    def add(self, clause: Horn, replacing: bool = True) -> None:
        if replacing:
            for other in self._index.instances(clause.conclusion):
                # A solved clause may have made others redundant, so only a solved one replaces it.
                is_kept = other.basic or (clause.selected is not None and other.selected is None)
                if not is_kept and self.subsumption.subsumes(clause, other):
                    other.retire()
        enter(self._index, clause.conclusion, clause)
        self.clauses.append(clause)


def enter(index: Index[Horn], key: Term, clause: Horn) -> None:
    """Put a clause into an index, until it is retired."""
    clause.entries.append((index.remove, index.add(key, clause)))


def _weight(clause: Horn, age: int) -> float:
    size = clause.conclusion.size + sum(each.size for each in clause.constraints)
    for fact in clause.premises:
        size += fact.size
    return len(clause.premises) + size.bit_length() + age / 200
