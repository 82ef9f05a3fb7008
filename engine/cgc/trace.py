"""An indexed trace. A *step* is an executed instruction, counted from 0; the monitor's reports count from 1."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from elench.engine.cgc import store
from elench.engine.cgc.arrays import Array, nearest, rank
from elench.engine.cgc.instructions import Flow, Instruction
from elench.engine.cgc.scanning import HAS_VALUE, IS_WRITE
from elench.engine.cgc.streams import place, unrecognised
from elench.engine.source import InputError, Notice


class Facts(NamedTuple):
    """What indexing learnt. `clock` is absolute, relative or none. `origin` is added to each stored cycle.

    `slides` say how far from its own addresses each given binary was loaded, or None where it does not fit.
    """

    dialect: str
    bits: int
    lines: int
    skipped: int
    unknown: int
    unknown_line: int
    unknown_text: str
    damage: str
    is_unterminated: bool
    clock: str = "none"
    origin: int = 0
    slides: Sequence[int | None] = ()


class Access(NamedTuple):
    number: int
    step: int
    address: int
    size: int
    is_write: bool
    value: int | None

    def byte(self, address: int) -> int | None:
        return None if self.value is None else self.value >> 8 * (address - self.address) & 0xFF


class Frame(NamedTuple):
    """One call, from step `start` up to `end`. `caller` is the step that made it, or -1 if that is not traced."""

    start: int
    end: int
    depth: int
    caller: int


class Trace:
    """An indexed trace. `store.TYPES` describes the columns."""

    def __init__(self, path: str, columns: dict[str, Array], facts: Facts, folder: Path | None = None) -> None:
        self.path, self.columns, self.facts, self.folder = path, columns, facts, folder
        self.code, self.first, self.sites, self.flows = (columns[name] for name in ("code", "first", "site", "flow"))
        self.steps, self.accesses, self.depths = len(self.code), len(columns["step"]), len(columns["row"]) - 1
        self.bits, self.word, self.top = facts.bits, facts.bits // 8, (1 << facts.bits) - 1
        self.has_registers = any(len(columns[name]) for name in store.REGISTERS)
        self.access = lru_cache(maxsize=256)(self._access)  # a trail's neighbours meet the same ones
        self._accesses = [columns[name].item for name in ("step", "address", "size", "flags", "value")]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process maps the same files."""
        return (_reopened, (self.path, self.folder)) if self.folder else (Trace, (self.path, self.columns, self.facts))

    def notices(self) -> list[Notice]:
        facts, found = self.facts, []
        if facts.damage:
            message = f"{facts.damage}; the {self.steps:,} instructions before it are kept"
            found.append(Notice("truncated", message, place(self.path, facts.lines + 1)))
        elif facts.is_unterminated:
            message = "the last line has no end, so the trace may be truncated"
            found.append(Notice("unterminated", message, place(self.path, facts.lines)))
        if facts.unknown:
            found.append(unrecognised(self.path, facts.unknown, facts.unknown_line, facts.unknown_text))
        return found

    def distinct(self, code: int) -> Instruction:
        start, end = self.columns["spelling_end"][code : code + 2]
        spelling = self.columns["spelling"][start:end].tobytes()
        size = spelling[0] + 1
        return Instruction(int(self.sites[code]), spelling[1:size], spelling[size:].decode(), self.bits)

    def instruction(self, step: int) -> Instruction:
        return self.distinct(self.code[step])

    def address(self, step: int) -> int:
        return int(self.sites[self.code[step]])

    def flow(self, step: int) -> Flow:
        return Flow(self.flows[self.code[step]])

    def cycle(self, step: int) -> int | None:
        return None if self.facts.clock == "none" else int(self.columns["cycle"][step]) + self.facts.origin

    def step_at(self, cycle: int) -> int:
        """The last step at or before this cycle, or -1."""
        stored = cycle - self.facts.origin
        return rank(self.columns["cycle"], min(stored + 1, (1 << 64) - 1)) - 1 if stored >= 0 else -1

    def find(self, wanted: Array, step: int, direction: int) -> int | None:
        """The nearest step past this one whose distinct instruction is `wanted`."""
        return nearest(lambda window: wanted[self.code[window]], step, direction, self.steps)

    def own_step(self, step: int, direction: int) -> int | None:
        """The nearest step past this one that is not the kernel's."""
        if 0 <= step + direction < self.steps and self.flows.item(self.code.item(step + direction)) != Flow.KERNEL:
            return step + direction
        return nearest(lambda window: self.flows[self.code[window]] != Flow.KERNEL, step, direction, self.steps)

    def _access(self, number: int) -> Access:
        step, address, size, flags, value = [each(number) for each in self._accesses]
        known = value & (1 << 8 * size) - 1 if flags & HAS_VALUE else None
        return Access(number, step, address, size, bool(flags & IS_WRITE), known)

    def numbers(self, step: int) -> range:
        """The numbers of this step's accesses."""
        return range(self.first.item(step), self.first.item(step + 1))

    def accesses_of(self, step: int, most: int = 64) -> list[Access]:
        return [self.access(number) for number in self.numbers(step)[:most]]

    def register(self, name: str, step: int) -> int | None:
        """A register's value just before this step, if the trace has it."""
        if name not in store.REGISTERS:
            return None
        at = rank(self.columns[f"{name}_from"], step + 1) - 1
        return int(self.columns[name].item(at)) if at >= 0 else None

    def has_gap(self, start: int, end: int) -> bool:
        """Whether untraced code ran after a step from `start` up to `end`."""
        gaps = self.columns["gaps"]
        return len(gaps) > 0 and rank(gaps, end) > rank(gaps, start)

    def frame(self, number: int) -> Frame:
        start, end, caller = (self.columns[name].item(number) for name in ("start", "end", "caller"))
        return Frame(start, end, rank(self.columns["row"], number + 1) - 1, caller)

    def frame_at(self, step: int, depth: int) -> Frame | None:
        low, high = self.columns["row"][depth : depth + 2].tolist()
        number = low + rank(self.columns["start"][low:high], step + 1) - 1
        return self.frame(number) if number >= low and self.columns["end"][number] > step else None

    def callers(self, step: int, most: int) -> Iterator[int]:
        """The calls that are under way at this step, the innermost first. One that is not traced is left out."""
        depth = self.depth(step)
        frames = (self.frame_at(step, each) for each in range(depth, max(0, depth - most), -1))
        return (each.caller for each in frames if each and each.caller >= 0)

    def depth(self, step: int) -> int:
        """Frames nest, so the depths that cover a step are the first few."""
        return bisect_left(range(1, self.depths), True, key=lambda depth: self.frame_at(step, depth) is None)


def _reopened(path: str, folder: Path) -> Trace:
    if (saved := store.loaded(folder, is_checked=True)) is None:
        raise InputError(f"the index of {path} was removed from the cache while it was being opened")
    return Trace(path, saved[0], Facts(**saved[1]), folder)
