"""Follow another tool's account of an attack through the process.

The account gives messages, but not threads, and has its own words for fresh names. A backtracking search finds a
thread for each sighting and a name for each word. It only makes a plan: the kernel decides whether that is an attack.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.evaluate import FAILED, Evaluator
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Rejected, Thread
from elench.engine.kernel.threads import State, accepting, choosing, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.plan import Move, Plan, realise
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.term import App, Kind, Substitution, Term, Undecided, Var, subterms, variables

MOST_NODES = 300_000
MOST_PLANS = 40
Values: TypeAlias = tuple[Term, ...] | None


class Sighting(NamedTuple):
    """A visible step. In its terms a variable is a fresh name, spelt like its `new`.

    A step of a *derivation* has `needs`, the messages and rows that its thread took in before. A step of a *trace*
    has `copies`, and all before it were sighted too; with `passed`, it takes the output just before it. With
    `listening`, a thread only arrives at an input, and `message` is its channel.
    """

    label: str
    kind: type[pi.Process]
    message: Term | None
    needs: tuple[Term, ...] | None = None
    copies: tuple[int, ...] | None = None
    node: pi.Process | None = None
    passed: bool = False
    role: str = ""
    listening: bool = False


class Account(NamedTuple):
    """Another tool's attack. `learnt` has what the attacker ends up with, and when; `computed`, what it works out."""

    sightings: Sequence[Sighting]
    learnt: Sequence[tuple[Term, int]] = ()
    computed: Sequence[Term] = ()


class _Made(NamedTuple):
    values: Values
    phase: int
    previous: tuple[Thread, pi.Process] | None


class _Match(NamedTuple):
    """The steps that account for the sightings so far, and the fresh name that each of the tool's words stands for."""

    made: dict[tuple[Thread, pi.Process], _Made]
    names: Substitution
    sighted: tuple[tuple[Thread, pi.Process], ...] = ()
    clash: str = ""  # the first step that changed what an input had taken


class _Place(NamedTuple):
    """A thread on its way to a sighting, which it may reach by taking in the `needs` that are left."""

    run: _Match
    state: State
    needs: tuple[Term, ...]
    thread: Thread = ()
    previous: tuple[Thread, pi.Process] | None = None

    @property
    def made(self) -> _Made | None:
        """How an earlier sighting had it pass this node."""
        return self.run.made.get((self.thread, self.state.node))

    def past(self, following: State, values: Values = ()) -> _Place:
        key = self.thread, self.state.node
        made = {**self.run.made, key: _Made(values, self.state.phase, self.previous)}
        return self._replace(run=self.run._replace(made=made), state=following, previous=key)


def stem(spelling: str) -> str:
    """Tools number the names that share a spelling."""
    return re.sub(r"(_\d+)+$", "", spelling)


def followed(problem: Problem, queries: Sequence[Query], account: Account) -> tuple[Query, Attack]:
    """The first query that the account is an attack on. Raises `Rejected`, with the step that fails."""
    refusals = []
    for plan, clash in plans(problem, account, problem.model.process):
        for query in queries:
            try:
                return query, realise(problem, query, plan)
            except (Rejected, Undecided) as rejected:
                refusals.append(clash or str(rejected))
    raise Rejected(refusals[0] if refusals else "the model has no query that a run could violate")


def plans(problem: Problem, account: Account, process: pi.Process) -> Iterator[tuple[Plan, str]]:
    """Each way to follow the account, with the first step that made one input take two values, if any did.

    Raises `Rejected`, with the step that fails, if there is none.
    """
    search, run = _Search(problem, account, process), None
    for run in islice(search.matches(0, _Match({}, {})), MOST_PLANS):
        yield search.plan(run), run.clash
    if run is None:
        raise Rejected(search.obstacle())


class _Search:
    def __init__(self, problem: Problem, account: Account, process: pi.Process) -> None:
        self.problem, self.account, self.process = problem, account, process
        self.evaluator = Evaluator(problem)
        self.room = MOST_NODES
        self.furthest = 0
        self.refusals: dict[int, tuple[int, str]] = {}  # for each sighting: inputs still to take, and what went wrong

    def obstacle(self) -> str:
        label = self.account.sightings[self.furthest].label
        if self.room <= 0:
            return f"no thread was found for step {label} within the search's limit"
        return f"step {label} cannot be taken: {self.refusals.get(self.furthest, (0, 'no process does that'))[1]}"

    def matches(self, index: int, run: _Match) -> Iterator[_Match]:
        if index == len(self.account.sightings):
            yield run
            return
        self.furthest = max(self.furthest, index)
        sighting = self.account.sightings[index]
        needs = tuple(value for each in sighting.needs or () if (value := self._value(each, run.names)).ground)
        for extended in self._walk(_Place(run, State(self.process, {}), needs), index):
            yield from self.matches(index + 1, extended)

    def _value(self, term: Term, names: Substitution) -> Term:
        if isinstance(term, Var):
            return names.get(term, term)
        args = tuple([self._value(arg, names) for arg in term.args])
        if term.head.kind is Kind.FRESH or FAILED in args:
            return term.head.of(args) if FAILED not in args else FAILED
        try:
            return self.evaluator.apply(term.head, args)
        except (Rejected, Undecided):
            return FAILED

    def _refuse(self, index: int, place: _Place, reason: str) -> None:
        role = place.state.role[0].name if place.state.role else "main"
        if self.account.sightings[index].role in ("", role):
            if index not in self.refusals or len(place.needs) < self.refusals[index][0]:
                self.refusals[index] = len(place.needs), reason

    def _walk(self, place: _Place, index: int) -> Iterator[_Match]:
        self.room -= 1
        if self.room <= 0:
            return
        try:
            hits = list(self._hits(place, index))
            following = list(self._steps(place, index))
        except (Rejected, Undecided) as rejected:
            self._refuse(index, place, str(rejected))
            return
        yield from hits
        for moved in following:
            for state in moved.state.choices():
                yield from self._walk(moved._replace(state=state), index)

    def _hits(self, place: _Place, index: int) -> Iterator[_Match]:
        """The ways in which the sighting is the node at this place."""
        sighting, names, state = self.account.sightings[index], place.run.names, place.state
        node, claimed = state.node, sighting.message
        if not isinstance(node, sighting.kind) or sighting.node not in (None, node):
            return
        if sighting.copies is not None and (sighting.copies != state.copies or place.made):
            return
        if isinstance(node, pi.Input | pi.Get) and not sighting.listening:
            if claimed is None:
                yield self._sighted(place.past(state.onward(otherwise=True), None), names)
            elif (taken := self._value(claimed, names)).ground and (after := accepting(self.evaluator, state, taken)):
                yield self._sighted(place.past(after, (taken,)), names)
            else:
                self._refuse(index, place, f"the message does not pass line {node.position.line}")
        elif claimed is not None and (actual := operands(self.evaluator, state)):
            namings = list(self._namings(claimed, actual[-1], names, set(names.values())))
            if sighting.listening:
                yield from (place.run._replace(names=each) for each in namings)
            elif namings:
                yield from (self._sighted(place.past(state.onward()), each) for each in namings)
            elif any(True for _ in self._namings(claimed, actual[-1], names, set())):
                self.refusals[index] = -1, f"it needs line {node.position.line} to run once more than it can"

    def _sighted(self, place: _Place, names: Substitution) -> _Match:
        """Record the step just made, and raise the hidden events after it, by which a query sees a value."""
        assert place.previous
        place = place._replace(run=place.run._replace(names=names, sighted=(*place.run.sighted, place.previous)))
        while True:
            node = place.state.node
            if isinstance(node, pi.Event) and node.event.head.hidden:
                place = place.past(place.state.onward())
            elif not isinstance(node, pi.Phase) and (following := silent(self.evaluator, place.state)):
                place = place._replace(state=following)
            else:
                return place.run

    def _namings(self, claimed: Term, actual: Term, names: Substitution, taken: set[Term]) -> Iterator[Substitution]:
        unnamed = variables([self._value(claimed, names)])
        fresh = [each for each in subterms([actual]) if isinstance(each, App) and each.head.kind is Kind.FRESH]
        options: list[Substitution] = [names]
        for spelling in dict.fromkeys(stem(each.name) for each in unnamed):
            words = [each for each in unnamed if stem(each.name) == spelling]
            spelt = [each for each in fresh if each not in taken and stem(each.head.name) == spelling]
            picks = [pick for _, pick in zip(range(120), permutations(spelt, len(words)), strict=False)]
            options = [{**each, **dict(zip(words, pick, strict=True))} for each in options[:120] for pick in picks]
        return (each for each in options if self._value(claimed, each) is actual)

    def _steps(self, place: _Place, index: int) -> Iterator[_Place]:
        sighting, state = self.account.sightings[index], place.state
        node = state.node
        if isinstance(node, pi.Parallel | pi.Replicate):
            for number in range(len(node.branches)) if isinstance(node, pi.Parallel) else self._copies(place, sighting):
                if child := state.child(number):
                    yield place._replace(state=child, thread=(*place.thread, number))
        elif isinstance(node, pi.Input | pi.Get):
            yield from self._intakes(place, index)
        elif isinstance(node, pi.Output | pi.Event | pi.Insert | pi.Sync):
            unseen = isinstance(node, pi.Sync) or (isinstance(node, pi.Event) and node.event.head.hidden)
            if sighting.needs is not None or unseen or place.made:
                yield place.past(state.onward())
        elif isinstance(node, pi.SuchThat):
            yield from self._choices(node, place)
        elif following := silent(self.evaluator, state):
            if isinstance(node, pi.Let | pi.If) and following.node is node.otherwise and type(node.otherwise) is pi.Nil:
                self._refuse(index, place, f"the test on line {node.position.line} fails")
            yield place._replace(state=following)

    def _copies(self, place: _Place, sighting: Sighting) -> Sequence[int]:
        depth = len(place.thread)
        if sighting.copies is not None:
            return sighting.copies[len(place.state.copies) :][:1]
        started = {
            thread[depth] for thread, _ in place.run.made if len(thread) > depth and thread[:depth] == place.thread
        }
        return [*sorted(started), len(started) + 1]

    def _intakes(self, place: _Place, index: int) -> Iterator[_Place]:
        """The ways past an input or a `get`. A derivation may give one input different values in different steps."""
        sighting, made, line = self.account.sightings[index], place.made, place.state.node.position.line
        options: list[Values] = [made.values] if made else []
        if sighting.needs is not None:
            is_get = isinstance(place.state.node, pi.Get)
            options += [(each,) for each in place.needs if _is_row(each) == is_get]
            options += [None] * is_get
        for values in dict.fromkeys(options):
            if values is None:
                yield place.past(place.state.onward(otherwise=True), None)
            elif following := accepting(self.evaluator, place.state, values[0]):
                left = list(place.needs)
                if values[0] in left:
                    left.remove(values[0])
                moved = place.past(following, values)._replace(needs=tuple(left))
                if made and made.values != values and not place.run.clash:
                    clash = f"step {sighting.label} needs one execution of line {line} to take a second value"
                    moved = moved._replace(run=moved.run._replace(clash=clash))
                yield moved
            else:
                self._refuse(index, place, f"the message does not pass line {line}")

    def _choices(self, node: pi.SuchThat, place: _Place) -> Iterator[_Place]:
        """The ways past a `suchthat`. The account does not say what was chosen, so parts of known values are tried."""
        parts = list(subterms(each for each in place.state.environment.values() if each is not FAILED))
        tried = [(part,) * len(node.variables) for part in parts] if len(node.variables) < 2 else []
        tried += [pair for pair in permutations(parts[:20], 2) if len(node.variables) == 2]
        for values in [place.made.values] if place.made else [*dict.fromkeys(tried), None]:
            if values is None:
                yield place.past(place.state.onward(otherwise=True), None)
            elif following := choosing(self.evaluator, place.state, values):
                yield place.past(following, values)

    def plan(self, run: _Match) -> Plan:
        moves = {key: Move(key[0], key[1], made.phase, made.values) for key, made in run.made.items()}
        for key, made in run.made.items():
            moves[key].after += [moves[made.previous]] if made.previous else []
        earlier: list[Move] = []
        steps = [each for each in self.account.sightings if not each.listening]
        for sighting, key in zip(steps, run.sighted, strict=True):
            if sighting.passed:
                moves[key].sender = earlier[-1]
            elif sighting.copies is not None:  # a correspondence may depend on the order of a trace's events
                moves[key].after += earlier[-1:]
            earlier.append(moves[key])
        learnt = [(self._value(term, run.names), phase) for term, phase in self.account.learnt]
        deduced = [Move((), None, phase, (term,)) for term, phase in learnt if term.ground and term is not FAILED]
        return Plan([*moves.values(), *deduced], self._hints(run.names))

    def _hints(self, names: Substitution) -> list[App]:
        hints = []
        for term in subterms(self.account.computed):
            if isinstance(term, App) and is_public(term.head) and 0 < len(term.args) == term.head.arity:
                args = tuple(self._value(arg, names) for arg in term.args)
                rewrites = term.head.rules or term.head in self.problem.theory.interpreted
                if rewrites and FAILED not in args and all(arg.ground for arg in args):
                    hints.append(term.head.of(args))
        return hints[::-1]


def _is_row(term: Term) -> bool:
    return isinstance(term, App) and term.head.kind is Kind.TABLE
