"""The *match* of two worlds: what the attacker knows in one corresponds one to one to what it knows in the other.

The other obligations take their premises to be matched. That is shown here, by a look at the first fact to break the
match. Under a sum that fact may be any combination, so it is the last generator in it that is looked at.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product, starmap

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.facts import BAD, Clause, any_value
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.translation import Rule
from elench.engine.terms.term import Symbol, Term, Var


def breaches(invariant: Invariant) -> Iterator[Clause]:
    """The ways to be the first to break the match. Every premise of theirs comes before that."""
    paired = [each for each in invariant.acting if each.arity == 2]
    for order in (1, -1) if paired else ():
        if invariant.comparing:
            yield from _of_combinations(invariant, invariant.comparing, order)
        else:
            yield from _of_facts(invariant, paired, order)


def _of_facts(invariant: Invariant, paired: list[Symbol], order: int) -> Iterator[Clause]:
    """A fact agrees with an earlier one on one side only, or has a type or is data on one side only."""
    knows, same, one, other = paired[-1], Var("same"), Var("one"), Var("other")
    equal = Rule(
        (knows.of((same, one)[::order]), knows.of((same, other)[::order])), BAD, attacker.differing(one, other)
    )
    for rule in (equal, *_unlike(knows, order, [*_types(invariant), *_data(invariant)])):
        for head, clause in product(paired, invariant.clauses(rule)):
            del (before := clause.adding(())).premises[breaking := next(iter(clause.premises))]
            for bindings, source, _ in invariant.sources(head.of(breaking.args)):
                if source:
                    yield invariant.instance(before.adding(source.premises, 0, source.constraints), bindings)


def _of_combinations(invariant: Invariant, comparing: Symbol, order: int) -> Iterator[Clause]:
    """A generator has two types, or the others add up to it on one side only. Or a combination is data on one side."""
    constructors = [each for each in invariant.solved[: invariant.own] if each.conclusion.head is invariant.acting[-1]]
    for generator in (*constructors, *invariant.solved[invariant.own :]):
        fact, before, other = generator.conclusion, generator._replace(conclusion=BAD), Var("other")
        if fact.head in invariant.acting and fact.head.arity == 2 and not is_recalled(generator, invariant.guessing):
            for (typed,), _, given, _ in _unlike(fact.head, order, _types(invariant)):
                for bindings in invariant.unifiers([(typed, fact)]):
                    yield invariant.instance(before.adding((), 0, given.assumed), bindings)
            same, one = fact.args[::order]
            others = comparing.of((same, other)[::order])
            yield invariant.instance(before.adding([others], 0, attacker.differing(other, one).assumed), {})
    yield from (clause for rule in _unlike(comparing, order, _data(invariant)) for clause in invariant.clauses(rule))


def is_recalled(generator: Clause, guessing: Symbol | None) -> bool:
    """Whether it gives one message in both worlds, with no help from a guess. Those come first, and are matched."""
    fact = generator.conclusion
    return (
        fact.head is guessing
        and fact.args[0] is fact.args[1]
        and guessing not in {each.head for each in generator.premises}
    )


def _unlike(knows: Symbol, order: int, shapes: list[tuple[Term, Term]]) -> Iterator[Rule]:
    """One side has a shape, and the other is not like it."""
    for shape, like in shapes:
        yield Rule((knows.of((shape, other := Var("other"))[::order]),), BAD, attacker.differing(other, like))


def _types(invariant: Invariant) -> list[tuple[Term, Term]]:
    return [(Var("typed", type), any_value(0, type)) for type in invariant.types]


def _data(invariant: Invariant) -> list[tuple[Term, Term]]:
    """To give the universal variables types only weakens the disequality, so that more counts as a breach."""
    found: list[tuple[Term, Term]] = []
    for head in (each for each in attacker.computable(invariant.problem) if each.data):
        types = [each if invariant.theory.typed else None for each in head.argument_types]
        found.append((head(*(Var("field") for _ in types)), head(*starmap(any_value, enumerate(types)))))
    return found
