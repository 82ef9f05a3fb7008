"""Stretches of output that may be leaks.

An over-read starts just after a byte of input, its *anchor*, at any of the places that the output passed through. It
takes in *stale* bytes: those that were there before the anchor came.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from elench.engine.cgc.calls import ALLOCATIONS, Place
from elench.engine.cgc.goals import MEMORY, Goal
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import Link, Origin, Slicer
from elench.engine.cgc.sending.requests import Arrival, Requests, arrival_of
from elench.engine.cgc.x86.cells import Cell

OVER_READ, EARLIER_REQUEST = "over-read", "earlier request"
_TRAIL = 64  # links, for the byte before a read


class SentByte(NamedTuple):
    """The byte at this place in a send."""

    send: Transfer
    at: int
    origin: Origin


@dataclass
class Suspect:
    """Consecutive bytes of output, the first of which was read at `link`."""

    kind: str
    first: SentByte
    link: Link
    anchor: Arrival  # of an earlier request's bytes, the latest receive
    is_stale: bool
    echoed: int = 0  # bytes of input that were sent just before, up to the anchor
    is_inside: bool = False  # the read began before those
    answered: Place | None = None  # the last byte of input that was sent before those
    size: int = 0
    last_read: int = 0  # the step
    is_loop: bool = False
    has_older: bool = False  # some of its bytes came by another call than the anchor
    data: bytearray = field(default_factory=bytearray)
    inputs: set[Place] = field(default_factory=set)

    def add(self, byte: SentByte, arrival: Arrival | None) -> None:
        self.has_older |= arrival is not None and arrival.step < self.anchor.step
        if self.size == len(self.data) and byte.at < len(byte.send.data):
            self.data.append(byte.send.data[byte.at])
        self.size += 1
        self.inputs |= byte.origin.inputs if byte.origin.is_single else set()


def _places(byte: SentByte | None) -> set[int]:
    return {each.address for each in byte.origin.chain} if byte else set()


class SuspectFinder:
    """Is shown each byte of output in turn."""

    def __init__(self, slicer: Slicer, requests: Requests) -> None:
        self._slicer, self._requests, self._found = slicer, requests, list[Suspect]()
        self._open: Suspect | None = None
        self._previous: SentByte | None = None
        self._last: Arrival | None = None  # of the previous byte
        self._echoed = 0  # consecutive bytes of input, up to that one
        self._lead: SentByte | None = None  # the byte before those
        self._answered: Place | None = None

    @property
    def suspects(self) -> list[Suspect]:
        return [each for each in self._found if each.is_stale]

    def note(self, byte: SentByte) -> None:
        arrival = arrival_of(byte.origin)
        is_next = arrival is not None and arrival.follows(self._last)
        if self._previous and self._previous.send is not byte.send and not self._is_one_reply(self._previous, byte):
            self._open = self._previous = None
        if not (self._open and self._extends(self._open, byte, arrival, is_next)):
            is_new = self._requests.receives and (self._open or not is_next)
            self._open = self._over_read(byte, arrival) or self._repeated(byte, arrival) if is_new else None
            self._found += [self._open] if self._open else []
        if self._open:
            self._open.add(byte, arrival)
        if is_next and self._previous:
            self._echoed += 1
        else:
            self._echoed, self._lead = 1, self._previous
            self._answered = self._last.place if self._last else self._answered
        self._previous, self._last = byte, arrival

    def _is_one_reply(self, one: SentByte, other: SentByte) -> bool:
        is_same = one.send.call.descriptor == other.send.call.descriptor
        return is_same and self._requests.latest(one.send.step) is self._requests.latest(other.send.step)

    def _extends(self, suspect: Suspect, byte: SentByte, arrival: Arrival | None, is_next: bool) -> bool:
        if suspect.kind == EARLIER_REQUEST:
            return is_next and arrival is not None and arrival.step <= self._requests.start(suspect.anchor.step)
        first, code = suspect.link, self._slicer.trace.code
        if not (
            link := next((each for each in byte.origin.chain if each.address == first.address + suspect.size), None)
        ):
            return False
        is_stale = suspect.is_stale or self._is_stale(link, arrival, suspect.anchor)
        if arrival and not is_stale:
            return False  # the reply goes on with more of the request
        suspect.is_loop |= link.step != first.step and code.item(link.step) == code.item(first.step)
        suspect.is_stale, suspect.last_read = is_stale, max(suspect.last_read, link.step)
        return True

    def _over_read(self, byte: SentByte, arrival: Arrival | None) -> Suspect | None:
        """The one that starts here, at the earliest place where this byte lay just after a byte of input."""
        before = _places(self._previous)
        for link in reversed(byte.origin.chain):
            is_echo = link.address - 1 in before
            anchor = self._last if is_echo else self._arrival(link.address - 1, link.step, link.number)
            anchor = anchor or (None if is_echo else self._requests.before_nothing(link.address, link.step))
            if anchor and anchor.step < link.step and not (arrival and arrival.follows(anchor)):
                # A terminator may come first, and the stale bytes only after it.
                if (is_stale := self._is_stale(link, arrival, anchor)) or (is_echo and not arrival):
                    is_inside = link.address - self._echoed - 1 in _places(self._lead)
                    echo = self._echoed * is_echo, is_inside, self._answered
                    return Suspect(OVER_READ, byte, link, anchor, is_stale, *echo, last_read=link.step)
        return None

    def _arrival(self, address: int, step: int, number: int) -> Arrival | None:
        goal = Goal(Cell(MEMORY, address & self._slicer.trace.top), step, number)
        return arrival_of(self._slicer.follow([goal], _TRAIL))

    def _is_stale(self, link: Link, arrival: Arrival | None, anchor: Arrival) -> bool:
        writer = link.writer
        if writer is None or (isinstance(writer, Transfer) and writer.call.name in ALLOCATIONS):
            return True
        if arrival is None or arrival.step <= self._requests.start(anchor.step):
            return writer.step < anchor.step
        # Requests may come at once. Then the rest of an older one is stale, where a newer one overwrote its start.
        newer = self._slicer.memory.before(link.address - 1, link.step, link.number, only_writes=True)
        if newer is None or newer.step <= writer.step or arrival.place > anchor.place:
            return False
        number = self._slicer.trace.first.item(writer.step + 1)
        return arrival.follows(self._arrival(link.address - 1, writer.step + 1, number))

    def _repeated(self, byte: SentByte, arrival: Arrival | None) -> Suspect | None:
        latest = self._requests.latest(byte.send.step)
        if not (arrival and latest and arrival.step <= (since := self._requests.start(latest.step))):
            return None
        link = [each for each in byte.origin.chain if each.step > since][-1]
        return Suspect(
            EARLIER_REQUEST, byte, link, Arrival(latest.call, latest.step, (latest.call.channel, 0)), is_stale=True
        )
