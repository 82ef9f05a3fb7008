"""The functions and the system calls of an imported trace, from its binaries and its registers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.binaries.listings import listing_of
from elench.engine.cgc.blocks import Listing
from elench.engine.cgc.calls import Call, Log
from elench.engine.cgc.linux import convention_of, name_of
from elench.engine.cgc.trace import Trace
from elench.engine.source import Notice

_OPENING = "the trace does not say which bytes were input when it began"
_PLAIN_INPUTS, _PLAIN_OUTPUTS = ("read", "recvfrom"), ("write", "sendto")
_LARGEST = 1 << 31  # bytes that Linux moves at once


def imported_listing(trace: Trace, images: Sequence[Image], notices: list[Notice]) -> Listing:
    loaded = []
    for image, slide in zip(images, [*trace.facts.slides, *[None] * len(images)], strict=False):
        if slide is None:
            notices.append(
                Notice(
                    "refused", f"the code of {image.path} fits no part of {trace.path}, or too little of it ran to tell"
                )
            )
        else:
            loaded.append((image, slide))
    return listing_of(loaded, trace.sites.tolist(), {})


def imported_log(trace: Trace, images: Sequence[Image]) -> Log:
    """The plain reads and writes of a Linux program. Their offsets count from the trace's start."""
    calls, moved = [], Counter[tuple[bool, int]]()
    is_linux = all(each.is_linux for each in images)
    for trap in trace.columns["traps"].tolist() if images and is_linux else ():
        machine, registers = convention_of(trace.instruction(trap).code, trace.bits)
        given = [trace.register(name, trap) for name in ("rax", *registers[:3])] + [trace.register("rax", trap + 1)]
        if None in given or trap + 1 == trace.steps or trace.has_gap(trap, trap + 1):
            continue
        number, descriptor, address, room, size = (each or 0 for each in given)
        if (name := name_of(number, machine)) in _PLAIN_INPUTS + _PLAIN_OUTPUTS:
            size, key = size * (size <= min(room, _LARGEST)), (name in _PLAIN_INPUTS, descriptor)
            call = Call(name, trap + 1, trace.address(trap), address, size, descriptor=descriptor, offset=moved[key])
            calls.append(call._replace(step=trap, room=room))
            moved[key] += size
    return Log(tuple(calls), opening=_OPENING)
