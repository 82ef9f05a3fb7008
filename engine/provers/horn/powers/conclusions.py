"""The steps that speak of a query: those that find its conclusion among the premises, and those that use a lemma."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from elench.engine.kernel.proofs.answers import UNUSED, Answering, universal_variables
from elench.engine.kernel.proofs.facts import GOAL, HAPPENED, SOMEWHERE, Clause, arguments, as_fact
from elench.engine.kernel.proofs.lemmas import held
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.language.model.query import AllOf, AnyOf, Comparison, Fact, Formula, Nested, leaves, terms_of
from elench.engine.provers.horn.powers.instances import Instances
from elench.engine.terms.term import TIME, Substitution, variables

_Way = tuple[Substitution, dict[Fact, int]]


class Conclusions:
    def __init__(self, rules: Answering, instances: Instances) -> None:
        self.rules, self.instances, self.claim = rules, instances, rules.claim

    def concluding(self, clause: Clause) -> Iterator[Step]:
        """The ways in which the conclusion might hold. Comparisons and order are left to the kernel."""
        if clause.conclusion.head is GOAL and self.claim.premises:
            given = dict(zip(universal_variables(self.claim), arguments(clause.conclusion.args[0]), strict=True))
            own = variables(terms_of(leaves(self.claim.conclusion)))
            for values, places in [*self._ways(self.claim.conclusion, (given, {}), clause), ({}, {})]:
                terms = [SOMEWHERE if each in given else values.get(each, SOMEWHERE) for each in own]
                yield Step("conclude", 0, [places.get(fact, UNUSED) for fact in self.rules.facts], terms)

    def _ways(self, formula: Formula, way: _Way, clause: Clause) -> Iterator[_Way]:
        values, places = way
        if isinstance(formula, AnyOf):
            yield from (found for part in formula.parts for found in self._ways(part, way, clause))
        elif isinstance(formula, AllOf):
            for first in self._ways(formula.parts[0], way, clause) if formula.parts else [way]:
                yield from self._ways(AllOf(formula.parts[1:]), first, clause) if formula.parts else [first]
        elif isinstance(formula, Comparison):
            yield from ((each, places) for each in self._equated(formula, values))
        else:
            fact = formula.fact if isinstance(formula, Nested) else formula
            for at, extended in self._places(fact, values, clause):
                found = extended, {**places, fact: at}
                yield from self._ways(formula.conclusion, found, clause) if isinstance(formula, Nested) else [found]

    def _equated(self, comparison: Comparison, values: Substitution) -> Iterator[Substitution]:
        sides = sorted([comparison.left, comparison.right], key=lambda side: values.keys() >= set(variables([side])))
        is_defined = [values.keys() >= set(variables([side])) for side in sides] == [False, True]
        if comparison.operator == "=" and comparison.left.type != TIME and is_defined:
            return self.instances.matches([(sides[0], self.instances.theory.instance(sides[1], values))], values)
        return iter([values])

    def _places(self, fact: Fact, values: Substitution, clause: Clause) -> Iterator[tuple[int, Substitution]]:
        wanted = self.rules.stated(fact, {})
        for at, premise in enumerate(clause.premises):
            shown = self.rules.invariant.lifted(held(premise), wanted.head)
            if shown.head is wanted.head and (fact.kind != "event" or premise.head is HAPPENED):
                yield from ((at, each) for each in self.instances.matches([(wanted, shown)], values))

    def last_resorts(self, clause: Clause) -> Iterator[Step]:
        """To look into an event that a nested conclusion speaks of, or to apply an axiom or a restriction."""
        if clause.conclusion.head is GOAL:
            counted = {each for part in clause.conclusion.args[1:] for each in arguments(part)}
            for at, premise in enumerate(clause.premises):
                is_new = (
                    premise.head is HAPPENED and premise not in counted and len(counted) < 2 * len(self.rules.facts)
                )
                if is_new and as_fact(premise.args[0]).head in self.rules.invariant.setting.raised:
                    yield Step("expand", 0, [at])
        for number, lemma in enumerate(self.rules.lemmas.proved):
            options = [[*dict.fromkeys(at for at, _ in self._places(fact, {}, clause))] for fact in lemma.premises]
            yield from (Step("lemma", number, places) for places in product(*options))
