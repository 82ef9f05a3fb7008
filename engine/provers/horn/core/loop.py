"""Resolution with free selection (Blanchet 2016, section 3.2.2).

A clause is *solved* when it has no selected premise. Only a solved clause's conclusion is resolved with another's
selected premise. Once nothing new comes, whatever the first clauses derive, the solved ones derive alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol, final

from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.store import Store, enter
from elench.engine.terms.term import App


class Calculus(Protocol):
    """The inferences that the loop makes."""

    def replacement(self, clause: Horn) -> list[Horn] | None:
        """What takes the clause's place before anything is selected. None if it stays."""

    def admits(self, clause: Horn) -> bool:
        """Select a premise of the clause, or none, and say whether the clause is to take part."""

    def keys(self, fact: App, is_selected: bool) -> list[App]:
        """A premise, which has one key, is tried with each conclusion that has a key which may unify with its own."""

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int) -> list[Horn]:
        """The resolvents on this premise. Those that take its place are marked with `extra` too."""

    def factors(self, clause: Horn, fact: App) -> list[Horn]:
        """The cases of a premise that need no solved clause."""

    def woken(self, clause: Horn) -> list[Horn]:
        """The clauses that were held back until this one's conclusion was offered."""

    def corollaries(self, solved: Horn) -> list[Horn]:
        """What follows from a new solved clause alone."""


@final
class Loop:
    """The given-clause loop. `solved` has the conclusions on offer."""

    def __init__(self, calculus: Calculus, store: Store, solved: Index[Horn]) -> None:
        self.calculus, self.store, self.solved = calculus, store, solved
        self._unsolved: Index[Horn] = Index(store.subsumption.opaque)

    def run(self) -> Iterator[None]:
        """Yields after each clause, so that the caller can share out its time."""
        while self.store.queue:
            clause = self.store.pop()
            if clause is not None:
                replacement = self.calculus.replacement(clause)
                if replacement is not None:
                    self.store.push(replacement)
                elif self.calculus.admits(clause):
                    self.activate(clause)
            yield

    def activate(self, clause: Horn, replacing: bool = True) -> None:
        self.store.add(clause, replacing)
        if clause.selected is not None:
            enter(self._unsolved, self.calculus.keys(clause.selected, True)[0], clause)
            self.store.push(self.resolvents(clause, clause.selected))
            return
        self.offer(clause)
        self.meet(clause)
        self.store.push(self.calculus.corollaries(clause))

    def meet(self, solved: Horn) -> None:
        """Resolve a new solved clause with each unsolved one."""
        keys = self.calculus.keys(solved.conclusion, False)
        for other in dict.fromkeys([each for key in keys for each in self._unsolved.unifiable(key)]):
            assert other.selected is not None
            self.store.push(self.calculus.resolvents(other, other.selected, solved, 0))

    def offer(self, clause: Horn) -> None:
        """Let later premises resolve with the clause's conclusion."""
        for key in self.calculus.keys(clause.conclusion, False):
            enter(self.solved, key, clause)
        self.store.push(self.calculus.woken(clause))

    def resolvents(self, clause: Horn, fact: App, extra: int = 0) -> list[Horn]:
        """The resolvents of a clause with every solved clause so far."""
        found = self.calculus.factors(clause, fact)
        for solved in dict.fromkeys(self.solved.unifiable(self.calculus.keys(fact, True)[0])):
            found += self.calculus.resolvents(clause, fact, solved, extra)
        return found
