"""The bytes that instructions read and write, and the rules that link them.

A register has one name in both modes: `rax` stands for `eax` too, and `v0` for `xmm0`, `ymm0` and `zmm0`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

LOAD, STORE, CONSTANT = "load", "store", "constant"
FLAGS = "rflags"  # its cells are bits, numbered as in the register
CARRY, PARITY, ADJUST, ZERO, SIGN, OVERFLOW = 0, 2, 4, 6, 7, 11
GENERAL = ("rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", *(f"r{number}" for number in range(8, 16)))
SIZES = dict.fromkeys(GENERAL, 8) | {FLAGS: OVERFLOW + 1} | {f"v{number}": 64 for number in range(32)}
SIZES |= {f"{kind}{number}": 8 for kind in ("k", "mm") for number in range(8)}


class Cell(NamedTuple):
    """A byte of a register, of what the instruction loads or stores, or a constant whose value is `at`."""

    name: str
    at: int


EVERY_LOAD = Cell("loads", 0)  # all the bytes that one step loads


class How(Enum):
    COPY = "copy"
    COMPUTED = "computed"
    EITHER = "either"  # the first source if the effect's condition fails, and else the second
    PICKED = "picked"  # the first source says which of the others is copied
    OPAQUE = "opaque"


class Rule(NamedTuple):
    how: How
    sources: tuple[Cell, ...] = ()


Rules: TypeAlias = dict[Cell, Rule]


class Effect(NamedTuple):
    """How an instruction moves data. The registers in `pointers` make its addresses; `target` is where it jumps.

    `deciders` are what a conditional move or a branch tests. `condition` names the test, if the flags show it after.
    """

    rules: Rules
    other_stores: Rule = Rule(How.OPAQUE)
    pointers: tuple[str, ...] = ()
    target: tuple[Cell, ...] = ()
    deciders: tuple[Cell, ...] = ()
    condition: str = ""
    is_string: bool = False  # each round of it loads and stores anew


def general(bits: int) -> tuple[str, ...]:
    return GENERAL if bits == 64 else GENERAL[:8]


def spelled(register: str, bits: int) -> str:
    """A register's name in this mode."""
    return register if bits == 64 else f"e{register[1:]}"


def preserved(bits: int) -> tuple[str, ...]:
    """The registers that a function keeps for its caller, under Linux and Windows alike."""
    return ("rbx", "rsp", "rbp", *(GENERAL[12:] if bits == 64 else ("rsi", "rdi")))


def cells(name: str, size: int, start: int = 0) -> list[Cell]:
    return [Cell(name, at) for at in range(start, start + size)]


def constant(value: int, size: int) -> list[Cell]:
    return [Cell(CONSTANT, value >> 8 * at & 0xFF) for at in range(size)]


def copied(targets: Sequence[Cell], sources: Sequence[Cell]) -> Rules:
    """The rules of a copy, which is extended with zeros."""
    padded = [*sources, *constant(0, len(targets))]
    return {target: Rule(How.COPY, (source,)) for target, source in zip(targets, padded, strict=False)}


def computed(sources: Iterable[Cell]) -> Rule:
    return Rule(How.COMPUTED, tuple(dict.fromkeys(each for each in sources if each.name != CONSTANT)))


def signed(targets: Sequence[Cell], sources: Sequence[Cell]) -> Rules:
    """The rules of a copy, which is extended with its sign."""
    return dict.fromkeys(targets, computed(sources[-1:])) | copied(targets[: len(sources)], sources)


def carried(targets: Sequence[Cell], *operands: Sequence[Cell], carry: Sequence[Cell] = ()) -> Rules:
    """The rules of a sum or a product, in which a byte depends on those below it."""
    below = ([*carry, *(cell for each in operands for cell in each[: at + 1])] for at in range(len(targets)))
    return dict(zip(targets, map(computed, below), strict=True))


def bitwise(name: str, operands: Sequence[Cell]) -> Rule:
    """The rule for one byte of `and`, `or`, `xor` or another operation that keeps bits apart."""
    absorbing, neutral = {"and": (0, 0xFF), "or": (0xFF, 0), "xor": (-1, 0)}.get(name, (-1, -1))
    if operands[-1] == Cell(CONSTANT, absorbing):
        return Rule(How.COPY, (operands[-1],))
    return Rule(How.COPY, (operands[0],)) if operands[-1] == Cell(CONSTANT, neutral) else computed(operands)


def shifted(name: str, targets: Sequence[Cell], source: Sequence[Cell], count: int) -> Rules:
    """The rules of `shl`, `shr`, `sar`, `rol` or `ror` by a constant."""

    def rule(at: int) -> Rule:
        lowest = 8 * at + (count if name in ("shr", "sar", "ror") else -count)
        places = {lowest // 8, (lowest + 7) // 8}
        if name in ("rol", "ror"):
            places = {each % len(source) for each in places}
        is_sign = name == "sar" and max(places) >= len(source)
        found = [source[each] for each in sorted(places) if 0 <= each < len(source)] + [source[-1]] * is_sign
        return computed(found) if is_sign or (found and count % 8) else Rule(How.COPY, tuple(found or constant(0, 1)))

    return {target: rule(at) for at, target in enumerate(targets)}


def holds(condition: str, flags: int) -> bool:
    """Whether a condition such as `ne` holds of these flags."""
    carry, parity, zero, sign, overflow = (flags >> at & 1 for at in (CARRY, PARITY, ZERO, SIGN, OVERFLOW))
    tests = {"o": overflow, "b": carry, "e": zero, "be": carry | zero, "s": sign, "p": parity}
    tests |= {"l": sign ^ overflow, "le": zero | sign ^ overflow}
    opposite = {"ae": "b", "a": "be", "ge": "l", "g": "le"}.get(condition, condition.removeprefix("n"))
    return bool(tests[opposite]) == (opposite == condition)
