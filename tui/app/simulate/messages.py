"""What the Simulate view and the simulator's process say to each other. Each command gets one `Reply`, in order."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.analyses.play.data import Answer, Board, Mistake, Standing, Thread
from elench.tui.app.analysis.messages import AttackTrace


class Command(NamedTuple):
    """`name` is that of a method of the `Simulator`, or `cancel`."""

    name: str
    arguments: tuple[object, ...] = ()


class Shown(NamedTuple):
    """The present state. `moved` is the thread that has just acted, or that acts next in a run that was loaded."""

    board: Board
    trace: AttackTrace
    moved: Thread | None


class Reply(NamedTuple):
    """A command was carried out, unless there is a `refusal`."""

    refusal: str | Mistake = ""


class Searching(NamedTuple):
    """The question that is being worked on, if any."""

    name: str


class Found(NamedTuple):
    """The answer to a question, which was asked after move `id`."""

    id: int
    question: Command
    answer: Answer


class Judged(NamedTuple):
    """The standing of each query after move `id`, the run as a report, and any test that parts two worlds."""

    id: int
    standings: tuple[Standing, ...]
    report: str = ""
    parting: str = ""
    attacks: dict[int, str] = {}
