"""What a prover printed: how its search ended, and the refutation among the banners and the portfolio's attempts."""

from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

from elench.engine.provers.tptp.formulas import Statement, as_clause
from elench.engine.provers.tptp.parse import Vocabulary, statements
from elench.engine.source import InputError, Position, Source, read_text, require_text

LONGEST_LOG = 64 << 20  # characters
_STATUS = re.compile(r"^[%# \t]*(?:\(\d+\))?SZS status (\w+)", re.MULTILINE)
_START = re.compile(r"^[%# \t]*SZS output start (?:Proof|CNFRefutation|Refutation|Derivation)\b", re.MULTILINE)
_END = re.compile(r"^[%# \t]*SZS output end", re.MULTILINE)
_FORMULA = re.compile(r"^[ \t]*(?:fof|cnf|tff|tcf)[ \t]*\(", re.MULTILINE)
_FORMULA_END = re.compile(r"\)\s*\.[ \t]*$", re.MULTILINE)
_REFUTED = {"Theorem", "Unsatisfiable", "ContradictoryAxioms"}
_SATURATED = {"CounterSatisfiable", "Satisfiable"}
_FAILURES: tuple[tuple[Literal["input", "memory", "time", "incomplete", "crash"], str, str], ...] = (
    (
        "input",
        r"User error:.*|Parsing Error.*|parse error.*|^eprover: .*(?:Column \d+|free variables|[Uu]nknown [Oo]ption).*|SZS status (?:Input|Syntax)Error",  # noqa: E501
        "refused its input",
    ),
    (
        "memory",
        r"Memory limit exceeded|limit exceeded \(memory\)|SZS status MemoryOut|Out of Memory",
        "ran out of memory",
    ),
    ("time", r"Time limit reached|limit exceeded \(time\)|SZS status (?:Timeout|ResourceOut)", "ran out of time"),
    ("incomplete", r"Refutation not found,|SZS status (?:GaveUp|Incomplete|Unknown)", "gave up"),
    ("crash", r"Aborted by signal.*|Segmentation fault|SZS status (?:OS)?Error", "crashed"),
)


class Ending(NamedTuple):
    """How a prover's search ended. `text` says what it did, and `line` is where it says so."""

    kind: Literal["refuted", "saturated", "input", "memory", "time", "incomplete", "crash", "unreadable"]
    text: str
    line: int = 0


class NoRefutation(InputError):
    """The log is a prover's, and tells of a search that found none."""

    def __init__(self, source: Source, ending: Ending) -> None:
        hints = {
            "saturated": "the goal does not follow from these axioms, so there is no attack to explain",
            "input": "a goal's variables must be quantified with `?`; `elench export --to tptp` writes a valid problem",
            "time": "this says nothing of the protocol; give the prover longer, or try `elench verify`",
        }
        position = Position(source, ending.line, 1, len(source.line(ending.line))) if ending.line else None
        hint = hints.get(ending.kind, "this says nothing of the protocol; try `elench verify`")
        super().__init__(f"there is no refutation here: the prover {ending.text}", position, hint)


def read_log(path: str | os.PathLike[str]) -> Source:
    log = read_text(path, LONGEST_LOG + 1)
    if len(log.text) > LONGEST_LOG:
        raise InputError(f"{log.name} is longer than {LONGEST_LOG >> 20} million characters")
    require_text(log.name, log.text)  # a script may have appended the prover's output to its own
    return log


def ending_of(text: str) -> Ending:
    def line(found: re.Match[str]) -> int:
        return text.count("\n", 0, found.end()) + 1

    statuses = {found[1]: found for found in _STATUS.finditer(text)}
    refuted, saturated = sorted(_REFUTED & statuses.keys()), sorted(_SATURATED & statuses.keys())
    if saturated and (refuted or _START.search(text)):
        return Ending("unreadable", "claims both a refutation and a saturation", line(statuses[saturated[0]]))
    if refuted:
        return Ending("refuted", "found a refutation", line(statuses[refuted[0]]))
    if saturated:
        return Ending("saturated", "saturated the clauses without reaching the goal", line(statuses[saturated[0]]))
    for kind, pattern, phrase in _FAILURES:
        if found := re.search(pattern, text, re.MULTILINE):
            return Ending(
                kind, f"{phrase}: {found[0].strip()[:200]}" if kind in ("input", "crash") else phrase, line(found)
            )
    return Ending("unreadable", "printed no SZS status")


def refutation_in(source: Source, vocabulary: Vocabulary) -> list[Statement]:
    """The statements that the contradiction rests on, parents first and the contradiction last."""
    text, ending = source.text, ending_of(source.text)
    start = _START.search(text)
    if not start and ending.kind not in ("refuted", "unreadable"):
        raise NoRefutation(source, ending)
    first = _FORMULA.search(text, start.end() if start else 0)
    if first is None:
        if ending.kind == "refuted":
            message = f"{source.name}: the prover claims a refutation, but printed none in TSTP"
            raise InputError(message, hint="run Vampire with `--proof tptp`, or E with `--proof-object`")
        raise InputError(f"{source.name} is no prover's output: it has neither an SZS status nor a TSTP formula")
    closing = _END.search(text, first.start())
    ends = [closing.start()] if closing else [each.end() for each in _FORMULA_END.finditer(text, first.start())]
    body = "\n" * text.count("\n", 0, first.start()) + text[first.start() : ends[-1] if ends else len(text)]
    read = statements(source, vocabulary, body)
    root = next((each for each in reversed(read) if as_clause(each.formula) == ()), None)
    if root is None:
        derives = start or any(each.inference for each in read)
        hint = "was the file cut short?" if derives else "this looks like a problem: give the prover's output for it"
        raise InputError("the formulas end without a contradiction", read[-1].position if read else None, hint)
    return _ancestry(root, read)


def _ancestry(root: Statement, read: list[Statement]) -> list[Statement]:
    named: dict[str, Statement] = {}
    for statement in read:
        if named.setdefault(statement.name, statement) is not statement:
            raise InputError(f"a second formula is called {statement.name}", statement.position)
    done: dict[str, Statement] = {}
    path = {root.name: iter(root.parents)}
    while path:
        name = next(reversed(path))
        parent = next(path[name], None)
        if parent is None:
            del path[name]
            done[name] = named[name]
        elif parent in path:
            raise InputError(f"{name} is derived from itself", named[name].position)
        elif parent not in named:
            raise InputError(f"{name} is derived from {parent}, which is missing", named[name].position)
        elif parent not in done:
            path[parent] = iter(named[parent].parents)
    in_file_order = [each for each in read if each.name in done]
    rank = {each.name: index for index, each in enumerate(in_file_order)}
    is_sorted = all(rank[parent] < rank[each.name] for each in in_file_order for parent in each.parents)
    return in_file_order if is_sorted else list(done.values())
