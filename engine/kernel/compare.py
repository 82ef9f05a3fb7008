"""The comparisons of queries and clauses, in three values."""

from __future__ import annotations

from elench.engine.language.model.query import Comparison
from elench.engine.terms.term import Substitution, number_of, subterms
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import resolved


def compared(comparison: Comparison, bindings: Substitution, theory: Theory) -> bool | None:
    """Whether a comparison holds. None if that depends on an unbound variable, or on an equation not understood."""
    left, right = (theory.normal(resolved(side, bindings)) for side in (comparison.left, comparison.right))
    operator = comparison.operator
    if operator in ("=", "<>") and left is right:
        return operator == "="
    if operator in ("=", "<>") and left.ground and right.ground and theory.are_apart(left, right):
        return operator == "<>"
    if not (left.ground and right.ground) or theory.is_doubtful((left, right)):
        return None
    if operator == "subterm":
        return True if left in subterms([right]) else False if theory.is_free(right) else None
    low, high = number_of(left), number_of(right)
    if operator in ("is_nat", "not_nat"):
        return (low is not None) == (operator == "is_nat")
    return low is not None and high is not None and (low < high or (operator == "<=" and low == high))
