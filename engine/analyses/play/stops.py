"""Why a thread has stopped short of its end: the test that it failed, and the values that were compared there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from elench.engine.analyses.play.state import Place
from elench.engine.kernel.evaluate import FAILED, Environment, Evaluator
from elench.engine.kernel.threads import State, accepting, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.roles import is_idle, main_branch
from elench.engine.source import Position
from elench.engine.terms.term import BOOL, App, Symbol, Term, Var


class Stop(NamedTuple):
    position: Position
    summary: str
    details: tuple[str, ...]


class _Witness(Evaluator):
    """An evaluator that puts into words each comparison and each destructor that goes wrong."""

    def __init__(self, problem: Problem, text: Callable[[Term], str]) -> None:
        super().__init__(problem)
        self.text, self.said = text, list[tuple[str, ...]]()

    def apply(self, head: Symbol, args: tuple[Term, ...]) -> Term:
        if (value := super().apply(head, args)) is FAILED and head.rules and FAILED not in args:
            self.said.append((f"No rule of {head.name} applies to", *(f"  {self.text(each)}" for each in args)))
        return value

    def equal(self, left: Term, right: Term) -> bool:
        if left is not right and FAILED not in (left, right) and (left.type, right.type) != (BOOL, BOOL):
            self.said.append(("These two differ:", f"  {self.text(left)}", f"  {self.text(right)}"))
        return super().equal(left, right)

    def matches(self, pattern: pi.Pattern, value: Term, environment: Environment) -> Iterator[Environment]:
        if isinstance(value, App) and value is not FAILED:
            if isinstance(pattern, pi.Destructure) and value.head is not pattern.head:
                shape = f"made by {pattern.head.name}" if pattern.head.name else f"a tuple of {pattern.head.arity}"
                self.said.append((f"{self.text(value)} is not {shape}.",))
            elif isinstance(pattern, Var) and not self.theory.admits(pattern, value):
                self.said.append((f"{self.text(value)} is not of type {pattern.type}.",))
        return super().matches(pattern, value, environment)


def stop_of(problem: Problem, place: Place, text: Callable[[Term], str]) -> Stop | None:
    """None for a thread that can go on, or that has come to its end on its main path."""
    witness, node = _Witness(problem, text), place.state.node

    def stop(state: State, summary: str) -> Stop:
        return Stop(state.node.position, summary, witness.said[-1] if witness.said else ())

    if not is_idle(node):
        is_failing = not place.state.options and operands(witness, place.state) is None
        return stop(place.state, "a term fails") if is_failing else None
    for step in reversed(place.machine.steps):
        is_receiver = step.action is not None and step.receiver is not None and step.action.partners[0] == place.thread
        state = step.receiver if is_receiver else step.state if step.thread == place.thread else None
        if state is None or state.options or is_idle(state.node):
            continue
        witness.said.clear()
        if isinstance(state.node, pi.Input):
            is_taken = step.message is not None and accepting(witness, state, step.message)
            return None if is_taken else stop(state, "the message does not match the pattern")
        if step.action:
            is_lacking = isinstance(state.node, pi.Get) and not step.message and not is_idle(state.node.then)
            return stop(state, "no row of the table fits") if is_lacking else None
        if (onward := silent(witness, state)) and onward.node is not main_branch(state.node):
            is_failed = onward.node is not pi.continuations(state.node)[0]
            noun = "test" if isinstance(state.node, pi.If) else "match"
            return stop(state, f"the {noun} {'fails' if is_failed else 'holds, and that branch is empty'}")
    return None
