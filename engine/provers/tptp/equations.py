"""The equations among a proof's axioms, and the axioms that are unsound by their very shape."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from elench.engine.provers.tptp.formulas import Literal, Literals
from elench.engine.source import InputError
from elench.engine.terms.recognise import recognise
from elench.engine.terms.term import App, Symbol, Term, Undecided, Var
from elench.engine.terms.theory import Equation, Theory


class Suspect(NamedTuple):
    """An axiom that may be unsound, by `name`. `reason` completes a sentence that begins with it."""

    name: str
    reason: str


class Laws:
    """Normal forms under the sound equations. Terms with one normal form are equal; the converse may fail."""

    def __init__(self, inputs: Mapping[str, Literals]) -> None:
        self.equations = {name: Equation(*sides) for name, each in inputs.items() if (sides := equation_in(each))}
        self.theory = _theory([each for each in self.equations.values() if _is_associativity(each)])
        self.suspects = [Suspect(name, why) for name, each in inputs.items() if (why := self._flaw(each))]
        blamed = {each.name for each in self.suspects}
        self.theory = _theory([each for name, each in self.equations.items() if name not in blamed])

    def normal(self, term: Term) -> Term:
        try:
            return self.theory.normal(term)
        except Undecided:
            return term

    def atom(self, atom: App) -> App:
        return atom.head.of(tuple(map(self.normal, atom.args)))

    def literal(self, literal: Literal) -> Literal:
        return Literal(literal.positive, self.atom(literal.atom))

    def entail(self, literals: Literals) -> bool:
        sides = equation_in(literals)
        return sides is not None and self.normal(sides[0]) is self.normal(sides[1])

    def _flaw(self, literals: Literals) -> str:
        if len(literals) != 1 or not literals[0].positive:
            return ""
        args = literals[0].atom.args
        if len(args) > 1 and _are_distinct_variables(args):
            return "holds of any two terms, so every test that relies on it passes"
        for left, right in (args, args[::-1]) if literals[0].is_equality else ():
            inner = left.args[0] if isinstance(left, App) and len(left.args) == 1 else None
            if isinstance(inner, App) and inner.head in self.theory.associative and right in inner.args:
                if _are_distinct_variables(inner.args):
                    return "projects from an associative operator, which makes a pair equal to one of its halves"
        return ""


def equation_in(literals: Literals) -> tuple[Term, Term] | None:
    if len(literals) == 1 and literals[0].positive and literals[0].is_equality:
        return literals[0].atom.args[0], literals[0].atom.args[1]
    return None


def _are_distinct_variables(terms: tuple[Term, ...]) -> bool:
    return all(isinstance(each, Var) for each in terms) and len(set(terms)) == len(terms)


def _is_associativity(equation: Equation) -> bool:
    heads: set[Symbol | None] = set()
    for side in equation.left, equation.right:
        if isinstance(side, Var) or side.size != 5 or len(side.args) != 2:
            return False
        heads |= {side.head, *(arg.head for arg in side.args if isinstance(arg, App))}
    return len(heads) == 1


def _theory(equations: list[Equation]) -> Theory:
    try:
        theory = recognise(equations, fragments=False)[0]
    except (Undecided, InputError):
        return Theory()
    return Theory() if theory.collapsing else theory
