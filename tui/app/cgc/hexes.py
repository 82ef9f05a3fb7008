"""A hex view of what is known of memory after the cursor's step."""

from __future__ import annotations

from functools import lru_cache

from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import is_input
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.text.lines import Line
from elench.tui.app.widgets.panes import LinePane


class HexPane(LinePane):
    title = "Memory"

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.cursor = cursor
        self._top = 0
        self._byte = lru_cache(maxsize=4096)(self._inspect)

    @property
    def columns(self) -> int:
        room = self.width - self.cursor.digits
        return 16 if room >= 66 else 8 if room >= 26 else 4

    def _inspect(self, address: int, step: int) -> tuple[int | None, str]:
        memory = self.cursor.run.memory
        if (last := memory.latest(address, step)) is None:
            return None, "frame"
        value = last.byte(address)
        value = memory.byte(address, step) if value is None else value
        if last.step == step:
            return value, "bold magenta" if last.is_write else "bold blue"
        return value, "orange" if isinstance(last, Transfer) and is_input(last) else ""

    def draw(self) -> list[Line]:
        cursor, columns = self.cursor, self.columns
        row, size = cursor.address - cursor.address % columns, columns * self.height
        if not self._top <= row < self._top + size or self._top % columns:
            self._top = max(0, min(row - self.height // 2 * columns, cursor.trace.top + 1 - size))
        self.note = f"{cursor.address:#x}" + (", pinned" if cursor.is_pinned else "")
        return [
            self._row(start, columns)
            for start in range(self._top, min(self._top + size, cursor.trace.top + 1), columns)
        ]

    def _row(self, start: int, columns: int) -> Line:
        cursor = self.cursor
        digits: Line = [(f" {start:0{cursor.digits}x}", "dim")]
        letters: Line = [(" ", "")]
        for address in range(start, start + columns):
            value, style = self._byte(address, cursor.step)
            is_marked = address in cursor.marked
            style = f"{'attack' if is_marked else style}{' found' * (address == cursor.address)}"
            before = "[" if is_marked and address - 1 not in cursor.marked else " "
            before = "]" if not is_marked and address - 1 in cursor.marked and address > start else before
            digits += [(before, "attack"), ("··" if value is None else f"{value:02x}", style)]
            letters.append(
                (chr(value) if value is not None and 32 <= value < 127 else "." if value is not None else " ", style)
            )
        letters[0] = (
            "]" if start + columns - 1 in cursor.marked and start + columns not in cursor.marked else " ",
            "attack",
        )
        return digits + (letters if self.width >= cursor.digits + 2 + 4 * columns else letters[:1])

    def move(self, by: int) -> None:
        self.cursor.pin(self.cursor.address + by * self.columns)

    def click(self, x: int, y: int) -> None:
        if 0 <= (column := (x - self.cursor.digits - 1) // 3) < self.columns and y >= 0:
            self.cursor.pin(self._top + y * self.columns + column)
