"""From the solutions of a system's equations to the attacker's messages.

A solution leaves some exponents free. With a fresh name for each, whatever can differ does. But an attack reads best
with few of them, so each is made nought or one where that does no harm.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from itertools import combinations, islice, product
from typing import NamedTuple

from elench.engine.kernel.schedule import Rejected, is_own_name
from elench.engine.provers.asp.arithmetic.assumptions import Choice, Making
from elench.engine.provers.asp.arithmetic.equations import Equations
from elench.engine.provers.asp.arithmetic.system import System
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.exponents.coordinates import expressed
from elench.engine.provers.planning.exponents.elimination import Effort, Solution
from elench.engine.provers.planning.exponents.formulas import Formulas, Lacking
from elench.engine.provers.planning.exponents.polynomials import symbol
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, Undecided

MOST_MEMBERS = 200  # of a family, that are looked at for one that the attacker can compute


class Doubt(Undecided):
    """No more messages were found, but there may be some."""


class _Family(NamedTuple):
    """Messages with some `unknowns` still free, which must keep each of `nonzero` from being nought."""

    makings: dict[Node, Making]
    nonzero: list[Ratio]
    unknowns: Container[Term]

    def at(self, values: Mapping[Term, Ratio]) -> _Family | None:
        """None if that breaks a condition, or needlessly makes a message of the attacker's nought or the identity."""
        try:
            nonzero = [expressed(each, values) for each in self.nonzero]
            makings: dict[Node, Making] = {
                node: [(base, expressed(power, values)) for base, power in making]
                for node, making in self.makings.items()
            }
        except ZeroDivisionError:
            return None
        emptied = (node for node in makings if _is_trivial(makings[node]) and not _is_trivial(self.makings[node]))
        if not all(nonzero) or any(node.is_variable for node in emptied):
            return None
        return _Family(makings, nonzero, self.unknowns)

    def is_written_with(self, operators: Operators) -> bool:
        formulas = Formulas(operators, lambda atom: atom)
        try:
            for making in self.makings.values():
                if making and making[0][0] is None:
                    formulas.exponent(making[0][1])
                else:
                    formulas.element((base.term, power) for base, power in making if base)
        except Lacking:
            return False
        return True


def _is_trivial(making: Making) -> bool:
    return not any(power for _, power in making)


def choices(system: System, effort: Effort, is_final: bool) -> Iterator[Choice]:
    """Messages for each family of solutions, made simple if it `is_final`. Raises `Undecided` if there may be more."""
    doubts: list[str | None] = []
    for equations in _cases(system, effort):
        for solution in _solutions(equations, effort):
            effort.spend(20 * len(equations.unknowns))
            try:
                yield from _chosen(equations, solution, is_final)
            except Doubt as doubt:
                doubts.append(str(doubt))
        doubts.append(equations.doubt)
    if reason := next(filter(None, doubts), None):
        raise Doubt(reason)


def _solutions(equations: Equations, effort: Effort) -> Iterator[Solution]:
    try:
        yield from equations.solutions(effort)
    except ZeroDivisionError:
        raise Doubt("a change of variables fails for some of the attacker's exponents") from None


def _cases(system: System, effort: Effort) -> Iterator[Equations]:
    """One for each set of inverted exponents that are nought, the smallest first."""
    for count in range(len(system.inverses) + 1):
        for vanishing in combinations(system.inverses, count):
            effort.spend(1000)
            try:
                equations = Equations(system, vanishing)
            except ZeroDivisionError:
                continue
            yield equations


def _chosen(equations: Equations, solution: Solution, is_final: bool) -> Iterator[Choice]:
    system, doubts = equations.system, []

    def choice(family: _Family) -> Choice:
        return Choice(system.aliases, family.makings, equations.meaning)

    def differs(family: _Family) -> bool:
        system.answer.choose(choice(family))
        try:
            return all(map(system.answer.differs, system.differs))
        except (Rejected, Undecided) as refusal:
            doubts.append(str(refusal))
            return False

    makings: dict[Node, Making] = {
        node: [(base, solution.values.get(power.atoms[0], power)) for base, power in making]
        for node, making in equations.makings.items()
    }
    general = _Family(makings, solution.nonzero, equations.unknowns)
    if not differs(general) and not doubts:
        return
    if not is_final and not doubts:
        yield choice(general)
        return
    simple = _simplest(equations, general, lambda _: True)
    if not differs(simple) and not differs(simple := _simplest(equations, general, differs)):
        raise Doubt(doubts[0])
    yield choice(simple)
    its = equations.group.operators
    if is_final and not all(map(is_public, (its.mul, *its.of_exponents))):
        yield from (choice(each) for each in _sparse(general) if each.is_written_with(its) and differs(each))


def _sparse(family: _Family) -> Iterator[_Family]:
    """Members with few exponents but nought. Where an operator is lacking, only some can be computed."""
    atoms = (atom for making in family.makings.values() for _, power in making for atom in power.atoms)
    free = [atom for atom in dict.fromkeys(atoms) if atom in family.unknowns]
    picks = (
        dict(zip(kept, values, strict=True))
        for count in range(len(free) + 1)
        for kept in combinations(free, count)
        for values in product(*([symbol(each), Ratio.of(), Ratio.of(-1)] for each in kept))
    )
    for pick in islice(picks, MOST_MEMBERS):
        if member := family.at(dict.fromkeys(free, Ratio.of(0)) | pick):
            yield member


def _simplest(equations: Equations, family: _Family, is_harmless: Callable[[_Family], bool]) -> _Family:
    for unknown, value in _guesses(equations):
        if any(unknown in power.atoms for making in family.makings.values() for _, power in making):
            if (simpler := family.at({unknown: value})) and is_harmless(simpler):
                family = simpler
    return family


def _guesses(equations: Equations) -> Iterator[tuple[Term, Ratio]]:
    """The last sources go first. A fresh name stays as an exponent, or on a public base, as in g^e."""
    powers = [(base, power.atoms[0]) for making in equations.makings.values() for base, power in making][::-1]
    yield from ((unknown, Ratio.of(0)) for _, unknown in powers)
    yield from ((unknown, Ratio.of()) for base, unknown in powers if base and (base.operands or is_own_name(base.term)))
