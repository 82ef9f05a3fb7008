"""The map: the I/O pipe, the running function and the memory plane, with the data that has just moved between them."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from elench.engine.cgc.calls import INPUTS, OUTPUTS, Call
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.regions import Region, regions
from elench.engine.cgc.scanning import IS_WRITE
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.timeline import hue_of
from elench.tui.app.text.lines import Line, spread
from elench.tui.app.widgets.panes import LinePane
from elench.tui.text.cgc_wording import amount, escaped

_RECENT = 256  # accesses that leave a trace on the plane


class Stretch(NamedTuple):
    address: int
    size: int
    glyph: str
    style: str


class PlanePane(LinePane):
    title = "Map"
    note = "R W now, r w lately, ▼ in, ▲ out"

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.cursor = cursor
        self._label = cursor.digits + 8
        self._regions = regions(cursor.run)
        self._starts = [each.start for each in self._regions]
        placed = [each for each in cursor.run.calls if each.step is not None and each.size]
        self._pipes = [[each for each in placed if each.name in names] for names in (INPUTS, OUTPUTS)]
        self._made: tuple[tuple[int, int, int], list[Line]] = (-1, 0, 0), []

    def draw(self) -> list[Line]:
        if self._made[0] != (wanted := (self.cursor.step, self.width, self.height)):
            calls = [self._latest(pipe) for pipe in self._pipes]
            lines = [self._pipe(calls[0], "in "), self._pipe(calls[1], "out"), self._flow()]
            spans, room = self._stretches(calls), max(1, self.height - len(lines))
            active = self._region_at(spans[-1].address) if spans else 0
            first = max(0, min(active - room // 2, len(self._regions) - room))
            shown = self._regions[first : first + room]
            rows = max(1, min(4, room // max(1, len(shown))))
            self._made = wanted, lines + [line for each in shown for line in self._plane(each, spans, rows)]
        return self._made[1]

    def _region_at(self, address: int) -> int:
        return max(0, bisect_right(self._starts, address) - 1)

    def _place(self, address: int) -> Line:
        region = self._regions[self._region_at(address)] if self._regions else None
        kind = f"{region.kind} " if region and region.start <= address < region.end else ""
        return [(kind, "bold"), (f"{address:08x}" if self.width >= 56 or not kind else "", "dim")]

    def _latest(self, pipe: list[Call]) -> Call | None:
        at = bisect_right(pipe, self.cursor.step, key=lambda each: each.step or 0)
        return pipe[at - 1] if at else None

    def _pipe(self, call: Call | None, way: str) -> Line:
        if call is None:
            return [(f" {way} ", "dim"), ("nothing yet" if self.cursor.run.has_log else "no call log", "frame")]
        is_now = call.step == self.cursor.step
        style = ("orange" if way == "in " else "cyan") + " bold" * is_now
        shaft = ("═" if is_now else "─") * 2
        arrow = f"{shaft}{call.size}{shaft}▶ " if way == "in " else f"◀{shaft}{call.size}{shaft} "
        line = [(f" {way} ", style), (arrow, style), *self._place(call.address), (f" {escaped(call.data, 40)}", style)]
        return spread(line, [(" now " if is_now else f" #{(call.step or 0) + 1} ", "dim")], self.width)

    def _flow(self) -> Line:
        cursor, trace = self.cursor, self.cursor.trace
        owner = cursor.run.functions.owner_at(cursor.step)
        name = [(f" {cursor.run.functions.all[owner].name} ", f"{hue_of(owner)} found")]
        accesses, numbers = trace.accesses_of(cursor.step, 4), trace.numbers(cursor.step)
        read = next((each for each in accesses if not each.is_write), None)
        written = next((each for each in accesses if each.is_write), None)
        rounds = max(1, len(numbers) // 2 if trace.flow(cursor.step) == Flow.COPY else len(numbers) * (not read))
        line: Line = [(" cpu ", "dim")]
        line += [*self._place(read.address), (f" ═{read.size * rounds}═▶ ", "bold blue")] if read else []
        line += name
        line += [(f" ═{written.size * rounds}═▶ ", "bold magenta"), *self._place(written.address)] if written else []
        return line

    def _stretches(self, calls: list[Call | None]) -> list[Stretch]:
        """The recent accesses and transfers, the oldest first."""
        trace, numbers = self.cursor.trace, self.cursor.trace.numbers(self.cursor.step)
        recent = slice(max(0, numbers.stop - _RECENT), numbers.stop)
        rows = zip(
            *(trace.columns[name][recent].tolist() for name in ("step", "address", "size", "flags")), strict=True
        )
        timed = []
        for step, address, size, flags in rows:
            glyph, style = ("w", "magenta") if flags & IS_WRITE else ("r", "blue")
            is_now = step == self.cursor.step
            timed.append(
                (step, Stretch(address, size, glyph.upper() if is_now else glyph, style + " bold found" * is_now))
            )
        for call, glyph, style in zip(calls, "▼▲", ("orange", "cyan"), strict=True):
            timed += [(call.step or 0, Stretch(call.address, call.size, glyph, style))] if call else []
        return [span for _, span in sorted(timed, key=lambda each: each[0])]

    def _plane(self, region: Region, spans: list[Stretch], rows: int) -> list[Line]:
        width, size = max(1, self.width - self._label - 1), region.end - region.start
        scale = -(-size // (width * rows))  # bytes to a cell
        cells: Line = [("·", "frame")] * -(-size // scale)
        for span in spans:
            low, high = max(span.address, region.start), min(span.address + span.size, region.end)
            if low < high:
                first, last = (low - region.start) // scale, (high - 1 - region.start) // scale
                cells[first : last + 1] = [(span.glyph, span.style)] * (last + 1 - first)
        labels = [[(f" {region.kind:<6}", "bold"), (f"{region.start:0{self.cursor.digits}x} ", "dim")]]
        labels.append([(f"{amount(size, 'byte')} ".rjust(self._label)[-self._label :], "frame")])
        pieces = [cells[at : at + width] for at in range(0, len(cells), width)]
        return [(labels[at] if at < 2 else [(" " * self._label, "")]) + piece for at, piece in enumerate(pieces)]
