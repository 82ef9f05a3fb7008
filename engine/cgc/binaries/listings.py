"""The functions and the lines of loaded binaries, for the code that ran."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence

import iced_x86 as iced

from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.blocks import Function, Listing


def listing_of(loaded: Sequence[tuple[Image, int]], ran: Iterable[int], names: Mapping[int, str]) -> Listing:
    """The functions that ran, and all of the first image's. `names` are for those that have no symbol."""
    sites, functions, lines = sorted(ran), dict[int, Function](), dict[int, str]()
    for at, (image, slide) in enumerate(loaded):
        own = [each - slide for each in sites if image.code_at(each - slide, 1)]
        lines |= {address + slide: line for address, line in image.lines_at(own).items()}
        library = re.split(r"[-.\s]", os.path.basename(image.path))[0] + ":" if at else ""
        named = {start: name or names.get(start + slide, "") for start, (name, _) in image.functions.items()}
        for start, end, name, leaders in _functions(image, own, named):
            if (leaders or not at) and 0 <= start + slide < end + slide < 1 << 64:
                blocks, name = tuple(each + slide for each in leaders or [start]), name or f"{library}sub_{start:x}"
                functions[start + slide] = Function(start + slide, name, blocks, end + slide)
    return Listing(tuple(sorted(functions.values())), lines=lines)


def _functions(image: Image, ran: list[int], names: dict[int, str]) -> Iterator[tuple[int, int, str, list[int]]]:
    """Each function's start, end and name, and its blocks if it ran. Code that one branches into is its `.part`."""
    ends = {start: end for start, (_, end) in image.functions.items()}
    running = sorted(start for start, end in ends.items() if bisect_left(ran, start) < bisect_left(ran, end))
    leaders, parts = {start: {start} for start in running}, dict[int, str]()
    for start in running:
        for each in iced.Decoder(image.bits, image.code_at(start, ends[start] - start), ip=start):
            is_branch = each.flow_control == iced.FlowControl.CONDITIONAL_BRANCH
            if is_branch or each.flow_control == iced.FlowControl.UNCONDITIONAL_BRANCH:
                for target in (each.near_branch_target, *[each.next_ip] * is_branch):
                    owner = running[bisect_right(running, target) - 1]
                    if owner <= target < ends[owner]:
                        leaders[owner].add(target)
                        if is_branch and names[start] and target != each.next_ip:
                            parts.setdefault(owner, f"{names[start]}.part")
    for start, end in ends.items():
        yield start, end, names[start] or parts.get(start, ""), sorted(leaders.get(start, ()))
