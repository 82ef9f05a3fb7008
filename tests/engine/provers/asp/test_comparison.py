"""The bounded search parts two worlds that differ, and calls a bound searched only if every run was matched."""

import clingo
import pytest

from elench import api
from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.asp import answer, comparison, enumeration
from elench.engine.provers.asp.export import export
from elench.engine.source import InputError
from tests.engine.provers.asp.comparisons import MATCHED, PARTED, new
from tests.engine.provers.cases import PRELUDE, B
from tests.engine.provers.horn.test_equivalence import ALIKE, APART, STRICTER
from tests.running import findings, problem_of, verdicts

TAGS = f"""free c: channel. fun h({B}): {B}.
let Tag(key: {B}) = {new("r")} out(c, r); in(c, x: {B}); out(c, ANSWER).
let Reader(key: {B}) = in(c, r: {B}); {new("x")} out(c, x); in(c, y: {B}).
process ! new key: {B}; ! (Tag(key) | Reader(key))"""


@pytest.mark.parametrize("text", [*PARTED.values(), *APART.values()], ids=[*PARTED, *APART])
def test_worlds_that_differ_are_parted(text):
    assert verdicts("asp", PRELUDE + text) == ["attack"]


@pytest.mark.parametrize("name", MATCHED)
def test_worlds_that_are_alike_are_searched_to_the_bound(name):
    found = findings("asp", problem_of(PRELUDE + MATCHED[name]), sessions=1)[0]
    assert found.sessions == 1 and found.limits[0].startswith("one run for each test")


@pytest.mark.parametrize("name", [*ALIKE, *STRICTER])
def test_only_a_barrier_keeps_a_small_equivalence_from_its_bound(name):
    text = (ALIKE | STRICTER)[name]
    assert verdicts("asp", PRELUDE + text, sessions=1)[0] in ("bounded", *["unknown"] * ("sync" in text))


def test_an_attack_on_two_sessions_is_beyond_a_bound_of_one():
    text = PRELUDE + PARTED["a crafted challenge"]
    assert [verdicts("asp", text, sessions=count) for count in (1, 2)] == [["bounded"], ["attack"]]


def test_a_run_that_the_kernel_cannot_judge_leaves_the_bound_unsearched(monkeypatch):
    monkeypatch.setattr(comparison, "distinguishing", lambda *given: [Rejected("too many ways")])
    found = findings("asp", problem_of(PRELUDE + MATCHED["a one-time pad"]))[0]
    assert (found.cause, found.details) == ("no-replay", ("too many ways",))


def test_the_tests_are_taken_one_at_a_time_once_the_solver_stalls(monkeypatch):
    listed = enumeration.Enumeration._listed

    def stalling(self, judge, assumed, until):
        if not assumed:
            raise enumeration._Stalled
        return listed(self, judge, assumed, until)

    monkeypatch.setattr(enumeration.Enumeration, "_listed", stalling)
    texts = PARTED["a guess after a forgery"], MATCHED["a one-time pad"]
    assert [verdicts("asp", PRELUDE + each, sessions=1) for each in texts] == [["attack"], ["bounded"]]


def test_a_run_with_too_many_ways_to_follow_is_judged_again(monkeypatch):
    monkeypatch.setattr(enumeration.Candidate.__new__, "__defaults__", (1,))
    assert verdicts("asp", PRELUDE + PARTED["a crafted challenge"]) == ["attack"]


def test_a_particular_solution_of_a_sum_would_hide_a_difference(monkeypatch):
    text = f"""{PRELUDE} process in(c, (x: {B}, y: {B}));
        out(c, (h(xor(x, k)), h(xor(y, l)), choice[h(xor(y, l)), h(xor(x, l))]))"""
    assert verdicts("asp", text) == ["attack"]
    monkeypatch.setattr(answer, "freedoms", lambda *given: [])
    assert verdicts("asp", text) == ["bounded"]


def test_an_input_too_many_is_seen():
    takes = f"in(c, x: {B}); in(c, y: {B})"
    assert verdicts("asp", f"{PRELUDE} equivalence (({takes}) | ({takes})) (({takes}) | in(c, z: {B}))") == ["attack"]


def test_a_restriction_on_two_runs_is_unsupported_and_spares_the_other_queries():
    text = f"""{PRELUDE} restriction x: {B}; event(begin(x)) ==> x = a. noninterf s. weaksecret s.
        process in(c, x: {B}); event begin(x); if x = b then out(c, h(s))"""
    found = findings("asp", problem_of(text))
    assert found[0].cause == "unsupported" and found[1].sessions == 1


def test_a_proof_of_equivalence_gets_a_second_opinion(monkeypatch):
    monkeypatch.setattr("elench.engine.runtime.portfolio.runner.SECOND_OPINION", 120)
    (result,) = api.verify(api.loads(PRELUDE + ALIKE["a hash and a name"]), backends=["horn", "asp"]).results
    assert result.verdict == "proved" and result.searched >= 1


@pytest.mark.parametrize(
    ("message", "verdict"), [("h(xor(xor(x, r), key))", "attack"), ("xor(key, h((x, r, key)))", "bounded")]
)
def test_unlinkability_is_searched_too(message, verdict, tmp_path):
    (tmp_path / "tags.pi").write_text(TAGS.replace("ANSWER", message))
    report = api.privacy(tmp_path / "tags.pi", backends=["asp"], sessions=2 if verdict == "attack" else 1)
    assert report.results[-1].verdict == verdict


@pytest.mark.parametrize(("side", "passes"), [(0, True), (1, False)])
def test_plain_clingo_finds_the_test_in_the_one_world_that_passes_it(side, passes):
    text = f"{PRELUDE} process out(c, xor(k, l)); in(c, x: {B}); out(c, (h(xor(x, k)), h(choice[l, s])))"
    control = clingo.Control(["--warn=none", "--opt-mode=ignore", "--const", f"side={side}"])
    control.add("base", [], export(problem_of(text), (0,), 1) + ":- not tried(equals(_, _)).")
    control.ground([("base", [])])
    assert control.solve().satisfiable is passes


def test_two_comparisons_are_exported_one_at_a_time():
    with pytest.raises(InputError, match="its own program"):
        export(problem_of(f"{PRELUDE} weaksecret s. weaksecret k. process 0"), (0, 1), None)
