"""What an instruction does to data: for each byte that it writes, the bytes that it was made from.

First, whatever the decoder says is written is taken to depend on all that it says is read, so no instruction can lose
its input for want of a rule. `integers` and `vectors` then narrow that down for the instructions that they know.
"""

from __future__ import annotations

from functools import lru_cache

import iced_x86 as iced
from iced_x86 import FlowControl, OpAccess, RegisterExt

from elench.engine.cgc.x86.cells import (
    CARRY,
    CONSTANT,
    EVERY_LOAD,
    FLAGS,
    GENERAL,
    LOAD,
    OVERFLOW,
    SIZES,
    ZERO,
    Cell,
    Effect,
    How,
    Rule,
    Rules,
    cells,
    computed,
    constant,
    copied,
    preserved,
)
from elench.engine.cgc.x86.decoding import (
    MAYBE_WRITES,
    READS,
    WRITES,
    Decoded,
    first_instruction,
    flag_cells,
    names_in,
    register_cells,
)
from elench.engine.cgc.x86.integers import integer_rules
from elench.engine.cgc.x86.vectors import vector_rules

_OPAQUE = Rule(How.OPAQUE)
_TRAPS = "int", "sysenter", "syscall"
# The state that these read has no cells.
_UNFOLLOWED = "f", "xsave", "xrstor", "stmxcsr", "vstmxcsr", "tile", "rdfsbase", "rdgsbase", "rdpkru"
_MMX = [cell for number in range(8) for cell in cells(f"mm{number}", 8)]
_VARIABLE_SHIFTS = "shl", "sal", "shr", "sar", "rol", "ror", "rcl", "rcr", "shld", "shrd"


@lru_cache(maxsize=1 << 14)
def effect_of(code: bytes, bits: int) -> Effect:
    """With no `code`, the instruction is one of a library's, which leaves the preserved registers as it found them."""
    raw = first_instruction(code, bits)
    if raw is None or raw.len != len(code):
        kept = () if code else preserved(bits)
        return Effect({cell: _OPAQUE for name, size in SIZES.items() if name not in kept for cell in cells(name, size)})
    decoded = Decoded(raw, bits)
    if decoded.name in _TRAPS:
        return Effect(_trap(decoded))
    addressing = _addressing(decoded)
    pointers = tuple(dict.fromkeys(each[0].name for each in map(register_cells, addressing) if each))
    read = _read(decoded, addressing)
    if raw.flow_control in (FlowControl.RETURN, FlowControl.INDIRECT_CALL, FlowControl.INDIRECT_BRANCH):
        target = cells(LOAD, decoded.word) if raw.flow_control == FlowControl.RETURN else decoded.values[0]
        restored = dict.fromkeys(flag_cells(raw.rflags_modified), _OPAQUE)  # by `iret`
        return Effect(restored, computed(()), pointers, tuple(target[: decoded.word]))
    anything = _OPAQUE if _is_opaque(decoded) else computed(read)
    rules = _written(decoded, anything) | (integer_rules(decoded) or vector_rules(decoded) or {})
    rules = _with_stack(rules | _cleared(decoded))
    if any(each.access in MAYBE_WRITES for each in decoded.info.used_memory()) or "maskmov" in decoded.name:
        anything = computed([*read, EVERY_LOAD])
    deciders, condition = _test(decoded, read)
    return Effect(rules, anything, pointers, (), deciders, condition, raw.is_string_instruction)


def _trap(decoded: Decoded) -> Rules:
    rules = dict.fromkeys(cells("rax", decoded.word), computed(()))
    if decoded.name == "syscall" and decoded.word == 8:  # it keeps the return address and the flags in registers
        rules |= dict.fromkeys(cells("rcx", 8), computed(()))
        rules |= dict.fromkeys(cells("r11", 8), _OPAQUE)
    return rules


def _addressing(decoded: Decoded) -> list[int]:
    """The registers that make the address of its operand in memory, or with none, of what it pushes or pops."""
    used = decoded.info.used_memory()
    if decoded.has_memory_operand and decoded.raw.is_stack_instruction:
        return [each for each in (decoded.raw.memory_base, decoded.raw.memory_index) if each]
    # A gather's indices are wider than a pointer, so they count as data.
    return [register for each in used for register in (each.base, not each.vsib_size and each.index) if register]


def _is_opaque(decoded: Decoded) -> bool:
    """Whether it reads state that has no cells. A segment that only makes an address does not count."""
    named = [decoded.raw.op_register(at) for at, kind in enumerate(decoded.kinds) if kind == "register"]
    read = (each.register for each in decoded.info.used_registers() if each.access in READS)
    unknown = (each for each in read if not register_cells(each))
    is_unfollowed = any(each in named or not RegisterExt.is_segment_register(each) for each in unknown)
    return is_unfollowed or decoded.name.startswith(_UNFOLLOWED)


def _read(decoded: Decoded, addressing: list[int]) -> list[Cell]:
    """All that the instruction reads as data."""
    registers = [each.register for each in decoded.info.used_registers() if each.access in READS]
    for register in addressing:
        if register in registers:
            registers.remove(register)  # once, since it may be data too
    read = [cell for each in registers for cell in register_cells(each)]
    read = [each for each in read if each.name != "rsp" or not decoded.raw.is_stack_instruction]
    loads = any(each.access in READS for each in decoded.info.used_memory())
    return read + flag_cells(decoded.raw.rflags_read) + [EVERY_LOAD] * loads


def _written(decoded: Decoded, anything: Rule) -> Rules:
    """The rule for all that the instruction writes in registers. What it may leave alone depends on itself too."""

    def or_kept(cell: Cell) -> Rule:
        return anything if anything is _OPAQUE else computed([*anything.sources, cell])

    raw, rules = decoded.raw, Rules()
    for used in decoded.info.used_registers():
        written = register_cells(used.register) if used.access in WRITES else ()
        if written and not (written[0].name == "rsp" and raw.is_stack_instruction):
            rules |= {cell: or_kept(cell) if used.access in MAYBE_WRITES else anything for cell in written}
    if decoded.name.startswith(("f", "xrstor")):  # the x87 stack lies in the MMX registers
        rules |= dict.fromkeys(_MMX, _OPAQUE)
    if decoded.name == "vzeroupper":
        return {cell: rule for cell, rule in copied(list(rules), ()).items() if cell.at >= 16}
    is_shift = decoded.name in _VARIABLE_SHIFTS and decoded.immediate is None  # by zero, it leaves the flags
    for cell in flag_cells(raw.rflags_written):
        rules[cell] = or_kept(cell) if is_shift or decoded.is_repeated else anything
    # Processors differ in which of the undefined flags they leave alone.
    rules |= {cell: or_kept(cell) for cell in flag_cells(raw.rflags_undefined)}
    if decoded.name in ("rcl", "rcr") and not raw.rflags_modified:  # a full turn, which the decoder takes for nothing
        rules[Cell(FLAGS, OVERFLOW)] = computed([*anything.sources, Cell(FLAGS, CARRY), Cell(FLAGS, OVERFLOW)])
    for mask, value in (raw.rflags_cleared, 0), (raw.rflags_set, 1):
        fixed = Rule(How.COPY, (*constant(value, 1),))
        rules |= dict.fromkeys(flag_cells(mask), anything if anything is _OPAQUE else fixed)
    return rules


def _cleared(decoded: Decoded) -> Rules:
    """The upper bytes of a register that a narrower write sets to zero."""
    rules: Rules = {}
    is_legacy = decoded.raw.encoding == iced.EncodingKind.LEGACY
    for at, place in enumerate(decoded.places):
        access = decoded.info.op_access(at)
        is_written = access in (OpAccess.WRITE, OpAccess.READ_WRITE) or (at == 0 and decoded.name.startswith("cmov"))
        if place and (name := place[0].name) in SIZES:
            is_vector = name[0] == "v" and not is_legacy and access in WRITES
            if is_vector or (is_written and name in GENERAL and len(place) == 4 and decoded.word == 8):
                rules |= copied(cells(name, SIZES[name] - len(place), len(place)), ())
    return rules


def _with_stack(rules: Rules) -> Rules:
    """The stack pointer has rules only where it is set from something else.

    They stand for the pushes and pops that follow too, so each is that of a sum.
    """
    own = {cell: rules.pop(cell) for cell in sorted(rules) if cell.name == "rsp"}
    if any(each.name not in ("rsp", CONSTANT) for rule in own.values() for each in rule.sources):
        below: list[Cell] = []
        for cell, rule in own.items():
            below += rule.sources
            rules[cell] = computed(below)
    return rules


def _test(decoded: Decoded, read: list[Cell]) -> tuple[tuple[Cell, ...], str]:
    raw = decoded.raw
    if decoded.name.startswith("cmpxchg"):
        return computed(read).sources, "e"
    if raw.op_mask:
        return register_cells(raw.op_mask), ""
    if raw.flow_control == FlowControl.CONDITIONAL_BRANCH:
        return tuple(read), ""
    if decoded.is_repeated:
        return (*cells("rcx", decoded.word), *[Cell(FLAGS, ZERO)] * bool(raw.rflags_written)), ""
    if decoded.name.startswith("cmov"):
        return tuple(flag_cells(raw.rflags_read)), names_in(iced.ConditionCode)[raw.condition_code]
    return (), ""
