"""The runs that have been played, as a tree. Undoing a move keeps it, and another move from there opens a branch."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from elench.engine.analyses.play.data import MoveRow
from elench.engine.analyses.play.state import Play, Stage, opening
from elench.engine.kernel.schedule import Schedule, Thread


@dataclass(eq=False)
class Move:
    """The state after a move of `thread`. `latest` is the next move that was last played, which is the one to redo."""

    id: int
    play: Play
    parent: Move | None
    thread: Thread = ()
    children: list[Move] = field(default_factory=list)
    latest: Move | None = None
    step: int = 0
    text: str = ""
    attacks: dict[int, Schedule] = field(default_factory=dict)  # that the kernel has found in the run, by query

    def path(self) -> list[Move]:
        """From the start of the run to here."""
        moves = [self]
        while parent := moves[-1].parent:
            moves.append(parent)
        return moves[::-1]


class Tree:
    """It has a root for each stage that has been played."""

    def __init__(self, stage: Stage) -> None:
        self.moves: list[Move] = []
        self.present = self.root(stage)

    def root(self, stage: Stage) -> Move:
        known = next((each for each in self.moves if not each.parent and each.play.stage == stage), None)
        return known or self._added(opening(stage), None, ())

    def child(self, parent: Move, play: Play, thread: Thread) -> Move:
        """The move from the parent to this state. One that was played before is not added again."""
        for each in parent.children:
            if (each.play.schedule, each.play.sessions) == (play.schedule, play.sessions):
                return each
        parent.children.append(self._added(play, parent, thread))
        return parent.children[-1]

    def _added(self, play: Play, parent: Move | None, thread: Thread) -> Move:
        self.moves.append(Move(len(self.moves), play, parent, thread))
        return self.moves[-1]

    def go(self, move: Move) -> None:
        self.present = move
        for each in move.path():
            if each.parent:
                each.parent.latest = each

    def rows(self) -> tuple[MoveRow, ...]:
        """An outline in which the first run goes straight down, and a branch stands under the move it leaves."""
        played = set(self.present.path())

        def line(move: Move | None, depth: int) -> Iterator[MoveRow]:
            is_first = depth > 0
            while move:
                yield MoveRow(move.id, depth, move.step, move.text, move in played, is_first)
                for branch in move.children[1:]:
                    yield from line(branch, depth + 1)
                move, is_first = next(iter(move.children), None), False

        return tuple(row for each in self.moves if not each.parent for row in line(each, 0))
