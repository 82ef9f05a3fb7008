"""The roles of a process, and what it is for each to finish.

A *role* is a stretch of process between two forks, or from a fork to the end. It finishes when it comes to the last
step of its *main path*, on which each test passes: the first branch, unless that is empty or is for unequal messages.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from elench.engine.language.model import process as pi
from elench.engine.source import Position
from elench.engine.terms.term import EQUAL, FALSE

VISIBLE = pi.Input | pi.Output | pi.Event | pi.Insert | pi.Sync


class Role(NamedTuple):
    """`path` has the nodes of its main path, up to the last one that does something."""

    name: str
    path: tuple[pi.Process, ...]

    @property
    def end(self) -> tuple[str, Position]:
        """The same for each call of one macro."""
        return self.name, self.path[-1].position


@cache
def is_idle(node: pi.Process) -> bool:
    """Whether nothing that follows can be seen. An event that only a query has added does not count."""
    return not is_visible(node) and all(map(is_idle, pi.continuations(node)))


def is_visible(node: pi.Process) -> bool:
    return isinstance(node, VISIBLE) and not (isinstance(node, pi.Event) and node.event.head.hidden)


@cache
def forks(node: pi.Process) -> bool:
    return isinstance(node, pi.Parallel | pi.Replicate) or any(map(forks, pi.continuations(node)))


def main_branch(node: pi.Process) -> pi.Process:
    then, *others = pi.continuations(node)
    is_turned = is_idle(then) or (isinstance(node, pi.If) and _is_disequality(node.condition))
    return others[0] if others and is_turned and not is_idle(others[0]) else then


def _is_disequality(condition: pi.Expression) -> bool:
    if not isinstance(condition, pi.Conditional):
        return False
    test, then = condition.condition, condition.then
    return isinstance(test, pi.Apply) and test.head is EQUAL and isinstance(then, pi.Apply) and then.head is FALSE


def roles_of(root: pi.Process) -> list[Role]:
    """Those that do something, in the order of the source. One outside every macro is named by its line."""
    found: list[Role] = []
    pending: list[tuple[pi.Process, str]] = [(root, "")]
    while pending:
        (node, name), path = pending.pop(), list[pi.Process]()
        while not isinstance(node, pi.Nil | pi.Parallel | pi.Replicate):
            name = node.name if isinstance(node, pi.Role) and not any(map(is_visible, path)) else name
            path.append(node)
            node = main_branch(node)
        pending += [(each, name) for each in reversed(pi.continuations(node))]
        if steps := [at for at, each in enumerate(path) if is_visible(each)]:
            unnamed = "main" if path[0] is root else f"P{path[steps[0]].position.line}"
            found.append(Role(name or unnamed, tuple(path[: steps[-1] + 1])))
    return found
