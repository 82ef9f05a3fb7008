"""The numbering of variables, and substitution.

Each variable of a stored clause has a bit of its own among `STORED`, so one test of a term's mask shows that a
substitution leaves it alone. A clause is renamed apart by moving each of its variables to the next bit up.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Final, cast, final

from elench.engine.kernel.proofs.facts import variable
from elench.engine.provers.horn.core.trail import TRAIL, note
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, Undecided, Var

MOST_VARIABLES: Final = 4096
STORED: Final = int("10" * MOST_VARIABLES, 2)
UNSTORED: Final = STORED << 1 | 1  # variables renamed apart, and those that no prover has numbered
_APART: Final[dict[Term, Term]] = {}


@cache
def numbered(bit: int, type: str | None) -> Var:
    if bit & UNSTORED:
        return Var(f"w{bit.bit_length() // 2}", type, mask=bit)
    return variable(bit.bit_length() // 2, type)


def mask_of(terms: Iterable[Term]) -> int:
    mask = 0
    for term in terms:
        mask |= term.mask
    return mask


def renamed_apart(term: Term) -> Term:
    if term.ground:
        return term
    found = _APART.get(term)
    if found is None:
        if isinstance(term, Var):
            found = numbered(term.mask << 1, term.type)
        else:
            found = term.head.of(tuple([renamed_apart(arg) for arg in term.args]))
        _APART[term] = found
    return found


def fact_apart(fact: App) -> App:
    return cast(App, renamed_apart(fact))


@final
class Instantiation:
    """Applies the bindings to the end, and moves each other unstored variable to a stored bit outside `taken`."""

    def __init__(self, bindings: Substitution, taken: int, typed: bool) -> None:
        self._bindings, self._typed = bindings, typed
        self._fixed = taken & STORED & ~mask_of(bindings)
        self._filled = self._fixed | self._fixed >> 1  # both bits of each number that is in use
        self._moved: Substitution = {}
        self._stamp = TRAIL.stamp()

    def fact(self, fact: App) -> App:
        return cast(App, self.term(fact))

    def term(self, term: Term) -> Term:
        if term.ground:
            return term
        if term.stamp == self._stamp and term.image is not None:
            return term.image
        image: Term
        if isinstance(term, Var):
            image = self._value(term)
        elif term.mask | self._fixed == self._fixed:
            image = term
        else:
            image = term.head.of(tuple([self.term(arg) for arg in term.args]))
        note(term, self._stamp, image)
        return image

    def _value(self, unknown: Var) -> Term:
        value = self._bindings.get(unknown)
        if value is not None:
            return self.term(value)
        if unknown.mask.bit_length() % 2 == 0:
            return unknown
        value = self._moved.get(unknown)
        if value is None:
            lowest = self._filled + 1 & ~self._filled
            if lowest.bit_length() > 2 * MOST_VARIABLES:
                raise Undecided(f"a clause has more than {MOST_VARIABLES} variables")
            self._filled |= 3 * lowest
            value = self._moved[unknown] = numbered(lowest << 1, unknown.type if self._typed else None)
        return value


def namesakes(facts: list[App]) -> list[tuple[Term, Term]]:
    """The fresh names in the facts that differ from an earlier one only in their last argument, each with that one."""
    names: list[App] = []
    stamp = TRAIL.stamp()
    for fact in facts:
        _collect_names(fact, stamp, names)
    first: dict[tuple[Symbol, tuple[Term, ...]], App] = {}
    pairs: list[tuple[Term, Term]] = []
    for name in names:
        earlier = first.setdefault((name.head, name.args[:-1]), name)
        if earlier is not name:
            pairs.append((name, earlier))
    return pairs


def _collect_names(term: App, stamp: int, names: list[App]) -> None:
    term.stamp = stamp
    if term.head.kind is Kind.FRESH:
        names.append(term)
    for arg in term.args:
        if isinstance(arg, App) and arg.stamp != stamp and len(arg.args) > 0:
            _collect_names(arg, stamp, names)
