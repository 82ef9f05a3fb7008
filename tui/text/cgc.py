"""The text of `elench cgc report`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from elench.engine.cgc.deltas import OWN, TENET
from elench.engine.cgc.overwrites import Cause
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.sending.suspects import OVER_READ
from elench.engine.cgc.written import written_functions
from elench.engine.evidence.text.words import wrapped
from elench.tui.text import cgc_wording as wording
from elench.tui.text.cgc_leaks import leak_rows, leak_sentences, leak_title, stretch_text
from elench.tui.text.cgc_wording import amount, number

_MOST_ROWS, _MOST_FUNCTIONS, _MOST_OVERWRITES = 20, 8, 5
_LONGEST_NAME = 36
_DIALECTS = {OWN: "recorded", TENET: "Tenet's format"}
_ENDINGS = {"exit": "No crash: the trace ends in a system call that does not return.", "unknown": "No crash is known."}


class Paragraph(NamedTuple):
    """A paragraph of a report. `opening` begins it, and indents the rest. A heading or a table is not wrapped."""

    text: str = ""
    kind: Literal["plain", "heading", "table", "crash", "warning"] = "plain"
    opening: str = "  "


def run_lines(run: Recording, width: int) -> list[str]:
    lines = []
    for text, kind, opening in report_of(run):
        lines += [opening + text] if kind in ("heading", "table") else wrapped(text, width, opening)
    return lines


def report_of(run: Recording, with_warnings: bool = False) -> list[Paragraph]:
    replay = run.replay
    report = [Paragraph(replay.name + (f"  ({whose})" if (whose := wording.whose(replay)) else ""), "heading", "")]
    for each in run.notices if with_warnings else ():
        report.append(Paragraph(f"Warning: {f'{each.position}: ' if each.position else ''}{each.message}", "warning"))
    report += [*map(Paragraph, _artifacts(run)), Paragraph(), *_ending(run)]
    others = [each for each in run.overwrites if not run.crash or each != run.crash.cause]
    for cause in others[:_MOST_OVERWRITES]:
        report += _section(f"Control was diverted at {number(cause.step)}", _cause(cause, run))
    if len(others) > _MOST_OVERWRITES:
        report.append(Paragraph(f"... and at {len(others) - _MOST_OVERWRITES} more places"))
    report += _leaks(run)
    report += _section("System calls", _rows([(each.step, wording.call_text(each)) for each in run.calls]))
    report += _section("Output", _rows([(each.call.step, stretch_text(each)) for each in run.sent.stretches]))
    events = [(each.step, f"{each.meaning}: {each.description} ({each.source or 'no source'})") for each in run.events]
    return report + _section("Events", _rows(events)) + _functions(run)


def _artifacts(run: Recording) -> Iterator[str]:
    replay, trace = run.replay, run.trace
    if trace.path:
        counts = f"{amount(trace.steps, 'instruction')}, call depth {trace.depths - 1}"
        left = {"skipped": trace.facts.skipped, "unrecognised": trace.facts.unknown}
        notes = [f"{amount(count, 'line')} {word}" for word, count in left.items() if count]
        notes += [f"{amount(gaps, 'gap')} of untraced code"] if (gaps := len(trace.columns["gaps"])) else []
        dialect = ["x86-64"] * (trace.bits == 64) + [
            _DIALECTS.get(each, f"dialect {each}") for each in [trace.facts.dialect] if each
        ]
        yield ", ".join([counts, *dialect, *notes, *["truncated"] * bool(trace.facts.damage)])
    if replay.blocks:
        count = len(run.listing.functions)
        unused = ", but none runs" * bool(trace.steps and run.functions.owner.min() >= count)
        yield f"{os.path.basename(replay.blocks)} lists {amount(count, 'function')}{unused}"
    if absent := wording.missing(run):
        yield f"Not found: {', '.join(absent)}"


def _ending(run: Recording) -> list[Paragraph]:
    if not (crash := run.crash):
        known = "No crash" if run.ending == "exit" else "No crash is known"
        return [Paragraph(f"{known}: {run.recorded.text}." if run.recorded else _ENDINGS[run.ending])]
    note = [Paragraph(f"Note: {crash.remark}.")] if crash.remark else []
    cause = _cause(crash.cause, run) if crash.cause else [Paragraph("No input is blamed for it.")]
    return [
        Paragraph(f"CRASH  {wording.crash_text(crash, run)}", "crash"),
        *note,
        *cause,
        *map(Paragraph, wording.steering(crash)),
    ]


def _cause(cause: Cause, run: Recording) -> list[Paragraph]:
    doubts = (Paragraph(f"In doubt: {each}.", "warning") for each in cause.doubts)
    return [Paragraph(wording.verdict(cause)), *doubts, *_rows(wording.trail_rows(cause, run))]


def _leaks(run: Recording) -> list[Paragraph]:
    leaks, found = run.sent.leaks, []
    for leak in leaks[:_MOST_OVERWRITES]:
        doubts = (Paragraph(f"In doubt: {each}.", "warning") for each in leak.doubts)
        title = Paragraph(leak_title(leak), "crash" if leak.kind == OVER_READ else "warning")
        found += [Paragraph(), title, *map(Paragraph, leak_sentences(leak)), *doubts, *_rows(leak_rows(leak, run))]
    return found + [Paragraph(f"... and {len(leaks) - _MOST_OVERWRITES} more")] * (len(leaks) > _MOST_OVERWRITES)


def _section(title: str, body: list[Paragraph]) -> list[Paragraph]:
    return [Paragraph(), Paragraph(title, "heading"), *body] if body else []


def _rows(rows: Sequence[tuple[int | None, str]]) -> list[Paragraph]:
    half, column = _MOST_ROWS // 2, max((len(number(step)) for step, _ in rows), default=0)
    kept = *rows[:half], *rows[half:][-half:]
    shown = [Paragraph(text, opening=f"    {number(step):>{column}}  ") for step, text in kept]
    if len(rows) > _MOST_ROWS:
        shown.insert(half, Paragraph(f"... {len(rows) - _MOST_ROWS:,} more", opening="    "))
    return shown


def _functions(run: Recording) -> list[Paragraph]:
    if not (functions := written_functions(run)):
        return []
    shown, lines = [each | {"name": _shortened(each["name"])} for each in functions[:_MOST_FUNCTIONS]], []
    column = max(12, *(len(each["name"]) for each in shown))
    for each in shown:
        blocks = f"{each['blocks_run']} of {each['blocks']}" if each["listed"] else f"{each['blocks_run']}, not listed"
        lines.append(f"{each['name']:<{column}}  {each['instructions']:>12,}  {each['entered']:>7,}  {blocks}")
    lines += [f"... {len(functions) - len(shown):,} more"] * (len(functions) > len(shown))
    title = f"{'Functions':<{column + 2}}  instructions  entered  blocks run"
    return _section(title, [Paragraph(each, "table", "    ") for each in lines])


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
