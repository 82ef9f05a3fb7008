"""Unroll replication and cut each thread into steps.

Within a step, what a test forces is substituted, so an input appears as the pattern that the tests demand. A variable
of an earlier step may be in use elsewhere, so it gets an equation instead. A statement with several outcomes becomes
a local choice, and the thread is not duplicated.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from elench.engine.kernel.schedule import Thread, copy_mark
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.cases import ANY_ROW, Case, Step, Visit
from elench.engine.provers.asp.conditions import Conditions
from elench.engine.provers.asp.coordinates import simplify_sums
from elench.engine.provers.asp.worlds import World
from elench.engine.provers.symbolic.abilities import in_clear, is_buildable
from elench.engine.provers.symbolic.constraints import Constraints, Differ
from elench.engine.provers.symbolic.evaluate import FAILED, SymbolicEvaluator
from elench.engine.provers.symbolic.execution import Execution, State
from elench.engine.terms.term import Symbol, Term, Var, renaming, substitute, variables
from elench.engine.terms.unify import Pair

MOST_STEPS = 4000


class TooLarge(Exception):
    """The unrolled process is past what the solver could ground."""


class _Place(NamedTuple):
    """A thread within an open step, which began with the constraints `start`."""

    step: Step
    start: Constraints
    given: Constraints
    state: State


class _Outcome(NamedTuple):
    """One case of a step. `terms` has a visible node's operands and what it took, and is None in an else branch."""

    given: Constraints
    state: State
    terms: tuple[Term, ...] | None


class Unrolling:
    """A process as steps. The `watched` events end a step, and with `watches_inputs` so does each input.

    Nested replications get `inner` copies. In a `world` that is compared with another, it also matters that a thread
    is ready for an input, or has fallen silent.
    """

    def __init__(
        self,
        problem: Problem,
        sessions: int,
        inner: int,
        watched: set[Symbol],
        watches_inputs: bool,
        world: World | None = None,
    ) -> None:
        self.is_compared = world is not None
        self._is_followed = world is not None and not world.guessed  # a guess is tested on the very same run
        self.replicates = False
        self.watches_inputs = watches_inputs
        self.passive = problem.model.passive
        self.sessions, self.inner, self.watched = sessions, inner, watched
        self.conditions = Conditions(problem, sessions)
        self.solver = self.conditions.solver
        self.execution = Execution(SymbolicEvaluator(self.solver), _name, self._is_idle)
        self.steps: list[Step] = []
        self.clear: set[Var] = set()  # received in clear, so the attacker learns nothing by hearing them again
        self.merged: set[Var] = set()  # each stands for a value that depends on a local choice
        self._placed: set[Var] = set()
        self._idle: dict[pi.Process, bool] = {}
        self._twins: list[tuple[Step, Step]] = []
        nothing = Constraints({})
        start = _Place(Step(), nothing, nothing, State(problem.model.process, {}))
        self._walk(self._with_secrets(start, world) if world and world.secrets else start)
        self._prune()
        picked = {each.variable for each in world.secrets} if world else set()
        self.remainders = simplify_sums(self.steps, self.clear - picked, problem.theory)
        if world and world.guessed:
            last = max(step.phase for step in self.steps) if self.steps else 0
            self.steps.append(Step(gives=list(world.guessed), phase=last + 1))

    def _with_secrets(self, place: _Place, world: World) -> _Place:
        """The place after a first step, in which the attacker picks a value for each strong secret."""
        for _, variable, among in world.secrets:
            if among is None:
                place.step.needs.append(variable)
            else:
                values = [substitute(each, renaming([each])) for each in among]
                place.step.choices.append([Case(equal=[(variable, v)], needs=[*variables([v])]) for v in values])
                self.merged.add(variable)
        self._close(place)
        scope: dict[Var, Term] = {each.variable: each.variable for each in world.secrets}
        return self._after(place._replace(state=place.state._replace(scope=scope)))

    def is_open(self, channel: Term) -> bool:
        """Whether the attacker takes every message on this channel, and supplies every one."""
        return not self.passive and is_buildable(channel, self.clear)

    def _is_idle(self, node: pi.Process) -> bool:
        if node not in self._idle:
            visible = isinstance(node, pi.Input | pi.Output | pi.Event | pi.Insert | pi.Sync)
            self._idle[node] = not visible and all(map(self._is_idle, pi.continuations(node)))
        return self._idle[node]

    def _walk(self, place: _Place) -> None:
        state, node = place.state, place.state.node
        if self._is_idle(node):
            self._close(place)
        elif isinstance(node, pi.Parallel):
            self._close(place)
            for number, branch in enumerate(state.branches()):
                self._walk(self._after(place._replace(state=branch), (number,)))
        elif isinstance(node, pi.Replicate):
            self._replicate(place)
        elif isinstance(node, pi.Phase):
            self._close(place)
            for moved in self.execution.successors(state, place.given):
                self._walk(self._after(place._replace(state=moved.state)))
        elif isinstance(node, pi.Input) and self._is_followed:
            self._await(node, place)
        else:
            self._branch(node, place)

    def _await(self, node: pi.Input, place: _Place) -> None:
        """End the step before an input, since the attacker sees that it takes a message, even one that it refuses."""
        self._close(place)
        for given, (channel,) in self.execution.operands(place.state, place.given):
            if given == place.given and self.is_open(self.solver.current(channel, given)):
                place.step.useful, place.step.awaits = True, node
        self._branch(node, self._after(place))

    def _replicate(self, place: _Place) -> None:
        self._close(place)
        self.replicates, previous = True, None
        for number in range(1, (self.inner if place.state.sessions else self.sessions) + 1):
            copy = self._after(place._replace(state=place.state.copy(copy_mark(number))), (number,))
            self._walk(copy)
            if previous:
                self._twins.append((previous, copy.step))
            previous = copy.step

    def _branch(self, node: pi.Process, place: _Place) -> None:
        groups: dict[tuple[pi.Process, frozenset[Var]], list[_Outcome]] = {}
        idle: list[_Outcome] = []
        for outcome in self._outcomes(place):
            then = outcome.state.node
            if self._is_idle(then) and isinstance(node, pi.Let | pi.If | pi.Get | pi.SuchThat):
                idle.append(outcome)
            else:
                failed = frozenset(variable for variable, value in outcome.state.scope.items() if value is FAILED)
                groups.setdefault((then, failed), []).append(outcome)
        active = [outcome for outcomes in groups.values() for outcome in outcomes]
        silent = _silencing(idle, active, place.given) if self._is_followed else []
        if len(groups) == 1 and not silent:
            self._pass(node, next(iter(groups.values())), place)
            return
        self._close(place)
        siblings: list[Case] = []
        for outcomes in [*groups.values(), *([each] for each in silent)]:
            branch = self._after(place)
            branch.step.useful = branch.step.silent = outcomes[0] in silent
            branch.step.excludes += siblings
            siblings.append(branch.step)
            self._pass(node, outcomes, branch)

    def _outcomes(self, place: _Place) -> Iterator[_Outcome]:
        for case, operands in self.execution.operands(place.state, place.given):
            for given, state, _ in self.execution.successors(place.state, case):
                taken = None if state.trail is place.state.trail else state.trail[-1].values
                yield _Outcome(given, state, None if taken is None else operands + taken)

    def _pass(self, node: pi.Process, outcomes: list[_Outcome], place: _Place) -> None:
        outcome = outcomes[0] if len(outcomes) == 1 else self._merge(outcomes, place)
        before, place = place.state, place._replace(given=outcome.given, state=outcome.state)
        if isinstance(node, pi.Role | pi.New | pi.Let | pi.If):
            self._walk(place)
            return
        terms = outcome.terms
        is_message = isinstance(node, pi.Input | pi.Output)
        meets = isinstance(node, pi.Sync) or bool(
            is_message and terms and not self.is_open(self.solver.current(terms[0], place.given))
        )
        if meets:
            # The other party needs this thread to be ready, so what leads here is a step of its own.
            place.step.useful = True
            self._close(place, terms or ())
            place = self._after(place)
        elif is_message and terms:
            (place.step.needs if isinstance(node, pi.Input) else place.step.gives).append(terms[1])
        elif isinstance(node, pi.Get) and terms is None:
            place.step.misses += self._misses(place._replace(state=before))
        place.step.visits.append(Visit(node, terms))
        if (
            meets
            or isinstance(node, pi.Output | pi.Insert)
            or (isinstance(node, pi.Input) and self.watches_inputs)
            or (isinstance(node, pi.Event) and node.event.head in self.watched)
        ):
            place.step.useful = True
        # A row may be inserted once a `get` has missed it, so there too a pause can help the attacker.
        if place.step.useful or place.step.misses:
            self._close(place)
            place = self._after(place)
        self._walk(place)

    def _misses(self, place: _Place) -> Iterator[Differ]:
        """That no row suits the `get` at which the thread stands."""
        outer = set(variables(self.solver.current(value, place.given) for value in place.state.scope.values()))
        for case, row in [(each.given, each.terms[0]) for each in self._outcomes(place) if each.terms]:
            pairs: list[Pair] = [(self.solver.current(row, case), ANY_ROW)]
            pairs += [(each, self.solver.current(each, case)) for each in case.bindings if each in outer]
            yield Differ(tuple(pairs), frozenset(variables(side for pair in pairs for side in pair)) - outer)

    def _merge(self, outcomes: list[_Outcome], place: _Place) -> _Outcome:
        """One outcome whose new values are variables, which a choice defines."""
        known = [*place.state.scope.values(), *self._terms(place.step)]
        live = set(variables(self.solver.current(term, place.given) for term in known))
        options = [self.conditions.add(Case(), place.given, each.given, live.__contains__) for each in outcomes]

        def common(name: str, values: list[Term]) -> Term:
            current = [self.solver.current(value, each.given) for value, each in zip(values, outcomes, strict=True)]
            if len(set(values)) == 1 and live.issuperset(variables([self.solver.current(values[0], place.given)])):
                return values[0]
            types = {value.type for value in current}
            variable = Var(name, types.pop() if len(types) == 1 else None)
            self.merged.add(variable)
            for option, value in zip(options, current, strict=True):
                option.equal.append((variable, value))
            return variable

        first, outer = outcomes[0], place.state.scope
        fresh = [variable for variable, value in first.state.scope.items() if value is not outer.get(variable)]
        scope = {**outer, **{v: common(v.name, [each.state.scope[v] for each in outcomes]) for v in fresh}}
        columns = zip(*(each.terms or () for each in outcomes), strict=True)
        terms = None if first.terms is None else tuple(common("value", list(column)) for column in columns)
        place.step.choices.append(options)
        return _Outcome(place.given, first.state._replace(scope=scope), terms)

    @staticmethod
    def _terms(step: Step) -> list[Term]:
        terms = [term for case in step.with_options() for term in case.terms()]
        return terms + [term for visit in step.visits for term in visit.terms or ()]

    def _close(self, place: _Place, ahead: Iterable[Term] = ()) -> None:
        step = place.step

        def current(term: Term) -> Term:
            return self.solver.current(term, place.given)

        step.change(current)
        self.conditions.add(step, place.start, place.given, self._placed.__contains__)
        self.clear.update(part for part in in_clear(step.needs) if isinstance(part, Var) and part not in self._placed)
        self._placed.update(variables([*self._terms(step), *map(current, ahead)]))
        self.steps.append(step)
        if len(self.steps) > MOST_STEPS:
            raise TooLarge

    @staticmethod
    def _after(place: _Place, turn: Thread = ()) -> _Place:
        parent = place.step
        step = Step(parent=parent, requires=[parent], thread=parent.thread + turn, phase=place.state.phase)
        return place._replace(step=step, start=place.given)

    def _prune(self) -> None:
        """Drop the steps that lead to nothing, and start the copies of a process in order."""
        children: dict[Step, list[Step]] = {}
        for step in reversed(self.steps):
            if step.parent and (step.useful or step in children):
                children.setdefault(step.parent, []).append(step)
        self.steps = [step for step in self.steps if step.useful or step in children]
        kept = set(self.steps)
        for step in self.steps:
            step.excludes = [other for other in step.excludes if other in kept]
        for earlier, later in self._twins:
            while earlier in kept and later in kept:
                later.implies.append(earlier)
                if later.visits or len(children.get(later, ())) != 1 or len(children.get(earlier, ())) != 1:
                    break
                earlier, later = children[earlier][0], children[later][0]


def _silencing(idle: list[_Outcome], active: list[_Outcome], given: Constraints) -> list[_Outcome]:
    """The idle outcomes of a test that take a coincidence, where the thread would otherwise have gone on."""
    if not any(each.terms is None or len(each.given.differs) > len(given.differs) for each in active):
        return []
    return [each for each in idle if each.terms or each.given[:2] != given[:2]]


def _name(node: pi.New, state: State) -> Term:
    """The kernel's own name for it, since each session here is the mark of a copy."""
    return node.symbol.of(state.sessions)
