"""Sentences about a run, for the report and the timeline alike."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Sequence
from itertools import groupby

from elench.engine.cgc.calls import ALLOCATIONS, COMMAND_LINE, INPUTS, OUTPUTS, RELEASES, Call, Channel, Place
from elench.engine.cgc.comparison import Comparison
from elench.engine.cgc.crashes import Crash
from elench.engine.cgc.deltas import OWN
from elench.engine.cgc.manifests import MANIFEST_NAME
from elench.engine.cgc.overwrites import CANARY, CODE, DATA_POINTER, DIVISOR, Cause, Copy
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.replays import Replay
from elench.engine.cgc.x86.cells import spelled

_MOST_SPANS = 12


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spans(numbers: Iterable[int]) -> str:
    runs = [[each for _, each in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    words = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(words[:_MOST_SPANS]) + ", and more" * (len(words) > _MOST_SPANS)


def inputs(found: Sequence[Place]) -> str:
    groups = [(channel, [each[1] for each in own]) for channel, own in groupby(found, lambda each: each[0])]
    return " and ".join(f"input offset{'s' * (len(own) > 1)} {spans(own)}{_of(channel)}" for channel, own in groups)


def _of(channel: Channel) -> str:
    if channel.file:
        return f" of {os.path.basename(channel.file)}"
    connection = f" connection {channel.turn} on" * bool(channel.turn)
    return f" of{connection} descriptor {channel.descriptor}" * bool(channel.descriptor or channel.turn)


def escaped(data: bytes, most: int) -> str:
    text = data[:most].decode("latin-1").encode("unicode_escape").decode().replace('"', '\\"')
    return f'"{text}"' + "..." * (len(data) > most)


def owner_text(replay: Replay) -> str:
    return replay.owner if replay.owner in ("", "author", "competitor") else f"team {replay.owner}"


def whose(replay: Replay) -> str:
    parts = replay.binary or replay.instance, owner_text(replay), "patched" * replay.is_patched
    return ", ".join(filter(None, parts))


def missing(run: Recording) -> list[str]:
    replay = run.replay
    if replay.manifest:
        return ["trace"] * (not replay.trace)
    if run.trace.facts.dialect == OWN:
        return [MANIFEST_NAME]
    if run.trace.has_registers:
        return ["its code, which --binary gives"] * (not replay.images)
    held = {
        "trace": replay.trace,
        "call log": replay.logs,
        "blocks.txt": replay.blocks,
        "event summary": replay.entries,
    }
    return [name for name, has in held.items() if not has]


def call_text(call: Call, most: int = 24) -> str:
    size, place = amount(call.size, "byte"), f"{call.address:#x}"
    if (call.returned or 0) < 0:
        return f"{call.name} failed: {errno.errorcode.get(-(call.returned or 0), call.returned)}"
    if call.name in INPUTS + OUTPUTS and not (call.address or call.size) and call.offset is None:
        return f"{call.name} (fd {call.descriptor}), which did not return"
    if call.name in INPUTS + OUTPUTS:
        offset = "" if call.offset is None else f", offset {call.offset}"
        offset += (
            f" in {os.path.basename(call.file)}" if os.path.isabs(call.file) and (call.descriptor or 0) > 2 else ""
        )
        return f"{call.name} {size} at {place} (fd {call.descriptor}{offset}) {escaped(call.data, most)}"
    if call.name in (*ALLOCATIONS, *RELEASES, "random", "getrandom") and (call.size or call.returned is None):
        return f"{call.name} {size} at {place}"
    return f"brk to {place}" if call.name == "bkr" else call.name


def step_text(step: int, run: Recording) -> str:
    instruction, line = run.trace.instruction(step), run.line(step)
    what = f"`{instruction.text}`" if instruction.code else "the instruction"
    return f"{what} at {run.functions.label(step)}" + f" ({line})" * bool(line)


def copy_text(copy: Copy, run: Recording) -> str:
    what = f"{amount(len(copy.addresses), 'byte')} at {copy.addresses[0]:#x}"
    if not copy.call:
        return f"{step_text(copy.step, run)} wrote {what}"
    if copy.is_input and copy.call.offset is not None:
        offsets = [(copy.call.channel, each - copy.call.address + copy.call.offset) for each in copy.addresses]
        what += f": {inputs(offsets)}"
    return f"{copy.call.name} wrote {what}"


def number(step: int | None) -> str:
    return "-" if step is None else "start" if step < 0 else f"#{step + 1}"


def crash_text(crash: Crash, run: Recording) -> str:
    what = crash.event.meaning if crash.event else "Inferred crash"
    where = "at an unknown address" if crash.eip is None else f"at {spelled('rip', run.trace.bits)} {crash.eip:#x}"
    return f"{what} {where}" + ", a proof of vulnerability" * bool(crash.event and crash.event.is_proof)


def verdict(cause: Cause) -> str:
    subject = f"The {cause.kind}{' at the crash' * (cause.kind == CODE)}" + (
        "" if cause.value is None else f" {cause.value:#x}"
    )
    if cause.inputs:
        return f"{subject} {'came' if cause.is_copy else 'was computed'} from {inputs(cause.inputs)}."
    if any(each.call and each.call.name == COMMAND_LINE for each in cause.trail):
        return f"{subject} {'came' if cause.is_copy else 'was computed'} from the command line."
    if cause.selectors:
        return f"{subject} was chosen by {inputs(cause.selectors)}, through where it was loaded or stored."
    if cause.doubts:
        return f"{subject} could not be followed to its origin."
    return f"{subject} was not copied or computed from any input."


def steering(crash: Crash) -> list[str]:
    """What is left to say where no input flows into a crash's cause."""
    if crash.tested:
        return [f"But a branch just before the crash tested {inputs(crash.tested)}."]
    is_clear = crash.cause and not (crash.cause.inputs or crash.cause.selectors or crash.cause.doubts)
    return ["Input may still have steered the program there."] * bool(is_clear)


def trail_rows(cause: Cause, run: Recording) -> list[tuple[int, str]]:
    """A crash's cause in sentences, from the use back to the input, each with its step."""
    verb = {
        CODE: "was the last to run",
        DATA_POINTER: "faulted on it",
        DIVISOR: "faulted on it",
        CANARY: "found it changed",
    }.get(cause.kind, "went there")
    is_traced = cause.kind != DATA_POINTER or not run.crash or run.crash.eip == run.trace.address(cause.step)
    use = f"{step_text(cause.step, run)} {verb}" if is_traced else f"the next instruction {verb}"
    trail = [(each.last_step, "overwrite: " * (each == cause.overwrite) + copy_text(each, run)) for each in cause.trail]
    if cause.unwritten and cause.is_copy and not cause.inputs:
        size = amount(len(cause.unwritten), "byte")
        trail.append((-1, f"{size} came from {cause.unwritten[0]:#x}, which nothing traced wrote"))
    return [(cause.step, use), *trail]


def comparison_text(comparison: Comparison, runs: Sequence[Recording]) -> list[str]:
    how = "by address" if comparison.is_same_build else "by their text, since the builds differ"
    if comparison.steps == (None, None):
        lines = [f"They run the same {amount(comparison.shared, 'instruction')}, compared {how}."]
    else:
        lines = [f"They part after {amount(comparison.shared, 'instruction')}, compared {how}."]
        if last := comparison.last_shared:
            lines.append(f"The last that they share is {number(last[0])}, {step_text(last[0], runs[0])}.")
        for run, step in zip(runs, comparison.steps, strict=True):
            end = {"crash": "crashes", "exit": "exits", "unknown": "has no more trace"}[run.ending]
            rest = end if step is None else f"goes on with {number(step)}, {step_text(step, run)}"
            lines.append(f"{run.replay.title} {rest}.")
    if not comparison.has_logs:
        return [*lines, "Input and output are not compared, for want of two whole call logs."]
    for name, offset in ("input", comparison.input), ("output", comparison.output):
        lines.append(f"The {name} is the same." if offset is None else f"The {name} first differs at offset {offset}.")
    return lines
