"""Queries, each aimed at one rule of resolution. `docs/resolution.md` has the rules.

Those of `REPLAYED` and `REASONED` are false. Some engine finds an attack on each of the first. For the
second none does, and the comment gives the attack.
"""

from tests.engine.provers.cases import DH, FORALL, GROUP, SECRET, B

SECOND_XOR = f"""fun p({B}, {B}): {B}. const o: {B}. {FORALL} p(x, p(y, z)) = p(p(x, y), z).
{FORALL} p(x, y) = p(y, x). {FORALL} p(x, o) = x. {FORALL} p(x, x) = o."""
UNION = f"""fun u({B}, {B}): {B}. const o: {B}. {FORALL} u(x, u(y, z)) = u(u(x, y), z).
{FORALL} u(x, y) = u(y, x). {FORALL} u(x, o) = x."""
PRIVATE_XOR, PRIVATE_UNION = (each.replace(". const", " [private]. const") for each in (SECOND_XOR, UNION))
TYPED = "set ignoreTypes = false. type key. free q: key [private]."
ALWAYS = f"pred good({B}). clauses forall x: {B}; good(x)."
NEVER_RUNS = "insert t(a, a); get t(=a, =a) in 0 else"  # the clauses take this branch, and no run does
CHOSEN_LATE = f"new n: {B}; in(c, m: {B}); out(c, n); in(c, x: {B})"
GOAL = "query event(goal). process"

REPLAYED = {
    # A summand that the attacker knows only later
    "a summand chosen late": f"{SECRET} {CHOSEN_LATE}; if m = xor(x, n) then out(c, s)",
    "a summand of a group chosen late": f"{GROUP} {SECRET} {CHOSEN_LATE}; if m = add(x, n) then out(c, s)",
    "a summand chosen late, for an event": f"{GOAL} {CHOSEN_LATE}; if m = xor(x, n) then event goal",
    "a summand chosen late, at a precise input": f"""{SECRET} new n: {B}; in(c, m: {B}) [precise]; out(c, n);
        in(c, x: {B}); if m = xor(x, n) then out(c, s)""",
    "a summand chosen late, after a name that depends on it": f"""{SECRET} new n: {B}; in(c, m: {B}); new r: {B};
        out(c, (n, r)); in(c, x: {B}); if m = xor(x, n) then in(c, =r); out(c, s)""",
    "a summand chosen after an event": f"""query x: {B}; event(end(x)) ==> (event(middle(a)) ==> event(begin(a))).
        process (event begin(a); out(c, s))
        | (in(c, m: {B}); event middle(a); in(c, x: {B}); if m = xor(x, s) then event end(x))""",
    # Summands that cancel
    "two summands that cancel": f"""fun f({B}): {B} [private]. query attacker(senc((a, a), s)). process out(c, k)
        | insert t(a, a) | get t(x, y) in in(c, =xor(xor(f(x), f(y)), k)); out(c, senc((x, y), s))""",
    # Several sums
    "xor inside a group": f"{GROUP} {SECRET} out(c, add(xor(s, k), l)); out(c, k); out(c, l)",
    "one xor inside another": f"{SECOND_XOR} {SECRET} out(c, p(xor(s, k), l)); out(c, xor(l, a)); out(c, p(k, b))",
    "a summand that another sum gives": f"""{GROUP} free m, n: {B} [private].
        {SECRET} out(c, xor(s, xor(k, l))); out(c, add(k, m)); out(c, add(l, n)); out(c, m); out(c, n)""",
    # Sums that the attacker cannot open
    "a private sum that collapses to a constant": f"""{PRIVATE_XOR}
        {SECRET} out(d, p(a, k)) | in(d, x: {B}); in(c, =p(x, k)); out(c, s)""",
    "a private sum that collapses to the attacker's name": f"""{PRIVATE_XOR} {SECRET} (in(c, y: {B}); out(d, p(y, k)))
        | in(d, x: {B}); in(c, =p(x, k)); out(c, s)""",
    "a private union with its unit": f"{PRIVATE_UNION} {SECRET} in(c, x: {B}); in(c, =u(x, a)); out(c, s)",
    "a private union that collapses to the zero of xor": f"""{PRIVATE_UNION} {SECRET} out(c, xor(a, b)); in(c, x: {B});
        in(c, =u(zero, x)); out(c, s)""",
    "a union with a constant and a repeated variable": f"""{UNION} {SECRET} in(c, x: {B}); new n: {B}; out(c, n);
        in(c, =u(u(a, n), u(x, x))); out(c, s)""",
    # Channels
    "a channel that leaks later": """event opened(channel). query y: channel, i, j: time;
        event(opened(y))@i && attacker(y) ==> event(goal)@j && j < i.
        process new e: channel; ((out(e, s); event goal; out(c, e)) | (in(e, =s); event opened(e)))""",
    "a channel that leaks later, under an axiom": f"""axiom attacker(s) ==> false.
        {GOAL} (out(d, s); out(c, d)) | (in(d, =s); in(c, =d); event goal)""",
    "a message that is never sent": f"query x: {B}; event(end(x)) ==> mess(c, x). process event end(a)",
    "a message that is known and never sent": f"""query x: {B}; event(end(x)) ==> mess(c, x).
        process in(c, (x: {B}, y: {B})); event end(x)""",
    "a message that only the attacker sends": f"query mess(d, b). process out(c, d); in(d, x: {B})",
    # Effects
    "an event in a pattern that does not match": f"letfun g() = event goal; a. {GOAL} in(c, (=g(), =s))",
    "an event in the pattern of a value that fails": f"letfun g() = event goal; a. {GOAL} let (=g()) = sdec(a, k) in 0",
    "a barrier after such a pattern": f"""letfun g() = event goal; a.
        {SECRET} let (=g(), y: {B}) = (b, a) in 0 else sync 1; out(c, s)""",
    # Phases
    "induction across a phase": "query attacker(s) [induction]. process out(c, s); phase 1; out(c, a)",
    "induction on a table across a phase": """query table(t(a, s)) [induction].
        process insert t(a, s); phase 1; out(c, a)""",
    "an axiom about an unused phase": f"""axiom x: {B}; mess(d, x) phase 2 ==> false.
        {GOAL} (phase 1; (out(d, a) | in(d, x: {B}); event goal)) | (phase 3; 0)""",
    "a message in an unused phase": f"""query x: {B}; event(end(x)) ==> mess(c, x) phase 1.
        process in(c, x: {B}); event end(x)""",
    # Facts that are derivable, and yet do not hold
    "a redundant clause whose stand-in never runs": f"""query event(goal) ==> attacker(k).
        process (in(c, =h(k)); event goal) | (in(c, senc_of: {B}); if sdec(senc_of, l) = a then out(c, h(k)))
        | out(c, senc(a, l)) | ({NEVER_RUNS} out(c, k))""",
    "a redundant clause, under an axiom": f"""axiom attacker(k) && event(goal) ==> false.
        {GOAL} (in(c, =h(k)); event goal) | (in(c, senc_of: {B}); if sdec(senc_of, l) = a then out(c, h(k)))
        | out(c, senc(a, l)) | ({NEVER_RUNS} out(c, k))""",
    # Times
    "a fact that also holds later": """query i, j: time; attacker(s)@i && event(goal)@j ==> attacker(s) && i < j.
        process out(c, s); in(c, =s); event goal""",
    "a row that is inserted again": """query i, j: time; table(t(a, s))@i && event(goal)@j ==> table(t(a, s)) && i < j.
        process insert t(a, s); get t(=a, =s) in event goal; insert t(a, s)""",
    "two events at one time": """query i: time; event(goal)@i ==> event(begin(a))@i.
        process event begin(a); event goal""",
    "an axiom about two events at one time": f"""axiom x: {B}, y: {B}, i: time; event(begin(x))@i && event(end(y))@i
        ==> false. {GOAL} event begin(a); event end(a); event goal""",
    "a restriction about two events at one time": f"""restriction x: {B}, y: {B}, i: time;
        event(begin(x))@i && event(begin(y))@i ==> x = y.
        {SECRET} in(c, x: {B}); event begin(x); in(c, y: {B}); event begin(y); if x <> y then out(c, s)""",
    # Two worlds
    "a public variable that is also tested": f"query secret x public_vars x [real_or_random]. process new x: {B}",
    "a public variable that fails": f"""let P(y: {B} or fail) = new x: {B}; out(c, x).
        query secret x public_vars y [real_or_random]. process P(sdec(a, k))""",
    "the else branch of a diff pattern": f"""process in(c, m: {B});
        let choice[x: {B}, y: {B}] = sdec(m, k) in out(c, a) else out(c, choice[a, b])""",
    "a predicate in a biprocess": f"{ALWAYS} process in(c, x: {B}); if good(x) then out(c, choice[a, b])",
    "an input that refuses a type": f"""{TYPED}
        equivalence (out(d, q) | in(d, x: key); out(c, a)) (out(d, s) | in(d, x: key); out(c, a))""",
    "a field that refuses a type": f"""{TYPED} equivalence (out(d, (q, a)) | in(d, (x: key, y: {B})); out(c, a))
        (out(d, (s, a)) | in(d, (x: key, y: {B})); out(c, a))""",
    "a hint against every comparison": f"nounif x: {B}; attacker(x). process out(c, k); out(c, choice[k, l])",
    "a hint against every projection": f"""nounif x: {B}, y: {B}; attacker(( *x, *y))/20000.
        {SECRET} out(c, xor((s, a), k)); out(c, k)""",
}

REASONED = {
    # The one process may pass s straight to the other.
    "a message that the attacker does not overhear": f"""query x: {B}; event(end(x)) ==> attacker(x).
        process out(c, s) | in(c, x: {B}); event end(x)""",
    # Barrier 1 never opens on the left, so only the right sends a.
    "a barrier that opens on one side": """equivalence (if a = b then (sync 1; out(c, b)) else (sync 2; out(c, a)))
        (sync 2; out(c, a))""",
    # With x = 1 and z = 0, no y will do.
    "a predicate whose clause has a variable of its own": """pred below(nat, nat). event at(nat, nat).
        clauses forall x: nat, y: nat, z: nat; y < x && y <> z -> below(x, z).
        query x: nat, z: nat; event(at(x, z)) ==> below(x, z). process event at(1, 0)""",
    # The same, where an equation takes y out of the conclusion.
    "a predicate whose variant loses a variable": f"""pred below({B}, nat). event at({B}, nat).
        fun f(nat, nat): {B}. fun g(nat): {B}. equation forall x: nat, y: nat; f(x, y) = g(x).
        clauses forall x: nat, y: nat, z: nat; y < x && y <> z -> below(f(x, y), z).
        query x: {B}, z: nat; event(at(x, z)) ==> below(x, z). process event at(g(1), 0)""",
    # The value f(a) has no private name, and passes the test.
    "a strong secret that equals a private name": f"""fun f({B}): {B} [private]. equation f(a) = k.
        noninterf s. process if s = k then out(c, a)""",
    # Only the right side has a run that sends.
    "a restriction that binds one world": """restriction event(begin(a)) ==> false.
        equivalence (event begin(a); out(c, a)) (event begin(b); out(c, a))""",
    # The first field is a key on the left only.
    "two types behind a hint": f"""{TYPED} table u({B}). nounif x: {B}; table(u( *x))/20000.
        equivalence (insert u((q, a)); get u(x) in out(c, x)) (insert u((s, a)); get u(x) in out(c, x))""",
    # Take the first time at which the attacker has s.
    "an earlier phase for an earlier time": """query i, j: time; attacker(s)@i ==> attacker(s)@j && j < i.
        process out(c, s); phase 1; out(c, a)""",
    # Both come in one message.
    "an axiom's fact across a phase": """axiom attacker(s) phase 0 ==> attacker(k) phase 1.
        query i, j: time; attacker(s)@i ==> attacker(k)@j && j < i. process out(c, (s, k)); phase 1; out(c, a)""",
    # The attacker learns s from that very message.
    "knowledge before the message that gives it": """set privateCommOnPublicTerms = false.
        query i, j: time; mess(c, s)@i ==> attacker(s)@j && j < i. process out(c, s)""",
    # It can apply f to the first alone.
    "two types that no function gives": f"""set ignoreTypes = false. type one. type other. fun f(one): {B}.
        equivalence (new n: one; out(c, n)) (new m: other; out(c, m))""",
    # An attacker that respects types can take only the first as a key.
    "two names of different types": f"{TYPED} equivalence (out(c, q)) (out(c, s))",
}

# True queries beside those, which the narrower rules must still prove.
STILL_PROVED = {
    "a summand that never leaks": f"{SECRET} in(c, m: {B}); in(c, x: {B}); if m = xor(x, k) then out(c, s)",
    "a summand that only a resolvent brings in": f"""{SECRET} (!in(c, x: {B}); out(c, h((xor(x, k), l))))
        | in(c, y: {B}); in(c, =h((y, l))); out(c, s)""",
    "xor inside a group, under a secret": f"{GROUP} {SECRET} out(c, add(xor(s, k), l)); out(c, l)",
    "a message that is sent": f"""query x: {B}; event(end(x)) ==> mess(c, x).
        process in(c, x: {B}); event end(x)""",
    "a key that the attacker must have": f"""query x: {B}; event(end(x)) ==> event(begin(x)) || attacker(k).
        process (!new n: {B}; event begin(n); out(c, senc(n, k))) | (in(c, =a); out(c, k))
        | !in(c, x: {B}); event end(sdec(x, k))""",
    "a message that the attacker is set to overhear": f"""set privateCommOnPublicTerms = false.
        query x: {B}; event(end(x)) ==> attacker(x). process out(c, s) | in(c, x: {B}); event end(x)""",
    "induction beside a phase": "query attacker(s) [induction]. process out(c, senc(s, k)); phase 1; out(c, a)",
    "a predicate that follows from its clauses": f"""{ALWAYS} query x: {B}; event(end(x)) ==> good(x).
        process in(c, x: {B}); event end(x)""",
    "typed inputs in two worlds": f"""{TYPED} process in(c, (x: key, y: {B})); in(c, z: key);
        out(c, choice[senc(y, k), senc(y, l)])""",
    "two sums beside messages of other types": f"""{TYPED} {SECOND_XOR} {SECRET} in(c, x: {B});
        in(c, =p(h(x), xor(a, k))); out(c, s)""",
    "a type that only an input has": """set ignoreTypes = false. type key.
        process out(c, choice[k, l]); in(c, x: key); in(c, (y: key, =x)); out(c, a)""",
    "a type that only a field has": f"""set ignoreTypes = false. type key. fun wrap(key): {B} [data].
        process out(c, choice[k, l])""",
    "a private union that is no channel": f"""{TYPED} {PRIVATE_UNION} fun line({B}): channel. {SECRET}
        in(c, x: {B}); out(d, o) | in(d, y: {B}); in(c, =u(y, x)); out(line(y), d)""",
    "a public summand that an isolation leaves": f"""{GROUP} {SECRET} new n: {B};
        out(c, xor(add(neg(add(n, a)), xor(k, a)), b))""",
    "data that is a premise and a summand": f"""{TYPED} fun wrap(channel): {B} [data]. {SECRET}
        out(c, d) | in(d, wrap(x: channel)); out(c, xor(k, wrap(x)))""",
    "an output that repeats its argument": f"""set privateCommOnPublicTerms = false.
        query x: {B}; event(end(x)) ==> attacker(x). process in(c, x: {B}); if x <> a then out(c, senc(x, x))""",
    "a lemma about a public constant": f"""{DH} axiom x: {B}; attacker(x) ==> attacker(x) [fullSat].
        query x: {B}; event(end(x)) ==> attacker(x). process in(c, x: {B}); event end(x)""",
    "a barrier on both sides": "equivalence (sync 1; sync 2; out(c, k)) (sync 1; sync 2; out(c, l))",
}
