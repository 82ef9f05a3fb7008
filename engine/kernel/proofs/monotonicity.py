"""The orders of a cell's values: preorders in which each value that is written follows the one that was read.

The exchanges on a cell form a chain. So of two reads, what the first sent back precedes what the second got.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.kernel.proofs.cells import UNKNOWN, Cell, Custody, Order
from elench.engine.kernel.proofs.facts import (
    CLAIMED,
    HELD,
    RELATIONS,
    SEEN,
    Instantiation,
    arguments,
    as_fact,
    bundled,
    constraint_of,
    require,
)
from elench.engine.kernel.proofs.relations import Relations
from elench.engine.kernel.proofs.translation import Rule
from elench.engine.language.model.query import AllOf, AnyOf, Comparison, Correspondence, Fact
from elench.engine.terms.term import EQUAL, ZERO, App, Kind, Symbol, Term, Var, plus, subterms
from elench.engine.terms.unify import resolved

COUNTING = "grows", "shrinks"


def _options(order: Order, old: Term, new: Term) -> list[Comparison]:
    """Two values of a field are in order if one of these holds. One that is `wrapped` may also be inside the next."""
    same, constant = Comparison("=", old, new), order.constant()
    return {
        "fixed": [same],
        "grows": [Comparison("<=", old, new)],
        "shrinks": [Comparison("<=", new, old)],
        "wrapped": [same],
        "set once": [Comparison("=", old, constant), same],
        "leaves": [Comparison("=", old, constant), Comparison("<>", new, constant)],
        "stays": [Comparison("<>", old, constant), Comparison("=", new, constant)],
    }[order.kind]


def _precedes(order: Order, read: Term, sent: Term, later: Term) -> AnyOf:
    """What an order says of a field: as one thread read it and sent it back, and as a later one read it."""
    if order.kind == "wrapped":
        return AnyOf((Comparison("=", read, sent), Comparison("<>", read, later)))
    return AnyOf(tuple(_options(order, sent, later)))


def lemmas_of(cells: tuple[Cell, ...]) -> Iterator[Correspondence]:
    """For each cell, what holds of two reads and of two claims."""
    for at, cell in enumerate(cells):
        number, channel, places, key = plus(ZERO(), at), Var("cell"), (Var("one"), Var("other")), Var("key")
        got, gave = zip(*[(cell.general(), cell.general()) for _ in places], strict=True)
        cases = [AllOf((Comparison("=", *places), Comparison("=", got[0][0], got[1][0])))]
        for first, second in (0, 1), (1, 0):
            columns = [*zip(got[first][1], gave[first][1], got[second][1], strict=True)]
            cases.append(AllOf(tuple(_precedes(order, *columns[order.field]) for order in cell.orders)))
        reads = (HELD(number, channel, places[each], got[each][0], gave[each][0]) for each in (0, 1))
        claims = (CLAIMED(number, channel, place, key) for place in places)
        yield Correspondence(tuple(Fact("event", (each,)) for each in reads), (), AnyOf(tuple(cases)))
        yield Correspondence(tuple(Fact("event", (each,)) for each in claims), (), Comparison("=", *places))


def monotone(cell: Cell, custody: Custody, rule: Rule, relations: Relations) -> Rule:
    """The rule, which assumes that what it read has the cell's shape and numbers. What it sends must be in order."""
    fact, given, interpreted = rule.conclusion, rule.given, relations.problem.theory.interpreted
    channel = resolved(fact.args[0], given.bindings) if RELATIONS.get(fact.head, "?")[0] == "mess" else fact
    if not (cell.orders and isinstance(channel, App) and channel.head is cell.symbol):
        return rule
    heads = [as_fact(each).head for each in subterms([cell.shape]) if each is not UNKNOWN]
    require(all(each.data and each not in interpreted for each in heads), "a cell's value has no fields")
    for each in (order.constant for order in cell.orders):
        is_constant = each.kind in (Kind.NAME, Kind.CONSTRUCTOR) and not (each.arity or each.hidden)
        require(is_constant, "an order has no constant")
    old = new = fact.args[1]
    if held := custody.last_read(rule.premises, channel, given.bindings):
        old, fields = cell.general()
        numbers = [Comparison("is_nat", fields[order.field], ZERO()) for order in cell.orders if order.kind in COUNTING]
        given = given.assuming(EQUAL(old, held.args[3]), *map(constraint_of, numbers))
    for _, both, known in relations.clauses(Rule((), SEEN(bundled([old, new])), given)):
        before, after = map(cell.fields_of, arguments(both.args[0]))
        require(before and after, f"line {rule.line} may break the shape of a cell")
        assert before and after
        for order in cell.orders:
            pair = before[order.field], after[order.field]
            is_kept = order.kind == "wrapped" and _is_inside(*pair, interpreted)
            is_kept = is_kept or _is_implied(known, [*map(constraint_of, _options(order, *pair))], relations)
            require(is_kept, f"line {rule.line} may break the order of a cell")
    return rule._replace(given=given)


def _is_inside(part: Term, whole: Term, interpreted: set[Symbol]) -> bool:
    """Whether it is there under free symbols. A name is a function of the inputs before it."""
    inner = whole.args if isinstance(whole, App) and whole.head not in interpreted else ()
    return part is whole or any(_is_inside(part, each, interpreted) for each in inner)


def _is_implied(known: tuple[App, ...], options: list[App], relations: Relations) -> bool:
    """Whether the known constraints imply that one of the options holds."""
    for bindings, assumed in relations.constraints.negations(options[0]) if options else ():
        image = Instantiation(bindings, (*known, *assumed, *options)).fact
        if not _is_implied(tuple(map(image, known + assumed)), [*map(image, options[1:])], relations):
            return False
    return bool(options) or relations.constraints.refuted(known)
