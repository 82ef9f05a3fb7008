"""Find where a binary was loaded in a trace that has only addresses, and take the trace's code from it.

Loading keeps an address's place in its page. So each step to a nearby address votes for the slides at which the binary
has an instruction of that length, at that place. A slide is accepted only if the code then explains the trace's steps.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import iced_x86 as iced
import numpy as np

from elench.engine.cgc.arrays import Array, rows
from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.instructions import Instruction
from elench.engine.cgc.x86.decoding import LONGEST, first_instruction

_VOTERS = 4000
_TRIED = 4  # slides with the most votes
_MISFITS = 0.01  # the share of steps that interrupts and signals may leave unexplained
_FEWEST = 5  # steps that a slide must explain
_PAGE = 0xFFF
_WRAP = (1 << 64) - 1


def fitted(
    images: Sequence[Image], instructions: list[Instruction], own: Array, onto: Array
) -> tuple[list[Instruction], list[int | None]]:
    """The instructions with their code, and each image's slide. The instruction `own[n]` was followed by `onto[n]`."""
    sites = np.array([each.address for each in instructions], np.uint64)
    slides: list[int | None] = []
    for image in images:
        is_open = np.array([not each.code for each in instructions])[own] & (own != onto)
        here, there = sites[own[is_open]], sites[onto[is_open]]
        candidates = _candidates(image, here, there) if image.bits == instructions[0].bits else ()
        *_, (second, _), (best, slide) = sorted(
            [(0, 0), (0, 0), *((_explained(image, each, here, there), each) for each in candidates)]
        )
        slides.append(slide if best >= _FEWEST and best > second else None)
        if slides[-1] is not None:
            instructions = [each._replace(code=each.code or _code(image, slide, each.address)) for each in instructions]
    return instructions, slides


def _code(image: Image, slide: int, address: int) -> bytes:
    code = image.code_at(address - slide, LONGEST)
    found = first_instruction(code, image.bits) if code else None
    return b"" if found is None else code[: found.len]


def _candidates(image: Image, here: Array, there: Array) -> list[int]:
    swept: Array = np.fromiter(_swept(image), np.dtype((np.uint64, 2))).reshape(-1, 2)
    keys = (swept[:, 0] & _PAGE) << 4 | swept[:, 1]
    order = np.argsort(keys)
    near = np.flatnonzero(there - here <= LONGEST)
    near = near[:: len(near) // _VOTERS + 1]
    wanted = (here[near] & _PAGE) << 4 | there[near] - here[near]
    lows, highs = (keys[order].searchsorted(wanted, side) for side in ("left", "right"))
    votes = [np.uint64(site) - swept[order[low:high], 0] for site, low, high in rows(here[near], lows, highs)]
    slides, counts = np.unique(np.concatenate([np.zeros(0, np.uint64), *votes]), return_counts=True)
    lowest = min((each.address for each in image.segments), default=0)
    return [(each + lowest & _WRAP) - lowest for each in slides[np.argsort(-counts, kind="stable")[:_TRIED]].tolist()]


def _swept(image: Image) -> Iterator[tuple[int, int]]:
    for address, _, code in image.segments:
        yield from ((each.ip, each.len) for each in iced.Decoder(image.bits, code, ip=address))


def _explained(image: Image, slide: int, here: Array, there: Array) -> int:
    """How many steps the code explains at this slide, or 0 if too many contradict it."""
    fits = misfits = 0
    for site, following in rows(here, there):
        if code := image.code_at(site - slide, LONGEST):
            found = first_instruction(code, image.bits, site)
            if found is not None and following in (found.next_ip, found.near_branch_target):
                fits += 1
            else:
                misfits += found is None or found.flow_control in (
                    iced.FlowControl.NEXT,
                    iced.FlowControl.CONDITIONAL_BRANCH,
                )
    return fits if misfits <= _MISFITS * fits else 0
