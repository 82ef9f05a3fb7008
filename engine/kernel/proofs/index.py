"""A path index (Stickel 1989). It finds every entry whose term may unify with a given one, and perhaps more."""

from __future__ import annotations

from collections.abc import Container

from elench.engine.terms.term import Kind, Symbol, Term, Var

DEPTH = 6


class Index:
    """One position in terms. Entries are bits: those with a variable here, and those with each symbol."""

    def __init__(self, interpreted: Container[Symbol]) -> None:
        self.interpreted, self.variables = interpreted, 0
        self.entries: dict[Symbol, int] = {}
        self.below: dict[Symbol, list[Index]] = {}

    def add(self, term: Term, bit: int, depth: int = DEPTH) -> None:
        if isinstance(term, Var) or term.head in self.interpreted:
            self.variables |= bit
            return
        self.entries[term.head] = self.entries.get(term.head, 0) | bit
        if term.head not in self.below:
            self.below[term.head] = [
                Index(self.interpreted) for _ in term.args if depth and term.head.kind is not Kind.FRESH
            ]
        for inner, arg in zip(self.below[term.head], term.args, strict=False):
            inner.add(arg, bit, depth - 1)

    def unifiable(self, term: Term, among: int) -> int:
        if isinstance(term, Var) or term.head in self.interpreted:
            return among
        found = among & self.entries.get(term.head, 0)
        for inner, arg in zip(self.below.get(term.head, ()), term.args, strict=False):
            found = found and inner.unifiable(arg, found)
        return found | among & self.variables
