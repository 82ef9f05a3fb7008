"""Event summaries: what the monitor saw each time that a replay was run."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from elench.engine.cgc.markup import as_address, number, records, text_of, unknown_elements
from elench.engine.source import Notice

_MEANINGS = {
    1: "execution of data",
    2: "unmatched return",
    3: "SIGSEGV",
    4: "SIGILL",
    5: "SIGBUS",
    6: "protected page read",
    7: "SIGALRM",
    8: "invalid call number",
    9: "SIGKILL",
    10: "SIGTRAP",
    11: "SIGFPE",
    12: "too many failed calls",
}
_SIGNALS = {4: "SIGILL", 5: "SIGTRAP", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL", 10: "SIGBUS", 11: "SIGSEGV"}
_PROOFS = "SIGSEGV", "SIGILL", "SIGBUS", "Type 1 proof", "Type 2 proof"
_FATAL = "SIGSEGV", "SIGILL", "SIGBUS", "SIGFPE", "SIGTRAP", "Type 1 proof"
_ADDRESS = re.compile(r"(?:\beip:?|\b(?:call|executable) at)\s*(?:0x)?([0-9a-f]{1,16})L?\b", re.IGNORECASE)
_DETAIL = re.compile(r"(?:time|replay|cb|config|sys|poll|launcher|load)_\w+|duration|drone|rules")


class Event(NamedTuple):
    """A summary's event. `source` is CB, player, replay or ids. It has no time, so `step` comes from the address."""

    type: int | None
    description: str
    source: str = "CB"
    pid: int | None = None
    program: str = ""
    step: int | None = None
    signal: str = ""  # that ended a recording, which has an `eip` too
    eip: int | None = None

    @property
    def meaning(self) -> str:
        """Two versions of the monitor number the types above 12 differently, so those go by their description."""
        if self.signal:
            return self.signal
        if self.type in _MEANINGS:
            return _MEANINGS[self.type or 0]
        if found := re.match(r"Type ([12]) POV", self.description):
            return f"Type {found[1]} proof"
        if found := re.match(r"Signal (\d{1,3})\b", self.description):
            return _SIGNALS.get(int(found[1]), f"signal {found[1]}")
        return "other event"

    @property
    def address(self) -> int | None:
        found = _ADDRESS.search(self.description)
        return as_address(int(found[1], 16)) if found else self.eip

    @property
    def is_binary(self) -> bool:
        return bool(self.signal) or (self.source.upper() == "CB" if self.source else self.type in _MEANINGS)

    @property
    def is_proof(self) -> bool:
        return self.is_binary and self.meaning in _PROOFS and not self.signal

    @property
    def is_fatal(self) -> bool:
        return self.is_binary and self.meaning in (*_FATAL, "SIGABRT", "SIGSYS")


@dataclass
class Entry:
    path: str
    replay: str = ""
    instance: str = ""
    binaries: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)  # of the whole file

    @property
    def is_whole(self) -> bool:
        return all(each.code != "truncated" for each in self.notices)


def read_summary(path: str) -> list[Entry]:
    """A summary's entries. There is at least one, to carry the notices."""
    notices: list[Notice] = []
    entries = [Entry(path, notices=notices)]
    unknown, has_begun = [], False
    for element in records(path, ("replay_log", "replay_entry"), notices):
        entry, text = entries[-1], (element.text or "").strip()
        if element.tag == "replay_entry":
            entries += [Entry(path, notices=notices)] * has_begun
            has_begun = True
        elif element.tag == "replay_name":
            entry.replay = text
        elif element.tag == "common_name":
            entry.instance = text
        elif element.tag == "cb_entry":
            entry.binaries += filter(None, [text_of(element, "cb_name")])
        elif element.tag == "event":
            entry.events.append(_event(element))
        elif _DETAIL.fullmatch(element.tag):
            entry.details |= {element.tag: text} if text else {}
        else:
            unknown.append(element.tag)
    notices += unknown_elements(path, unknown)
    return entries


def _event(element: Element) -> Event:
    kind, pid, program = (text_of(element, f"source/{name}") for name in ("kind", "pid", "comm"))
    description = " ".join(text_of(element, "descrip").split())
    return Event(number(text_of(element, "event_type"), 10), description, kind, number(pid, 10), program)
