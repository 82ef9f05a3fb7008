"""Concrete runs that an attacker makes by forwarding: honest ones, and ones with a replay or two.

They need no unification, so they serve under any equations, and most linking attacks are of this kind.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, product
from random import Random

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import NOTHING, Action, Rejected, Thread, own_name
from elench.engine.kernel.threads import State, accepting, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.term import CHOICE, Term, Var

MOST_ACTIONS = 200
MOST_MESSAGES = 120  # that are tried at one input


class Walker:
    def __init__(self, problem: Problem, process: pi.Process) -> None:
        self.problem, self.machine = problem, Machine(problem, process)
        self.knowledge = Knowledge(problem)
        self.actions: list[Action] = []
        self.copies = 0  # how many of each replication to start, beside those that have acted
        self.delivered: set[Term] = set()

    def replaying(self, actions: Iterable[Action]) -> Walker:
        for action in actions:
            self.perform(action)
        return self

    def perform(self, action: Action) -> None:
        self.machine.perform(action)
        self.actions.append(action)
        step = self.machine.steps[-1]
        if step.heard and step.message:
            self.knowledge.hear(step.message, step.heard)

    def threads(self, thread: Thread = ()) -> Iterator[tuple[Thread, State]]:
        """The threads that wait at a visible node in the current phase."""
        state = self.machine.state(thread)
        node = state.node
        if state.phase > self.machine.phase or isinstance(node, pi.Nil | pi.Phase):
            return
        if state.options or not isinstance(node, pi.Parallel | pi.Replicate):
            yield from [(thread, state)] if state.phase == self.machine.phase else []
        else:
            numbers = range(len(node.branches)) if isinstance(node, pi.Parallel) else range(1, self.copies + 1)
            for number in dict.fromkeys([*numbers, *self._started(thread)]):
                yield from self.threads((*thread, number))

    def _started(self, parent: Thread) -> list[int]:
        threads = (thread for action in self.actions for thread in (action.thread, *action.partners))
        return [each[len(parent)] for each in threads if len(each) > len(parent) and each[: len(parent)] == parent]

    def drain(self, within: Thread | None = None) -> None:
        """Make every step that needs no message from the attacker: of the threads that have acted, or `within` one."""
        while len(self.actions) < MOST_ACTIONS:
            acted = {thread for action in self.actions for thread in (action.thread, *action.partners)}
            eligible = [each for each in self.threads(within or ()) if within is not None or each[0] in acted]
            # A row that is yet to be inserted could keep a lookup from failing.
            eligible.sort(key=lambda each: isinstance(each[1].node, pi.Get))
            if not (action := next(filter(None, (self._unprompted(*each) for each in eligible)), None)):
                return
            self.perform(action)

    def probe(self) -> bool:
        """Send a name to an input that waits, if there is one."""
        for thread, state in self.threads() if len(self.actions) < MOST_ACTIONS else ():
            if isinstance(state.node, pi.Input) and not state.options and not self.problem.model.passive:
                values = operands(self.machine.evaluator, state)
                if values and (channel := self.knowledge.recipe(values[0])):
                    name = own_name(1, state.node.pattern.type if isinstance(state.node.pattern, Var) else None)
                    self.perform(Action("receive", thread, (channel, name)))
                    return True
        return False

    def _unprompted(self, thread: Thread, state: State) -> Action | None:
        node, evaluator = state.node, self.machine.evaluator
        if state.options:
            return Action("choose", thread)
        values = operands(evaluator, state)
        if isinstance(node, pi.Event | pi.Insert) and values:
            return Action("event" if isinstance(node, pi.Event) else "insert", thread)
        if isinstance(node, pi.Get):
            rows = [at for at, row in enumerate(self.machine.rows) if accepting(evaluator, state, row)]
            if rows or not isinstance(node.otherwise, pi.Nil):
                return Action("get", thread, number=rows[0] if rows else NOTHING)
        if isinstance(node, pi.Output) and values:
            if recipe := self.knowledge.recipe(values[0]):
                return Action("send", thread, (recipe,))
            for other, its in self.threads():
                if isinstance(its.node, pi.Input) and not its.options and operands(evaluator, its) == values[:1]:
                    return Action("pass", thread, partners=(other,))
        return None

    def _value(self, expression: pi.Expression, state: State) -> Term | None:
        value = self.machine.evaluator.value(expression, state.environment)
        return None if value is FAILED else value

    def repeat(self, thread: Thread) -> bool:
        """Start another copy of the thread, and send it the same messages for as long as it takes them."""
        depths = [at for at in range(len(thread)) if isinstance(self.machine.state(thread[:at]).node, pi.Replicate)]
        if not depths:
            return False
        parent = thread[: depths[-1]]
        twin = (*parent, max(self._started(parent)) + 1, *thread[depths[-1] + 1 :])
        before = len(self.actions)
        try:
            for action in [each for each in self.actions if each.thread == thread and each.kind == "receive"]:
                self.drain(twin)
                self.perform(action._replace(thread=twin))
            self.drain(twin)
        except Rejected:
            pass  # the copy has stopped, and what it did until then may tell
        return len(self.actions) > before

    # Walking

    def walk(self, rng: Random, copies: int, mischief: float) -> None:
        """Feed the inputs in turn. With chance `mischief`, one takes an old message in place of the one that suits."""
        self.copies = copies
        for phase in sorted({0, *(node.number for node in pi.nodes(self.machine.root) if isinstance(node, pi.Phase))}):
            if phase:
                self.perform(Action("phase", number=phase))
            self.drain(())
            while len(self.actions) < MOST_ACTIONS and not self.problem.model.passive and self._fed(rng, mischief):
                self.drain(())

    def _fed(self, rng: Random, mischief: float) -> bool:
        options: list[tuple[tuple[float, ...], Thread, Term, Term]] = []
        heard = list(self.machine.heard.values())
        senders = {step.message: step.thread for step in self.machine.steps if step.heard}
        is_honest = rng.random() >= mischief
        for thread, state in self.threads():
            node = state.node
            channel = self._value(node.channel, state) if isinstance(node, pi.Input) and not state.options else None
            if isinstance(node, pi.Input) and channel and (recipe := self.knowledge.recipe(channel)):
                for message in islice(self._messages(node.pattern, state), MOST_MESSAGES):
                    depth, goes_on = self._progress(state, message)
                    is_new = message in heard and message not in self.delivered and senders[message] != thread
                    age = heard.index(message) if is_new else 0
                    suits = (is_new, depth, age) if is_honest else (message in heard,)
                    options += [((*suits, rng.random()), thread, recipe, message)] if goes_on else []
        for _, thread, channel, message in sorted(options, key=lambda each: each[0], reverse=True):
            if recipe := self.knowledge.recipe(message):
                self.delivered.add(message)
                self.perform(Action("receive", thread, (channel, recipe)))
                return True
        return False

    def _messages(self, pattern: pi.Pattern, state: State) -> Iterator[Term]:
        yield from reversed(self.machine.heard.values())
        if isinstance(pattern, pi.Equals):
            yield from filter(None, [self._value(pattern.value, state)])
        elif isinstance(pattern, pi.Destructure) and pattern.head is not CHOICE:
            for fields in product(*(self._fields(each, state) for each in pattern.fields)):
                yield self.problem.theory.apply(pattern.head, fields)
        else:
            yield from self._fields(pattern, state)
            yield from self.knowledge.parts

    def _fields(self, pattern: pi.Pattern, state: State) -> list[Term]:
        if not isinstance(pattern, Var):
            return list(islice(self._messages(pattern, state), len(self.machine.heard), MOST_MESSAGES))
        constants = [
            each() for each in self.problem.model.symbols if is_public(each) and not each.rules and not each.arity
        ]
        known = [each for each in (*self.knowledge.parts, *constants) if each.type == pattern.type]
        return [own_name(1, pattern.type), *map(self.problem.theory.normal, known)]

    def _progress(self, state: State, message: Term) -> tuple[int, bool]:
        """How many tests the message passes in a row, and whether the thread then does anything."""
        passed, is_passing = 0, True
        place = accepting(self.machine.evaluator, state, message)
        while place and isinstance(node := place.node, pi.Let | pi.If | pi.Role):
            place = silent(self.machine.evaluator, place)
            is_passing &= place is not None and place.node is node.then
            is_test = isinstance(node, pi.If) or (isinstance(node, pi.Let) and not isinstance(node.pattern, Var))
            passed += is_passing and is_test
        return passed, place is not None and (is_passing or not isinstance(place.node, pi.Nil))
