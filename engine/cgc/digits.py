"""Read a field from every line of a chunk at once, eight characters to a machine word."""

from __future__ import annotations

import numpy as np

from elench.engine.cgc.arrays import Array

_MARGIN = 16
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Digits:
    def __init__(self, chunk: bytes) -> None:
        padded = bytes(_MARGIN) + chunk
        self._words: Array = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))

    def before(self, ends: Array, widths: Array) -> Array:
        """The last characters of each field, at most eight, with the very last in the lowest byte."""
        words: Array = self._words[ends + (_MARGIN - 8)].byteswap(inplace=True)
        words &= _LOW_BYTES.take(widths, mode="clip")
        return words

    def hexadecimal(self, ends: Array, widths: Array) -> Array:
        numbers = _packed(self.before(ends, widths))
        if len(widths) and widths.max() > 8:
            numbers |= _packed(self.before(ends - 8, widths - 8)) << 32
        return numbers

    def decimal(self, ends: Array, widths: Array) -> Array:
        """The values of numbers of up to three digits, or 0 where one is a letter."""
        words = self.before(ends, widths).astype(np.int32)
        numbers: Array = (words & 15) + 10 * (words >> 8 & 15) + 100 * (words >> 16 & 15)
        numbers[words & 0x404040 != 0] = 0
        return numbers

    def fingerprint(self, ends: Array, widths: Array, seeds: Array) -> Array:
        """A 64-bit hash of each field and its seed."""
        hashes = _mixed(_mixed(seeds) ^ self.before(ends, widths))
        longer = np.flatnonzero(widths > (done := 8))
        while len(longer):
            hashes[longer] = _mixed(hashes[longer] ^ self.before(ends[longer] - done, widths[longer] - done))
            longer = longer[widths[longer] > (done := done + 8)]
        return hashes


def _packed(words: Array) -> Array:
    letters = words >> 6 & 0x0101010101010101
    words &= 0x0F0F0F0F0F0F0F0F
    words += letters * 9
    for shift, mask in (4, 0x00FF00FF00FF00FF), (8, 0x0000FFFF0000FFFF), (16, 0xFFFFFFFF):
        words |= words >> shift
        words &= mask
    return words


def _mixed(words: Array) -> Array:
    words = words * _ODD
    words ^= words >> 32
    words *= _ODD
    words ^= words >> 29
    return words
