"""Simplifications of one clause (Blanchet 2016, section 3.2.2).

It is not enough that each derives as much as before: none may put a premise in the place of one that held earlier.
`docs/resolution.md` gives the condition of each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from elench.engine.kernel.proofs.facts import GOAL, HAPPENED, NO_MORE, RECEIVED, SEEN, Premises, relation
from elench.engine.language.problem import Problem
from elench.engine.provers.horn.clause import Draft
from elench.engine.provers.horn.constraints import Constraining
from elench.engine.provers.horn.lemmas import Lemma, Lemmas
from elench.engine.provers.horn.matching import Change, Matched, mask_of, match
from elench.engine.provers.horn.subsumption import Subsumption
from elench.engine.provers.horn.sums import Sums
from elench.engine.provers.horn.variants import Variants
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, substitute, subterms
from elench.engine.terms.unify import Pair

MOST_SPLITS = 200  # applications of lemmas to one clause and its cases


class Simplifier:
    """Simplifies each new clause.

    `secrets` are facts that are taken to be underivable. `expendable` events are kept only while they are near.

    In the `paired` phases, the attacker's facts hold a message for each of two worlds.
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
        self.subsumption = Subsumption(variants, self.constraining, self.blocking)
        self.knowing = {relation("attacker", phase): phase for phase in phases}
        self.knowing |= {relation("attacker2", phase): phase for phase in paired}
        self._earlier = {
            head: [each for each in self.knowing if self.knowing[each] <= phase and each.arity == head.arity]
            for head, phase in self.knowing.items()
        }
        self._public: dict[Term, bool] = dict.fromkeys(filter(None, self.sums.zeros), True)
        self._pieces: dict[App, tuple[App, ...] | None] = {}
        self.expendable: frozenset[Symbol] = frozenset()

    def assume(self, secrets: list[App]) -> None:
        self.secrets = secrets
        self._pieces.clear()

    def simplified(self, draft: Draft) -> list[Draft]:
        found: list[Draft] = []
        pending, splits = [draft], 0
        while pending:
            draft = pending.pop()
            if self.variants.uncompiled:
                draft = draft.changed(cast(Change, self.variants.kept.normal))  # a fact stays a fact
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
        if term.mask:
            return False
        found = self._public.get(term)
        if found is None:
            assert isinstance(term, App)
            found = self._public[term] = is_public(term.head) and all(map(self.is_public, term.args))
        return found

    def is_bare(self, fact: App) -> bool:
        """Whether the fact only says that the attacker has a variable."""
        return fact.head in self.knowing and type(fact.args[0]) is Var and type(fact.args[-1]) is Var

    def is_data(self, term: Term) -> bool:
        """Whether the attacker can both build it and take it apart, and no equation gives it other fields."""
        if type(term) is not App or not term.head.data or term.head.private:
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
        return None

    def _is_free(self, fact: App) -> bool:
        return fact.head in self.knowing and fact.args[0] is fact.args[-1] and self.is_public(fact.args[0])

    def fields(self, fact: App) -> list[App] | None:
        """If the attacker has public data, of one shape in each world, the facts that it has each field."""
        one, other = fact.args[0], fact.args[-1]
        if fact.head in self.knowing and type(one) is App and type(other) is App and one.head is other.head:
            if self.is_data(one):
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
                found = None if None in inner else tuple(dict.fromkeys(each for part in inner for each in part or ()))
            self._pieces[fact] = found
        return self._pieces[fact]

    def _is_secret(self, pattern: App, fact: App) -> bool:
        if fact.head in self.knowing and fact.head in self._earlier.get(pattern.head, ()):
            return match(pattern, pattern.head.of(fact.args), {})
        return match(pattern, fact, {})

    def _taken_apart(self, draft: Draft) -> Draft | None:
        premises: Premises = {}
        cached, again = self._pieces, False
        for fact, mark in draft.premises.items():
            pieces = cached.get(fact) or self.pieces(fact)
            if pieces is None:
                return None
            for piece in pieces:
                premises[piece] = premises.get(piece, 0) | mark
        conclusion = draft.conclusion
        if self.variants.is_reducible(conclusion):
            return None
        if self.sums.open:
            for fact in [*premises]:
                if (plainer := self._without_summands(fact, {})) is not fact:
                    premises[plainer] = premises.pop(fact) | premises.get(plainer, 0)
                    again = True
            conclusion = self._without_summands(conclusion, premises)
        draft = Draft(premises, conclusion, draft.constraints, draft.answer)
        return self._taken_apart(draft) if again else draft

    def _without_summands(self, fact: App, earlier: Premises) -> App:
        """Less the summands that are public, or that the attacker had before."""
        summands = self.sums.summands(fact.args[0]) if fact.head in self.knowing else ()
        known = {each for each in summands if self.is_given(fact.head(each), earlier)}
        return fact.head(self.sums.without(fact.args[0], known)) if known else fact

    # What forces an instance

    def _instantiated(self, draft: Draft) -> Draft | list[Draft]:
        """The draft with its constraints solved, or the instances that replace it."""
        equal = self._forced(draft)
        if draft.constraints:
            solved = self.constraining.solve(draft.constraints)
            if solved is None:
                return []
            draft, equal = draft._replace(constraints=solved.facts), equal + solved.equal
        if equal:
            unifiers = self.variants.unifiers(equal)
            if {} not in unifiers:  # which it is only if the unifier put the equations off
                return [draft.bound(bindings, self.typed) for bindings in unifiers]
        for fact in draft.premises if self.sums.open else ():
            if fact.head in self.knowing and (summands := self.sums.summands(fact.args[0])):
                known = {each for each in summands if self.giver(fact.head(each), draft.premises)}
                if bindings := self.sums.recentred(fact.args[0], known):
                    return [draft.bound(bindings, self.typed)]
        return draft

    def _forced(self, draft: Draft) -> list[Pair]:
        """The forced equalities: one execution of an input takes one message, and one of a `new` or event has one
        past."""
        equal: list[Pair] = []
        first: dict[object, Term] = {}
        for fact in draft.premises:
            if fact.head is RECEIVED and first.setdefault(fact.args[0], fact) is not fact:
                equal.append((fact, first[fact.args[0]]))
        if draft.conclusion.head is GOAL:
            for term in subterms([*draft.premises, draft.conclusion]):
                if isinstance(term, App) and term.head.kind is Kind.FRESH and term.args:
                    if first.setdefault(key := (term.head, term.args[:-1]), term) is not term:
                        equal.append((term, first[key]))
        return equal

    # What can be left out

    def _finished(self, draft: Draft) -> Iterator[Draft]:
        conclusion = draft.conclusion
        if self.is_given(conclusion, draft.premises):
            return
        if conclusion.head in self.knowing and (fields := self.fields(conclusion)) is not None:
            for field in fields:
                piece = draft._replace(conclusion=field)
                yield from self.simplified(piece) if self.sums.sum_of(field.args[0]) else self._finished(piece)
        else:
            yield self.reduced(draft)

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
        counters = mask_of(fact.args[-1] for fact in binding if isinstance(fact.args[-1], Var)) & ~draft.conclusion.mask
        counters &= mask_of(fact for fact in events if not fact.mask & ~near)
        far = {fact for fact in events if fact.mask & ~near and not fact.mask & counters}
        return draft._replace(premises={fact: mark for fact, mark in draft.premises.items() if fact not in far})

    def _pruned(self, draft: Draft) -> Draft:
        """The draft without the premises and constraints on variables that nothing else uses."""
        knowing = self.knowing
        used = draft.conclusion.mask
        for fact in draft.premises:
            if fact.head is not RECEIVED and not self.is_bare(fact):
                used |= fact.mask
        inputs = [fact for fact in draft.premises if fact.head is RECEIVED]
        inputs += [fact for fact in draft.premises if fact.head.arity == 2 and self.is_bare(fact)]
        while linked := [fact for fact in inputs if self._is_linked(fact, used, draft)]:
            used |= mask_of(linked)
            inputs = [fact for fact in inputs if fact not in linked]
        premises = {fact: mark for fact, mark in draft.premises.items() if not fact.mask & ~used}
        constraints = tuple([fact for fact in draft.constraints if not fact.mask & ~used])
        numbers = {side for fact in constraints if fact.head is NO_MORE for side in fact.args}
        for fact in list(premises) if len(knowing) > 1 or numbers else ():
            if self.is_bare(fact):
                earlier = (head.of(fact.args) for head in self._earlier[fact.head][:-1])
                if (fact.head.arity == 1 and fact.args[0] in numbers) or any(
                    each in premises and not premises[fact] & ~premises[each] for each in earlier
                ):
                    del premises[fact]
        return Draft(premises, draft.conclusion, constraints, draft.answer)

    def _is_linked(self, fact: App, used: int, draft: Draft) -> bool:
        if fact.head is not RECEIVED:
            return bool(fact.mask & used)
        if type(fact.args[1]) is Var:  # the value of a strong secret, which another clause may come to fix
            return bool(fact.mask & (used | mask_of(draft.constraints)))
        return not fact.args[0].mask & ~used

    def _condensed(self, draft: Draft) -> Draft:
        """The draft without the premises that an instance turns into other premises, leaving the conclusion alone."""
        fixed = draft.conclusion.mask
        features = self.subsumption.features
        for fact in draft.premises:
            if fact.mask & ~fixed and not self.is_bare(fact):
                wanted = features(fact)
                for other in draft.premises:
                    if other.head is fact.head and other is not fact and not wanted & ~features(other):
                        if smaller := self._folded(draft, fact, other):
                            return self._condensed(smaller)
        return draft

    def _folded(self, draft: Draft, fact: App, onto: App) -> Draft | None:
        matched: Matched = {}
        if not match(fact, onto, matched) or draft.premises[fact] & ~draft.premises[onto]:
            return None
        if not match(draft.conclusion, draft.conclusion, matched):
            return None
        rest = {each: mark for each, mark in draft.premises.items() if each is not fact}
        facts = sorted(rest, key=lambda each: -each.size)
        if not self.subsumption.embeds(
            facts, rest, draft.constraints, rest, draft.constraints, matched, distinct=False
        ):
            return None
        kept = {matched.get(each, each) for each in rest} | {onto}
        values: dict[Var, Term] = {key: value for key, value in matched.items() if isinstance(key, Var)}
        answer = draft.answer and substitute(draft.answer, values)
        return self._pruned(
            Draft({each: rest[each] for each in rest if each in kept}, draft.conclusion, draft.constraints, answer)
        )
