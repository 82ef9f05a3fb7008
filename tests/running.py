"""Run one back end in this process, and let the kernel judge what it finds."""

import gc
import importlib
import time

import pytest

from elench.engine.compilation import why_interpreted
from elench.engine.kernel.replay import replay
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load_sources, read_libraries
from elench.engine.provers.certificates import Certificates
from elench.engine.provers.interface import GaveUp, Job, Proof, Run, Searched
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.source import Notice, Source

needs_source = pytest.mark.skipif(not why_interpreted(), reason="it alters compiled code: set ELENCH_INTERPRETED=1")

WORDS = {Run: "attack", Proof: "proved", Searched: "bounded", GaveUp: "unknown"}


def problem_of(text):
    return prepare(load_sources(Source("model.pv", text), []))


def group_problem(text):
    """A model that is read with `--lib prime-group`."""
    return prepare(load_sources(Source("model.pv", text), read_libraries(["prime-group"])))


def check(problem, query, certificate):
    """The kernel's theorem for a certificate of any kind and edition."""
    theorem = Certificates(problem).theorem(query, certificate)
    assert theorem
    return theorem


def findings(backend, problem, sessions=2, seconds=120):
    """The last word on each query, by its index, and the warnings under the key `warnings`."""
    module = importlib.import_module(chosen([backend])[0].module)
    queries = problem.model.queries
    job = Job(problem, tuple(range(len(queries))), sessions, time.monotonic() + seconds)
    last = {"warnings": []}
    try:
        for finding in module.search(job):
            if isinstance(finding, Run):
                replay(problem, queries[finding.query], finding.schedule)
            if isinstance(finding, Notice):
                last["warnings"].append(finding)
            elif type(finding) in WORDS:
                last[finding.query] = finding
            if job.remaining() < 0:
                break
    finally:
        gc.enable()
    return last


def verdicts(backend, text, **limits):
    problem = problem_of(text)
    last = findings(backend, problem, **limits)
    return [WORDS.get(type(last.get(at)), "unknown") for at in range(len(problem.model.queries))]
