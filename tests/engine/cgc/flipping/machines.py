"""The two machines that say what a program really does: unicorn, and this processor.

Each gives the area after a run for many inputs, and for one input the trace in both formats.
"""

import gzip
import os
import platform
import struct
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import unicorn
from unicorn import x86_const

from elench.engine.cgc.recorder.lines import TraceWriter
from elench.engine.cgc.recorder.plans import plan_of
from elench.engine.cgc.recorder.session import Wishes, recorded
from elench.engine.cgc.recorder.tracee import PLACES
from elench.engine.cgc.x86.cells import FLAGS, general, spelled
from tests.engine.cgc.flipping.assembly import assembled
from tests.engine.cgc.flipping.programs import AREA, CODE, SIZE

_TRAPS = {32: "int 0x80", 64: "syscall"}


class Traced(NamedTuple):
    """A run as the recorder writes it, and as the `rows` of the monitor's listing. Step `read` has the input."""

    recording: bytes
    rows: list[tuple]
    read: int


def _merged(rows):
    """The monitor lists all the rounds of an instruction as one step."""
    groups = groupby(rows, key=lambda row: row[:2])
    return [(*key, *(access for row in group for access in row[2:])) for key, group in groups]


def _number(cpu, address, size):
    return int.from_bytes(cpu.mem_read(address, size), "little")


class Emulator:
    """Unicorn. It keeps one processor with hooks and one without for each mode, since they are slow to make."""

    vector = 16

    def __init__(self):
        self._cpus = {}

    def _loaded(self, program, is_traced):
        if (key := (program.bits, is_traced)) not in self._cpus:
            cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64 if program.bits == 64 else unicorn.UC_MODE_32)
            cpu.ctl_set_cpu_model(x86_const.UC_CPU_X86_HASWELL)
            cpu.mem_map(CODE, 0x1000)
            cpu.mem_map(AREA, 0x1000, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
            if is_traced:
                cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._note)
            self._cpus[key] = cpu, cpu.context_save()
        cpu, fresh = self._cpus[key]
        cpu.context_restore(fresh)
        cpu.mem_write(CODE, program.code + b"\x90" * 16)
        cpu.ctl_remove_cache(CODE, CODE + 0x1000)
        return cpu, fresh

    def _note(self, cpu, access, address, size, *_):
        kind = "Write" if access == unicorn.UC_MEM_WRITE else "Read"
        self._accesses.append((kind, address, size, _number(cpu, address, size)))

    def results(self, program, inputs):
        """None for an input on which the program faults."""
        (cpu, fresh), end = self._loaded(program, False), CODE + len(program.code)
        for data in inputs:
            cpu.mem_write(AREA, data)
            try:
                cpu.emu_start(CODE, end)
                yield cpu.mem_read(AREA, SIZE)
            except unicorn.UcError:
                cpu.context_restore(fresh)
                yield None

    def traced(self, program, data):
        cpu, bits, code = self._loaded(program, True)[0], program.bits, program.code
        names = {name: spelled(name, bits) for name in general(bits)} | {FLAGS: "eflags"}
        names["rip"] = spelled("rip", bits)
        numbers = {PLACES[name]: getattr(x86_const, f"UC_X86_REG_{own.upper()}") for name, own in names.items()}

        def registers():
            return tuple(cpu.reg_read(numbers[at]) if at in numbers else 0 for at in range(len(PLACES)))

        def fields(name, operands):
            places = ((where(values), size) for where, size in operands)
            return "".join(f",{name}={at:#x}:{cpu.mem_read(at, size).hex()}" for at, size in places)

        def close():
            if is_kept:
                writer.step(values, plan.fields, "" if is_idle else loads + fields("mw", plan.stores))
                # The hook sees a store before it is made.
                done = ((*e[:3], _number(cpu, *e[1:3])) if e[0] == "Write" else e for e in self._accesses)
                rows.append((address, plan.code.hex(), *done))

        def begin(_, reached, *__):
            nonlocal address, plan, values, loads, is_idle, is_kept
            close()
            is_again, address, values, self._accesses = reached == address, reached, registers(), []
            plan = plan_of(code[address - CODE :][:15], address, bits)
            is_idle = bool(plan.counter and not plan.counter(values))
            loads = "" if is_idle else fields("mr", plan.loads)
            # Unicorn takes one more step to see that the count has run out, and a processor does not.
            is_kept = not (is_idle and is_again)

        address, values, writer, rows, self._accesses = CODE - 2, registers(), TraceWriter(bits), [], []
        plan, loads, is_idle, is_kept = plan_of(*assembled(_TRAPS[bits], bits), address, bits), "", False, True
        cpu.mem_write(AREA, data)
        hook = cpu.hook_add(unicorn.UC_HOOK_CODE, begin)
        try:
            cpu.emu_start(CODE, CODE + len(code))
        finally:
            cpu.hook_del(hook)
        close()
        if cpu.mem_read(AREA, SIZE) != next(self.results(program, [data])):
            return None  # hooks spoil unicorn's flags after a few instructions
        return Traced(writer.finished(registers()), _merged(rows), 0)


class Processor:
    """Runs a program as a static executable, which answers each input with its results."""

    vector = 32

    def __init__(self, folder):
        self._path, self._input = folder / "program", folder / "input"

    @staticmethod
    def features():
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            return set()
        return set(Path("/proc/cpuinfo").read_text().partition("\nflags")[2].partition("\n")[0].split())

    def _write(self, program):
        bits, trap = program.bits, _TRAPS[program.bits]
        first, second, third = ("edi", "esi", "edx") if bits == 64 else ("ebx", "ecx", "edx")
        read, write, leave = (0, 1, 60) if bits == 64 else (3, 4, 1)

        def call(number, descriptor):
            text = f"mov eax, {number}; mov {first}, {descriptor}; mov {second}, {AREA}; mov {third}, {SIZE}; {trap}"
            return b"".join(assembled(text, bits))

        ending = call(leave, 0)
        code = call(read, 0) + b"\x85\xc0\x7f" + bytes([len(ending)]) + ending  # test eax, eax; jg past the ending
        code += program.code + call(write, 1)
        code += b"\xe9" + struct.pack("<i", -len(code) - 5)
        self._path.unlink(missing_ok=True)
        self._path.write_bytes(_executable(code, bits))
        self._path.chmod(0o700)

    def results(self, program, inputs):
        self._write(program)
        self._input.write_bytes(b"".join(inputs))
        with self._input.open("rb", buffering=0) as file:
            while file.tell() < SIZE * len(inputs):
                done = subprocess.run([self._path], stdin=file, stdout=subprocess.PIPE, timeout=60, check=False)
                yield from (done.stdout[at : at + SIZE] for at in range(0, len(done.stdout), SIZE))
                yield from [None] * bool(done.returncode)

    def traced(self, program, data):
        self._write(program)
        self._input.write_bytes(data)
        saved = os.dup(0)
        try:
            with self._input.open("rb") as given, open(os.devnull, "wb") as nowhere:
                os.dup2(given.fileno(), 0)
                run = recorded(Wishes([str(self._path)], output=nowhere.fileno()))
        finally:
            os.dup2(saved, 0)
            os.close(saved)
        read = next(each.step for each in run.manifest.calls if each.name == "read")
        return Traced(run.trace, _merged(_rows(gzip.decompress(run.trace).decode())), read)


def _rows(recording):
    rows = []
    for line in recording.splitlines():
        fields = [each.split("=") for each in line.split(",")]
        for name, text in fields:
            if name in ("mr", "mw"):
                address, data = int(text.split(":")[0], 16), bytes.fromhex(text.split(":")[1])
                value = int.from_bytes(data[:8], "little")  # that of a wider access is not believed
                rows[-1] += (("Read" if name == "mr" else "Write", address, len(data), value),)
        if "op" in (named := dict(fields)):
            rows.append((int(named.get("rip") or named["eip"], 16), named["op"]))
    return rows


def _executable(code, bits):
    """An ELF file with two segments: itself, and the area."""
    start, is_wide = 0x100, bits == 64
    segments = (5, CODE, start + len(code), start + len(code)), (6, AREA, 0, 0x1000)
    if is_wide:
        table = [struct.pack("<II6Q", 1, rights, 0, at, at, *sizes, 0x1000) for rights, at, *sizes in segments]
    else:
        table = [struct.pack("<8I", 1, 0, at, at, *sizes, rights, 0x1000) for rights, at, *sizes in segments]
    layout = struct.Struct("<16sHHIQQQI6H" if is_wide else "<16sHHIIIII6H")
    kind = b"\x7fELF" + bytes([1 + is_wide, 1, 1]), 2, 62 if is_wide else 3, 1
    header = layout.pack(*kind, CODE + start, layout.size, 0, 0, layout.size, len(table[0]), 2, 0, 0, 0)
    return (header + b"".join(table)).ljust(start, b"\0") + code
