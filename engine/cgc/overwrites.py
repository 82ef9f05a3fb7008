"""Bad addresses and where they came from: overwritten return addresses, function pointers and data pointers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from elench.engine.cgc.calls import Call, Place
from elench.engine.cgc.functions import Functions
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Transfer
from elench.engine.cgc.origins import MOST_LINKS, Hop, Origin, Slicer, is_input
from elench.engine.cgc.steering import selection
from elench.engine.cgc.trace import Access
from elench.engine.cgc.x86.cells import Cell
from elench.engine.cgc.x86.effects import effect_of

RETURN_ADDRESS, FUNCTION_POINTER, DATA_POINTER = "return address", "function pointer", "data pointer"
DIVISOR, CANARY, CODE = "divisor", "stack canary", "code"
COMPUTED = Flow.RETURN, Flow.COMPUTED_CALL, Flow.COMPUTED_JUMP
MOST_EXAMINED = 200  # stray returns, and computed calls and jumps
_SHORT_TRAIL = 300  # links, for each of those
_SELECTING = 20_000  # links, for the addresses on a crash's trail


class Copy(NamedTuple):
    """The writes that one instruction or one call made on the trail: the first and last step, and the bytes."""

    step: int
    last_step: int
    addresses: tuple[int, ...]
    call: Call | None = None
    is_input: bool = False


class Cause(NamedTuple):
    """The address that `step` used. `selectors` are the inputs that only
    chose where it was loaded or stored. `overwrite` is the one of the `trail`, latest first, that did the damage.
    `unwritten` are the addresses that it came from and that nothing in the trace wrote."""

    kind: str
    step: int
    value: int | None
    inputs: tuple[Place, ...]
    selectors: tuple[Place, ...]
    is_copy: bool
    trail: tuple[Copy, ...]
    overwrite: Copy | None
    doubts: tuple[str, ...]
    unwritten: tuple[int, ...]

    @property
    def offsets(self) -> list[int]:
        """Its offsets in the input, on the first channel that it came from."""
        return [offset for channel, offset in self.inputs if channel == self.inputs[0][0]]

    @property
    def received(self) -> Copy | None:
        """Where its first input byte arrived."""
        arrivals = [each for each in self.trail if each.is_input]
        return arrivals[-1] if arrivals else None


def transfer_cause(slicer: Slicer, functions: Functions, step: int, most: int = MOST_LINKS) -> Cause:
    """The cause of the address to which a return, or a computed call or jump, goes."""
    trace = slicer.trace
    origins = _untraced_return(slicer, step, most) or slicer.of_cells(slicer.effect(step).target, step, most)
    following = None if trace.has_gap(step, step + 1) else trace.own_step(step, 1)
    kind = RETURN_ADDRESS if trace.flow(step) == Flow.RETURN else FUNCTION_POINTER
    value = _value_of(origins) if following is None else trace.address(following)
    return _cause(slicer, functions, kind, step, value, origins, most)


def operand_cause(slicer: Slicer, functions: Functions, kind: str, step: int, operand: Sequence[Cell]) -> Cause:
    origins = slicer.of_cells(operand, step)
    return _cause(slicer, functions, kind, step, _value_of(origins), origins)


def code_cause(slicer: Slicer, functions: Functions, step: int, address: int) -> Cause:
    """The cause of the first byte of code at an address, after this step."""
    return _cause(slicer, functions, CODE, step, None, [slicer.of_memory(address, step)])


def _value_of(origins: Sequence[Origin]) -> int | None:
    known = [each.value for each in origins]
    return None if None in known or not known else int.from_bytes(bytes(each or 0 for each in known), "little")


def _untraced_return(slicer: Slicer, step: int, most: int) -> list[Origin]:
    """The origin of a return address whose load the trace lacks. Its slot is the one that the call wrote."""
    trace = slicer.trace
    if trace.flow(step) != Flow.RETURN or trace.numbers(step) or step != trace.steps - 1:
        return []
    frame = trace.frame_at(step, trace.depth(step))
    slots = [each.address for each in trace.accesses_of(frame.caller) if each.is_write] if frame and frame.depth else []
    origins = [slicer.of_memory(slot + at & trace.top, step, most) for slot in slots[:1] for at in range(trace.word)]
    return origins if all(each.value is not None for each in origins) else []


def pointer_cause(slicer: Slicer, functions: Functions, step: int, code: bytes) -> Cause | None:
    """The cause of the address that this instruction could not reach. `step` may be one past the trace's last."""
    trace, pointers = slicer.trace, effect_of(code, slicer.trace.bits).pointers
    if len(pointers) == 2 and step < trace.steps and trace.flow(step) == Flow.COPY:
        accesses = trace.numbers(step)
        if accesses and not trace.access(accesses[-1]).is_write:
            pointers = ("rdi",)  # its load went well
        elif trace.has_registers and not accesses:
            pointers = ("rsi",)
    if not pointers:
        return None
    value = trace.register(pointers[0], step) if len(pointers) == 1 else None
    return _cause(slicer, functions, DATA_POINTER, step, value, [slicer.of_pointers(pointers, step)])


def hijacks(slicer: Slicer, functions: Functions) -> tuple[list[Cause], int]:
    """Transfers that an overwrite or the input steered, and how many candidates were not examined."""
    columns, found = slicer.trace.columns, []
    strays = list(zip(columns["strays"].tolist(), columns["stray_callers"].tolist(), strict=True))
    has_input = any(map(is_input, slicer.memory.transfers))  # only input tells a bad computed target from a good one
    candidates = sorted(strays + [(step, -1) for step in columns["computed"].tolist() if has_input])
    half = MOST_EXAMINED // 2
    for step, caller in candidates[:half] + candidates[half:][-half:]:
        target = slicer.effect(step).target
        if caller >= 0 or any(each.is_received for each in slicer.of_cells(target, step, _SHORT_TRAIL)):
            cause = transfer_cause(slicer, functions, step, _SHORT_TRAIL)
            found += [cause] * bool(cause.received or cause.overwrite)
    return found, max(0, len(candidates) - MOST_EXAMINED)


def _cause(
    slicer: Slicer,
    functions: Functions,
    kind: str,
    step: int,
    value: int | None,
    origins: Sequence[Origin],
    most: int = MOST_LINKS,
) -> Cause:
    trail = copies(slicer, (hop for each in origins for hop in each.hops))
    inputs = sorted({each for origin in origins for each in origin.inputs})
    lookups = (each for origin in origins for each in origin.lookups)
    selecting = selection(slicer, lookups, min(most, _SELECTING))
    selectors = selecting.inputs.difference(inputs)
    is_open = selecting.is_cut and not inputs and most > _SHORT_TRAIL
    unwritten = tuple(sorted({each for origin in origins for each in origin.unwritten}))
    doubts = tuple(sorted({each for origin in origins for each in origin.doubts}))
    doubts += ("the addresses on its trail were followed only up to the limit",) * is_open
    is_copy = all(each.is_copy for each in origins)
    overwrite = _overwrite(slicer, functions, kind, origins, trail)
    return Cause(
        kind, step, value, tuple(inputs), tuple(sorted(selectors)), is_copy, trail, overwrite, doubts, unwritten
    )


def copies(slicer: Slicer, hops: Iterable[Hop]) -> tuple[Copy, ...]:
    """A loop that moves neighbouring bytes counts once."""
    groups: dict[tuple[bool, int], list[list[Hop]]] = {}
    for hop in sorted(hops, key=lambda each: (each.address, each.writer.step)):
        is_call = isinstance(hop.writer, Transfer)
        runs = groups.setdefault((is_call, hop.writer.step if is_call else slicer.trace.code.item(hop.writer.step)), [])
        if not runs or hop.address > runs[-1][-1].address + 1:
            runs.append([])
        runs[-1].append(hop)
    found = []
    for run in (run for runs in groups.values() for run in runs):
        steps, writer = [each.writer.step for each in run], run[0].writer
        call = writer.call if isinstance(writer, Transfer) else None
        addresses = tuple(dict.fromkeys(each.address for each in run))
        found.append(Copy(min(steps), max(steps), addresses, call, is_input(writer)))
    return tuple(sorted(found, key=lambda each: (-each.last_step, each.addresses)))


def _overwrite(
    slicer: Slicer, functions: Functions, kind: str, origins: Sequence[Origin], trail: Sequence[Copy]
) -> Copy | None:
    # A partial overwrite leaves bytes that the program itself wrote, and those did no damage.
    steered = [each for each in origins if each.is_received] or origins
    hops = [each.hops[0] for each in steered if each.hops]
    if kind == FUNCTION_POINTER:
        # The pointer may have been copied since. The damage was done where a function's address was replaced.
        replacing = (hop for each in steered for hop in each.hops[:32] if _replaces_entry(slicer, functions, hop))
        hops = list(replacing) or hops
    hops = [hop for hop in hops if isinstance(hop.writer, Transfer) or not _is_call(slicer, hop.writer)]
    if not hops or kind in (DATA_POINTER, DIVISOR, CODE):
        return None
    hop = max(hops, key=lambda each: each.writer.step)
    covering = (each for each in trail if hop.address in each.addresses)
    return next(each for each in covering if each.step <= hop.writer.step <= each.last_step)


def _is_call(slicer: Slicer, writer: Access) -> bool:
    return slicer.trace.flow(writer.step) in (Flow.CALL, Flow.COMPUTED_CALL)


def _replaces_entry(slicer: Slicer, functions: Functions, hop: Hop) -> bool:
    trace, writer = slicer.trace, hop.writer
    if writer.step < 0:
        return False
    number = writer.number if isinstance(writer, Access) else trace.first.item(writer.step)
    earlier = slicer.memory.before(hop.address, writer.step, number, only_writes=True)
    if (
        not isinstance(earlier, Access)
        or earlier.size != trace.word
        or trace.code[earlier.step] == trace.code[writer.step]
    ):
        return False
    is_argument = isinstance(writer, Access) and trace.instruction(writer.step).text.startswith("push")
    return not is_argument and earlier.value is not None and functions.is_entry(earlier.value)
