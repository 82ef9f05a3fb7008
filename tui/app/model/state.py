"""All that is known of one file, and the selection that its views share."""

from __future__ import annotations

from dataclasses import dataclass, field

from elench.engine.runtime.failures import Failed
from elench.engine.source import Notice
from elench.tui.app.analysis.messages import (
    BackendVerdict,
    Certificate,
    Evidence,
    Finished,
    Form,
    Loaded,
    Progress,
    QueryInfo,
    RawOutput,
    Step,
    Verdict,
)
from elench.tui.app.work.protocol import Ended


@dataclass(eq=False)
class Finding:
    """What is known of one query. `before` is its previous verdict; `step`, `form` and `node` are the selection."""

    query: QueryInfo
    before: str = ""
    is_pending: bool = True
    verdict: Verdict | None = None
    evidence: Evidence | None = None
    certificate: Certificate | None = None
    answers: dict[str, BackendVerdict] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    step: int = 1
    form: int = 0
    node: str = ""

    @property
    def word(self) -> str:
        return self.verdict.word if self.verdict else "running" if self.is_pending else "stopped"

    @property
    def is_changed(self) -> bool:
        return self.verdict is not None and self.before not in ("", self.verdict.word)


class ModelState:
    """The findings so far. `revision` grows with each message, and a partial run keeps the queries that it omits."""

    def __init__(self, index: int) -> None:
        self.loaded: Loaded | None = None
        self.findings: list[Finding] = []
        self.backends: tuple[str, ...] = ()
        self.notices: list[Notice] = []
        self._vacuous: dict[int | None, list[Notice]] = {}  # by the index of the query
        self.progress: dict[str, str] = {}
        self.failed: Failed | None = None
        self.finished: Finished | None = None
        self.is_running, self.is_partial, self.is_expanded = True, False, False
        self.index, self.revision = index, 0

    @property
    def finding(self) -> Finding | None:
        return self.findings[self.index] if self.findings else None

    @property
    def evidence(self) -> Evidence | None:
        return self.finding.evidence if self.finding else None

    @property
    def step(self) -> Step | None:
        steps = self.evidence.trace.steps if self.evidence else ()
        return steps[self.finding.step - 1] if self.finding and steps else None

    @property
    def form(self) -> Form | None:
        return self.evidence.forms[self.finding.form] if self.finding and self.evidence else None

    def vacuity(self, finding: Finding) -> Notice | None:
        """The warning that a proof is empty. One whose position is the line that is blocked is preferred."""
        if not self._vacuous or finding.word != "proved":
            return None
        found = self._vacuous.get(finding.query.number - 1, []) + self._vacuous.get(None, [])
        return min(found, key=lambda each: each.position == finding.query.position, default=None)

    def select_step(self, number: int) -> None:
        if self.finding and self.form:
            self.finding.step = number
            self.finding.node = self.form.nodes.get(number, self.finding.node)

    def select_node(self, id: str) -> None:
        if self.finding and self.form:
            self.finding.node = id
            self.finding.step = self.form.steps.get(id, self.finding.step)

    def select_form(self, index: int) -> None:
        """Show another form of the graph, at a node from the same line of the log, or else of the same step."""
        finding, old = self.finding, self.form
        if finding and old and finding.evidence:
            node, new = old.graph.nodes[finding.node], finding.evidence.forms[index]
            twins = (each.id for each in new.graph.nodes.values() if node.line and each.line == node.line)
            twin = next(twins, None) if new.source == old.source else None
            finding.form, finding.node = index, twin or new.nodes.get(finding.step) or new.outline[0].id

    def receive(self, message: object) -> None:
        self.revision += 1
        if isinstance(message, Loaded):
            self._load(message)
        elif isinstance(message, Notice) and message not in self.notices:
            self.notices.append(message)
            if message.code == "vacuous":
                self._vacuous.setdefault(message.about, []).append(message)
        elif isinstance(message, Progress):
            self.progress[message.backend] = message.text
        elif isinstance(message, Failed):
            self.failed = message
        elif isinstance(message, Finished):
            self.finished = message._replace(document="") if self.is_partial else message
        elif isinstance(message, Ended):
            self.is_running, self.progress = False, {}
            for finding in self.findings:
                finding.is_pending = False
        elif isinstance(message, Verdict | Evidence | Certificate | BackendVerdict | RawOutput):
            for finding in self.findings:
                if message.number == finding.query.number or (message.number is None and finding.is_pending):
                    _record(finding, message)

    def _load(self, loaded: Loaded) -> None:
        """Start on a new list of queries. An old one is known by its text, since an edit may renumber it."""
        selected, old = self.finding, list(self.findings)
        fresh = {}
        for query in loaded.queries:
            twins = [each for each in old if each.query.text == query.text]
            fresh[query.number] = finding = Finding(query)
            if twin := next((each for each in twins if each.query.number == query.number), next(iter(twins), None)):
                old.remove(twin)
                finding.before, finding.step = twin.verdict.word if twin.verdict else twin.before, twin.step
                selected = finding if twin is selected else selected
        if self.is_partial:
            self.findings = [fresh.get(each.query.number, each) for each in self.findings]
            self.backends = tuple(dict.fromkeys((*self.backends, *loaded.backends)))
        else:
            self.findings, self.backends, self.notices = list(fresh.values()), loaded.backends, []
            self._vacuous = {}
        self.loaded, self.failed, self.finished = loaded, None, None
        last = max(0, len(self.findings) - 1)
        self.index = self.findings.index(selected) if selected in self.findings else min(self.index, last)


def _record(finding: Finding, message: Verdict | Evidence | Certificate | BackendVerdict | RawOutput) -> None:
    if isinstance(message, Verdict):
        finding.verdict = message
        if message.word in ("attack", "proved") and finding.evidence and finding.evidence.trace.impossible:
            finding.evidence, finding.step = None, 1  # the derivation of an earlier attempt
    elif isinstance(message, Certificate):
        finding.certificate = message
    elif isinstance(message, BackendVerdict):
        finding.answers[message.backend] = message
    elif isinstance(message, RawOutput):
        finding.outputs[message.backend] = finding.outputs.get(message.backend, "") + message.text
    else:
        is_same_run = finding.evidence is not None and finding.evidence.trace.steps == message.trace.steps
        finding.evidence, form = message, message.forms[0]
        if not is_same_run:
            finding.step, finding.form = max(1, min(finding.step, len(message.trace.steps))), 0
            finding.step = message.trace.impossible.number if message.trace.impossible else finding.step
            finding.node = form.nodes.get(finding.step, form.outline[0].id)
