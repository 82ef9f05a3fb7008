"""The value of an expression, on ground messages in normal form.

Equal normal forms are always equal messages. Different ones are different only where the theory is known to be
confluent, so every negative answer goes through `assume_different`, unless the theory's cover gives it too.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from elench.engine.kernel.predicates import Predicates
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.process import Apply, Conditional, Equals, Expression, Pattern
from elench.engine.language.problem import Problem
from elench.engine.terms.term import (
    AT_MOST,
    CHOICE,
    EQUAL,
    FAIL,
    FALSE,
    IS_NAT,
    TRUE,
    App,
    Kind,
    Rule,
    Substitution,
    Symbol,
    Term,
    Undecided,
    Var,
    number_of,
)
from elench.engine.terms.unify import Unifier, resolved

Environment: TypeAlias = Mapping[Var, Term]
FAILED = FAIL()


class Evaluator:
    """Evaluates expressions and matches patterns in one world. `side` selects an argument of each `choice`."""

    def __init__(self, problem: Problem, side: int = 0) -> None:
        self.theory = problem.theory
        self.side, self.definite = side, problem.definite
        self.predicates = Predicates(problem)
        self.covering = Evaluator(problem._replace(theory=self.theory.cover)) if self.theory.cover else None

    def value(self, expression: Expression, environment: Environment) -> Term:
        """A normal form, or `FAILED`."""
        if isinstance(expression, Var):
            return environment[expression]
        if isinstance(expression, Apply):
            if expression.head is CHOICE:
                return self.value(expression.args[self.side], environment)
            return self.apply(expression.head, tuple([self.value(arg, environment) for arg in expression.args]))
        if isinstance(expression, Conditional):
            condition = self.value(expression.condition, environment)
            if condition is FAILED:
                return FAILED
            return self.value(expression.then if self.equal(condition, TRUE()) else expression.otherwise, environment)
        for extended in self.matches(expression.pattern, self.value(expression.value, environment), environment):
            return self.value(expression.then, extended)
        return self.value(expression.otherwise, environment)

    def apply(self, head: Symbol, args: tuple[Term, ...]) -> Term:
        if head.kind is Kind.DESTRUCTOR:
            for rule in (each for each in head.rules if not self._is_ruled_out(each, args)):
                results = (self.theory.instance(rule.result, values) for values in self._instances(rule, args))
                for result in results:
                    if self.definite and any(other is not result for other in results):
                        raise Rejected(f"the equations give {head.name} several results")
                    return result
                self.assume_different(args)
            return FAILED
        if head is FAIL or FAILED in args:
            return FAILED
        if head.kind is Kind.PREDICATE:
            return _truth(self.predicates.holds(head.of(args)))
        if head is EQUAL:
            return _truth(self.equal(*args))
        if head.kind is Kind.BUILT_IN:
            numbers = [number for number in map(number_of, args) if number is not None]
            if len(numbers) < len(args):
                self.assume_different(args)
                return FALSE() if head is IS_NAT else FAILED
            return _truth(head is IS_NAT or numbers[0] < numbers[1] or (head is AT_MOST and numbers[0] == numbers[1]))
        return self.theory.apply(head, args)

    def _is_ruled_out(self, rule: Rule, args: tuple[Term, ...]) -> bool:
        """Whether the rule does not apply even under the cover, which equates more."""
        if not self.covering:
            return False
        try:
            args = tuple(map((cover := self.covering.theory).normal, args))
            return next(self.covering._instances(rule, args), None) is None and not cover.is_doubtful(args)
        except (Rejected, Undecided):
            return False

    def _instances(self, rule: Rule, args: tuple[Term, ...]) -> Iterator[Substitution]:
        for pattern, arg in zip(rule.args, args, strict=True):
            if arg is FAILED and pattern is not FAILED and not (isinstance(pattern, Var) and pattern.may_fail):
                return
        yield from self.theory.match_all(rule.args, args, {})
        if not all(map(self.theory.is_free, rule.args)):
            # An instance of the left side may have been rewritten into another shape.
            for bindings, _ in Unifier(self.theory).solutions(zip(rule.args, args, strict=True)):
                values = {variable: self.theory.normal(resolved(variable, bindings)) for variable in bindings}
                fits = tuple(self.theory.instance(pattern, values) for pattern in rule.args) == args
                if not fits or not self.theory.instance(rule.result, values).ground:
                    raise Rejected(f"the kernel cannot decide whether the rule on line {rule.line} applies")
                yield values

    def equal(self, left: Term, right: Term) -> bool:
        if left is not right and not self.theory.are_apart(left, right):
            self.assume_different((left, right))
        return left is right

    def assume_different(self, terms: Iterable[Term]) -> None:
        if self.theory.is_doubtful(terms):
            raise Rejected("the run needs two messages to differ, and the equations leave that open")

    def matches(self, pattern: Pattern, value: Term, environment: Environment) -> Iterator[Environment]:
        """Each way to match. There are several only when a data constructor has equations."""
        if isinstance(pattern, Var):
            if pattern.may_fail if value is FAILED else self.theory.admits(pattern, value):
                yield {**environment, pattern: value}
        elif value is FAILED:
            return
        elif isinstance(pattern, Equals):
            if self.equal(self.value(pattern.value, environment), value):
                yield environment
        elif pattern.head is CHOICE:
            yield from self.matches(pattern.fields[self.side], value, environment)
        else:
            fields = tuple(Var("field") for _ in pattern.fields)
            found = list(self.theory.match(shape := pattern.head.of(fields), value, {}))
            if not found and isinstance(value, App) and not self._is_ruled_out(Rule((shape,), shape), (value,)):
                self.assume_different([value])
            for values in found:
                yield from self._fields_match(pattern.fields, [values[field] for field in fields], environment)

    def _fields_match(
        self, patterns: tuple[Pattern, ...], values: list[Term], environment: Environment
    ) -> Iterator[Environment]:
        if not patterns:
            yield environment
            return
        for extended in self.matches(patterns[0], values[0], environment):
            yield from self._fields_match(patterns[1:], values[1:], extended)


def _truth(holds: bool) -> App:
    return TRUE() if holds else FALSE()
