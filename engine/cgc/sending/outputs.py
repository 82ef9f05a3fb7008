"""Where each byte that a program sends came from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from elench.engine.cgc.calls import OUTPUTS, Call, Place
from elench.engine.cgc.goals import MEMORY, Goal
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import Origin, Slicer
from elench.engine.cgc.sending.leaks import Leak, judged
from elench.engine.cgc.sending.requests import Requests
from elench.engine.cgc.sending.suspects import OVER_READ, SentByte, SuspectFinder
from elench.engine.cgc.x86.cells import Cell

MOST_BYTES = 200_000
MOST_LINKS = 1_000_000  # followed for all the output, and again for the lengths of its leaks
_TRAIL = 200  # links, for each byte


class Stretch(NamedTuple):
    """Bytes of one call's output, from `start` on, that came from one place.

    `kind` is `input`, `memory` that nothing wrote, or `kernel`, for a copy of the bytes from `source` on. It is
    `computed` for bytes that all depend on the `inputs`, and else `program`, or `unknown` if there are `doubts`.
    """

    call: Call
    start: int
    size: int
    kind: str
    source: int | None  # an offset in the input, or an address
    inputs: tuple[Place, ...]  # of the first byte
    writer: str  # the system call, for `kernel`
    doubts: tuple[str, ...]

    def goes_on_with(self, other: Stretch) -> bool:
        if other.call is not self.call or (self.kind, self.writer, self.doubts) != (other.kind, *other[-2:]):
            return False
        if self.source is None:
            return self.inputs == other.inputs
        is_next = other.source == self.source + self.size
        return is_next and [each[0] for each in self.inputs] == [each[0] for each in other.inputs]


class Sent(NamedTuple):
    """A run's output and its leaks, over-reads first. `left` counts the bytes that were past the limit."""

    stretches: list[Stretch]
    leaks: list[Leak]
    left: int

    @property
    def over_read(self) -> Leak | None:
        """The first one."""
        return next((each for each in self.leaks if each.kind == OVER_READ), None)


def examined(slicer: Slicer) -> Sent:
    sends = [
        each for each in slicer.memory.transfers if each.is_buffer and each.call.name in OUTPUTS and each.step >= 0
    ]
    requests = Requests(slicer.memory)
    finder, stretches, left = SuspectFinder(slicer, requests), list[Stretch](), sum(each.size for each in sends)
    for byte in _followed(slicer, sends):
        finder.note(byte)
        own = _stretch(byte.send.call, byte.at, byte.origin)
        if stretches and stretches[-1].goes_on_with(own):
            own = stretches.pop()
            own = own._replace(size=own.size + 1)
        stretches.append(own)
        left -= 1
    leaks, limit = list[Leak](), slicer.links + MOST_LINKS
    for suspect in sorted(finder.suspects, key=lambda each: each.kind != OVER_READ):
        if slicer.links > limit:
            left += suspect.size
        elif leak := judged(suspect, slicer, requests):
            leaks.append(leak)
    return Sent(stretches, leaks, left)


def _followed(slicer: Slicer, sends: list[Transfer]) -> Iterator[SentByte]:
    limit, count = slicer.links + MOST_LINKS, 0
    for send in sends:
        number = slicer.trace.first.item(send.step)
        for at in range(send.size):
            if slicer.links > limit or (count := count + 1) > MOST_BYTES:
                return
            address = send.address + at & slicer.trace.top
            goal = Goal(Cell(MEMORY, address), send.step, number, send.byte(send.address + at))
            yield SentByte(send, at, slicer.follow([goal], _TRAIL))


def _stretch(call: Call, at: int, origin: Origin) -> Stretch:
    inputs, doubts = tuple(sorted(origin.inputs)), tuple(sorted(origin.doubts))
    last = origin.chain[-1] if origin.is_copy and origin.chain else None
    kind, source, writer = "computed" if inputs else "unknown" if doubts else "program", None, ""
    if last and inputs:
        kind, source = "input", inputs[0][1]
    elif last and isinstance(last.writer, Transfer):
        kind, source, writer = "kernel", last.address, last.writer.call.name
    elif last and origin.unwritten:
        kind, source = "memory", last.address
    return Stretch(call, at, 1, kind, source, inputs, writer, doubts)
