"""The bindings of a unification or a match. A term's value is kept in the term, and the trail says what to undo.

Whoever binds also undoes, before returning or yielding to code that may bind in its turn.
"""

from __future__ import annotations

import os
from threading import RLock
from typing import Final, final

from elench.engine.terms.term import Node, Term


@final
class Trail:
    """The first `size` of its `terms` have a value. A search holds the `lock` if its process may have other threads."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.size = 0
        self.lock = RLock()
        self._stamps = 0

    def reset(self) -> None:
        """Forget the search of a thread that a fork has left behind."""
        self.undo(0)
        self.lock = RLock()

    def bind(self, term: Term, value: Term) -> None:
        if self.size == len(self.terms):
            self.terms.append(term)
        else:
            self.terms[self.size] = term
        self.size += 1
        _set_value(term, value)

    def undo(self, size: int) -> None:
        while self.size > size:
            self.size -= 1
            _set_value(self.terms[self.size], None)

    def since(self, size: int) -> dict[Term, Term]:
        """The values given since the trail had that size."""
        return {term: term.value or term for term in self.terms[size : self.size]}

    def stamp(self) -> int:
        """A number that no term has as its stamp, with which a walk marks those that it has visited."""
        self._stamps += 1
        return self._stamps


def _set_value(term: Node, value: Term | None) -> None:
    term.value = value  # compiled, an assignment to either of two classes would be by name


def note(term: Node, stamp: int, image: Term | None = None) -> None:
    """Mark a term as visited by one walk, with what that made of it."""
    term.stamp, term.image = stamp, image


TRAIL: Final = Trail()
os.register_at_fork(after_in_child=TRAIL.reset)
