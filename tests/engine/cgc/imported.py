"""A recording's trace as other tracers would have written it, with a binary made of the code that ran."""

import re
import struct


def in_tenets_format(trace: str) -> str:
    lines = (line for line in trace.splitlines(keepends=True) if "end=" not in line)
    return re.sub(r",op=\w+|[er]flags=\w+,", "", "".join(lines))


def code_of(trace: str) -> tuple[int, bytes]:
    """The page on which the code starts, and the bytes from there on."""
    ran = {int(address, 16): bytes.fromhex(code) for address, code in re.findall(r"ip=(\w+),op=(\w+)", trace)}
    start = min(ran) & ~0xFFF
    code = bytearray(b"\x90" * (max(ran) + 16 - start))
    for address, own in ran.items():
        code[address - start : address - start + len(own)] = own
    return start, bytes(code)


def elf(trace: str, slide: int = 0, machine: int = 62) -> bytes:
    start, code = code_of(trace)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQI6H", 3, machine, 1, 0, 64, 0, 0, 64, 56, 1, 64, 0, 0
    )
    segment = struct.pack("<II6Q", 1, 5, 120, start - slide, 0, len(code), len(code), 1)
    return header + segment + code


def pe(trace: str, base: int) -> bytes:
    code = code_of(trace)[1]
    optional = struct.pack("<H14xI4xQII", 0x20B, 0x1000, base, 0x1000, 0x200).ljust(56, b"\0")
    optional += struct.pack("<II", 0x10000, 0x200)
    header = (
        b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xHH", 64, b"PE", 0x8664, 1, 240, 2) + optional.ljust(240, b"\0")
    )
    section = struct.pack("<8s4I12xI", b".text", len(code), 0x1000, len(code), 0x200, 0x60000020)
    return (header + section).ljust(0x200, b"\0") + code
