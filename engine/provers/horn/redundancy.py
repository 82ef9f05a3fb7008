"""Whether a fact follows from some premises by the solved clauses, with no variable of the premises instantiated."""

from __future__ import annotations

from typing import Final

from elench.engine.kernel.proofs.facts import RELATIONS, Premises
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.core.clause import Draft, Horn, Ordered
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.matching import Matched, fact_image, match
from elench.engine.provers.horn.core.store import enter
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, offset_of, variables
from elench.engine.terms.theory import Theory

STEPS: Final = 200


class Redundancy:
    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier = simplifier
        self._solved: Index[Horn] = Index(simplifier.variants.uncompiled)
        self._initial: list[Horn] = []
        self._certain: Index[Horn] = Index(simplifier.variants.uncompiled)

    def add(self, clause: Horn) -> None:
        enter(self._solved, clause.conclusion, clause)

    def add_initial(self, clauses: list[Horn]) -> None:
        """Take in the initial clauses. They may make a fact certain, even once an inexact clause has subsumed them."""
        self._initial += clauses

    def is_redundant(self, clause: Horn) -> bool:
        return Derivations(self.simplifier, self._solved, clause.draft(), STEPS).of(clause.conclusion) is not None

    def is_certain(self, fact: App, premises: Premises, constraints: tuple[App, ...]) -> bool:
        """The fact follows by the attacker's functions and the predicates' own clauses alone."""
        while self._initial:
            clause = self._initial.pop()
            if clause.source and _is_exact(clause.source, self.simplifier.variants.theory):
                self._certain.add(clause.conclusion, clause)
        return (
            Derivations(self.simplifier, self._certain, Draft(premises, fact, constraints), STEPS).of(fact) is not None
        )


class Derivations:
    """A search for derivations from the premises of a draft by some `clauses`, of which it tries at most `steps`."""

    def __init__(self, simplifier: Simplifier, clauses: Index[Horn], draft: Draft, steps: int) -> None:
        self.simplifier, self.clauses, self.draft, self.steps = simplifier, clauses, draft, steps
        self._premises = Ordered(draft.premises)
        self._known: dict[App, list[tuple[Horn, Matched]] | None] = {}

    def of(self, fact: App) -> list[tuple[Horn, Matched]] | None:
        """The instances of clauses that derive the fact, each before those that derive its premises."""
        if self.is_given(fact):
            return []
        if fact not in self._known:
            self._known[fact] = None
            self._known[fact] = self._found(fact)
        return self._known[fact]

    def is_given(self, fact: App) -> bool:
        return self.simplifier.is_given(fact, self.draft.premises)

    def forms(self, fact: App) -> list[App]:
        """The facts of which any one gives this one."""
        return [fact]

    def _found(self, fact: App) -> list[tuple[Horn, Matched]] | None:
        for form in self.forms(fact):
            for clause in self.clauses.generalisations(form):
                if self.steps > 0 and (found := self._by(clause, form)) is not None:
                    return found
        return None

    def _by(self, clause: Horn, fact: App) -> list[tuple[Horn, Matched]] | None:
        matched: Matched = {}
        if not match(clause.conclusion, fact, matched):
            return None
        self.steps -= 1
        simplifier = self.simplifier
        present = Ordered({each: mark for each, mark in clause.premises.items() if not simplifier.is_bare(each)})
        if not simplifier.subsumption.embeds(
            present, clause.constraints, self._premises, self.draft.constraints, matched
        ):
            return None
        found = [(clause, matched)]
        for each in clause.premises:
            if simplifier.is_bare(each):
                more = self.of(fact_image(each, matched)) if all(arg in matched for arg in each.args) else None
                if more is None:
                    return None
                found += more
        return found


def _is_exact(clause: Clause, theory: Theory) -> bool:
    """Whether its conclusion holds whenever its premises do, and the prover's copy of it has lost no condition.

    A step of the process need not run, and the attacker need not send what it can, nor listen where it can.
    """
    relations = {RELATIONS[fact.head][0] for fact in (*clause.premises, clause.conclusion) if fact.head in RELATIONS}
    if clause.origin.kind == "protocol" or "mess" in relations or clause.equal:
        return False
    numbers = [side for each in clause.arithmetic for side in (each.left, each.right)]
    if any(each.operator == "subterm" for each in clause.arithmetic) or any(
        isinstance(base := offset_of(side)[0], App) and not base.ground for side in numbers
    ):
        return False
    unequal = [v for each in clause.differ for v in variables(sum(each.pairs, ())) if v not in each.universal]
    # An equation may erase a variable from the conclusion, and its constraints would go with it.
    kept = variables([clause.conclusion]) if theory.is_free(clause.conclusion) else []
    return {*variables(numbers), *unequal} <= {*kept}
