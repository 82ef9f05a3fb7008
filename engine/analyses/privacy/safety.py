"""Which tests need a proof of authentication.

A test is *safe* if it cannot fail, or if the attacker can work out its outcome from the role's earlier messages. Each
value that the role cannot foresee is frozen into a constant, so that ground deduction decides both. Consecutive tests
that fail in the same way look like one, and are judged together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from elench.engine.analyses.privacy.extraction import is_partial, is_total, type_of
from elench.engine.analyses.privacy.idealisation import shape_of
from elench.engine.analyses.privacy.protocol import Check, Protocol, Receive, Role, Send, variables_in
from elench.engine.kernel.evaluate import FAILED, Evaluator
from elench.engine.kernel.schedule import Rejected, handle
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.terms.term import Kind, Symbol, Term, Undecided, Var, subterms

_UNTYPED = "~unknown"
EVALUABLE = "the attacker can evaluate it from the role's earlier messages"
UNPROMPTED = "it comes before any input, so every session gets the same outcome"


class TestRun(NamedTuple):
    """Consecutive tests, which come after `exchanged` messages. `safe` says why they need no proof, or is empty."""

    role: Role
    checks: tuple[Check, ...]
    exchanged: int
    safe: str
    only_if_blocking: bool = False  # they are a run only where a failing `if` blocks

    @property
    def lines(self) -> str:
        first, last = self.checks[0].position.line, self.checks[-1].position.line
        return f"line {first}" if first == last else f"lines {first} to {last}"

    @property
    def subject(self) -> str:
        what = "the evaluation of {}'s condition" if self.checks[-1].evaluates else "{}'s test"
        return f"{what.format(self.role.name)} on {self.lines}"


def test_runs(problem: Problem, protocol: Protocol) -> list[TestRun]:
    """The runs of consecutive tests. Where a failing `if` has both meanings, those of each meaning are needed."""
    found: list[TestRun] = []
    for role, blocking in zip(protocol.roles, protocol.blocking().roles, strict=True):
        runs = list(_Onlooker(problem, protocol, role).runs())
        if any(isinstance(step, Check) and step.evaluates and step.otherwise for step in role.steps):
            own = dict(zip(blocking.steps, role.steps, strict=True))
            asked = {run.checks[-1] for run in runs if not run.safe}
            for run in _Onlooker(problem, protocol, blocking).runs():
                checks = tuple(step for each in run.checks if isinstance(step := own[each], Check))
                if not run.safe and checks[-1] not in asked:
                    runs.append(TestRun(role, checks, run.exchanged, "", only_if_blocking=True))
        found += sorted(runs, key=lambda run: role.steps.index(run.checks[-1]))
    return found


class _Onlooker:
    def __init__(self, problem: Problem, protocol: Protocol, role: Role) -> None:
        self.problem, self.role = problem, role
        # One public result says nothing of the others that a destructor may give.
        self.evaluator = Evaluator(problem._replace(definite=True))
        # Which of several ordered rules applies to a frozen value depends on what it stands for.
        uniform = tuple(each for each in problem.model.symbols if not _is_ordered(each))
        self.knowledge = Knowledge(problem._replace(model=replace(problem.model, symbols=uniform)))
        self.values: dict[object, Term] = {}
        self.heard = 0
        for output in protocol.prelude:
            if isinstance(output, pi.Output):
                self._hear(self._value(output.message))
        # Anyone can start an initiator, and so learn the parts of its first message that are the same for all.
        opening = protocol.roles[0].steps[0]
        lasting = {each.variable for each in protocol.prelude if isinstance(each, pi.New)}
        pending = [opening.message] if isinstance(opening, Send) else []
        for part in pending:
            if lasting >= set(variables_in(part)):
                self._hear(self._value(part))
            elif isinstance(part, pi.Apply) and part.head.data:
                pending += part.args

    def runs(self) -> Iterator[TestRun]:
        run: TestRun | None = None
        exchanged, prompted = 0, False
        for step in self.role.steps:
            if isinstance(step, Check):
                can_fail, evaluable = self._judged(step)
                if not can_fail:
                    continue
                safe = EVALUABLE if evaluable else "" if prompted else UNPROMPTED
                if run and _failure(run.checks[-1]) == _failure(step):
                    run = run._replace(checks=(*run.checks, step), safe=run.safe and safe)
                    continue
            yield from [run] if run else []
            run = TestRun(self.role, (step,), exchanged, safe) if isinstance(step, Check) else None
            if not isinstance(step, Check):
                exchanged, prompted = exchanged + 1, prompted or isinstance(step, Receive)
                self._hear(self._value(step.variable if isinstance(step, Receive) else step.message))
        yield from [run] if run else []

    def _hear(self, message: Term) -> None:
        self.heard += 1
        self.knowledge.hear(message, handle(self.heard))

    def _judged(self, check: Check) -> tuple[bool, bool]:
        """Whether it can fail, and whether the attacker can tell. The pattern's variables get their values."""
        value, pattern = self._value(check.value), check.pattern
        evaluable = self._knows(value)
        if isinstance(pattern, Var):
            self.values[pattern] = value
            if check.evaluates:
                return self._failing(check.value)
            return not (pattern.may_fail or self._is_sure(check.value)), evaluable
        if pattern is not None:
            evaluable = self._bind(pattern, value, evaluable)
        return True, evaluable

    def _failing(self, expression: pi.Expression) -> tuple[bool, bool]:
        """Whether it can fail, and whether the attacker can tell that much, even if not its value."""
        if isinstance(expression, Var):
            return expression.may_fail, not expression.may_fail
        if isinstance(expression, pi.Apply):
            head, args = expression.head, tuple(map(self._value, expression.args))
            parts = [self._failing(each) for each in expression.args]
            if is_partial(head) and self._sure_value(head, args) is None:
                parts.append((True, not head.private and all(map(self._knows, args))))
        elif isinstance(expression, pi.Conditional):
            parts = [self._failing(each) for each in (expression.condition, expression.then, expression.otherwise)]
            if parts[1][0] or parts[2][0]:
                parts.append((True, self._knows(self._value(expression.condition))))
        else:
            value, tested = self._value(expression.value), self._failing(expression.value)
            evaluable = self._bind(expression.pattern, value, self._knows(value))
            if not isinstance(expression.pattern, Var):
                tested = True, evaluable
            parts = [self._failing(expression.then), *([self._failing(expression.otherwise)] if tested[0] else [])]
            if any(can_fail for can_fail, _ in parts):
                parts.append(tested)
        return any(can_fail for can_fail, _ in parts), all(evaluable for _, evaluable in parts)

    def _bind(self, pattern: pi.Pattern, value: Term, evaluable: bool) -> bool:
        if isinstance(pattern, Var):
            self.values[pattern] = value
        elif isinstance(pattern, pi.Equals):
            return evaluable and self._knows(self._value(pattern.value))
        else:
            is_open = self._knows(value)
            for at, field in enumerate(pattern.fields):
                part = self._frozen((pattern.head, at, value), field.type if isinstance(field, Var) else None, is_open)
                evaluable = self._bind(field, part, evaluable) and evaluable
        return evaluable

    def _knows(self, value: Term) -> bool:
        return self.knowledge.recipe(value) is not None

    def _frozen(self, key: object, type: str | None, known: bool = False) -> Term:
        """A constant that stands for an unknown value. One of unknown type must not pass for one of any type."""
        if key not in self.values:
            name = Symbol(
                f"v{len(self.values)}", Kind.NAME, (), type or _UNTYPED, private=True, hidden=True, tag="frozen"
            )
            self.values[key] = name()
        if known:
            self._hear(self.values[key])
        return self.values[key]

    def _value(self, expression: pi.Expression) -> Term:
        if isinstance(expression, pi.Apply):
            args = tuple(map(self._value, expression.args))
            if (sure := self._sure_value(expression.head, args)) is not None:
                # An argument that the value has lost could still fail, and the attacker must be able to tell.
                kept = set(subterms([sure]))
                lost = (value for arg, value in zip(expression.args, args, strict=True) if not is_total(arg))
                if all(value in kept or self._knows(value) for value in lost):
                    return sure
            # Clauses can look inside a message as no recipe can, so the attacker cannot evaluate a predicate.
            is_public = not expression.head.private and expression.head.kind is not Kind.PREDICATE
            # A value does not show that its term failed, which an ordered rule may catch.
            is_shared = not _is_ordered(expression.head) or all(map(is_total, expression.args))
            key: object = (expression.head, args) if is_shared else expression
            return self._frozen(key, expression.head.type, is_public and all(map(self._knows, args)))
        if isinstance(expression, pi.Conditional):
            parts = tuple(map(self._value, (expression.condition, expression.then, expression.otherwise)))
            key = parts if is_total(expression.then) and is_total(expression.otherwise) else expression
            return self._frozen(key, type_of(expression), all(map(self._knows, parts)))
        if isinstance(expression, pi.LetIn):
            evaluable = self._bind(expression.pattern, value := self._value(expression.value), self._knows(value))
            parts = self._value(expression.then), self._value(expression.otherwise)
            return self._frozen(expression, type_of(expression), evaluable and all(map(self._knows, parts)))
        return self._frozen(expression, expression.type)

    def _sure_value(self, head: Symbol, args: tuple[Term, ...]) -> Term | None:
        """A rule that applies to frozen values applies to any, unless an earlier rule could take over."""
        if head.kind not in (Kind.CONSTRUCTOR, Kind.NAME, Kind.DESTRUCTOR) or _is_ordered(head):
            return None
        try:
            value = self.evaluator.apply(head, args)
        except (Rejected, Undecided):
            return None
        return None if value is FAILED else value

    def _is_sure(self, expression: pi.Expression) -> bool:
        if is_total(expression) or not isinstance(expression, pi.Apply):
            return is_total(expression)
        args = tuple(map(self._value, expression.args))
        return all(map(self._is_sure, expression.args)) and self._sure_value(expression.head, args) is not None


def _is_ordered(symbol: Symbol) -> bool:
    return any(rule.otherwise for rule in symbol.rules)


def _failure(check: Check) -> object:
    """What the attacker sees when it fails."""
    error = check.otherwise
    return error and (error.channel.head, shape_of(error.message), shape_of(error.ideal))
