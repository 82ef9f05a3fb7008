"""What an instruction does to data: for each byte that it writes, the bytes that it was made from.

First, whatever the decoder says is written is taken to depend on all that it says is read, so no instruction can lose
its input for want of a rule. `integers` and `vectors` then narrow that down for the instructions that they know.
"""

from __future__ import annotations

from functools import lru_cache

import iced_x86 as iced
from iced_x86 import FlowControl, OpAccess, RegisterExt

from elench.engine.cgc.x86.cells import (
    CONSTANT,
    EVERY_LOAD,
    FLAGS,
    GENERAL,
    LOAD,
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
_UNFOLLOWED = "f", "xsave", "xrstor", "stmxcsr", "vstmxcsr", "iret", "tile"  # their state has no cells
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
        clobbered = ("rax", "rcx", "r11") if bits == 64 else ("rax",)
        return Effect({cell: computed(()) for name in clobbered for cell in cells(name, decoded.word)})
    addressing = _addressing(decoded)
    pointers = tuple(dict.fromkeys(each[0].name for each in map(register_cells, addressing) if each))
    read = _read(decoded, addressing)
    if raw.flow_control in (FlowControl.RETURN, FlowControl.INDIRECT_CALL, FlowControl.INDIRECT_BRANCH):
        target = cells(LOAD, decoded.word) if raw.flow_control == FlowControl.RETURN else decoded.values[0]
        return Effect({}, computed(()), pointers, tuple(target[: decoded.word]))
    is_opaque = decoded.name.startswith(_UNFOLLOWED) or any(map(_is_unfollowed, decoded.info.used_registers()))
    anything = _OPAQUE if is_opaque else computed(read)
    rules = _written(decoded, anything) | (integer_rules(decoded) or vector_rules(decoded) or {})
    rules = _without_idle(rules | _cleared(decoded))
    if any(each.access in MAYBE_WRITES for each in decoded.info.used_memory()) or "maskmov" in decoded.name:
        anything = computed([*read, EVERY_LOAD])
    deciders, condition = _test(decoded, read)
    return Effect(rules, anything, pointers, (), deciders, condition, raw.is_string_instruction)


def _addressing(decoded: Decoded) -> list[int]:
    """The registers that make the address of its operand in memory, or with none, of what it pushes or pops."""
    used = decoded.info.used_memory()
    if decoded.has_memory_operand and decoded.raw.is_stack_instruction:
        return [each for each in (decoded.raw.memory_base, decoded.raw.memory_index) if each]
    return [register for each in used for register in (each.base, each.index) if register]


def _is_unfollowed(used: iced.UsedRegister) -> bool:
    is_known = register_cells(used.register) or RegisterExt.is_segment_register(used.register)
    return used.access in READS and not is_known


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
    if decoded.name == "vzeroupper":
        return {cell: rule for cell, rule in copied(list(rules), ()).items() if cell.at >= 16}
    is_shift = decoded.name in _VARIABLE_SHIFTS and decoded.immediate is None  # by zero, it leaves the flags
    for cell in flag_cells(raw.rflags_written | raw.rflags_undefined):
        rules[cell] = or_kept(cell) if is_shift or decoded.is_repeated else anything
    for mask, value in (raw.rflags_cleared, 0), (raw.rflags_set, 1):
        rules |= dict.fromkeys(flag_cells(mask), Rule(How.COPY, (*constant(value, 1),)))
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


def _without_idle(rules: Rules) -> Rules:
    """The rules without those for the stack pointer, unless it is set from something else."""
    sources = (source for cell, rule in rules.items() if cell.name == "rsp" for source in rule.sources)
    is_set = any(each.name not in ("rsp", CONSTANT) for each in sources)
    return rules if is_set else {cell: rule for cell, rule in rules.items() if cell.name != "rsp"}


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
