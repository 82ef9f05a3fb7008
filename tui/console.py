"""What a command gives back: its two output streams, and its exit status.

All text passes through here, so none of a user's can act on the terminal.
"""

from __future__ import annotations

import codecs
import json
import locale
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from typing import Any

from elench.engine.evidence.report import SCHEMA
from elench.engine.streams import write_all

# Control characters but the tab, and those that reorder text or end a line.
_ACTIVE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_OUT, _ERROR = 1, 2
_PIPED_WIDTH = 80
_NARROWEST = 40


class Status(IntEnum):
    """The exit statuses. Scripts depend on them."""

    WELL = 0
    ATTACK = 1  # for `recheck`, a report that is refused
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    CONTRADICTION = 4
    BUG = 70


class OutputError(Exception):
    """Standard output cannot be written, as on a full disk."""


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _ended(line: str) -> str:
    """A carriage return before the line's end hides nothing, and a diff of a file from Windows needs it."""
    return f"{inert(line[:-1])}\r\n" if line.endswith("\r") else f"{inert(line)}\n"


class Console:
    def __init__(self) -> None:
        self._encoding = codecs.lookup(getattr(sys.stdout, "encoding", None) or "ascii").name
        # Python writes UTF-8 even under LC_ALL=C, where the terminal may not read it.
        is_expected = "PYTHONIOENCODING" in os.environ or locale.getencoding().upper() in ("UTF-8", "UTF8")
        self.unicode = self._encoding == "utf-8" and is_expected
        self.width = max(_NARROWEST, _columns(_OUT))
        self.interactive = os.isatty(_ERROR) and os.environ.get("TERM") != "dumb"
        self._status = ""

    def show(self, lines: Iterable[str]) -> None:
        self.write(self._encoded(lines))

    def json(self, content: dict[str, Any]) -> None:
        self.write(json.dumps(content).encode() + b"\n")

    def reply(self, **fields: Any) -> None:
        """Write the JSON of a command that makes no report. It has the fields that every reader may count on."""
        self.json({"schema": SCHEMA, "results": [], "warnings": []} | fields)

    def write(self, content: bytes) -> None:
        """Write to standard output. A reader that has left, such as `head`, has all that it wants."""
        self.status("")
        try:
            write_all(_OUT, content)
        except BrokenPipeError:
            return
        except OSError as error:
            raise OutputError(f"cannot write the output: {error.strerror}") from None

    def tell(self, lines: Iterable[str]) -> None:
        """Write errors, warnings and progress to standard error."""
        self.status("")
        with suppress(OSError):
            write_all(_ERROR, self._encoded(lines))

    def status(self, text: str) -> None:
        """Show one line on a terminal, which the next output replaces."""
        if self.interactive and text != self._status:
            self._status = text
            line = inert(text)[: _columns(_ERROR) - 1].encode(self._encoding, "replace")
            with suppress(OSError):
                write_all(_ERROR, b"\r\x1b[K" + line)

    def _encoded(self, lines: Iterable[str]) -> bytes:
        text = "".join(_ended(line) for line in lines)
        return (text if self.unicode else text.replace("·", "*").replace("⊕", "xor")).encode(
            self._encoding, "backslashreplace"
        )


def _columns(descriptor: int) -> int:
    with suppress(KeyError, ValueError):
        return int(os.environ["COLUMNS"]) or _PIPED_WIDTH
    with suppress(OSError):
        return os.get_terminal_size(descriptor).columns or _PIPED_WIDTH
    return _PIPED_WIDTH
