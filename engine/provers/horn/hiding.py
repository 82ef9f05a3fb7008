"""Say what hides what in the sums that a process sends, once two worlds have been shown to be alike."""

from __future__ import annotations

from itertools import islice

from elench.engine.kernel.proofs.answers import NO_GOAL, NOTHING
from elench.engine.kernel.proofs.invariant import summand_key
from elench.engine.language.model import process as pi
from elench.engine.language.syntax.printer.values import show
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.question import Question
from elench.engine.provers.symbolic.abilities import in_clear
from elench.engine.terms.term import CHOICE, App, Kind, Symbol, Term, Var, subterms

MOST_SUMS = 8
MOST_STEPS = 300  # for the question whether the attacker can have one summand


def hidings(prover: BiprocessProver, shifted: set[Symbol]) -> list[str]:
    """A sentence for each sum with a summand that is new in each session, and that the attacker never has.

    A sum with a `shifted` name is left out, since the clauses do not have it as the model does.
    """
    sums, found = prover.simplifier.sums, dict[str, None]()
    sent = [
        (clause, message)
        for clause in (prover.translated if sums.open else ())
        if clause.conclusion.head in prover.simplifier.knowing
        for message in in_clear([sums.kept.normal(clause.conclusion.args[0])])
        if sums.sum_of(message) and shifted.isdisjoint(getattr(each, "head", None) for each in subterms([message]))
    ]
    for clause, message in sent[:MOST_SUMS]:
        summands = [each for each in sums.summands(message) if sums.is_atom(each) and _newness(each)]
        for mask in sorted(summands, key=_newness, reverse=True)[:1]:
            if _is_unknown(prover, clause, mask) and clause.origin.position:
                names = _names(clause)
                others = " and ".join(show(each, names) for each in sums.summands(message) if each is not mask)
                line = clause.origin.position.line
                found[f"The attacker never has {show(mask, names)}, which hides {others} on line {line}."] = None
    return [*found]


def _newness(term: Term) -> int:
    """How many replications are above the innermost name in the term."""
    names = (each for each in subterms([term]) if isinstance(each, App) and each.head.kind is Kind.FRESH)
    return max((len(each.args) - 1 for each in names), default=0)


def _is_unknown(prover: BiprocessProver, clause: Clause, message: Term) -> bool:
    question, knows = Question(prover.saturation, NOTHING), prover.saturation.last
    goal = clause._replace(premises=(*clause.premises, summand_key(knows, 0, message)), conclusion=NO_GOAL)
    question.store.push(prover.resolution.initial(goal))
    return not any(islice(question.failures(), MOST_STEPS)) and not question.store.queue


def _names(clause: Clause) -> dict[Term, str]:
    """The model's own words for the names and the received values in a clause."""
    parts = subterms([clause.conclusion])
    names = {each: each.head.name for each in parts if isinstance(each, App) and each.head.kind is Kind.FRESH}
    received: dict[Term, str] = {}
    for node, _, _, values in clause.origin.trail:
        pattern = node.pattern if isinstance(node, pi.Input) else None
        pattern = pattern.fields[0] if isinstance(pattern, pi.Destructure) and pattern.head is CHOICE else pattern
        if isinstance(pattern, Var) and values and isinstance(value := clause.origin.value(values[0]), Var):
            received[value] = pattern.name
    return {**received, **names}  # type: ignore[dict-item]
