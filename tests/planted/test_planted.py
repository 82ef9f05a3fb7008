"""A seeded sample of the campaign, and checks of the campaign itself."""

import os
import re
from contextlib import suppress
from functools import cache

import pytest

from elench.engine.analyses.privacy import encoding
from elench.engine.kernel.replay import replay
from elench.engine.language.model.query import Correspondence
from elench.engine.provers.horn import prover
from elench.engine.provers.horn.certificate import Certifier
from elench.engine.provers.interface import Proof
from tests.planted import exponents, pads
from tests.planted.axioms import truths
from tests.planted.campaign import trial
from tests.planted.confirm import REFUSALS, confirmed
from tests.planted.coverage import FEATURES, POSSIBLE, Coverage, features_of
from tests.planted.draft import Statement
from tests.planted.generator import Discarded, planted
from tests.planted.library import WEAKENED
from tests.planted.limits import isolated
from tests.planted.provers import verdicts
from tests.planted.swarm import LEAKS, RARITIES

SAMPLE = 300
# Too rare for so small a sample, so each gets a few seeds of its own.
RARE = (
    *((each,) for each in (*LEAKS, *RARITIES, *WEAKENED, "unheard", "collapse")),
    ("subterm", "restrictions", "reachability"),
    ("shared time", "restrictions", "axioms", "ignoreTypes = false"),
)


@cache
def sample():
    found = {}
    for seed in range(SAMPLE):
        try:
            found[seed] = planted(seed)
        except Discarded:
            continue
    return found


def rare_sample(wanted):
    for seed in range(3):
        with suppress(Discarded):
            yield planted(seed, wanted)


@pytest.mark.parametrize("wanted", RARE, ids=" with ".join)
def test_no_prover_proves_a_model_with_a_rare_feature(wanted):
    outcomes = (trial(seed, ["blind"], 0.1, shrinks=False, wanted=wanted) for seed in range(3))
    outcome = next(each for each in outcomes if "confirmed" in each.words)
    assert [str(each) for each in outcome.failures] == []


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_no_prover_proves_a_query_that_a_planted_run_violates(first):
    for seed in range(first, first + 20):
        provers = ["blind", *{0: ["horn"], 1: ["z3"], 2: ["asp"]}.get(seed % 10, [])]
        assert [str(each) for each in trial(seed, provers, 0.2, shrinks=False).failures] == []


def test_the_sample_is_confirmed_covers_every_feature_and_breaks_no_axiom():
    """One test, so that one worker draws the sample."""
    assert len(sample()) >= 0.97 * SAMPLE

    coverage = Coverage()
    for each in (*sample().values(), *(each for wanted in RARE for each in rare_sample(wanted))):
        coverage.add(features_of(each.text))
    assert coverage.features() == set(FEATURES)
    assert len(coverage.missing()) < 0.45 * len(POSSIBLE)

    single = [
        each.draft for each in sample().values() if isinstance(each.problem.model.queries[-1].claim, Correspondence)
    ]
    for draft in [each for each in single if each.axioms][:25]:
        statements = tuple(Statement("query", (each,)) for each in truths(draft).values())
        with pytest.raises(REFUSALS, match=r"does not violate|cannot|unknown parts"):
            confirmed(draft._replace(statements=statements, axioms=()))


def test_a_seed_gives_one_model_with_a_schedule_that_replays():
    subject = planted(3)
    assert planted(3).text == subject.text
    assert replay(subject.problem, subject.problem.model.queries[subject.queries[0]], subject.schedule).steps


def test_a_prover_that_forgets_decryption_is_caught_and_its_failure_shrunk(monkeypatch):
    whole = prover.attacker_clauses

    def forgetful(*given, **named):
        return [each for each in whole(*given, **named) if "sdec" not in str(each.origin.computes)]

    wanted = "secrecy", "cipher"

    def is_suspect(seed):
        try:
            subject = planted(seed, wanted)
        except Discarded:
            return False
        is_plain = "query attacker(s)." in subject.text and "equation" not in subject.text and "xor" not in subject.text
        return is_plain and "sdec" in str(subject.schedule) and "proved" in verdicts("horn", subject, 5)[0].values()

    monkeypatch.setattr(prover, "attacker_clauses", forgetful)
    with monkeypatch.context() as unchecked:
        unchecked.setattr(Certifier, "proof", lambda self, query, *rest: iter([Proof(query, {}, ())]))
        seed = next(filter(is_suspect, range(SAMPLE)))
        (failure,) = trial(seed, ["horn"], 5, wanted=wanted).failures
    assert "the kernel refused" in verdicts("horn", planted(seed, wanted), 5)[1]
    assert failure.verdict == "proved"
    assert "senc(" in failure.text.partition("process")[2]
    assert len(re.findall(r"\b(?:in|out)\(", failure.text)) <= 3
    assert len(failure.text) < len(planted(seed).text)


def test_an_encoding_that_takes_every_test_as_safe_is_caught(monkeypatch):
    whole = encoding.test_runs
    monkeypatch.setattr(encoding, "test_runs", lambda *given: [each._replace(safe="yes") for each in whole(*given)])
    outcomes = (trial(seed, ["horn"], 2, shrinks=False, wanted=["replay", "hash"]) for seed in range(6))
    assert any(failure.verdict == "proved" for each in outcomes for failure in each.failures)


def test_a_process_that_never_ends_is_stopped_and_its_findings_kept():
    def endless():
        yield "found"
        while True:
            pass

    assert list(isolated(endless, 0.2)) == ["found"]


@pytest.mark.parametrize("crash", [lambda: 1 / 0, lambda: os._exit(3)])
def test_a_crash_is_reported(crash):
    (report,) = isolated(lambda: [crash()])
    assert isinstance(report, ChildProcessError)


@pytest.mark.parametrize("first", range(0, 30, 10))
def test_no_prover_proves_two_worlds_alike_that_differ_under_pads(first):
    outcomes = [trial(seed, ["blind"], 0.3, shrinks=False, wanted=["pads"]) for seed in range(first, first + 10)]
    assert [str(failure) for each in outcomes for failure in each.failures] == []
    assert sum("confirmed" in each.words for each in outcomes) >= 7


def test_without_one_of_its_outputs_such_a_model_is_often_proved():
    """So a planted difference is as a rule the only one, and a rule that lost it would give a proof."""
    answers = [verdicts("horn", pads.spoilt(seed), 20)[0][0] for seed in range(8)]
    assert answers.count("proved") >= 6 and "crash" not in answers


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_no_prover_proves_a_query_that_arithmetic_on_exponents_breaks(first):
    seeds = range(first, first + 10)
    outcomes = [trial(seed, ["horn"], 0.5, shrinks=False, wanted=["exponents"]) for seed in seeds]
    assert [str(failure) for each in outcomes for failure in each.failures] == []
    assert all("confirmed" in each.words for each in outcomes)


def test_without_one_of_its_outputs_a_model_with_exponents_is_often_proved():
    answers = [verdicts("horn", exponents.spoilt(seed), 20)[0][0] for seed in range(12)]
    assert answers.count("proved") >= 6 and "crash" not in answers
