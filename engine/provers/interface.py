"""What a back end is given, and what it may answer.

A back end is a module with a generator `search(job) -> Iterator[Finding]`. It runs in a process of its own, which is
ended at the deadline, so it reports each finding at once. A later finding on a query replaces its earlier one.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.schedule import Schedule
from elench.engine.language.problem import Problem
from elench.engine.provers.obstacles import Loop, NoRun
from elench.engine.source import Notice


class Helpers(Protocol):
    """Forks of a back end's process, in which it may search on spare cores. They end with it."""

    def spare(self) -> int:
        """How many more there are cores and memory for."""

    def start(self, search: Search) -> int | None:
        """Fork, call the search there, and return the helper's number. None if that cannot be done."""

    def heard(self, seconds: float) -> Iterator[tuple[int, Finding | bool]]:
        """What the helpers have found, after at most that wait, and last of each whether it finished its search.

        By then a finding has been checked and reported, unless it is progress or says that the search diverges.
        """

    def stop(self, helper: int) -> None: ...


class Job(NamedTuple):
    """A back end's work. `queries` index the model's. `wanted` turns false once another back end has settled one."""

    problem: Problem
    queries: tuple[int, ...]
    sessions: int | None = None
    deadline: float = float("inf")  # on the clock of `time.monotonic`
    wanted: Callable[[int], bool] = lambda query: True
    programs: Mapping[str, str] = {}
    hints: tuple[Schedule, ...] = ()  # runs that may tell two worlds apart, for a search to begin with
    helpers: Helpers | None = None

    def remaining(self) -> float:
        return self.deadline - time.monotonic()


class Run(NamedTuple):
    """A candidate attack. It counts only once the kernel has replayed it."""

    query: int
    schedule: Schedule


class Proof(NamedTuple):
    """A proof of a query. `certificate` is plain JSON with a "kind".

    `summary` and `rests_on` are sentences. A back end that has `examined` whether the proof is empty has sent the
    warning first. Otherwise that is done for it. A certificate of a kind that the kernel reads is checked before the
    proof counts, unless it comes with the `theorem` that the kernel gave for it. The theorem sets `rests_on` and
    `rechecked`, whatever the back end says.
    """

    query: int
    certificate: dict[str, Any]
    summary: tuple[str, ...]
    rests_on: tuple[str, ...] = ()
    rechecked: bool = False
    examined: bool = False
    theorem: Theorem | None = None


class Searched(NamedTuple):
    """No attack was found with up to `sessions` copies at each replication. `limits` names the other bounds."""

    query: int
    sessions: int
    limits: tuple[str, ...] = ()


class GaveUp(NamedTuple):
    """Why a query was left unsettled.

    `cause` is a short code: time, memory, unsupported, not-applicable, no-replay, no-model or diverges. An external
    prover adds unavailable, gave-up and prover-failed. The cause crash is reported as a bug.
    """

    query: int
    cause: str
    reason: str
    details: tuple[str, ...] = ()
    derivation: NoRun | None = None
    loop: Loop | None = None


class Progress(NamedTuple):
    text: str


class Transcript(NamedTuple):
    """One run of an external prover, on one query or on all. `status` is None if it had to be stopped."""

    backend: str
    query: int | None
    command: tuple[str, ...]
    version: str
    output: str
    status: int | None
    seconds: float


Finding: TypeAlias = Run | Proof | Searched | GaveUp | Progress | Transcript | Notice
Search: TypeAlias = Callable[[], Iterator[Finding]]


def refusal(query: int, rejected: Exception) -> GaveUp:
    """The finding for a proof that the kernel has refused, which is a bug in the prover."""
    return GaveUp(query, "crash", f"gave a proof that the kernel refused: {rejected}")
