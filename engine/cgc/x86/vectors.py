"""Rules for MMX, SSE and AVX. Moves and shuffles keep each byte apart, and arithmetic keeps each element apart.

Most instructions come in a form of two operands, whose first is also read, and one of three. Either way, the last two
operands that are not an immediate are the `first` and `second` sources.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

from elench.engine.cgc.x86.cells import (
    CONSTANT,
    LOAD,
    SIZES,
    STORE,
    Cell,
    How,
    Rule,
    Rules,
    carried,
    cells,
    computed,
    constant,
    copied,
    shifted,
    signed,
)
from elench.engine.cgc.x86.decoding import Decoded, register_cells

_LANE = 16
_ELEMENTS = {"b": 1, "w": 2, "d": 4, "q": 8, "dq": 16, "ps": 4, "pd": 8, "ss": 4, "sd": 8}
_SAVED_LOW, _SAVED_HIGH = 160, 576  # where `xsave` puts xmm0 and the upper half of ymm0
_WHOLE_MOVE = re.compile(r"mov(?:[au]p[sd]|dq[au]\d*|nt(?:q|dq|dqa|ps|pd))|lddqu")
_BITWISE = re.compile(r"p(?:andn?|x?or|ternlog)[dq]?|(?:andn?|x?or)p[sd]")
_WRAPPING = re.compile(r"p(?:add|sub|mull)([bwdq])")
_ELEMENTWISE = re.compile(
    r"p(?:(?:add|sub)u?s|cmpeq|cmpgt|m(?:in|ax)[us]|avg|sign|mulhu?|s(?:ll|rl|ra)v)([bwdq])"
    r"|(?:add|sub|mul|div|min|max|cmp)(p[sd])"
)
_SCALAR = re.compile(
    r"(?:(?P<binary>add|sub|mul|div|min|max|cmp)|sqrt|rsqrt|rcp|round|cvt(?P<source>s[sdi])2)(?P<result>s[sd])"
)
_CANCELLING = re.compile(r"p?(?:xor|andn)(?:p?[sdq])?|psub[bwdq]|pcmp(eq|gt)[bwdq]")


def vector_rules(decoded: Decoded) -> Rules | None:
    name = decoded.name.removeprefix("v")
    if name.startswith(("xsave", "fxsave", "xrstor", "fxrstor")):
        return _saved(name, 16 if decoded.word == 8 else 8)
    operands = decoded.values[: -1 if decoded.immediate is not None else None]
    if found := re.fullmatch(r"kmov([bwdq])", name):
        return copied(decoded.places[0], operands[1][: _ELEMENTS[found[1]]])
    is_vector = any(each and each[0].name.startswith(("v", "mm")) for each in operands)
    if not is_vector or not all(operands) or decoded.places[0][0].name[0] == "k":
        return None
    targets = decoded.places[0]
    if decoded.raw.is_broadcast:
        operands[-1] = operands[-1] * (len(targets) // len(operands[-1]))
    first, second = operands[max(0, len(operands) - 2)], operands[-1]
    immediate = (decoded.immediate or 0) & 0xFF
    sources = _moved(name, targets, operands) or _placed(name, len(targets), first, second, immediate)
    sources = sources or _shuffled(name, len(targets), first, second, immediate)
    rules = copied(targets, sources) if sources else _calculated(name, targets, operands, decoded.immediate)
    return _masked(rules, decoded) if rules and decoded.raw.op_mask else rules


def _split(whole: list[Cell], size: int) -> list[list[Cell]]:
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def _joined(parts: Iterable[list[Cell]]) -> list[Cell]:
    return list(chain.from_iterable(parts))


def _saved(name: str, count: int) -> Rules:
    rules: Rules = {}
    for half, start in enumerate((_SAVED_LOW,) if name[0] == "f" else (_SAVED_LOW, _SAVED_HIGH)):
        held = _joined(cells(f"v{number}", _LANE, half * _LANE) for number in range(count))
        is_saving = "save" in name
        area = cells(STORE if is_saving else LOAD, len(held), start)
        rules |= copied(area, held) if is_saving else copied(held, area)
    if "rstor" in name:
        upper = _LANE if name[0] == "f" else SIZES["v0"]
        restored = (cell for number in range(count if name[0] == "f" else 32) for cell in cells(f"v{number}", upper))
        masks = (cell for number in range(8 * (name[0] == "x")) for cell in cells(f"k{number}", 8))
        rules = dict.fromkeys(chain(restored, masks), Rule(How.OPAQUE)) | rules
    return rules


def _moved(name: str, targets: list[Cell], operands: list[list[Cell]]) -> list[Cell] | None:
    """The sources of a move, in order. Zeros follow them."""
    first, second = operands[max(0, len(operands) - 2)], operands[-1]
    is_store, is_load = targets[0].name == STORE, second[0].name == LOAD
    if _WHOLE_MOVE.fullmatch(name):
        return second
    if name in ("movd", "movq", "movq2dq", "movdq2q"):
        return second[: 4 if name == "movd" else 8]
    if name in ("movss", "movsd"):
        size = _ELEMENTS[name[-2:]]
        return second[:size] if is_store or is_load else second[:size] + first[size:]
    if name in ("movlps", "movlpd"):
        return second[:8] + first[8:]
    if name in ("movhps", "movhpd", "movlhps"):
        return second[8:] if is_store else first[:8] + second[:8]
    if name == "movhlps":
        return second[8:] + first[8:]
    if name in ("movddup", "movsldup", "movshdup"):
        return _joined(each * 2 for each in _split(second, 8 if name == "movddup" else 4)[name == "movshdup" :: 2])
    if found := re.fullmatch(r"p?broadcast(?:([bwdq]|s[sd])|[if]128|[if](?:32|64)x[248])", name):
        element = second[: _ELEMENTS[found[1]]] if found[1] else second[: 8 if name.endswith("32x2") else None]
        return element * len(targets)
    if found := re.fullmatch(r"pmovzx([bwd])([wdq])", name):
        narrow, wide = _ELEMENTS[found[1]], _ELEMENTS[found[2]]
        return _joined(each + constant(0, wide - narrow) for each in _split(second, narrow))
    return None


def _placed(name: str, size: int, first: list[Cell], second: list[Cell], immediate: int) -> list[Cell] | None:
    """The sources of an insertion, an extraction or a blend."""
    if found := re.fullmatch(r"pinsr([bwdq])|insert[if](?:128|(?:32|64)x[248])", name):
        element = _ELEMENTS[found[1]] if found[1] else len(second)
        parts = _split(first, element)
        parts[immediate % len(parts)] = second[:element]
        return _joined(parts)
    if name == "insertps":
        parts = _split(first, 4)
        parts[immediate >> 4 & 3] = second if second[0].name == LOAD else _split(second, 4)[immediate >> 6]
        return _joined(constant(0, 4) if immediate >> at & 1 else each for at, each in enumerate(parts))
    if found := re.fullmatch(r"pextr([bwdq])|extract(ps)|extract[if](?:128|(?:32|64)x[248])", name):
        parts = _split(second, _ELEMENTS.get(found[1] or found[2], size))
        return parts[immediate % len(parts)]
    if found := re.fullmatch(r"pblend([wd])|blend(p[sd])", name):
        pairs = zip(*(_split(each, _ELEMENTS[found[1] or found[2]]) for each in (first, second)), strict=True)
        return _joined(pair[immediate >> at % 8 & 1] for at, pair in enumerate(pairs))
    if name in ("perm2i128", "perm2f128"):
        halves = _split(first + second, _LANE)
        return _joined(constant(0, _LANE) if each & 8 else halves[each & 3] for each in (immediate, immediate >> 4))
    return None


def _shuffled(name: str, size: int, first: list[Cell], second: list[Cell], immediate: int) -> list[Cell] | None:
    """The sources of a shuffle by an immediate, which works within each lane."""
    lane, picks = min(size, _LANE), [immediate >> shift & 3 for shift in (0, 2, 4, 6)]
    lanes = list(zip(_split(first, lane), _split(second, lane), strict=False))

    def picked(whole: list[Cell], element: int, wanted: list[int]) -> list[Cell]:
        return _joined(_split(whole, element)[each] for each in wanted)

    if found := re.fullmatch(r"p?unpck([lh])(?:(p[sd])|([bwdq])(?:w|d|q|dq))", name):
        element, half = _ELEMENTS[found[2] or found[3]], lane // 2 * (found[1] == "h")
        halves = ((_split(each[half : half + lane // 2], element) for each in pair) for pair in lanes)
        return _joined(one + other for pair in halves for one, other in zip(*pair, strict=True))
    if name in ("pshufd", "pshufw"):
        return _joined(picked(each, lane // 4, picks) for _, each in lanes)
    if name == "pshuflw":
        return _joined(picked(each, 2, picks) + each[8:] for _, each in lanes)
    if name == "pshufhw":
        return _joined(each[:8] + picked(each[8:], 2, picks) for _, each in lanes)
    if name == "shufps":
        return _joined(picked(one, 4, picks[:2]) + picked(other, 4, picks[2:]) for one, other in lanes)
    if name == "shufpd":
        sides = (each for pair in lanes for each in pair)
        return _joined(picked(each, 8, [immediate >> at & 1]) for at, each in enumerate(sides))
    zeros = constant(0, 256 + lane)
    if name == "palignr":
        return _joined((other + one + zeros)[immediate : immediate + lane] for one, other in lanes)
    if name == "psrldq":
        return _joined((each + zeros)[immediate : immediate + lane] for _, each in lanes)
    if name == "pslldq":
        return _joined((zeros[:immediate] + each)[:lane] for _, each in lanes)
    return None


def _calculated(name: str, targets: list[Cell], operands: list[list[Cell]], immediate: int | None) -> Rules | None:
    first, second = operands[max(0, len(operands) - 2)], operands[-1]

    def by_element(size: int, *wholes: list[Cell]) -> Iterable[tuple[list[Cell], ...]]:
        return zip(*(_split(each, size) for each in (targets, *wholes)), strict=False)

    def whole_elements(size: int, *wholes: list[Cell]) -> Rules:
        return {cell: computed(chain(*parts)) for place, *parts in by_element(size, *wholes) for cell in place}

    def united(each: Iterable[Rules]) -> Rules:
        return {cell: rule for rules in each for cell, rule in rules.items()}

    if first == second and (found := _CANCELLING.fullmatch(name)):
        return copied(targets, constant(-(found[1] == "eq"), len(targets)))
    if _BITWISE.fullmatch(name):
        return whole_elements(1, *(operands if "ternlog" in name else (first, second)))
    if found := _WRAPPING.fullmatch(name):
        return united(carried(*each) for each in by_element(_ELEMENTS[found[1]], first, second))
    if found := _ELEMENTWISE.fullmatch(name):
        return whole_elements(_ELEMENTS[found[1] or found[2]], first, second)
    if immediate is not None and (found := re.fullmatch(r"ps(ll|rl|ra)([wdq])", name)):
        way, count = {"ll": "shl", "rl": "shr", "ra": "sar"}[found[1]], immediate & 0xFF
        return united(shifted(way, place, own, count) for place, own in by_element(_ELEMENTS[found[2]], second))
    if immediate is not None and name in ("permq", "permpd"):
        picks = [immediate >> shift & 3 for shift in (0, 2, 4, 6)]
        return copied(targets, _joined(_split(half, 8)[each] for half in _split(second, 32) for each in picks))
    if immediate is not None and name == "permilps":
        return copied(targets, _shuffled("pshufd", len(targets), second, second, immediate) or ())
    if immediate is not None and name == "permilpd":
        return copied(targets, _shuffled("shufpd", len(targets), second, second, immediate) or ())
    if found := _SCALAR.fullmatch(name):
        size = _ELEMENTS[found["result"]]
        read = second[: _ELEMENTS.get(found["source"] or found["result"])] + first[:size] * bool(found["binary"])
        return copied(targets, first) | dict.fromkeys(targets[:size], computed(read))
    if found := re.fullmatch(r"cvtt?(s[sd])2si", name):
        return dict.fromkeys(targets, computed(second[: _ELEMENTS[found[1]]]))
    if found := re.fullmatch(r"p?blendv(b|p[sd])", name):
        *choices, mask = operands[1:] if len(operands) == 4 else (*operands, cells("v0", _LANE))
        return _chosen(targets, choices, mask, _ELEMENTS[found[1]])
    if found := re.fullmatch(r"pmaskmov([dq])|maskmov(p[sd])", name):
        old = [cells(LOAD, len(targets))] * (targets[0].name == STORE)
        return _chosen(targets, [second, *old], first, _ELEMENTS[found[1] or found[2]])
    if found := re.fullmatch(r"pmovsx([bwd])([wdq])", name):
        return united(map(signed, _split(targets, _ELEMENTS[found[2]]), _split(second, _ELEMENTS[found[1]])))
    if found := re.fullmatch(r"pack[su]s([wd])[bw]", name):
        wide, lane = _ELEMENTS[found[1]], min(len(targets), _LANE)
        packed = _split(_joined(one + other for _, one, other in by_element(lane, first, second)), wide)
        return {cell: computed(packed[at // (wide // 2)]) for at, cell in enumerate(targets)}
    if name == "pmovmskb":
        return copied(targets, ()) | dict(zip(targets, map(computed, _split(second, 8)), strict=False))
    if name == "pshufb":
        lanes = by_element(min(len(targets), _LANE), first, second)
        picks_of = ((zip(place, controls, strict=True), data) for place, data, controls in lanes)
        return {cell: Rule(How.PICKED, (control, *data)) for pairs, data in picks_of for cell, control in pairs}
    return None


def _chosen(targets: list[Cell], choices: list[list[Cell]], mask: list[Cell], element: int) -> Rules:
    """The rules of a choice by the sign of each element of a vector."""
    signs = (mask[at | element - 1] for at in range(len(targets)))
    return {target: computed(sources) for target, *sources in zip(targets, *choices, signs, strict=False)}


def _masked(rules: Rules, decoded: Decoded) -> Rules:
    """The rules under a mask register, whose value no trace has."""

    def masked(cell: Cell, rule: Rule) -> Rule:
        old = Cell(LOAD, cell.at) if cell.name == STORE else Cell(CONSTANT, 0) if decoded.raw.zeroing_masking else cell
        if rule.how == How.COPY:
            return Rule(How.EITHER, (old, *rule.sources))
        return computed([old, *rule.sources, *register_cells(decoded.raw.op_mask)])

    return {cell: masked(cell, rule) for cell, rule in rules.items()}
