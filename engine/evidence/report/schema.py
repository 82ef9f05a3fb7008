"""The shape of a report in JSON, format 1, for writing and reading alike. docs/reports.md describes each field.

A field that may be `UNSET` is left out where it does not apply, or is one that early reports lack. A reader passes over
fields that it does not know. Queries are numbered from 1.
"""

from typing import Annotated, Any, ClassVar, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert, field, to_builtins

from elench.engine.evidence.report import SCHEMA
from elench.engine.evidence.report.results import Change, Need
from elench.engine.evidence.report.schedules import WrittenAction
from elench.engine.fields import Json, Malformed
from elench.engine.provers.obstacles import Loop, NoRun
from elench.engine.source import InputError

Shape = TypeVar("Shape")


class Placed(Struct, kw_only=True):
    file: str | None
    line: int | None
    column: int | None


class Term(Struct):
    text: str
    term: int


class Step(Placed):
    number: int
    tag: str
    action: str
    phase: int
    sender: str | UnsetType = field(default=UNSET, name="from")
    receiver: str | UnsetType = field(default=UNSET, name="to")
    actor: str | UnsetType = UNSET
    channel: Term | UnsetType = UNSET
    message: Term | UnsetType = UNSET
    recipe: Term | UnsetType = UNSET
    handle: Term | UnsetType = UNSET


class Test(Struct):
    left: str
    right: str
    passes: bool


class Distinction(Struct):
    method: str
    side: int
    tests: list[Test]


class Attack(Struct, tag="run"):
    """A run. The kernel checks the rows of `terms`, since it alone knows the symbols."""

    verdict: ClassVar[str] = "attack"
    steps: list[Step]
    assumed: list[str]
    schedule: list[WrittenAction]
    terms: list[Json]
    distinction: Distinction | UnsetType = UNSET


class Proof(Struct, tag="proof"):
    verdict: ClassVar[str] = "proved"
    summary: list[str]
    rests_on: list[str]
    rechecked: bool
    certificate: Json


class Reason(Struct):
    backend: str | None
    cause: str
    reason: str
    details: list[str]
    derivation: NoRun | UnsetType = UNSET
    loop: Loop | UnsetType = UNSET


class Bounds(Struct, tag="bounds"):
    verdict: ClassVar[str] = "bounded"
    sessions: int
    limits: list[str]
    reasons: list[Reason]


class NoEvidence(Struct, tag="none"):
    verdict: ClassVar[str] = "unknown"
    cause: str
    reason: str
    reasons: Annotated[list[Reason], Meta(min_length=1)]


Evidence = Attack | Proof | Bounds | NoEvidence


class SecondOpinion(Struct):
    backend: str
    sessions: int
    limits: list[str]
    reason: str | None


class Answer(Struct, kw_only=True):
    verdict: str
    backend: str | None
    seconds: float
    evidence: Evidence
    vacuous: bool | UnsetType = UNSET
    second_opinion: SecondOpinion | UnsetType = UNSET
    needs: list[Need] | UnsetType = UNSET
    left_out: list[str] | UnsetType = UNSET
    contradiction: "Answer | UnsetType" = UNSET


class Plain(Struct):
    """An injective query without its injectivity. There is no `answer` if the result's own attack violates it."""

    query: str
    verdict: str
    answer: Answer | UnsetType = UNSET


class Result(Answer):
    number: int
    query: str
    kind: str
    file: str | None
    line: int | None
    column: int | None
    plain: Plain | UnsetType = UNSET
    change: Change | UnsetType = UNSET
    tried: list[str] | UnsetType = UNSET


class Cell(Answer, kw_only=True):
    backend: str
    difference: str
    note: str


class Row(Struct):
    number: int
    query: str
    difference: str
    cells: list[Cell]


class Notice(Struct):
    code: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    query: int | UnsetType = UNSET


class Equation(Placed):
    equation: str
    law: str
    meaning: str


class Group(Struct):
    operators: dict[str, str]
    exact: bool
    left_out: list[str]


class Crash(Struct):
    backend: str
    message: str
    trace: list[str]


class Transcript(Struct):
    backend: str
    query: int | None
    command: list[str]
    version: str
    output: str
    status: int | None
    seconds: float


class Options(Struct):
    backends: list[str]
    timeout: float
    sessions: int | None
    queries: list[int]
    xor: list[str]
    privacy: list[str] | UnsetType = UNSET
    failing_if: str | UnsetType = UNSET


class Source(Struct):
    name: str
    text: str


class Report(Struct, kw_only=True):
    """A whole report. A cross-check adds `matrix`, a privacy study `protocol`, and a suite `faults`."""

    schema: int
    elench: str
    results: list[Result]
    warnings: list[Notice]
    equations: list[Equation]
    crashes: list[Crash]
    transcripts: list[Transcript] = []
    interrupted: bool
    seconds: float
    options: Options
    sources: Annotated[list[Source], Meta(min_length=1)]
    digest: str
    group: Group | UnsetType = UNSET
    matrix: list[Row] | UnsetType = UNSET
    protocol: Json | UnsetType = UNSET
    faults: list[str] | UnsetType = UNSET


class _Versioned(Struct):
    schema: int


def require_format(content: object, name: str) -> None:
    if (schema := decoded(content, _Versioned).schema) != SCHEMA:
        raise InputError(f"{name} has format {schema}, and this version of Elench reads only format {SCHEMA}")


def encoded(value: object) -> Any:
    """Plain dictionaries and lists, for `json.dumps`."""
    return to_builtins(value)


def decoded(content: object, shape: type[Shape]) -> Shape:
    """Give parsed JSON its shape. Raises `Malformed`, which names the place."""
    try:
        return convert(content, shape)
    except ValidationError as flaw:
        raise Malformed(f"{str(flaw)[:1].lower()}{str(flaw)[1:300]}") from None
    except UnicodeError as flaw:
        raise Malformed(f"it has a key or a code that is no text: {flaw}") from None
