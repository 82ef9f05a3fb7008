"""Rules for the general instructions. Copies, extensions, bitwise operations and constant shifts are exact."""

from __future__ import annotations

from elench.engine.cgc.x86.cells import (
    CARRY,
    EVERY_LOAD,
    FLAGS,
    GENERAL,
    LOAD,
    STORE,
    Cell,
    How,
    Rule,
    Rules,
    bitwise,
    carried,
    cells,
    computed,
    constant,
    copied,
    shifted,
    signed,
)
from elench.engine.cgc.x86.decoding import Decoded, flag_cells, register_cells

_WIDENED = {"cbw": 1, "cwde": 2, "cdqe": 4}
_SPREAD = {"cwd": 2, "cdq": 4, "cqo": 8}
_SUMS = "add", "sub", "adc", "sbb", "inc", "dec", "neg"
_SHIFTS = {"shl": "shl", "sal": "shl", "shr": "shr", "sar": "sar", "rol": "rol", "ror": "ror", "rorx": "ror"}


def integer_rules(decoded: Decoded) -> Rules | None:
    if decoded.raw.is_string_instruction:
        return _string(decoded)
    if decoded.raw.is_stack_instruction:
        return _stack(decoded)
    return _moving(decoded) or _arithmetic(decoded)


def _string(decoded: Decoded) -> Rules:
    """A round of a string instruction. Where a comparison ends the rounds, it also decides where the pointers stop."""
    kind, word = decoded.name[:4], decoded.word
    pointers = {"movs": "sd", "cmps": "sd", "lods": "s", "outs": "s"}.get(kind, "d")
    count = cells("rcx", word) * decoded.is_repeated
    is_scan = kind in ("cmps", "scas") and decoded.is_repeated
    limits = count + [EVERY_LOAD, *decoded.values[0] * (kind == "scas")] * is_scan
    rules = dict.fromkeys(count, computed(limits * is_scan))
    for pointer in (cells(f"r{each}i", word) for each in pointers):
        rules |= carried(pointer, pointer, carry=limits)
    if kind in ("movs", "stos") or (kind == "lods" and not decoded.is_repeated):
        rules |= copied(decoded.places[0], decoded.values[1])
    return rules


def _stack(decoded: Decoded) -> Rules | None:
    name, word, size = decoded.name, decoded.word, abs(decoded.raw.stack_pointer_increment)
    stack, frame = cells("rsp", word), cells("rbp", word)
    if name in ("enter", "leave") and decoded.raw.op_code().operand_size == 16:
        return dict.fromkeys([*frame, *cells(STORE, size)], Rule(How.OPAQUE))
    if name == "push" and decoded.values[0]:
        return copied(cells(STORE, size), decoded.values[0])
    if name == "pop":
        return copied(decoded.places[0], cells(LOAD, size))
    if name == "leave":
        return copied(stack, frame) | copied(frame, cells(LOAD, word))
    if name == "enter" and not decoded.raw.immediate(1):
        return copied(cells(STORE, word), frame) | carried(frame, stack)
    if name == "enter":
        return carried(frame, stack)
    if name in ("pushad", "popad"):
        saved = [cell for register in reversed(GENERAL[:8]) for cell in cells(register, 4)]
        popped = {cell: rule for cell, rule in copied(saved, cells(LOAD, 32)).items() if cell.name != "rsp"}
        return popped if name == "popad" else copied(cells(STORE, 32), saved)
    return None


def _moving(decoded: Decoded) -> Rules | None:
    name, places, values = decoded.name, decoded.places, decoded.values
    if name in ("mov", "movzx", "movnti") and values[1]:
        return copied(places[0], values[1])
    if name in ("movsx", "movsxd"):
        return signed(places[0], values[1])
    if size := _WIDENED.get(name):
        return _zero_extended(signed(cells("rax", 2 * size), cells("rax", size)), "rax", decoded)
    if size := _SPREAD.get(name):
        return _zero_extended(dict.fromkeys(cells("rdx", size), computed(cells("rax", 1, size - 1))), "rdx", decoded)
    if name == "xchg":
        return copied(places[0], values[1]) | copied(places[1], values[0])
    if name == "movbe" or (name == "bswap" and len(places[0]) > 2):  # else its result is undefined
        return copied(places[0], values[-1][::-1])
    if name == "xlatb":
        return copied(cells("rax", 1), cells(LOAD, 1))
    if name.startswith("cmov"):
        return _either(places[0], values[0], values[1])
    if name == "cmpxchg":
        expected = cells("rax", len(values[0]))
        return _either(expected, values[0], expected) | _either(places[0], values[0], values[1])
    if name == "xadd":
        return copied(places[1], values[0]) | carried(places[0], *values)
    return None


def _zero_extended(rules: Rules, name: str, decoded: Decoded) -> Rules:
    return rules | copied(cells(name, 4, 4), ()) if len(rules) == 4 and decoded.word == 8 else rules


def _either(targets: list[Cell], failing: list[Cell], holding: list[Cell]) -> Rules:
    return {
        target: Rule(How.EITHER, (one, other)) for target, one, other in zip(targets, failing, holding, strict=True)
    }


def _arithmetic(decoded: Decoded) -> Rules | None:
    name, values, raw = decoded.name, decoded.values, decoded.raw
    if not values:
        return None
    targets, carry = decoded.places[0], [Cell(FLAGS, CARRY)] * (name in ("adc", "sbb"))
    if name == "lea":
        return _address(decoded)
    if name in ("xor", "sub", "sbb") and values[0] == values[1]:
        flags = dict.fromkeys(flag_cells(raw.rflags_written), computed(carry))
        return flags | (dict.fromkeys(targets, computed(carry)) if carry else copied(targets, ()))
    if name in ("and", "or", "xor", "not", "andn"):
        operands = values[name == "andn" :]
        return {target: bitwise(name, [each[at] for each in operands]) for at, target in enumerate(targets)}
    if name in _SUMS or (name == "imul" and len(values) > 1):
        return carried(targets, *values[len(values) == 3 :], carry=carry)
    if decoded.immediate is None:
        return None
    count, size = decoded.immediate & (63 if len(targets) == 8 else 31), len(targets)
    if name in _SHIFTS:
        return shifted(_SHIFTS[name], targets, values[-2], count)
    if name in ("shld", "shrd") and count <= 8 * size:
        pair, by = (values[1] + values[0], 8 * size - count) if name == "shld" else (values[0] + values[1], count)
        return shifted("shr", targets, pair, by)
    return None


def _address(decoded: Decoded) -> Rules:
    raw, targets = decoded.raw, decoded.places[0]
    parts = [list(each) for each in map(register_cells, (raw.memory_base, raw.memory_index)) if each]
    if not parts:
        is_known = not raw.is_ip_rel_memory_operand
        return copied(targets, constant(raw.memory_displacement, 8)) if is_known else carried(targets)
    return carried(targets, *parts) if raw.memory_displacement or raw.memory_index else copied(targets, parts[0])
