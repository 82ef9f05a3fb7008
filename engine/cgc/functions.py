"""The function and the block of every instruction that ran.

Listed functions come first. Code outside them is divided where it is called and where it has a gap, and its blocks
start where a jump or a branch led.
"""

from __future__ import annotations

import json
from bisect import bisect_right

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.blocks import Function
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.store import remembered
from elench.engine.cgc.trace import Trace

_GAP = 4096  # bytes that part two stretches of unlisted code
_WIDEST_BLOCK = 1 << 16


class Functions:
    """A trace's functions. For each distinct instruction, `owner` indexes `all`, and `block` its `blocks`."""

    def __init__(self, trace: Trace, listed: tuple[Function, ...]) -> None:
        self.trace, self.all = trace, list(listed)
        self._listed, self._entries = listed, [each.entry for each in listed]
        self.owner: Array = np.zeros(len(trace.sites), np.int32)
        self.block: Array = np.zeros(len(trace.sites), np.int32)
        table = remembered(trace.folder, listed, self._table)
        self.owner, self.block = table["owner"], table["block"]
        rows = json.loads(table["all"].tobytes())
        self.all = [Function(entry, name, tuple(blocks), *rest) for entry, name, blocks, *rest in rows]

    def _table(self) -> dict[str, Array]:
        order = np.argsort(self.trace.sites, kind="stable")
        self._assign(order)
        members: dict[int, list[int]] = {}
        for code, owner in zip(order.tolist(), self.owner[order].tolist(), strict=True):
            members.setdefault(owner, []).append(code)
        for owner, codes in members.items():
            self._number_blocks(owner, np.array(codes))
        return {"owner": self.owner, "block": self.block, "all": np.frombuffer(json.dumps(self.all).encode(), np.uint8)}

    def _assign(self, order: Array) -> None:
        trace, columns = self.trace, self.trace.columns
        called = set(columns["targets"].tolist())
        sizes = columns["spelling"][columns["spelling_end"][:-1]].tolist()
        flows, first = trace.flows.tolist(), trace.address(0) if trace.steps else -1
        owners, current, reached, has_returned = [], -1, 0, False
        for code, address in zip(order.tolist(), trace.sites[order].tolist(), strict=True):
            listed = self._listed_at(address)
            if listed >= 0 and address in self._listed[listed].blocks:
                current = listed
            elif address in called and (current < 0 or self.all[current].entry != address):
                current = self._inferred(address, "sub")
            elif listed >= 0 and (current < 0 or self.all[current].entry < self._listed[listed].entry):
                current = listed
            elif current < 0 or (listed < 0 and address > reached + _GAP * (not self.all[current].listed)):
                current = self._inferred(address, "kernel" if flows[code] == Flow.KERNEL else "loc")
            elif listed < 0 and address == first and (address > reached or has_returned):
                current = self._inferred(address, "loc")  # nothing calls the entry point
            owners.append(current)
            has_returned = flows[code] == Flow.RETURN
            reached = max(reached, address + sizes[code])
        self.owner[order] = owners

    def _listed_at(self, address: int) -> int:
        at = bisect_right(self._entries, address) - 1
        if at < 0 or address >= self._listed[at].end:
            return -1
        function = self._listed[at]
        return at if address - function.entry < _WIDEST_BLOCK or address - max(function.blocks) < _WIDEST_BLOCK else -1

    def _inferred(self, address: int, prefix: str) -> int:
        self.all.append(Function(address, f"{prefix}_{address:x}", (address,), address + 1, listed=False))
        return len(self.all) - 1

    def _number_blocks(self, owner: int, codes: Array) -> None:
        function, sites = self.all[owner], self.trace.sites[codes]
        if not function.listed:
            leaders = sorted({function.entry, *sites[self.trace.columns["leads"][codes]].tolist()})
            function = function._replace(blocks=tuple(leaders))
        self.all[owner] = function._replace(end=max(function.end, int(sites[-1]) + 1))
        starts, numbers = np.unique(np.array(function.blocks, np.uint64), return_index=True)
        self.block[codes] = numbers[np.maximum(starts.searchsorted(sites, "right") - 1, 0)]

    def owner_at(self, step: int) -> int:
        return int(self.owner[self.trace.code[step]])

    def at(self, step: int) -> Function:
        return self.all[self.owner_at(step)]

    def block_at(self, step: int) -> int:
        return int(self.block[self.trace.code[step]])

    def block_of(self, owner: int, address: int) -> int:
        blocks = self.all[owner].blocks
        return blocks.index(max((each for each in blocks if each <= address), default=blocks[0]))

    def label(self, step: int) -> str:
        function = self.at(step)
        offset = self.trace.address(step) - function.entry
        return f"{function.name}+{offset:#x}" if offset else function.name

    def is_entry(self, address: int) -> bool:
        return any(each.entry == address for each in self.all)

    def is_code(self, address: int) -> bool:
        """Whether the address is in a listed function, or on a page where something ran."""
        return self._listed_at(address) >= 0 or bool((self.trace.sites >> 12 == address >> 12).any())
