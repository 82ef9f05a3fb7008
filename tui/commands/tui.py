"""`elench tui`: the terminal interface."""

from __future__ import annotations

import gc
import os
from argparse import Namespace

from elench.engine.source import InputError, require_file
from elench.tui.app.analysis.messages import Request
from elench.tui.console import Console, Status

_FRAMES_A_SECOND = "240"  # Textual waits for its next frame before it answers a key, and draws none when idle
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000  # the app collects between keys


def run(arguments: Namespace, console: Console) -> Status:
    path = arguments.path
    if path == "-":
        hint = "name a file, or use `elench verify -`"
        raise InputError("the interface reads its keys from standard input", hint=hint)
    if not os.path.isdir(path):
        require_file(path)
    if not has_terminal():
        hint = "`elench verify MODEL` and `elench explain REPORT` print text; over SSH, use `ssh -t`"
        raise InputError("the interface needs a terminal", hint=hint)
    request = request_of(arguments, path)._replace(model=arguments.model, tptp=arguments.problem)
    request = request._replace(binaries=tuple(arguments.binary))
    request = request._replace(privacy=arguments.flags if arguments.flags or arguments.privacy else None)
    open_interface(request, console.unicode and not arguments.ascii, arguments.colours)
    return Status.WELL


def has_terminal() -> bool:
    """Whether all three streams are a terminal. Textual draws on standard error."""
    return all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb"


def request_of(arguments: Namespace, path: str) -> Request:
    request = Request(path, tuple(arguments.lib), arguments.true_xor, tuple(arguments.xor), arguments.backend)
    return request._replace(
        programs=arguments.programs,
        timeout=arguments.timeout,
        sessions=arguments.sessions,
        failing_if=vars(arguments).get("failing_if"),
        numbers=tuple(sorted(set(arguments.query))),
    )


def open_interface(request: Request, unicode: bool, theme: str | None = None) -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("TEXTUAL_FPS", _FRAMES_A_SECOND)
    from elench.tui.app.launch import launch
    from elench.tui.app.themes import theme_for

    launch(request, theme or theme_for(os.environ), unicode)
