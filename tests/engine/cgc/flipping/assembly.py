"""A small assembler on iced-x86's encoder, and random operands for any of its instructions."""

import re
from collections import defaultdict
from functools import cache

import iced_x86 as iced
from iced_x86 import OpKind, Register

from elench.engine.cgc.x86.decoding import first_instruction, names_in

SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "tword": 10, "xword": 16, "yword": 32, "zword": 64}
_IMMEDIATES = {"imm8_const_1": "8", "imm8sex16": "8TO16", "imm8sex32": "8TO32", "imm8sex64": "8TO64"}
_IMMEDIATES |= {"imm32sex64": "32TO64"} | {f"imm{width}": str(width) for width in (8, 16, 32, 64)}
_STRINGS = {"seg_rsi": "MEMORY_SEG_{}SI", "es_rdi": "MEMORY_ES{}DI", "seg_rdi": "MEMORY_SEG_{}DI"}
_IMPLIED = "al", "cl", "ax", "dx", "eax", "rax", "st0", "es", "cs", "ss", "ds", "fs", "gs"
_DRAWN = {"r8": "al cl dl bl ah ch dh bh", "r16": "ax cx dx bx bp", "r32": "eax ecx edx ebx ebp"}
_DRAWN |= {"r64": "rax rcx rdx rbx rbp r9", "mm": "mm0 mm1", "sti": "st0 st1", "k": "k1 k2"}
_DRAWN |= {kind: f"{kind}0 {kind}1 {kind}2" for kind in ("xmm", "ymm", "zmm", "tmm", "bnd")}
_DRAWN |= {"seg": "es ds", "cr": "cr0", "dr": "dr0", "kp1": "k2", "xmmp3": "xmm4", "zmmp3": "zmm4"}


@cache
def forms(bits):
    """The encodings of each mnemonic in this mode, the oldest first."""
    found = defaultdict(list)
    for code in sorted(names_in(iced.Code)):
        form = iced.OpCodeInfo(code)
        is_usual = (
            not form.decoder_option and form.address_size in (0, bits) and form.encoding != iced.EncodingKind.MVEX
        )
        if form.is_instruction and form.is_available_in_mode(bits) and is_usual:
            found[names_in(iced.Mnemonic)[form.mnemonic]].append(form)
    return dict(found)


def kinds_of(form):
    return [names_in(iced.OpCodeOperandKind)[each] for each in form.op_kinds()]


def assembled(text, bits):
    """The code of each instruction in `mov eax, dword [%si+4]; rep movsb`. `%ax` is `eax` or `rax`, by the mode.

    `db e2fe` gives an instruction by its bytes.
    """
    return [_line(each.strip().replace("%", "r" if bits == 64 else "e"), bits) for each in text.split(";") if each]


@cache
def _line(text, bits):
    prefix, name, rest = re.fullmatch(r"(?:(rep|repne|lock) )?(\w+) ?(.*)", text).groups()
    if name == "db":
        return bytes.fromhex(rest)
    for form in sorted(forms(bits)[name], key=lambda each: each.operand_size == 16):
        if code := encoded(form, rest.split(", ") if rest else [], bits, prefix):
            return code
    raise ValueError(f"{text} has no encoding in {bits} bits")


def encoded(form, operands, bits, prefix=None):
    """None if the operands do not fit. Those of a string instruction are left out."""
    made, left, size = iced.Instruction(), list(operands), None
    made.code = form.code
    made.has_rep_prefix, made.has_repne_prefix, made.has_lock_prefix = (prefix == e for e in ("rep", "repne", "lock"))
    kinds = kinds_of(form)
    is_string = not _STRINGS.keys().isdisjoint(kinds)
    try:
        for at, kind in enumerate(kinds):
            if kind in _STRINGS:
                made.set_op_kind(at, getattr(OpKind, _STRINGS[kind].format("R" if bits == 64 else "E")))
            else:
                size = _set(made, at, kind, kind if is_string and kind in _IMPLIED else left.pop(0)) or size
        encoder = iced.Encoder(bits)
        encoder.encode(made, 0)
    except (ValueError, IndexError, KeyError, OverflowError):
        return None
    code = encoder.take_buffer()
    back = first_instruction(code, bits)
    fits = back is not None and not left and size in (None, iced.MemorySizeExt.size(back.memory_size))
    return code if fits else None


def _set(made, at, kind, operand):
    """Returns the size that an operand in memory asks for."""
    operand, *marks = operand.replace("}", "").split("{")
    for mark in marks:
        if mark[0] == "k":
            made.op_mask = getattr(Register, mark.upper())
        made.zeroing_masking |= mark == "z"
        made.is_broadcast |= mark == "all"
    if found := re.fullmatch(r"(?:(\w+) )?\[(.*)\]", operand):
        made.set_op_kind(at, OpKind.MEMORY)
        for term in found[2].split("+"):
            name, _, scale = term.upper().partition("*")
            if not name[0].isalpha():
                made.memory_displacement, made.memory_displ_size = int(term, 0) % (1 << 64), 1
            elif scale or made.memory_base:
                made.memory_index, made.memory_index_scale = getattr(Register, name), int(scale or 1)
            else:
                made.memory_base = getattr(Register, name)
        if not made.memory_base:
            made.memory_displ_size = 4
        return SIZES.get(found[1])
    if operand[0].isalpha():
        made.set_op_kind(at, OpKind.REGISTER)
        made.set_op_register(at, getattr(Register, operand.upper()))
        return None
    width, value = _IMMEDIATES[kind], int(operand, 0)
    stored = int(width.partition("TO")[0])
    if not -(1 << stored - 1) <= value < 1 << stored - ("TO" in width):
        raise ValueError(operand)
    is_second = at == 1 and made.op0_kind == OpKind.IMMEDIATE16
    made.set_op_kind(at, OpKind.IMMEDIATE8_2ND if is_second else getattr(OpKind, f"IMMEDIATE{width}"))
    made.set_immediate_i64(at, value)
    return None


def drawn(form, bits, random, memory):
    """The instruction with random registers and immediates, or None if it has an operand of another kind."""
    operands, kinds = [], kinds_of(form)
    for kind in kinds:
        family = kind.split("_")[0]
        if kind in _STRINGS or (kind in _IMPLIED and not _STRINGS.keys().isdisjoint(kinds)):
            continue
        if kind.startswith("mem_vsib"):
            operands.append(f"[esi+{kind[-1]}mm5*4]")
        elif kind in ("mem", "mem_mib", "mem_mpx", "sibmem") or (kind.endswith("or_mem") and random.random() < 0.35):
            operands.append(memory)
        elif kind in _IMMEDIATES:
            operands.append(str(_immediate(kind, random)))
        elif kind in _IMPLIED or family in _DRAWN:
            operands.append(kind if kind in _IMPLIED else random.choice(_DRAWN[family].split()))
        else:
            return None
    if form.can_use_op_mask_register and (form.require_op_mask_register or random.random() < 0.5):
        operands[0] += "{k1}"
    return encoded(form, operands, bits)


def _immediate(kind, random):
    if kind == "imm8_const_1":
        return 1
    width = int(_IMMEDIATES[kind].partition("TO")[0])
    telling = bytes(random.choice((0, 0xFF, random.randrange(256))) for _ in range(width // 8))
    signed = int.from_bytes(telling, signed=True)
    return random.choice((signed, signed, random.randrange(-128, 128), random.randrange(18), 8 * random.randrange(9)))
