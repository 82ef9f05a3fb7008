"""The clauses that compare two worlds (Blanchet, Abadi and Fournet 2008): their facts, and the attacker's.

`bad` is derivable whenever the attacker, or the process, can take a step in one world that it cannot in the other.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, product

from elench.engine.kernel.proofs.facts import BAD, bundled, relation, wrong_guesses
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import ATTACKER_NAME, computable, functions_of, takes_failure
from elench.engine.provers.clauses.clause import Clause, Origin
from elench.engine.provers.clauses.protocol import constrained
from elench.engine.provers.symbolic.constraints import Constraints, Differ, Solver
from elench.engine.provers.symbolic.evaluate import FAILED, SymbolicEvaluator
from elench.engine.terms.term import App, Symbol, Term, Var
from elench.engine.terms.unify import Unifier


def computing_clauses(problem: Problem, phase: int) -> Iterator[Clause]:
    """The clauses by which the attacker applies one function in both worlds, and compares two results."""
    knows = relation("attacker2", phase)
    evaluator = SymbolicEvaluator(Solver(Unifier(problem.theory, split_sums=False)))
    for symbol in computable(problem):
        yield from _applications(symbol, knows, evaluator)
    yield Clause((), knows(ATTACKER_NAME, ATTACKER_NAME), Origin("initial", "makes up a name"))
    same, one, other = Var("same"), Var("one"), Var("other")
    for order in (1, -1):
        premises = knows.of((same, one)[::order]), knows.of((same, other)[::order])
        yield Clause(premises, BAD, Origin("attacker", "compares two messages"), differ=(Differ(((one, other),)),))
        for type in _types(problem):
            typed, alike = Var("typed", type), Var("alike", type)
            unlike = Differ(((other, alike),), frozenset([alike]))
            yield Clause(
                (knows.of((typed, other)[::order]),), BAD, Origin("attacker", "tests a type"), differ=(unlike,)
            )


def _types(problem: Problem) -> list[str]:
    """The types that a message can have, if the attacker respects them, and so can tell them apart."""
    symbols = (*problem.model.symbols, *functions_of(problem)) if problem.model.typed else ()
    return [*dict.fromkeys(each.type for each in symbols if each.type)]


def _applications(symbol: Symbol, knows: Symbol, evaluator: SymbolicEvaluator) -> Iterator[Clause]:
    options: list[list[tuple[Term, Term]]] = [[(Var("x", type), Var("y", type))] for type in symbol.argument_types]
    for at, choices in enumerate(options):
        if takes_failure(symbol, at):
            choices.append((FAILED, FAILED))
    for pairs in product(*options):
        left, right = (tuple(pair[side] for pair in pairs) for side in (0, 1))
        premises = tuple(knows.of(pair) for pair in pairs if pair[0] is not FAILED)
        for first, one in evaluator.applied(symbol, left, Constraints({}), True):
            for given, other in evaluator.applied(symbol, right, first, one is not FAILED):
                label = f"applies {symbol.name or 'a tuple'}" if pairs else f"knows {symbol}"
                computes = bundled([symbol.of(left), symbol.of(right)])
                origin = Origin("attacker" if pairs else "initial", label, None, (), given.bindings, computes)
                yield constrained(premises, BAD if FAILED in (one, other) else knows(one, other), origin, given)


def network_clauses(problem: Problem, phases: list[int]) -> Iterator[Clause]:
    channels, messages = (Var("channel"), Var("channel")), (Var("message"), Var("message"))
    other = Var("other")
    for phase in phases:
        knows, sent, listens = (relation(name, phase) for name in ("attacker2", "mess2", "listens2"))
        travels = sent(*channels, *messages)
        yield Clause((travels, knows.of(channels)), knows.of(messages), Origin("attacker", "listens"))
        yield Clause((knows.of(channels),), listens.of(channels), Origin("attacker", "listens"))
        if not problem.model.passive:
            yield Clause((knows.of(channels), knows.of(messages)), travels, Origin("attacker", "sends"))
        for side in (0, 1):
            waits = listens.of((channels[0], other) if side == 0 else (other, channels[1]))
            differ = (Differ(((channels[1 - side], other),)),)
            yield Clause((travels, waits), BAD, Origin("attacker", "sees a communication in one world"), differ=differ)
    for earlier, later in pairwise(phases):
        for name in ("attacker2", "table2"):
            before, after = relation(name, earlier).of(messages), relation(name, later).of(messages)
            yield Clause((before,), after, Origin("attacker", f"keeps into phase {later}"))


def guessing_clauses(secrets: tuple[App, ...], last_phase: int) -> Iterator[Clause]:
    """The clauses of a guess: after the run, one world gives the attacker the secret and the other a wrong guess."""
    knows, message = relation("attacker2", last_phase + 1), Var("message")
    yield Clause((relation("attacker", last_phase)(message),), knows(message, message), Origin("attacker", "recalls"))
    for guess in zip(secrets, wrong_guesses(secrets), strict=True):
        yield Clause((), knows.of(guess), Origin("initial", "makes a guess"))
