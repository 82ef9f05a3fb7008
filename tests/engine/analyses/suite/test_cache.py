"""The cache: what it is keyed on, what it refuses, and how it carries a run over an interruption."""

import json
import signal
from pathlib import Path

import pytest

from elench.engine.analyses.suite import tools
from elench.engine.analyses.suite.cases import Case
from elench.engine.analyses.suite.store import LastRun, Store
from tests.engine.analyses.suite.support import (
    GOOD,
    ended,
    examined,
    held,
    is_alive,
    model,
    outcomes,
    stand_ins,
    started,
    suite,
    until,
)


def run(**plan):
    (result,) = examined("m.pv", cache="cache", **plan)
    assert result.outcome == "pass"
    return result


def test_the_key_has_the_model_the_libraries_the_options_and_the_versions(monkeypatch):
    model()
    assert [run().cached, run().cached] == [False, True]
    model(GOOD + "\n")
    assert not run().cached and not run(overrides={"sessions": 2}).cached
    for text, is_cached in ("type a.", False), ("type a.", True), ("type b.", False):
        Path("lib.pvl").write_text(text)
        assert run(overrides={"libraries": ("lib.pvl",)}).cached == is_cached
    monkeypatch.setitem(tools.built_in(), "clingo", "0")
    tools.versions.cache_clear()
    assert not run().cached
    tools.versions.cache_clear()


def forged(change):
    """As only the holder of the secret could."""
    (entry,) = Path("cache").rglob("*.report")
    report = json.loads(entry.read_bytes().partition(b"\n")[2])
    change(*report["results"])
    Store("cache").put(entry.stem, json.dumps(report))


def test_an_entry_that_is_altered_torn_or_a_strangers_is_set_aside(monkeypatch):
    model()
    run()
    (entry,) = Path("cache").rglob("*.report")
    for damage in (
        lambda content: content.replace(b'"verdict": "attack"', b'"verdict": "proved"'),
        lambda content: content[:200],
    ):
        entry.write_bytes(damage(entry.read_bytes()))
        assert "set aside" in run().warnings[0][1] and run().cached
    monkeypatch.setenv("ELENCH_CACHE_SECRET", "another")
    assert [run().cached, run().cached] == [False, True]


def test_a_cached_attack_is_replayed_and_a_cached_proof_is_checked():
    model()
    run()
    forged(lambda attack, proof: attack["evidence"]["schedule"].pop(0))
    assert "the evidence for attacker(s) does not hold" in run().warnings[0][1]
    forged(lambda attack, proof: proof["evidence"]["certificate"].update(parts={}))
    assert "the evidence for attacker(t) does not hold" in run().warnings[0][1]
    assert run().cached


def test_on_request_a_cached_proof_is_examined_again_for_being_empty():
    model("(* expect: vacuous *) query attacker(s).\n", process="process in(c, =t); out(c, s)")
    run()
    (entry,) = Path("cache").rglob("*.report")
    report = json.loads(entry.read_bytes().partition(b"\n")[2]) | {"warnings": []}
    report["results"][0]["vacuous"] = False
    report["results"][0]["evidence"]["certificate"]["empty"] = None
    Store("cache").put(entry.stem, json.dumps(report))
    assert "does not mark the proof as vacuous" in run(recheck=True).warnings[0][1]
    assert run(recheck=True).cached


def test_a_cache_that_cannot_be_written_costs_only_a_warning():
    model()
    Path("cache").touch()
    assert "cannot write to the cache" in run().warnings[0][1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_its_solver_and_the_next_resumes(number, monkeypatch):
    stand_ins(monkeypatch)
    model(name="a.pv")
    model(f"(* held *){GOOD}", "b.pv")
    Path("hold").touch()
    running = started(".", "-j1", "--json", backend="held")
    solver = held()
    running.send_signal(number)
    status, out, _ = ended(running)
    until(lambda: not is_alive(solver))
    if number == signal.SIGINT:
        assert status == 3 and [each[2] for each in outcomes(out)] == ["pass", "pass", "interrupted"]
    Path("hold").unlink()
    status, out, _ = suite(".", "--json", backend="held")
    assert status == 0 and [each["cached"] for each in json.loads(out)["cases"]] == [True, False]


def test_runs_may_share_a_cache_at_once_and_failures_are_rerun_alone():
    for number in range(4):
        model(
            f"(* {number} *){GOOD}",
            f"{number}.pv",
            "process out(c, (s, t))" if number == 2 else "process out(c, (s, h(t)))",
        )
    first, second = (outcomes(ended(each)[1]) for each in [started(".", "--json", "-j1") for _ in range(2)])
    report = json.loads(suite(".", "--json", "--failed")[1])
    assert first == second and not report["warnings"]
    assert [(each["name"], each["outcome"], each["cached"]) for each in report["cases"]] == [("2.pv", "changed", True)]


def test_a_damaged_memory_of_the_last_run_is_forgotten():
    store, case = Store("cache"), Case("m.pv", "m.pv")
    store.remember(case, LastRun(True, ("attacker(s)",)))
    assert store.recall(case) == (True, ("attacker(s)",))
    (saved,) = store.folder.iterdir()
    saved.write_bytes(saved.read_bytes().replace(b"true", b"false"))
    assert store.recall(case) is None


def test_a_damaged_secret_is_replaced(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").absolute()))
    model()
    run()
    Path("state/elench/cache-secret").write_bytes(b"torn")
    assert [run().cached, run().cached] == [False, True]
