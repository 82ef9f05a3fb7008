"""Protocols with arithmetic on exponents, each with one query. The verdicts are model-labelled."""

PRELUDE = """
free c: channel.
free s: bitstring [private].
fun senc(bitstring, bitstring): bitstring.
reduc forall m: bitstring, k: bitstring; sdec(senc(m, k), k) = m.
fun kdf(G): bitstring.
fun hash(bitstring): exponent.
fun point(bitstring): G.
fun number(G): exponent.
letfun minus(a: exponent, b: exponent) = add(a, neg(b)).
letfun sealed(key: G) = senc(s, kdf(key)).
event done.
"""
SECRET = "query attacker(s). process "
DONE = "query event(done). process "
KEY = "free x: exponent [private]. query attacker(x). process out(c, exp(g, x)); "
SIGNING = """type skey. type pkey. fun pk(skey): pkey. fun sign(bitstring, skey): bitstring.
    reduc forall m: bitstring, k: skey; opened(sign(m, k), pk(k)) = m. """
XOR = """fun xor(bitstring, bitstring): bitstring. const zero: bitstring.
    equation forall a: bitstring, b: bitstring, d: bitstring; xor(a, xor(b, d)) = xor(xor(a, b), d).
    equation forall a: bitstring, b: bitstring; xor(a, b) = xor(b, a).
    equation forall a: bitstring; xor(a, zero) = a.
    equation forall a: bitstring; xor(a, a) = zero. """
FORGERY = """event signed(bitstring). event accepted(bitstring).
    query m: bitstring; event(accepted(m)) ==> event(signed(m)). process new x: exponent; out(c, exp(g, x)); """


def schnorr(challenge):
    """A signer and a verifier, whose challenge is made of R and m."""
    return f"""{FORGERY}
    (! in(c, m: bitstring); new r: exponent; let R = exp(g, r) in event signed(m);
       out(c, (R, add(r, times({challenge}, x)))))
    | ! in(c, (m: bitstring, R: G, z: exponent));
      if exp(g, z) = mul(R, exp(exp(g, x), {challenge})) then event accepted(m)"""


def signed_exchange(named):
    """Each side signs both shares, and the initiator perhaps the responder's key."""
    return f"""{SIGNING} event began(pkey, pkey, G). event ended(pkey, pkey, G).
    query a: pkey, b: pkey, k: G; event(ended(a, b, k)) ==> event(began(a, b, k)).
    process new a: skey; new b: skey; out(c, (pk(a), pk(b)));
    (! in(c, peer: pkey); new x: exponent; out(c, exp(g, x)); in(c, (Y: G, token: bitstring));
       if opened(token, peer) = (Y, exp(g, x)) then event began(pk(a), peer, exp(Y, x));
       out(c, sign((exp(g, x), Y, {"peer" if named else "true"}), a)))
    | ! in(c, X: G); new y: exponent; out(c, (exp(g, y), sign((exp(g, y), X), b))); in(c, token: bitstring);
      if opened(token, pk(a)) = (X, exp(g, y), {"pk(b)" if named else "true"}) then
      event ended(pk(a), pk(b), exp(X, y))"""


def musig(weight):
    """A joint key, in which each party's K counts with a weight."""
    ours, theirs = weight.replace("K", "A"), weight.replace("K", "B")
    return f"""{DONE} new a: exponent; let A = exp(g, a) in out(c, A); in(c, B: G);
    let joint = mul(exp(A, {ours}), exp(B, {theirs})) in if joint <> identity then
    in(c, (R: G, z: exponent)); if exp(g, z) = mul(R, exp(joint, hash((joint, R)))) then event done"""


def srp(check, scrambler, early):
    """The server of SRP, whose verifier v has been stolen if the scrambler comes `early`."""
    return f"""{SECRET} new x: exponent; let v = exp(g, x) in {"out(c, v);" * early}
    ! new u: exponent; {"out(c, u);" * early} in(c, A: G); if {check} then new b: exponent;
    out(c, (exp(g, b), u)); out(c, sealed(exp(mul(A, exp(v, {scrambler})), b)))"""


def needham_schroeder(named):
    """With ElGamal's hashed form for its encryption."""
    return f"""letfun lock(m: bitstring, K: G) = new r: exponent; (exp(g, r), senc(m, kdf(exp(K, r)))).
    letfun unlock(box: bitstring, k: exponent) = let (R: G, body: bitstring) = box in sdec(body, kdf(exp(R, k))).
    {SECRET} new a: exponent; new b: exponent; let A = exp(g, a) in let B = exp(g, b) in out(c, (A, B));
    (! in(c, P: G); new n: bitstring; out(c, lock((n, A), P)); in(c, box: bitstring);
       let (=n, m: bitstring, ={"P" if named else "g"}) = unlock(box, a) in out(c, lock(m, P)))
    | ! in(c, box: bitstring); let (n: bitstring, =A) = unlock(box, b) in new m: bitstring;
      out(c, lock((n, m, {"B" if named else "g"}), A)); in(c, last: bitstring);
      if unlock(last, b) = m then out(c, senc(s, m))"""


def hashed_mqv(leak):
    return f"""{SECRET} new a: exponent; new b: exponent; let A = exp(g, a) in let B = exp(g, b) in out(c, (A, B));
    ! new x: exponent; out(c, (exp(g, x), {leak})); in(c, Y: G);
    out(c, sealed(exp(mul(Y, exp(B, hash((Y, A)))), add(x, times(hash((exp(g, x), B)), a)))))"""


ATTACKED = {
    "a man in the middle": f"""{SECRET} new x: exponent; out(c, exp(g, x)); in(c, Y: G);
        if Y <> identity && Y <> g then out(c, sealed(exp(Y, x)))""",
    "the identity as a share": f"{SECRET} new x: exponent; in(c, Y: G); out(c, sealed(exp(Y, x)))",
    "a ciphertext that is randomised again": f"""{SECRET} new x: exponent; new m: G; new r: exponent;
        let u = exp(g, r) in let v = mul(m, exp(u, x)) in out(c, (exp(g, x), u, v, sealed(m)));
        in(c, (U: G, V: G)); if U <> u && V <> v then if div(V, exp(U, x)) = m then out(c, m)""",
    "a bid that is doubled": f"""{DONE} new x: exponent; new bid: exponent; new r: exponent;
        out(c, (exp(g, r), exp(g, add(bid, times(x, r)))));
        in(c, (U: G, V: G)); if div(V, exp(U, x)) = exp(g, add(bid, bid)) then event done""",
    "one nonce for two plaintexts": f"""fun encoded(bitstring): G [data]. const hello: bitstring. {SECRET}
        new x: exponent; new r: exponent; let mask = exp(exp(g, x), r) in
        out(c, (mul(encoded(hello), mask), mul(encoded(s), mask)))""",
    "a plaintext under a root": f"""fun encoded(bitstring): G [data]. {SECRET}
        new k: exponent; out(c, exp(encoded(s), k)); in(c, U: G); if U <> exp(encoded(s), k) then
        out(c, exp(U, inv(k)))""",
    "nonces that count up": f"""{KEY} new r: exponent;
        (in(c, m: bitstring); out(c, add(r, times(hash(m), x))))
        | in(c, m: bitstring); out(c, add(add(r, one), times(hash(m), x)))""",
    "one nonce in DSA": f"""{KEY} new k: exponent; let r = number(exp(g, k)) in
        ! in(c, m: bitstring); out(c, (r, times(inv(k), add(hash(m), times(x, r)))))""",
    "a nonce that does not depend on the public key": f"""{KEY} new seed: bitstring;
        ! in(c, (m: bitstring, A: G)); let r = hash((seed, m)) in
        out(c, (exp(g, r), add(r, times(hash((exp(g, r), A, m)), x))))""",
    "a prover that is rewound": f"""{KEY} new r: exponent; out(c, exp(g, r));
        ! in(c, e: exponent); out(c, add(r, times(e, x)))""",
    "a challenge of nought": f"""{KEY} new r: exponent; in(c, e: exponent); out(c, add(x, times(e, r)))""",
    "a signature of noughts": f"""{DONE} new x: exponent; out(c, exp(g, x)); new m: bitstring; out(c, m);
        in(c, (r: exponent, z: exponent));
        if number(mul(exp(g, times(hash(m), inv(z))), exp(exp(g, x), times(r, inv(z))))) = r then event done""",
    "DSA with no hash": f"""{DONE} new x: exponent; out(c, exp(g, x)); in(c, (m: exponent, r: exponent, z: exponent));
        if z <> nought && m <> nought then
        if number(mul(exp(g, times(m, inv(z))), exp(exp(g, x), times(r, inv(z))))) = r then event done""",
    "a challenge without the commitment": schnorr("hash(m)"),
    "a challenge without the message": schnorr("number(R)"),
    "a challenge without the statement": f"""{DONE} new H: G; out(c, H); in(c, (X: G, R: G, z: exponent));
        if R = H then if exp(g, z) = mul(R, exp(X, number(R))) then event done""",
    "a signature for a related key": f"""{DONE} new x: exponent; new t: exponent; new m: bitstring; new r: exponent;
        out(c, (exp(g, x), t, m, exp(g, r), add(r, times(hash((exp(g, r), m)), x))));
        in(c, (R: G, z: exponent));
        if exp(g, z) = mul(R, exp(exp(g, add(x, t)), hash((R, m)))) then event done""",
    "a commitment with a trapdoor": f"""{DONE} new t: exponent; let H = exp(g, t) in out(c, t); in(c, C: G);
        new v: exponent; out(c, v); in(c, r: exponent); if C = mul(exp(g, v), exp(H, r)) then event done""",
    "a commitment that is shifted": f"""{DONE} new H: G; new v: exponent; new r: exponent;
        out(c, (H, mul(exp(g, v), exp(H, r)))); in(c, C: G); out(c, (v, r));
        in(c, t: exponent); if C = mul(exp(g, add(v, one)), exp(H, t)) then event done""",
    "a rogue key in a joint signature": musig("one"),
    "a compromised key lets others be played": f"""{SECRET} new a: exponent; new b: exponent; out(c, (a, exp(g, b)));
        ! new x: exponent; out(c, exp(g, x)); in(c, Y: G); if Y <> identity then
        out(c, sealed(mul(exp(Y, x), exp(exp(g, b), a))))""",
    "MTI with a share that cancels": f"""{SECRET} new a: exponent; new b: exponent; out(c, (exp(g, a), exp(g, b)));
        ! new x: exponent; out(c, exp(exp(g, b), x)); in(c, Y: G); if Y <> identity then
        out(c, sealed(exp(Y, times(inv(a), x)))); in(c, Z: G); if Z <> Y then out(c, exp(Z, x))""",
    "MTI with an unknown key share": """event began(G, G). event ended(G, G).
        query A: G, E: G, k: G; event(began(A, k)) && event(ended(E, k)) ==> A = E.
        process new a: exponent; new b: exponent; out(c, (exp(g, a), exp(g, b)));
        (! new x: exponent; out(c, exp(g, x)); in(c, Y: G); event began(exp(g, a), mul(exp(Y, a), exp(exp(g, b), x))))
        | ! in(c, (E: G, X: G)); if E <> identity then new y: exponent; out(c, exp(g, y));
          event ended(E, mul(exp(X, b), exp(E, y)))""",
    "MQV with a key that is registered late": """table registered(bitstring, G). const alice: bitstring.
        event began(G). event ended(bitstring, G).
        query n: bitstring, k: G; event(began(k)) && event(ended(n, k)) ==> n = alice.
        letfun shared(X: G, A: G, y: exponent, b: exponent) =
            exp(mul(X, exp(A, number(X))), add(y, times(number(exp(g, y)), b))).
        process new a: exponent; new b: exponent; insert registered(alice, exp(g, a)); out(c, (exp(g, a), exp(g, b)));
        (! in(c, (n: bitstring, e: exponent)); if n <> alice && e <> nought then insert registered(n, exp(g, e)))
        | (! new x: exponent; out(c, exp(g, x)); in(c, Y: G); event began(shared(Y, exp(g, b), x, a)))
        | ! in(c, (n: bitstring, X: G)); get registered(=n, A) in new y: exponent; out(c, exp(g, y));
          if shared(X, A, y, b) <> identity then event ended(n, shared(X, A, y, b))""",
    "no forward secrecy": f"""{SECRET} new a: exponent; new b: exponent; out(c, (exp(g, a), exp(g, b)));
        (! new x: exponent; out(c, exp(g, x)); in(c, Y: G);
           out(c, sealed(mul(exp(Y, a), exp(exp(g, b), x))))) | phase 1; out(c, b)""",
    "hashed MQV that leaks both of its own keys": hashed_mqv("(a, x)"),
    "SRP with a scrambler that comes early": srp("A <> identity", "u", early=True),
    "SRP with a constant scrambler": srp("A <> identity", "one", early=True),
    "SPAKE2 with one mask for both sides": f"""{SECRET} new pw: exponent; new M: G; out(c, M); ! new x: exponent;
        out(c, mul(exp(g, x), exp(M, pw))); in(c, Y: G);
        let key = div(Y, exp(M, pw)) in out(c, sealed(mul(key, exp(g, neg(x)))))""",
    "SPEKE with two sessions that meet": """event started(bitstring, G). event answered(bitstring, G).
        query n: bitstring, m: bitstring, k: G; event(started(n, k)) && event(started(m, k)) ==> n = m.
        process new pw: bitstring; ! new n: bitstring; new x: exponent; out(c, exp(point(pw), x)); in(c, Y: G);
        if Y <> identity then event started(n, exp(Y, x))""",
    "a signed exchange without identities": signed_exchange(named=False),
    "Lowe's attack": needham_schroeder(named=False),
    "a replay": f"""{SIGNING} event sent(G). event got(G). query X: G; inj-event(got(X)) ==> inj-event(sent(X)).
        process new a: skey; (! new x: exponent; event sent(exp(g, x)); out(c, sign((exp(g, x), true), a)))
        | ! in(c, m: bitstring); let (X: G, =true) = opened(m, pk(a)) in event got(X)""",
    "a coin that is spent twice": f"""table spent(G). {DONE} new k: exponent; new n: bitstring;
        out(c, (exp(g, k), point(n), exp(point(n), k))); insert spent(point(n));
        in(c, (T: G, W: G)); if W = exp(T, k) && T <> identity && T <> g then get spent(=T) in 0 else event done""",
    "two oracles in a row": f"""{SECRET} new a: exponent; new b: exponent; new H: G; out(c, H);
        out(c, sealed(exp(H, times(a, b))));
        (in(c, X: G); if X <> H then out(c, exp(X, a))) | in(c, X: G); if X <> H then out(c, exp(X, b))""",
    "a key under a public key": f"""fun aenc(bitstring, G): bitstring.
        reduc forall m: bitstring, k: exponent; adec(aenc(m, exp(g, k)), k) = m.
        {SECRET} new a: exponent; out(c, exp(g, a)); in(c, B: G); if mul(B, exp(g, a)) <> identity then
        out(c, aenc(s, mul(B, exp(g, a))))""",
    "a group in which logarithms are easy": f"""reduc forall e: exponent; log(exp(g, e)) = e. {SECRET}
        new x: exponent; new y: exponent; out(c, (exp(g, x), exp(g, y), sealed(exp(exp(g, x), y))))""",
    "a key that is a logarithm": f"reduc forall e: exponent; log(exp(g, e)) = e. {KEY} 0",
    "a tally that takes a logarithm": f"""reduc forall e: exponent; log(exp(g, e)) = e [private].
        fun vote(bitstring): exponent [data]. {SECRET} new x: exponent; new r: exponent;
        out(c, (exp(g, r), exp(g, add(vote(s), times(x, r)))));
        in(c, (U: G, V: G)); if U <> exp(g, r) then out(c, log(div(V, exp(U, x))))""",
    "a shared secret that pads with xor": f"""{XOR} {SECRET} new x: exponent; out(c, exp(g, x)); in(c, Y: G);
        if Y <> identity then new n: bitstring; out(c, (xor(n, kdf(exp(Y, x))), xor(s, n)))""",
    "a share under a pad that leaks": f"""{XOR} fun bits(G): bitstring [typeConverter].
        fun element(bitstring): G [typeConverter]. {SECRET} new pad: bitstring; new x: exponent;
        out(c, (xor(bits(exp(g, x)), pad), pad)); in(c, m: bitstring);
        let Y = element(xor(m, pad)) in if Y <> identity then out(c, sealed(exp(Y, x)))""",
    "decryption by a rule with two exponents": """fun pair(G, G): bitstring [data]. free m: G [private].
        reduc forall u: G, r: exponent, x: exponent; dec(pair(exp(g, r), mul(u, exp(g, times(r, x)))), x) = u.
        query attacker(m). process new x: exponent; new r: exponent;
        let box = pair(exp(g, r), mul(m, exp(g, times(r, x)))) in
        out(c, box); in(c, other: bitstring); if other <> box then out(c, dec(other, x))""",
    "a pad that two keys share": f"""{XOR} {SECRET} new x: exponent; new y: exponent; out(c, (exp(g, x), exp(g, y)));
        (out(c, xor(s, kdf(exp(exp(g, x), y))))
        | in(c, (Y: G, m: bitstring)); out(c, xor(m, kdf(exp(Y, y)))))""",
}
SECURE = {
    "a passive exchange": f"""{SECRET} new x: exponent; new y: exponent;
        out(c, (exp(g, x), exp(g, y), sealed(exp(exp(g, x), y))))""",
    "fresh nonces": f"{KEY} ! new r: exponent; in(c, e: exponent); out(c, (exp(g, r), add(r, times(e, x))))",
    "a challenge after the commitment": f"""{DONE} new x: exponent; out(c, exp(g, x)); ! in(c, R: G); new e: exponent;
        out(c, e); in(c, z: exponent); if exp(g, z) = mul(R, exp(exp(g, x), e)) then event done""",
    "Schnorr's signatures": schnorr("hash((R, m))"),
    "a commitment that binds": f"""{DONE} new H: G; out(c, H); in(c, C: G); new v: exponent; out(c, v);
        in(c, r: exponent); if C = mul(exp(g, v), exp(H, r)) then event done""",
    "weighted keys in a joint signature": musig("hash((A, B, K))"),
    "SRP with a scrambler that comes late": srp("A <> identity", "u", early=False),
    "hashed MQV that leaks its static key": hashed_mqv("a"),
    "a signed exchange with identities": signed_exchange(named=True),
    "Lowe's repair": needham_schroeder(named=True),
}
PASSWORD = "free pw: bitstring [private]. weaksecret pw. process "
DISTINGUISHED = {
    "a mask whose logarithm is known": f"""{PASSWORD} new x: exponent; out(c, mul(exp(g, x), exp(g, hash(pw))));
        in(c, Y: G); if Y <> identity then out(c, kdf(exp(div(Y, exp(g, hash(pw))), x)))""",
    "a generator that is a known power": f"""{PASSWORD} new x: exponent; out(c, exp(g, times(hash(pw), x)));
        in(c, Y: G); if Y <> identity then out(c, kdf(exp(Y, x)))""",
    "a verifier that is sent": f"{PASSWORD} new r: exponent; out(c, (exp(g, r), exp(exp(g, hash(pw)), r)))",
    "a proof of the password": f"""{PASSWORD} new r: exponent; out(c, exp(g, r)); new e: exponent;
        out(c, (e, add(r, times(e, hash(pw)))))""",
    "a vote in the exponent with no mask": """process new x: exponent; new r: exponent;
        out(c, (exp(g, r), exp(g, add(r, choice[nought, one]))))""",
    "a ballot that is copied": """process new x: exponent; new r: exponent; out(c, exp(g, x));
        out(c, (exp(g, r), mul(choice[identity, g], exp(exp(g, x), r))));
        in(c, (U: G, V: G)); if U <> exp(g, r) then out(c, div(V, exp(U, x)))""",
}
ALIKE = {
    "SPEKE": f"""{PASSWORD} new x: exponent; out(c, exp(point(pw), x)); in(c, Y: G);
        if Y <> identity then out(c, kdf(exp(Y, x)))""",
    "the decision problem of Diffie and Hellman": """process new x: exponent; new y: exponent; new z: exponent;
        out(c, (exp(g, x), exp(g, y), exp(g, choice[times(x, y), z])))""",
}
