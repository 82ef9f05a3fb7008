"""Messages as people write them: a ⊕ b ⊕ c, g^(x·y), s1 - s2 and A/B, or [x]P + Q where the scalar comes first.

Any other sum is shown flat, as add(a, b, c). Whatever a program reads has ProVerif's syntax.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from elench.engine.language.syntax.printer.values import LONGEST, show
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.shapes import swaps_exponents
from elench.engine.terms.term import SUCCESSOR, App, Symbol, Term, subterms
from elench.engine.terms.theory import Theory

DOT, XOR = "·", "⊕"
_RAISED = str.maketrans("abcdefghijklmnoprstuvwxyz0123456789", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ⁰¹²³⁴⁵⁶⁷⁸⁹", DOT)
_LETTER = r"[a-pr-z]\d*"  # Unicode has no raised q
_SHORT_EXPONENT = re.compile(rf"\^(?:({_LETTER}|\d+)(?![\w'(])|\(((?:{_LETTER}{DOT})+{_LETTER})\))")
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly a text holds together


class _Text(NamedTuple):
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def typeset(text: str, unicode: bool) -> str:
    """For a terminal. An exponent of single letters is raised, since a longer name would read as their product."""
    if not unicode:
        return text.replace(DOT, "*").replace(XOR, "xor")
    return _SHORT_EXPONENT.sub(lambda found: (found[1] or found[2]).translate(_RAISED), text)


class Notation:
    """`symbols` are those of a prime group that get a sign, which would hide that one is not associative.

    `powers` has each function whose exponents only commute, with the place of its base.
    """

    def __init__(self, theory: Theory) -> None:
        self.operators: Operators | None = None
        self.symbols: set[Symbol] = set()
        self.is_ring = not theory.fragment or theory.fragment.is_ring
        self.sums = {head: sum for head, sum in theory.sums.items() if head is sum.operator}
        commuting = (
            left for rules in theory.permutations.values() for left, right in rules if swaps_exponents(left, right)
        )
        self.powers = {each.head: at for each in commuting for at, arg in enumerate(each.args) if _is_tower(each, arg)}
        if theory.group:
            self.operators, self.symbols = theory.group.operators, set(theory.group.symbols)
        elif theory.cover and theory.fragment:
            self.operators, self.symbols = theory.fragment.operators, {theory.fragment.operators.exp}
            for sum in theory.fragment.sums.values():
                self.symbols.update(filter(None, (sum.operator, sum.inverse, sum.zero and sum.zero.head)))

    def heads(self, term: Term) -> bool:
        return isinstance(term, App) and term.head in self.symbols

    def leaves(self, term: Term) -> list[Term]:
        """The largest parts of a term that are not the group's, each once."""
        found: dict[Term, None] = {}
        stack = [term]
        while stack:
            if (part := stack.pop()) not in found:
                found[part] = None
                stack += reversed(part.args) if isinstance(part, App) and self.heads(part) else ()
        return [each for each in found if not self.heads(each)]

    def show(self, term: Term, names: Mapping[Term, str] | None = None, *, expand: bool = False) -> str:
        """Subterms in `names` are written as their names; with `expand`, the term itself is still spelt out."""
        if not (self.operators or self.sums or self.powers):
            return show(term, names, expand=expand)
        given = {each: name for each, name in (names or {}).items() if not (expand and each is term)}
        writer = _Writer(self, given)
        for part in sorted(subterms([term]), key=lambda each: each.depth):
            writer.add(part)
        return writer.plain[term]


def _is_tower(power: App, base: Term) -> bool:
    return len(power.args) == 2 and isinstance(base, App) and base.head is power.head


class _Writer:
    """Writes terms, each after its parts."""

    def __init__(self, notation: Notation, names: dict[Term, str]) -> None:
        self.notation, self.symbols, self.names, self.is_ring = notation, notation.symbols, names, notation.is_ring
        self.texts: dict[Term, _Text] = {}
        self.plain: dict[Term, str] = {}
        self.numbers: dict[Term, int] = {}

    @property
    def its(self) -> Operators:
        assert self.notation.operators
        return self.notation.operators

    def add(self, term: Term) -> None:
        found = _Text(self.names[term]) if term in self.names else self._spelt(term)
        self.texts[term] = found if len(found.text) <= LONGEST else _Text(f"{found.text[: LONGEST // 2]}...", _SUM)
        self.plain[term] = self.texts[term].text

    def _args(self, term: Term, head: Symbol) -> tuple[Term, ...]:
        """The arguments, if the term is written out as an application of this operator."""
        is_open = term not in self.names and term not in self.numbers and head in self.symbols
        return term.args if is_open and isinstance(term, App) and term.head is head else ()

    def _plainly(self, term: Term) -> _Text:
        """A term that no operator of a prime group heads."""
        if isinstance(term, App) and (sum := self.notation.sums.get(term.head)):
            parts, stack = list[_Text](), list[Term]([term])
            while stack and len(parts) < LONGEST:
                part = stack.pop()
                if isinstance(part, App) and part.head is term.head and part not in self.names:
                    stack += reversed(part.args)
                else:
                    parts.append(self.texts[part])
            if sum.kind == "xor":
                return _Text(f" {XOR} ".join(each.within(_PRODUCT) for each in parts), _SUM)
            return _Text(f"{term.head.name}({', '.join(each.text for each in parts)})")
        if isinstance(term, App) and (at := self.notation.powers.get(term.head)) is not None:
            return _Text(
                f"{self.texts[term.args[at]].within(_ATOM)}^{self.texts[term.args[1 - at]].within(_ATOM)}", _POWER
            )
        texts = {each: self.plain[each] for each in term.args} if isinstance(term, App) else {}
        is_number = isinstance(term, App) and term.head is SUCCESSOR
        return _Text(show(term, self.plain if is_number else texts, expand=True), _SUM if is_number else _ATOM)

    def _spelt(self, term: Term) -> _Text:
        if not isinstance(term, App) or term.head not in self.symbols or term.head is self.its.identity:
            return self._plainly(term)
        its = self.its
        if term.head is its.nought:
            return _Text("0")
        if term.head in (its.one, its.add, its.times) and all(each in self.numbers for each in term.args):
            count = int(term.head is not its.add)
            for each in term.args:
                count = count + self.numbers[each] if term.head is its.add else count * self.numbers[each]
            if count < 10**12:
                self.numbers[term] = count
                return _Text(str(count))
        if term.head is its.exp:
            base, exponent = (self.texts[each] for each in term.args[:: -1 if its.scalar_first else 1])
            if its.scalar_first:
                return _Text(f"[{exponent.text}]{base.within(_POWER)}", _POWER)
            return _Text(f"{base.within(_ATOM)}^{exponent.within(_ATOM)}", _POWER)
        operator, inverse = next(
            each for each in ((its.add, its.neg), (its.times, its.inv), (its.mul, its.inverse)) if term.head in each
        )
        operands = [*self._operands(term, operator, inverse)]
        if operator is its.add or (operator is its.mul and its.scalar_first):
            return self._sum(operands)
        return self._product(operands, operator)

    def _operands(self, term: Term, operator: Symbol, inverse: Symbol) -> Iterator[tuple[Term, bool]]:
        """Each operand of a sum or a product, and whether it is inverted."""
        its, stack, count = self.its, [term], 0
        while stack:
            part, count = stack.pop(), count + 1
            power = self._args(part, its.exp)[:: -1 if its.scalar_first else 1] if operator is its.mul else ()
            if count < LONGEST and (args := self._args(part, operator)):
                stack += reversed(args)
            elif args := self._args(part, inverse):
                yield args[0], True
            elif power and self._args(power[1], its.neg) == (its.one(),):
                yield power[0], True
            else:
                yield part, False

    def _sum(self, operands: list[tuple[Term, bool]]) -> _Text:
        (first, is_negative), *rest = sorted(operands, key=lambda each: each[1])
        opening = "-" * is_negative + self.texts[first].within(_PRODUCT)
        others = (f" {'-' if minus else '+'} {self.texts[each].within(_PRODUCT)}" for each, minus in rest)
        return _Text(opening + "".join(others), _SUM)

    def _product(self, operands: list[tuple[Term, bool]], operator: Symbol) -> _Text:
        its, (first, is_inverted) = self.its, operands[0]
        # Without a ring's laws, the sign of a factor is not that of the product.
        is_negative = operator is its.times and self.is_ring and not is_inverted and self._args(first, its.neg)
        if is_negative:
            inner = [] if is_negative[0] is its.one() else self._operands(is_negative[0], operator, its.inv)
            operands = [*inner, *operands[1:]]
        above = [self.texts[each].within(_POWER) for each, inverted in operands if not inverted]
        below = [self.texts[each].within(_POWER) for each, inverted in operands if inverted]
        text = DOT.join(above) or "1"
        text += f"/({DOT.join(below)})" if below[1:] else f"/{below[0]}" if below else ""
        return _Text(f"-{text}", _SUM) if is_negative else _Text(text, _PRODUCT)
