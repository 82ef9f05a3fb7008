"""The scanner of the monitor's traces, in all its dialects."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from elench.engine.cgc import shapes
from elench.engine.cgc.arrays import Array
from elench.engine.cgc.digits import Digits
from elench.engine.cgc.instructions import Flow, Instruction, flow_of
from elench.engine.cgc.scanning import HAS_VALUE, IS_WRITE, Scanner
from elench.engine.cgc.shapes import Layout, layout_of
from elench.engine.cgc.x86.decoding import disassembled

_MOST_SHAPES = 50_000
_KERNEL = {32: 0xC0000000, 64: 1 << 63}  # its lowest address
_VOTERS = 200  # instructions that tell the mode


class Lines(NamedTuple):
    """A `Layout` for each line, with columns counted from the start of the chunk."""

    kind: Array
    start: Array
    dialect: Array
    cycle_end: Array
    cycle_width: Array
    address_end: Array
    address_width: Array
    payload_end: Array
    payload_width: Array
    size_end: Array
    size_width: Array


class _Shapes(dict[bytes, int]):
    def __init__(self) -> None:
        self._new: list[Layout] = []
        self._table: Array = np.zeros((len(Layout._fields), 0), np.intp)

    def __missing__(self, shape: bytes) -> int:
        self._new.append(layout_of(shape))
        return self.setdefault(shape, len(self))

    def lines(self, chunk: bytes) -> Lines:
        masked = chunk.translate(shapes.MASK).split(b"\n")
        numbers = np.fromiter(map(self.__getitem__, masked), np.intp, len(masked) - 1)
        if self._new:
            self._table, self._new = np.hstack([self._table, np.array(self._new, np.intp).T]), []
        lines = Lines(*self._table.take(numbers, axis=1))
        lines.start[:] = lines.start.cumsum() - lines.start
        for ends in lines.cycle_end, lines.address_end, lines.payload_end, lines.size_end:
            ends += lines.start
        return lines


class MonitorScanner(Scanner):
    def __init__(self) -> None:
        super().__init__()
        self.origin: int | None = None  # the cycle that a header gives
        self._shapes = _Shapes()
        self._is_compact = False
        self._was_program = False  # the last instruction so far is one whose accesses are the program's

    def flow_of(self, instruction: Instruction) -> Flow:
        return Flow.KERNEL if instruction.address >= _KERNEL[self.bits] else flow_of(instruction)

    def trusted(self, line: bytes) -> bytes:
        probe = MonitorScanner()
        probe.bits = self.bits
        columns = probe.scan(b"Initial cycle: 0\ninst: [0] <0x0> 90\n" + line + b"\n")
        if probe.unknown or not probe.instructions[columns["code"][-1]].decoded:
            return b""
        layout = layout_of(line.translate(shapes.MASK))
        if probe.accesses and layout.payload_end == len(line):
            # A value with fewer digits than its size may have lost some.
            header = 10 + 2 * int(line.strip()[1:2], 16) if layout.kind == shapes.COMPACT else 0
            if 0 < (digits := layout.payload_width - header) < 2 * columns["size"][0]:
                return line[:-digits].removesuffix(b"0x")
        return line

    def scan(self, chunk: bytes) -> dict[str, Array]:
        if len(self._shapes) > _MOST_SHAPES:
            self._shapes = _Shapes()
        lines, digits = self._shapes.lines(chunk), Digits(chunk)
        for at in np.flatnonzero(lines.kind == shapes.HEADER)[:1] if self.origin is None else ():
            self.origin = int(chunk[lines.cycle_end[at] - lines.cycle_width[at] : lines.cycle_end[at]], 16)
            self._is_compact = lines.dialect[at] == shapes.C
        sizes = digits.decimal(lines.size_end, lines.size_width)
        if len(compact := np.flatnonzero(lines.kind == shapes.COMPACT)):
            self._expand(lines, compact, digits, sizes)
        lines.kind[(lines.kind >= shapes.READ) & (sizes == 0)] = shapes.UNKNOWN
        cycles = digits.hexadecimal(lines.cycle_end, lines.cycle_width)
        addresses = digits.hexadecimal(lines.address_end, lines.address_width)

        is_step = lines.kind == shapes.INSTRUCTION
        steps, owners = np.flatnonzero(is_step), is_step.cumsum()
        if not self.dialect and len(steps):
            self.dialect = shapes.DIALECTS[lines.dialect[steps[0]]]
            self.bits = self.bits or _bits_of(chunk, lines, steps, addresses)
        top = np.uint64((1 << self.bits) - 1)
        codes = self._instructions(chunk, lines, digits, steps, np.minimum(addresses[steps], top))
        flows = self.flows[codes]
        is_program = np.append(self._was_program, (flows != Flow.KERNEL) & (flows != Flow.TRAP))
        is_access = lines.kind >= shapes.READ
        is_kept = is_access & is_program[owners] & (addresses <= top)
        kept = np.flatnonzero(is_kept)
        is_write, widths, sizes = lines.kind[kept] == shapes.WRITE, lines.payload_width[kept], sizes[kept]
        has_value = (widths > 0) & (widths <= 16) & (sizes <= 8)
        columns = {
            "cycle": cycles[steps],
            "code": codes,
            "first": is_kept.cumsum()[steps] + self.accesses,
            "step": owners[kept] + (self.steps - 1),
            "moment": cycles[kept],
            "address": addresses[kept],
            "size": sizes,
            "flags": is_write * IS_WRITE + has_value * HAS_VALUE,
            "value": digits.hexadecimal(lines.payload_end[kept], widths),
            "writes": is_write.cumsum() - is_write + self.writes,
        }
        self.count_unknown(chunk, np.flatnonzero(lines.kind == shapes.UNKNOWN))
        self._was_program = bool(is_program[-1])
        self.skipped += int((lines.kind == shapes.SKIPPED).sum() + is_access.sum()) - len(kept)
        self.lines, self.steps = self.lines + len(is_step), self.steps + len(steps)
        self.accesses, self.writes = self.accesses + len(kept), self.writes + int(is_write.sum())
        return columns

    def _expand(self, lines: Lines, at: Array, digits: Digits, sizes: Array) -> None:
        """Read the lines of dialect C, in which the first byte says where the fields are."""
        end = lines.payload_end[at]
        start = end - lines.payload_width[at]
        header = digits.hexadecimal(start + 2, np.full(len(at), 2)).astype(np.intp)
        width = 2 * (header & 15)
        rest = end - (start + 10 + width)
        is_step = header & 0x80 != 0
        is_whole = self._is_compact & (width <= 16) & np.where(is_step, (rest > 0) & (rest <= 30), rest >= 0)
        lines.kind[at] = is_whole * np.where(is_step, shapes.INSTRUCTION, shapes.READ + (header >> 6 & 1))
        width, rest = width * is_whole, rest * is_whole
        lines.cycle_end[at], lines.cycle_width[at] = start + 2 + width, width
        lines.address_end[at], lines.address_width[at] = start + 10 + width, 8
        lines.payload_width[at] = rest
        sizes[at] = np.where(rest > 8, (rest + 1) // 2, (header >> 4 & 3) + 1)  # two bits cannot say more than 4

    def _instructions(self, chunk: bytes, lines: Lines, digits: Digits, steps: Array, addresses: Array) -> Array:
        """Number the instructions by address and bytes, since an exploit may write new code at an old address."""
        keys = digits.fingerprint(lines.payload_end[steps], lines.payload_width[steps], addresses)
        made = partial(_instruction, chunk, lines, steps, addresses, self.bits)
        return self.interned(keys, lambda places: [*map(made, places)])


def _bits_of(chunk: bytes, lines: Lines, steps: Array, addresses: Array) -> int:
    """The mode in which more of the program's instructions decode. If both do, an address past 32 bits tells."""
    own = addresses[steps]
    is_wide = bool(((addresses >> 32 != 0) & (addresses < _KERNEL[64]))[lines.kind >= shapes.INSTRUCTION].any())
    # A kernel of 64 bits also runs programs of 32.
    voters = [at for at in np.unique(own, return_index=True)[1].tolist() if own[at] < _KERNEL[64]][:_VOTERS]
    fits = {
        bits: sum(bool(_instruction(chunk, lines, steps, own, bits, at).decoded) for at in voters) for bits in _KERNEL
    }
    return 64 if (fits[64], is_wide) > (fits[32], False) else 32


def _instruction(chunk: bytes, lines: Lines, steps: Array, addresses: Array, bits: int, at: int) -> Instruction:
    line, address = steps[at], int(addresses[at])
    end = lines.payload_end[line]
    digits = chunk[end - lines.payload_width[line] : end].decode()
    if digits.isalnum() and (lines.dialect[line] == shapes.D or len(digits) % 2):
        is_last = at + 1 == len(steps)
        distance = None if is_last else int(addresses[at + 1]) - address
        return Instruction(
            address, _restored(digits, bits, distance, not is_last and steps[at + 1] > line + 1), "", bits
        )
    written = chunk[end : chunk.index(b"\n", end)].decode(errors="replace")
    return Instruction(address, bytes.fromhex(digits), " ".join(written.split()), bits)


def _restored(digits: str, bits: int, distance: int | None, has_access: bool) -> bytes:
    """Dialect D prints the bytes as a number, so `00 c3` (an `add`) looks like `c3` (a `ret`)."""
    code = bytes.fromhex(digits.zfill(len(digits) + len(digits) % 2))
    if not disassembled(0, code, bits):
        longer = (bytes(count) + code for count in range(1, 7))
        return next((each for each in longer if disassembled(0, each, bits)), code)
    is_longer = distance == len(code) + 1 and not (code == b"\xc3" and has_access)
    return b"\0" + code if is_longer and disassembled(0, b"\0" + code, bits) else code
