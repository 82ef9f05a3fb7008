"""The bounded problems to try, smallest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import merge
from typing import NamedTuple, TypeAlias

from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.unroll import TooLarge
from elench.engine.provers.asp.worlds import World
from elench.engine.provers.symbolic.abilities import abilities

MOST_SESSIONS = 12
MANY_SLOTS = 6  # for a model with no replication, which has no other way to go deeper
TYPED_SHARE = 0.4  # roughly how large a problem is with types, against the same one without


class Bounds(NamedTuple):
    """The bounds of one search. With `typed`, the attacker respects types. With `plain`, no rule builds a new term."""

    sessions: int
    inner: int
    typed: bool
    plain: bool
    slots: int


Level: TypeAlias = tuple[Bounds, Encoding]


def ladder(
    problem: Problem, queries: Callable[[], list[int]], most: int | None, world: World | None = None
) -> Iterator[Level]:
    """Ever wider bounds. `queries` gives those that are still open when a level is needed."""
    plains = [True, False] if any(each.builds() for each in abilities(problem)) else [False]
    ladders = [_levels(problem, queries, most or MOST_SESSIONS, plain, world) for plain in plains]
    return merge(*ladders, key=size_of)


def size_of(level: Level) -> float:
    return len(level[1].facts.lines) * (TYPED_SHARE if level[0].typed else 1)


def _levels(
    problem: Problem, queries: Callable[[], list[int]], most: int, plain: bool, world: World | None
) -> Iterator[Level]:
    nesting = _nesting(problem.model.process, {})
    postponed: list[Level] = []
    for sessions in range(1, (most if nesting else 1) + 1):
        shapes = [(sessions, 1), (1, sessions)] if nesting > 1 and sessions > 1 else []
        for outer, inner in [*shapes, (sessions, sessions)]:
            try:
                encoding = Encoding(problem, queries(), outer, inner, plain, world)
            except TooLarge:
                yield from postponed
                return
            for slots in [sessions + 1, *([MANY_SLOTS] if not nesting and encoding.has_sums else [])]:
                level = Bounds(outer, inner, problem.model.typed or encoding.facts.has_sorts(), plain, slots), encoding
                while postponed and size_of(postponed[0]) < size_of(level):
                    yield postponed.pop(0)
                yield level
                if level[0].typed != problem.model.typed:
                    postponed.append((level[0]._replace(typed=False), encoding))
    yield from postponed


def _nesting(node: pi.Process, depths: dict[pi.Process, int]) -> int:
    if node not in depths:
        below = max((_nesting(each, depths) for each in pi.continuations(node)), default=0)
        depths[node] = below + isinstance(node, pi.Replicate)
    return depths[node]
