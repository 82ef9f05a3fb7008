"""The registers after the cursor's step."""

from __future__ import annotations

from elench.engine.cgc.x86.cells import CARRY, FLAGS, OVERFLOW, PARITY, SIGN, ZERO, Cell, general, spelled
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.text.lines import Line
from elench.tui.app.widgets.panes import LinePane

_LETTERS = {"O": OVERFLOW, "S": SIGN, "Z": ZERO, "P": PARITY, "C": CARRY}
_NAME = 4  # columns


class RegistersPane(LinePane):
    """A grid of registers, filled row by row. Where the trace has no values, it shows the bytes that copies tell."""

    title = "Regs"

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.cursor, self._index = cursor, 0
        self.names = *general(cursor.trace.bits), FLAGS
        self._cell = _NAME + 2 * cursor.trace.word + 2
        self._texts: tuple[int, list[tuple[str, bool]]] = -1, []

    @property
    def register(self) -> str:
        return self.names[self._index]

    @property
    def columns(self) -> int:
        return max(1, self.width // self._cell)

    @property
    def _top(self) -> int:
        return max(0, self._index // self.columns - self.height + 1)

    def extent(self) -> tuple[int, int, int]:
        rows = -(-len(self.names) // self.columns)
        return self._top, min(rows, self._top + self.height), rows

    def draw(self) -> list[Line]:
        if self._texts[0] != self.cursor.step:
            self._texts = self.cursor.step, [self._read(each) for each in self.names]
        self.note = "" if self.cursor.trace.has_registers else "as copies show them"
        cells = [self._drawn(at, *each) for at, each in enumerate(self._texts[1])]
        rows = range(self._top * self.columns, len(cells), self.columns)
        return [[span for each in cells[at : at + self.columns] for span in each] for at in rows][: self.height]

    def _drawn(self, at: int, text: str, has_changed: bool) -> Line:
        name = "fl" if self.names[at] == FLAGS else spelled(self.names[at], self.cursor.trace.bits)
        is_selected = at == self._index
        # Marks, and not only colours, tell the selection and a change.
        label = f"{'>' if is_selected else ' '}{name:<{_NAME}}", "found" if is_selected else "dim"
        return [label, (f"{text}{'*' * has_changed}".ljust(self._cell - _NAME - 1), "bold magenta" * has_changed)]

    def _read(self, name: str) -> tuple[str, bool]:
        """A register as text, and whether the step changed it."""
        trace, step = self.cursor.trace, self.cursor.step
        before, after = trace.register(name, step), trace.register(name, step + 1)
        if name == FLAGS:
            letters = ("·" if after is None else each if after >> at & 1 else "-" for each, at in _LETTERS.items())
            return " ".join(letters), before != after
        if trace.has_registers:
            return "··" * trace.word if after is None else f"{after:0{2 * trace.word}x}", before != after
        slicer = self.cursor.run.slicer
        # Its small moves are not followed, so an older value would be wrong.
        known = [None if name == "rsp" else slicer.byte(Cell(name, at), step + 1) for at in range(trace.word)]
        is_written = any(each.name == name for each in slicer.effect(step).rules)
        return "".join("··" if each is None else f"{each:02x}" for each in reversed(known)), is_written

    def move(self, by: int) -> None:
        self._index = max(0, min(self._index + by, len(self.names) - 1))

    def click(self, x: int, y: int) -> None:
        if y >= 0 and 0 <= x // self._cell < self.columns:
            self.move((self._top + y) * self.columns + x // self._cell - self._index)
