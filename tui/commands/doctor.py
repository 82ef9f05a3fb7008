"""`elench doctor`: which back ends were found and work, and how to get the others."""

from __future__ import annotations

from argparse import Namespace

from elench.engine.analyses.doctor import diagnosed, recorder
from elench.engine.evidence.text.words import wrapped
from elench.tui.console import Console, Status


def run(arguments: Namespace, console: Console) -> Status:
    found, tracer = diagnosed(dict(arguments.programs)), recorder()
    if arguments.json:
        console.reply(backends=[each._asdict() for each in found], recorder=tracer._asdict())
        return Status.WELL
    for each in *found, tracer:
        opening = f"{each.backend:<10}{'found' if each.found else 'broken' if each.broken else 'missing':<9}"
        console.show(wrapped(", ".join(filter(None, (each.version, each.detail))), console.width, opening))
        if each.advice:
            console.show(wrapped(f"To get it: {each.advice}", console.width, " " * len(opening)))
    return Status.WELL
