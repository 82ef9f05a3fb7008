"""The options that declare the operators of a group of prime order, as in `rules/prime-group.pvl`."""

from __future__ import annotations

from collections.abc import Mapping

from elench.engine.source import InputError, Position
from elench.engine.terms.prime_group import Operators, lacking
from elench.engine.terms.term import Symbol

ELEMENT, EXPONENT = "element", "exponent"
# Each option has its field of `Operators`, and the sorts of its arguments and its result.
OPTIONS = {
    "groupPower": ("exp", [ELEMENT, EXPONENT, ELEMENT]),
    "groupProduct": ("mul", [ELEMENT] * 3),
    "groupIdentity": ("identity", [ELEMENT]),
    "fieldSum": ("add", [EXPONENT] * 3),
    "fieldNegation": ("neg", [EXPONENT] * 2),
    "fieldZero": ("nought", [EXPONENT]),
    "fieldProduct": ("times", [EXPONENT] * 3),
    "fieldInverse": ("inv", [EXPONENT] * 2),
    "fieldOne": ("one", [EXPONENT]),
}


def note_operator(declared: dict[str, Symbol], symbol: Symbol, options: frozenset[str], at: Position) -> None:
    """Add the symbol to those `declared` by each option, if it has one of them."""
    for option in sorted(options.intersection(OPTIONS)):
        if len(options) > 1:
            raise InputError(f"{symbol.name} cannot have another option beside {option}", at)
        if option in declared:
            raise InputError(f"{declared[option].name} is already the {option}", at, "a model has one such group")
        declared[option] = symbol


def operators_of(declared: Mapping[str, Symbol], places: Mapping[Symbol, Position]) -> Operators | None:
    if not declared:
        return None
    if missing := [each for each in OPTIONS if each not in declared]:
        hint = "a group needs all of its operators; --lib prime-group declares them"
        raise InputError(f"no function has the option {missing[0]}", places[next(iter(declared.values()))], hint)
    types = {ELEMENT: declared["groupIdentity"].type, EXPONENT: declared["fieldOne"].type}
    power = declared["groupPower"]
    scalar_first = power.argument_types[:1] != (types[ELEMENT],)
    for option, symbol in declared.items():
        *arguments, result = (types[each] for each in OPTIONS[option][1])
        if ([*symbol.argument_types[:: -1 if scalar_first else 1]], symbol.type) != (arguments, result):
            expected = f"expected {symbol.name}({', '.join(map(str, arguments))}): {result}"
            raise InputError(f"{symbol.name} has the wrong types for {option}", places[symbol], expected)
    symbols = {OPTIONS[option][0]: symbol for option, symbol in declared.items()}
    return Operators(**symbols, inverse=lacking("inverse", 1, types[ELEMENT]), scalar_first=scalar_first)
