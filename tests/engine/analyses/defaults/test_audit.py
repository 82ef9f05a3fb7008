"""The kernel checks every built-in proof, and `recheck` computes what it rests on and whether it is empty."""

import subprocess
import sys

import pytest

from elench import api
from elench.engine.analyses import audit
from elench.engine.evidence.report.document import sealed
from tests.engine.analyses.defaults.cases import FAILING_IF, B
from tests.engine.analyses.defaults.test_empty_proofs import AGREES, EMPTY, RAISES, REAL, THEORY

PRIVATE = FAILING_IF.replace("out(c, err)", "0")
REFUSING = """
import sys
from elench.engine.kernel.proofs import finite, saturation
from elench.engine.kernel.schedule import Rejected
from elench.tui.cli import main

def refuses(*arguments):
    raise Rejected("it is wrong")

saturation.Check.theorem = finite.check_structure = refuses
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def untimed(monkeypatch):
    monkeypatch.setattr(audit, "LEAST_SECONDS", 600)


def report_on(text, backend="horn"):
    return api.verify(api.loads(THEORY + text), backends=[backend], timeout=600).to_json()


def unmarked(content):
    """As a forger would leave it, with no sign that a proof is empty."""
    for result in content["results"]:
        result["vacuous"] = False
        certificate = result["evidence"].get("certificate", {})
        certificate |= {"empty": None} if "empty" in certificate else {}
    return sealed(content | {"warnings": []})


@pytest.mark.parametrize("name", EMPTY)
def test_the_mark_of_an_empty_proof_cannot_be_taken_out(name):
    content = report_on(EMPTY[name])
    assert api.recheck(content)[-1].vacuous
    with pytest.raises(api.Refused, match="does not mark the proof as vacuous"):
        api.recheck(unmarked(content))


@pytest.mark.parametrize("name", ["a dead event", "a dead secret"])
@pytest.mark.parametrize("backend", ["horn", "z3"])
@pytest.mark.parametrize("gone", ["field", "warning", "both"])
def test_neither_half_of_the_mark_can_be_left_out(name, backend, gone):
    content = report_on(EMPTY[name], backend)
    if gone != "warning":
        del content["results"][0]["vacuous"]
    with pytest.raises(api.Refused, match="does not mark"):
        api.recheck(sealed(content if gone == "field" else content | {"warnings": []}))


@pytest.mark.parametrize("name", REAL)
def test_no_other_proof_is_found_empty(name):
    content = report_on(REAL[name])
    assert all(each["evidence"]["rechecked"] for each in content["results"])
    assert not api.recheck(content)[-1].vacuous


def test_a_report_may_call_a_proof_empty_or_leave_that_open():
    warning, *_ = report_on(EMPTY["a dead secret"])["warnings"]
    content = report_on(REAL["a live event"])
    content["results"][0]["vacuous"] = True
    assert api.recheck(sealed(content | {"warnings": [warning]}))[0].vacuous
    content = unmarked(report_on(EMPTY["a dead secret"]))
    assert api.recheck(sealed(content | {"warnings": [warning | {"code": "unexamined"}]}))[0].vacuous


@pytest.mark.parametrize("kind", ["axiom", "restriction", "lemma"])
def test_what_a_proof_rests_on_cannot_be_taken_out(kind):
    content = report_on(f"{kind} x: {B}; event(end(x)) ==> x = a. {AGREES} process {RAISES}")
    assert content["results"][-1]["evidence"]["rests_on"].pop().startswith(kind)
    with pytest.raises(api.Refused, match=f"rests on this: {kind}"):
        api.recheck(sealed(content))


def test_a_conclusion_is_checked_and_keeps_its_assumption_about_a_failing_if():
    content = api.privacy(api.loads(FAILING_IF), failing_if="else", timeout=600).to_json()
    evidence = content["results"][-1]["evidence"]
    assert evidence["certificate"]["kind"] == "conditions" and evidence["rechecked"]
    assert api.recheck(content)[-1].confirmed
    evidence["rests_on"] = []
    with pytest.raises(api.Refused, match="takes its else branch"):
        api.recheck(sealed(content))


def test_the_warning_that_a_role_never_finishes_cannot_be_taken_out():
    content = api.privacy(api.loads(PRIVATE.replace("senc(n, r, k)", "senc(n, r, r)")), timeout=600).to_json()
    assert api.recheck(content)[-1].vacuous
    with pytest.raises(api.Refused, match="Reader never finishes"):
        api.recheck(unmarked(content))


@pytest.mark.parametrize(
    "words",
    [
        ["verify", "m.pv", "--backend", "horn"],
        ["verify", "m.pv", "--backend", "z3"],
        ["crosscheck", "m.pv", "--backend", "horn"],
        ["privacy", "m.pi", "--backend", "horn", "--timeout", "5"],
    ],
    ids=" ".join,
)
def test_a_proof_that_the_kernel_refuses_is_a_bug_in_every_command(words, tmp_path):
    (tmp_path / "m.pv").write_text(THEORY + REAL["a secret that is sent"])
    (tmp_path / "m.pi").write_text(PRIVATE)
    done = subprocess.run([sys.executable, "-c", REFUSING, *words], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 70 and "the kernel refused: it is wrong" in done.stderr
