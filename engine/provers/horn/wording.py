"""The prover's terms, derivations and troubles in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from elench.engine.kernel.proofs.cells import UNKNOWN, Cell, Custody
from elench.engine.kernel.proofs.facts import DIFFER, HAPPENED, RAISED, RECEIVED, RELATIONS, arguments
from elench.engine.language.syntax.printer.values import show
from elench.engine.provers.clauses.clause import Clause, Origin
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, substitute, subterms

WIDEST = 200
MOST_LINES = 60
RECENT = 200  # clauses from which to judge what keeps growing


def listed(queries: list[int]) -> str:
    """The numbers of some queries, with runs joined: `#1-3,5`."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(queries), lambda each: each[1] - each[0])]
    return "#" + ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def brief(term: Term) -> str:
    """A term's text, with each fresh name shown without its session and history."""
    names: dict[Term, str] = {
        part: part.head.name for part in subterms([term]) if isinstance(part, App) and part.head.kind is Kind.FRESH
    }
    text = show(term, names)
    return text if len(text) <= WIDEST else f"{text[:WIDEST]}..."


def stated(fact: Term) -> str:
    assert isinstance(fact, App)
    if fact.head in (RAISED, HAPPENED):
        return f"event {brief(fact.args[0])}"
    if fact.head is DIFFER:
        sides = (", ".join(map(brief, side.args)) if isinstance(side, App) else "" for side in fact.args)
        return " <> ".join(f"({side})" if ", " in side else side for side in sides)
    return brief(fact)


def written(clause: Horn) -> str:
    premises = [stated(fact) for fact in (*clause.premises, *clause.constraints) if not _is_ours(fact)]
    return f"{' && '.join(premises)} -> {stated(clause.conclusion)}".lstrip()


def _is_ours(fact: App) -> bool:
    event = fact.args[0] if fact.head is HAPPENED else None
    return fact.head is RECEIVED or (isinstance(event, App) and event.head.hidden)


def place_of(origin: Origin) -> str:
    if origin.position:
        return f"{origin.label} (line {origin.position.line})"
    return origin.label if origin.kind == "goal" else f"the attacker {origin.label}"


def derivation_lines(instances: Iterable[tuple[Clause, Substitution]]) -> tuple[str, ...]:
    lines = []
    for clause, values in instances:
        if clause.origin.kind in ("protocol", "attacker", "predicate"):
            inputs = [fact for fact in clause.premises if fact.head not in (HAPPENED, RECEIVED)]
            given = " and ".join(_message(substitute(fact, values)) for fact in inputs)
            result = _message(substitute(clause.conclusion, values))
            lines.append(f"{place_of(clause.origin)}: {f'from {given}, ' if given else ''}gives {result}")
    lines = list(dict.fromkeys(lines))
    return (*lines[:MOST_LINES], *([f"and {len(lines) - MOST_LINES} more steps"] if len(lines) > MOST_LINES else []))


def _message(fact: Term) -> str:
    assert isinstance(fact, App)
    name = RELATIONS.get(fact.head, ("", 0))[0]
    if name in ("attacker", "attacker2"):
        sides = dict.fromkeys(map(brief, fact.args))
        return f"choice[{', '.join(sides)}]" if len(sides) > 1 else brief(fact.args[0])
    return "a step that only one world can make" if name == "bad" else stated(fact)


def growth(clauses: list[Horn]) -> tuple[str, tuple[str, ...]]:
    """Which of the model's clauses the latest ones descend from, and a sample of them."""
    recent = clauses[-RECENT:]
    families: dict[Horn, Origin] = {}
    for clause in recent:
        roots = [root_of(parent) for parent in clause.parents or (clause,)]
        families[clause] = next((each for each in roots if each.position), roots[0])
    counts = Counter(map(place_of, families.values()))
    if not counts:
        return "the model was still being translated", ()
    place, times = counts.most_common(1)[0]
    sample = [clause for clause, origin in families.items() if place_of(origin) == place][-1]
    reason = f"the clauses from {place} keep growing ({times} of the last {len(recent)}, out of {len(clauses)})"
    return reason, (f"for example: {written(sample)[: 4 * WIDEST]}",)


def root_of(clause: Horn) -> Origin:
    """The step of the model whose conclusion a clause has."""
    while clause.source is None and clause.parents:
        clause = clause.parents[0]
    return clause.source.origin if clause.source else Origin("initial", "a stored clause")


_ORDERS = {
    "fixed": "never changes",
    "grows": "only grows",
    "shrinks": "only shrinks",
    "wrapped": "never returns to an earlier one",
    "set once": "changes only from {}",
    "leaves": "never returns to {}",
    "stays": "stays {} once it is",
}


def _channel(symbol: Symbol) -> str:
    if symbol.arity:
        return f"each {symbol.name}(...)"
    return f"each {symbol.name}" if symbol.kind is Kind.FRESH else symbol.name


def _fields(shape: Term, whole: str = "it") -> list[str]:
    """What to call each field of a cell's value, from left to right."""
    if shape is UNKNOWN:
        return [whole]
    return [
        name
        for at, part in enumerate(arguments(shape), 1)
        for name in _fields(part, f"its field {at}" if whole == "it" else f"field {at} of {whole}")
    ]


def cell_in_words(cell: Cell) -> str:
    fields = _fields(cell.shape)
    *others, last = (f"{fields[field]} {_ORDERS[kind].format(constant.name)}" for kind, field, constant in cell.orders)
    return ", ".join([f"It uses that {_channel(cell.symbol)} holds one value at a time", *others, f"and {last}."])


def lock_in_words(custody: Custody) -> str:
    tables = " or ".join(dict.fromkeys(node.pattern.head.name for node in custody.claims))
    return (
        f"It uses that {_channel(custody.symbol)} is held by one process at a time, "
        f"which inserts the row of {tables} that it found missing before it lets go."
    )
