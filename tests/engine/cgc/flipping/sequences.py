"""Random sequences of the instructions that gcc and clang emit and that glibc uses."""

import re
from collections import defaultdict
from functools import cache

import iced_x86 as iced

from elench.engine.cgc.x86.decoding import WRITES, first_instruction, names_in
from tests.engine.cgc.flipping.assembly import assembled, drawn, forms, kinds_of
from tests.engine.cgc.flipping.programs import AREA, CHOICE, SOURCE, TARGET

_SEGMENTS = {"seg_reg", "es", "cs", "ss", "ds", "fs", "gs"}
_CONDITION = "(n?[eops]|[abgl]e?)"
# Each family is a pattern of mnemonics, or of the processor features that its instructions need.
_BY_NAME = {
    "general": "mov([sz]x|sxd|be|nti)?|lea|xchg|bswap|cbw|cwde?|cdqe?|cqo|push|pop|add|sub|inc|dec|neg|not|and|x?or"
    "|i?mul|i?div|sh[lr]d?|sar|ro[lr]|bs[fr]|popcnt|xadd|crc32",
    "flags": f"cmp|test|adc|sbb|rc[lr]|bt[crs]?|[ls]ahf|stc|clc|cmc|pushf[dq]|cmpxchg|(set|cmov){_CONDITION}",
    "strings": "(movs|stos|lods|scas|cmps)[bwdq]",
}
_BY_FEATURE = {
    "bits": "bmi[12]|lzcnt|adx|cx8|cmpxchg16b",  # unicorn lacks some of these, and gets others wrong
    "x87": "fpu(287|387)?",
    "mmx": "mmx",
    "sse": "sse[23]?|ssse3|sse4_[12]|aes|pclmulqdq",
    "avx": "avx2?|fma|f16c",
}
# These change how later instructions work, or reach where a vector says. They have cases of their own.
_APART = re.compile(r"v?(ldmxcsr|maskmov(q|dqu)|p?gather.*)|fldcw|fldenv|frstor|fn?(save|stenv)|fn?(dis|en)i|f.*setpm")


@cache
def family(name, bits):
    """The forms of each mnemonic in a family."""

    pattern = re.compile(_BY_NAME.get(name) or _BY_FEATURE[name])
    found = defaultdict(list)
    for mnemonic, features, form in _usual(bits):
        if name in _BY_NAME:
            belongs = pattern.fullmatch(mnemonic) and "sse2" not in features * (name == "strings")
        else:
            belongs = any(map(pattern.fullmatch, features)) and (name == "avx" or "avx" not in features)
        if belongs:
            found[mnemonic].append(form)
    return dict(found)


@cache
def _usual(bits):
    found, blank = [], iced.Instruction()
    for mnemonic, own in forms(bits).items():
        for form in () if _APART.fullmatch(mnemonic) else own:
            has_segment = not _SEGMENTS.isdisjoint(kinds_of(form))
            if form.encoding <= iced.EncodingKind.VEX and not (form.fwait or form.is_privileged or has_segment):
                blank.code = form.code
                found.append((mnemonic, [names_in(iced.CpuidFeature)[each] for each in blank.cpuid_features()], form))
    return found


def sequence(families, bits, random, length):
    body = []
    while len(body) < length:
        choices = family(random.choice(families), bits)
        body += snippet(random.choice(choices[random.choice(list(choices))]), bits, random)
    return body


def snippet(form, bits, random):
    """One instruction, between those that keep its addresses in the area. Empty if it cannot be made.

    Input may choose where it loads from, but not where it stores: a store that did not happen leaves no trail.
    """
    name, offset = names_in(iced.Mnemonic)[form.mnemonic], random.choice((0, 0, 0, 32, 32, 1, 6))
    pointer = "r" if bits == 64 else "e"
    places = f"[{pointer}si+{offset}]", f"[{pointer}di+{offset}]", f"[{AREA + TARGET}]", f"[{pointer}sp+{offset}]"
    memory = random.choice(places)
    if name == "lea":
        memory = random.choice(("[%ax]", "[%cx+5]", "[%dx+%bx*4+300]", "[%ax*8]", "[%bp+%ax]", "[eax+ecx]", "[77]"))
    if not (code := drawn(form, bits, random, memory.replace("%", pointer))):
        return []
    raw, before, after = first_instruction(code, bits), "", ""
    stores = any(each.access in WRITES for each in iced.InstructionInfoFactory().info(raw).used_memory())
    if raw.is_string_instruction and random.random() < 0.7:
        is_scan = name.startswith(("scas", "cmps"))
        code = (random.choice((b"\xf2", b"\xf3")) if is_scan else b"\xf3") + code
        before = f"mov ecx, {random.randrange(4)}" if stores else "and ecx, 3"
        after = "" if stores else f"lea %dx, [%si+%di]; mov esi, {AREA + SOURCE}; mov edi, {AREA + TARGET}"
        if random.random() < 0.25:
            before, after = f"{before}; std", f"cld;{after}"
    elif name.startswith("bt") and raw.op0_kind == iced.OpKind.MEMORY and raw.op1_kind == iced.OpKind.REGISTER:
        before = f"and {names_in(iced.Register)[raw.op1_register]}, {15 if stores else 127}"
    elif name in ("div", "idiv") and random.random() < 0.8:
        before = "mov edx, 0; mov ah, 0"
    elif name.startswith("pcmpestr"):
        before = "and eax, 31; and edx, 31"  # unicorn crashes on some wild lengths
    elif memory == places[0] and not stores and random.random() < 0.3:
        before = f"movzx esi, byte [{AREA + CHOICE}]; and esi, 32; add esi, {AREA + SOURCE}"
        after = f"mov esi, {AREA + SOURCE}"
    if name.startswith("bt"):
        after = f"adc edx, 0;{after}"  # unicorn makes up the undefined flags from bytes that are no operand
    return [*assembled(before, bits), code, *assembled(after, bits)]
