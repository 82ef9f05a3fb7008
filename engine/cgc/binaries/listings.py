"""The functions and the lines of loaded binaries, for the code that ran."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

import iced_x86 as iced

from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.blocks import Function, Listing

_JUMPS = iced.FlowControl.CONDITIONAL_BRANCH, iced.FlowControl.UNCONDITIONAL_BRANCH


def listing_of(loaded: Sequence[tuple[Image, int]], ran: Iterable[int], names: Mapping[int, str]) -> Listing:
    """The functions that ran, and all of the first image's. `names` are for those that have no symbol."""
    sites, functions, lines = sorted(ran), {}, dict[int, str]()
    for at, (image, slide) in enumerate(loaded):
        library = re.split(r"[-.\s]", os.path.basename(image.path))[0] + ":" if at else ""
        for start, (name, end) in image.functions.items():
            entry = start + slide
            has_run = bisect_left(sites, entry) < bisect_left(sites, end + slide)
            if (has_run or not at) and 0 <= entry < end + slide < 1 << 64:
                blocks = tuple(each + slide for each in (_leaders(image, start, end) if has_run else [start]))
                name = name or names.get(entry) or f"{library}sub_{start:x}"
                functions[entry] = Function(entry, name, blocks, end + slide)
        own = [each - slide for each in sites if image.code_at(each - slide, 1)]
        lines |= {address + slide: line for address, line in image.lines_at(own).items()}
    return Listing(tuple(sorted(functions.values())), lines=lines)


def _leaders(image: Image, start: int, end: int) -> list[int]:
    """Where a function's blocks start: at its entry, after a branch, and where a jump leads."""
    found = {start}
    for each in iced.Decoder(image.bits, image.code_at(start, end - start), ip=start):
        if each.flow_control in _JUMPS:
            found.add(each.near_branch_target)
        if each.flow_control == iced.FlowControl.CONDITIONAL_BRANCH:
            found.add(each.next_ip)
    return sorted(each for each in found if start <= each < end)
