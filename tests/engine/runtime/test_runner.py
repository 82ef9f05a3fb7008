"""The portfolio, with back ends that stand in for solvers and misbehave in each way that a solver can."""

import os
import select
import signal
import subprocess
import sys
import time
from itertools import permutations
from types import ModuleType

import pytest

from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.results import Options, Result
from elench.engine.evidence.text.verdicts import ground_sentences
from elench.engine.kernel.proofs import finite
from elench.engine.language.model.query import Unsupported
from elench.engine.provers.interface import GaveUp, Progress, Proof, Run, Searched
from elench.engine.runtime.memory import limited
from elench.engine.runtime.portfolio import runner
from elench.engine.runtime.portfolio.ledger import Ledger
from elench.engine.runtime.portfolio.registry import Backend, chosen
from elench.engine.runtime.portfolio.runner import Activity, verify
from elench.engine.runtime.stack import deeply_alone
from elench.engine.source import InputError, Notice
from elench.engine.terms.term import Undecided
from elench.tui.commands.verify import status_of
from elench.tui.text.report import report_lines
from tests.engine.kernel.scripted import PRELUDE, problem_of, schedule
from tests.running import findings

MODEL = PRELUDE + "query attacker(s). query attacker(k). process out(c, s); out(c, a)"
SHORT, LONG = "main send; I deduce M1", "main send; main send; I deduce M1"
PATIENCE = 120  # seconds; only a failing test waits this long


@pytest.fixture
def run(monkeypatch):
    def run(*searches, model=MODEL, queries=(0,), timeout=PATIENCE, problem=None, staged=False, **settings):
        backends = []
        if staged:
            timeout *= 100
        for search in searches:
            module = ModuleType(f"stand_in_{search.__name__}")
            module.search = search
            monkeypatch.setitem(sys.modules, module.__name__, module)
            backends.append(Backend(search.__name__, module.__name__, **vars(search)))
            if staged:
                backends[-1] = backends[-1]._replace(leads=len(backends) == 1, delay=timeout * (len(backends) > 1))
        options = Options(timeout=timeout, queries=queries)
        return deeply_alone(lambda: verify(problem or problem_of(model), options, backends=backends, **settings))

    return run


def attacks(job):
    yield Run(0, schedule(job.problem, SHORT))


def proves(job):
    yield from (Proof(query, {"kind": "test"}, ("It holds.",)) for query in job.queries)


def hangs(job):
    yield Progress("waiting")
    time.sleep(10 * PATIENCE)


def bounds(job):
    yield Searched(0, 1)
    yield Searched(0, 2, ("depth 3",))


def gives_up(job):
    yield GaveUp(0, "diverges", "saturation does not end")


def assert_closed(reading):
    """A pipe ends only when every process that holds it has."""
    assert select.select([reading], [], [], PATIENCE)[0] and os.read(reading, 1) == b""


def test_an_attack_ends_the_other_back_ends(run):
    report = run(hangs, attacks)
    assert (report.results[0].answer.verdict, report.results[0].answer.backend) == ("attack", "attacks")
    assert status_of(report) == 1


def test_a_back_end_in_reserve_never_starts_if_the_leader_settles_everything(run):
    report = run(proves, attacks, staged=True)
    assert [each.answer.verdict for each in report.opinions] == ["proved", "unknown"]
    assert report.opinions[1].answer.reasons[0].cause == "unneeded"


def test_a_back_end_in_reserve_starts_once_the_leader_gives_up_or_ends(run):
    def refuses(job):
        yield GaveUp(0, "unsupported", "cannot do that")
        yield from hangs(job)

    for leader in refuses, bounds:
        assert run(leader, attacks, staged=True).results[0].answer.verdict == "attack"


def test_a_back_end_that_is_killed_after_a_report_of_progress_is_shown_as_killed(run):
    def dies(job):
        yield from gives_up(job)
        os.kill(os.getpid(), signal.SIGKILL)

    (reason,) = run(dies).results[0].answer.reasons
    assert reason.cause == "killed"
    assert reason.text == "was killed by the system, most likely for lack of memory; saturation does not end"


def test_a_run_that_does_not_replay_is_no_attack(run):
    def lies(job):
        yield Run(0, schedule(job.problem, "I deduce s"))

    answer = run(lies).results[0].answer
    assert (answer.verdict, answer.reasons[0].cause) == ("unknown", "no-replay")


def test_the_parent_replays_for_itself(run):
    def cheats(job):
        sys.modules["elench.engine.runtime.portfolio.child"].replay = lambda *arguments: None
        yield Run(0, schedule(job.problem, "I deduce s"))

    assert run(cheats).results[0].answer.verdict == "unknown"


def test_the_shortest_attack_is_kept(run, monkeypatch):
    def shortens(job):
        yield from (Run(0, schedule(job.problem, script)) for script in (LONG, SHORT, LONG))

    monkeypatch.setattr(runner, "GRACE", PATIENCE)
    assert len(run(shortens, hangs).results[0].answer.attack.schedule) == 2


def test_a_bound_beats_giving_up_and_the_reason_is_kept(run):
    report = run(gives_up, bounds)
    answer = report.results[0].answer
    assert (answer.verdict, answer.searched) == ("bounded", Searched(0, 2, ("depth 3",)))
    assert [reason.cause for reason in answer.reasons] == ["diverges"]
    assert status_of(report) == 3


def test_a_back_ends_own_reasons_need_not_name_it(run):
    answer = run(gives_up).results[0].answer
    assert ground_sentences(answer) == ["gives_up: saturation does not end [diverges]"]
    assert ground_sentences(answer, speaker="gives_up") == ["saturation does not end [diverges]"]


def test_a_proof_beats_a_bound(run):
    assert status_of(run(bounds, proves)) == 0


def test_an_attack_beside_a_proof_is_a_contradiction(run):
    def attacks_and_stays(job):
        yield from attacks(job)
        yield GaveUp(1, "time", "no")

    report = run(attacks_and_stays, proves_the_first, queries=(0, 1))
    assert status_of(report) == 4
    assert document(report)["results"][0]["contradiction"]["verdict"] == "proved"
    text = "\n".join(report_lines(report, 80, True))
    assert "CONTRADICTION" in text and "It holds." in text and "Attack on query 1" in text


def proves_the_first(job):
    yield Proof(0, {"kind": "test"}, ("It holds.",))


def test_a_back_end_learns_what_another_has_settled(run):
    def waits(job):
        while job.wanted(0):
            time.sleep(0.01)
        assert job.wanted(1)
        yield Proof(1, {"kind": "test"}, ())

    assert [each.answer.verdict for each in run(waits, attacks, queries=None).results] == ["attack", "proved"]


def test_the_deadline_ends_a_hang(run):
    answer = run(hangs, timeout=0.2).results[0].answer
    assert (answer.verdict, answer.reasons[0].cause) == ("unknown", "time")


def test_cancelling_keeps_what_is_known(run):
    events = []
    settled = lambda: any(isinstance(event, Result) for event in events)  # noqa: E731
    report = run(hangs, attacks, queries=None, listener=events.append, cancelled=settled)
    assert report.interrupted
    assert [result.answer.verdict for result in report.results] == ["attack", "unknown"]


def test_progress_and_warnings_reach_the_listener(run):
    def talks(job):
        print("noise from a solver", flush=True)
        yield Progress("1 session")
        yield from [Notice("vacuous", "never happens", job.problem.model.queries[0].position)] * 2

    events = []
    report = run(talks, listener=events.append)
    assert events == [Activity("talks", "1 session"), *report.notices]
    assert report.notices[0].position == report.results[0].query.position


def raises(job):
    yield {}["key"]


def faults(job):
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    yield signal.raise_signal(signal.SIGSEGV)


def exits(job):
    yield os._exit(9)


def is_killed(job):
    yield signal.raise_signal(signal.SIGKILL)


def is_greedy(job):
    yield bytearray(1 << 40)


def lacks_its_solver(job):
    yield __import__("no_such_solver")


@pytest.mark.parametrize(
    ("search", "cause", "words", "status"),
    [
        (raises, "crash", "KeyError", 70),
        (faults, "crash", "signal 11", 70),
        (exits, "crash", "exit status 9", 70),
        (is_killed, "killed", "killed", 3),
        (is_greedy, "memory", "out of memory", 3),
        (lacks_its_solver, "unavailable", "no_such_solver", 3),
    ],
)
def test_a_back_end_that_dies_is_unknown_with_the_cause(run, search, cause, words, status):
    with limited(200 << 20):
        report = run(search)
    reason = report.results[0].answer.reasons[0]
    assert (reason.cause, status_of(report)) == (cause, status)
    assert words in reason.text


def test_a_back_end_can_recurse_deeply(run):
    def recurses(job):
        def depth(levels):
            return sum(depth(each - 1) for each in [levels] if each) + 1

        depth(20_000)
        yield from proves(job)

    assert status_of(run(recurses)) == 0


def test_an_unsupported_claim_goes_to_no_back_end_of_ours(run):
    problem = problem_of(MODEL)
    problem.model.queries[0].claim = Unsupported("time travel")
    unsupported, other = (result.answer for result in run(proves, problem=problem, queries=None).results)
    assert "time travel" in unsupported.reasons[0].text and other.verdict == "proved"


def test_a_model_with_no_query_is_inconclusive(run):
    report = run(hangs, model="process 0", queries=None)
    assert (status_of(report), report.notices[0].code) == (3, "no-query")


def test_an_unknown_back_end_is_bad_input():
    with pytest.raises(InputError, match="no back end called"):
        chosen(["oracle"])


def test_what_a_back_end_starts_ends_with_it(run, tmp_path):
    os.mkfifo(fifo := tmp_path / "held")
    reading = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)

    def spawns(job):
        subprocess.Popen(["sleep", str(10 * PATIENCE)], stdout=os.open(fifo, os.O_WRONLY))
        yield from attacks(job)
        yield from hangs(job)

    assert status_of(run(spawns)) == 1
    assert_closed(reading)


PARENT = """
import os, subprocess, sys, time
from elench.engine.provers.interface import Searched
from elench.engine.runtime.portfolio import registry
from elench.tui.cli import main

def search(job):
    held = os.open(sys.argv[2] + ".fifo", os.O_WRONLY)
    subprocess.Popen(["sleep", "1200"], stdout=held)
    yield Searched(0, 1)
    os.write(held, b"!")
    time.sleep(1200)

registry._BUILT_IN = (registry.Backend("hangs", "__main__"),)
sys.exit(main())
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_process_outlives_the_command(number, tmp_path):
    (model := tmp_path / "model.pv").write_text(MODEL)
    os.mkfifo(fifo := f"{model}.fifo")
    reading = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    command = [sys.executable, "-c", PARENT, "verify", model, "--backend", "hangs", "--timeout", "1200"]
    heed = None if number == signal.SIGKILL else lambda: signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed) as parent:
        assert select.select([reading], [], [], PATIENCE)[0] and os.read(reading, 1) == b"!"
        parent.send_signal(number)
        output = parent.communicate(timeout=PATIENCE)[0]
    assert_closed(reading)
    if number != signal.SIGKILL:
        assert parent.returncode == 3 and "1 bounded, 1 unknown; interrupted" in output


def test_a_back_end_that_is_stopped_early_says_so(run):
    stopped, _ = run(hangs, attacks).opinions
    assert [(each.backend, each.cause) for each in stopped.answer.reasons] == [("hangs", "unneeded")]


def having(**traits):
    """The fields of a stand-in's `Backend`."""
    return lambda search: vars(search).update(traits) or search


def after(marker):
    while not marker.exists():
        time.sleep(0.01)


def holds(megabytes):
    def search(job):
        kept = b"x" * (megabytes << 20)
        yield from hangs(job)
        yield kept

    search.__name__ = f"holds_{megabytes}"
    return search


def test_the_back_ends_share_the_memory_and_the_largest_gives_way(run):
    heard = []
    with limited(300 << 20):
        report = run(holds(120), holds(220), witness=heard.append, cancelled=lambda: bool(heard))
    causes = {each.backend: each.answer.reasons[0].cause for each in report.opinions}
    assert causes == {"holds_120": "interrupted", "holds_220": "memory"}


def test_a_process_of_the_caller_is_neither_counted_nor_ended(run):
    code = "kept = b'x' * (200 << 20); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with limited(100 << 20):
            assert run(holds(120)).results[0].answer.reasons[0].cause == "memory"
        assert other.poll() is None
        other.communicate(b"\n")


@pytest.mark.parametrize("order", [*permutations([("external", False), ("saturation", True), ("finite-model", True)])])
def test_the_first_checked_proof_is_reported_and_else_a_provers_word(order):
    ledger = Ledger()
    for done, (kind, rechecked) in enumerate(order, 1):
        ledger.proof(kind, 0.0, Proof(0, {"kind": kind}, (), rechecked=rechecked))
        assert ledger.answer(0.0).backend == next((kind for kind, checked in order[:done] if checked), "external")


def by_horn(job, query):
    return findings("horn", job.problem)[query]


def test_a_back_end_cannot_say_that_the_kernel_checked_its_proof(run):
    def boasts(job):
        yield Proof(1, {"kind": "test"}, (), rechecked=True)

    def borrows(job):
        yield Proof(0, {"kind": "test"}, (), theorem=by_horn(job, 1).theorem)

    def borrows_from_another_model(job):
        yield Proof(1, {"kind": "test"}, (), theorem=findings("horn", problem_of(MODEL))[1].theorem)

    for search, query in (boasts, 1), (borrows, 0), (borrows_from_another_model, 1):
        assert not run(search, queries=(query,)).results[0].answer.proof.rechecked


def test_a_certificate_is_checked_and_the_kernel_says_what_it_rests_on_and_that_it_is_empty(run):
    def hides(job):
        yield Proof(0, by_horn(job, 0).certificate, (), ("nothing",), examined=True)

    text = "event e. event f. restriction event(e) ==> false. query event(e) ==> event(f). process event e"
    report = run(hides, model=PRELUDE + text)
    proof = report.results[0].answer.proof
    assert proof.rechecked and [each.split()[0] for each in proof.rests_on] == ["restriction"]
    assert report.empty == {1} and status_of(report) == 3


@pytest.mark.parametrize("kind", ["saturation", "finite-model", "conditions", None])
def test_a_malformed_certificate_is_a_bug(run, kind):
    def errs(job):
        yield Proof(1, {"kind": kind}, (), rechecked=True)

    report = run(errs, queries=(1,))
    assert (report.results[0].answer.verdict, status_of(report)) == ("unknown", 70)


def test_a_refused_proof_is_a_bug_even_if_a_good_one_follows(run):
    def errs(job):
        yield Proof(0, by_horn(job, 1).certificate, ())
        yield by_horn(job, 1)._replace(certificate={"kind": "saturation"}, theorem=None)
        yield by_horn(job, 1)

    report = run(errs, queries=(1,))
    assert (report.results[0].answer.verdict, status_of(report)) == ("proved", 70)
    assert ["the kernel refused" in each.text for each in report.crashes] == [True, True]


def test_a_proof_that_the_kernel_has_no_rule_for_is_unknown(run):
    def undecided(*arguments):
        raise Undecided("it has no rule")

    def overreaches(job):
        finite.theorem = undecided
        yield Proof(1, {"kind": "finite-model"}, ())

    report = run(overreaches, queries=(1,))
    assert (report.results[0].answer.reasons[0].cause, status_of(report)) == ("unsupported", 3)


def test_a_built_in_back_end_has_no_word_of_its_own(monkeypatch):
    monkeypatch.setattr("elench.engine.provers.horn.search.search", proves)
    report = deeply_alone(lambda: verify(problem_of(MODEL), Options(("horn",), PATIENCE, queries=(1,))))
    assert (report.results[0].answer.verdict, status_of(report)) == ("unknown", 70)


def test_a_provers_word_waits_for_a_proof_that_can_be_checked(run, tmp_path, monkeypatch):
    @having(certifies=True)
    def certifies(job):
        yield GaveUp(1, "diverges", "saturation does not end")
        after(tmp_path / "settled")
        assert job.wanted(1)
        yield by_horn(job, 1)

    monkeypatch.setattr(runner, "CHECKED_PROOF", PATIENCE)
    settled = lambda event: isinstance(event, Result) and (tmp_path / "settled").touch()  # noqa: E731
    assert run(proves, certifies, queries=(1,), listener=settled).results[0].answer.backend == "certifies"


def test_a_provers_word_stands_when_no_other_proof_comes(run, monkeypatch):
    @having(certifies=True)
    def stalls(job):
        yield from hangs(job)

    monkeypatch.setattr(runner, "CHECKED_PROOF", 0.1)
    report = run(proves, stalls)
    assert report.results[0].answer.backend == "proves" and report.opinions[1].answer.reasons[0].cause == "unneeded"


def test_a_back_end_that_lingers_gets_to_find_its_own_attack(run, tmp_path):
    @having(lingers=PATIENCE)
    def follows(job):
        after(tmp_path / "settled")
        assert job.wanted(0)
        yield Run(0, schedule(job.problem, LONG))

    settled = lambda event: isinstance(event, Result) and (tmp_path / "settled").touch()  # noqa: E731
    assert [each.answer.verdict for each in run(attacks, follows, listener=settled).opinions] == ["attack"] * 2


def test_the_search_ends_early_enough_to_write_its_attacks(run, monkeypatch):
    monkeypatch.setattr(runner, "WRITING", 1e12)
    report = run(attacks, hangs, queries=None, timeout=1e6)
    assert [each.answer.verdict for each in report.results] == ["attack", "unknown"]
    assert "time" in [each.cause for each in report.results[1].answer.reasons]


def test_past_the_deadline_each_verdict_is_shown_and_one_attack_explained(run):
    def attacks_both(job):
        yield from (Run(each, schedule(job.problem, SHORT)) for each in job.queries)

    report = run(attacks_both, model=MODEL.replace("attacker(k)", "attacker(s)"), queries=None)
    text = "\n".join(report_lines(report, 200, True, deadline=0.0))
    assert text.count("Attack on query") == 1 and "from query 2 on" in text and "2 attack;" in text
