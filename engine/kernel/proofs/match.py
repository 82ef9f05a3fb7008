"""The *match* of two worlds: what the attacker knows in one corresponds one to one to what it knows in the other."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.facts import Clause
from elench.engine.kernel.proofs.invariant import Invariant


def breaches(invariant: Invariant) -> Iterator[Clause]:
    """The ways for a fact to be the first to break the match. Every premise of theirs comes before that fact."""
    paired = [each for each in invariant.knowing if each.arity == 2]
    for rule in attacker.comparisons(invariant.problem, paired[-1], invariant.equations) if paired else ():
        for head, clause in product(paired, invariant.clauses(rule)):
            del (before := clause.adding(())).premises[breaking := next(iter(clause.premises))]
            for bindings, source, _ in invariant.sources(head.of(breaking.args), None):
                if source:
                    yield invariant.instance(before.adding(source.premises, 0, source.constraints), bindings)
