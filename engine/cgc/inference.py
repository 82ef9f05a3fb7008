"""What an imported trace does not say, inferred from its registers: how each instruction passes control on, and gaps.

A *gap* follows a step after which code ran untraced, as when a tracer leaves out the libraries.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from elench.engine.cgc.arrays import Array, batches
from elench.engine.cgc.frames import signless, slots_of, stack_pointers
from elench.engine.cgc.instructions import Flow, Instruction, flow_of
from elench.engine.cgc.store import Columns
from elench.engine.cgc.x86.decoding import LONGEST


def successions(columns: Columns) -> tuple[Array, Array, Array]:
    """Each distinct pair of an instruction and the one that ran next, with the first step at which it did."""
    pairs, steps = np.zeros(0, np.int64), np.zeros(0, np.intp)
    for start, end in batches(len(columns["code"]) - 1):
        code = columns["code"][start : end + 1].astype(np.int64)
        own, firsts = np.unique(code[:-1] << 32 | code[1:], return_index=True)
        pairs, kept = np.unique(np.append(pairs, own), return_index=True)
        steps = np.append(steps, firsts + start)[kept]
    return pairs >> 32, pairs & 0xFFFFFFFF, steps


def inferred_flows(
    columns: Columns, instructions: Sequence[Instruction], pairs: tuple[Array, Array, Array]
) -> tuple[Array, Array]:
    """Each instruction's flow, and the address after it. With no code, a call and a return show on the stack."""
    sites, ends = (np.array([getattr(each, name) for each in instructions], np.uint64) for name in ("address", "end"))
    flows = np.array([flow_of(each) for each in instructions], np.uint8)
    own, onto, steps = (each[(sites == ends)[pairs[0]]] for each in pairs)
    here, there = sites[own].astype(np.int64), sites[onto].astype(np.int64)
    is_away = (there < here) | (there > here + LONGEST)
    has_choice = np.bincount(own[own != onto], minlength=len(sites))[own] > 1
    flows[own[is_away | has_choice]] = Flow.BRANCH
    before = stack_pointers(columns, steps)
    slots, values = slots_of(columns, steps, np.zeros(len(steps), bool))
    flows[own[(slots == before) & (slots >= 0) & (is_away | (values == there)) & (own != onto)]] = Flow.RETURN
    slots, values = slots_of(columns, steps, np.ones(len(steps), bool))
    size = values - signless(sites[own])
    is_call = (slots >= 0) & (slots == before - instructions[0].bits // 8) & (size > 1) & (size <= LONGEST)
    flows[own[is_call]] = Flow.CALL
    ends[own[is_call]] += size[is_call].astype(np.uint64)
    return flows, ends


def inferred_gaps(columns: Columns, sites: Array, flows: Array, ends: Array, word: int) -> Iterator[Array]:
    """The steps after which the next address or the stack pointer is not what the instruction leaves."""
    for start, end in batches(len(columns["code"]) - 1):
        code = columns["code"][start : end + 1]
        own, there, flow = code[:-1], sites[code[1:]], flows[code[:-1]]
        is_gap = (flow < Flow.BRANCH) & (ends != sites)[own] & (there != ends[own]) & (code[1:] != own)
        at = np.flatnonzero(flow >= Flow.BRANCH)
        before, after = stack_pointers(columns, at + start), stack_pointers(columns, at + start + 1)
        pushed = word * ((flow[at] == Flow.CALL) | (flow[at] == Flow.COMPUTED_CALL))
        values = slots_of(columns, at + start, np.zeros(len(at), bool))[1]
        is_elsewhere = (values >= 0) & (values != signless(there[at]))
        is_gap[at] = np.where(flow[at] == Flow.RETURN, is_elsewhere, (before >= 0) & (after != before - pushed))
        yield np.flatnonzero(is_gap) + start
