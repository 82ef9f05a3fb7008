"""The clauses that do not come from the process: the attacker's, and those of user-defined predicates."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, product

from elench.engine.kernel.proofs.facts import relation
from elench.engine.kernel.schedule import own_name
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.cautious import complete_solver
from elench.engine.provers.clauses.clause import Clause, Origin
from elench.engine.provers.clauses.protocol import constrained
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.provers.symbolic.constraints import Constraints, Solver
from elench.engine.provers.symbolic.evaluate import FAILED, SymbolicEvaluator
from elench.engine.terms.term import FALSE, SUCCESSOR, TRUE, ZERO, App, Kind, Symbol, Term, Var, projection
from elench.engine.terms.unify import Unifier

ATTACKER_NAME = own_name(1, None)


def phases_of(problem: Problem) -> list[int]:
    """The phases in which something can happen. Any other is as the last of these before it."""
    own = (node.number for node in pi.nodes(problem.model.process) if isinstance(node, pi.Phase))
    return sorted({0, *own, *problem.model.asked_phases})


def functions_of(problem: Problem) -> list[Symbol]:
    """The constructors, destructors and free names, the built-in ones included."""
    kinds = (Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.NAME)
    zeros = [sum.zero.head for sum in problem.theory.sums.values() if sum.zero]
    symbols = dict.fromkeys([*problem.model.symbols, *zeros, TRUE, FALSE, ZERO, SUCCESSOR])
    return [symbol for symbol in symbols if symbol.kind in kinds]


def computable(problem: Problem) -> list[Symbol]:
    """What the attacker may apply: the public functions and names, and the projections of data."""
    functions = functions_of(problem)
    projections = [projection(each, at) for each in functions if each.data for at in range(each.arity)]
    return [*filter(is_public, functions + projections)]


def takes_failure(symbol: Symbol, at: int) -> bool:
    return any(rule.args[at] is FAILED or getattr(rule.args[at], "may_fail", False) for rule in symbol.rules)


def attacker_clauses(problem: Problem) -> Iterator[Clause]:
    """The attacker's clauses. One name stands for all of its own, so no two of them may be taken to be equal."""
    phases, functions = phases_of(problem), computable(problem)
    evaluator = SymbolicEvaluator(Solver(Unifier(problem.theory, split_sums=False)))
    channel, message = Var("channel"), Var("message")
    for phase in phases:
        knows, sent = relation("attacker", phase), relation("mess", phase)
        for symbol in functions:
            yield from _applications(symbol, knows, evaluator)
        yield Clause((), knows(ATTACKER_NAME), Origin("initial", "makes up a name"))
        yield Clause((sent(channel, message), knows(channel)), knows(message), Origin("attacker", "listens"))
        yield Clause((knows(channel),), relation("listens", phase)(channel), Origin("attacker", "listens"))
        if not problem.model.passive:
            yield Clause((knows(channel), knows(message)), sent(channel, message), Origin("attacker", "sends"))
    for earlier, later in pairwise(phases):
        for name in ("attacker", "table"):
            lasting = relation(name, earlier)(message), relation(name, later)(message)
            yield Clause(lasting[:1], lasting[1], Origin("attacker", f"keeps into phase {later}"))


def _applications(symbol: Symbol, knows: Symbol, evaluator: SymbolicEvaluator) -> Iterator[Clause]:
    options: list[list[Term]] = [[Var(f"x{at + 1}", type)] for at, type in enumerate(symbol.argument_types)]
    for at, choices in enumerate(options):
        if takes_failure(symbol, at):
            choices.append(FAILED)
    for args in product(*options):
        for given, result in evaluator.applied(symbol, args, Constraints({}), False):
            kind, label = (
                ("attacker", f"applies {symbol.name or 'a tuple'}") if args else ("initial", f"knows {symbol}")
            )
            origin = Origin(kind, label, bindings=given.bindings, computes=symbol.of(args))  # type: ignore[arg-type]
            yield constrained(tuple(knows(arg) for arg in args if arg is not FAILED), knows(result), origin, given)


def predicate_clauses(problem: Problem) -> Iterator[Clause]:
    solver = complete_solver(problem)
    for clause in problem.model.predicate_clauses:
        cases = [Constraints({})]
        for condition in clause.conditions:
            cases = [case for before in cases for case in solver.compare(condition, before)]
        for given in cases:
            origin = Origin("predicate", f"defines {clause.conclusion.head.name}", clause.position)
            yield constrained(clause.premises, clause.conclusion, origin, given)


def goal_fact(kind: str, args: tuple[Term, ...], phase: int, phases: list[int]) -> App:
    """The derivable fact that stands for a query's attacker, mess or table fact."""
    return relation(kind, max(each for each in phases if each <= phase)).of(args)
