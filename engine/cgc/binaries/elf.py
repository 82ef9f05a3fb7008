"""Linux binaries: functions from the symbols, the PLT and the unwinding table, and lines from DWARF."""

from __future__ import annotations

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import pairwise
from typing import Any

import iced_x86 as iced
from elftools.elf.elffile import ELFFile

from elench.engine.cgc.binaries.images import Image, Segment

_BITS = {("EM_386", 32): 32, ("EM_X86_64", 64): 64}
_EXECUTE = 1
_INDIRECT = "STT_LOOS"  # GNU's indirect function, whose symbol is at the code that picks it
_SLOTS = 6, 7  # GLOB_DAT and JUMP_SLOT, in both modes
_PICKED = {32: 42, 64: 37}  # IRELATIVE
_SORTED_TABLE = b"\x01\x1b\x03\x3b"  # the version and the encodings that linkers give `.eh_frame_hdr`


def parsed(path: str, content: bytes) -> Image | None:
    file: Any = ELFFile(BytesIO(content))
    if not (bits := _BITS.get((file["e_machine"], file.elfclass))):
        return None
    loaded = (each for each in file.iter_segments("PT_LOAD") if each["p_flags"] & _EXECUTE)
    segments = [Segment(each["p_vaddr"], each["p_offset"], each.data()) for each in loaded]
    image = Image(path, bits, True, segments, {}, lines_at=partial(_lines, file))
    sections = list(file.iter_sections())
    named, indirect = _symbols(sections)
    image.slots = dict(_slots(file, sections, indirect, bits))
    found = dict.fromkeys(_unwound(file), ("", 0)) | named | dict(_stubs(sections, image))
    for address, _, code in segments:
        starts = sorted(each for each in found if 0 <= each - address < len(code))
        for start, limit in pairwise([*starts, address + len(code)]):
            name, size = found[start]
            image.functions[start] = name, min(limit, start + size) if size else limit
    return image


def _symbols(sections: Sequence[Any]) -> tuple[dict[int, tuple[str, int]], dict[int, str]]:
    """The name and the size of each function, and the names of the indirect ones. Of aliases, the plainest counts."""
    tables = (each for each in sections if each["sh_type"] in ("SHT_SYMTAB", "SHT_DYNSYM"))
    symbols = [
        each for table in tables for each in table.iter_symbols() if each.name and each["st_shndx"] != "SHN_UNDEF"
    ]
    symbols.sort(key=lambda each: (each.name.startswith("_"), len(each.name), each.name), reverse=True)
    named, indirect = {}, {}
    for each in symbols:
        name, kind = "_".join(each.name.partition("@")[0].split()), each["st_info"]["type"]
        if kind == _INDIRECT:
            indirect[each["st_value"]] = name
        if kind in ("STT_FUNC", _INDIRECT):
            named[each["st_value"]] = name + "@resolver" * (kind == _INDIRECT), each["st_size"]
    return named, indirect


def _slots(file: Any, sections: Sequence[Any], indirect: dict[int, str], bits: int) -> Iterator[tuple[int, str]]:
    for section in (each for each in sections if each["sh_type"] in ("SHT_REL", "SHT_RELA")):
        for each in section.iter_relocations():
            if each["r_info_type"] in _SLOTS and each["r_info_sym"]:
                yield each["r_offset"], sections[section["sh_link"]].get_symbol(each["r_info_sym"]).name
            elif each["r_info_type"] == _PICKED[bits]:
                if name := indirect.get(each["r_addend"] if each.is_RELA() else _word_at(file, each["r_offset"])):
                    yield each["r_offset"], name


def _word_at(file: Any, address: int) -> int:
    file.stream.seek(next(file.address_offsets(address), 0))
    return int.from_bytes(file.stream.read(4), "little")


def _stubs(sections: Sequence[Any], image: Image) -> Iterator[tuple[int, tuple[str, int]]]:
    """The PLT's entries, each named after the slot through which it jumps."""
    tables = {each.name: each["sh_addr"] for each in sections}
    for section in (each for each in sections if each.name.startswith(".plt")):
        marked = 0
        for each in iced.Decoder(image.bits, section.data(), ip=section["sh_addr"]):
            if each.flow_control == iced.FlowControl.INDIRECT_BRANCH:
                base = tables.get(".got.plt", tables.get(".got", 0)) * (each.memory_base == iced.Register.EBX)
                if name := image.slots.get(base + each.memory_displacement & (1 << image.bits) - 1):
                    yield marked or each.ip, (f"{name}@plt", 0)
            marked = each.ip * (each.mnemonic in (iced.Mnemonic.ENDBR32, iced.Mnemonic.ENDBR64))


def _unwound(file: Any) -> list[int]:
    """The functions that can be unwound, which even a stripped binary lists."""
    for segment in file.iter_segments("PT_GNU_EH_FRAME"):
        if (table := segment.data()).startswith(_SORTED_TABLE):
            count = struct.unpack_from("<I", table, 8)[0]
            return [segment["p_vaddr"] + start for start, _ in struct.iter_unpack("<ii", table[12 : 12 + 8 * count])]
    return []


def _lines(file: Any, addresses: Sequence[int]) -> dict[int, str]:
    lines: dict[int, str] = {}
    if addresses and file.has_dwarf_info(strict=True):
        with suppress(Exception):  # lines are a help, and the parser raises all kinds on what it does not know
            for start, end, line in _rows(file.get_dwarf_info(follow_links=False), addresses):
                lines |= dict.fromkeys(addresses[bisect_left(addresses, start) : bisect_left(addresses, end)], line)
    return lines


def _rows(dwarf: Any, addresses: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    """The stretches of code of each line, in the units that the addresses may be in."""
    ranges = dwarf.get_aranges()
    entries = ranges.entries if ranges else ()
    idle = {each.info_offset for each in entries}
    for each in entries:
        if bisect_left(addresses, each.begin_addr) < bisect_left(addresses, each.begin_addr + each.length):
            idle.discard(each.info_offset)
    for unit in dwarf.iter_CUs():
        if unit.cu_offset not in idle and (program := dwarf.line_program_for_CU(unit)):
            names = [each.name.decode(errors="replace") for each in program["file_entry"]]
            states = (each.state for each in program.get_entries() if each.state)
            for state, following in pairwise(states):
                if not state.end_sequence and state.line:
                    yield (
                        state.address,
                        following.address,
                        f"{names[state.file - (program['version'] < 5)]}:{state.line}",
                    )
