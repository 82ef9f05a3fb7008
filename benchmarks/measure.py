"""Time one command as a whole process."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

ELENCH = [sys.executable, "-m", "elench.tui"]


class Measured(NamedTuple):
    """`megabytes` is the peak of all its processes together, sampled four times a second, or else of the largest."""

    seconds: float
    megabytes: float
    output: str


def measured(command: list[str], limit: float) -> Measured:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True)

        def end() -> None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

        def sample() -> None:
            while not is_over.wait(0.25):
                with suppress(psutil.Error):
                    root = psutil.Process(child.pid)
                    sizes.append(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))) / 1024)

        timer, is_over, sizes = threading.Timer(limit, end), threading.Event(), list[float]()
        timer.start()
        threading.Thread(target=sample).start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        finally:
            timer.cancel()
            is_over.set()
            end()
        seconds, child.returncode = time.perf_counter() - started, status
        output.seek(0)
        return Measured(seconds, max([usage.ru_maxrss, *sizes]) / 1024, output.read().decode(errors="replace"))
