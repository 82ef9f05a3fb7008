"""Exclusive or as it is weakened for ProVerif, which refuses the real laws, and how to give it those laws back.

A binary constructor is a weakened xor when the model says no more of it than one of these:

- it cancels: f(f(x, y), y) = x;
- it has a neutral element to which f(x, x) reduces;
- either argument can be recovered from the result and the other one.

Recovering one argument only, d(f(x, y), y) = x, is also the shape of every cipher, so that does not count. But a name
is a promise: a binary function on one type whose name holds `xor` is one, whatever the model says of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from elench.engine.language.model.model import Model
from elench.engine.source import Position
from elench.engine.terms import shapes
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, subterms
from elench.engine.terms.theory import Equation, Theory


class WeakXor(NamedTuple):
    """A function meant as xor that lacks some laws. `position` is its first law's, or `by_name` its declaration's."""

    operator: Symbol
    by_name: bool
    position: Position | None


def weak_xors(model: Model, theory: Theory) -> list[WeakXor]:
    laws = [(each.left, each.right, each.position) for each in model.equations]
    for symbol in model.symbols:
        source = model.declared_at[symbol].source if symbol in model.declared_at else model.sources[-1]
        for rule in symbol.rules if not symbol.private else ():
            laws.append((symbol.of(rule.args), rule.result, Position(source, rule.line, 1)))
    about: dict[Symbol, list[tuple[Term, Term, Position | None]]] = {}
    for law in laws:
        for head in {part.head for part in subterms(law[:2]) if isinstance(part, App)}:
            about.setdefault(head, []).append(law)
    found = []
    for operator in model.symbols:
        real = operator in theory.sums and theory.sums[operator].kind != "monoid"
        real |= theory.group is not None and operator in theory.group.symbols
        if operator.kind is Kind.CONSTRUCTOR and operator.arity == 2 and not real:
            own = about.get(operator, [])
            if not operator.data and _has_its_shape(operator, [law[:2] for law in own]):
                found.append(WeakXor(operator, False, own[0][2]))
            elif "xor" in operator.name.lower() and set(operator.argument_types) == {operator.type}:
                found.append(WeakXor(operator, True, model.declared_at.get(operator)))
    return found


def undoers(equations: Sequence[Equation], operators: Sequence[Symbol]) -> dict[Symbol, Symbol]:
    """Each d with an equation d(f(x, y), y) = x for one of the operators f, and that f. Under xor's laws, d is f."""
    found: dict[Symbol, Symbol] = {}
    for left, right in (way for each in equations for way in shapes.both_ways(each.left, each.right)):
        undoer, (undone, _) = left.head, shapes.recovered_argument(left, right) or (None, 0)
        if undone and undone in operators and undone is not undoer and undone not in found and not undoer.data:
            if {undoer.type, *undoer.argument_types} == {undone.type} and undoer not in found.values():
                found.setdefault(undoer, undone)
    return found


def _has_its_shape(operator: Symbol, laws: list[tuple[Term, Term]]) -> bool:
    cancels = any(shapes.cancels(*law, operator) for law in laws)
    units = {unit for law in laws if (unit := shapes.unit_of(*law, operator))}
    squares = {square for law in laws if (square := shapes.square_of(*law, operator))}
    recovered: set[int] = set()
    commutative = False
    others = 0
    for law in laws:
        shape = shapes.regrouping(*law)
        recovery = next((found for way in shapes.both_ways(*law) if (found := shapes.recovered_argument(*way))), None)
        if recovery and recovery[0] is operator:
            recovered.add(recovery[1])
        elif shape:
            commutative |= len(shape[1]) == 2
        elif not (shapes.unit_of(*law, operator) or shapes.square_of(*law, operator)):
            others += 1
    return cancels or (not others and bool(units & squares or len(recovered) == 2 or (recovered and commutative)))


def xor_laws(equations: Sequence[Equation], operators: Sequence[Symbol]) -> list[Equation]:
    """The laws to add to the equations. They name no zero, so they agree with any that the model has."""
    laws, aliases = [], undoers(equations, operators)
    for operator in operators:
        x, y, z = (Var(name, operator.type) for name in "xyz")
        if operator in aliases:
            laws.append(Equation(operator(x, y), aliases[operator](x, y)))
        else:
            laws.append(Equation(operator(x, y), operator(y, x)))
            laws.append(Equation(operator(x, operator(y, z)), operator(operator(x, y), z)))
            laws.append(Equation(operator(operator(x, y), y), x))
    return laws
