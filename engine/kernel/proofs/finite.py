"""The proof by a finite model that a query's premises never hold.

Each obligation is an implication: a rule, an equation of the model, or the denial of the goal. Whatever is derivable
modulo the equations is true in every structure that satisfies the first two kinds, so the third excludes the goal.

Every change made here to the rules only derives more. Types and arithmetic are ignored, a fresh name forgets its
session, and one name stands for all of the attacker's. A disequality cannot be evaluated, since distinct terms may
share a value. So `x <> a`, for a constant a, becomes a predicate that must hold of every term with another head than
a; any other disequality is dropped.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product

from elench.engine.fields import Json
from elench.engine.kernel.conjunctions import Obligation
from elench.engine.kernel.finite_model import check_structure
from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.constraints import Constraints
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.facts import (
    ANY,
    CONSTRAINTS,
    DIFFER,
    RAISED,
    RECEIVED,
    SOMEWHERE,
    arguments,
    constraint_of,
    relation,
    require,
)
from elench.engine.kernel.proofs.theorem import SEAL, Theorem
from elench.engine.kernel.proofs.translation import Rule, Setting, Translation
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Correspondence, Equivalence, Fact
from elench.engine.language.model.requisites import Requisite, requisites
from elench.engine.language.problem import Problem
from elench.engine.terms.term import EQUAL, FALSE, TRUE, App, Kind, Symbol, Term, Var, substitute, subterms, variables
from elench.engine.terms.unify import resolved

APART: dict[Symbol, App] = {}  # the constant that each such predicate excludes
OWN_NAME = own_name(1, None)


def claim_of(problem: Problem, query: int) -> Correspondence:
    claim = problem.model.queries[query].claim
    if not isinstance(claim, Correspondence):
        raise Rejected("a finite model proves only secrecy and unreachability")
    require(claim.public == problem.model.public, "the query is about a process with other public variables")
    require(not problem.has_unwritten_laws, "no finite set of equations gives the laws of a prime group")
    is_alone = not any(isinstance(each.claim, Equivalence) for each in problem.model.queries)
    require(is_alone, "the clauses describe one process, and this model compares two")
    return claim


def failed_requisites(problem: Problem, query: int) -> list[Requisite]:
    """A model excludes the premises as a whole. Where they are just what the proof needs, it shows it to be empty."""
    needs = requisites(problem.model, problem.model.queries[query]) if problem.privacy is None else []
    return [each for each in needs if len(each.facts) == len(claim_of(problem, query).premises)]


def theorem(problem: Problem, query: int, certificate: Json) -> Theorem:
    """Raises `Rejected` if the certificate does not hold, and `Undecided` for want of a rule."""
    require(certificate["names"] in ("sessions", "inputs"), "a finite model has names by 'sessions' or 'inputs'")
    check_structure(
        Obligations(problem, claim_of(problem, query).premises).of(query, certificate["names"]), certificate
    )
    return Theorem(problem, query, (), bool(failed_requisites(problem, query)), SEAL)


class Obligations:
    """What a finite model must satisfy, where the events among the `asked` facts get rules."""

    def __init__(self, problem: Problem, asked: Sequence[Fact]) -> None:
        self.problem, self.model, self.equations = problem, problem.model, Equations(problem)
        self.constraints = Constraints(self.equations)
        self.phases = sorted(
            {
                0,
                *self.model.asked_phases,
                *(each.number for each in pi.nodes(self.model.process) if isinstance(each, pi.Phase)),
            }
        )
        events = (arg.head for fact in asked for arg in fact.args if fact.kind == "event" and isinstance(arg, App))
        setting = Setting(frozenset(events), relayed=not self.model.passive)
        self.translation = Translation(self.equations, self.model.process, setting)

    def of(self, query: int, names: str) -> list[Obligation]:
        """The obligations for a query, whose goal comes last. With `names` at "inputs", a name keeps its inputs."""
        claim, theory, found = claim_of(self.problem, query), self.problem.theory, []
        for each in self.model.equations:
            label = f"the equation on line {each.position.line}" if each.position else "a law of xor"
            found.append(Obligation((), EQUAL(each.left, each.right), label))
        if theory.collapsing or theory.doubtful:
            # The translation takes these two to differ, which nothing else establishes for such equations.
            found.append(Obligation((EQUAL(TRUE(), FALSE()),), None, "that true is not false"))
        found += (each for rule in self._rules() for each in self.cases(rule, names))
        goal = self._kept([*map(self._stated, claim.premises), *map(constraint_of, claim.conditions)])
        denial = Obligation(tuple(goal), None, "the denial of the goal")
        return [*found, *_apartness_axioms([*found, denial]), denial]

    def _rules(self) -> Iterator[Rule]:
        yield from self.translation.rules()
        yield from attacker.definitions(self.problem, self.equations)
        for phase in self.phases:
            knows = relation("attacker", phase)
            for symbol in attacker.computable(self.problem):
                yield from attacker.applications(symbol, knows, self.equations)
            yield from (Rule((), knows(OWN_NAME)), *attacker.network(self.problem, phase, 1))
        for (earlier, later), name in product(pairwise(self.phases), ("attacker", "table")):
            yield Rule((relation(name, earlier)(kept := Var("kept")),), relation(name, later)(kept))

    def cases(self, rule: Rule, names: str) -> Iterator[Obligation]:
        label = f"the clause of line {rule.line}" if rule.line else "a clause of the attacker's"
        for case in self.equations.equal([], rule.given):
            conclusion, *facts = (
                fact.head.of(tuple(resolved(arg, case.bindings) for arg in fact.args))
                for fact in (rule.conclusion, *rule.premises, *case.assumed)
            )
            if not self.constraints.refuted(tuple(facts)):
                premises = tuple(_sessionless(each, names) for each in self._kept(facts))
                yield Obligation(premises, _sessionless(conclusion, names), label)

    def _stated(self, fact: Fact) -> App:
        """A premise of the query. A phase that the process lacks is as the last before it."""
        if fact.kind == "predicate" and isinstance(fact.args[0], App):
            return fact.args[0]
        if fact.kind == "event":
            return RAISED(fact.args[0], SOMEWHERE)
        return relation(fact.kind, max(each for each in self.phases if each <= fact.phase)).of(fact.args)

    def _kept(self, facts: Sequence[App]) -> Iterator[App]:
        """The premises that a structure can evaluate."""
        for fact in facts:
            if fact.head is DIFFER:
                for unknown, constant in product(variables([fact]), filter(_is_constant, subterms([fact]))):
                    if self.constraints.refuted(
                        (DIFFER(*(substitute(arg, {unknown: constant}) for arg in fact.args)),)
                    ):
                        yield _apart_from(constant)(unknown)
            elif fact.head not in (*CONSTRAINTS - {EQUAL}, RECEIVED, *self.model.blocking_predicates):
                yield fact


def _is_constant(term: Term) -> bool:
    kinds = Kind.NAME, Kind.CONSTRUCTOR
    return isinstance(term, App) and not term.args and term.head.kind in kinds and term.head.tag != ANY


@cache
def _name_symbol(symbol: Symbol, arity: int) -> Symbol:
    return Symbol(symbol.name, Kind.FRESH, (None,) * arity, private=True, tag=symbol.tag)


@cache
def _sessionless(term: App, names: str) -> App:
    """A fresh name becomes a function of the inputs before it, which is a constant if none are kept."""
    head, args = term.head, term.args
    if head.kind is Kind.FRESH:
        args = arguments(args[-1]) if names == "inputs" else ()
        head = _name_symbol(head, len(args))
    return head.of(tuple([arg if isinstance(arg, Var) else _sessionless(arg, names) for arg in args]))


@cache
def _apart_from(constant: App) -> Symbol:
    symbol = Symbol(f"apart_from_{constant.head.name}", Kind.PREDICATE, (None,), hidden=True, tag=constant.head.tag)
    APART[symbol] = constant
    return symbol


def _apartness_axioms(stated: list[Obligation]) -> Iterator[Obligation]:
    facts = [fact for each in stated for fact in each.facts]
    heads = dict.fromkeys(p.head for p in subterms(arg for fact in facts for arg in fact.args) if isinstance(p, App))
    for predicate, head in product(dict.fromkeys(fact.head for fact in facts if fact.head in APART), heads):
        if head is not APART[predicate].head and head.kind not in (Kind.EVENT, Kind.TABLE):
            term = head.of(tuple(Var(f"x{at + 1}") for at in range(head.arity)))
            yield Obligation((), predicate(term), f"that {head.name or 'a tuple'} is not {APART[predicate]}")
