"""What the attacker can combine: the sums of xor and of groups whose operator and inverse are public."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from elench.engine.kernel.proofs.equations import Equations
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.term import App, Term, Undecided, Var
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair


class Sums:
    """The `open` sums. A message that is no such sum is its own one summand."""

    def __init__(self, equations: Equations) -> None:
        self.theory = equations.sums
        sums = dict.fromkeys(self.theory.sums.values())
        self.open = [
            each
            for each in sums
            if each.kind != "monoid" and not (each.operator.private or (each.inverse and each.inverse.private))
        ]

    def sum_of(self, term: Term) -> Sum | None:
        sum = self.theory.sum_of(term)
        return sum if sum in self.open else None

    def summands(self, term: Term) -> list[Term]:
        sum = self.sum_of(term)
        return [*self.theory.coefficients(term, sum)] if sum else [term]

    def without(self, fact: App, side: int, known: Iterable[App]) -> App:
        """The fact less a multiple of each known one, whose message on that side is a summand of its own."""
        sum = self.sum_of(fact.args[side])
        assert sum
        counts = self.theory.coefficients(fact.args[side], sum)
        for each in dict.fromkeys(known):
            fact = self.added(fact, each, -counts.get(each.args[side], 0), sum)
        return fact

    def added(self, fact: App, other: App, times: int, sum: Sum) -> App:
        """The fact and a multiple of another, added in each world."""
        parts, total = self.theory.coefficients, self.theory.total
        sides = zip(fact.args, other.args, strict=True)
        return fact.head.of(tuple(total(parts(its, sum, times, parts(own, sum)), sum) for own, its in sides))

    def is_summable(self, fact: App) -> bool:
        """Whether the fact is sure to have one type in both worlds, where types count."""
        return not self.theory.typed or fact.args[0].type == fact.args[-1].type

    def is_atom(self, term: Term) -> bool:
        """Whether no instance of the term is an open sum."""
        sum = self.theory.sum_of(term)
        if isinstance(term, Var) or sum is None or sum in self.open:
            return isinstance(term, App) and sum is None
        return term.ground or (sum.kind == "monoid" and (not sum.zero or any(map(self.is_atom, term.args))))

    def is_rigid(self, summand: Term) -> bool:
        """Whether no instance of a summand is several: it is an atom, or another operator's sum of atoms."""
        return all(map(self.is_atom, self.summands(summand)))

    def subtractions(self, fact: App, side: int, atom: Term, generator: App) -> Iterator[tuple[Pair, tuple[App, ...]]]:
        """Each way for a combination that gives the fact to take `atom` from the generator, and what is left.

        Where the generator is another operator's sum, the whole message is one summand of it.
        """
        message, source = fact.args[side], generator.args[side]
        own, coefficients = self.sum_of(message), self.theory.coefficients
        sum = self.sum_of(source) or own or self.open[0]
        if self.theory.typed and {message.type, source.type} - {None, sum.operator.type}:
            yield (generator, fact), ()  # a message of another type is no summand
            return
        wanted = atom if sum is own else message
        times = coefficients(message, sum)[wanted]
        for part, its in coefficients(source, sum).items():
            pair, signs = (part, wanted), [-1 if times * its > 0 else 1]
            if not self.is_rigid(part):  # it holds the atom beside some rest, with either sign
                rest = Var("rest", sum.operator.type if self.theory.typed else None)
                pair, signs = (part, sum.operator(wanted, rest)), [1] if sum.kind == "xor" else [1, -1]
            yield from ((pair, (self.added(fact, generator, sign, sum),)) for sign in signs)

    def isolations(self, generator: Term) -> Iterator[Pair]:
        """Among several sums: each summand of a generator, with what the attacker must add to be left with it."""
        if len(self.open) > 1 and not all(map(self.is_rigid, self.summands(generator))):
            raise Undecided("the kernel has no rule for a message that may nest two sums to any depth")
        if len(self.open) > 1 and (sum := self.sum_of(generator)):
            for part, times in self.theory.coefficients(generator, sum).items():
                rest = self.theory.coefficients(generator, sum, -1 if times > 0 else 1, {part: 1})
                yield part, self.theory.total(rest, sum)


def lasting_parts(term: Term, theory: Theory) -> list[App]:
    """The parts of a term that each of its instances has: no other summand could cancel them."""
    found = [term]
    for part in found:
        sum = theory.sum_of(part)
        inner = [*theory.coefficients(part, sum)] if sum else getattr(part, "args", [])
        heads = [getattr(each, "head", None) for each in inner]
        if not sum or None not in heads:
            lasting = [each for each, head in zip(inner, heads, strict=True) if not sum or heads.count(head) == 1]
            found += [each for each in lasting if each not in found]
    return [each for each in found if isinstance(each, App)]
