"""Matching and substitution with no equations, tuned for resolution, which spends most of its time here.

Each variable of a stored clause has a bit of its own among `STORED`, so one test of a term's mask shows that a
substitution leaves it alone. A clause is renamed apart by moving each of its variables to the next bit up.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Protocol, TypeAlias, cast, overload

from elench.engine.kernel.proofs.facts import variable
from elench.engine.terms.normal_forms import Undecided
from elench.engine.terms.term import App, Term, Var

MOST_VARIABLES = 4096
STORED = int("10" * MOST_VARIABLES, 2)
UNSTORED = STORED << 1 | 1  # variables renamed apart, and those that no prover has numbered

Bindings: TypeAlias = dict[Var, Term]
Matched: TypeAlias = dict[Term, Term]  # also holds the applications matched so far, since terms share their parts


class Change(Protocol):
    """A substitution, which leaves an application an application."""

    @overload
    def __call__(self, term: App, /) -> App: ...
    @overload
    def __call__(self, term: Term, /) -> Term: ...


@cache
def numbered(bit: int, type: str | None) -> Var:
    if not bit & UNSTORED:
        return variable(bit.bit_length() // 2, type)
    apart = Var(f"w{bit.bit_length() // 2}", type)
    apart.mask = bit
    return apart


def mask_of(terms: Iterable[Term]) -> int:
    mask = 0
    for term in terms:
        mask |= term.mask
    return mask


def _renamed_apart(term: Term) -> Term:
    if not term.mask:
        return term
    if isinstance(term, Var):
        return numbered(term.mask << 1, term.type)
    return term.head.of(tuple([renamed_apart(arg) for arg in term.args]))


renamed_apart = cast(Change, cache(_renamed_apart))


def instantiation(bindings: Bindings, taken: int, typed: bool) -> Change:
    """Apply the bindings to the end, and move each other unstored variable to a stored bit outside `taken`."""
    moved = mask_of(bindings)
    free = STORED & ((1 << taken.bit_length() + 64) - 1) & (~taken | moved)
    reach = taken.bit_length() + 64
    moved |= UNSTORED
    done: dict[Term, Term] = {}

    def change(term: Term) -> Term:
        nonlocal free, reach
        if not term.mask & moved:
            return term
        if term in done:
            return done[term]
        result: Term
        if type(term) is App:
            parts = []
            for arg in term.args:  # a comprehension would cost a call of its own
                parts.append((done.get(arg) or change(arg)) if arg.mask & moved else arg)
            args = tuple(parts)
            result = term.head.instances.get(args) or term.head.of(args)
        elif term in bindings:
            result = change(bindings[term])
        else:
            if not free:
                free, reach = STORED >> reach << reach, 2 * MOST_VARIABLES
                if not free:
                    raise Undecided(f"a clause has more than {MOST_VARIABLES} variables")
            bit = free & -free
            free ^= bit
            result = numbered(bit, term.type if typed else None)
        done[term] = result
        return result

    return cast(Change, change)


def match(pattern: Term, term: Term, matched: Matched) -> bool:
    """Extend `matched`. On failure it may have grown; `undo` takes that back."""
    if not pattern.mask:
        return pattern is term
    if pattern in matched:
        return matched[pattern] is term
    if type(pattern) is App:
        if type(term) is not App or pattern.head is not term.head or pattern.size > term.size:
            return False
        parts, others = pattern.args, term.args
        if len(parts) != len(others):
            return False
        for part, other in zip(parts, others):  # noqa: B905
            known = matched.get(part) if part.mask else part
            if known is not other and (known is not None or not match(part, other, matched)):
                return False
    elif pattern.type and pattern.type != term.type:
        return False
    matched[pattern] = term
    return True


def undo(matched: Matched, size: int) -> None:
    while len(matched) > size:
        matched.popitem()


@overload
def image(pattern: App, matched: Matched) -> App: ...
@overload
def image(pattern: Term, matched: Matched) -> Term: ...
def image(pattern: Term, matched: Matched) -> Term:
    """The pattern with its matched variables replaced, all at once."""
    known = matched.get(pattern)
    if known is not None:
        return known
    if not pattern.mask or isinstance(pattern, Var):
        return pattern
    return pattern.head.of(tuple([image(arg, matched) for arg in pattern.args]))
