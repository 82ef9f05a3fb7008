"""The hints with which the kernel answers a query from a saturation: the steps that the `Question` took."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from elench.engine.kernel.proofs.answers import CERTAIN, UNUSED, exact_rules
from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    GOAL,
    OCCURRENCE,
    SOMEWHERE,
    Clause,
    arguments,
    bundled,
    constraint_of,
)
from elench.engine.kernel.proofs.lemmas import held
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model.query import Comparison, Correspondence, Fact, leaves, terms_of
from elench.engine.provers.horn.conclusion import Conclusion, Way
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.hints import Guide, Library, stored
from elench.engine.provers.horn.question import MOST_WAYS, Question
from elench.engine.provers.horn.wording import stated
from elench.engine.terms.matching import Matcher
from elench.engine.terms.term import TIME, App, Kind, Substitution, Term, renaming, substitute, variables

DEEPEST = 30  # applications by which a fact of the conclusion follows from the premises


class QueryGuide(Guide):
    """The guide for the clauses about a query. `question` has the prover's own, if it has asked this one."""

    def __init__(self, library: Library, claim: Correspondence, question: Question | None = None) -> None:
        asked = [each for each in (*question.store.clauses, *question.cases) if each.alive] if question else []
        copies = [*map(stored, asked)]
        self._choices: dict[Horn, Way | Comparison | App | None] = {}
        for clause, copy in zip(asked, copies, strict=True):
            copy.selected, copy.unfolded = clause.selected, clause.unfolded
            self._choices[copy] = question.chosen.get(clause) if question else None
        super().__init__(library, copies)
        self.claim, self.facts = claim, [each for each in leaves(claim.conclusion) if isinstance(each, Fact)]

    def chosen(self, clause: Clause) -> Step:
        if self.origin != CERTAIN:
            return super().chosen(clause)
        facts = [self.invariant.equations.theory.normal(held(each)) for each in clause.premises]
        if step := self._certainty(clause.conclusion, facts, clause, DEEPEST):
            return step
        raise Rejected(f"{stated(clause.conclusion)} does not follow from the premises")

    def first_step(self, claim: Horn, clause: Clause) -> Step:
        choice, ways = self._choices.get(claim), list[Way]()
        if isinstance(choice, App):
            return self.resolving(choice, clause)
        if isinstance(choice, Comparison):
            return _splitting(choice)
        if claim.conclusion.head is GOAL and self.claim.premises and not choice:
            conclusion = Conclusion(self.library.prover.saturation, self.claim, claim)
            if conclusion.is_impossible():
                return self._concluding(Way({}, {}), clause)
            if not (claim.selected and any(fact.injective for fact in self.facts)):
                ways = list(islice(conclusion.ways(), MOST_WAYS))
        complete = sorted((way for way in ways if not way.wanted and not way.open), key=lambda way: len(way.used))
        if choice or complete:
            return self._concluding(choice or complete[0], clause)
        wanted = [
            way.wanted[0]
            for way in ways
            if way.wanted and len(arguments(claim.conclusion.args[2])) < 2 * len(self.facts)
        ]
        undecided = [way.open[0] for way in ways if way.open and not way.wanted]
        if claim.selected or not (wanted or undecided):
            return super().first_step(claim, clause)
        if wanted:
            return Step("expand", 0, [list(clause.premises).index(wanted[0])])
        return _splitting(undecided[0])

    def _concluding(self, way: Way, clause: Clause) -> Step:
        premises, found = list(clause.premises), dict(way.found)
        places = [
            UNUSED if fact not in found else premises.index(its) if (its := found[fact]) else CERTAIN
            for fact in self.facts
        ]
        # A variable that cancels has no value yet, and any will do. One that only has to differ is left to the kernel.
        parts = [*leaves(self.claim.conclusion)]
        differing = variables(
            terms_of(each for each in parts if isinstance(each, Comparison) and each.operator == "<>")
        )
        unvalued = set(differing).difference(variables(terms_of(found)))
        values = [
            way.values.get(each, SOMEWHERE if each in unvalued or each.type == TIME else own_name(1, each.type))
            for each in variables(terms_of(parts))
        ]
        return Step("conclude", 0, places, values)

    def _certainty(self, fact: App, facts: list[Term], clause: Clause, depth: int) -> Step | None:
        """The attacker's function, or the predicate's clause, by which a fact follows from those."""
        theory = self.invariant.equations.theory
        for number, rule in enumerate(exact_rules(self.invariant, fact.head) if depth else ()):
            names = renaming(rule.terms())
            apart = rule.mapped(partial(substitute, values=names))
            needs = [*sorted(apart.premises, key=lambda each: -each.size), *apart.constraints]
            for start in Matcher(theory).matches([apart.conclusion], [fact], {}):
                for values in self._met(needs, start, fact, facts, clause, depth - 1):
                    terms = [term for key, name in names.items() for term in (key, substitute(name, values))]
                    return Step("certain", number, (), terms)
        return None

    def _met(
        self, needs: list[App], values: Substitution, goal: App, facts: list[Term], clause: Clause, depth: int
    ) -> Iterator[Substitution]:
        if not needs:
            yield values
            return
        invariant, theory, need = self.invariant, self.invariant.equations.theory, needs[0]
        ways: Iterator[Substitution] | list[Substitution] = []
        lifted = [invariant.lifted(each, need.head) for each in facts if isinstance(each, App)]
        if not values.keys() >= set(variables([need])):
            ways = (found for each in lifted for found in Matcher(theory).matches([need], [each], values))
        elif isinstance(fact := theory.instance(need, values), App) and fact.head in CONSTRAINTS:
            ways = [values] * invariant.constraints.entails(clause.constraints, fact)
        elif isinstance(fact, App):
            is_plain = fact.head in invariant.knowing and invariant.is_plain(fact.args[0], clause)
            # A larger fact has few sources that are not among the premises, and looking for them need not end.
            ways = [values] * bool(
                is_plain
                or fact in lifted
                or self._certainty(fact, facts, clause, depth if fact.size < goal.size else depth // 8)
            )
        for way in ways:
            yield from self._met(needs[1:], way, goal, facts, clause, depth)


def _splitting(comparison: Comparison) -> Step:
    operator = "<>" if comparison.operator == "=" else comparison.operator
    return Step(
        "split", terms=[constraint_of(Comparison(operator, _sessions(comparison.left), _sessions(comparison.right)))]
    )


def _sessions(term: Term) -> Term:
    """An execution's sessions, which are all that tells it from another of the same event. Any other term stays."""
    is_execution = isinstance(term, App) and term.head.kind is Kind.FRESH and term.head.tag == OCCURRENCE
    return bundled(arguments(term)[:-1]) if is_execution else term
