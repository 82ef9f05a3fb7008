"""The steps that are worth trying on an obligation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations

from elench.engine.kernel.proofs.facts import RAISED, RECEIVED, SOMEWHERE, Clause, arguments, as_fact
from elench.engine.kernel.proofs.indicators import Generator, indicators_of
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import WANTED, Step
from elench.engine.provers.horn.powers.instances import Instances
from elench.engine.terms.term import App, Kind, Term, Var, subterms

MOST_HIDDEN = 5  # exponents of one premise, of which each subset is tried


class Choices:
    def __init__(self, invariant: Invariant) -> None:
        self.invariant, self.instances, self.indicators = invariant, Instances(invariant), indicators_of(invariant)
        self.group = self.indicators.group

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
                if own.conclusion.head is fact.head and self.indicators.is_alike(own.conclusion.args[0], fact.args[0]):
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
                if not self.indicators.is_atom(message) or (self.givers(fact) and not self._is_open(clause)):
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
            for each in self.indicators.generators(fact.head)
            if each.powers is None
            or (
                self.group.heads(each.message)
                and any(self.indicators.is_alike(its.base, fact.args[0]) for its in each.powers)
            )
        ]

    def last_resorts(self, clause: Clause) -> Iterator[Step]:
        """The steps among which a search must choose, once no resolution is left."""
        for at, fact in enumerate(clause.premises):
            if fact.head in self.invariant.knowing and not self.is_plain(fact, clause):
                yield from (
                    self._of_atom(fact, at)
                    if self.indicators.is_atom(fact.args[0])
                    else self._of_power(clause, fact, at)
                )
            elif fact.head not in self.invariant.knowing and self.invariant.is_derived(fact.head):
                yield Step("resolve", 0, [at])

    def is_plain(self, fact: App, clause: Clause) -> bool:
        """Whether the attacker has a premise in any case: it is a variable, or a solved clause gives it from the others."""
        others = Clause({each: 0 for each in clause.premises if each is not fact}, fact, clause.constraints)
        return isinstance(fact.args[0], Var) or any(self.subsuming(others))

    def _of_power(self, clause: Clause, fact: App, at: int) -> Iterator[Step]:
        powers = self.indicators.powers(fact.args[0], fact.head, clause) or []
        secrets = self._secrets([atom for each in powers for atom in each.factors], fact, clause)
        for hidden in _subsets(secrets):
            for own in dict.fromkeys([hidden, _classes(hidden)]):
                count = 1 if self.group.is_exponent(fact.args[0]) else len(powers)
                yield from (Step("power", number, [at, len(own)], own) for number in range(count))
        # A base may be secret though its exponent is not.
        yield from (
            Step("power", number, [at, 0])
            for number, each in enumerate(powers)
            if not self.invariant.is_public(each.base)
        )

    def _of_atom(self, fact: App, at: int) -> Iterator[Step]:
        givers = [self.instances.parts(each.message) for each in self.givers(fact)]
        others = [part for parts in givers for part in parts if not self.indicators.is_alike(part, fact.args[0])]
        secrets = _classes(tuple(self._secrets(others, fact, Clause({}, fact))))
        fresh = [each for each in secrets if as_fact(each).head.kind is Kind.FRESH]
        for hidden in [(), *_subsets(secrets)]:
            for masks in dict.fromkeys([(), tuple(fresh), *combinations(secrets, 1), *combinations(fresh, 2)]):
                yield Step("power", 0, [at, len(hidden)], [*hidden, *masks])

    def _secrets(self, terms: list[Term], fact: App, clause: Clause) -> list[Term]:
        """Those that are atoms and that the attacker is not plainly given, names first."""
        atoms = [as_fact(each) for each in dict.fromkeys(terms) if self.indicators.is_atom(each)]
        unknown = [each for each in atoms if not self.invariant.is_given(fact.head(each), clause)]
        return [*sorted(unknown, key=lambda each: not each.head.private)]


def _subsets(terms: list[Term] | tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
    few = terms[:MOST_HIDDEN]
    return chain.from_iterable(combinations(few, size) for size in range(len(few), 0, -1))


def _classes(hidden: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(as_fact(each).head.of((SOMEWHERE,) * len(arguments(each))) for each in hidden))
