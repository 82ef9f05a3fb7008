"""The steps that are worth trying on an obligation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations, product

from elench.engine.kernel.proofs.facts import BAD, RAISED, RECEIVED, SOMEWHERE, Clause, arguments, as_fact
from elench.engine.kernel.proofs.generators import Generator
from elench.engine.kernel.proofs.indicators import generators_of
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import WANTED, Step
from elench.engine.provers.horn.powers.instances import Instances
from elench.engine.terms.term import App, Kind, Term, Var, subterms

MOST_HIDDEN = 5  # exponents of one premise, of which each subset is tried


class Choices:
    def __init__(self, invariant: Invariant) -> None:
        self.invariant, self.instances, self.algebra = invariant, Instances(invariant), generators_of(invariant)
        self.group = self.algebra.group

    def forced(self, clause: Clause) -> Iterator[Step]:
        """The steps that lose nothing: one execution has one past, and data is built from its fields."""
        first: dict[tuple[object, ...], App] = {}
        for part in subterms([clause.conclusion, *clause.premises]):
            if isinstance(part, App) and (
                part.head.kind is Kind.FRESH or (part.head is RECEIVED and part in clause.premises)
            ):
                earlier = first.setdefault((part.head, *part.args[:-1]), part)
                if earlier is not part and {} not in self.invariant.unifiers([(part, earlier)]):
                    yield Step("same", terms=[part, earlier])
        fact = clause.conclusion
        if fact.head in self.invariant.knowing and self.invariant.is_data(fact.args[0]):
            for at, own in enumerate(self.invariant.solved[: self.invariant.own]):
                if own.conclusion.head is fact.head and self.algebra.is_alike(own.conclusion.args[0], fact.args[0]):
                    yield Step("solved", at, [WANTED] * len(own.premises))

    def subsuming(self, clause: Clause) -> Iterator[Step]:
        for at, general in enumerate(self.invariant.solved):
            for values, places in self.instances.embeddings(general, clause):
                yield Step("solved", at, places, [*chain(*values.items())])

    def resolutions(self, clause: Clause) -> list[Step]:
        """A step for each premise that needs no arithmetic and does not loop, or for the first that is data."""
        found = []
        for at, fact in enumerate(clause.premises):
            if fact.head in self.invariant.knowing:
                message = fact.args[0]
                if not self.algebra.is_atom(message) or (self.givers(fact) and not self._is_open(clause)):
                    continue
                if self.invariant.is_data(message):
                    return [Step("power", 0, [at, 0])]
                if not self._loops(fact, clause):
                    found.append(Step("power", 0, [at, 0]))
            elif (fact.head is RAISED or self.invariant.is_derived(fact.head)) and not self._loops(fact, clause):
                found.append(Step("resolve", 0, [at]))
        return found

    def _is_open(self, clause: Clause) -> bool:
        return clause.conclusion.head in self.invariant.knowing and isinstance(clause.conclusion.args[0], Var)

    def _loops(self, fact: App, clause: Clause) -> bool:
        return any(True for _ in self.instances.matches([(fact, clause.conclusion)], {}))

    def givers(self, fact: App) -> list[Generator]:
        """The generators from which the group's operations might take the premise's atom."""
        return [
            each
            for each in self.algebra.generators(fact.head)
            if each.powers is None
            or (
                self.group.heads(each.message)
                and any(self.algebra.is_alike(its.base, fact.args[0]) for its in each.powers)
            )
        ]

    def last_resorts(self, clause: Clause) -> Iterator[Step]:
        """The steps among which a search must choose, once no resolution is left."""
        for at, fact in enumerate(clause.premises):
            if fact.head in self.invariant.knowing and not self.is_plain(fact, clause):
                yield from (
                    self._of_atom(fact, at) if self.algebra.is_atom(fact.args[0]) else self._of_power(clause, fact, at)
                )
            elif fact.head not in self.invariant.knowing and self.invariant.is_derived(fact.head):
                yield Step("resolve", 0, [at])

    def is_plain(self, fact: App, clause: Clause) -> bool:
        """Whether a premise says nothing: it is a variable, or a solved clause gives it from the others."""
        others = Clause({each: 0 for each in clause.premises if each is not fact}, fact, clause.constraints)
        return isinstance(fact.args[0], Var) or any(self.subsuming(others))

    def senders(self, fact: App) -> Iterator[Generator]:
        """The generators that give the premise's very message, if their own premises hold."""
        matches = self.instances.matches
        return (
            each
            for each in self.algebra.generators(fact.head)
            if any(True for _ in matches([(each.message, fact.args[0])], {}))
        )

    def _of_power(self, clause: Clause, fact: App, at: int) -> Iterator[Step]:
        is_exponent = self.group.is_exponent(fact.args[0])
        powers = self.algebra.powers(fact, clause, is_exponent) or []
        secrets = self._secrets([atom for each in powers for atom in each.factors], fact, clause)
        if is_exponent:
            for atom in secrets:
                yield from (Step("power", 0, [at, 1], [atom, *masks]) for masks in self._masks(fact.head(atom)))
            return
        is_masked = len({each.base for each in powers if not self.algebra.is_atom(each.base)}) == 1
        # With no hidden exponent, a base may still be secret.
        for hidden in (*_subsets(secrets), ()):
            for own, (number, power) in product(dict.fromkeys([hidden, _classes(hidden)]), enumerate(powers)):
                for masks in (
                    self._masks(fact.head(power.base)) if is_masked and hidden == (*secrets[:MOST_HIDDEN],) else [()]
                ):
                    yield Step("power", number, [at, len(own)], [*own, *masks])

    def _of_atom(self, fact: App, at: int) -> Iterator[Step]:
        for hidden, masks in product([(), *_subsets(self._beside(fact))], self._masks(fact)):
            yield Step("power", 0, [at, len(hidden)], [*hidden, *masks])

    def _beside(self, fact: App) -> tuple[Term, ...]:
        """The classes of the secrets in the generators that hold an atom."""
        parts = [part for each in self.givers(fact) for part in self.instances.parts(each.message)]
        others = [each for each in parts if not self.algebra.is_alike(each, fact.args[0])]
        return _classes(tuple(self._secrets(others, fact, Clause({}, BAD))))

    def _masks(self, fact: App) -> list[tuple[Term, ...]]:
        """The names that may mask an atom: none, each alone, those that each session creates, and all."""
        names = [each for each in self._beside(fact) if as_fact(each).head.private]
        deepest = max((len(arguments(each)) for each in names), default=0)
        own = tuple(each for each in names if len(arguments(each)) == deepest)
        return [*dict.fromkeys([(), *combinations(names, 1), own, tuple(names)])]

    def _secrets(self, terms: list[Term], fact: App, clause: Clause) -> list[Term]:
        """Those that are atoms and that the attacker is not plainly given, names first."""
        atoms = [as_fact(each) for each in dict.fromkeys(terms) if self.algebra.is_atom(each)]
        unknown = [
            each for each in atoms if self._is_secret(each) and not self.invariant.is_given(fact.head(each), clause)
        ]
        return [*sorted(unknown, key=lambda each: not each.head.private)]

    def _is_secret(self, term: Term) -> bool:
        """Whether it has a private symbol outside the group's terms, which are mostly there to be sent."""
        return self.algebra.is_atom(term) and (as_fact(term).head.private or any(map(self._is_secret, arguments(term))))


def _subsets(terms: list[Term] | tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
    few = terms[:MOST_HIDDEN]
    return chain.from_iterable(combinations(few, size) for size in range(len(few), 0, -1))


def _classes(hidden: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(as_fact(each).head.of((SOMEWHERE,) * len(arguments(each))) for each in hidden))
