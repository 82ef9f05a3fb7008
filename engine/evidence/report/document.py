"""Write a report as JSON, in the shape that `schema` declares, and seal it with a digest."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from elench.engine import VERSION
from elench.engine.evidence.omissions import left_out
from elench.engine.evidence.report import SCHEMA, schema
from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Proved, Report, Result
from elench.engine.evidence.report.schedules import written_schedule
from elench.engine.evidence.report.trace import Entry, Trace, trace_of
from elench.engine.fields import Json
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Schedule
from elench.engine.kernel.signature import Signature, TermTable
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.source import Notice, written_position
from elench.engine.terms.term import Symbol, Term


def document(report: Report, **additions: Any) -> Json:
    """The report as plain JSON. `additions` are optional fields of `schema.Report`."""
    problem, options, signature = report.problem, report.options, Signature(report.problem)
    numbers = [result.number for result in report.results]
    asked = schema.Options([*options.backends], options.timeout, options.sessions, numbers, [*problem.true_xor])
    if problem.privacy is not None:
        asked.privacy, asked.failing_if = [*problem.privacy], problem.failing_if or UNSET
    written = schema.Report(
        schema=SCHEMA,
        elench=VERSION,
        results=[_result(result, report, signature) for result in report.results],
        warnings=[written_notice(notice) for notice in report.notices],
        equations=written_equations(problem),
        group=written_group(problem),
        crashes=[schema.Crash(name, text, [*trace]) for name, text, trace in report.crashes],
        transcripts=[
            schema.Transcript(name, None if at is None else at + 1, [*words], version, output, status, round(time, 3))
            for name, at, words, version, output, status, time in report.transcripts
        ],
        interrupted=report.interrupted,
        seconds=round(report.seconds, 3),
        options=asked,
        sources=[schema.Source(*source) for source in problem.model.sources],
        digest="",
        **additions,
    )
    return sealed(schema.encoded(written))


def sealed(content: Json) -> Json:
    return content | {"digest": digest(content)}


def digest(content: Json) -> str:
    """The hash of everything but the digest itself, whatever the layout, the order of keys or the form of numbers."""
    text = json.dumps({key: value for key, value in content.items() if key != "digest"})
    canonical = json.dumps(json.loads(text, parse_float=plain_number), sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def plain_number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def written_notice(notice: Notice) -> schema.Notice:
    number = UNSET if notice.about is None else notice.about + 1
    return schema.Notice(notice.code, notice.message, query=number, **written_position(notice.position))


def written_equations(problem: Problem) -> list[schema.Equation]:
    return [
        schema.Equation(f"{show(each.left)} = {show(each.right)}", law, meaning, **written_position(each.position))
        for each, law, meaning in problem.readings
    ]


def written_group(problem: Problem) -> schema.Group | UnsetType:
    """The roles of the model's functions in a prime group, if they have any."""
    theory, lacks = problem.theory, left_out(problem)
    roles = theory.group or (theory.fragment if lacks or theory.cover else None)
    if not roles:
        return UNSET
    named = roles.operators._asdict().items()
    operators = {role: each.name for role, each in named if isinstance(each, Symbol) and not each.hidden}
    return schema.Group(operators, theory.group is not None, lacks)


def written_query(number: int, query: Query) -> Json:
    """The fields of a result that name its query."""
    return {"number": number, "query": query.text, "kind": query.kind} | written_position(query.position)


def written_result(result: Result, problem: Problem, signature: Signature) -> schema.Result:
    answer = result.answer
    written = written_answer(answer, problem, signature)
    if isinstance(answer, Proved) and (said := answer.second_opinion):
        written.second_opinion = schema.SecondOpinion(said.backend, said.sessions, [*said.limits], said.reason or None)
    if isinstance(answer, Attacked):
        written.needs = [*answer.needs]
    if isinstance(answer, Attacked) and answer.contradicted:
        written.contradiction = written_answer(answer.contradicted, problem, signature)
    return schema.Result(**written_query(result.number, result.query), **asdict(written))


def _result(result: Result, report: Report, signature: Signature) -> schema.Result:
    written = written_result(result, report.problem, signature)
    written.vacuous = report.emptiness(result) is not None
    written.change, written.tried = result.change or UNSET, [*result.tried] or UNSET
    if plain := result.plain:
        answer = written_answer(plain.answer, report.problem, signature) if plain.answer else UNSET
        if answer:
            answer.vacuous = plain.is_empty
        written.plain = schema.Plain(plain.text, (plain.answer or result.answer).verdict, answer)
    return written


def written_answer(answer: Answer, problem: Problem, signature: Signature) -> schema.Answer:
    evidence, seconds = _evidence(answer, problem, signature), round(answer.seconds, 3)
    written = schema.Answer(verdict=answer.verdict, backend=answer.backend, seconds=seconds, evidence=evidence)
    if isinstance(answer, Proved | Bounded):
        written.left_out = left_out(problem) or UNSET
    return written


def _evidence(answer: Answer, problem: Problem, signature: Signature) -> schema.Evidence:
    if isinstance(answer, Attacked):
        return written_attack(answer.attack, problem, signature)
    if isinstance(answer, Proved):
        proof = answer.proof
        return schema.Proof([*proof.summary], [*proof.rests_on], proof.rechecked, proof.certificate)
    reasons = [
        schema.Reason(backend, cause, text, [*details], derivation or UNSET, loop or UNSET)
        for backend, cause, text, details, derivation, loop in answer.reasons
    ]
    if isinstance(answer, Bounded):
        return schema.Bounds(answer.searched.sessions, [*answer.searched.limits], reasons)
    return schema.NoEvidence(reasons[0].cause, reasons[0].reason, reasons)


def written_run(problem: Problem, schedule: Schedule, trace: Trace) -> Json:
    """A run that is no attack, with the fields that an attack has for its steps."""
    table = TermTable(Signature(problem))
    run = written_schedule(schedule, table)
    return {"steps": [schema.encoded(_step(entry, table, trace.names)) for entry in trace.entries], **run}


def written_attack(attack: Attack, problem: Problem, signature: Signature) -> schema.Attack:
    table = TermTable(signature)
    run = written_schedule(attack.schedule, table)
    entries, _, _, names = trace_of(problem.model, attack)
    assumed = [show(fact, names) for fact in dict.fromkeys(attack.assumed)]
    written = schema.Attack([_step(entry, table, names) for entry in entries], assumed, **run)
    if distinction := attack.distinction:
        tests = [
            schema.Test(show(left, names), show(right, names), passes)
            for (left, right), passes in zip(distinction.tests, distinction.outcomes, strict=True)
        ]
        written.distinction = schema.Distinction(distinction.method, distinction.side, tests)
    return written


def _step(entry: Entry, table: TermTable, names: dict[Term, str]) -> schema.Step:
    def shown(term: Term | None) -> schema.Term | UnsetType:
        return schema.Term(show(term, names), table.index(term)) if term else UNSET

    step = entry.step
    assert step.action
    written = schema.Step(entry.number, entry.tag, entry.kind, step.phase, **written_position(entry.position))
    if entry.sender and entry.receiver:
        written.sender, written.receiver = entry.sender, entry.receiver
    else:
        written.actor = entry.actor
    recipe = step.action.recipes[-1] if entry.kind in ("receive", "deduce") else None
    written.channel, written.message = shown(step.channel), shown(step.message)
    written.recipe, written.handle = shown(recipe), shown(step.heard)
    return written
