"""The honest run: one in which each role finishes, though the network only delivers.

It is put together from *sessions*. A session begins when a role is told its parameters, or with what is on the way, and
then each message is delivered in turn. Of the sessions that can come next, the one that gets furthest is kept.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import heappop, heappush
from itertools import chain, count
from typing import NamedTuple

from elench.engine.kernel.schedule import Rejected, Schedule
from elench.engine.kernel.threads import State, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.network import Network, Offer, Place
from elench.engine.provers.planning.plan import Move, Plan, schedules
from elench.engine.provers.planning.roles import Role, is_idle, roles_of
from elench.engine.terms.term import Undecided

PATIENCE = 4, 16, 64  # states in a row that get no further, after which a session is given up
LOOKAHEAD = 3  # deliveries that may get no further, before others are tried
SETUPS = 3  # inputs in a row by which a role may be told its parameters


class HonestRun(NamedTuple):
    """The state that got furthest. If the search `is_whole`, it gave up no session for want of patience."""

    network: Network
    roles: list[Role]
    is_whole: bool

    @property
    def finished(self) -> list[Role]:
        """A macro that is called in several places has finished if it has in one."""
        ends = {each.end for each in self.roles if each.path[-1] in self.network.reached}
        return [each for each in self.roles if each.end in ends]

    @property
    def unfinished(self) -> list[Role]:
        finished = self.finished
        return [each for each in self.roles if each not in finished]


def honest_run(problem: Problem, seconds: float) -> HonestRun:
    """The search takes about so many `seconds` of the processor at most. Raises `Undecided` if a step is open."""
    search, runs = _Search(problem, seconds), list[HonestRun]()
    is_replicated = any(isinstance(each, pi.Replicate) for each in pi.nodes(problem.model.process))
    try:
        for patience in PATIENCE:
            search.is_whole = True
            for copies in (1, 2) if is_replicated else (1,):
                runs.append(search.run(copies, patience))
                if not runs[-1].unfinished:
                    return runs[-1]
            if runs[-2:][0].is_whole:
                break
    except Rejected as refusal:
        raise Undecided(str(refusal)) from None
    return max(runs, key=lambda each: search.merit(each.network)[:2])._replace(is_whole=runs[-2:][0].is_whole)


class _Search:
    def __init__(self, problem: Problem, seconds: float) -> None:
        self.problem, self.roles, self.is_whole = problem, roles_of(problem.model.process), True
        self.wanted, self.deadline = {node for role in self.roles for node in role.path}, time.thread_time() + seconds

    def merit(self, network: Network) -> tuple[int, int, int]:
        reached = {node.position for node in network.reached if node in self.wanted}
        return len(HonestRun(network, self.roles, False).finished), len(reached), -len(network.taken)

    def _has_time(self) -> bool:
        self.is_whole &= time.thread_time() < self.deadline
        return time.thread_time() < self.deadline

    def run(self, copies: int, patience: int) -> HonestRun:
        network = Network(self.problem, copies)
        while HonestRun(network, self.roles, False).unfinished:
            best = network
            for start in chain([network], _starts(network)):
                best = max(best, self._session(start, patience), key=lambda each: self.merit(each)[1:])
                if not (self._has_time() and HonestRun(best, self.roles, False).unfinished):
                    break
            if not (following := best if best is not network else network.later()):
                break
            network = following
        return HonestRun(network, self.roles, self.is_whole)

    def _session(self, best: Network, patience: int) -> Network:
        """The furthest state to which deliveries lead. The search goes on from the furthest so far."""
        order, idle, seen = count(1), 0, set[object]()
        pending = [(0, 0, 0, _deliveries(best))]
        while pending and idle < patience and self._has_time() and HonestRun(best, self.roles, False).unfinished:
            if (network := next(pending[0][-1], None)) is None:
                heappop(pending)
            elif (
                key := frozenset((each.thread, each.node, each.values) for each in network.taken.values())
            ) not in seen:
                seen.add(key)
                _, reached, brevity = merit = self.merit(network)
                idle = 0 if reached > self.merit(best)[1] else idle + 1
                best = network if merit[1:] > self.merit(best)[1:] else best
                heappush(pending, (-reached, -brevity // LOOKAHEAD, -next(order), _deliveries(network)))
        self.is_whole &= idle < patience
        return best


def _options(network: Network, place: Place, parameters: bool) -> Iterator[tuple[Offer, State, int]]:
    """The offers that keep the thread going, with its state after each and the new tests that it then passes."""
    for offer in network.parameters(place) if parameters else network.offers(place):
        is_again = (
            offer.source and isinstance(place.state.node, pi.Input) and (place.state.node, offer) in network.taken
        )
        if not is_again and (state := network.taking(place, offer)) and (tests := _passed(network, state)) is not None:
            yield offer, state, tests


def _told(network: Network, place: Place, inputs: int) -> Iterator[tuple[Network, Place | None]]:
    """The states in which the thread has been told parameters, with its place if it waits and has sent nothing."""
    for offer, state, _ in _options(network, place, parameters=True) if inputs else ():
        told = network.after(place, offer, state)
        again = next((each for each in told.waiting if each.thread == place.thread and not each.has_sent), None)
        yield told, again
        yield from _told(told, again, inputs - 1) if again else ()


def can_go_on(network: Network, place: Place) -> bool:
    """Whether a thread could simply be started, as one that a search had no time for."""
    return any(len(told.reached) > len(network.reached) for told, _ in _told(network, place, 1))


def _starts(network: Network) -> Iterator[Network]:
    """The states in which one more role has begun."""
    return (told for place in _unlike(network) for told, again in _told(network, place, SETUPS) if not again)


def _unlike(network: Network) -> list[Place]:
    """The waiting threads, but for the copies that have done just what an earlier one has."""
    return [*{(each.state.node, each.last): each for each in reversed(network.waiting)}.values()][::-1]


def _deliveries(network: Network) -> Iterator[Network]:
    """The states after each delivery: of what is new, also once a role is told its parameters, and then of the rest."""
    delivered, places = {offer for _, offer in network.taken}, _unlike(network)

    def is_new(place: Place, offer: Offer) -> bool:
        return bool(offer.sender) or offer not in delivered or not isinstance(place.state.node, pi.Input)

    def likeliest(takers: Iterable[tuple[Network, Place | None]], news: bool) -> Iterator[Network]:
        options = [
            ((-tests, place.state.node in network.reached, age), before, place, offer, state)
            for before, place in takers
            if place
            for age, (offer, state, tests) in enumerate(_options(before, place, parameters=False))
            if is_new(place, offer) == news
        ]
        return (
            before.after(place, offer, state)
            for _, before, place, offer, state in sorted(options, key=lambda each: each[0])
        )

    yield from likeliest(((network, each) for each in places), True)
    yield from likeliest((each for place in places for each in _told(network, place, SETUPS - 1)), True)
    yield from likeliest(((network, each) for each in places if each.state.node not in network.reached), False)


def _passed(network: Network, state: State) -> int | None:
    """How many tests the thread passes that none has passed before. None if a test ends it."""
    state, tests = state.choices()[0], 0
    while not is_idle(state.node) and (following := silent(network.evaluator, state)):
        if is_idle(following.node):
            return None
        tests += isinstance(state.node, pi.If | pi.Let) and state.node not in network.reached and _is_test(state.node)
        state = following.choices()[0]
    return tests


def _is_test(node: pi.If | pi.Let) -> bool:
    return (
        isinstance(node, pi.If)
        or isinstance(node.pattern, pi.Destructure | pi.Equals)
        or bool(getattr(getattr(node.value, "head", None), "rules", ()))
    )


def schedule_of(run: HonestRun, refused: tuple[Place, Offer] | None = None) -> Schedule:
    """The actions that the roles need to get so far, and then a `refused` offer. Where it can, a message is passed."""
    network, problem = run.network, run.network.problem
    needed = [network.reached.get(node) for role in run.roles for node in role.path]
    if refused:
        place, offer = refused
        needed += [place.last, offer.source, offer.sender and offer.sender.last]
        if isinstance(place.state.node, pi.Input) and offer.values and not offer.sender:
            needed.append(
                Move(
                    place.thread,
                    place.state.node,
                    network.phase,
                    offer.values,
                    [*filter(None, (place.last, offer.source))],
                )
            )
    moves = _with_causes([*filter(None, needed)], network)
    problem = problem._replace(model=replace(problem.model, passive=False))
    schedule = next(schedules(problem, Plan(moves)))
    for move in moves:
        source = move.after[-1] if move.after and isinstance(move.node, pi.Input) and not move.sender else None
        is_delivered = (
            source and isinstance(source.node, pi.Output) and source.thread != move.thread[: len(source.thread)]
        )
        if source and is_delivered and not any(each.sender is source for each in moves):
            move.sender = move.after.pop()
            try:
                schedule = next(schedules(problem, Plan(moves)))
            except Rejected:
                move.after.append(source)
                move.sender = None
    return schedule


def _with_causes(moves: list[Move], network: Network) -> list[Move]:
    """Copies of the moves and of all that they need, each after its causes. A parameter needs what was published."""
    copies: dict[Move, Move] = {}
    receivers = {each.sender: each for each in network.taken.values() if each.sender}

    def add(move: Move) -> Move:
        if move not in copies:
            after = [*map(add, move.after)]
            own = copies.setdefault(move, replace(move, after=after, sender=None))
            own.sender = move.sender and add(move.sender)
            add(receivers.get(move, move))
        return copies[move]

    for move in moves:
        add(move)
    return [*copies.values()]
