"""Answer one query from a saturated set: resolve its premises down to solved clauses, and judge each of those."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from elench.engine.kernel.proofs.answers import NOTHING, universal_variables
from elench.engine.kernel.proofs.facts import (
    DIFFER,
    GOAL,
    HAPPENED,
    RAISED,
    SEEN,
    arguments,
    bundled,
    constraint_of,
    no_later_than,
)
from elench.engine.language.model.query import NEVER, Comparison, Correspondence, Fact, leaves
from elench.engine.provers.clauses.clause import Abstraction, Clause, Origin
from elench.engine.provers.clauses.goals import event_of, premise_fact
from elench.engine.provers.horn.conclusion import Conclusion, Way, session_of
from elench.engine.provers.horn.core.clause import UNFOLDED, Draft, Horn
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.core.substitution import renamed_apart
from elench.engine.provers.horn.saturation import Saturation
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.term import TIME, App, Term, Var

MOST_UNFOLDINGS = 6  # of avoided premises, along one line
MOST_SPLITS = 12
MOST_WAYS = 50
_NEGATIONS = {"=": "<>", "<>": "=", "<": "<=", "<=": "<", "is_nat": "not_nat", "not_nat": "is_nat"}


class Question:
    """A query, put to saturated clauses. `failures` yields each that breaks its conclusion, and None to share time."""

    def __init__(self, saturation: Saturation, claim: Correspondence) -> None:
        self.saturation, self.claim = saturation, claim
        self.resolution, self.simplifier = saturation.resolution, saturation.simplifier
        self.store = Store(self.simplifier.subsumption, saturation.holds_back)
        self.reached = False  # the premises are derivable
        facts = [each for each in leaves(claim.conclusion) if isinstance(each, Fact)]
        self._injective = any(fact.injective for fact in facts)
        self._most_expansions = 2 * len(facts)
        self._uses: list[tuple[Fact, App, Horn]] = []
        # The way that ended a clause, the comparison that split it, or the avoided premise that was resolved.
        self.chosen: dict[Horn, Way | Comparison | App] = {}
        self.cases: list[Horn] = []  # of those splits

    def ask(self, abstraction: Abstraction, phases: list[int]) -> Question:
        claim = self.claim
        facts = [premise_fact(fact, phases) for fact in claim.premises]
        for at, fact in enumerate(claim.premises):
            if fact.kind == "event" and event_of(fact) in abstraction.counted:
                facts[at] = RAISED(fact.args[0], Var("occurrence"))
        own = [HAPPENED.of(fact.args) if fact.head is RAISED else SEEN(fact) for fact in facts]
        times: dict[Term | None, App] = {
            fact.at: held for fact, held in zip(claim.premises, own, strict=True) if fact.kind == "event"
        }
        conditions = [each for each in claim.conditions if each.left.type != TIME]
        for each in claim.conditions:
            if each.left in times and each.right in times and each.operator != "<=":
                conditions.append(
                    Comparison("=" if each.operator == "=" else "<>", times[each.left], times[each.right])
                )
        goal = Clause(
            (*facts, *own),
            GOAL(bundled([*universal_variables(claim)]), bundled([*own]), bundled([])),
            Origin("goal", "the query", computes=bundled([*facts])),
            tuple((each.left, each.right) for each in conditions if each.operator == "="),
            tuple(Differ(((each.left, each.right),)) for each in conditions if each.operator == "<>"),
            tuple(each for each in conditions if each.operator not in ("=", "<>")),
        )
        self.store.push(self.resolution.initial(goal, tuple(map(no_later_than, range(len(facts)))) * 2))
        return self

    def failures(self) -> Iterator[Horn | None]:
        while self.store.queue:
            if (clause := self.store.pop()) and not self._put_back_lighter(clause):
                self.store.add(clause)
                yield from self._examine(clause, MOST_SPLITS)
            yield None

    def _put_back_lighter(self, clause: Horn) -> bool:
        """Replace the clause by an elimination, if there is one, and say whether there was."""
        lighter = self.resolution.eliminated(clause)
        self.store.push(lighter or [])
        return lighter is not None

    def _examine(self, clause: Horn, splits: int) -> Iterator[Horn | None]:
        selection = self.saturation.selection
        clause.selected = selection.select(clause)
        avoided = [] if clause.selected else selection.selectable(clause)
        self.reached |= not clause.selected
        ways: list[Way] = []
        if self.claim.conclusion is not NEVER or self.claim.conditions:
            conclusion = Conclusion(self.saturation, self.claim, clause)
            if conclusion.is_impossible():
                return
            if not (clause.selected and self._injective):
                ways = list(islice(conclusion.ways(), MOST_WAYS))
        complete = [way for way in ways if not way.wanted and not way.open]
        if complete:
            yield from self._injectivity(clause, complete)
        elif clause.selected:
            self.store.push(self.saturation.loop.resolvents(clause, clause.selected))
        elif (wanting := next((way for way in ways if way.wanted), None)) and self._may_expand(clause):
            self.store.push(self._expanded(clause, wanting.wanted[0]), ahead=True)
        elif splits and (undecided := next((way for way in ways if way.open and not way.wanted), None)):
            self.chosen[clause] = undecided.open[0]
            for case in self._cases(clause, undecided.open[0]):
                if not self._put_back_lighter(case):
                    self.cases.append(case)
                    yield from self._examine(case, splits - 1)
        elif avoided and clause.unfolded < MOST_UNFOLDINGS:
            values = clause.conclusion.args[0].mask
            fact = min(avoided, key=lambda each: (clause.premises[each] // UNFOLDED, -(each.mask & values).bit_count()))
            self.chosen[clause] = fact
            unfolded = self.saturation.loop.resolvents(
                clause, fact, UNFOLDED << (clause.premises[fact] // UNFOLDED).bit_length()
            )
            for each in unfolded:
                each.unfolded += 1
            self.store.push(unfolded)
        else:
            yield clause

    def _may_expand(self, clause: Horn) -> bool:
        return len(arguments(clause.conclusion.args[2])) < self._most_expansions

    def _expanded(self, clause: Horn, event: App) -> list[Horn]:
        """The same clause with one of its events to be derived as well, so that what came before it is marked."""
        values, own, expanded = clause.conclusion.args
        mark = clause.premises[event] | no_later_than(len(arguments(own)) + len(arguments(expanded)))
        premises = clause.premises | {event: mark, RAISED.of(event.args): mark}
        conclusion = GOAL(values, own, bundled([*arguments(expanded), event]))
        return self.resolution.derived(clause, Draft(premises, conclusion, clause.constraints), {})

    def _cases(self, clause: Horn, comparison: Comparison) -> Iterator[Horn]:
        operator, left, right = comparison.operator, comparison.left, comparison.right
        cases = [Comparison(_NEGATIONS[operator], right, left), comparison]  # type: ignore[arg-type]
        cases += [Comparison("not_nat", side, side) for side in (left, right) if operator in ("<", "<=")]
        for case in cases:
            if case.operator == "=":
                for bindings, (one, other) in self.simplifier.variants.of([left, right]):
                    for unifier in self.simplifier.variants.unifiers([(one, other)], bindings):
                        yield from self.resolution.derived(clause, clause.draft(), unifier)
            else:
                constraints = (*clause.constraints, constraint_of(case))
                yield from self.resolution.derived(clause, clause.draft().with_constraints(constraints), {})

    # Injectivity

    def _injectivity(self, clause: Horn, ways: list[Way]) -> Iterator[Horn | None]:
        """The clauses by which one execution of an injective event may serve two executions of the premises."""
        first_failures: list[Horn] = []
        for way in sorted(ways, key=lambda way: len(way.used)):
            uses = [(fact, premise, clause) for fact, premise in way.used]
            sharing = Question(self.saturation, NOTHING)
            for use in uses:
                for other in (use, *self._uses):
                    if other[0] is use[0]:
                        sharing.store.push(self._shared(use[1:], other[1:]), ahead=True)
            for failure in sharing.failures():
                if failure:
                    first_failures.append(failure)
                    break
                yield None
            else:
                self._uses += uses
                self.chosen[clause] = way
                return
        yield from first_failures

    def _shared(self, one: tuple[App, Horn], other: tuple[App, Horn]) -> list[Horn]:
        """Both clauses at once, for different executions of the premises but one execution of the event."""
        (event, clause), (its_event, its_clause) = one, other
        apart = its_clause.draft().changed(renamed_apart)
        owners = [self._owners(each) for each in (clause.conclusion, apart.conclusion)]
        both = Draft(
            dict.fromkeys([*clause.premises, *apart.premises], 0),
            GOAL(bundled([clause.conclusion, apart.conclusion]), bundled([]), bundled([])),
            (*clause.constraints, *apart.constraints, DIFFER(*owners)),
        )
        unifiers = self.simplifier.variants.unifiers([(renamed_apart(its_event), event)])
        return [each for found in unifiers for each in self.resolution.derived(clause, both, found, its_clause)]

    def _owners(self, goal: App) -> App:
        own = zip(self.claim.premises, arguments(goal.args[1]), strict=True)
        return bundled([session_of(arguments(held)[1]) for fact, held in own if fact.injective])
