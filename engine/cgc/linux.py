"""How a Linux program names a system call, and passes its arguments."""

from __future__ import annotations

from functools import cache

import system_calls

I386, X86_64 = "i386", "x86_64"
ARGUMENTS = {X86_64: ("rdi", "rsi", "rdx", "r10", "r8", "r9"), I386: ("rbx", "rcx", "rdx", "rsi", "rdi", "rbp")}
SYSCALL, SYSENTER = b"\x0f\x05", b"\x0f\x34"


def convention_of(trap: bytes, bits: int) -> tuple[str, tuple[str, ...]]:
    """The table that a trap's number is in, and the registers of its arguments.

    The fast traps of i386 have their last argument on the stack, and there `syscall` takes the second in `ebp`.
    """
    if trap == SYSCALL and bits == 64:
        return X86_64, ARGUMENTS[X86_64]
    registers = ARGUMENTS[I386]
    return I386, {SYSCALL: ("rbx", "rbp", *registers[2:5]), SYSENTER: registers[:5]}.get(trap, registers)


@cache
def name_of(number: int, machine: str) -> str:
    try:
        return str(system_calls.syscalls().get_name(number, machine))
    except (system_calls.NoSuchSystemCall, system_calls.NotSupportedSystemCall):
        return f"call {number}"
