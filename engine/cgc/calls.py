"""System-call logs of DECREE and Linux, joined from their parts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from elench.engine.cgc.markup import as_address, number, records, text_of, unknown_elements
from elench.engine.source import Notice

MAPPED_FILE, COMMAND_LINE = "mmap (file)", "execve (arguments)"  # what those calls also bring
INPUTS = (
    "receive",
    "read",
    "pread64",
    "readv",
    "preadv",
    "preadv2",
    "recv",
    "recvfrom",
    "recvmsg",
    "recvmmsg",
    MAPPED_FILE,
)
OUTPUTS = "transmit", "write", "pwrite64", "writev", "pwritev", "pwritev2", "send", "sendto", "sendmsg", "sendmmsg"
ALLOCATIONS, RELEASES = ("allocate", "mmap", "brk"), ("deallocate", "munmap")
# The children that hold a call's address, its size, its bytes, and the pointer through which it gives a result.
FIELDS = {
    "transmit": ("buf", "num_bytes", "write_data", "tx_bytes"),
    "receive": ("buf", "num_bytes", "read_data", "rx_bytes"),
    "random": ("buf", "num_bytes", "write_data", ""),  # its logged pointer is taken from the wrong register
    "allocate": ("addr_data", "length", "", "addr"),
    "deallocate": ("addr", "length", "", ""),
    "fdwait": ("", "", "", ""),
    "read": ("buf", "num_bytes", "read_data", ""),
    "write": ("buf", "num_bytes", "write_data", ""),
    "mmap": ("address", "size", "", ""),
    "munmap": ("address", "size", "", ""),
    "bkr": ("size", "", "", ""),
    "accept": ("", "", "", ""),
    "exec_return": ("", "", "", ""),
}
PART = re.compile(r"(?P<stem>.*?)(?:_(?P<run>\d{3})(?:-(?P<part>\d{4,9}))?)?(?:\.xml)?(?:\.gz)?", re.DOTALL | re.I)
_HEX_PAIRS = re.compile(r"(?:[0-9a-fA-F]{2})*+")
_ERRORS = 0xFFFFF000  # Linux returns an error as a number from here up


class Channel(NamedTuple):
    """A source of input. Where a descriptor stands for several files or connections, `turn` numbers them from 1."""

    descriptor: int
    turn: int = 0
    file: str = ""  # its path, if it is a file that the program opened


Place: TypeAlias = tuple[Channel, int]  # of a byte of input: its channel and its offset


class Call(NamedTuple):
    """A system call in the log.

    `data` may be shorter than `size`. `offset` counts the bytes that went the same way on this descriptor before, and
    is None after a gap in the log. In a file, it is the position. `step` is its trap: -1 before the trace, and None if
    it is not placed. `results` are the other bytes that it wrote, each with its address.
    """

    name: str
    cycle: int
    eip: int
    address: int = 0
    size: int = 0
    data: bytes = b""
    results: tuple[tuple[int, bytes], ...] = ()
    descriptor: int | None = None
    offset: int | None = None
    step: int | None = None
    returned: int | None = None
    file: str = ""  # what the descriptor stands for
    turn: int = 0  # as in its channel
    room: int = 0  # bytes that an input was asked for
    size_at: int = 0  # where its size was, if in memory
    moved_from: int = 0  # where its bytes were before

    @property
    def channel(self) -> Channel:
        """DECREE's standard input and output are one connection."""
        descriptor = 0 if self.name == "receive" and self.descriptor == 1 else self.descriptor or 0
        return Channel(descriptor, self.turn, self.file if (descriptor or self.turn) and self.file[:1] == "/" else "")


class Log(NamedTuple):
    """The system calls of a run. `opening` says why memory may hold input at the trace's start, if it may."""

    calls: tuple[Call, ...] = ()
    pid: int | None = None
    notices: tuple[Notice, ...] = ()
    is_whole: bool = False
    opening: str = ""


def read_log(paths: Sequence[str]) -> Log:
    """The system calls of one run, whose parts are the `paths`, in order."""
    calls: list[Call] = []
    notices: list[Notice] = []
    moved: Counter[tuple[bool, Channel]] = Counter()
    pid, expected, has_gap = None, 1, False
    for path in paths:
        named = PART.fullmatch(path)
        part = int(named["part"]) if named and named["part"] else expected
        unknown: list[str] = []
        for element in records(path, ("call_log",), notices):
            if element.tag == "pid":
                pid = number((element.text or "").strip(), 10)
            elif element.tag == "part":
                part = max(part, number((element.text or "").strip(), 10) or 0)
            elif call := _call(element):
                if call.name in INPUTS + OUTPUTS and not has_gap and part == expected:
                    key = call.name in INPUTS, call.channel
                    call = call._replace(offset=moved[key])
                    moved[key] += call.size
                calls.append(call)
            elif element.tag not in ("call_log", "comm"):
                unknown.append(element.tag)
                has_gap |= element.tag in INPUTS
        if part != expected:
            notices.append(Notice("missing-part", f"{path} is part {part} of its log, and part {expected} is missing"))
        notices += unknown_elements(path, unknown)
        has_gap |= any(each.code in ("truncated", "missing-part") for each in notices)
        expected = part + 1
    return Log(tuple(calls), pid, tuple(notices), bool(paths) and not has_gap)


def _call(element: Element) -> Call | None:
    def value(name: str, base: int = 16) -> int | None:
        return number(text_of(element, name), base) if name else 0

    if (fields := FIELDS.get(element.tag)) is None:
        return None
    cycle, address, size = value("cycle"), value(fields[0]), value(fields[1], 16 if fields[1] == "size" else 10)
    if element.tag == "exec_return":
        address, size = value("data") or 0, (value("data_size") or 0) + (value("bss_size") or 0)
    if cycle is None or address is None or size is None or not 0 <= cycle < 1 << 63:
        return None
    address = as_address(address)
    if not 0 <= size < 1 << 31 or (element.tag == "mmap" and _ERRORS <= address < 1 << 32):
        size = 0
    digits = _HEX_PAIRS.match("".join(text_of(element, fields[2]).split()) if fields[2] else "")
    data = bytes.fromhex(digits[0] if digits else "")[:size]
    eip, result_at = (as_address(value(name) or 0) for name in ("eip", fields[3]))
    result = (address if element.tag == "allocate" else size).to_bytes(8, "little")[:4]
    return Call(element.tag, cycle, eip, address, size, data, ((result_at, result),) * bool(result_at), value("fd", 10))
