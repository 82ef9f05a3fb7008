"""Two worlds under xor or a group: what is proved, what is said of it, and what must never be."""

import json

import pytest

from elench.engine.provers.horn.restoring import stored_clauses
from elench.engine.provers.interface import Proof
from tests.engine.provers.cases import DH, GROUP, PRELUDE, B
from tests.planted.provers import blindfold
from tests.running import check, findings, problem_of, verdicts

TAG = f"process ! new id: {B}; new key: {B}; ! new id': {B}; new key': {B};"
TAG += " let me = choice[id, id'] in let my = choice[key, key'] in"
EITHER = f"process ! in(c, (x: {B}, y: {B}));"
COINS = f"process ! new k1: {B}; new k2: {B}; new k3: {B};"
DINERS = "out(c, xor(xor(k3, k1), choice[a, zero])) | out(c, xor(xor(k1, k2), choice[zero, a])) | out(c, xor(k2, k3))"
CARD = f"weaksecret s. process let token = h((a, k)) in out(c, xor(token, h(s))); ! new n: {B};"
RANDOM = "query secret key [real_or_random]. process"

ALIKE = {
    "a one-time pad": f"{EITHER} new n: {B}; out(c, xor(choice[x, y], n))",
    "a pad that is drawn before the plaintext": f"process ! new n: {B}; in(c, x: {B}); out(c, xor(choice[x, a], n))",
    "a keyed hash of a nonce as a pad": f"{EITHER} new n: {B}; out(c, (n, xor(choice[x, y], h((k, n)))))",
    "dining cryptographers": f"{COINS} {DINERS}",
    "diners of whose coins one is seen": f"{COINS} out(c, k1); {DINERS}",
    "a masked identity": f"{TAG} in(c, x: {B}); new n: {B}; out(c, (n, xor(me, h((x, n, my)))))",
    "a masked pair": f"{TAG} in(c, x: {B}); new n: {B}; out(c, (n, xor((me, x), h((n, my)))))",
    "a masked nonce": f"{TAG} new n: {B}; in(c, x: {B}); out(c, (xor(me, n), h(xor(x, n))))",
    "a test of a masked reply": f"""{TAG} new n: {B}; out(c, (n, xor(me, h((n, my)))));
        in(c, x: {B}); if xor(x, me) = h((my, n, a)) then out(c, a) else out(c, b)""",
    "one of two pads, shown later": f"{COINS} out(c, xor(xor(choice[a, b], k1), k2)); phase 1; out(c, k1)",
    "a pad where types count": f"set ignoreTypes = false. {TAG} new n: {B}; out(c, (n, xor(me, h((n, my)))))",
    "two processes": f"""equivalence (! in(c, x: {B}); new n: {B}; out(c, xor(x, n)))
        (! in(c, x: {B}); new n: {B}; out(c, n))""",
    "shares in a group": f"""{GROUP} {COINS} out(c, add(choice[a, b], k1));
        out(c, add(add(choice[b, a], k2), neg(k1))); out(c, neg(k2))""",
    "a masked identity in a group": f"{GROUP} {TAG} new n: {B}; out(c, (n, add(me, neg(h((n, my))))))",
    "a stolen card with a keyed login": f"{CARD} out(c, (xor(token, n), h((n, k))))",
    "a password that masks an exponential": f"{DH} weaksecret s. process ! new n: {B}; out(c, xor(exp(g, n), h(s)))",
    "a key with one fresh share": f"{RANDOM} ! new n: {B}; out(c, senc(n, k)); in(c, x: {B}); let key = xor(n, x) in 0",
    "any secret under a pad": f"noninterf s. process ! new n: {B}; out(c, xor(s, n))",
    "a listed secret under a hash": f"noninterf s among (a, b). process ! new n: {B}; out(c, (n, xor(s, h((k, n)))))",
}
APART = {
    "a pad used twice": f"process new n: {B}; ! in(c, x: {B}); out(c, xor(choice[x, a], n))",
    "a pad that was sent before": f"process new n: {B}; out(c, n); out(c, xor(choice[a, b], n))",
    "a pad that is sent in a later phase": f"process new n: {B}; out(c, xor(choice[a, b], n)); phase 1; out(c, n)",
    "a pad that an else branch sends": f"""process new n: {B}; out(c, xor(choice[a, b], n));
        in(c, x: {B}); if x = a then 0 else out(c, n)""",
    "a pad that the attacker sends back": f"""process new n: {B}; out(c, n); in(c, x: {B});
        out(c, xor(xor(choice[a, b], x), n))""",
    "a hashed pad": f"process new n: {B}; out(c, (xor(choice[a, b], n), h(n)))",
    "diners of whose coins two are seen": f"{COINS} out(c, (k1, k3)); {DINERS}",
    "two fields that add up": f"{TAG} in(c, x: {B}); new n: {B}; out(c, (xor(me, n), xor(n, h((x, my)))))",
    "a pair on one side": f"{COINS} out(c, xor(choice[(k1, k2), k1], k3)); out(c, xor(k3, a))",
    "a sum that vanishes on the second side": f"{COINS} out(c, xor(k1, k2)); out(c, k2); out(c, choice[k3, k1])",
    "only a multiple that vanishes": f"{GROUP} {COINS} out(c, (add(k1, k2), add(k1, neg(k2)))); out(c, choice[k1, k3])",
    "a multiple that is sent last": f"{GROUP} {COINS} out(c, choice[k1, k3]); out(c, add(k1, add(k1, k1)))",
    "a type on one side": f"""set ignoreTypes = false. {COINS} out(c, xor(k1, k2));
        out(c, (a, choice[(k3, a), (true, a)]))""",
    "a sum against a message of another type": """set ignoreTypes = false. type key. free v: key [private].
        equivalence (out(c, xor(a, k)); in(c, x: key); out(c, x)) (out(c, v); in(c, x: key); out(c, x))""",
    "a pad in sides that part and meet again": f"""process new n: {B};
        let z = (if choice[true, false] then (event goal; a) else (event goal; a)) in out(c, choice[xor(n, k), n]);
        in(c, choice[x: {B}, y: {B}]); out(c, choice[a, if y = n && x <> y then b else a])""",
    "a name that lists a value of each side": f"""process let z = choice[a, b] in new n[z]: {B}; out(c, h(n));
        in(c, choice[x: {B}, y: {B}]); out(c, choice[a, if x = h(n) && y = h(n) then b else a])""",
    "a stolen card and a login": f"{CARD} out(c, (xor(token, n), h(n)))",
    "a key whose share is reused": f"{RANDOM} new n: {B}; ! in(c, x: {B}); let key = xor(n, x) in 0",
    "a secret whose private name cancels": f"""noninterf s. process out(c, xor(k, a)) | in(c, y: {B}); if xor(s, y)
        = k then out(c, a)""",
    "a pad in one world that the other reads": f"""process new n: {B}; out(c, choice[xor(a, n), xor(b, n)]);
        in(c, choice[x: {B}, y: {B}]); out(c, xor(x, n))""",
}


def proof_of(name):
    problem = problem_of(PRELUDE + ALIKE[name])
    proof = findings("horn", problem, seconds=30)[0]
    assert isinstance(proof, Proof), proof
    return problem, proof


@pytest.mark.parametrize("name", ALIKE)
def test_worlds_that_are_alike_get_a_proof_that_can_be_stored_and_checked_again(name):
    problem, proof = proof_of(name)
    assert proof.theorem.problem is problem
    certificate = json.loads(json.dumps(proof.certificate))
    assert check(problem_of(PRELUDE + ALIKE[name]), 0, certificate).query == 0
    assert stored_clauses(problem, certificate)[0]


@pytest.mark.parametrize("name", APART)
def test_worlds_that_differ_are_never_proved_alike(name):
    with blindfold():
        answer = findings("horn", problem_of(PRELUDE + APART[name]), seconds=2)[0]
    assert answer.cause in ("no-replay", "diverges")


def test_an_input_that_must_be_computed_is_found_from_the_failed_proof():
    crafted = f"{TAG} new n: {B}; new m: {B}; out(c, (xor(me, n), m)); in(c, x: {B}); out(c, h(xor(xor(x, n), h(m))))"
    assert verdicts("horn", PRELUDE + crafted, seconds=30) == ["attack"]


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("a one-time pad", "n is fresh and used once, so xor(x, n) and xor(y, n) look random."),
        ("a masked nonce", "n is fresh, so xor(id, n) and xor(id', n) can each take its place."),
        ("a masked identity", "The attacker never has h((x, n, key)), which hides id on line 6."),
        ("a key with one fresh share", "x can be taken out of xor(n, x), and out of a random value alike."),
    ],
)
def test_a_proof_says_what_hides_what(name, sentence):
    assert proof_of(name)[1].summary[:-1] == (sentence,)


@pytest.mark.parametrize(
    "process",
    [
        "out(c, (n, xor(choice[k, l], h(n))))",
        f"new m: {B}; out(c, choice[xor(h((n, k)), m), h((n, k))])",
        "let y = n in out(c, (xor(y, k), h(y)))",
    ],
)
def test_nothing_is_said_to_be_hidden_or_used_once_that_is_not(process):
    problem = problem_of(f"{PRELUDE} process ! new n: {B}; out(c, choice[a, a]); {process}")
    said = " ".join(findings("horn", problem)[0].summary)
    assert "never has" not in said and "n is fresh and used once" not in said


def test_three_parties_with_masks_on_every_link_are_settled():
    text = f"""{PRELUDE} weaksecret l. query attacker(s).
    let User(A: {B}) = new nu: {B}; new t: {B}; out(c, (xor(nu, h((A, t))), h((A, nu, t)), t));
      in(c, (m: {B}, v: {B})); let ns = xor(m, h((A, nu))) in let sk = h(xor(nu, ns)) in
      if v = h((sk, A, ns)) then out(c, senc(s, sk)).
    let Gateway = in(c, (id: {B}, m: {B}, v: {B}, t: {B})); let A = h((id, k)) in let nu = xor(m, h((A, t))) in
      if v = h((A, nu, t)) then new u: {B}; let K = h((k, b)) in out(c, (xor(nu, h((K, u))), h((K, nu, u)), u));
      in(c, (r: {B}, w: {B})); let ns = xor(r, h((K, nu))) in let sk = h(xor(nu, ns)) in
      if w = h((sk, K, ns)) then out(c, (xor(ns, h((A, nu))), h((sk, A, ns)))).
    let Sensor(K: {B}) = in(c, (m: {B}, v: {B}, u: {B})); let nu = xor(m, h((K, u))) in
      if v = h((K, nu, u)) then new ns: {B}; out(c, (xor(ns, h((K, nu))), h((h(xor(nu, ns)), K, ns)))).
    process out(c, xor(h((a, k)), h((s, l)))); (!User(h((a, k))) | !Gateway | !Sensor(h((k, b))))"""
    assert verdicts("horn", text) == ["proved", "proved"]


@pytest.mark.parametrize(
    "leak", ["out(c, xor(k, l)); out(c, l)", "out(c, xor(k, h(l))) | in(c, =h(xor(a, b))); phase 1; out(c, l)"]
)
def test_a_clause_that_sleeps_on_a_masked_key_wakes_when_the_mask_is_known(leak):
    text = f"{PRELUDE} query attacker(s). process out(c, senc(s, h((k, a)))); {leak}"
    assert verdicts("horn", text) == ["attack"]
