"""The keys that move through time."""

from __future__ import annotations

import re
from functools import partial

from textual.binding import Binding

from elench.tui.app.cgc.cursor import Cursor
from elench.tui.app.widgets.dialogs import Choice, Chooser, Prompt
from elench.tui.app.widgets.view import View

_PLACE = re.compile(
    r"#?(?P<number>[\d,]{1,20})|(?:@|cycle\s+)(?:0x)?(?P<cycle>[0-9a-f]{1,16})|0x(?P<address>[0-9a-f]{1,16})"
)
_FASTEST = 1 << 24


class SteppingView(View):
    BINDINGS = [
        Binding("space", "play", "play", tooltip="Play or pause. Playing stops at each event and bookmark"),
        Binding(">", "speed(4)", tooltip="Play faster"),
        Binding("<", "speed(0.25)", tooltip="Play slower"),
        Binding("b", "step('block', 1)", "block", tooltip="Step to the next block"),
        Binding("B", "step('block', -1)", tooltip="Step back to the start of a block"),
        Binding("c", "step('call or return', 1)", "call", tooltip="Step to the next call or return"),
        Binding("C", "step('call or return', -1)", tooltip="Step to the previous call or return"),
        Binding("s", "step('system call', 1)", "syscall", tooltip="Step to the next system call"),
        Binding("S", "step('system call', -1)", tooltip="Step to the previous system call"),
        Binding("v", "step('event', 1)", "event", tooltip="Step to the next event or overwrite"),
        Binding("V", "step('event', -1)", tooltip="Step to the previous event or overwrite"),
        Binding("+,=", "scale(0.5)", tooltip="Zoom the timeline in", key_display="+-"),
        Binding("-", "scale(2)", tooltip="Zoom the timeline out"),
        Binding("0", "scale(0)", tooltip="Show the whole timeline"),
        Binding("H,shift+left", "pan(-0.25)", tooltip="Pan the timeline to the left"),
        Binding("L,shift+right", "pan(0.25)", tooltip="Pan the timeline to the right"),
        Binding("t", "go_to", "go to", tooltip="Go to an instruction number, a cycle, an address or a function"),
        Binding("backspace,u", "undo", tooltip="Go back to where the last jump started"),
        Binding("m", "bookmark", "mark", tooltip="Set a bookmark here, or remove it"),
        Binding("'", "bookmarks", tooltip="Go to a bookmark"),
    ]

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.cursor = cursor
        self.is_playing = False
        self.speed = 1  # steps to a tick

    def advance(self) -> None:
        """Play for one tick, stopping at an event, a bookmark or the end."""
        cursor = self.cursor
        stops = cursor.stepper.event(cursor.step, 1), *(each for each in cursor.bookmarks if each > cursor.step)
        stop = min((each for each in stops if each is not None), default=cursor.trace.steps - 1)
        cursor.go(min(stop, cursor.step + self.speed))
        self.is_playing = cursor.step < stop

    def action_step(self, unit: str, direction: int) -> None:
        stepper = self.cursor.stepper
        finders = {"block": stepper.block, "call or return": stepper.call, "system call": stepper.system_call}
        if (step := finders.get(unit, stepper.event)(self.cursor.step, direction)) is None:
            self.notify(f"There is no {'later' if direction > 0 else 'earlier'} {unit}", severity="warning")
        else:
            self.cursor.go(step)

    def action_play(self) -> None:
        self.is_playing = not self.is_playing
        if self.is_playing and self.cursor.step == self.cursor.trace.steps - 1:
            self.cursor.go(0)

    def action_speed(self, factor: float) -> None:
        self.speed = max(1, min(int(self.speed * factor), _FASTEST))
        self.notify(f"{self.speed:,} instructions at a time")

    def action_scale(self, factor: float) -> None:
        self.cursor.zoom(factor or self.cursor.trace.steps)

    def action_pan(self, share: float) -> None:
        self.cursor.pan(share)

    def action_go_to(self) -> None:
        self.app.push_screen(Prompt("Go to (123, @cycle, 0xaddress or a function)", self._go_to))

    def _go_to(self, typed: str) -> None:
        cursor, trace, words = self.cursor, self.cursor.trace, typed.strip()
        found, step = _PLACE.fullmatch(words.lower()), None
        if not found:
            entry = next((each.entry for each in cursor.run.functions.all if each.name == words), None)
            step = None if entry is None else cursor.stepper.execution(entry, cursor.step)
            complaint = f"No function named {words} runs. Type 123, @ and a hex cycle, or 0x and an address"
        elif found["number"]:
            number = int(found["number"].replace(",", "") or 0)
            step, complaint = (
                number - 1 if 1 <= number <= trace.steps else None,
                f"There are {trace.steps:,} instructions",
            )
        elif found["cycle"]:
            first, last, cycle = trace.cycle(0), trace.cycle(trace.steps - 1), int(found["cycle"], 16)
            complaint = "This trace has no cycles"
            if first is not None and last is not None:
                step = trace.step_at(cycle) if first <= cycle <= last else None
                complaint = f"The cycles run from {first:x} to {last:x}"
        elif (step := cursor.stepper.execution(address := int(found["address"], 16), cursor.step)) is None:
            self.show_address(address)
            return
        if step is not None:
            cursor.jump(step)
        elif words:
            self.notify(complaint, severity="warning")

    def show_address(self, address: int) -> None:
        self.cursor.pin(address)

    def action_undo(self) -> None:
        if self.cursor.history:
            self.cursor.go(self.cursor.history.pop())

    def action_bookmark(self) -> None:
        self.cursor.bookmarks ^= {self.cursor.step}
        self.notify("Bookmarked; ' lists them" if self.cursor.step in self.cursor.bookmarks else "Bookmark removed")

    def action_bookmarks(self) -> None:
        cursor = self.cursor
        choices = [
            Choice(
                f"#{step + 1} {cursor.run.functions.label(step)}",
                partial(cursor.jump, step),
                cursor.trace.instruction(step).text,
            )
            for step in sorted(cursor.bookmarks)
        ]
        if choices:
            self.app.push_screen(Chooser("Bookmarks", choices))
        else:
            self.notify("There is no bookmark yet; m sets one", severity="warning")
