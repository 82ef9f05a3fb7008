"""Carry out a plan: find an order and recipes that make its moves a run, and let the kernel judge the result.

A move that is possible stays possible within its phase, apart from the else branch of a `get`, so moves are made
greedily. Where a match is ambiguous, each option is tried in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import Attack, replay
from elench.engine.kernel.schedule import NOTHING, Action, Rejected, Schedule, Thread
from elench.engine.kernel.threads import State, operands
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.terms.term import App, Term, Undecided

ATTEMPTS = 64  # combinations of ambiguous matches
TRIMMING = 4000  # small moves that may be made again while looking for those that an attack can do without
SPARE_COPY = 1000  # copies from here on are the planner's own


@dataclass(eq=False)
class Move:
    """A thread passes a visible node; with no node, the attacker deduces the `values`: a message, or also a channel.

    `values` holds the message of an input, the row of a `get`, or the values of a `suchthat`; it is None for an else
    branch, and empty when any will do. `after` lists the moves that must come first, and `sender` the output that an
    input takes, if that is known.
    """

    thread: Thread
    node: pi.Process | None
    phase: int
    values: tuple[Term, ...] | None = ()
    after: list[Move] = field(default_factory=list)
    sender: Move | None = None


@dataclass
class Plan:
    """The moves of a run, and some `spare` ones to add if those do not make an attack."""

    moves: list[Move]
    hints: list[App] = field(default_factory=list)
    spare: list[Move] = field(default_factory=list)


def realise(problem: Problem, query: Query, plan: Plan) -> Attack:
    """The attack that the plan describes, less the moves that it can do without. Raises `Rejected` if there is none."""
    try:
        attack = _attack(problem, query, plan)
    except Rejected as refusal:
        with suppress(Rejected):
            if plan.spare:
                return realise(problem, query, Plan(plan.moves + plan.spare, plan.hints))
        raise refusal
    moves = plan.moves
    budget = TRIMMING
    cost = sum(1 + min(sum(value.size for value in move.values or ()) // 20, 50) for move in moves)
    for move in reversed(plan.moves):
        needed = any(move in other.after and move.node and other.node for other in moves if _follows(other, move))
        if not needed and move.node and (budget := budget - cost) > 0:
            fewer = [other for other in moves if other is not move]
            try:
                attack, moves = _attack(problem, query, Plan(fewer, plan.hints)), fewer
            except Rejected:
                continue
    return attack


def _follows(later: Move, earlier: Move) -> bool:
    return later.thread[: len(earlier.thread)] == earlier.thread


def _attack(problem: Problem, query: Query, plan: Plan) -> Attack:
    refusal = Rejected("the plan has no schedule")
    for schedule in schedules(problem, plan):
        try:
            return replay(problem, query, schedule)
        except Rejected as rejected:
            refusal = rejected
    raise refusal


def schedules(problem: Problem, plan: Plan, start: Callable[[], Machine] | None = None) -> Iterator[Schedule]:
    """The schedules that carry out a plan. With none, raises `Rejected` with the first move that was not made."""
    picks: list[int] = []
    refusal: Rejected | None = None
    found = False
    for _ in range(ATTEMPTS):
        director = Director(problem, plan, picks, start() if start else Machine(problem))
        try:
            schedule = director.schedule()
        except (Rejected, Undecided) as rejected:
            refusal = refusal or Rejected(str(rejected))
        else:
            found = True
            yield schedule
        made = director.choices
        while made and made[-1][0] + 1 == made[-1][1]:
            made.pop()
        if not made:
            break
        picks = [pick for pick, _ in made[:-1]] + [made[-1][0] + 1]
    if refusal and not found:
        raise refusal


class Director:
    """Makes the moves of a plan on a machine. `pending` has those that are yet to be made."""

    def __init__(self, problem: Problem, plan: Plan, picks: Sequence[int], machine: Machine) -> None:
        self.machine = machine
        self.knowledge = Knowledge(problem, plan.hints)
        self.pending = dict.fromkeys(plan.moves)
        self._misses = any(move.values is None for move in plan.moves)
        self.picks = picks
        self.choices: list[tuple[int, int]] = []  # the option taken, and how many there were
        self.actions: list[Action] = []
        self.obstacle = ""

    def schedule(self) -> Schedule:
        while self.pending:
            phase = min(move.phase for move in self.pending)
            if phase > self.machine.phase:
                self._perform(Action("phase", number=phase))
            ready = [move for move in self.pending if move.phase <= phase and self._is_ready(move)]
            # A new row could close the else branch of a `get`, now or further on.
            ready.sort(key=lambda move: (move.values is not None, self._misses and isinstance(move.node, pi.Insert)))
            self.obstacle = ""
            if not any(map(self._make, ready)):
                awaited = {move.sender for move in self.pending}
                if not any(map(self._unblock, sorted(ready, key=awaited.__contains__))):
                    raise Rejected(self.obstacle or "the moves wait for each other")
        return tuple(self.actions)

    def _is_ready(self, move: Move) -> bool:
        return self.pending.keys().isdisjoint(move.after)

    def _perform(self, action: Action) -> None:
        self.machine.perform(action)
        self.actions.append(action)
        step = self.machine.steps[-1]
        if step.heard and step.message:
            self.knowledge.hear(step.message, step.heard)

    def _state(self, thread: Thread) -> State:
        for length in range(len(thread) + 1):
            while (state := self.machine.state(thread[:length])).options:
                pick = self.picks[len(self.choices)] if len(self.choices) < len(self.picks) else 0
                self.choices.append((pick, len(state.options)))
                self._perform(Action("choose", thread[:length], number=pick))
        return state

    def _arrived(self, move: Move) -> State:
        state = self._state(move.thread)
        assert move.node
        if state.node is not move.node:
            last = next(
                step.state for step in reversed(self.machine.steps) if step.thread == move.thread and step.state
            )
            raise Rejected(
                f"the process does not reach line {move.node.position.line}: "
                f"it turns away at line {last.node.position.line}"
            )
        return state

    def _make(self, move: Move) -> bool:
        found = self._action(move)
        if found:
            self._perform(found[0])
            for done in [move, *found[1]]:
                del self.pending[done]
        return bool(found)

    def _recipe(self, message: Term, move: Move) -> Term | None:
        recipe = self.knowledge.recipe(message)
        if recipe is None and not self.obstacle:
            place = f" for line {move.node.position.line}" if move.node else ""
            self.obstacle = f"the attacker cannot compute {show(message)}{place}"
        return recipe

    def _action(self, move: Move) -> tuple[Action, list[Move]] | None:
        """The action that makes a move now, with the other moves that it makes too."""
        node, thread = move.node, move.thread
        if node is None:
            assert move.values
            recipes = tuple(filter(None, (self._recipe(each, move) for each in move.values)))
            return (Action("deduce", recipes=recipes), []) if len(recipes) == len(move.values) else None
        state = self._arrived(move)
        if isinstance(node, pi.Output):
            return self._output(move, node, state)
        if isinstance(node, pi.Input):
            if move.sender in self.pending or self.machine.model.passive or not move.values:
                return None
            channel, message = (self._recipe(each, move) for each in (*self.machine.operands(state), move.values[0]))
            return None if channel is None or message is None else (Action("receive", thread, (channel, message)), [])
        if isinstance(node, pi.Get):
            if move.values is None:
                return Action("get", thread, number=NOTHING), []
            rows = self.machine.rows
            return (Action("get", thread, number=rows.index(move.values[0])), []) if move.values[0] in rows else None
        if isinstance(node, pi.SuchThat):
            return Action("choose", thread, number=NOTHING if move.values is None else 0, values=move.values or ()), []
        if isinstance(node, pi.Sync):
            return self._barrier(move, node)
        return Action("event" if isinstance(node, pi.Event) else "insert", thread), []

    def _output(self, move: Move, node: pi.Output, state: State) -> tuple[Action, list[Move]] | None:
        channel, message = self.machine.operands(state)
        recipe = self.knowledge.recipe(channel)
        named = [other for other in self.pending if other.sender is move]
        if recipe is not None and not named and not self.machine.model.passive:
            return Action("send", move.thread, (recipe,)), []
        takers = named or [other for other in self.pending if other.values == (message,) and other.sender is None]
        for other in takers:
            if isinstance(other.node, pi.Input) and other.phase == move.phase and self._is_ready(other):
                if self.machine.operands(self._arrived(other)) == [channel]:
                    return Action("pass", move.thread, () if recipe is None else (recipe,), (other.thread,)), [other]
        self.obstacle = self.obstacle or f"nobody receives the output on line {node.position.line}"
        return None

    def _barrier(self, move: Move, node: pi.Sync) -> tuple[Action, list[Move]] | None:
        group = [m for m in self.pending if isinstance(m.node, pi.Sync) and m.node.number == node.number]
        is_first = not any(isinstance(m.node, pi.Sync) and m.node.number < node.number for m in self.pending)
        if not is_first or not all(map(self._is_ready, group)):
            return None
        for member in group:
            self._arrived(member)
        return Action("sync", partners=tuple(m.thread for m in group)), [m for m in group if m is not move]

    def _unblock(self, move: Move) -> bool:
        """As a last resort, let the attacker or any idle process take an output that the plan has no receiver for."""
        if not isinstance(move.node, pi.Output):
            return False
        channel = self.machine.operands(self._arrived(move))[0]
        if (recipe := self.knowledge.recipe(channel)) is not None:
            self._perform(Action("send", move.thread, (recipe,)))
        elif receiver := next(self._listeners((), channel), None):
            self._perform(Action("pass", move.thread, partners=(receiver,)))
        else:
            return False
        del self.pending[move]
        return True

    def _listeners(self, thread: Thread, channel: Term) -> Iterator[Thread]:
        state = self.machine.state(thread)
        node = state.node
        if state.options:
            return
        if isinstance(node, pi.Parallel | pi.Replicate):
            if isinstance(node, pi.Parallel):
                numbers = list(range(len(node.branches)))
            else:
                numbers = [each[-1] for each in self.machine.threads if each and each[:-1] == thread]
                numbers.append(SPARE_COPY + len(self.actions))
            for number in numbers:
                yield from self._listeners((*thread, number), channel)
        elif isinstance(node, pi.Input) and state.phase == self.machine.phase:
            planned = any(move.thread[: len(thread)] == thread for move in self.pending if move.node)
            if not planned and operands(self.machine.evaluator, state) == [channel]:
                yield thread
