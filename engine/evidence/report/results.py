"""The four verdicts, each a type of its own, and the report that gathers them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Schedule
from elench.engine.language.model.query import Query
from elench.engine.language.model.requisites import VACUOUS
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Proof, Searched, Transcript
from elench.engine.provers.obstacles import Loop, NoRun
from elench.engine.source import Notice

DEFAULT_TIMEOUT = 60.0


class Options(NamedTuple):
    """How to search. `queries` index the model's, and None asks for all. No `backends` means the built-in ones."""

    backends: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    sessions: int | None = None
    queries: tuple[int, ...] | None = None
    programs: tuple[tuple[str, str], ...] = ()  # an external back end's name, and its path or command
    exhaustive: bool = False  # each back end runs to its own end, whatever the others find
    hints: tuple[Schedule, ...] = ()  # see `Job`


class Reason(NamedTuple):
    """Why one back end did not settle a query. `backend` is None when none was asked."""

    backend: str | None
    cause: str
    text: str
    details: tuple[str, ...] = ()
    derivation: NoRun | None = None
    loop: Loop | None = None


class SecondOpinion(NamedTuple):
    """How far a bounded search for an attack got, beside a proof. With no `sessions`, `reason` says why not at all."""

    backend: str
    sessions: int
    limits: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class Need:
    """A `reading` of the model without which an attack does not replay.

    It is `certain` if the query is proved without it. Otherwise there may be another attack that does not need it.
    """

    reading: str
    certain: bool
    message: str


@dataclass(frozen=True)
class Proved:
    verdict: ClassVar[str] = "proved"
    backend: str
    seconds: float
    proof: Proof
    second_opinion: SecondOpinion | None = None


@dataclass(frozen=True)
class Attacked:
    """A replayed attack. `contradicted` is a proof of the same query, which shows that part of Elench is wrong."""

    verdict: ClassVar[str] = "attack"
    backend: str
    seconds: float
    attack: Attack
    contradicted: Proved | None = None
    needs: tuple[Need, ...] = ()


@dataclass(frozen=True)
class Bounded:
    verdict: ClassVar[str] = "bounded"
    backend: str
    seconds: float
    searched: Searched
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Unknown:
    """The lack of a verdict. There is at least one reason, and the most telling comes first."""

    verdict: ClassVar[str] = "unknown"
    backend: str | None
    seconds: float
    reasons: tuple[Reason, ...]


Answer: TypeAlias = Attacked | Proved | Bounded | Unknown


class Plain(NamedTuple):
    """The answer to an injective query without its injectivity. None if the query's own attack violates that too."""

    text: str
    answer: Answer | None
    is_empty: bool = False


@dataclass(frozen=True)
class Change:
    """An edit of the model that was tried, in words and as a unified `diff`, and the `verdict` that the query then got.

    With `as_written`, the kernel accepted that evidence for the model without the edit too.
    """

    hint: str
    diff: str
    verdict: str
    as_written: bool
    vacuous: bool = False


class Result(NamedTuple):
    """The best answer to a query. `number` counts the model's queries from 1. `tried` are edits that did not help."""

    number: int
    query: Query
    answer: Answer
    plain: Plain | None = None
    change: Change | None = None
    tried: tuple[str, ...] = ()

    @property
    def contradicted(self) -> bool:
        """Whether the query was both attacked and proved."""
        return isinstance(self.answer, Attacked) and self.answer.contradicted is not None


class Crash(NamedTuple):
    """A bug of ours. `trace` is the end of its traceback, for a bug report."""

    backend: str
    text: str
    trace: tuple[str, ...] = ()


class Opinion(NamedTuple):
    """What one back end alone says of query `number`."""

    backend: str
    number: int
    answer: Answer


class Report(NamedTuple):
    """All that a search found. `writing` is an estimate of the seconds that it takes to write its attacks out."""

    problem: Problem
    options: Options
    results: tuple[Result, ...]
    notices: tuple[Notice, ...] = ()
    crashes: tuple[Crash, ...] = ()
    seconds: float = 0.0
    interrupted: bool = False
    opinions: tuple[Opinion, ...] = ()
    transcripts: tuple[Transcript, ...] = ()
    writing: float = 0.0

    def opinions_by_number(self) -> dict[int, list[Opinion]]:
        grouped: dict[int, list[Opinion]] = defaultdict(list)
        for opinion in self.opinions:
            grouped[opinion.number].append(opinion)
        return grouped

    @property
    def empty(self) -> set[int]:
        """The numbers of the queries whose proofs are empty."""
        return {each.number for each in self.results if self.emptiness(each)}

    def emptiness(self, result: Result) -> Notice | None:
        """The warning that the result is an empty proof."""
        return self.emptiness_at(result.number - 1) if isinstance(result.answer, Proved) else None

    def emptiness_at(self, index: int) -> Notice | None:
        """The warning that a proof of this query is empty. One that is about no query is about them all."""
        return next((each for each in self.notices if each.code == VACUOUS and each.about in (None, index)), None)
