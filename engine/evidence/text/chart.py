"""An attack as a message sequence chart, with one lifeline for each actor."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.evidence.explain.explanation import Explanation, Narrated
from elench.engine.evidence.graph.figure import lanes_of
from elench.engine.evidence.text.words import wrapped

_GUTTER = 5  # columns for the step's number
_NARROWEST_LANE = 5
_WIDEST_LANE = 48
_LABEL_LINES = 3
_ROOM_FOR_A_LABEL = 28


class _Glyphs(NamedTuple):
    lifeline: str
    shaft: str
    leaves_right: str
    leaves_left: str
    action: str
    rule: str


_UNICODE = _Glyphs("│", "─", "├", "┤", "●", "═")
_ASCII = _Glyphs("|", "-", "+", "+", "*", "=")


def chart_lines(explanation: Explanation, width: int, unicode: bool) -> list[str]:
    """The chart, or nothing if the lifelines do not fit."""
    trace = explanation.trace
    if not trace.actors:
        return []
    lanes = lanes_of(trace.actors, trace.intruder)
    first = _GUTTER + min(len(lanes[0]) // 2, 4)
    spacing = min(_WIDEST_LANE, (width - first - 1 - min(len(lanes[-1]) // 2, 4)) // max(1, len(lanes) - 1))
    if spacing < _NARROWEST_LANE:
        return []
    chart = _Chart({name: first + index * spacing for index, name in enumerate(lanes)}, width, unicode)
    return [*chart.heading(), *(line for step in explanation.steps for line in chart.step(step)), chart.row()]


class _Chart:
    def __init__(self, columns: dict[str, int], width: int, unicode: bool) -> None:
        self.columns = columns
        self.width = width
        self.glyphs = _UNICODE if unicode else _ASCII

    def row(self, *pieces: tuple[int, str]) -> str:
        cells = [" "] * self.width
        for column in self.columns.values():
            cells[column] = self.glyphs.lifeline
        for column, text in pieces:
            cells[column : column + len(text)] = text
        return "".join(cells[: self.width]).rstrip()

    def heading(self) -> list[str]:
        """The actors' names. One that would touch its neighbour goes on a further line."""
        rows: list[str] = []
        for name, column in self.columns.items():
            name = name[: self.width]
            start = max(0, min(column - len(name) // 2, self.width - len(name)))
            index = next((index for index, row in enumerate(rows) if len(row) < start), len(rows))
            rows += [""] * (index == len(rows))
            rows[index] = rows[index].ljust(start) + name
        return [*rows, self.row()]

    def step(self, step: Narrated) -> list[str]:
        entry = step.entry
        number = (0, f"{entry.number:>3}")
        if entry.kind in ("phase", "sync"):
            end = max(self.columns.values()) + 1
            return [self.row(number, (_GUTTER, f" {step.label} ".center(end - _GUTTER, self.glyphs.rule)))]
        if entry.sender is None or entry.receiver is None:
            return self._action(step.label, self.columns[entry.actor], number)
        start, end = self.columns[entry.sender], self.columns[entry.receiver]
        left, span = min(start, end), abs(end - start)
        shaft = self.glyphs.shaft * (span - 2)
        arrow = (left, f"{self.glyphs.leaves_right}{shaft}>")
        if end < start:
            arrow = (left + 1, f"<{shaft}{self.glyphs.leaves_left}")
        label = f"on {step.channel}: {step.label}" if step.channel else step.label
        # Between close lifelines a label runs over them, rather than down the page.
        room = span - 3 if span - 3 >= _ROOM_FOR_A_LABEL else max(_ROOM_FOR_A_LABEL, self.width - left - 2)
        lines = _fitted(label, room)
        column = min(left + 2, self.width - max(map(len, lines)))
        return [*(self.row((column - 1, f" {line} ")) for line in lines), self.row(number, arrow)]

    def _action(self, label: str, column: int, number: tuple[int, str]) -> list[str]:
        right, left = self.width - column - 2, column - _GUTTER - 1
        lines = _fitted(label, right if right >= min(len(label), left) else left)
        start = column + 1 if right >= min(len(label), left) else column - max(map(len, lines)) - 2
        rows = [self.row((start, f" {line} ")) for line in lines[1:]]
        return [self.row(number, (start, f" {lines[0]} "), (column, self.glyphs.action)), *rows]


def _fitted(label: str, room: int) -> list[str]:
    """A label in a few lines, cut short if need be. The list of steps has the whole text."""
    lines = wrapped(label, room)
    if len(lines) > _LABEL_LINES:
        lines[_LABEL_LINES - 1 :] = [f"{lines[_LABEL_LINES - 1][: room - 4]} ..."]
    return [line if len(line) <= room else f"{line[: room - 3]}..." for line in lines]
