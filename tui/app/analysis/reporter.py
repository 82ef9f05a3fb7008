"""The engine's results as messages, for a live search and a saved report alike."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable

from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Opinion, Proved, Report, Result, Unknown
from elench.engine.evidence.text.advice import advice_sentences, needs_time, trouble_of
from elench.engine.evidence.text.verdicts import (
    crash_lines,
    equation_sentences,
    ground_sentences,
)
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Transcript
from elench.engine.runtime.failures import failure_of
from elench.engine.runtime.portfolio.runner import Activity, Event
from elench.engine.source import InputError, Notice, Source
from elench.tui.app.analysis.messages import (
    BackendVerdict,
    Evidence,
    Finished,
    Loaded,
    Progress,
    QueryInfo,
    RawOutput,
    Reading,
    Verdict,
)
from elench.tui.app.work.protocol import Send

_SILENT = ("not-applicable", "unavailable", "unneeded")


def _evidence_of(answer: Answer) -> object:
    if isinstance(answer, Attacked):
        return answer.attack, answer.contradicted
    return answer.proof if isinstance(answer, Proved) else trouble_of(answer)


class Reporter:
    """Sends each result once, with its evidence made ready for the screen."""

    def __init__(self, problem: Problem, send: Send) -> None:
        self.problem, self.send = problem, send
        self.sent: dict[int, Answer] = {}
        self.told: dict[int, Result] = {}
        self.evidence: dict[int, Evidence] = {}

    def loaded(self, kind: str, numbers: Iterable[int], backends: Iterable[str]) -> Loaded:
        model = self.problem.model
        asked = [(number, model.queries[number - 1]) for number in sorted(set(numbers))]
        queries = tuple(QueryInfo(number, each.text, each.kind, each.position) for number, each in asked)
        readings = tuple(equation_sentences(self.problem))
        assumptions = [
            "The attacker only listens." if model.passive else "The attacker controls the network.",
            *["The attacker respects types."] * model.typed,
        ]
        stated = *model.axioms, *model.restrictions, *model.scoped
        axioms = [f"{each.kind.title()} on line {each.position.line}: {each.text}" for each in stated]
        files = tuple(each.name for each in model.sources)
        sentences = readings, tuple(assumptions), tuple(axioms)
        reading = Reading(model.sources, self.problem.true_xor, self.problem.privacy, self.problem.failing_if)
        return Loaded(kind, model.sources[-1], queries, tuple(backends), *sentences, files, reading)

    def receive(self, event: Event) -> None:
        if isinstance(event, Result):
            self.result(event)
        else:
            self.send(Progress(*event) if isinstance(event, Activity) else event)

    def result(self, result: Result) -> None:
        number, answer = result.number, result.answer
        if self.told.get(number) == result:
            return
        self.told[number] = result
        before, self.sent[number] = self.sent.get(number), answer
        sessions = answer.searched.sessions if isinstance(answer, Bounded) else 0
        proved = answer.contradicted if isinstance(answer, Attacked) else answer
        sentences, backend = tuple(ground_sentences(answer)), answer.backend or ""
        verdict = Verdict(number, answer.verdict, backend, answer.seconds, sentences, sessions, result.contradicted)
        diff, advice = result.change.diff if result.change else "", tuple(advice_sentences(result))
        self.send(verdict._replace(advice=advice, diff=diff, needs_time=needs_time(answer)))
        if before and _evidence_of(before) == _evidence_of(answer):
            return  # only what is said beside it has changed
        try:
            if isinstance(answer, Attacked):
                from elench.tui.app.analysis.traces import attack_evidence

                self.evidence[number] = attack_evidence(self.problem, number, answer.attack)
                self.send(self.evidence[number])
            self._send_derivation(number, answer)
            if isinstance(proved, Proved):
                from elench.tui.app.analysis.certificates import certificate_of

                self.send(certificate_of(self.problem, number, proved.proof))
        except Exception as error:  # a fault in explaining one answer must not cost the others
            failed = failure_of(error)
            self.send(Notice("bug", f"query {number} cannot be explained: {failed.message}; {failed.hint}"))

    def _send_derivation(self, number: int, answer: Answer) -> None:
        if (trouble := trouble_of(answer)) and trouble.derivation:
            from elench.tui.app.analysis.derivations import derivation_evidence

            self.send(derivation_evidence(self.problem.model, number, trouble.derivation))

    def has_opinion(self, opinion: Opinion) -> bool:
        """Whether a back end answered, and did not just leave alone a query that another had settled."""
        answer = opinion.answer
        is_mute = isinstance(answer, Unknown) and answer.reasons[0].cause == "unneeded"
        return not (is_mute and isinstance(self.sent.get(opinion.number), Attacked | Proved))

    def opinion(self, opinion: Opinion) -> None:
        if not self.has_opinion(opinion):
            return
        backend, number, answer = opinion
        word = answer.verdict
        if isinstance(answer, Unknown):
            cause = answer.reasons[0].cause
            word = "skipped" if cause in _SILENT else "no run" if cause == "no-replay" else word
        reasons = tuple(ground_sentences(answer, speaker=backend))
        self.send(BackendVerdict(number, backend, word, answer.seconds, reasons))
        if number not in self.sent and self.problem.privacy is None:
            self._send_derivation(number, answer)  # at once, since the bounded search may go on until the timeout

    def report(self, report: Report, document: str) -> None:
        for notice in report.notices:
            self.send(notice)
        for crash in report.crashes:
            self.send(Notice("crash", " ".join(each.strip() for each in crash_lines(crash))))
        for result in report.results:
            self.result(result)
        for opinion in report.opinions:
            self.opinion(opinion)
        for transcript in report.transcripts:
            number = None if transcript.query is None else transcript.query + 1
            command = shlex.join([*map(os.path.basename, transcript.command[:1]), *transcript.command[1:]])
            self.send(RawOutput(transcript.backend, number, f"$ {command}\n{transcript.output}"))
            if number in self.evidence:
                self._add_refutation(self.evidence[number], transcript)
        self.send(Finished(report.seconds, report.interrupted, document))

    def _add_refutation(self, evidence: Evidence, transcript: Transcript) -> None:
        """Add a first-order prover's own proof of the attack, as further forms of its graph."""
        from elench.engine.analyses.explain import explained_proof
        from elench.tui.app.analysis.forms import refutation_forms

        log = Source(f"output of {transcript.backend}", transcript.output)
        try:
            forms = refutation_forms(explained_proof(log)._replace(problem=self.problem), log, evidence.trace)
        except InputError:
            return  # it found no refutation
        named = (each._replace(name=f"{each.name} ({transcript.backend})") for each in forms)
        self.evidence[evidence.number] = evidence._replace(forms=(*evidence.forms, *named))
        self.send(self.evidence[evidence.number])
