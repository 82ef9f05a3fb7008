"""Protocols in a prime group. Each true query stands beside the small changes that make it false."""

HEAD = """
free c: channel. free s: bitstring [private].
fun h(G): bitstring. fun hash(bitstring): bitstring. fun bar(G): exponent. fun challenge(G, bitstring): exponent.
fun point(bitstring): G. fun mac(bitstring, bitstring): bitstring.
fun senc(bitstring, bitstring): bitstring. reduc forall m: bitstring, k: bitstring; sdec(senc(m, k), k) = m.
type skey. fun pk(skey): bitstring. fun sign(bitstring, skey): bitstring.
reduc forall m: bitstring, k: skey; open(sign(m, k), pk(k)) = m.
event begin(bitstring). event end(bitstring). event leaked(exponent). event done(exponent, bitstring).
letfun sub(x: exponent, y: exponent) = add(x, neg(y)).
"""
SECRET = "query attacker(s)."
AGREES = "query m: bitstring; event(end(m)) ==> event(begin(m))."
INJECTIVE = "query m: bitstring; inj-event(end(m)) ==> inj-event(begin(m))."

SIGNED = """process new ka: skey; new kb: skey; out(c, (pk(ka), pk(kb)));
  (! in(c, peer: bitstring); new x: exponent; out(c, exp(g, x));
     in(c, (Y: G, sig: bitstring)); let (=pk(ka), =exp(g, x), =Y) = open(sig, peer) in
     out(c, sign((peer, Y, exp(g, x), true), ka));
     if peer = pk(kb) then event end((pk(ka), h(exp(Y, x)))); out(c, senc(s, h(exp(Y, x)))))
| (! in(c, (peer: bitstring, X: G)); new y: exponent; event begin((peer, h(exp(X, y))));
     out(c, (exp(g, y), sign((peer, X, exp(g, y)), kb))))"""

CONFIRMED = """process new a: exponent; new b: exponent; out(c, (exp(g, a), exp(g, b)));
  (! new x: exponent; out(c, exp(g, x)); in(c, (Y: G, tag: bitstring));
     let k = h(mul(exp(Y, a), exp(exp(g, b), x))) in
     if tag = mac((exp(g, x), Y), k) then event end((exp(g, x), Y, k)))
| (! in(c, X: G); new y: exponent; let k = h(mul(exp(X, b), exp(exp(g, a), y))) in
     event begin((X, exp(g, y), k)); out(c, (exp(g, y), mac((X, exp(g, y)), k))))"""

MQV = """process new a: exponent; new b: exponent; out(c, (exp(g, a), exp(g, b)));
  (! new x: exponent; out(c, exp(g, x)); in(c, Y: G);
     out(c, senc(s, h(exp(mul(Y, exp(exp(g, b), bar(Y))), add(x, times(bar(exp(g, x)), a)))))))
| (! new y: exponent; out(c, exp(g, y)); in(c, X: G);
     out(c, senc(s, h(exp(mul(X, exp(exp(g, a), bar(X))), add(y, times(bar(exp(g, y)), b)))))))"""

ELGAMAL = """process new x: exponent; out(c, exp(g, x));
  ! in(c, key: G); new m: G; new r: exponent; out(c, (exp(g, r), mul(m, exp(key, r))));
  if key = exp(g, x) then out(c, senc(s, h(m)))"""

SCHNORR = """process new x: exponent; out(c, (exp(g, x), senc(s, hash((x, x)))));
  ! new r: exponent; in(c, m: bitstring); out(c, (exp(g, r), add(r, times(challenge(exp(g, r), m), x))))"""

SPEKE = """process new pw: bitstring;
  ! new x: exponent; out(c, exp(point(pw), x)); in(c, Y: G); if Y <> identity then out(c, senc(s, h(exp(Y, x))))"""

EKE = """process new pw: bitstring;
  (! new x: exponent; out(c, senc((true, exp(g, x)), pw)); in(c, reply: bitstring);
     let (=false, Y: G) = sdec(reply, pw) in out(c, senc(s, h(exp(Y, x)))))
| (! in(c, hello: bitstring); let (=true, X: G) = sdec(hello, pw) in
     new y: exponent; out(c, senc((false, exp(g, y)), pw)); in(c, box: bitstring); let m = sdec(box, h(exp(X, y))) in
     out(c, hash(m)))"""

REVEALED = """query x: exponent, k: bitstring; event(done(x, k)) && attacker(k) ==> event(leaked(x)).
process new b: exponent; out(c, exp(g, b));
  ! new x: exponent; out(c, exp(g, x)); event done(x, h(exp(exp(g, b), x))); in(c, =true); event leaked(x); out(c, x)"""

FORWARD = """process new ka: skey; out(c, pk(ka));
  (! new x: exponent; out(c, sign((true, exp(g, x)), ka)); in(c, sig: bitstring);
     let (=true, Y: G) = open(sig, pk(ka)) in out(c, senc(s, h(exp(Y, x)))))
| (phase 1; out(c, ka))"""

ORACLE = """process new k: exponent; new x: exponent; new y: exponent;
  out(c, (exp(g, x), exp(g, y), senc(s, h(exp(exp(g, x), y))))); ! in(c, U: G); out(c, exp(U, k))"""

BLINDED = """process new m: G; out(c, senc(s, h(m))); ! new a: exponent; out(c, exp(m, a))"""

PEDERSEN = """process new k: G; new v: exponent; out(c, (k, senc(s, hash((v, v)))));
  ! new r: exponent; out(c, (mul(exp(g, v), exp(k, r)), r))"""

KEY_IN_A_RULE = """fun aenc(bitstring, G): bitstring.
reduc forall m: bitstring, x: exponent; adec(aenc(m, exp(g, x)), x) = m.
query attacker(s). process new x: exponent; out(c, (exp(g, x), aenc(s, exp(g, x))))"""

KNOWS_THE_KEY = """query event(end(s)). process new x: exponent; out(c, exp(g, x));
  ! new e: exponent; out(c, exp(g, e)); in(c, Z: G); if Z = exp(exp(g, x), e) then event end(s)"""

UNFORGEABLE = """process new x: exponent; out(c, exp(g, x));
  (! new r: exponent; in(c, m: bitstring); event begin(m);
     out(c, (exp(g, r), add(r, times(challenge(exp(g, r), m), x)))))
| (! in(c, (m: bitstring, R: G, z: exponent));
     if exp(g, z) = mul(R, exp(exp(g, x), challenge(R, m))) then event end(m))"""

COMMITTED = """query event(end(s)). process new x: exponent; out(c, exp(g, x));
  ! in(c, R: G); new e: exponent; out(c, e); in(c, z: exponent);
  if exp(g, z) = mul(R, exp(exp(g, x), e)) then event end(s)"""

SPAKE = """const M, N: G. query attacker(s). process new pw: exponent;
  (! new x: exponent; out(c, mul(exp(g, x), exp(M, pw))); in(c, Y: G);
     out(c, senc(s, h(exp(div(Y, exp(N, pw)), x)))))
| (! new y: exponent; out(c, mul(exp(g, y), exp(N, pw))); in(c, X: G);
     out(c, senc(s, h(exp(div(X, exp(M, pw)), y)))))"""

JOINT = """process new a: exponent; out(c, exp(g, a)); ! in(c, B: G); new r: exponent;
  let joint = mul(exp(exp(g, a), challenge(B, (true, true))), exp(B, challenge(B, (false, false)))) in
  out(c, (exp(g, r), senc(s, h(exp(joint, r)))))"""

TRUE = {
    "unforgeable": AGREES + UNFORGEABLE,
    "committed": COMMITTED,
    "spake": SPAKE,
    "joint key": SECRET + JOINT,
    "signed": SECRET + SIGNED,
    "signed agreement": INJECTIVE + SIGNED,
    "signed and typed": "set ignoreTypes = false." + INJECTIVE + SIGNED,
    "confirmed": INJECTIVE + CONFIRMED,
    "mqv": SECRET + MQV,
    "elgamal": SECRET + ELGAMAL,
    "schnorr": SECRET + SCHNORR,
    "speke": SECRET + SPEKE,
    "eke": SECRET + EKE,
    "revealed": REVEALED,
    "forward": SECRET + FORWARD,
    "oracle": SECRET + ORACLE,
    "blinded": SECRET + BLINDED,
    "pedersen": SECRET + PEDERSEN,
    "key in a rule": KEY_IN_A_RULE,
    "knows the key": KNOWS_THE_KEY,
}

# Each has a true model, a part of its text, and what takes that part's place.
CHANGES = {
    "challenge without the commitment": ("unforgeable", "challenge(R, m)", "challenge(g, m)"),
    "signer takes the challenge": (
        "unforgeable",
        "out(c, (exp(g, r), add(r, times(challenge(exp(g, r), m), x))))",
        "out(c, exp(g, r)); in(c, e: exponent); out(c, add(r, times(e, x)))",
    ),
    "signer reuses the nonce": ("unforgeable", "! new r: exponent;", "new r: exponent; !"),
    "challenge first": (
        "committed",
        "in(c, R: G); new e: exponent; out(c, e);",
        "new e: exponent; out(c, e); in(c, R: G);",
    ),
    "challenge relayed": (
        "committed",
        "out(c, exp(g, x));",
        "out(c, exp(g, x)); (new r: exponent; out(c, exp(g, r)); in(c, e: exponent); out(c, add(r, times(e, x)))) |",
    ),
    "spake, mask sent": ("spake", "in(c, X: G);", "out(c, exp(g, y)); in(c, X: G);"),
    "spake, share sent": ("spake", "in(c, X: G);", "out(c, y); in(c, X: G);"),
    "spake, two masks": ("spake", "in(c, X: G);", "out(c, mul(exp(g, y), exp(exp(N, pw), neg(one)))); in(c, X: G);"),
    "rogue key": ("joint key", "challenge(B, (true, true))", "challenge(B, (false, false))"),
    "unsigned share": ("signed", "=exp(g, x), =Y)", "=exp(g, x), Z: G)"),
    "unsigned share, agreement": ("signed agreement", "=exp(g, x), =Y)", "=exp(g, x), Z: G)"),
    "unsigned name": ("signed agreement", "(=pk(ka), =exp", "(other: bitstring, =exp"),
    "a share is sent": (
        "signed",
        "out(c, (exp(g, y), sign",
        "out(c, (exp(g, y), add(y, one))); out(c, (exp(g, y), sign",
    ),
    "a share is an oracle": ("signed", "new y: exponent;", "new y: exponent; out(c, exp(X, y));"),
    "one share for all": (
        "signed agreement",
        "new x: exponent; out(c, exp(g, x));",
        "new x: exponent; ! out(c, exp(g, x));",
    ),
    "confirmed with oneself": ("confirmed", "exp(exp(g, b), x)", "exp(exp(g, a), x)"),
    "confirmed, key leaked": ("confirmed", "out(c, (exp(g, a), exp(g, b)))", "out(c, (exp(g, a), b))"),
    "mqv with a constant": ("mqv", "bar(Y))), add", "bar(g))), add"),
    "mqv with a leaked key": (
        "mqv",
        "out(c, (exp(g, a), exp(g, b)))",
        "out(c, (exp(g, a), times(b, b), times(b, times(b, b))))",
    ),
    "elgamal, any key": ("elgamal", "if key = exp(g, x) then", "if key <> identity then"),
    "elgamal, mask sent": ("elgamal", "out(c, (exp(g, r), mul", "out(c, (exp(key, neg(r)), mul"),
    "elgamal, mask twice": ("elgamal", "if key = exp", "in(c, n: G); out(c, mul(n, exp(key, r))); if key = exp"),
    "elgamal, mask shared": (
        "elgamal",
        "new m: G; new r: exponent;",
        "new r: exponent; ! in(c, n: G); new m: G; out(c, mul(n, exp(key, r)));",
    ),
    "elgamal, one nonce": (
        "elgamal",
        "! in(c, key: G); new m: G; new r: exponent;",
        "new r: exponent; ! in(c, key: G); new m: G;",
    ),
    "elgamal, decrypted": ("elgamal", "out(c, exp(g, x));", "out(c, exp(g, x)); (in(c, U: G); out(c, exp(U, x))) |"),
    "elgamal, the same twice": ("elgamal", "mul(m, exp(key, r))", "mul(m, exp(key, r)), mul(mul(m, m), exp(key, r))"),
    "schnorr, nonce reused": ("schnorr", "! new r: exponent;", "new r: exponent; !"),
    "schnorr, nonce forked": ("schnorr", "new r: exponent; in", "new r: exponent; ! in"),
    "schnorr, nonce sent": ("schnorr", "(exp(g, r), add", "(inv(r), add"),
    "schnorr, nonce chosen": (
        "schnorr",
        "add(r, times(challenge(exp(g, r), m), x))",
        "add(times(bar(g), x), times(r, sub(challenge(g, m), challenge(g, hash(s))))), hash(s)",
    ),
    "schnorr, nonce scaled": (
        "schnorr",
        "in(c, m: bitstring); out(c, (exp(g, r), add(r,",
        "in(c, (z: exponent, m: bitstring)); out(c, (exp(g, r), add(times(z, r),",
    ),
    "speke unchecked": ("speke", "if Y <> identity then", ""),
    "speke, wrong check": ("speke", "Y <> identity", "Y <> g"),
    "speke, password known": ("speke", "new pw: bitstring;", "new pw: bitstring; out(c, pw);"),
    "speke, squares": ("speke", "in(c, Y: G);", "out(c, exp(point(pw), times(x, x))); in(c, Y: G);"),
    "speke, inverses": ("speke", "in(c, Y: G);", "out(c, exp(g, inv(x))); in(c, Y: G);"),
    "eke, password known": ("eke", "new pw: bitstring;", "new pw: bitstring; out(c, pw);"),
    "revealed too soon": ("revealed", "event leaked(x); out(c, x)", "out(c, neg(x)); in(c, =false); event leaked(x)"),
    "key lost too soon": ("forward", "phase 1; ", ""),
    "oracle of a share": ("oracle", "exp(U, k)", "exp(U, times(k, x))) ; out(c, k"),
    "oracle and its inverse": (
        "oracle",
        "out(c, exp(U, k))",
        "out(c, exp(U, times(k, y))); in(c, V: G); out(c, exp(V, inv(k)))",
    ),
    "unblinded by an oracle": (
        "blinded",
        "out(c, exp(m, a))",
        "out(c, exp(m, a)); in(c, U: G); out(c, exp(U, inv(a)))",
    ),
    "blinded twice": ("blinded", "out(c, exp(m, a))", "out(c, (exp(m, a), exp(m, add(a, one))))"),
    "blinded by a guess": ("blinded", "! new a: exponent;", "! in(c, a: exponent);"),
    "value in a sum": ("pedersen", "exp(k, r)), r))", "exp(k, r)), r, add(v, r)))"),
    "key in a rule, known": ("key in a rule", "out(c, (exp(g, x), aenc", "out(c, (add(x, x), aenc"),
    "key in a rule, chosen": (
        "key in a rule",
        "out(c, (exp(g, x), aenc(s, exp(g, x))))",
        "out(c, exp(g, x)); in(c, Y: G); out(c, aenc(s, mul(Y, exp(g, x))))",
    ),
    "challenge in clear": ("knows the key", "out(c, exp(g, e))", "out(c, e)"),
    "challenge chosen": ("knows the key", "new e: exponent;", "in(c, e: exponent);"),
}
FALSE = {name: TRUE[true].replace(old, new, 1) for name, (true, old, new) in CHANGES.items()}
