"""The message sequence chart: a lane for each role instance and for the attacker, and an item for each step."""

from __future__ import annotations

from elench.tui.app.analysis.messages import AttackTrace, Step
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.model.state import ModelState
from elench.tui.app.text.lines import Line, fitted, gap, overlaid, plain, width_of, wrapped
from elench.tui.app.text.terms import folded
from elench.tui.app.widgets.lists import Listing

_MARGIN = 4  # columns for the step's number
_NARROWEST_LANE, _WIDEST_LANE = 4, 56
_ROOM_FOR_A_LABEL = 24
_MOST_NAME_ROWS = 3
_ROOMY = 3  # lines for each step, from which the steps are spaced out
_MARKS = {"impossible": ("✗", "attack"), "unreached": ("·", "dim")}


class Chart(Listing):
    context = 2

    def __init__(self, state: ModelState) -> None:
        super().__init__()
        self.state = state

    @property
    def trace(self) -> AttackTrace:
        assert self.state.evidence
        return self.state.evidence.trace

    def draw(self) -> list[Line]:
        self.title = "Attack" if self.trace.is_replayed else "Derivation, not replayed"
        self.title = "Derivation, NOT an attack" if self.trace.impossible else self.title
        self.note = f"step {self.cursor() + 1} of {self.count()}" + f", {self.trace.world}" * bool(self.trace.world)
        lines = super().draw()
        return lines + [self._lifelines(self.width - 2)] * (self.height - len(lines))

    def best_height(self) -> int | None:
        return None if self.state.is_expanded else _ROOMY * self.count() + 5

    def count(self) -> int:
        return len(self.trace.steps)

    def cursor(self) -> int:
        return self.state.step.number - 1 if self.state.step else -1

    def select(self, index: int) -> None:
        self.state.select_step(index + 1)

    def words(self, index: int) -> str:
        step = self.trace.steps[index]
        return f"{step.tag} {TermFormatter(self.trace, True).text(step.label)}"

    def _columns(self, width: int) -> dict[str, int]:
        """Each lane's column. If not all fit, those around the selected step's actor are kept, and the attacker's."""
        lanes, most = list(self.trace.lanes), max(3, (width - _MARGIN) // _NARROWEST_LANE - 2)
        if len(lanes) > most and self.cursor() >= 0:
            step = self.trace.steps[self.cursor()]
            needed, here = (self.trace.intruder, step.sender, step.receiver), lanes.index(step.actor)
            ranks = {name: (name not in needed, abs(index - here)) for index, name in enumerate(lanes)}
            kept = sorted(lanes, key=ranks.__getitem__)[:most]
            lanes = [each for each in lanes if each in kept]
        first, last = _MARGIN + min(len(lanes[0]) // 2, 4), width - 1 - min(len(lanes[-1]) // 2, 8)
        spacing = max(2, min(_WIDEST_LANE, (last - first) // max(1, len(lanes) - 1)))
        return {name: first + index * spacing for index, name in enumerate(lanes)}

    def _lifelines(self, width: int) -> Line:
        line: Line = []
        at = 0
        for name, column in self._columns(width).items():
            line += [gap(column - at), ("│", "intruder" if name == self.trace.intruder else "frame")]
            at = column + 1
        return [*line, gap(max(0, width - at))]

    def header(self, width: int) -> list[Line]:
        """The lanes' names. One that would touch its neighbour goes on a further line."""
        rows: list[Line] = []
        columns = self._columns(width)
        room = max(3, _MOST_NAME_ROWS * (width - _MARGIN) // (len(columns) + 1) - 2)
        for name, column in columns.items():
            is_intruder = name == self.trace.intruder
            name = f"{name.strip('()')} (attacker)" if is_intruder and len(columns) * 20 <= width else name
            name = name if len(name) <= room else f"{name[: room - 3]}…{name[-2:]}"
            start = max(0, min(column - len(name) // 2, width - len(name)))
            row = next((each for each in rows if width_of(each) < start), None)
            if row is None:
                rows.append(row := [])
            row += [gap(start - width_of(row)), (name, "attack" if is_intruder else "proved")]
        return rows

    def item(self, index: int, width: int) -> list[Line]:
        step, columns, blank = self.trace.steps[index], self._columns(width), self._lifelines(width)
        numbered = overlaid(blank, 0, [(f"{step.number:>2}", "tag"), _MARKS.get(step.status, ("", ""))])
        spacer = [blank] * (self.count() * _ROOMY < self.height)
        if step.kind in ("phase", "sync"):
            rule = f" {step.label} ".center(max(columns.values()) + 1 - _MARGIN, "═")
            return [*spacer, overlaid(numbered, _MARGIN, [(rule, "keyword")])]
        ends = (step.sender, step.receiver) if step.sender and step.receiver else (step.actor, step.actor)
        if not all(each in columns for each in ends):
            return [overlaid(numbered, _MARGIN, fitted([(f"{step.tag}: {step.label}", "dim")], width - _MARGIN))]
        start, end = columns[ends[0]], columns[ends[1]]
        if start == end:
            right, left = width - start - 3, start - _MARGIN - 2
            is_right = right >= min(len(step.label), left)
            labels = self._labels(step, right if is_right else left)
            at = start + 1 if is_right else start - max(map(width_of, labels))
            marked = overlaid(numbered, start, [("●", "attack" if step.actor == self.trace.intruder else "yellow")])
            return spacer + [overlaid(blank if row else marked, at, each) for row, each in enumerate(labels)]
        left, labels = min(start, end), self._labels(step, width - _MARGIN - 2, abs(end - start) - 3)
        at = min(left + 1, width - max(map(width_of, labels)))
        return [
            *spacer,
            *(overlaid(blank, at, each) for each in labels),
            overlaid(numbered, left, self._arrow(step, start, end)),
        ]

    def _arrow(self, step: Step, start: int, end: int) -> Line:
        is_attackers, length = step.sender == self.trace.intruder, abs(end - start) - 2
        word = " overheard " * (step.kind == "pass" and bool(step.heard))
        if is_attackers and not self.trace.impossible:
            word = " forged " if step.is_forged else " relayed "
        shaft = (word if len(word) + 2 <= length else "").center(length, "═" if step.is_forged else "─")
        shaft = shaft if step.status == "made" else shaft.replace("─", "╌")
        style = "intruder" if is_attackers else "honest"
        return (
            [(f"├{shaft}▶", style)]
            if start < end
            else [("│", "intruder" if step.receiver == self.trace.intruder else "frame"), (f"◀{shaft}┤", style)]
        )

    def _labels(self, step: Step, room: int, span: int = 0) -> list[Line]:
        """A step's label: over its arrow of length `span` if a few lines hold it, or else across other lanes."""
        formatter, room = TermFormatter(self.trace, self.state.is_expanded), max(4, room)
        text = f"on {step.channel}: " * bool(step.channel) + formatter.label(step.label)
        text = f"IMPOSSIBLE: {text}" if step.status == "impossible" else text
        most = max(1, min(4, self.height // 5))
        lines = wrapped(formatter.line(text), span, most=most + 1) if span >= _ROOM_FOR_A_LABEL else []
        if not 0 < len(lines) <= most:
            whole = formatter.line(text if formatter.is_expanded else folded(text, room))
            lines = wrapped(whole, room, most=max(1, self.height - 5))
        if style := _MARKS.get(step.status, ("", ""))[1]:
            lines = [[(plain(each), style)] for each in lines]
        return [[gap(1), *fitted(each, min(room, len(plain(each)))), gap(1)] for each in lines]
