"""A job, as the interface sees it: a child process whose messages arrive through the event loop."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Callable
from typing import TYPE_CHECKING

from elench.engine.processes import DONE, Ending
from elench.engine.runtime.failures import Failed
from elench.engine.runtime.memory import budget
from elench.engine.runtime.supervisor import Child
from elench.tui.app.work.protocol import Ended

if TYPE_CHECKING:
    from elench.tui.app.base import BaseApp


class Job:
    """Calls `run(request, send, cancelled)` of the module. `hear` gets whatever that sends, and then `Ended`."""

    def __init__(self, app: BaseApp, module: str, request: object, hear: Callable[[object], None]) -> None:
        self.app, self.hear, self.running = app, hear, False
        self._loop = asyncio.get_running_loop()
        try:
            self._child = Child("elench.tui.app.work.child", budget())
        except OSError as error:
            hear(Failed(f"the analysis could not be started: {error.strerror}"))
            hear(Ended())
            return
        self.running = True
        self._send((module, request))

    def cancel(self) -> None:
        """Ask the job to wind up, and to send what it has."""
        self.tell("cancel")

    def tell(self, request: object) -> None:
        """Send a further request, which a module with `converse(request, interface)` reads for itself."""
        if self.running and self._child.running:
            self._send(request)

    def stop(self) -> None:
        """End it at once. Nothing more is heard."""
        if self.running:
            self.running = False
            if self._child.running:
                self._unwatch()
                self._child.stop()

    def _send(self, request: object) -> None:
        self._child.send(request)
        self._watch()

    def _watch(self) -> None:
        for descriptor in self._child.readable:
            self._loop.add_reader(descriptor, self._attend)
        if not self._child.flush():
            self._loop.add_writer(self._child.requests, self._attend)

    def _unwatch(self) -> None:
        self._loop.remove_writer(self._child.requests)
        for descriptor in self._child.readable:
            self._loop.remove_reader(descriptor)

    def _attend(self) -> None:
        with self.app.guarded():
            self._unwatch()  # reading may close the descriptors, which the loop must not hold by then
            try:
                messages = list(self._child.messages())
            finally:
                if self._child.running:
                    self._watch()
            for message in messages:
                if self.running:
                    self._end(message) if isinstance(message, Ending) else self.hear(message)
        self.app.draw_soon()

    def _end(self, ending: Ending) -> None:
        self.running = False
        gc.freeze()  # a collection would walk all that has come, in the middle of some key
        if ending != DONE:
            self.hear(Failed("the analysis ended abruptly", hint="it may have run out of memory; r tries again"))
        self.hear(Ended())
