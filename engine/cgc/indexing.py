"""Read a trace once into columns, and open it from the cache after that."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from elench.engine.cgc import store
from elench.engine.cgc.arrays import Array, batches
from elench.engine.cgc.binaries.fitting import fitted
from elench.engine.cgc.binaries.images import Image
from elench.engine.cgc.deltas import OWN, DeltaScanner
from elench.engine.cgc.dialects import MonitorScanner
from elench.engine.cgc.frames import add_frames
from elench.engine.cgc.inference import inferred_flows, inferred_gaps, successions
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.scanning import Scanner
from elench.engine.cgc.sniffing import has_deltas
from elench.engine.cgc.store import Columns
from elench.engine.cgc.streams import Stream, place, quoted
from elench.engine.cgc.touches import add_touches
from elench.engine.cgc.trace import Facts, Trace
from elench.engine.source import InputError

Progress: TypeAlias = Callable[[str, float], None]  # a path, and the share of it that has been read
MOST_LINES = 200_000_000
MOST_INSTRUCTIONS = 2_000_000  # distinct ones
MOST_UNKNOWN = 1_000_000  # lines, if they outnumber the records
LONGEST_LINE = 1 << 20
SMALLEST_CACHED = 1 << 16  # bytes; a smaller file is indexed in less time than it takes to save the index
_CHUNK = 1 << 19  # small enough for its columns to stay in the processor's cache


def open_trace(
    path: str, entries: tuple[int, ...] = (), progress: Progress | None = None, images: Sequence[Image] = ()
) -> Trace:
    """A trace, indexed if need be, or with no path an empty one.

    `entries`, of listed functions, tell tail jumps. The `images` supply the code that an imported trace lacks.
    """
    with suppress(OSError):  # a cache that cannot be written costs only time and memory
        if path and os.path.getsize(path) >= SMALLEST_CACHED:
            folder = store.folder_for([path, *(each.path for each in images)], entries)
            if (saved := store.loaded(folder)) is None:
                draft = store.draft()
                try:
                    columns = Columns(draft)
                    store.publish(columns, _indexed(path, entries, images, columns, progress)._asdict(), folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
            if saved := saved or store.loaded(folder, is_checked=True):
                return Trace(path, saved[0], Facts(**saved[1]), folder)
    columns = Columns()
    facts = _indexed(path, entries, images, columns, progress)
    return Trace(path, {name: columns[name] for name in store.TYPES}, facts)


def _indexed(
    path: str, entries: tuple[int, ...], images: Sequence[Image], columns: Columns, progress: Progress | None
) -> Facts:
    scanner = DeltaScanner() if path and has_deltas(path) else MonitorScanner()
    facts = _scanned(path, scanner, columns, progress)
    if isinstance(scanner, DeltaScanner):
        ends, slides = _complete(scanner, images, columns)
        facts = facts._replace(slides=slides)
        placed = zip(images, slides, strict=False)
        entries += tuple(start + slide for each, slide in placed if slide is not None for start in each.functions)
    else:
        ends, facts = _ends(scanner), _with_clock(facts, scanner, columns)
    _add_tables(columns, scanner)
    add_frames(columns, ends, entries)
    add_touches(columns)
    return facts


def _scanned(path: str, scanner: Scanner, columns: Columns, progress: Progress | None) -> Facts:
    stream = Stream(path)
    pending = b""
    for chunk in stream if path else ():
        pending += chunk
        if len(pending) >= _CHUNK and (end := pending.rfind(b"\n") + 1):
            columns.add(**scanner.scan(pending[:end]))
            pending = pending[end:]
            if progress:
                progress(path, stream.share)
        _check_limits(path, scanner, len(pending) - _CHUNK)
    end, damage = pending.rfind(b"\n") + 1, stream.damage
    pending, last = pending[:end], pending[end:]
    if pending:
        columns.add(**scanner.scan(pending))
    if last.strip() and not damage:
        if kept := scanner.trusted(last):
            columns.add(**scanner.scan(kept + b"\n"))
        else:
            damage = f"the file ends inside the line {quoted(last.decode(errors='replace'))}"
    columns.add(first=[scanner.accesses], writes=[scanner.writes])
    counts = scanner.lines, scanner.skipped, scanner.unknown, *scanner.first_unknown
    return Facts(scanner.dialect, scanner.bits or 32, *counts, damage, bool(last.strip()))


def _check_limits(path: str, scanner: Scanner, excess: int) -> None:
    for is_past, limit in (
        (excess > LONGEST_LINE, f"{LONGEST_LINE:,} characters in a line"),
        (scanner.lines > MOST_LINES, f"{MOST_LINES:,} lines"),
        (len(scanner.instructions) > MOST_INSTRUCTIONS, f"{MOST_INSTRUCTIONS:,} distinct instructions"),
        (scanner.lines - 2 * (scanner.steps + scanner.accesses) > MOST_UNKNOWN, "lines that are not records"),
    ):
        if is_past:
            raise InputError(f"the trace is past the limit of {limit}", place(path, scanner.lines + 1))


def _ends(scanner: Scanner) -> Array:
    return np.array([each.end & (1 << 64) - 1 for each in scanner.instructions], np.uint64)


def _complete(scanner: DeltaScanner, images: Sequence[Image], columns: Columns) -> tuple[Array, list[int | None]]:
    """Add the gaps, and give an imported trace its code and flows. Returns each instruction's end, and the slides."""
    ends, gaps, slides = _ends(scanner), scanner.gaps, list[int | None]()
    if scanner.dialect != OWN and scanner.steps:
        pairs = successions(columns)
        scanner.instructions, slides = fitted(images, scanner.instructions, *pairs[:2])
        scanner.flows, ends = inferred_flows(columns, scanner.instructions, pairs)
        sites = np.array([each.address for each in scanner.instructions], np.uint64)
        gaps += inferred_gaps(columns, sites, scanner.flows, ends, scanner.bits // 8)
    columns.add(gaps=np.unique(np.concatenate(gaps)))
    return ends, slides


def _add_tables(columns: Columns, scanner: Scanner) -> None:
    spellings = [bytes([len(each.code)]) + each.code + each.written.encode() for each in scanner.instructions]
    columns.add(
        site=[each.address for each in scanner.instructions],
        flow=scanner.flows,
        spelling=np.frombuffer(b"".join(spellings), np.uint8),
        spelling_end=np.cumsum([0, *map(len, spellings)]),
    )
    for start, end in batches(scanner.steps):
        columns.add(traps=np.flatnonzero((scanner.flows == Flow.TRAP)[columns["code"][start:end]]) + start)


def _with_clock(facts: Facts, scanner: MonitorScanner, columns: Columns) -> Facts:
    is_relative = scanner.dialect in ("B", "C")
    stretches = (columns["cycle"][start : end + 1] for start, end in batches(scanner.steps))
    if scanner.dialect == "Simics" or any((each[1:] < each[:-1]).any() for each in stretches):
        clock = "none"
    else:
        clock = "relative" if is_relative and scanner.origin is None else "absolute"
    return facts._replace(clock=clock, origin=(scanner.origin or 0) if is_relative else 0)
