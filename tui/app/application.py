"""The Textual app: a stack of screens, whose keys act strictly in the order in which they were typed."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textual import events
from textual.binding import Binding
from textual.filter import LineFilter
from textual.notifications import SeverityLevel

from elench.engine.runtime.memory import budget
from elench.tui.app.analysis.messages import Request
from elench.tui.app.base import BaseApp
from elench.tui.app.opening import screen_for
from elench.tui.app.themes import THEMES, AsciiFilter
from elench.tui.app.widgets.dialogs import Reader
from elench.tui.app.widgets.document import Open
from elench.tui.app.widgets.screen import DocumentScreen

_TICK = 0.2  # seconds
_QUIET_TURNS = 4  # of the event loop: a message may be between two queues for a turn or two


class Interface(BaseApp):
    CSS_PATH = Path(__file__).with_name("interface.tcss")
    ALLOW_SELECT = ENABLE_COMMAND_PALETTE = False  # each screen opens the palette on its own bindings
    BINDINGS = [
        Binding("ctrl+c,ctrl+q", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
        Binding("ctrl+l", "redraw", priority=True),
    ]

    def __init__(self, request: Request, theme: str = "dark", unicode: bool = True) -> None:
        super().__init__(unicode)
        self.request, self.animation_level = request, "none"
        self._line_filters = [] if unicode else [AsciiFilter()]
        for each in THEMES:
            self.register_theme(each)
        self.theme = theme

    @property
    def document_screens(self) -> list[DocumentScreen]:
        return [each for each in self.screen_stack if isinstance(each, DocumentScreen)]

    def get_line_filters(self) -> Sequence[LineFilter]:
        """The filter for ASCII, if it is needed. NO_COLOR is met by a theme, which `--colours` can overrule."""
        return self._line_filters

    def notify(self, message: str, *, severity: SeverityLevel = "information", **_: Any) -> None:
        """Show a message in the status line until the next key. A toast would hide a pane, and redraw when idle."""
        self.document_screens[-1].message = [(message, "accent" if severity == "information" else severity)]

    async def on_mount(self) -> None:
        await self.push_screen(screen_for(self.request))
        self.set_interval(_TICK, self._tick)
        self.app_resume_signal.subscribe(self, lambda _: self.action_redraw())
        self.theme_changed_signal.subscribe(self, lambda _: self.draw_soon())
        self.run_worker(self._serve())

    def on_open(self, message: Open) -> None:
        screen = screen_for(message.request, message.query)
        if message.replaces:
            self.replace_screen(screen)
        else:
            self.push_screen(screen)

    def on_command_palette_closed(self) -> None:
        self.call_later(self.draw_soon)  # after the command, which a click may have chosen

    def action_redraw(self) -> None:
        self.screen.refresh()

    def _tick(self) -> None:
        budget().enforce()
        gc.collect(1)  # little and often, so that no key waits for a large collection
        changes = [each.document.tick() for each in self.document_screens if each.is_mounted]
        if any(changes):
            self.draw_soon()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.MouseMove | events.AppBlur | events.AppFocus):  # they would only restyle
            return
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            self.pending.put_nowait(event)
        else:
            await super().on_event(event)

    async def _serve(self) -> None:
        """Handle one key at a time. Over a slow link keys arrive together, and each may change who gets the next."""
        while self.return_code is None:
            event = await self.pending.get()
            with self.guarded():
                if event and await self.document_screens[-1].caught_up(event):
                    await self._handle(None)
                await self._handle(event)
            self.pending.task_done()

    async def _handle(self, event: events.Event | None) -> None:
        screen, top = self.screen, self.document_screens[-1]
        if isinstance(event, events.Key | events.Paste):
            top.message = []
        if isinstance(event, events.Key) and screen is top:
            # Nothing is typed here, so the key need not bubble up to its binding.
            _ = await self._check_bindings(event.key) or await self._check_bindings(event.key, priority=True)
        elif event:
            await super().on_event(event)
            await self.settle()  # a click, too, may change who gets the next key
        if self.screen is top and top.is_mounted:
            await top.sync()  # before anything is awaited, so that all the changes make one frame
        while self.message_queue_size:  # one may open a screen
            await asyncio.sleep(0)
        if not (screen is self.screen is top and top.is_mounted):
            await self.settle()
            await self.document_screens[-1].sync()
            if isinstance(self.screen, Reader):
                self.screen.sync()

    async def settle(self) -> None:
        """Wait until the top screen is mounted, and has no message or search outstanding."""
        quiet = 0
        while quiet < _QUIET_TURNS and not self.failure:
            await asyncio.sleep(0)
            nodes = self, *self.screen.walk_children(with_self=True)
            is_searching = any(each.node is self.screen and not each.is_finished for each in self.workers)
            is_busy = is_searching or not self.screen.is_mounted or any(each.message_queue_size for each in nodes)
            quiet = 0 if is_busy else quiet + 1
