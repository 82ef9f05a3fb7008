"""Each engine finds the attacks, never attacks a secure model, and never proves a broken one."""

import json
import re

import clingo
import pytest

from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.asp.export import export
from elench.engine.provers.interface import GaveUp, Searched
from tests import ROOT
from tests.engine.provers.cases import AGREE, ATTACKED, PRELUDE, PROVED, SECRET, B
from tests.running import check, findings, problem_of, verdicts

# Those on exponents need a library, and their own suite runs them.
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*/*.pv") if path.parent.name != "exponents")
BROKEN_EXAMPLES = [each for each in EXAMPLES if re.search(r"expect: attack \*\)\s*query", each.read_text())]


@pytest.mark.parametrize("backend", ["asp", "horn"])
@pytest.mark.parametrize("name", ATTACKED)
def test_an_attack_is_found_and_replayed(name, backend):
    assert verdicts(backend, PRELUDE + ATTACKED[name]) == ["attack"]


@pytest.mark.parametrize("name", PROVED)
def test_a_secure_model_is_proved_and_its_certificate_holds(name):
    problem = problem_of(PRELUDE + PROVED[name])
    check(problem_of(PRELUDE + PROVED[name]), 0, json.loads(json.dumps(findings("horn", problem)[0].certificate)))


@pytest.mark.parametrize("name", PROVED)
def test_a_search_that_finds_nothing_gives_its_bounds(name):
    assert isinstance(findings("asp", problem_of(PRELUDE + PROVED[name]))[0], Searched)


def test_the_bound_on_sessions_is_kept():
    text = PRELUDE + ATTACKED["an oracle used twice"]
    assert [verdicts("asp", text, sessions=count) for count in (1, 2)] == [["bounded"], ["attack"]]


def test_a_barrier_opens_after_the_earlier_ones():
    assert verdicts("asp", f"{PRELUDE} {SECRET} (sync 2; out(c, s)) | (in(c, =a); sync 1)") == ["attack"]


def test_the_attack_is_a_shortest_one():
    text = f"{PRELUDE} {SECRET} (out(c, a); out(c, b); out(c, k); out(c, senc(s, k))) | out(c, s)"
    assert [action.kind for action in findings("asp", problem_of(text))[0].schedule] == ["send", "deduce"]


@pytest.mark.parametrize(("text", "satisfiable"), [(ATTACKED["three sums"], True), (PROVED["a one-time pad"], False)])
def test_plain_clingo_solves_the_export(text, satisfiable):
    control = clingo.Control(["--warn=none"])
    control.add("base", [], export(problem_of(PRELUDE + text), (0,), None))
    control.ground([("base", [])])
    assert control.solve().satisfiable is satisfiable


def test_a_certificate_proves_no_other_model():
    certificate = findings("horn", problem_of(PRELUDE + PROVED["encryption"]))[0].certificate
    with pytest.raises(Rejected):
        check(problem_of(PRELUDE + PROVED["encryption"].replace("h(k)", "k")), 0, certificate)


def test_a_lemma_is_proved_by_induction_and_listed():
    text = f"""{PRELUDE} event count(nat).
        lemma n: nat; event(count(n + 1)) ==> event(count(n)) [induction].
        {SECRET} out(d, 0) | !in(d, n: nat); event count(n); out(d, n + 1); out(c, senc(s, k))"""
    found = findings("horn", problem_of(text))
    assert verdicts("horn", text) == ["proved", "proved"]
    check(problem_of(text), 1, found[1].certificate)


def test_a_false_lemma_is_not_leant_on():
    text = f"""{PRELUDE} lemma x: {B}; event(begin(x)) ==> x = a.
        {SECRET} in(c, x: {B}); event begin(x); if x = b then out(c, s)"""
    assert verdicts("horn", text) == ["attack", "attack"]


def test_a_false_secrecy_assumption_is_not_leant_on():
    assert verdicts("horn", f"{PRELUDE} not attacker(k). {SECRET} out(c, senc(s, k)); out(c, k)") == ["attack"]


def test_a_proof_lists_the_axiom_that_it_rests_on():
    text = PRELUDE + PROVED["a restriction"].replace("restriction", "axiom")
    assert [each.split()[0] for each in findings("horn", problem_of(text))[0].rests_on] == ["axiom"]


def test_a_derivation_that_is_no_run_is_shown():
    text = f"{PRELUDE} {SECRET} insert t(a, k); get t(=a, y) in 0 else out(c, s)"
    finding = findings("horn", problem_of(text))[0]
    assert isinstance(finding, GaveUp) and finding.cause == "no-replay" and finding.details


def test_an_empty_proof_says_where_the_honest_run_blocks():
    text = f"""{PRELUDE} {AGREE} (event begin(a); out(c, senc((a, a, b), k)))
        | in(c, x: {B}); let (y: {B}, z: {B}) = sdec(x, k) in event end(y)"""
    (warning,) = findings("horn", problem_of(text))["warnings"]
    assert warning.code == "vacuous" and "2 fields" in warning.message and "3" in warning.message
    assert "sdec(x, k)" in warning.position.source.line(warning.position.line)


def test_a_secret_that_is_never_used_is_an_empty_proof():
    assert [each.code for each in findings("horn", problem_of(f"{PRELUDE} {SECRET} 0"))["warnings"]] == ["vacuous"]


@pytest.mark.parametrize("path", BROKEN_EXAMPLES, ids=lambda path: path.stem)
def test_clingo_finds_the_attack_on_each_broken_example(path):
    text = path.read_text()
    expected = re.findall(r"expect: (\w+)", text)
    found = verdicts("asp", text, sessions=2 if set(expected) == {"attack"} else 1)
    assert [word == "attack" for word in found] == [word == "attack" for word in expected]
