"""Record one run of a program. Nothing else in Elench runs one."""

from __future__ import annotations

import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.binaries.reading import read_image
from elench.engine.cgc.indexing import MOST_LINES
from elench.engine.cgc.manifests import FORMAT, Manifest, Named
from elench.engine.cgc.recorder.modules import Modules
from elench.engine.cgc.recorder.tracee import Gone, traced
from elench.engine.cgc.recorder.tracer import Ended, Tracer, exited, killed_by
from elench.engine.source import InputError

LOADER = "loader"
MOST_INSTRUCTIONS, SECONDS = 10_000_000, 600.0
_POLL = 0.05  # seconds


class Wishes(NamedTuple):
    """What to record. `start` is a function, or `loader`, or empty for the entry point. `output` replaces stdout."""

    command: Sequence[str]
    start: str = ""
    most: int = MOST_INSTRUCTIONS
    seconds: float = SECONDS
    output: int | None = None


class Recorded(NamedTuple):
    """A run: its gzipped trace, and all else. With `is_refusal`, it stopped at something that is not followed."""

    trace: bytes
    manifest: Manifest
    is_refusal: bool


def recorded(
    wishes: Wishes, cancelled: Callable[[], bool] = bool, progress: Callable[[int | None], None] = lambda steps: None
) -> Recorded:
    if wishes.most >= MOST_LINES:
        raise InputError(f"the limit must be below {MOST_LINES:,} instructions, or the trace could not be read")
    program = _program(wishes.command[0])
    goal = _function(program, wishes.start) if wishes.start not in ("", LOADER) else None
    deadline = time.monotonic() + wishes.seconds

    def reason() -> str:
        late = f"at its limit of {wishes.seconds:g} s" if time.monotonic() > deadline else ""
        return "when it was interrupted" if cancelled() else late

    with traced(wishes.command, program.path, wishes.output) as tracee, _watched(tracee.pid, reason):
        modules = Modules(tracee, program)
        tracer = Tracer(tracee, modules, reason, progress)
        try:
            if wishes.start != LOADER:
                tracer.skip_to(tracee.entry() if goal is None else goal + modules.slide)
            tracer.trace(wishes.most)
        except Ended as error:
            end = error
        except Gone as gone:
            end = killed_by(-gone.status, None) if gone.status < 0 else exited(gone.status)
        if not tracer.writer.steps:
            raise InputError(f"nothing was recorded: {end.ending.text}, before {wishes.start or 'its entry point'}")
        listing = modules.listing(tracer.plans)
    lines: dict[str, list[int]] = {}
    for address, line in (listing.lines or {}).items():
        lines.setdefault(line, []).append(address)
    functions = [Named(_plain(each.name), each.entry, each.end, each.blocks) for each in listing.functions]
    command, steps = [*map(_plain, wishes.command)], tracer.writer.steps
    manifest = Manifest(FORMAT, command, steps, end.ending, tracer.log.calls, functions, lines)
    return Recorded(tracer.writer.finished(tracer.values), manifest, end.is_refusal)


def _plain(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")


def _program(name: str) -> Image:
    path = name if os.sep in name else shutil.which(name)
    if path is None:
        hint = f"a program in this folder is written ./{name}" if os.path.exists(name) else ""
        raise InputError(f"there is no program {name} on PATH", hint=hint)
    try:
        if not (image := read_image(path)).is_linux:
            raise InputError(f"{path} is not a Linux program")
    except InputError as error:
        error.hint = "for a script, record its interpreter" * error.message.endswith("PE file")
        raise
    return image


def _function(program: Image, name: str) -> int:
    """The function of this name, or the compiler's one copy of it, such as `parse.isra.0`."""
    starts = {own: start for start, (own, _) in program.functions.items() if not own.endswith(".cold")}
    found = [name] if name in starts else sorted(each for each in starts if each.startswith(f"{name}."))
    if len(found) != 1:
        hint = f"name one of {', '.join(found)}" if found else f"--start takes one of its symbols, or `{LOADER}`"
        raise InputError(f"{program.path} has no function {name}", hint=hint)
    return starts[found[0]]


@contextmanager
def _watched(pid: int, reason: Callable[[], str]) -> Iterator[None]:
    """Stop the process once there is a reason, even while it waits for input."""
    process, done = psutil.Process(pid), threading.Event()

    def watch() -> None:
        while not done.wait(_POLL):
            if reason():
                with suppress(psutil.Error):
                    process.send_signal(signal.SIGSTOP)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
