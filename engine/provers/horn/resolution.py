"""The inferences: from the model's clauses to the prover's, and resolution between the prover's."""

from __future__ import annotations

from functools import lru_cache

from elench.engine.kernel.proofs.facts import RECEIVED, SPENT, Premises, add_premise, bundled, constraint_of, strictly
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.core.clause import Derived, Draft, Horn, Initial, Resolved
from elench.engine.provers.horn.core.substitution import Instantiation, fact_apart, renamed_apart
from elench.engine.provers.horn.core.unification import unifier
from elench.engine.provers.horn.elimination import eliminated, fully_eliminated
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, Substitution, Term, Var, substitute, variables
from elench.engine.terms.unify import resolved

REMEMBERED = 20_000  # pairs of a premise and a conclusion


def source_variables(clause: Clause) -> list[Var]:
    sides = [
        side for pair in (*clause.equal, *[pair for each in clause.differ for pair in each.pairs]) for side in pair
    ]
    sides += [side for each in clause.arithmetic for side in (each.left, each.right)]
    return variables([*clause.premises, clause.conclusion, *sides])


def carried(*clauses: Horn) -> App:
    """The answer literal of an inference. The variables of each clause after the first are renamed apart."""
    own = [bundled([*variables(clause.terms())]) for clause in clauses]
    return bundled([own[0], *map(renamed_apart, own[1:])])


class Resolution:
    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier, self.variants, self.sums = simplifier, simplifier.variants, simplifier.sums
        self.typed = simplifier.typed
        self._modulo = lru_cache(REMEMBERED)(self._unified)  # many clauses select the same fact

    def initial(self, clause: Clause, marks: tuple[int, ...] = (), basic: bool = False) -> list[Horn]:
        found = [Horn(each, Initial(marks, basic), (), clause) for each in self._initial(clause, marks, basic, False)]
        for each in found:
            each.basic = basic
        return found

    def retraced(self, clause: Horn) -> list[Draft]:
        """The clause's inference, made again with an answer literal: the variables of each parent, or of its source."""
        inference = clause.inference
        if isinstance(inference, Resolved):
            return self._resolved(clause.parents[0], inference.fact, clause.parents[1], inference.extra, True)
        if isinstance(inference, Derived):
            return self._derived(inference.draft.with_answer(carried(*clause.parents)), inference.bindings)
        return (
            self._initial(clause.source, inference.marks, inference.basic, True) if inference and clause.source else []
        )

    def _initial(self, clause: Clause, marks: tuple[int, ...], basic: bool, traced: bool) -> list[Draft]:
        own = source_variables(clause)
        names = self.variants.renaming(own)
        constraints = [*map(self.simplifier.constraining.differ_fact, clause.differ)]
        constraints += [constraint_of(each) for each in clause.arithmetic if each.operator != "subterm"]
        sides = [bundled([pair[side] for pair in clause.equal]) for side in (0, 1)]
        whole = substitute(bundled([*sides, clause.conclusion, *clause.premises]), names)
        aside = substitute(bundled([bundled([*own]), *constraints]), names)
        drafts: list[Draft] = []
        for bindings, (variant,) in self.variants.of([self.variants.kept.normal(whole)]):
            (left, right, conclusion, *facts), (answer, *conditions) = (
                _facts(variant),
                _facts(resolved(aside, bindings)),
            )
            premises: dict[App, int] = {}
            for fact, mark in zip(facts, marks or [0] * len(facts), strict=True):
                add_premise(premises, fact, mark)
            draft = Draft(premises, conclusion, tuple(conditions), bundled([answer]) if traced else None)
            for solution in self.variants.unifiers([(left, right)]):
                numbered = draft.bound(solution, self.typed)
                drafts += [numbered] if basic else fully_eliminated(self.simplifier, numbered)
        return drafts

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int = 0) -> list[Horn]:
        """The resolvents of a clause, on this fact, with a solved one. The new premises are marked with `extra` too."""
        drafts = self._resolved(clause, fact, solved, extra, False)
        if not drafts:
            return []
        inference = Resolved(fact, extra)
        return [Horn(draft, inference, (clause, solved)) for draft in drafts]

    def _resolved(self, clause: Horn, fact: App, solved: Horn, extra: int, traced: bool) -> list[Draft]:
        drafts: list[Draft] = []
        for bindings, left in self._unifiers(fact, self._generator(fact, solved)):
            if self.simplifier.comparing and self._is_excluded(fact, solved, bindings):
                continue
            change = Instantiation(bindings, clause.mask(), self.typed)
            premises: Premises = {}
            for each, mark in clause.premises.items():
                if each is not fact:
                    add_premise(premises, change.fact(each), mark)
                    continue
                # To send a message, or to keep it into the next phase, can be the very step that gave it.
                earlier = (mark & ~SPENT if solved.basic else strictly(mark)) | extra
                for part in solved.premises:
                    add_premise(premises, change.fact(fact_apart(part)), earlier)
                if left is not None:
                    add_premise(premises, change.fact(left), mark)
            conclusion = change.fact(clause.conclusion)
            constraints = [change.fact(each) for each in clause.constraints]
            constraints += [change.fact(fact_apart(each)) for each in solved.constraints]
            answer = change.term(carried(clause, solved)) if traced else None
            drafts += self.simplifier.simplified(Draft(premises, conclusion, tuple(constraints), answer))
        return drafts

    def _generator(self, fact: App, solved: Horn) -> App:
        """The conclusion. For a premise that is resolved in the second world, less its known variables there."""
        conclusion, simplifier = solved.conclusion, self.simplifier
        choice = self.sums.chosen(fact) if simplifier.comparing and fact.head in simplifier.knowing else None
        if choice is None or not choice.side:
            return conclusion
        unknowns = [each for each in self.sums.summands(conclusion.args[1]) if isinstance(each, Var)]
        known = [*filter(None, [simplifier.holder(conclusion.head, 1, each, solved.premises) for each in unknowns])]
        return self.sums.without(conclusion, 1, known) if known else conclusion

    def _is_excluded(self, fact: App, solved: Horn, bindings: Substitution) -> bool:
        """Whether the premise's chosen summand is taken from the value of a strong secret, which cannot hold it."""
        choice = self.sums.chosen(fact) if fact.head in self.simplifier.knowing else None
        return choice is not None and any(
            each.head is RECEIVED
            and self.simplifier.excludes(each.args[0], choice.atom)
            and isinstance(value := renamed_apart(each.args[1]), Var)
            and choice.atom in self.sums.summands(bindings.get(value, value))
            for each in solved.premises
        )

    def _unifiers(self, fact: App, conclusion: App) -> list[tuple[Substitution, App | None]]:
        """Each unifier, with the rest of a sum that is still to be derived."""
        if self.variants.uncompiled:
            return self._modulo(fact, fact_apart(conclusion))
        bindings = unifier([(fact_apart(conclusion), fact)])
        return [] if bindings is None else [(bindings, None)]

    def _unified(self, fact: App, conclusion: App) -> list[tuple[Substitution, App | None]]:
        found: list[tuple[Substitution, App | None]] = []
        summed = self.sums.open and fact.head in self.simplifier.knowing
        if summed:
            conclusion = fact.head.of(conclusion.args)  # a comparison draws on the last phase
            is_apart = len(fact.args) == 2 and not self.sums.is_summed(fact, conclusion)
            found += [] if is_apart else self.sums.subtractions(fact, conclusion)
        if not (summed and self.sums.is_summed(fact, conclusion)):
            found += [(each, None) for each in self.variants.unifiers([(conclusion, fact)])]
        return found

    def cancelled(self, clause: Horn, fact: App) -> list[Horn]:
        """The instances in which two summands of the premise cancel."""
        if not self.sums.open or fact.head not in self.simplifier.knowing:
            return []
        return [each for found in self.sums.cancellations(fact) for each in self.derived(clause, clause.draft(), found)]

    def eliminated(self, clause: Horn) -> list[Horn] | None:
        """What replaces a clause that has a known variable in a sum. None if it stays."""
        draft = eliminated(self.simplifier, clause.draft()) if self.sums.open else None
        return self.derived(clause, draft, {}) if draft else None

    def isolated(self, clause: Horn) -> list[Horn]:
        """For a solved clause, those that conclude one summand of its conclusion."""
        knows = clause.conclusion.head
        found = []
        for summand, rest in (
            self.sums.isolations(clause.conclusion.args[0]) if knows in self.simplifier.knowing else ()
        ):
            found += self.derived(
                clause, Draft({knows(rest): 0} | clause.premises, knows(summand), clause.constraints), {}
            )
        return found

    def derived(self, clause: Horn, draft: Draft, bindings: Substitution, other: Horn | None = None) -> list[Horn]:
        """An instance of a draft that has the clause's variables, and those of the `other` renamed apart."""
        parents = (clause,) if other is None else (clause, other)
        return [Horn(each, Derived(draft, bindings), parents) for each in self._derived(draft, bindings)]

    def _derived(self, draft: Draft, bindings: Substitution) -> list[Draft]:
        return self.simplifier.simplified(draft.bound(bindings, self.typed))


def _facts(term: Term) -> list[App]:
    assert isinstance(term, App)
    return [arg for arg in term.args if isinstance(arg, App)]
