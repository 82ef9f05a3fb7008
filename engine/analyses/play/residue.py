"""What is left of a run, as a model of its own, so that a search can start from the middle.

Its process first repeats the past in one thread: it sends what was heard, raises the events, inserts the rows and
enters the phases. It then forks into the threads that remain, with their variables replaced by their values. A run of
that process has the same handles and rows, so it continues the original once its threads are renamed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from elench.engine.analyses.play.state import Place, Play
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Schedule, Thread, is_own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Query
from elench.engine.language.model.sides import TEST_CHANNEL, expression_of, rewritten
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Finding, Job
from elench.engine.provers.planning.roles import is_idle
from elench.engine.terms.term import App, Kind, Symbol, Var, subterms


class Residue:
    """Of one world, with the threads at `places`, or else all that can still act."""

    def __init__(self, play: Play, machine: Machine, places: Sequence[Place] | None = None) -> None:
        self.play, self.machine = play, machine
        places = list(play.places_in(machine)) if places is None else places
        self.places = [each for each in places if _can_act(each)]
        at = machine.root.position
        self.process: pi.Process = pi.Parallel(at, tuple(map(self._thread, self.places)))
        for step in reversed(machine.steps):
            kind = step.action.kind if step.action else ""
            if kind == "phase":
                self.process = pi.Phase(at, step.phase, self.process)
            elif step.message and (step.heard or kind in ("event", "insert")):
                value = expression_of(step.message)
                assert isinstance(value, pi.Apply)
                if step.heard:
                    self.process = pi.Output(at, pi.Apply(TEST_CHANNEL), value, self.process)
                else:
                    self.process = (pi.Event if kind == "event" else pi.Insert)(at, value, self.process)

    def _thread(self, place: Place) -> pi.Process:
        state = place.state

        def closed(part: Any) -> Any:
            if isinstance(part, Var) and part in state.environment:
                return expression_of(state.environment[part])
            if isinstance(part, pi.New):  # its sessions count from 1 again, and must not repeat the names of the past
                old, tag = part.symbol, f"{part.symbol.tag} {place.thread}"
                symbol = Symbol(old.name, Kind.FRESH, old.argument_types, old.type, private=True, tag=tag)
                return replace(part, symbol=symbol, arguments=None)
            return part

        node: pi.Process = rewritten(state.node, closed)
        return pi.Phase(node.position, state.phase, node) if state.phase > self.machine.phase else node

    def problem(self, queries: Sequence[Query], *more: Symbol) -> Problem:
        """With these queries alone, and perhaps some `more` symbols."""
        problem = self.play.stage.problem
        recipes = [recipe for action in self.play.schedule for recipe in action.recipes]
        parts = subterms([*recipes, *self.play.stage.values])
        own = [each.head for each in parts if isinstance(each, App) and is_own_name(each)]
        symbols = tuple(dict.fromkeys([*problem.model.symbols, TEST_CHANNEL, *own, *more]))
        model = replace(problem.model, symbols=symbols, process=self.process, queries=tuple(queries))
        return problem._replace(model=model)

    def continuation(self, schedule: Schedule) -> Schedule:
        """The actions of a run of the residue that come after the past, as the original threads make them."""
        actions = []
        for action in schedule:
            is_past = action.kind in ("send", "event", "insert") and not action.thread
            if not is_past and not (action.kind == "phase" and action.number <= self.machine.phase):
                partners = tuple(map(self._original, action.partners))
                actions.append(action._replace(thread=self._original(action.thread), partners=partners))
        return tuple(actions)

    def _original(self, thread: Thread) -> Thread:
        if not thread:
            return thread
        place, rest = self.places[thread[0]], list(thread[1:])
        if isinstance(place.state.node, pi.Replicate):
            rest[0] += self.play.next_copy(place.thread) - 1
        return *place.thread, *rest


def _can_act(place: Place) -> bool:
    return not (place.state.options or is_idle(place.state.node)) and place.state.phase >= place.machine.phase


def searched(problem: Problem, seconds: float, wanted: Callable[[int], bool] = lambda query: True) -> Iterator[Finding]:
    """The findings of `asp` on every query."""
    from elench.engine.provers.asp.search import search  # it loads clingo

    return search(Job(problem, tuple(range(len(problem.model.queries))), None, monotonic() + seconds, wanted))
