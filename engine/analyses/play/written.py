"""A schedule as text. Terms are compared by identity, so only in this form can one pass between processes."""

from __future__ import annotations

import json

from elench.engine.evidence.report.schedules import read_schedule, written_schedule
from elench.engine.kernel.schedule import Schedule
from elench.engine.kernel.signature import Signature, TermTable
from elench.engine.language.problem import Problem


def written(problem: Problem, schedule: Schedule) -> str:
    return json.dumps(written_schedule(schedule, TermTable(Signature(problem))))


def read(problem: Problem, text: str) -> Schedule:
    """Raises `Rejected` if the schedule has a symbol that the model lacks."""
    return read_schedule(json.loads(text), Signature(problem))
