"""From the solutions of a system's equations to the attacker's messages.

A solution leaves some exponents free. With a fresh name for each, whatever can differ does. But an attack reads best
with few of them, so each is made nought or one where that does no harm.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from elench.engine.kernel.schedule import Rejected, is_own_name
from elench.engine.provers.asp.arithmetic.assumptions import Choice, Making
from elench.engine.provers.asp.arithmetic.equations import Equations
from elench.engine.provers.asp.arithmetic.system import System
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.exponents.elimination import EFFORT, Effort, Solution
from elench.engine.provers.planning.exponents.polynomials import substituted
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, Undecided


class Outcome(NamedTuple):
    """The attacker's messages if the demands can be met. If not, `doubt` is None just when that is certain."""

    choice: Choice | None
    doubt: str | None = None


class _Family(NamedTuple):
    """Messages with some exponents still free, which must keep each of `nonzero` from being nought."""

    makings: dict[Node, Making]
    nonzero: list[Ratio]

    def at(self, unknown: Term, value: Ratio) -> _Family | None:
        """None if that breaks a condition, or needlessly makes a message of the attacker's nought or the identity."""
        try:
            nonzero = [substituted(each, unknown, value) for each in self.nonzero]
            makings: dict[Node, Making] = {
                node: [(base, substituted(power, unknown, value)) for base, power in making]
                for node, making in self.makings.items()
            }
        except ZeroDivisionError:
            return None
        emptied = (node for node in makings if _is_trivial(makings[node]) and not _is_trivial(self.makings[node]))
        return _Family(makings, nonzero) if all(nonzero) and not any(node.is_variable for node in emptied) else None


def _is_trivial(making: Making) -> bool:
    return not any(power for _, power in making)


def outcome(system: System, is_final: bool) -> Outcome:
    """Solve a system. One that `is_final` gets more effort, and its messages are made simple."""
    effort, doubt = Effort(EFFORT if is_final else EFFORT // 8), None
    try:
        for equations in _cases(system, effort):
            for solution in equations.solutions(effort):
                effort.spend(20 * len(equations.unknowns))
                found = _chosen(equations, solution, is_final)
                if found.choice:
                    return found
                doubt = doubt or found.doubt
            doubt = doubt or equations.doubt
    except Undecided as refusal:
        return Outcome(None, str(refusal))
    return Outcome(None, doubt)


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


def _chosen(equations: Equations, solution: Solution, is_final: bool) -> Outcome:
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
    general = _Family(makings, solution.nonzero)
    if not differs(general) and not doubts:
        return Outcome(None)
    if not is_final and not doubts:
        return Outcome(choice(general))
    simple = _simplest(equations, general, lambda family: True)
    if differs(simple) or differs(simple := _simplest(equations, general, differs)):
        return Outcome(choice(simple))
    return Outcome(None, doubts[0])


def _simplest(equations: Equations, family: _Family, is_harmless: Callable[[_Family], bool]) -> _Family:
    for unknown, value in _guesses(equations):
        if any(unknown in power.atoms for making in family.makings.values() for _, power in making):
            if (simpler := family.at(unknown, value)) and is_harmless(simpler):
                family = simpler
    return family


def _guesses(equations: Equations) -> Iterator[tuple[Term, Ratio]]:
    """The last sources go first. A fresh name stays as an exponent, or on a public base, as in g^e."""
    powers = [(base, power.atoms[0]) for making in equations.makings.values() for base, power in making][::-1]
    yield from ((unknown, Ratio.of(0)) for _, unknown in powers)
    yield from ((unknown, Ratio.of()) for base, unknown in powers if base and (base.operands or is_own_name(base.term)))
