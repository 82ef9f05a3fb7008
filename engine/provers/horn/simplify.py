"""Simplifications of one clause (Blanchet 2016, section 3.2.2).

It is not enough that each derives as much as before: none may put a premise in the place of one that held earlier.
`docs/resolution.md` gives the condition of each.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from elench.engine.kernel.proofs.facts import GOAL, HAPPENED, NO_MORE, RECEIVED, SEEN, Premises, add_premise, relation
from elench.engine.language.problem import Problem
from elench.engine.provers.horn.constraints import Constraining
from elench.engine.provers.horn.core.clause import Draft
from elench.engine.provers.horn.core.matching import is_instance
from elench.engine.provers.horn.core.substitution import mask_of, namesakes
from elench.engine.provers.horn.core.subsumption import Subsumption
from elench.engine.provers.horn.lemmas import Lemma, Lemmas
from elench.engine.provers.horn.modulo import ModuloSubsumption
from elench.engine.provers.horn.sums import Sums
from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.term import ZERO, App, Substitution, Symbol, Term, Var, substitute
from elench.engine.terms.unify import Pair

MOST_SPLITS: Final = 200  # applications of lemmas to one clause and its cases


class Simplifier:
    """Simplifies each new clause.

    `secrets` are facts that are taken to be underivable. `expendable` events are kept only while they are near.

    In the `paired` phases, the attacker's facts hold a message for each of two worlds. Under a sum, one that may break
    their match is a fact of `comparing`, which comes after them all.
    """

    def __init__(
        self,
        problem: Problem,
        variants: Variants,
        phases: list[int],
        lemmas: list[Lemma],
        secrets: list[App],
        paired: Sequence[int] = (),
    ) -> None:
        self.typed = problem.model.typed
        self.variants, self.secrets = variants, secrets
        self.constraining = Constraining(problem.theory)
        self.sums = Sums(variants)
        self.lemmas = Lemmas(lemmas, variants, self.constraining)
        self.blocking = frozenset([HAPPENED, RECEIVED, SEEN, *problem.model.blocking_predicates])
        entails = self.constraining.entails
        self.subsumption = (
            ModuloSubsumption(entails, self.blocking, variants)
            if variants.uncompiled
            else Subsumption(entails, self.blocking)
        )
        self.knowing = {relation("attacker", phase): phase for phase in phases}
        self.knowing |= {relation("attacker2", phase): phase for phase in paired}
        self._earlier = {
            head: [each for each in self.knowing if self.knowing[each] <= phase and each.arity == head.arity]
            for head, phase in self.knowing.items()
        }
        self._public: dict[Term, bool] = dict.fromkeys(filter(None, self.sums.zeros), True)
        self._pieces: dict[App, tuple[App, ...] | None] = {}
        self.expendable: frozenset[Symbol] = frozenset()
        self.comparing: Symbol | None = None
        if paired and self.sums.open:
            self.comparing = relation("attacker2", (phases or paired)[-1] + 2)
            self.knowing[self.comparing] = (phases or paired)[-1] + 2
            self._earlier[self.comparing] = [each for each in self.knowing if each.arity == 2]

    def assume(self, secrets: list[App]) -> None:
        self.secrets = secrets
        self._pieces.clear()

    def simplified(self, draft: Draft) -> list[Draft]:
        found: list[Draft] = []
        pending, splits = [draft], 0
        while pending:
            draft = pending.pop()
            if self.variants.uncompiled:
                draft = draft.changed(self.variants.kept.normal)
            tidy = self._taken_apart(draft)
            if tidy is None:
                continue
            cases = self._instantiated(tidy)
            if isinstance(cases, list):
                pending += reversed(cases)
            elif self.lemmas.in_force and splits < MOST_SPLITS and (split := self.lemmas.split(cases)) is not None:
                splits += 1
                pending += reversed(split.cases)
            else:
                found += self._finished(cases)
        return found

    # Messages that the attacker has anyway

    def is_public(self, term: Term) -> bool:
        if not term.ground:
            return False
        found = self._public.get(term)
        if found is None:
            assert isinstance(term, App)
            found = self._public[term] = is_public(term.head) and all(self.is_public(arg) for arg in term.args)
        return found

    def is_bare(self, fact: App) -> bool:
        """Whether the fact only says that the attacker has a variable."""
        return fact.depth == 1 and fact.head in self.knowing

    def is_data(self, term: Term) -> bool:
        """Whether the attacker can both build it and take it apart, and no equation gives it other fields."""
        if not isinstance(term, App) or not term.head.data or term.head.private:
            return False
        return term.head not in self.variants.compiled and term.head not in self.variants.kept.sums

    def is_given(self, fact: App, premises: Premises) -> bool:
        """Whether the fact is public, or is a premise."""
        return self._is_free(fact) or self.giver(fact, premises) is not None

    def giver(self, fact: App, premises: Premises) -> App | None:
        """The premise that states the fact, in its own phase or, if the attacker has it, an earlier one."""
        for head in self._earlier.get(fact.head) or (fact.head,):
            if (premise := head.of(fact.args)) in premises:
                return premise
        if self.comparing and fact.head in self.knowing and len(fact.args) == 2 and fact.args[0] is fact.args[1]:
            known = [head(fact.args[0]) for head in self.knowing if head.arity == 1]  # before a weak secret is guessed
            return next((each for each in known if each in premises), None)
        return None

    def holder(self, head: Symbol, side: int, message: Term, premises: Premises) -> App | None:
        """The premise by which the attacker has the message in one world, in the phase of `head` or before."""
        if head.arity == 1:
            return self.giver(head(message), premises)
        for fact in premises:
            if fact.args[-side] is message and fact.head in self.knowing and fact.head is not self.comparing:
                if self.knowing[fact.head] <= self.knowing[head]:
                    return fact
        return None

    def recentring(self, fact: App, premises: Premises) -> tuple[Term, Substitution] | None:
        """A sum in the fact, and the change of a variable that the attacker is not known to have that makes it one."""
        for message in fact.args if fact.head in self.knowing else ():
            if summands := self.sums.summands(message):
                sides = range(len(fact.args))
                known = {each for each in summands if any(self.holder(fact.head, at, each, premises) for at in sides)}
                if bindings := self.sums.recentred(message, known.union(fact.args)):
                    return message, bindings
        return None

    def _is_free(self, fact: App) -> bool:
        return fact.head in self.knowing and fact.args[0] is fact.args[-1] and self.is_public(fact.args[0])

    def fields(self, fact: App) -> list[App] | None:
        """If the attacker has public data, of one shape in each world, the facts that it has each field."""
        one, other = fact.args[0], fact.args[-1]
        if fact.head in self.knowing and isinstance(one, App) and isinstance(other, App) and one.head is other.head:
            if self.is_data(one) and fact.head is not self.comparing:
                return [fact.head.of(pair[: fact.head.arity]) for pair in zip(one.args, other.args, strict=True)]
        return None

    def pieces(self, fact: App) -> tuple[App, ...] | None:
        """The fact with its data taken apart, less the public pieces. None if it is taken to be underivable."""
        if fact not in self._pieces:
            found: tuple[App, ...] | None = (fact,)
            if self.variants.is_reducible(fact) or any(self._is_secret(each, fact) for each in self.secrets):
                found = None
            elif self._is_free(fact):
                found = ()
            elif fact.head in self.knowing and (fields := self.fields(fact)) is not None:
                inner = [*map(self.pieces, fields)]
                found = None if None in inner else tuple(dict.fromkeys([each for part in inner for each in part or ()]))
            self._pieces[fact] = found
        return self._pieces[fact]

    def excludes(self, place: Term, value: Term) -> bool:
        """Whether what is taken at that place never has this value, or this summand."""
        return False

    def _is_secret(self, pattern: App, fact: App) -> bool:
        if fact.head in self.knowing and fact.head in self._earlier.get(pattern.head, ()):
            return is_instance(pattern.head.of(fact.args), pattern)
        return is_instance(fact, pattern)

    def _taken_apart(self, draft: Draft) -> Draft | None:
        premises: Premises = {}
        cached, again = self._pieces, False
        for fact, mark in draft.premises.items():
            pieces = cached.get(fact)
            if pieces is None:
                pieces = self.pieces(fact)
            if pieces is None:
                return None
            for piece in pieces:
                add_premise(premises, piece, mark)
        conclusion = draft.conclusion
        if self.variants.is_reducible(conclusion):
            return None
        if self.sums.open:
            for fact in [*premises]:
                if fact.head.arity == 1 and (plainer := self._without_summands(fact, {})) is not fact:
                    premises[plainer] = premises.pop(fact) | premises.get(plainer, 0)
                    again = True
            conclusion = self._without_summands(conclusion, premises)
            if draft.constraints and conclusion.head in self.knowing and conclusion.head.arity == 1:
                numbers = {side for fact in draft.constraints if fact.head is NO_MORE for side in fact.args}
                summands = self.sums.summands(conclusion.args[0])
                if known := [conclusion.head(each) for each in summands if isinstance(each, Var) and each in numbers]:
                    conclusion = self.sums.without(conclusion, 0, known)
        draft = Draft(premises, conclusion, draft.constraints, draft.answer)
        return self._taken_apart(draft) if again else draft

    def _without_summands(self, fact: App, earlier: Premises) -> App:
        """Less the summands that are public, or that the attacker had before."""
        if fact.head not in self.knowing or (self.typed and fact.args[0].type != fact.args[-1].type):
            return fact
        known: list[App] = []
        for each in self.sums.summands(fact.args[0]):
            if self.is_public(each):
                known.append(fact.head.of((each,) * fact.head.arity))
            elif holder := self.holder(fact.head, 0, each, earlier):
                known.append(holder)
        return self.sums.without(fact, 0, known) if known else fact

    # What forces an instance

    def _instantiated(self, draft: Draft) -> Draft | list[Draft]:
        """The draft with its constraints solved, or the instances that replace it."""
        equal = self._forced(draft)
        if draft.constraints:
            solved = self.constraining.solve(draft.constraints)
            if solved is None:
                return []
            draft, equal = draft.with_constraints(solved.facts), equal + solved.equal
        if equal:
            unifiers = self.variants.unifiers(equal)
            if {} not in unifiers:  # which it is only if the unifier put the equations off
                return [draft.bound(bindings, self.typed) for bindings in unifiers]
        for fact in draft.premises if self.sums.open else ():
            if change := self.recentring(fact, draft.premises):
                return [draft.bound(change[1], self.typed)]
        return draft

    def _forced(self, draft: Draft) -> list[Pair]:
        """The equalities that hold in every run."""
        return repeated(draft.premises, draft.conclusion, True)

    # What can be left out

    def _finished(self, draft: Draft) -> list[Draft]:
        conclusion = draft.conclusion
        if self.is_given(conclusion, draft.premises):
            return []
        if draft.constraints and self.is_bare(conclusion) and conclusion.args[0] is conclusion.args[-1]:
            if self.constraining.entails(draft.constraints, NO_MORE(ZERO(), conclusion.args[0])):
                return []  # the attacker has every number
        if conclusion.head in self.knowing and (fields := self.fields(conclusion)) is not None:
            found: list[Draft] = []
            for field in fields:
                piece = draft.with_conclusion(field)
                found += self.simplified(piece) if any(map(self.sums.sum_of, field.args)) else self._finished(piece)
            return found
        return [self.reduced(draft)]

    def reduced(self, draft: Draft) -> Draft:
        """A draft that subsumes this one, with fewer premises or constraints."""
        return self._condensed(self._pruned(self._forgotten(draft)))

    def _forgotten(self, draft: Draft) -> Draft:
        """The draft without the distant expendable events. One is near if the rest of the clause has all of its
        variables, or if it shares a counter, which is a variable that only such events and the premises have, with one
        that is."""
        if not self.expendable or draft.conclusion.head is GOAL:
            return draft
        events = [fact for fact in draft.premises if fact.head is HAPPENED]
        events = [fact for fact in events if isinstance(fact.args[0], App) and fact.args[0].head in self.expendable]
        binding = [fact for fact in draft.premises if fact.head not in self.blocking and not self.is_bare(fact)]
        near = draft.conclusion.mask | mask_of(binding)
        counters = (
            mask_of([fact.args[-1] for fact in binding if isinstance(fact.args[-1], Var)]) & ~draft.conclusion.mask
        )
        counters &= mask_of([fact for fact in events if not fact.mask & ~near])
        far = {fact for fact in events if fact.mask & ~near and not fact.mask & counters}
        return draft.with_premises({fact: mark for fact, mark in draft.premises.items() if fact not in far})

    def _pruned(self, draft: Draft) -> Draft:
        """The draft without the premises and constraints on variables that nothing else uses."""
        knowing, inputs = self.knowing, list[App]()
        used = draft.conclusion.mask
        for fact in draft.premises:
            is_bare = self.is_bare(fact)
            if fact.head is RECEIVED or (is_bare and len(fact.args) == 2):
                inputs.append(fact)
            elif not is_bare:
                used |= fact.mask
        while linked := [fact for fact in inputs if self._is_linked(fact, used, draft)]:
            used |= mask_of(linked)
            inputs = [fact for fact in inputs if fact not in linked]
        premises = draft.premises.copy()
        for fact in draft.premises:
            if (fact.depth == 1 or fact.head is RECEIVED) and fact.mask | used != used:
                del premises[fact]
        constraints = tuple([fact for fact in draft.constraints if fact.mask | used == used])
        numbers = {side for fact in constraints if fact.head is NO_MORE for side in fact.args}
        for fact in list(premises) if len(knowing) > 1 or numbers else ():
            if self.is_bare(fact):
                earlier = [head.of(fact.args) for head in self._earlier[fact.head][:-1]]
                if (fact.head.arity == 1 and fact.args[0] in numbers) or any(
                    each in premises and not premises[fact] & ~premises[each] for each in earlier
                ):
                    del premises[fact]
        return Draft(premises, draft.conclusion, constraints, draft.answer)

    def _is_linked(self, fact: App, used: int, draft: Draft) -> bool:
        if fact.head is not RECEIVED:
            return bool(fact.mask & used)
        if isinstance(fact.args[1], Var):  # the value of a strong secret, which another clause may come to fix
            return bool(fact.mask & (used | mask_of(draft.constraints)))
        return not fact.args[0].mask & ~used

    def _condensed(self, draft: Draft) -> Draft:
        """The draft without the premises that an instance turns into other premises, leaving the conclusion alone."""
        fixed = draft.conclusion.mask
        movable = [fact for fact in draft.premises if not self.is_bare(fact) and fact.mask | fixed != fixed]
        matched = self.subsumption.folding(draft, movable) if movable and len(draft.premises) > 1 else None
        if matched is None:
            return draft
        kept = {matched.get(each, each) for each in draft.premises}
        values: dict[Var, Term] = {key: value for key, value in matched.items() if isinstance(key, Var)}
        answer = None if draft.answer is None else substitute(draft.answer, values)
        premises = {each: mark for each, mark in draft.premises.items() if each in kept}
        return self._condensed(self._pruned(Draft(premises, draft.conclusion, draft.constraints, answer)))


def repeated(premises: Premises, conclusion: App, is_single: bool) -> list[Pair]:
    """Two records of one input, and in a query's clause about a single world, two names of one execution."""
    equal: list[Pair] = []
    first: dict[Term, App] = {}
    for fact in premises:
        if fact.head is RECEIVED and (earlier := first.setdefault(fact.args[0], fact)) is not fact:
            equal.append((fact, earlier))
    return equal + namesakes([*premises, conclusion]) if is_single and conclusion.head is GOAL else equal
