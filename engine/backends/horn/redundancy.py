"""Whether a fact follows from some premises by the solved clauses, with no variable of the premises instantiated."""

from __future__ import annotations

from elench.engine.backends.horn.clause import Horn, Premises
from elench.engine.backends.horn.index import Index
from elench.engine.backends.horn.simplify import Simplifier
from elench.engine.backends.horn.syntactic import Matched, image, match
from elench.engine.terms.term import App

STEPS = 200


class Redundancy:
    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier = simplifier
        self._solved: Index[Horn] = Index(simplifier.variants.loose)
        self._steps = 0
        self._certain = False

    def add(self, clause: Horn) -> None:
        clause.bits.append((self._solved.remove, self._solved.add(clause.conclusion, clause)))

    def is_redundant(self, clause: Horn) -> bool:
        self._steps, self._certain = STEPS, False
        return self._follows(clause.conclusion, clause.premises, clause.constraints, {})

    def is_certain(self, fact: App, premises: Premises, constraints: tuple[App, ...]) -> bool:
        """The fact follows by the attacker's constructors and the predicates' own clauses alone."""
        self._steps, self._certain = STEPS, True
        return self._follows(fact, premises, constraints, {})

    def _follows(self, fact: App, premises: Premises, constraints: tuple[App, ...], answers: dict[App, bool]) -> bool:
        if self.simplifier.is_given(fact, premises):
            return True
        if fact not in answers:
            answers[fact] = False
            answers[fact] = any(
                self._gives(clause, fact, premises, constraints, answers)
                for clause in self._solved.generalisations(fact)
            )
        return answers[fact]

    def _gives(
        self, clause: Horn, fact: App, premises: Premises, constraints: tuple[App, ...], answers: dict[App, bool]
    ) -> bool:
        matched: Matched = {}
        if self._steps <= 0 or not match(clause.conclusion, fact, matched):
            return False
        if self._certain and not (
            clause.source and clause.source.origin.kind != "protocol" and not clause.source.equal
        ):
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
