"""A binary, at the addresses that it was linked for. Its *slide* is how far from those it was loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Segment(NamedTuple):
    """A stretch of code, which is at `offset` in the file."""

    address: int
    offset: int
    code: bytes


@dataclass
class Image:
    """A binary. `functions` has each one's name, which may be empty, and its end; `slots`, what a GOT entry is for."""

    path: str
    bits: int
    is_linux: bool
    segments: list[Segment]
    functions: dict[int, tuple[str, int]]
    slots: dict[int, str] = field(default_factory=dict)
    lines_at: Callable[[Sequence[int]], dict[int, str]] = lambda addresses: {}  # `file:line`, for sorted addresses

    def code_at(self, address: int, size: int) -> bytes:
        for start, _, code in self.segments:
            if 0 <= address - start < len(code):
                return code[address - start : address - start + size]
        return b""
