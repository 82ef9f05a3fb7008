"""A process that has the engine loaded, and forks once for each call.

Terms are never freed, so a fresh fork keeps the thousandth model as cheap as the first, and a crash costs one case.
"""

from __future__ import annotations

import importlib
import resource
import time
from contextlib import closing, suppress

from elench.engine.analyses.suite.loading import described
from elench.engine.analyses.suite.pool import Call, Failure, death
from elench.engine.language.syntax.load import load_sources
from elench.engine.processes import OUT_OF_MEMORY, Ending
from elench.engine.runtime.failures import failure_of
from elench.engine.runtime.link import Parent, serve_spawned
from elench.engine.runtime.portfolio.crew import side_by_side
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.runtime.stack import deeply_alone
from elench.engine.runtime.supervisor import Supervisor
from elench.engine.source import Source


def _serve(owner: Parent) -> None:
    _load("elench.engine.analyses.suite.examination")
    load_sources(Source("", "process 0"))  # builds the parser
    has_searched = False
    while call := owner.request():
        if has_searched:  # until then everything may come from the cache, which needs no solver
            _load(*(each.module for each in chosen()))
        result, has_searched = _in_a_fork(call)
        owner.send(result)


def _load(*modules: str) -> None:
    for name in modules:
        with suppress(ImportError):  # the back end will say what it lacks
            importlib.import_module(name)


def _in_a_fork(call: Call) -> tuple[object, bool]:
    """The call's result, and whether it started back ends."""

    def work(server: Parent) -> None:
        with side_by_side(call.among):
            result = deeply_alone(lambda: _result(call))
        server.send((result, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0))

    deadline = time.monotonic() + call.limit
    with closing(Supervisor[str]()) as supervisor:
        supervisor.start(call.function, work)
        while (left := deadline - time.monotonic()) > 0:
            for _, message in supervisor.heard(left):
                return (death(message), False) if isinstance(message, Ending) else message
    return Failure("timeout", f"timed out after {call.limit:g} s"), False


def _result(call: Call) -> object:
    try:
        return getattr(importlib.import_module(call.module), call.function)(call.argument)
    except MemoryError:
        return death(OUT_OF_MEMORY)
    except Exception as error:
        is_bug = failure_of(error).code == "bug"
        return Failure("crash" if is_bug else "error", described(error), is_bug)


if __name__ == "__main__":
    serve_spawned(_serve)
