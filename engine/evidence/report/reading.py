"""Read a saved report back into results. The kernel replays each attack, and nothing else is checked here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from elench.engine.evidence.report import results, schema
from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Opinion, Proved, Report, Result, Unknown
from elench.engine.evidence.report.schedules import read_schedule
from elench.engine.fields import Malformed
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature
from elench.engine.language.model.requisites import VACUOUS
from elench.engine.language.problem import Problem
from elench.engine.provers.interface import Proof, Searched, Transcript
from elench.engine.source import Notice, Position


def read_answer(saved: schema.Answer, index: int, problem: Problem, signature: Signature) -> Answer:
    """An answer to the query with this index. Raises `Rejected` or `Undecided` if its attack does not replay."""
    evidence, backend, seconds = saved.evidence, saved.backend or "", saved.seconds
    if saved.verdict != evidence.verdict:
        raise Rejected(f"the evidence is not that of the verdict {saved.verdict!r}")
    if isinstance(evidence, schema.Attack):
        schedule = read_schedule({"schedule": evidence.schedule, "terms": evidence.terms}, signature)
        against = read_answer(saved.contradiction, index, problem, signature) if saved.contradiction else None
        if not isinstance(against, Proved | None):
            raise Rejected("its contradiction is no proof")
        against = against and replace(against, proof=against.proof._replace(rechecked=False))  # the attack refutes it
        needs = tuple(saved.needs or ())
        return Attacked(backend, seconds, replay(problem, problem.model.queries[index], schedule), against, needs)
    if isinstance(evidence, schema.Proof):
        proof = Proof(index, evidence.certificate, (*evidence.summary,), (*evidence.rests_on,), evidence.rechecked)
        said = saved.second_opinion
        second = (
            results.SecondOpinion(said.backend, said.sessions, (*said.limits,), said.reason or "") if said else None
        )
        return Proved(backend, seconds, proof, second)
    reasons = tuple(
        results.Reason(r.backend, r.cause, r.reason, (*r.details,), r.derivation or None, r.loop or None)
        for r in evidence.reasons
    )
    if isinstance(evidence, schema.Bounds):
        return Bounded(backend, seconds, Searched(index, evidence.sessions, (*evidence.limits,)), reasons)
    return Unknown(reasons[0].backend, seconds, reasons)


def restored(
    saved: schema.Report, problem: Problem, answered: Sequence[Result], opinions: Sequence[Opinion] = ()
) -> Report:
    """The whole report, around the answers that the caller has read and checked."""
    transcripts = (
        Transcript(t.backend, t.query and t.query - 1, (*t.command,), t.version, t.output, t.status, t.seconds)
        for t in saved.transcripts
    )
    return Report(
        problem,
        results.Options(tuple(saved.options.backends), saved.options.timeout, saved.options.sessions),
        tuple(answered),
        tuple(_notice(each, problem) for each in saved.warnings),
        tuple(results.Crash(each.backend, each.message, (*each.trace,)) for each in saved.crashes),
        saved.seconds,
        saved.interrupted,
        tuple(opinions),
        tuple(transcripts),
    )


def _notice(saved: schema.Notice, problem: Problem) -> Notice:
    position = None
    if source := next((each for each in problem.model.sources if each.name == saved.file), None):
        if saved.line is None or saved.column is None:
            raise Malformed(f"a warning in {source.name} lacks its line or column")
        position = Position(source, saved.line, saved.column)
    about = saved.query - 1 if isinstance(saved.query, int) else _quoted_query(saved, problem)
    return Notice(saved.code, saved.message, position, about)


def _quoted_query(saved: schema.Notice, problem: Problem) -> int | None:
    """The query of an empty proof, which early reports name only in the message. One may begin another's text."""
    texts = [each.text for each in problem.model.queries] if saved.code == VACUOUS else []
    quoted = [each for each in texts if f" of {each} " in saved.message]
    return texts.index(max(quoted, key=len)) if quoted else None
