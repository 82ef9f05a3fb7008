"""What a finite model must satisfy to prove that a query's premises never hold.

Each obligation is an implication: a clause, an equation of the model, or the denial of the goal. Whatever is derivable
modulo the equations is true in every structure that satisfies the first two kinds, so the third excludes the goal.

Every change made here to the clauses only derives more. Types and arithmetic are ignored, and a fresh name forgets its
session. A disequality cannot be evaluated, since distinct terms may share a value. So `M <> a`, for a constant a,
becomes a predicate that must hold of every term with another head than a; any other disequality is dropped.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, TypeAlias

from elench.engine.kernel.conjunctions import Obligation
from elench.engine.kernel.finite_model import check_structure
from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence, Equivalence
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import ATTACKER_NAME
from elench.engine.provers.clauses.goals import refutable
from elench.engine.terms.term import EQUAL, FALSE, TRUE, App, Kind, Symbol, Term, Var, subterms
from elench.engine.terms.unify import Pair

Names: TypeAlias = Literal["sessions", "inputs"]
APART: dict[Symbol, App] = {}  # the constant that each such predicate excludes


def is_knowledge(predicate: Symbol) -> bool:
    return predicate in RELATIONS and RELATIONS[predicate][0] == "attacker"


def claim_of(problem: Problem, index: int) -> Correspondence:
    claim = problem.model.queries[index].claim
    if not isinstance(claim, Correspondence):
        raise Rejected("a finite model proves only secrecy and unreachability")
    if any(isinstance(query.claim, Equivalence) for query in problem.model.queries):
        raise Rejected("the clauses describe one process, and this model compares two")
    return claim


def check(problem: Problem, index: int, certificate: dict[str, Any]) -> None:
    """Have the kernel check a finite model against obligations that are computed again from the model."""
    if certificate["names"] not in ("sessions", "inputs"):
        raise Rejected("a finite model has names by 'sessions' or 'inputs'")
    check_structure(obligations(problem, claim_of(problem, index), certificate["names"]), certificate)


def obligations(problem: Problem, claim: Correspondence, names: Names) -> list[Obligation]:
    """What a finite model must satisfy to prove the claim. The goal comes last."""
    clauses, goal = refutable(problem, claim, names)
    found = []
    for each in problem.model.equations:
        label = f"the equation on line {each.position.line}" if each.position else "a law of xor"
        found.append(Obligation((), EQUAL(each.left, each.right), label))
    if problem.theory.collapsing or problem.theory.doubtful:
        # The translation takes these two to differ, which nothing else establishes for such equations.
        found.append(Obligation((EQUAL(TRUE(), FALSE()),), None, "that true is not false"))
    for clause in clauses:
        unequal = [each.pairs[0] for each in clause.differ if len(each.pairs) == 1 and not each.universal]
        premises = (*clause.premises, *map(EQUAL.of, clause.equal), *_apartness(unequal))
        place = f" (line {clause.origin.position.line})" if clause.origin.position else ""
        label = f"the clause '{clause.origin.label}'{place}"
        found.append(Obligation(tuple(map(_sessionless, premises)), _sessionless(clause.conclusion), label))
    equal = [EQUAL(each.left, each.right) for each in claim.conditions if each.operator == "="]
    unequal = [(each.left, each.right) for each in claim.conditions if each.operator == "<>"]
    denial = Obligation((*goal, *equal, *_apartness(unequal)), None, "the denial of the goal")
    return [*found, *_apartness_axioms([*found, denial]), denial]


@cache
def _name_symbol(symbol: Symbol, arity: int) -> Symbol:
    return Symbol(symbol.name, Kind.FRESH, (None,) * arity, private=True, tag=symbol.tag)


@cache
def _sessionless(term: App) -> App:
    """A fresh name becomes a function of the inputs before it, which is a constant if none are kept."""
    head, args = term.head, term.args
    if head.kind is Kind.FRESH and args and isinstance(inputs := args[-1], App):
        head, args = _name_symbol(head, len(inputs.args)), inputs.args
    return head.of(tuple([arg if isinstance(arg, Var) else _sessionless(arg) for arg in args]))


@cache
def _apart_from(constant: App) -> Symbol:
    symbol = Symbol(f"apart_from_{constant.head.name}", Kind.PREDICATE, (None,), hidden=True, tag=constant.head.tag)
    APART[symbol] = constant
    return symbol


def _apartness(unequal: list[Pair]) -> Iterator[App]:
    for pair in unequal:
        for term, other in pair, pair[::-1]:
            # The attacker's name stands for many names, and so may a fresh one, so neither is such a constant.
            if isinstance(other, App) and not other.args and other is not ATTACKER_NAME:
                if other.head.kind in (Kind.NAME, Kind.CONSTRUCTOR):
                    yield _apart_from(other)(term)
                    break


def _apartness_axioms(stated: list[Obligation]) -> Iterator[Obligation]:
    facts = [fact for each in stated for fact in each.facts]
    parts = subterms([ATTACKER_NAME, *(arg for fact in facts for arg in fact.args)])
    heads = dict.fromkeys(part.head for part in parts if isinstance(part, App))
    for predicate in dict.fromkeys(fact.head for fact in facts if fact.head in APART):
        for head in heads:
            if head is not APART[predicate].head and head.kind not in (Kind.EVENT, Kind.TABLE):
                term: Term = head.of(tuple(Var(f"x{at + 1}") for at in range(head.arity)))
                yield Obligation((), predicate(term), f"that {head.name or 'a tuple'} is not {APART[predicate]}")
