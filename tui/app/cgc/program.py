"""Where the program is: the call stack, the function's blocks, and the instructions around the cursor."""

from __future__ import annotations

import numpy as np

from elench.engine.cgc.instructions import Flow
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.timeline import hue_of
from elench.tui.app.text.lines import Line, spread, width_of
from elench.tui.app.widgets.lists import Listing, Table

_COPIED = 200  # instructions around the cursor, in an export


class StackTable(Table):
    """The call stack, the innermost frame first."""

    title = "Stack"

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.at = cursor
        self._depth = -1, 0

    def count(self) -> int:
        if self._depth[0] != self.at.step:
            self._depth, self._index = (self.at.step, self.at.trace.depth(self.at.step)), 0
        return self._depth[1] + 1

    def step(self, index: int) -> int:
        """The step that this frame has reached."""
        inner = self.at.trace.frame_at(self.at.step, self.count() - index) if index else None
        return max(0, inner.caller) if inner else self.at.step

    def column_widths(self) -> list[tuple[str, int]]:
        return [("", len(str(self.at.trace.depths)) + 2), ("", 0), ("", len(str(self.at.trace.steps)) + 1)]

    def row(self, index: int) -> list[Line]:
        functions, step = self.at.run.functions, self.step(index)
        label = functions.label(step), hue_of(functions.owner_at(step))
        return [[(str(self.count() - 1 - index), "dim")], [label], [(f"#{step + 1}", "dim")]]

    def chosen(self) -> int | None:
        return self.step(self.cursor())


class BlockTable(Table):
    title = "Blocks"

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.at = cursor
        self._followed = -1
        functions = cursor.run.functions
        self._ran = set(zip(functions.owner.tolist(), functions.block.tolist(), strict=True))

    def count(self) -> int:
        functions, step = self.at.run.functions, self.at.step
        if self._followed != step:
            self._followed, self._index = step, functions.block_at(step)
        self.note = functions.at(step).name + ("" if functions.at(step).listed else ", inferred")
        return len(functions.at(step).blocks)

    def column_widths(self) -> list[tuple[str, int]]:
        return [("", len(str(self.count())) + 4), ("", 0)]

    def row(self, index: int) -> list[Line]:
        functions, step = self.at.run.functions, self.at.step
        start, is_current = functions.at(step).blocks[index], index == functions.block_at(step)
        has_run = (functions.owner_at(step), index) in self._ran
        number = [("▶ " if is_current else "  ", "accent"), (str(index), "dim")]
        address = f"{start:08x}", "bold" if is_current else "" if has_run else "dim"
        return [number, [address, ("" if has_run else " never runs", "dim")]]

    def chosen(self) -> int | None:
        return self.at.stepper.execution(self.at.run.functions.at(self.at.step).blocks[self.cursor()], self.at.step)


class InstructionsPane(Listing):
    """The instructions, in the order in which they ran."""

    title = "Instructions"
    context = 3
    offers_more = False

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.at = cursor

    def count(self) -> int:
        return self.at.trace.steps

    def cursor(self) -> int:
        return self.at.step

    def select(self, index: int) -> None:
        self.at.go(index)

    def item(self, index: int, width: int) -> list[Line]:
        trace = self.at.trace
        instruction, flow = trace.instruction(index), trace.flow(index)
        mnemonic, _, operands = instruction.text.replace(" ptr ", " ").partition(" ")
        is_event = index in self.at.stepper.events
        mark = ("!", "attack") if is_event else ("●", "accent") if index in self.at.bookmarks else (" ", "")
        number = f"{index + 1:>{len(str(trace.steps))}} " * (width >= 60)
        style = "keyword" if flow >= Flow.TRAP else "function"
        # Where there is little room, the end of an address tells enough.
        address = f"{instruction.address:0{self.at.digits}x}"[0 if width >= 60 else -8 :]
        line = [mark, (f"{number}{address} ", "dim"), (f"{mnemonic} ", style), (operands, "")]
        aside = self._access(index)
        return [spread(line, aside, width) if width_of(line + aside) < width else line]

    def _access(self, step: int) -> Line:
        if call := self.at.stepper.calls.get(step):
            return [(call.name + f" {call.size}" * bool(call.size or call.returned is None), "orange")]
        if not (numbers := self.at.trace.numbers(step)):
            return []
        if len(numbers) > 2 or len({each.is_write for each in self.at.trace.accesses_of(step)}) < len(numbers):
            own = self.at.trace.accesses_of(step, 8)
            if len(own) == len(numbers) and len({each.is_write for each in own}) == 1:  # a wide access, in pieces
                arrow, style = ("→", "magenta") if own[0].is_write else ("←", "dim")
                return [(f"{sum(each.size for each in own)} bytes {arrow} {own[0].address:08x}", style)]
            return [(f"{len(numbers):,} accesses", "dim")]
        last = self.at.trace.access(numbers[-1])
        value = "?" if last.value is None else f"{last.value:x}"
        return [(f"{value} {'→' if last.is_write else '←'} {last.address:08x}", "magenta" if last.is_write else "dim")]

    def find(self, words: str, direction: int) -> bool:
        trace = self.at.trace
        distinct = map(trace.distinct, range(len(trace.sites)))
        texts = (f"{each.address:08x} {each.text}".lower() for each in distinct)
        wanted = np.array([words in each or words in each.replace(" ptr ", " ") for each in texts])
        return self.at.seek(wanted, direction)

    def text(self) -> str:
        return "\n".join(
            map(self.words, range(max(0, self.at.step - _COPIED), min(self.count(), self.at.step + _COPIED)))
        )
