"""The clauses of two processes that run in step.

Each side makes its silent steps alone, so the two may take different branches of a test, as long as they then come to
the same kind of visible node. If they do not, the clause concludes `bad`. Silent steps are deterministic, so the pairs
that are reached form a bisimulation. It may use the congruences
`P | Q = Q | P`, `P | 0 = P` and `!P = !!P`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import (
    BAD,
    HAPPENED,
    RAISED,
    RECEIVED,
    SECRET,
    SOMEWHERE,
    bundled,
    occurrence_symbol,
    relation,
)
from elench.engine.language.model import process as pi
from elench.engine.language.model.pairs import paired_event
from elench.engine.language.model.sides import Sides, diff_patterns, parts_of, tests_other_row
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.cautious import complete_solver
from elench.engine.provers.clauses.clause import Abstraction, Clause, Origin
from elench.engine.provers.clauses.pairing import Pairing
from elench.engine.provers.clauses.protocol import constrained
from elench.engine.provers.planning.worlds import some_instance
from elench.engine.provers.symbolic.abilities import is_buildable
from elench.engine.provers.symbolic.constraints import Constraints
from elench.engine.provers.symbolic.evaluate import FAILED, SymbolicEvaluator
from elench.engine.provers.symbolic.execution import Execution, State, listed_arguments, offered
from elench.engine.terms.term import SESSION, App, Term, Undecided, Var, variables

_VISIBLE = pi.Input | pi.Output | pi.Insert | pi.Get | pi.Sync | pi.SuchThat
_SILENT = pi.Role | pi.New | pi.Let | pi.If
_JOINED = 16  # combinations of the ways in which threads come to one barrier
_SKETCH = 12  # visible nodes by which two branches are matched


class _Side(NamedTuple):
    """A thread of one world. `values` are the operands of its visible node, once it has come to one."""

    state: State
    values: tuple[Term, ...] = ()


class _Path(NamedTuple):
    """A thread of each world. `postponed` has, for each, the sessions of replications that only the other has met."""

    sides: tuple[_Side, _Side]
    given: Constraints
    premises: tuple[App, ...] = ()
    postponed: tuple[tuple[Term, ...], ...] = (), ()

    @property
    def states(self) -> tuple[State, State]:
        return self.sides[0].state, self.sides[1].state

    @property
    def phase(self) -> int:
        return self.sides[0].state.phase

    def at(self, left: State, right: State) -> _Path:
        return self._replace(sides=(_Side(left), _Side(right)))


class Lockstep:
    def __init__(self, problem: Problem, sides: Sides, abstraction: Abstraction, pairing: Pairing) -> None:
        self.model, self.sides, self.abstraction, self.pairing = problem.model, sides, abstraction, pairing
        self.solver = complete_solver(problem)
        self.executions = [
            Execution(SymbolicEvaluator(self.solver, side), self._name, self._is_idle) for side in (0, 1)
        ]
        self.secrets = {each.variable.renamed(): each for each in sides.secrets}
        self.partners: dict[object, list[int]] = {}  # the choices made, as the kernel's `Setting` has them
        self.joined: set[int] = set()
        self._sketches: dict[pi.Process, tuple[str, ...]] = {}
        if any(isinstance(part, pi.LetIn) and diff_patterns(part.pattern) for part in parts_of(sides.processes)):
            raise Undecided("a diff pattern inside a term")
        self._has_diff_patterns = bool(diff_patterns(sides.processes))  # then a thread is paired with itself
        for part in parts_of(sides.processes) if self._has_diff_patterns else ():
            if isinstance(part, pi.Get) and tests_other_row(part):
                raise Undecided(f"the get on line {part.position.line} tests the other side's row")
        # A barrier also waits for the lower ones, even for one that no run reaches.
        self._tags, others = map(_barrier_tags, sides.processes)
        if self._tags != others:
            raise Undecided(f"barrier {min((self._tags - others) | (others - self._tags))} might open on one side only")

    def clauses(self) -> Iterator[Clause]:
        # Any one value will do on the first side, since the second takes them all.
        fixed = {
            each.variable: some_instance(each.among[0]) if each.among else each.name for each in self.secrets.values()
        }
        free = {each.variable: value for value, each in self.secrets.items()}
        for secret in self.secrets.values():
            for value in secret.among or ():
                yield Clause((), allowed(secret.name, value), Origin("initial", f"has a value for {secret.name}"))
        first, second = self.sides.processes
        pending = [_Path((_Side(State(first, fixed)), _Side(State(second, free))), Constraints({}))]
        barriers: dict[int, list[_Path]] = {}
        while pending or barriers:
            following: list[_Path] = [] if pending else list(self._opened(min(barriers), barriers.pop(min(barriers))))
            for path in self._settled(pending.pop()) if pending else ():
                one, other = (state.node for state in path.states)
                if isinstance(one, pi.Sync) and isinstance(other, pi.Sync) and one.number == other.number:
                    barriers.setdefault(one.number, []).append(path)
                    continue
                for result in self._step(path):
                    if isinstance(result, Clause):
                        yield result
                    else:
                        following.append(result)
            pending += reversed(following)

    # Silent steps

    def _settled(self, path: _Path) -> Iterator[_Path]:
        for before, left in self._advanced(0, path.states[0], path.given, True):
            for given, right in self._advanced(1, path.states[1], before, not left.state.is_stopped):
                if not (left.state.is_stopped and right.state.is_stopped) and self._is_possible(given, path.given):
                    yield path._replace(sides=(left, right), given=given)

    def _is_possible(self, given: Constraints, before: Constraints) -> bool:
        if len(given.bindings) == len(before.bindings):
            return True
        return all(self.solver.solved_forms(each, given.bindings) is not None for each in given.differs)

    def _advanced(
        self, side: int, state: State, given: Constraints, stopping: bool
    ) -> Iterator[tuple[Constraints, _Side]]:
        """The thread at its next visible node. The cases in which it stops are needed only with `stopping`."""
        node, execution = state.node, self.executions[side]
        if self._is_idle(node):
            yield from [(given, _Side(state.stopped()))] if stopping else []
        elif isinstance(node, pi.Parallel) and len(branches := self._branches(state)) == 1:
            yield from self._advanced(side, branches[0], given, stopping)
        elif isinstance(node, pi.Let) and diff_patterns(node.pattern):
            for case, value in execution.evaluator.values(node.value, state.scope, given, True):
                if value is FAILED:
                    yield from self._advanced(side, offered(state, value, None), case, stopping)
                else:
                    yield case, _Side(state, (value,))
        else:
            is_silent = isinstance(node, _SILENT) or (isinstance(node, pi.Phase) and node.number <= state.phase)
            is_silent |= isinstance(node, pi.Event) and not self.abstraction.alike
            for case, values in execution.operands(state, given, stopping):
                if FAILED in values:
                    yield case, _Side(state.stopped())
                elif is_silent:
                    for moved in execution.successors(state, case, stopping):
                        yield from self._advanced(side, moved.state, moved.given, stopping)
                else:
                    yield case, _Side(state, values)

    def _name(self, node: pi.New, state: State) -> App:
        """Where a lemma or a side may compare the worlds, a name is one term in both, whatever its `new` lists."""
        listed = None if self.abstraction.alike or self._has_diff_patterns else listed_arguments(node, state)
        return node.symbol(*state.sessions, bundled(state.inputs if listed is None else listed))

    def _sketch(self, node: pi.Process) -> tuple[str, ...]:
        """The kinds of the first few visible nodes."""
        if node not in self._sketches:
            below = max(map(self._sketch, pi.continuations(node)), key=len, default=())
            is_visible = isinstance(node, _VISIBLE) or (self.abstraction.alike and isinstance(node, pi.Event))
            own = (type(node).__name__,) if is_visible or (below and type(node) is pi.Replicate) else ()
            self._sketches[node] = (*own, *below)[:_SKETCH]
        return self._sketches[node]

    def _is_idle(self, node: pi.Process) -> bool:
        return not self._sketch(node)

    def _branches(self, state: State) -> list[State]:
        if isinstance(state.node, pi.Parallel):
            return [leaf for each in state.branches() for leaf in self._branches(each)]
        return [] if self._is_idle(state.node) else [state]

    # Steps that both sides make

    def _step(self, path: _Path) -> Iterator[Clause | _Path]:
        left, right = path.states
        one, other = left.node, right.node
        values = path.sides[0].values, path.sides[1].values
        if isinstance(one, pi.SuchThat) or isinstance(other, pi.SuchThat):
            raise Undecided("suchthat in a comparison of two processes")
        is_swapped = (self._has_diff_patterns or self.abstraction.alike) and left.thread != right.thread
        is_assuming = self.abstraction.alike and bool(self.model.axioms or self.model.restrictions)
        is_swapped |= (is_assuming or self._has_diff_patterns) and one is not other
        if type(one) is not type(other) or _label(one) != _label(other) or is_swapped:
            yield self._mismatch(path)
        elif isinstance(one, pi.Parallel):
            yield from self._forked(path)
        elif isinstance(one, pi.Replicate):
            yield self._replicated(path)
        elif isinstance(one, pi.Input):
            yield from self._input(path, one)
        elif isinstance(one, pi.Get):
            yield from self._lookup(path, one)
        elif isinstance(one, pi.Let):
            yield from self._matched(path, (values[0][0], values[1][0]))
        else:
            assert isinstance(one, pi.Output | pi.Insert | pi.Phase | pi.Event)
            done = path.at(*(self._passed(side, state, path.given) for side, state in enumerate(path.states)))
            if isinstance(one, pi.Output):
                yield self._clause(done, self._message(path, values[0][1], values[1][1]), one)
            elif isinstance(one, pi.Insert):
                yield self._clause(done, relation("table2", path.phase)(*values[0], *values[1]), one)
            elif isinstance(one, pi.Event):
                event = paired_event(*values[0], *values[1]), SOMEWHERE
                if one.event.head in self.abstraction.goals:
                    yield self._clause(done, RAISED.of(event), one)
                if one.event.head in self.abstraction.recorded:
                    done = done._replace(premises=(*done.premises, HAPPENED.of(event)))
            yield done

    def _passed(self, side: int, state: State, given: Constraints) -> State:
        """The thread after a node that has one case only."""
        (transition,) = self.executions[side].successors(state, given)
        return transition.state

    def _mismatch(self, path: _Path) -> Clause:
        """The clause for threads that differ. A trail ends with the output that shows it, if there is one."""
        node = next(state.node for state in path.states if not state.is_stopped)
        ended = (state.past() if isinstance(state.node, pi.Output) else state for state in path.states)
        return self._clause(path.at(*ended), BAD, node)

    def _forked(self, path: _Path) -> Iterator[Clause | _Path]:
        lefts, rights = map(self._branches, path.states)
        if len(lefts) != len(rights):
            yield self._mismatch(path)
            return
        ordered = []
        for left in lefts:
            alike = [at for at, each in enumerate(rights) if self._sketch(each.node) == self._sketch(left.node)]
            ordered.append(rights.pop(alike[0] if alike else 0))
        place = tuple(state.node for state in path.states)
        order = self.pairing.order(place, [self._sketch(each.node) for each in ordered])
        written = [each.thread for each in self._branches(path.states[1])]
        self.partners[place] = [written.index(ordered[at].thread) for at in order]
        yield from (path.at(left, ordered[at]) for left, at in zip(lefts, order, strict=True))

    def _opened(self, number: int, arrivals: list[_Path]) -> Iterator[_Path]:
        """A barrier opens on both sides at once, and the threads may then be paired anew (Blanchet and Smyth 2018)."""
        waiting: dict[tuple[str, ...], list[_Path]] = {}
        for path in arrivals:
            tags = tuple(state.node.tag for state in path.states if isinstance(state.node, pi.Sync))
            waiting.setdefault(tags, []).append(path)
        if any(len({key[side] for key in waiting}) < len(waiting) for side in (0, 1)):
            raise Undecided(f"barrier {number} might open on one side only")
        threads = list(waiting.values()) if len(waiting) == self._tags[number] else []
        order = self.pairing.order(number, [self._sketch(each[0].states[1].node) for each in threads])
        self.partners[number] = order
        self.joined |= {number} if prod(map(len, threads)) <= _JOINED else set()
        for own, other in enumerate(order):
            # Leaving out what the other threads have been through only derives more.
            kept = list(range(len(threads))) if number in self.joined else list({own: 0, other: 0})
            for chosen in product(*(threads[at] for at in kept)):
                left, right = chosen[kept.index(own)], chosen[kept.index(other)]
                premises = tuple(dict.fromkeys(fact for path in chosen for fact in path.premises))
                inputs = tuple(dict.fromkeys(term for path in chosen for term in path.states[0].inputs))
                states = left.states[0], right.states[1]
                passed = [state._replace(inputs=inputs, phase=chosen[0].phase).past() for state in states]
                for given in self.solver.conjunction([path.given for path in chosen]):
                    yield _Path(left.sides, given, premises, (left.postponed[0], right.postponed[1])).at(*passed)

    def _replicated(self, path: _Path) -> _Path:
        session, depths = Var("session", SESSION), [_nesting(state.node) for state in path.states]
        states, postponed = list(path.states), [(*each, session) for each in path.postponed]
        for side in (0, 1):
            if depths[side] == max(depths):
                states[side] = states[side].copy(bundled(postponed[side]) if path.postponed[side] else session)
                postponed[side] = ()
        return path.at(*states)._replace(postponed=tuple(postponed))

    def _is_open(self, path: _Path) -> bool:
        one, other = (self.solver.current(side.values[0], path.given) for side in path.sides)
        return one is other and is_buildable(one, ()) and not self.model.passive

    def _message(self, path: _Path, one: Term, other: Term) -> App:
        if self._is_open(path):
            return relation("attacker2", path.phase)(one, other)
        return relation("mess2", path.phase)(path.sides[0].values[0], path.sides[1].values[0], one, other)

    def _input(self, path: _Path, node: pi.Input) -> Iterator[Clause | _Path]:
        if not self._is_open(path):
            yield self._clause(path, relation("listens2", path.phase)(*(side.values[0] for side in path.sides)), node)
        taken = Var("message"), Var("message")
        yield from self._matched(self._took(path, node, self._message(path, *taken), taken), taken)

    def _lookup(self, path: _Path, node: pi.Get) -> Iterator[Clause | _Path]:
        """The steps of a `get`. A row must suit both sides or neither, so both find nothing or neither does."""
        rows = Var("row"), Var("row")
        yield from self._matched(self._took(path, node, relation("table2", path.phase).of(rows), rows), rows)
        yield path.at(*(state.past(None) for state in path.states))

    def _took(self, path: _Path, node: pi.Input | pi.Get, fact: App, taken: tuple[Var, Var]) -> _Path:
        premises = (*path.premises, fact)
        if self.abstraction.precise or node.precise:
            occurrence = occurrence_symbol(node)(*path.states[0].sessions, *path.postponed[0], bundled([]))
            premises += (RECEIVED(occurrence, bundled(taken)),)
        states = (state._replace(inputs=(*state.inputs, *taken)) for state in path.states)
        return path.at(*states)._replace(premises=premises)

    def _matched(self, path: _Path, terms: tuple[Term, Term]) -> Iterator[Clause | _Path]:
        (first, second), (one, other) = self.executions, path.states
        node = one.node
        assert isinstance(node, pi.Input | pi.Get | pi.Let)
        is_joint = bool(diff_patterns(node.pattern))  # each side also sees what the other binds
        for before, left in first.matches(one, terms[0], path.given, True):
            for given, right in second.matches(other, terms[1], before, left is not None or isinstance(node, pi.Let)):
                if self._is_possible(given, path.given):
                    shared = {**(right or {}), **(left or {})} if is_joint else {}
                    states = offered(one, terms[0], left), offered(other, terms[1], right)
                    moved = path.at(*(each._replace(scope={**shared, **each.scope}) for each in states))
                    moved = moved._replace(given=given)
                    must_agree = is_joint or not isinstance(node, pi.Input)
                    yield self._clause(moved, BAD, node) if must_agree and (left is None) != (right is None) else moved

    def _clause(self, path: _Path, conclusion: App, node: pi.Process) -> Clause:
        left, right = path.states
        label = f"{left.role}.{max(len(left.trail), 1)}"
        origin = Origin(
            "protocol", label, node.position, left.trail, path.given.bindings, other_trail=right.trail, scope=left.scope
        )
        clause = constrained(path.premises, conclusion, origin, path.given)
        sides = [side for each in clause.differ for pair in each.pairs for side in pair]
        used = set(variables([*clause.premises, clause.conclusion, *sides]))
        premises = []
        for variable, secret in self.secrets.items():
            if (value := origin.value(variable)) is not variable or variable in used:
                premises.append(RECEIVED(SECRET(secret.name), value))
                premises += [allowed(secret.name, value)] if secret.among else []
        return clause._replace(premises=(*clause.premises, *premises))


def _barrier_tags(process: pi.Process) -> Counter[int]:
    """For each barrier, how many processes must wait at it."""
    places = {(node.number, node.tag) for node in pi.nodes(process) if isinstance(node, pi.Sync)}
    return Counter(number for number, _ in places)


def _label(node: pi.Process) -> object:
    return node.event.head if isinstance(node, pi.Event) else getattr(node, "number", None)


def _nesting(node: pi.Process) -> int:
    """How many replications follow one another, with only names and definitions between them."""
    depth = 0
    while isinstance(node, pi.Replicate | pi.New | pi.Role) or (isinstance(node, pi.Let) and type(node.pattern) is Var):
        depth, node = depth + isinstance(node, pi.Replicate), node.then
    return depth


def allowed(name: App, value: Term) -> App:
    return relation("table", 0)(bundled([SECRET(name), value]))
