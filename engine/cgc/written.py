"""A run as JSON. Addresses are `0x` strings, and an `instruction` is counted from 1, as the monitor counts."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from elench.engine.cgc.arrays import batches
from elench.engine.cgc.calls import ALLOCATIONS, INPUTS, OUTPUTS, RELEASES, Call, Channel, Place
from elench.engine.cgc.comparison import Comparison
from elench.engine.cgc.crashes import Crash
from elench.engine.cgc.moves import store_numbers, string_moves
from elench.engine.cgc.overwrites import Cause, Copy
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.sending.leaks import Leak
from elench.engine.cgc.sending.outputs import Stretch
from elench.engine.cgc.summaries import Event
from elench.engine.fields import Json
from elench.engine.source import Notice

_LONGEST_TRAIL = 100


def _hex(value: int | None) -> str | None:
    return None if value is None else hex(value)


def _number(step: int | None) -> int | None:
    return None if step is None or step < 0 else step + 1


def written_warning(notice: Notice) -> Json:
    position = notice.position
    place = {"file": position.source.name if position else None, "line": position.line if position else None}
    return {"code": notice.code, "message": notice.message} | place


def written_run(run: Recording) -> Json:
    replay, trace = run.replay, run.trace
    paths = {"trace": replay.trace or None, "call_logs": [part for each in replay.logs for part in each]}
    paths |= {"blocks": replay.blocks or None, "event_summaries": sorted({each.path for each in replay.entries})}
    paths |= {"manifest": replay.manifest or None, "binaries": list(replay.images)}
    named = "challenge_set", "owner", "instance", "binary", "role"
    return {
        "name": replay.name,
        "instructions": trace.steps if trace.path else None,
        "crash": run.crash and _crash(run.crash, run),
        "ending": run.ending,
        **{name: getattr(replay, name) or None for name in named},
        "patched": replay.is_patched,
        "artifacts": paths,
        "trace": _trace(run) if trace.path else None,
        "functions": written_functions(run),
        "system_calls": [written_call(each) for each in run.calls],
        "bytes_received": sum(each.size for each in run.calls if each.name in INPUTS) if run.has_log else None,
        "bytes_sent": sum(each.size for each in run.calls if each.name in OUTPUTS) if run.has_log else None,
        "allocations": _allocations(run),
        "events": [written_event(each) for each in run.events],
        "summaries": [each.details for each in replay.entries],
        "overwrites": [written_cause(each, run) for each in run.overwrites],
        "output": [_stretch(each) for each in run.sent.stretches],
        "output_not_examined": run.sent.left,
        "leaks": [written_leak(each, run) for each in run.sent.leaks],
        "exit_status": run.recorded and run.recorded.status,
    }


def _trace(run: Recording) -> Json:
    trace, facts = run.trace, run.trace.facts
    writes = int(trace.columns["writes"][-1])
    return {
        "dialect": facts.dialect or None,
        "bits": facts.bits,
        "gaps": len(trace.columns["gaps"]),
        "lines": facts.lines,
        "skipped_lines": facts.skipped,
        "unrecognised_lines": facts.unknown,
        "truncated": bool(facts.damage),
        "first_cycle": _hex(trace.cycle(0)) if trace.steps else None,
        "last_cycle": _hex(trace.cycle(trace.steps - 1)) if trace.steps else None,
        "reads": trace.accesses - writes,
        "writes": writes,
        "moves": sum(map(len, store_numbers(trace))) + sum(1 for _ in string_moves(trace)),
        "calls": len(np.unique(trace.columns["caller"])) - 1,
        "max_depth": trace.depths - 1,
    }


def written_functions(run: Recording) -> list[Json]:
    """The functions that ran, the busiest first."""
    trace, functions = run.trace, run.functions
    if not trace.steps:
        return []
    runs = sum(np.bincount(trace.code[start:end], None, len(trace.sites)) for start, end in batches(trace.steps))
    own = np.bincount(functions.owner, runs, len(functions.all))
    starts = trace.columns["start"]
    entered = np.bincount(functions.owner[trace.code[starts[starts < trace.steps]]], None, len(functions.all))
    visited = np.bincount(np.unique(functions.owner.astype(np.int64) << 32 | functions.block) >> 32, None, len(own))
    return [
        {"name": each.name, "entry": hex(each.entry), "listed": each.listed, "instructions": int(own[at])}
        | {"entered": int(entered[at]), "blocks": len(each.blocks), "blocks_run": int(visited[at])}
        for at, each in sorted(enumerate(functions.all), key=lambda each: -own[each[0]])
        if own[at]
    ]


def written_call(call: Call) -> Json:
    common: Json = {"name": call.name, "instruction": _number(call.step), "cycle": hex(call.cycle)}
    stream: Json = {"fd": call.descriptor, "offset": call.offset} if call.name in INPUTS + OUTPUTS else {}
    data = {"data": call.data.hex()} if stream or call.data else {}
    common |= {} if call.returned is None else {"returned": call.returned}
    stream |= _channel(call.channel) | {"file": call.file} if call.file else {}
    return common | {"address": hex(call.address), "size": call.size} | stream | data


def _allocations(run: Recording) -> list[Json]:
    found: list[Json] = []
    live: dict[int, Json] = {}
    for call in run.calls:
        if call.name in ALLOCATIONS and call.size:
            live[call.address] = {"address": hex(call.address), "size": call.size, "instruction": _number(call.step)}
            live[call.address]["released_bytes"] = 0
            found.append(live[call.address])
        elif call.name in RELEASES:
            is_whole = call.address in live and call.size == live[call.address]["size"]
            for start, each in [(call.address, live[call.address])] if is_whole else list(live.items()):
                overlap = min(start + each["size"], call.address + call.size) - max(start, call.address)
                each["released_bytes"] = min(each["size"], each["released_bytes"] + max(0, overlap))
                if each["released_bytes"] == each["size"]:
                    del live[start]
    return found


def written_event(event: Event) -> Json:
    told = {"type": event.type, "meaning": event.meaning, "description": event.description, "source": event.source}
    return told | {"eip": _hex(event.address), "instruction": _number(event.step), "is_proof": event.is_proof}


def written_step(step: int | None, run: Recording) -> Json | None:
    if step is None or step < 0:
        return None
    instruction = run.trace.instruction(step)
    place = {"instruction": step + 1, "eip": hex(instruction.address), "function": run.functions.at(step).name}
    return place | {"text": instruction.text, "cycle": _hex(run.trace.cycle(step)), "source": run.line(step) or None}


def _crash(crash: Crash, run: Recording) -> Json:
    cause, event = crash.cause, crash.event
    return {
        "eip": _hex(crash.eip),
        "input_offsets": cause.offsets if cause else [],
        "is_explained": bool(cause and not cause.doubts),
        "signal": event and event.meaning,
        "is_proof": bool(event and event.is_proof),
        "is_inferred": event is None,
        "instruction": _number(crash.step),
        "cause": cause and written_cause(cause, run),
        "remark": crash.remark or None,
        "last_tested": _places(crash.tested),
    }


def written_cause(cause: Cause, run: Recording) -> Json:
    def copy(each: Copy) -> Json:
        span = {"address": hex(each.addresses[0]), "size": len(each.addresses), "by": written_step(each.step, run)}
        return span | {"last_instruction": _number(each.last_step), "system_call": each.call and each.call.name}

    return {
        "kind": cause.kind,
        "value": _hex(cause.value),
        "used_by": written_step(cause.step, run),
        "overwrite": cause.overwrite and copy(cause.overwrite),
        "inputs": _places(cause.inputs),
        "selected_by": _places(cause.selectors),
        "is_copy": cause.is_copy,
        "trail": [copy(each) for each in cause.trail[:_LONGEST_TRAIL]],
        "trail_length": len(cause.trail),
        "unwritten": [hex(each) for each in cause.unwritten[:_LONGEST_TRAIL]],
        "doubts": list(cause.doubts),
    }


def _places(inputs: Iterable[Place]) -> list[Json]:
    return [{"fd": channel.descriptor, "offset": offset} | _channel(channel) for channel, offset in inputs]


def _channel(channel: Channel) -> Json:
    return {name: value for name, value in (("turn", channel.turn), ("file", channel.file)) if value}


def _sent_at(call: Call, start: int, size: int) -> Json:
    offset = None if call.offset is None else call.offset + start
    return {"fd": call.descriptor, "offset": offset, "size": size, "instruction": _number(call.step)}


def _stretch(stretch: Stretch) -> Json:
    address = {"address": _hex(stretch.source)} if stretch.kind in ("memory", "kernel") else {}
    writer = {"system_call": stretch.writer} if stretch.writer else {}
    origin = {"origin": stretch.kind, "inputs": _places(stretch.inputs), "doubts": list(stretch.doubts)}
    return _sent_at(*stretch[:3]) | origin | address | writer


def written_leak(leak: Leak, run: Recording) -> Json:
    return {
        "kind": leak.kind,
        **_sent_at(leak.send, leak.start, leak.size),
        "data": leak.data.hex(),
        "address": hex(leak.address),
        "read_by": written_step(leak.step, run),
        "request": written_call(leak.request),
        "supplied_up_to": _places([leak.supplied])[0] if leak.supplied else None,
        "length": _places(leak.length),
        "is_unterminated": leak.is_unterminated,
        "inputs": _places(leak.inputs),
        "doubts": list(leak.doubts),
    }


def written_comparison(comparison: Comparison, runs: tuple[Recording, Recording]) -> Json:
    shared = comparison.last_shared or (None, None)
    sides = [
        {"name": run.replay.title, "last_shared": written_step(last, run), "next": written_step(step, run)}
        | {"ending": run.ending}
        for run, last, step in zip(runs, shared, comparison.steps, strict=True)
    ]
    offsets = {"first_input_difference": comparison.input, "first_output_difference": comparison.output}
    found = {"parts": comparison.steps != (None, None), "shared_instructions": comparison.shared}
    return found | {"same_build": comparison.is_same_build, "sides": sides, "has_logs": comparison.has_logs} | offsets
