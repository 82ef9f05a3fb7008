"""What the simulator answers. All of it is plain data, which can be read without loading the engine."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from elench.engine.source import Position

Thread: TypeAlias = tuple[int, ...]


class Mistake(Exception):
    """What is wrong with a typed term, from character `start` up to `end`."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message, start, end)
        self.message, self.start, self.end = message, start, max(end, start + 1)


class RoleRow(NamedTuple):
    """A thread, and what it does next. One that is `spare` is a replication, of which a session can be started.

    `options` are its next steps, but for an input from the attacker. `why` tells what has stopped it, or holds it up.
    """

    thread: Thread
    name: str
    standing: Literal["spare", "ready", "input", "blocked", "stopped", "done"]
    text: str
    position: Position
    options: tuple[str, ...] = ()
    why: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


class Heard(NamedTuple):
    """A message that the attacker has heard, or a field of one. `other` is its value in the other world."""

    handle: str
    text: str
    other: str = ""


class MoveRow(NamedTuple):
    """A move in the tree of runs. A branch is one `depth` further in. `step` is 0 for a move that is no step."""

    id: int
    depth: int
    step: int
    text: str
    is_played: bool  # it is part of the present run
    opens_branch: bool


class Board(NamedTuple):
    """The run after move `id`. A term may use the `words`, which have notes. `parting` is how two worlds differ."""

    id: int
    moves: tuple[MoveRow, ...]
    roles: tuple[RoleRow, ...]
    heard: tuple[Heard, ...]
    words: tuple[tuple[str, str], ...]
    world: str
    parting: str
    stages: tuple[int, ...]  # a query for each process that can be played
    written: str  # the run, as `Simulator.load` reads it
    query: int | None  # one that speaks of this process


class Standing(NamedTuple):
    """Whether the run violates a query. `elsewhere` is for a query about another process than is being played."""

    word: Literal["violated", "not violated", "elsewhere", "not judged"]
    sentences: tuple[str, ...] = ()


class Answer(NamedTuple):
    """What a search has found. `recipe` is as it would be typed, and `run` has actions for `Simulator.extend`."""

    is_found: bool
    headline: str
    sentences: tuple[str, ...] = ()
    recipe: str = ""
    run: str = ""
