"""The names and records of a study that suites and the interface share. Importing them loads no engine."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.source import Position

USER_FLAGS = ("ideal-no-check", "ideal-automatic", "ideal-semantic", "ideal-syntaxic", "only-fo", "only-wa")
MEANINGS = ("blocks", "else")  # of an `if` whose condition fails: ProVerif's, and that of the method's calculus
BOTH = "both"
UNRECORDED = "unrecorded"  # in a report that names no meaning: `else` where a destructor fails, and otherwise `blocks`


class Output(NamedTuple):
    role: str
    position: Position
    real: str
    ideal: str


class Standing(NamedTuple):
    """What is known of a test. `word` is safe, authenticated, fails or open, and `numbers` are its queries'."""

    role: str
    position: Position
    lines: str
    word: str
    why: str
    numbers: tuple[int, ...]
