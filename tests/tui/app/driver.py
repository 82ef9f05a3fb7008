"""Drive the interface by keys, in this process, and read its screen."""

import asyncio
import time
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key
from textual.strip import Strip

from elench.tui.app.analysis.messages import Request
from elench.tui.app.application import Interface
from tests import ROOT

CH07 = ROOT / "examples/rfid/ch07.pv"
SAVED_CH07 = ROOT / "tests/engine/evidence/report/format-1/ch07.json"
RECORDED = ROOT / "tests/engine/provers/external/recorded"
PATIENCE = 120  # seconds, reached only by a test that fails
LEAK = """free c: channel.
free s, kept: bitstring [private].
query attacker(s).
query attacker(kept).
process out(c, s)
"""


class Headless(Interface):
    async def at_rest(self):
        """Wait until every key has been handled, and what it changed has been laid out."""
        while self.return_code is None:
            await self.settle()
            screens = self.screen, self.document_screens[-1]
            is_stale = self._resize_event or self._batch_count or any(each._layout_required for each in screens)
            if not (is_stale or self.pending._unfinished_tasks or self.message_queue_size):
                return
            screens[1].check_idle()  # under a dialog it may have missed its turn
            await asyncio.sleep(0.001)

    def strips(self):
        """What the terminal would show."""
        with self._context():
            update = self.screen._compositor.render_update(full=True, screen_stack=self._background_screens)
        return [Strip.join(line) for line in update.strips]


class Driver:
    def __init__(self, runner, app, pilot):
        self.runner, self.app, self.pilot = runner, app, pilot

    @property
    def top(self):
        """The topmost screen that is not a dialog."""
        return self.app.document_screens[-1]

    @property
    def document(self):
        return self.top.document

    @property
    def state(self):
        return self.document.state

    @property
    def view(self):
        return self.top.view

    @property
    def strips(self):
        if self.app.failure is None:
            self.runner.run(asyncio.wait_for(self.app.at_rest(), PATIENCE))
        if self.app.failure:
            raise self.app.failure
        return self.runner.run(self._rendered())

    async def _rendered(self):
        return self.app.strips()

    @property
    def screen(self) -> str:
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def verdicts(self) -> list[str]:
        return [finding.word for finding in self.state.findings]

    @property
    def selected(self) -> str:
        """The lines that have the selection's mark."""
        return "\n".join(line for line in self.screen.split("\n") if "│▌" in line)

    def press(self, *keys: str) -> str:
        """All at once, as over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None))
        return self.screen

    def click(self, x: int, y: int) -> str:
        self.runner.run(self.pilot.click(offset=(x, y)))
        return self.screen

    def resize(self, width: int, height: int) -> str:
        if self.app.size != (width, height):
            self.runner.run(self.pilot.resize_terminal(width, height))
        return self.screen

    def until(self, condition: Callable[[], object]) -> str:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline and not self.app.failure, self.screen
            self.runner.run(asyncio.sleep(0.02))
        return self.screen

    def settle(self) -> str:
        """Wait for the job to end, and for that of any screen that takes this one's place."""
        # A job can end while the screen is read, so it must have ended before the app comes to rest, as well as after.
        while True:
            document, was_working = self.document, self.document.is_working
            screen = self.screen
            if not (was_working or self.document.is_working) and self.document is document:
                return screen
            self.until(lambda: not self.document.is_working)


@contextmanager
def opened(path, size=(80, 24), theme="dark", unicode=True, settle=True, **options):
    request = Request(str(path), **({"backends": ("horn",)} | options))
    with asyncio.Runner() as runner:
        app = Headless(request, theme, unicode)
        running = app.run_test(size=size)
        driver = Driver(runner, app, runner.run(running.__aenter__()))
        try:
            if settle:
                driver.settle()
            yield driver
        finally:
            app.exit()
            runner.run(running.__aexit__(None, None, None))
    if app.failure:
        raise app.failure


def written(folder: Path, text: str, name: str = "model.pv") -> Path:
    (folder / name).write_text(text)
    return folder / name
