"""Where a power that the attacker has first came from.

The attacker's operations raise and add powers, but only by exponents that it knows. So unless it has seen a hidden
exponent, they bring no new base and no new degree. Some solved clause, called a *generator*, must have given both.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import Clause, arguments, as_fact, bundled
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.powers import Algebra, Degree, Power, differing, is_class
from elench.engine.terms.term import App, Symbol, Term, Var
from elench.engine.terms.unify import Pair


class Generator(NamedTuple):
    """A solved clause, with the powers that it gives. If they are None, it may give any."""

    clause: Clause
    powers: list[Power] | None

    @property
    def message(self) -> Term:
        return self.clause.conclusion.args[0]


class Case(NamedTuple):
    """A case of an obligation, with the `fact` that is looked at, and the base and the hidden exponents that count.

    The premises that it gains get the `mark`.
    """

    clause: Clause
    fact: App
    base: Term
    hidden: tuple[Term, ...]
    mark: int


class Source(NamedTuple):
    """A case, with the instance of a generator that it rests on, and the degree that this gives if that is known."""

    case: Case
    generator: Clause
    degree: Degree | None


class Generators(Algebra):
    def __init__(self, invariant: Invariant) -> None:
        super().__init__(invariant)
        self.invariant, self.generators = invariant, cache(self._generators)

    def _generators(self, knows: Symbol) -> list[Generator]:
        own = (each for each in self.invariant.solved if each.conclusion.head in self.invariant.earlier[knows])
        apart = (each.mapped(self.invariant.apart(each.terms())) for each in own)
        return [Generator(each, self._given(each)) for each in apart]

    def _given(self, clause: Clause) -> list[Power] | None:
        """An exponent gives each of its atoms, as a base."""
        powers = self.powers(clause.conclusion, clause)
        if powers is None or not self.group.is_exponent(clause.conclusion.args[0]):
            return powers
        return [Power(atom, {}) for atom in dict.fromkeys(atom for each in powers for atom in each.factors)]

    def exposures(self, case: Case) -> Iterator[Clause]:
        """The cases in which a hidden exponent is known, or is an atom of a known one."""
        knows = case.fact.head
        exponents = [
            each for each in self.generators(knows) if each.powers is None or self.group.is_exponent(each.message)
        ]
        for each in map(as_fact, case.hidden):
            atom = each.head.of(tuple([Var("any") for _ in each.args])) if is_class(each) else each
            yield self.invariant.instance(case.clause.adding([knows(atom)], case.mark), {})
            yield from (its.case.clause for its in self.sources(case._replace(base=atom, hidden=()), (), exponents))

    def cases(self, case: Case, degree: Degree, unlike: Term | None = None) -> Iterator[Clause]:
        return (each.case.clause for each in self.sources(case, degree, None, unlike))

    def sources(
        self, case: Case, degree: Degree | None, among: list[Generator] | None = None, unlike: Term | None = None
    ) -> Iterator[Source]:
        """The ways for a generator to be the first to give the base with this degree, or with None any but nought.

        Its message may have to be `unlike` another.
        """
        for generator in self.generators(case.fact.head) if among is None else among:
            for its, equal, differs in self._ways(generator, case, degree):
                differs += [differing(generator.message, unlike)] if unlike else []
                premises, conclusion, constraints = generator.clause
                clause = case.clause.adding(premises, case.mark, [*constraints, *differs])
                carried = bundled(
                    [clause.conclusion, bundled([conclusion, *premises]), case.fact, case.base, *case.hidden]
                )
                for bindings in self.invariant.unifiers(equal):
                    found = self.invariant.instance(clause._replace(conclusion=carried), bindings)
                    own, used, fact, base, *hidden = arguments(found.conclusion)
                    now = Case(found._replace(conclusion=as_fact(own)), as_fact(fact), base, tuple(hidden), case.mark)
                    yield Source(now, Clause({}, as_fact(arguments(used)[0])).adding(arguments(used)[1:]), its)

    def _ways(
        self, generator: Generator, case: Case, degree: Degree | None
    ) -> Iterator[tuple[Degree | None, list[Pair], list[App]]]:
        if generator.powers is None:
            yield None, [], []
        for power in generator.powers or ():
            if not self.is_atom(power.base):  # it is known, so only a new degree is news
                yield from (
                    (None, equal, differs) for its, equal, differs in self.gradings(power, case.hidden) if any(its)
                )
            elif isinstance(case.base, Var) or self.is_alike(case.base, power.base):
                for its, equal, differs in self.gradings(power, case.hidden):
                    if any(its) if degree is None else its == degree:
                        yield its, [(power.base, case.base), *equal], differs
