"""Examine one case: load it, get its answers from the cache or a search, and judge them. It runs in its own process."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from elench.engine.analyses.privacy.encoding import Encoding, encode
from elench.engine.analyses.privacy.recognition import is_privacy_model
from elench.engine.analyses.suite.blocks import PHRASES, block_of
from elench.engine.analyses.suite.cases import EVERY, Case, Goal, Order, Task, digest_of
from elench.engine.analyses.suite.comments import Commented
from elench.engine.analyses.suite.expectations import Expectation, Subject, gathered, privacy_subjects, query_subjects
from elench.engine.analyses.suite.judging import judged, unjudged
from elench.engine.analyses.suite.loading import Acceptance, acceptance_row, described, problem_of, sources_of
from elench.engine.analyses.suite.outcomes import RECORDABLE, WHOLE_FILE, Edit, Examined, Row, failed
from elench.engine.analyses.suite.solving import SearchReport, read_search_report, solve
from elench.engine.analyses.suite.store import Store, Untrusted
from elench.engine.language.model.kinds import PRIVACY_KINDS
from elench.engine.language.model.model import Model
from elench.engine.language.model.requisites import UNEXAMINED, VACUOUS
from elench.engine.language.problem import Problem
from elench.engine.source import InputError

_UKANO_NAME = re.compile(r"_(ok|error)\.pi$")


def examine(task: Task) -> Examined | Order:
    case = task.case
    try:
        if case.kind in ("proof", "cgc"):
            from elench.engine.analyses.suite.artifacts import examine_artifact

            return examine_artifact(case, task.survey)
        return _Examination(task).result()
    except InputError as error:
        line = error.position.line if error.position and error.position.source.name == case.path else None
        return failed(case, "error", described(error), line)
    except Untrusted as doubt:
        return failed(case, "error", f"the report of the search is refused: {doubt}")


class _Examination:
    def __init__(self, task: Task) -> None:
        self.task, self.case = task, task.case
        self.sources = sources_of(self.case.path, self.case.settings)  # a file that cannot be read has not been refused
        self.file = Commented(self.sources[-1])
        self.pragmas, self.block = self.file.pragmas(), block_of(self.file)
        self.case = self._as_its_tool_reads_it()
        self.store = Store(task.cache) if task.cache else None
        self.seconds, self.hits, self.warnings = 0.0, list[bool](), list[tuple[str, str]]()

    def _as_its_tool_reads_it(self) -> Case:
        """The case with ProVerif's defaults if it has a block, or UKano's if named so. Given options outrank both."""
        settings, acceptance = self.case.settings, self._acceptance()
        is_ukanos = acceptance and acceptance.origin == "name" and not (self.pragmas or self.case.expect)
        if settings.true_xor is None and (self.block or is_ukanos):
            settings = settings._replace(true_xor=False)
        if settings.failing_if is None and is_ukanos:
            settings = settings._replace(failing_if="else")
        return self.case._replace(settings=settings)

    def _acceptance(self) -> Acceptance | None:
        if self.case.refused is not None:
            return Acceptance("refused", "suite", self.case.refused)
        if any(word == "refused" for pragma in self.pragmas for word, _ in pragma.words):
            return Acceptance("refused", "comment")
        if self.block and self.block.refuses:
            return Acceptance("refused", "block")
        is_plain = self.block or any(not each.subject for each in self.pragmas)  # a model that merely has such a name
        named = None if is_plain else _UKANO_NAME.search(self.case.path)
        return named and Acceptance("accepted" if named[1] == "ok" else "refused", "name")

    def result(self) -> Examined | Order:
        case, acceptance = self.case, self._acceptance()
        if self.task.survey and acceptance and acceptance.word == "refused":
            return Examined(case, (Row(WHOLE_FILE, "interrupted", acceptance.word),))
        rows: list[Row] = []
        try:
            problem = problem_of(self.sources, case.settings)
            encoding = self._encoding(problem, acceptance)
        except InputError as error:
            if not acceptance:
                raise
            return Examined(case, (acceptance_row(acceptance, error),))
        if acceptance:
            rows.append(acceptance_row(acceptance, None))
            if acceptance.word == "refused" or not (self.pragmas or self.block or case.expect):
                return Examined(case, tuple(rows))
        expectations = self._expectations(problem, encoding)
        own = list(map(unjudged, expectations))
        for subject in (problem, encoding) if not self.task.survey else ():
            if subject and (order := self._answer(subject, expectations, own, rows)):
                return order
        pairs = _excused(list(zip(expectations, own, strict=True)))
        own = [row for _, row in pairs]
        if self.task.update:
            own = list(_with_edits(self.file, problem.model, pairs))
        rows = _told_apart(own) + rows
        rows = rows or [Row(WHOLE_FILE, "vanished", detail="the model has no query, so nothing is checked")]
        is_cached = bool(self.hits) and all(self.hits)
        warnings = tuple(dict.fromkeys(self.warnings))
        return Examined(case, tuple(rows), self.seconds, is_cached, warnings, digest_of(self.file.text))

    def _encoding(self, problem: Problem, acceptance: Acceptance | None) -> Encoding | None:
        case, flags, failing_if = self.case, self.case.settings.flags, self.case.settings.failing_if
        is_named = any(each in PRIVACY_KINDS for each in (*case.expect, *(pragma.subject for pragma in self.pragmas)))
        if case.kind == "privacy" or is_named:
            return encode(problem, flags, failing_if)
        if acceptance and acceptance.origin == "name":  # as `ukano` would read it
            encode(problem, (*flags, "strict"), failing_if)
        is_implied = not (self.block or case.expect.keys() - {EVERY}) and (acceptance or not self.pragmas)
        return encode(problem, flags, failing_if) if is_implied and is_privacy_model(problem.model) else None

    def _expectations(self, problem: Problem, encoding: Encoding | None) -> list[Expectation]:
        subjects = query_subjects(problem.model)
        if encoding:
            # Here `choice` gives an idealisation, and asks for no equivalence.
            subjects = [each for each in subjects if self.case.kind != "privacy" and each.name != "equivalence"]
            queries, line = encoding.problem.model.queries, encoding.protocol.position.line
            subjects += privacy_subjects(queries, self.case.settings.flags, line)
        return gathered(self.case, self.file, self.pragmas, self.block, problem.model, subjects)

    def _answer(
        self, subject: Problem | Encoding, expectations: Sequence[Expectation], rows: list[Row], faults: list[Row]
    ) -> Order | None:
        """Judge the rows that are about this subject, in place, unless an order has to be carried out elsewhere."""
        is_privacy, settings = isinstance(subject, Encoding), self.case.settings
        problem = subject.problem if isinstance(subject, Encoding) else subject
        asked = {
            at: each.subject
            for at, each in enumerate(expectations)
            if each.subject and each.subject.is_privacy == is_privacy and (each.word or self.task.update)
        }
        if not asked:
            return None
        goals: dict[str, Goal] = {}
        for at, each in asked.items():
            word = expectations[at].word
            enough = word if word in ("unknown", "bounded") and goals.get(each.name, Goal("", (), word)).enough else ""
            goals[each.name] = Goal(each.name, each.indices, enough)
        order = Order(self.sources, settings, is_privacy, tuple(goals.values()), self.task.tools)
        report = self.task.fetched.get(order.key)
        search = self._recalled(order, problem) if report is None else None
        self.hits.append(search is not None)
        if search is None:
            if report is None and self.task.delegates:
                return order
            is_fresh = report is None
            report = solve(order, subject) if report is None else report
            search = read_search_report(report, problem, is_fresh=is_fresh, searching=self.task.recheck)
        for at in asked:
            rows[at] = judged(expectations[at], search, settings)
        notices, crashes = search.report.notices, [f"{each.backend} {each.text}" for each in search.report.crashes]
        self.seconds += search.report.seconds
        self.warnings += [(each.code, each.message) for each in notices if each.code != VACUOUS]
        passed = (rows[at] for at in asked if rows[at].outcome == "pass")
        self.warnings += [("vacuous", row.detail) for row in passed if row.found != row.expected]
        if troubles := crashes or search.faults:
            if crashes or all(rows[at].outcome != "crash" for at in asked):
                faults.append(Row(WHOLE_FILE, "crash", detail="; ".join(troubles), is_bug=bool(crashes)))
        elif any(each.code == UNEXAMINED for each in notices):
            return None  # more time might show a proof to be empty
        elif self.store and report and all(rows[at].outcome not in ("timeout", "contradiction") for at in asked):
            try:
                self.store.put(order.key, report)
            except OSError as error:
                self.warnings.append(("cache", f"cannot write to the cache {self.task.cache}: {error.strerror}"))
        return None

    def _recalled(self, order: Order, problem: Problem) -> SearchReport | None:
        try:
            if not (self.store and (report := self.store.get(order.key))):
                return None
            return read_search_report(report, problem, searching=self.task.recheck)
        except Untrusted as doubt:
            self.warnings.append(("cache", f"a cached report was set aside, since {doubt}"))
            return None


def _excused(pairs: list[tuple[Expectation, Row]]) -> list[tuple[Expectation, Row]]:
    """Drop a block's row for an empty proof that a comment expects, since a block has no word for one."""
    empty = {row.query for _, row in pairs if row.expected == "vacuous"}
    dropped = [row for _, row in pairs if (row.origin, row.outcome) == ("block", "empty") and row.query in empty]
    return [(each, row) for each, row in pairs if row not in dropped]


def _told_apart(rows: list[Row]) -> list[Row]:
    seen: Counter[str] = Counter()
    for at, row in enumerate(rows):
        seen[row.query] += 1
        rows[at] = row._replace(query=f"{row.query} (line {row.line})") if seen[row.query] > 1 else row
    return rows


def _with_edits(file: Commented, model: Model, pairs: Sequence[tuple[Expectation, Row]]) -> Iterator[Row]:
    """Give each row the least edits of the model that would make it expect what was found."""
    starts = {each.query: each.start for each in file.places(model.queries)}
    # A comment before `query a; b.` is a's own. Where b borrows it, b needs one too as soon as they differ.
    lent = {each.place: _word(row) for each, row in pairs if not each.borrowed}

    def comment(subject: Subject, word: str) -> Edit:
        """Add a comment. What this file does not state, such as a library's query, is named above its code."""
        if subject.is_privacy or subject.indices[0] not in starts:
            at = len(file.code) - len(file.code.lstrip())
            return Edit(at, at, file.comment_before(at, f"expect {subject.name}: {word}"))
        at = starts[subject.indices[0]]
        return Edit(at, at, file.comment_before(at, f"expect: {word}"))

    def edits(expectation: Expectation, row: Row) -> list[Edit]:
        subject, place, word = expectation.subject, expectation.place, _word(row)
        if subject is None:
            return [Edit(*each, "") for each in expectation.extent]
        if expectation.borrowed:
            return [comment(subject, word)] * (word != lent[place])
        if row.origin == "suite" or row.outcome not in RECORDABLE or not word:
            return []
        if row.origin == "block" and place:  # which has no word for an empty proof
            phrase = PHRASES.get("proved" if word == "vacuous" else word, PHRASES["unknown"])
            return [Edit(*place, phrase), *[comment(subject, word)] * (word == "vacuous")]
        return [Edit(*place, word)] if place else [] if row.origin else [comment(subject, word)]

    return (row._replace(edits=tuple(edits(each, row))) for each, row in pairs)


def _word(row: Row) -> str:
    return row.found if row.outcome in RECORDABLE and row.found else row.expected
