"""False queries by name: those that the provers' tests have, and some more that one fault each needs."""

from tests.engine.provers.cases import AGREE, ATTACKED, DH, FORALL, SECRET, B
from tests.engine.provers.traps import REASONED, REPLAYED

FALSE = {
    "two names that differ": f"process new n: {B}; out(c, n); new m: {B}; out(c, choice[n, m])",
    "a hashed password": "weaksecret s. process out(c, h(s))",
    "an output on one side": "process if choice[a, b] = a then out(c, a)",
    "a key that an equation opens": f"""fun enc({B}, {B}): {B}. fun dec({B}, {B}): {B}.
        {FORALL} dec(enc(x, y), y) = x. {SECRET} out(c, enc(s, a))""",
    "a shared exponential": f"{DH} {SECRET} out(c, exp(g, k)); out(c, senc(s, exp(exp(g, a), k)))",
    "a pad that leaks in the next phase": f"{SECRET} out(c, xor(s, k)); phase 1; out(c, k)",
    "a secret in the second field": f"{SECRET} out(c, (k, s))",
    "two inputs that differ": f"{SECRET} in(c, x: {B}) [precise]; in(c, y: {B}) [precise]; out(c, senc(s, (x, y)))",
    "a test that two inputs differ": f"{SECRET} in(c, x: {B}); in(c, y: {B}); if x <> y then out(c, s)",
    "a false assumption": f"not attacker(k). {SECRET} out(c, k); out(c, senc(s, k))",
    "an oracle for all but one": f"""{SECRET} (in(c, x: {B}); if x <> a then out(c, senc(x, k)))
        | (in(c, x: {B}); out(c, senc(x, k))) | (in(c, =senc(a, k)); out(c, s))""",
    "an oracle for equal pairs": f"""{SECRET} (in(c, x: {B}); out(c, senc((x, x), k)))
        | (in(c, x: {B}); in(c, y: {B}); out(c, senc((x, y), k))) | (in(c, =senc((a, b), k)); out(c, s))""",
    "another message": f"{AGREE} event begin(a); event end(b)",
    **ATTACKED,
    **REPLAYED,
    **REASONED,
}
