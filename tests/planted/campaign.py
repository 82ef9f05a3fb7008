"""Give each prover many models with a planted attack, and print each failure once it is shrunk.

    ./run python -m tests.planted.campaign --first 0 --count 20000

A failure is a proof of a query that the planted run violates, a bounded search that covers the run and misses it, or a
crash. `blind` is horn with no replay, so that it goes on to its later attempts. Unlinkability and anonymity
count as proved when all the conditions that they need are.
"""

import argparse
import gc
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.planted import exponents, pads
from tests.planted.algebra import library
from tests.planted.coverage import Coverage, features_of
from tests.planted.generator import Discarded, planted
from tests.planted.limits import PATIENCE, isolated, within
from tests.planted.provers import FAULTS, PROVERS, applies, verdicts
from tests.planted.shrink import shrunk
from tests.planted.swarm import CHOICES

EVERY = {"blind": 1, "horn": 8, "z3": 16, "asp": 32}  # each takes the seeds that this number divides
APART = {"pads": pads, "exponents": exponents}  # features with a generator of their own
_BATCH = 100  # models for one process, whose tables of terms only grow


class Failure(NamedTuple):
    seed: int
    prover: str
    verdict: str
    text: str

    def __str__(self):
        return f"(* seed {self.seed}: {self.prover} {self.verdict} *)\n{self.text}"


class Trial(NamedTuple):
    """`words` are for the tally."""

    words: list
    features: tuple = ()
    failures: tuple = ()


def trial(seed, provers, seconds, shrinks=True, wanted=()):
    try:
        with within(PATIENCE):
            apart = [APART[each] for each in wanted if each in APART]
            subject = apart[0].planted(seed) if apart else planted(seed, wanted)
    except (Discarded, TimeoutError):
        return Trial(["discarded"])
    words, failures = ["confirmed"], []
    for prover in (each for each in provers if applies(each, subject)):
        answers = verdicts(prover, subject, seconds)[0].values()
        words += [f"{prover} {each}" for each in answers]
        for fault in (each for each in FAULTS if each in answers):
            if not any(each.verdict == fault for each in failures):
                failures.append(_failure(seed, prover, fault, subject, seconds, shrinks))
    return Trial(words, features_of(subject.text), tuple(failures))


def _failure(seed, prover, fault, subject, seconds, shrinks):
    if shrinks and subject.draft:
        subject = shrunk(subject, lambda each: fault in verdicts(prover, each, seconds)[0].values())
    answers, trace = verdicts(prover, subject, 4 * seconds)
    notes = [subject.problem.model.queries[at].text for at, word in answers.items() if word == fault] + [trace]
    return Failure(seed, prover, fault, subject.text + "".join(f"(* {each} *)\n" for each in notes if each))


def trials(seeds, every, seconds, shrinks=True, wanted=()):
    library(False), library(True)
    gc.freeze()  # or a collection in each forked process would copy every page
    for start in range(0, len(seeds), _BATCH):

        def batch(part=seeds[start : start + _BATCH]):
            for seed in part:
                provers = [each for each in every if every[each] and seed % every[each] == 0]
                yield trial(seed, provers, seconds, shrinks, wanted)

        for each in isolated(batch):
            if isinstance(each, ChildProcessError):
                raise each
            yield each


def _options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=0.12, help="of processor time, for one prover on one model")
    for prover in PROVERS:
        parser.add_argument(
            f"--{prover}", type=int, default=EVERY[prover], metavar="N", help="on every Nth; 0 is never"
        )
    parser.add_argument(
        "--with",
        dest="wanted",
        nargs="+",
        default=(),
        choices=(*CHOICES, *APART),
        metavar="FEATURE",
        help="in each model; see swarm.py. For pads and exponents, see the files of those names",
    )
    parser.add_argument("--whole", action="store_true", help="do not shrink")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each failure there too")
    parser.add_argument("--missing", action="store_true", help="list the pairs of features that no model had")
    return parser.parse_args()


def main():
    options, started = _options(), time.monotonic()
    every = {prover: getattr(options, prover) for prover in PROVERS}
    tally, coverage = Counter(), Coverage()
    seeds = range(options.first, options.first + options.count)
    for each in trials(seeds, every, options.seconds, not options.whole, options.wanted):
        tally.update(["models", *each.words, *["failures"] * len(each.failures)])
        coverage.add(each.features)
        for failure in each.failures:
            print(failure, flush=True)
            if options.save:
                options.save.mkdir(parents=True, exist_ok=True)
                (options.save / f"{failure.seed}-{failure.prover}-{failure.verdict}.pv").write_text(str(failure))
        if tally["models"] % 1000 == 0 or tally["models"] == options.count:
            print(f"{time.monotonic() - started:.0f} s: {dict(sorted(tally.items()))}\n{coverage}", flush=True)
    for pair in coverage.missing() if options.missing else ():
        print(" with ".join(pair))
    return 1 if tally["failures"] else 0


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)
    sys.exit(main())
