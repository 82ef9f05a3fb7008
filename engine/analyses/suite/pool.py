"""The processes that examine cases, as their owner sees them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from elench.engine.processes import Ending
from elench.engine.runtime.memory import Budget, budget
from elench.engine.runtime.supervisor import Supervisor, cores

_USUAL_SHARE, _LEAST_SHARE = 1 << 30, 256 << 20  # bytes for each case that runs
_POLL = 0.1  # seconds


class Call(NamedTuple):
    """A function to call in a process of its own, which is killed after `limit` seconds.

    It is one of `among` calls that share the cores.
    """

    module: str
    function: str
    argument: object
    limit: float
    among: int = 1


class Failure(NamedTuple):
    """The outcome of a call that gave no result."""

    outcome: str
    detail: str
    is_bug: bool = False


def death(ending: Ending) -> Failure:
    """The failure of a call whose process has died."""
    if ending.cause == "memory":
        return Failure("timeout", ending.reason)
    return Failure("crash", f"its process {ending.reason}")


def pool_size(jobs: int | None) -> int:
    """How many cases to examine at once. Each runs several back ends in wall time, and all share the memory."""
    usual = max(min(cores(), 2), min(cores() // 2, budget().size // _USUAL_SHARE))
    return max(1, min(jobs or usual, budget().size // _LEAST_SHARE))


class Pool:
    """Servers that carry out calls. They start as they are needed, and end with `close` or with this process."""

    def __init__(self, memory: Budget | None = None) -> None:
        self._servers: Supervisor[object] = Supervisor(memory)
        self.busy: dict[object, int] = {}  # the tag of each server's call

    def submit(self, tag: int, call: Call) -> None:
        server = next((each for each in self._servers.running if each not in self.busy), None)
        if server is None:
            self._servers.start(server := object(), "elench.engine.analyses.suite.server", may_end=False)
        self.busy[server] = tag
        self._servers.running[server].send(call)

    def finished(self, seconds: float) -> list[tuple[int, object]]:
        """Wait that long for results, or `Failure`s, with their tags. It may return early with none."""
        return [
            (self.busy.pop(server), death(message) if isinstance(message, Ending) else message)
            for server, message in self._servers.heard(seconds)
            if server in self.busy
        ]

    def called(self, call: Call, meanwhile: Callable[[], None] = lambda: None) -> object:
        """Carry out one call and wait for it. An exception, as from `meanwhile` or Ctrl-C, ends the servers."""
        try:
            self.submit(0, call)
            while not (results := self.finished(_POLL)):
                meanwhile()
        except BaseException:
            self.close()
            raise
        return results[0][1]

    def close(self) -> None:
        self._servers.close()
        self.busy.clear()
