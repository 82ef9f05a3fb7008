"""Time Elench beside whichever of ProVerif, Vampire and E are installed, and write a table and a cactus plot.

    ./run python benchmarks/peers.py [MANIFEST.jsonl --group NAME] [--limit 60] [--out DIR]

With no manifest it takes the examples. `manifests.py` has the format. A tool *answers* a model if it gives every
reference answer; otherwise it is charged the limit. Vampire and E get our TPTP export, whose writing is not timed.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from manifests import WORDS, Model, models
from measure import ELENCH, Measured, measured
from plots import plot

STATUSES = {"Theorem": "attack", "Unsatisfiable": "attack", "ContradictoryAxioms": "attack"}
STATUSES |= {"CounterSatisfiable": "secure", "Satisfiable": "secure"}


class Outcome(NamedTuple):
    answered: bool
    seconds: float
    megabytes: float


def agrees(model: Model, claims: list[str | None]) -> bool:
    return len(claims) == len(model.truth) and all(t in ("open", c) for t, c in zip(model.truth, claims, strict=True))


def numbered(model: Model) -> list[int]:
    """The number that `--query` takes, for each query of the reference. Lemmas have none there."""
    listing = json.loads(measured([*ELENCH, "check", *model.words, "--json"], 60).output)
    return [each["number"] for each in listing["queries"] if each["kind"] != "lemma"]


def elench(model: Model, limit: float, backends: str, whole: bool) -> Outcome:
    """Unless it gets the `whole` model, it is asked only what the reference answers, as an open query may never end."""
    asked = [number for number, word in zip(numbered(model), model.truth, strict=False) if whole or word != "open"]
    words = [*model.words, "--json", "--timeout", str(limit), "--backend", backends]
    ran = measured(
        [*ELENCH, "verify", *words, *(word for each in asked for word in ("--query", str(each)))], limit + 10
    )
    claims = [WORDS.get(each["verdict"]) for each in json.loads(ran.output or '{"results": []}')["results"]]
    answers = [word for word in model.truth if word != "open"]
    is_answered = agrees(model, claims) and set(claims) <= {"secure", "attack"} if whole else claims == answers
    return Outcome(is_answered, ran.seconds, ran.megabytes)


def proverif(program: str, model: Model, limit: float) -> Outcome:
    libraries = [word for each in model.libraries for word in ("-lib", str(each))]
    ran = measured([program, *libraries, "-in", "pitype", str(model.path)], limit)
    return Outcome(
        "Verification summary" in ran.output and set(model.flags) <= {"--no-true-xor"}, ran.seconds, ran.megabytes
    )


def first_order(command: list[str], model: Model, limit: float) -> Outcome:
    runs: list[Measured] = []
    for number, word in zip(numbered(model), model.truth, strict=False):
        if word != "open":
            with tempfile.TemporaryDirectory() as folder:
                problem = f"{folder}/problem.p"
                measured([*ELENCH, "export", *model.words, "--to", "tptp", "--query", str(number), "-o", problem], 60)
                runs.append(measured([*command, problem], max(limit - sum(each.seconds for each in runs), 0.01)))
            status = re.search(r"SZS status (\w+)", runs[-1].output)
            if not status or STATUSES.get(status[1]) != word:
                return Outcome(False, limit, max(each.megabytes for each in runs))
    return Outcome(True, sum(each.seconds for each in runs), max(each.megabytes for each in runs))


def program(name: str) -> str | None:
    return os.environ.get(f"ELENCH_{name.upper()}") or shutil.which(name)


def outcomes(model: Model, options: argparse.Namespace) -> dict[str, Outcome]:
    limit, seconds = options.limit, str(round(options.limit))
    found = {"Elench": elench(model, limit, options.backend, options.whole)}
    if "proverif" in options.peers and (path := program("proverif")):
        found["ProVerif"] = proverif(path, model, limit)
    if "vampire" in options.peers and (path := program("vampire")):
        found["Vampire"] = first_order([path, "-t", seconds], model, limit)
        found["Vampire casc"] = first_order([path, "--mode", "casc", "-t", seconds], model, limit)
    if "eprover" in options.peers and (path := program("eprover")):
        found["E"] = first_order([path, "--auto", "--silent", f"--cpu-limit={seconds}"], model, limit)
    return found


def summary(rows: dict[str, dict[str, Outcome]], limit: float, start: float) -> list[str]:
    lines = [f"{len(rows)} models, limit {limit:g} s. `python -c 'import clingo, lark'` takes {start:.3f} s.", ""]
    lines += [
        "| Tool | Answered | Total (s) | Median (s) | Peak (MB) | Median time against Elench's |",
        "|---|---|---|---|---|---|",
    ]

    def charged(outcome: Outcome) -> float:
        return outcome.seconds if outcome.answered else limit

    for tool in next(iter(rows.values())):
        own = [row[tool] for row in rows.values()]
        ratio = statistics.median(charged(row[tool]) / charged(row["Elench"]) for row in rows.values())
        times = [*map(charged, own)]
        cells = sum(each.answered for each in own), f"{sum(times):.1f}", f"{statistics.median(times):.2f}"
        lines.append(
            f"| {tool} | {' | '.join(map(str, cells))} | {max(each.megabytes for each in own):.0f} | {ratio:.2f} |"
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest", nargs="?", type=Path)
    parser.add_argument("--group")
    parser.add_argument("--only", choices=["attack", "secure"], help="count only the queries with this reference")
    parser.add_argument("--whole", action="store_true", help="Elench must also settle the queries with no reference")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the models whose paths have a match")
    parser.add_argument("--cores", type=int, help="confine each tool to so many")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one tool on one model")
    parser.add_argument("--backend", default="horn,asp,z3")
    parser.add_argument("--peers", default="proverif,vampire,eprover")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    options = parser.parse_args()
    rows: dict[str, dict[str, Outcome]] = {}
    starts = []
    if options.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    chosen = models(options.manifest, options.group, options.only, options.whole)
    for model in (each for each in chosen if re.search(options.match, str(each.path))):
        starts.append(measured([sys.executable, "-c", "import clingo, lark"], 60).seconds)
        row = rows[str(model.path)] = outcomes(model, options)
        cells = (
            f"{tool} {each.seconds:.2f} s {each.megabytes:.0f} MB{' (missed)' * (not each.answered)}"
            for tool, each in row.items()
        )
        print(f"{model.path.name}: {', '.join(cells)}", flush=True)
    table = "\n".join(summary(rows, options.limit, statistics.median(starts)))
    print(f"\n{table}")
    curves = {}
    for tool in next(iter(rows.values())):
        curves[tool] = list(enumerate(sorted(row[tool].seconds for row in rows.values() if row[tool].answered), 1))
    name = options.group or "examples"
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / f"{name}.md").write_text(f"{table}\n")
    plot(options.out / f"{name}.svg", [("Models answered", curves)])


if __name__ == "__main__":
    main()
