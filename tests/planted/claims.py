"""Statements made from the facts of a run.

A fact keeps some of its shape, and equal values become one variable. So a claim nearly holds: where it fails, it is by
an order, a phase, a count or one argument. The kernel then sorts the claims that the run violates from those it obeys.
"""

from itertools import count

from elench.engine.terms.term import Kind, number_of, subterms
from tests.planted.algebra import Stuck, call, cast, written
from tests.planted.draft import BITS, A, Expr, Statement

LEMMA_OPTIONS = (
    "",
    "",
    "",
    "[fullSat]",
    "[fullVerif]",
    "[instantiateSat]",
    "[discardSat]",
    "[noneSat]",
    "[keepEvents]",
)


def joined(operator, parts):
    return parts[0] if len(parts) == 1 else Expr(operator, tuple(parts))


def in_phase(fact, phase):
    return Expr(f"phase {phase}", (fact,))


class Claim:
    """One statement. `variables` pairs each variable with its value. A new fact `shares` them, or has its own."""

    def __init__(self, author):
        self.author, self.run, self.rng = author, author.run, author.rng
        self.variables, self.times, self.used, self.shares = [], [], [], True
        self.serial = count(1)
        self.binds = "name bindings" in author.features

    def created(self, name):
        """`new n`, perhaps with the value that a variable had there, or with a session."""
        origin, bindings = self.run.origins[name], []
        if self.binds and origin.scope:
            variable = self.author.recent(list(origin.scope.values()))
            bindings.append(Expr(f"{variable.head} =", (self.term(origin.values[variable.head], variable.type, 0.5),)))
        if self.binds and origin.copies and self.author.chance(0.4):
            bindings.append(Expr("!1 =", (Expr(f"copy{self.rng.randint(1, 2)}", type="sid"),)))
        return Expr(f"new {self.run.names[name].head}", tuple(bindings), name.type)

    def term(self, value, type=None, shape=0.3):
        chance, head = self.author.chance, value.head
        known = [each for its, each in self.variables if its is value and each.type == (type or value.type)]
        if not known or chance(0.1):
            if value in self.run.names and (chance(shape) or (self.binds and chance(0.7))):
                return cast(self.created(value), type)
            if number_of(value) is not None and chance(shape):
                return cast(Expr(str(number_of(value)), type="nat"), type)
            is_written = head.kind is not Kind.FRESH and not head.hidden and head.name != "0"
            if is_written and len(value.args) == head.arity and chance(shape if value.args else 1.5 * shape):
                fields = zip(value.args, head.argument_types, strict=True)
                return cast(call(head.name, *(self.term(*each, shape) for each in fields)), type)
        if known and self.shares:
            return self.rng.choice(known)
        self.variables.append((value, Expr(f"v{next(self.serial)}", type=type or value.type)))
        return self.variables[-1][1]

    def fact(self, happening, injective=False, timed=False, shift=0.2):
        kind, (value, *_), phase = happening
        self.used.append(happening)
        if kind in ("event", "table"):
            args = (call(value.head.name, *(self.term(each, BITS) for each in value.args)),)
        elif kind == "mess":
            args = self.term(value, "channel", 0.6), self.term(happening.values[1])
        else:
            args = (self.term(value, shape=0.6),)
        fact = Expr("inj-event" if injective and kind == "event" else kind, args)
        if kind != "event" and self.author.chance(0.7, "phases"):
            fact = in_phase(fact, self.rng.randint(0, self.run.phase + 1) if self.author.chance(shift) else phase)
        if timed and self.times and self.author.chance(0.5, "shared time"):
            fact = Expr("@", (fact, self.rng.choice(self.times)))
        elif timed:
            self.times.append(Expr(f"i{next(self.serial)}", type="time"))
            fact = Expr("@", (fact, self.times[-1]))
        return fact

    def happening(self, kinds=("event", "event", "event", "table", "table", "mess", "attacker")):
        """One that shares a value with the claim so far, if possible."""
        others = [each for each in self.run.happenings if each not in self.used or self.author.chance(0.1)]
        found = {kind: [each for each in others if each.kind == kind] for kind in kinds}
        if not (kinds := [each for each in kinds if found[each]]):
            raise Stuck
        found, named = found[self.rng.choice(kinds)], {value for value, _ in self.variables}
        related = [each for each in found if named & {*each.values, *each.values[-1].args}]
        return self.rng.choice(related if related and self.author.chance(0.7) else found)

    def invented(self):
        """A fact about one of the claim's values, which need never have held."""
        value, real = self.rng.choice(self.variables)[0], self.happening()
        if real.kind == "attacker" or self.author.chance(0.5):
            return real._replace(kind="attacker", values=(value,))
        if real.kind == "mess":
            return real._replace(values=(real.values[0], value))
        return real._replace(values=(real.values[0].head(*real.values[0].args[:-1], value),))

    def comparison(self, variables):
        if not variables:
            raise Stuck
        value, left = self.rng.choice(variables)
        type = left.type
        others = [each for _, each in variables if each.type == type and each != left]
        if type == "nat":
            right = self.rng.choice([*others, Expr(str(self.rng.randint(0, 3)), type="nat")])
            return Expr(self.rng.choice(("<", "<=", ">", ">=", "=", "<>")), (left, right))
        right = self.rng.choice([*others * 2, cast(A, type), Claim(self.author).closed(value, type)])
        if self.author.chance(0.5, "predicates"):
            return call(self.rng.choice(("same", "apart", "member", "hashes")), left, right)
        if self.author.chance(0.5, "block"):
            return call("blessed", left)
        return Expr(self.rng.choice(("=", "<>")), (left, right))

    def unequal(self, variable):
        """A disequality with a variable of its own, which both sides have or an equation erases."""
        sides = self.rng.choice((("(m, k)", "(m, k)"), ("m", "xor(xor(m, k), k)"), ("h(m)", "h(dec(enc(m, k), k))")))
        return Expr("<>", tuple(written(each, m=cast(variable, BITS), k=Expr("w")) for each in sides))

    def closed(self, value, type):
        term = self.term(value, type, 1)
        return cast(A, type) if self.variables else term

    def containment(self):
        """That one of the claim's variables has a part, which most often it has."""
        value, whole = self.rng.choice(self.variables)
        parts = [each for each in subterms([value]) if not each.head.hidden and each.type]
        part = Claim(self.author).closed(self.rng.choice(parts), BITS) if parts and self.author.chance(0.7) else A
        others = [each for _, each in self.variables if each != whole]
        return Expr("subterm", (self.rng.choice(others) if others and self.author.chance(0.3) else part, whole))

    def order(self):
        if len(self.times) < 2:
            raise Stuck
        return Expr(self.rng.choice(("<", "<", ">", ">", "<=", ">=", "=", "<>")), tuple(self.rng.sample(self.times, 2)))

    def conclusion(self, kind, depth=1):
        chance, given = self.author.chance, list(self.variables)
        if depth and chance(0.35):
            parts = []
            for _ in range(2):
                before = list(self.variables), list(self.times)
                parts.append(self.conclusion(kind if not parts or chance(0.5) else "correspondence", depth - 1))
                self.variables, self.times = before if chance(0.5) else (self.variables, before[1])
            return joined(self.rng.choice(("&&", "||")), parts)
        if kind == "nested":
            injective = chance(0.4, "replication")
            inner = "nested" if chance(0.15) else "injective" if injective and chance(0.5) else "correspondence"
            return Expr("==>", (self.fact(self.happening(["event"]), injective), self.conclusion(inner, 0)))
        if kind == "injective":
            return self.fact(self.happening(["event"]), injective=True)
        if kind == "timed":
            if len(self.times) > 1 and chance(0.6):
                return self.order()
            is_echo = chance(0.4, "shared time")
            fact = self.fact(self.rng.choice(self.used) if is_echo else self.happening(), timed=True)
            return fact if chance(0.6, "shared time") else joined("&&", [fact, self.order()])
        if given and chance(0.6, "own variable"):
            return self.unequal(self.rng.choice(given)[1])
        if given and chance(0.25):
            return self.comparison(given)
        fact = self.fact(self.invented() if given and chance(0.35) else self.happening(), shift=0.5)
        return joined("&&", [fact, self.comparison(list(self.variables))]) if chance(0.15) else fact

    def correspondence(self, kind, goal=None):
        chance, is_timed = self.author.chance, kind == "timed"
        is_counted = kind in ("injective", "nested")
        goal = goal or self.happening(["event"] if is_counted else ("event", "table", "mess", "attacker"))
        crowding = 0.5 if is_timed or "induction" in self.author.features else 0.2
        premises = [self.fact(goal, is_counted, is_timed, shift=0.4)]
        while len(premises) < (2 if is_counted else 3) and chance(crowding):
            # Each further instance of the premises multiplies the kernel's work on an injective claim.
            is_again = chance(0.2) or chance(0.4, "shared time")
            happening = goal if is_again else self.happening(["event"]) if is_counted else self.happening()
            self.shares = chance(0.7)
            premises.append(self.fact(happening, is_counted and chance(0.5), is_timed))
        self.shares = True
        if self.variables and chance(0.12):
            premises.append(self.comparison(list(self.variables)))
        if self.variables and chance(0.6, "subterm"):
            premises.append(self.containment())
        self.rng.shuffle(premises)
        if kind == "reachability":
            return joined("&&", premises)
        return Expr("==>", (joined("&&", premises), self.conclusion(kind)))


def drawn(author, kind, number, goal=None):
    """Up to so many different formulas."""
    found = []
    for _ in range(number):
        try:
            found.append(Claim(author).correspondence(kind, goal))
        except Stuck:
            continue
    return list(dict.fromkeys(found))


def about_pairs(author):
    """Lemmas that the two worlds agree on some fact, true or not, and an axiom that is true of any two."""
    pair, names = Expr("choice", (Expr("v1"), Expr("v2"))), ("e1", "e2", "goal")
    facts = [Expr("attacker", (pair,)), Expr("mess", (call("d1"), pair)), Expr("table", (Expr("t1", (pair,)),))]
    events = [Expr("event", (Expr(name, (pair,)),)) for name in names]
    for fact in author.rng.sample(facts + events, 2):
        conclusion = author.rng.choice([Expr("=", pair.args), Expr("=", pair.args), author.rng.choice(events)])
        yield Statement("lemma", (Expr("==>", (fact, conclusion)),), author.rng.choice(("", "[induction]")))
    if author.chance(0.4):
        yield Statement("axiom", (Expr("==>", (events[0], events[0])),))


def hints(author):
    """`not` declarations, true or false, and advice on selection."""
    for feature, keywords in ("not", ["not"]), ("selection", ["nounif", "noselect", "select"]):
        for _ in range(author.rng.randint(1, 2) if feature in author.features else 0):
            claim, keyword = Claim(author), author.rng.choice(keywords)
            claim.binds = False
            try:
                fact = claim.fact(claim.happening(["attacker", "attacker", "table", "mess"]), shift=0.6)
            except Stuck:
                continue
            if keyword == "not":
                if author.locked and author.chance(0.4):
                    fact = Expr("attacker", (claim.term(author.rng.choice(author.locked), shape=1),))
                yield Statement(keyword, (fact,))
                continue
            starred = {each.head for _, each in claim.variables if author.chance(0.6)}
            fact = fact.mapped(lambda p, starred=starred: p._replace(head=f" *{p.head}") if p.head in starred else p)
            yield Statement(
                keyword, (fact,), author.rng.choice(("", "", "/ 5000", "[conclusion]", "[ignoreAFewTimes]"))
            )
