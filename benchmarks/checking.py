"""Time `horn` alone in three parts: its search, the check with the work of finding the hints, and the check alone.

    ./run python benchmarks/checking.py [MANIFEST.jsonl --group NAME] [--limit 60]

Only the true queries are asked. Each model's CPU time is taken in a new process.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from manifests import Model, models

from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.provers.certificates import Certificates
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.horn.search import search
from elench.engine.provers.interface import Job, Proof
from elench.engine.source import read_text


def timed(model: Model, limit: float) -> tuple[float, float, float, int]:
    """The three times, and the size of the largest certificate in bytes."""
    problem = prepare(load_sources(read_text(model.path), [*map(read_text, model.libraries)]))
    unpatched, live = Certifier.proof, [0.0]

    def proof(*args: Any) -> Iterator[Proof | None]:
        began = time.process_time()
        for step in unpatched(*args):
            live[0] += time.process_time() - began
            yield step
            began = time.process_time()

    asked, began = tuple(at for at, word in enumerate(model.truth) if word == "secure"), time.process_time()
    with patch.object(Certifier, "proof", proof):
        found = search(Job(problem, asked, wanted=lambda query: time.process_time() < began + limit))
        texts = {each.query: json.dumps(each.certificate) for each in found if isinstance(each, Proof)}
    proved, certificates = time.process_time(), Certificates(problem)
    for query, text in texts.items():
        certificates.theorem(query, json.loads(text))
    return proved - began - live[0], live[0], time.process_time() - proved, max(map(len, texts.values()), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest", nargs="?", type=Path)
    parser.add_argument("--group")
    parser.add_argument("--limit", type=float, default=60)
    options, totals = parser.parse_args(), [0.0, 0.0, 0.0]
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for model in models(options.manifest, options.group, "secure"):
            *seconds, size = pool.apply(timed, (model, options.limit))
            totals = [total + each for total, each in zip(totals, seconds, strict=True)]
            print(*(f"{each:7.2f}" for each in seconds), f"{size // 1000:6} KB  {model.path.name}", flush=True)
    for name, total in zip(("search", "check with hints", "check alone"), totals, strict=True):
        print(f"{name}: {total:.1f} s ({total / totals[0]:.2f})")


if __name__ == "__main__":
    main()
