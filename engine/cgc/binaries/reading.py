"""Open a binary of either format."""

from __future__ import annotations

import os

from elench.engine.cgc.binaries.images import Image
from elench.engine.source import InputError

LARGEST = 1 << 30  # bytes


def read_image(path: str) -> Image:
    try:
        if not os.path.isfile(path) and os.stat(path):
            raise InputError(f"cannot read {path}: not a plain file")
        if os.path.getsize(path) > LARGEST:
            raise InputError(f"{path} is larger than the limit of {LARGEST >> 20} MB")
        with open(path, "rb") as file:
            return image_of(path, file.read())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def image_of(path: str, content: bytes) -> Image:
    if content.startswith(b"\x7fELF"):
        from elench.engine.cgc.binaries.elf import parsed
    elif content.startswith(b"MZ"):
        from elench.engine.cgc.binaries.pe import parsed
    else:
        raise InputError(f"{path} is neither an ELF nor a PE file")
    try:
        image = parsed(path, content)
    except Exception as error:  # the parsers raise all kinds on a damaged file
        raise InputError(f"{path} is damaged: {error}") from None
    if image is None:
        raise InputError(f"{path} is for neither i386 nor x86-64")
    return image
