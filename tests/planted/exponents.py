"""Models in a prime group, with a planted run that needs arithmetic.

A value is given away by a trick, which needs other values, and so on: a mask that is used twice, an oracle that is
asked about a blinded element, a challenge that comes too soon. With one output spoilt, a draw is often secure.
"""

from random import Random

from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected, handle, own_name
from tests.planted.confirm import Planted
from tests.planted.generator import Discarded
from tests.planted.pads import written
from tests.running import group_problem, problem_of

_PRELUDE = """free c: channel. const M, N: G. free s: G [private]. free t: exponent [private].
fun hash(G): exponent. fun point(exponent): G. fun box(G, G): G. fun case(exponent, G): G. table kept(G, G).
reduc forall m: G, k: G; unbox(box(m, k), k) = m. reduc forall m: exponent, k: G; uncase(case(m, k), k) = m.
fun lock(G, G): G. reduc forall m: G, x: exponent; unlock(lock(m, exp(g, x)), x) = m.
fun based(exponent): G [typeConverter]. fun lifted(G): exponent [typeConverter]. event begin(G). event end(G)."""
_PRODUCTS = """type G. type exponent. const g: G. const one: exponent.
fun exp(G, exponent): G. fun times(exponent, exponent): exponent. fun inv(exponent): exponent.
equation forall x: exponent, y: exponent, z: exponent; times(times(x, y), z) = times(x, times(y, z)).
equation forall x: exponent, y: exponent; times(x, y) = times(y, x). equation forall x: exponent; times(x, one) = x.
equation forall x: exponent; times(x, inv(x)) = one. equation forall b: G; exp(b, one) = b.
equation forall b: G, x: exponent, y: exponent; exp(exp(b, x), y) = exp(b, times(x, y))."""
KINDS = "element", "element", "exponent", "power", "product", "reach", "agreement"


def exp(base, exponent):
    return "exp", base, exponent


def div(one, other):
    return "mul", one, exp(other, ("neg", "one"))


def minus(one, other):
    return "add", one, ("neg", other)


def over(one, other):
    return "times", one, ("inv", other)


class Draw:
    """One model and its run. In a recipe, a number is a handle. With `is_fragment`, exponents only multiply."""

    def __init__(self, seed):
        rng = self.rng = Random(f"exponents {seed}")
        self.is_fragment, self.is_typed = rng.random() < 0.15, rng.random() < 0.15
        self.kind = rng.choice(KINDS[:5] if self.is_fragment else KINDS)
        self.lines, self.early, self.shared, self.moves, self.outputs = [], [], [], [], []
        self.thread, self.count, self.heard, self.phase, self.open = (1,), 0, 0, 0, 0
        self.query = getattr(self, f"_ask_{self.kind}")(rng.randint(1, 3))

    # Statements

    def word(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def new(self, type="exponent", shared=0.25):
        """A name that is created here, at the start of the session, or once for all sessions."""
        name, place = self.word("n"), self.rng.choice([self.lines, self.early])
        (self.shared if self.rng.random() < shared else place).append(f"new {name}: {type};")
        return name

    def late(self):
        self.lines.append(f"new {(name := self.word('n'))}: exponent;")
        return name

    def own(self):
        return self.word("own")

    def hear(self, thread):
        self.moves.append(("send", thread, ()))
        self.heard += 1
        return self.heard

    def send(self, term):
        self.outputs.append(len(self.lines))
        self.lines.append(f"out(c, {written(term)});")
        return self.hear(self.thread)

    def receive(self, recipe, type="G"):
        self.lines.append(f"in(c, {(name := self.word('x'))}: {type});")
        self.moves.append(("receive", self.thread, (recipe,)))
        return name

    def test(self, one, operator, other):
        self.lines.append(f"if {written(one)} {operator} {written(other)} then")

    def service(self, type, answer, refused=None, event=False):
        """A replicated process that answers each input. It returns the function by which the run asks it."""
        name, thread, copies = self.word("x"), (*self.thread, 0), []
        guard = f"if {name} <> {written(refused)} then " if refused else ""
        self.late()  # or two forks in a row would be read as one
        self.lines.append(f"((! in(c, {name}: {type}); {guard}{f'event begin({name}); ' * event}")
        self.outputs.append(len(self.lines))
        self.lines += [f"out(c, {written(answer(name))});", "0) | ("]
        self.thread, self.open = (*self.thread, 1), self.open + 2

        def ask(recipe):
            copies.append(copy := (*thread, len(copies) + 1))
            self.moves += [("receive", copy, (recipe,))] + [("event", copy, ())] * event
            return self.hear(copy)

        return ask

    # Ways to give an element away. Each returns the attacker's recipe for it.

    def element(self, term, depth):
        ways = [self._blinded, self._unblinded, self._boxed, self._boxed, self._locked, self._stored, self._later]
        if not self.is_fragment:
            ways += [self._masked] * 3 + [self._mask_reused, self._malleable, self._two_powers, self._guarded]
            ways += [self._in_a_sum] * (not self.is_typed)
        return self.rng.choice(ways)(term, depth - 1) if depth > 0 else self.send(term)

    def _blinded(self, term, depth):
        blind = self.new()
        return exp(self.element(exp(term, blind), self.rng.randint(0, depth)), ("inv", self.exponent(blind, depth)))

    def _unblinded(self, term, depth):
        blind, own = self.new(), self.own()
        sent = self.element(exp(term, blind), depth)
        ask = self.service("G", lambda given: exp(given, ("inv", blind)), exp(term, blind))
        return exp(ask(exp(sent, own)), ("inv", own))

    def _boxed(self, term, depth):
        key, recipe = self.key(depth)
        return "unbox", self.send(("box", term, key)), recipe

    def _locked(self, term, depth):
        key = self.new()
        return "unlock", self.send(("lock", term, exp("g", key))), self.exponent(key, depth)

    def _stored(self, term, depth):
        key, name = self.new("G", 0), self.word("y")
        self.lines.append(f"insert kept({key}, {written(term)}); get kept(={key}, {name}) in")
        self.moves += [("insert", self.thread, ()), ("get", self.thread, ())]
        return self.element(name, depth)

    def _later(self, term, depth):
        if not self.open:  # or the run might yet need a service of the phase before
            self.phase += 1
            self.lines.append(f"phase {self.phase};")
            self.moves.append(("phase", (), ()))
        return self.element(term, depth)

    def _masked(self, term, depth):
        key, recipe = self.key(depth)
        return div(self.send(("mul", term, key)), recipe)

    def _mask_reused(self, term, depth):
        mask = exp(self.rng.choice(["g", "M"]), self.rng.choice([self.new(), ("times", self.new(), self.new())]))
        sent = self.element(("mul", term, mask), depth)
        return div(sent, self.service("G", lambda given: ("mul", given, mask))("identity"))

    def _malleable(self, term, depth):
        key, nonce = self.new(), self.new()
        public, first = self.send(exp("g", key)), self.element(exp("g", nonce), depth)
        second = self.send(("mul", term, exp(exp("g", key), nonce)))
        ask = self.service("G", lambda given: exp(given, key), exp("g", nonce))
        return div(second, div(ask(("mul", first, "g")), public))

    def _two_powers(self, term, depth):
        blind = self.new()
        return div(self.element(exp(term, ("add", blind, "one")), depth), self.send(exp(term, blind)))

    def _guarded(self, term, depth):
        self.proof(depth)
        return self.element(term, 0)

    def _in_a_sum(self, term, depth):
        return self.exponent(("lifted", term), depth + 1)

    # Keys that the attacker can compute. Each returns the key and the recipe.

    def key(self, depth):
        ways = [self._fresh, self._share_lost, self._oracle, self._two_oracles, self._chosen, self._squared]
        if not self.is_fragment:
            ways += [self._identity, self._rogue, self._with_oneself, self._mask_sent, self._hashed, self._cancelled]
        return self.rng.choice(ways)(depth)

    def _fresh(self, depth):
        key = self.rng.choice([self.new("G"), ("point", self.new())])
        return key, self.element(key, depth)

    def _share_lost(self, depth):
        one, other = self.new(), self.new()
        self.send(exp("g", other))
        return exp(exp("g", other), one), exp(self.send(exp("g", one)), self.exponent(other, depth))

    def _oracle(self, depth):
        one, other, own = self.new(), self.new(), self.own()
        share = self.element(exp("g", one), depth)
        ask = self.service("G", lambda given: exp(given, other), exp("g", one))
        return exp(exp("g", one), other), exp(ask(exp(share, own)), ("inv", own))

    def _two_oracles(self, depth):
        one, other, both = self.new(), self.new(), self.new()
        share = self.element(exp("g", one), depth)
        there = self.service("G", lambda given: exp(given, ("times", other, both)))
        return exp(exp("g", other), one), self.service("G", lambda given: exp(given, ("inv", both)))(there(share))

    def _chosen(self, depth):
        base, share, own = self.rng.choice(["g", ("point", self.new())]), self.new(), self.own()
        sent, known = self.send(exp(base, share)), self.element(base, depth) if base != "g" else base
        peer = self.receive(exp(known, own))
        self.test(peer, "<>", "g" if self.is_fragment else "identity")
        return exp(peer, share), exp(sent, own)

    def _squared(self, depth):
        base, share = ("point", self.new()), self.new()
        low, high = self.rng.choice([(share, ("times", share, share)), (over("one", share), "one")])
        peer = self.receive(self.send(exp(base, low)))
        self.test(peer, "<>", "g" if self.is_fragment else "identity")
        return exp(peer, share), self.element(exp(base, high), depth)

    def _identity(self, depth):
        share = self.new()
        self.send(exp(("point", self.new()), share))
        peer = self.receive("identity")
        self.test(peer, "<>", "g")
        return exp(peer, share), "identity"

    def _rogue(self, depth):
        own, nonce = self.new(), self.new()
        joint = "mul", exp("g", own), self.receive(div("g", self.element(exp("g", own), depth)))
        self.test(joint, "<>", "identity")
        return exp(joint, nonce), self.send(exp("g", nonce))

    def _with_oneself(self, depth):
        long, short = self.new(), self.new()
        peer = self.receive(div("identity", self.element(exp("g", short), depth)))
        return ("mul", exp(peer, long), exp(exp("g", long), short)), "identity"

    def _mask_sent(self, depth):
        password, share, other = self.new(), self.new(), self.new()
        mask = div(self.send(("mul", exp("g", other), exp("N", password))), self.element(exp("g", other), depth))
        peer = self.receive(("mul", "M", mask))
        return exp(div(peer, exp("N", password)), share), self.send(exp("M", share))

    def _hashed(self, depth):
        """As in MQV, where the peer's own exponent is known."""
        long, share, own = self.new(), self.new(), self.own()
        sent, peer = self.send(exp("g", share)), self.receive(exp("g", own))
        total = "add", own, ("times", ("hash", exp("g", own)), self.exponent(long, depth))
        return exp(("mul", peer, exp(exp("g", long), ("hash", peer))), share), exp(sent, total)

    def _cancelled(self, depth):
        """Its hash is of something else, so the peer cancels the long-term key."""
        long, share = self.new(), self.new()
        other = self.receive("M")
        peer = self.receive(div("g", exp(self.element(exp("g", long), depth), ("hash", "M"))))
        return exp(("mul", peer, exp(exp("g", long), ("hash", other))), share), self.send(exp("g", share))

    # Ways to give an exponent away

    def exponent(self, term, depth):
        ways = [self._scaled, self._powers, self._cased]
        if not self.is_fragment:
            ways += [self._padded, self._nonce_reused, self._nonce_scaled, self._related]
            ways += [self._as_a_base] * (not self.is_typed)
        return self.rng.choice(ways)(term, depth - 1) if depth > 0 else self.send(term)

    def _scaled(self, term, depth):
        return over(self.send(("times", term, factor := self.new())), self.exponent(factor, depth))

    def _powers(self, term, depth):
        return over(self.send(("times", term, square := ("times", term, term))), self.exponent(square, depth))

    def _cased(self, term, depth):
        key, recipe = self.key(depth)
        return "uncase", self.send(("case", term, key)), recipe

    def _padded(self, term, depth):
        return minus(self.send(("add", term, pad := self.new())), self.exponent(pad, depth))

    def _nonce_reused(self, term, depth):
        nonce = self.new()
        ask = self.service("G", lambda given: ("add", nonce, ("times", ("hash", given), term)))
        return over(minus(ask("M"), ask("N")), minus(("hash", "M"), ("hash", "N")))

    def _nonce_scaled(self, term, depth):
        return self.exponent(("add", term, ("times", self.receive("nought", "exponent"), self.new())), depth)

    def _related(self, term, depth):
        nonce = self.new()
        return minus(self.exponent(("add", ("add", nonce, term), term), depth), self.send(("add", nonce, term)))

    def _as_a_base(self, term, depth):
        return self.element(("based", term), depth + 1)

    # Schnorr's test, which the attacker passes

    def proof(self, depth):
        """Returns the message that is accepted."""
        key, own, way = self.new(), self.own(), self.rng.choice(["early", "lost", "relayed", "weak", "replayed"])
        public, message = self.send(exp("g", key)), self.receive("M")
        if way in ("early", "weak"):
            challenge = self.new() if way == "early" else ("hash", message)
            asked = self.exponent(challenge, depth) if way == "early" else ("hash", "M")
            commitment, response = self.receive(div(exp("g", own), exp(public, asked))), own
        elif way == "lost":
            commitment, challenge = self.receive(exp("g", own)), self.late()
            response = "add", own, ("times", self.send(challenge), self.exponent(key, depth))
        else:
            nonce = self.new()
            commitment = self.receive(self.element(exp("g", nonce), depth))
            challenge = self.late() if way == "relayed" else ("hash", commitment)
            asked = self.receive(self.send(challenge), "exponent") if way == "relayed" else ("hash", exp("g", nonce))
            response = self.send(("add", nonce, ("times", asked, key)))
        response = self.receive(response, "exponent")
        self.test(exp("g", response), "=", ("mul", commitment, exp(exp("g", key), challenge)))
        return message

    # The queries

    def _known(self, term, recipe):
        self.moves.append(("deduce", (), (recipe,)))
        return f"query attacker({written(term)})."

    def _ask_element(self, depth):
        return self._known("s", self.element("s", depth))

    def _ask_exponent(self, depth):
        return self._known("t", self.exponent("t", depth))

    def _ask_power(self, depth):
        return self._known(exp("s", "t"), exp(self.element("s", depth - 1), self.exponent("t", depth)))

    def _ask_product(self, depth):
        return self._known(square := ("times", "t", "t"), self.exponent(square, depth))

    def _ask_reach(self, depth):
        self.lines.append(f"event end({self.proof(depth - 1)});")
        self.moves.append(("event", self.thread, ()))
        return "query m: G; event(end(m))."

    def _ask_agreement(self, depth):
        """A tag is a power of the message, so that of one message gives that of another."""
        key, own = self.new(), self.own()
        tag = self.service("G", lambda given: exp(given, key), event=True)("M")
        message, given = self.receive(exp("M", own)), self.receive(exp(tag, own))
        self.test(given, "=", exp(message, key))
        self.test(message, "<>", "identity")
        if self.rng.random() < 0.4:
            self.proof(depth - 1)
        self.lines.append(f"event end({message});")
        self.moves.append(("event", self.thread, ()))
        return "query m: G; event(end(m)) ==> event(begin(m))."

    # The model

    def text(self, spoilt=None):
        """With `spoilt`, that output sends a name that is used nowhere else."""
        lines = ["new waste: G; out(c, waste);" if at == spoilt else each for at, each in enumerate(self.lines)]
        header = ["set ignoreTypes = false."] * self.is_typed + [_PRODUCTS] * self.is_fragment + [_PRELUDE, self.query]
        return "\n".join([*header, "process", *self.shared, "!", *self.early, *lines, "0" + ")" * self.open, ""])

    def problem(self, spoilt=None):
        return (problem_of if self.is_fragment else group_problem)(self.text(spoilt))

    def schedule(self, problem):
        symbols, rows, phases = {each.name: each for each in problem.model.symbols}, 0, 0

        def recipe(part):
            if isinstance(part, int):
                return handle(part)
            if isinstance(part, str):
                return own_name(int(part[3:]), "exponent") if part.startswith("own") else symbols[part]()
            return symbols[part[0]](*map(recipe, part[1:]))

        for kind, thread, recipes in self.moves:
            rows, phases = rows + (kind == "insert"), phases + (kind == "phase")
            channel = ("c",) * (kind in ("send", "receive"))
            number = {"get": rows - 1, "phase": phases}.get(kind, 0)
            yield Action(kind, thread, tuple(map(recipe, channel + recipes)), number=number)


def planted(seed):
    draw = Draw(seed)
    problem = draw.problem()
    schedule = tuple(draw.schedule(problem))
    try:
        replay(problem, problem.model.queries[0], schedule)
    except Rejected as refusal:
        raise Discarded(str(refusal)) from None
    return Planted(draw.text(), problem, (0,), schedule, None)


def spoilt(seed):
    """The same draw without one of its outputs. Nothing is known of its verdict."""
    draw = Draw(seed)
    output = draw.rng.choice(draw.outputs)
    return Planted(draw.text(output), draw.problem(output), (0,), (), None)
