"""Machine code, decoded by iced-x86: its text, and its operands as cells."""

from __future__ import annotations

from functools import cache, cached_property
from types import ModuleType

import iced_x86 as iced
from iced_x86 import OpAccess, OpKind, Register, RegisterExt, RflagsBits

from elench.engine.cgc.x86.cells import (
    ADJUST,
    CARRY,
    FLAGS,
    LOAD,
    OVERFLOW,
    PARITY,
    SIGN,
    STORE,
    ZERO,
    Cell,
    cells,
    constant,
)

LONGEST = 15  # bytes in an instruction
READS = OpAccess.READ, OpAccess.COND_READ, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE
WRITES = OpAccess.WRITE, OpAccess.COND_WRITE, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE
MAYBE_WRITES = OpAccess.COND_WRITE, OpAccess.READ_COND_WRITE
_FLAGS = {RflagsBits.CF: CARRY, RflagsBits.PF: PARITY, RflagsBits.AF: ADJUST, RflagsBits.ZF: ZERO}
_FLAGS |= {RflagsBits.SF: SIGN, RflagsBits.OF: OVERFLOW}
_SAVED = 832  # bytes of `xsave`'s area up to the end of the ymm registers; the rest varies with the processor


@cache
def names_in(enumeration: ModuleType) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(enumeration).items() if name.isupper()}


@cache
def _formatter() -> iced.Formatter:
    made = iced.Formatter(iced.FormatterSyntax.INTEL)
    made.hex_prefix, made.hex_suffix, made.uppercase_hex = "0x", "", False
    made.branch_leading_zeros = made.show_branch_size = made.add_leading_zero_to_hex_numbers = False
    made.memory_size_options = iced.MemorySizeOptions.ALWAYS
    return made


def first_instruction(code: bytes, bits: int, address: int = 0) -> iced.Instruction | None:
    found = iced.Decoder(bits, code, ip=address).decode()
    return None if found.is_invalid else found


def disassembled(address: int, code: bytes, bits: int) -> str:
    """Empty unless the bytes are exactly one instruction."""
    found = first_instruction(code, bits, address)
    return _formatter().format(found) if found is not None and found.len == len(code) else ""


@cache
def register_cells(register: int) -> tuple[Cell, ...]:
    """Empty for a register that is not followed, such as a segment's."""
    name, size = names_in(Register)[register], RegisterExt.size(register)
    if RegisterExt.is_gpr(register):
        whole = names_in(Register)[RegisterExt.full_register(register)]
        return tuple(cells(whole, size, int(name in ("ah", "ch", "dh", "bh"))))
    if RegisterExt.is_vector_register(register):
        return tuple(cells(f"v{RegisterExt.number(register)}", size))
    return tuple(cells(name, size)) if RegisterExt.is_k(register) or RegisterExt.is_mm(register) else ()


def flag_cells(mask: int) -> list[Cell]:
    return [Cell(FLAGS, at) for bit, at in _FLAGS.items() if mask & bit]


class Decoded:
    """An instruction. For each operand, `values` has the cells that it is read from and `places` those it is put in."""

    def __init__(self, raw: iced.Instruction, bits: int) -> None:
        self.raw, self.word = raw, bits // 8
        self.name = names_in(iced.Mnemonic)[raw.mnemonic]
        self.info = iced.InstructionInfoFactory().info(raw)
        self.kinds = [names_in(OpKind)[raw.op_kind(at)] for at in range(raw.op_count)]
        self.immediate = raw.immediate(raw.op_count - 1) if self.kinds and "immediate" in self.kinds[-1] else None

    @cached_property
    def values(self) -> list[list[Cell]]:
        return [self._operand(at, LOAD) for at in range(len(self.kinds))]

    @cached_property
    def places(self) -> list[list[Cell]]:
        return [self._operand(at, STORE) for at in range(len(self.kinds))]

    @property
    def is_repeated(self) -> bool:
        return bool(self.raw.is_string_instruction and (self.raw.has_rep_prefix or self.raw.has_repne_prefix))

    @property
    def has_memory_operand(self) -> bool:
        return any("memory" in each for each in self.kinds)

    def size_of(self, memory: iced.UsedMemory) -> int:
        """The bytes of one access. That of a repeated instruction is one round's."""
        if memory.memory_size in (iced.MemorySize.XSAVE, iced.MemorySize.XSAVE64):
            return _SAVED
        return int(iced.MemorySizeExt.size(memory.memory_size) or iced.MemorySizeExt.size(self.raw.memory_size))

    def _operand(self, at: int, memory: str) -> list[Cell]:
        if self.kinds[at] == "register":
            return list(register_cells(self.raw.op_register(at)))
        if "immediate" in self.kinds[at]:
            return constant(self.raw.immediate(at), 8)
        return cells(memory, iced.MemorySizeExt.size(self.raw.memory_size)) if "memory" in self.kinds[at] else []
