"""Proofs in a prime group: true queries get one that the kernel accepts, and their broken twins do not."""

import pytest

from elench.engine.provers.interface import GaveUp, Proof, Run
from tests.engine.provers.horn.powers.group_models import FALSE, HEAD, SECRET, TRUE
from tests.running import check, findings, group_problem, problem_of


def answer(text, seconds=120):
    problem = group_problem(HEAD + text)
    return problem, findings("horn", problem, seconds=seconds)[0]


@pytest.mark.parametrize("name", TRUE)
def test_a_true_query_is_proved(name):
    problem, proof = answer(TRUE[name])
    assert isinstance(proof, Proof)
    assert check(problem, 0, proof.certificate).query == 0


@pytest.mark.parametrize("name", FALSE)
def test_a_false_query_is_not(name):
    assert FALSE[name] not in TRUE.values()
    assert isinstance(answer(FALSE[name], 1.5)[1], GaveUp)


@pytest.mark.parametrize(
    "name, words",
    [
        ("signed", "g^(x·y) is out of reach: without x or y,"),
        ("elgamal", "m is out of reach: what is sent is masked by r"),
        ("speke", "X^x, for any X that can be there, is out of reach"),
        ("revealed", "is in reach only as the query allows"),
    ],
)
def test_a_proof_says_why_arithmetic_does_not_help(name, words):
    assert words in " ".join(answer(TRUE[name])[1].summary)


@pytest.mark.parametrize(
    "text, words",
    [
        (FALSE["speke unchecked"], "may compute X^x, since each power in it may cancel"),
        (FALSE["elgamal, one nonce"], "may compute m from m'·X^r, which no mask"),
        (
            SECRET
            + "process new k: exponent; out(c, senc(s, h(exp(g, k)))); in(c, z: exponent); out(c, inv(add(k, z)))",
            "may send",
        ),
    ],
)
def test_a_failure_names_the_step_of_the_algebra(text, words):
    assert words in answer(text)[1].reason


def test_a_loop_in_a_query_ends_in_a_claim():
    problem, proof = answer(
        SECRET
        + """fun next(bitstring): bitstring [private]. process new x: exponent; out(c, exp(g, x));
        (new k: bitstring; out(c, senc(s, next(k))))
        | ! in(c, m: bitstring); let (=exp(g, times(x, x)), k: bitstring) = sdec(m, s) in out(c, (s, k))"""
    )
    assert check(problem, 0, proof.certificate).query == 0


def test_a_restriction_is_used():
    text = """event checked(G). restriction event(checked(identity)) ==> false. query attacker(s).
    process new pw: bitstring; ! new x: exponent; out(c, exp(point(pw), x));
    in(c, Y: G); event checked(Y); if Y = identity then out(c, s)"""
    problem, proof = answer(text)
    assert len(check(problem, 0, proof.certificate).rests_on) == 1


def test_a_nested_correspondence_is_proved():
    text = """event first(G). event second(G). event third(G).
    query X: G; event(third(X)) ==> (event(second(X)) ==> event(first(X))).
    process new k: skey; new j: skey;
      (! new x: exponent; event first(exp(g, x)); out(c, sign((true, exp(g, x)), k)))
    | (! in(c, m: bitstring); let (=true, X: G) = open(m, pk(k)) in event second(X); out(c, sign((true, X), j)))
    | (! in(c, m: bitstring); let (=true, X: G) = open(m, pk(j)) in event third(X))"""
    problem, proof = answer(text)
    assert check(problem, 0, proof.certificate).query == 0


PARTIAL = """free c: channel. type G. type Z. const g: G. fun exp(G, Z): G. fun times(Z, Z): Z. event end. event begin.
equation forall x: Z, y: Z; times(x, y) = times(y, x).
equation forall x: Z, y: Z, z: Z; times(times(x, y), z) = times(x, times(y, z)).
equation forall x: Z, y: Z; exp(exp(g, x), y) = exp(g, times(x, y)). free a, b: Z [private]. free k: G. """


def test_messages_that_only_the_cover_makes_equal_may_differ():
    problem = problem_of(
        PARTIAL + "query event(end). process if exp(exp(k, a), b) = exp(exp(k, b), a) then 0 else event end"
    )
    assert problem.theory.cover and not isinstance(findings("horn", problem)[0], Proof)


def test_secrecy_is_proved_in_the_cover():
    problem = problem_of(PARTIAL + "query attacker(exp(g, times(a, b))). process out(c, (exp(g, a), exp(g, b)))")
    assert check(problem, 0, findings("horn", problem)[0].certificate).query == 0


DEFINED = """fun pub(exponent): G. equation forall x: exponent; pub(x) = exp(g, x).
fun seal(bitstring, exponent): bitstring. fun unseal(bitstring, G): bitstring.
equation forall m: bitstring, x: exponent; unseal(seal(m, x), pub(x)) = m."""


@pytest.mark.parametrize("key", ["one", "nought"])
def test_a_rule_applies_to_a_power_that_is_smaller_than_its_pattern(key):
    problem, finding = answer(f"{DEFINED} {SECRET} process out(c, unseal(seal(s, {key}), pub({key})))")
    assert not isinstance(finding, Proof)
    assert isinstance(findings("asp", problem)[0], Run)


UNSIGNED = """type G. type E. free c: channel. free s: G [private]. const g, id: G. const one: E. fun h(G): E.
fun exp(G, E): G. fun mul(G, G): G. fun over(G): G. fun times(E, E): E. fun box(G, G): G.
equation forall b: G, x: E, y: E; exp(exp(b, x), y) = exp(b, times(x, y)). equation forall b: G; exp(b, one) = b.
equation forall x: E, y: E; times(x, y) = times(y, x). equation forall x: E; times(x, one) = x.
equation forall x: E, y: E, z: E; times(x, times(y, z)) = times(times(x, y), z).
equation forall x: G, y: G; mul(x, y) = mul(y, x). equation forall x: G; mul(x, id) = x.
equation forall x: G, y: G, z: G; mul(x, mul(y, z)) = mul(mul(x, y), z). equation forall x: G; mul(x, over(x)) = id.
equation forall x: G, y: G, e: E; exp(mul(x, y), e) = mul(exp(x, e), exp(y, e)). query attacker(s). process """


def test_an_element_may_be_the_identity_where_no_exponent_is_nought():
    text = UNSIGNED + "in(c, (R: G, z: E)); if exp(g, z) = mul(R, exp(g, h(R))) then if R = id then out(c, s)"
    assert isinstance(findings("horn", problem_of(text))[0], GaveUp)


def test_a_proof_that_needs_an_operator_that_the_model_lacks_is_no_crash():
    text = UNSIGNED + "new a: E; out(c, (over(exp(g, a)), box(s, g)))"
    assert "that the model lacks" in findings("horn", problem_of(text))[0].reason
