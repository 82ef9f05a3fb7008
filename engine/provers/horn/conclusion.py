"""The ways in which a query's conclusion follows from the premises of a goal clause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.kernel.proofs.answers import universal_variables
from elench.engine.kernel.proofs.facts import (
    HAPPENED,
    RAISED,
    RELATIONS,
    SEEN,
    SOMEWHERE,
    arguments,
    bundled,
    constraint_of,
    earlier_than,
    no_later_than,
    relation,
)
from elench.engine.language.model.query import AllOf, AnyOf, Comparison, Correspondence, Fact, Formula, Nested
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.lemmas import as_held
from elench.engine.provers.horn.saturation import Saturation
from elench.engine.provers.horn.witnesses import set_aside, solutions
from elench.engine.terms.matching import Matcher
from elench.engine.terms.term import TIME, ZERO, App, Substitution, Symbol, Term, Var, offset_of, plus, variables

_ORDER = {"=": 0, "<>": 2}  # in which comparisons give values to the variables that only they have


class Way(NamedTuple):
    """A way to meet a query's conclusion.

    It is complete if nothing is `wanted` and nothing `open`.

    `wanted` holds events whose own past must be looked into, and `open` comparisons that hold in some instances only.
    `found` pairs each fact with the premise that it matched, if it needs one, and `used` each injective fact.
    """

    values: Substitution
    times: dict[Term, App]
    used: tuple[tuple[Fact, App], ...] = ()
    wanted: tuple[App, ...] = ()
    open: tuple[Comparison, ...] = ()
    found: tuple[tuple[Fact, App | None], ...] = ()


class Conclusion:
    def __init__(self, saturation: Saturation, claim: Correspondence, clause: Horn) -> None:
        self.saturation, self.claim, self.clause = saturation, claim, clause
        self.theory = saturation.simplifier.variants.theory
        self.constraining = saturation.simplifier.constraining
        values, own, expanded = map(arguments, clause.conclusion.args)
        self.counted = [fact for fact in (*own, *expanded) if isinstance(fact, App)]
        times: dict[Term, App] = {
            fact.at: held for fact, held in zip(claim.premises, self.counted, strict=False) if fact.at
        }
        self.start = Way(dict(zip(universal_variables(claim), map(self.theory.normal, values), strict=True)), times)

    def is_impossible(self) -> bool:
        """Whether the clause has the query's premises in an order that the query's conditions rule out."""
        for each in self.claim.conditions:
            if each.left.type == TIME and each.operator in ("<", "<="):
                negation = Comparison("<=" if each.operator == "<" else "<", each.right, each.left)
                if any(not way.wanted for way in self._ordered(negation, self.start)):
                    return True
        return False

    def ways(self) -> Iterator[Way]:
        for way in self._ways(self.claim.conclusion, self.start, 0):
            equations = [each for each in way.open if each.operator == "=" and each.left.type != TIME]
            for values in solutions(self.theory, equations, way.values) if self.theory.sums and equations else iter(()):
                yield from self._closed(way._replace(values=values, open=()), way.open)
            yield from self._closed(way._replace(open=()), way.open)

    def _ways(self, formula: Formula, way: Way, by: int) -> Iterator[Way]:
        """The ways to meet a formula with premises marked `by`. Comparisons wait until the facts have given values."""
        if isinstance(formula, AnyOf):
            for part in formula.parts:
                yield from self._ways(part, way, by)
        elif isinstance(formula, AllOf):
            if not formula.parts:
                yield way
                return
            for first in self._ways(formula.parts[0], way, by):
                yield from self._ways(AllOf(formula.parts[1:]), first, by)
        elif isinstance(formula, Comparison):
            yield way._replace(open=(*way.open, formula))
        else:
            fact = formula.fact if isinstance(formula, Nested) else formula
            equations: list[Comparison] = []
            patterns = fact.args
            if self.theory.sums:
                patterns = tuple([set_aside(self.theory, arg, way.values, equations) for arg in patterns])
                way = way._replace(open=(*way.open, *equations))
            for values, premise in self._matches(fact, patterns, way.values, by):
                if (other := way.times.get(fact.at) if fact.at else None) and not (
                    other is premise and _is_execution(other)
                ):
                    continue  # two facts at one time
                found = way._replace(
                    values=values, times=way.times | {fact.at: premise} if fact.at and premise else way.times
                )
                found = found._replace(found=(*found.found, (fact, premise)))
                if fact.injective and premise:
                    found = found._replace(used=(*found.used, (fact, premise)))
                if not isinstance(formula, Nested):
                    yield found
                elif premise in self.counted:
                    yield from self._ways(formula.conclusion, found, no_later_than(self.counted.index(premise)))
                elif premise:
                    yield found._replace(wanted=(*found.wanted, premise))

    def _matches(
        self, fact: Fact, patterns: tuple[Term, ...], values: Substitution, by: int
    ) -> Iterator[tuple[Substitution, App | None]]:
        premises = self.clause.premises
        premises = {each: mark for each, mark in premises.items() if mark & by == by} if by else premises
        first = fact.args[0]
        head = first.head if isinstance(first, App) and fact.kind in ("event", "predicate") else None
        for premise in premises:
            if (not head or _may_show(premise, head)) and (shown := _shown(fact, premise)) is not None:
                for found in self._matched(patterns, tuple(map(self.theory.normal, shown)), values):
                    yield found, premise
        if fact.kind not in ("event", "mess") and not fact.at and all(each in values for each in variables(fact.args)):
            args = tuple(self.theory.instance(arg, values) for arg in fact.args)
            phase = max(each for each in self.saturation.simplifier.knowing.values() if each <= fact.phase)
            whole = args[0] if fact.kind == "predicate" else relation(fact.kind, phase).of(args)
            seen = {inner: 0 for each in premises if each.head is SEEN and isinstance(inner := each.args[0], App)}
            # Only what the attacker computes is sure to hold: any other clause may stand for a step that did not run.
            if isinstance(whole, App) and self.saturation.redundancy.is_certain(
                whole, premises | seen, self.clause.constraints
            ):
                yield values, None

    def _matched(
        self, patterns: tuple[Term, ...], terms: tuple[Term, ...], values: Substitution
    ) -> Iterator[Substitution]:
        if all(each in values for each in variables(patterns)):
            return iter([values] if tuple(self.theory.instance(each, values) for each in patterns) == terms else [])
        return Matcher(self.theory).matches(patterns, terms, values)

    def _closed(self, way: Way, comparisons: tuple[Comparison, ...]) -> Iterator[Way]:
        if not comparisons or way.wanted:
            yield way
            return
        first = min(
            comparisons,
            key=lambda each: (
                _ORDER.get(each.operator, 1),
                self._unknown(each.left, way) and self._unknown(each.right, way),
            ),
        )
        rest = tuple(each for each in comparisons if each is not first)
        for found in self._ordered(first, way) if first.left.type == TIME else self._compared(first, way):
            yield from self._closed(found, rest)

    @staticmethod
    def _unknown(term: Term, way: Way) -> bool:
        return any(each not in way.values for each in variables([term]))

    def _compared(self, comparison: Comparison, way: Way) -> Iterator[Way]:
        operator, left, right = comparison.operator, comparison.left, comparison.right
        if self._unknown(left, way) or self._unknown(right, way):
            yield from self._valued(comparison, way)
            return
        closed = Comparison(operator, self.theory.instance(left, way.values), self.theory.instance(right, way.values))
        if operator == "=":
            holds = closed.left is closed.right
            differs = self.constraining.entails(
                self.clause.constraints, constraint_of(Comparison("<>", closed.left, closed.right))
            )
            possible = holds or not differs
        else:
            fact, known_facts = constraint_of(closed), self.clause.constraints
            holds = self.constraining.entails(known_facts, fact)
            possible = holds or self.constraining.solve((*known_facts, fact)) is not None
        if possible and operator != "subterm":
            yield way if holds else way._replace(open=(*way.open, closed))

    def _valued(self, comparison: Comparison, way: Way) -> Iterator[Way]:
        """The ways to meet a comparison by the choice of a variable that has no value yet."""
        operator, left, right = comparison.operator, comparison.left, comparison.right
        pattern, known = (left, right) if self._unknown(left, way) else (right, left)
        if operator == "=" and not self._unknown(known, way):
            for values in self._matched((pattern,), (self.theory.instance(known, way.values),), way.values):
                yield way._replace(values=values)
        elif operator == "<>":  # a name that occurs nowhere will do, unless it is on both sides or may be erased
            is_part = self.saturation.simplifier.lemmas.is_part
            for one, other in (left, right), (right, left):
                names = [each for each in variables([one]) if each not in way.values and each not in variables([other])]
                if any(is_part(each, one) for each in names):
                    yield way
                    return
        elif operator in ("<", "<=", "is_nat") and isinstance(unknown := offset_of(pattern)[0], Var):
            least = ZERO() if pattern is left else plus(self.theory.instance(left, way.values), 1)
            yield from self._compared(comparison, way._replace(values=way.values | {unknown: least}))

    def _ordered(self, comparison: Comparison, way: Way) -> Iterator[Way]:
        first, second = way.times.get(comparison.left), way.times.get(comparison.right)
        operator = comparison.operator
        if first is None or second is None:
            return
        are_events = _is_execution(first) and _is_execution(second)
        if first is second and (are_events or comparison.left is comparison.right):
            yield from [way] if operator in ("=", "<=") else []
        elif operator in ("=", "<>"):
            if are_events:
                yield from self._same_execution(operator == "=", first.args[1], second.args[1], way)
        elif second in self.counted:
            at = self.counted.index(second)
            # The marks tell when a fact first held, and a query's own premise may be taken at any later time too.
            mark = 0 if first in self.counted and not _is_execution(first) else self.clause.premises.get(first, 0)
            if first is not second and mark & (earlier_than(at) if operator == "<" else no_later_than(at)):
                yield way
        elif second.head is HAPPENED:
            yield way._replace(wanted=(*way.wanted, second))

    def _same_execution(self, wanted: bool, one: Term, other: Term, way: Way) -> Iterator[Way]:
        if isinstance(one, Var) or isinstance(other, Var):
            return
        if one.args[:-1] == other.args[:-1]:
            if (one.head is other.head) == wanted:
                yield way
        else:
            sides = {Var("left"): session_of(one), Var("right"): session_of(other)}
            comparison = Comparison("=" if wanted else "<>", *sides)
            yield from [
                each._replace(values=way.values)
                for each in self._compared(comparison, way._replace(values=dict(sides)))
            ]


def _is_execution(fact: App) -> bool:
    """Whether the fact is one execution of an event, and so has one time."""
    return fact.head is HAPPENED and fact.args[1] is not SOMEWHERE


def session_of(occurrence: Term) -> Term:
    """An occurrence without what the session had received: two are the same execution just when these are equal."""
    assert isinstance(occurrence, App)
    return occurrence.head(*occurrence.args[:-1], bundled([])) if occurrence.args else occurrence


def _may_show(premise: App, head: Symbol) -> bool:
    """Whether the premise is about this event or predicate."""
    return premise.head is head or any(isinstance(arg, App) and arg.head is head for arg in premise.args[:1])


def _shown(fact: Fact, premise: App) -> tuple[Term, ...] | None:
    """The arguments with which a premise makes a fact of this kind true."""
    if fact.kind == "event":
        return premise.args[:1] if premise.head is HAPPENED else None
    if premise.head is HAPPENED or premise.head is RAISED:
        return None
    held = as_held(premise).args[0]
    assert isinstance(held, App)
    if fact.kind == "predicate":
        return (held,)
    name, phase = RELATIONS.get(held.head, ("", 0))
    return held.args if name == fact.kind and (phase == fact.phase or (phase < fact.phase and name != "mess")) else None
