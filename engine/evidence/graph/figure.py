"""The layout of a run's message sequence chart, in points, to fit one column of a paper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from elench.engine.evidence.explain.explanation import Explanation, Narrated
from elench.engine.evidence.graph.formats import printable
from elench.engine.evidence.graph.mathematics import ems, words_of

COLUMN, TYPE, LINE = 240.0, 7.0, 10.0  # 8.5 cm; the size of the type; from one line to the next
_GUTTER = 12.0  # for the steps' numbers
MARKS = {"forged": "forged by the attacker", "relayed": "relayed as it was sent"}


class Text(NamedTuple):
    """A line that begins at `x`. It has about this `width`, and hides the lifelines behind it."""

    x: float
    y: float
    text: str
    width: float
    is_formula: bool


class Arrow(NamedTuple):
    """`mark` is one of `MARKS`, or empty."""

    start: float
    end: float
    y: float
    mark: str


def lanes_of(actors: Sequence[str], intruder: str) -> tuple[str, ...]:
    """A chart's lanes. The attacker's is in the middle, since most messages go to it or come from it."""
    middle = (len(actors) + 1) // 2
    return (*actors[:middle], *filter(None, [intruder]), *actors[middle:])


class Figure:
    """The lifelines run from `top` to `bottom`, and a `dot` on one is a step that sends nothing. `y` is the height."""

    def __init__(self, explanation: Explanation) -> None:
        lanes = lanes_of(explanation.trace.actors, explanation.trace.intruder)
        spacing = (COLUMN - _GUTTER) / max(len(lanes), 1)
        self.lifelines = {name: _GUTTER + (at + 0.5) * spacing for at, name in enumerate(lanes)}
        self.texts: list[Text] = []
        self.arrows: list[Arrow] = []
        self.dots: list[tuple[float, float]] = []
        self.y = 0.0
        rows = 1 + int(max((TYPE * ems(each) for each in lanes), default=0) // spacing)
        for at, (name, x) in enumerate(self.lifelines.items()):
            self._put(name, x - TYPE * ems(name) / 2, LINE * (1 + at % rows), False)
        self.top = self.y = LINE * (min(rows, len(lanes)) + 0.4)
        for step in explanation.steps:
            self._step(step)
        self.bottom = self.y = self.y + LINE / 2
        self._captions(explanation)
        self.y += LINE / 2

    def _put(self, text: str, x: float, y: float, is_formula: bool) -> None:
        width = TYPE * ems(text)
        self.texts.append(Text(max(0, min(x, COLUMN - width)), y, printable(text), width, is_formula))

    def _step(self, step: Narrated) -> None:
        entry, middle = step.entry, (COLUMN + _GUTTER) / 2
        start, end = (self.lifelines.get(each or entry.actor, middle) for each in (entry.sender, entry.receiver))
        lines = _wrapped((f"on {step.channel}: " if step.channel else "") + step.label, COLUMN - _GUTTER)
        width, first = TYPE * max(map(ems, lines)), self.y + LINE
        if start != end:
            x = (start + end - width) / 2
        else:  # beside its dot if there is room, and otherwise below
            x = start + 5 if start + 5 + width <= COLUMN else start - 5 - width
            self.dots.append((start, first - 2.5))
            self.y += LINE * (x < _GUTTER)
        for line in lines:
            self.y += LINE
            self._put(line, max(_GUTTER, min(x, COLUMN - width)), self.y, True)
        if start != end:
            self.y += 4.5
            self.arrows.append(Arrow(start, end, self.y, step.mark))
        self._put(str(entry.number), 0, self.y + 2.5 if start != end else first, False)
        self.y += 2

    def _captions(self, explanation: Explanation) -> None:
        for mark in (each for each in MARKS if any(arrow.mark == each for arrow in self.arrows)):
            self.y += LINE
            self.arrows.append(Arrow(0, 24, self.y - 2.5, mark))
            self._put(MARKS[mark], 30, self.y, False)
        captions = [(f"{name} = {text}", True) for name, text, _ in explanation.definitions]
        # One world's run shows no attack without the test that tells it from the other.
        captions += [(f"The run {explanation.world}.", False)] * bool(explanation.world)
        captions += [(each, False) for each in explanation.violation if explanation.world or explanation.is_honest]
        for caption, is_formula in captions:
            for at, line in enumerate(_wrapped(caption, COLUMN - _GUTTER)):
                self.y += LINE
                self._put(line, _GUTTER * bool(at), self.y, is_formula)


def _wrapped(text: str, room: float) -> list[str]:
    """A piece that is too wide by itself is cut after an opening bracket."""
    pieces = [
        part
        for word in words_of(text)
        for part in ([word] if TYPE * ems(word) <= room or "^" in word else word.replace("(", "(\0").split("\0"))
    ]
    lines = [""]
    for piece in pieces:
        if lines[-1] and TYPE * ems((lines[-1] + piece).rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return [each.rstrip() for each in lines]
