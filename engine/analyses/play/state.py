"""A run that is being played: the kernel's machine after some actions, or a machine for each of two worlds.

A state never changes, and a move gives a new one. Two worlds make the same actions with the same recipes. When only
one of them can make an action, the other is left behind, and the run goes on in the first alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Action, Rejected, Schedule, Thread, is_own_name, is_public_term, own_name
from elench.engine.kernel.threads import State, operands
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Equivalence, RealOrRandom, StrongSecrecy
from elench.engine.language.model.sides import diff_patterns, projected, sides_of
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.provers.planning.roles import is_idle
from elench.engine.provers.planning.worlds import plain_values
from elench.engine.terms.term import App, Term, subterms

FIRST_OWN = 5000  # the number of the first name that the player makes up


class Stage(NamedTuple):
    """What is played: the model's process, or the two worlds of the `compared` query with their secrets' `values`."""

    problem: Problem
    compared: int | None = None
    values: tuple[Term, ...] = ()

    def judges(self, query: int) -> bool:
        """Whether a query speaks of this process."""
        its = stage_for(self.problem, query)
        return its.compared == self.compared and its.problem.model is self.problem.model

    def machines(self) -> dict[int, Machine]:
        if self.compared is None:
            return {0: Machine(self.problem)}
        model, machines = self.problem.model, {}
        processes, secrets = sides_of(model, model.queries[self.compared].claim)
        for side in (0,) if diff_patterns(processes[0]) else (0, 1):  # with those, the second is no process of its own
            scope = {each.variable: self.values[side * len(secrets) + at] for at, each in enumerate(secrets)}
            machines[side] = Machine(self.problem._replace(definite=True), projected(processes[side], side, scope))
        return machines


def stage_for(problem: Problem, query: int | None) -> Stage:
    if query is None:
        return Stage(problem)
    asked = problem.model.queries[query]
    if not isinstance(asked.claim, Equivalence | StrongSecrecy | RealOrRandom):
        return Stage(problem.seen_by(asked))
    first, second = plain_values(problem, asked.claim)
    return Stage(problem, query, (*first, *second))


class Place(NamedTuple):
    """A thread of one world, at a visible node, at a replication or at its end."""

    thread: Thread
    state: State
    machine: Machine


@dataclass(frozen=True, eq=False)
class Play:
    """`worlds` has the machines that have made every action, by side. `left_behind` says why another has not."""

    stage: Stage
    worlds: dict[int, Machine]
    schedule: Schedule = ()
    sessions: tuple[Thread, ...] = ()  # the copies that have been started
    left_behind: str = ""
    earlier: Play | None = None  # the last state of the phase before

    @property
    def side(self) -> int:
        return min(self.worlds)

    @property
    def machine(self) -> Machine:
        return self.worlds[self.side]

    @cached_property
    def knowledge(self) -> Knowledge:
        return knowledge_of(self.stage.problem, self.machine)

    def channel_recipe(self, place: Place, channel: Term) -> Term | None:
        if is_public_term(channel):
            return channel
        is_first = place.machine is self.machine
        return (self.knowledge if is_first else knowledge_of(self.stage.problem, place.machine)).recipe(channel)

    def places_in(self, machine: Machine, thread: Thread = ()) -> Iterator[Place]:
        state = machine.state(thread)
        if isinstance(state.node, pi.Parallel) and not state.options:
            for number in range(len(state.node.branches)):
                yield from self.places_in(machine, (*thread, number))
            return
        if isinstance(state.node, pi.Replicate) and not state.options:
            for session in (each for each in self.sessions if each[:-1] == thread):
                yield from self.places_in(machine, session)
        yield Place(thread, state, machine)

    @cached_property
    def places(self) -> dict[Thread, Place]:
        """Each thread as it is in the first world, unless only the second has something left for it to do."""
        found: dict[Thread, Place] = {}
        for place in (each for machine in self.worlds.values() for each in self.places_in(machine)):
            if place.thread not in found or (is_idle(found[place.thread].state.node) > is_idle(place.state.node)):
                found[place.thread] = place
        return found

    def next_copy(self, replication: Thread) -> int:
        return 1 + max((each[-1] for each in self.sessions if each[:-1] == replication), default=0)

    def starting(self, session: Thread) -> Play:
        worlds = {side: _forked(each) for side, each in self.worlds.items()}
        return replace(self, worlds=worlds, sessions=(*self.sessions, session))._settled()

    def after(self, action: Action) -> Play:
        """Raises `Rejected` if no world can make the action."""
        return self._performed(action)._settled()

    def _performed(self, action: Action) -> Play:
        worlds, refusals = {}, []
        for side, machine in self.worlds.items():
            try:
                (fork := _forked(machine)).perform(action)
            except Rejected as refusal:
                refusals.append(refusal)
            else:
                worlds[side] = fork
        if not worlds:
            raise refusals[0]
        why, earlier = str(refusals[0]) if refusals else self.left_behind, self if action.kind == "phase" else None
        return Play(self.stage, worlds, (*self.schedule, action), self.sessions, why, earlier or self.earlier)

    def _settled(self) -> Play:
        """After every silent step, and every event that only a query has added to the process."""
        for thread, state, machine in self.places.values():
            if isinstance(state.node, pi.Event) and state.node.event.head.hidden and not state.options:
                if machine.is_due(state) and operands(machine.evaluator, state):
                    return self.after(Action("event", thread))
        return self


def opening(stage: Stage) -> Play:
    return Play(stage, stage.machines())._settled()


def knowledge_of(problem: Problem, machine: Machine) -> Knowledge:
    knowledge = Knowledge(problem)
    for handle, message in machine.heard.items():
        knowledge.hear(message, handle)
    return knowledge


def following(play: Play, actions: Schedule, made: Schedule = ()) -> Iterator[tuple[Action, Play]]:
    """The state after each action of a schedule. Sessions start as they are needed.

    The schedule has the events that a state raises by itself, which are passed over. It has those in `made` too.
    """
    ahead = Counter(each.thread for each in made)
    for action in _with_new_names(play, [each for each in actions if each.kind not in ("side", "test")]):
        length = len(play.schedule)
        for thread in (action.thread, *action.partners):
            for depth in range(len(thread)):
                parent = play.places.get(thread[:depth])
                if parent and isinstance(parent.state.node, pi.Replicate) and thread[: depth + 1] not in play.sessions:
                    play = play.starting(thread[: depth + 1])
        ahead.update(each.thread for each in play.schedule[length:])
        if action.kind == "event" and ahead[action.thread]:
            ahead[action.thread] -= 1
            continue
        length, play = len(play.schedule), play.after(action)
        ahead.update(each.thread for each in play.schedule[length + 1 :])
        yield action, play


def _with_new_names(play: Play, actions: list[Action]) -> Iterator[Action]:
    """The actions with the attacker's new names renumbered. Each search counts from 0, and would use them again."""

    def own_in(some: list[Action]) -> list[Term]:
        return [*filter(is_own_name, subterms(term for each in some for term in (*each.recipes, *each.values)))]

    old = own_in([Action("side", values=play.stage.values), *play.schedule])
    taken = {each.head.name for each in old if isinstance(each, App)}
    numbers = (each for each in count(FIRST_OWN) if own_name(each, None).head.name not in taken)
    names: dict[Term, Term] = {each: own_name(next(numbers), each.type) for each in own_in(actions) if each not in old}
    for action in actions:
        recipes, values = (tuple([replaced(each, names) for each in its]) for its in (action.recipes, action.values))
        yield action._replace(recipes=recipes, values=values)


def replaced(recipe: Term, images: dict[Term, Term]) -> Term:
    """The recipe with some parts replaced. `images` gains the other parts."""
    if recipe not in images:
        assert isinstance(recipe, App)
        images[recipe] = recipe.head.of(tuple([replaced(each, images) for each in recipe.args]))
    return images[recipe]


def _forked(machine: Machine) -> Machine:
    fork = copy(machine)
    fork.threads, fork.heard = dict(machine.threads), dict(machine.heard)
    fork.rows, fork.steps = list(machine.rows), list(machine.steps)
    return fork
