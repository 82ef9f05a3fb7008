"""Obligations and steps written by hand, for one rule of the kernel at a time."""

import json
import zlib
from base64 import b64decode, b64encode
from collections import deque
from copy import deepcopy

from elench.engine.kernel.proofs import facts
from elench.engine.kernel.proofs.answers import Answering
from elench.engine.kernel.proofs.facts import Clause
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.lemmas import Applying, Lemmas
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.language.model import process as pi
from elench.engine.terms.term import ZERO, Symbol, Term, plus, tuple_symbol
from tests.engine.provers.cases import PRELUDE
from tests.running import problem_of

_NAMES = {
    "att": facts.relation("attacker", 0),
    "att_1": facts.relation("attacker", 1),
    "att2": facts.relation("attacker2", 0),
    "guess": facts.relation("attacker2", 1),
    "mess": facts.relation("mess", 0),
    "table": facts.relation("table", 0),
    "raised": facts.RAISED,
    "happened": facts.HAPPENED,
    "received": facts.RECEIVED,
    "seen": facts.SEEN,
    "at_most": facts.NO_MORE,
    "bad": facts.BAD,
    "somewhere": facts.SOMEWHERE,
    "pair": tuple_symbol(2),
    "any": facts.any_value(0, None),
    "bundle": lambda *terms: facts.bundled(terms),
    "number": lambda count: plus(ZERO(), count),
    "typed": facts.variable,
    "differ": lambda one, other: facts.DIFFER(facts.bundled([one]), facts.bundled([other])),
    **{name: facts.variable(at, None) for at, name in enumerate("xyzij", 1)},
}


class Open(Exception):
    """The steps have run out, and this obligation is next."""


class Forgery:
    """A model, with a guide that gives written steps. Terms are Python expressions over the model's symbols.

    `n` and `m` are the model's first two `new`s, and `here` and `there` the occurrences of its first two events.
    """

    def __init__(self, text, solved=(), claims=(), **setting):
        self.problem = problem_of(PRELUDE + text)
        model = self.problem.model
        nodes = list(pi.nodes(model.process))
        self.names = {each.name: each if each.arity else each() for each in model.symbols} | _NAMES
        self.names |= zip("nm", (each.symbol for each in nodes if isinstance(each, pi.New)), strict=False)
        events = (facts.occurrence_symbol(each) for each in nodes if isinstance(each, pi.Event))
        self.names |= zip(("here", "there"), events, strict=False)
        self.names["asks"] = lambda values, *own: facts.GOAL(values, facts.bundled(own), facts.bundled([]))
        for field in {"raised", "recorded", "counted"} & setting.keys():
            setting[field] = frozenset(each for each in model.symbols if each.name in setting[field].split())
        self.claim, self.claims = model.queries[0].claim, [*map(self.clause, claims)]
        self.invariant = Invariant(self.problem, self.claim, Setting(**setting), [*map(self.clause, solved)])
        self.invariant.is_complete = True
        self.stored = len(self.invariant.solved) - len(solved)  # the number of the first of those

    def term(self, text):
        return eval(text, {}, self.names)

    def clause(self, text):
        """`premise & premise @ mark & constraint -> conclusion`"""
        before, conclusion = text.split("->")
        parts = [(*each.split("@"), "0") for each in before.split("&") if each.strip()]
        marked = {self.term(fact): int(mark, 0) for fact, mark, *_ in parts}
        constraints = tuple(each for each in marked if each.head in facts.CONSTRAINTS)
        premises = {fact: mark for fact, mark in marked.items() if fact not in constraints}
        return Clause(premises, self.term(conclusion), constraints)

    def step(self, clause, origin, is_lighter):
        if not self._steps:
            raise Open(clause)
        rule, number, places, *terms = self._steps.pop(0)
        terms = [each if isinstance(each, Symbol | Term) else self.term(each) for each in terms]
        return Step(rule, number + self.stored * (rule == "solved"), places, terms)

    def cover(self, obligation, *steps, hypotheses=()):
        """Run the steps, each as (rule, number, places, term...). An obligation that concludes `asks` is a query's."""
        model, clause, self._steps = self.problem.model, self.clause(obligation), list(steps)
        lemmas = Lemmas([each.claim for each in model.axioms], [model.queries[at].claim for at in hypotheses])
        if clause.conclusion.head is facts.GOAL:
            self.proving = Answering(self.invariant, self, lemmas, self.claim)
        else:
            self.proving = Applying(self.invariant, self, lemmas)
        deque(self.proving.cover([self.invariant.instance(clause, {})]), 0)
        assert not self._steps, "the proof ended early"


def edited(certificate, part, edit):
    """A copy in which one packed part has been through `edit`."""
    copy = deepcopy(certificate)
    holder = copy if part == "solved" else copy["parts"]
    body = json.loads(zlib.decompress(b64decode(holder[part])))
    edit(body)
    holder[part] = b64encode(zlib.compress(json.dumps(body).encode())).decode()
    return copy
