"""The certificate of a proof by resolution, read and checked.

It has the `setting` of the translation, the `solved` clauses, and the `parts` of the proof, each with its claims and
its steps in the order in which the kernel asks for them. Those are packed, each with its own tables of symbols and
terms. `lemmas` has the certificates of the lemmas that it uses, of which each may use those before it.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from elench.engine.fields import Json
from elench.engine.kernel.proofs import facts
from elench.engine.kernel.proofs.cells import Cell, Order
from elench.engine.kernel.proofs.facts import Clause, require
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.schedule import Rejected
from elench.engine.kernel.signature import Signature
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import WeakSecrecy
from elench.engine.language.model.sides import sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.term import App, Kind, Symbol, Term

KIND = "saturation"
CALCULUS = 3  # the edition of the rules. Earlier certificates have no steps
LARGEST = 1 << 29  # bytes, unpacked
WIDEST = 4096  # variables in a clause, or terms in a bundle
OWN = {each.name: each for each in (facts.GOAL, facts.SEEN, *facts.CONSTRAINTS, facts.SOMEWHERE.head, facts.SECRET)}
OWN |= {each.name: each for each in (facts.HELD, facts.CLAIMED)}


class Reader:
    """Reads the terms and clauses of the certificates for one query."""

    def __init__(self, problem: Problem, query: int) -> None:
        self.problem, self.signature, self.claim = problem, Signature(problem), problem.model.queries[query].claim
        self.nodes = [
            node for side in dict.fromkeys(sides_of(problem.model, self.claim).processes) for node in pi.nodes(side)
        ]

    def symbol(self, row: Json) -> Symbol:
        if "relation" in row:
            return facts.relation(row["relation"], int(row["phase"]))
        for guess in facts.wrong_guesses(self.claim.secrets) if isinstance(self.claim, WeakSecrecy) else ():
            if row.get("prover") == guess.head.name:
                return guess.head
        if "prover" in row:
            return facts.made_up(_type(row.get("type"))) if row["prover"] == "own" else OWN[row["prover"]]
        if "bundle" in row:
            return facts.bundle(min(row["bundle"], WIDEST))
        if "any" in row:
            return facts.any_value(int(row["any"]), _type(row["type"])).head
        return (
            facts.occurrence_symbol(self.nodes[row["occurrence"]])
            if "occurrence" in row
            else self.signature.symbol(row)
        )

    def unpacked(self, packed: str) -> tuple[Json, list[Term]]:
        """The content, and its table of terms. A row has a symbol and earlier rows, or -1, a number and a type."""
        try:
            body = json.loads(zlib.decompressobj().decompress(b64decode(packed), LARGEST))
        except zlib.error as flaw:
            raise Rejected(f"the stored clauses are damaged ({flaw})") from None
        symbols, terms = [*map(self.symbol, body["symbols"])], list[Term]()
        for head, *args in body["terms"]:
            require(
                0 < args[0] <= WIDEST if head < 0 else self.signature.takes(symbols[head], len(args)),
                "a stored term is malformed",
            )
            if head < 0:
                terms.append(facts.variable(int(args[0]), _type(args[1]) if self.problem.model.typed else None))
            else:
                terms.append(symbols[head].of(tuple([terms[each] for each in args])))
        return body, terms

    def setting(self, written: Json) -> Setting:
        raised, recorded, counted = (frozenset(map(self.symbol, written[name])) for name in Setting._fields[:3])
        precise, relayed, truthful = (bool(written[name]) for name in Setting._fields[3:6])
        places = (
            place[0] if len(place) == 1 else tuple(self.nodes[at] for at in place) for place, _ in written["partners"]
        )
        partners = dict(zip(places, (order for _, order in written["partners"]), strict=True))
        joined, alike = frozenset(written["joined"]), bool(written["alike"])
        cells = tuple(map(self._cell, written.get("cells", ())))
        plain = Setting(
            raised, recorded, counted, precise, relayed, truthful, frozenset(), partners, joined, alike, cells
        )
        return plain._replace(arithmetic=bool(written.get("arithmetic")))

    def _cell(self, row: Json) -> Cell:
        orders = tuple(Order(each["kind"], int(each["field"]), self.symbol(each["constant"])) for each in row["orders"])
        return Cell(self.symbol(row["channel"]), self._shape(row["shape"]), orders)

    def _shape(self, row: list[Any] | None) -> App:
        """A constructor and then its arguments, or null for a field."""
        head, args = (self.symbol(row[0]), tuple(map(self._shape, row[1:]))) if row else (facts.SOMEWHERE.head, ())
        require(head.arity == len(args), "a cell's shape is malformed")
        return head.of(args)


def _type(stored: object) -> str | None:
    require(stored is None or (isinstance(stored, str) and stored), "a stored type is malformed")
    return stored if isinstance(stored, str) else None


def facts_at(rows: Sequence[int], terms: list[Term]) -> list[App]:
    found = [
        each
        for at in rows
        if isinstance(each := terms[at], App) and (each.head.kind is Kind.PREDICATE or each.head in facts.CONSTRAINTS)
    ]
    require(len(found) == len(rows), "a stored clause has a message in place of a fact")
    return found


class Script:
    """One part of a proof, as a guide that gives its stored steps one after another."""

    def __init__(self, reader: Reader, packed: str) -> None:
        body, self._terms = reader.unpacked(packed)
        self._steps: Iterator[Any] = iter(body["steps"])
        self.claims: list[Clause] = []
        for premises, marks, conclusion, constraints in body["claims"]:
            marked = dict(zip(facts_at(premises, self._terms), (abs(int(mark)) for mark in marks), strict=True))
            first, *others = facts_at([conclusion, *constraints], self._terms)
            self.claims.append(Clause(marked, first, tuple(others)))

    def step(self, clause: Clause, origin: int | None, is_lighter: bool) -> Step:
        rule, number, places, terms = next(self._steps, ("", 0, (), ()))
        require(rule, "the steps end before the proof does")
        return Step(rule, number, places, [self._terms[at] for at in terms])


class Checker:
    """Checks certificates for one problem. Its queries often share an invariant or a lemma, which is checked once."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._covered, self._theorem = lru_cache(2)(self._cover), cache(self._checked)

    def theorem(self, query: int, certificate: Json) -> Theorem:
        """Raises `Rejected` if the certificate does not hold, and `Undecided` for want of a rule."""
        theorems: dict[int, Theorem] = {}
        parts: list[Json] = [*certificate["lemmas"], {"query": query, "certificate": certificate}]
        for each in parts:
            own = each["certificate"] | {"lemmas": []}
            lemmas = tuple(theorems[at] for at in own["approach"]["lemmas"])
            theorems[each["query"]] = self._theorem(each["query"], json.dumps(own), lemmas)
        return theorems[query]

    def _checked(self, query: int, text: str, lemmas: tuple[Theorem, ...]) -> Theorem:
        own, reader = json.loads(text), Reader(self.problem, query)
        shared = [
            own["approach"]["queries"][0],
            own["approach"]["inductive"],
            own["setting"],
            own["solved"],
            own["parts"]["invariant"],
        ]
        check = self._covered(json.dumps(shared), lemmas)
        deque(check.answer(query, lambda name: Script(reader, own["parts"][name]), own["empty"]), 0)
        return check.theorem(query)

    def _cover(self, text: str, lemmas: tuple[Theorem, ...]) -> Check:
        query, inductive, setting, solved, steps = json.loads(text)
        reader = Reader(self.problem, query)
        claim = self.problem.model.queries[query].claim
        invariant = Invariant(self.problem, claim, reader.setting(setting), Script(reader, solved).claims)
        check = Check(invariant, lemmas, inductive)
        deque(check.cover(Script(reader, steps)), 0)
        return check
