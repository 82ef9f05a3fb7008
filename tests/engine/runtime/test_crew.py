"""A back end's helpers, and the tasks that the Horn prover lends them."""

import os
import signal
import time

import psutil
import pytest

from elench.engine.evidence.report.results import Options
from elench.engine.provers.horn import agenda, search
from elench.engine.provers.horn.agenda import Agenda
from elench.engine.provers.horn.wording import listed
from elench.engine.provers.interface import GaveUp
from elench.engine.runtime.memory import limited
from elench.engine.runtime.portfolio import crew
from elench.engine.runtime.portfolio.runner import Activity, verify
from tests.engine.provers.cases import PRELUDE, SIGNER, B
from tests.running import problem_of

TWO = problem_of(f"{PRELUDE} query attacker(s); attacker(k). process 0")


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(crew, "cores", lambda: 2)
    monkeypatch.setattr(agenda, "ALONE", 0.0)
    monkeypatch.setattr(agenda, "LASTING", 0.05)


def workers(monkeypatch, in_helper=lambda: None, timeout=30):
    """For each of two slow tasks, whether a helper finished it."""

    def slow(job):
        tasks, lead = Agenda(job), os.getpid()

        def steps(query):
            for _ in range(30):
                time.sleep(0.01)
                if os.getpid() != lead:
                    in_helper()
                yield None
            yield GaveUp(query, "no-model", str(os.getpid() != lead))

        for query in job.queries:
            tasks.spawn(steps(query), (query,))
        return tasks.findings()

    monkeypatch.setattr(search, "search", slow)
    report = verify(TWO, Options(("horn",), timeout))
    assert not report.crashes
    return [each.answer.reasons[0].text for each in report.results]


def test_a_task_is_lent_to_a_spare_core(monkeypatch):
    assert workers(monkeypatch) == ["False", "True"]


def test_a_task_comes_back_from_a_helper_that_dies(monkeypatch):
    assert workers(monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL)) == ["False", "False"]


def test_searches_side_by_side_have_no_core_to_spare(monkeypatch):
    with crew.side_by_side(2):
        assert workers(monkeypatch) == ["False", "False"]


def test_no_helper_starts_without_the_memory_for_it(monkeypatch):
    with limited(3 * psutil.Process().memory_info().rss):
        assert workers(monkeypatch) == ["False", "False"]


def test_a_helper_ends_with_the_search(monkeypatch, tmp_path):
    def hang():
        (tmp_path / "helper").write_text(str(os.getpid()))
        time.sleep(600)

    workers(monkeypatch, hang, timeout=3)
    helper, deadline = int((tmp_path / "helper").read_text()), time.monotonic() + 30
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if psutil.Process(helper).status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(helper)


def test_a_helpers_proofs_and_attacks_are_checked_and_reported(monkeypatch):
    monkeypatch.setattr(agenda, "SLICE", 0.0)
    monkeypatch.setattr(agenda, "LASTING", 1e-3)
    queries = f"query x: {B}; attacker(s); attacker(l); attacker(k); event(end(x)) ==> event(begin(x))."
    problem = problem_of(f"{PRELUDE} {queries} process out(c, l) | {SIGNER} | !in(c, x: {B}); event end(sdec(x, k))")
    results = verify(problem, Options(("horn",), 60)).results
    assert [each.answer.verdict for each in results] == ["proved", "attack", "proved", "proved"]
    assert all(each.answer.proof.rechecked for each in results if each.answer.verdict == "proved")


def test_progress_names_the_queries_of_each_search(monkeypatch):
    monkeypatch.setattr(agenda, "TELLING", 0.05)
    heard = []
    monkeypatch.setattr(search.Prover, "saturate", lambda self: iter(lambda: None, 0))
    verify(TWO, Options(("horn",), 30), heard.append, cancelled=lambda: bool(heard))
    assert heard[0] == Activity("horn", "#1-2 0 clauses, 0 waiting")


def test_runs_of_queries_are_joined():
    assert listed([1, 2, 3, 5, 7, 8]) == "#1-3,5,7-8"
