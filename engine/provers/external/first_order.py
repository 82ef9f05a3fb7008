"""Ask a TPTP prover each query: export, run, interpret.

A refutation is a candidate, which the kernel must replay. A saturation is a proof that rests on the prover, and only
that of the export without disequalities counts.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from typing import TypeAlias

from elench.engine.language.problem import Problem
from elench.engine.provers.external.programs import (
    Invocation,
    Program,
    Unavailable,
    execute,
    located,
    version_of,
    whole_seconds,
)
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress, Proof, Run, Transcript
from elench.engine.provers.tptp.export import exported, obstacle
from elench.engine.provers.tptp.log import ending_of
from elench.engine.provers.tptp.refutation import Refutation
from elench.engine.provers.tptp.replay import NoRun, replayed
from elench.engine.source import InputError, Source

# From the words that start the prover, its release if it says which, and the seconds that it has, to its whole command.
Command: TypeAlias = Callable[[tuple[str, ...], tuple[int, ...], int], tuple[str, ...]]
RESERVE = 0.25  # seconds kept for reading the prover's answer
_CAUSES = {"time": "time", "memory": "memory", "incomplete": "gave-up"}


def ask(job: Job, program: Program, command: Command) -> Iterator[Finding]:
    queries = job.problem.model.queries
    yield from (GaveUp(each, "not-applicable", why) for each in job.queries if (why := obstacle(queries[each])))
    asked = [each for each in job.queries if not obstacle(queries[each])]
    try:
        if asked:
            prover = _Prover(job, program, command)
            for done, index in enumerate(asked):
                if job.wanted(index):
                    yield Progress(f"query {index + 1}")
                    yield from prover.answers(index, 1 / (len(asked) - done))
    except Unavailable as missing:
        yield from (GaveUp(each, "unavailable", f"{missing}; see `elench doctor`") for each in asked)


class _Prover:
    def __init__(self, job: Job, program: Program, command: Command) -> None:
        self.job, self.program, self.command = job, program, command
        self.start = located(program, job.programs)
        self.version = version_of(program, self.start, job.remaining() / 4)
        self.release = tuple(map(int, re.findall(r"\d{1,9}", self.version)[:2]))
        self.title = f"{program.title} {self.version}".strip()

    def answers(self, index: int, share: float) -> Iterator[Finding]:
        text, has_disequalities = exported(self.job.problem, index)
        finding = yield from self._asked(index, text, share)
        if isinstance(finding, Proof) and has_disequalities:
            finding = yield from self._asked(index, exported(self.job.problem, index, False).text, share)
            if isinstance(finding, GaveUp) and finding.cause == "no-replay":
                reason = "finds no derivation, but only thanks to disequalities, so its saturation is no proof"
                finding = GaveUp(index, "gave-up", reason)
        yield finding

    def _asked(self, index: int, text: str, share: float) -> Generator[Finding, None, Finding]:
        seconds = (self.job.remaining() - RESERVE) * share
        command = self.command(self.start, self.release, whole_seconds(seconds))
        ran = execute(command, text, seconds, lambda: self.job.wanted(index))
        yield Transcript(self.program.name, index, ran.command, self.version, ran.output, ran.status, ran.seconds)
        return interpreted(self.job.problem, index, ran, self.title)


def interpreted(problem: Problem, index: int, ran: Invocation, title: str) -> Finding:
    ending, failure = ending_of(ran.output), ran.failure()
    if failure:
        return GaveUp(index, *failure, () if failure[0] == "time" else ran.last_lines())
    if ending.kind == "refuted":
        return _candidate(problem, index, ran)
    if ending.kind == "saturated":
        return _saturation(problem, index, ran, title)
    if ending.kind in _CAUSES:
        return GaveUp(index, _CAUSES[ending.kind], ending.text)
    return GaveUp(index, "prover-failed", f"{ending.text} (exit status {ran.status})", ran.last_lines())


def _candidate(problem: Problem, index: int, ran: Invocation) -> Finding:
    try:
        refutation = Refutation(Source("its output", ran.output), confirm=False)
    except InputError as error:
        place = f" (line {error.position.line})" if error.position else ""
        return GaveUp(index, "prover-failed", f"claims a refutation that cannot be read: {error.message}{place}")
    outcome = replayed(problem, refutation, [problem.model.queries[index]])
    if isinstance(outcome, NoRun):
        blame = tuple(f"Its axiom {refutation.label(name)} {reason}." for name, reason in outcome.blamed)
        return GaveUp(index, "no-replay", f"found a derivation that does not replay: {outcome.reason}", blame)
    return Run(index, outcome.attack.schedule)


def _saturation(problem: Problem, index: int, ran: Invocation, title: str) -> Finding:
    if ran.status not in (0, 1):  # E exits with 1 when it saturates
        return GaveUp(index, "prover-failed", f"claims a saturation, but exits with status {ran.status}")
    theory = problem.theory
    is_unusual = theory.doubtful or theory.collapsing or theory.group
    if is_unusual or any(each.law == "not-understood" for each in problem.readings):
        return GaveUp(index, "unsupported", "saturated the clauses, but they may miss what an unusual equation allows")
    summary = f"{title} saturated the exported clauses without deriving the goal."
    return Proof(index, {"kind": "external", "prover": title}, (summary,), (f"{title}, whose word was not checked",))
