"""The inferences: from the model's clauses to the prover's, and resolution between the prover's."""

from __future__ import annotations

from functools import lru_cache, partial

from elench.engine.kernel.proofs.facts import SPENT, bundled, constraint_of, strictly
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.clause import Draft, Horn, Inference
from elench.engine.provers.horn.elimination import eliminated, fully_eliminated
from elench.engine.provers.horn.matching import Bindings, instantiation, renamed_apart
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, Term, Var, substitute, variables
from elench.engine.terms.unify import resolved, unify

REMEMBERED = 20_000  # pairs of a premise and a conclusion


def source_variables(clause: Clause) -> list[Var]:
    sides = [
        side for pair in (*clause.equal, *(pair for each in clause.differ for pair in each.pairs)) for side in pair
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
        self._unifiers = lru_cache(REMEMBERED)(self._unified)  # many clauses select the same fact

    def inferred(self, inference: Inference, parents: tuple[Horn, ...], source: Clause | None = None) -> list[Horn]:
        return [Horn(draft, inference, parents, source) for draft in inference(False)]

    def initial(self, clause: Clause, marks: tuple[int, ...] = (), basic: bool = False) -> list[Horn]:
        found = self.inferred(partial(self._initial, clause, marks, basic), (), clause)
        for each in found:
            each.basic = basic
        return found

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
                premises[fact] = premises.get(fact, 0) | mark
            draft = Draft(premises, conclusion, tuple(conditions), bundled([answer]) if traced else None)
            for unifier in self.variants.unifiers([(left, right)]):
                numbered = draft.bound(unifier, self.typed)
                drafts += [numbered] if basic else fully_eliminated(self.simplifier, numbered)
        return drafts

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int = 0) -> list[Horn]:
        """The resolvents of a clause, on this fact, with a solved one. The new premises are marked with `extra` too."""
        drafts = self._resolved(clause, fact, solved, extra, False)
        if not drafts:
            return []
        inference = partial(self._resolved, clause, fact, solved, extra)
        return [Horn(draft, inference, (clause, solved)) for draft in drafts]

    def _resolved(self, clause: Horn, fact: App, solved: Horn, extra: int, traced: bool) -> list[Draft]:
        drafts = []
        for bindings, left in self._unifiers(fact, renamed_apart(solved.conclusion)):
            change = instantiation(bindings, clause.mask, self.typed)
            premises: dict[App, int] = {}
            for each, mark in clause.premises.items():
                if each is not fact:
                    each = change(each)
                    premises[each] = premises.get(each, 0) | mark
                    continue
                # To send a message, or to keep it into the next phase, can be the very step that gave it.
                earlier = (mark & ~SPENT if solved.basic else strictly(mark)) | extra
                for part in solved.premises:
                    part = change(renamed_apart(part))
                    premises[part] = premises.get(part, 0) | earlier
                if left:
                    part = change(fact.head(left))
                    premises[part] = premises.get(part, 0) | mark
            conclusion = change(clause.conclusion)
            constraints = tuple(map(change, (*clause.constraints, *map(renamed_apart, solved.constraints))))
            answer = change(carried(clause, solved)) if traced else None
            drafts += self.simplifier.simplified(Draft(premises, conclusion, constraints, answer))
        return drafts

    def _unified(self, fact: App, conclusion: App) -> list[tuple[Bindings, Term | None]]:
        """Each unifier, with the rest of a sum that is still to be derived."""
        if not self.variants.uncompiled:
            bindings = unify([(conclusion, fact)])
            return [] if bindings is None else [(bindings, None)]
        found: list[tuple[Bindings, Term | None]] = []
        summed = self.sums.open and fact.head in self.simplifier.knowing
        if summed:
            found += self.sums.subtractions(fact.args[0], conclusion.args[0])
        if not (summed and (self.sums.sum_of(fact.args[0]) or self.sums.sum_of(conclusion.args[0]))):
            found += ((each, None) for each in self.variants.unifiers([(conclusion, fact)]))
        return found

    def cancelled(self, clause: Horn, fact: App) -> list[Horn]:
        """The instances in which two summands of the premise cancel."""
        if not self.sums.open or fact.head not in self.simplifier.knowing:
            return []
        return [
            each
            for found in self.sums.cancellations(fact.args[0])
            for each in self.derived(clause, clause.draft(), found)
        ]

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

    def derived(self, clause: Horn, draft: Draft, bindings: Bindings) -> list[Horn]:
        """An instance of a draft that has the clause's variables."""

        def inference(traced: bool) -> list[Draft]:
            carrying = draft._replace(answer=carried(clause) if traced else None)
            return self.simplifier.simplified(carrying.bound(bindings, self.typed))

        return self.inferred(inference, (clause,))


def _facts(term: Term) -> list[App]:
    assert isinstance(term, App)
    return [arg for arg in term.args if isinstance(arg, App)]
