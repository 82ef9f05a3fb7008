"""Two orders on terms: a total one that picks normal forms, and a path order that makes rewriting stop."""

from __future__ import annotations

from functools import cache
from typing import TypeAlias

from elench.engine.terms.term import App, Symbol, Term, Var, variables

SortKey: TypeAlias = tuple[str, str, int, "tuple[SortKey, ...]"]
Precedence: TypeAlias = frozenset[
    tuple[Symbol, Symbol | int]
]  # a symbol is above another, or compares this argument first


class StructuralOrder:
    """Sorts by spelling, so a ground term has the same normal form in every process that replays it."""

    def __init__(self) -> None:
        self._keys: dict[Term, SortKey] = {}
        self._symbols: dict[Symbol, int] = {}

    def __call__(self, term: Term) -> SortKey:
        key = self._keys.get(term)
        if key is None:
            if isinstance(term, Var):
                key = (term.name, f"?{len(self._keys):09}", 0, ())
            else:
                tie = self._symbols.setdefault(term.head, len(self._symbols))  # for hidden symbols that are spelt alike
                key = (term.head.name, term.head.tag, tie, tuple([self(arg) for arg in term.args]))
            self._keys[term] = key
        return key


@cache  # else the comparison is exponential in the depth of the terms
def decreasing(larger: Term, smaller: Term, precedence: Precedence) -> Precedence | None:
    """Extend a precedence until `larger` exceeds `smaller` in the lexicographic path order (Kamin and Levy 1980)."""
    if isinstance(larger, Var) or larger is smaller:
        return None
    if isinstance(smaller, Var):
        return precedence if smaller in variables([larger]) else None
    if smaller in larger.args:
        return precedence
    attempts = [decreasing(arg, smaller, precedence) for arg in larger.args]
    attempts.append(_dominating(larger, smaller, precedence))
    return min((found for found in attempts if found is not None), key=len, default=None)


def _dominating(larger: App, smaller: App, precedence: Precedence) -> Precedence | None:
    if larger.head is smaller.head:
        chosen = [low for high, low in precedence if high is larger.head and isinstance(low, int)]
        attempts = (_in_turn(larger, smaller, first, precedence) for first in chosen or range(len(larger.args)))
        found = next((each for each in attempts if each is not None), None)
    elif (smaller.head, larger.head) in precedence:
        return None
    else:
        above = {high for high, low in precedence if low is larger.head} | {larger.head}
        below = {low for high, low in precedence if high is smaller.head and isinstance(low, Symbol)} | {smaller.head}
        found = precedence | {(high, low) for high in above for low in below}
    for arg in smaller.args:
        if found is not None:
            found = decreasing(larger, arg, found)
    return found


def _in_turn(larger: App, smaller: App, first: int, precedence: Precedence) -> Precedence | None:
    """Compare the arguments from this one on, and then those before it."""
    pairs = list(zip(larger.args, smaller.args, strict=False))
    differing = [(left, right) for left, right in pairs[first:] + pairs[:first] if left is not right]
    return decreasing(*differing[0], precedence | {(larger.head, first)}) if differing else None
