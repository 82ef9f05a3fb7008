"""A finite model in words: which values the attacker can reach, and what lies outside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from elench.engine.kernel.conjunctions import Obligation, Table
from elench.engine.kernel.finite_model import Tables
from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.provers.z3.interpretations import Domain, is_knowledge
from elench.engine.terms.term import App, Kind, subterms

LISTED = 10


def summary_of(obligations: Sequence[Obligation], domain: Domain, tables: Tables) -> tuple[str, ...]:
    size, goal = domain.size, obligations[-1]
    fixed = [f"{symbol.name} as {each.wording.format(size=size)}" for symbol, each in domain.fixed.items()]
    lines = [
        f"Read each message as one of {size} values, numbered from 0{', with ' if fixed else ''}{_listed(fixed)}. "
        "Every equation holds of these values."
    ]
    knowledge = {RELATIONS[each.symbol][1]: each for each in tables if is_knowledge(each.symbol)}
    asked = [RELATIONS[fact.head][1] for fact in goal.premises if is_knowledge(fact.head)]
    phase = max(asked or knowledge)
    known = [value for value, truth in enumerate(tables[knowledge[phase]]) if truth]
    if len(known) < size:
        until = f" up to phase {phase}" if len(knowledge) > 1 else ""
        values = _listed([str(each) for each in known], "or")
        lines.append(f"Whatever happens{until}, the attacker learns only messages of value {values}.")
    written = {each: rows for each, rows in tables.items() if _is_written(each) and each.symbol not in domain.fixed}
    named = {part.head for part in subterms(goal.premises) if isinstance(part, App)}
    constants = sorted((each for each in written if not each.arity), key=lambda each: each.symbol not in named)
    for value in range(size):
        names = list(dict.fromkeys(each.symbol.name for each in constants if tables[each][0] == value))
        if names:
            lines.append(f"Value {value}{', which the attacker never has' * (value not in known)}: {_listed(names)}.")
    if any(each.symbol.private and tables[each][0] in known for each in constants):
        lines.append("Many messages share a value, so a private name with one that the attacker has is no leak.")
    if functions := [text for each, rows in written.items() if each.arity for text in _behaviour(each, rows, size)]:
        lines.append(f"Functions: {'; '.join(functions[:LISTED])}. The certificate has every table.")
    return (*lines, _conclusion(goal))


def _is_written(table: Table) -> bool:
    """The user's own functions and names. Only a wide function has no single table."""
    symbol = table.symbol
    is_message = symbol.kind in (Kind.CONSTRUCTOR, Kind.NAME, Kind.FRESH) and not symbol.hidden
    return is_message and symbol.arity == table.arity and symbol.name not in ("", "true", "false", "0", "+1")


def _behaviour(table: Table, rows: Sequence[int], size: int) -> Iterator[str]:
    name, entries = table.symbol.name, list(zip(product(range(size), repeat=table.arity), rows, strict=True))
    if len(set(rows)) == 1:
        yield f"{name} always gives {rows[0]}"
        return
    for at in range(table.arity):
        pairs = sorted({(args[at], value) for args, value in entries})
        if len(pairs) == size:
            argument = "its argument" if table.arity == 1 else f"its argument {at + 1}"
            if all(arg == value for arg, value in pairs):
                yield f"{name} keeps the value of {argument}"
            else:
                yield f"{name} maps {argument} by {', '.join(f'{arg} -> {value}' for arg, value in pairs)}"
            return


def _conclusion(goal: Obligation) -> str:
    if len(goal.premises) == 1 and is_knowledge(goal.premises[0].head):
        secret = goal.premises[0].args[0]
        return f"{secret} has {'a value' if secret.ground else 'only values'} that the attacker never has."
    if any(is_knowledge(fact.head) for fact in goal.premises):
        return "Whenever the query's other premises can hold, it asks for a value that the attacker never has."
    return "No step that the query asks about can be taken with such values, so its premises never hold."


def _listed(items: list[str], conjunction: str = "and") -> str:
    if len(items) > LISTED:
        items = [*items[: LISTED - 1], f"{len(items) - LISTED + 1} more"]
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)
