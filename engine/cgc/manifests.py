"""The manifest of a recording: all that `record` learnt beside the trace."""

from __future__ import annotations

from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from elench.engine.cgc.blocks import Function, Listing
from elench.engine.cgc.calls import INPUTS, Call, Log
from elench.engine.cgc.streams import Stream
from elench.engine.cgc.trace import Trace
from elench.engine.source import InputError

FORMAT = 1
_LARGEST = 1 << 30  # bytes; a full log and the functions of a large program must fit
TRACE_NAME, MANIFEST_NAME = "trace.txt.gz", "recording.json"
Count: TypeAlias = Annotated[int, Meta(ge=0, le=1 << 62)]  # also an address of the program's own


class Ending(Struct, omit_defaults=True):
    """How a recording ended: the program's `exit`, a `signal`, or `stopped` by the recorder. `text` says so."""

    kind: Literal["exit", "signal", "stopped"]
    text: str
    status: int | None = None
    signal: str = ""
    eip: int | None = None


class Logged(Struct, omit_defaults=True):
    """A system call, with the fields of a `Call`."""

    name: str
    step: Annotated[int, Meta(ge=-1, le=1 << 30)]
    eip: Count = 0
    returned: int | None = None
    address: Count = 0
    size: Count = 0
    data: bytes = b""
    results: tuple[tuple[Count, bytes], ...] = ()
    descriptor: int | None = None
    offset: Count | None = None
    file: str = ""
    room: Count = 0
    size_at: Count = 0
    moved_from: Count = 0


class Named(Struct, array_like=True):
    name: str
    entry: Count
    end: Count
    blocks: Annotated[tuple[Count, ...], Meta(min_length=1)]


class Manifest(Struct):
    """`recording` is the format. `lines` has the addresses that ran of each `file:line`."""

    recording: int
    command: list[str]
    instructions: int
    ending: Ending
    calls: list[Logged]
    functions: list[Named]
    lines: dict[str, list[Count]]

    @property
    def listing(self) -> Listing:
        functions = sorted(Function(each.entry, each.name, each.blocks, each.end) for each in self.functions)
        return Listing(tuple(functions), lines={at: line for line, own in self.lines.items() for at in own})

    def log_for(self, trace: Trace, path: str) -> Log:
        """The calls, on this trace. Those of another run would blame the wrong input, so they are refused."""
        is_cut = not trace.path or bool(trace.facts.damage or trace.facts.unknown)
        placed = (each for each in self.calls if 0 <= each.step < trace.steps)
        if not (is_cut or trace.steps == self.instructions) or any(trace.address(e.step) != e.eip for e in placed):
            raise InputError(f"{path} is not about the run in {trace.path}, or lines of that trace are lost")
        calls = (Call(cycle=each.step + 1, **msgspec.structs.asdict(each)) for each in self.calls)
        kept = tuple(each if (each.step or 0) < trace.steps else each._replace(step=None) for each in calls)
        kept = _in_turns(kept)
        is_late = any(each.step == -1 and each.name in INPUTS and each.size for each in kept)
        return Log(kept, is_whole=True, opening="input may have been copied before the trace began" * is_late)


def _in_turns(calls: tuple[Call, ...]) -> tuple[Call, ...]:
    """The calls, with the files and connections that were read through one descriptor told apart."""
    files: dict[int | None, dict[str, int]] = {}
    for each in calls:
        if each.name in INPUTS and each.size:
            own = files.setdefault(each.descriptor, {})
            own.setdefault(each.file, len(own) + 1)
    shared = {descriptor: own for descriptor, own in files.items() if len(own) > 1}
    return tuple(each._replace(turn=shared.get(each.descriptor, {}).get(each.file, 0)) for each in calls)


class _Versioned(Struct):
    recording: int


def read_manifest(path: str) -> Manifest:
    text = Stream(path).text(_LARGEST)
    try:
        if (found := msgspec.json.decode(text, type=_Versioned).recording) != FORMAT:
            raise InputError(f"{path} is a recording of format {found}, and this version reads format {FORMAT}")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
