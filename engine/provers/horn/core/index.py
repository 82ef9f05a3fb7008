"""A path index (Stickel 1989): for each path into a term, the set of entries with each symbol there, as a bit set.

It returns candidates: repeated variables and deep positions are not checked.
"""

from __future__ import annotations

from typing import Final, Generic, TypeVar, final

from elench.engine.terms.term import App, Kind, Symbol, Term

Entry = TypeVar("Entry")
DEPTH: Final = 7
_PLACES: Final = [[at for at in range(8) if byte >> at & 1] for byte in range(256)]


@final
class _Branch:
    __slots__ = ("args", "entries")

    def __init__(self, arity: int) -> None:
        self.entries = 0
        self.args = [_Position() for _ in range(arity)]


@final
class _Position:
    __slots__ = ("branches", "variables")

    def __init__(self) -> None:
        self.variables = 0
        self.branches: dict[Symbol, _Branch] = {}


@final
class Index(Generic[Entry]):
    """An index of terms. One whose head is `opaque` may equal anything, and is indexed as a variable."""

    def __init__(self, opaque: frozenset[Symbol] = frozenset()) -> None:
        self._opaque, self._is_free = opaque, not opaque
        self._root = _Position()
        self._entries: list[Entry] = []
        self._alive = 0

    def add(self, term: Term, entry: Entry) -> int:
        """Returns the number with which to remove the entry."""
        bit = 1 << len(self._entries)
        self._entries.append(entry)
        self._alive |= bit
        self._insert(self._root, term, bit, DEPTH)
        return len(self._entries) - 1

    def remove(self, number: int) -> None:
        self._alive &= ~(1 << number)

    def _insert(self, position: _Position, term: Term, bit: int, depth: int) -> None:
        if not isinstance(term, App) or not (self._is_free or term.head not in self._opaque):
            position.variables |= bit
            return
        branch = position.branches.get(term.head)
        if branch is None:
            stops = depth == 0 or term.head.kind is Kind.FRESH
            branch = position.branches[term.head] = _Branch(0 if stops else len(term.args))
        branch.entries |= bit
        for inner, arg in zip(branch.args, term.args):  # noqa: B905
            self._insert(inner, arg, bit, depth - 1)

    def unifiable(self, term: Term) -> list[Entry]:
        return self._listed(self._select(self._root, term, self._alive, True, True))

    def generalisations(self, term: Term) -> list[Entry]:
        return self._listed(self._select(self._root, term, self._alive, True, False))

    def instances(self, term: Term) -> list[Entry]:
        return self._listed(self._select(self._root, term, self._alive, False, True))

    def _select(self, position: _Position, term: Term, among: int, stored: bool, asked: bool) -> int:
        """The entries that agree with the term here. `stored` and `asked` say on which side a variable may be bound."""
        if len(position.branches) == 0 and stored:
            return among
        if not isinstance(term, App) or not (self._is_free or term.head not in self._opaque):
            return among if asked else among & position.variables
        found = 0
        branch = position.branches.get(term.head)
        if branch is not None:
            found = among if len(position.branches) == 1 and not position.variables else among & branch.entries
            for inner, arg in zip(branch.args, term.args):  # noqa: B905
                if not found:
                    break
                found = self._select(inner, arg, found, stored, asked)
        return found | among & position.variables if stored and position.variables else found

    def _listed(self, bits: int) -> list[Entry]:
        entries, found, start = self._entries, [], 0
        octets = bits.to_bytes(bits.bit_length() + 7 >> 3, "little")
        for number in range(len(octets)):
            if octets[number]:
                for at in _PLACES[octets[number]]:
                    found.append(entries[start + at])
            start += 8
        return found
