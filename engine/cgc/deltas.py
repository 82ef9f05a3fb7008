"""The scanner of Tenet's text format, which `record` writes too.

A line has the address of the next instruction, and what the one before did: `rsp=0x7ff0,rip=0x4010,mw=0x7ff0:05000000`.
Our own lines add the instruction's bytes as `op`, `gap` after code that was not traced, and `end` on a last line that
only closes the instruction before. The format: https://github.com/gaasedelen/tenet/tree/master/tracers
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.digits import Digits
from elench.engine.cgc.instructions import Instruction
from elench.engine.cgc.scanning import HAS_VALUE, IS_WRITE, Scanner
from elench.engine.cgc.store import REGISTERS
from elench.engine.cgc.x86.cells import spelled

TENET, OWN = "Tenet", "Elench"
_PIECE = 8  # bytes of an access that fit a value
_RIP, _EIP, _OP, _GAP, _END, _READ, _WRITE, _BOTH, _OTHER = range(len(REGISTERS), len(REGISTERS) + 9)
_KINDS = {
    spelled(name, bits): at
    for at, name in enumerate(REGISTERS)
    for bits in (32, 64)
    if not name[1].isdigit() or bits == 64
}
_KINDS |= {"rip": _RIP, "eip": _EIP, "op": _OP, "gap": _GAP, "end": _END, "mr": _READ, "mw": _WRITE, "mrw": _BOTH}
_NAMES, _NAMED = np.array(sorted((int.from_bytes(name.encode()), kind) for name, kind in _KINDS.items()), np.uint64).T
_PLAIN = bytes(range(256)).lower()
_NOT_HEX = bytes(each not in b"0123456789abcdef" for each in range(256))


class Fields(NamedTuple):
    """The fields of a chunk's well-formed lines. A `number` is a register's value or an access's address."""

    line: Array
    kind: Array
    number: Array
    payload_end: Array  # of an access's or an instruction's bytes
    payload_width: Array


class DeltaScanner(Scanner):
    def __init__(self) -> None:
        super().__init__()
        self.gaps: list[Array] = [np.zeros(0, np.intp)]
        self._latest: dict[int, int] = {}  # each register's value so far, and the address

    def trusted(self, line: bytes) -> bytes:
        """The last field may have lost digits. An address is believed if it is as long as the one before."""
        before, _, last = line.translate(_PLAIN, b" \t\r").rpartition(b",")
        if found := re.fullmatch(rb"[er]ip=(?:0x)?0*([0-9a-f]+)", last):
            return line if len(found[1]) >= len(f"{self._latest.get(_RIP, 0):x}") else b""
        is_access = re.fullmatch(rb"m\w+=\w+:(?:[0-9a-f]{2})+", last)
        if self.dialect == OWN:
            return line if last == b"end=1" or (is_access and b"end=1" in before) else b""
        return b"" if b"ip=" not in before else line if is_access else before

    def scan(self, chunk: bytes) -> dict[str, Array]:
        plain = chunk.translate(_PLAIN, b" \t\r")
        digits = Digits(plain)
        fields, is_broken = _fields(plain, digits)

        def lines_with(*kinds: int) -> Array:
            found = np.zeros(len(is_broken), bool)
            found[fields.line[np.isin(fields.kind, kinds)]] = True
            return found

        has_address, is_step = lines_with(_RIP, _EIP), lines_with(*range(_OTHER))
        if not self.bits and has_address.any():
            self.bits = 64 if (fields.kind == _RIP).any() else 32
            self.dialect = OWN if (fields.kind == _OP).any() else TENET
        is_broken |= lines_with(_OTHER) & ~is_step
        is_step &= ~lines_with(_END) & ((has_address.cumsum() > 0) | (self.steps > 0))
        # The number of the step that each line opens, or would open.
        numbers = is_step.cumsum() - is_step + self.steps
        gaps = numbers[lines_with(_GAP) | is_broken] - 1
        self.gaps.append(gaps[gaps >= 0])
        columns = self._accesses(fields, digits, numbers, is_step) | self._registers(fields, numbers)
        columns["code"] = self._instructions(plain, fields, digits, is_step)
        self.count_unknown(chunk, np.flatnonzero(is_broken))
        self.lines, self.steps = self.lines + len(is_step), self.steps + len(columns["code"])
        return columns

    def _instructions(self, plain: bytes, fields: Fields, digits: Digits, is_step: Array) -> Array:
        given = np.flatnonzero((fields.kind == _RIP) | (fields.kind == _EIP))
        known = np.append(np.uint64(self._latest.get(_RIP, 0)), fields.number[given])
        self._latest[_RIP] = int(known[-1])
        # A line that gives no address repeats the one before.
        addresses = known[fields.line[given].searchsorted(np.flatnonzero(is_step), "right")]
        ends, widths = np.zeros((2, len(is_step)), np.intp)
        coded = fields.kind == _OP
        ends[fields.line[coded]], widths[fields.line[coded]] = fields.payload_end[coded], fields.payload_width[coded]
        ends, widths = ends[is_step], widths[is_step]

        def made(at: int) -> Instruction:
            code = bytes.fromhex(plain[ends[at] - widths[at] : ends[at]].decode())
            return Instruction(int(addresses[at]), code, "", self.bits)

        return self.interned(digits.fingerprint(ends, widths, addresses), lambda places: [*map(made, places)])

    def _registers(self, fields: Fields, numbers: Array) -> dict[str, Array]:
        columns: dict[str, Array] = {}
        at = np.flatnonzero(fields.kind < len(REGISTERS))
        kinds = fields.kind[at]
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            own = at[kinds == kind]
            values = fields.number[own]
            changes = np.append(self._latest.get(kind) != int(values[0]), values[1:] != values[:-1])
            self._latest[kind] = int(values[-1])
            name = REGISTERS[kind]
            columns |= {name: values[changes], f"{name}_from": numbers[fields.line[own[changes]]]}
        return columns

    def _accesses(self, fields: Fields, digits: Digits, numbers: Array, is_step: Array) -> dict[str, Array]:
        """Each step's reads and then its writes, in pieces."""
        # Those on the first line are of an instruction that is not traced.
        is_owned = (fields.kind >= _READ) & (fields.kind <= _BOTH) & (numbers[fields.line] > 0)
        reads, writes = (np.flatnonzero(is_owned & (fields.kind != other)) for other in (_WRITE, _READ))
        at, is_write = np.append(reads, writes), np.arange(len(reads) + len(writes)) >= len(reads)
        has_value = np.append(~_overwritten(fields, reads, writes) | (self.dialect == OWN), np.ones(len(writes), bool))
        order = np.argsort(fields.line[at], kind="stable")
        counts = -(-fields.payload_width[at[order]] // (2 * _PIECE))
        order = order.repeat(counts)
        done = (np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)) * _PIECE
        at, is_write = at[order], is_write[order]
        left = fields.payload_width[at] // 2 - done
        sizes = np.minimum(left, _PIECE)
        values = digits.hexadecimal(fields.payload_end[at] - 2 * (left - sizes), 2 * sizes)
        columns = {
            "first": fields.line[at].searchsorted(np.flatnonzero(is_step), "right") + self.accesses,
            "step": numbers[fields.line[at]] - 1,
            "address": fields.number[at] + done.astype(np.uint64),
            "size": sizes,
            "flags": is_write * IS_WRITE + has_value[order] * HAS_VALUE,
            "value": (values << (8 * (_PIECE - sizes)).astype(np.uint64)).byteswap(),
            "writes": is_write.cumsum() - is_write + self.writes,
        }
        self.accesses, self.writes = self.accesses + len(at), self.writes + int(is_write.sum())
        return columns


def _overwritten(fields: Fields, reads: Array, writes: Array) -> Array:
    """The reads of what the same instruction writes. Tenet's tracers fetch their values afterwards, and so too late."""
    keys = [fields.number[each] ^ fields.line[each].astype(np.uint64) << 44 for each in (reads, writes)]
    return np.isin(keys[0], keys[1])


def _fields(plain: bytes, digits: Digits) -> tuple[Fields, Array]:
    """The fields of a chunk, and for each line whether it is broken."""
    text = np.frombuffer(plain + b"\0\0\0", np.uint8)
    ends = np.flatnonzero((text == ord(",")) | (text == ord("\n")))
    is_last = text[ends] == ord("\n")
    starts, lines = np.append(0, ends[:-1] + 1), is_last.cumsum() - is_last
    starts, ends, lines = (each[starts < ends] for each in (starts, ends, lines))

    def following(character: str) -> Array:
        """Where each field first has this character, or else its end."""
        found = np.append(np.flatnonzero(text == ord(character)), len(text))
        first: Array = np.minimum(found[found.searchsorted(starts)], ends)
        return first

    equals, colons = following("="), following(":")
    names = digits.before(equals, equals - starts)
    places = np.minimum(_NAMES.searchsorted(names), len(_NAMES) - 1)
    kinds = np.where(_NAMES[places] == names, _NAMED[places].astype(np.intp), _OTHER)
    firsts = equals + 1 + 2 * ((text[equals + 1] == ord("0")) & (text[equals + 2] == ord("x")))
    is_access, is_code = (kinds >= _READ) & (kinds <= _BOTH), kinds == _OP
    widths, payloads = colons - firsts, np.where(is_code, ends - firsts, ends - colons - 1)
    others = np.frombuffer(b"\0" + plain.translate(_NOT_HEX), np.uint8).cumsum(dtype=np.int32)
    is_sound = (widths > 0) & (others[ends] - others[np.minimum(firsts, ends)] == is_access)
    is_sound &= (widths <= np.where(is_code, 30, 16)) | (kinds == _OTHER)
    is_sound &= ~(is_access | is_code) | ((payloads > 0) & (payloads % 2 == 0))
    is_broken = np.zeros(int(is_last.sum()), bool)
    is_broken[lines[~is_sound]] = True
    kept = np.flatnonzero(~is_broken[lines])
    numbers = digits.hexadecimal(colons[kept], np.minimum(widths[kept], 16))
    return Fields(lines[kept], kinds[kept], numbers, ends[kept], payloads[kept]), is_broken
