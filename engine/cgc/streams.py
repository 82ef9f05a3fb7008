"""The text of an artifact, in chunks: gzip is told by content, and a broken file yields what it has."""

from __future__ import annotations

import codecs
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from elench.engine.source import InputError, Notice, Position, Source

LARGEST_DOCUMENT = 128 << 20  # bytes, unpacked, of anything but a trace
_GZIP = b"\x1f\x8b"
_READ, _UNPACKED = 1 << 16, 1 << 20


def place(path: str, line: int, column: int = 1) -> Position:
    return Position(Source(path, ""), line, column)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def unrecognised(path: str, count: int, line: int, first: str) -> Notice:
    amount = "1 line was" if count == 1 else f"{count} lines were"
    return Notice("unrecognised", f"{amount} not recognised, first {quoted(first)}", place(path, line))


class Stream:
    """A file's bytes, in chunks. `damage` says why they ended early, and `share` is how much has been read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.damage = ""
        self.share = 0.0

    def __iter__(self) -> Iterator[bytes]:
        try:
            if not stat.S_ISREG(os.stat(self.path).st_mode):
                raise InputError(f"cannot read {self.path}: not a plain file")
            with open(self.path, "rb") as file:
                is_packed = file.peek(2)[:2] == _GZIP
                yield from _plain(self._unpacked(self._raw(file)) if is_packed else self._raw(file))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None

    def _raw(self, file: BinaryIO) -> Iterator[bytes]:
        size = max(1, os.fstat(file.fileno()).st_size)
        while chunk := file.read(_READ):
            self.share = min(1.0, file.tell() / size)
            yield chunk

    def _unpacked(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        # The gzip module drops the last block that it unpacked before an error.
        member = zlib.decompressobj(31)
        for packed in chunks:
            text = b""
            while packed or len(text) == _UNPACKED:
                if member.eof:
                    if not (packed := packed.lstrip(b"\0")):
                        break
                    member = zlib.decompressobj(31)
                before = member.copy()
                try:
                    text = member.decompress(packed, _UNPACKED)
                except zlib.error as error:
                    self.damage = f"the gzip stream is damaged ({str(error).rpartition(': ')[2]})"
                    yield _salvaged(before, packed)
                    return
                yield text
                packed = member.unused_data if member.eof else member.unconsumed_tail
        if not member.eof:
            self.damage = "the gzip stream ends early"

    def text(self, largest: int | None = None) -> str:
        chunks, size, largest = [], 0, largest or LARGEST_DOCUMENT
        for chunk in self:
            chunks.append(chunk)
            if (size := size + len(chunk)) > largest:
                raise InputError(f"{self.path} is larger than the limit of {largest >> 20} MB")
        return b"".join(chunks).decode(errors="replace").replace("\r\n", "\n")


def _salvaged(member: zlib._Decompress, packed: bytes) -> bytes:
    pieces = []
    with suppress(zlib.error):
        for at in range(len(packed)):
            pieces.append(member.decompress(packed[at : at + 1]))
    return b"".join(pieces)


def _plain(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks with line feeds and no byte-order mark. A trace is scanned as bytes, so nothing is decoded."""
    first = next(filter(None, chunks), b"")
    ends_in_returns = b"\r" in first[:-1] and b"\n" not in first
    for chunk in chain([first.removeprefix(codecs.BOM_UTF8)], chunks):
        yield chunk.replace(b"\r", b"\n") if ends_in_returns else chunk
