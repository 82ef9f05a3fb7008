"""A system as polynomial equations on the attacker's exponents.

An element that the attacker computes is the product of all those that it has at hand, each to an unknown power. An
exponent that it computes is an unknown. Each unknown lies in the field of the exponents that it has by then. Two
elements are equal when the exponents of each base are.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

from elench.engine.kernel.schedule import own_name
from elench.engine.provers.asp.arithmetic.assumptions import Making
from elench.engine.provers.asp.arithmetic.system import System
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.exponents.coordinates import exchanges, expressed, reduced
from elench.engine.provers.planning.exponents.elimination import SECRET, Effort, Elimination, Solution
from elench.engine.provers.planning.exponents.polynomials import Ring, evaluated, inner_product, substituted, symbol
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import App, Term, Var

Powers = dict[Node, Ratio]
_BESIDE = Var("beside")  # several quotients are not all nought if a polynomial with them as coefficients is not
STUCK = "the attacker hears an exponent that is linear in none of its secrets"


class _Tower(NamedTuple):
    """Coordinates in which each field is that of the atoms up to a level, and what it takes for them to be so."""

    levels: dict[Term, int]
    exchanged: dict[Term, Ratio]
    stuck: dict[Term, Ratio]
    noughts: tuple[Ratio, ...] = ()
    nonzero: tuple[Ratio, ...] = ()
    heard: tuple[tuple[Term, Ratio], ...] = ()  # each new atom, in the coordinates before it


class Equations:
    """The case in which the `vanishing` inverses are of nought. Raises `ZeroDivisionError` if there is no such case.

    `makings` says how each target and each variable is made of the unknowns. `meaning` has the node for each atom.
    """

    def __init__(self, system: System, vanishing: Collection[App]) -> None:
        self.system, self.answer, self.vanishing = system, system.answer, vanishing
        self.group = system.answer.group
        self.noughts: list[Ratio] = []
        self.nonzero: list[Ratio] = []
        self.unknowns: dict[Term, int] = {}
        self.makings: dict[Node, Making] = {}
        self.meaning: dict[Term, Node] = {}
        self.doubt: str | None = None
        self._atoms: dict[Node, Term] = {}
        self._exponents: dict[Node, Ratio] = {}
        self._elements: dict[Node, Powers] = {}
        targets = [each for each in self.answer.at_hand if each in system.targets]
        fields = {each: (*system.known(each, False), *system.generators(each, False)) for each in targets}
        self._fields = list(dict.fromkeys(fields.values()))
        self._levels = {each: self._fields.index(field) for each, field in fields.items()}
        # With a public base at hand, a power of that does all that a base of the attacker's own could.
        lacks_base = any(system.targets[each] and not system.known(each, True) for each in targets)
        self._own = [Node(0, own_name(1, self.group.operators.identity.type), is_atom=True)] * lacks_base
        for target in targets:
            self._compute(target)
        for pair in system.equations:
            self.noughts += self._differences(*pair)
        for pairs in system.disequalities:
            parts = [each for pair in pairs for each in self._differences(*pair)]
            self.nonzero.append(inner_product([(part, Ratio.of(1, {_BESIDE: at})) for at, part in enumerate(parts)]))
        self._heard = [(each, self._exponent(each), at) for at, field in enumerate(self._fields) for each in field]
        self._settle()

    # Values

    def _unknown(self, level: int) -> Ratio:
        self.unknowns[unknown := Var("unknown")] = level
        return symbol(unknown)

    def _exponent(self, node: Node) -> Ratio:
        node = self.system.resolved(node)
        if node not in self._exponents:
            if self.system.is_constant(node, False):
                atom = self._atoms[node] = Var("constant")
                self.meaning[atom] = node
                self._exponents[node] = symbol(atom)
            elif node.operands:
                self._exponents[node] = self._value(self.group.exponent(node.term))
            else:
                self._exponents[node] = self._picked(node)
        return self._exponents[node]

    def _picked(self, node: Node) -> Ratio:
        value, its = self._unknown(self._levels.get(node, SECRET)), self.group.operators
        self.makings[node] = [(None, value)]
        if node in self._levels and not is_public(its.add) and not is_public(its.nought):
            self.nonzero.append(value)
        return value

    def _value(self, exponent: Ratio) -> Ratio:
        return evaluated(exponent, self._atom)

    def _atom(self, atom: Term) -> Ratio:
        if not isinstance(atom, App) or atom not in self.system.inverses:
            return self._exponent(self.answer.graph.operand(atom))
        inverted = self._value(self.group.exponent(atom.args[0]))
        (self.noughts if atom in self.vanishing else self.nonzero).append(inverted)
        return Ratio.of(atom not in self.vanishing) / inverted

    def _element(self, node: Node) -> Powers:
        node = self.system.resolved(node)
        if node not in self._elements:
            if self.system.is_constant(node, True):
                self._elements[node] = {node: Ratio.of()}
            elif node.operands:
                powers = self.group.element(node.term).items()
                graph = self.answer.graph
                self._elements[node] = _product((self._element(graph.operand(b)), self._value(to)) for b, to in powers)
            else:  # the attacker does not compute it, or not yet, so it may be any element
                bases = [*self.system.constants[True], *self._own]
                self._elements[node] = {base: self._unknown(SECRET) for base in bases}
                self.makings[node] = [*self._elements[node].items()]
        return self._elements[node]

    def _differences(self, one: Node, other: Node, is_element: bool) -> list[Ratio]:
        if is_element:
            return _quotient(self._element(one), self._element(other))
        return [self._exponent(one) - self._exponent(other)]

    def _compute(self, target: Node) -> None:
        system, level = self.system, self._levels[target]
        is_free = target.is_variable and system.resolved(target) is target
        if not system.targets[target]:
            value = self._exponent(target)
            if not is_free:
                self.noughts.append(value - self._picked(target))
            return
        sources: dict[Node, Powers] = {base: {base: Ratio.of()} for base in (*system.known(target, True), *self._own)}
        sources |= {each: self._element(each) for each in system.generators(target, True)}
        powers = {source: self._unknown(level) for source in sources}
        self._restrict([*powers.values()])
        made = _product((sources[each], power) for each, power in powers.items())
        if is_free and target not in self._elements:
            self._elements[target], self.makings[target] = made, [*powers.items()]
        else:
            self.noughts += _quotient(self._element(target), made)
            self.makings.setdefault(target, [*powers.items()])

    def _restrict(self, powers: list[Ratio]) -> None:
        """Where nothing multiplies elements, each is a power of just one."""
        its = self.group.operators
        if not is_public(its.mul):
            self.noughts += [one * other for one, other in combinations(powers, 2)]
            if not any(map(is_public, (its.identity, its.nought, its.add))):
                self.nonzero.append(sum(powers, Ratio.of(0)))

    def _settle(self) -> None:
        """Solve at once for each unknown that the attacker does not pick, where an exponent that it hears has one."""
        heard = {atom for _, value, _ in self._heard for atom in value.atoms}
        for unknown in [each for each, level in self.unknowns.items() if level == SECRET and each in heard]:
            for equation in self.noughts:
                ring, zero = Ring([equation]), Var("zero")
                for exchange in exchanges(ring.ratio(ring.parts(equation)[0]), zero, {unknown}.__contains__):
                    if self.unknowns.keys().isdisjoint(exchange.slope.atoms):
                        value = substituted(exchange.value, zero, Ratio.of(0))
                        self._heard = [(node, substituted(it, unknown, value), at) for node, it, at in self._heard]

    # Solving

    def solutions(self, effort: Effort) -> Iterator[Solution]:
        # What is computed last is solved for first, so that the choices which are left are the earliest.
        rank = {atom: at for at, making in enumerate(self.makings.values()) for _, to in making for atom in to.atoms}
        unknowns = dict(sorted(self.unknowns.items(), key=lambda each: -rank.get(each[0], -1)))
        heard = list({node: (node, value, at) for node, value, at in reversed(self._heard)}.values())
        heard.sort(key=lambda each: (each[2], each[0] not in self._atoms))
        for tower in self._towers(heard, _Tower({}, {}, {})):
            effort.spend(20 * len(self.unknowns) * (1 + len(tower.exchanged)))
            noughts = [expressed(each, tower.exchanged) for each in (*self.noughts, *tower.noughts)]
            nonzero = [expressed(each, tower.exchanged) for each in (*self.nonzero, *tower.nonzero)]
            stuck = {new: expressed(value, tower.exchanged) for new, value in tower.stuck.items()}
            noughts = reduced(noughts, stuck, partial(self._is_secret, tower))
            elimination = Elimination(noughts, nonzero, unknowns, tower.levels | {_BESIDE: SECRET + 1}, effort)
            yield from (self._restored(each, tower) for each in elimination.solutions())
            self.doubt = self.doubt or elimination.doubt

    def _restored(self, solution: Solution, tower: _Tower) -> Solution:
        """An unknown that the attacker does not pick may be in what it hears, so that must not define it."""
        imposed = [each for each in solution.values if self.unknowns[each] == SECRET]
        for new, heard in reversed(tower.heard if imposed else ()):
            value = expressed(heard, {each: it for each, it in solution.values.items() if each not in imposed})
            solution.values.update({each: substituted(solution.values[each], new, value) for each in imposed})
        return solution

    def _towers(self, heard: list[tuple[Node, Ratio, int]], tower: _Tower) -> Iterator[_Tower]:
        """The cases of making each exponent that the attacker has, with its level, an atom of that level."""
        if not heard:
            yield tower
            return
        (node, value, level), rest = heard[0], heard[1:]
        if (atom := self._atoms.get(node)) and atom not in tower.exchanged:
            yield from self._towers(rest, tower._replace(levels={**tower.levels, atom: level}))
            return
        value, new = expressed(value, tower.exchanged), Var("heard")
        if any(self.unknowns.get(each, -1) >= level for each in value.atoms):
            self.doubt = "the attacker hears an exponent that depends on what is only settled later"
        options = exchanges(value, new, partial(self._is_secret, tower))
        exchange = min(options, key=lambda each: (self._varies(each.slope), len(each.slope.atoms)), default=None)
        self.meaning[new], levels = node, {**tower.levels, new: level}
        tower = tower._replace(heard=(*tower.heard, (new, value)))
        if exchange is None:
            if any(self._is_secret(tower, each) for each in value.atoms):
                self.doubt = STUCK
                tower = tower._replace(levels=levels, stuck={**tower.stuck, new: value})
            yield from self._towers(rest, tower)
            return
        exchanged, nonzero = {**tower.exchanged, exchange.atom: exchange.value}, (*tower.nonzero, exchange.slope)
        yield from self._towers(rest, tower._replace(levels=levels, exchanged=exchanged, nonzero=nonzero))
        for constant, below in exchange.rests if self._varies(exchange.slope) else ():
            degenerate = tower._replace(noughts=(*tower.noughts, exchange.slope), nonzero=(*tower.nonzero, below))
            yield from self._towers([(node, constant, level), *rest], degenerate)

    def _is_secret(self, tower: _Tower, atom: Term) -> bool:
        return atom not in tower.levels and atom not in self.unknowns

    def _varies(self, value: Ratio) -> bool:
        return not self.unknowns.keys().isdisjoint(value.atoms)


def _quotient(one: Powers, other: Powers) -> list[Ratio]:
    return [*_product([(one, Ratio.of()), (other, Ratio.of(-1))]).values()]


def _product(powers: Iterable[tuple[Powers, Ratio]]) -> Powers:
    found: dict[Node, list[tuple[Ratio, Ratio]]] = {}
    for element, power in powers:
        for base, exponent in element.items():
            found.setdefault(base, []).append((exponent, power))
    return {base: inner_product(pairs) for base, pairs in found.items()}
