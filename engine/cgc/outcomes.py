"""Each replay in brief, for whatever compares conclusions with expected ones."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import open_run


class Outcome(NamedTuple):
    """How a replay ended. `instructions` is None with no trace. `eip` and `input_offsets` are those of the crash.

    `crashed` is None where a recording stopped early or an imported trace just ends, since a crash may have followed.
    """

    name: str
    instance: str
    instructions: int | None
    crashed: bool | None
    eip: int | None
    input_offsets: tuple[int, ...]


def outcomes(path: str) -> list[Outcome]:
    """How each replay under the path ended. Raises `InputError` if the path holds no artifact."""
    found = []
    for replay in discover(path).replays:
        run = open_run(replay)
        steps, crash = run.trace.steps if run.trace.path else None, run.crash
        eip, offsets = crash.eip if crash else None, crash.cause.offsets if crash and crash.cause else []
        is_open = run.ending == "unknown" and (replay.manifest or run.trace.has_registers)
        crashed = None if is_open else crash is not None
        found.append(Outcome(replay.name, replay.instance, steps, crashed, eip, tuple(offsets)))
    return found
