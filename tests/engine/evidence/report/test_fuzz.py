"""A damaged report is refused or shown, by every reader, and never meets a bug."""

import copy
import json
import subprocess
import sys
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elench.engine.analyses.explain import explained_report
from elench.engine.analyses.recheck import Refused, recheck
from elench.engine.evidence.report.document import sealed
from elench.engine.source import InputError, Notice, Source
from elench.tui.app.analysis.messages import Request
from elench.tui.app.analysis.saved import open_saved
from tests import ROOT
from tests.engine.evidence.report.test_reports import paths_in
from tests.engine.kernel.scripted import PRELUDE
from tests.fuzzing import seeded

HASH_LOCK = (ROOT / "examples" / "privacy" / "hash-lock.pi").read_text()
SECRETS = PRELUDE + "query attacker(s). query attacker(k). process out(c, h(s)); out(c, k)"
SAMPLES = {
    "matrix": (SECRETS, "crosscheck --backend horn,asp,z3 --sessions 1"),
    "finite model": (SECRETS, "verify --backend z3 --query 1"),
    "worlds apart": (PRELUDE + "process new n: bitstring; out(c, n); out(c, h((n, choice[a, b])))", "verify"),
    "worlds alike": (PRELUDE + "process out(c, senc(choice[a, b], k))", "verify"),
    "guessing": (PRELUDE + "weaksecret s. noninterf k. process out(c, h(s)); out(c, h(k))", "verify"),
    "privacy": (HASH_LOCK, "privacy"),
    "linking": (HASH_LOCK.replace("challenge, nonce, k", "k, k"), "privacy"),
}
VALUES = [None, True, -1, 0, 1, 2, 99, 10**30, 10**400, 0.5, float("inf"), float("nan"), "", "x", "\ud800", [], [0], {}]
VALUES += [[[]], [{}], "proved", "attack"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    reports = {}

    def saved(name):
        if name not in reports:
            model, (text, words) = tmp_path_factory.mktemp("models") / "model.pv", SAMPLES[name]
            model.write_text(text)
            command = [sys.executable, "-m", "elench.tui", *words.split(), model, "--json", "--timeout", "300"]
            reports[name] = subprocess.run(command, capture_output=True).stdout
        return json.loads(reports[name])

    return saved


def source_of(content):
    return Source("report.json", json.dumps(sealed(content)))


def is_accepted(content):
    """By `recheck`. The other readers begin with it, and may ask for more."""
    source, sent = source_of(content), []
    try:
        recheck(source)
    except (Refused, InputError):
        return False
    for read in explained_report, lambda source: open_saved(Request(source.name, text=source.text), sent.append):
        try:
            read(source)
        except InputError as error:
            assert source.name in error.message
    assert not [each for each in sent if isinstance(each, Notice) and each.code == "bug"]
    return True


@pytest.mark.parametrize("name", SAMPLES)
def test_no_damage_to_a_report_meets_a_bug(saved, name):
    whole = saved(name)
    assert is_accepted(whole)
    # One list of places for each shape of path, so that long tables do not crowd out the rest.
    places = {}
    for path in filter(None, paths_in(whole)):
        places.setdefault(tuple(key if isinstance(key, str) else 0 for key in path), []).append(path)

    @seeded(10 if "protocol" in whole else 40)
    @given(st.sampled_from(list(places.values())).flatmap(st.sampled_from), st.sampled_from([..., *VALUES]))
    def damage(path, value):
        content = copy.deepcopy(whole)
        holder = reduce(getitem, path[:-1], content)
        if value is ...:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
        is_accepted(content)

    damage()


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("worlds alike", ("results", 0, "evidence", "certificate", "approach", "inductive"), [0]),
        ("worlds apart", ("results", 0, "seconds"), 10**400),
    ],
    ids=["an approach that does not fit the query", "a time that is no float"],
)
def test_damage_that_once_met_a_bug_is_refused(saved, name, path, value):
    content = saved(name)
    reduce(getitem, path[:-1], content)[path[-1]] = value
    with pytest.raises(InputError):
        open_saved(Request("report.json", text=source_of(content).text), [].append)


@pytest.mark.parametrize("change", [{"clauses": 0}, {"packed": ""}, {"approach": {"queries": [0], "lemmas": []}}])
def test_damage_to_a_certificate_with_no_steps_is_refused(change):
    content = json.loads((ROOT / "tests/engine/analyses/defaults/format-1/equivalence.json").read_text())
    assert is_accepted(content)
    content["results"][0]["evidence"]["certificate"] |= change
    assert not is_accepted(content)


def cell_of(content, row, backend):
    return next(each for each in content["matrix"][row]["cells"] if each["backend"] == backend)


@pytest.mark.parametrize("backend", ["horn", "z3"])
def test_a_proof_in_the_matrix_is_checked(saved, backend):
    content = saved("matrix")
    certificate = cell_of(content, 0, backend)["evidence"]["certificate"]
    certificate |= {"solved": certificate["parts"]["query 0"]} if backend == "horn" else {"tables": []}
    with pytest.raises(Refused, match=f"query 1: the matrix's answer from {backend}"):
        recheck(source_of(content))


def test_an_attack_in_the_matrix_is_replayed(saved):
    content = saved("matrix")
    del cell_of(content, 1, "asp")["evidence"]["schedule"][0]
    with pytest.raises(Refused, match="query 2: the matrix's answer from asp"):
        recheck(source_of(content))


def test_the_matrix_cannot_hide_a_contradiction(saved):
    content = saved("matrix")
    cell_of(content, 1, "z3").update(cell_of(content, 0, "z3"))
    with pytest.raises(Refused, match="the matrix has 'proved' from z3"):
        recheck(source_of(content))


def test_a_proof_in_the_matrix_that_is_a_provers_word_is_named(saved):
    content = saved("matrix")
    cell = cell_of(content, 0, "z3")
    cell["evidence"] |= {"certificate": {"kind": "other"}, "rechecked": False}
    with pytest.raises(Refused, match="claims a proof by z3"):
        recheck(source_of(content))
    cell["backend"] = "vampire"
    assert "cannot check the proof by vampire" in recheck(source_of(content)).results[0].note


def test_each_built_in_proof_is_said_to_be_checked_by_the_kernel(saved):
    for name in "finite model", "worlds alike":
        assert "the kernel checked" in recheck(source_of(saved(name))).results[-1].note
