"""Values for the existential variables of a conclusion that stand in sums.

A sum with two such variables matches a message in endless ways, of which the other parts of the conclusion may allow
just one. So those sums are set aside while the facts are matched, and all the equations are then solved together.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from elench.engine.language.model.query import Comparison, terms_of
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, Var, substitute, subterms, variables
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Unifier, resolved


def set_aside(theory: Theory, term: Term, values: Substitution, equations: list[Comparison]) -> Term:
    """The term with a new variable for each sum that has several with no value. Their equations join the list."""
    if isinstance(term, Var) or sum(each not in values for each in variables([term])) < 2:
        return term
    if (own := theory.sum_of(term)) and own.kind != "monoid":
        equations.append(Comparison("=", term, Var("sum", term.type)))
        return equations[-1].right
    return term.head.of(tuple([set_aside(theory, arg, values, equations) for arg in term.args]))


def solutions(theory: Theory, equations: Sequence[Comparison], values: Substitution) -> Iterator[Substitution]:
    """The values, extended so that the equations hold in every instance of the clause. A free variable is zero."""
    unknown = [each for each in variables(terms_of(equations)) if each not in values]
    sums = [own for each in subterms(terms_of(equations)) if (own := theory.sum_of(each)) and own.kind != "monoid"]
    if len(unknown) < 2 or not sums:
        return
    known = {each: value for each, value in values.items() if each in variables(terms_of(equations))}
    frozen: Substitution = {
        each: Symbol(each.name, Kind.NAME, (), each.type, private=True, tag=f"frozen {at}")()
        for at, each in enumerate(variables(known.values()))
    }
    thawed: dict[Term, Term] = {name: each for each, name in frozen.items()}
    zeros = {own.operator.type: own.zero for own in sums}

    def value(term: Term) -> Term:
        if isinstance(term, Var):
            return zeros.get(term.type) or sums[0].zero or term
        assert isinstance(term, App)
        return thawed.get(term) or term.head.of(tuple(map(value, term.args)))

    sides = [theory.normal(substitute(substitute(each, known), frozen)) for each in terms_of(equations)]
    for bindings, residue in Unifier(theory).solutions(zip(sides[::2], sides[1::2], strict=True)):
        if not residue:
            yield values | {each: theory.normal(value(resolved(each, bindings))) for each in unknown}
