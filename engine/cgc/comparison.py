"""Where two runs first part.

Runs of one build are compared by address. In two builds the same code lies at different addresses, so they are
compared by each instruction's text, with the addresses in it left out. An instruction that is traced again at once,
as after an interrupt, counts once.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.calls import INPUTS, OUTPUTS
from elench.engine.cgc.instructions import Flow, Instruction
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.trace import Trace

_ADDRESS = re.compile(r"0x[0-9a-f]{7,16}\b")


class Comparison(NamedTuple):
    """Where two runs part.

    `steps` are each run's first step that the other lacks, or None where it has ended; `last_shared` are the steps
    before those. `input` and `output` are the first offsets that differ: None if none does, or if not `has_logs`.
    """

    is_same_build: bool
    shared: int
    steps: tuple[int | None, int | None]
    last_shared: tuple[int, int] | None
    has_logs: bool
    input: int | None
    output: int | None


def compared(first: Recording, second: Recording) -> Comparison:
    tables = [[run.trace.distinct(code) for code in range(len(run.trace.sites))] for run in (first, second)]
    is_same = _is_same_build(first, second, tables)
    names: dict[object, int] = {}
    steps, keys = [], []
    for run, table in zip((first, second), tables, strict=True):
        named = [names.setdefault(each[:2] if is_same else _anywhere(each), len(names)) for each in table]
        steps.append(_distinct_steps(run.trace))
        keys.append(np.array(named, np.int32)[run.trace.code[steps[-1]]])
    length = min(map(len, keys))
    differs = keys[0][:length] != keys[1][:length]
    shared = int(differs.argmax()) if differs.any() else length
    one, other = (int(each[shared]) if shared < len(each) else None for each in steps)
    last = (int(steps[0][shared - 1]), int(steps[1][shared - 1])) if shared else None
    has_logs = first.log.is_whole and second.log.is_whole
    offsets = [_first_difference(first, second, names) if has_logs else None for names in (INPUTS, OUTPUTS)]
    return Comparison(is_same, shared, (one, other), last, has_logs, *offsets)


def _is_same_build(first: Recording, second: Recording, tables: list[list[Instruction]]) -> bool:
    is_listed = first.listing.functions and second.listing.functions
    if is_listed and not (first.trace.has_registers or second.trace.has_registers):  # those list only what ran
        return first.listing.functions == second.listing.functions
    if first.replay.instance and second.replay.instance:
        return first.replay.instance == second.replay.instance
    one, other = ({each.address: each.code for each in table} for table in tables)
    both = one.keys() & other.keys()
    return bool(both) and all(one[address] == other[address] for address in both)


def _anywhere(instruction: Instruction) -> str:
    def masked(found: re.Match[str]) -> str:
        is_near = abs(int(found[0], 16) - instruction.address) < 1 << 24
        return "address" if is_near else found[0]

    return _ADDRESS.sub(masked, instruction.decoded or instruction.text)


def _distinct_steps(trace: Trace) -> Array:
    steps = np.flatnonzero((trace.flows != Flow.KERNEL)[trace.code])
    codes = trace.code[steps]
    kept: Array = steps[np.append(True, codes[1:] != codes[:-1])[: len(steps)]]
    return kept


def _first_difference(first: Recording, second: Recording, names: Sequence[str]) -> int | None:
    def stream(run: Recording) -> bytes:
        calls = [each for each in run.calls if each.name in names]
        # Bytes that the monitor could not read keep their places, up to a bound.
        return b"".join(each.data.ljust(min(each.size, 1 << 20), b"\0") for each in calls)

    one, other = stream(first), stream(second)
    differing = (at for at, (own, others) in enumerate(zip(one, other, strict=False)) if own != others)
    return None if one == other else next(differing, min(len(one), len(other)))
