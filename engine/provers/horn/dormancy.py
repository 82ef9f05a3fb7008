"""Clauses that wait for a premise that nothing gives yet. Most clauses do, and most of those wait for ever.

A fact is *underivable* if no instance of it follows from the solved clauses so far. That is judged generously: a solved
clause gives a fact if their unifier asks of the attacker no smaller fact that is underivable. A clause with such a
premise is dormant, and takes no part in resolution or subsumption until that changes. Nothing is lost: the lowest use
of an unsolved clause in a derivation has all of its premises from solved clauses, so that clause is awake.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from elench.engine.provers.horn.clause import Horn
from elench.engine.provers.horn.index import Index
from elench.engine.provers.horn.matching import UNSTORED, numbered, renamed_apart
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, Term, Var
from elench.engine.terms.unify import unify


@dataclass(slots=True)
class _Waiting:
    """What one underivable fact holds up."""

    bit: int
    clauses: list[Horn] = field(default_factory=list)
    facts: dict[App, None] = field(default_factory=dict)


class Dormancy:
    """The dormant clauses. There are none beside sums and sequences, which are not unified syntactically."""

    def __init__(self, simplifier: Simplifier, solved: Index[Horn]) -> None:
        self.simplifier, self._solved = simplifier, solved
        self._given: set[App] = set()
        self._underivable: dict[App, _Waiting] = {}
        self._index: Index[App] = Index()

    @property
    def underivable(self) -> list[App]:
        return [*self._underivable]

    def holds_back(self, clause: Horn) -> bool:
        """Whether the clause goes dormant. If so, `woken` returns it once the premise that it waits for is given."""
        if self.simplifier.variants.uncompiled or not (fact := self._obstacle(clause.premises)):
            return False
        self._underivable[fact].clauses.append(clause)
        return True

    def woken(self, solved: Horn) -> list[Horn]:
        """The clauses that a solved one wakes. Call this once it is among the solved ones."""
        clauses: list[Horn] = []
        pending = [
            fact
            for fact in self._index.unifiable(solved.conclusion)
            if self._is_given(fact, [self._needs(solved, fact)])
        ]
        for fact in pending:
            if waiting := self._underivable.pop(fact, None):
                self._given.add(fact)
                self._index.remove(waiting.bit)
                clauses += waiting.clauses
                pending += [each for each in waiting.facts if each in self._underivable and self._is_given(each)]
        return clauses

    def _obstacle(self, facts: Iterable[App]) -> App | None:
        unknown = [fact for fact in facts if fact not in self._given]
        for fact in unknown:
            if fact in self._underivable:
                return fact
        for fact in unknown:
            if fact not in self._underivable:
                if self._is_given(fact):
                    self._given.add(fact)
                    continue
                self._underivable[fact] = _Waiting(self._index.add(fact, fact))
            return fact
        return None

    def _is_given(self, fact: App, ways: Iterable[list[App] | None] | None = None) -> bool:
        """Whether the fact may be derivable. If not, it waits for one underivable fact of each way to get it."""
        for needs in self._ways(fact) if ways is None else ways:
            if needs is not None:
                if not (obstacle := self._obstacle(needs)):
                    return True
                self._underivable[obstacle].facts[fact] = None
        return False

    def _ways(self, fact: App) -> Iterable[list[App] | None]:
        """For each way to get the fact, what it needs.

        The simplifier takes public messages and data for granted, so no solved clause need give them.

        Of two worlds, one side may be public or data while the other is a variable that could be the same.
        """
        simplifier = self.simplifier
        if fact.head in simplifier.blocking or simplifier.is_bare(fact):
            return [[]]
        if fact.head in simplifier.knowing:
            if (fields := simplifier.fields(fact)) is not None:
                return [fields]
            if any(simplifier.is_public(side) or simplifier.is_data(side) for side in fact.args):
                return [[]]
        return (self._needs(solved, fact) for solved in self._solved.unifiable(fact))

    def _needs(self, solved: Horn, fact: App) -> list[App] | None:
        """Some of what the attacker must have for the clause to give the fact. None if the two do not unify."""
        if (bindings := unify([(renamed_apart(solved.conclusion), fact)])) is None:
            return None
        anything = numbered(2 << fact.mask.bit_length(), None)  # a stored variable that the fact lacks

        def value(variable: Term) -> Term:
            found = bindings.get(variable) if isinstance(variable, Var) else None
            return anything if found is None or found.mask & UNSTORED else found

        phases, needs = self.simplifier.knowing, []
        for premise in filter(self.simplifier.is_bare, solved.premises):
            need = premise.head.of(tuple([value(renamed_apart(arg)) for arg in premise.args]))
            if (need.size, phases[need.head]) < (fact.size, phases.get(fact.head, 0)):  # so that the question ends
                needs.append(need)
        return needs
