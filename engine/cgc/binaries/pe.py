"""Windows binaries. Their functions are those of the exception table, named by the exports."""

from __future__ import annotations

import pefile

from elench.engine.cgc.binaries.images import Image, Segment

_BITS = {0x14C: 32, 0x8664: 64}
_TABLES = [pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{each}"] for each in ("EXPORT", "EXCEPTION")]


def parsed(path: str, content: bytes) -> Image | None:
    file = pefile.PE(data=content, fast_load=True)
    if not (bits := _BITS.get(file.FILE_HEADER.Machine)):
        return None
    file.parse_data_directories(_TABLES)
    base, entry = file.OPTIONAL_HEADER.ImageBase, file.OPTIONAL_HEADER.AddressOfEntryPoint
    runnable = (each for each in file.sections if each.IMAGE_SCN_MEM_EXECUTE)
    segments = [Segment(base + each.VirtualAddress, each.PointerToRawData, each.get_data()) for each in runnable]
    exports = file.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(file, "DIRECTORY_ENTRY_EXPORT") else ()
    names = {entry: "entry"} | {each.address: each.name.decode(errors="replace") for each in exports if each.name}
    ends = {start: start + 1 for start in names}
    for each in getattr(file, "DIRECTORY_ENTRY_EXCEPTION", ()):
        if not (each.unwindinfo and each.unwindinfo.UNW_FLAG_CHAININFO):  # else it continues another function
            ends[each.struct.BeginAddress] = each.struct.EndAddress
    functions = {base + start: (names.get(start, ""), base + end) for start, end in ends.items()}
    return Image(path, bits, False, segments, functions)
