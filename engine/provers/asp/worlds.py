"""The worlds of a comparison, each as a problem with one plain process."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from elench.engine.language.model.query import StrongSecrecy, WeakSecrecy
from elench.engine.language.model.sides import Secret, projected, reads_second, sides_of
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.worlds import running_sides
from elench.engine.terms.term import App, Undecided


class World(NamedTuple):
    """One side of a query. The attacker picks the strong `secrets` before a run, and is shown the `guessed` after."""

    side: int
    problem: Problem
    secrets: tuple[Secret, ...]
    guessed: tuple[App, ...]


def worlds_of(problem: Problem, query: int) -> list[World]:
    """The worlds whose runs must be searched. Raises `Undecided` if the kernel could judge none of them."""
    model, claim = problem.model, problem.model.queries[query].claim
    guessed = claim.secrets if isinstance(claim, WeakSecrecy) else ()
    if model.blocking_predicates or (model.restrictions and not guessed):
        raise Undecided("a restriction or a [block] predicate cannot be applied to two runs at once")
    processes, secrets = sides_of(model, claim)
    worlds = []
    # The worlds of strong secrecy differ only in their secrets, which the search picks.
    for side in (0,) if isinstance(claim, StrongSecrecy) else running_sides(problem, claim):
        process = projected(processes[side], side, {})
        if reads_second(processes[side], process):
            raise Undecided("with its diff patterns, neither side of the process can be followed alone")
        worlds.append(World(side, problem._replace(model=replace(model, process=process)), secrets, guessed))
    return worlds
