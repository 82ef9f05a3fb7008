"""An empty proof is no pass, and no other proof is called empty, whichever back end gave it."""

import json
import sys
import time
from types import ModuleType

import pytest

from elench import api
from elench.engine.analyses import verify as verification
from elench.engine.evidence.report.results import Options
from elench.engine.provers.interface import Proof
from elench.engine.runtime.portfolio import registry
from elench.engine.runtime.portfolio.registry import Backend
from elench.engine.runtime.stack import deeply
from tests.engine.analyses.defaults.cases import HEAD, B, command, reported
from tests.running import problem_of

THEORY = f"""{HEAD} free k: {B} [private]. event begin({B}). event end({B}). event leak. table rows({B}).
fun senc({B}, {B}): {B}. reduc forall m: {B}, x: {B}; sdec(senc(m, x), x) = m.
"""
AGREES = f"query x: {B}; event(end(x)) ==> event(begin(x))."
NEVER = "in(c, =h(k))"
RAISES = "event begin(a); event end(a)"
TWO_TESTS = f"in(c, x: {B}); let y = (let u = sdec(x, a) in event leak; let v = sdec(senc(u, a), a) in v) in 0"
EMPTY = {
    "a dead event": f"{AGREES} process {NEVER}; {RAISES}",
    "an event that is nowhere": f"{AGREES} process 0",
    "other arguments": f"query event(end(b)) ==> event(begin(b)). process {RAISES}",
    "arguments that fail": f"{AGREES} process event end(sdec(a, k))",
    "events that never meet": f"query x: {B}; event(end(x)) && event(begin(x)) ==> event(leak). "
    "process event begin(a); event end(b)",
    "a row": f"query x: {B}; table(rows(x)) ==> event(leak). process {NEVER}; insert rows(a)",
    "an unused secret": "query attacker(s). process out(c, a)",
    "a dead secret": f"query attacker(s). process {NEVER}; out(c, senc(s, k))",
    "through a macro": f"query attacker(s). let P(m: {B}) = let z = h(m) in {NEVER}; out(c, z). process P(s)",
    "a dead session key": f"query x: {B}; event(end(x)) && attacker(x). process {NEVER}; event end(k)",
    "a dead variable": f"query secret n. process {NEVER}; new n: {B}; 0",
    "a dead weak secret": f"weaksecret s. process {NEVER}; out(c, h(s))",
    "a dead strong secret": f"noninterf s. process {NEVER}; out(c, s)",
    "an event that a restriction forbids": f"restriction x: {B}; event(begin(x)) ==> false. {AGREES} process {RAISES}",
}
REAL = {
    "a live event": f"{AGREES} process in(c, =h(a)); {RAISES}",
    "an event in an else branch": f"{AGREES} process in(c, x: {B}); let y = sdec(x, k) in 0 else {RAISES}",
    "an else branch that two tests share": f"{AGREES} process {TWO_TESTS} else {RAISES}",
    "unreachability": f"query event(end(a)). process {NEVER}; {RAISES}",
    "unreachability of two events": f"query x: {B}; event(end(x)) && event(begin(x)). process {NEVER}; {RAISES}",
    "an unreachable row": f"query table(rows(s)). process {NEVER}; insert rows(s)",
    "a key that never leaks": f"query x: {B}; event(end(x)) && attacker(x) ==> event(leak). process event end(k)",
    "a secret that is sent": "query attacker(s). process in(c, =h(a)); out(c, senc(s, k))",
    "a secret that is tested": f"query attacker(s). process in(c, x: {B}); if x = s then out(c, senc(t, s))",
    "a proof by induction": f"query x: {B}; event(end(x)) ==> event(begin(x)) [induction]. process ! {RAISES}",
    "under a lemma": f"lemma x: {B}; event(end(x)) ==> x = a. {AGREES} process in(c, =a); {RAISES}",
    "under a secrecy assumption": f"not attacker(k). {AGREES} process out(c, h(k)); {NEVER}; {RAISES}",
}


@pytest.fixture
def vouched(monkeypatch):
    """A report in which the last query is proved by a back end that knows nothing of empty proofs."""

    def vouched(text, then=lambda: None, **settings):
        def search(job):
            yield Proof(job.queries[-1], {"kind": "test"}, ())
            then()

        module = ModuleType("voucher")
        module.search = search
        monkeypatch.setitem(sys.modules, "voucher", module)
        settings["backends"] = [Backend("voucher", "voucher")]
        return deeply(lambda: verification.verified(problem_of(THEORY + text), Options(timeout=600), **settings))

    monkeypatch.setattr(verification, "FOR_EMPTINESS", 600)
    return vouched


@pytest.mark.parametrize("name", [*EMPTY, *REAL])
def test_the_mark_is_the_same_whichever_back_end_proves(name, vouched):
    text = (EMPTY | REAL)[name]
    report = api.verify(api.loads(THEORY + text), backends=["horn"], timeout=600)
    assert (report.results[-1].verdict, report.results[-1].vacuous) == ("proved", name in EMPTY)
    assert report.proved == (name in REAL)
    other = vouched(text)
    assert [each.code for each in other.notices if each.code != "no-honest-run"] == ["vacuous"] * (name in EMPTY)


@pytest.mark.parametrize("name", ["a dead event", "a dead secret", "a key that never leaks", "unreachability"])
def test_a_finite_model_gets_the_same_mark(name):
    (result,) = api.verify(api.loads(THEORY + (EMPTY | REAL)[name]), backends=["z3"], timeout=600).results
    assert (result.verdict, result.vacuous) == ("proved", name in EMPTY)


def test_the_mark_does_not_wait_for_the_other_queries(vouched):
    heard = []
    text = f"query attacker(t). {EMPTY['a dead secret']}"
    is_marked = lambda: any(getattr(each, "code", "") == "vacuous" for each in heard)  # noqa: E731
    report = vouched(text, then=lambda: time.sleep(6000), listener=heard.append, cancelled=is_marked)
    assert report.interrupted and "never gets past line" in report.emptiness(report.results[1]).message


def test_the_mark_outlasts_a_search_that_has_had_enough(vouched):
    heard = []
    report = vouched(EMPTY["a dead secret"], listener=heard.append, enough=lambda: bool(heard))
    assert [each.code for each in report.notices] == ["vacuous"]


def test_a_proof_that_could_not_be_examined_says_so(vouched, monkeypatch):
    monkeypatch.setattr(registry, "_BUILT_IN", (Backend("missing", "no_such_module"),))
    assert [each.code for each in vouched(EMPTY["a dead secret"]).notices] == ["unexamined"]


def test_what_rests_on_a_restriction_says_so():
    (warning,) = api.verify(
        api.loads(THEORY + EMPTY["an event that a restriction forbids"]), backends=["horn"]
    ).warnings
    assert "restrictions allow" in warning.message


def test_the_verdict_line_the_summary_and_the_json_have_the_mark(tmp_path):
    (tmp_path / "m.pv").write_text(f"{THEORY} query attacker(t). {AGREES} process out(c, h(t))")
    done = command(tmp_path, "verify", "m.pv")
    assert done.returncode == 3 and "2 proved (1 vacuous)" in done.stdout
    assert "1  proved   attacker(t)" in done.stdout and "2  proved   (vacuous) event(end(x))" in done.stdout
    status, report = reported(tmp_path, "verify", "m.pv")
    assert (status, [each["vacuous"] for each in report["results"]]) == (3, [False, True])
    assert [each.vacuous for each in api.recheck(report)] == [False, True]
    compared = command(tmp_path, "crosscheck", "m.pv", "--backend", "horn")
    assert compared.returncode == 3 and "proved (vacuous)" in compared.stdout


@pytest.mark.parametrize(
    ("queries", "status"),
    [
        ("(* expect: vacuous *) query attacker(s); attacker(t).", 0),
        ("query attacker(s). (* expect: vacuous *)\nquery attacker(t). (* expect: vacuous *)\n", 0),
        ("(* expect: vacuous *) query attacker(s). query attacker(t).", 3),
        ("(* expect attacker(t): vacuous *) (* expect: vacuous *) query attacker(s). query attacker(t).", 0),
        ("(* expect: proved *) query attacker(s).", 3),
        ("(* expect: vacous *) query attacker(s).", 3),
    ],
)
def test_a_comment_excuses_the_empty_proof_of_its_own_query(tmp_path, queries, status):
    (tmp_path / "m.pv").write_text(f"{THEORY} {queries} process 0")
    done = command(tmp_path, "verify", "m.pv", "--json")
    assert done.returncode == status and all(each["vacuous"] for each in json.loads(done.stdout)["results"])
    assert api.verify(tmp_path / "m.pv").proved == (status == 0)


def test_privacy_is_empty_if_a_role_cannot_finish(tmp_path):
    reader = f"new n: {B}; out(c, n); in(c, x: {B}); if x = h((id, n)) then out(c, a)"
    text = f"{HEAD} process ! new id: {B}; ! (({reader}) | (in(c, y: {B}); new r: {B}; out(c, r)))"
    (tmp_path / "m.pi").write_text(text.replace("id", "key"))
    status, report = reported(tmp_path, "privacy", "m.pi", "--timeout", 600)
    assert (status, report["results"][-1]["verdict"], report["results"][-1]["vacuous"]) == (3, "proved", True)
    assert (
        "[RESULT: NO] unlinkability: vacuous" in command(tmp_path, "m.pi", "--ideal-no-check", program="ukano").stdout
    )
    (tmp_path / "m.pi").write_text("(* expect unlinkability: vacuous *)" + text.replace("id", "key"))
    assert command(tmp_path, "privacy", "m.pi", "--timeout", 600).returncode == 0
    assert command(tmp_path, "suite", "m.pi").returncode == 0
