"""The job that studies a protocol's privacy, and sends each finding as it comes."""

from __future__ import annotations

import json
from collections.abc import Callable

from elench.engine.analyses.crosscheck import matrix_of, written_matrix
from elench.engine.analyses.privacy.encoding import Encoding, encode
from elench.engine.analyses.privacy.overview import overview, written_overview
from elench.engine.analyses.privacy.study import study
from elench.engine.evidence.report.document import sealed
from elench.engine.evidence.report.results import Options, Report, Result
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.runtime.portfolio.runner import Event
from elench.tui.app.analysis.messages import Request
from elench.tui.app.analysis.reporter import Reporter
from elench.tui.app.privacy.messages import Outline
from elench.tui.app.work.protocol import Send
from elench.tui.text.privacy import introduction


def run(request: Request, send: Send, cancelled: Callable[[], bool]) -> None:
    backends = [each.name for each in chosen(request.backends)]
    problem = prepare(load(request.path, request.libraries), request.true_xor is not False, request.xor)
    encoding = encode(problem, request.privacy or (), request.failing_if)
    hidden = {*encoding.finishes, *encoding.probes}
    numbers = {at + 1 for at in range(len(encoding.problem.model.queries)) if at not in hidden}
    reporter = Reporter(encoding.problem, send)
    loaded = reporter.loaded("model", numbers, backends)
    send(loaded._replace(queries=tuple(sorted(loaded.queries, key=lambda each: each.kind not in CONCLUSIONS))))
    send(_outline(encoding, None))
    options = Options(request.backends, request.seconds, request.sessions, None, request.programs, request.exhaustive)
    settled: dict[int, Result] = {}

    def receive(event: Event) -> None:
        reporter.receive(event)
        if isinstance(event, Result):
            settled[event.number] = event
            send(_outline(encoding, Report(encoding.problem, options, tuple(settled.values()))))

    report = study(encoding, options, receive, cancelled=cancelled).report
    for result in report.results:
        reporter.result(result)
    report = report._replace(opinions=tuple(filter(reporter.has_opinion, report.opinions)))
    send(_outline(encoding, report)._replace(dropped=frozenset(numbers - {each.number for each in report.results})))
    document = sealed(written_matrix(matrix_of(report)) | {"protocol": written_overview(overview(encoding, report))})
    reporter.report(report, json.dumps(document) + "\n")


def _outline(encoding: Encoding, report: Report | None) -> Outline:
    seen = overview(encoding, report)
    return Outline(introduction(seen), seen.idealisation, seen.messages, seen.tests)
