"""The rules that split an obligation into cases, or rewrite it."""

from __future__ import annotations

from collections.abc import Iterator

from mypy_extensions import mypyc_attr

from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    ORDER,
    RAISED,
    RECEIVED,
    SEEN,
    SPENT,
    UNBOUNDED,
    Clause,
    Instantiation,
    arguments,
    as_fact,
    one_more_spent,
    require,
    strictly,
)
from elench.engine.kernel.proofs.indicators import Indicators
from elench.engine.kernel.proofs.obligations import Discharging, Step
from elench.engine.kernel.proofs.powers import is_class
from elench.engine.kernel.proofs.unification import Given
from elench.engine.terms.term import (
    EQUAL,
    App,
    Kind,
    Term,
    Var,
    subterms,
    variables,
)
from elench.engine.terms.unify import resolved


@mypyc_attr(allow_interpreted_subclasses=True)
class Proving(Discharging):
    def _by_resolve(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A premise is derivable, so its least derivation ends in one of its sources."""
        invariant, fact, was_lighter = self.invariant, self._premise(clause, step.places[0]), self.is_lighter
        event = as_fact(fact.args[0]).head if fact.head is RAISED else fact.head
        has_rules = event.kind is Kind.EVENT and event in invariant.setting.raised
        require(invariant.is_derived(fact.head) or (has_rules and invariant.is_complete), "a premise has no derivation")
        require(not (invariant.group and fact.head in invariant.knowing), "a message may also come out of the group")
        is_bare = fact.head in invariant.knowing and all(isinstance(arg, Var) for arg in fact.args)
        require(not is_bare, "a step resolves a variable, which may be anything that the attacker makes up")
        others = clause.adding(())
        mark = others.premises.pop(fact)
        is_summed = self.sums.open and fact.head in invariant.knowing
        sources = invariant.combinations(fact, _side(step), step.terms[0]) if is_summed else invariant.sources(fact)
        if is_summed and invariant.is_skewed and (mark & SPENT).bit_count() % 2 != _side(step):
            # The units that a premise has spent say by which world's generators its length is counted.
            mark |= UNBOUNDED if mark & SPENT == SPENT else one_more_spent(mark & SPENT)
        for bindings, source, rest in sources:
            case = others.adding(source.premises, strictly(mark), source.constraints) if source else others
            self.is_lighter = was_lighter or (source is not None and not mark & UNBOUNDED)
            # Most cases die of a constraint, so that is looked at first.
            constraints = (
                tuple(map(Instantiation(bindings, case.terms()).fact, case.constraints)) if case.constraints else ()
            )
            if not invariant.constraints.refuted(constraints):
                yield invariant.instance(case.adding(rest, mark) if rest else case, bindings)

    def _by_power(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """In a prime group, a power of a premise has a source. The terms are so many hidden exponents, then masks."""
        fact, hidden = self._premise(clause, step.places[0]), step.terms[: step.places[1]]
        require(self.invariant.group and fact.head in self.invariant.knowing, "a premise has no powers")
        present = set(subterms([clause.conclusion, *clause.premises]))
        require(
            all(each in present or is_class(each) or not arguments(each) for each in hidden), "a step makes up a term"
        )
        indicators = Indicators(self.invariant, {as_fact(each).head for each in step.terms[len(hidden) :]})
        self.is_lighter |= indicators.its.is_atom(fact.args[0]) and not clause.premises[fact] & UNBOUNDED
        return indicators.cases(clause, fact, step.number, hidden)

    def _by_split(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A constraint holds, or it does not."""
        (constraint,) = map(as_fact, step.terms)
        require(constraint.head in CONSTRAINTS - {EQUAL}, "a step splits on what is no constraint")
        self._require_present(constraint.args, clause, normal=False)
        yield clause.adding((), 0, [constraint])
        for bindings, assumed in self.invariant.constraints.negations(constraint):
            negated = clause.adding((), 0, [each for each in assumed if each.head is not EQUAL])
            bound = [each for each in variables([constraint]) if each in bindings]
            for varied, values in self.equations.variants([resolved(each, bindings) for each in bound], Given({})):
                for solved in self.equations.exact.solve(zip(bound, values, strict=True), varied):
                    yield self.invariant.instance(negated, solved.bindings)

    def _equated(self, clause: Clause, one: Term, other: Term) -> list[Clause]:
        return [self.invariant.instance(clause, each) for each in self.invariant.unifiers([(one, other)])]

    def _by_same(self, clause: Clause, step: Step) -> list[Clause]:
        """One execution of an input takes one message. In one world, one of a `new` or an event has one past."""
        one, other = map(as_fact, step.terms)
        self._require_present(step.terms, clause)
        is_input = one.head is RECEIVED and one in clause.premises and other in clause.premises
        require(is_input or (one.head.kind is Kind.FRESH and not self.invariant.is_paired), "a term is of no execution")
        require(one.head is other.head and one.args[:-1] == other.args[:-1], "two terms are of different executions")
        return self._equated(clause, one, other)

    def _by_matched(self, clause: Clause, step: Step) -> list[Clause]:
        """What the attacker has in two worlds is matched one to one, so one side of a premise tells of the other."""
        first, second = [self._premise(clause, at) for at in step.places]
        require({first.head, second.head} <= {*self.invariant.knowing}, "only the attacker's messages are matched")
        side = 0 if step.number else -1
        known, other = first.args[-1 - side], first.args[side]
        if first is not second:
            require(second.args[-1 - side] is known, "two premises do not agree on one side")
            return self._equated(clause, other, second.args[side])
        if self.invariant.is_plain(known, clause):
            return self._equated(clause, other, known)
        if isinstance(known, App) and self.invariant.is_data(known) and first.head is not self.invariant.comparing:
            return self._equated(clause, known.head.of(tuple(Var("field") for _ in known.args)), other)
        return self._equated(clause, Var("alike", known.type if known.type in self.invariant.types else None), other)

    def _by_keep(self, clause: Clause, step: Step) -> list[Clause]:
        """A premise held, even once it has been resolved. The term names the phase for which it is kept."""
        fact, head = self._premise(clause, step.places[0]), as_fact(step.terms[0]).head
        return [clause.adding([SEEN(self.invariant.lifted(fact, head))], clause.premises[fact] & ORDER)]

    def _by_combine(self, clause: Clause, step: Step) -> list[Clause]:
        """The attacker adds the summands that it has to the rest of the conclusion."""
        invariant, fact, known = self.invariant, clause.conclusion, list[App]()
        require(fact.head in invariant.acting and self.sums.sum_of(fact.args[0]), "only the attacker combines")
        require(self.sums.is_summable(fact), "a message of another type is no summand")
        for summand in step.terms:
            holder = invariant.holder(fact.head, 0, summand, clause.premises)
            require(holder or invariant.is_plain(summand, clause), "a summand is not given")
            known.append(invariant.lifted(holder, fact.head) if holder else fact.head.of((summand,) * len(fact.args)))
        return [clause._replace(conclusion=self.sums.without(fact, 0, known))]

    def _by_eliminate(self, clause: Clause, step: Step) -> list[Clause]:
        """The attacker takes the summands that it has out of a premise. The rest may be as late as any of them."""
        invariant, fact, side = self.invariant, self._premise(clause, step.places[0]), _side(step)
        require(fact.head in invariant.knowing and self.sums.sum_of(fact.args[side]), "a premise is no open sum")
        givers = [invariant.holder(fact.head, side, each, clause.premises) for each in step.terms]
        require(all(givers) and fact not in givers, "a summand is not a premise")
        order, spent = ORDER, 0
        for mark in [mark for each, mark in clause.premises.items() if each is fact or each in givers]:
            order, spent = order & mark, spent | mark & (SPENT | UNBOUNDED)
        paid = UNBOUNDED if spent >= SPENT or len(self.sums.open) > 1 else one_more_spent(spent)
        self.is_lighter |= paid != UNBOUNDED
        others = clause.adding(filter(None, givers), paid & SPENT)
        del others.premises[fact]
        rest = self.sums.without(fact, side, [invariant.lifted(each, fact.head) for each in givers if each])
        return [others.adding([rest], order | paid)]

    def _by_change(self, clause: Clause, step: Step) -> list[Clause]:
        """A change of coordinates: a sum becomes a new variable, and the equation is solved for one of its summands."""
        (unknown, message), theory = step.terms, self.equations.sums
        self._require_present([message], clause)
        sum = self.sums.sum_of(message)
        assert sum and isinstance(unknown, Var)
        rest = theory.coefficients(message, sum)
        times = rest.pop(unknown)
        is_free = unknown not in variables(rest) and unknown.type in (None, sum.operator.type)
        require(abs(times) == 1 and is_free, "a step is no change of coordinates")
        value = {each: -times * its for each, its in rest.items()} | {self.equations.fresh("sum", unknown.type): times}
        return [self.invariant.instance(clause, {unknown: theory.total(value, sum)})]


def _side(step: Step) -> int:
    """The world whose summands a step names."""
    return 1 if step.number else 0
