"""The rule for *lemmas*: axioms, restrictions, proved lemmas and induction hypotheses (Blanchet, Cheval and Cortier 2022).

Where a lemma's premises are among an obligation's, so is one alternative of its conclusion. Order, injectivity and
nesting are left out of that conclusion, which then says less.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, product

from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    GOAL,
    HAPPENED,
    ORDER,
    RAISED,
    SEEN,
    SOMEWHERE,
    Clause,
    arguments,
    constraint_of,
    earlier_than,
    match,
    relation,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.rules import Guide, Proving, Step, require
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
from elench.engine.terms.term import EQUAL, TIME, App, Substitution, Term, Var, substitute


def held(premise: App) -> App:
    """What a premise says to have held."""
    inner = premise.args[0] if premise.head is SEEN else premise
    assert isinstance(inner, App)
    return HAPPENED.of(inner.args) if inner.head is RAISED else inner


class Applying(Proving):
    """A proof that may use lemmas. The first `proved` of them hold, and the others are induction hypotheses."""

    def __init__(self, invariant: Invariant, guide: Guide, lemmas: Sequence[Correspondence], proved: int) -> None:
        super().__init__(invariant, guide)
        self.lemmas, self.proved = lemmas, proved

    def stated(self, part: Fact | Comparison, values: Substitution) -> App:
        """A part of a query, as a fact or a constraint. A phase that the process lacks is as the last before it."""
        if isinstance(part, Comparison):
            return constraint_of(
                Comparison(part.operator, substitute(part.left, values), substitute(part.right, values))
            )
        first, *others = (substitute(arg, values) for arg in part.args)
        if part.kind in ("event", "predicate"):
            assert isinstance(first, App)
            occurrence = Var("occurrence") if first.head in self.invariant.setting.counted else SOMEWHERE
            return HAPPENED(first, occurrence) if part.kind == "event" else first
        phase = part.phase if part.kind == "mess" else max(each for each in self.invariant.phases if each <= part.phase)
        return relation(part.kind, phase)(first, *others)

    def read(self, premise: App, wanted: App) -> App:
        """What a premise tells a lemma or a query that asks for a fact like `wanted`."""
        require(
            self.invariant.setting.truthful or wanted.head not in self.invariant.knowing,
            "the attacker may not know all that is derivable",
        )
        return self.invariant.lifted(held(premise), wanted.head)

    def _by_lemma(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """The place after the last premise is the conclusion's. It holds too, but what follows may come no earlier."""
        require(step.number >= 0, "there is no such lemma")
        claim, matched, mark = self.lemmas[step.number], dict[Term, Term](), ORDER
        used = [clause.conclusion if at == len(clause.premises) else self._premise(clause, at) for at in step.places]
        has_conclusion, times = len(clause.premises) in step.places, [fact.at for fact in claim.premises if fact.at]
        require(
            len(set(times)) == len(times) and all(each.left.type != TIME for each in claim.conditions),
            "a lemma's premises compare times",
        )
        names = self.equations.renaming(terms_of([*claim.premises, *claim.conditions, *leaves(claim.conclusion)]))
        for fact, premise in zip(claim.premises, used, strict=True):
            wanted, mark = self.stated(fact, names), mark & clause.premises.get(premise, 0)
            require(match(wanted, self.read(premise, wanted), matched), "a lemma's premise is not there")
        bindings = {key: value for key, value in matched.items() if isinstance(key, Var)}
        for condition in (substitute(self.stated(each, names), bindings) for each in claim.conditions):
            require(
                not condition.mask & 1 and self.invariant.constraints.entails(clause.constraints, condition),
                "a lemma's condition does not follow",
            )
        require(
            step.number < self.proved or (not has_conclusion and self._is_earlier(clause, used)),
            "an induction does not descend",
        )
        for parts in _alternatives(claim.conclusion):
            stated = [self.stated(each, names) for each in parts]
            facts = [
                each if each.head is HAPPENED else SEEN(each)
                for each in stated
                if each.head not in CONSTRAINTS and not has_conclusion
            ]
            constraints = tuple(each for each in stated if each.head in CONSTRAINTS and each.head is not EQUAL)
            equalities = [each for each in stated if each.head is EQUAL]
            for case, varied in self.equations.variants([*equalities, *facts], Given(bindings)):
                premises = dict(clause.premises)
                for each in varied[len(equalities) :]:
                    premises[each] = premises.get(each, 0) | mark  # type: ignore[index,call-overload]
                for solved in self.equations.exact.solve(
                    [arguments(each)[::-1] for each in varied[: len(equalities)]], case
                ):  # type: ignore[misc]
                    yield self.invariant.instance(
                        Clause(premises, clause.conclusion, clause.constraints + constraints), solved.bindings
                    )

    def _is_earlier(self, clause: Clause, used: list[App]) -> bool:
        """Whether the facts come before the least violation: they are derivable, and below a query's own as a multiset."""
        own = list(arguments(clause.conclusion.args[1])) if clause.conclusion.head is GOAL else []
        remaining, others = dict(enumerate(own)), []
        for fact in used:
            if held(fact).head in self.invariant.knowing and (
                self.sums.open or (fact.head is SEEN and fact not in own)
            ):
                return False  # it has no rank to go by
            if (same := next((at for at, each in remaining.items() if each is fact), None)) is None:
                others.append(fact)
            remaining.pop(same, None)  # type: ignore[arg-type]
        before = sum(map(earlier_than, remaining))
        return self.is_invariant or (bool(remaining) and all(clause.premises[fact] & before for fact in others))

    is_invariant = True  # its obligations are about steps that lead up to the least violation, and not about that one


def _alternatives(formula: Formula) -> list[tuple[Fact | Comparison, ...]]:
    if isinstance(formula, AnyOf):
        return [each for part in formula.parts for each in _alternatives(part)]
    if isinstance(formula, AllOf):
        return [tuple(chain(*each)) for each in product(*map(_alternatives, formula.parts))]
    if isinstance(formula, Comparison) and (formula.left.type == TIME or formula.operator == "subterm"):
        return [()]
    return [(formula.fact if isinstance(formula, Nested) else formula,)]
