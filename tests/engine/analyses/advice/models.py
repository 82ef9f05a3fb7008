"""Small models that resolution does not settle at once. The head is one line, so each text's own start at 2."""

HEAD = (
    "free c: channel. type key. fun senc(bitstring, key): bitstring. const a, b: bitstring. "
    "free d, e: channel [private]. "
    "reduc forall m: bitstring, k: key; sdec(senc(m, k), k) = m. fun f(bitstring): bitstring [data]. "
    "free s: bitstring [private]. event sent(bitstring). event got(bitstring). table t(bitstring).\n"
)
SECRET = HEAD[:-1] + " query attacker(s).\n"
INJECTIVE = HEAD + "query x: bitstring; inj-event(got(x)) ==> inj-event(sent(x)).\n"
READ_TWICE = (
    SECRET
    + """let Owner = new n: bitstring; out(d, n).
let Door = in(d, x: bitstring);
  in(d, y: bitstring);
  if x = y then out(c, s).
process Owner | Door
"""
)
_PEELS = """process new k: key; new l: key; (!in(c, x: bitstring); out(c, senc((x, x), k)))
 | (!in(c, m: bitstring); let (f(x), y: bitstring) = sdec(m, k) in out(c, senc((x, y), k)))
"""
NEEDS_A_HINT = (
    HEAD
    + "query x: bitstring; event(got(x)) ==> event(sent(x)).\n"
    + _PEELS
    + """ | (!in(c, m: bitstring); let (x: bitstring, y: bitstring) = sdec(m, k) in event sent(x); out(c, senc(x, l)))
 | (!in(c, m: bitstring); let x = sdec(m, l) in event got(x))
"""
)
NEEDS_A_LEMMA = SECRET + _PEELS + " | (!in(c, m: bitstring); let (=b, =a) = sdec(m, k) in out(c, s))\n"
REPLAYED = (
    INJECTIVE
    + """process new k: key; (!new n: bitstring; event sent(n); out(c, senc(n, k)))
 | (!in(c, m: bitstring); let x = sdec(m, k) in event got(x))
"""
)
FORGED = INJECTIVE + "process (!new n: bitstring; event sent(n); out(c, n)) | (!in(c, m: bitstring); event got(m))\n"
HANDED_OVER = (
    INJECTIVE + "process (!new n: bitstring; event sent(n); out(d, n)) | (!in(d, m: bitstring); event got(m))\n"
)
