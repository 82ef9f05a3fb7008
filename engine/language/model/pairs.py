"""Lemmas, axioms and restrictions about a biprocess, which speak of pairs of runs in step.

In one, `choice[M, N]` is M in the first run and N in the second, and any other term is the same in both.
"""

from __future__ import annotations

from elench.engine.language.model.model import Model
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Equivalence,
    Fact,
    Formula,
    Nested,
    Paired,
    Query,
    leaves,
    terms_of,
)
from elench.engine.terms.term import CHOICE, App, Term, Var, subterms


def paired_event(one: Term, other: Term) -> App:
    """One execution of an event in both runs, with a `choice` for each argument."""
    assert isinstance(one, App) and isinstance(other, App)
    return one.head.of(tuple([CHOICE(*pair) for pair in zip(one.args, other.args, strict=True)]))


def paired(query: Query) -> Correspondence | None:
    """A statement's claim over the facts of two worlds. None if it has what is not read there.

    The rules of two worlds relay each public message, so only a premise that restricts nothing may say what is sent.
    """
    claim = query.claim
    if not isinstance(claim, Correspondence):
        return None
    later = [*claim.conditions, *leaves(claim.conclusion)]
    kinds = ("event", "table") if query.kind == "restriction" else ("event", "table", "attacker", "mess")
    facts = [each for each in later if isinstance(each, Fact)]
    comparisons = [each for each in later if isinstance(each, Comparison)]
    if any(each.kind not in kinds for each in claim.premises) or any(each.kind != "event" for each in facts):
        return None
    if any(isinstance(part, App) and part.head is CHOICE for part in subterms(terms_of(comparisons))):
        return None
    return Correspondence(tuple(map(_fact, claim.premises)), claim.conditions, _formula(claim.conclusion))


def assumed_of_pairs(model: Model, claim: object) -> dict[Query, Correspondence]:
    """The axioms and restrictions that a comparison of two worlds may use: only that of a biprocess has any."""
    return {each: its for each in (*model.axioms, *model.restrictions) if is_biprocess(claim) and (its := paired(each))}


def is_biprocess(claim: object) -> bool:
    """Whether the claim is that the two sides of the model's own process are equivalent."""
    return isinstance(claim, Equivalence) and not (claim.other or claim.process)


def claim_of(query: Query) -> Correspondence:
    """What a correspondence or a lemma says, be it of one run or of a pair."""
    claim = query.claim.claim if isinstance(query.claim, Paired) else query.claim
    assert isinstance(claim, Correspondence)
    return claim


def _formula(formula: Formula) -> Formula:
    if isinstance(formula, AllOf | AnyOf):
        return type(formula)(tuple(map(_formula, formula.parts))) if formula.parts else formula
    assert not isinstance(formula, Nested)
    return _fact(formula) if isinstance(formula, Fact) else formula


def _fact(fact: Fact) -> Fact:
    args = tuple(_side(arg, side) for arg in fact.args for side in (0, 1))
    if fact.kind == "event":
        return Fact("event", (paired_event(*args),), fact.phase, at=fact.at)
    return Fact(f"{fact.kind}2", args, fact.phase, at=fact.at)  # type: ignore[arg-type]


def _side(term: Term, side: int) -> Term:
    if isinstance(term, Var):
        return term
    return (
        _side(term.args[side], side) if term.head is CHOICE else term.head(*(_side(each, side) for each in term.args))
    )
