"""What the honest processes make of a run: what they bind, which way their tests go, and which need the laws."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.evidence.explain.naming import is_users
from elench.engine.evidence.explain.written import Coincidence, WrittenEvaluator
from elench.engine.evidence.report.trace import Stepped
from elench.engine.kernel.machine import Step
from elench.engine.kernel.schedule import Thread
from elench.engine.kernel.threads import State, accepting
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.terms.term import TRUE, App, Kind, Substitution, Term, Var, subterms


class Check(NamedTuple):
    """A test, match, binding or output. `bound` and `scope` hold values as written; `scope` includes `bound`."""

    step: Step
    thread: Thread
    node: pi.Process
    passed: bool
    bound: Substitution
    scope: Substitution
    coincidences: tuple[Coincidence, ...]


def checks_of(problem: Problem, attack: Stepped) -> list[Check]:
    observer = _Observer(problem, attack)
    return [check for step in attack.steps if step.state for check in observer.observe(step, step.state)]


def _leaves(term: Term) -> int:
    """The number of a term's leaves. Unlike the size, this does not change when a sum is flattened."""
    counts: dict[Term, int] = {}
    for part in sorted(subterms([term]), key=lambda part: part.size):
        counts[part] = sum(counts[arg] for arg in part.args) or 1 if isinstance(part, App) else 1
    return counts[term]


class _Observer:
    """Watches the steps that the kernel made, and keeps each of their values as it was written."""

    def __init__(self, problem: Problem, attack: Stepped) -> None:
        self.evaluator = WrittenEvaluator(problem)
        self.theory, self.notation = problem.theory, Notation(problem.theory)
        self.scopes: dict[Thread, Substitution] = {(): {}}
        self.written: dict[Term, Term] = {}  # for each handle, recipe and row
        self.chosen: dict[Thread, list[int]] = {}  # which of several matches a thread takes, each time, last first
        for step in reversed(attack.steps):
            if step.action and step.state and step.state.options:
                self.chosen.setdefault(step.thread, []).append(step.action.number)

    def observe(self, step: Step, state: State) -> Iterator[Check]:
        node, action, evaluator = state.node, step.action, self.evaluator
        if state.options:
            return
        state = self._as_written(step.thread, state)
        evaluator.coincidences.clear()
        if isinstance(node, pi.Let):
            value = evaluator.value(node.value, state.environment)
            yield self._match(step, step.thread, state, node.pattern, value)
        elif isinstance(node, pi.If):
            passed = evaluator.equal(evaluator.value(node.condition, state.environment), TRUE())
            yield Check(step, step.thread, node, passed, {}, dict(state.environment), tuple(evaluator.coincidences))
        elif isinstance(node, pi.Output):
            message = evaluator.value(node.message, state.environment)
            normal = self.theory.normal(message)
            evaluator.coincidences.clear()
            evaluator.equate(message, normal)
            yield Check(step, step.thread, node, True, {}, dict(state.environment), tuple(evaluator.coincidences))
            # What cancels is told here, and not again at each test.
            message = normal if _leaves(normal) < _leaves(message) else message
            if step.heard:
                self.written[step.heard] = message
            if action and step.receiver and isinstance(receiving := step.receiver.node, pi.Input):
                evaluator.coincidences.clear()
                partner = action.partners[0]
                yield self._match(step, partner, self._as_written(partner, step.receiver), receiving.pattern, message)
        elif isinstance(node, pi.Input) and action:
            message = self._computed(action.recipes[1])
            evaluator.coincidences.clear()
            yield self._match(step, step.thread, state, node.pattern, message)
        elif isinstance(node, pi.Insert) and step.message:
            self.written[step.message] = evaluator.value(node.entry, state.environment)
        elif isinstance(node, pi.Get) and step.message:
            yield self._match(step, step.thread, state, node.pattern, self.written[step.message])

    def _as_written(self, thread: Thread, state: State) -> State:
        known = next(thread[:end] for end in range(len(thread), -1, -1) if thread[:end] in self.scopes)
        return state._replace(environment=self.evaluator.agreeing(self.scopes[known], state.environment))

    def _match(self, step: Step, thread: Thread, state: State, pattern: pi.Pattern, value: Term) -> Check:
        evaluator = self.evaluator
        normal = state._replace(environment=evaluator.normals(state.environment))
        following = accepting(evaluator.kernel, normal, self.theory.normal(value))
        if following is None:
            return Check(step, thread, state.node, False, {}, dict(state.environment), ())
        if following.options and self.chosen.get(thread):
            following = following.choices()[self.chosen[thread].pop()]
        scope = self.scopes[thread] = evaluator.bound(pattern, value, state.environment, following.environment)
        if isinstance(state.node, pi.Get):
            evaluator.value(state.node.condition, scope)  # for its coincidences
        bound: dict[Var, Term] = {each: scope[each] for each in pi.bound_by(pattern) if is_users(each)}
        return Check(step, thread, state.node, True, bound, scope, tuple(evaluator.coincidences))

    def _computed(self, recipe: Term) -> Term:
        if recipe not in self.written:
            assert isinstance(recipe, App)
            value = self.evaluator.apply(recipe.head, tuple([self._computed(arg) for arg in recipe.args]))
            if recipe.head.kind is Kind.CONSTRUCTOR and recipe.head in self.theory.interpreted:
                # The equations that the attacker uses are told in the construction, and not again at each test.
                normal = self.theory.normal(value)
                is_arithmetic = recipe.head in self.theory.sums or self.notation.heads(recipe)
                value = normal if is_arithmetic or normal.size < value.size else value
            self.written[recipe] = value
        return self.written[recipe]
