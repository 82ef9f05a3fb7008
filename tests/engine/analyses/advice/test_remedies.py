"""Hints are tried against a loop, and only what was seen to help is offered."""

import json
import shutil
import subprocess

import pytest

from elench.engine.analyses.advice import advice, edits
from elench.engine.analyses.advice.remedies import Remedies
from elench.engine.analyses.recheck import recheck
from elench.engine.analyses.verify import verified
from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.results import Options, Reason
from elench.engine.evidence.text.advice import advice_sentences, needs_time
from elench.engine.language.syntax.load import load, read_source
from elench.engine.runtime.stack import deeply_alone
from elench.engine.source import Source
from elench.tui.console import Console
from elench.tui.text.report import report_lines
from tests.engine.analyses.advice.models import NEEDS_A_HINT, NEEDS_A_LEMMA, READ_TWICE, SECRET
from tests.running import problem_of, verdicts

PEELING = "nounif x1: bitstring, x2: bitstring; attacker(senc((f( *x1), *x2), new k))."


def tried(text, **guesses):
    """The trials of some guesses, to their end."""
    loop = {"places": [], "rounds": [], "hints": [], "wider": [], "inputs": [], "denials": []} | guesses
    remedies = Remedies(problem_of(text), 0, lambda news: None)

    def run():
        remedies.suggest(0, Reason("horn", "diverges", "", loop=loop))
        while remedies.is_active:
            remedies.attend(0.05)

    try:
        deeply_alone(run)
    finally:
        remedies.close()
    return remedies


def test_a_hint_that_ends_a_loop_gives_a_proof_of_the_model_as_written(monkeypatch):
    monkeypatch.setattr(advice, "LONGEST_WAIT", 0)
    heard = []
    options = Options(("horn",), timeout=600)
    report = deeply_alone(lambda: verified(problem_of(NEEDS_A_HINT), options, witness=heard.append))
    (result,) = report.results
    looping = next(each.answer for each in heard if each.answer.reasons[0].loop)
    assert "loops through line 4" in looping.reasons[0].text and not needs_time(looping)
    assert looping.reasons[0].details[1] == "round 2: attacker(senc((x1, f(f(x1))), k))"
    assert result.answer.verdict == "proved" and result.change.as_written and not report.interrupted
    assert PEELING in advice_sentences(result)[0] and f"+{PEELING}" in report_lines(report, 80, True)
    assert [each.answer.verdict for each in report.opinions] == ["proved"]
    (checked,) = recheck(Source("report.json", json.dumps(document(report))), Source("m.pv", NEEDS_A_HINT)).results
    assert checked.confirmed


def test_a_proof_with_an_added_lemma_is_offered_and_is_no_verdict():
    remedies = tried(NEEDS_A_LEMMA, hints=[PEELING])
    change = remedies.changes[0]
    assert change.verdict == "proved" and "+lemma " in change.diff and "axiom" not in change.diff
    assert change.vacuous and not remedies.answers


def test_a_false_lemma_and_an_ill_typed_hint_are_not_offered():
    remedies = tried(READ_TWICE, denials=["x: bitstring; mess(d, x)"], hints=["nounif attacker(senc(a, a))."])
    assert not remedies.changes and not remedies.answers
    assert [each.split()[0] for each in remedies.tried(0)] == ["`lemma"]


def test_a_proof_with_one_precise_input_is_made_again_for_the_model_as_written():
    text = SECRET + "process new k: key; out(c, senc(senc(s, k), k));\nin(c, x: bitstring); out(c, sdec(x, k))"
    remedies = tried(text, inputs=[{"file": "model.pv", "line": 3, "column": 1}])
    assert "+in(c, x: bitstring) [precise]; out" in remedies.changes[0].diff
    assert remedies.answers[0].proof.rechecked


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
@pytest.mark.parametrize(
    "stored",
    [
        NEEDS_A_HINT.encode(),
        NEEDS_A_HINT.replace("\n", "\r\n").encode("utf-8-sig"),
        NEEDS_A_HINT.replace("\n", " ").encode("utf-8-sig"),
        NEEDS_A_HINT.replace("\nprocess", " (* \xe9\x1b *)\r\nprocess").rstrip().encode("latin-1"),
    ],
    ids=["plain", "windows", "one line", "latin-1"],
)
def test_patch_accepts_the_diff_as_it_is_printed(tmp_path, stored, capfdbinary, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    (path := tmp_path / "a model.pv").write_bytes(stored)
    source = read_source(path)
    Console().show(edits.diff(source, edits.declaring(source, [PEELING])).split("\n")[:-1])
    subprocess.run(["patch", "-s", "--fuzz=0", path], input=capfdbinary.readouterr().out, check=True)
    added = path.read_bytes().replace(PEELING.encode(), b"@")
    assert stored in (added.replace(each, b"") for each in (b"@\r\n", b"@\n", b"@ "))
    assert len(load(path).selection_hints) == 1


def test_each_kind_of_edit_gives_a_model_that_means_the_same():
    text = (
        SECRET + "nounif x: bitstring;\n  table(t( *x)).\nprocess insert t(a); get t(x) suchthat (x = a) in out(c, s)"
    )
    model = problem_of(text).model
    source, place = model.sources[-1], {"file": "model.pv", "line": 4, "column": 22}
    edit = edits.without(source, model.selection_hints[0].position).beside(edits.precise(source, [place]))
    edited = edits.applied(text, edit.beside(edits.inductive(source, model.queries[0].position)))
    assert "nounif" not in edited and "(x = a) [precise] in" in edited and "attacker(s) [induction]." in edited
    assert verdicts("horn", edited) == ["attack"]
