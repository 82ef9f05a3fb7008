"""A process on a network that only delivers.

A message on a public channel waits until it is delivered, as it was sent, to another thread. A role that has sent
nothing yet may also be told its *parameters*: public names, new names, and what was published before a fork.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import islice, product
from typing import NamedTuple

from elench.engine.kernel.evaluate import FAILED, Evaluator
from elench.engine.kernel.schedule import Thread, is_public_term, own_name
from elench.engine.kernel.threads import State, accepting, choosing, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.plan import Move
from elench.engine.provers.planning.roles import forks, is_idle, main_branch
from elench.engine.provers.symbolic.abilities import in_clear, is_public
from elench.engine.terms.term import CHOICE, NAT, ZERO, App, Term, Var, plus, subterms

MOST_PARAMETERS = 40  # messages that are made up for one input
MOST_COPIES = 6  # of a replication whose copies begin by waiting


class Place(NamedTuple):
    """A thread, with its `last` move, and the last message that it has `heard` on a public channel."""

    thread: Thread
    state: State
    last: Move | None = None
    has_sent: bool = False
    heard: Offer | None = None


class Offer(NamedTuple):
    """A message, a row, some chosen values, or None for an else branch. It comes from the `source`, or is made up.

    On a private channel, the `sender` waits until it is taken.
    """

    values: tuple[Term, ...] | None
    source: Move | None = None
    sender: Place | None = None


class Network:
    """One state. `reached` has the move by which a main path first got past each node.

    `stopped` has the threads that a test has turned from their main path, each as it was before that test.
    """

    def __init__(self, problem: Problem, copies: int) -> None:
        self.problem, self.copies, self.evaluator, self.phase = problem, copies, Evaluator(problem), 0
        symbols = [each for each in problem.model.symbols if is_public(each) and not each.arity and not each.rules]
        self._public = [problem.theory.normal(each()) for each in symbols if not each.hidden]
        self.waiting: list[Place] = []
        self.stopped: list[Place] = []
        self.sent: list[tuple[Term, Offer]] = []  # with their channels
        self.rows: list[Offer] = []
        self.reached: dict[pi.Process, Move | None] = {}
        self.taken: dict[tuple[pi.Process, Offer], Move] = {}
        self._replications: dict[Thread, tuple[Place, int]] = {}  # with the number of copies so far
        self._run([Place((), State(problem.model.process, {}))])

    def _copied(self) -> Network:
        twin = copy(self)
        for name in "waiting", "stopped", "sent", "rows", "reached", "taken", "_replications":
            setattr(twin, name, copy(getattr(self, name)))
        return twin

    def _run(self, places: list[Place]) -> None:
        """Make every step of these threads that needs no other."""
        while places:
            place = places.pop()
            place = place._replace(state=place.state.choices()[0])
            state, node = place.state, place.state.node
            if state.phase > self.phase:
                self.waiting.append(place)
            elif isinstance(node, pi.Parallel):
                places += [self._child(place, at) for at in reversed(range(len(node.branches)))]
            elif isinstance(node, pi.Replicate):
                self._replications[place.thread] = place, self.copies
                places += [self._child(place, at) for at in range(self.copies, 0, -1)]
            elif following := silent(self.evaluator, state):
                if following.node is main_branch(node):
                    self.reached.setdefault(node, place.last)
                else:
                    self.stopped.append(place)
                places.append(place._replace(state=following))
            elif not isinstance(node, pi.Nil | pi.Phase):
                places += self._acted(place)

    @staticmethod
    def _child(place: Place, number: int) -> Place:
        state = place.state.child(number)
        assert state
        return Place((*place.thread, number), state, place.last)

    def _acted(self, place: Place) -> list[Place]:
        node, values = place.state.node, operands(self.evaluator, place.state)
        if values is None:
            self.stopped.append(place)
        elif isinstance(node, pi.Event | pi.Insert) or (isinstance(node, pi.Output) and self._is_open(values[0])):
            move = self._move(place, ())
            self.rows += [Offer((values[0],), move)] * isinstance(node, pi.Insert)
            self.sent += [(values[0], Offer((values[-1],), move))] * isinstance(node, pi.Output)
            return [
                place._replace(
                    state=place.state.onward(), last=move, has_sent=place.has_sent or isinstance(node, pi.Output)
                )
            ]
        elif isinstance(node, pi.Get) and (found := self._looked_up(place, node)):
            return [place._replace(state=found[1], last=self._move(place, found[0].values, found[0].source))]
        else:
            self.waiting.append(place)
            if isinstance(node, pi.Output) and is_idle(node.then):  # such as the last value of a cell
                self.reached.setdefault(node, place.last)
        return []

    def _looked_up(self, place: Place, node: pi.Get) -> tuple[Offer, State] | None:
        """The one row that has the key of a lookup, and the thread after it."""
        has_key = any(isinstance(each, pi.Equals) for each in node.pattern.fields)
        found = [(row, state) for row in self.rows if has_key and (state := self.taking(place, row))]
        return found[0] if len(found) == 1 else None

    def _move(self, place: Place, values: tuple[Term, ...] | None, *after: Move | None) -> Move:
        move = Move(place.thread, place.state.node, place.state.phase, values, [*filter(None, (place.last, *after))])
        if values is not None or main_branch(place.state.node) is not pi.continuations(place.state.node)[0]:
            self.reached.setdefault(place.state.node, move)
        return move

    def _is_open(self, channel: Term) -> bool:
        return is_public_term(channel) or any(channel in in_clear(each.values or ()) for _, each in self.sent)

    # What a waiting thread may take

    def offers(self, place: Place) -> Iterator[Offer]:
        """Whether it accepts them or not. The latest message is first."""
        node = place.state.node
        if place.state.phase != self.phase:
            return
        if isinstance(node, pi.Get):
            yield from reversed(self.rows)
            yield from [Offer(None)] * (not any(self.taking(place, each) for each in self.rows))
        elif isinstance(node, pi.SuchThat):
            parts = [*subterms(each for each in place.state.environment.values() if each is not FAILED), *self._public]
            yield from map(Offer, islice(product(parts, repeat=len(node.variables)), MOST_PARAMETERS**2))
        elif isinstance(node, pi.Input):
            yield from self._messages(place, node)

    def _messages(self, place: Place, node: pi.Input) -> Iterator[Offer]:
        own = operands(self.evaluator, place.state) or []
        for other in self.waiting:
            is_sending = isinstance(other.state.node, pi.Output) and other.state.phase == self.phase
            if is_sending and (values := operands(self.evaluator, other.state)) and values[:1] == own:
                yield Offer((values[1],), None, other)
        for channel, offer in reversed(self.sent):
            if [channel] == own and offer.source and offer.source.thread != place.thread:
                yield offer
        if isinstance(node.pattern, pi.Equals) and self._is_open(own[0]):  # such as a signal to go on
            yield from (Offer((each,)) for each in self._parameters(node.pattern, place))

    def parameters(self, place: Place) -> Iterator[Offer]:
        """What the thread may be told, if it waits for a message, has sent none, and none seems meant for it."""
        node, own = place.state.node, operands(self.evaluator, place.state)
        if isinstance(node, pi.Input) and own and place.state.phase == self.phase and not place.has_sent:
            if self._is_open(own[0]) and not any(self._is_meant(each, node.pattern) for each in self.offers(place)):
                yield from (Offer((each,)) for each in islice(self._parameters(node.pattern, place), MOST_PARAMETERS))

    def _is_meant(self, offer: Offer, pattern: pi.Pattern) -> bool:
        """Whether a role has sent a tuple that nobody has taken, with about the fields that the pattern has."""
        message, source = (offer.values or [None])[0], offer.source and offer.source.node
        if not (isinstance(pattern, pi.Destructure) and isinstance(message, App) and message.head.data and source):
            return False
        is_alike = abs(len(message.args) - len(pattern.fields)) < 2 and all(
            map(self.is_fitting, pattern.fields, message.args)
        )
        return is_alike and not forks(source) and all(each.source is not offer.source for _, each in self.taken)

    def _parameters(self, pattern: pi.Pattern, place: Place) -> Iterator[Term]:
        setups = (each for _, each in self.sent if each.source and each.source.node and forks(each.source.node))
        published = in_clear([value for each in setups for value in each.values or ()])
        if isinstance(pattern, Var):
            yield from (each for each in (*published, *self._public) if self.is_fitting(pattern, each))
            own = [plus(ZERO(), each) for each in (1, 0, 2)] if pattern.type == NAT else []
            yield from own or [own_name(len(self.taken) + 1, pattern.type)]
        elif isinstance(pattern, pi.Equals):
            value = self.evaluator.value(pattern.value, place.state.environment)
            yield from [value] * (value in published or is_public_term(value))
        elif pattern.head is CHOICE:
            yield from self._parameters(pattern.fields[0], place)
        else:
            options = [list(self._parameters(each, place)) for each in pattern.fields]
            fields = sorted(islice(product(*options), MOST_PARAMETERS**2), key=lambda each: -len(set(each)))
            yield from (self.problem.theory.apply(pattern.head, each) for each in fields)

    def is_fitting(self, pattern: pi.Pattern, message: Term) -> bool:
        """Whether an honest message could have this place: its types are right, or a converter has hidden them."""
        if isinstance(pattern, Var):
            types = message.type, pattern.type
            return None in types or types[0] == types[1] or types in self.problem.model.conversions
        if isinstance(pattern, pi.Destructure) and getattr(message, "head", None) is pattern.head:
            return all(map(self.is_fitting, pattern.fields, getattr(message, "args", ())))
        return True

    def taking(self, place: Place, offer: Offer) -> State | None:
        """The thread once it has taken the offer. None if it refuses."""
        state, node = place.state, place.state.node
        if offer.values is None:
            return state.onward(otherwise=True)
        if isinstance(node, pi.SuchThat):
            return choosing(self.evaluator, state, offer.values)
        assert isinstance(node, pi.Input | pi.Get)
        is_fitting = self.is_fitting(node.pattern, offer.values[0])
        return accepting(self.evaluator, state, offer.values[0]) if is_fitting else None

    # Steps

    def after(self, place: Place, offer: Offer, state: State) -> Network:
        """The state in which the thread has taken the offer, and so come to `state`."""
        twin = self._copied()
        twin.waiting = [each for each in self.waiting if each is not place and each is not offer.sender]
        move = twin.taken[place.state.node, offer._replace(sender=None)] = twin._move(place, offer.values, offer.source)
        heard = offer if isinstance(place.state.node, pi.Input) and not offer.sender else place.heard
        places = [place._replace(state=state, last=move, heard=heard), *twin._spare(place)]
        if sender := offer.sender:
            move.sender = twin._move(sender, ())
            places += [sender._replace(state=sender.state.onward(), last=move.sender), *twin._spare(sender)]
        twin._run(places[::-1])
        return twin

    def _spare(self, place: Place) -> list[Place]:
        """One more copy, if the thread was the last and had done nothing but wait."""
        for length in reversed(range(len(place.thread))):
            if (parent := place.thread[:length]) in self._replications:
                replication, count = self._replications[parent]
                if place.has_sent or place.thread[length] < count or count >= MOST_COPIES:
                    break
                self._replications[parent] = replication, count + 1
                return [self._child(replication, count + 1)]
        return []

    def later(self) -> Network | None:
        """The state past the first barrier that can open, or else in the next phase. None if there is neither."""
        twin, nodes = self._copied(), pi.nodes(self.problem.model.process)
        barriers = [each for each in nodes if isinstance(each, pi.Sync) and each not in self.reached]
        number = min((each.number for each in barriers), default=None)
        there = {
            node.tag: each
            for each in self.waiting
            if isinstance(node := each.state.node, pi.Sync) and node.number == number
        }
        if there and there.keys() == {each.tag for each in barriers if each.number == number}:
            before = [each.last for each in there.values()]
            moving = [
                each._replace(state=each.state.onward(), last=twin._move(each, (), *before)) for each in there.values()
            ]
            twin.reached |= {each: None for each in barriers if each.number == number and each not in twin.reached}
            twin.waiting = [each for each in self.waiting if each not in there.values()]
        elif phases := [each.state.phase for each in self.waiting if each.state.phase > self.phase]:
            twin.phase = min(phases)
            moving = [each for each in self.waiting if each.state.phase == twin.phase]
            twin.waiting = [each for each in self.waiting if each.state.phase != twin.phase]
        else:
            return None
        twin._run(moving[::-1])
        return twin
