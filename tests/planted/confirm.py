"""From a draft to a schedule that the kernel accepts as an attack."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from elench.engine.kernel.following import is_public_term
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import NOTHING, Action, Rejected, handle
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Correspondence, Equivalence, StrongSecrecy, Unsupported, WeakSecrecy
from elench.engine.language.model.sides import diff_patterns, projected, sides_of
from elench.engine.language.problem import Problem
from elench.engine.source import InputError
from elench.engine.terms.term import Undecided
from tests.planted.algebra import Algebra, problem_of
from tests.planted.barriers import encoded, erased, has_barriers
from tests.planted.draft import UNHEARD, A, Draft
from tests.planted.printing import printed

REFUSALS = (Rejected, Undecided, InputError)
GUESS, OFFER = "#guess", "#offer"  # the handles of a weak secret, and of a value that may be random


class Planted(NamedTuple):
    """A model, and a schedule that violates each of the `queries`, which index those of the problem.

    A privacy query `needs` conditions: it counts as proved if one query of each tuple is.
    """

    text: str
    problem: Problem
    queries: tuple
    schedule: tuple
    draft: Draft
    needs: tuple = ()


class Stage:
    """Performs the moves of a draft on the kernel's machine, and notes the actions that they stand for."""

    def __init__(self, problem, process, lines):
        self.machine, self.algebra = Machine(problem, process), Algebra(problem)
        self.actions, self.handles, self.rows, self.paths = [], {}, {}, {}
        self.lines, self.disclosed = lines, {}  # the handle that a step has given away in a thread
        self._chart(process, (), lines, set())

    def _chart(self, node, path, lines, seen):
        """A path has the number of a branch, or a tuple with the id of a `!`."""
        if node in seen:
            return
        seen.add(node)
        step = lines.get(node.position.line)
        if not isinstance(node, pi.Nil | pi.Parallel | pi.Replicate | pi.Role):
            self.paths[step] = path  # under keyCompromise, the last is the session that is not compromised
        for at, each in enumerate(pi.continuations(node)):
            turn = [at] if isinstance(node, pi.Parallel) else [(step,)] if isinstance(node, pi.Replicate) else []
            self._chart(each, (*path, *turn), lines, seen)

    def _thread(self, place):
        copies = dict(place.copies)
        return tuple(copies.get(each[0], 1) if isinstance(each, tuple) else each for each in self.paths[place.step])

    def _act(self, action):
        self.machine.perform(action)
        self.actions.append(action)

    def _settle(self, thread):
        """Take the steps that a query has added to the process."""
        for part in (thread[:at] for at in range(len(thread) + 1)):
            while self.machine.is_due(state := self.machine.state(part)):
                node = state.node
                if isinstance(node, pi.Event) and node.event.head.hidden:
                    self._act(Action("event", part))
                elif isinstance(node, pi.Output) and isinstance(node.channel, pi.Apply) and node.channel.head.hidden:
                    self._act(Action("send", part, (node.channel.head(),)))
                    self.handles.setdefault(OFFER, handle(len(self.machine.heard)))
                    self.disclosed[self.lines.get(node.position.line), part] = handle(len(self.machine.heard))
                else:
                    break

    def recipe(self, expr):
        """A message that an edit has removed becomes a constant."""
        return self.algebra.term(
            expr.mapped(lambda p: A if p.head[:1] == "#" and p.head not in self.handles else p), self.handles
        )

    def play(self, moves):
        for move in moves:
            places = [each for each in move.places if each.step in self.paths]
            if move.kind == "test" or (move.places and len(places) < (1 if move.kind == "sync" else len(move.places))):
                continue
            threads = [self._thread(each) for each in places]
            for thread in threads:
                self._settle(thread)
            if move.kind == "deduce":
                with suppress(Rejected):
                    self._act(Action("deduce", recipes=tuple(map(self.recipe, move.recipes))))
            elif move.kind == "send" and (place := (places[0].step, threads[0])) in self.disclosed:
                self.handles[f"#{move.id}"] = self.disclosed[place]
            elif move.kind != "silent":
                self._move(move, threads)
            for thread in threads:
                self._settle(thread)
        return self

    def _move(self, move, threads):
        if move.kind == "sync":
            action = Action("sync", partners=tuple(threads))
        elif move.kind == "choose":
            scope = {each.name: value for each, value in self.machine.state(threads[0]).environment.items()}
            values = tuple(self.algebra.value(each, scope) for each in move.recipes)
            action = Action("choose", threads[0], number=move.number, values=values)
        else:
            number = self.rows.get(move.number, NOTHING) if move.kind == "get" else move.number
            number = 0 if move.kind == "pass" else number
            recipes = tuple(map(self.recipe, move.recipes))
            action = Action(move.kind, threads[0] if threads else (), recipes, tuple(threads[1:]), number)
        self._act(action)
        # An edit may have made the channel public. The axioms would then not hold of this run.
        is_private = move.kind == "pass" and not move.recipes and move.number != UNHEARD
        if is_private and is_public_term(self.machine.steps[-1].channel):
            raise Rejected("the attacker does not hear a message on a public channel")
        if move.kind == "insert":
            self.rows[move.id] = len(self.machine.rows) - 1
        if heard := self.machine.steps[-1].heard:
            self.handles[f"#{move.id}"] = heard


def staged(draft):
    """The problem of a draft with one world, and the stage on which its run has been played."""
    text, lines = printed(draft)
    problem = problem_of(text, bool(draft.weakened))
    problem = problem.seen_by(problem.model.queries[-1]) if problem.model.queries else problem
    return problem, Stage(problem, problem.model.process, lines).play(draft.moves)


def confirmed(draft):
    """Raises one of the `REFUSALS` unless the run violates some query."""
    text, lines = printed(draft)
    problem = problem_of(text, bool(draft.weakened))
    queries = problem.model.queries
    if not queries or any(type(each.claim) is Unsupported for each in queries):
        raise Rejected("the model has no query, or one that is not supported")
    if not isinstance(queries[-1].claim, Correspondence):
        return Planted(text, problem, (len(queries) - 1,), _distinguishing(draft, problem, lines), draft)
    problem = problem.seen_by(queries[-1])
    schedule, violated = tuple(Stage(problem, problem.model.process, lines).play(draft.moves).actions), []
    for at, query in enumerate(queries):
        try:
            replay(problem, query, schedule)
            violated.append(at)
        except Rejected:
            if not violated and query is queries[-1]:
                raise
    return Planted(text, problem, tuple(violated), schedule, draft)


def _distinguishing(draft, problem, lines):
    query, side = problem.model.queries[-1], draft.side
    sides = sides_of(problem.model, query.claim)
    values = (
        [Algebra(problem).value(each, {}) for each in draft.values] if isinstance(query.claim, StrongSecrecy) else []
    )
    scope = {each.variable: values[0] for each in sides.secrets}
    stage = Stage(problem, projected(sides.processes[side], side, scope), lines)
    stage.play(each for each in draft.moves if each.kind != "deduce")
    stage.handles[GUESS] = (
        handle(len(stage.machine.heard) + 1) if isinstance(query.claim, WeakSecrecy) else stage.recipe(A)
    )
    tests = [
        Action("test", recipes=tuple(map(stage.recipe, each.recipes))) for each in draft.moves if each.kind == "test"
    ]
    schedule = (Action("side", number=side, values=tuple(values[:: -1 if side else 1])), *stage.actions, *tests)
    is_followed = not isinstance(query.claim, WeakSecrecy) and not diff_patterns(sides.processes[0])
    if is_followed and has_barriers(sides.processes[1 - side]):
        other = projected(sides.processes[1 - side], 1 - side, {each.variable: values[1] for each in sides.secrets})
        _replay_past_barriers(problem, query, stage.machine.root, other, (Action("side"), *schedule[1:]))
    else:
        replay(problem, query, schedule)
    return schedule


def _replay_past_barriers(problem, query, own, other, schedule):
    try:
        replay(problem, replace(query, claim=Equivalence(erased(other), process=own)), schedule)
    except Rejected:
        replay(problem, replace(query, claim=Equivalence(encoded(other), process=own)), schedule)
