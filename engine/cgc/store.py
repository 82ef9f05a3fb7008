"""Where an index's columns are kept: in memory, or as files in the user's cache, which are mapped and not read.

Each file in the cache has a checksum. An index that fails one is built again.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.x86.cells import FLAGS, GENERAL
from elench.engine.checksums import sealed, unsealed

_FORMAT = 3
_BUDGET = 4 << 30  # bytes of cache, past which the indexes that were opened longest ago are removed
_BLOCK = 1 << 20
_ABANDONED = 24 * 3600  # seconds after which a draft is taken to have lost its writer
REGISTERS = (*GENERAL, FLAGS)  # those whose values a trace may have
TYPES = {
    # For each step, and `first` once more at the end. Only the monitor has a `cycle`, and a `moment`.
    "cycle": "<u8",
    "code": "<i4",
    "first": "<i4",
    # For each access, and `writes` once more at the end.
    "step": "<i4",
    "moment": "<u8",
    "address": "<u8",
    "size": "<u2",
    "flags": "u1",
    "value": "<u8",
    "writes": "<i4",
    # The accesses by address, as `touches` describes them.
    "touches": "<u8",
    "segments": "<i8",
    "lows": "<u8",
    "highs": "<u8",
    # For each change of a register: its value, and the first step before which it has it.
    **dict.fromkeys(REGISTERS, "<u8"),
    **{f"{name}_from": "<i4" for name in REGISTERS},
    # For each distinct instruction.
    "site": "<u8",
    "flow": "u1",
    "leads": "?",
    "spelling": "u1",
    "spelling_end": "<i8",
    # For each frame, by depth and then by time. `row` has the first frame of each depth.
    "start": "<i4",
    "end": "<i4",
    "caller": "<i4",
    "row": "<i4",
    # Steps and addresses of note.
    "traps": "<i4",
    "computed": "<i4",
    "strays": "<i4",
    "stray_callers": "<i4",
    "gaps": "<i4",
    "targets": "<u8",
    "pages": "<u8",
}


class Columns:
    """Columns under construction, in files if there is a `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._pieces: dict[str, list[Array]] = {name: [np.zeros(0, kind)] for name, kind in TYPES.items()}

    def add(self, **pieces: Any) -> None:
        for name, piece in pieces.items():
            typed = np.ascontiguousarray(piece, TYPES[name])
            if self.folder:
                with open(self.folder / name, "ab") as file:
                    file.write(typed.data)
            else:
                self._pieces[name].append(typed)

    def __getitem__(self, name: str) -> Array:
        if self.folder:
            return _mapped(self.folder, name)
        if len(pieces := self._pieces[name]) > 1:
            pieces[:] = [np.concatenate(pieces)]
        return pieces[0]


def _mapped(folder: Path, name: str) -> Array:
    path = folder / name
    if not (path.exists() and path.stat().st_size):
        return np.zeros(0, TYPES[name])
    return np.asarray(np.memmap(path, TYPES[name], "r"))


def cache_root() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("elench") / "cgc"


def folder_for(paths: Sequence[str], entries: tuple[int, ...]) -> Path:
    """Where the index is that was made from these files."""
    stamps = [(os.path.realpath(each), *_stamp(os.stat(each))) for each in paths]
    return cache_root() / _digest((_FORMAT, stamps, entries))


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(key: object) -> str:
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:32]


def _checksum(path: Path) -> int:
    """A file's checksum. The file is read and not mapped, so that its pages do not count as this process's."""
    total = 0
    with suppress(FileNotFoundError), path.open("rb") as file:
        while block := file.read(_BLOCK):
            total = zlib.crc32(block, total)
    return total


def loaded(folder: Path, is_checked: bool = False) -> tuple[dict[str, Array], dict[str, Any]] | None:
    """A cached index, or None if it is absent or damaged. The columns of one that `is_checked` already are not read."""
    try:
        saved = json.loads(unsealed(folder.name, (folder / "index").read_bytes()))
        columns = {name: _mapped(folder, name) for name in TYPES}
        if saved["lengths"] != {name: len(column) for name, column in columns.items()}:
            return None
        if not is_checked and any(_checksum(folder / name) != saved["checksums"][name] for name in TYPES):
            return None
        with suppress(OSError):
            os.utime(folder)
        return columns, saved["facts"]
    except (OSError, ValueError):
        return None


def remembered(folder: Path | None, key: object, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Further columns, which depend on `key` as well as on the trace."""
    if folder is None:
        return make()
    path = folder / f"{_digest(key)}.table"
    name = f"{folder.name}/{path.name}"
    with suppress(OSError, ValueError):
        return dict(np.load(BytesIO(unsealed(name, path.read_bytes()))))
    made: dict[str, Any] = make()
    np.savez(packed := BytesIO(), **made)
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(sealed(name, packed.getvalue()))
        os.replace(file.name, path)
    return made


def draft() -> Path:
    cache_root().mkdir(0o700, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="draft-", dir=cache_root()))


def publish(columns: Columns, facts: dict[str, Any], folder: Path) -> None:
    """A reader sees no index or a whole one."""
    assert columns.folder
    lengths = {name: len(columns[name]) for name in TYPES}
    checksums = {name: _checksum(columns.folder / name) for name in TYPES}
    index = json.dumps({"lengths": lengths, "checksums": checksums, "facts": facts})
    (columns.folder / "index").write_bytes(sealed(folder.name, index.encode()))
    if loaded(folder) is None:  # else another process was quicker
        shutil.rmtree(folder, ignore_errors=True)
        folder.unlink(missing_ok=True)
        columns.folder.rename(folder)
    with suppress(OSError):
        _evict(folder)


def _evict(kept: Path) -> None:
    total = 0
    for used, folder in sorted(((each.stat().st_mtime, each) for each in cache_root().iterdir()), reverse=True):
        total += sum(each.stat().st_size for each in folder.iterdir())
        is_due = used < time.time() - _ABANDONED if folder.name.startswith("draft-") else total > _BUDGET
        if is_due and folder != kept:
            shutil.rmtree(folder, ignore_errors=True)
