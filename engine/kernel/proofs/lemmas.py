"""The rule for *lemmas*: axioms, restrictions, proved lemmas and induction hypotheses.

Where a lemma's premises are among an obligation's, so is one alternative of its conclusion (Blanchet, Cheval and
Cortier 2022). Order, injectivity and nesting are left out of that conclusion, which then says less.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    HAPPENED,
    ORDER,
    RAISED,
    SEEN,
    SOMEWHERE,
    Clause,
    as_fact,
    bundled,
    constraint_of,
    match,
    relation,
    require,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import Guide, Step
from elench.engine.kernel.proofs.rules import Proving
from elench.engine.kernel.proofs.unification import Given
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Fact,
    Formula,
    Nested,
    leaves,
    terms_of,
)
from elench.engine.terms.term import (
    EQUAL,
    TIME,
    App,
    Substitution,
    Term,
    Var,
    substitute,
    variables,
)


class Lemmas(NamedTuple):
    """Lemmas are numbered through those that are `proved`, and then the induction `hypotheses`."""

    proved: list[Correspondence]
    hypotheses: list[Correspondence]


def held(premise: App) -> App:
    """What a premise says to have held."""
    inner = as_fact(premise.args[0]) if premise.head is SEEN else premise
    return HAPPENED.of(inner.args) if inner.head is RAISED else inner


def kept(fact: App) -> App:
    """A fact as a premise that is never resolved."""
    return fact if fact.head is HAPPENED else SEEN(fact)


class Applying(Proving):
    """A proof that may use lemmas. Its obligations are about the steps that lead up to the least violation."""

    def __init__(self, invariant: Invariant, guide: Guide, lemmas: Lemmas) -> None:
        super().__init__(invariant, guide)
        self.lemmas = lemmas

    def stated(self, part: Fact | Comparison, values: Substitution) -> App:
        """A part of a query, as a fact or a constraint. A phase that the process lacks is as the last before it."""
        if isinstance(part, Comparison):
            return as_fact(substitute(constraint_of(part), values))
        first, *others = (substitute(arg, values) for arg in part.args)
        if part.kind in ("event", "predicate"):
            occurrence = Var("occurrence") if as_fact(first).head in self.invariant.setting.counted else SOMEWHERE
            return HAPPENED(first, occurrence) if part.kind == "event" else as_fact(first)
        phase = part.phase if "mess" in part.kind else max(each for each in self.invariant.phases if each <= part.phase)
        return relation(part.kind, phase)(first, *others)

    def read(self, premise: App, wanted: App) -> App:
        """What a premise tells a lemma or a query that asks for a fact like `wanted`."""
        is_real = self.invariant.setting.truthful or wanted.head not in self.invariant.knowing
        require(is_real, "the attacker may not know all that is derivable")
        return self.invariant.lifted(held(premise), wanted.head)

    def _by_lemma(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """The place after the last premise is the conclusion's. It holds too, but what follows may come no earlier."""
        claim, matched, mark = [*chain(*self.lemmas)][step.number], dict[Term, Term](), ORDER
        used = [clause.conclusion if at == len(clause.premises) else self._premise(clause, at) for at in step.places]
        is_early, times = len(clause.premises) not in step.places, [fact.at for fact in claim.premises if fact.at]
        is_untimed = len(set(times)) == len(times) and all(each.left.type != TIME for each in claim.conditions)
        require(is_untimed, "a lemma's premises compare times")
        require(
            claim in self.lemmas.proved or (is_early and self._descends(clause, used)), "an induction does not descend"
        )
        names = self.equations.renaming(terms_of([*claim.premises, *claim.conditions, *leaves(claim.conclusion)]))
        for fact, premise in zip(claim.premises, used, strict=True):
            wanted, mark = self.stated(fact, names), mark & clause.premises.get(premise, 0)
            require(match(wanted, self.read(premise, wanted), matched), "a lemma's premise is not there")
        bindings = {key: value for key, value in matched.items() if isinstance(key, Var)}
        conditions = [self.stated(each, names) for each in claim.conditions]
        require(bindings.keys() >= set(variables(conditions)), "a lemma's condition has a variable of its own")
        self._require_constraints(conditions, bindings, clause)
        for stated in ([self.stated(each, names) for each in parts] for parts in _alternatives(claim.conclusion)):
            facts = [kept(each) for each in stated if each.head not in CONSTRAINTS and is_early]
            constraints = [each for each in stated if each.head in CONSTRAINTS - {EQUAL}]
            sides = [bundled([each.args[side] for each in stated if each.head is EQUAL]) for side in (0, 1)]
            for case, (left, right, *varied) in self.equations.variants([*sides, *facts], Given(bindings)):
                for solved in self.equations.exact.solve([(right, left)], case):
                    yield self.invariant.instance(clause.adding(varied, mark, constraints), solved.bindings)

    def _descends(self, clause: Clause, used: list[App]) -> bool:
        """Whether the facts come before the least violation. A copy has no rank, nor has knowledge under sums."""
        return not any(fact.head is SEEN or (self.sums.open and fact.head in self.invariant.knowing) for fact in used)


def _alternatives(formula: Formula) -> list[tuple[Fact | Comparison, ...]]:
    if isinstance(formula, AnyOf):
        return [each for part in formula.parts for each in _alternatives(part)]
    if isinstance(formula, AllOf):
        return [tuple(chain(*each)) for each in product(*map(_alternatives, formula.parts))]
    if isinstance(formula, Comparison) and (formula.left.type == TIME or formula.operator == "subterm"):
        return [()]
    return [(formula.fact if isinstance(formula, Nested) else formula,)]
