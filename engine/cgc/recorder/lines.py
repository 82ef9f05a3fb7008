"""The lines of a recorded trace, as `deltas` reads them."""

from __future__ import annotations

import gzip
from io import BytesIO

from elench.engine.cgc.recorder.tracee import PLACES, Values
from elench.engine.cgc.x86.cells import FLAGS, general, spelled

_BATCH = 4096  # lines
_SHOWN_FLAGS = 0xCD5  # not those that stepping sets


class TraceWriter:
    """A gzipped trace in memory. `accesses` are those of the last step, which the next line carries."""

    def __init__(self, bits: int) -> None:
        self.steps, self.accesses = 0, ""
        top = (1 << bits) - 1
        self._fields = [(PLACES[name], f"{spelled(name, bits)}=%#x,", top) for name in general(bits)]
        self._fields.append((PLACES[FLAGS], f"{spelled(FLAGS, bits)}=%#x,", _SHOWN_FLAGS))
        self._before: Values = (-1,) * len(PLACES)
        self._lines: list[str] = []
        self._packed = BytesIO()
        self._file = gzip.GzipFile(fileobj=self._packed, mode="wb", compresslevel=4, mtime=0)

    def step(self, values: Values, fields: str, accesses: str) -> None:
        """Add an instruction, with the registers before it."""
        self._add(values, fields)
        self.steps, self.accesses = self.steps + 1, accesses

    def gap(self) -> None:
        self.accesses += ",gap=1"

    def finished(self, values: Values) -> bytes:
        self._add(values, "end=1")
        self._flush()
        self._file.close()
        return self._packed.getvalue()

    def _add(self, values: Values, fields: str) -> None:
        before, self._before = self._before, values
        changes = "".join([field % (values[at] & mask) for at, field, mask in self._fields if values[at] != before[at]])
        self._lines.append(f"{changes}{fields}{self.accesses}\n")
        if len(self._lines) == _BATCH:
            self._flush()

    def _flush(self) -> None:
        self._file.write("".join(self._lines).encode())
        self._lines.clear()
