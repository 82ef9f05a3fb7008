"""Sentences about a run's output, and its leaks."""

from __future__ import annotations

import re

from elench.engine.cgc.recording import Recording
from elench.engine.cgc.sending.leaks import Leak
from elench.engine.cgc.sending.outputs import Stretch
from elench.engine.cgc.sending.suspects import OVER_READ
from elench.tui.text.cgc_wording import amount, call_text, escaped, inputs, step_text

_PIECES, _SHOWN = 4, 48  # of a leak, between its zeros; bytes of each
_ZEROS = re.compile(rb"^\0+|\0{4,}|\0+$")


def stretch_text(stretch: Stretch) -> str:
    call, start, size = stretch[:3]
    shown = f" {escaped(call.data[start : start + size], 16)}" * (start < len(call.data))
    return f"{amount(size, 'byte')}{shown} {_origin_text(stretch)}" + " (in doubt)" * bool(stretch.doubts)


def _origin_text(stretch: Stretch) -> str:
    if stretch.kind == "input":
        channel, offset = stretch.inputs[0]
        return f"from {inputs([(channel, offset + at) for at in range(stretch.size)])}"
    if stretch.kind == "computed":
        return f"computed from {inputs(stretch.inputs)}"
    if stretch.source is not None:
        return f"from {stretch.source:#x}, which {stretch.writer or 'nothing traced'} wrote"
    return "made by the program" if stretch.kind == "program" else "of unknown origin"


def leak_title(leak: Leak) -> str:
    if leak.kind == OVER_READ:
        return f"LEAK  {amount(leak.size, 'byte')} read past the end of what the request supplied"
    return f"Possible leak: {amount(leak.size, 'byte')} of an earlier request, which may be sent on purpose"


def leak_sentences(leak: Leak) -> list[str]:
    found = [f"The request's bytes end with {inputs([leak.supplied])}."] if leak.supplied else []
    if leak.length:
        found.append(f"The length came from {inputs(leak.length)}.")
    elif leak.kind == OVER_READ:
        found.append(
            "No terminator followed them." if leak.is_unterminated else "No input was found behind the length."
        )
    found += [f"It holds {inputs(leak.inputs)}."] * bool(leak.inputs)
    pieces = [escaped(each, _SHOWN) for each in _ZEROS.split(leak.data) if each]
    sent = ", ".join(pieces[:_PIECES]) + ", and more" * (len(pieces) > _PIECES) if pieces else "only zeros"
    return [" ".join(found)] * bool(found) + [f"Sent: {sent}"] * bool(leak.data)


def leak_rows(leak: Leak, run: Recording) -> list[tuple[int, str]]:
    """A leak from the send back to the request, each row with its step."""
    sent, offset = (
        leak.send.step or 0,
        "" if leak.send.offset is None else f", as offset {leak.send.offset + leak.start}",
    )
    read = f"{step_text(leak.step, run)} read them, from {leak.address:#x} on"
    rows = [(sent, f"{leak.send.name} sent them to fd {leak.send.descriptor}{offset}"), (leak.step, read)]
    return [*rows, (-1 if leak.request.step is None else leak.request.step, f"the request: {call_text(leak.request)}")]
