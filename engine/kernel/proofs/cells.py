"""Cells: private channels on which one value at a time is in circulation (Cheval, Cortier and Turuani 2018).

To send on a cell a thread needs the *right* to. There is one from the start, and each input passes it from the sender
to the receiver. So the exchanges on a cell form one chain, in which each reader is the next writer.

A thread's rules then get two more premises, which are true of the run and are never resolved:

    held(N, C, O, V, W)   the input O read V from C, the cell number N. W is V, or is all that O's right can ever send
    claimed(N, C, O, K)   the `get` O found no row like K while it had C's right, and one is inserted before that goes
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import NamedTuple, TypeAlias

from elench.engine.kernel.proofs.facts import CLAIMED, HAPPENED, HELD, SOMEWHERE, arguments, as_fact, match, require
from elench.engine.language.model import process as pi
from elench.engine.language.model.sides import parts_of
from elench.engine.language.problem import Problem
from elench.engine.terms.term import (
    FAIL,
    TRUE,
    ZERO,
    App,
    Kind,
    Substitution,
    Symbol,
    Term,
    Var,
    plus,
    substitute,
    subterms,
    variables,
)
from elench.engine.terms.unify import resolved

UNKNOWN = SOMEWHERE  # stands for what the text alone does not tell


class Order(NamedTuple):
    """How one field of a cell's value may change. `monotonicity.py` has the kinds."""

    kind: str
    field: int = 0
    constant: Symbol = TRUE


class Cell(NamedTuple):
    """The channels with this symbol. Their values have the `shape`, in which each `UNKNOWN` is a field."""

    symbol: Symbol
    shape: App = UNKNOWN
    orders: tuple[Order, ...] = ()

    def general(self) -> tuple[Term, list[Var]]:
        """The most general value, and its fields."""

        def opened(part: Term) -> Term:
            return Var("field") if part is UNKNOWN else as_fact(part).head.of(tuple(map(opened, arguments(part))))

        return (value := opened(self.shape)), variables([value])

    def fields_of(self, value: Term) -> list[Term] | None:
        """None unless the term has the shape."""
        (pattern, own), found = self.general(), dict[Term, Term]()
        return [found[each] for each in own] if match(pattern, value, found) else None


class Debt(NamedTuple):
    """What a process sends with a right that it must be given, and the rows that it surely inserts first."""

    message: Term
    rows: frozenset[Term] = frozenset()


Debts: TypeAlias = dict[Term, Debt]  # by channel. A `new` within the process is written as its bare symbol


def spelt(part: pi.Expression | pi.Pattern) -> Term:
    """An expression as a term over the variables in scope, or a pattern with nothing for what it binds."""
    if isinstance(part, pi.Apply) and part.head.kind in (Kind.CONSTRUCTOR, Kind.NAME, Kind.TABLE):
        return part.head.of(tuple(map(spelt, part.args)))
    if isinstance(part, pi.LetIn) and isinstance(part.pattern, Var) and is_known(value := spelt(part.value)):
        is_sure = isinstance(part.otherwise, pi.Apply) and part.otherwise.head is FAIL
        return substitute(spelt(part.then), {part.pattern: value}) if is_sure else UNKNOWN
    return part if isinstance(part, Var) and not part.may_fail else UNKNOWN


def is_known(term: Term) -> bool:
    return UNKNOWN not in subterms([term])


def _is_new(channel: Term) -> bool:
    return any(isinstance(each, App) and each.head.kind is Kind.FRESH for each in subterms([channel]))


class Custody:
    """Who has the right to send on the cells with one symbol. Raises `Rejected` unless one thread at most ever has."""

    def __init__(self, problem: Problem, cell: Cell, number: int) -> None:
        self.cell, symbol = cell, cell.symbol
        self.symbol, self.number, self.debts = symbol, plus(ZERO(), number), cache(self._debts)
        self.claims: dict[pi.Get, list[tuple[Term, Term]]] = {}  # the channels and keys of each `get`
        self._aliases, model = set[object](), problem.model
        for node in pi.nodes(model.process):
            require(not isinstance(node, pi.SuchThat), "a suchthat may choose a cell's channel")
            if isinstance(node, pi.New | pi.Let) and self._names(node):
                self._aliases.update(pi.bindings_of(node))
        rules = [(*rule.args, rule.result) for each in model.symbols for rule in each.rules]
        stated = subterms(term for each in (*rules, *(each[:2] for each in model.equations)) for term in each)
        is_hidden = symbol.private and symbol.kind in (Kind.NAME, Kind.CONSTRUCTOR, Kind.FRESH)
        require(
            is_hidden and not any(getattr(each, "head", None) is symbol for each in stated), "a cell is not private"
        )
        require(all(map(self._keeps, parts_of(model.process))), "a cell's channel may escape")
        parts = [getattr(each, "head", None) for each in subterms(self.debts(model.process))]
        require(problem.theory.interpreted.isdisjoint(parts), "two cells may be one, by the equations")

    def is_cell(self, part: object) -> bool:
        return part in self._aliases or (isinstance(part, pi.Apply) and part.head is self.symbol)

    def _names(self, node: pi.New | pi.Let) -> bool:
        if isinstance(node, pi.New):
            return node.symbol is self.symbol
        return isinstance(node.pattern, Var) and self.is_cell(node.value)

    def _keeps(self, part: pi.Compound | Var) -> bool:
        """Whether a cell stands there only as a channel, in an event, or to be given a name."""
        if isinstance(part, Var) or (isinstance(part, pi.Apply) and part.head.kind is Kind.EVENT):
            return True
        if isinstance(part, pi.New | pi.Let) and self._names(part):
            return self._aliases.issuperset(pi.bindings_of(part))
        inner = [getattr(part, each.name) for each in fields(part) if each.name != "channel"]
        return not any(self.is_cell(each) for one in inner for each in (one if type(one) is tuple else [one]))

    def _debts(self, node: pi.Process) -> Debts:
        """The rights that a process needs. It uses each at most once."""
        first, *others = [*map(self.debts, pi.continuations(node))] or [{}]
        if isinstance(node, pi.Parallel):
            return _disjoint(pair for each in (first, *others) for pair in each.items())
        require(not isinstance(node, pi.Replicate) or all(map(_is_new, first)), "each copy sends on one cell")
        values: Substitution = dict.fromkeys(pi.bindings_of(node), UNKNOWN)
        if isinstance(node, pi.Let) and isinstance(node.pattern, Var):
            values[node.pattern] = spelt(node.value)
        names: Substitution = {node.variable: node.symbol()} if isinstance(node, pi.New) else values
        inserted = [spelt(node.entry)] if isinstance(node, pi.Insert) else []
        debts = _disjoint(
            (
                substitute(channel, names),
                Debt(substitute(message, values), frozenset([*inserted, *(substitute(each, values) for each in rows)])),
            )
            for channel, (message, rows) in first.items()
        )
        if isinstance(node, pi.Input):
            debts.pop(spelt(node.channel), None)
        elif isinstance(node, pi.Output) and self.is_cell(node.channel):
            debts = _disjoint([*debts.items(), (spelt(node.channel), Debt(spelt(node.message)))])
        for channel, debt in others[0].items() if others else ():
            other = self._after_miss(node, channel, debt) if isinstance(node, pi.Get) else debt
            message, rows = debts.get(channel, other)
            debts[channel] = Debt(message if message is other.message else UNKNOWN, rows & other.rows)
        return debts

    def _after_miss(self, node: pi.Get, channel: Term, debt: Debt) -> Debt:
        """Note the claim of an else branch, if it makes one. The rows of that table then serve no earlier claim."""
        table, pattern = node.pattern.head, node.pattern.fields
        key = {
            at: spelt(each.value) if isinstance(each, pi.Equals) else UNKNOWN
            for at, each in enumerate(pattern)
            if not isinstance(each, Var)
        }
        rows = {each for each in debt.rows if as_fact(each).head is table}
        is_plain = spelt(node.condition) is TRUE() and all(map(is_known, key.values())) and not _is_new(channel)
        if not (is_plain and any(all(arguments(row)[at] is key[at] for at in key) for row in rows)):
            return debt
        self.claims.setdefault(node, []).append((channel, table(*(key.get(at, UNKNOWN) for at in range(len(pattern))))))
        return Debt(debt.message, debt.rows - rows)

    # The premises of a thread

    def read(self, node: pi.Input, channel: Term, occurrence: App, message: Term) -> Iterator[App]:
        if self.cell.orders and self.is_cell(node.channel):
            yield HAPPENED(HELD(self.number, channel, occurrence, message, message), SOMEWHERE)

    def missed(self, node: pi.Get, scope: Mapping[Var, Term], occurrence: App) -> Iterator[App]:
        for channel, key in self.claims.get(node, ()):
            yield HAPPENED(
                CLAIMED(self.number, substitute(channel, scope), occurrence, substitute(key, scope)), SOMEWHERE
            )

    def last_read(self, premises: tuple[App, ...], channel: Term, bindings: Substitution) -> App | None:
        held = (
            each for fact in premises[::-1] if fact.head is HAPPENED and (each := as_fact(fact.args[0])).head is HELD
        )
        wanted = self.number, resolved(channel, bindings)
        return next((each for each in held if (each.args[0], resolved(each.args[1], bindings)) == wanted), None)

    def foreseen(
        self, premises: tuple[App, ...], node: pi.Process, scope: Mapping[Var, Term], bindings: Substitution
    ) -> tuple[App, ...]:
        """The premises of a thread at the node, with what it will send back where the text tells."""
        for channel, (message, _) in self.debts(node).items():
            if is_known(message) and (held := self.last_read(premises, substitute(channel, scope), bindings)):
                fact = HAPPENED(HELD(*held.args[:-1], substitute(message, scope)), SOMEWHERE)
                premises = tuple(fact if each is HAPPENED(held, SOMEWHERE) else each for each in premises)
        return premises


def _disjoint(pairs: Iterable[tuple[Term, Debt]]) -> Debts:
    debts = dict(listed := list(pairs))
    require(len(debts) == len(listed), "two values may be in one cell")
    require(all(map(is_known, debts)), "a thread sends on a cell that it has not read")
    return debts
