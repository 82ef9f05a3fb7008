"""What the scanners of all kinds of trace share. Each turns a chunk of lines into columns, with no loop over them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.instructions import Flow, Instruction, flow_of

IS_WRITE, HAS_VALUE = 1, 2


class Scanner(ABC):
    """A *step* is one executed instruction, counted from 0. Its `code` is its place among the `instructions`."""

    def __init__(self) -> None:
        self.lines = self.steps = self.accesses = self.writes = self.skipped = self.unknown = 0
        self.first_unknown = 0, ""
        self.dialect = ""
        self.bits = 0  # until it is known
        self.instructions: list[Instruction] = []
        self.flows: Array = np.zeros(0, np.uint8)
        self._keys: Array = np.zeros(0, np.uint64)
        self._codes: Array = np.zeros(0, np.int32)

    @abstractmethod
    def scan(self, chunk: bytes) -> dict[str, Array]:
        """The columns of a chunk, which is whole lines."""

    @abstractmethod
    def trusted(self, line: bytes) -> bytes:
        """What can be believed of a last line that has no end."""

    def flow_of(self, instruction: Instruction) -> Flow:
        return flow_of(instruction)

    def interned(self, keys: Array, make: Callable[[list[int]], list[Instruction]]) -> Array:
        """The codes of the instructions with these keys. `make` gives those at the places where a new one shows."""
        places = self._keys.searchsorted(keys)
        is_new = self._keys.take(places, mode="clip") != keys if len(self._keys) else np.ones(len(keys), bool)
        if len(new := np.flatnonzero(is_new)):
            fresh, firsts = np.unique(keys[new], return_index=True)
            made = make(new[firsts].tolist())
            where = self._keys.searchsorted(fresh)
            self._codes = np.insert(self._codes, where, np.arange(len(made)) + len(self.instructions))
            self._keys = np.insert(self._keys, where, fresh)
            self.flows = np.append(self.flows, np.array([self.flow_of(each) for each in made], np.uint8))
            self.instructions += made
            places = self._keys.searchsorted(keys)
        codes: Array = self._codes[places]
        return codes

    def count_unknown(self, chunk: bytes, unknown: Array) -> None:
        """Note the chunk's lines of these numbers."""
        if len(unknown) and not self.unknown:
            text = chunk.split(b"\n", unknown[0] + 1)[unknown[0]][:200].decode(errors="replace").strip()
            self.first_unknown = self.lines + int(unknown[0]) + 1, text
        self.unknown += len(unknown)
