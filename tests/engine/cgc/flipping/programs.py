"""The program around the instructions under test.

Input is read into one area. The registers that the instructions use are loaded from their slots in it, and stored
there again afterwards, so the area holds every input before the run and every result after it.
"""

from typing import NamedTuple

import iced_x86 as iced

from elench.engine.cgc.x86.cells import GENERAL, Cell, cells, spelled
from elench.engine.cgc.x86.decoding import first_instruction, names_in
from tests.engine.cgc.flipping.assembly import assembled

CODE, AREA, SIZE = 0x8048000, 0x10000000, 0xA00
# Offsets in the area. `%si` points to SOURCE, `%di` to TARGET and `%sp` to STACK.
FLAGS_IN, FLAGS_OUT, CHOICE, X87, SOURCE, TARGET, STACK = 0x80, 0x88, 0x90, 0xA0, 0x380, 0x500, 0x940
SLOTS = {name: 8 * at for at, name in enumerate(GENERAL)} | {f"mm{at}": 0xC0 + 8 * at for at in range(8)}
SLOTS |= {f"v{at}": 0x100 + 32 * at for at in range(16)}
_POINTERS = {"rsi": SOURCE, "rdi": TARGET, "rsp": STACK}


class Program(NamedTuple):
    """`held` has the register's byte for each offset that the `closing` stores one at."""

    bits: int
    opening: list[bytes]
    body: list[bytes]
    closing: list[bytes]
    held: dict[int, Cell]

    @property
    def code(self):
        return b"".join(self.opening + self.body + self.closing)

    def __str__(self):
        return f"{self.bits} bits: " + "; ".join(str(first_instruction(each, self.bits)) for each in self.body)


def program_of(body, bits, vector=16):
    """`vector` is the size of the machine's vector registers."""
    names, word = _registers(body, bits), bits // 8
    opening = [f"mov {spelled(name, bits)}, {AREA + at}" for name, at in _POINTERS.items()]
    opening += ["cld", f"inc byte [{AREA + FLAGS_IN}]", f"rol byte [{AREA + FLAGS_IN + 1}], 1"]
    closing, held = [], {}
    if "st" in names:
        opening += ["fninit", f"fld qword [{AREA + X87}]", f"fld qword [{AREA + X87 + 16}]"]
    for name in sorted(names & SLOTS.keys()):
        if name in GENERAL:
            move, register, size = "mov", name if name[1].isdigit() else spelled(name, bits), word
        elif name[0] == "m":
            move, register, size = "movq", name, 8
        else:
            move, register, size = (
                *(("movups", f"xmm{name[1:]}") if vector == 16 else ("vmovups", f"ymm{name[1:]}")),
                vector,
            )
        opening += [f"{move} {register}, [{AREA + SLOTS[name]}]"] * (name not in _POINTERS)
        closing.append(f"{move} [{AREA + SLOTS[name]}], {register}")
        held |= dict(enumerate(cells(name, size), SLOTS[name]))
    closing += [f"fstp tword [{AREA + X87}]", f"fstp tword [{AREA + X87 + 16}]"] * ("st" in names)
    closing += [f"mov %sp, {AREA + FLAGS_OUT + word}", "pushfq" if bits == 64 else "pushfd"]
    return Program(bits, assembled(";".join(opening), bits), body, assembled(";".join(closing), bits), held)


def _registers(body, bits):
    found = set()
    for raw in (first_instruction(each, bits) for each in body):
        found |= {"st"} if names_in(iced.Mnemonic)[raw.mnemonic][0] == "f" else set()
        for used in iced.InstructionInfoFactory().info(raw).used_registers():
            name = names_in(iced.Register)[iced.RegisterExt.full_register(used.register)].replace("zmm", "v")
            found |= {name} if name[0] != "v" or int(name[1:]) < (16 if bits == 64 else 8) else set()
    return found


def input_for(random):
    """Bytes among which comparisons succeed, sums carry, and shifts and conversions stay in range."""
    palette = random.choice(
        (range(256), range(256), (0, 0, 0, 1, 2, 0xFF), (0x3F, 0x40, 0x41), (1, 7, 0x80, 0x7F), (0,))
    )
    data = bytearray(random.choices(palette, k=SIZE))
    data[FLAGS_IN : FLAGS_IN + 2] = random.choice((0, 0x7F, 0xFF)), random.randrange(256)
    return bytes(data)
