"""How far a long job has got."""

from __future__ import annotations

import time

from elench.tui.console import Console

_LOG_INTERVAL = 2.0  # seconds


class Progress:
    """One line that is redrawn, or where there is no terminal, a line now and then."""

    def __init__(self, console: Console) -> None:
        self._console, self._logged = console, time.monotonic()

    def show(self, text: str) -> None:
        """With no text, clear the line."""
        if self._console.interactive:
            self._console.status(text)
        elif text and time.monotonic() - self._logged > _LOG_INTERVAL:
            self._logged = time.monotonic()
            self._console.tell([text])
