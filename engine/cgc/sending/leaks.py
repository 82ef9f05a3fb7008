"""Output that was read past the end of what a request supplied, or that came from an earlier request."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.cgc.calls import Call, Place
from elench.engine.cgc.origins import Slicer
from elench.engine.cgc.sending.lengths import length_of
from elench.engine.cgc.sending.requests import Requests
from elench.engine.cgc.sending.suspects import EARLIER_REQUEST, OVER_READ, Suspect

_WIDEST_LENGTH = 10  # decimal digits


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
    supplied: Place | None
    length: tuple[Place, ...]
    is_unterminated: bool
    inputs: tuple[Place, ...]
    doubts: tuple[str, ...]


def judged(suspect: Suspect, slicer: Slicer, requests: Requests) -> Leak | None:
    """The leak, unless the suspect is only a field that lies next to the input, or its padding."""
    anchor, first, link, is_over = suspect.anchor, suspect.first, suspect.link, suspect.kind == OVER_READ
    inputs, read = length_of(slicer, first.send, link, suspect.is_loop)
    field = {each: requests.byte(each, anchor.step, first.send.step) for each in _latest(inputs, suspect)}
    # A length that was found by reading the suspect itself is that of a string, and no claim of the request's.
    is_searched = any(0 <= each - link.address <= suspect.size for each in read)
    length = {} if is_searched else {place: value for place, value in field.items() if value is not None}
    is_unterminated = is_over and not length and _is_string(suspect, slicer)
    if is_over and not _is_telling(suspect, length, is_unterminated):
        if not suspect.has_older:
            return None
        is_over = False
    return Leak(
        OVER_READ if is_over else EARLIER_REQUEST,
        first.send.call,
        first.at,
        suspect.size,
        bytes(suspect.data),
        link.step,
        link.address,
        anchor.call,
        anchor.place if is_over else None,
        tuple(length),
        is_unterminated,
        tuple(sorted(suspect.inputs)),
        tuple(sorted(first.origin.doubts)),
    )


def _latest(inputs: set[Place], suspect: Suspect) -> list[Place]:
    """The inputs, without those of older requests. Their lengths also decide how much room a buffer has left."""
    channel, offset = suspect.anchor.place
    known = (each[1] for each in (*suspect.inputs, suspect.answered) if each and each[0] == channel)
    older = max((each for each in known if each <= offset - suspect.echoed), default=-1)
    return sorted([each for each in inputs if each[0] != channel or each[1] > older] or inputs)


def _is_string(suspect: Suspect, slicer: Slicer) -> bool:
    """Whether the input starts a string that goes on to the suspect's end. Within a template, it does not."""
    is_text = len(suspect.data) == suspect.size and all(suspect.data)
    end = slicer.memory.byte(suspect.link.address + suspect.size & slicer.trace.top, suspect.last_read)
    return suspect.echoed > 0 and not suspect.is_inside and is_text and end == 0


def _is_telling(suspect: Suspect, length: dict[Place, int], is_unterminated: bool) -> bool:
    is_claimed = bool(length) and not _is_honest(suspect, length)
    if not suspect.echoed:
        return is_claimed
    if suspect.size == len(suspect.data) and len(set(suspect.data)) == 1 and not suspect.inputs:  # padding
        return is_claimed and suspect.size > 1
    call = suspect.anchor.call
    is_unfilled = call.size <= suspect.link.address - call.address < call.room
    return is_claimed or is_unterminated or (suspect.has_older if length else is_unfilled)


def _is_honest(suspect: Suspect, length: dict[Place, int]) -> bool:
    """Whether the length, read as a number in any usual way, is that of the bytes that were echoed."""
    field = bytes(length.values())
    values = {int.from_bytes(field, "little"), int.from_bytes(field, "big")}
    values |= {int(field)} if field.strip().isdigit() and len(field) <= _WIDEST_LENGTH else set()
    return bool(values & {suspect.echoed, suspect.anchor.place[1] - max(length)[1]})
