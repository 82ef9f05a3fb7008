"""Phrases that the parts of a report and of an explanation share."""

from __future__ import annotations

from collections.abc import Iterable

from elench.engine.language.model.model import Model
from elench.engine.source import Position


def series(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def because(reasons: list[str]) -> str:
    return ", and ".join(reasons)


def place(position: Position, model: Model) -> str:
    library = "" if position.source == model.sources[-1] else f" of {position.source.name}"
    return f"line {position.line}{library}"
