"""Random processes that keep state in a cell. Most have one flaw, which breaks one condition of the kernel's rule.

Each role reads the cell, tests it, shows what it read in an event or a message, and writes it back.
"""

from typing import NamedTuple

B = "bitstring"
HEADER = f"""free c: channel. free pipe: channel [private]. const a, b, off, on, mid: {B}.
fun h({B}): {B}. fun same({B}): {B}. fun store({B}): channel [private].
table seen({B}, {B}). table other({B}, {B}). table channels(channel). event began({B}).
"""


class Field(NamedTuple):
    """In these, `V` is the value read, and `N` and `X` the attacker's number and message. `y` is a fresh name."""

    type: str
    initial: tuple
    orderly: tuple  # pairs of a test and the value that is then written
    disorderly: tuple


FIELDS = {
    "counter": Field(
        "nat",
        ("0", "1"),
        (("N > V", "N"), ("N >= V", "N"), ("N >= V", "N + 1"), ("N = V", "V + 1"), ("true", "V + 1"), ("V < 2", "2")),
        (("true", "0"), ("true", "N"), ("N + 1 >= V", "N"), ("V > 0", "V - 1"), ("N <> V", "N"), ("V <> 1", "1")),
    ),
    "countdown": Field(
        "nat", ("2", "3"), (("N < V", "N"), ("V > 0", "V - 1"), ("true", "0")), (("true", "2"), ("N <= V + 1", "N"))
    ),
    "flag": Field(
        B,
        ("off",),
        (("V = off", "on"), ("V = off", "mid"), ("V = off", "X"), ("true", "on"), ("V = mid", "on")),
        (("V = on", "off"), ("true", "off"), ("true", "X"), ("V <> mid", "mid")),
    ),
    "chain": Field(
        B,
        ("a",),
        (("true", "h(V)"), ("true", "y"), ("true", "(V, X)")),
        (("true", "h(X)"), ("true", "same(V)"), ("true", "xor(V, b)"), ("true", "xor(V, xor(V, X))"), ("true", "a")),
    ),
    "fixed": Field(B, ("a", "b"), (("true", "V"), ("V = X", "X")), (("true", "X"),)),
}
# How the channel is written for the identity `id`, and what precedes the threads that use it.
CHANNELS = {
    "free": ("cell", "let id = a in"),
    "new": ("cell", "let id = a in new cell: channel;"),
    "per device": ("cell", f"!new id: {B}; new cell: channel;"),
    "function": ("store(id)", f"!new id: {B};"),
    "constant": ("store(id)", "let id = a in"),
}
CUSTODY = (
    *("two initial values", "replicated initial value", "registered twice", "one identity twice", "blind write"),
    *("writes beside", "writes again", "replicated write", "writes elsewhere"),
    *("leaked", "stored", "piped", "in a rule", "in an equation", "chosen", "public"),
)
VALUES = ("disorderly", "disorderly else", "no number", "another shape")
LOCKS = (
    "late insert",
    "early get",
    "other key",
    "other table",
    "rare insert",
    "insert beside",
    "picky get",
    "two gets",
)
FLAWS = (*CUSTODY, *VALUES, *LOCKS)


class Stateful:
    """The `text` of one model, less its queries."""

    def __init__(self, rng, wanted=()):
        self.rng, self.declarations, self.count = rng, [], 0
        asked = [each for each in FLAWS if each in wanted]
        self.flaw = rng.choice(asked or [*[None] * 12, *CUSTODY, *LOCKS, *VALUES * 2, *["disorderly"] * 8])
        is_named = self.flaw in ("registered twice", "one identity twice", "writes elsewhere", "in a rule")
        kinds = ["constant"] if is_named else ["free"] if self.flaw in ("in an equation", "public") else CHANNELS
        self.kind = rng.choice([*kinds])
        self.channel, self.prefix = CHANNELS[self.kind]
        self.is_lock = self.flaw in LOCKS or (self.flaw not in VALUES and rng.random() < 0.2)
        names = rng.choices([*FIELDS], [6, 1, 3, 2, 1], k=rng.choice((1, 1, 2)) + (self.flaw == "another shape"))[:2]
        self.fields = [FIELDS[each] for each in (["counter", *names[1:]] if self.flaw == "no number" else names)]
        self.is_typed = self.flaw != "no number" and rng.random() < 0.2
        self.record = rng.choice(("({}, {})", "({}, {})", "({}, ({}, ()))"))
        self.read = self.value([f"v{at}" for at in range(len(self.fields))])
        self.pattern = self.value([f"v{at}: {each.type}" for at, each in enumerate(self.fields)])
        self.process = self._process()

    def text(self, queries=()):
        privacy = " [private]" * (self.flaw != "public")
        header = ["set ignoreTypes = false."] * self.is_typed + [f"(* flaw: {self.flaw} *)", HEADER]
        header += [f"free cell: channel{privacy}."] * (self.kind == "free")
        header += [f"equation forall x: {B}; same(x) = x."] * ("same(" in self.process + "".join(self.declarations))
        return "\n".join([*header, *self.declarations, *queries, "process", self.process, ""])

    def value(self, fields):
        return fields[0] if len(fields) == 1 else self.record.format(*fields)

    def _process(self):
        rng, flaw, cell = self.rng, self.flaw, self.channel
        initial = [rng.choice(each.initial) for each in self.fields]
        first = self.value(["junk", *initial[1:]] if flaw == "no number" else initial)
        start = f"new junk: {B}; " * (flaw == "no number") + f"out({cell}, {first})"
        threads = [f"!{start}" if flaw == "replicated initial value" else start]
        threads += [self._role(is_flawed=not at) for at in range(2 if flaw in VALUES else rng.randint(1, 2))]
        threads += [f"!in({cell}, z: {self.fields[0].type if len(self.fields) == 1 else B}); out({cell}, z)"] * (
            rng.random() < 0.25
        )
        extra = {
            "two initial values": start,
            "registered twice": f"{rng.choice(('!', ''))}in(c, who: {B}); out(store(who), {first})",
            "one identity twice": f"out(store({rng.choice(('same(a)', 'xor(xor(a, b), b)', 'a'))}), {first})",
            "blind write": f"in(c, go: {B}); {start}",
            "leaked": f"out(c, {cell})",
            "stored": f"insert channels({cell}); get channels(d) in out(d, {first})",
            "piped": f"out(pipe, ({cell}, a)) | in(pipe, (d: channel, =a)); out(d, {first})",
            "in a rule": f"out(reveal(a), {first})",
            "in an equation": f"out(alias(a), {first})",
            "chosen": f"let d: channel suchthat any(d) in out(d, {first})",
            "writes elsewhere": f"out(store(b), {first}) | in(store(b), {self.pattern}); out({cell}, {self.read})",
            "another shape": f"!in({cell}, z: {B}); out({cell}, (z, a, a))) "
            f"| (!in({cell}, (z: {B}, =a, =a)); out({cell}, {first})",
        }
        self.declarations += {
            "in a rule": ["reduc reveal(a) = store(a)."],
            "in an equation": [f"fun alias({B}): channel. equation alias(a) = cell."],
            "chosen": ["pred any(channel). clauses forall d: channel; any(d)."],
        }.get(flaw, [])
        threads += [extra[flaw]] if flaw in extra else []
        rng.shuffle(threads)
        return f"{self.prefix} event began(id);\n  (" + "\n  | ".join(f"({each})" for each in threads) + ")"

    def _role(self, is_flawed):
        rng, flaw = self.rng, self.flaw if is_flawed else None
        as_macro = rng.random() < 0.4
        cell = "own" if as_macro else self.channel
        body = self._locked(cell, flaw) if self.is_lock else self._updating(cell, flaw)
        body = f"in(c, n: nat); in(c, x: {B}); {body}"
        if as_macro:
            self.declarations.append(f"let R{self.count}(id: {B}, own: channel) = {body}.")
            return f"!R{self.count}(id, {self.channel})"
        return f"!{body}"

    def _shown(self, *values):
        """A step that shows these values, each with its type."""
        self.count += 1
        types, args = ", ".join([B, *(each for _, each in values)]), ", ".join(["id", *(each for each, _ in values)])
        if self.rng.random() < 0.25:
            self.declarations.append(f"fun shown{self.count}({types}): {B} [private].")
            return f"out(c, shown{self.count}({args}))"
        self.declarations.append(f"event e{self.count}({types}).")
        return f"event e{self.count}({args})"

    def _release(self, cell, value, shown, flaw=None):
        write = f"out({cell}, {value})"
        if self.rng.random() < 0.15:
            write = f"let w = {value} in out({cell}, w)"
        back = f"out({cell}, {self.read})"
        flawed = {
            "writes beside": f"({write}) | {back}",
            "writes again": f"{back}; {write}",
            "replicated write": f"!{write}",
        }
        if flaw in flawed:
            return f"({shown}; ({flawed[flaw]}))"
        late = f"if x = a then ({write}) else {back}"
        return self.rng.choice(
            [*[f"({shown}; {write})"] * 3, f"({write}; {shown})", f"(({write}) | {shown})", f"({shown}; {late})"]
        )

    def _updating(self, cell, flaw):
        rng, tests, written, kept = self.rng, [], [], []
        culprit = rng.randrange(len(self.fields))
        for at, field in enumerate(self.fields):
            test, value = rng.choice(field.disorderly if flaw == "disorderly" and at == culprit else field.orderly)
            test, value = ("true", "V + 1") if self.flaw == "no number" and not at else (test, value)
            otherwise = rng.choice(field.disorderly)[1] if flaw == "disorderly else" and at == culprit else "V"
            for found, each in (tests, test), (written, value), (kept, otherwise):
                found.append(each.replace("V", f"v{at}").replace("N", "n").replace("X", "x"))
        values = [(f"v{at}", each.type) for at, each in enumerate(self.fields)]
        shown = self._shown(*values, *[("n", "nat")] * (rng.random() < 0.5))
        then = self._release(cell, self.value(written), shown, flaw)
        otherwise = self._release(cell, self.value(kept), self._shown(*values))
        fresh = f"new y{rng.choice(('', '', '[]'))}: {B};"
        return f"in({cell}, {self.pattern}); {fresh} if {' && '.join(tests)} then {then} else {otherwise}"

    def _locked(self, cell, flaw):
        take, back, shown = f"in({cell}, {self.pattern});", f"out({cell}, {self.read})", self._shown(("x", B))
        second = self.rng.choice(("z", "=a"))
        get, insert = f"get seen(=x, {second}) in", "insert seen(x, a);"
        missing = {
            "late insert": f"{shown}; {back}; {insert} 0",
            "other key": f"insert {self.rng.choice(('seen(h(x), a)', 'seen(a, x)', 'seen(b, a)'))}; {shown}; {back}",
            "other table": f"insert other(x, a); {shown}; {back}",
            "rare insert": f"{shown}; if n = 0 then ({insert} {back}) else {back}",
            "insert beside": f"{shown}; (({insert} 0) | {back})",
            "two gets": f"{shown}; {get} {back} else ({self._shown(('x', B))}; {insert} {back})",
        }.get(flaw, f"{insert} {self._release(cell, self.read, shown, flaw)}")
        if flaw == "early get":
            return f"{get} 0 else {take} {missing}"
        if flaw == "picky get":
            get = self.rng.choice(
                ("get seen(=x, z) suchthat z = b in", "get seen(=x, =b) in", f"get seen(=x, (z: {B}, =a)) in")
            )
        return f"{take} {get} {back} else ({missing})"
