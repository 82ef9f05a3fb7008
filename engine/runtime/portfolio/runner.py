"""Answer a problem's queries with several back ends at once.

Each back end is a forked process, which inherits the problem and sends its findings down a pipe. This process replays
each candidate attack itself. It tells the back ends what is settled through shared bytes.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Container, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeAlias

from elench.engine.evidence.report.results import Answer, Attacked, Crash, Opinion, Options, Reason, Report, Result
from elench.engine.kernel.replay import Attack, replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Paired, Unsupported
from elench.engine.language.model.sides import TwoSided
from elench.engine.language.problem import Problem
from elench.engine.processes import OUT_OF_TIME, Ending
from elench.engine.provers.interface import GaveUp, Job, Progress, Proof, Run, Searched, Transcript
from elench.engine.runtime.portfolio.child import Wire, refused, search
from elench.engine.runtime.portfolio.ledger import Ledger, reviewed
from elench.engine.runtime.portfolio.registry import Backend, chosen
from elench.engine.runtime.portfolio.waiting import CHECKED_PROOF, SECOND_OPINION, Waiting
from elench.engine.runtime.supervisor import Supervisor, cores
from elench.engine.source import Notice

GRACE = 0.3  # seconds in which a back end may shorten its attack, or add a warning to its proof
HEAD_START = 0.8  # seconds in which the leader's attack is preferred, so that a small model always gets the same one
WRITING = 4.0  # the time to write an attack out, as a multiple of the time to read and replay it
_UNNEEDED = Ending("unneeded", "was stopped, since its answer was no longer needed")
COMPARING = 8  # the niceness of a bounded search that only compares worlds
POLL = 0.05  # seconds between looks at `cancelled`


class Activity(NamedTuple):
    backend: str
    text: str


# A `Result` comes when a query is settled, and again if its answer improves.
Event: TypeAlias = Result | Activity | Notice
Listener: TypeAlias = Callable[[Event], None]
Witness: TypeAlias = Callable[[Opinion], None]


def verify(
    problem: Problem,
    options: Options,
    listener: Listener = lambda event: None,
    *,
    cancelled: Callable[[], bool] = lambda: False,
    started: float | None = None,
    backends: Sequence[Backend] | None = None,
    witness: Witness = lambda opinion: None,
    needed: Callable[[int], bool] = lambda query: True,
    settled: Collection[int] = (),
) -> Report:
    """Answer the queries. The timeout counts from `started`, by `time.monotonic`. No process outlives the call.

    `backends` replaces those that the options name. The processes inherit the caller's stack, so call this
    `deeply_alone`. `witness` hears each back end's own answer to a query, whenever that may have changed. The back ends
    leave a query once it is no longer `needed`, or is among those that the caller has meanwhile `settled`.
    """
    with closing(Portfolio(problem, options, listener, started, backends)) as portfolio:
        portfolio.witness, portfolio.needed = witness, needed
        portfolio.start()
        while portfolio.is_active and not portfolio.interrupted:
            portfolio.interrupted = cancelled()
            portfolio.leave(settled)
            portfolio.attend(0 if portfolio.interrupted else POLL)
        return portfolio.report()


def search_time(timeout: float) -> float:
    """The seconds of a timeout that go to the search. The rest is for ending it and writing the report."""
    return timeout - min(1.0, 0.1 + timeout / 40, timeout / 4)


class Portfolio:
    """One search: `start` it, `attend` to it while it `is_active`, take its `report`, and in any case `close` it."""

    def __init__(
        self,
        problem: Problem,
        options: Options,
        listener: Listener = lambda event: None,
        started: float | None = None,
        backends: Sequence[Backend] | None = None,
    ) -> None:
        self.backends = chosen(options.backends) if backends is None else backends
        options = options._replace(backends=tuple(backend.name for backend in self.backends))
        started = time.monotonic() if started is None else started
        self.problem, self.options, self.listener, self.started = problem, options, listener, started
        self.witness: Witness = lambda opinion: None
        self.needed: Callable[[int], bool] = lambda query: True
        self.deadline = self.end = started + search_time(options.timeout)
        self.queries = problem.model.queries
        asked = range(len(self.queries)) if options.queries is None else sorted(options.queries)
        self.ledgers = {index: Ledger() for index in asked}
        self.separate = {(name, index): Ledger() for name in options.backends for index in asked}
        self.last_word: dict[tuple[str, int], float] = {}
        self.transcripts: list[Transcript] = []
        self.shares: dict[str, set[int]] = {name: set() for name in options.backends}  # the queries that each gets
        for index, ledger in self.ledgers.items():
            claim = self.queries[index].claim
            for backend in self.backends:
                if backend.foreign or not isinstance(claim, Unsupported) or isinstance(claim, Paired):
                    self.shares[backend.name].add(index)
                else:
                    for each in ledger, self.separate[backend.name, index]:
                        each.gave_up(None, GaveUp(index, "unsupported", f"not supported yet: {claim.feature}"))
        self.open = {index for share in self.shares.values() for index in share}
        self.finished: set[tuple[str, int]] = set()  # where a back end has had its last word
        self.writing = 0.0  # seconds kept for writing the attacks out
        self.notices = list(dict.fromkeys(problem.notices))
        if not self.queries:
            self.notices.append(Notice("no-query", "the model has no query, so nothing was verified"))
        self.crashes: list[Crash] = []
        self.interrupted = self.in_trouble = False
        self.wire = Wire(problem)
        self.waiting = Waiting(self.backends, len(self.queries))
        self.reviewer = next((each.name for each in self.backends if each.reviews), None)
        self.deferred: list[tuple[int, str, Attack]] = []  # the reviewer's, during the head start
        self.head_start = 0.0  # until when
        self.supervisor: Supervisor[str] = Supervisor()
        self.delayed: dict[Backend, float] = {}  # those that have yet to start, and when they are due
        self.successful: set[str] = set()

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def start(self) -> None:
        for notice in self.notices:
            self.listener(notice)
        crowded = len(self.backends) > cores()
        staged = not self.options.exhaustive and any(backend.leads for backend in self.backends)
        self.head_start = time.monotonic() + HEAD_START if staged else 0.0
        for backend in (each for each in self.backends if self.shares[each.name]):
            delay = min(backend.delay, (self.deadline - time.monotonic()) / 8) if staged else 0
            self.delayed[backend._replace(niceness=self._niceness(backend) if crowded else 0)] = (
                time.monotonic() + delay
            )

    def _niceness(self, backend: Backend) -> int:
        """A comparison's attack comes early, and its deeper bounds should not hold up the forks of the prover."""
        only_compares = all(isinstance(self.queries[at].claim, TwoSided) for at in self.shares[backend.name])
        return COMPARING if backend.reviews and only_compares else backend.niceness

    def _start_due(self) -> None:
        """Start the back ends that are due. All are, once one that leads has given up a query or has ended."""
        for backend in [each for each, due in self.delayed.items() if self.in_trouble or due <= time.monotonic()]:
            del self.delayed[backend]
            share, options = tuple(sorted(self.shares[backend.name])), self.options
            job = Job(self.problem, share, options.sessions, self.deadline, partial(self._is_wanted, backend.name))
            job = job._replace(programs=dict(options.programs), hints=options.hints)
            try:
                self.supervisor.start(backend.name, partial(search, backend, job, self.wire))
            except OSError as error:
                self._close(backend.name, Ending("unavailable", f"could not be started: {error.strerror}"))

    def _leads(self, backend: str) -> bool:
        return any(each.leads for each in self.backends if each.name == backend)

    def _is_wanted(self, backend: str, query: int) -> bool:
        return self.options.exhaustive or self.waiting.is_wanted(backend, query)

    @property
    def _time_left(self) -> float:
        return min(self.end, self.deadline - self.writing) - time.monotonic()

    @property
    def is_active(self) -> bool:
        return bool(self.supervisor.running or self.delayed) and self._time_left > 0

    def attend(self, seconds: float) -> None:
        """Take in what the back ends have found, waiting at most that long for something."""
        if not self.interrupted:
            self._start_due()
        waits = (due - time.monotonic() for due in self.waiting.until.values())
        self._read(min(seconds, self._time_left, *waits))
        self._release()
        self.waiting.expire()
        if self.options.exhaustive:
            return
        if self._idle():
            self._read(0)  # a finding that is already on its way may contradict
        idle = self._idle()
        self._retire(_UNNEEDED, idle - self.successful)
        self._dismiss(_UNNEEDED, idle)
        if not (self.open or self.waiting.awaited - {self.reviewer}):
            self.end = min(self.end, time.monotonic() + max(GRACE, SECOND_OPINION))

    def _idle(self) -> set[str]:
        """The back ends whose queries are all settled, and that are not awaited."""
        return {name for name, share in self.shares.items() if share.isdisjoint(self.open)} - self.waiting.awaited

    def _has_head_start(self) -> bool:
        return time.monotonic() < self.head_start and not self.in_trouble

    def _release(self) -> None:
        """Record the deferred attacks. One counts once the head start is over, and at once against a proof."""
        deferred, self.deferred = self.deferred, []
        for index, backend, attack in deferred:
            answer = self._result(index).answer
            if isinstance(answer, Attacked) and answer.backend != backend:
                continue
            if self._has_head_start() and not self.ledgers[index].settled:
                self.deferred.append((index, backend, attack))
            elif self._attacked(backend, index, attack):
                self._settle(backend, index)

    def _retire(self, ending: Ending, backends: Container[str]) -> None:
        """Stop those of these back ends that run."""
        for name, child in self.supervisor.running.items():
            if name in backends:
                child.stop()
                self._close(name, ending)

    def _dismiss(self, ending: Ending, backends: Container[str]) -> None:
        """Call off those of these back ends that have yet to start."""
        for backend in [each for each in self.delayed if each.name in backends]:
            del self.delayed[backend]
            self._close(backend.name, ending)

    def _read(self, seconds: float) -> None:
        for backend, message in self.supervisor.heard(seconds):
            if isinstance(message, Ending):
                self._close(backend, message)
            else:
                self._receive(backend, message)

    def _receive(self, backend: str, content: bytes) -> None:
        began, message = time.monotonic(), self.wire.decoded(content)
        if isinstance(message, GaveUp) and message.cause == "crash":
            # A refused proof is a bug even if another settles the query, or if it is of a lemma that was not asked.
            crash = Crash(backend, f"{message.reason} (query {message.query + 1})", message.details)
            self.crashes += [crash] * (crash not in self.crashes)
        if isinstance(message, Progress):
            self.listener(Activity(backend, message.text))
        elif isinstance(message, Transcript):
            self.transcripts.append(message)
        elif isinstance(message, Notice):
            if message not in self.notices:
                self.notices.append(message)
                self.listener(message)
        elif message.query in self.shares[backend]:
            is_new = not isinstance(self._written(backend, message.query), Attacked)
            if self._record(backend, message):
                self._settle(backend, message.query)
            if isinstance(message, Run) and is_new:
                self.writing += WRITING * (1 + self.options.exhaustive) * (time.monotonic() - began)
            self.witness(self._opinion(backend, message.query))

    def _written(self, backend: str, query: int) -> Answer:
        """The answer in the report that this back end's would replace. A cross-check writes each one's own too."""
        return (self.separate[backend, query] if self.options.exhaustive else self.ledgers[query]).answer(0.0)

    def _settle(self, backend: str, query: int) -> None:
        self.successful.add(backend)
        self.waiting.settle(query, backend)
        self.listener(self._result(query))
        self.leave([each for each in self.open if each == query or not self.needed(each)])

    def leave(self, queries: Collection[int]) -> None:
        """Have the back ends leave these queries."""
        for index in self.open.intersection(queries):
            self.waiting.settle(index, None)
            self.open.remove(index)

    def _record(self, backend: str, finding: Run | Proof | Searched | GaveUp) -> bool:
        """Note a finding. True if it settles its query, or improves on what did."""
        query = finding.query
        ledger, own = self.ledgers[query], self.separate[backend, query]
        self.last_word[backend, query] = self.seconds()
        if backend == self.reviewer or not (isinstance(finding, GaveUp) and finding.cause == "diverges"):
            self._finish(backend, query)
        if isinstance(finding, Run):
            try:
                attack = replay(self.problem, self.queries[query], finding.schedule)
            except Rejected as rejected:
                finding = refused(query, rejected)
            else:
                own.attack(backend, self.seconds(), attack)
                if backend == self.reviewer and self._has_head_start():
                    self.deferred.append((query, backend, attack))
                    return False
                return self._attacked(backend, query, attack)
        if isinstance(finding, Proof):
            for each in self.backends:
                if each.certifies and finding.rechecked:
                    self.waiting.dismiss(each.name, query)
                elif each.certifies or each.reviews:
                    self._wait_for(each.name, query, SECOND_OPINION if each.reviews else CHECKED_PROOF)
            own.proof(backend, self.seconds(), finding)
            return ledger.proof(backend, self.seconds(), finding)
        self.in_trouble |= isinstance(finding, GaveUp) and finding.cause != "diverges" and self._leads(backend)
        for book in ledger, own:
            if isinstance(finding, Searched):
                book.searched(backend, self.seconds(), finding)
            else:
                book.gave_up(backend, finding)
        return False

    def _attacked(self, backend: str, query: int, attack: Attack) -> bool:
        for each in self.backends:
            if each.lingers:
                self._wait_for(each.name, query, each.lingers)
        return self.ledgers[query].attack(backend, self.seconds(), attack)

    def _wait_for(self, backend: str, query: int, seconds: float) -> None:
        if query in self.shares[backend] and (backend, query) not in self.finished and not self.ledgers[query].settled:
            self.waiting.wait_for(backend, query, seconds)

    def _finish(self, backend: str, query: int) -> None:
        self.finished.add((backend, query))
        self.waiting.dismiss(backend, query)

    def _close(self, backend: str, ending: Ending) -> None:
        self.in_trouble |= self._leads(backend)
        if ending.cause == "crash":
            self.crashes.append(Crash(backend, ending.reason, ending.details))
        for index in sorted(self.shares[backend]):
            self._finish(backend, index)
            self.last_word.setdefault((backend, index), self.seconds())
            has_left = ending.cause == "done" and index not in self.open and not self.options.exhaustive
            cause, text, _ = _UNNEEDED if has_left else ending
            for ledger in self.ledgers[index], self.separate[backend, index]:
                ledger.close(Reason(backend, cause, text))
            self.witness(self._opinion(backend, index))

    def close(self) -> None:
        self.supervisor.close()
        self.waiting.close()

    def _result(self, index: int) -> Result:
        return Result(index + 1, self.queries[index], self.ledgers[index].answer(self.seconds()))

    def _opinion(self, backend: str, index: int) -> Opinion:
        seconds = self.last_word.get((backend, index), 0.0)
        return Opinion(backend, index + 1, self.separate[backend, index].answer(seconds))

    def report(self) -> Report:
        """End the search, and give its results."""
        self.head_start = 0.0
        self._read(0)
        self._release()
        cut_short = Ending("interrupted", "was interrupted") if self.interrupted else OUT_OF_TIME
        self._retire(_UNNEEDED if self.end < self.deadline and not self.interrupted else cut_short, self.shares)
        self._dismiss(cut_short, self.shares)
        reviews = {index: self._opinion(self.reviewer, index) for index in self.ledgers} if self.reviewer else {}
        results = tuple(reviewed(self._result(index), reviews.get(index)) for index in self.ledgers)
        notices, crashes = tuple(self.notices), tuple(self.crashes)
        report = Report(self.problem, self.options, results, notices, crashes, self.seconds(), self.interrupted)
        opinions = tuple(self._opinion(name, index) for name, index in self.separate)
        return report._replace(opinions=opinions, transcripts=tuple(self.transcripts), writing=self.writing)


def side_search(problem: Problem, options: Options, seconds: float, deadline: float) -> Portfolio:
    """A search beside the main one, which is started and has so many seconds within a deadline."""
    now, portfolio = time.monotonic(), Portfolio(problem._replace(notices=()), options)
    portfolio.deadline = portfolio.end = min(deadline, now + seconds)
    portfolio.interrupted = portfolio.deadline <= now
    portfolio.start()
    return portfolio
