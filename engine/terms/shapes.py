"""The shapes of well-known laws. A shape is read whatever the symbols' names, the types, and the order of the sides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator

from elench.engine.terms.normal_forms import Homomorphism, Sum
from elench.engine.terms.term import App, Symbol, Term, Var, variables


def both_ways(left: Term, right: Term) -> Iterator[tuple[App, Term]]:
    if isinstance(left, App):
        yield left, right
    if isinstance(right, App):
        yield right, left


def operands(term: Term, operator: Symbol) -> list[Term]:
    if isinstance(term, App) and term.head is operator:
        return [leaf for arg in term.args for leaf in operands(arg, operator)]
    return [term]


def _distinct_variables(terms: list[Term]) -> bool:
    return all(isinstance(term, Var) for term in terms) and len(set(terms)) == len(terms)


def _is_constant(term: Term) -> bool:
    return isinstance(term, App) and not term.args


def regrouping(left: Term, right: Term) -> tuple[Symbol, list[Term], list[Term]] | None:
    """The operator and the two orders, if both sides apply one binary operator to the same distinct variables."""
    if isinstance(left, App) and len(left.args) == 2 and left is not right:
        before, after = operands(left, left.head), operands(right, left.head)
        if _distinct_variables(before) and Counter(before) == Counter(after):
            return left.head, before, after
    return None


def unit_of(left: Term, right: Term, operator: Symbol) -> App | None:
    """x + e = x"""
    for side, other in both_ways(left, right):
        parts = operands(side, operator)
        if len(parts) == 2 and isinstance(other, Var) and other in parts:
            unit = parts[1 - parts.index(other)]
            if isinstance(unit, App) and unit.ground:
                return unit
    return None


def square_of(left: Term, right: Term, operator: Symbol) -> App | None:
    """x + x = e"""
    for side, other in both_ways(left, right):
        parts = operands(side, operator)
        if len(parts) == 2 and isinstance(parts[0], Var) and parts[0] is parts[1]:
            if isinstance(other, App) and _is_constant(other):
                return other
    return None


def cancels(left: Term, right: Term, operator: Symbol) -> bool:
    """(x + y) + y = x, in any order"""
    for side, other in both_ways(left, right):
        parts = operands(side, operator)
        rest = [part for part in parts if part is not other]
        if len(parts) == 3 and len(rest) == 2 and rest[0] is rest[1] and _distinct_variables([other, rest[0]]):
            return True
    return False


def inverse_of(left: Term, right: Term, operator: Symbol) -> tuple[Symbol, App | None] | None:
    """x + (-x) = e gives the inverse and e; (y + x) + (-x) = y gives the inverse alone."""
    for side, other in both_ways(left, right):
        parts = operands(side, operator)
        for part in parts:
            if isinstance(part, App) and len(part.args) == 1 and isinstance(part.args[0], Var):
                if Counter(parts) == Counter([part, part.args[0]]) and isinstance(other, App) and other.ground:
                    return part.head, other
                if Counter(parts) == Counter([part, part.args[0], other]) and _distinct_variables([other, *part.args]):
                    return part.head, None
    return None


def homomorphism_of(left: Term, right: Term, sums: dict[Symbol, Sum]) -> Homomorphism | None:
    """h(x + y, k) = h(x, k) * h(y, k), in one argument or in several at once."""
    for joint, apart in both_ways(left, right):
        if joint.head in sums or joint.head.data or not isinstance(apart, App):
            continue
        target = sums.get(apart.head)
        images = [arg for arg in apart.args if isinstance(arg, App) and arg.head is joint.head]
        if not target or apart.head is not target.operator or len(images) != 2:
            continue
        columns = list(zip(joint.args, images[0].args, images[1].args, strict=True))
        positions = tuple(index for index, (whole, one, two) in enumerate(columns) if not (whole is one is two))
        first = joint.args[positions[0]] if positions else None
        source = sums.get(first.head) if isinstance(first, App) else None
        if source is None or source.kind != target.kind or (source.kind == "monoid" and len(positions) > 1):
            continue
        split = all(Counter(operands(columns[at][0], source.operator)) == Counter(columns[at][1:]) for at in positions)
        parts = [part for at in positions for part in columns[at][1:]]
        keys = [column[0] for index, column in enumerate(columns) if index not in positions]
        if split and _distinct_variables(parts + keys):
            return Homomorphism(joint.head, positions, source, target)
    return None


def _occurrences(term: Term) -> list[Var | Symbol]:
    if isinstance(term, Var):
        return [term]
    return [term.head, *(found for arg in term.args for found in _occurrences(arg))]


def is_permutation(left: Term, right: Term) -> bool:
    """Whether the sides have one head and the same symbols and variables, so a term has finitely many forms."""
    same_head = isinstance(left, App) and isinstance(right, App) and left.head is right.head
    return same_head and not left.ground and Counter(_occurrences(left)) == Counter(_occurrences(right))


def keeps_size(left: Term, right: Term, sums: Container[Symbol]) -> bool:
    """Whether the sides differ only in order and in inner public functions. A term then has finitely many forms too."""

    def lasting(term: Term) -> Counter[object]:
        return Counter(
            None
            if isinstance(each, Symbol) and each.arity and not (each.private or each.data or each in sums)
            else each
            for each in _occurrences(term)
        )

    same_head = isinstance(left, App) and isinstance(right, App) and left.head is right.head
    is_plain = isinstance(left, App) and not left.head.data and not any(each in sums for each in _occurrences(left))
    return same_head and is_plain and not left.ground and lasting(left) == lasting(right)


def swaps_exponents(left: Term, right: Term) -> bool:
    """A permutation that exchanges two variables at different depths, as Diffie-Hellman does."""
    before, after = _occurrences(left), _occurrences(right)
    moved = [one for one, two in zip(before, after, strict=True) if one is not two]
    flat = isinstance(left, App) and all(variable in left.args for variable in moved)
    return len(moved) == 2 and all(isinstance(one, Var) for one in moved) and not flat


def is_definition(left: Term, right: Term) -> bool:
    """f(x, y) = M with no f in M, so f is only an abbreviation."""
    if not isinstance(left, App) or not _distinct_variables(list(left.args)):
        return False
    return left.head not in _occurrences(right) and set(variables([right])) <= set(left.args)


def recovered_argument(left: App, right: Term) -> tuple[Symbol, int] | None:
    """d(f(x, y), y) = x, in any order: f, and which of its arguments comes out given the other."""
    if len(left.args) == 2:
        for whole, given in (left.args, left.args[::-1]):
            if isinstance(whole, App) and _distinct_variables(list(whole.args)) and len(whole.args) == 2:
                if {given, right} == set(whole.args):
                    return whole.head, whole.args.index(right)
    return None
