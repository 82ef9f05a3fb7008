"""`elench cgc record`: run a program, and save what it does."""

from __future__ import annotations

import os
import shlex
import termios
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from elench.engine.analyses.file_kinds import Kind
from elench.engine.analyses.files import Output, make_folder, prepare_outputs, save
from elench.engine.cgc.manifests import MANIFEST_NAME, TRACE_NAME
from elench.engine.cgc.recorder.session import MOST_INSTRUCTIONS, SECONDS, Wishes, recorded
from elench.engine.cgc.sniffing import MANIFEST, kind_of
from elench.engine.evidence.text.words import wrapped
from elench.engine.source import InputError
from elench.tui.console import Console, Status
from elench.tui.progress import Progress
from elench.tui.signals import cancelling
from elench.tui.text.cgc_wording import amount

_STANDARD_ERROR = 2
_PRIVATE = 0o077  # a recording holds the program's input and memory, as a core dump does


def run(arguments: Namespace, console: Console) -> Status:
    command = arguments.words[arguments.words[:1] == ["--"] :]
    if not command:
        raise InputError("there is no program to record", hint="name it after --")
    folder, progress = Path(arguments.out), Progress(console)
    trace, manifest = _outputs(folder)
    # With --json, standard output is for that alone.
    output = _STANDARD_ERROR if arguments.json else None
    wishes = Wishes(
        command, arguments.start, arguments.limit or MOST_INSTRUCTIONS, arguments.timeout or SECONDS, output
    )
    with cancelling() as cancelled, _terminal_kept():
        made = recorded(
            wishes, cancelled, lambda steps: progress.show(f"recording: {steps:,} instructions" if steps else "")
        )
        usual = os.umask(_PRIVATE)
        try:
            save({trace: made.trace, manifest: msgspec.json.encode(made.manifest) + b"\n"})
        finally:
            os.umask(usual)
    ending, steps = made.manifest.ending, made.manifest.instructions
    if arguments.json:
        files = [str(each.path) for each in (trace, manifest)]
        console.reply(folder=str(folder), files=files, instructions=steps, ending=ending.kind, reason=ending.text)
    reason = f"elench: error: {ending.text}" if made.is_refusal else ending.text[0].upper() + ending.text[1:]
    console.tell(wrapped(f"{reason}. Recorded {amount(steps, 'instruction')}.", console.width))
    console.tell([f"Next: elench cgc report {shlex.quote(str(folder))}"])
    return Status.BAD_INPUT if made.is_refusal else Status.INCONCLUSIVE if ending.kind == "stopped" else Status.WELL


def _outputs(folder: Path) -> tuple[Output, Output]:
    """The files to write. They replace an earlier recording, and nothing else."""
    trace, manifest = (Output(folder / name, (Kind.ARTIFACT,), chosen=True) for name in (TRACE_NAME, MANIFEST_NAME))
    make_folder(folder)
    found = [each.path for each in (trace, manifest) if each.path.is_file() and not each.path.is_symlink()]
    if found and not (manifest.path in found and kind_of(str(manifest.path)) == MANIFEST):
        raise InputError(f"{found[0]} is no part of a recording, and would be overwritten", hint="name another folder")
    prepare_outputs([trace, manifest])
    return trace, manifest


@contextmanager
def _terminal_kept() -> Iterator[None]:
    """A program that is killed cannot undo what it did to the terminal."""
    modes = termios.tcgetattr(0) if os.isatty(0) else None
    try:
        yield
    finally:
        with suppress(termios.error):
            if modes and termios.tcgetattr(0) != modes:
                termios.tcsetattr(0, termios.TCSANOW, modes)
