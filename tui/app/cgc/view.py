"""The timeline view: its panes, and the keys that go to what they list."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.cgc.entries import Entry, EntryTable, logged
from elench.tui.app.cgc.following import FollowingView
from elench.tui.app.cgc.plane import PlanePane
from elench.tui.app.cgc.program import BlockTable, InstructionsPane, StackTable
from elench.tui.app.cgc.timeline import TimelinePane
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.lists import Table
from elench.tui.text import cgc_wording as wording


class TimelineView(FollowingView):
    title = "Timeline"
    about = (
        "Time runs to the right, in instructions. A row of the flame chart is a depth of calls. On the in/out track, "
        "▼ is input, ▲ output, + an allocation, - a release and · another system call; on the events track, ✗ is the "
        "crash, ! an event, an overwrite or a leak, and ● a bookmark. The other panes show the state after the "
        "cursor's instruction. ·· is a byte that the trace has not shown, and * marks a register that has just changed."
    )
    BINDINGS = [
        Binding("right,l", "sideways(1)", tooltip="Step to the next instruction; in Memory, byte", key_display="←→"),
        Binding("left,h", "sideways(-1)", tooltip="Step to the previous instruction; in Memory, byte"),
        Binding("enter", "visit", tooltip="Go to the selected frame, block, cause or logged call"),
        Binding("i", "to_input", tooltip="Go from the crash or the leak to the input bytes that caused it"),
        Binding("X", "to_crash", tooltip="Go to the crash"),
    ]

    def __init__(self, cursor: Cursor, unicode: bool) -> None:
        super().__init__(cursor)
        self.timeline = TimelinePane(cursor, unicode)
        self.instructions, self.stack, self.blocks = InstructionsPane(cursor), StackTable(cursor), BlockTable(cursor)
        self.plane = PlanePane(cursor)
        self.calls = EntryTable("Log", logged(cursor.run), "No call or event is logged.", cursor.trace.steps)
        self._causes = self.cause.entries

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        yield Frame(self.timeline, id="tall" if is_tall else "short", classes="fit")
        # Without the registers' values, the map tells more.
        state = (self.registers, self.plane) if self.cursor.trace.has_registers else (self.plane, self.registers)
        with Horizontal():
            if is_tall:
                places = (Frame(self.stack), Frame(self.blocks)) if is_wide else (Frame(self.stack, self.blocks),)
                yield Vertical(Frame(self.instructions, id="instructions"), Horizontal(*places))
                yield Vertical(Frame(self.memory, id="memory"), Frame(*state), Frame(self.cause, self.calls))
            else:
                yield Frame(self.instructions, self.stack, self.blocks, id="program")
                yield Frame(self.memory, *state, self.cause, self.calls)

    def hints(self) -> dict[str, str]:
        if self.pane is self.memory:
            own = {"sideways(1)": "byte", "access(-1, True)": "writer", "access(1, False)": "access"}
            own |= {"origin": "origin", "pin": "unpin"}
        elif self.pane is self.registers:
            own = {"sideways(1)": "step", "move(1)": "register", "access(-1, True)": "last write"}
            own |= {"access(1, True)": "next write", "origin": "origin"}
        else:
            own = {"sideways(1)": "step", "scale(0.5)": "zoom in/out", "visit": "go" * isinstance(self.pane, Table)}
        return {"to_input": "to input" * bool(self._causes), **own, "cycle(1)": "pane"}

    def show_address(self, address: int) -> None:
        super().show_address(address)
        self.focus_pane(self.memory)

    def action_sideways(self, by: int) -> None:
        if self.pane is self.memory:
            self.cursor.pin(self.cursor.address + by)
        else:
            self.cursor.go(self.cursor.step + by)

    def action_visit(self) -> None:
        pane = self.pane
        if isinstance(pane, EntryTable) and pane.entries:
            self._visit(pane.entries[pane.cursor()])
        elif isinstance(pane, StackTable | BlockTable):
            self._visit(Entry(pane.chosen(), ""))

    def _visit(self, entry: Entry) -> None:
        if entry.step is None:
            self.notify("That is not on the trace", severity="warning")
            return
        self.cursor.is_pinned = False
        self.cursor.jump(entry.step)
        if entry.addresses:
            self.cursor.pin(entry.addresses[0], entry.addresses)

    def action_to_input(self) -> None:
        run = self.cursor.run
        cause = run.crash.cause if run.crash else next(iter(run.overwrites), None)
        self.cause.entries = self._causes
        if row := next((each for each in self._causes if each.is_culprit), None):
            self.cause.select(self._causes.index(row))
            self._visit(row)
            self.reveal(self.cause)
            self.reveal(self.memory)
            self.notify(wording.verdict(cause) if cause and cause.received else row.text)
        else:
            self.reveal(self.cause)
            if cause:
                self.notify(wording.verdict(cause), severity="warning")
            elif run.crash:
                self.notify("No input is blamed" + f": {run.crash.remark}" * bool(run.crash.remark), severity="warning")
            else:
                self.notify("This run has no crash", severity="warning")

    def action_to_crash(self) -> None:
        if crash := self.cursor.run.crash:
            self._visit(Entry(crash.step, ""))
        else:
            self.notify("This run has no crash", severity="warning")
