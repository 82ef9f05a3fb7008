"""The tables of a run's causes and its log: the trail of each overwrite and leak, the system calls, and the events."""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.cgc.overwrites import Cause
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.sending.leaks import Leak
from elench.engine.cgc.sending.suspects import OVER_READ
from elench.tui.app.text.lines import Line
from elench.tui.app.widgets.lists import Table
from elench.tui.text import cgc_wording as wording
from elench.tui.text.cgc_leaks import leak_rows, leak_sentences, leak_title

_MOST_LEAKS, _MOST_MARKED = 100, 4096


class Entry(NamedTuple):
    """A row. One that `is_culprit` is where the input arrived that caused a crash, an overwrite or a leak."""

    step: int | None
    text: str
    style: str = ""
    addresses: tuple[int, ...] = ()
    is_culprit: bool = False


def trail_of(cause: Cause, run: Recording) -> list[Entry]:
    (step, use), *rest = wording.trail_rows(cause, run)
    found = [Entry(step, wording.verdict(cause), "bold"), Entry(step, use)]
    found += [Entry(None, f"In doubt: {each}.", "warning") for each in cause.doubts]
    for (_, text), copy in zip(rest, cause.trail, strict=False):
        found.append(Entry(copy.last_step, text, "orange" * copy.is_input, copy.addresses, copy == cause.received))
    return found + [Entry(0, text, "", cause.unwritten) for _, text in rest[len(cause.trail) :]]


def causes(run: Recording) -> list[Entry]:
    crash, found = run.crash, []
    if crash:
        found.append(Entry(crash.step, wording.crash_text(crash, run), "attack"))
        found += [Entry(None, f"Note: {crash.remark}.", "warning")] * bool(crash.remark)
        found += trail_of(crash.cause, run) if crash.cause else []
        found += [Entry(None, each) for each in wording.steering(crash)]
    found += [row for each in run.overwrites if not crash or each != crash.cause for row in trail_of(each, run)]
    return found + [row for each in run.sent.leaks[:_MOST_LEAKS] for row in _leaked(each, run)]


def _leaked(leak: Leak, run: Recording) -> list[Entry]:
    request, shown = leak.request, range(min(leak.size, _MOST_MARKED))
    sent, read = (tuple(start + each for each in shown) for start in (leak.send.address + leak.start, leak.address))
    places = (offset - (request.offset or 0) for _, offset in leak.length)
    length = tuple(request.address + each for each in places if 0 <= each < request.size)
    found = [Entry(leak.step, leak_title(leak), "attack" if leak.kind == OVER_READ else "warning", read)]
    found += [Entry(None, each) for each in leak_sentences(leak) if each]
    found += [Entry(None, f"In doubt: {each}.", "warning") for each in leak.doubts]
    sending, reading, arriving = leak_rows(leak, run)
    arrived = Entry(*arriving, "orange", length or (request.address,), is_culprit=True)
    return [*found, Entry(*sending, "", sent), Entry(*reading, "", read), arrived]


def logged(run: Recording) -> list[Entry]:
    calls = [Entry(each.step, wording.call_text(each, 48), "", (each.address,) * bool(each.size)) for each in run.calls]
    events = [Entry(each.step, f"{each.meaning}: {each.description}", "warning") for each in run.events]
    return sorted(calls + events, key=lambda each: run.trace.steps if each.step is None else each.step)


class EntryTable(Table):
    def __init__(self, title: str, entries: list[Entry], empty: str, steps: int) -> None:
        super().__init__()
        self.title, self.entries, self.empty = title, entries, empty
        self.digits = max(6, len(wording.number(steps)))

    def count(self) -> int:
        return len(self.entries)

    def is_wrapped(self, index: int) -> bool:
        return True

    def column_widths(self) -> list[tuple[str, int]]:
        return [("", self.digits + 1), ("", 0)]

    def row(self, index: int) -> list[Line]:
        step, text, style = self.entries[index][:3]
        number = "" if step is None else wording.number(step)
        return [[(number.rjust(self.digits), "dim")], [(text.replace(" ptr ", " "), style)]]
