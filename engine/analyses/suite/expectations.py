"""Gather what a model's comments, its EXPECTPV block and its suite file expect, and tie each to a query.

A query's name is its text, so that it keeps its identity when others are added or moved.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from elench.engine.analyses.suite.blocks import Block, paired
from elench.engine.analyses.suite.cases import EVERY, Case
from elench.engine.analyses.suite.comments import Commented, Pragma, Span
from elench.engine.analyses.suite.outcomes import squeezed
from elench.engine.language.model.kinds import CONCLUSIONS, PRIVACY_KINDS
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import Query


class Subject(NamedTuple):
    """What gets a verdict: a query, or all those of one kind in a privacy study. A library's has no `line`."""

    name: str
    indices: tuple[int, ...]
    line: int | None
    kind: str

    @property
    def is_privacy(self) -> bool:
        return self.kind in PRIVACY_KINDS


class Expectation(NamedTuple):
    """One expected verdict. With no `subject`, its query has vanished. With no `word`, nothing is expected yet.

    `place` is where the word stands in the model. It is `borrowed` if it stands there for an earlier query too.
    `extent` is what to take out if the query has vanished.
    """

    name: str
    subject: Subject | None
    word: str = ""
    origin: str = ""
    line: int | None = None
    place: Span | None = None
    borrowed: bool = False
    extent: tuple[Span, ...] = ()


def query_subjects(model: Model) -> list[Subject]:
    seen: Counter[str] = Counter()
    subjects = []
    for index, query in enumerate(model.queries):
        name = "equivalence" if query.kind == "equivalence" else "lemma " * (query.kind == "lemma") + query.text
        seen[name] += 1
        line = query.position.line if query.position.source == model.sources[-1] else None
        subjects.append(Subject(name + f" #{seen[name]}" * (seen[name] > 1), (index,), line, query.kind))
    return subjects


def privacy_subjects(queries: Sequence[Query], flags: Sequence[str], line: int) -> list[Subject]:
    """The subjects of a privacy study. Well-authentication has no query where every test is safe."""
    asked = {kind: tuple(at for at, each in enumerate(queries) if each.kind == kind) for kind in PRIVACY_KINDS}
    is_trivial = {"well-authentication": "only-fo" not in flags}
    return [Subject(kind, indices, line, kind) for kind, indices in asked.items() if indices or is_trivial.get(kind)]


def gathered(
    case: Case, file: Commented, pragmas: list[Pragma], block: Block | None, model: Model, subjects: list[Subject]
) -> list[Expectation]:
    """Gather what is expected of a case. The suite file outranks the model, which it may run under several options."""
    named = {squeezed(each.name): each for each in subjects}
    queries = {each.indices[0]: each for each in subjects if not each.is_privacy}
    line = case.entry and case.entry.line
    outside = [
        Expectation(subject.name if (subject := named.get(squeezed(name))) else name, subject, word, "suite", line)
        for name, word in case.expect.items()
        if name != EVERY
    ]
    inside = [*_commented(file, pragmas, model, named, queries), *_blocked(file, block, model, queries)]
    if case.kind == "privacy":
        inside = [each for each in inside if each.name in PRIVACY_KINDS]
    overruled = {each.name for each in outside}
    found = outside + [each for each in inside if each.name not in overruled]
    conclusions = [each for each in subjects if not each.is_privacy or each.name in CONCLUSIONS] or subjects
    covered = {each.subject for each in found}
    rest = [each for each in conclusions if each not in covered]
    word = case.expect.get(EVERY, "")
    found += [Expectation(each.name, each, word, "suite" * bool(word), line if word else each.line) for each in rest]
    order = {subject: at for at, subject in enumerate(subjects)}
    return sorted(found, key=lambda each: order[each.subject] if each.subject else len(order))


def _commented(
    file: Commented, pragmas: Sequence[Pragma], model: Model, named: dict[str, Subject], queries: dict[int, Subject]
) -> Iterator[Expectation]:
    places = file.places(model.queries) if queries else []
    owners = {pragma: None if pragma.subject else file.owner(pragma, places) for pragma in pragmas}
    nearest = {place: pragma for pragma, place in owners.items() if place}
    # `query` may have a comment before it for all its parts, and another after it for the first.
    openers = {place: pragma for pragma, place in owners.items() if place and pragma.span[0] < place.declaration}
    for pragma, owner in owners.items():
        line, whole = file.position(pragma.span[0]).line, (file.with_its_line(pragma.span),)
        is_opener = owner is not None and openers.get(owner) is pragma
        subjects: list[Subject | None] = []
        if pragma.subject:
            subjects = [named.get(squeezed(pragma.subject))]
        elif owner and (is_opener or nearest[owner] is pragma):
            together = [each for each in places if each.declaration == owner.declaration and each.query >= owner.query]
            if len(pragma.words) == 1:
                together = [each for each in together if nearest.get(each, pragma) is pragma] if is_opener else [owner]
            subjects = [queries[each.query] for each in together]
        elif not owner and list(named) == ["equivalence"]:  # a biprocess states no query to stand before
            subjects = [named["equivalence"]]
        if len(pragma.words) == 1:
            (word, span), subjects = pragma.words[0], subjects or [None]
            for at, subject in enumerate(subjects):
                name = subject.name if subject else pragma.subject or f"(the query of line {line})"
                yield Expectation(name, subject, word, "comment", line, span, at > 0, whole)
            continue
        for at, (word, span) in enumerate(pragma.words):
            subject = subjects[at] if at < len(subjects) else None
            extent = ((pragma.words[at - 1][1][1], span[1]),) if any(subjects) else whole
            name = subject.name if subject else f"(query {at + 1} of line {line})"
            yield Expectation(name, subject, word, "comment", line, span, False, extent)


def _blocked(file: Commented, block: Block | None, model: Model, queries: dict[int, Subject]) -> Iterator[Expectation]:
    if not block:
        return
    for line, index in paired(block, model):
        subject, number = None if index is None else queries.get(index), file.position(line.phrase[0]).line
        name = subject.name if subject else line.statement
        extent = tuple(map(file.with_its_line, line.spans))
        yield Expectation(name, subject, line.word, "block", number, line.phrase, False, extent)
    if block.error and not block.lines:  # beyond ProVerif, so any answer is an improvement
        number = file.position(block.offset).line
        yield from (Expectation(each.name, each, "unknown", "block", number) for each in queries.values())
