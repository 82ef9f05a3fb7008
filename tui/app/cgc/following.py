"""The keys that follow data: to a byte's or a register's writers, and back to its origin."""

from __future__ import annotations

from textual.binding import Binding

from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import Origin
from elench.engine.cgc.overwrites import copies
from elench.engine.cgc.trace import Access
from elench.engine.cgc.x86.cells import FLAGS, SIZES, cells, spelled
from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.entries import Entry, EntryTable, causes
from elench.tui.app.cgc.hexes import HexPane
from elench.tui.app.cgc.registers import RegistersPane
from elench.tui.app.cgc.stepping import SteppingView
from elench.tui.text import cgc_wording as wording

_QUICK_TRAIL = 5000  # links, which keeps a key prompt


class FollowingView(SteppingView):
    """The keys act on the selected register while Regs has the focus, and else on the selected byte."""

    BINDINGS = [
        Binding("a", "access(1, False)", tooltip="Go to the next access of the selected byte"),
        Binding("A", "access(-1, False)", tooltip="Go to the previous access of the selected byte"),
        Binding("w", "access(-1, True)", tooltip="Go to the last write of the selected byte or register"),
        Binding("W", "access(1, True)", tooltip="Go to the next write of the selected byte or register"),
        Binding("o", "origin", tooltip="Follow the selected byte or register back to its origin"),
        Binding("p", "pin", tooltip="Pin the selected byte, or let Memory follow the accesses again"),
    ]

    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self.memory, self.registers = HexPane(cursor), RegistersPane(cursor)
        self.cause = EntryTable(
            "Cause", causes(cursor.run), "No crash, overwrite or leak was found.", cursor.trace.steps
        )

    @property
    def _register(self) -> str:
        return spelled(self.registers.register, self.cursor.trace.bits)

    def action_access(self, direction: int, only_writes: bool) -> None:
        cursor, memory = self.cursor, self.cursor.run.memory
        lack = (
            f"is not {'written' if only_writes else 'accessed'} {'later' if direction > 0 else 'earlier'} in the trace"
        )
        if self.pane is self.registers and only_writes:
            if (step := cursor.run.slicer.registers.write(self.registers.register, cursor.step, direction)) is None:
                self.notify(f"{self._register} {lack}", severity="warning")
            else:
                cursor.jump(step)
                self.notify(f"#{step + 1}: {cursor.run.functions.label(step)} writes {self._register}")
        elif direction > 0:
            self._touch(memory.following(cursor.address, cursor.step, only_writes), lack)
        else:
            first = cursor.trace.numbers(cursor.step).start
            self._touch(memory.before(cursor.address, cursor.step, first, only_writes), lack)

    def _touch(self, found: Access | Transfer | None, lack: str) -> None:
        cursor = self.cursor
        if found is None or found.step < 0:
            self.notify(f"{cursor.address:#x} {lack}", severity="warning")
        else:
            cursor.pin(cursor.address)
            cursor.jump(found.step)
            self.reveal(self.memory)
            who = found.call.name if isinstance(found, Transfer) else cursor.run.functions.label(found.step)
            self.notify(f"#{found.step + 1}: {who} {'writes' if found.is_write else 'reads'} {cursor.address:#x}")

    def action_origin(self) -> None:
        cursor, slicer = self.cursor, self.cursor.run.slicer
        if self.pane is self.registers:
            name = self.registers.register
            whole = cells(name, SIZES[FLAGS] if name == FLAGS else cursor.trace.word)
            self._show(slicer.of_all(whole, cursor.step + 1, _QUICK_TRAIL), self._register, ())
        else:
            origin = slicer.of_memory(cursor.address, cursor.step, _QUICK_TRAIL)
            self._show(origin, f"The byte at {cursor.address:#x}", (cursor.address,))

    def _show(self, origin: Origin, subject: str, addresses: tuple[int, ...]) -> None:
        run, how = self.cursor.run, "came from" if origin.is_copy else "was computed from"
        lack = "could not be followed to its origin" if origin.doubts else "was not copied or computed from any input"
        sentence = (
            f"{subject} {how} {wording.inputs(sorted(origin.inputs))}." if origin.inputs else f"{subject} {lack}."
        )
        rows = [Entry(self.cursor.step, sentence, "bold", addresses)]
        rows += [Entry(None, f"In doubt: {each}.", "warning") for each in sorted(origin.doubts)]
        trail = copies(run.slicer, origin.hops)
        rows += [Entry(each.last_step, wording.copy_text(each, run), "", each.addresses) for each in trail]
        self.cause.entries = rows
        self.cause.select(0)
        self.focus_pane(self.cause)

    def action_pin(self) -> None:
        self.cursor.is_pinned = not self.cursor.is_pinned
        self.cursor.go(self.cursor.step)
