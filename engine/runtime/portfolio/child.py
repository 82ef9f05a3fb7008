"""A back end's process: it searches, and sends each finding to its parent."""

from __future__ import annotations

import importlib
import json
import os
import traceback
from contextlib import suppress

from elench.engine.evidence.report.schedules import read_schedule, written_schedule
from elench.engine.fields import Json
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature, TermTable
from elench.engine.language.problem import Problem
from elench.engine.processes import DONE, MEMORY_SIGNS, OUT_OF_MEMORY, Ending
from elench.engine.provers.interface import Finding, GaveUp, Job, Progress, Proof, Run, Searched, Transcript
from elench.engine.runtime.link import Parent
from elench.engine.runtime.memory import budget
from elench.engine.runtime.portfolio.registry import Backend
from elench.engine.source import InputError, Notice, Position
from elench.engine.terms.normal_forms import Undecided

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
    try:
        for finding in importlib.import_module(backend.module).search(job):
            parent.send(_vetted(finding, job, wire))
    except Exception as error:
        return _diagnosed(error, backend.module)
    return DONE


def _vetted(finding: Finding, job: Job, wire: Wire) -> bytes:
    """Encode a finding. A run is replayed first, so that a replay without end costs this process and not the parent."""
    if isinstance(finding, Run):
        try:
            replay(job.problem, job.problem.model.queries[finding.query], finding.schedule)
            return wire.encoded(finding)
        except Rejected as rejected:
            finding = refused(finding.query, rejected)
    if isinstance(finding, Proof) and finding.theorem:
        finding = finding._replace(rechecked=True)
    return wire.encoded(finding)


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
