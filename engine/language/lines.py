"""A place in a model, in words."""

from __future__ import annotations

from elench.engine.language.model.model import Model
from elench.engine.source import Position


def line_of(position: Position, model: Model) -> str:
    """Its line, with the file's name if that is a library."""
    return f"line {position.line}" + f" of {position.source.name}" * (position.source != model.sources[-1])
