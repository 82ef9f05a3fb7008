"""`elench simulate`, as a user runs it."""

import json

from tests import ROOT
from tests.engine.provers.external.provers import command

TYPO = ROOT / "examples/tutorial/typo.pv"


def test_a_block_has_status_3_and_both_lines(tmp_path):
    status, out, _ = command(tmp_path, "simulate", TYPO, "--json")
    block = json.loads(out)["block"]
    assert status == 3 and (block["role"], block["line"]) == ("Reader", 27)
    assert [(each["term"], each["line"]) for each in block["difference"]] == [
        ("rotate(id, g)", 26),
        ("rotate(g, id)", 35),
    ]


def test_a_run_that_finishes_has_status_0_and_is_exported_as_an_attack_is(tmp_path):
    (tmp_path / "mended.pv").write_text(TYPO.read_text().replace("rotate(g, id)", "rotate(id, g)"))
    for form, opening in ("svg", "<svg"), ("latex", r"\documentclass"), ("dot", "digraph"):
        assert command(tmp_path, "simulate", "mended.pv", "--to", form, "-o", form)[0] == 0
        assert (tmp_path / form).read_text().startswith(opening) and "Tag" in (tmp_path / form).read_text()
