"""Random small protocols, as ProVerif text. A role is a list of steps, so that a failure can be shrunk by lines."""

from dataclasses import dataclass, field, replace
from random import Random

B = "bitstring"
PRELUDE = f"""free c: channel. free d: channel [private].
free a, b: {B}. free s, k, l: {B} [private].
fun h({B}): {B}. fun pk({B}): {B}. fun senc({B}, {B}): {B}. fun aenc({B}, {B}): {B}.
reduc forall m: {B}, x: {B}; adec(aenc(m, pk(x)), x) = m.
table t({B}, {B}). event begin({B}). event end({B}). event goal.
"""
DESTRUCTOR = f"reduc forall m: {B}, x: {B}; sdec(senc(m, x), x) = m."


@dataclass(frozen=True)
class Flavour:
    """`shapes` are ways to build a term, with a hole for each part."""

    declarations: str = DESTRUCTOR
    equations: tuple[tuple[str, str], ...] = ()
    shapes: tuple[str, ...] = ()
    proverif: bool = True


def _ac(op):
    return (f"{op}(x, {op}(y, z))", f"{op}({op}(x, y), z)"), (f"{op}(x, y)", f"{op}(y, x)")


FLAVOURS = {
    "plain": Flavour(),
    "cipher": Flavour(f"fun sdec({B}, {B}): {B}.", (("sdec(senc(x, y), y)", "x"), ("senc(sdec(x, y), y)", "x"))),
    "diffie-hellman": Flavour(
        f"{DESTRUCTOR} const g: {B}. fun exp({B}, {B}): {B}.",
        (("exp(exp(g, x), y)", "exp(exp(g, y), x)"),),
        ("exp(g, {})", "exp({}, {})", "exp(exp(g, {}), {})"),
    ),
    "xor": Flavour(
        f"{DESTRUCTOR} const nil: {B}. fun mask({B}, {B}): {B}.",
        (*_ac("mask"), ("mask(x, nil)", "x"), ("mask(x, x)", "nil")),
        ("mask({}, {})",) * 4,
        proverif=False,
    ),
    "group": Flavour(
        f"{DESTRUCTOR} const nil: {B}. fun add({B}, {B}): {B}. fun neg({B}): {B}.",
        (*_ac("add"), ("add(x, nil)", "x"), ("add(x, neg(x))", "nil")),
        ("add({}, {})", "add({}, {})", "add({}, neg({}))"),
        proverif=False,
    ),
}
SHAPES = ("h({})", "senc({}, {key})", "senc({}, {key})", "senc(({}, {}), {key})", "({}, {})", "aenc({}, pk({key}))")
QUERIES = (
    "query attacker(s).",
    "query event(goal).",
    f"query x: {B}; event(end(x)) ==> event(begin(x)).",
    f"query x: {B}; inj-event(end(x)) ==> inj-event(begin(x)).",
)

RARER_QUERIES = (
    "query attacker(h(k)) phase 0.",
    f"query x: {B}; attacker(senc(x, k)) ==> event(begin(x)) || attacker(x).",
    f"query x: {B}; mess(d, h(x)).",
    f"query x: {B}, y: {B}; table(t(x, y)) ==> x = a || x <> y.",
    f"query x: {B}; event(end(x)) && attacker(x) ==> event(goal).",
    f"query x: {B}, y: {B}; event(end(x)) && event(end(y)) ==> x = y.",
    f"query x: {B}, y: {B}; event(goal) ==> (event(end(x)) ==> event(begin(y))).",
    f"query x: {B}, y: {B}; inj-event(goal) ==> (inj-event(begin(x)) ==> inj-event(begin(y))).",
    f"query x: {B}, y: {B}; inj-event(end(x)) ==> inj-event(begin(y)) || inj-event(goal).",
    f"query x: {B}, y: {B}, i, j: time; event(end(x))@i && event(begin(y))@j ==> j < i.",
    f"query x: {B}, i, j: time; event(begin(x))@i && event(begin(x))@j ==> i = j.",
    f"query x: {B}; event(begin(x)) ==> attacker(x).",
    "noninterf s.",
    "noninterf s among (a, h(l)).",
    "weaksecret l.",
    "weaksecret s.",
)
SETTINGS = (
    "set attacker = passive.",
    "set preciseActions = true.",
    f"restriction x: {B}; event(begin(x)) ==> x <> a.",
    f"restriction x: {B}, y: {B}; event(begin(x)) && event(begin(y)) ==> x = y.",
    f"restriction x: {B}; event(end(x)) ==> event(goal).",
)


@dataclass(frozen=True)
class Step:
    """`otherwise` is the else branch of a test."""

    text: str
    otherwise: str = ""


@dataclass(frozen=True)
class Protocol:
    flavour: str
    roles: tuple[tuple[bool, tuple[Step, ...]], ...]  # whether it is replicated, and its steps
    queries: tuple[str, ...] = QUERIES
    turned: bool = False  # each equation is written the other way round
    setting: str = ""

    def text(self):
        flavour = FLAVOURS[self.flavour]
        laws = [pair[::-1] if self.turned else pair for pair in flavour.equations]
        equations = [f"equation forall x: {B}, y: {B}, z: {B}; {left} = {right}." for left, right in laws]
        roles = [f"{'!' * replicated}({_written(steps)})" for replicated, steps in self.roles]
        process = "\n| ".join(f"({each})" for each in roles) or "0"
        return "\n".join(
            [PRELUDE, flavour.declarations, *equations, self.setting, *self.queries, f"process\n  {process}\n"]
        )

    def smaller(self):
        """Without one role, replication, step or else branch. The result may be ill formed."""
        for at, (replicated, steps) in enumerate(self.roles):
            options = [[], *([[(False, steps)]] if replicated else [])]
            for index, step in enumerate(steps):
                kept = [(), *([(Step(step.text),)] if step.otherwise else [])]
                options += [[(replicated, (*steps[:index], *each, *steps[index + 1 :]))] for each in kept]
            for option in options:
                yield replace(self, roles=(*self.roles[:at], *option, *self.roles[at + 1 :]))


def _written(steps):
    if not steps:
        return "0"
    step, rest = steps[0], _written(steps[1:])
    if step.text.endswith((" in", " then")):
        return f"{step.text} ({rest})" + (f" else ({step.otherwise})" if step.otherwise else "")
    if step.text.endswith(" else"):
        return f"{step.text} ({rest})"
    return f"{step.text};\n    {rest}"


@dataclass
class _Writer:
    rng: Random
    flavour: Flavour
    choices: bool
    count: int = 0
    scope: list[str] = field(default_factory=list)

    def bind(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def key(self):
        return self.rng.choice(["k", "k", "k", "l", *self.scope[-2:]])

    def term(self, depth):
        rng = self.rng
        if self.choices and rng.random() < 0.15:
            self.choices = False
            sides = self.term(depth), self.term(depth)
            self.choices = True
            return "choice[{}, {}]".format(*sides)
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(["a", "b", "s", "k", "l", *self.scope, *self.scope[-2:] * 2])
        return self.built(depth)

    def built(self, depth):
        shape = self.rng.choice(SHAPES + self.flavour.shapes)
        return shape.format(*(self.term(depth - 1) for _ in range(shape.count("{}"))), key=self.key())

    def pattern(self):
        names = [self.bind("y"), self.bind("y")]
        forms = [(f"{names[0]}: {B}", 1), (f"({names[0]}: {B}, {names[1]}: {B})", 2)]
        text, bound = self.rng.choice([*forms, forms[0], (f"({names[0]}: {B}, ={self.term(0)})", 1)])
        return text, names[:bound]

    def output(self):
        return f"out({self.rng.choice('cccccd')}, {self.built(2) if self.rng.random() < 0.9 else self.term(0)})"

    def step(self):
        rng = self.rng
        kinds = {"new": 2, "in": 4, "out": 6, "open": 3, "if": 2, "insert": 1, "get": 1, "phase": 0.4, "event": 4}
        (kind,) = rng.choices([*kinds], [*kinds.values()])
        inputs = [each for each in self.scope if each[0] != "n"]
        otherwise = self.output() if rng.random() < 0.25 else ""
        bound = []
        if kind == "new":
            bound = [self.bind("n")]
            step = Step(f"new {bound[0]}: {B}")
        elif kind == "in" or (kind in ("open", "if") and not inputs):
            bound = [self.bind("x")]
            step = Step(f"in({rng.choice('cccccd')}, {bound[0]}: {B})")
        elif kind == "open":
            pattern, bound = self.pattern()
            opened = rng.choice(["sdec({}, {})", "sdec({}, {})", "adec({}, {})", "{}"])
            step = Step(f"let {pattern} = {opened.format(rng.choice(inputs[-2:]), self.key())} in", otherwise)
        elif kind == "if":
            compared = self.term(rng.randint(1, 2))
            if self.choices and rng.random() < 0.3:
                compared = "choice[{}, {}]".format(*rng.sample(["k", replace(self, choices=False).built(2)], 2))
            step = Step(f"if {rng.choice(inputs)} {rng.choice(['=', '=', '<>'])} {compared} then", otherwise)
        elif kind == "insert":
            step = Step(f"insert t({self.term(0)}, {self.term(1)})")
        elif kind == "get":
            bound = [self.bind("z")]
            step = Step(f"get t(={self.term(0)}, {bound[0]}) in", otherwise)
        elif kind == "event":
            argument = rng.choice([*self.scope[-2:], "a"])
            events = [f"end({argument})", "goal"] if inputs else []
            step = Step(f"event {rng.choice([f'begin({argument})', *events])}")
        else:
            step = Step("phase 1" if kind == "phase" else self.output())
        if kind in ("open", "get") and step.text.endswith(" in") and rng.random() < 0.25:
            return Step(f"{step.text} ({otherwise or 0}) else")  # the role goes on in the else branch
        self.scope += bound
        return step

    def role(self):
        self.scope = []
        steps = [self.step() for _ in range(self.rng.randint(2, 6))]
        if not self.choices and any(step.text.startswith("in(") for step in steps) and self.rng.random() < 0.7:
            last = self.scope[-1]
            if self.rng.random() < 0.15:  # a guard against replays, which two sessions can race
                steps += [Step(f"get t(={last}, {self.bind('z')}) in 0 else"), Step(f"insert t({last}, a)")]
            steps.append(Step(self.rng.choice([f"event end({last})", "event goal", f"out(c, senc(s, {last}))"])))
        phases = [at for at, step in enumerate(steps) if step.text == "phase 1"]
        return self.rng.random() < 0.5, tuple(step for at, step in enumerate(steps) if at not in phases[1:])


def protocol(seed, biprocess=False):
    rng = Random(seed)
    flavour = rng.choice(["plain", "plain", "cipher" if biprocess else "xor", *FLAVOURS])
    writer = _Writer(rng, FLAVOURS[flavour], biprocess)
    roles = tuple(writer.role() for _ in range(rng.randint(2, 3)))
    if biprocess and "choice" not in str(roles):
        roles += ((False, (Step("out(c, h(choice[k, l]))"),)),)
    if biprocess or rng.random() < 0.5:
        return Protocol(flavour, roles, () if biprocess else QUERIES)
    if "phase" not in str(roles) and rng.random() < 0.3:
        roles = tuple(_with_barrier(role, rng) for role in roles)
    queries = (*rng.sample(QUERIES, 1), *rng.sample(RARER_QUERIES, 3))
    return Protocol(flavour, roles, queries, setting=rng.choice(SETTINGS) if rng.random() < 0.35 else "")


def _with_barrier(role, rng):
    replicated, steps = role
    at = rng.randrange(len(steps))
    return role if replicated else (False, (*steps[:at], Step(f"sync {rng.randint(1, 2)}"), *steps[at:]))
