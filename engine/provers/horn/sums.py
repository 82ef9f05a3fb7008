"""The attacker's use of xor and groups, built into resolution in place of a clause that would never stop resolving.

Call the conclusions of the solved clauses *generators*. The attacker knows a sum just when it is a combination of
generators. So take one summand of a selected premise: either it cancels against another of its summands, or it occurs
in a generator, which is then subtracted from the premise. A message that is no sum has itself as its one summand.

Only an *atom* is taken: a term that stays one summand whatever its variables are. A variable that the attacker knows
is first left out of the sum, by `elimination`. For any other, the sum itself becomes the variable, which is only a
change of coordinates.

In two worlds a fact is a pair, and pairs are added side by side. The summand is taken from one side.

Where the model has several sums, what one of them isolates may be a summand, or a generator, of another. So each
summand of a generator then gets a clause of its own, which derives it from the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import cycle
from typing import NamedTuple

from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.symbolic.abilities import is_buildable, is_public
from elench.engine.terms.normal_forms import Coefficients, Sum
from elench.engine.terms.term import App, Substitution, Term, Undecided, Var, variables


class Part(NamedTuple):
    """A summand: `times` copies of `term`, within `whole`."""

    whole: Term
    sum: Sum
    term: Term
    times: int


class Choice(NamedTuple):
    """The summand of a premise to resolve on, and the world that it is in."""

    side: int
    atom: Term


class Sums:
    """The attacker's deductions in sums. The `open` ones are those in which it can add and subtract."""

    def __init__(self, variants: Variants) -> None:
        self.variants, self.kept = variants, variants.kept
        self.open = [
            sum
            for sum in dict.fromkeys(self.kept.sums.values())
            if sum.kind != "monoid" and is_public(sum.operator) and is_public(sum.inverse or sum.operator)
        ]
        self.chosen = cache(self._choice)
        self.zeros = {sum.zero for sum in self.open}
        # A premise that is such a sum is selected whole, and an instance of it may be any one summand.
        self.some_collapse = any(sum.zero and sum not in self.open for sum in self.kept.sums.values())

    def sum_of(self, term: Term) -> Sum | None:
        sum = self.kept.sum_of(term)
        return sum if sum in self.open else None

    def parts(self, term: Term, sum: Sum) -> list[Part]:
        return [Part(term, sum, each, times) for each, times in self.kept.coefficients(term, sum).items()]

    def summands(self, term: Term) -> list[Term]:
        """The summands of an open sum, and none of any other term."""
        sum = self.sum_of(term)
        return [*self.kept.coefficients(term, sum)] if sum else []

    def is_atom(self, term: Term) -> bool:
        """Whether no instance of the term is an open sum."""
        sum = self.kept.sum_of(term)
        if sum is None or sum in self.open:
            return sum is None and not isinstance(term, Var)
        if sum.kind == "monoid":
            return not sum.zero or any(map(self.is_atom, self.kept.coefficients(term, sum)))
        return term.ground

    def is_rigid(self, summand: Term) -> bool:
        """Whether every instance of it is one summand still: it is an atom, or another operator's sum of atoms."""
        return all(map(self.is_atom, self.summands(summand) or [summand]))

    def added(self, fact: App, other: App, times: int, sum: Sum) -> App:
        """The fact and a multiple of another, added in each world. A fact of one world counts in both."""
        parts, sides = self.kept.coefficients, zip(fact.args, cycle(other.args))
        return fact.head.of(tuple(self.kept.total(parts(its, sum, times, parts(own, sum)), sum) for own, its in sides))

    def without(self, fact: App, side: int, known: list[App]) -> App:
        """The fact less a multiple of each known one, whose message on that side is a summand of its own."""
        sum = self.sum_of(fact.args[side])
        assert sum
        counts = self.kept.coefficients(fact.args[side], sum)
        for each in known:
            fact = self.added(fact, each, -counts[each.args[-side]], sum)
        return fact

    def is_fixed(self, term: Term) -> bool:
        """Whether no summand of the term could turn into several."""
        return all(map(self.is_rigid, self.summands(term) or [term]))

    def side_of(self, fact: App) -> int:
        """The world in which to look at a fact's summands: the first, unless one there could become several."""
        return 0 if self.is_fixed(fact.args[0]) else len(fact.args) - 1

    def recentred(self, term: Term, known: set[Term]) -> Substitution | None:
        """The change of one unknown variable that makes the whole sum a variable."""
        sum = self.sum_of(term)
        parts = self.parts(term, sum) if sum else []
        for part in parts:
            if isinstance(part.term, Var) and abs(part.times) == 1 and part.term not in known:
                rest: Coefficients = {each.term: -part.times * each.times for each in parts if each is not part}
                if part.term not in variables(rest):
                    return {part.term: self.kept.total({**rest, part.term.renamed(): part.times}, part.sum)}
        return None

    def _choice(self, fact: App) -> Choice | None:
        """The summand of a premise to resolve on. None if in each world some summand could cancel anything."""
        side = self.side_of(fact)
        atom = self.atom_of(fact.args[side])
        return None if atom is None else Choice(side, atom)

    def atom_of(self, term: Term) -> Term | None:
        """The summand of a message that is likely to have the fewest sources."""
        terms = self.summands(term) or [term]
        atoms = [each for each in terms if self.is_atom(each) and each not in self.zeros] if self.is_fixed(term) else []
        atoms = [each for each in atoms if not is_buildable(each, ())] or atoms  # a public one is left for last
        return max(
            atoms, key=lambda each: (is_rare(each), not each.ground, each.size, self.kept.order(each)), default=None
        )

    def cancellations(self, premise: App) -> Iterator[Substitution]:
        side, chosen = self.chosen(premise) or (0, None)
        for summand in self.summands(premise.args[side]) if chosen else ():
            if chosen and summand is not chosen:
                yield from self.variants.unifiers([(summand, chosen)])

    def subtractions(self, premise: App, generator: App) -> Iterator[tuple[Substitution, App]]:
        """Each way for the premise's chosen summand to occur in the generator, with what is then left to derive."""
        choice = self.chosen(premise)
        assert choice
        message, source, chosen = premise.args[choice.side], generator.args[choice.side], choice.atom
        own, its = self.sum_of(message), self.sum_of(source)
        is_whole = self.is_atom(source) and len(premise.args) == 1
        for sum in [own] if own else [its] if its else [] if is_whole else self.open:
            times = self.kept.coefficients(message, sum)[chosen]
            for part in self.parts(source, sum):
                if self.is_rigid(part.term):
                    found = self.variants.unifiers([(part.term, chosen)])
                    signs = [-1 if times * part.times > 0 else 1]
                else:
                    # Adding the generator either way round covers both signs of the summand within this part.
                    found = self.variants.unifiers([(part.term, sum.operator(chosen, Var("rest")))])
                    signs = [1] if sum.kind == "xor" else [1, -1]
                for sign in signs if found else ():
                    left = self.added(premise, generator, sign, sum)
                    yield from ((bindings, left) for bindings in found)

    def is_summed(self, premise: App, generator: App) -> bool:
        """Whether the generator is subtracted from the premise, and so need not be unified with it."""
        if len(premise.args) == 1:
            return bool(self.sum_of(premise.args[0]) or self.sum_of(generator.args[0]))
        types = {each.type for each in (*premise.args, *generator.args)} - {None, self.open[0].operator.type}
        return not (self.kept.typed and types)

    def isolations(self, generator: Term) -> Iterator[tuple[Term, Term]]:
        """Among several sums: each summand of a generator, with what the attacker must add to be left with it."""
        if len(self.open) < 2:
            return
        if not self.is_fixed(generator):
            names = " and ".join(sum.operator.name for sum in self.open)
            raise Undecided(f"resolution cannot follow a message that may nest {names} to any depth")
        sum = self.sum_of(generator)
        for part in self.parts(generator, sum) if sum else ():
            left = self.kept.coefficients(generator, part.sum, -1 if part.times > 0 else 1, {part.term: 1})
            yield part.term, self.kept.total(left, part.sum)


def is_rare(summand: Term) -> bool:
    """Whether it is data or a private constant. As a rule few generators have such a summand, or none."""
    return isinstance(summand, App) and (summand.head.data or (summand.head.private and not summand.args))
