"""Find the cells of a model, and the orders that they keep. Each guess is put to the kernel's own check."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from elench.engine.kernel.proofs.answers import NOTHING
from elench.engine.kernel.proofs.cells import UNKNOWN, Cell, Custody, Order
from elench.engine.kernel.proofs.facts import RELATIONS, arguments
from elench.engine.kernel.proofs.monotonicity import COUNTING, monotone
from elench.engine.kernel.proofs.relations import Relations
from elench.engine.kernel.proofs.translation import Rule, Setting, Translation
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.terms.term import CHANNEL, SUCCESSOR, App, Term
from elench.engine.terms.unify import resolved


def guarded(problem: Problem) -> list[Custody]:
    """The private channels on which one value at a time is in circulation. This looks only at the text."""
    nodes, found = [*pi.nodes(problem.model.process)], list[Custody]()
    symbols = [*problem.model.symbols, *(node.symbol for node in nodes if isinstance(node, pi.New))]
    for symbol in dict.fromkeys(each for each in symbols if each.private and each.type == CHANNEL):
        with suppress(Rejected):
            # With any order at all, the rules record what was read.
            custody = Custody(problem, Cell(symbol, orders=(Order("fixed"),)), 0)
            reads = (node for node in nodes if isinstance(node, pi.Input) and custody.is_cell(node.channel))
            # A channel whose reader never sends on it again carries a message, and no state.
            found += [custody] * any(custody.debts(node.then).keys() - custody.debts(node).keys() for node in reads)
    return found


def discovered(problem: Problem) -> Iterator[Cell | None]:
    """The cells whose values change by an order, or that lock a table. It yields None to share out the time."""
    for custody in guarded(problem):
        relations, writes = Relations(problem, NOTHING), list[Rule]()
        for rule in Translation(relations.equations, problem.model.process, Setting(), [custody]).rules():
            channel = _sent(rule)[0] if RELATIONS.get(rule.conclusion.head, ("", 0))[0] == "mess" else None
            writes += [rule] * (isinstance(channel, App) and channel.head is custody.symbol)
            yield None
        found = _Guessing(custody, writes, relations).found()
        yield found if found.orders or custody.claims else None


def _sent(rule: Rule) -> tuple[Term, ...]:
    return arguments(resolved(rule.conclusion, rule.given.bindings))


class _Guessing:
    def __init__(self, custody: Custody, writes: list[Rule], relations: Relations) -> None:
        self.custody, self.writes, self.relations = custody, writes, relations
        self.initial = [
            _sent(rule)[1]
            for rule in writes
            if not custody.last_read(rule.premises, _sent(rule)[0], rule.given.bindings)
        ]

    def found(self) -> Cell:
        """The orders of the smallest fields that have any: those of records within records, and at last the whole."""
        shapes = [self._shape(each, depth) for each in self.initial for depth in range(each.depth, -1, -1)]
        for cell in (Cell(self.custody.symbol, shape) for shape in dict.fromkeys(shapes)):
            orders = tuple(order for field in range(len(cell.general()[1])) for order in self._orders(cell, field))
            if any(order.kind != "fixed" for order in orders):
                return cell._replace(orders=orders)
        return Cell(self.custody.symbol)

    def _shape(self, value: Term, depth: int) -> App:
        if not (depth and isinstance(value, App) and value.args and value.head.data) or value.head is SUCCESSOR:
            return UNKNOWN
        is_free = value.head not in self.relations.problem.theory.interpreted
        return value.head(*(self._shape(each, depth - 1) for each in value.args)) if is_free else UNKNOWN

    def _holds(self, cell: Cell, order: Order) -> bool:
        ordered = cell._replace(orders=(order,))
        with suppress(Rejected):
            return all(monotone(ordered, self.custody, rule, self.relations) for rule in self.writes)
        return False

    def _orders(self, cell: Cell, field: int) -> list[Order]:
        """The strongest order of a field, or else all the weak ones about its constants."""
        values = [each[field] for rule in self.writes if (each := cell.fields_of(_sent(rule)[1]))]
        constants = [*dict.fromkeys(each.head for each in values if isinstance(each, App) and not each.args)]
        constants = [each for each in constants if not each.hidden]
        strong = [Order(kind, field) for kind in ("fixed", *COUNTING, "wrapped")]
        for order in (*strong, *(Order("set once", field, each) for each in constants)):
            if self._holds(cell, order):
                return [order]
        weak = (Order(kind, field, each) for each in constants for kind in ("leaves", "stays"))
        return [order for order in weak if self._holds(cell, order)]
