"""The five files that the monitor's scripts derive for its viewer, from any dialect.

Unlike those scripts, this keeps every move, and takes the data range from the moves and not from a fixed heap.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import merge
from io import BytesIO
from operator import itemgetter
from typing import TypeAlias

from elench.engine.cgc.calls import ALLOCATIONS, INPUTS, OUTPUTS, RELEASES
from elench.engine.cgc.moves import stores, string_moves
from elench.engine.cgc.operations import Levels, operations
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.regions import regions

NAMES = "moveData.txt", "operation.txt", "functionList.txt", "combined.txt", "ranges.txt"
_LINUX_STACK = 0xBAFFF000  # the format has no `move_local` from here up
_VIEWER_NAMES = dict.fromkeys(ALLOCATIONS, "mmap") | dict.fromkeys(RELEASES, "munmap")
_VIEWER_NAMES |= dict.fromkeys(INPUTS, "read") | dict.fromkeys(OUTPUTS, "write")
_VIEWER_NAMES |= {name: name for name in ("receive", "transmit", "accept", "exec_return")}
Placed: TypeAlias = tuple[tuple[int, int], bytes]  # a step with a rank within it, and a line


def derived(run: Recording) -> dict[str, bytes]:
    files = {name: BytesIO() for name in NAMES}
    levels, bounds = Levels(), [run.trace.top, 0]
    tracks = _operations(run, files["operation.txt"], levels), _moves(run, files["moveData.txt"], bounds), _calls(run)
    files["combined.txt"].writelines(line for _, line in merge(*tracks, key=itemgetter(0)))
    for owner, level in sorted(levels.levels().items(), key=lambda each: each[::-1]):
        function = run.functions.all[owner]
        files["functionList.txt"].write(f"{function.name} {level} {len(function.blocks)} {function.entry:x}\n".encode())
    files["ranges.txt"].write(f"min data: {bounds[0]:x}\nmax data: {bounds[1]:x}\n".encode())
    return {name: file.getvalue() for name, file in files.items()}


def _time(run: Recording, column: str, at: int, step: int) -> int:
    """The cycle of a step. A trace with no cycles has instruction numbers in their place."""
    trace = run.trace
    return step + 1 if trace.facts.clock == "none" else int(trace.columns[column].item(at)) + trace.facts.origin


def _operations(run: Recording, file: BytesIO, levels: Levels) -> Iterator[Placed]:
    for operation in operations(run.functions):
        levels.note(operation)
        step, kind, owner, block = operation
        function = run.functions.all[owner]
        address = function.entry if kind == "start" else run.trace.address(step)
        line = f"{_time(run, 'cycle', step, step):x} {address:x} {kind} {function.name} {function.entry:x}"
        file.write(f"{line}\n".encode() if kind == "call" else f"{line} {block}\n".encode())
        yield (step, 0), f"{line} {0 if kind == 'call' else block}\n".encode()


def _moves(run: Recording, file: BytesIO, bounds: list[int]) -> Iterator[Placed]:
    is_decree = run.trace.bits == 32 and not run.trace.has_registers
    stacks = (each.start for each in regions(run) if each.kind == "stack")
    stack = _LINUX_STACK if is_decree else min(stacks, default=run.trace.top)
    for move in merge(stores(run.trace), string_moves(run.trace), key=itemgetter(0)):
        if move.source is not None or move.destination < stack:
            what = "move_local" if move.source is None else f"move {move.source:x}"
            when = f"{_time(run, 'moment', move.number, move.step):x} {run.trace.address(move.step):x}"
            file.write(line := f"{when} {what} {move.destination:x} {move.size}\n".encode())
            for low, high in move.extents():
                bounds[:] = min(bounds[0], low), max(bounds[1], high)
            yield (move.step, 1), line


def _calls(run: Recording) -> Iterator[Placed]:
    trace, names = run.trace, [each.name for each in run.calls]
    step = -1
    for call in run.calls[names.index("exec_return") if "exec_return" in names else 0 :]:
        cycle = call.cycle
        if trace.facts.clock == "absolute" or not trace.steps:
            step = trace.step_at(cycle) if call.step is None else call.step
        elif call.step is None:
            continue
        else:  # the log's cycles would be out of order among the trace's
            step = max(step, call.step)
            cycle = _time(run, "cycle", max(step, 0), max(step, 0))
        if name := _VIEWER_NAMES.get(call.name):
            yield (step, 2), f"{cycle:x} {call.eip:x} {name} {call.address:x} {call.size}\n".encode()
