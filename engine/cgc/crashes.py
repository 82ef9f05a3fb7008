"""How a run ended, and where its events lie on the trace.

A crash is what the event summary reports. Only where there is no summary is one inferred, from a trace that ends by
going to an address that is not code. The input is blamed only if the trace's end accounts for the crash.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.calls import Place
from elench.engine.cgc.functions import Functions
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.origins import Slicer
from elench.engine.cgc.overwrites import (
    CANARY,
    COMPUTED,
    DIVISOR,
    Cause,
    code_cause,
    operand_cause,
    pointer_cause,
    transfer_cause,
)
from elench.engine.cgc.steering import tested_before
from elench.engine.cgc.summaries import Event
from elench.engine.cgc.trace import Trace
from elench.engine.cgc.x86.cells import FLAGS, holds
from elench.engine.cgc.x86.checks import canary_of, divisor_of

_INFERRED = "no event summary confirms it: the trace ends by going to an address that is not code"
_MOST_FRAMES, _CHECK_TO_CALL = 16, 16  # between an abort and a check of the stack; steps between that and its call


class Crash(NamedTuple):
    """A crash, which is inferred if it has no `event`. `step` is the last one, if the trace gets that far.

    Where no input is behind its cause, `tested` is the input behind the branches just before it.
    """

    eip: int | None
    event: Event | None
    step: int | None = None
    cause: Cause | None = None
    remark: str = ""
    tested: tuple[Place, ...] = ()


def last_step(trace: Trace) -> int | None:
    return trace.own_step(trace.steps, -1)


def reported(event: Event, slicer: Slicer, functions: Functions) -> Crash:
    crash = _accounted(event, slicer, functions)
    if crash.step is None or (crash.cause and (crash.cause.inputs or crash.cause.selectors)):
        return crash
    if (
        crash.eip is not None
        and (code := code_cause(slicer, functions, crash.step, crash.eip & slicer.trace.top)).inputs
    ):
        return crash._replace(cause=code, remark="")
    return crash._replace(tested=() if event.meaning == "SIGABRT" else tested_before(slicer, crash.step))


def _accounted(event: Event, slicer: Slicer, functions: Functions) -> Crash:
    trace, eip = slicer.trace, event.address
    if (last := last_step(trace)) is None:
        return Crash(eip, event, remark="the trace has no instructions")
    instruction, flow = trace.instruction(last), trace.flow(last)
    if event.signal and flow == Flow.TRAP and eip != instruction.address and event.signal != "SIGILL":
        cause = _smashed_canary(slicer, functions) if event.signal == "SIGABRT" else None
        return Crash(eip, event, last, cause, "a system call raised the signal")
    if event.meaning == "SIGFPE" and eip == instruction.address:
        divisor = divisor_of(instruction.code, trace.bits)
        return Crash(eip, event, last, operand_cause(slicer, functions, DIVISOR, last, divisor) if divisor else None)
    cause = transfer_cause(slicer, functions, last) if flow in COMPUTED else None
    if eip is None:
        if cause and _is_wild(cause, functions) and not trace.facts.damage:
            return Crash(cause.value, event, last, cause)
        return Crash(None, event, remark="the event gives no address")
    if cause and cause.value == eip:
        return Crash(eip, event, last, cause)
    if trace.facts.damage:
        return Crash(eip, event, remark="the trace breaks off before the crash")
    if eip == instruction.address:
        if cause and (_is_wild(cause, functions) or cause.received):
            return Crash(eip, event, last, cause)
        return Crash(eip, event, last, _fault(slicer, functions, last, instruction.code))
    if cause and cause.value is None and (cause.received or cause.overwrite or cause.doubts):
        remark = "the trace does not show where its last instruction went, so that is taken from the event"
        return Crash(eip, event, last, cause._replace(value=eip), remark)
    if cause is None and (eip == instruction.end or instruction.text.endswith(f" {eip:#x}")):
        # The instruction that faulted was not traced, but it is known if it ran before.
        codes = np.flatnonzero(trace.sites == eip)
        code = trace.distinct(codes[0]).code if len(codes) == 1 else b""
        cause = _fault(slicer, functions, trace.steps, code)
        is_told = cause or event.signal == "SIGTRAP"  # which comes after its instruction
        return Crash(eip, event, last, cause, "" if is_told else "the instruction that faulted is not in the trace")
    return Crash(eip, event, remark="the trace does not end at the crash")


def _smashed_canary(slicer: Slicer, functions: Functions) -> Cause | None:
    """The cause of a failed check of the stack. Such a check comes just before a call that has not returned."""
    trace = slicer.trace
    for caller in trace.callers(trace.steps - 1, _MOST_FRAMES):
        for step in range(max(0, caller - _CHECK_TO_CALL), caller):
            canary, flags = canary_of(trace.instruction(step).code, trace.bits), trace.register(FLAGS, step + 1)
            if canary and flags is not None and holds("ne", flags):
                return operand_cause(slicer, functions, CANARY, step, canary)
    return None


def _fault(slicer: Slicer, functions: Functions, step: int, code: bytes) -> Cause | None:
    """Code that was reached by a steered transfer, with no branch since, ran only because of that."""
    trace = slicer.trace
    before = trace.find(trace.flows >= Flow.BRANCH, step, -1)
    if before is not None and trace.flow(before) in COMPUTED:
        cause = transfer_cause(slicer, functions, before)
        if cause.received or (cause.overwrite and before in trace.columns["strays"]):
            return cause
    found = pointer_cause(slicer, functions, step, code) if code else None
    return found and found._replace(step=min(step, trace.steps - 1))


def _is_wild(cause: Cause, functions: Functions) -> bool:
    """A trace that merely stops at a transfer looks the same, unless something replaced the address."""
    if cause.value is None or functions.is_code(cause.value):
        return False
    trace = functions.trace
    if trace.flow(cause.step) == Flow.RETURN:
        return _is_replaced(trace, cause.step) or cause.received is not None
    return cause.received is not None or abs(cause.value - trace.address(cause.step)) >> 26 != 0


def _is_replaced(trace: Trace, step: int) -> bool:
    """Whether the step is a return that did not go where its call said."""
    at = np.flatnonzero(trace.columns["strays"] == step)
    return bool(len(at) and trace.columns["stray_callers"][at[0]] >= 0)


def inferred(slicer: Slicer, functions: Functions) -> Crash | None:
    trace = slicer.trace
    if (last := last_step(trace)) is not None and trace.has_registers:
        return _inferred_from_import(slicer, functions, last)
    if last is None or trace.flow(last) not in COMPUTED:
        return None
    cause = transfer_cause(slicer, functions, last)
    if trace.facts.damage and (cause.value or 0) >> 12 in trace.columns["pages"]:
        return None  # it may have gone on, into code that the input supplied
    return Crash(cause.value, None, last, cause, _INFERRED) if _is_wild(cause, functions) else None


def _inferred_from_import(slicer: Slicer, functions: Functions, last: int) -> Crash | None:
    """Such a trace may end on the bad address itself, and may go to libraries whose code is not given."""
    trace = slicer.trace
    has_arrived = last > 0 and not trace.instruction(last).code and trace.flow(last - 1) in COMPUTED
    step, address = last - has_arrived, trace.address(last)
    if trace.flow(step) not in COMPUTED or trace.facts.damage or trace.has_gap(step, last):
        return None
    if has_arrived and (trace.sites >> 12 == address >> 12).sum() > 1:
        return None
    cause = transfer_cause(slicer, functions, step)
    is_bad = cause.received is not None or _is_replaced(trace, step)
    if not has_arrived:
        is_bad |= trace.flow(step) == Flow.RETURN and cause.overwrite is not None
        is_bad = is_bad and cause.value is not None and not functions.is_code(cause.value)
    return Crash(cause.value, None, step, cause, _INFERRED) if is_bad else None


def placed_events(events: Sequence[Event], trace: Trace, crash: Crash | None, strays: Sequence[int]) -> list[Event]:
    def step_of(event: Event) -> int | None:
        if not event.is_binary or not trace.steps:
            return None
        if crash and event == crash.event and (crash.step is not None or trace.facts.damage):
            return crash.step
        if event.signal:
            return trace.steps - 1
        if (address := event.address) is None:
            return None
        if event.type == 2 and (own := [step for step in strays if trace.address(step) == address]):
            return own[0]
        wanted = trace.sites == address
        step = trace.find(wanted, -1, 1) if event.type == 1 else trace.find(wanted, trace.steps, -1)
        return crash.step if step is None and crash and crash.eip == address else step

    return [each._replace(step=step_of(each)) for each in events]
