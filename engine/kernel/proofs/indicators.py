"""The rule for a premise of the attacker's in a prime group: some power of it must have a source.

A generator may also have a *mask*: a power, or in an exponent an atom, that no other generator has. What is taken from
that generator then comes with its mask. `docs/kernel.md` has the arguments.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import product

from elench.engine.kernel.proofs.facts import UNBOUNDED, Clause, require, strictly
from elench.engine.kernel.proofs.generators import Case, Generators, Source
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.powers import Degree, Power
from elench.engine.terms.term import App, Kind, Symbol, Term, Var

generators_of = lru_cache(2)(Generators)


class Indicators:
    """One use of the rule. A name with a symbol among the `masks` makes a mask where it can."""

    def __init__(self, invariant: Invariant, masks: Container[Symbol]) -> None:
        self.invariant, self.its, self.masks = invariant, generators_of(invariant), masks

    def cases(self, clause: Clause, fact: App, at: int, hidden: Sequence[Term]) -> Iterator[Clause]:
        """The cases in which the premise is derivable, by a look at its power number `at`."""
        its, message = self.its, fact.args[0]
        require(all(map(its.is_atom, hidden)), "a hidden exponent is no atom")
        if its.is_atom(message):
            rest = clause.adding(())
            return self._of_atom(Case(rest, fact, message, tuple(hidden), strictly(rest.premises.pop(fact))))
        if its.group.is_exponent(message):
            return self._of_exponent(Case(clause, fact, hidden[0], (), UNBOUNDED))
        powers = its.powers(fact, clause) or []
        require(powers, "a premise has a part that may be anything")
        case = Case(clause, fact, powers[at].base, tuple(hidden), UNBOUNDED)
        return self._of_element(case, powers[at], powers) if its.is_atom(case.base) else self._raised(case, powers)

    def _of_atom(self, case: Case) -> Iterator[Clause]:
        yield from self.its.exposures(case)
        for source in self.its.sources(case, (0,) * len(case.hidden)):
            mask = self._mask(source)
            yield from self._shared(source, *mask) if mask else [source.case.clause]

    def _of_exponent(self, case: Case) -> Iterator[Clause]:
        """The base is an atom that the exponent depends on. A mask keeps it hidden, unless the exponent has that too.

        An unknown variable might cancel the base, but not if it is inside an atom beside it that no generator has.
        """
        its, powers = self.its, self.its.powers(case.fact, case.clause, unknowns=True) or []
        require(its.is_lasting(case.base, powers), "an exponent may not depend on its hidden atom")
        unknown = [part for each in powers if its.has_unknown(each, case.fact, case.clause) for part in each.factors]
        beside = (
            atom for each in powers if case.base in each.factors for atom in each.factors if atom is not case.base
        )
        around = (atom for atom in beside if all(its.is_atom(part) or its.is_inside(part, atom) for part in unknown))
        require(not unknown or any(its.is_lasting(atom, powers) for atom in around), "a variable may cancel an atom")
        for source in its.sources(case, ()):
            now, mask = source.case, self._mask(source)
            yield from self._shared(source, *mask) if mask else [now.clause]
            if mask and not mask[1]:
                given = its.group.exponent(source.generator.conclusion.args[0]).atoms if unknown else [mask[0].base]
                yield from [now.clause] * (not all(map(its.is_atom, given)))
                for pair in product(given, its.group.exponent(now.fact.args[0]).atoms):
                    is_open = pair[1] is not now.base and its.is_alike(*pair)
                    yield from (
                        self.invariant.instance(now.clause, each)
                        for each in (is_open and self.invariant.unifiers([pair])) or ()
                    )

    def _of_element(self, case: Case, power: Power, powers: list[Power]) -> Iterator[Clause]:
        """The power is in the element, or a known base has what cancels it."""
        its, degree = self.its, self.its.stands_out(power, powers, case.hidden, case.clause)
        require(degree is not None, "a power may vanish")
        yield from its.exposures(case)
        yield from its.cases(case, degree or ())
        others = [each for each in powers if not its.is_atom(each.base)]
        rivals = min(
            ([each for each in others if not self._lacks(each, atom, power)] for atom in power.factors),
            key=len,
            default=others,
        )
        for wanted in dict.fromkeys(self._shifted(degree or (), -1, each, case) for each in rivals):
            for source in its.sources(case, wanted):
                yield from self._carried(source, {each.base for each in others})

    def _shifted(self, degree: Degree, sign: int, power: Power, case: Case) -> Degree:
        shift = self.its.degree(power, case.hidden, case.clause)
        require(shift is not None, "a power has no one degree")
        return tuple([own + sign * its for own, its in zip(degree, shift or (), strict=True)])

    def _lacks(self, other: Power, atom: Term, power: Power) -> bool:
        """Whether the power is sure to have the atom, and the other to lack it, since its base is part of that atom."""
        is_inside = self.its.is_inside(other.base, atom)
        return is_inside and all(map(self.its.is_atom, other.factors)) and self.its.is_lasting(atom, [power, other])

    def _carried(self, source: Source, known: set[Term]) -> Iterator[Clause]:
        """The one known base of an element has a power from this source, and so its mask. That is raised with it."""
        its, mask, powers = self.its, self._mask(source), self.its.powers(source.case.fact, source.case.clause) or []
        others = [each for each in powers if not its.is_atom(each.base)]
        if not (mask and mask[1] and len(known) == 1 and {each.base for each in others} == known):
            yield source.case.clause
            return
        case = source.case._replace(base=mask[0].base, hidden=mask[1])
        degree = self._shifted(self._shifted((0,) * len(case.hidden), 1, mask[0], case), 1, others[0], case)
        rivals = (its.degree(each, case.hidden, case.clause) for each in powers if its.is_alike(each.base, case.base))
        require({None, degree}.isdisjoint(rivals) and all(map(its.is_atom, others[0].factors)), "a mask may vanish")
        yield from self._shared(source, *mask)
        yield from its.cases(case, degree)
        yield from (each for other in others[1:] for each in its.cases(case, self._shifted(degree, -1, other, case)))

    def _raised(self, case: Case, powers: list[Power]) -> Iterator[Clause]:
        """A known element, not the identity, is raised. A power of it has one degree before, and another after."""
        its, shift = self.its, self.its.stands_out(powers[0], powers, case.hidden, case.clause)
        is_there = len(powers) == 1 and its.are_apart(case.base, its.group.operators.identity(), case.clause)
        require(is_there and shift and any(shift), "a power of a known element may be known too")
        yield from its.exposures(case)
        for now, _, degree in its.sources(case._replace(base=Var("base")), None):
            for sign in (1, -1) if degree else ():
                yield from its.cases(
                    now, tuple([own + sign * by for own, by in zip(degree or (), shift or (), strict=True)])
                )
            yield from [now.clause] * (degree is None)

    def _mask(self, source: Source) -> tuple[Power, tuple[Term, ...]] | None:
        """The source's mask, and the hidden exponents that tell it. That of an exponent is an atom, and has none."""
        its, case, fact = self.its, source.case, source.generator.conclusion
        powers = (its.powers(fact, source.generator) if source.degree is not None else None) or []
        for power in powers:
            names = [
                each
                for each in power.factors
                if isinstance(each, App) and each.head.private and each.head.kind in (Kind.NAME, Kind.FRESH)
            ]
            for name in (each for each in names if each.head in self.masks):
                if its.group.is_exponent(fact.args[0]):
                    if its.is_lasting(name, powers) and not its.is_alike(name, case.base):
                        return Power(name, {}), ()
                elif all(its.is_atom(each.base) for each in powers):
                    hidden = tuple(dict.fromkeys([*case.hidden, *names]))
                    if any(its.stands_out(power, powers, hidden, case.clause) or ()):
                        return power, hidden
        return None

    def _shared(self, source: Source, mask: Power, hidden: tuple[Term, ...]) -> Iterator[Clause]:
        """The cases in which the mask fails: it is exposed, or another message has it too."""
        case = source.case._replace(base=mask.base, hidden=hidden)
        yield from self.its.exposures(
            case._replace(hidden=tuple(each for each in hidden if each not in source.case.hidden))
        )
        degree = self._shifted((0,) * len(hidden), 1, mask, case)
        yield from self.its.cases(case, degree, source.generator.conclusion.args[0])
