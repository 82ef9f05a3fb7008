"""Time `cgc record` beside its tracer alone, and the index of what it records. Needs gcc.

    ./run python benchmarks/recording.py [INSTRUCTIONS...]

The long run sorts, copies and prints its input without end. The tracer alone is the same loop of ptrace's steps, which
reads and writes nothing. Each command runs in a process of its own, with an empty cache. Times are wall time.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from elench.engine.cgc.recorder.tracee import STEP, traced

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/recorded"
SIZES = 1_000_000, 10_000_000
_BARE_STEPS = 300_000
_ELENCH = sys.executable, "-m", "elench.tui"
_INDEX = "import sys; from elench.engine.cgc.indexing import open_trace; open_trace(sys.argv[1])"
_BUSY = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int order(const void *one, const void *other) { return *(const char *)one - *(const char *)other; }
int main(void) {
    char line[200], copy[300];
    fgets(line, sizeof line, stdin);
    for (int turn = 0;; turn++) {
        char *own = strdup(line);
        qsort(own, strlen(own), 1, order);
        snprintf(copy, sizeof copy, "%d: %s", turn, own);
        if (turn % 16 == 0) puts(copy);
        free(own);
    }
}
"""


def run(folder: Path, *command: str | Path) -> tuple[float, float]:
    """The seconds that a command takes, and its peak memory in MB."""
    environment = os.environ | {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=folder)}
    with (EXAMPLES / "greeter.in").open("rb") as given, open(os.devnull, "wb") as nowhere:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdin=given, stdout=nowhere, stderr=nowhere, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 3), command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def bare_rate(program: Path) -> float:
    with (EXAMPLES / "greeter.in").open("rb") as given, open(os.devnull, "wb") as nowhere:
        os.dup2(given.fileno(), 0)
        with traced([str(program)], str(program), nowhere.fileno()) as tracee:
            started = time.perf_counter()
            for _ in range(_BARE_STEPS):
                tracee.resume(STEP)
            return _BARE_STEPS / (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short, busy, out = (folder / each for each in ("short", "busy", "out"))
        subprocess.run(["gcc", "-g", EXAMPLES / "greeter.c", "-o", short], check=True)
        subprocess.run(["gcc", "-O2", "-w", "-x", "c", "-", "-o", busy], input=_BUSY.encode(), check=True)
        record = *_ELENCH, "cgc", "record", "--timeout", "9999", "--out", out
        print(f"a short run: {run(folder, *record, '--', short)[0]:.2f} s to record", end=", ")
        print(f"{run(folder, *_ELENCH, 'cgc', 'report', out)[0]:.2f} s to report")
        print(f"the tracer alone: {bare_rate(busy):,.0f} instructions a second")
        for size in [int(each) for each in sys.argv[1:]] or SIZES:
            seconds, peak = run(folder, *record, "--limit", str(size), "--", busy)
            trace = out / "trace.txt.gz"
            print(f"{size:,} instructions, {trace.stat().st_size >> 20} MB on disk")
            print(f"  record: {size / seconds:,.0f} a second, {peak:.0f} MB")
            print("  index: {:.1f} s, {:.0f} MB".format(*run(folder, sys.executable, "-c", _INDEX, trace)))
            print("  report: {:.1f} s, {:.0f} MB".format(*run(folder, *_ELENCH, "cgc", "report", out, "--json")))


if __name__ == "__main__":
    main()
