"""The files of one replay, and what the monitor's directory layout says about it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from elench.engine.cgc.summaries import Entry

_SET = r"CB[0-9a-fA-F]{8}|CB[A-Za-z0-9]{5}_[0-9a-fA-F]{7}"
_INSTANCE = re.compile(rf"(?P<set>{_SET})(?:_MG|_[^_]+_\d+)?")
_REPLAY = re.compile(rf"(?:POV|SP)_(?P<set>{_SET})_.+")


class Replay(NamedTuple):
    """The files of one replay, in `folder`. `logs` has the parts of each run. What is not known is empty."""

    name: str
    folder: str
    trace: str = ""
    logs: tuple[tuple[str, ...], ...] = ()
    blocks: str = ""
    entries: tuple[Entry, ...] = ()
    challenge_set: str = ""
    owner: str = ""  # `author`, or a competitor's team
    instance: str = ""
    binary: str = ""
    manifest: str = ""  # of a recording
    images: tuple[str, ...] = ()  # the binaries that the user gave, for an imported trace

    @property
    def is_patched(self) -> bool:
        return self.instance.endswith("_MG")

    @property
    def role(self) -> str:
        return "proof" if self.name.startswith("POV_") else "poll" if self.name.startswith("SP_") else ""

    @property
    def is_named_by_monitor(self) -> bool:
        return _REPLAY.fullmatch(self.name) is not None

    @property
    def title(self) -> str:
        """Its title, as the monitor's viewer names a replay's folder."""
        target = self.binary or self.instance
        return f"{self.name}_VS_{target}" if target else self.name

    @property
    def files(self) -> list[str]:
        parts = (part for run in self.logs for part in run)
        summaries = (each.path for each in self.entries)
        return list(dict.fromkeys(filter(None, (self.trace, *parts, self.blocks, *summaries, self.manifest))))


def situated(replay: Replay) -> Replay:
    """The replay with what the names of its folders tell, in either layout."""
    parts = os.path.abspath(replay.folder).split(os.sep)
    found = {}
    for at, part in enumerate(parts[1:], 1):
        below = parts[at + 1 :]
        # Any path may have a folder named `author`.
        if "cgcArtifacts" not in parts[:at] and not any(each.startswith(parts[at - 1] or "CB") for each in below):
            continue
        if part == "author" and below:
            found = {"challenge_set": parts[at - 1], "owner": part, "instance": below[0]}
        elif part == "competitor" and len(below) > 2 and below[1] == "cbs":
            found = {"challenge_set": parts[at - 1], "owner": below[0], "instance": below[2]}
        elif part == "competitor" and below:
            is_flat = len(below) == 1 or not below[1].startswith(parts[at - 1])
            team = below[0].removeprefix(f"{parts[at - 1]}_").rpartition("_")[0] if is_flat else below[0]
            found = {"challenge_set": parts[at - 1], "owner": team or part, "instance": below[not is_flat]}
    last = parts[-1].rpartition("_VS_")[2]
    instance, number = last[:-3], last[-3:]
    if re.fullmatch(r"_\d\d", number) and (instance == found.get("instance") or _INSTANCE.fullmatch(instance)):
        found = {"instance": instance} | found | {"binary": last}
    named = _INSTANCE.match(found.get("instance", "")) or _REPLAY.fullmatch(replay.name)
    found.setdefault("challenge_set", named["set"] if named else "")
    return replay._replace(**found)  # type: ignore[arg-type]
