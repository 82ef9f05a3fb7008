"""The binaries in a tracee's memory, and the functions of theirs that ran."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress

from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.binaries.listings import listing_of
from elench.engine.cgc.binaries.reading import image_of, read_image
from elench.engine.cgc.blocks import Listing
from elench.engine.cgc.recorder.tracee import PLACES, Mapping, Tracee
from elench.engine.source import InputError


class Modules:
    """The mappings in which code has run. The first is the program's own."""

    def __init__(self, tracee: Tracee, program: Image) -> None:
        self._tracee, self._program = tracee, program
        self._seen: list[Mapping] = []
        self.note(tracee.entry())
        self.slide = _slide(program, self._seen[0]) or 0
        start = tracee.registers()[PLACES["rip"]]
        self._loader = [each for each in tracee.mappings() if each.start <= start < each.end and each not in self._seen]

    def note(self, address: int) -> None:
        if not any(each.start <= address < each.end for each in self._seen):
            self._seen += [each for each in self._tracee.mappings() if each.start <= address < each.end]

    def is_loader(self, address: int) -> bool:
        return any(each.start <= address < each.end for each in self._loader)

    def listing(self, ran: Collection[int]) -> Listing:
        """A library picks some functions for the processor at hand. They have no symbol, but the GOT names them."""
        loaded: dict[str, tuple[Image, int]] = {self._seen[0].path: (self._program, self.slide)}
        for mapping in self._seen:
            if mapping.path not in loaded and (image := self._image(mapping)):
                if (slide := _slide(image, mapping)) is not None:
                    loaded[mapping.path] = image, slide
        slots = (
            (slot + slide, name) for image, slide in reversed(loaded.values()) for slot, name in image.slots.items()
        )
        names = {self._tracee.number(slot, self._tracee.bits // 8): name for slot, name in slots}
        return listing_of(list(loaded.values()), ran, names)

    def _image(self, mapping: Mapping) -> Image | None:
        with suppress(InputError):  # its functions are then inferred
            if mapping.path == "[vdso]":
                return image_of("vdso", self._tracee.read(mapping.start, mapping.end - mapping.start))
            return read_image(mapping.path) if os.path.isabs(mapping.path) else None
        return None


def _slide(image: Image, mapping: Mapping) -> int | None:
    for address, offset, code in image.segments:
        if offset < mapping.offset + mapping.end - mapping.start and mapping.offset < offset + len(code):
            return mapping.start - mapping.offset + offset - address
    return None
