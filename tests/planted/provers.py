"""Each prover alone, in a process of its own, since a portfolio would hide a false proof behind a quick attack."""

import gc
import importlib
import resource
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import psutil

from elench.engine.kernel.replay import replay
from elench.engine.language.model.query import Correspondence
from elench.engine.provers.horn import equivalence
from elench.engine.provers.interface import GaveUp, Job, Proof, Run, Searched
from tests.planted.limits import isolated

# Imported once here, and not in each forked process.
_MODULES = {name: importlib.import_module(f"elench.engine.provers.{name}.search") for name in ("horn", "z3", "asp")}
PROVERS = ("blind", *_MODULES)
FAULTS = ("proved", "missed", "crash")
_BYTES = 4 << 30


@contextmanager
def blindfold():
    """No derivation replays, so `horn` goes on to each of its later attempts, as it would on a harder model."""
    search = _MODULES["horn"]
    with ExitStack() as stack:
        for owner, name, value in (
            (search._Proving, "_replayed", lambda self, prover, query, failure: GaveUp(query, "no-replay", "")),
            (search, "CANDIDATES", 1),
            (search, "STATELESS", 0),
            (equivalence.EquivalenceSearch, "_walk", lambda *_: iter(())),
            (equivalence.EquivalenceSearch, "_attacks", lambda *given: iter([GaveUp(given[3], "no-replay", "")])),
            (equivalence, "REFUTATIONS", 1),
        ):
            stack.enter_context(patch.object(owner, name, value))
        yield


def sessions_of(schedule):
    """An upper bound on the copies that the run takes of any one replication."""
    threads = {thread for action in schedule for thread in (action.thread, *action.partners)}
    return max((number for thread in threads for number in thread), default=0) or 1


def applies(prover, planted):
    claims = [planted.problem.model.queries[at].claim for at in planted.queries]
    if prover == "z3":
        return any(
            isinstance(each, Correspondence) and getattr(each.conclusion, "parts", None) == () for each in claims
        )
    return True


def _limits(searched, query):
    """Those that may hide the run. With one injective premise, a planted run has two occurrences share one event."""
    is_simple = sum(each.injective for each in query.claim.premises) == 1
    return [each for each in searched.limits if not (is_simple and each.startswith("injectivity"))]


def _words(prover, planted, seconds):
    gc.disable()
    most = psutil.Process().memory_info().data + _BYTES  # a fork starts with all that its parent holds
    resource.setrlimit(resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    problem, sessions = planted.problem, sessions_of(planted.schedule)
    job = Job(problem, planted.queries, sessions, time.monotonic() + 10 * seconds)
    with blindfold() if prover == "blind" else ExitStack():
        for finding in _MODULES.get(prover, _MODULES["horn"]).search(job):
            if isinstance(finding, Run):
                replay(problem, problem.model.queries[finding.query], finding.schedule)
                yield finding.query, "attack"
            elif isinstance(finding, Proof):
                yield finding.query, "proved"
            elif isinstance(finding, Searched):
                covers = finding.sessions >= sessions and not _limits(finding, problem.model.queries[finding.query])
                yield finding.query, "missed" if covers else "bounded"
            elif isinstance(finding, GaveUp) and finding.cause == "crash":
                raise AssertionError(finding.reason)
            elif isinstance(finding, GaveUp) and finding.cause != "diverges":
                yield finding.query, "unknown"
    yield None, "ended"


def _on_conditions(prover, planted, seconds):
    """The word on the first need that is not met. Frame opacity costs the most, so it comes last."""
    for options in reversed(planted.needs):
        answers, trace = verdicts(prover, planted._replace(queries=options, needs=()), 2 * seconds)
        if trace or "proved" not in answers.values():
            return "crash" if trace else next(iter(answers.values()), "unknown"), trace
    return "proved", ""


def verdicts(prover, planted, seconds):
    """The prover's last word on each violated query, and the trace of its crash, if any."""
    if planted.needs:
        word, trace = _on_conditions(prover, planted, seconds)
        return dict.fromkeys(planted.queries, word), trace
    last, trace = dict.fromkeys(planted.queries, "timeout"), ""
    for item in isolated(lambda: _words(prover, planted, seconds), seconds):
        if isinstance(item, ChildProcessError):
            last[planted.queries[0]], trace = "crash", str(item)
        elif item[0] is not None:
            last[item[0]] = item[1]
        elif prover == "asp":
            return last, trace
    # Until asp has ended, it may yet try wider bounds.
    return {at: "timeout" if word == "missed" else word for at, word in last.items()}, trace
