"""Say what hides what in the sums that a process sends, once two worlds have been shown to be alike."""

from __future__ import annotations

from itertools import islice

from elench.engine.kernel.proofs.answers import NO_GOAL, NOTHING
from elench.engine.kernel.proofs.invariant import summand_key
from elench.engine.language.syntax.printer.values import show
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.question import Question
from elench.engine.provers.symbolic.abilities import in_clear
from elench.engine.terms.term import App, Kind, Symbol, Term, subterms
from elench.engine.terms.theory import Theory

MOST_SUMS = 8
MOST_STEPS = 300  # for the question whether the attacker can have one summand


def hidings(prover: BiprocessProver, shifted: set[Symbol]) -> list[str]:
    """A sentence for each sum with a summand that is new in each session, and that the attacker never has.

    A sum with a `shifted` name or a received summand is left out, since the clauses do not have it as the model does.
    """
    sums, found = prover.simplifier.sums, dict[str, None]()
    sent = [
        (clause, message)
        for clause in (prover.translated if sums.open else ())
        if clause.conclusion.head in prover.simplifier.knowing
        for message in in_clear([sums.kept.normal(clause.conclusion.args[0])])
        if sums.sum_of(message)
        and sums.is_fixed(message)
        and shifted.isdisjoint(getattr(each, "head", None) for each in subterms([message]))
    ]
    for clause, message in sent[:MOST_SUMS]:
        summands = [each for each in sums.summands(message) if isinstance(each, App) and _newness(each)]
        for mask in sorted(summands, key=lambda each: (each.head.kind is Kind.FRESH, -_newness(each)))[:1]:
            if _is_unknown(prover, clause, mask) and clause.origin.position:
                names = _names(clause, sums.kept)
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
    for side in (0, 1):
        goal = clause._replace(premises=(*clause.premises, summand_key(knows, side, message)), conclusion=NO_GOAL)
        question.store.push(prover.resolution.initial(goal))
    return not any(islice(question.failures(), MOST_STEPS)) and not question.store.queue


def _names(clause: Clause, theory: Theory) -> dict[Term, str]:
    """The model's own words for the parts of a clause: of the variables with one value, the first to get it."""
    scope = reversed([*clause.origin.scope.items()])
    names = {theory.normal(clause.origin.value(value)): variable.name for variable, value in scope}
    parts = (each for each in subterms([clause.conclusion, *names]) if isinstance(each, App))
    return names | {each: each.head.name for each in parts if each.head.kind is Kind.FRESH or not each.args}
