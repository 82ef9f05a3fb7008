"""Two changes that leave the solver less algebra to do. Neither adds or loses a run.

- A process that receives m and goes on with n = m + t has that sum wherever it uses n. The map m := n - t is a
  bijection if m does not occur in t, so the search may as well pick n, which unification then often finds by itself.
- An attacker who has sent m and hears m + t has t. Its deductions can use that *remainder*, whose summands are fixed.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.provers.asp.cases import Case, Step
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.normal_forms import Coefficients, Sum
from elench.engine.terms.term import App, Substitution, Term, Var, substitute, subterms, variables
from elench.engine.terms.theory import Theory


def simplify_sums(steps: list[Step], received: set[Var], theory: Theory) -> dict[Term, Case]:
    """Change the steps' coordinates, and return for each sum with a `received` summand the case that takes it off."""
    if all(sum.kind == "monoid" for sum in theory.sums.values()):
        return {}
    terms = [term for step in steps for case in step.with_options() for term in case.terms()]
    terms += [
        term for step in steps if not (step.needs or step.gives) for visit in step.visits for term in visit.terms or ()
    ]
    remainders = dict(_remainders(terms, received, theory))
    values = _coordinates(terms, received, theory)

    def changed(term: Term) -> Term:
        return theory.normal(substitute(term, values))

    for step in steps if values else ():
        step.change(changed)
    for case in remainders.values():
        case.rewrite(changed)
    return {changed(term): case for term, case in remainders.items()}


def _sums(terms: list[Term], theory: Theory) -> Iterator[tuple[Term, Sum, Coefficients]]:
    """The sums of xor and of groups within the terms."""
    for term in subterms(terms):
        if isinstance(term, App) and (sum := theory.sums.get(term.head)) and sum.kind != "monoid":
            yield term, sum, theory.coefficients(term, sum)


def _remainders(terms: list[Term], received: set[Var], theory: Theory) -> Iterator[tuple[Term, Case]]:
    for term, sum, summands in _sums(terms, theory):
        sent: list[Term] = [each for each in summands if each in received]
        if sent and sum.kind == "xor" and is_public(sum.operator):
            rest = {each: times for each, times in summands.items() if each not in sent}
            yield term, Case(needs=sent, gives=[theory.total(rest, sum)])


def _coordinates(terms: list[Term], received: set[Var], theory: Theory) -> Substitution:
    """For one variable after another, the change that shortens the terms the most, if any does."""
    values: Substitution = {}
    for variable in [each for each in variables(terms) if each in received]:
        own = [term for term in terms if variable in variables([term])]
        least, best = sum(term.size for term in own), None
        for value in _changes(variable, own, theory):
            if (size := sum(theory.normal(substitute(term, {variable: value})).size for term in own)) < least:
                least, best = size, value
        if best:
            terms = [theory.normal(substitute(term, {variable: best})) for term in terms]
            values = {each: substitute(value, {variable: best}) for each, value in values.items()} | {variable: best}
    return values


def _changes(variable: Var, terms: list[Term], theory: Theory) -> Iterator[Term]:
    """For each sum that can be solved for the variable, its value in terms of a new variable that is that sum."""
    for _, sum, rest in _sums(terms, theory):
        if (sign := rest.pop(variable, 0)) in (1, -1) and rest and variable not in variables(rest):
            others = {each: -sign * times for each, times in rest.items()}
            yield theory.total({Var(variable.name, variable.type): sign, **others}, sum)
