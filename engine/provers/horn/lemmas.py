"""Axioms, restrictions, lemmas and induction hypotheses, applied to clauses (Blanchet, Cheval and Cortier 2022).

All four are called lemmas here. Where a clause's premises match a lemma's, the clause is split into one copy for each
alternative of the lemma's conclusion, with that alternative added.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import (
    GOAL,
    HAPPENED,
    RAISED,
    RELATIONS,
    SEEN,
    SOMEWHERE,
    SPENT,
    arguments,
    bundled,
    constraint_of,
    earlier_than,
)
from elench.engine.language.model.query import AllOf, AnyOf, Comparison, Correspondence, Fact, Formula, leaves, terms_of
from elench.engine.provers.clauses.attacker import goal_fact
from elench.engine.provers.clauses.clause import Abstraction
from elench.engine.provers.horn.constraints import Constraining
from elench.engine.provers.horn.core.clause import Draft
from elench.engine.provers.horn.core.matching import Matched, fact_image, image, match, undo
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.term import TIME, App, Kind, Term, Var, substitute, variables
from elench.engine.terms.unify import Pair, resolved


class Alternative(NamedTuple):
    facts: tuple[App, ...] = ()
    equal: tuple[Pair, ...] = ()
    constraints: tuple[App, ...] = ()


class Lemma(NamedTuple):
    """A lemma over facts. With `always`, it applies even where it neither instantiates nor deletes a clause.

    `number` is its place among those that the kernel knows. One with none only keeps a copy of its premise.
    """

    premises: tuple[App, ...]
    conditions: tuple[App, ...]
    subterms: tuple[Pair, ...]
    alternatives: tuple[Alternative, ...]
    inductive: bool = False
    always: bool = False
    number: int | None = None


class Split(NamedTuple):
    """An application of a lemma to the `used` facts of a clause, and the cases that replace that clause."""

    lemma: Lemma
    used: tuple[App, ...]
    cases: list[Draft]


def lemma_of(
    claim: Correspondence, variants: Variants, abstraction: Abstraction, phases: list[int], options: frozenset[str]
) -> Lemma | None:
    """A claim as a lemma, or None if its premises cannot be expressed. Order and injectivity may be left out."""
    parts = [*claim.premises, *claim.conditions, *leaves(claim.conclusion)]
    names = variants.renaming(terms_of(parts))
    if any(each.left.type == TIME or each.operator == "=" for each in claim.conditions):
        return None
    times = [fact.at for fact in claim.premises if fact.at]
    if len(set(times)) < len(times):
        return None
    # What is known or stored lasts into a phase that the process lacks. What is sent does not.
    if any(isinstance(each, Fact) and "mess" in each.kind and each.phase not in phases for each in parts):
        return None

    def stated(fact: Fact) -> App:
        args = tuple(substitute(arg, names) for arg in fact.args)
        if fact.kind == "event":
            assert isinstance(args[0], App)
            return HAPPENED(args[0], Var("occurrence") if args[0].head in abstraction.counted else SOMEWHERE)
        return SEEN(args[0] if fact.kind == "predicate" else goal_fact(fact.kind, args, fact.phase, phases))

    def compared(each: Comparison) -> App:
        return constraint_of(Comparison(each.operator, substitute(each.left, names), substitute(each.right, names)))

    def alternatives(formula: Formula) -> list[Alternative]:
        if isinstance(formula, AnyOf):
            return [each for part in formula.parts for each in alternatives(part)]
        if isinstance(formula, AllOf):
            combined = product(*map(alternatives, formula.parts))
            return [Alternative(*[sum(field, ()) for field in zip(*each, strict=True)]) for each in combined]
        if not isinstance(formula, Comparison):
            return [Alternative((stated(formula if isinstance(formula, Fact) else formula.fact),))]
        if formula.left.type == TIME or formula.operator == "subterm":
            return [Alternative()]
        if formula.operator == "=":
            return [Alternative(equal=((substitute(formula.left, names), substitute(formula.right, names)),))]
        return [Alternative(constraints=(compared(formula),))]

    return Lemma(
        tuple(map(stated, claim.premises)),
        tuple(compared(each) for each in claim.conditions if each.operator != "subterm"),
        tuple(
            (substitute(each.left, names), substitute(each.right, names))
            for each in claim.conditions
            if each.operator == "subterm"
        ),
        tuple(variant for each in alternatives(claim.conclusion) for variant in _variants(each, variants)),
        always="fullSat" in options,
    )


def _variants(alternative: Alternative, variants: Variants) -> Iterator[Alternative]:
    sides = [bundled([pair[side] for pair in alternative.equal]) for side in (0, 1)]
    terms = [*sides, *alternative.facts]
    for bindings, (left, right, *facts) in variants.of(terms):
        instantiated = tuple((each, resolved(each, bindings)) for each in variables(terms) if each in bindings)
        equal = (*instantiated, (left, right)) if alternative.equal else instantiated
        yield Alternative(tuple(fact for fact in facts if isinstance(fact, App)), equal, alternative.constraints)


class Lemmas:
    """Applies the lemmas that are in force to clauses."""

    def __init__(self, lemmas: list[Lemma], variants: Variants, constraining: Constraining) -> None:
        self.in_force, self.variants, self.constraining = lemmas, variants, constraining

    def split(self, draft: Draft) -> Split | None:
        """The first application that tells something new. None if there is none."""
        is_goal = draft.conclusion.head is GOAL
        held = [(as_held(fact), fact) for fact in draft.premises]
        for lemma in self.in_force:
            usable = held if is_goal or lemma.inductive else [*held, (as_held(draft.conclusion), draft.conclusion)]
            # A fact of an earlier phase gives that of a later one, but only at a later time than its own.
            for matched, used in self._matches(lemma.premises, usable, {}, (), lasting=not lemma.inductive):
                if self._applies(lemma, draft, matched, used) and not any(
                    self._holds(each, held, draft, matched) for each in lemma.alternatives
                ):
                    if (cases := self._cases(lemma, draft, matched, used)) is not None:
                        return Split(lemma, used, cases)
        return None

    def _matches(
        self,
        patterns: tuple[App, ...],
        held: list[tuple[App, App]],
        matched: Matched,
        used: tuple[App, ...],
        lasting: bool = True,
    ) -> Iterator[tuple[Matched, tuple[App, ...]]]:
        if not patterns:
            yield matched, used
            return
        size = len(matched)
        for view, fact in held:
            if (_shows if lasting else match)(patterns[0], view, matched):
                yield from self._matches(patterns[1:], held, matched, (*used, fact), lasting)
            undo(matched, size)

    def _applies(self, lemma: Lemma, draft: Draft, matched: Matched, used: tuple[App, ...]) -> bool:
        if any(
            each not in matched
            for each in variables([*lemma.conditions, *[side for pair in lemma.subterms for side in pair]])
        ):
            return False
        if not all(self._follows(each, draft, matched) for each in lemma.conditions):
            return False
        if not all(self.is_part(image(part, matched), image(whole, matched)) for part, whole in lemma.subterms):
            return False
        if not lemma.inductive:
            return True
        # A fact that a lemma has added may be no earlier than the one that it was added for.
        own = arguments(draft.conclusion.args[1]) if draft.conclusion.head is GOAL else ()
        if any(fact.head is SEEN and fact not in own for fact in used):
            return False
        return draft.conclusion.head is not GOAL or _is_earlier(draft, used)

    def is_part(self, part: Term, whole: Term) -> bool:
        if part is whole or isinstance(whole, Var):
            return part is whole
        return (
            whole.head.kind is Kind.CONSTRUCTOR
            and whole.head not in self.variants.theory.interpreted
            and any(self.is_part(part, arg) for arg in whole.args)
        )

    def _follows(self, constraint: App, draft: Draft, matched: Matched) -> bool:
        return self.constraining.entails(draft.constraints, fact_image(constraint, matched))

    def _holds(self, alternative: Alternative, held: list[tuple[App, App]], draft: Draft, matched: Matched) -> bool:
        for extended, _ in self._matches(
            alternative.facts, [each for each in held if each[0] is each[1]], dict(matched), ()
        ):
            both = dict(extended)
            if all(
                match(right, image(left, both), both) or image(left, both) is image(right, both)
                for left, right in alternative.equal
            ):
                if all(self._follows(each, draft, both) for each in alternative.constraints):
                    return True
        return False

    def _cases(self, lemma: Lemma, draft: Draft, matched: Matched, used: tuple[App, ...]) -> list[Draft] | None:
        is_goal = draft.conclusion.head is GOAL
        mark = ~SPENT if is_goal else 0
        for fact in used:
            mark &= draft.premises.get(fact, 0)
        cases = []
        for facts, equal, constraints in lemma.alternatives:
            # What holds by the time of the conclusion need not hold before it, as a premise must.
            added = {fact_image(fact, matched): mark for fact in facts if all(each in draft.premises for each in used)}
            more = tuple(fact_image(each, matched) for each in constraints)
            premises = added | {fact: its | added.get(fact, 0) for fact, its in draft.premises.items()}
            extended = Draft(premises, draft.conclusion, draft.constraints + more, draft.answer)
            for bindings in self.variants.unifiers(
                [(image(right, matched), image(left, matched)) for left, right in equal]
            ):
                case = extended.bound(bindings, self.variants.theory.typed)
                if self.constraining.solve(case.constraints) is None:
                    continue
                instantiates = any(each.mask != 1 for each in bindings)
                if not instantiates and not (
                    (is_goal or lemma.always) and (more or len(premises) > len(draft.premises))
                ):
                    return None
                cases.append(case)
        return cases


def as_held(fact: App) -> App:
    """A fact as a lemma speaks of it."""
    if fact.head is RAISED:
        return HAPPENED.of(fact.args)
    return fact if fact.head is HAPPENED or fact.head is SEEN else SEEN(fact)


def _shows(pattern: App, view: App, matched: Matched) -> bool:
    if pattern.head is not view.head:
        return False
    wanted, found = pattern.args[0], view.args[0]
    assert isinstance(wanted, App)
    if pattern.head is SEEN and isinstance(found, App) and wanted.head in RELATIONS and found.head in RELATIONS:
        (name, phase), (its_name, its_phase) = RELATIONS[wanted.head], RELATIONS[found.head]
        lasts = name == its_name and (its_phase == phase or (its_phase < phase and "mess" not in name))
        return lasts and all(match(part, other, matched) for part, other in zip(wanted.args, found.args, strict=True))
    return match(pattern, view, matched)


def _is_earlier(draft: Draft, used: tuple[App, ...]) -> bool:
    """Whether the facts come before the query's own in the multiset order, so the induction hypothesis covers them."""
    own = draft.conclusion.args[1]
    assert isinstance(own, App)
    remaining = dict(enumerate(own.args))
    others = []
    for fact in used:
        same = next((at for at, each in remaining.items() if each is fact), None)
        if same is None:
            others.append(fact)
        else:
            del remaining[same]
    before = sum(earlier_than(at) for at in remaining)
    return bool(remaining) and all(draft.premises[fact] & before for fact in others)
