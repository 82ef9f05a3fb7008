"""Find the replays under a path, and give each its trace, logs, blocks and events.

Files belong together by the monitor's names. Loose files with other names are joined only where their contents agree,
since another run's crash on this trace would be a wrong answer.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from elench.engine.cgc.calls import PART
from elench.engine.cgc.indexing import Progress
from elench.engine.cgc.manifests import TRACE_NAME
from elench.engine.cgc.recording import open_run
from elench.engine.cgc.replays import Replay, situated
from elench.engine.cgc.sniffing import BLOCKS, LOG, MANIFEST, SUMMARY, TRACE, has_deltas, kind_of
from elench.engine.cgc.summaries import Entry, read_summary
from elench.engine.source import InputError, Notice, NotText, walk

MOST_FILES = 200_000
_LEVELS_UP = 3  # from <instance>/replays/<replay>/<binary> to the instance
_NEIGHBOURS = 2000
_BY_NAME = re.compile(r"(?:POV|SP)_.*\.(?:txt|xml)(?:\.gz)?|blocks\.txt")


class Found(NamedTuple):
    """What a folder holds. `files` gives the kind of each artifact."""

    replays: list[Replay]
    files: dict[str, str]
    notices: list[Notice]


def discover(path: str, progress: Progress | None = None, images: Sequence[str] = ()) -> Found:
    """The replays under a path. The `images` are binaries, which give imported traces their code."""
    notices: list[Notice] = []
    path = os.path.normpath(path)
    is_folder = os.path.isdir(path)
    own = _kinds(_walk(path, notices), notices) if is_folder else {path: kind_of(path)}
    if not any(own.values()):
        hint = "expected a recording, an instruction trace, a system-call log, an event summary or a blocks.txt"
        message = f"found no CGC artifact in {path}" if is_folder else f"{path} is not a CGC artifact"
        raise InputError(message, hint="\n".join([*(each.message for each in notices[:3]), hint]))
    remarks: list[Notice] = []
    nearby = _kinds(_nearby(path if is_folder else os.path.dirname(path), is_folder), remarks)
    notices += [each for each in remarks if each.code == "refused" and each not in notices]
    files = dict(sorted((nearby | own).items()))
    entries = [entry for file, kind in files.items() if kind == SUMMARY for entry in _entries(file, notices)]
    recordings = [_recorded(file, files) for file, kind in files.items() if kind == MANIFEST]
    traces = {each.trace for each in recordings}
    loose = {file: kind for file, kind in files.items() if file not in traces}
    replays = _with_entries([situated(each) for each in _grouped(loose)], entries)
    listings = [file for file, kind in files.items() if kind == BLOCKS]
    replays = _joined([each._replace(blocks=_blocks_for(each, listings)) for each in replays], progress)
    replays = [each for each in replays + recordings if any(file in own for file in each.files if file != each.blocks)]
    replays = [each._replace(images=tuple(images)) if images and _is_imported(each) else each for each in replays]
    used = {file for each in replays for file in each.files}
    replays.sort(key=lambda each: (each.challenge_set, each.owner != "author", each.owner, each.instance, each.name))
    return Found(replays, {file: kind for file, kind in files.items() if file in own or file in used}, notices)


def _walk(path: str, notices: list[Notice]) -> Iterator[str]:
    def complain(error: OSError) -> None:
        notices.append(Notice("unreadable", f"cannot read {error.filename}: {error.strerror}"))

    count = 0
    for files in walk(path, complain):
        if (count := count + len(files) + 1) > MOST_FILES:
            raise InputError(f"{path} holds more than {MOST_FILES:,} files", hint="name one challenge set's folder")
        yield from files


def _nearby(folder: str, is_walked: bool) -> Iterator[str]:
    """Companions outside the path: beside a file, and in the folders above, up to the instance's."""

    def inside(place: str) -> list[str]:
        try:
            return [os.path.normpath(os.path.join(place, name)) for name in sorted(os.listdir(place or "."))]
        except OSError:
            return []

    yield from () if is_walked else inside(folder)[:_NEIGHBOURS]
    where = situated(Replay("", folder))
    for level in range(_LEVELS_UP + 1):
        above = os.path.normpath(os.path.join(folder, *[os.pardir] * level))
        if level and where.owner:
            yield from (each for each in inside(above)[:_NEIGHBOURS] if each.endswith((".xml", "blocks.txt")))
        if level or not is_walked:
            for each in inside(os.path.join(above, "ida")):
                yield from inside(each) if os.path.isdir(each) else [each]
        if os.path.basename(os.path.abspath(above)) == where.instance:
            break


def _kinds(paths: Iterator[str], notices: list[Notice]) -> dict[str, str]:
    kinds = {}
    for path in paths:
        try:
            if (os.path.isfile(path) or not os.path.exists(path)) and (kind := kind_of(path)):
                kinds[path] = kind
            elif _BY_NAME.fullmatch(os.path.basename(path)) or path.endswith(".gz"):
                notices.append(Notice("unrecognised", f"{path} is empty, or is not a CGC artifact"))
        except InputError as error:
            notices.append(Notice("refused" if isinstance(error, NotText) else "unreadable", error.message))
    return kinds


def _entries(path: str, notices: list[Notice]) -> list[Entry]:
    try:
        return read_summary(path)
    except InputError as error:
        notices.append(Notice("unreadable", error.message))
        return []


def _recorded(manifest: str, files: dict[str, str]) -> Replay:
    """What `record` wrote in a folder, and is named after it. The trace may have been unpacked since."""
    folder = os.path.dirname(manifest)
    paths = (os.path.join(folder, name) for name in (TRACE_NAME, TRACE_NAME.removesuffix(".gz")))
    trace = next((each for each in paths if files.get(each) == TRACE), "")
    return Replay(os.path.basename(os.path.abspath(folder)), folder, trace, manifest=manifest)


def _is_imported(replay: Replay) -> bool:
    return bool(replay.trace) and not replay.manifest and has_deltas(replay.trace)


def _grouped(files: dict[str, str]) -> list[Replay]:
    def key(path: str, stem: str) -> tuple[str, str]:
        # Before they are archived, traces and logs lie in two trees of the same shape.
        return re.sub(r"(^|/)call_logs(/|$)", r"\1traces\2", os.path.dirname(path)), stem

    logs: dict[tuple[str, str], dict[str, dict[int, str]]] = {}
    for path in (path for path, kind in files.items() if kind == LOG):
        named = PART.fullmatch(os.path.basename(path))
        assert named
        runs = logs.setdefault(key(path, named["stem"]), {})
        runs.setdefault(named["run"] or "", {}).setdefault(int(named["part"] or 0), path)
    parts = {
        each: tuple(tuple(path for _, path in sorted(run.items())) for _, run in sorted(runs.items()))
        for each, runs in logs.items()
    }
    replays = []
    for path in (path for path, kind in files.items() if kind == TRACE):
        name = re.sub(r"(?<=.)(?:\.(?:txt|trace|log))?(?:\.gz)?$", "", os.path.basename(path), count=1, flags=re.I)
        replays.append(Replay(name, os.path.dirname(path), path, parts.get(key(path, name), ())))
    taken = {key(each.trace, each.name) for each in replays}
    strays = ((name, runs) for (folder, name), runs in parts.items() if (folder, name) not in taken)
    return replays + [Replay(name, os.path.dirname(runs[0][0]), logs=runs) for name, runs in strays]


def _with_entries(replays: list[Replay], entries: Sequence[Entry]) -> list[Replay]:
    named: dict[str, list[int]] = {}
    for at, replay in enumerate(replays):
        for name in {replay.name, *Path(os.path.abspath(replay.folder)).parts[-2:]}:
            if name == replay.name or not replay.is_named_by_monitor:
                named.setdefault(name, []).append(at)
    strays: dict[tuple[str, ...], Replay] = {}
    for entry in entries:
        folder = os.path.dirname(entry.path)
        name = entry.replay or os.path.basename(os.path.abspath(folder))
        owners = _owners(entry, [(at, replays[at]) for at in named.get(name, ())])
        for at in owners:
            replays[at] = replays[at]._replace(entries=(*replays[at].entries, entry))
        if not owners:
            stray = situated(Replay(entry.replay or os.path.basename(entry.path).partition(".")[0], folder))
            stray = stray._replace(instance=_instance_of(entry) or stray.instance)
            stray = strays.setdefault((folder, stray.name, stray.instance), stray)
            strays[folder, stray.name, stray.instance] = stray._replace(entries=(*stray.entries, entry))
    return replays + list(strays.values())


def _instance_of(entry: Entry) -> str:
    names = (*entry.binaries, *(each.program for each in entry.events if each.is_binary))
    return entry.instance or next((each[:-3] for each in names if re.fullmatch(r"CB.+_\d\d", each)), "")


def _owners(entry: Entry, named: list[tuple[int, Replay]]) -> list[int]:
    """The replays that an entry is about. One replay is run against the original, the patched build and each team's."""
    home = situated(Replay("", os.path.dirname(entry.path)))
    below = [(at, each) for at, each in named if _is_within(each.folder, home.folder)]
    instance = _instance_of(entry) or home.instance
    is_beside = any(each.folder == home.folder for _, each in below) or bool(home.instance and not entry.instance)
    if below and is_beside:
        return [at for at, each in below if not home.binary or each.folder == home.folder]
    if fitting := [at for at, each in named if instance and each.instance == instance]:
        return fitting
    unknown = [(at, each) for at, each in below or named if not (instance and each.instance)]
    is_clear = len({each.instance or each.folder for _, each in unknown}) == 1 and not home.instance
    return [at for at, _ in unknown] if is_clear else []


def _is_within(folder: str, above: str) -> bool:
    return Path(os.path.abspath(folder)).is_relative_to(os.path.abspath(above))


def _blocks_for(replay: Replay, listings: Sequence[str]) -> str:
    """The nearest block list that is the replay's binary's. Another build's would give wrong names."""
    if not (replay.trace or replay.owner):
        return ""
    ranked = []
    folder = os.path.abspath(replay.folder) + os.sep
    for path in listings:
        home, ida, rest = os.path.abspath(path).rpartition(f"{os.sep}ida{os.sep}")
        home, binary = (home, os.path.dirname(rest)) if ida else (os.path.dirname(rest), "")
        if folder.startswith(home + os.sep) and (not binary or replay.binary in ("", binary)):
            if not replay.owner or replay.instance in home.split(os.sep):
                name = os.path.basename(path)
                rank = len(home), binary == replay.binary, name == "blocks.txt", not name.endswith(".funs")
                ranked.append((rank, path))
    ranked.sort(reverse=True)
    return ranked[0][1] if ranked and (len(ranked) == 1 or ranked[0][0] > ranked[1][0]) else ""


def _joined(replays: list[Replay], progress: Progress | None) -> list[Replay]:
    folders: dict[str, list[Replay]] = {}
    for replay in replays:
        folders.setdefault(replay.folder, []).append(replay)
    joined = []
    for together in folders.values():
        traced, strays = [each for each in together if each.trace], [each for each in together if not each.trace]
        if len(traced) == 1:
            for stray in sorted(strays, key=lambda each: not each.logs):
                if whole := _merged(traced[0], stray, progress):
                    traced[0] = whole
                    strays.remove(stray)
        joined += traced + strays
    return joined


def _merged(replay: Replay, stray: Replay, progress: Progress | None) -> Replay | None:
    if (replay.is_named_by_monitor and stray.is_named_by_monitor) or (replay.logs and stray.logs):
        return None
    whole = replay._replace(logs=replay.logs + stray.logs, entries=replay.entries + stray.entries)
    run = open_run(whole, progress)
    if stray.logs:
        return whole if run.placing.on_trace else None
    is_unnamed = not any(each.replay for each in stray.entries)
    agrees = run.crash.step is not None if run.crash else run.ending == "exit"
    return whole if (agrees or is_unnamed) and not replay.entries else None
