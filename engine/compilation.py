"""Which modules are compiled, and whether this installation runs them so.

`setup.py` compiles them with mypyc where it finds a C compiler, and records their checksums. Python prefers a compiled
module to its source, so they are all hidden as soon as one is stale, or `ELENCH_INTERPRETED` is set.
"""

from __future__ import annotations

import os
import sys
import zlib
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, FileFinder, SourceFileLoader

ENGINE = os.path.dirname(os.path.abspath(__file__))
LIBRARY = "_compiled"  # mypyc adds `__mypyc` and a suffix
RECORD = f"{LIBRARY}{EXTENSION_SUFFIXES[0]}.sum"
_FOLDERS = {
    "terms": "term unify",
    "kernel/proofs": "facts unification equations index relations invariant obligations rules",
    "provers/horn/core": "trail matching unification substitution clause "
    "index features embedding subsumption store loop",
    "provers/horn": "variants modulo lemmas simplify matched resolution selection dormancy redundancy conclusion hints",
}
SOURCES = tuple(f"{folder}/{name}.py" for folder, names in _FOLDERS.items() for name in names.split())


def checksum() -> str:
    """That of the sources of the compiled modules, as they are now."""
    total = 0
    for source in SOURCES:
        with open(os.path.join(ENGINE, source), "rb") as file:
            total = zlib.crc32(file.read(), total)
    return str(total)


@cache
def why_interpreted() -> str | None:
    """Why the compiled modules are not in use. None if they are."""
    if os.environ.get("ELENCH_INTERPRETED"):
        return "ELENCH_INTERPRETED is set"
    try:
        with open(os.path.join(ENGINE, RECORD), encoding="ascii") as record:
            return None if record.read() == checksum() else "its sources have changed since it was compiled"
    except FileNotFoundError:
        return "it was installed with no C compiler or no Python headers"


def choose() -> None:
    """Make the choice. This must come before any of those modules is imported."""
    if why_interpreted():
        sys.path_hooks.insert(0, _sources_only)


def _sources_only(folder: str) -> FileFinder:
    if not os.path.abspath(folder).startswith(ENGINE + os.sep):
        raise ImportError
    return FileFinder(folder, (SourceFileLoader, SOURCE_SUFFIXES))


if __name__ == "__main__":  # for `./run`, which compiles again when this changes
    sys.stdout.write(checksum())
