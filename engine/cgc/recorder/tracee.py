"""A process under ptrace."""

from __future__ import annotations

import ctypes
import os
import platform
import re
import signal
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple, TypeAlias

from elench.engine.source import InputError

# In the order of the kernel's `user_regs_struct`. A program of 32 bits has the same.
_LAYOUT = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs rflags rsp ss fs gs".split()  # noqa: SIM905
PLACES = {name: at for at, name in enumerate(_LAYOUT)}
Values: TypeAlias = tuple[int, ...]  # of the registers, by their `PLACES`
STEP, TO_CALL = 9, 24  # the requests that resume
AT_CALL = signal.SIGTRAP | 0x80  # the stop on the way into a system call, or out
_TRACE_ME, _GET_REGISTERS, _SET_REGISTERS, _SET_OPTIONS, _GET_SIGNAL = 0, 12, 13, 0x4200, 0x4202
_OPTIONS = 0x100001  # tell a system call's stops from others, and kill the process when we die
_FIXED_ADDRESSES = 0x40000
_REGISTERS = struct.Struct("27Q")
_SELECTOR_32 = 0x23
_ENTRY = 9  # in the auxiliary vector
_MAPPING = re.compile(rb"^(\w+)-(\w+) \S+ (\w+) \S+ \d+ *(.*)$", re.MULTILINE)
_FORBIDDEN = "allow ptrace: `sysctl kernel.yama.ptrace_scope=1`, or in a container `--cap-add SYS_PTRACE`"


class Gone(Exception):
    """The process has ended. `status` is its exit status, or minus the signal that killed it."""

    def __init__(self, status: int) -> None:
        self.status = status


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


@cache
def _libc() -> ctypes.CDLL:
    library = ctypes.CDLL(None, use_errno=True)
    library.ptrace.argtypes = ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p
    library.ptrace.restype = ctypes.c_long
    return library


class Tracee:
    """A stopped process. It is stopped again whenever a method returns."""

    def __init__(self, pid: int, memory: int) -> None:
        self.pid, self._memory, self._ptrace = pid, memory, _libc().ptrace
        self._buffer = ctypes.create_string_buffer(_REGISTERS.size)
        self._address = ctypes.addressof(self._buffer)
        self.is_gone = False
        self._ptrace(_SET_OPTIONS, pid, None, _OPTIONS)
        self.bits = 32 if self.registers()[PLACES["cs"]] == _SELECTOR_32 else 64

    def resume(self, request: int, delivered: int = 0) -> int:
        """Run on, and return the signal of the next stop."""
        self._ptrace(request, self.pid, None, delivered)
        status = os.waitpid(self.pid, 0)[1]
        if not os.WIFSTOPPED(status):
            self.is_gone = True
            raise Gone(os.waitstatus_to_exitcode(status))
        return os.WSTOPSIG(status)

    def registers(self) -> Values:
        self._ptrace(_GET_REGISTERS, self.pid, None, self._address)
        return _REGISTERS.unpack_from(self._buffer)

    def go_to(self, address: int) -> None:
        values = list(self.registers())
        values[PLACES["rip"]] = address
        _REGISTERS.pack_into(self._buffer, 0, *values)
        self._ptrace(_SET_REGISTERS, self.pid, None, self._address)

    def cause(self) -> tuple[int, int]:
        """The code of the signal that it stopped with, which is positive if the kernel sent it, and its address."""
        self._ptrace(_GET_SIGNAL, self.pid, None, self._address)
        code, address = struct.unpack_from("8xi4xQ", self._buffer)
        return code, address

    def read(self, address: int, size: int) -> bytes:
        """The bytes from an address on, as far as they can be read."""
        try:
            return os.pread(self._memory, size, address)
        except (OSError, OverflowError):
            return b""

    def number(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def write(self, address: int, data: bytes) -> None:
        os.pwrite(self._memory, data, address)

    def state(self, name: str) -> bytes:
        """One of its files in /proc, or nothing."""
        with suppress(OSError), open(f"/proc/{self.pid}/{name}", "rb") as file:
            return file.read()
        return b""

    def has_signal(self, field: str, number: int) -> bool:
        """Whether a signal is in its set `SigCgt`, of those that it catches, or `SigIgn`."""
        found = re.search(rb"^%b:\s*(\w+)" % field.encode(), self.state("status"), re.MULTILINE)
        return bool(found and int(found[1], 16) >> number - 1 & 1)

    def entry(self) -> int:
        """The program's first instruction, to which the loader goes."""
        return int(dict(struct.iter_unpack("2Q" if self.bits == 64 else "2I", self.state("auxv")))[_ENTRY])

    def mappings(self) -> list[Mapping]:
        rows = _MAPPING.findall(self.state("maps"))
        return [Mapping(int(a, 16), int(b, 16), int(at, 16), os.fsdecode(path)) for a, b, at, path in rows]


def _environment() -> dict[bytes, bytes]:
    """The one that this command was given. Python adds to its own."""
    with open("/proc/self/environ", "rb") as file:
        return {name: value for name, _, value in (each.partition(b"=") for each in file.read().split(b"\0")) if name}


def _be_traced() -> None:
    _libc().personality(_FIXED_ADDRESSES)  # so that two runs can be compared; a container may forbid it
    if _libc().ptrace(_TRACE_ME, 0, None, None):
        raise PermissionError


@contextmanager
def traced(command: Sequence[str], program: str, output: int | None) -> Iterator[Tracee]:
    """The program, stopped before its first instruction and killed after the block. `output` replaces its own."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        hint = "record on such a machine, and copy the folder: any machine reads it"
        raise InputError("recording needs Linux on x86-64", hint=hint)
    try:
        process = subprocess.Popen(
            command, executable=program, stdout=output, close_fds=False, env=_environment(), preexec_fn=_be_traced
        )
    except subprocess.SubprocessError:
        raise InputError("this system does not let a program be traced", hint=_FORBIDDEN) from None
    except OSError as error:
        hint = (
            "its loader is missing: for i386, `apt install libc6-i386`" if isinstance(error, FileNotFoundError) else ""
        )
        raise InputError(f"cannot run {program}: {error.strerror}", hint=hint) from None
    tracee = None
    try:
        os.waitpid(process.pid, 0)
        try:
            memory = open(f"/proc/{process.pid}/mem", "r+b", 0)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot read the memory of {program}: {error.strerror}", hint=_FORBIDDEN) from None
        with memory:
            yield (tracee := Tracee(process.pid, memory.fileno()))
    finally:
        if not (tracee and tracee.is_gone):
            os.kill(process.pid, signal.SIGKILL)
            while os.WIFSTOPPED(os.waitpid(process.pid, 0)[1]):
                pass
        process.returncode = 0  # it is reaped
