"""The symbolic semantics of a thread: the cases in which an expression has a value or fails, and its silent steps.

The cases cover every ground behaviour of `kernel.evaluate` and `kernel.threads`. Terms are meant modulo the equations.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.facts import DIFFER, NO_MORE, NO_NUMBER, any_value, bundled
from elench.engine.kernel.proofs.unification import Given
from elench.engine.language.model import process as pi
from elench.engine.terms.term import (
    AT_MOST,
    CHOICE,
    EQUAL,
    FAIL,
    FALSE,
    IS_NAT,
    LESS,
    TRUE,
    ZERO,
    App,
    Kind,
    Symbol,
    Term,
    Undecided,
    Var,
    plus,
    substitute,
)

Scope: TypeAlias = Mapping[Var, Term]
Shape: TypeAlias = tuple[Given, Scope, Term, tuple[Var, ...]]
SILENT = pi.Role | pi.New | pi.Let | pi.If


class Thread(NamedTuple):
    """A thread about to run `node`. Its names are functions of its `sessions` and of the `inputs` that it has had.

    In two worlds, `turns` has its branch at each `|`, and `postponed` the sessions that only the other side has opened.
    """

    node: pi.Process
    scope: Scope
    sessions: tuple[Term, ...] = ()
    inputs: tuple[Term, ...] = ()
    phase: int = 0
    turns: tuple[int, ...] = ()
    postponed: tuple[Term, ...] = ()

    def onward(self, scope: Scope | None) -> Thread:
        """Past its node with this scope, or with none in the else branch, which an input lacks."""
        following = (*pi.continuations(self.node), pi.Nil(self.node.position))
        return self._replace(node=following[1]) if scope is None else self._replace(node=following[0], scope=scope)

    def stopped(self) -> Thread:
        return self._replace(node=pi.Nil(self.node.position))

    def copy(self, session: Term) -> Thread:
        assert isinstance(self.node, pi.Replicate)
        return self.onward({**self.scope, self.node.session: session})._replace(sessions=(*self.sessions, session))

    def instance(self, symbol: Symbol, inputs: Sequence[Term] | None = None) -> App:
        """The name, or the occurrence, that the symbol stands for in this execution."""
        return symbol(*self.sessions, bundled(self.inputs if inputs is None else inputs))


def takes_failure(symbol: Symbol, at: int) -> bool:
    return any(rule.args[at] is FAILED or getattr(rule.args[at], "may_fail", False) for rule in symbol.rules)


class Evaluation:
    """One world's semantics. `side` selects an argument of each `choice`.

    With `alike`, a name is one term in both worlds, so it ignores the values that its `new` lists.
    """

    def __init__(self, equations: Equations, side: int = 0, alike: bool = False) -> None:
        self.equations, self.side, self.alike = equations, side, alike

    def silent(self, thread: Thread, given: Given) -> Iterator[tuple[Given, Thread]]:
        node, scope = thread.node, thread.scope
        if isinstance(node, pi.New):
            listed = node.arguments and [scope[each] for each in node.arguments if scope[each] is not FAILED]
            yield (
                given,
                thread.onward({**scope, node.variable: thread.instance(node.symbol, None if self.alike else listed)}),
            )
        elif isinstance(node, pi.Let):
            for case, value in self.values(node.value, scope, given):
                yield from (
                    (each, thread.onward(inner)) for each, inner in self.matches(node.pattern, value, scope, case)
                )
        elif isinstance(node, pi.If):
            for case, truth in self.tests(node.condition, scope, given):
                yield case, thread.stopped() if truth is None else thread.onward(scope if truth else None)
        elif isinstance(node, pi.Phase):
            yield (
                given,
                thread.onward(scope)._replace(phase=node.number) if node.number >= thread.phase else thread.stopped(),
            )
        elif isinstance(node, pi.Role):
            yield given, thread.onward(scope)
        else:
            raise Undecided(f"the kernel has no case for line {node.position.line}")

    def values(self, expression: pi.Expression, scope: Scope, given: Given) -> Iterator[tuple[Given, Term]]:
        if isinstance(expression, Var):
            yield given, scope[expression]
        elif isinstance(expression, pi.Conditional):
            for case, truth in self.tests(expression.condition, scope, given):
                branch = expression.then if truth else expression.otherwise
                yield from [(case, FAILED)] if truth is None else self.values(branch, scope, case)
        elif isinstance(expression, pi.LetIn):
            for before, value in self.values(expression.value, scope, given):
                for case, inner in self.matches(expression.pattern, value, scope, before):
                    yield from self.values(
                        expression.otherwise if inner is None else expression.then, inner or scope, case
                    )
        elif expression.head is CHOICE:
            yield from self.values(expression.args[self.side], scope, given)
        else:
            for case, args in self.all_values(expression.args, scope, given, expression.head):
                yield from [(case, FAILED)] if args is None else self.applied(expression.head, args, case)

    def all_values(
        self, expressions: Sequence[pi.Expression], scope: Scope, given: Given, head: Symbol = FAIL
    ) -> Iterator[tuple[Given, tuple[Term, ...] | None]]:
        """The values of some arguments, or None once one has failed where `head` does not take a failure."""
        cases: list[tuple[Given, tuple[Term, ...]]] = [(given, ())]
        for at, expression in enumerate(expressions):
            cases = [
                (after, (*done, value)) for case, done in cases for after, value in self.values(expression, scope, case)
            ]
            if not takes_failure(head, at):
                yield from ((case, None) for case, done in cases if done[-1] is FAILED)
                cases = [each for each in cases if each[1][-1] is not FAILED]
        yield from cases

    def tests(self, condition: pi.Expression, scope: Scope, given: Given) -> Iterator[tuple[Given, bool | None]]:
        """Whether a condition is true; None when it fails."""
        for case, value in self.values(condition, scope, given):
            yield from [(case, None)] if value is FAILED else self._compared([value], [TRUE()], (), case)

    def _compared(
        self, patterns: Sequence[Term], terms: Sequence[Term], local: Sequence[Var], given: Given
    ) -> Iterator[tuple[Given, bool]]:
        """The cases in which some values of the `local` variables make the two equal, then that in which none do."""
        cases = list(self.equations.loose.solve(zip(patterns, terms, strict=True), given))
        yield from ((case, True) for case in cases)
        bound = (islice(case.bindings, len(given.bindings), None) for case in cases if case.assumed == given.assumed)
        if not cases or not self.equations.is_faithful:
            yield given, False
        elif not any(map(set(local).issuperset, bound)):
            universal: dict[Var, Term] = {each: any_value(at, each.type) for at, each in enumerate(local)}
            yield given.assuming(DIFFER(bundled(terms), substitute(bundled(patterns), universal))), False

    def matches(
        self, pattern: pi.Pattern, term: Term, scope: Scope, given: Given
    ) -> Iterator[tuple[Given, Scope | None]]:
        """The scope after a pattern has taken a value, or None where it does not."""
        if term is FAILED:
            yield given, {**scope, pattern: term} if isinstance(pattern, Var) and pattern.may_fail else None
        elif isinstance(pattern, Var) and not self.equations.theory.typed:
            yield given, {**scope, pattern: term}
        else:
            for before, inner, shape, local in self.shapes(pattern, scope, given):
                cases = [(before, False)] if shape is FAILED else self._compared([shape], [term], local, before)
                yield from ((case, inner if is_match else None) for case, is_match in cases)

    def shapes(self, pattern: pi.Pattern, scope: Scope, given: Given) -> list[Shape]:
        """A pattern as a term, which may be a failure, with the fresh variables that stand for what it binds."""
        if isinstance(pattern, Var):
            fresh = self.equations.fresh(pattern.name, pattern.type)
            return [(given, {**scope, pattern: fresh}, fresh, (fresh,))]
        if isinstance(pattern, pi.Equals):
            return [(case, scope, value, ()) for case, value in self.values(pattern.value, scope, given)]
        if pattern.head is CHOICE:
            return self.shapes(pattern.fields[self.side], scope, given)
        cases: list[tuple[Given, Scope, tuple[Term, ...], tuple[Var, ...]]] = [(given, scope, (), ())]
        for field in pattern.fields:
            cases = [
                (after, inner, (*done, shape), local + more)
                for case, outer, done, local in cases
                for after, inner, shape, more in self.shapes(field, outer, case)
            ]
        return [
            (case, inner, FAILED if FAILED in done else pattern.head.of(done), local)
            for case, inner, done, local in cases
        ]

    def applied(self, head: Symbol, args: tuple[Term, ...], given: Given) -> Iterator[tuple[Given, Term]]:
        if head.kind is Kind.DESTRUCTOR:
            yield from self._destructed(head, args, given)
        elif head is FAIL:
            yield given, FAILED
        elif head.kind is Kind.PREDICATE:
            yield from ((given.assuming(head.of(args)), TRUE()), (given, FALSE()))
        elif head is EQUAL:
            yield from (
                (case, TRUE() if same else FALSE()) for case, same in self._compared(args[:1], args[1:], (), given)
            )
        elif head is IS_NAT:
            yield from ((given.assuming(NO_MORE(ZERO(), *args)), TRUE()), (given.assuming(NO_NUMBER(*args)), FALSE()))
        elif head is LESS or head is AT_MOST:
            yield given.assuming(NO_MORE(plus(args[0], head is LESS), args[1])), TRUE()
            yield given.assuming(NO_MORE(plus(args[1], head is AT_MOST), args[0])), FALSE()
            yield from ((given.assuming(NO_NUMBER(arg)), FAILED) for arg in args)
        elif head.kind is Kind.BUILT_IN:
            raise Undecided(f"the kernel has no case for {head.name}")
        else:
            yield given, head.of(args)

    def _destructed(self, head: Symbol, args: tuple[Term, ...], given: Given) -> Iterator[tuple[Given, Term]]:
        """Any rule may apply, unless one before the last `otherwise` does. If none applies, the result is a failure."""
        unmatched = given
        for rule in head.rules:
            given = unmatched if rule.otherwise else given
            names = self.equations.renaming([*rule.args, rule.result])
            failed = (
                each for each, arg in zip(rule.args, args, strict=True) if arg is FAILED and isinstance(each, Var)
            )
            names |= {each: FAILED for each in failed if each.may_fail}
            patterns = [substitute(each, names) for each in rule.args]
            if all((each is FAILED) == (arg is FAILED) for each, arg in zip(patterns, args, strict=True)):
                local = [each for each in names.values() if isinstance(each, Var)]
                cases = list(self._compared(patterns, args, local, given))
                yield from ((case, substitute(rule.result, names)) for case, is_match in cases if is_match)
                if cases[-1][1]:
                    return
                unmatched = unmatched.assuming(*cases[-1][0].assumed[len(given.assumed) :])
        yield unmatched, FAILED
