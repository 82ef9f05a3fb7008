"""Features, which refuse most subsumptions: a hashed bit for each path to a symbol. An instance has its pattern's."""

from __future__ import annotations

from typing import Final, final

from elench.engine.provers.horn.core.clause import Horn
from elench.engine.terms.term import App, Kind, Symbol

BYTES: Final = 128
DEPTH: Final = 7
NAME_DEPTH: Final = 2  # below a fresh name, which holds all that its session had received
_MODULUS: Final = 1_000_003


@final
class Features:
    """The features of clauses. A term whose head is `opaque` may equal anything, and has none."""

    def __init__(self, opaque: frozenset[Symbol]) -> None:
        self._codes: dict[Symbol, int] = dict.fromkeys(opaque, 0)
        self._facts: dict[App, int] = {}

    def note(self, clause: Horn) -> None:
        features = 0
        for fact in clause.premises:
            features |= self._of(fact)
        clause.features, clause.feature_bytes = features, features.to_bytes(BYTES, "little")

    def _of(self, fact: App) -> int:
        found = self._facts.get(fact)
        if found is None:
            octets = [0] * BYTES
            self._mark(fact, 0, DEPTH, octets)
            found = self._facts[fact] = int.from_bytes(bytes(octets), "little")
        return found

    def _mark(self, term: App, path: int, depth: int, octets: list[int]) -> None:
        code = self._codes.get(term.head)
        if code is None:
            code = self._codes[term.head] = len(self._codes) + 1
        if not code:
            return
        path = (path * 8191 + code * 524_287) % _MODULUS
        octets[path >> 3 & BYTES - 1] |= 1 << (path & 7)
        if depth:
            depth = min(depth - 1, NAME_DEPTH) if term.head.kind is Kind.FRESH else depth - 1
            for arg in term.args:
                path += 1
                if isinstance(arg, App):
                    self._mark(arg, path, depth, octets)


def may_subsume(general: Horn, specific: Horn) -> bool:
    """Whether the specific clause has every feature of the general one. The byte that last differed is tried first."""
    if general.feature_bytes[general.watched] & ~specific.feature_bytes[general.watched]:
        return False
    common = general.features & specific.features
    if common == general.features:
        return True
    general.watched = (common ^ general.features).bit_length() - 1 >> 3
    return False
