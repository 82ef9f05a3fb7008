"""The operands on which a program can fail without a bad address."""

from __future__ import annotations

from iced_x86 import Register

from elench.engine.cgc.x86.cells import Cell
from elench.engine.cgc.x86.decoding import Decoded, first_instruction

_CANARIES = {64: (Register.FS, 0x28), 32: (Register.GS, 0x14)}  # where a thread keeps the value, by Linux's ABI


def divisor_of(code: bytes, bits: int) -> list[Cell]:
    """Empty unless the instruction is a division."""
    raw = first_instruction(code, bits)
    return decoded.values[0] if raw is not None and (decoded := Decoded(raw, bits)).name in ("div", "idiv") else []


def canary_of(code: bytes, bits: int) -> list[Cell]:
    """The register that the instruction compares with the stack's canary, if it does."""
    raw = first_instruction(code, bits)
    if raw is None or (raw.segment_prefix, raw.memory_displacement) != _CANARIES[bits]:
        return []
    decoded = Decoded(raw, bits)
    is_test = decoded.name in ("sub", "xor", "cmp") and "register" in decoded.kinds
    return decoded.values[decoded.kinds.index("register")] if is_test else []
