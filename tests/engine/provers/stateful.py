"""Models that keep state in a private channel, as people write them, and broken variants of them."""

B = "bitstring"
PRELUDE = f"""free c: channel. free cell: channel [private]. fun store({B}): channel [private].
free a, b: {B}. free k, s, l: {B} [private]. const unused, used, left, right: {B}.
fun mac(nat, {B}): {B}. fun h({B}): {B}. fun tag({B}, {B}): {B}. fun bits(nat): {B} [data].
fun as_bits(nat): {B} [data, typeConverter]. letfun next(n: nat) = n + 1.
event Sent(nat). event Acc(nat). event Gave({B}, nat). event Took({B}, nat). event Issued({B}). event Spent({B}).
table seen({B}). table log({B}, {B}).
"""
ONCE = "query n: nat; inj-event(Acc(n)) ==> inj-event(Sent(n))."
EACH = f"query x: {B}, n: nat; inj-event(Took(x, n)) ==> inj-event(Gave(x, n))."
SPENT = f"query x: {B}; inj-event(Spent(x)) ==> inj-event(Issued(x))."
TOKEN = "(!in(c, n: nat); event Sent(n); out(c, (n, mac(n, k))))"
ASK = f"in(c, (n: nat, t: {B}));"
ACCEPT = "if t = mac(n, k) && n > m then (event Acc(n); out(cell, n)) else out(cell, m)"
COUNTER = f"{ONCE} process out(cell, 0) | {TOKEN} | (!{ASK} in(cell, m: nat); {ACCEPT})"
DEVICES = f"""{EACH}
let Token(key: {B}, own: channel) = in(own, n: nat); event Gave(key, n); out(c, (n, mac(n, key))); out(own, n + 1).
let Server(key: {B}, last: channel) = {ASK} if t = mac(n, key) then in(last, m: nat);
  if n >= m then (event Took(key, n); out(last, n + 1)) else out(last, m).
process !new key: {B}; new one: channel; new other: channel;
  (out(one, 0) | out(other, 0) | !Token(key, one) | !Server(key, other))"""
NAMED = f"""{EACH} process (!new id: {B}; out(c, id); out(store(id), 0))
| (!in(c, (id: {B}, n: nat)); event Gave(id, n); out(c, mac(n, tag(id, k))))
| (!in(c, (id: {B}, n: nat, t: {B})); if t = mac(n, tag(id, k)) then in(store(id), m: nat);
   if n > m then (event Took(id, n); out(store(id), n)) else out(store(id), m))"""
FLAG = f"""{SPENT} process !new x: {B}; new flag: channel; event Issued(x); out(c, tag(x, k));
  (out(flag, unused) | !in(c, =tag(x, k)); in(flag, f: {B});
   if f = unused then (event Spent(x); out(flag, used)) else out(flag, f))"""
MINT = f"(!new x: {B}; event Issued(x); out(c, (x, tag(x, k))))"
LOCK = f"""{SPENT} process out(cell, ()) | {MINT} | (!in(c, (x: {B}, t: {B})); if t = tag(x, k) then in(cell, ());
  get seen(=x) in out(cell, ()) else insert seen(x); event Spent(x); out(cell, ()))"""
DEVICE = f"""query attacker((s, l)). process out(cell, unused)
| (!in(c, x: {B}); in(cell, y: {B}); if y = unused && (x = left || x = right) then out(cell, x) else out(cell, y))
| (!in(cell, y: {B}); out(cell, y); if y = left then out(c, s) else if y = right then out(c, l))"""
MASKED = f"""{ONCE} process out(cell, 0)
| (!in(c, n: nat); new r: {B}; event Sent(n); out(c, (r, xor(bits(n), tag(r, k)), mac(n, tag(r, l)))))
| (!in(c, (r: {B}, x: {B}, t: {B})); let bits(n) = xor(x, tag(r, k)) in if t = mac(n, tag(r, l)) then
   in(cell, m: nat); if n > m then (event Acc(n); out(cell, n)) else out(cell, m))"""


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


SECURE = {
    "a counter": COUNTER,
    "a counter with types": "set ignoreTypes = false. " + COUNTER,
    "a keeper": f"{COUNTER} | (!in(cell, x: nat); out(cell, x))",
    "an event after the write": changed(COUNTER, "event Acc(n); out(cell, n)", "out(cell, n); event Acc(n)"),
    "an event beside the write": changed(COUNTER, "event Acc(n); out(cell, n)", "event Acc(n) | out(cell, n)"),
    "the next number only": changed(COUNTER, "n > m", "n = m", "out(cell, n)", "out(cell, next(m))"),
    "a named value": changed(COUNTER, "n > m", "n >= m", "out(cell, n)", "let up = n + 1 in out(cell, up)"),
    "a write that ends a macro": changed(
        COUNTER, "process", "let Put(to: channel, v: nat) = out(to, v). process", "out(cell, n)", "Put(cell, n)"
    ),
    "a countdown": changed(COUNTER, "out(cell, 0)", "out(cell, 3)", "n > m", "n < m"),
    "a record": changed(
        COUNTER,
        *("out(cell, 0)", "out(cell, (k, 0))", "m: nat)", f"(key: {B}, m: nat))", "t = mac(n, k)", "t = mac(n, key)"),
        *("out(cell, n)", "out(cell, (key, n))", "out(cell, m)", "out(cell, (key, m))"),
    ),
    "a record within a record": changed(
        COUNTER,
        *("out(cell, 0)", "out(cell, (0, (k, 0)))", "m: nat)", "(i: nat, (=k, m: nat)))"),
        *("out(cell, n)", "out(cell, (i + 1, (k, n)))", "out(cell, m)", "out(cell, (i, (k, m)))"),
    ),
    "a counter beside a history": changed(
        COUNTER,
        *("out(cell, 0)", "out(cell, (1, a))", "m: nat)", f"(m: nat, past: {B}))", "n > m", "n = m"),
        *("out(cell, n)", "out(cell, (m + 1, (past, t)))", "out(cell, m)", "out(cell, (m, past))"),
    ),
    "a record that is opened later": changed(
        COUNTER,
        *("out(cell, 0)", "out(cell, (a, 0))", "m: nat);", f"whole: {B}); let (x: {B}, m: nat) = whole in"),
        *("out(cell, n)", "out(cell, (t, n))", "out(cell, m)", "out(cell, whole)"),
    ),
    "cells for each device": DEVICES,
    "cells for each device with types": "set ignoreTypes = false. " + DEVICES,
    "a cell for each identity": NAMED,
    "a cell for two known identities": changed(
        NAMED, f"(!new id: {B}; out(c, id); out(store(id), 0))", "out(store(a), 0) | out(store(b), 0)"
    ),
    "a flag": FLAG,
    "a boolean flag": changed(FLAG, f"f: {B}", "f: bool", "f = unused", "not(f)", "unused", "false", "used", "true"),
    "a flag that is always set": changed(FLAG, "else out(flag, f)", "else out(flag, used)"),
    "a lock round a table": LOCK,
    "a lock round a wider table": changed(
        LOCK,
        "seen(=x)",
        "log(=x, y)",
        "insert seen(x); event Spent(x)",
        f"event Spent(x); new y: {B}; insert log(x, y)",
    ),
    "a lock for each identity": changed(
        LOCK, "out(cell, ()) | ", "", "(x, k))))", "(x, k))); out(cell, ()))", "cell", "store(x)"
    ),
    "a device that is set once": DEVICE,
    "a key that is hashed on": f"""{SPENT} process out(cell, k) | (!in(c, x: {B}); event Issued(x); out(c, tag(x, l)))
      | (!in(cell, x: {B}); out(c, x); in(c, =tag(x, l)); event Spent(x); out(cell, h(x)))""",
    "a nonce that is renewed": f"""{SPENT} process out(cell, k) | (!in(c, x: {B}); event Issued(x); out(c, tag(x, l)))
      | (!in(cell, x: {B}); out(c, x); in(c, =tag(x, l)); new y: {B}; event Spent(x); out(cell, y))""",
    "a counter under xor": MASKED,
    "a counter under xor with no constructor": changed(MASKED, "bits(", "as_bits("),
    "numbers that are given out once": """query n: nat, i, j: time; event(Sent(n))@i && event(Sent(n))@j ==> i = j.
      process out(cell, 0) | (!in(cell, m: nat); event Sent(m); out(cell, m + 1))""",
}

# Each has an attack.
BROKEN = {
    "the same number again": changed(COUNTER, "n > m", "n >= m"),
    "a counter that is not raised": changed(COUNTER, "out(cell, n)", "out(cell, m)"),
    "a counter that is reset": f"{COUNTER} | (!in(cell, x: nat); out(cell, 0))",
    "a counter that follows any number": changed(COUNTER, "else out(cell, m)", "else out(cell, n)"),
    "two initial values": f"{COUNTER} | out(cell, 0)",
    "a replicated initial value": changed(COUNTER, "out(cell, 0)", "(!out(cell, 0))"),
    "a leaked channel": f"{COUNTER} | out(c, cell)",
    "a channel that is passed on": changed(COUNTER, "process", "table at(channel). process")
    + " | (insert at(cell); get at(d) in out(d, 0))",
    "a branch that writes twice": changed(COUNTER, "else out(cell, m)", "else (out(cell, m) | out(cell, m))"),
    "a write before the test": changed(COUNTER, "m: nat);", "m: nat); out(cell, m); in(cell, z: nat);")
    + " | (!in(cell, x: nat); out(cell, x))",
    "a cell for each session": changed(
        COUNTER, "out(cell, 0) | ", "", "in(cell, m: nat);", "new cell: channel; (out(cell, 0) | in(cell, m: nat);"
    )
    + ")",
    "an identity that registers twice": changed(NAMED, f"new id: {B}; out(c, id)", f"in(c, id: {B})"),
    "a flag that is cleared": changed(FLAG, "else out(flag, f)", "else out(flag, unused)"),
    "a row that is inserted after the lock": changed(
        LOCK, "insert seen(x); event Spent(x); out(cell, ())", "event Spent(x); out(cell, ()); insert seen(x)"
    ),
    "a row that is sought before the lock": changed(
        LOCK, "in(cell, ());", "", "in out(cell, ()) else", "in 0 else in(cell, ());"
    ),
    "another row": changed(LOCK, "insert seen(x)", "insert seen(t)"),
    "a device that is set again": changed(DEVICE, "y = unused && ", ""),
}
