"""What must be read around an instruction: the addresses of its loads and stores, from the registers."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import iced_x86 as iced
from iced_x86 import CodeSize, Register

from elench.engine.cgc.instructions import Flow, Instruction, flow_of
from elench.engine.cgc.recorder.tracee import PLACES, Values
from elench.engine.cgc.x86.cells import spelled
from elench.engine.cgc.x86.decoding import MAYBE_WRITES, READS, WRITES, Decoded, first_instruction, register_cells

_MASKS = {CodeSize.CODE16: 0xFFFF, CodeSize.CODE32: 0xFFFFFFFF, CodeSize.CODE64: (1 << 64) - 1}
_BASES = {Register.FS: PLACES["fs"], Register.GS: PLACES["gs"]}


class Operand(NamedTuple):
    address: Callable[[Values], int]
    size: int


class Plan(NamedTuple):
    """An instruction, and the `fields` that name it in the trace. With `counter`, it does nothing if that is zero."""

    code: bytes
    fields: str
    loads: tuple[Operand, ...] = ()
    stores: tuple[Operand, ...] = ()
    counter: Callable[[Values], int] | None = None
    is_trap: bool = False
    may_signal: bool = False  # it raises SIGTRAP itself
    is_blind: bool = False  # its stores cannot be told


def plan_of(code: bytes, address: int, bits: int) -> Plan:
    """The plan for the instruction that these bytes start with. If there is none, it has no code."""
    place = f"{spelled('rip', bits)}={address:#x}"
    if (raw := first_instruction(code, bits, address)) is None:
        return Plan(b"", place, is_blind=True)
    decoded, code = Decoded(raw, bits), code[: raw.len]
    loads, stores, is_blind = [], [], False
    for used in decoded.info.used_memory():
        if used.vsib_size:  # its addresses are in a vector register
            is_blind |= used.access in WRITES
        elif size := decoded.size_of(used):
            operand = Operand(_address(used, decoded), size)
            # What a masked store leaves alone is read, so that it can be followed.
            is_masked = not raw.is_string_instruction and (used.access in MAYBE_WRITES or "maskmov" in decoded.name)
            loads += [operand] * (used.access in READS or is_masked)
            stores += [operand] * (used.access in WRITES)
    fields = f"{place},op={code.hex()}"
    counter = _value(Register.RCX if bits == 64 else Register.ECX) if decoded.is_repeated else None
    is_trap = flow_of(Instruction(address, code, "", bits)) == Flow.TRAP
    may_signal = raw.flow_control == iced.FlowControl.INTERRUPT and not is_trap
    return Plan(code, fields, tuple(loads), tuple(stores), counter, is_trap, may_signal, is_blind)


def _value(register: int) -> Callable[[Values], int]:
    own = register_cells(register)
    place, mask = PLACES[own[0].name], (1 << 8 * len(own)) - 1
    return lambda values: values[place] & mask


def _address(used: iced.UsedMemory, decoded: Decoded) -> Callable[[Values], int]:
    base, index = (_value(each) if register_cells(each) else None for each in (used.base, used.index))
    displacement, scale, segment = used.displacement, used.scale, _BASES.get(used.segment)
    mask, top = _MASKS[used.address_size], (1 << 8 * decoded.word) - 1
    is_bit_string = decoded.name in ("bt", "bts", "btr", "btc") and decoded.kinds[1] == "register"
    bit, size = _value(decoded.raw.op1_register) if is_bit_string else None, decoded.size_of(used)

    def address(values: Values) -> int:
        found: int = displacement + (base(values) if base else 0) + (index(values) * scale if index else 0)
        if bit:
            sign = 1 << 8 * size - 1
            found += ((bit(values) ^ sign) - sign) // (8 * size) * size
        return found & mask if segment is None else (found & mask) + values[segment] & top

    return address
