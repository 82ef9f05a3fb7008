"""State in private channels is used with no axiom, and only where its conditions hold."""

import json

import pytest

from elench.engine.provers.clauses.cells import guarded
from elench.engine.provers.interface import Proof, Run
from tests import ROOT
from tests.engine.provers.stateful import BROKEN, COUNTER, LOCK, PRELUDE, SECURE
from tests.running import check, findings, problem_of, verdicts

WIRELESS = ROOT / "examples" / "wireless"


@pytest.mark.parametrize("name", SECURE)
def test_a_stateful_model_is_proved_and_its_certificate_holds(name):
    proof = findings("horn", problem_of(PRELUDE + SECURE[name]))[0]
    assert isinstance(proof, Proof) and proof.certificate["setting"]["cells"]
    theorem = check(problem_of(PRELUDE + SECURE[name]), 0, json.loads(json.dumps(proof.certificate)))
    assert not theorem.rests_on and not theorem.is_empty


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_variant_is_not_proved_and_its_attack_is_found(name):
    assert verdicts("horn", PRELUDE + BROKEN[name], seconds=3) != ["proved"]
    assert verdicts("asp", PRELUDE + BROKEN[name], sessions=3) == ["attack"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (COUNTER, "cell holds one value at a time, and it only grows."),
        (SECURE["a record"], "its field 1 never changes, and its field 2 only grows."),
        (SECURE["a record within a record"], "and field 2 of its field 2 only grows."),
        (SECURE["a flag"], "each flag holds one value at a time, and it changes only from unused."),
        (LOCK, "cell is held by one process at a time, which inserts the row of seen"),
    ],
)
def test_the_summary_says_what_was_used(text, words):
    _, used = findings("horn", problem_of(PRELUDE + text))[0].summary
    assert words in used


def test_a_channel_that_only_carries_messages_is_no_cell():
    text = PRELUDE + "query attacker(s). process out(cell, s) | in(cell, x: bitstring); out(c, h(x))"
    assert not guarded(problem_of(text))
    assert "cells" not in findings("horn", problem_of(text))[0].certificate["setting"]


def test_a_lemma_may_rest_on_a_cell():
    lemma = "lemma n: nat, i, j: time; event(Acc(n))@i && event(Acc(n))@j ==> i = j."
    assert verdicts("horn", PRELUDE + lemma + COUNTER) == ["proved", "proved"]


@pytest.mark.parametrize("converter", ["[data]", "[data, typeConverter]"])
def test_5g_aka_gets_injective_agreement_from_its_sequence_numbers(converter):
    found = findings("horn", problem_of((WIRELESS / "5g-aka.pv").read_text().replace("[data]", converter)))
    assert all(isinstance(found[at], Proof) for at in range(3)) and not found["warnings"]
    assert "each sqn_ue holds one value at a time" in found[0].summary[1]


def test_5g_aka_is_not_proved_if_a_stale_number_is_fresh():
    text = (WIRELESS / "5g-aka.pv").read_text().replace("sqn > last", "sqn >= last")
    assert verdicts("horn", text, seconds=8)[0] != "proved"


def test_a_replayed_challenge_links_a_5g_subscriber():
    assert isinstance(findings("horn", problem_of((WIRELESS / "5g-aka-linking.pv").read_text()))[0], Run)
