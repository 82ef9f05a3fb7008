"""Clauses that wait for a premise that nothing gives yet. Most clauses do, and most of those wait for ever.

A fact is *underivable* if no instance of it follows from the solved clauses so far. That is judged generously: a solved
clause gives a fact if their unifier asks of the attacker no smaller fact that is underivable. A clause with such a
premise is dormant, and takes no part in resolution or subsumption until that changes. Nothing is lost: the lowest use
of an unsolved clause in a derivation has all of its premises from solved clauses, so that clause is awake.
"""

from __future__ import annotations

from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.substitution import UNSTORED, numbered, renamed_apart
from elench.engine.provers.horn.core.unification import unifier
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, Substitution, Term, Var


class _Waiting:
    """What one underivable fact holds up. `number` is the fact's in the index."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.clauses: list[Horn] = []
        self.facts: dict[App, None] = {}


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
        if self.simplifier.variants.uncompiled or not (fact := self._obstacle([*clause.premises])):
            return False
        self._underivable[fact].clauses.append(clause)
        return True

    def woken(self, solved: Horn) -> list[Horn]:
        """The clauses that a solved one wakes. Call this once it is among the solved ones."""
        clauses: list[Horn] = []
        pending = [fact for fact in self._index.unifiable(solved.conclusion) if self._may_give(solved, fact)]
        for fact in pending:
            if waiting := self._underivable.pop(fact, None):
                self._given.add(fact)
                self._index.remove(waiting.number)
                clauses += waiting.clauses
                pending += [each for each in waiting.facts if each in self._underivable and self._is_given(each)]
        return clauses

    def _obstacle(self, facts: list[App]) -> App | None:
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

    def _is_given(self, fact: App) -> bool:
        """Whether the fact may be derivable. If not, it waits for one underivable fact of each way to get it.

        The simplifier takes public messages and data for granted, so no solved clause need give them. Of two worlds,
        one side may be public or data while the other is a variable that could be the same.
        """
        simplifier = self.simplifier
        if fact.head in simplifier.blocking or simplifier.is_bare(fact):
            return True
        if fact.head in simplifier.knowing:
            if (fields := simplifier.fields(fact)) is not None:
                return self._are_met(fields, fact)
            if any(simplifier.is_public(side) or simplifier.is_data(side) for side in fact.args):
                return True
        return any(self._may_give(solved, fact) for solved in self._solved.unifiable(fact))

    def _may_give(self, solved: Horn, fact: App) -> bool:
        needs = self._needs(solved, fact)
        return needs is not None and self._are_met(needs, fact)

    def _are_met(self, needs: list[App], fact: App) -> bool:
        """Whether what one way to the fact needs may be derivable. If not, the fact waits for it."""
        obstacle = self._obstacle(needs)
        if obstacle is not None:
            self._underivable[obstacle].facts[fact] = None
        return obstacle is None

    def _needs(self, solved: Horn, fact: App) -> list[App] | None:
        """Some of what the attacker must have for the clause to give the fact. None if the two do not unify."""
        if (bindings := unifier([(renamed_apart(solved.conclusion), fact)])) is None:
            return None
        phases, needs = self.simplifier.knowing, []
        for premise in solved.premises:
            if self.simplifier.is_bare(premise):
                need = premise.head.of(tuple([_value(renamed_apart(arg), bindings, fact) for arg in premise.args]))
                if (need.size, phases[need.head]) < (fact.size, phases.get(fact.head, 0)):  # so that the question ends
                    needs.append(need)
        return needs


def _value(variable: Term, bindings: Substitution, fact: App) -> Term:
    """The part of the fact that a variable is bound to, or else a stored variable that the fact lacks."""
    found = bindings.get(variable) if isinstance(variable, Var) else None
    return numbered(2 << fact.mask.bit_length(), None) if found is None or found.mask & UNSTORED else found
