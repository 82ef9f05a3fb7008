"""Files that commit 1df49c5 wrote, in `format-1/`, still mean what they meant then."""

import json
import shutil
from pathlib import Path

import pytest

from elench import api
from elench.engine.evidence.report.document import sealed
from tests.engine.analyses.defaults.cases import command
from tests.tui.app.driver import opened

SAVED = Path(__file__).parent / "format-1"


def last(name):
    checked = api.recheck(SAVED / name)
    assert all(each.confirmed for each in checked if each.verdict in ("attack", "proved"))
    return checked[-1]


def test_a_proof_of_a_weakened_xor_is_about_the_model_as_written(tmp_path):
    assert last("weak-xor.json").verdict == "proved"
    assert "has only some laws" in command(tmp_path, "recheck", SAVED / "weak-xor.json").stdout


@pytest.mark.parametrize(("name", "is_assumed"), [("unequal-sums.json", False), ("true-xor.json", True)])
def test_an_attack_is_explained_under_the_laws_that_it_was_found_with(name, is_assumed, tmp_path):
    done = command(tmp_path, "explain", SAVED / name)
    assert (last(name).verdict, done.returncode, "Assumed: xor" in done.stdout) == ("attack", 1, is_assumed)


@pytest.mark.parametrize(("name", "verdict"), [("failing-if.json", "proved"), ("failing-if-attack.json", "attack")])
def test_privacy_keeps_the_else_branch(name, verdict, tmp_path):
    assert (last(name).query.kind, last(name).verdict) == ("unlinkability", verdict)
    assert "the else branch is taken" in command(tmp_path, "recheck", SAVED / name).stdout


def test_a_failing_comparison_still_blocks():
    assert last("failing-comparison.json").verdict == "attack"


def test_an_empty_proof_is_marked_from_its_warning():
    assert last("empty.json").vacuous and not last("weak-xor.json").vacuous
    with opened(SAVED / "empty.json") as driver:
        assert "(vacuous)" in driver.selected


@pytest.mark.parametrize("name", ["lemma", "equivalence", "restricted", "finite-model"])
def test_the_kernel_checks_each_kind_of_proof(name):
    checked = last(f"{name}.json")
    assert checked.verdict == "proved" and "the kernel checked" in checked.note and not checked.vacuous


def test_an_empty_proof_that_had_no_warning_is_shown_as_empty():
    name = "unmarked-finite-model.json"
    assert "vacuous" not in (SAVED / name).read_text() and last(name).vacuous


@pytest.mark.parametrize("name", ["lemma.json", "failing-if.json"])
def test_what_a_proof_rested_on_cannot_be_taken_out(name):
    content = json.loads((SAVED / name).read_text())
    content["results"][-1]["evidence"]["rests_on"].pop()
    with pytest.raises(api.Refused, match="rests on"):
        api.recheck(sealed(content))


def test_a_suite_file_and_its_saved_run_still_serve(tmp_path):
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    now = command(tmp_path, "suite", "old.toml", "--baseline", "run.json", "-o", "now.json")
    assert now.returncode == 0 and json.loads((tmp_path / "now.json").read_text())["counts"] == {"pass": 3}
    assert command(tmp_path, "suite", "--compare", "run.json", "now.json").returncode == 0
