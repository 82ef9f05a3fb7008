"""The machine that runs all the threads of a process against the attacker, one scheduled action at a time.

A thread's silent steps (`new`, tests, `|`, `!`, reaching a `phase`) have no effect on any other thread, so they are
made only when an action needs the thread. Output is synchronous: it waits for a receiver, or for an attacker who can
compute the channel. A thread acts only while the phase that it has reached is the current one.
"""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from elench.engine.kernel.evaluate import FAILED, Evaluator
from elench.engine.kernel.schedule import (
    NOTHING,
    Action,
    Rejected,
    Thread,
    fresh_name,
    handle,
    is_public_term,
)
from elench.engine.kernel.threads import State, accepting, choosing, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.terms.term import CHOICE, App, Kind, Term, Var, subterms

Node = TypeVar("Node", bound=pi.Process)


class Step(NamedTuple):
    """Something that happened. `state` is the thread's just before; `action` is None for a silent step.

    `message` is what was sent, received, raised, stored, read or deduced. `heard` is the attacker's handle for it.
    """

    action: Action | None
    thread: Thread
    state: State | None
    phase: int
    channel: Term | None = None
    message: Term | None = None
    heard: App | None = None
    receiver: State | None = None


class Machine:
    def __init__(self, problem: Problem, process: pi.Process | None = None, side: int = 0) -> None:
        self.model = problem.model
        self.evaluator = Evaluator(problem, side)
        self.root = process or problem.model.process
        self.threads: dict[Thread, State] = {(): State(self.root, {})}
        self.phase = 0
        self.heard: dict[Term, Term] = {}
        self.rows: list[Term] = []
        self.steps: list[Step] = []

    # Silent steps

    def state(self, thread: Thread) -> State:
        """The thread, moved on to its next visible node."""
        state = self.threads.get(thread) or self._spawned(thread)
        while not state.options and (following := silent(self.evaluator, state)):
            self.steps.append(Step(None, thread, state, self.phase))
            state = self.threads[thread] = following
        self.threads[thread] = state
        return state

    def _spawned(self, thread: Thread) -> State:
        parent = self.state(thread[:-1])
        if child := parent.child(thread[-1]):
            return child
        raise Rejected(f"no such process has started: its parent is at line {parent.node.position.line}")

    # Visible actions

    def perform(self, action: Action) -> None:
        if action.kind in ("side", "test"):
            raise Rejected("only a comparison of two worlds has such an action")
        getattr(self, f"_{action.kind}")(action)

    def _send(self, action: Action) -> None:
        state, _ = self._at(action.thread, pi.Output)
        channel, message = self.operands(state)
        self._check_channel(action, 1, channel)
        self._moved(action, state, state.onward(), channel, message, self._hear(message))

    def _receive(self, action: Action) -> None:
        if self.model.passive:
            raise Rejected("a passive attacker cannot send")
        state, _ = self._at(action.thread, pi.Input)
        (channel,) = self.operands(state)
        self._check_channel(action, 2, channel)
        message = self.computed(action.recipes[1])
        self._moved(action, state, accepting(self.evaluator, state, message) or state.stopped(), channel, message)

    def _pass(self, action: Action) -> None:
        if len(action.partners) != 1:
            raise Rejected("a message is passed to exactly one receiver")
        state, node = self._at(action.thread, pi.Output)
        receiver, receiving = self._at(action.partners[0], pi.Input)
        channel, message = self.operands(state)
        if self.operands(receiver) != [channel]:
            raise Rejected(f"lines {node.position.line} and {receiving.position.line} use different channels")
        if action.recipes:
            self._check_channel(action, 1, channel)
        elif self.model.always_overhears and is_public_term(channel):
            raise Rejected("the model's settings let the attacker hear every message on a public channel")
        self.threads[action.partners[0]] = accepting(self.evaluator, receiver, message) or receiver.stopped()
        heard = self._hear(message) if action.recipes else None
        self._moved(action, state, state.onward(), channel, message, heard, receiver)

    def _event(self, action: Action) -> None:
        state, _ = self._at(action.thread, pi.Event)
        self._moved(action, state, state.onward(), None, self.operands(state)[0])

    def _insert(self, action: Action) -> None:
        state, _ = self._at(action.thread, pi.Insert)
        (row,) = self.operands(state)
        self.rows.append(row)
        self._moved(action, state, state.onward(), None, row)

    def _get(self, action: Action) -> None:
        state, node = self._at(action.thread, pi.Get)
        row = self.rows[action.number] if 0 <= action.number < len(self.rows) else None
        if action.number == NOTHING:
            if any(accepting(self.evaluator, state, each) for each in self.rows):
                raise Rejected(f"the get on line {node.position.line} finds a row, so its else branch does not run")
            self._moved(action, state, state.onward(otherwise=True))
        elif row is not None and (following := accepting(self.evaluator, state, row)):
            self._moved(action, state, following, None, row)
        else:
            raise Rejected(f"the get on line {node.position.line} cannot read that row")

    def _choose(self, action: Action) -> None:
        state = self.state(action.thread)
        if 0 <= action.number < len(state.options):
            self._moved(action, state, state.choices()[action.number])
        elif isinstance(state.node, pi.SuchThat) and not state.options:
            self._moved(action, state, self._such_that(state, state.node, action))
        else:
            raise Rejected(f"there is no such choice at line {state.node.position.line}")

    def _such_that(self, state: State, node: pi.SuchThat, action: Action) -> State:
        if action.number == NOTHING:
            unknowns = {**state.environment, **{variable: Var(variable.name) for variable in node.variables}}
            args = [self.evaluator.value(each, unknowns) for each in node.fact.args]
            if FAILED not in args and not self.evaluator.predicates.holds(node.fact.head(*args)):
                return state.onward(otherwise=True)
        elif len(action.values) == len(node.variables) and all(map(self._is_message, action.values)):
            if following := choosing(self.evaluator, state, action.values):
                return following
        raise Rejected(f"the suchthat on line {node.position.line} does not allow that choice")

    def _is_message(self, term: Term) -> bool:
        """Whether a term is a message. A name that a `new` has yet to create is none: it would not be fresh by then."""
        states = [step.state for step in self.steps if step.state]
        created = {fresh_name(each.node.symbol, each.copies) for each in states if isinstance(each.node, pi.New)}
        kinds = (Kind.CONSTRUCTOR, Kind.NAME)
        return all(part in created or (isinstance(part, App) and part.head.kind in kinds) for part in subterms([term]))

    def _phase(self, action: Action) -> None:
        if action.number <= self.phase:
            raise Rejected("phases only go forward")
        self.phase = action.number
        self.steps.append(Step(action, (), None, self.phase))

    def _sync(self, action: Action) -> None:
        waiting = [self._at(thread, pi.Sync) for thread in action.partners]
        barriers = [node for node in pi.nodes(self.root) if isinstance(node, pi.Sync)]
        expected = {(node.number, node.tag) for node in barriers if waiting and node.number == waiting[0][1].number}
        if not waiting or sorted((node.number, node.tag) for _, node in waiting) != sorted(expected):
            raise Rejected("a barrier opens only when a process waits at each of its tags")
        opened = [step for step in self.steps if step.action and step.action.kind == "sync"]
        if len(opened) != len({node.number for node in barriers if node.number < waiting[0][1].number}):
            raise Rejected("barriers open in increasing order")
        for thread, (state, node) in zip(action.partners, waiting, strict=True):
            self.threads[thread] = state._replace(node=node.then)
        self.steps.append(Step(action, action.partners[0], waiting[0][0], self.phase))

    def _deduce(self, action: Action) -> None:
        if len(action.recipes) not in ((1,) if self.model.passive else (1, 2)):
            raise Rejected("a deduction has one recipe, or two if an active attacker sends the result")
        *channels, message = map(self.computed, action.recipes)
        self.steps.append(Step(action, (), None, self.phase, next(iter(channels), None), message))

    # What the actions share

    def _at(self, thread: Thread, kind: type[Node]) -> tuple[State, Node]:
        state = self.state(thread)
        node = state.node
        if state.options or not isinstance(node, kind):
            found = "has stopped" if isinstance(node, pi.Nil) else "is"
            raise Rejected(f"expected {kind.__name__.lower()}, but the process {found} at line {node.position.line}")
        if not self.is_due(state):
            raise Rejected(f"line {node.position.line} belongs to phase {state.phase}, not {self.phase}")
        return state, node

    def is_due(self, state: State) -> bool:
        return state.phase == self.phase

    def operands(self, state: State) -> list[Term]:
        values = operands(self.evaluator, state)
        if values is None:
            raise Rejected(f"a term on line {state.node.position.line} fails")
        return values

    def _moved(
        self,
        action: Action,
        state: State,
        following: State,
        channel: Term | None = None,
        message: Term | None = None,
        heard: App | None = None,
        receiver: State | None = None,
    ) -> None:
        self.threads[action.thread] = following
        self.steps.append(Step(action, action.thread, state, self.phase, channel, message, heard, receiver))

    def _check_channel(self, action: Action, recipes: int, channel: Term) -> None:
        if len(action.recipes) != recipes or self.computed(action.recipes[0]) is not channel:
            raise Rejected("the attacker's recipe does not give the channel")

    def _hear(self, message: Term) -> App:
        heard = handle(len(self.heard) + 1)
        self.heard[heard] = message
        return heard

    def computed(self, recipe: Term) -> Term:
        value = self.attempted(recipe, {})
        if value is FAILED:
            raise Rejected("a recipe fails")
        return value

    def attempted(self, recipe: Term, done: dict[Term, Term]) -> Term:
        """The value of a recipe, which may be `FAILED`."""
        if recipe in self.heard:
            return self.heard[recipe]
        if recipe not in done:
            usable = (Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.NAME, Kind.BUILT_IN)
            if isinstance(recipe, Var) or recipe.head.private or recipe.head.kind not in usable:
                raise Rejected(f"a recipe uses {recipe}, which the attacker does not have")
            head, args = recipe.head, tuple([self.attempted(arg, done) for arg in recipe.args])
            if len(args) != head.arity or head is CHOICE:
                raise Rejected(f"a recipe misuses {head.name}")
            for type, arg in zip(head.argument_types, args, strict=True):
                if not self.evaluator.theory.admits(Var("", type), arg):
                    raise Rejected(f"a recipe gives {head.name} an argument of the wrong type")
            done[recipe] = self.evaluator.apply(head, args)
        return done[recipe]
