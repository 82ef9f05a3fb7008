"""Whether a run violates a correspondence.

Every prefix of a run is a run, so a conclusion must hold by the time of the last premise. Some questions cannot be
settled, such as an equation that the unifier puts off. Doubt always counts against the attack: a query's conclusion is
taken to hold, and a restriction's to fail.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.kernel.compare import compared
from elench.engine.kernel.exposure import may_be_known
from elench.engine.kernel.machine import Machine, Step
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model.query import AllOf, AnyOf, Comparison, Correspondence, Fact, Formula, Nested
from elench.engine.terms.term import ZERO, App, Substitution, Term, Var, plus, subterms, variables
from elench.engine.terms.unify import Unifier, resolved

_ACTIONS = {
    "attacker": ("deduce",),
    "event": ("event",),
    "table": ("insert",),
    "mess": ("send", "receive", "pass", "deduce"),
    "predicate": (),
}
_UNUSED_NAMES = 1_000_000  # far above the index of any name in a recipe


class Instance(NamedTuple):
    """A way for the premises to hold: the index of the step for each, and the values of their variables."""

    steps: tuple[int, ...]
    values: Substitution


class _Partial(NamedTuple):
    """Part of a way for a conclusion to hold. `used` pairs each injective fact with its step."""

    bindings: Substitution
    used: frozenset[tuple[Fact, int]] = frozenset()
    conditions: tuple[Comparison, ...] = ()


class Judge:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.theory = machine.evaluator.theory
        self.steps = [step for step in machine.steps if step.action]

    def violation(self, claim: Correspondence) -> list[Instance]:
        """One instance with no conclusion, or several that would have to share an injective one. Else empty."""
        return self._unmatched(claim, doubt_holds=True)

    def respects(self, restriction: Correspondence) -> bool:
        return not self._unmatched(restriction, doubt_holds=False)

    def _unmatched(self, claim: Correspondence, doubt_holds: bool) -> list[Instance]:
        demands = []
        for instance in self._instances(claim, 0, Instance((), {}), lenient=not doubt_holds):
            ways = self._ways(claim.conclusion, _Partial(instance.values), max(instance.steps, default=0), doubt_holds)
            options = {way.used for way in ways if self._all_hold(way.conditions, way.bindings, doubt_holds)}
            if not options:
                return [instance]
            owner = tuple(step for fact, step in zip(claim.premises, instance.steps, strict=True) if fact.injective)
            demands.append((instance, owner, options))
        if _assignable([(owner, options) for _, owner, options in demands], {}):
            return []
        return [instance for instance, _, _ in demands]

    def _instances(self, claim: Correspondence, done: int, so_far: Instance, lenient: bool) -> Iterator[Instance]:
        if done < len(claim.premises):
            premise = claim.premises[done]
            # The attacker knows more than the run shows it to deduce, and a restriction speaks of all of that.
            if premise.kind == "predicate" or (lenient and premise.kind == "attacker"):
                yield from self._instances(claim, done + 1, Instance((*so_far.steps, 0), so_far.values), lenient)
            for index, bindings in self._occurrences(premise, so_far.values, len(self.steps), lenient):
                yield from self._instances(claim, done + 1, Instance((*so_far.steps, index), bindings), lenient)
            return
        if lenient and (known := [fact for fact in claim.premises if fact.kind == "attacker"]):
            if all(self._holds_outside_steps(fact, so_far.values, len(self.steps), lenient) for fact in known):
                raise Rejected("the kernel cannot check a restriction on all that the attacker knows")
            return
        equalities = [(each.left, each.right) for each in claim.conditions if each.operator == "="]
        exact = (each for each, _ in Unifier(self.theory).solutions(equalities, so_far.values))
        for bindings in self._solutions(equalities, so_far.values, lenient) if lenient else exact:
            terms = [arg for fact in claim.premises for arg in fact.args]
            terms += [side for each in claim.conditions for side in (each.left, each.right)]
            # A universal variable that no step fixes may be anything, so take a name that occurs nowhere.
            for index, variable in enumerate(variables(resolved(term, bindings) for term in terms)):
                if lenient:
                    raise Rejected("a restriction has a variable that the run does not fix")
                bindings[variable] = own_name(_UNUSED_NAMES + index, variable.type)
            defined = all(self._derivable(f, bindings, lenient) for f in claim.premises if f.kind == "predicate")
            if defined and self._all_hold(claim.conditions, bindings, lenient):
                yield Instance(so_far.steps, bindings)

    def _occurrences(
        self, fact: Fact, bindings: Substitution, limit: int, lenient: bool
    ) -> Iterator[tuple[int, Substitution]]:
        for index, step in enumerate(self.steps[: limit + 1]):
            if (values := _shown(fact, step)) is not None and (timed := _at_time(fact, index, bindings)) is not None:
                solutions = list(self._solutions(list(zip(fact.args, values, strict=True)), timed, lenient))
                yield from ((index, each) for each in solutions)

    def _solutions(
        self, pairs: list[tuple[Term, Term]], bindings: Substitution, lenient: bool
    ) -> Iterator[Substitution]:
        sides, cover = [resolved(side, bindings) for pair in pairs for side in pair], self.theory.cover
        if cover and not cover.is_doubtful(sides) and next(Unifier(cover).solutions(pairs, bindings), None) is None:
            return  # there is none even where more is equal
        for extended, residue in Unifier(self.theory).solutions(pairs, bindings):
            if lenient or not (residue or self._is_ill_typed(pairs, extended)):
                yield extended
        if lenient and self.theory.is_doubtful(sides) and all(_same_kind(*pair) for pair in pairs):
            yield dict(bindings)

    def _is_ill_typed(self, pairs: list[tuple[Term, Term]], bindings: Substitution) -> bool:
        """The unifier solves a sum for a variable whatever the type of the other side."""
        if not self.theory.typed:
            return False
        parts = subterms(resolved(pattern, bindings) for pattern, _ in pairs)
        sums = (each for each in parts if isinstance(each, App) and each.head in self.theory.sums and each.type)
        return any(arg.type not in (None, each.type) for each in sums for arg in each.args)

    def _ways(self, formula: Formula, partial: _Partial, limit: int, lenient: bool) -> Iterator[_Partial]:
        if isinstance(formula, AnyOf):
            for part in formula.parts:
                yield from self._ways(part, partial, limit, lenient)
        elif isinstance(formula, AllOf):
            if not formula.parts:
                yield partial
                return
            for way in self._ways(formula.parts[0], partial, limit, lenient):
                yield from self._ways(AllOf(formula.parts[1:]), way, limit, lenient)
        elif isinstance(formula, Comparison):
            if formula.operator != "=":
                yield partial._replace(conditions=(*partial.conditions, formula))
                return
            for bindings in self._solutions([(formula.left, formula.right)], partial.bindings, lenient):
                yield partial._replace(bindings=bindings)
        else:
            fact = formula.fact if isinstance(formula, Nested) else formula
            if self._holds_outside_steps(fact, partial.bindings, limit, lenient):
                yield partial
            for index, bindings in self._occurrences(fact, partial.bindings, limit, lenient):
                way = partial._replace(
                    bindings=bindings, used=partial.used | ({(fact, index)} if fact.injective else set())
                )
                yield from self._ways(formula.conclusion, way, index, lenient) if isinstance(formula, Nested) else [way]

    def _holds_outside_steps(self, fact: Fact, bindings: Substitution, limit: int, lenient: bool) -> bool:
        if fact.kind == "predicate":
            return self._derivable(fact, bindings, lenient)
        if fact.kind == "attacker" and lenient:
            heard = [step.message for step in self.steps[: limit + 1] if step.heard and step.message]
            return may_be_known(self.theory.normal(resolved(fact.args[0], bindings)), heard, self.machine)
        return False

    def _derivable(self, fact: Fact, bindings: Substitution, lenient: bool) -> bool:
        goal = self.theory.normal(resolved(fact.args[0], bindings))
        assert isinstance(goal, App)
        predicates = self.machine.evaluator.predicates
        if not goal.ground and not lenient:
            return False
        if goal.head in self.machine.model.blocking_predicates:
            return any(Unifier(self.theory).unifiable(goal, assumed) for assumed in predicates.assumed)
        return predicates.holds(goal)

    def _all_hold(self, conditions: tuple[Comparison, ...], bindings: Substitution, lenient: bool) -> bool:
        answers = [compared(each, bindings, self.theory) for each in conditions]
        return False not in answers if lenient else all(answers)


def _at_time(fact: Fact, index: int, bindings: Substitution) -> Substitution | None:
    """The bindings, with the fact's time bound to a step's number. The unifier would refuse that where types count."""
    if fact.at is None:
        return bindings
    now, time = plus(ZERO(), index), resolved(fact.at, bindings)
    return {**bindings, time: now} if isinstance(time, Var) else bindings if time is now else None


def _shown(fact: Fact, step: Step) -> tuple[Term, ...] | None:
    """The arguments with which a step makes a fact of this kind true."""
    assert step.action
    if step.action.kind not in _ACTIONS[fact.kind] or step.message is None:
        return None
    if fact.kind == "mess":
        return (step.channel, step.message) if step.channel and step.phase == fact.phase else None
    return (step.message,) if fact.kind == "event" or step.phase <= fact.phase else None


def _same_kind(left: Term, right: Term) -> bool:
    """Whether two terms could be one event or row. No equation makes two different events or tables equal."""
    labelled = isinstance(left, App) and left.head.kind.value in ("event", "table")
    return not labelled or (isinstance(left, App) and isinstance(right, App) and left.head is right.head)


def _assignable(
    demands: list[tuple[tuple[int, ...], set[frozenset[tuple[Fact, int]]]]],
    owners: dict[tuple[Fact, int], tuple[int, ...]],
) -> bool:
    """Whether each instance can have a conclusion, with no injective step serving two different premises."""
    if not demands:
        return True
    (owner, options), rest = demands[0], demands[1:]
    return any(
        all(owners.get(use, owner) == owner for use in used) and _assignable(rest, owners | dict.fromkeys(used, owner))
        for used in options
    )
