"""The exponents that an attacker can compute: the field that those it knows generate."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from elench.engine.provers.planning.exponents.coordinates import exchanges, expressed, reduced
from elench.engine.provers.planning.exponents.elimination import Elimination
from elench.engine.provers.planning.exponents.polynomials import symbol
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term, Var

_LINE = Var("line")  # the basis of the field, as a vector space


class Field:
    """The field of the `heard` exponents and the known atoms. A *formula* is a quotient in both.

    It is exact unless an exponent is `stuck`: linear in none of its secret atoms, like the square of one.
    """

    def __init__(self, heard: Mapping[Term, Ratio], is_known: Callable[[Term], bool]) -> None:
        self.heard, self._is_known = heard, is_known
        self.exchanged: dict[Term, Ratio] = {}
        stuck = {}
        for term, value in heard.items():
            options = exchanges(expressed(value, self.exchanged), term, self.is_secret)
            if exchange := min(options, key=lambda each: len(each.slope.atoms), default=None):
                self.exchanged[exchange.atom] = exchange.value
            else:
                stuck[term] = value
        changed = ((term, expressed(value, self.exchanged)) for term, value in stuck.items())
        self.stuck = {term: value for term, value in changed if any(map(self.is_secret, value.atoms))}

    def is_secret(self, atom: Term) -> bool:
        return atom not in self.heard and not isinstance(atom, Var) and not self._is_known(atom)

    def formula(self, value: Ratio) -> Ratio | None:
        """How to compute an exponent, or None if it is not seen to be in the field."""
        changed = expressed(value, self.exchanged)
        if not any(map(self.is_secret, changed.atoms)):
            return changed
        weights = self.combination([{_LINE: Ratio.of()}], {_LINE: value}) if self.stuck else None
        return weights[0] if weights else None

    def combination(self, vectors: Sequence[Mapping[Term, Ratio]], target: Mapping[Term, Ratio]) -> list[Ratio] | None:
        """Formulas for weights with which the vectors add up to the target. The first vectors are preferred."""
        unknowns: dict[Term, int] = {Var("weight"): 0 for _ in vectors}
        sums = {key: -value for key, value in target.items()}
        for unknown, vector in zip(unknowns, vectors, strict=True):
            for key, value in vector.items():
                sums[key] = sums.get(key, Ratio.of(0)) + symbol(unknown) * value
        noughts = reduced([expressed(each, self.exchanged) for each in sums.values()], self.stuck, self.is_secret)
        levels = {atom: 0 for each in noughts for atom in each.atoms if not self.is_secret(atom)}
        for solution in Elimination(noughts, [], unknowns, levels).solutions():
            unused = dict.fromkeys(unknowns, Ratio.of(0))
            return [expressed(solution.values.get(each, unused[each]), unused) for each in unknowns]
        return None
