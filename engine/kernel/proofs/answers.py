"""The proof of a correspondence from an invariant: wherever its premises are derivable, its conclusion holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    DIFFER,
    GOAL,
    HAPPENED,
    ORDER,
    RAISED,
    SEEN,
    SOMEWHERE,
    UNBOUNDED,
    Clause,
    arguments,
    bundled,
    constraint_of,
    earlier_than,
    instantiation,
    no_later_than,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.lemmas import Applying
from elench.engine.kernel.proofs.rules import Guide, Step, require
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
from elench.engine.terms.term import TIME, App, Kind, Substitution, Symbol, Term, Var, substitute, variables

NOTHING = Correspondence((), (), NEVER)
NO_GOAL = GOAL(bundled([]), bundled([]), bundled([]))
UNUSED, CERTAIN = -1, -2  # the places of a fact of the conclusion that is not needed, or follows from the premises


def universal_variables(claim: Correspondence) -> list[Var]:
    return variables(terms_of([*claim.premises, *(each for each in claim.conditions if each.left.type != TIME)]))


def execution(fact: Term) -> App | None:
    """Of an event whose occurrences are told apart: a term that two share just if they are the same execution."""
    occurrence = fact.args[1] if isinstance(fact, App) and fact.head is HAPPENED else None
    is_known = isinstance(occurrence, App) and occurrence.head.kind is Kind.FRESH
    return occurrence.head(*occurrence.args[:-1], bundled([])) if is_known else None  # type: ignore[union-attr]


class Answering(Applying):
    is_invariant = False

    def __init__(
        self, invariant: Invariant, guide: Guide, lemmas: Sequence[Correspondence], proved: int, claim: Correspondence
    ) -> None:
        super().__init__(invariant, guide, lemmas, proved)
        self.claim = claim
        self.facts = [each for each in leaves(claim.conclusion) if isinstance(each, Fact)]
        for fact in (
            each for each in (*claim.premises, *self.facts) if each.kind == "event" and (each.at or each.injective)
        ):
            require(
                self.stated(fact, {}).args[1] is not SOMEWHERE,
                "the executions of an event with a time are not told apart",
            )
        self._injective: list[tuple[Fact, App, Clause]] = []  # each use of an event for an injective fact

    def goals(self) -> Iterator[Clause]:
        """The query's premises, each also as a fact that held. Of their times it keeps only which ones differ."""
        claim = self.claim
        names = self.equations.renaming(universal_variables(claim))
        stated = [self.stated(fact, names) for fact in claim.premises]
        own = [each if each.head is HAPPENED else SEEN(each) for each in stated]
        timed = zip((fact.at for fact in claim.premises), own, strict=True)
        events: dict[Term | None, App] = {
            at: each for at, each in timed if each.head is HAPPENED and isinstance(each.args[1], Var)
        }
        assumed = [self.stated(each, names) for each in claim.conditions if each.left.type != TIME]
        for each in claim.conditions:
            if each.left in events and each.right in events and each.operator in ("=", "<>", "<"):
                assumed.append(
                    constraint_of(
                        Comparison("=" if each.operator == "=" else "<>", events[each.left], events[each.right])
                    )
                )
        premises = (*(RAISED.of(each.args) if each.head is HAPPENED else each for each in stated), *own)
        goal = GOAL(bundled([*names.values()]), bundled(own), bundled([]))
        return self.invariant.clauses(
            Rule(premises, goal, Given({}, tuple(assumed))), [*map(no_later_than, range(len(own)))] * 2
        )

    def sharings(self) -> Iterator[Clause]:
        """The ways for one execution of an event to serve two of the premises. None may be derivable."""
        for (fact, event, clause), (its_fact, its_event, other) in combinations_with_replacement(self._injective, 2):
            if fact is its_fact:
                names = self.equations.renaming([other.conclusion, *other.premises, *other.constraints])
                goal, its_event, *parts = (
                    substitute(each, names)
                    for each in (other.conclusion, its_event, *other.premises, *other.constraints)
                )  # type: ignore[assignment]
                differ = DIFFER(self._owners(clause.conclusion), self._owners(goal))
                premises = dict.fromkeys([*clause.premises, *parts[: len(other.premises)]], 0)
                both = Clause(premises, NO_GOAL, (*clause.constraints, *parts[len(other.premises) :], differ))  # type: ignore[arg-type]
                yield from self._equated(both, its_event, event)

    def _owners(self, goal: Term) -> App:
        owners = [
            execution(each)
            for fact, each in zip(self.claim.premises, arguments(arguments(goal)[1]), strict=True)
            if fact.injective
        ]
        require(all(owners), "the executions of an injective premise are not told apart")
        return bundled([each for each in owners if each])

    def _by_expand(self, clause: Clause, step: Step) -> list[Clause]:
        """An event that has happened was raised. It is counted from now on, so that what came before it gets marks."""
        event = self._premise(clause, step.places[0])
        require(event.head is HAPPENED and clause.conclusion.head is GOAL, "a step looks into what is no event")
        values, own, expanded = clause.conclusion.args
        mark = clause.premises[event] & ORDER | no_later_than(len(arguments(own)) + len(arguments(expanded)))
        premises = clause.premises | {event: mark, RAISED.of(event.args): mark | UNBOUNDED}
        return [Clause(premises, GOAL(values, own, bundled([*arguments(expanded), event])), clause.constraints)]

    def _by_conclude(self, clause: Clause, step: Step) -> list[Clause]:
        """The conclusion holds, with a place for each of its facts and values for its own variables.

        Or else the premises are in an order that the query's conditions rule out.
        """
        require(clause.conclusion.head is GOAL, "a step concludes a query where there is none")
        given, own, expanded = map(arguments, clause.conclusion.args)
        existential = variables(terms_of(leaves(self.claim.conclusion)))
        self._require_present(step.terms, clause, normal=False)
        values = {each: value for each, value in zip(existential, step.terms, strict=True) if value is not SOMEWHERE}
        is_typed = all(each.type in (None, value.type) for each, value in values.items())
        require(is_typed or not self.equations.theory.typed, "a step gives a value of the wrong type")
        values |= dict(zip(universal_variables(self.claim), given, strict=True))
        times: dict[Term | None, Term] = {
            fact.at: each for fact, each in zip(self.claim.premises, own, strict=True) if fact.at
        }
        found: dict[Fact, App | None] = {}
        for fact, at in zip(self.facts, step.places, strict=True):
            if at != UNUSED:
                premise = found[fact] = None if at == CERTAIN else self._premise(clause, at)
                is_one = premise and premise.head is HAPPENED and times.get(fact.at) is premise
                require(is_one or fact.at not in times, "two facts need not hold at one time")
                require(premise or not (fact.at or fact.injective), "a fact that only follows has no time")
                times |= {fact.at: premise} if fact.at and premise else {}
                self._injective += [(fact, premise, clause)] if fact.injective and premise else []
        judging = _Judging(self, clause, [*own, *expanded], values, times, found)
        orders = [each for each in self.claim.conditions if each.left.type == TIME and each.operator in ("<", "<=")]
        reversed_orders = (Comparison("<=" if each.operator == "<" else "<", each.right, each.left) for each in orders)
        require(
            judging.holds(AnyOf((self.claim.conclusion, *reversed_orders)), 0), "the query's conclusion does not follow"
        )
        return []

    def certain(self, fact: App, facts: list[App], clause: Clause) -> None:
        """Require that a fact follows from those by the attacker's functions and the predicates' clauses alone."""
        invariant, normal = self.invariant, self.equations.theory.normal
        if any(normal(self.read(each, fact)) is fact for each in facts) or (
            fact.head in invariant.knowing and invariant.is_plain(fact.args[0], clause)
        ):
            return
        step = self.guide.step(Clause(dict.fromkeys(facts, 0), fact, clause.constraints), CERTAIN, False)
        rule, values = exact_rules(invariant, fact.head)[step.number], self._values(step, clause)
        require(
            normal(substitute(rule.conclusion, values)) is fact, "a rule does not give the fact that it is named for"
        )
        for each in (normal(substitute(part, values)) for part in (*rule.premises, *rule.constraints)):
            assert isinstance(each, App)
            if each.head in CONSTRAINTS:
                require(invariant.constraints.entails(clause.constraints, each), "a constraint does not follow")
            else:
                self.certain(each, facts, clause)


@lru_cache(4)
def exact_rules(invariant: Invariant, head: Symbol) -> list[Clause]:
    """The rules for facts of one kind whose conclusions hold whenever their premises do. They have no variants."""
    problem, equations = invariant.problem, invariant.equations
    rules = list(attacker.definitions(problem, equations))
    if head in invariant.knowing:
        rules = [
            rule for symbol in attacker.computable(problem) for rule in attacker.applications(symbol, head, equations)
        ]
    found = []
    for rule in rules:
        image = instantiation(rule.given.bindings)
        found.append(
            Clause(
                dict.fromkeys(map(image, rule.premises), 0),
                image(rule.conclusion),
                tuple(map(image, rule.given.assumed)),
            )
        )
    return found


class _Judging:
    """Whether a conclusion holds in a clause, given the premise that each of its facts and times stands for."""

    def __init__(
        self,
        answering: Answering,
        clause: Clause,
        counted: list[Term],
        values: Substitution,
        times: dict[Term | None, Term],
        found: dict[Fact, App | None],
    ) -> None:
        self.answering, self.clause, self.counted = answering, clause, counted
        self.values, self.times, self.found = values, times, found

    def holds(self, formula: Formula, by: int) -> bool:
        """`by` is the mark that each fact must have."""
        answering, clause, normal = self.answering, self.clause, self.answering.equations.theory.normal
        if isinstance(formula, AnyOf | AllOf):
            return (any if isinstance(formula, AnyOf) else all)(self.holds(part, by) for part in formula.parts)
        if isinstance(formula, Comparison) and formula.left.type == TIME:
            return self._is_ordered(formula)
        part = formula.fact if isinstance(formula, Nested) else formula
        if not self.values.keys() >= set(variables(terms_of([part]))):
            return False
        stated = normal(answering.stated(part, self.values))
        assert isinstance(stated, App)
        if isinstance(part, Comparison):
            return answering.invariant.constraints.entails(clause.constraints, stated)
        if part not in self.found:
            return False
        if (premise := self.found[part]) is None:
            answering.certain(stated, [each for each, mark in clause.premises.items() if mark & by == by], clause)
            return part is formula
        shown = normal(answering.read(premise, stated))
        assert isinstance(shown, App)
        is_shown = shown is stated or (shown.head is stated.head is HAPPENED and shown.args[0] is stated.args[0])
        if not is_shown or clause.premises[premise] & by != by:
            return False
        if not isinstance(formula, Nested):
            return True
        # One fact may stand for several executions, of which the marks know only the first.
        is_counted = premise in self.counted and bool(execution(premise) or not (by or part.at))
        return is_counted and self.holds(formula.conclusion, no_later_than(self.counted.index(premise)))

    def _is_ordered(self, comparison: Comparison) -> bool:
        operator = comparison.operator
        first, second = (self.times.get(side) for side in (comparison.left, comparison.right))
        if not (isinstance(first, App) and isinstance(second, App)):
            return False
        one, other = execution(first), execution(second)
        if (
            comparison.left is comparison.right
            or (one and one is other)
            or (first is second and first.head is HAPPENED)
        ):
            return operator in ("=", "<=")
        if operator in ("=", "<>"):
            differ = DIFFER(bundled([one]), bundled([other])) if one and other else None
            return (
                operator == "<>"
                and differ is not None
                and self.answering.invariant.constraints.entails(self.clause.constraints, differ)
            )
        # Marks tell when a fact first held. A query's own premise may be taken later, unless it is one execution.
        if first is second or second not in self.counted or (first in self.counted and first.head is not HAPPENED):
            return False
        return bool(
            self.clause.premises.get(first, 0)
            & (earlier_than if operator == "<" else no_later_than)(self.counted.index(second))
        )
