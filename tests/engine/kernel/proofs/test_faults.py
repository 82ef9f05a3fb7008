"""A faulty prover, or a damaged certificate, ends in a refusal and never in a theorem."""

import json
import random

import pytest

from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.certificates import Certificates
from elench.engine.provers.horn import search
from elench.engine.provers.interface import GaveUp, Job, Proof
from elench.engine.terms.term import Undecided
from tests.engine.kernel.proofs.false_queries import FALSE
from tests.engine.kernel.proofs.faults import FAULTS
from tests.engine.kernel.proofs.forging import edited
from tests.engine.provers.cases import AGREE, DH, ONCE, PRELUDE, SECRET, SIGNER, B
from tests.planted.provers import blindfold
from tests.running import findings, needs_source, problem_of


@needs_source
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_the_prover_ends_in_a_refusal(name, monkeypatch):
    FAULTS[name].put_in(monkeypatch)
    monkeypatch.setattr(search.gc, "disable", lambda: None)
    with blindfold():
        for finding in search.search(Job(problem_of(PRELUDE + FALSE[FAULTS[name].model]), (0,))):
            assert not isinstance(finding, Proof)
            if isinstance(finding, GaveUp) and finding.cause == "crash":
                assert "the kernel refused" in finding.reason
                return
    pytest.fail("the prover did not claim a proof, so the fault shows nothing")


# A true query, and an edit that makes it false.
TWINS = {
    "secrecy": (f"{SECRET} out(c, senc(s, k)) | !in(c, x: {B}); out(c, sdec(x, l))", "x, l", "x, k"),
    "sums": (f"{SECRET} out(c, xor((s, a), k)); out(c, xor(k, l)); out(c, h(l))", "h(l)", "xor(l, a)"),
    "exponents": (
        f"{DH} {SECRET} out(c, (exp(g, k), exp(g, l))); out(c, senc(s, exp(exp(g, k), l)))",
        "g, l)",
        "l, g), l",
    ),
    "agreement": (f"{AGREE} {SIGNER} | !in(c, x: {B}); event end(sdec(x, k))", "x, k", "x, a"),
    "injectivity": (
        f"""{ONCE} (!new n: {B}; out(c, n); in(c, =h((n, k))); event end(n))
            | !in(c, x: {B}); event begin(x); out(c, h((x, k)))""",
        "event end(n)",
        "!event end(n)",
    ),
    "induction": ("query attacker(s) [induction]. process out(c, senc(s, k)); phase 1; out(c, l)", "c, l", "c, k"),
    "two worlds": (f"process new n: {B}; out(c, senc((n, choice[a, b]), k)); out(c, l)", "c, l", "c, k"),
}


def twins(name):
    text, old, new = TWINS[name]
    secure, broken = problem_of(PRELUDE + text), problem_of(PRELUDE + text.replace(old, new))
    return secure, broken, json.loads(json.dumps(findings("horn", secure)[0].certificate))


def damage(body, draw):
    """Change one number, or drop or repeat one row, anywhere in the part."""
    rows = [body[name] for name in ("claims", "steps", "terms")]
    for row in rows:
        rows += [each for each in row if isinstance(each, list)]
    row = draw.choice([each for each in rows if each] or [[0]])
    at = draw.randrange(len(row))
    if isinstance(row[at], int):
        row[at] += draw.choice([-2, -1, 1, 2])
    else:
        row[at : at + 1] = draw.choice([[], [row[at]] * 2])


@pytest.mark.parametrize("name", TWINS)
def test_no_damage_makes_a_certificate_prove_the_false_twin(name):
    secure, broken, certificate = twins(name)
    assert Certificates(secure).theorem(0, certificate)
    draw = random.Random(name)
    for count in range(60):
        forged = certificate
        for _ in range(count % 4):
            forged = edited(forged, draw.choice(["solved", *certificate["parts"]]), lambda body: damage(body, draw))
        with pytest.raises((Rejected, Undecided)):
            Certificates(broken).theorem(0, forged)


@pytest.mark.parametrize("name", TWINS)
def test_no_step_can_be_left_out(name):
    secure, _, certificate = twins(name)
    for part in "invariant", *certificate["parts"].keys() & {"query 0"}:
        with pytest.raises(Rejected, match="steps end"):
            Certificates(secure).theorem(0, edited(certificate, part, lambda body: body["steps"].pop()))


@pytest.mark.parametrize(
    ("words", "edit"),
    [
        ("term is malformed", lambda body: body["terms"].append([-1, 1 << 20, None])),
        ("term is malformed", lambda body: body["terms"].append([body["terms"][-1][0], 0, 0, 0, 0, 0])),
        ("type is malformed", lambda body: body["symbols"].append({"any": 0, "type": ""})),
        ("in place of a fact", lambda body: body["claims"][0].__setitem__(2, 0)),
    ],
)
def test_a_malformed_part_is_refused(words, edit):
    secure, _, certificate = twins("secrecy")
    with pytest.raises(Rejected, match=words):
        Certificates(secure).theorem(0, edited(certificate, "solved", edit))


def test_a_part_that_does_not_unpack_is_refused():
    secure, _, certificate = twins("secrecy")
    with pytest.raises(Rejected, match="damaged"):
        Certificates(secure).theorem(0, certificate | {"solved": "AAAA"})


def test_an_induction_owes_each_of_its_queries():
    """The first query is true, and the false second one would prove anything."""
    problem = problem_of(PRELUDE + "query attacker(s); attacker(a). process out(c, k)")
    certificate = findings("horn", problem)[0].certificate
    certificate["approach"]["inductive"] = [1]
    with pytest.raises(Rejected):
        Certificates(problem).theorem(0, certificate)


def test_a_proof_is_empty_only_if_that_is_proved():
    problem = problem_of(PRELUDE + f"{AGREE} event begin(a); event end(a)")
    certificate = findings("horn", problem)[0].certificate
    assert not Certificates(problem).theorem(0, certificate).is_empty
    certificate["parts"]["emptiness 0"] = certificate["parts"]["query 0"]
    with pytest.raises(Rejected):
        Certificates(problem).theorem(0, certificate | {"empty": 0})
