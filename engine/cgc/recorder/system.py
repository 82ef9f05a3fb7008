"""The log of a tracee's system calls: what each read, sent, mapped or otherwise wrote."""

from __future__ import annotations

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from elench.engine.cgc.calls import COMMAND_LINE, INPUTS, MAPPED_FILE, OUTPUTS
from elench.engine.cgc.linux import I386, name_of
from elench.engine.cgc.manifests import Logged
from elench.engine.cgc.recorder.tracee import Tracee

MOST_BYTES = 32 << 20  # of data in the log; later calls keep only their sizes
_WATCHED = 1024  # bytes from each argument on, in which any other call's results are looked for
_MOST_VECTORS = 1024
_SOCKET_CALLS = {9: "send", 10: "recv", 11: "sendto", 12: "recvfrom", 16: "sendmsg", 17: "recvmsg", 19: "recvmmsg"}
_SOCKET_CALLS |= {20: "sendmmsg"}
_FLAGS_AT = {"recv": 3, "recvfrom": 3, "recvmsg": 2, "recvmmsg": 3}
_PEEK, _ANONYMOUS, _PAGE = 2, 0x20, 4096
_USER = (1 << 57) - 1  # the bits of a program's addresses
_CHANGED = re.compile(rb"[^\0](?:\0{0,7}[^\0])*")


class Request(NamedTuple):
    """A system call on its way in. `held` is the address of its arguments, if they are in memory."""

    name: str
    arguments: Sequence[int]
    word: int
    held: int
    watched: dict[int, bytes]
    position: int | None  # in the file that its first argument stands for


class _Buffer(NamedTuple):
    address: int
    room: int
    size_at: int


class SystemLog:
    def __init__(self, tracee: Tracee) -> None:
        self.calls: list[Logged] = []
        self._tracee, self._kept, self._break = tracee, 0, 0
        self._moved: Counter[tuple[bool, str]] = Counter()

    def request(self, number: int, machine: str, arguments: Sequence[int]) -> Request:
        name, word, held = name_of(number, machine), 4 if machine == I386 else 8, 0
        arguments = [each & (1 << 8 * word) - 1 for each in arguments]
        if name == "socketcall" or (name, machine) == ("mmap", I386):
            name, held = (
                (_SOCKET_CALLS.get(arguments[0], name), arguments[1]) if name != "mmap" else (name, arguments[0])
            )
            arguments = [self._tracee.number(held + 4 * at, 4) for at in range(6)]
        name = name.removesuffix("_time64")
        is_plain = name in ("read", "write", "mmap", "mmap2", "munmap", "mremap", "brk", "getrandom")
        watched = {} if is_plain else {each: self._tracee.read(each, _WATCHED) for each in arguments if each >= _PAGE}
        position = self._position(arguments[0]) if name in INPUTS + OUTPUTS else None
        return Request(name, arguments, word, held, watched, position)

    def note(self, request: Request, step: int, eip: int, returned: int | None) -> None:
        """Log a call. It `returned` a negative number if it failed, and None if it never did."""
        call, given = Logged(request.name, step, eip, returned), request.arguments
        rows = [call]
        if returned is not None and returned >= 0:
            if request.name in INPUTS + OUTPUTS:
                rows = list(self._transfers(request, call, returned))
            elif request.name in ("mmap", "mmap2"):
                rows = list(self._mapped(request, call, returned))
            elif request.name == "munmap":
                rows = [replace(call, address=given[0], size=given[1])]
            elif request.name == "mremap" and returned != given[0]:
                rows = [replace(call, address=returned, size=min(given[1:3]), moved_from=given[0])]
            elif request.name == "getrandom":
                rows = [replace(call, address=given[0], size=returned, data=self._data(given[0], returned))]
            elif request.name == "brk":
                rows = [replace(call, address=self._break, size=max(0, returned - self._break) * bool(self._break))]
                self._break = returned
        elif request.name in INPUTS + OUTPUTS:
            call.descriptor = given[0] & 0x7FFFFFFF
        rows[0].results = tuple(self._results(request, rows)) if self._kept < MOST_BYTES else ()
        self._kept += sum(len(data) for _, data in rows[0].results)
        self.calls += rows

    def note_loading(self, request: Request, step: int, eip: int, returned: int | None) -> None:
        """Log a call of the loader's. A library's file is no input, though it replaces what memory held."""
        count = len(self.calls)
        self.note(request, step, eip, returned)
        own = self.calls[count]
        is_read = own.name in INPUTS
        self.calls[count:] = [
            Logged("load", step, eip, returned, results=((own.address, own.data),)) if is_read else own
        ]

    def note_start(self) -> None:
        """Log the command line, which the kernel put on the stack."""
        start, end = map(int, self._tracee.state("stat").rpartition(b")")[2].split()[45:47] or (0, 0))
        self.calls.append(Logged(COMMAND_LINE, -1, results=((start, self._tracee.read(start, end - start)),)))

    def _transfers(self, request: Request, call: Logged, returned: int) -> Iterator[Logged]:
        name, given = request.name, request.arguments
        descriptor = given[0] & 0x7FFFFFFF
        call = replace(call, descriptor=descriptor, file=self._file(descriptor))
        key = name in INPUTS, call.file or str(descriptor)
        offset = self._moved[key] if request.position is None else request.position
        if name.startswith(("pread", "pwrite")):
            wanted = given[3] | given[4] << 32 if request.word == 4 else given[3]
            offset = offset if wanted >> 62 else wanted
        start, is_logged = offset, False
        for buffers, size in self._messages(request, returned):
            for address, room, size_at in buffers:
                if own := min(size, room):
                    data, is_logged = self._data(address, own), True
                    room = min(room, 1 << 32)
                    yield replace(call, address=address, size=own, data=data, offset=offset, room=room, size_at=size_at)
                    offset, size = offset + own, size - own
        if not is_logged:
            yield replace(call, address=given[1] & _USER, offset=offset)
        if not (name in _FLAGS_AT and given[_FLAGS_AT[name]] & _PEEK):
            self._moved[key] += offset - start

    def _messages(self, request: Request, returned: int) -> Iterator[tuple[list[_Buffer], int]]:
        """The buffers of each message of a call, and how many bytes went through them."""
        name, given, word, number = request.name, request.arguments, request.word, self._tracee.number

        def vectors(address: int, count: int) -> list[_Buffer]:
            places = range(address, address + 2 * word * min(count, _MOST_VECTORS), 2 * word)
            return [_Buffer(number(each, word), number(each + word, word), each + word) for each in places]

        def of_header(header: int) -> list[_Buffer]:
            return vectors(number(header + 2 * word, word), number(header + 3 * word, word))

        if name.endswith("mmsg"):
            for header in range(given[1], given[1] + 8 * word * returned, 8 * word):
                yield of_header(header), number(header + 7 * word, 4)
        elif name.endswith("msg"):
            yield of_header(given[1]), returned
        elif name.endswith(("v", "v2")) and name != "recv":
            yield vectors(given[1], given[2]), returned
        else:
            yield [_Buffer(given[1], given[2], request.held and request.held + 8)], returned

    def _mapped(self, request: Request, call: Logged, address: int) -> Iterator[Logged]:
        _, length, protection, flags, descriptor, offset = request.arguments
        yield (call := replace(call, name="mmap", address=address, size=length))
        descriptor, offset = descriptor & 0x7FFFFFFF, offset * (_PAGE if request.name == "mmap2" else 1)
        if not flags & _ANONYMOUS and (size := min(length, (self._size(descriptor) or 0) - offset)) > 0:
            data = self._data(address, min(size, MOST_BYTES // 32)) if protection else b""
            known = {"descriptor": descriptor, "offset": offset, "file": self._file(descriptor)}
            yield replace(call, name=MAPPED_FILE, size=size, data=data, **known)

    def _results(self, request: Request, rows: Sequence[Logged]) -> Iterator[tuple[int, bytes]]:
        """What changed near the call's arguments, outside its buffers. That needs no table of each call's results."""
        seen = [(each.address, each.address + each.size) for each in rows if each.size]
        for address, before in request.watched.items():
            after = self._tracee.read(address, len(before))
            changes = (
                bytearray(one ^ other for one, other in zip(before, after, strict=False)) if after != before else b""
            )
            for start, end in (each.span() for each in _CHANGED.finditer(changes)):
                own = (at for at in range(start, end) if not any(low <= address + at < high for low, high in seen))
                yield from _runs(address, after, list(own))
                seen.append((address + start, address + end))

    def _data(self, address: int, size: int) -> bytes:
        data = self._tracee.read(address, max(0, min(size, MOST_BYTES - self._kept)))
        self._kept += len(data)
        return data

    def _file(self, descriptor: int) -> str:
        with suppress(OSError):
            return os.readlink(f"/proc/{self._tracee.pid}/fd/{descriptor}".encode()).decode(errors="replace")
        return ""

    def _size(self, descriptor: int) -> int | None:
        """None unless it stands for a plain file."""
        with suppress(OSError):
            status = os.stat(f"/proc/{self._tracee.pid}/fd/{descriptor}")
            return status.st_size if stat.S_ISREG(status.st_mode) else None
        return None

    def _position(self, descriptor: int) -> int | None:
        found = re.match(rb"pos:\s*(\d+)", self._tracee.state(f"fdinfo/{descriptor & 0x7FFFFFFF}"))
        return int(found[1]) if found and self._size(descriptor & 0x7FFFFFFF) is not None else None


def _runs(address: int, data: bytes, places: list[int]) -> Iterator[tuple[int, bytes]]:
    for _, run in groupby(enumerate(places), lambda each: each[1] - each[0]):
        own = [at for _, at in run]
        yield address + own[0], data[own[0] : own[-1] + 1]
