"""Two worlds under xor or a group, with a difference that a planted run brings out.

The difference is one value. It is sent under a pad, the pad under another, and so on, with inputs on the way that the
attacker must compute. With one of those outputs spoilt, the same draw gives a model that is often secure.
"""

from random import Random
from typing import NamedTuple

from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected, own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.sides import projected, sides_of
from elench.engine.provers.planning.distinguishing import tested
from elench.engine.provers.planning.walks import Walker
from elench.engine.terms.term import projection, tuple_symbol
from tests.planted.confirm import Planted
from tests.planted.generator import Discarded
from tests.running import problem_of

KINDS = "link", "vote", "plaintext", "shape", "equal", "branch", "guess", "random", "listed", "unlisted"
_FORKS = 2000  # of the other world, in confirming a run
_PRELUDE = """free c: channel. free a, b: bitstring. free g1, g2, g3: bitstring [private].
fun h(bitstring): bitstring. fun senc(bitstring, bitstring): bitstring. table kept(bitstring, bitstring).
reduc forall m: bitstring, k: bitstring; sdec(senc(m, k), k) = m."""
_GROUP = """fun add(bitstring, bitstring): bitstring. fun neg(bitstring): bitstring. const zero: bitstring.
equation forall x: bitstring, y: bitstring, z: bitstring; add(add(x, y), z) = add(x, add(y, z)).
equation forall x: bitstring, y: bitstring; add(x, y) = add(y, x).
equation forall x: bitstring; add(x, zero) = x. equation forall x: bitstring; add(x, neg(x)) = zero."""
_QUERIES = {
    "guess": "weaksecret s.",
    "random": "query secret key [real_or_random].",
    "listed": "noninterf s among (a, b).",
    "unlisted": "noninterf s.",
}


class Line(NamedTuple):
    """A statement, with a slot for each term. A term is a word, or a tuple of a head and terms.

    An input has the `recipe` that the run uses, in which a line stands for what it sent.
    """

    form: str
    terms: tuple = ()
    recipe: object = None


def written(term, side=None):
    if isinstance(term, str):
        return term
    head, *args = term
    if head == "choice" and side is not None:
        return written(args[side], side)
    inner = ", ".join(written(each, side) for each in args)
    return f"choice[{inner}]" if head == "choice" else f"{head}({inner})"


class Draw:
    """One model. `early` has the names that are made at the start of a session, and not where they are needed."""

    def __init__(self, seed):
        rng = self.rng = Random(f"pads {seed}")
        self.kind, self.is_group, self.is_typed = rng.choice(KINDS), rng.random() < 0.35, rng.random() < 0.15
        is_biprocess = self.kind not in _QUERIES
        self.is_joint = is_biprocess and self.kind != "branch" and rng.random() < 0.2
        self.is_split = is_biprocess and not self.is_joint and rng.random() < 0.2
        self.lines, self.early, self.count, self.phase, self.outputs = [], [], 0, 0, []
        getattr(self, f"_{self.kind}")()

    # Terms and lines

    def plus(self, one, other):
        return ("add" if self.is_group else "xor", *self.rng.sample([one, other], 2))

    def minus(self, one, other):
        return self.plus(one, ("neg", other) if self.is_group else other)

    def word(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def new(self):
        name = self.word("n")
        (self.early if self.rng.random() < 0.4 else self.lines).append(Line(f"new {name}: bitstring;"))
        return name

    def receive(self, recipe):
        name = self.word("x")
        pattern = f"choice[{name}: bitstring, {name}': bitstring]" if self.is_joint else f"{name}: bitstring"
        self.lines.append(Line(f"in(c, {pattern});", (), recipe))
        return ("choice", name, f"{name}'") if self.is_joint and self.rng.random() < 0.7 else name

    def send(self, term):
        if self.rng.random() < 0.25:
            self.lines.append(Line(f"let {(name := self.word('m'))} = {{}} in", (term,)))
            term = name
        self.lines.append(line := Line(f"out(c, {{}}); (* {self.word('')} *)", (term,)))
        self.outputs.append(line)
        return line

    def pad(self):
        name = self.new()
        return self.rng.choice([name, name, ("h", ("", name, "g1")), self.plus(name, "g2"), ("", name, "g1")])

    # Ways to give a value away. Each returns the attacker's recipe for it.

    def reveal(self, term, depth):
        ways = [self._padded] * 3 + [self._hashed, self._sealed, self._paired, self._crafted, self._crafted]
        ways += [self._guarded, self._echoed, self._stored, self._postponed, self._noisy]
        return self.rng.choice(ways)(term, depth - 1) if depth > 0 else self.send(term)

    def _both(self, one, other, depth):
        """Reveal two terms, in either order."""
        depths = self.rng.sample([depth, self.rng.randint(0, max(depth - 1, 0))], 2)
        if self.rng.random() < 0.5:
            return self.reveal(one, depths[0]), self.reveal(other, depths[1])
        return (self.reveal(other, depths[1]), self.reveal(one, depths[0]))[::-1]

    def _padded(self, term, depth):
        pad, (hide, show) = self.pad(), self.rng.sample([self.plus, self.minus], 2)
        return show(*self._both(hide(term, pad), pad, depth))

    def _hashed(self, term, depth):
        masked, name = self._both(self.plus(term, ("h", name := self.new())), name, depth)
        return self.minus(masked, ("h", name))

    def _sealed(self, term, depth):
        return ("sdec", *self._both(("senc", term, key := self.pad()), key, depth))

    def _paired(self, term, depth):
        return ("first", self.reveal(("", term, self.new()), depth))

    def _challenge(self):
        """An input, with the value that the run computes for it from two outputs."""
        one, other, hidden = self.new(), self.pad(), self.rng.choice(["g3", ("h", "g3")])
        recipe = self.minus(self.send(self.plus(one, hidden)), self.send(self.plus(other, hidden)))
        return self.receive(recipe), self.minus(one, other)

    def _crafted(self, term, depth):
        received, value = self._challenge()
        return self.minus(self.reveal(self.plus(term, ("h", self.minus(received, value))), depth), ("h", "zero"))

    def _guarded(self, term, depth):
        received, value = self._challenge()
        self.lines.append(Line("if {} = {} then", (self.minus(received, value), "zero")))
        return self.reveal(term, depth)

    def _echoed(self, term, depth):
        return self.minus(self.reveal(self.plus(term, self.receive("own")), depth), "own")

    def _stored(self, term, depth):
        key, name = self.new(), self.word("y")
        self.lines.append(Line(f"insert kept({key}, {{}}); get kept(={key}, {name}) in", (term,)))
        return self.reveal(name, depth)

    def _postponed(self, term, depth):
        self.phase += 1
        self.lines.append(Line(f"phase {self.phase};"))
        return self.reveal(term, depth)

    def _noisy(self, term, depth):
        """Beside it, an encryption of one of two inputs, which gives nothing away."""
        if self.kind not in _QUERIES:
            either = "choice", self.receive("a"), self.receive("b")
            self.lines.append(Line(f"new {(name := self.word('n'))}: bitstring;"))
            self.lines.append(Line("out(c, {});", (("", name, self.plus(either, ("h", ("", "g3", name)))),)))
        return self.reveal(term, depth)

    # The differences

    def _leak(self, term):
        if self.is_group and self.rng.random() < 0.3:  # only twice the term comes out
            pad = self.pad()
            self._both(self.plus(term, pad), self.minus(term, pad), self.rng.randint(0, 1))
        else:
            self.reveal(term, self.rng.randint(1, 3))

    def _some(self, term):
        return self.rng.choice([term, term, ("h", term), self.plus(term, "a")])

    def _link(self):
        own = "choice", "id", "id'"
        self._leak(self.rng.choice([own, ("h", ("", own, "g1")), self.plus(own, "g2")]))

    def _vote(self):
        self._leak(self._some(("choice", *self.rng.sample(["a", "b", "zero"], 2))))

    def _plaintext(self):
        either = "choice", self.receive("own"), self.receive("a")
        self._leak(self.rng.choice([either, self.plus(either, "g1"), self.plus(either, "id")]))

    def _shape(self):
        shaped = self.rng.choice([("", self.new(), "g1"), ("senc", self.new(), "a")])
        self._leak(("choice", *self.rng.sample([shaped, self.new()], 2)))

    def _equal(self):
        name = self.new()
        self._leak(name)
        self.reveal(self._some(("choice", *self.rng.sample([name, self.new()], 2))), self.rng.randint(0, 1))

    def _branch(self):
        value = self.pad()
        received = self.receive(self.reveal(value, self.rng.randint(1, 2)))
        self.lines.append(Line("if {} = {} then", (received, ("choice", value, self.plus(value, "id")))))
        self.lines.append(Line("out(c, a);"))

    def _guess(self):
        name = self.new()
        if self.rng.random() < 0.5:
            self._both(self.plus(name, ("h", "s")), ("h", name), self.rng.randint(0, 2))
        else:
            self._both(("h", self.plus("s", name)), name, self.rng.randint(0, 2))

    def _random(self):
        self.reveal(name := self.new(), self.rng.randint(1, 2))
        self.lines.append(Line("let key = {} in", (self._some(self.plus(name, self.receive("own"))),)))

    def _listed(self):
        self._leak(self._some("s"))

    _unlisted = _listed

    # The model

    def text(self, spoilt=None):
        """With `spoilt`, that output sends a name that is used nowhere else."""
        lines = [*self.early, *self.lines]
        lines = [Line("new waste: bitstring; out(c, waste);") if each is spoilt else each for each in lines]

        def process(side):
            body = (each.form.format(*(written(term, side) for term in each.terms)) for each in lines)
            return "\n".join(["! new id: bitstring; ! new id': bitstring;", *body, "0"])

        header = ["set ignoreTypes = false."] * self.is_typed + [_PRELUDE] + [_GROUP] * self.is_group
        header += [f"free s: bitstring [private]. {_QUERIES[self.kind]}"] if self.kind in _QUERIES else []
        main = f"equivalence (\n{process(0)}) (\n{process(1)})" if self.is_split else f"process\n{process(None)}"
        return "\n".join([*header, main, ""])

    def attack(self, problem):
        """Some sessions of one identity, with the planted inputs, and the tests that then part the worlds."""
        claim, symbols = problem.model.queries[0].claim, {each.name: each for each in problem.model.symbols}
        sides, values = sides_of(problem.model, claim), (symbols["a"](), symbols["b"]())
        walker = Walker(problem, projected(sides.processes[0], 0, {each.variable: values[0] for each in sides.secrets}))
        first = self.text().splitlines().index("! new id: bitstring; ! new id': bitstring;") + 2
        lines = dict(enumerate([*self.early, *self.lines], first))
        symbols |= {"first": projection(tuple_symbol(2), 0)}

        def recipe(part, thread):
            if isinstance(part, Line):
                steps = (each for each in walker.machine.steps if each.heard and each.thread == thread)
                return next(each.heard for each in steps if lines[each.state.node.position.line] is part)
            if isinstance(part, str):
                return own_name(thread[1], "bitstring") if part == "own" else symbols[part]()
            return symbols[part[0]](*(recipe(each, thread) for each in part[1:]))

        for phase in range(self.phase + 1):
            walker.replaying([Action("phase", number=phase)] * bool(phase))
            for thread in [(1, 1), (1, 2)][: 2 if self.kind in ("link", "plaintext") else 1]:
                walker.drain(thread)
                while isinstance((state := walker.machine.state(thread)).node, pi.Input) and state.phase == phase:
                    message = recipe(lines[state.node.position.line].recipe, thread)
                    walker.perform(Action("receive", thread, (symbols["c"](), message)))
                    walker.drain(thread)
        run = Action("side", values=values * len(sides.secrets)), *walker.actions
        return tested(problem, claim, run, (), _FORKS)


def planted(seed):
    draw = Draw(seed)
    problem = problem_of(draw.text())
    try:
        schedule = draw.attack(problem)
    except Rejected as refusal:
        raise Discarded(str(refusal)) from None
    replay(problem, problem.model.queries[0], schedule)
    return Planted(draw.text(), problem, (0,), schedule, None)


def spoilt(seed):
    """The same draw without one of its outputs. Nothing is known of its verdict."""
    draw = Draw(seed)
    text = draw.text(draw.rng.choice(draw.outputs))
    if not (problem := problem_of(text)).model.queries:
        raise Discarded("the two worlds are one")
    return Planted(text, problem, (0,), (), None)
