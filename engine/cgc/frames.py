"""Calls and returns become frames: the spans of steps that a flame chart draws.

A return is matched to its call by the stack slot that it reads, so recursion, `longjmp` and an overwritten return
address are told apart. A trace with no accesses falls back on the address returned to. A jump to another function's
entry ends the frame and starts one at the same depth, which returns for both. After a gap, the stack pointer tells
which frames the untraced code has left, and whether it has called back.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import Array, batches, nearest, rank, ranks, rows
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.scanning import HAS_VALUE, IS_WRITE
from elench.engine.cgc.store import Columns

_CALL, _RETURN, _TAIL, _RESUME, _CALLBACK = range(5)
_SEARCHED = 64  # frames, for one that a return without a slot goes back to
_ANYWHERE = -2  # where a frame returns to that untraced code called
_SIGNLESS = (1 << 63) - 1  # addresses lose their top bit here, so that a negative one can stand for none


class _Transfers(NamedTuple):
    """Steps that pass control on, the program's next step after each, and the codes of both; -1 at the trace's end."""

    steps: Array
    nexts: Array
    own: Array
    onto: Array
    flow: Array
    is_gap: Array
    is_call: Array


def add_frames(columns: Columns, ends: Array, entries: tuple[int, ...]) -> None:
    """Add the call frames. `ends` has the address after each distinct instruction; `entries`, listed functions."""
    sites = columns["site"]
    leads, is_called = np.zeros((2, len(sites) + 1), bool)
    computed: dict[int, int] = {}
    for steps, _, own, onto, flow, is_gap, is_call in _transfers(columns, ends):
        leads[onto[flow <= Flow.COMPUTED_JUMP]] = True
        is_called[onto[is_call]] = True
        at = np.flatnonzero(((flow == Flow.COMPUTED_CALL) | (flow == Flow.COMPUTED_JUMP)) & ~is_gap)
        pairs, firsts = np.unique(own[at].astype(np.int64) << 32 | onto[at] + 1, return_index=True)
        computed = dict(zip(pairs.tolist(), steps[at[firsts]].tolist(), strict=True)) | computed
    called = np.unique(sites[is_called[:-1]])
    columns.add(leads=leads[:-1], targets=called, computed=sorted(computed.values()))
    starts = np.union1d(np.array(entries, np.uint64), called)
    _match(columns, _events(columns, ends, starts), len(columns["code"]))


def _transfers(columns: Columns, ends: Array) -> Iterator[_Transfers]:
    sites, flows, gaps, count = columns["site"], columns["flow"], columns["gaps"], len(columns["code"])
    for start, end in batches(count):
        code = columns["code"]  # mapped anew, which lets the last batch's pages go
        flow, is_gap = flows[code[start:end]], np.zeros(end - start, bool)
        is_gap[gaps[rank(gaps, start) : rank(gaps, end)] - start] = True
        at = np.flatnonzero((flow >= Flow.BRANCH) | is_gap)
        beyond = nearest(lambda window: flows[columns["code"][window]] != Flow.KERNEL, end - 1, 1, count)
        program = np.append(np.flatnonzero(flow != Flow.KERNEL) + start, count if beyond is None else beyond)
        nexts = program[program.searchsorted(at + start, "right")]
        own, onto = code[at + start], np.where(nexts < count, code.take(nexts, mode="clip"), -1)
        # A call of the next instruction only fetches its address, and one that faults is traced twice.
        is_away = (onto < 0) | ((sites[onto] != ends[own]) & (sites[onto] != sites[own]))
        is_call = ((flow[at] == Flow.CALL) | (flow[at] == Flow.COMPUTED_CALL)) & is_away & ~is_gap[at]
        yield _Transfers(at + start, nexts, own, onto, flow[at], is_gap[at], is_call)


def _events(columns: Columns, ends: Array, starts: Array) -> Iterator[tuple[int, ...]]:
    """Each call, return, tail jump and gap: its kind, its step, the next step, its slot and its return address."""
    is_entry, owners = np.isin(columns["site"], starts), starts.searchsorted(columns["site"], "right")
    sites, afters = signless(columns["site"]), signless(ends)
    for steps, nexts, own, onto, flow, is_gap, is_call in _transfers(columns, ends):
        is_tail = (flow <= Flow.COMPUTED_JUMP) & (onto >= 0) & is_entry[onto] & (owners[onto] != owners[own]) & ~is_gap
        kinds = np.where(is_call, _CALL, np.where(is_tail, _TAIL, _RETURN))
        slots, values = slots_of(columns, steps, is_call)
        targets = np.where((onto < 0) | is_gap, np.where(kinds == _RETURN, values, -1), sites[onto])
        is_retry = (kinds == _RETURN) & (targets == sites[own]) & (slots < 0) & bool(len(columns["step"]))
        events = np.array([kinds, steps, nexts, slots, np.where(is_call, afters[own], targets)])
        events = events[:, (is_call | is_tail | (flow == Flow.RETURN)) & ~is_retry]
        steps, nexts = steps[is_gap], nexts[is_gap]
        before, after = stack_pointers(columns, steps), stack_pointers(columns, steps + 1)
        kinds = np.where(after < before + (flow[is_gap] == Flow.RETURN), _CALLBACK, _RESUME)
        gaps = np.array([kinds, steps, nexts, after, np.full(len(steps), _ANYWHERE)])
        events = np.hstack([events, gaps[:, after >= 0]])
        yield from rows(*events[:, np.argsort(events[1], kind="stable")])


def signless(addresses: Array) -> Array:
    return (addresses & np.uint64(_SIGNLESS)).astype(np.int64)


def slots_of(columns: Columns, steps: Array, is_call: Array) -> tuple[Array, Array]:
    """Where each call writes its return address or each return reads it, and that address; -1 if not traced."""
    first, flags = columns["first"], columns["flags"]
    if not len(flags):
        return np.full(len(steps), -1), np.full(len(steps), -1)
    at = first[steps].astype(np.intp)
    at += is_call & (flags.take(at, mode="clip") & IS_WRITE == 0)  # a call through memory reads its target first
    own = flags.take(at, mode="clip")
    is_traced = (at < first[steps + 1]) & ((own & IS_WRITE != 0) == is_call)
    slots, values = (signless(columns[name].take(at, mode="clip")) for name in ("address", "value"))
    values = np.where(columns["size"].take(at, mode="clip") < 8, values & 0xFFFFFFFF, values)
    return np.where(is_traced, slots, -1), np.where(is_traced & (own & HAS_VALUE != 0), values, -1)


def stack_pointers(columns: Columns, steps: Array) -> Array:
    """The stack pointer before each of these steps; -1 if not traced."""
    at = ranks(columns["rsp_from"], steps + 1) - 1
    return np.where(at >= 0, signless(columns["rsp"][at]), -1) if len(columns["rsp"]) else at


def _match(columns: Columns, events: Iterator[tuple[int, ...]], count: int) -> None:
    frames = array("i", (0, count, 0, -1))  # start, end, depth and calling step of each
    strays = array("i")  # each return that did not go where its call said, and that call's step
    stack = [(0, -1, -1, -1)]  # the frame's place in `frames`, its slot, its return address and its calling step

    def unwind(depth: int, step: int) -> None:
        for each in stack[depth:]:
            frames[each[0] + 1] = step
        del stack[depth:]

    def replace_top(step: int) -> None:
        at, *rest = stack[-1]
        frames[at + 1] = step
        stack[-1] = len(frames), rest[0], rest[1], rest[2]
        frames.extend((step, count, frames[at + 2], frames[at + 3]))

    for kind, step, following, slot, address in events:
        top = stack[-1]
        if kind == _RETURN and address == top[2] and slot == top[1] and len(stack) > 1:
            frames[stack.pop()[0] + 1] = following
        elif kind in (_CALL, _CALLBACK):
            while 0 <= stack[-1][1] <= slot:  # the stack has shrunk past this frame without a return
                unwind(len(stack) - 1, step)
            if following < count:
                stack.append((len(frames), slot, address, step))
                frames.extend((following, count, len(stack) - 1, step))
        elif kind == _RESUME:
            while 0 <= stack[-1][1] < slot:
                unwind(len(stack) - 1, following)
        elif kind == _TAIL:
            replace_top(following)
        else:
            depth = _returning(stack, slot, address)
            if address >= 0 and not (depth and stack[depth][2] in (address, _ANYWHERE)):
                strays.extend((step, stack[depth][3] if depth else -1))
            if depth:
                unwind(depth, following)
            elif following < count:
                replace_top(following)

    table = np.frombuffer(frames, np.intc).reshape(-1, 4)
    start, end, depths, caller = table[np.argsort(table[:, 2], kind="stable")].T
    columns.add(start=start, end=end, caller=caller, strays=strays[::2])
    columns.add(stray_callers=strays[1::2], row=depths.searchsorted(np.arange(depths[-1] + 2)))


def _returning(stack: list[tuple[int, int, int, int]], slot: int, address: int) -> int:
    """The depth of the frame that a return leaves, or 0 if no call made it."""
    depths = range(len(stack) - 1, max(0, len(stack) - _SEARCHED), -1)
    if slot >= 0 and stack[-1][1] >= 0:
        by_slot = next((depth for depth in depths if stack[depth][1] == slot), 0)
        return by_slot or next((depth for depth in depths if stack[depth][2] == address), 0)
    return next((depth for depth in depths if stack[depth][2] == address), len(stack) - 1)
