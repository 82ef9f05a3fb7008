"""The exponents that an attacker can compute: the field that those it knows generate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import permutations

from elench.engine.provers.planning.exponents.coordinates import exchanges, expressed
from elench.engine.provers.planning.exponents.elimination import Elimination
from elench.engine.provers.planning.exponents.polynomials import symbol
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, Var

_LINE = Var("line")  # the basis of the field, as a vector space


class Field:
    """The field of the `heard` exponents and the known atoms. A *formula* is a quotient in both.

    An exponent that is linear in no secret atom, such as the square of one, is `stuck`. Of those only linear
    combinations are found, and quotients of two that are not stuck.
    """

    def __init__(self, heard: Mapping[Term, Ratio], is_known: Callable[[Term], bool]) -> None:
        self.heard, self._is_known = heard, is_known
        self.exchanged: dict[Term, Ratio] = {}
        self.stuck: list[tuple[Ratio, Ratio]] = []  # each with its formula
        self._formulas: dict[Term, Ratio] = {}  # of the new atoms
        for term, value in heard.items():
            if not self._adjoin(value, symbol(term)):
                self.stuck.append((value, symbol(term)))
        while self._loosen():
            pass

    def is_secret(self, atom: Term) -> bool:
        return atom not in self._formulas and not self._is_known(atom)

    def _adjoin(self, value: Ratio, formula: Ratio) -> bool:
        """Make an exponent an atom, unless it is in the field already. False if it is stuck."""
        value, new = expressed(value, self.exchanged), Var("heard")
        options = exchanges(value, new, self.is_secret)
        if exchange := min(options, key=lambda each: len(each.slope.atoms), default=None):
            self.exchanged[exchange.atom], self._formulas[new] = exchange.value, formula
        return bool(exchange) or not any(map(self.is_secret, value.atoms))

    def _loosen(self) -> bool:
        """Adjoin one stuck exponent, or the quotient or difference of two."""
        for at, (value, formula) in enumerate(self.stuck):
            if self._adjoin(value, formula):
                del self.stuck[at]
                return True
        before = len(self.exchanged)
        for (value, formula), (other, its) in permutations(self.stuck, 2):
            self._adjoin(value / other, formula / its)
            self._adjoin(value - other, formula - its)
        return len(self.exchanged) > before

    def formula(self, value: Ratio) -> Ratio | None:
        """How to compute an exponent, or None if it is not seen to be in the field."""
        changed = expressed(value, self.exchanged)
        if not any(map(self.is_secret, changed.atoms)):
            return self._spelt(changed)
        if not self.stuck:
            return None
        parts = [(Ratio.of(), Ratio.of()), *self._stuck_parts()]
        weights = self.combination([{_LINE: part} for part, _ in parts], {_LINE: value})
        if weights is None:
            return None
        return sum((weight * formula for weight, (_, formula) in zip(weights, parts, strict=True)), Ratio.of(0))

    def _stuck_parts(self) -> Iterator[tuple[Ratio, Ratio]]:
        yield from self.stuck
        for at, (value, formula) in enumerate(self.stuck):
            yield Ratio.of() / value, Ratio.of() / formula
            yield from ((value * other, formula * its) for other, its in self.stuck[: at + 1])

    def combination(self, vectors: list[Mapping[Term, Ratio]], target: Mapping[Term, Ratio]) -> list[Ratio] | None:
        """Formulas for weights with which the vectors add up to the target. The first vectors are preferred."""
        *rows, goal = (
            {key: expressed(value, self.exchanged) for key, value in each.items()} for each in (*vectors, target)
        )
        unknowns: dict[Term, int] = {Var("weight"): 0 for _ in rows}
        sums = {key: -value for key, value in goal.items()}
        for unknown, row in zip(unknowns, rows, strict=True):
            for key, value in row.items():
                sums[key] = sums.get(key, Ratio.of(0)) + symbol(unknown) * value
        atoms = {atom for each in sums.values() for atom in each.atoms if atom not in unknowns}
        levels = {atom: 0 for atom in atoms if not self.is_secret(atom)}
        for solution in Elimination([*sums.values()], [], unknowns, levels).solutions():
            unused = dict.fromkeys(unknowns, Ratio.of(0))
            return [self._spelt(expressed(solution.values.get(each, unused[each]), unused)) for each in unknowns]
        return None

    def _spelt(self, value: Ratio) -> Ratio:
        return expressed(value, self._formulas)
