"""Whether a fact follows from some premises by the solved clauses, with no variable of the premises instantiated."""

from __future__ import annotations

from elench.engine.kernel.proofs.facts import RELATIONS, Premises
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.clause import Horn
from elench.engine.provers.horn.index import Index
from elench.engine.provers.horn.matching import Matched, image, match
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, offset_of, variables
from elench.engine.terms.theory import Theory

STEPS = 200


class Redundancy:
    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier = simplifier
        self._solved: Index[Horn] = Index(simplifier.variants.uncompiled)
        self._initial: list[Horn] = []
        self._certain: Index[Horn] = Index(simplifier.variants.uncompiled)
        self._using = self._solved
        self._steps = 0

    def add(self, clause: Horn) -> None:
        clause.bits.append((self._solved.remove, self._solved.add(clause.conclusion, clause)))

    def add_initial(self, clauses: list[Horn]) -> None:
        """Take in the initial clauses. They may make a fact certain, even once an inexact clause has subsumed them."""
        self._initial += clauses

    def is_redundant(self, clause: Horn) -> bool:
        self._steps, self._using = STEPS, self._solved
        return self._follows(clause.conclusion, clause.premises, clause.constraints, {})

    def is_certain(self, fact: App, premises: Premises, constraints: tuple[App, ...]) -> bool:
        """The fact follows by the attacker's functions and the predicates' own clauses alone."""
        while self._initial:
            clause = self._initial.pop()
            if clause.source and _is_exact(clause.source, self.simplifier.variants.theory):
                self.simplifier.subsumption.prepare(clause)
                self._certain.add(clause.conclusion, clause)
        self._steps, self._using = STEPS, self._certain
        return self._follows(fact, premises, constraints, {})

    def _follows(self, fact: App, premises: Premises, constraints: tuple[App, ...], answers: dict[App, bool]) -> bool:
        if self.simplifier.is_given(fact, premises):
            return True
        if fact not in answers:
            answers[fact] = False
            answers[fact] = any(
                self._gives(clause, fact, premises, constraints, answers)
                for clause in self._using.generalisations(fact)
            )
        return answers[fact]

    def _gives(
        self, clause: Horn, fact: App, premises: Premises, constraints: tuple[App, ...], answers: dict[App, bool]
    ) -> bool:
        matched: Matched = {}
        if self._steps <= 0 or not match(clause.conclusion, fact, matched):
            return False
        self._steps -= 1
        built = [*filter(self.simplifier.is_bare, clause.ordered)]
        present = [each for each in clause.ordered if each not in built]
        subsumption = self.simplifier.subsumption
        if not subsumption.embeds(
            present, clause.premises, clause.constraints, premises, constraints, matched, distinct=False
        ):
            return False
        for each in built:
            instance = image(each, matched)
            if any(arg not in matched for arg in each.args) or not self._follows(
                instance, premises, constraints, answers
            ):
                return False
        return True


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
