"""Check a saved report again, with no solver.

The digest shows that nothing has changed by accident. Anyone can compute a new one, so nothing else relies on it: the
model is loaded again from the report's sources, the kernel replays each attack and checks each proof, and all that the
report displays of queries and steps is computed again and compared.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from elench.engine.analyses.advice.plain import against, plain_problem
from elench.engine.analyses.audit import Audit
from elench.engine.analyses.privacy.plain import BOTH, MEANINGS, UNRECORDED
from elench.engine.evidence.report import schema
from elench.engine.evidence.report.document import digest, plain_number, written_attack, written_query
from elench.engine.evidence.report.reading import read_answer, restored
from elench.engine.evidence.report.results import Answer, Attacked, Opinion, Plain, Proved, Report, Result
from elench.engine.fields import Json, Malformed, field
from elench.engine.kernel.proofs.conditions import KIND, meanings_of
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem, prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.provers.certificates import CHECKED
from elench.engine.source import InputError, Position, Source, read_text
from elench.engine.terms.term import Undecided

_LONGEST = 1 << 29  # characters
_PLAIN_NOTES = {
    "proved": "; the plain query holds, by a proof that the kernel checked",
    "attack": "; the plain query is violated too, by a run that the kernel replayed",
}


class Refused(Exception):
    """The report was altered, or is about another model, or its evidence does not hold."""


class Checked(NamedTuple):
    """What became of one result. `confirmed` is false if it has no evidence which can be checked."""

    number: int
    query: Query
    verdict: str
    confirmed: bool
    note: str


class Rechecked(NamedTuple):
    """A report whose evidence holds. That a proof is empty, and what each attack needs, may be its own word."""

    report: Report
    results: tuple[Checked, ...]


def read_report(path: str | os.PathLike[str]) -> Source:
    report = read_text(path, _LONGEST + 1)
    if len(report.text) > _LONGEST:
        raise InputError(f"{report.name} is too large for a report: the limit is {_LONGEST >> 20} MB")
    return report


def recheck(report: Source, model: Source | None = None, libraries: Sequence[Source] = ()) -> Rechecked:
    """Check a report. With `model`, it must be about that text and exactly those libraries, under whatever names."""
    try:
        saved = schema.decoded(_parsed(report), schema.Report)
        sources = [Source(each.name, each.text) for each in saved.sources]
        if model:
            _compare_sources(sources, [*libraries, model])
        return _rechecked(saved, _problem(sources, saved.options))
    except Malformed as flaw:
        hint = "`elench verify MODEL --json > REPORT.json` writes one"
        raise InputError(f"{report.name} is not a report: {flaw}", hint=hint) from None


def accepted(report: Source, hint: str = "") -> Rechecked:
    """Check a report, for a command to which one that is refused is bad input."""
    try:
        return recheck(report)
    except Refused as refusal:
        raise InputError(f"{report.name} is refused: {refusal}", hint=hint) from None


def _parsed(report: Source) -> Json:
    """The JSON of a report in our format that has not been altered."""
    try:
        content = json.loads(report.text, parse_float=plain_number, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        position = Position(report, error.lineno, error.colno)
        hint = "a report is the output of `elench verify MODEL --json`"
        raise InputError(f"this is not JSON: {error.msg[0].lower()}{error.msg[1:]}", position, hint) from None
    except ValueError:
        raise Malformed("a number is too long") from None
    except RecursionError:
        raise Malformed("it is nested too deeply") from None
    if not isinstance(content, dict):
        raise Malformed("it is not a JSON object")
    schema.require_format(content, report.name)
    if "error" in content:
        raise Malformed("it records an error, and has no results")
    if field(content, "digest", str) != digest(content):
        raise Refused("it was altered: its digest does not match its content")
    return content


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    """Refuse equal keys. Readers disagree on which counts, so one could show what the other did not check."""
    content = dict(pairs)
    if len(content) < len(pairs):
        raise Malformed("an object has the same key twice")
    return content


def _compare_sources(saved: list[Source], given: list[Source]) -> None:
    for old, new in zip(reversed(saved), reversed(given), strict=False):
        before, after = old.text.rstrip().split("\n"), new.text.rstrip().split("\n")
        if before != after:
            line = next(number for number, pair in enumerate(zip_longest(before, after), 1) if pair[0] != pair[1])
            raise Refused(f"it is about another model: {new.name} differs from its copy of {old.name} at line {line}")
    if len(saved) != len(given):
        used = ", ".join(source.name for source in saved[:-1]) or "none"
        raise Refused(f"it was made with other libraries ({used}); name the same ones with --lib")


def _problem(sources: list[Source], options: schema.Options) -> Problem:
    try:
        problem = prepare(load_sources(sources[-1], sources[:-1]), False, options.xor)
        if isinstance(options.privacy, list):
            from elench.engine.analyses.privacy.encoding import encode

            meaning = options.failing_if if isinstance(options.failing_if, str) else UNRECORDED
            if meaning not in (*MEANINGS, BOTH, UNRECORDED):
                raise Malformed(f'"failing_if" cannot be {meaning[:40]!r}')
            return encode(problem, tuple(options.privacy), meaning).problem
        return problem
    except InputError as error:
        raise Refused(f"its model does not load: {error.position or sources[-1].name}: {error.message}") from None


def _rechecked(saved: schema.Report, problem: Problem) -> Rechecked:
    numbers = [each.number for each in saved.results]
    if numbers != saved.options.queries or numbers != sorted(set(numbers)):
        raise Refused("its results are not those of the queries that were asked")
    if isinstance(saved.matrix, list) and [row.number for row in saved.matrix] != numbers:
        raise Refused("the rows of its matrix are not those of its results")
    cells, signature = {row.number: row.cells for row in saved.matrix or ()}, Signature(problem)
    results, checked, opinions, audit = [], [], [], Audit(problem)
    plainly = Audit(plain_problem(problem) if any(each.plain for each in saved.results) else problem)
    for number, written in zip(numbers, saved.results, strict=True):
        if not 1 <= number <= len(problem.model.queries):
            raise Refused(f"the model has no query {number}")
        query = problem.model.queries[number - 1]
        try:
            for name, value in written_query(number, query).items():
                _require(value, getattr(written, name), f"result.{name}")
            answer = _checked(read_answer(written, number - 1, problem, signature), written, audit, signature)
            is_direct = isinstance(answer, Proved) and answer.proof.certificate["kind"] != KIND
            if is_direct and len(meanings_of(problem, number - 1)) > 1:
                raise Rejected("the proof covers only one meaning of a failing `if`")
            if written.change and written.change.as_written and written.change.verdict != answer.verdict:
                raise Rejected("it says that a change gave another verdict for the model as written")
            own = [_cell(each, written, audit, signature) for each in cells.get(number, ())]
            plain = _plain(written.plain, answer, number - 1, plainly, signature) if written.plain else None
        except (Rejected, Undecided) as rejected:
            raise Refused(f"query {number}: {rejected}") from None
        except Malformed as flaw:
            raise Malformed(f"query {number}: {flaw}") from None
        confirmed, note = _standing(answer)
        if unchecked := [opinion.backend for opinion, is_unchecked in own if is_unchecked]:
            note += f"; the kernel cannot check the proof by {', '.join(unchecked)} in the matrix"
        if plain:
            note += _PLAIN_NOTES.get((plain.answer or answer).verdict, "") + " and that is empty" * plain.is_empty
        results.append(Result(number, query, answer, plain, written.change or None, (*(written.tried or ()),)))
        checked.append(Checked(number, query, answer.verdict, confirmed, note))
        opinions += [opinion for opinion, _ in own] if cells else _opinions(number, answer)
    try:
        report = audit.marked(restored(saved, problem, results, opinions), saved, searching=True)
    except Rejected as rejected:
        raise Refused(str(rejected)) from None
    return Rechecked(report, tuple(checked))


def _plain(saved: schema.Plain, own: Answer, index: int, audit: Audit, signature: Signature) -> Plain:
    """What is said of an injective query's plain form, which must hold as a result does."""
    query = audit.problem.model.queries[index]
    _require(query.text, saved.query, "plain.query")
    if not saved.answer:
        if saved.verdict != Attacked.verdict or not (
            isinstance(own, Attacked) and against(audit.problem, query, own.attack)
        ):
            raise Rejected("it gives a verdict on the plain query, which its own run does not show")
        return Plain(query.text, None)
    _require(saved.answer.verdict, saved.verdict, "plain.verdict")
    try:
        answer = _checked(read_answer(saved.answer, index, audit.problem, signature), saved.answer, audit, signature)
    except (Rejected, Undecided) as rejected:
        raise Rejected(f"its plain query: {rejected}") from None
    if isinstance(answer, Proved) and not answer.proof.rechecked:
        raise Rejected("it says that the plain query holds, but the kernel does not read that certificate")
    return Plain(query.text, answer, saved.answer.vacuous is True or audit.is_empty(index))


def _opinions(number: int, answer: Answer) -> list[Opinion]:
    """The back ends' own answers, as far as a report without a matrix shows them."""
    own = [answer, answer.contradicted] if isinstance(answer, Attacked) else [answer]
    return [Opinion(each.backend, number, each) for each in own if each and each.backend]


def _cell(cell: schema.Cell, result: schema.Result, audit: Audit, signature: Signature) -> tuple[Opinion, bool]:
    """One back end's own answer, which must hold as the result does, and whether it is only a prover's word."""
    is_disowned = (cell.verdict, result.verdict) == ("proved", "attack") and bool(result.contradiction)
    if cell.verdict in ("attack", "proved") and cell.verdict != result.verdict and not is_disowned:
        raise Rejected(f"the verdict is {result.verdict!r}, but the matrix has {cell.verdict!r} from {cell.backend}")
    try:
        answer = read_answer(cell, result.number - 1, audit.problem, signature)
        is_covered = is_disowned or cell.evidence == result.evidence
        answer = answer if is_covered else _checked(answer, cell, audit, signature)
        if is_disowned and isinstance(answer, Proved):
            answer = replace(answer, proof=answer.proof._replace(rechecked=False))
    except (Rejected, Undecided) as rejected:
        raise Rejected(f"the matrix's answer from {cell.backend}: {rejected}") from None
    is_word = isinstance(answer, Proved) and not (is_covered or answer.proof.rechecked)
    return Opinion(cell.backend, result.number, answer), is_word


def _checked(answer: Answer, saved: schema.Answer, audit: Audit, signature: Signature) -> Answer:
    if isinstance(answer, Attacked):
        computed = written_attack(answer.attack, audit.problem, signature)
        _require(schema.encoded(computed), schema.encoded(saved.evidence), "evidence")
    return audit.proved(answer, saved) if isinstance(answer, Proved) else answer


def _standing(answer: Answer) -> tuple[bool, str]:
    """Whether a checked answer had evidence that the kernel reads, and a note that says so."""
    if isinstance(answer, Attacked):
        beside = "; the proof that the report holds beside it is wrong" if answer.contradicted else ""
        return True, f"the kernel replayed the run, and it violates the query{beside}"
    if not isinstance(answer, Proved):
        return False, "there is no evidence to check"
    if answer.proof.rechecked:
        return True, f"the kernel checked {CHECKED[answer.proof.certificate['kind']]}"
    return False, "NOT CHECKED: the kernel does not read this certificate"


def _require(computed: object, saved: object, place: str) -> None:
    """Reject what was saved unless it is as computed. An object may have further fields, as later versions may add."""
    if isinstance(computed, dict) and isinstance(saved, dict):
        for name, value in computed.items():
            _require(value, saved.get(name), f"{place}.{name}")
    elif isinstance(computed, list) and isinstance(saved, list):
        if len(computed) != len(saved):
            raise Rejected(f"{place} has {len(saved)} items, where the kernel finds {len(computed)}")
        for index, pair in enumerate(zip(computed, saved, strict=True)):
            _require(*pair, f"{place}[{index}]")
    elif computed != saved:
        raise Rejected(f"{place} is {json.dumps(saved)[:200]}, where the kernel finds {json.dumps(computed)[:200]}")
