"""What the interface asks of an analysis, and what that sends back. All of it is plain data, with no terms in it."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.analyses.suite.cases import Plan, default_cache
from elench.engine.evidence.graph.graph import Graph, NodeClass
from elench.engine.source import Position, Source

_DEFAULT_TIMEOUT = 60.0  # that of `verify`, whose module would load the engine


class Request(NamedTuple):
    """What to open, and how to search. `text`, if given, stands for the file's content. A log may have a `model`."""

    path: str
    libraries: tuple[str, ...] = ()
    true_xor: bool | None = None  # None leaves it to a suite's file, and is otherwise true
    xor: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    programs: tuple[tuple[str, str], ...] = ()
    timeout: float | None = None
    sessions: int | None = None
    numbers: tuple[int, ...] = ()  # of the queries, and none for all
    exhaustive: bool = False
    model: str | None = None
    tptp: str | None = None
    text: str | None = None
    privacy: tuple[str, ...] | None = None  # the flags of a privacy study, if one is asked for
    failing_if: str | None = None
    suite: Plan | None = None
    is_forced: bool = False  # a two-party protocol is verified like any other model
    binaries: tuple[str, ...] = ()  # that give an imported trace its code

    @property
    def seconds(self) -> float:
        """The time limit of a search. A suite has its own default."""
        return self.timeout or _DEFAULT_TIMEOUT

    @property
    def plan(self) -> Plan:
        """The path as a suite. Only an option that was given outranks a suite's file."""
        names = "libraries", "xor", "backends", "programs", "timeout", "sessions", "failing_if"
        overrides = {name: value for name in names if (value := getattr(self, name))}
        overrides |= {} if self.true_xor is None else {"true_xor": self.true_xor}
        return self.suite or Plan((self.path,), overrides, cache=default_cache())


class TwoParty:
    """The model is a two-party protocol that asks nothing, so its privacy is the question."""


class QueryInfo(NamedTuple):
    number: int
    text: str
    kind: str
    position: Position | None


class Reading(NamedTuple):
    """All that is needed to read a model again just as it was read: the libraries come first in `sources`."""

    sources: tuple[Source, ...]
    xor: tuple[str, ...]
    privacy: tuple[str, ...] | None
    failing_if: str | None


class Loaded(NamedTuple):
    """The file has been read, as a model, report or log. `readings`, `assumptions` and `axioms` are sentences."""

    kind: str
    source: Source
    queries: tuple[QueryInfo, ...]
    backends: tuple[str, ...]
    readings: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()  # and restrictions
    files: tuple[str, ...] = ()  # that were read
    reading: Reading | None = None


class Verdict(NamedTuple):
    """A query's verdict so far. `grounds` are sentences, and `sessions` is the bound of a `bounded`."""

    number: int
    word: str
    backend: str
    seconds: float
    grounds: tuple[str, ...]
    sessions: int = 0
    contradicted: bool = False
    advice: tuple[str, ...] = ()
    diff: str = ""  # of a change that was seen to help
    needs_time: bool = True  # more time is all that it may lack


class BackendVerdict(NamedTuple):
    """One back end's own answer. `word` is a verdict, `skipped` or `no run`."""

    number: int
    backend: str
    word: str
    seconds: float
    sentences: tuple[str, ...]


class RawOutput(NamedTuple):
    """An external prover's raw output, on one query or on all."""

    backend: str
    number: int | None
    text: str


class Progress(NamedTuple):
    backend: str
    text: str


class Step(NamedTuple):
    """A step of a trace, in its short names. `heard` is what the attacker learns, and `remarks` what the actor does."""

    number: int
    tag: str
    kind: str
    actor: str
    sender: str | None
    receiver: str | None
    label: str
    position: Position | None = None
    channel: str | None = None
    recipe: str = ""
    is_forged: bool = False
    heard: str = ""
    derivation: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    tagged_line: int = 0
    status: str = "made"  # in a derivation that is no run, also "impossible" or "unreached"


class Definition(NamedTuple):
    name: str
    short: str
    whole: str


class AttackTrace(NamedTuple):
    """A run, or the steps of a derivation. `conclusion` says what it shows. `charts` has the chart by file suffix."""

    is_replayed: bool
    lanes: tuple[str, ...]
    intruder: str
    steps: tuple[Step, ...]
    conclusion: tuple[str, ...]
    definitions: tuple[Definition, ...] = ()
    fresh: tuple[str, ...] = ()
    public: tuple[str, ...] = ()
    tagged: Source | None = None
    charts: tuple[tuple[str, str], ...] = ()
    world: str = ""  # where the run is, if the query compares two worlds
    rival: AttackTrace | None = None  # the closest run of the other one

    @property
    def impossible(self) -> Step | None:
        """The step that makes a derivation no run."""
        return next((each for each in self.steps if each.status == "impossible"), None)

    @property
    def summary(self) -> str:
        """The conclusion as one paragraph."""
        return " ".join(each.strip() for each in self.conclusion)


class Row(NamedTuple):
    """A line of an outline. It folds away the rows after it, up to `end`."""

    id: str
    depth: int
    end: int


class Form(NamedTuple):
    """One graph of the evidence. `nodes` has the node of each step, and `steps` the first step to need a node."""

    name: str
    graph: Graph
    source: Source
    outline: tuple[Row, ...]
    nodes: dict[int, str]
    steps: dict[str, int]
    ranks: dict[str, int]  # each node's place in the graph, premises first
    order: dict[str, int]  # and in the outline
    kinds: frozenset[NodeClass]


class Evidence(NamedTuple):
    number: int
    trace: AttackTrace
    forms: tuple[Form, ...]
    run: str = ""  # the schedule of a replayed attack, as the simulator reads it


class Grid(NamedTuple):
    """A table of a finite model. `values` are in the lexicographic order of the arguments."""

    name: str
    arity: int
    values: tuple[int, ...]


class Certificate(NamedTuple):
    number: int
    kind: str
    summary: tuple[str, ...]
    rests_on: tuple[str, ...]
    clauses: tuple[str, ...] = ()
    size: int = 0
    grids: tuple[Grid, ...] = ()


class Finished(NamedTuple):
    """The analysis is complete. `document` is its report as JSON."""

    seconds: float
    interrupted: bool = False
    document: str = ""
