"""Control flow among the known functions, as the monitor's viewer wants it: start, call, return and goto."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.functions import Functions
from elench.engine.cgc.instructions import Flow

_BATCH = 1 << 16


class Operation(NamedTuple):
    """A transfer of control, described by its destination. `function` is a place in `Functions.all`."""

    step: int
    kind: str
    function: int
    block: int


def known(functions: Functions) -> Array:
    """For each function, whether it counts: the listed ones, or with no list, those inferred."""
    listed = np.array([each.listed for each in functions.all], bool)
    return listed if listed.any() else np.array([not each.name.startswith("kernel") for each in functions.all], bool)


def operations(functions: Functions) -> Iterator[Operation]:
    trace, owner, block = functions.trace, functions.owner, functions.block
    steps = np.flatnonzero((known(functions)[owner] & (trace.flows != Flow.KERNEL))[trace.code])
    if not len(steps):
        return
    first = int(steps[0])
    yield Operation(first, "start", functions.owner_at(first), functions.block_at(first))
    entries = np.array([each.entry for each in functions.all], np.uint64)
    starts = np.unique(trace.columns["start"])
    for start in range(0, len(steps) - 1, _BATCH):
        batch = steps[start : start + _BATCH + 1]
        before, after = trace.code[batch[:-1]], trace.code[batch[1:]]
        is_retry = (before == after) & (trace.first[batch[:-1]] == trace.first[batch[1:]]) & bool(trace.accesses)
        is_return = (trace.flows[before] == Flow.RETURN) & ~is_retry
        changes = (owner[before] != owner[after]) | (block[before] != block[after])
        has_left = batch[1:] != batch[:-1] + 1
        is_entered = starts.take(starts.searchsorted(batch[1:]), mode="clip") == batch[1:]
        for at in np.flatnonzero(is_return | changes | has_left | is_entered).tolist():
            step, code = batch.item(at + 1), after.item(at)
            function, number = owner.item(code), block.item(code)
            is_back = trace.flows[before[at]] != Flow.TRAP and has_left[at] and trace.flow(step - 1) == Flow.RETURN
            if is_return[at] or is_back:
                caller = functions.block_of(function, trace.address(step) - 1)
                yield Operation(step, "return", function, caller)
                is_new = caller != number
            elif trace.sites[code] == entries[function] and (is_entered[at] or owner[before[at]] != function):
                yield Operation(step, "call", function, number)
                continue
            else:
                is_new = changes[at]
            if is_new and trace.flows[code] < Flow.CALL:
                yield Operation(step, "goto", function, number)


class Levels:
    """The call graph in levels: each callee lies at least one below each of its callers, recursion aside."""

    def __init__(self) -> None:
        self._callers: dict[int, set[int]] = {}
        self._recursive: set[tuple[int, int]] = set()
        self._current = -1

    def note(self, operation: Operation) -> None:
        caller, callee = self._current, operation.function
        callers, self._current = self._callers.setdefault(callee, set()), callee
        if operation.kind == "call" and caller not in callers and (caller, callee) not in self._recursive:
            if self._descends(caller, callee):
                self._recursive.add((caller, callee))
            else:
                callers.add(caller)

    def _descends(self, function: int, ancestor: int) -> bool:
        waiting, seen = [function], {function}
        while waiting:
            callers = self._callers[waiting.pop()] - seen
            waiting += callers
            seen |= callers
        return ancestor in seen

    def levels(self) -> dict[int, int]:
        top = int(any(self._callers.values()) or bool(self._recursive))
        levels: dict[int, int] = {}
        for function in TopologicalSorter(self._callers).static_order():
            levels[function] = max((levels[each] + 1 for each in self._callers[function]), default=top)
        return levels
