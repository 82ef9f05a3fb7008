"""The rules that do not come from the process: the attacker's, in one world or two, and those of the predicates.

In two worlds, a rule concludes `bad` where a step is possible in one only (Blanchet, Abadi and Fournet 2008).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.evaluation import Evaluation, takes_failure
from elench.engine.kernel.proofs.facts import BAD, DIFFER, bundled, constraint_of, relation
from elench.engine.kernel.proofs.translation import Rule
from elench.engine.kernel.proofs.unification import Given
from elench.engine.language.model.process import bindings_of, nodes
from elench.engine.language.model.query import Equivalence
from elench.engine.language.model.sides import sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.term import FALSE, SUCCESSOR, TRUE, ZERO, App, Kind, Symbol, Term, Var, projection, substitute


def computable(problem: Problem) -> list[Symbol]:
    """What the attacker may apply: the public functions and names, and the projections of data."""
    zeros = [sum.zero.head for sum in problem.theory.sums.values() if sum.zero]
    symbols = dict.fromkeys([*problem.model.symbols, *zeros, TRUE, FALSE, ZERO, SUCCESSOR])
    functions = [each for each in symbols if each.kind in (Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.NAME)]
    projections = [projection(each, at) for each in functions if each.data for at in range(each.arity)]
    return [each for each in functions if not each.private] + projections


def types_of(problem: Problem) -> list[str]:
    """The types that the attacker respects, and so can tell apart."""
    model = problem.model
    if not model.typed:
        return []
    compared = (sides_of(model, each.claim) for each in model.queries if isinstance(each.claim, Equivalence))
    processes = dict.fromkeys([model.process, *(side for sides in compared for side in sides.processes)])
    types = [type for each in (*model.symbols, TRUE, ZERO) for type in (each.type, *each.argument_types)]
    types += (each.type for process in processes for node in nodes(process) for each in bindings_of(node))
    return [*dict.fromkeys(filter(None, types))]


def applications(symbol: Symbol, knows: Symbol, equations: Equations) -> Iterator[Rule]:
    """The rules by which the attacker applies one function, in each world that `knows` speaks of."""
    sides = range(knows.arity)
    options: list[list[tuple[Term, ...]]] = [
        [
            tuple(equations.fresh(f"x{at + 1}", type) for _ in sides),
            *[(FAILED,) * knows.arity] * takes_failure(symbol, at),
        ]
        for at, type in enumerate(symbol.argument_types)
    ]
    for columns in product(*options):
        cases: list[tuple[Given, tuple[Term, ...]]] = [(Given({}), ())]
        for args in (tuple(column[side] for column in columns) for side in sides):
            cases = [
                (after, (*done, each))
                for case, done in cases
                for after, each in Evaluation(equations).applied(symbol, args, case)
            ]
        premises = tuple(knows.of(column) for column in columns if column[0] is not FAILED)
        for case, results in cases:
            if any(each is not FAILED for each in results):
                yield Rule(premises, BAD if FAILED in results else knows.of(results), case)


def network(problem: Problem, phase: int, worlds: int) -> Iterator[Rule]:
    """The rules by which the attacker listens and sends."""
    knows, sent, listens = (relation(name + "2" * (worlds - 1), phase) for name in ("attacker", "mess", "listens"))
    channels, messages = (tuple(Var(name) for _ in range(worlds)) for name in ("channel", "message"))
    travels = sent(*channels, *messages)
    yield Rule((travels, knows.of(channels)), knows.of(messages))
    yield Rule((knows.of(channels),), listens.of(channels))
    if not problem.model.passive:
        yield Rule((knows.of(channels), knows.of(messages)), travels)
    for order in (1, -1) if worlds == 2 else ():
        same, one, other = *channels[::order], Var("other")
        yield Rule((travels, listens.of((same, other)[::order])), BAD, differing(one, other))


def differing(one: Term, other: Term) -> Given:
    return Given({}, (DIFFER(bundled([one]), bundled([other])),))


def definitions(problem: Problem, equations: Equations) -> Iterator[Rule]:
    """The clauses of the user's predicates."""
    for clause in problem.model.predicate_clauses:
        facts: list[App] = [clause.conclusion, *clause.premises, *map(constraint_of, clause.conditions)]
        names = equations.renaming(facts)
        conclusion, *assumed = (fact.head.of(tuple(substitute(arg, names) for arg in fact.args)) for fact in facts)
        yield Rule((), conclusion, Given({}, tuple(assumed)), clause.position.line)
