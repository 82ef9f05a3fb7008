"""Output that was read past the end of what a request supplied, or that came from an earlier request.

A *request* is the input between two sends. An over-read starts just after a byte of input, at any of the places that
the output passed through, and takes in *stale* bytes: those that were there before that input came.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from elench.engine.cgc.calls import ALLOCATIONS, INPUTS, OUTPUTS, Call
from elench.engine.cgc.lengths import length_of
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import MEMORY, Goal, Link, Origin, Slicer, is_input
from elench.engine.cgc.x86.cells import Cell

OVER_READ, EARLIER_REQUEST = "over-read", "earlier request"
_TRAIL = 64  # links, for the byte before a read
_WIDEST_LENGTH = 10  # bytes, or decimal digits


class SentByte(NamedTuple):
    """The byte at this place in a send."""

    send: Transfer
    at: int
    origin: Origin


class Leak(NamedTuple):
    """Leaked output, from `start` in this `send` on. `step` read it from `address`, and may be the send itself.

    `supplied` is the last byte of input before that address, which arrived by `request`. `length` is the input that
    decided how much was read. `inputs` are those that leaked, and `data` has the bytes that are known.
    """

    kind: str
    send: Call
    start: int
    size: int
    data: bytes
    step: int
    address: int
    request: Call
    supplied: tuple[int, int] | None
    length: tuple[tuple[int, int], ...]
    is_unterminated: bool
    inputs: tuple[tuple[int, int], ...]
    doubts: tuple[str, ...]


class _Arrival(NamedTuple):
    """The byte of input that another is a copy of."""

    call: Call
    step: int
    place: tuple[int, int]  # its descriptor and its offset

    def follows(self, other: _Arrival | None) -> bool:
        return other is not None and self.place == (other.place[0], other.place[1] + 1)


def _arrival(origin: Origin) -> _Arrival | None:
    writer = origin.chain[-1].writer if origin.chain and origin.is_single else None
    if not (isinstance(writer, Transfer) and is_input(writer) and writer.call.offset is not None):
        return None
    offset = writer.call.offset + origin.chain[-1].address - writer.address
    return _Arrival(writer.call, writer.step, (writer.call.channel or 0, offset))


def _places(byte: SentByte | None) -> set[int]:
    return {each.address for each in byte.origin.chain} if byte else set()


@dataclass
class _Run:
    """Consecutive bytes of output that may be a leak. `echoed` counts those of input that led up to `anchor`."""

    kind: str
    first: SentByte
    link: Link
    anchor: _Arrival
    echoed: int = 0
    is_inside: bool = False  # the read began before those
    last_read: int = 0  # the step
    size: int = 0
    is_stale: bool = False
    is_loop: bool = False
    data: bytearray = field(default_factory=bytearray)
    inputs: set[tuple[int, int]] = field(default_factory=set)
    doubts: set[str] = field(default_factory=set)

    @property
    def echo_start(self) -> tuple[int, int]:
        return self.anchor.place[0], self.anchor.place[1] - self.echoed + 1

    def add(self, byte: SentByte) -> None:
        if self.size == len(self.data) and byte.at < len(byte.send.data):
            self.data.append(byte.send.data[byte.at])
        self.size += 1
        self.inputs |= byte.origin.inputs if byte.origin.is_single else set()
        self.doubts |= byte.origin.doubts if self.size == 1 else set()


class LeakFinder:
    """Is shown each byte of output in turn."""

    def __init__(self, slicer: Slicer) -> None:
        self._slicer, self._found = slicer, list[Leak]()
        moved = [each for each in slicer.memory.transfers if each.is_buffer]
        self._receives = [each for each in moved if each.call.name in INPUTS]
        self._sends = [each.step for each in moved if each.call.name in OUTPUTS]
        self._run: _Run | None = None
        self._previous: SentByte | None = None
        self._last: _Arrival | None = None  # of the previous byte
        self._echoed = 0  # consecutive bytes of input, up to that one
        self._lead: SentByte | None = None  # the byte before those

    def leaks(self) -> list[Leak]:
        self._close()
        return self._found

    def note(self, byte: SentByte) -> None:
        arrival = _arrival(byte.origin)
        is_next = arrival is not None and arrival.follows(self._last)
        if self._previous and self._previous.send is not byte.send and not self._is_one_reply(self._previous, byte):
            self._close()
            self._previous = None
        if not (self._run and self._extends(self._run, byte, arrival, is_next)):
            was_in_run = self._run is not None
            self._close()
            if self._receives and not (is_next and not was_in_run):
                self._run = self._over_read(byte, arrival) or self._repeated(byte, arrival)
        if self._run:
            self._run.add(byte)
        self._echoed, self._lead = (self._echoed + 1, self._lead) if is_next and self._previous else (1, self._previous)
        self._previous, self._last = byte, arrival

    def _is_one_reply(self, one: SentByte, other: SentByte) -> bool:
        is_same = one.send.call.descriptor == other.send.call.descriptor
        return is_same and self._latest(one.send.step) is self._latest(other.send.step)

    def _latest(self, step: int) -> Transfer | None:
        """The last receive before this step."""
        at = bisect_left(self._receives, step, key=lambda each: each.step)
        return self._receives[at - 1] if at else None

    def _request_start(self, step: int) -> int:
        """The last send before the request that arrived at this step."""
        at = bisect_left(self._sends, step)
        return self._sends[at - 1] if at else -2

    def _extends(self, run: _Run, byte: SentByte, arrival: _Arrival | None, is_next: bool) -> bool:
        if run.kind == EARLIER_REQUEST:
            return is_next and arrival is not None and arrival.step <= self._request_start(run.anchor.step)
        link = next((each for each in byte.origin.chain if each.address == run.link.address + run.size), None)
        if link is None:
            return False
        is_stale = run.is_stale or self._is_stale(link, arrival, run.anchor)
        if arrival and not is_stale:
            return False  # the reply goes on with more of the request
        trace = self._slicer.trace
        run.is_loop |= link.step != run.link.step and trace.code[link.step] == trace.code[run.link.step]
        run.is_stale, run.last_read = is_stale, max(run.last_read, link.step)
        return True

    def _over_read(self, byte: SentByte, arrival: _Arrival | None) -> _Run | None:
        """The run that starts here, at the earliest place where this byte lay just after a byte of input."""
        before = _places(self._previous)
        for link in reversed(byte.origin.chain):
            is_echo = link.address - 1 in before
            anchor = self._last if is_echo else _arrival(self._origin(link.address - 1, link.step, link.number))
            if anchor and anchor.step < link.step and not (arrival and arrival.follows(anchor)):
                is_stale = self._is_stale(link, arrival, anchor)
                if is_stale or (is_echo and not arrival):
                    is_inside = link.address - self._echoed - 1 in _places(self._lead)
                    return _Run(
                        OVER_READ, byte, link, anchor, self._echoed * is_echo, is_inside, link.step, is_stale=is_stale
                    )
        return None

    def _origin(self, address: int, step: int, number: int) -> Origin:
        return self._slicer.follow([Goal(Cell(MEMORY, address & self._slicer.trace.top), step, number)], _TRAIL)

    def _is_stale(self, link: Link, arrival: _Arrival | None, anchor: _Arrival) -> bool:
        writer = link.writer
        if writer is None or (isinstance(writer, Transfer) and writer.call.name in ALLOCATIONS):
            return True
        if arrival is None:
            return writer.step < anchor.step
        if arrival.step <= self._request_start(anchor.step):
            return writer.step < anchor.step
        # Requests may come at once. Then the rest of an older one is stale, where a newer one overwrote its start.
        newer = self._slicer.memory.before(link.address - 1, link.step, link.number, only_writes=True)
        if newer is None or newer.step <= writer.step:
            return False
        number = self._slicer.trace.first.item(writer.step + 1)
        return arrival.follows(_arrival(self._origin(link.address - 1, writer.step + 1, number)))

    def _repeated(self, byte: SentByte, arrival: _Arrival | None) -> _Run | None:
        latest = self._latest(byte.send.step)
        if not (arrival and latest and arrival.step <= self._request_start(latest.step)):
            return None
        since = self._request_start(latest.step)
        link = [each for each in byte.origin.chain if each.step > since][-1]
        return _Run(EARLIER_REQUEST, byte, link, _Arrival(latest.call, latest.step, (0, 0)), is_stale=True)

    def _close(self) -> None:
        run, self._run = self._run, None
        if run and run.is_stale and (leak := self._judged(run)):
            self._found.append(leak)

    def _judged(self, run: _Run) -> Leak | None:
        anchor, send, is_over = run.anchor, run.first.send, run.kind == OVER_READ
        inputs, read = length_of(self._slicer, send, run.link, run.is_loop)
        # The length is in the request itself, and so after any older input that leaked.
        older = max((each for each in run.inputs if each < anchor.place and each[0] == anchor.place[0]), default=None)
        inputs = {each for each in inputs if not (older and run.echoed and each <= older < run.echo_start)}
        length = {each for each in inputs if self._byte_of(each, anchor.step, send.step) is not None}
        if is_searched := any(0 <= each - run.link.address <= run.size for each in read):
            length = set()  # it was found by looking for a terminator
        is_unterminated = is_over and (is_searched or not length) and self._is_string(run)
        if is_over and not self._is_telling(run, length, is_unterminated):
            return None
        facts = (
            run.size,
            bytes(run.data),
            run.link.step,
            run.link.address,
            anchor.call,
            anchor.place if is_over else None,
        )
        found = tuple(sorted(length)), is_unterminated, tuple(sorted(run.inputs)), tuple(sorted(run.doubts))
        return Leak(run.kind, send.call, run.first.at, *facts, *found)

    def _is_string(self, run: _Run) -> bool:
        """Whether the input starts a string that goes on to the end of the run. Within a template, it does not."""
        end = self._slicer.memory.byte(run.link.address + run.size, run.last_read)
        return run.echoed > 0 and not run.is_inside and end == 0 and len(run.data) == run.size and all(run.data)

    def _is_telling(self, run: _Run, length: Collection[tuple[int, int]], is_unterminated: bool) -> bool:
        """Whether an over-read is more than a field that lies next to the input, or zeros that pad it."""
        if not run.echoed:
            return bool(length)
        if run.size == len(run.data) and not any(run.data):
            return bool(length) and run.size > 1 and not self._is_honest(run, sorted(length))
        call = run.anchor.call
        is_in_buffer = call.address <= run.link.address < call.address + call.room
        return bool(length or is_unterminated or run.inputs or is_in_buffer)

    def _is_honest(self, run: _Run, length: list[tuple[int, int]]) -> bool:
        """Whether the length, read as a number in any usual way, is that of the bytes that were echoed."""
        field = bytes(self._byte_of(each, run.anchor.step, run.first.send.step) or 0 for each in length)
        values = {int.from_bytes(field, "little"), int.from_bytes(field, "big")}
        values |= {int(field)} if field.strip().isdigit() and len(field) <= _WIDEST_LENGTH else set()
        return bool(values & {run.echoed, run.anchor.place[1] - length[-1][1]})

    def _byte_of(self, place: tuple[int, int], arrived: int, sent: int) -> int | None:
        """A byte of the request that arrived at this step, or 0 if it is not logged. None if it is not of that one."""
        low, high = (
            bisect_right(self._receives, each, key=lambda each: each.step)
            for each in (self._request_start(arrived), sent)
        )
        for each in reversed(self._receives[low:high]):
            at = place[1] - (each.call.offset or 0)
            if (each.call.channel or 0) == place[0] and 0 <= at < each.size:
                return each.byte(each.address + at) or 0
        return None
