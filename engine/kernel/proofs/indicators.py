"""The rule for what the attacker knows in a prime group: where a power of a message first came from.

The attacker's operations raise and add powers, but only by exponents that it knows. So unless it has seen a hidden
exponent, they bring no new base and no new degree. Some solved clause, called a *generator*, must have given both.
`docs/kernel.md` has the argument, and that for *masks*.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import UNBOUNDED, Clause, arguments, as_fact, bundled, require, strictly
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.powers import Algebra, Degree, Power, differing, is_class
from elench.engine.terms.term import App, Kind, Symbol, Term, Var
from elench.engine.terms.unify import Pair


class Generator(NamedTuple):
    """A solved clause, with the powers that it gives. If they are None, it may give any."""

    clause: Clause
    powers: list[Power] | None

    @property
    def message(self) -> Term:
        return self.clause.conclusion.args[0]


class Source(NamedTuple):
    """A case, with the instance of a `generator` that it rests on, and of the `wanted` base and hidden exponents.

    The `degree` is that of the power that it gives, or None if nothing is known of that.
    """

    clause: Clause
    generator: Clause
    wanted: tuple[Term, ...]
    degree: Degree | None


class Indicators(Algebra):
    """The cases that the generators of an invariant leave. The premises that a case adds get a `mark`."""

    def __init__(self, invariant: Invariant) -> None:
        super().__init__(invariant)
        self.invariant, self.generators = invariant, cache(self._generators)

    def _generators(self, knows: Symbol) -> list[Generator]:
        own = (each for each in self.invariant.solved if each.conclusion.head in self.invariant.earlier[knows])
        apart = (each.mapped(self.invariant.apart(each.terms())) for each in own)
        return [Generator(each, self._given(each)) for each in apart]

    def _given(self, clause: Clause) -> list[Power] | None:
        """An exponent gives each of its atoms, as a base."""
        message = clause.conclusion.args[0]
        powers = self.powers(message, clause.conclusion.head, clause)
        if powers is None or not self.group.is_exponent(message):
            return powers
        return [Power(atom, {}) for atom in dict.fromkeys(atom for each in powers for atom in each.factors)]

    def cases(self, clause: Clause, fact: App, at: int, hidden: Sequence[Term], masks: set[Symbol]) -> Iterator[Clause]:
        """The cases in which the premise is derivable, by a look at its power number `at`."""
        knows, message, rest = fact.head, fact.args[0], clause.adding(())
        require(all(map(self.is_atom, hidden)), "a hidden exponent is no atom")
        if self.is_atom(message):
            mark = strictly(rest.premises.pop(fact))
            yield from self._exposures(rest, knows, hidden, mark)
            for source in self._sources(rest, knows, (message, *hidden), (0,) * len(hidden), mark):
                yield from self._unmasked(source, knows, masks, mark)
            return
        powers = self.powers(message, knows, clause)
        require(powers, "a premise has a part that may be anything")
        assert powers
        yield from self._exposures(clause, knows, hidden, UNBOUNDED)
        if self.group.is_exponent(message):
            require(any(self.is_lasting(each, powers) for each in hidden), "an exponent may have nothing hidden")
        elif self.is_atom(powers[at].base):
            for degree in dict.fromkeys(self._degrees(powers[at], powers, hidden, clause)):
                yield from (each.clause for each in self._sources(clause, knows, (powers[at].base, *hidden), degree))
        else:
            yield from self._raised(clause, knows, powers, hidden)

    def _degrees(self, power: Power, powers: list[Power], hidden: Sequence[Term], clause: Clause) -> Iterator[Degree]:
        """The power's degree, and each that a known base must have for its own power to cancel this one."""
        degree = self.stands_out(power, powers, hidden, clause)
        require(degree is not None, "a power may vanish")
        assert degree is not None
        yield degree
        others = [each for each in powers if not self.is_atom(each.base)]
        rivals = ([each for each in others if not self._lacks(each, atom, power)] for atom in power.factors)
        for other in min(rivals, key=len, default=others):
            shift = self.degree(other, hidden, clause)
            require(shift is not None, "a power has no one degree")
            yield tuple([own - its for own, its in zip(degree, shift or (), strict=True)])

    def _lacks(self, other: Power, atom: Term, power: Power) -> bool:
        """Whether the power is sure to have the atom, and the other to lack it, since its base is part of that atom."""
        is_inside = isinstance(other.base, Var) and self.invariant.equations.exact.exposes(atom, other.base)
        return is_inside and all(map(self.is_atom, other.factors)) and self.is_lasting(atom, [power, other])

    def _raised(self, clause: Clause, knows: Symbol, powers: list[Power], hidden: Sequence[Term]) -> Iterator[Clause]:
        """A known element, not the identity, is raised. A power of it has one degree before, and another after."""
        shift = self.stands_out(powers[0], powers, hidden, clause)
        is_there = len(powers) == 1 and self.are_apart(powers[0].base, self.group.operators.identity(), clause)
        require(is_there and shift and any(shift), "a power of a known element may be known too")
        for source in self._sources(clause, knows, (Var("base"), *hidden), None):
            for sign in (1, -1) if source.degree else ():
                degree = tuple([own + sign * its for own, its in zip(source.degree or (), shift or (), strict=True)])
                yield from (each.clause for each in self._sources(source.clause, knows, source.wanted, degree))
            yield from [source.clause] * (source.degree is None)

    def _exposures(self, clause: Clause, knows: Symbol, hidden: Sequence[Term], mark: int) -> Iterator[Clause]:
        """The cases in which a hidden exponent is known, or is an atom of a known one."""
        for each in map(as_fact, hidden):
            atom = each.head.of(tuple([Var("any") for _ in each.args])) if is_class(each) else each
            yield self.invariant.instance(clause.adding([knows(atom)], mark), {})
            generators = [
                its for its in self.generators(knows) if its.powers is None or self.group.is_exponent(its.message)
            ]
            yield from (its.clause for its in self._sources(clause, knows, (atom,), (), mark, generators))

    def _sources(
        self,
        clause: Clause,
        knows: Symbol,
        wanted: tuple[Term, ...],
        degree: Degree | None,
        mark: int = UNBOUNDED,
        generators: list[Generator] | None = None,
        unlike: Term | None = None,
    ) -> Iterator[Source]:
        """The ways for a generator to be the first to give a base with this degree, or with None any but nought.

        `wanted` has the base, and then the hidden exponents. The generator's message may have to be `unlike` another.
        """
        for generator in self.generators(knows) if generators is None else generators:
            for its, equal, differs in self._ways(generator, wanted[0], wanted[1:], degree):
                differs += [differing(generator.message, unlike)] if unlike else []
                case = clause.adding(generator.clause.premises, mark, [*generator.clause.constraints, *differs])
                own = bundled([generator.clause.conclusion, *generator.clause.premises])
                for bindings in self.invariant.unifiers(equal):
                    found = self.invariant.instance(
                        case._replace(conclusion=bundled([case.conclusion, own, *wanted])), bindings
                    )
                    conclusion, used, *now = arguments(found.conclusion)
                    given = Clause({}, as_fact(arguments(used)[0])).adding(arguments(used)[1:])
                    yield Source(found._replace(conclusion=as_fact(conclusion)), given, tuple(now), its)

    def _ways(
        self, generator: Generator, base: Term, hidden: Sequence[Term], degree: Degree | None
    ) -> Iterator[tuple[Degree | None, list[Pair], list[App]]]:
        if generator.powers is None:
            yield None, [], []
        for power in generator.powers or ():
            if not self.is_atom(power.base):  # it is known, so only a new degree is news
                yield from ((None, equal, differs) for its, equal, differs in self.gradings(power, hidden) if any(its))
            elif isinstance(base, Var) or self.is_alike(base, power.base):
                for its, equal, differs in self.gradings(power, hidden):
                    if any(its) if degree is None else its == degree:
                        yield its, [(power.base, base), *equal], differs

    def _unmasked(self, source: Source, knows: Symbol, masks: set[Symbol], mark: int) -> Iterator[Clause]:
        """A message with a mask helps only if another has that mask too. With no mask, the case stays as it is."""
        clause, message = source.clause, source.generator.conclusion.args[0]
        powers = self.powers(message, knows, source.generator) if masks and source.degree is not None else None
        for power in powers or ():
            names = [
                each
                for each in map(as_fact, filter(self.is_atom, power.factors))
                if each.head.private and each.head.kind in (Kind.NAME, Kind.FRESH)
            ]
            mask = next((each for each in names if each.head in masks), None)
            if mask and self.group.is_exponent(message):
                if self.is_lasting(mask, powers or []) and not self.is_alike(mask, source.wanted[0]):
                    yield from (each.clause for each in self._sources(clause, knows, (mask,), (), mark, None, message))
                    return
            elif mask and all(self.is_atom(each.base) for each in powers or ()):
                if (degree := self.stands_out(power, powers or [], names, clause)) and any(degree):
                    yield from self._exposures(clause, knows, names, mark)
                    others = self._sources(clause, knows, (power.base, *names), degree, mark, None, message)
                    yield from (each.clause for each in others)
                    return
        yield clause


indicators_of = lru_cache(2)(Indicators)
