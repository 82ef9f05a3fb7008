"""The proof of a correspondence from an invariant: wherever its premises are derivable, its conclusion holds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    DIFFER,
    GOAL,
    HAPPENED,
    OCCURRENCE,
    ORDER,
    RAISED,
    SOMEWHERE,
    UNBOUNDED,
    Clause,
    Instantiation,
    arguments,
    as_fact,
    bundled,
    constraint_of,
    earlier_than,
    no_later_than,
    require,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.lemmas import Applying, Lemmas, held, kept
from elench.engine.kernel.proofs.obligations import Guide, Step
from elench.engine.kernel.proofs.translation import Rule
from elench.engine.kernel.proofs.unification import Given
from elench.engine.language.model.query import (
    NEVER,
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Fact,
    Formula,
    Nested,
    leaves,
    terms_of,
)
from elench.engine.terms.term import (
    EQUAL,
    TIME,
    App,
    Substitution,
    Symbol,
    Term,
    Var,
    substitute,
    variables,
)

NOTHING = Correspondence((), (), NEVER)
NO_GOAL = GOAL(bundled([]), bundled([]), bundled([]))
UNUSED, CERTAIN = -1, -2  # the places of a fact of the conclusion that is not needed, or follows from the premises


class _Witness(NamedTuple):
    """How a clause meets a conclusion: the values of the variables, and the premise for each fact and each time."""

    clause: Clause
    values: Substitution
    found: dict[Fact, App | None]
    times: dict[Term | None, Term]

    @property
    def counted(self) -> list[Term]:
        return [fact for part in _parts(self.clause.conclusion)[1:] for fact in part]


def universal_variables(claim: Correspondence) -> list[Var]:
    return variables(terms_of([*claim.premises, *(each for each in claim.conditions if each.left.type != TIME)]))


def _parts(goal: App) -> list[tuple[Term, ...]]:
    """The values, the own facts and the expanded events of a goal. An obligation with no goal has none."""
    bundles = [*map(as_fact, goal.args)] if goal.head is GOAL else NO_GOAL.args
    require(all(each is bundled(arguments(each)) for each in bundles), "a goal is not made of bundles")
    return [*map(arguments, bundles)]


def _execution(event: Term) -> App:
    """A term that two counted events share just if they are the same execution."""
    occurrence = as_fact(arguments(event)[1])
    require(as_fact(event).head is HAPPENED and occurrence.head.tag == OCCURRENCE, "an event has no occurrence")
    return occurrence.head(*occurrence.args[:-1])


class Answering(Applying):
    """A proof whose obligations are about the premises of a query, in its least violation."""

    def __init__(self, invariant: Invariant, guide: Guide, lemmas: Lemmas, claim: Correspondence) -> None:
        super().__init__(invariant, guide, lemmas)
        self.claim, self.facts = claim, [each for each in leaves(claim.conclusion) if isinstance(each, Fact)]
        self._injective: list[tuple[Fact, App, Clause]] = []  # each use of an event for an injective fact
        for fact in (*claim.premises, *self.facts):
            if fact.kind == "event" and (fact.at or fact.injective):
                require(self.stated(fact, {}).args[1] is not SOMEWHERE, "an event with a time is not counted")

    def goals(self) -> Iterator[Clause]:
        """The query's premises, each also as a fact that held. Of their times it keeps only which ones differ."""
        claim, names = self.claim, self.equations.renaming(universal_variables(self.claim))
        stated = [self.stated(fact, names) for fact in claim.premises]
        own, assumed = (
            [*map(kept, stated)],
            [self.stated(each, names) for each in claim.conditions if each.left.type != TIME],
        )
        events: dict[Term, App] = {
            fact.at: each for fact, each in zip(claim.premises, own, strict=True) if fact.at and fact.kind == "event"
        }
        for each in claim.conditions:
            if each.left in events and each.right in events and each.operator != "<=":
                sides = bundled([events[each.left]]), bundled([events[each.right]])
                assumed.append((EQUAL if each.operator == "=" else DIFFER).of(sides))
        premises = (*(RAISED.of(each.args) if each.head is HAPPENED else each for each in stated), *own)
        rule = Rule(premises, GOAL(bundled([*names.values()]), bundled(own), bundled([])), Given({}, tuple(assumed)))
        return self.invariant.clauses(rule, [*map(no_later_than, range(len(own)))] * 2)

    def sharings(self) -> Iterator[Clause]:
        """The ways for one execution of an event to serve two of the premises. None may be derivable."""
        for (fact, event, clause), (its_fact, its_event, its) in combinations_with_replacement(self._injective, 2):
            if fact is its_fact:
                apart = self.invariant.apart(its.terms())
                other = its.mapped(apart)
                constraints = (*clause.constraints, *other.constraints, DIFFER(self._owner(clause), self._owner(other)))
                both = Clause({}, NO_GOAL).adding([*clause.premises, *other.premises], 0, constraints)
                yield from self._equated(both, apart(its_event), event)

    def _owner(self, clause: Clause) -> App:
        own = zip(self.claim.premises, _parts(clause.conclusion)[1], strict=True)
        return bundled([_execution(each) for fact, each in own if fact.injective])

    def _descends(self, clause: Clause, used: list[App]) -> bool:
        """Whether the facts are below the query's own, as multisets."""
        remaining = dict(enumerate(_parts(clause.conclusion)[1]))
        others = []
        for fact in used:
            if (same := next((at for at, each in remaining.items() if each is fact), None)) is None:
                others.append(fact)
            else:
                del remaining[same]
        is_earlier = all(clause.premises[fact] & sum(map(earlier_than, remaining)) for fact in others)
        return bool(remaining) and is_earlier and super()._descends(clause, others)

    def _by_expand(self, clause: Clause, step: Step) -> list[Clause]:
        """An event that has happened was raised. It is counted from now on, so that what came before it gets marks."""
        event, (values, own, expanded) = self._premise(clause, step.places[0]), _parts(clause.conclusion)
        require(event.head is HAPPENED, "a step looks into what is no event")
        mark = clause.premises[event] & ORDER | no_later_than(len(own) + len(expanded))
        goal = GOAL(bundled(values), bundled(own), bundled([*expanded, event]))
        return [
            clause._replace(conclusion=goal).adding([event], mark).adding([RAISED.of(event.args)], mark | UNBOUNDED)
        ]

    def _by_conclude(self, clause: Clause, step: Step) -> list[Clause]:
        """The conclusion holds, with a place for each of its facts and a term for each of its variables.

        Or else the premises are in an order that the query's conditions rule out.
        """
        claim, (given, own, _) = self.claim, _parts(clause.conclusion)
        named = zip(variables(terms_of(leaves(claim.conclusion))), step.terms, strict=True)
        values = self._values((each for each in named if each[1] is not SOMEWHERE), clause)
        witness = _Witness(clause, values | dict(zip(universal_variables(claim), given, strict=True)), {}, {})
        witness.times.update((fact.at, each) for fact, each in zip(claim.premises, own, strict=True) if fact.at)
        for fact, at in (each for each in zip(self.facts, step.places, strict=True) if each[1] != UNUSED):
            premise = witness.found[fact] = None if at == CERTAIN else self._premise(clause, at)
            require(premise or not (fact.at or fact.injective), "a fact that only follows has no time")
            if premise and fact.at:
                is_one = fact.kind == "event" and witness.times.get(fact.at) is premise
                require(is_one or fact.at not in witness.times, "two facts need not hold at one time")
                witness.times[fact.at] = premise
            self._injective += [(fact, held(premise), clause)] if premise and fact.injective else []
        orders = (each for each in claim.conditions if each.left.type == TIME and each.operator in ("<", "<="))
        negations = (Comparison("<=" if each.operator == "<" else "<", each.right, each.left) for each in orders)
        require(self._holds(AnyOf((claim.conclusion, *negations)), witness, 0), "a query's conclusion does not follow")
        return []

    def _holds(self, formula: Formula, witness: _Witness, by: int) -> bool:
        """Whether a formula holds, with premises that have the mark `by`."""
        clause, normal = witness.clause, self.equations.theory.normal
        if isinstance(formula, AnyOf | AllOf):
            return (any if isinstance(formula, AnyOf) else all)(
                self._holds(part, witness, by) for part in formula.parts
            )
        if isinstance(formula, Comparison) and formula.left.type == TIME:
            return self._is_ordered(formula, witness)
        part = formula.fact if isinstance(formula, Nested) else formula
        if unvalued := [each for each in variables(terms_of([part])) if each not in witness.values]:
            return isinstance(part, Comparison) and part.operator == "<>" and self._are_apart(part, unvalued, witness)
        stated = as_fact(normal(self.stated(part, witness.values)))
        if isinstance(part, Comparison) or part not in witness.found:
            return isinstance(part, Comparison) and self.invariant.constraints.entails(clause.constraints, stated)
        if (premise := witness.found[part]) is None:
            early = {each: mark for each, mark in clause.premises.items() if mark & by == by}
            self._require_certain(Clause(early, stated, clause.constraints))
            return part is formula
        shown = as_fact(normal(self.read(premise, stated)))
        is_shown = shown is stated or (shown.head is stated.head is HAPPENED and shown.args[0] is stated.args[0])
        if not is_shown or clause.premises[premise] & by != by or not isinstance(formula, Nested):
            return is_shown and clause.premises[premise] & by == by
        # A fact that is not one execution may stand for several, of which the marks know only the first.
        is_one = premise.head is HAPPENED and premise.args[1] is not SOMEWHERE
        if premise not in witness.counted or not (is_one or not (by or part.at)):
            return False
        return self._holds(formula.conclusion, witness, no_later_than(witness.counted.index(premise)))

    def _are_apart(self, differ: Comparison, unvalued: list[Var], witness: _Witness) -> bool:
        """A variable with no value stands for a name that occurs nowhere. No equation puts it on the other side."""
        sides = [substitute(each, witness.values) for each in (differ.left, differ.right)]
        return any(
            name not in variables([other]) and self.invariant.constraints.is_part(name, one)
            for name in unvalued
            for one, other in (sides, sides[::-1])
        )

    def _is_ordered(self, comparison: Comparison, witness: _Witness) -> bool:
        operator, first, second = (
            comparison.operator,
            witness.times.get(comparison.left),
            witness.times.get(comparison.right),
        )
        if not (isinstance(first, App) and isinstance(second, App)):
            return False
        if comparison.left is comparison.right or (first is second and first.head is HAPPENED):
            return operator in ("=", "<=")
        if operator in ("=", "<>"):
            if not all(each.head is HAPPENED and isinstance(each.args[1], App) for each in (first, second)):
                return False
            same = constraint_of(Comparison(operator, _execution(first), _execution(second)))
            return self.invariant.constraints.entails(witness.clause.constraints, same)
        # Marks tell when a fact first held. A query's own premise may be taken later, unless it is one execution.
        if (
            first is second
            or second not in witness.counted
            or (first in witness.counted and first.head is not HAPPENED)
        ):
            return False
        mark = (earlier_than if operator == "<" else no_later_than)(witness.counted.index(second))
        return bool(witness.clause.premises.get(first, 0) & mark)

    def _require_certain(self, clause: Clause) -> None:
        """The conclusion follows from the premises by the attacker's functions and the predicates' clauses alone."""
        invariant, fact, normal = self.invariant, clause.conclusion, self.equations.theory.normal
        is_plain = fact.head in invariant.knowing and invariant.is_plain(fact.args[0], clause)
        if is_plain or any(normal(self.read(each, fact)) is fact for each in clause.premises):
            return
        step = self.guide.step(clause, CERTAIN, False)
        values = self._values(zip(step.terms[::2], step.terms[1::2], strict=True), clause)
        rule = exact_rules(invariant, fact.head)[step.number].mapped(lambda each: normal(substitute(each, values)))
        require(rule.conclusion is fact, "a rule does not give the fact that it is named for")
        self._require_constraints(rule.constraints, {}, clause)
        for premise in rule.premises:
            self._require_certain(clause._replace(conclusion=premise))


@lru_cache(4)
def exact_rules(invariant: Invariant, head: Symbol) -> list[Clause]:
    """The rules for facts of one kind whose conclusions hold whenever their premises do. They have no variants."""
    problem, equations, found = invariant.problem, invariant.equations, []
    applied = (rule for each in attacker.computable(problem) for rule in attacker.applications(each, head, equations))
    for premises, conclusion, (bindings, assumed), _ in (
        applied if head in invariant.knowing else attacker.definitions(problem, equations)
    ):
        facts, constraints = (
            [each for each in assumed if (each.head in CONSTRAINTS) == kind] for kind in (False, True)
        )
        found.append(
            Clause({}, conclusion).adding([*premises, *facts], 0, constraints).mapped(Instantiation(bindings).fact)
        )
    return found
