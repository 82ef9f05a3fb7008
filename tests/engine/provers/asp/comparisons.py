"""Pairs of worlds with known answers, written for this project after the protocols that they name."""

from tests.engine.provers.cases import DH, FORALL, GROUP, B

LINKED = f"process ! new id: {B}; new key: {B}; ! new id2: {B}; new key2: {B}; Tag(choice[id, id2], choice[key, key2])"
TAG = f"let Tag(id: {B}, key: {B}) ="
PK = f"""fun pk({B}): {B}. fun aenc({B}, {B}): {B}. reduc forall m: {B}, x: {B}; adec(aenc(m, pk(x)), x) = m."""
SIGN = f"""fun vk({B}): {B}. fun sign({B}, {B}): {B}.
    reduc forall m: {B}, x: {B}; valid(sign(m, x), m, vk(x)) = true."""
AC = f"""fun mul({B}, {B}): {B}. {FORALL} mul(x, mul(y, z)) = mul(mul(x, y), z). {FORALL} mul(x, y) = mul(y, x)."""
LINEAR = f"fun crc({B}): {B}. {FORALL} crc(xor(x, y)) = xor(crc(x), crc(y))."
CIPHER = f"""fun enc({B}, {B}): {B}. fun dec({B}, {B}): {B}.
    {FORALL} dec(enc(x, y), y) = x. {FORALL} enc(dec(x, y), y) = x."""
ERRORS = f"const mac_error, nonce_error: {B}."


def new(*names):
    return " ".join(f"new {each}: {B};" for each in names)


def passport(mac_error):
    return f"""{ERRORS} {TAG}
        ({new("n")} out(c, n); in(c, (x: {B}, m: {B}));
         if m = h((x, id)) then (let (=n, y: {B}) = sdec(x, key) in out(c, h((y, key))) else out(c, nonce_error))
         else out(c, {mac_error}))
        | (in(c, n: {B}); {new("r")} let x = senc((n, r), key) in out(c, (x, h((x, id))))). {LINKED}"""


# Each needs an input that the attacker computes, or a replay that only an error message gives away.
PARTED = {
    "a crafted challenge": f"""{TAG} {new("r", "q")} out(c, (xor(id, r), q)); in(c, x: {B});
        out(c, h(xor(xor(x, r), h(q)))). {LINKED}""",
    "KCL07": f"{TAG} in(c, x: {B}); {new('r')} out(c, (xor(id, r), xor(r, h((x, key))))). {LINKED}",
    "CH07 with the nonce first": f"""{TAG} {new("r")} out(c, r); in(c, x: {B});
        let g = h(xor(xor(x, r), key)) in out(c, xor(h((id, g)), g)). {LINKED}""",
    "LAK06 with the nonce first": f"""{TAG} {new("r")} out(c, r); in(c, x: {B}); out(c, h(xor(xor(x, r), key))).
        {LINKED}""",
    "OTYT06 with a key that is not updated": f"""{TAG} in(c, x: {B}); out(c, h(xor(x, key)));
        in(c, y: {B}); 0. {LINKED}""",
    "LD07 with a masked update": f"""{TAG} {new("r")} out(c, xor(r, key)); in(c, (x: {B}, v: {B}));
        if v = h(xor(x, r)) then out(c, a). let Reader(key: {B}) = in(c, y: {B}); {new("n")}
        out(c, (n, h(xor(n, xor(y, key))))).
        process {new("k1", "k2")} (Reader(k1) | Tag(a, choice[k1, k2]))""",
    "a challenge in a group": f"""{GROUP} {TAG} {new("r")} out(c, add(id, r)); in(c, x: {B});
        out(c, h(add(x, neg(r)))). {LINKED}""",
    "a doubled share in a group": f"""{GROUP} process {new("r")} out(c, add(r, k)); in(c, x: {B});
        out(c, h(add(x, add(r, r)))); out(c, h(choice[neg(add(k, k)), l]))""",
    "a product": f"""{AC} process out(c, mul(k, l)); in(c, x: {B}); out(c, h(mul(x, s)));
        out(c, h(choice[mul(mul(k, a), mul(l, s)), k]))""",
    "a checksum that is linear": f"""{LINEAR} {TAG} {new("r")} out(c, xor(id, r)); in(c, x: {B});
        out(c, h(xor(x, crc(r)))). {LINKED}""",
    "two pads that must both cancel": f"""process out(c, xor(k, l)); in(c, (x: {B}, y: {B}));
        out(c, xor(h((xor(x, k), s)), h((y, s)))); in(c, (u: {B}, v: {B}));
        out(c, xor(h((xor(u, l), choice[s, k])), h((h(v), s))))""",
    "inputs that must be equal but not zero": f"""process in(c, (x: {B}, y: {B}, z: {B}));
        if xor(x, k) = xor(y, k) then out(c, (h(xor(x, l)), h(xor(choice[y, z], l))))""",
    "a static exponent": f"""{DH} {TAG} {new("r")} out(c, r); in(c, x: {B}); out(c, h((exp(x, key), xor(r, r)))).
        {LINKED}""",
    "an unauthenticated Diffie-Hellman key": f"""{DH} query secret z [real_or_random].
        process {new("e")} out(c, exp(g, e)); in(c, x: {B}); let z = h(exp(x, e)) in 0""",
    "a key of the attacker's": f"""{PK} process in(c, (=h(a), x: {B})); {new("r")}
        out(c, aenc((r, choice[a, b]), x))""",
    "private authentication with no decoy": f"""{PK} process out(c, (pk(k), pk(l), pk(s))); in(c, x: {B});
        let (n: {B}, =pk(choice[l, s])) = adec(x, k) in {new("r")} out(c, aenc((n, r), pk(choice[l, s])))""",
    "a signature on a chosen message": f"""{SIGN} process out(c, (vk(k), xor(s, l))); in(c, x: {B});
        if xor(x, s) = l then out(c, sign(x, choice[k, l]))""",
    "the two errors of BAC": passport("mac_error"),
    "the two errors of 5G-AKA": f"""{ERRORS} let Phone(key: {B}, next: {B}) = in(c, (r: {B}, x: {B}, m: {B}));
        let n = xor(x, h((key, r))) in
        if m = h((key, n, r)) then (if n = next then out(c, h((r, key, a))) else out(c, nonce_error))
        else out(c, mac_error).
        process {new("r", "n1", "n2")} out(c, (r, xor(n1, h((k, r))), h((k, n1, r))));
        (Phone(k, n1) | Phone(choice[k, l], n2))""",
    "a cell that the attacker resets": f"""process {new("n")} out(c, xor(n, k)); (out(d, n) | ! in(d, v: {B});
        in(c, x: {B}); out(c, h((choice[v, h((v, x))], l))); out(d, xor(xor(v, x), h(b))))""",
    "a row under a forged index": f"""process insert t(xor(k, h(a)), choice[a, b]); out(c, xor(k, l));
        in(c, x: {B}); get t(=xor(x, l), y) in out(c, y)""",
    "a silent branch": f"process in(c, x: {B}); if x = h(h(choice[a, k])) then 0 else out(c, b)",
    "a lookup that silences": f"""process insert t(choice[h(h(a)), k], a); out(c, a); in(c, x: {B});
        get t(=x, y) in 0 else out(c, b)""",
    "an input that only one world awaits": f"""process in(c, x: {B}); if x = choice[h(h(a)), k] then in(c, =l)""",
    "a guess after a forgery": f"""weaksecret s. process ! {new("n", "r")} out(c, (xor(n, l), xor(k, l), r));
        in(c, x: {B}); if xor(x, k) = n then out(c, h((s, r)))""",
    "a stolen card and a chosen nonce": f"""weaksecret s. process out(c, xor(h(k), h(s)));
        ! {new("n")} out(c, xor(n, l)); in(c, x: {B}); out(c, h((h(k), xor(xor(x, n), l))))""",
    "a password over a key of the attacker's": f"""{PK} weaksecret s.
        process in(c, (x: {B}, =h(a))); {new("n")} out(c, aenc((n, h((n, s))), x))""",
    "a confirmation before the peer's": f"""{DH} weaksecret s. process ! in(c, x: {B}); {new("e")}
        out(c, (exp(g, e), h((exp(x, e), s))))""",
    "a strong secret that is compared": "noninterf s. process if h(s) = h((a, b)) then out(c, a)",
    "a strong secret that silences": "noninterf s. process if s = h(a) then 0 else out(c, a)",
    "a strong secret in the middle of its list": "noninterf s among (k, h(l), l). process out(c, (h(s), h(h(l))))",
    "a share that is used again": f"""query secret z [real_or_random]. process {new("n")} ! {new("r")} out(c, r);
        in(c, x: {B}); let z = h(xor(xor(n, x), h(r))) in 0""",
    "worlds with different threads": f"""equivalence (out(c, xor(k, l)) | in(c, x: {B}); out(c, h(xor(x, k)))
        | out(c, h(l))) (out(c, xor(k, l)) | in(c, x: {B}); out(c, h(xor(x, k))) | out(c, h(s)))""",
}

MATCHED = {
    "a one-time pad": f"process ! in(c, (x: {B}, y: {B})); {new('n')} out(c, xor(choice[x, y], n))",
    "KCL07 repaired": f"{TAG} in(c, x: {B}); {new('r')} out(c, (r, xor(id, h((x, r, key))))). {LINKED}",
    "CH07": f"""{TAG} in(c, x: {B}); {new("r")} let g = h(xor(xor(x, r), key)) in
        out(c, (r, xor(h((id, g)), g))). {LINKED}""",
    "a pad in a group": f"{GROUP} process ! in(c, x: {B}); {new('n')} out(c, add(choice[x, a], n))",
    "a fresh exponent": f"""{DH} process ! {new("n", "m", "r")}
        out(c, (exp(g, n), exp(g, m), choice[exp(exp(g, n), m), exp(g, r)]))""",
    "private authentication with a decoy": f"""{PK} process out(c, (pk(k), pk(l), pk(s))); in(c, x: {B}); {new("r")}
        let (n: {B}, =pk(choice[l, s])) = adec(x, k) in out(c, aenc((n, r), pk(choice[l, s])))
        else out(c, aenc(r, pk(k)))""",
    "a keyed login": f"""weaksecret s. process out(c, xor(h(k), h(s)));
        ! {new("n")} out(c, (xor(h(k), n), h((n, k))))""",
    "EKE": f"""{DH} {CIPHER} weaksecret s. process ! in(c, x: {B}); {new("e", "n")}
        out(c, (enc(exp(g, e), s), enc(n, exp(dec(x, s), e))))""",
    "a strong secret under a fresh pad": f"noninterf s. process ! {new('n')} out(c, xor(s, n))",
    "a fresh share": f"""query secret z [real_or_random]. process ! {new("n")} out(c, senc(n, k)); in(c, x: {B});
        let z = xor(n, x) in 0""",
}
