"""The distinct instructions of a trace, and how each passes control on."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from elench.engine.cgc.x86.decoding import disassembled

_PREFIXES = re.compile(r"(?:(?:rep\w*|lock|bnd|notrack)\s+)*")
_STRING_MOVE = re.compile(rb"[\xf2\xf3\x66\x67\x26\x2e\x36\x3e\x64\x65]*[\x40-\x4f]?[\xa4\xa5]")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")


class Flow(IntEnum):
    ONWARD = 0
    STORE = 1  # has `mov` in its name
    COPY = 2  # movs
    KERNEL = 3  # leaked into the trace at a system call or a fault
    TRAP = 4
    BRANCH = 5
    JUMP = 6
    COMPUTED_JUMP = 7
    CALL = 8
    COMPUTED_CALL = 9
    RETURN = 10


class Instruction(NamedTuple):
    """A machine instruction. `code` is empty if the trace lacks it. `written` is the trace's own disassembly."""

    address: int
    code: bytes
    written: str = ""
    bits: int = 32

    @property
    def decoded(self) -> str:
        return disassembled(self.address, self.code, self.bits)

    @property
    def text(self) -> str:
        return self.written or self.decoded or ("(not an instruction)" if self.code else "(no code)")

    @property
    def end(self) -> int:
        return self.address + len(self.code)


def flow_of(instruction: Instruction) -> Flow:
    decoded = _decoded_flow(instruction.code, instruction.bits)
    return _named_flow(instruction.written.lower()) if decoded is None else decoded


@lru_cache(maxsize=1 << 16)
def _decoded_flow(code: bytes, bits: int) -> Flow | None:
    if not (text := disassembled(0, code, bits)):
        return None
    return Flow.COPY if _STRING_MOVE.fullmatch(code) else _named_flow(text)


def _named_flow(text: str) -> Flow:
    mnemonic, _, operand = _PREFIXES.sub("", text, count=1).partition(" ")
    is_direct = bool(_NUMBER.fullmatch(operand))
    if mnemonic == "call":
        return Flow.CALL if is_direct else Flow.COMPUTED_CALL
    if mnemonic == "jmp":
        return Flow.JUMP if is_direct else Flow.COMPUTED_JUMP
    if mnemonic in ("ret", "retn"):
        return Flow.RETURN
    if mnemonic in ("sysenter", "syscall") or (mnemonic == "int" and operand in ("0x80", "128")):
        return Flow.TRAP
    if mnemonic.startswith(("j", "loop")):
        return Flow.BRANCH
    return Flow.STORE if "mov" in mnemonic else Flow.ONWARD
