"""An injective query that fails is asked in its plain form, and `recheck` takes none of that on trust."""

import json
from functools import cache

import pytest

from elench.engine.analyses.recheck import Refused, recheck
from elench.engine.analyses.verify import verified
from elench.engine.evidence.report.document import document, sealed
from elench.engine.evidence.report.results import Options
from elench.engine.evidence.text.advice import advice_sentences
from elench.engine.runtime.stack import deeply_alone
from elench.engine.source import Source
from tests.engine.analyses.advice.models import FORGED, HANDED_OVER, REPLAYED
from tests.running import problem_of


@cache
def saved(text):
    return json.dumps(document(deeply_alone(lambda: verified(problem_of(text), Options(("horn",), timeout=600)))))


def rechecked(content):
    return recheck(Source("report.json", json.dumps(sealed(content))))


@pytest.mark.parametrize(
    ("text", "verdict", "plain", "phrase"),
    [
        (REPLAYED, "attack", "proved", "The plain query holds: event(got(x)) ==> event(sent(x))"),
        (HANDED_OVER, "unknown", "proved", "The plain query holds"),
        (FORGED, "attack", "attack", "The same run violates the plain query too"),
    ],
    ids=["replayed", "handed over", "forged"],
)
def test_the_plain_verdict_is_given_and_rechecked(text, verdict, plain, phrase):
    content = json.loads(saved(text))
    (result,), checked = content["results"], rechecked(content)
    assert (result["verdict"], result["plain"]["verdict"], "answer" in result["plain"]) == (
        verdict,
        plain,
        text != FORGED,
    )
    assert phrase in advice_sentences(checked.report.results[0])[0] and "the plain query" in checked.results[0].note
    del result["plain"]
    assert "plain" not in rechecked(content).results[0].note


def _on_trust(plain):
    plain["answer"]["backend"] = "proverif"
    plain["answer"]["evidence"] |= {"certificate": {"kind": "external"}, "rechecked": False}


@pytest.mark.parametrize(
    ("text", "forge"),
    [
        (FORGED, lambda plain: plain.update(verdict="proved")),
        (FORGED, lambda plain: plain.update(json.loads(saved(REPLAYED))["results"][0]["plain"])),
        (REPLAYED, lambda plain: (plain.pop("answer"), plain.update(verdict="attack"))),
        (REPLAYED, lambda plain: plain.update(verdict="attack")),
        (REPLAYED, lambda plain: plain.update(query="attacker(s)")),
        (REPLAYED, _on_trust),
    ],
    ids=["no evidence", "another's proof", "no such run", "another verdict", "another query", "a prover's word"],
)
def test_a_false_claim_about_the_plain_query_is_refused(text, forge):
    content = json.loads(saved(text))
    forge(content["results"][0]["plain"])
    with pytest.raises(Refused, match="plain"):
        rechecked(content)


INJECTIVE = """free c: channel. free k: bitstring [private]. event sent(bitstring). event got(bitstring).
query x: bitstring; inj-event(got(x)) ==> inj-event(sent(x)). process ! in(c, x: bitstring); """


def answered(text, backend):
    return deeply_alone(lambda: verified(problem_of(text), Options((backend,), timeout=600, sessions=1)))


def test_an_empty_proof_of_the_plain_query_says_so_even_if_its_mark_is_taken_out():
    report = answered(INJECTIVE + "if x = k then event got(x)", "asp")
    content = json.loads(json.dumps(document(report)))
    assert content["results"][0]["plain"]["answer"].pop("vacuous") is True
    for each in report, rechecked(content).report:
        assert "That proof is empty" in " ".join(advice_sentences(each.results[0]))


def test_a_back_end_that_was_not_asked_for_gives_no_verdict():
    (result,) = answered(INJECTIVE + "event got(x)", "z3").results
    assert (result.answer.verdict, result.plain.answer.verdict) == ("unknown", "attack")


def test_a_change_cannot_claim_a_verdict_that_the_result_lacks():
    content = json.loads(saved(HANDED_OVER))
    content["results"][0]["change"] = {"hint": "a hint", "diff": "", "verdict": "proved", "as_written": True}
    with pytest.raises(Refused, match="another verdict"):
        rechecked(content)
