"""What to tell a user of an exception that ended a piece of work."""

from __future__ import annotations

import os
from typing import NamedTuple

from elench.engine.runtime.stack import OutOfTime
from elench.engine.source import InputError, Position
from elench.engine.terms.prime_group import Oversized


class Failed(NamedTuple):
    """Why a piece of work failed. `code` is input, time, memory, interrupted or bug."""

    message: str
    position: Position | None = None
    hint: str = ""
    code: str = "input"

    def __str__(self) -> str:
        return f"{self.position}: {self.message}" if self.position else self.message


def failure_of(error: Exception) -> Failed:
    if isinstance(error, InputError):
        return Failed(error.message, error.position, error.hint)
    if isinstance(error, Oversized):
        return Failed(str(error))
    if isinstance(error, RecursionError):
        return Failed("the input is nested too deeply")
    if isinstance(error, MemoryError):
        return Failed("out of memory", code="memory")
    if isinstance(error, OutOfTime):
        return Failed("the time ran out while the model was being read", hint="give a longer --timeout", code="time")
    import traceback

    frames = traceback.extract_tb(error.__traceback__, limit=-4)
    places = " < ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in reversed(frames))
    hint = f"this is a bug in Elench, not in your input; please report it with the model and this: {places}"
    return Failed(f"internal error: {type(error).__name__}: {error}", hint=hint, code="bug")
