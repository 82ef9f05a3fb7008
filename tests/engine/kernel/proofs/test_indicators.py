"""The rule for powers, given every step that a certificate might name: none discharges a false query."""

from itertools import chain, combinations, product

import pytest

from elench.engine.kernel.proofs.facts import SOMEWHERE
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.horn.powers.choices import Choices
from elench.engine.provers.interface import GaveUp
from elench.engine.terms.term import App, Kind, subterms
from tests.engine.provers.horn.powers.group_models import FALSE, HEAD, SECRET, TRUE
from tests.running import check, findings, group_problem


def every_step(self, clause):
    """In place of the prover's own choices: each power, with any two names as hidden and all or none as masks."""
    stored = (term for each in self.invariant.solved for term in each.terms())
    parts = [each for each in subterms([*clause.terms(), *stored]) if isinstance(each, App)]
    names = [each for each in parts if each.head.kind is Kind.FRESH]
    classes = [*dict.fromkeys(each.head.of((SOMEWHERE,) * len(each.args)) for each in names)]
    own = [each for each in names if each in subterms(clause.premises)]
    subsets = [*chain.from_iterable(combinations(each, size) for each in (own, classes) for size in (1, 2))]
    for at, fact in enumerate(clause.premises):
        if fact.head in self.invariant.knowing and not self.is_plain(fact, clause):
            count = len(self.algebra.powers(fact, clause) or [None])
            for number, hidden, masks in product(range(count), subsets, [[], classes]):
                yield Step("power", number, [at, len(hidden)], [*hidden, *masks])


@pytest.mark.parametrize(
    "name",
    [
        "elgamal, the same twice",
        "elgamal, mask twice",
        "schnorr, nonce scaled",
        "speke unchecked",
        "speke, squares",
        "spake, two masks",
        "challenge relayed",
        "blinded twice",
        "rogue key",
    ],
)
def test_no_step_discharges_a_false_query(name, monkeypatch):
    monkeypatch.setattr(Choices, "last_resorts", every_step)
    assert isinstance(findings("horn", group_problem(HEAD + FALSE[name]), seconds=2)[0], GaveUp)


@pytest.mark.parametrize(
    "true, false",
    [("speke", "speke, wrong check"), ("schnorr", "schnorr, nonce reused"), ("committed", "challenge first")],
)
def test_the_proof_of_one_model_is_refused_for_its_broken_twin(true, false):
    proof = findings("horn", group_problem(HEAD + TRUE[true]))[0]
    with pytest.raises(Rejected):
        check(group_problem(HEAD + FALSE[false]), 0, proof.certificate)


def test_plain_resolution_may_not_pass_over_the_group(monkeypatch):
    """It would miss the message that comes out of a product."""
    own = Choices.resolutions

    def plain(self, clause):
        known = [
            at for at, fact in enumerate(clause.premises) if fact.head in self.invariant.knowing and self.givers(fact)
        ]
        return [Step("resolve", 0, [at]) for at in known] + own(self, clause)

    monkeypatch.setattr(Choices, "resolutions", plain)
    text = SECRET + "process new m: G; out(c, (senc(s, h(m)), mul(m, g)))"
    assert isinstance(findings("horn", group_problem(HEAD + text), seconds=5)[0], GaveUp)
