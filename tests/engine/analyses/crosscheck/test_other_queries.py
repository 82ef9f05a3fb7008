"""A query that only ProVerif can take."""

import json

import pytest

from elench import api
from tests.engine.provers.external.provers import command, model_path, replaying


def asking(folder, name):
    """The recorded model that compares a value with `new name`, and a ProVerif that answers it."""
    (folder / "m.pv").write_text(model_path(f"other-name-{name}").read_text())
    replaying(folder, "proverif", f"other-name-{name}.proverif")


@pytest.mark.parametrize("words", [["crosscheck"], ["verify", "--backend", "horn,asp,proverif"]])
def test_its_proof_is_proverifs_word(tmp_path, words):
    asking(tmp_path, "n")
    status, out, _ = command(tmp_path, *words, "m.pv", "--json")
    (result,) = json.loads(out)["results"]
    assert (status, result["verdict"], result["backend"]) == (0, "proved", "proverif")
    assert [(each.verdict, each.confirmed) for each in api.recheck(json.loads(out))] == [("proved", False)]
    assert "x <> new n" in command(tmp_path, *words, "m.pv")[1]


def test_an_attack_that_the_kernel_cannot_judge_is_unknown(tmp_path):
    asking(tmp_path, "k")
    status, out, _ = command(tmp_path, "crosscheck", "m.pv", "--json")
    reasons = json.loads(out)["results"][0]["evidence"]["reasons"]
    assert (status, [each["cause"] for each in reasons]) == (3, ["no-replay", "unsupported"])


def test_without_proverif_both_reasons_are_given(tmp_path):
    status, out, _ = command(tmp_path, "verify", model_path("other-name-n"), "--backend", "horn,proverif")
    assert status == 3 and "not supported yet: `new n`" in out and "proverif is not on PATH" in out
