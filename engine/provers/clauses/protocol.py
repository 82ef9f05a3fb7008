"""The clauses of a process: one for each way to reach an output, an insertion or an event."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.kernel.proofs.cells import Custody
from elench.engine.kernel.proofs.facts import (
    CLAIMED,
    HAPPENED,
    HELD,
    RAISED,
    RECEIVED,
    SOMEWHERE,
    as_fact,
    bundled,
    occurrence_symbol,
    relation,
)
from elench.engine.kernel.proofs.monotonicity import COUNTING
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Comparison
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.cautious import complete_solver
from elench.engine.provers.clauses.clause import Abstraction, Clause, Origin
from elench.engine.provers.symbolic.abilities import is_buildable
from elench.engine.provers.symbolic.constraints import Constraints, Differ
from elench.engine.provers.symbolic.evaluate import SymbolicEvaluator
from elench.engine.provers.symbolic.execution import Execution, State, Transition, listed_arguments
from elench.engine.terms.term import NAT, ZERO, App, Symbol, Term, Var, plus, substitute
from elench.engine.terms.unify import resolved


class Path(NamedTuple):
    """A thread, with what it has assumed on its way. `steps` counts its visible steps within its role."""

    state: State
    given: Constraints
    premises: tuple[App, ...] = ()
    steps: int = 0

    def after(self, transition: Transition) -> Path:
        is_visible = transition.state.trail is not self.state.trail
        steps = 0 if isinstance(self.state.node, pi.Role) else self.steps + is_visible
        return Path(transition.state, transition.given, self.premises, steps)

    def assuming(self, *facts: App) -> Path:
        return self._replace(premises=self.premises + facts)


class Translation:
    def __init__(self, problem: Problem, abstraction: Abstraction) -> None:
        self.model, self.abstraction = problem.model, abstraction
        self.solver = complete_solver(problem)
        self.execution = Execution(SymbolicEvaluator(self.solver), self._name, self.is_idle)
        self._relayed = abstraction.overheard and not self.model.passive
        self.custodies = [Custody(problem, each, at) for at, each in enumerate(abstraction.cells)]
        self._idle: dict[pi.Process, bool] = {}

    def clauses(self) -> Iterator[Clause]:
        pending = [Path(State(self.model.process, {}), Constraints({}))]
        while pending:
            path = pending.pop()
            following: list[Path] = []
            for result in () if self.is_idle(path.state.node) else self.step(path):
                if isinstance(result, Clause):
                    yield result
                else:
                    following.append(result)
            pending += reversed(following)

    def is_idle(self, node: pi.Process) -> bool:
        """Whether no clause comes from the process."""
        if node not in self._idle:
            concludes = isinstance(node, pi.Output | pi.Insert)
            concludes |= isinstance(node, pi.Event) and node.event.head in self.abstraction.goals
            concludes |= isinstance(node, pi.Input | pi.Sync) and self.abstraction.precise
            self._idle[node] = not concludes and all(map(self.is_idle, pi.continuations(node)))
        return self._idle[node]

    def step(self, path: Path) -> Iterator[Clause | Path]:
        node = path.state.node
        for custody in self.custodies:
            path = path._replace(premises=custody.foreseen(path.premises, node, path.state.scope, path.given.bindings))
        if isinstance(node, pi.Sync) and self.abstraction.precise:
            waits, awaited = self._barrier(node)
            yield self.clause(node, path, waits)
            path = path.assuming(*awaited)
        for given, operands in self.execution.operands(path.state, path.given):
            is_private = isinstance(node, pi.Input | pi.Output) and not self._is_open(operands[0], given)
            if isinstance(node, pi.Input) and self.abstraction.precise and is_private:
                yield self.clause(node, path._replace(given=given), relation("listens", path.state.phase)(*operands))
            for transition in self.execution.successors(path.state, given):
                yield from self._effects(node, path.after(transition), operands, transition.fresh, is_private)

    def _effects(
        self, node: pi.Process, done: Path, operands: tuple[Term, ...], fresh: tuple[Var, ...], is_private: bool
    ) -> Iterator[Clause | Path]:
        """What passing the node concludes, and then the path with what it assumes."""
        phase = done.state.phase
        if isinstance(node, pi.Output):
            yield self._output(node, done, self._message(*operands, phase=phase, is_private=is_private))
            if self.abstraction.precise and is_private:
                done = done.assuming(relation("listens", phase)(operands[0]))
        elif isinstance(node, pi.Insert):
            yield self.clause(node, done, relation("table", phase)(*operands))
        elif isinstance(node, pi.Event):
            event = node.event.head
            counted = event in self.abstraction.counted
            occurrence = self._instance(occurrence_symbol(node), done.state) if counted else SOMEWHERE
            if event in self.abstraction.goals:
                yield self.clause(node, done, RAISED(*operands, occurrence))
            if event in self.abstraction.recorded:
                done = done.assuming(HAPPENED(*operands, occurrence))
            done = done._replace(steps=done.steps - event.hidden)
        elif isinstance(node, pi.Input | pi.Get | pi.SuchThat) and (taken := done.state.trail[-1].values) is not None:
            if isinstance(node, pi.Input):
                (channel,) = operands
                done = done.assuming(self._message(channel, *taken, phase=phase, is_private=is_private))
                for custody in self.custodies:
                    done = done.assuming(*custody.read(node, channel, self._place(node, done.state), *taken))
                # An input of our own making only stands for a choice, which the path itself records.
                fresh = () if isinstance(channel, App) and channel.head.hidden else fresh
            elif isinstance(node, pi.Get):
                done = done.assuming(relation("table", phase)(*taken))
            done = done._replace(state=done.state._replace(inputs=done.state.inputs + fresh))
            if fresh and (self.abstraction.precise or (self.abstraction.marked and node.precise)):
                done = done.assuming(RECEIVED(self._place(node, done.state), bundled(fresh)))
        elif isinstance(node, pi.Get):
            for custody in self.custodies:
                done = done.assuming(*custody.missed(node, done.state.scope, self._place(node, done.state)))
        yield done

    def _output(self, node: pi.Output, path: Path, sent: App) -> Clause:
        """The clause of an output. That of a cell lets its counters be any numbers, or it would count for ever."""
        for custody in self.custodies:
            if custody.is_cell(node.channel):
                channel, value = (resolved(each, path.given.bindings) for each in sent.args)
                cell, bounds = custody.cell, list[Comparison]()
                if fields := cell.fields_of(value):
                    for at in (order.field for order in cell.orders if order.kind in COUNTING):
                        fields[at] = Var("count", NAT)
                        bounds.append(Comparison("<=", ZERO(), fields[at]))
                    pattern, own = cell.general()
                    value = substitute(pattern, dict(zip(own, fields, strict=True)))
                clause = self.clause(node, path._replace(premises=_stateless(path.premises)), sent.head(channel, value))
                return clause._replace(arithmetic=(*clause.arithmetic, *bounds))
        return self.clause(node, path, sent)

    def _place(self, node: pi.Process, state: State) -> App:
        return self._instance(occurrence_symbol(node), state, ())

    def _message(self, channel: Term, message: Term, *, phase: int, is_private: bool) -> App:
        if self._relayed and not is_private:
            return relation("attacker", phase)(message)
        return relation("mess", phase)(channel, message)

    def _name(self, node: pi.New, state: State) -> App:
        return self._instance(node.symbol, state, listed_arguments(node, state))

    def _instance(self, symbol: Symbol, state: State, values: tuple[Term, ...] | None = None) -> App:
        return symbol(*state.sessions, bundled(state.inputs if values is None else values))

    def _is_open(self, channel: Term, given: Constraints) -> bool:
        """Whether the attacker has the channel from the start."""
        return is_buildable(self.solver.current(channel, given), ())

    def _barrier(self, node: pi.Sync) -> tuple[App, list[App]]:
        """That a process waits here, and that the others which it waits for have come to theirs.

        One that waits is taken to listen on a channel that stands for the barrier's number and tag.
        """
        barriers = (each for each in pi.nodes(self.model.process) if isinstance(each, pi.Sync))
        places = dict.fromkeys((each.number, each.tag) for each in barriers)
        waits = {place: relation("listens", 0)(bundled([plus(ZERO(), at)])) for at, place in enumerate(places)}
        own = waits.pop((node.number, node.tag))
        return own, [fact for (number, _), fact in waits.items() if number <= node.number]

    def clause(self, node: pi.Process, path: Path, conclusion: App) -> Clause:
        label = f"{path.state.role}.{max(path.steps, 1)}"
        origin = Origin("protocol", label, node.position, path.state.trail, path.given.bindings, scope=path.state.scope)
        forgets = self.custodies and not self.abstraction.remembering and conclusion.head is not RAISED
        return constrained(_stateless(path.premises) if forgets else path.premises, conclusion, origin, path.given)


def _stateless(premises: tuple[App, ...]) -> tuple[App, ...]:
    """The premises, less those that record the use of a cell."""
    return tuple(
        each for each in premises if each.head is not HAPPENED or as_fact(each.args[0]).head not in (HELD, CLAIMED)
    )


def constrained(premises: tuple[App, ...], conclusion: App, origin: Origin, given: Constraints) -> Clause:
    """A clause with the bindings applied, and the other constraints among its premises."""
    done: dict[Term, Term] = {}

    def value(term: Term) -> Term:
        return resolved(term, given.bindings, done)

    def fact(term: App) -> App:
        return term.head.of(tuple(map(value, term.args)))

    differs = (Differ(tuple((value(a), value(b)) for a, b in each.pairs), each.universal) for each in given.differs)
    return Clause(
        tuple(map(fact, premises + given.facts)),
        fact(conclusion),
        origin,
        tuple((value(left), value(right)) for left, right in given.residue),
        tuple(differs),
        tuple(Comparison(each.operator, value(each.left), value(each.right)) for each in given.arithmetic),
    )
