"""Exclusive or as it is weakened for ProVerif, which refuses the real laws, and how to give it those laws back.

A binary constructor is a weakened xor when the model says no more of it than one of these:

- it cancels: f(f(x, y), y) = x;
- it has a neutral element to which f(x, x) reduces;
- either argument can be recovered from the result and the other one.

Recovering one argument only, d(f(x, y), y) = x, is also the shape of every cipher. Such a function is a mere
candidate, which the user must name.
"""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.model.model import Equation, Model
from elench.engine.model.source import Position
from elench.engine.terms import shapes
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, subterms
from elench.engine.terms.theory import Theory


class WeakXor(NamedTuple):
    operator: Symbol
    certain: bool
    position: Position | None


def weak_xors(model: Model, theory: Theory) -> list[WeakXor]:
    laws = [(each.left, each.right, each.position) for each in model.equations]
    for symbol in model.symbols:
        for rule in symbol.rules if not symbol.private else ():
            laws.append((symbol.of(rule.args), rule.result, Position(model.sources[-1], rule.line, 1)))
    about: dict[Symbol, list[tuple[Term, Term, Position | None]]] = {}
    for law in laws:
        for head in {part.head for part in subterms(law[:2]) if isinstance(part, App)}:
            about.setdefault(head, []).append(law)
    found = []
    for operator in model.symbols:
        real = operator in theory.sums and theory.sums[operator].kind != "monoid"
        if operator.kind is Kind.CONSTRUCTOR and operator.arity == 2 and not operator.data and not real:
            own = about.get(operator, [])
            if (certain := _certainty(operator, [law[:2] for law in own])) is not None:
                found.append(WeakXor(operator, certain, own[0][2]))
    return found


def _certainty(operator: Symbol, laws: list[tuple[Term, Term]]) -> bool | None:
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
    if cancels:
        return True
    if others:
        return None
    if units & squares or len(recovered) == 2 or (recovered and commutative):
        return True
    return False if recovered else None


def xor_laws(operator: Symbol) -> list[Equation]:
    """The laws to add. They name no zero, so they agree with any that the model has."""
    x, y, z = (Var(name, operator.type) for name in "xyz")
    return [
        Equation(operator(x, y), operator(y, x)),
        Equation(operator(x, operator(y, z)), operator(operator(x, y), z)),
        Equation(operator(operator(x, y), y), x),
    ]
