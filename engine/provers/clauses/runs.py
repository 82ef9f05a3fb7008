"""From the clause instances of a derivation to a plan for a run.

A derivation may use one input of one session several times, with different messages. A run cannot, so those messages
are unified; if they cannot be, the derivation is no run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeAlias

from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.kernel.schedule import Rejected, Thread, fresh_name, own_name
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.clause import OWN_NAME, Origin
from elench.engine.provers.planning.plan import Move, Plan
from elench.engine.provers.symbolic.abilities import in_clear
from elench.engine.provers.symbolic.execution import Passage
from elench.engine.terms.term import FAIL, App, Kind, Substitution, Term, Var, substitute, variables
from elench.engine.terms.unify import Unifier, resolved

Recentring: TypeAlias = Callable[[Term, set[Term]], Substitution | None]


def plan_of(
    problem: Problem, instances: Iterable[tuple[Origin, Substitution]], recentred: Recentring | None = None
) -> Plan:
    """The plan of a run that a derivation suggests.

    Each substitution gives values to one clause's variables. Variables in the values are left to the attacker.

    An origin of kind "goal" has the facts that the query asks for as the arguments of `computes`. `recentred`
    changes a variable other than the given ones so that a sum becomes a variable. With it, the attacker sends what it
    likes at the first input that holds a variable, and makes up for that at the later ones.
    """
    return Planner(problem, list(instances)).plan(recentred)


class Planner:
    """If it `is_lenient`, an input that takes two messages is two moves. `ends` has each instance's last move."""

    def __init__(
        self, problem: Problem, instances: list[tuple[Origin, Substitution]], is_lenient: bool = False
    ) -> None:
        self.theory, self.is_lenient = problem.theory, is_lenient
        self.ends: dict[int, Move] = {}
        self.instances = [(origin, dict(values)) for origin, values in instances]
        self.bindings: Substitution = {}
        self.copies: dict[Term, int] = {}
        self.started: dict[object, int] = {}
        self.messages: dict[Term, Term] = {}
        self.names = count(2)

    def plan(self, recentred: Recentring | None = None) -> Plan:
        visits = [
            (
                passage,
                tuple(turn if isinstance(turn, int) else self._value(origin, values, turn) for turn in passage.thread),
                passage.values and tuple(self._value(origin, values, term) for term in passage.values),
            )
            for origin, values in self.instances
            for passage in origin.trail
        ]
        while self._agree(visits):
            pass
        if recentred:
            self._recentre([term for _, _, values in visits for term in values or ()], recentred)
        threads = [self._thread(turns) for _, turns, _ in visits]
        moves: dict[tuple[object, ...], Move] = {}
        owners = (at for at, (origin, _) in enumerate(self.instances) for _ in origin.trail)
        previous: Move | None = None
        firsts = {id(origin.trail[0]) for origin, _ in self.instances if origin.trail}
        for (passage, _, values), thread, owner in zip(visits, threads, owners, strict=True):
            previous = None if id(passage) in firsts else previous
            key: tuple[object, ...] = thread, passage.node
            if self.is_lenient:
                key += previous, values and tuple(map(self.message, values))
            if key not in moves:
                messages = values and tuple(map(self.message, values))
                moves[key] = Move(thread, passage.node, passage.phase, messages, [previous] if previous else [])
            previous = self.ends[owner] = moves[key]
        plan = Plan(list(moves.values()))
        for origin, known in self.instances:
            if origin.computes and FAIL() not in origin.computes.args:
                args = [self._value(origin, known, arg) for arg in origin.computes.args]
                if origin.kind != "goal":
                    plan.hints.append(origin.computes.head.of(tuple(map(self.message, args))))
                    continue
                for fact in (each for each in args if isinstance(each, App) and each.head in RELATIONS):
                    name, phase = RELATIONS[fact.head]
                    if name in ("attacker", "mess"):  # the attacker may send a message to itself
                        moves_of_its_own = plan.spare if name == "mess" else plan.moves
                        moves_of_its_own.append(Move((), None, phase, tuple(map(self.message, fact.args))))
        return plan

    def valued(self, instance: int, term: Term) -> Term:
        """Once planned: the message that a term of an instance's clause stands for."""
        return self.message(self._value(*self.instances[instance], term))

    @staticmethod
    def _value(origin: Origin, values: Substitution, term: Term) -> Term:
        term = origin.value(term)
        # A variable that the clause has lost belongs to this instance alone.
        for variable in variables([term]):
            if variable not in values:
                values[variable] = variable.renamed()
        return substitute(term, values)

    def _agree(self, visits: list[tuple[Passage, tuple[Term | int, ...], tuple[Term, ...] | None]]) -> bool:
        """Unify what each input receives. True if that bound anything, since sessions may then have merged."""
        first: dict[object, tuple[Term, ...]] = {}
        size = len(self.bindings)
        for passage, turns, values in visits:
            key = (
                passage.node,
                tuple(turn if isinstance(turn, int) else resolved(turn, self.bindings) for turn in turns),
            )
            if values and first.setdefault(key, values) is not values:
                solutions = Unifier(self.theory).solutions(zip(values, first[key], strict=True), self.bindings)
                if (solution := next(solutions, None)) is None:
                    if self.is_lenient:
                        continue
                    line = passage.node.position.line
                    raise Rejected(f"it needs one session to receive two different messages on line {line}")
                self.bindings = solution.bindings
        return len(self.bindings) > size

    def _recentre(self, messages: list[Term], recentred: Recentring) -> None:
        chosen: set[Term] = set()
        for message in messages:
            for field in in_clear([resolved(message, self.bindings)]):
                self.bindings |= recentred(self.theory.normal(resolved(field, self.bindings)), chosen) or {}
                chosen.update(variables([self.theory.normal(resolved(field, self.bindings))]))

    def _thread(self, turns: tuple[Term | int, ...]) -> Thread:
        thread: Thread = ()
        for turn in turns:
            thread += (turn if isinstance(turn, int) else self._copy(turn, thread),)
        return thread

    def _copy(self, session: Term, under: Thread | None = None) -> int:
        session = resolved(session, self.bindings)
        if session not in self.copies:
            self.copies[session] = self.started[under] = self.started.get(under, 0) + 1
        return self.copies[session]

    def message(self, term: Term) -> Term:
        term = resolved(term, self.bindings) if isinstance(term, Var) else term
        if term not in self.messages:
            if isinstance(term, Var) or term.head is OWN_NAME:
                self.messages[term] = own_name(next(self.names), term.type)
            elif term.head.kind is Kind.FRESH:
                self.messages[term] = fresh_name(term.head, tuple(map(self._copy, term.args[:-1])))
            else:
                self.messages[term] = self.theory.apply(term.head, tuple(map(self.message, term.args)))
        return self.messages[term]
