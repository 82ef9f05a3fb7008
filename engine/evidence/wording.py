"""Phrases that the parts of a report and of an explanation share."""

from __future__ import annotations

from collections.abc import Iterable


def series(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def because(reasons: list[str]) -> str:
    return ", and ".join(reasons)
