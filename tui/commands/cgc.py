"""`elench cgc`: record, report on, compare, derive from or export execution traces."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import count
from pathlib import Path

from elench.engine.analyses.files import Output, make_folder, prepare_outputs, save
from elench.engine.cgc.blocks import read_blocks
from elench.engine.cgc.chrome import trace_events
from elench.engine.cgc.comparison import compared
from elench.engine.cgc.derive import NAMES, derived
from elench.engine.cgc.discovery import discover
from elench.engine.cgc.recording import Recording, open_run
from elench.engine.cgc.replays import Replay
from elench.engine.cgc.sniffing import BLOCKS
from elench.engine.cgc.written import written_comparison, written_run, written_warning
from elench.engine.evidence.text.words import wrapped
from elench.engine.fields import Json
from elench.engine.source import InputError, Notice
from elench.tui.console import Console, Status
from elench.tui.progress import Progress
from elench.tui.text.cgc import run_lines
from elench.tui.text.cgc_wording import amount, comparison_text
from elench.tui.text.located import warning

_TITLES_SHOWN = 12


def run(arguments: Namespace, console: Console) -> Status:
    if arguments.action == "record":
        from elench.tui.commands import record  # the others need no recorder

        return record.run(arguments, console)
    selection = _Selection(arguments.paths, arguments.replay, arguments.binary, console)
    action = {"report": _report, "compare": _compare, "derive": _derive, "export": _export}[arguments.action]
    content = action(selection, arguments, console)
    if arguments.json:
        console.reply(**{"warnings": [*selection.told.values()]} | content)
    return Status.BAD_INPUT if any(each.code == "refused" for each in selection.told) else Status.WELL


def _report(selection: _Selection, arguments: Namespace, console: Console) -> Json:
    replays, listings = [], []
    for at, each in enumerate(selection.runs()):
        if left := each.sent.left:
            selection.warn(
                [Notice("limit", f"{each.replay.name}: {left:,} bytes of output were not examined for leaks")]
            )
        if arguments.json:
            replays.append(written_run(each))
        else:
            console.show([""] * bool(at) + run_lines(each, console.width))
    used = {each.blocks for each in selection.replays}
    unused = [path for path, kind in selection.files.items() if kind == BLOCKS and path not in used]
    for path in () if arguments.replay else unused:
        functions, notices, _ = read_blocks(path)
        selection.warn(notices)
        blocks = sum(len(each.blocks) for each in functions)
        listings.append({"path": path, "functions": [each.name for each in functions], "blocks": blocks})
        if not arguments.json:
            console.show([f"{path}: {amount(len(functions), 'function')}, {amount(blocks, 'block')}, and no replay"])
    files = [{"path": path, "kind": kind} for path, kind in selection.files.items()]
    return {"replays": replays, "files": files, "unused_blocks": listings}


def _compare(selection: _Selection, arguments: Namespace, console: Console) -> Json:
    selection.replays = [each for each in selection.replays if each.trace]
    if len(selection.replays) != 2:
        hint = "give two paths, or name two with --replay:\n" + selection.titles()
        raise InputError(f"compare needs 2 replays with traces, but found {len(selection.replays)}", hint=hint)
    first, second = selection.runs()
    comparison = compared(first, second)
    if not arguments.json:
        for sentence in comparison_text(comparison, (first, second)):
            console.show(wrapped(sentence, console.width))
    return {"comparison": written_comparison(comparison, (first, second))}


def _derive(selection: _Selection, arguments: Namespace, console: Console) -> Json:
    selection.replays = [each for each in selection.replays if each.trace or each.logs or each.manifest]
    if not selection.replays:
        raise InputError("there is no trace or call log to derive from")
    out, folders = Path(arguments.out), list[Path]()
    for replay in selection.replays:
        choices = (out / name for name in _folder_names(replay)) if len(selection.replays) > 1 else [out]
        folders.append(next(each for each in choices if each not in folders))
        make_folder(folders[-1], chosen=folders[-1] != out)
    prepare_outputs([Output(folder / name, chosen=True) for folder in folders for name in NAMES], selection.inputs)
    written = []
    for each, folder in zip(selection.runs(), folders, strict=True):
        if each.trace.steps and not each.listing.functions:
            message = f"{each.replay.name} has no blocks.txt, so its functions are inferred"
            selection.warn([Notice("no-blocks", message)])
        files = derived(each)
        save({Output(folder / name, chosen=True): content for name, content in files.items()}, selection.inputs)
        written.append({"name": each.replay.name, "folder": str(folder), "files": list(files)})
        if not arguments.json:
            console.show([f"{folder}: {', '.join(files)}"])
    return {"derived": written}


def _folder_names(replay: Replay) -> Iterator[str]:
    name = replay.title.replace(os.sep, "_").lstrip(".") or "replay"
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _export(selection: _Selection, arguments: Namespace, console: Console) -> Json:
    if not selection.replays:
        raise InputError("there is no replay to export")
    outputs = [Output(Path(arguments.output))] if arguments.output else []
    prepare_outputs(outputs, selection.inputs)
    text, separator = BytesIO(), b'{"otherData": {"time": "a microsecond is an instruction"}, "traceEvents": [\n'
    for process, each in enumerate(selection.runs(), 1):
        for event in trace_events(each, process):
            text.write(separator + event.encode())
            separator = b",\n"
    text.write(b"\n]}\n")
    if arguments.output:
        save({outputs[0]: text.getvalue()}, selection.inputs)
        return {"format": "chrome", "output": arguments.output}
    if arguments.json:
        return {"format": "chrome", **json.loads(text.getvalue())}
    console.write(text.getvalue())
    return {}


class _Selection:
    """The replays that the command is about, opened one at a time, with progress and warnings on the way."""

    def __init__(self, paths: Sequence[str], wanted: Sequence[str], images: Sequence[str], console: Console) -> None:
        self.console = console
        self.replays: list[Replay] = []
        self.files: dict[str, str] = {}
        self.told: dict[Notice, Json] = {}
        self._shown = Progress(console)
        for path in paths:
            found = discover(path, self._progress, images)
            self.replays += [each for each in found.replays if each not in self.replays]
            self.files |= found.files
            self.warn(found.notices)
        if images and not any(each.images for each in self.replays):
            raise InputError(
                "--binary is for a trace in Tenet's format, and there is none", hint="other traces have their code"
            )
        self.inputs = [*self.files, *images]
        if wanted:
            chosen = [each for words in wanted for each in self._named(words)]
            self.replays = [each for at, each in enumerate(chosen) if each not in chosen[:at]]

    def _named(self, words: str) -> list[Replay]:
        exact = [each for each in self.replays if words in (each.name, each.title)]
        if found := exact or [each for each in self.replays if words in each.title]:
            return found
        raise InputError(f"no replay is named {words}", hint=self.titles())

    def titles(self) -> str:
        titles = [each.title for each in self.replays]
        return "\n".join(titles[:_TITLES_SHOWN] + ["..."] * (len(titles) > _TITLES_SHOWN))

    def runs(self) -> Iterator[Recording]:
        for replay in self.replays:
            opened = open_run(replay, self._progress)
            self.warn(opened.notices)
            yield opened

    def warn(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            if notice not in self.told:
                self.told[notice] = written_warning(notice)
                self.console.tell(warning(notice))

    def _progress(self, path: str, share: float) -> None:
        self._shown.show(f"indexing {os.path.basename(path)}: {share:.0%}")
