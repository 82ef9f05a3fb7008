"""The rules of a `reduc` have no order, so two that apply to the same arguments must agree."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from elench.engine.language.syntax.equations import Case
from elench.engine.language.syntax.scope import Globals
from elench.engine.source import InputError
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.term import App, Symbol, Term, Var, subterms
from elench.engine.terms.theory import Equation


def check_overlaps(
    destructors: Sequence[Sequence[Case]], equations: Sequence[Equation], shared: Globals, operators: Operators | None
) -> None:
    """Refuse rules that certainly clash: their results differ, and hold no function that an equation could change."""
    sides = [side for each in equations for side in (each.left, each.right)]
    if not destructors or any(isinstance(each.left, Var) and isinstance(each.right, Var) for each in equations):
        return
    from elench.engine.terms.theory import Theory  # most models have no such destructor, and need neither import
    from elench.engine.terms.unify import Unifier, resolved

    changeable, unifier = _heads(sides), Unifier(Theory())
    changeable.update([*operators.of_elements, *operators.of_exponents] if operators else ())
    for cases in destructors:
        for first, second in combinations(cases, 2):
            shared.grow(1, second.call.at)
            for bindings, _ in unifier.solutions(zip(first.rule.args, second.rule.args, strict=True)):
                results = [resolved(case.rule.result, bindings) for case in (first, second)]
                if results[0] is not results[1] and changeable.isdisjoint(_heads(results)):
                    message = (
                        f"this rule and the one on line {first.rule.line} give different results for some arguments"
                    )
                    raise InputError(
                        message, second.call.at, "to try rules in order, write fun ... reduc ... otherwise"
                    )


def _heads(terms: Iterable[Term]) -> set[Symbol]:
    return {part.head for part in subterms(terms) if isinstance(part, App)}
