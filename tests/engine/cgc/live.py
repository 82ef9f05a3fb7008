"""Build our test programs with gcc, and record them."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import msgspec
import pytest

from elench.engine.analyses.doctor import recorder
from elench.engine.cgc.recorder.session import Wishes, recorded
from tests.engine.cgc.artifacts import only, write

PROGRAMS = Path(__file__).parent / "programs"
_BUILT = tempfile.TemporaryDirectory()
_PLAIN = "-w", "-g", "-pthread", "-fno-stack-protector", "-U_FORTIFY_SOURCE"


@cache
def _build(source: Path, *options: str) -> Path | str:
    target = Path(tempfile.mkdtemp(dir=_BUILT.name), source.stem)
    if not (tracer := recorder()).found:
        return tracer.detail
    try:
        subprocess.run(["gcc", *_PLAIN, *options, source, "-o", target], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return f"there is no gcc that builds with {' '.join(options)}"
    return target


def built(source: Path, *options: str) -> Path:
    """The program. A test that lacks the means is skipped, unless ELENCH_REQUIRE has `record`."""
    if isinstance(found := _build(source, *options), str):
        assert "record" not in os.environ.get("ELENCH_REQUIRE", "").split(","), found
        pytest.skip(found)
    return found


def run_of(folder: Path, given: bytes, *command, **wishes):
    """A recording of the command, which gets this input through a pipe."""
    reading, writing = os.pipe()
    os.write(writing, given)
    os.close(writing)
    usual = os.dup(0)
    os.dup2(reading, 0)
    try:
        with open(os.devnull, "wb") as nowhere:
            made = recorded(Wishes([*map(str, command)], output=nowhere.fileno(), **wishes))
    finally:
        os.dup2(usual, 0)
        os.close(usual)
        os.close(reading)
    return only(
        write(folder / "run", {"trace.txt.gz": made.trace, "recording.json": msgspec.json.encode(made.manifest)})
    )


def elench(*words, **options):
    command = [sys.executable, "-m", "elench.tui", "cgc", *map(str, words)]
    return subprocess.run(command, capture_output=True, **{"input": b""} | options)
