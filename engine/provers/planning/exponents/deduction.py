"""Ground deduction in a group of prime order (after Dougherty and Guttman 2012).

The attacker's exponents are a field, and its elements a vector space over that field. The *operands* of a message are
the atoms of an exponent, or the bases of an element. One that comes out on its own is a message like any other: the
key in two signatures with one nonce, or the plaintext of ElGamal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from elench.engine.provers.planning.exponents.field import Field
from elench.engine.provers.planning.exponents.formulas import Formulas, Lacking
from elench.engine.provers.planning.exponents.polynomials import symbol
from elench.engine.terms.prime_group import Element, PrimeGroup
from elench.engine.terms.ratios import Ratio
from elench.engine.terms.term import Term


class Deduction:
    """What follows by arithmetic from the `parts`, which the caller adds to. `compose` gives a recipe for any other."""

    def __init__(self, group: PrimeGroup, parts: Mapping[Term, Term], compose: Callable[[Term], Term | None]) -> None:
        self.group, self.parts, self._compose = group, parts, compose
        self.formulas = Formulas(group.operators, self._recipe_of)
        self._operands: dict[Term, Term | None] = {}  # of the parts, with a recipe once there is one
        self._field: Field | None = None
        self._counted = 0

    def refresh(self) -> bool:
        """Take in the new parts, and whatever operands can now be composed. True if there were any."""
        fresh = [part for part in list(self.parts)[self._counted :] if self.group.heads(part)]
        self._counted = len(self.parts)
        for part in fresh:
            powers = self.group.element(part) if self.group.is_element(part) else {}
            for value in powers.values() or [self.group.exponent(part)] * self.group.is_exponent(part):
                self._operands |= {each: self._operands.get(each) for each in (*powers, *value.atoms)}
            self._field = None
        secrets = [each for each, recipe in self._operands.items() if recipe is None]
        learnt = {each: recipe for each in secrets if (recipe := self._compose(each))}
        if learnt:
            self._operands |= learnt
            self._field = None
        return bool(fresh or learnt)

    def isolated(self) -> Iterator[tuple[Term, Term]]:
        """The secret operands that arithmetic leaves alone, with their recipes."""
        atoms = {atom: None for value in self._exponents().values() for atom in value.atoms}
        bases = {base: None for part in self.parts if self.group.is_element(part) for base in self.group.element(part)}
        for operand in [each for each, recipe in self._operands.items() if recipe is None]:
            recipe = self._exponent(symbol(operand), self._whole_field()) if operand in atoms else None
            if recipe := recipe or (self._element({operand: Ratio.of()}, None) if operand in bases else None):
                yield operand, recipe

    def recipe(self, message: Term) -> Term | None:
        """For a message that an operator heads. If it is a part, then from the other parts, which makes a test."""
        if self.group.is_element(message):
            return self._element(self.group.element(message), message)
        field = Field(self._exponents(message), self._is_known) if message in self.parts else self._whole_field()
        return self._exponent(self.group.exponent(message), field)

    def _known(self, operand: Term) -> Term | None:
        # Only the target's own operands are composed here. Those of a part could hold the target.
        return self._operands[operand] if operand in self._operands else self._compose(operand)

    def _is_known(self, operand: Term) -> bool:
        return self._known(operand) is not None

    def _recipe_of(self, atom: Term) -> Term:
        recipe = self.parts.get(atom) or self._known(atom)
        assert recipe
        return recipe

    # Exponents

    def _exponents(self, without: Term | None = None) -> dict[Term, Ratio]:
        parts = (each for each in list(self.parts)[: self._counted] if each is not without)
        return {each: self.group.exponent(each) for each in parts if self.group.is_exponent(each)}

    def _whole_field(self) -> Field:
        self._field = self._field or Field(self._exponents(), self._is_known)
        return self._field

    def _exponent(self, value: Ratio, field: Field) -> Term | None:
        formula = field.formula(value)
        with suppress(Lacking):
            return None if formula is None else self.formulas.exponent(formula)
        return None

    # Elements

    def _element(self, target: Element, without: Term | None) -> Term | None:
        """The shortest power of one known element that is the target, or else a product of several."""
        parts = [each for each in list(self.parts)[: self._counted] if self.group.is_element(each)]
        heard = [(self.parts[each], self.group.element(each)) for each in parts if each is not without]
        bases = dict.fromkeys([*target, *(base for _, element in heard for base in element)])
        known: list[tuple[Term, Element]] = [(how, {base: Ratio.of()}) for base in bases if (how := self._known(base))]
        known += sorted(heard, key=lambda each: (len(each[1]), each[0].size))
        field, found = self._whole_field(), []
        for recipe, element in known if target else ():
            if element.keys() == target.keys():
                power, *others = (target[base] / element[base] for base in target)
                if not any(each - power for each in others) and (formula := field.formula(power)):
                    with suppress(Lacking):
                        found.append(self.formulas.element([(recipe, formula)]))
        if not found and (weights := field.combination([each for _, each in known], target)) is not None:
            with suppress(Lacking):
                return self.formulas.element(zip((recipe for recipe, _ in known), weights, strict=True))
        return min(found, key=lambda each: each.size, default=None)
