"""What the kernel gives for a proof that it has checked."""

from __future__ import annotations

from dataclasses import InitVar, dataclass, field

from elench.engine.language.problem import Problem

SEAL = object()  # a test keeps it within the kernel


@dataclass(frozen=True, eq=False)
class Theorem:
    """A query holds for any number of sessions, given what it `rests_on`. If it `is_empty`, so much was proved too."""

    problem: Problem = field(repr=False)
    query: int
    rests_on: tuple[str, ...]
    is_empty: bool
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not SEAL:
            raise TypeError("only the kernel constructs a Theorem")
