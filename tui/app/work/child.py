"""A job's process. The first request is the job, and any later one cancels it, unless the job can `converse`."""

from __future__ import annotations

import importlib
import os

from elench.engine.runtime.failures import failure_of
from elench.engine.runtime.link import Parent, serve_spawned
from elench.engine.runtime.stack import deeply_alone

_NICENESS = 5  # the keys come before the solvers


def _work(interface: Parent) -> None:
    module, request = interface.request()

    def job() -> None:
        if hasattr(loaded := importlib.import_module(module), "converse"):
            loaded.converse(request, interface)  # its replies answer keys, so it keeps its priority
        else:
            os.nice(_NICENESS)
            loaded.run(request, interface.send, interface.has_request)

    try:
        deeply_alone(job)
    except Exception as error:
        interface.send(failure_of(error))


if __name__ == "__main__":
    serve_spawned(_work)
