"""The helpers of one back end: forks of its process, which work on spare cores and report through it."""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import count

from elench.engine.processes import DONE, Ending
from elench.engine.provers.interface import Finding, GaveUp, Progress, Search
from elench.engine.runtime.link import Parent, Work
from elench.engine.runtime.memory import Budget, budget
from elench.engine.runtime.supervisor import Supervisor, cores

MOST_HELPERS = 7
NICENESS = 2  # as the bounded search has, with which a helper may share its core
_searches: ContextVar[int] = ContextVar("searches", default=1)


@contextmanager
def side_by_side(searches: int) -> Iterator[None]:
    """What the block starts is one of so many searches, and has only its share of the cores."""
    token = _searches.set(searches)
    try:
        yield
    finally:
        _searches.reset(token)


def together(searches: Sequence[Work], parent: Parent) -> Ending:
    """Do each search in a fork of its own, and pass on what it sends. The first to fail gives the ending."""
    failures: list[Ending] = []
    with closing(Supervisor[int]()) as supervisor, side_by_side(_searches.get() * len(searches)):
        for number, search in enumerate(searches):
            supervisor.start(number, search)
        while supervisor.running:
            for _, message in supervisor.heard(1):
                if isinstance(message, Ending):
                    failures += [message] * (message.cause != DONE.cause)
                else:
                    parent.send(message)
    return failures[0] if failures else DONE


class Crew:
    """A back end's `Helpers`. With its own process they may hold half of the memory, and then a helper is ended.

    `run` does a search in a helper, and has the kernel check its findings there. `decoded` reads one of those.
    """

    def __init__(
        self, parent: Parent, run: Callable[[Search, Parent], Ending], decoded: Callable[[bytes], Finding]
    ) -> None:
        self._parent, self._run, self._decoded = parent, run, decoded
        self._memory = budget().size // 2 // _searches.get()
        self._supervisor: Supervisor[int] = Supervisor(Budget(self._memory, is_ours=True))
        self._most = min(cores() // _searches.get() - 1, MOST_HELPERS)
        self._numbers = count()

    def spare(self) -> int:
        held = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return max(0, min(self._most, self._memory // held - 1) - len(self._supervisor.running))

    def start(self, search: Search) -> int | None:
        try:
            self._supervisor.start(number := next(self._numbers), partial(self._help, search))
        except OSError:
            self._most = 0
            return None
        return number

    def _help(self, search: Search, parent: Parent) -> Ending:
        with suppress(OSError):
            os.nice(NICENESS)
        return self._run(search, parent)

    def heard(self, seconds: float) -> Iterator[tuple[int, Finding | bool]]:
        for number, message in self._supervisor.heard(seconds):
            if isinstance(message, Ending):
                self._most *= message.cause == DONE.cause
                yield number, message.cause == DONE.cause
                continue
            finding = self._decoded(message)
            if not (isinstance(finding, Progress) or (isinstance(finding, GaveUp) and finding.cause == "diverges")):
                self._parent.send(message)
            yield number, finding

    def stop(self, helper: int) -> None:
        if child := self._supervisor.running.get(helper):
            child.stop()
