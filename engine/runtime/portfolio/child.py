"""A back end's process: it searches, and sends each finding to its parent."""

from __future__ import annotations

import importlib
import json
import os
import traceback
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from elench.engine.evidence.report.schedules import read_schedule, written_schedule
from elench.engine.fields import Json, Malformed
from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature, TermTable
from elench.engine.language.model.requisites import VACUOUS, shown_empty
from elench.engine.language.problem import Problem
from elench.engine.processes import DONE, MEMORY_SIGNS, OUT_OF_MEMORY, Ending
from elench.engine.provers.interface import (
    Finding,
    GaveUp,
    Job,
    Progress,
    Proof,
    Run,
    Search,
    Searched,
    Transcript,
    refusal,
)
from elench.engine.runtime.link import Parent
from elench.engine.runtime.memory import budget
from elench.engine.runtime.portfolio.crew import Crew, together
from elench.engine.runtime.portfolio.registry import Backend, chosen
from elench.engine.source import InputError, Notice, Position
from elench.engine.terms.term import Undecided

if TYPE_CHECKING:
    from elench.engine.provers.certificates import Certificates

_TRACE_LINES = 12
_PLAIN = {kind.__name__: kind for kind in (Proof, Searched, GaveUp, Progress, Transcript)}


class Wire:
    """Findings as JSON. Pickle would copy the symbols, and terms are compared by identity."""

    def __init__(self, problem: Problem) -> None:
        self._sources = problem.model.sources
        self._signature = Signature(problem)

    def encoded(self, message: Finding) -> bytes:
        fields: Json = message._asdict()
        fields.pop("theorem", None)
        if isinstance(message, Run):
            fields |= written_schedule(message.schedule, TermTable(self._signature))
        elif isinstance(message, Notice) and message.position:
            fields["position"] = [self._sources.index(message.position.source), *message.position[1:]]
        return json.dumps([type(message).__name__, fields], allow_nan=False).encode()

    def decoded(self, content: bytes) -> Finding:
        kind, fields = json.loads(content)
        if kind == Run.__name__:
            return Run(fields["query"], read_schedule(fields, self._signature))
        if kind == Notice.__name__:
            place = fields["position"]
            return Notice(**fields | {"position": place and Position(self._sources[place[0]], *place[1:])})
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        message: Finding = _PLAIN[kind](**fields)
        return message


def search(backend: Backend, job: Job, wire: Wire, parent: Parent) -> Ending:
    budget().confine()
    with suppress(OSError):
        os.nice(backend.niceness)
    parts = [] if backend.foreign else job.problem.parted(job.queries)
    jobs = [job._replace(problem=problem, queries=queries) for problem, queries in parts] or [job]
    searches = [partial(_search, backend, each, wire) for each in jobs]
    return together(searches, parent) if len(searches) > 1 else searches[0](parent)


def _search(backend: Backend, job: Job, wire: Wire, parent: Parent) -> Ending:
    run = partial(_run, backend, Vetting(backend, job.problem, wire))
    job = job._replace(helpers=Crew(parent, run, wire.decoded))
    return run(lambda: importlib.import_module(backend.module).search(job), parent)


def _run(backend: Backend, vetting: Vetting, search: Search, parent: Parent) -> Ending:
    try:
        for finding in search():
            for message in vetting.vetted(finding):
                parent.send(message)
    except Exception as error:
        return _diagnosed(error, backend.module)
    return DONE


class Vetting:
    """Has the kernel check one back end's findings, so that a check without end costs this process, not the parent."""

    def __init__(self, backend: Backend, problem: Problem, wire: Wire) -> None:
        self.problem, self.wire = problem, wire
        self.is_built_in = any(each.module == backend.module for each in chosen())
        self.warned: set[int | None] = set()  # the queries whose proofs the back end has said to be empty

    @cached_property
    def certificates(self) -> Certificates:
        from elench.engine.provers.certificates import Certificates  # the bounded search never needs it

        return Certificates(self.problem)

    def vetted(self, finding: Finding) -> list[bytes]:
        """The messages that stand for a finding."""
        if isinstance(finding, Run):
            try:
                replay(self.problem, self.problem.model.queries[finding.query], finding.schedule)
                return [self.wire.encoded(finding)]
            except Rejected as rejected:
                finding = refused(finding.query, rejected)
        if isinstance(finding, Notice) and finding.code == VACUOUS:
            self.warned.add(finding.about)
        return [*map(self.wire.encoded, self._checked(finding) if isinstance(finding, Proof) else [finding])]

    def _checked(self, proof: Proof) -> list[Finding]:
        query, theorem = proof.query, proof.theorem
        try:
            if not (isinstance(theorem, Theorem) and theorem.problem is self.problem and theorem.query == query):
                theorem = self.certificates.theorem(query, proof.certificate)
        except (Rejected, Malformed) as rejected:
            return [refusal(query, rejected)]
        except Undecided as doubt:
            return [GaveUp(query, "unsupported", f"gave a proof that the kernel could not check: {doubt}")]
        if not theorem:
            unread = Rejected(f"it reads no certificate of kind {proof.certificate['kind']!r}")
            return [refusal(query, unread) if self.is_built_in else proof._replace(rechecked=False)]
        proof = proof._replace(rests_on=theorem.rests_on, rechecked=True, examined=proof.examined or theorem.is_empty)
        is_unsaid = theorem.is_empty and query not in self.warned
        return [shown_empty(self.problem.model, query), proof] if is_unsaid else [proof]


def refused(query: int, rejected: Rejected) -> GaveUp:
    return GaveUp(query, "no-replay", f"found a candidate attack that does not replay: {rejected}")


def _diagnosed(error: Exception, module: str) -> Ending:
    if isinstance(error, RecursionError):
        return Ending("memory", "ran out of stack: the terms are nested too deeply")
    if isinstance(error, Undecided | InputError):
        return Ending("unsupported", str(error))
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in MEMORY_SIGNS):
        return OUT_OF_MEMORY
    if isinstance(error, ModuleNotFoundError) and error.name:
        if f"{module}.".startswith(f"{error.name}."):
            return Ending("unavailable", "not part of this installation")
        if not error.name.startswith("elench"):
            return Ending("unavailable", f"needs the Python module {error.name}, which is not installed")
    trace = "".join(traceback.format_tb(error.__traceback__)).splitlines()[-_TRACE_LINES:]
    return Ending("crash", f"crashed with {type(error).__name__}: {error}", tuple(trace))
