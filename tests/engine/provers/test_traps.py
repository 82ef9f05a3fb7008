"""Resolution proves no false query, and `recheck` confirms no saved proof of one.

The `.jsonl` reports in `saved/` were written by Elench at 1df49c5, one to a line, for models of `traps` that it proved.
`calculus-2.json` is a true proof of the next edition, and the others there are forged.
"""

import json
import zlib
from base64 import b64decode, b64encode
from itertools import islice
from pathlib import Path

import pytest

from elench.engine.analyses.recheck import Refused, recheck
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.prover import Approach, Prover
from elench.engine.provers.horn.variants import Variants
from elench.engine.source import Source
from elench.engine.terms.term import Undecided
from tests.engine.provers.cases import PRELUDE, SECRET
from tests.engine.provers.traps import REASONED, REPLAYED, STILL_PROVED
from tests.running import check, findings, problem_of, verdicts

FALSE = REPLAYED | REASONED
SAVED = Path(__file__).parent / "saved"
STEPS = 150


def is_proved(text, precise, picks=()):
    """By one saturation alone: the search would stop at an attack, before it came to the precise one."""
    problem = problem_of(PRELUDE + text)
    query = problem.model.queries[0]
    kind = Prover if isinstance(query.claim, Correspondence) else BiprocessProver
    approach = Approach((0,), inductive=(0,) * ("induction" in query.options), precise=precise, picks=picks)
    try:
        prover = kind(problem, Variants(problem.theory), approach)
        if len([*islice(prover.saturate(), 10 * STEPS)]) == 10 * STEPS:
            return False
        steps = [*islice(prover.asked(0).failures(), STEPS)]
    except Undecided:
        return False
    return len(steps) < STEPS and not any(steps)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("name", FALSE)
def test_no_saturation_proves_a_false_query(name, precise):
    assert not is_proved(FALSE[name], precise)


@pytest.mark.parametrize("name", REPLAYED)
def test_the_kernel_replays_an_attack_on_each(name):
    assert any(verdicts(backend, PRELUDE + REPLAYED[name], sessions=1) == ["attack"] for backend in ("asp", "horn"))


@pytest.mark.parametrize("name", STILL_PROVED)
def test_the_true_query_beside_it_is_proved_and_rechecked(name):
    assert is_proved(STILL_PROVED[name], precise=False)
    problem = problem_of(PRELUDE + STILL_PROVED[name])
    check(problem, 0, json.loads(json.dumps(findings("horn", problem)[0].certificate)))


@pytest.mark.parametrize(
    ("pattern", "is_true"), [("x: bitstring", True), ("choice[x: bitstring, y: bitstring]", False)]
)
def test_threads_are_paired_anew_only_without_diff_patterns(pattern, is_true):
    text = f"process in(c, {pattern}); (out(c, choice[a, b]) | out(c, choice[b, a]))"
    assert is_proved(text, precise=False, picks=(1,)) is is_true


def saved(name):
    return [pytest.param(line, id=str(at)) for at, line in enumerate((SAVED / name).read_text().splitlines(), 1)]


@pytest.mark.parametrize("report", saved("false-proofs.jsonl"))
def test_a_saved_proof_of_a_false_query_is_refused(report):
    with pytest.raises(Refused, match="query 1"):
        recheck(Source("report.json", report))


@pytest.mark.parametrize("report", saved("true-proofs.jsonl"))
def test_a_saved_proof_of_a_true_query_is_still_confirmed(report):
    assert [(each.verdict, each.confirmed) for each in recheck(Source("report.json", report)).results] == [
        ("proved", True)
    ]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("forged", "tells the two worlds apart"),
        ("forged-type", "malformed"),
        ("forged-test", "not saturated|not prove"),
    ],
)
def test_a_forged_clause_does_not_hide_the_real_ones(name, words):
    with pytest.raises(Refused, match=words):
        recheck(Source("report.json", (SAVED / f"{name}.json").read_text()))


def repacked(packed, change):
    body = json.loads(zlib.decompress(b64decode(packed)))
    change(body)
    return b64encode(zlib.compress(json.dumps(body).encode())).decode()


def test_a_stored_clause_cannot_stand_in_for_a_projection():
    """Stored as solved, a projection would never be applied to a tuple inside a sum."""
    report = json.loads((SAVED / "calculus-2.json").read_text())
    text, certificate = report["sources"][-1]["text"], report["results"][0]["evidence"]["certificate"]
    check(problem_of(text), 0, certificate)

    def solve(body):
        body["clauses"] = [[*clause[:3], None] for clause in body["clauses"]]

    certificate["packed"] = repacked(certificate["packed"], solve)
    with pytest.raises(Rejected, match=r"not saturated|do not prove"):
        check(problem_of(text.replace("out(c, senc(k, s))", "out(c, k)")), 0, certificate)


def test_the_steps_of_a_secure_model_do_not_serve_once_its_names_are_changed():
    secure, broken = (
        problem_of(f"{PRELUDE} {SECRET} out(c, xor((s, a), k)); {last}") for last in ("out(c, l)", "out(c, k)")
    )
    certificate = findings("horn", secure)[0].certificate

    def rename(body):
        for row in body["symbols"]:
            row.update({"name": "k"} if row.get("name") == "l" else {})

    certificate["solved"] = repacked(certificate["solved"], rename)
    certificate["parts"] = {name: repacked(part, rename) for name, part in certificate["parts"].items()}
    with pytest.raises(Rejected):
        check(broken, 0, certificate)


def test_a_query_with_more_facts_than_marks_is_left_open():
    premises = " && ".join(["event(goal)"] * 61)
    finding = findings("horn", problem_of(f"{PRELUDE} query {premises} ==> attacker(a). process event goal"))[0]
    assert "more than 60 facts" in finding.reason
