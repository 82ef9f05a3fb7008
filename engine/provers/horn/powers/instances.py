"""Matching and subsumption in a prime group. They may miss an instance, and the kernel checks each that they find."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from elench.engine.kernel.proofs.facts import RECEIVED, Clause, arguments, as_fact
from elench.engine.kernel.proofs.relations import Relations
from elench.engine.terms.term import App, Substitution, Term, Undecided, Var, substitute, variables
from elench.engine.terms.unify import Pair

MOST_TRIES = 300  # at a premise or at an atom, in one test of subsumption


class Instances:
    def __init__(self, relations: Relations) -> None:
        assert relations.group
        self.relations, self.group, self.theory = relations, relations.group, relations.equations.sums

    def matches(
        self, pairs: Sequence[Pair], values: Substitution, tries: Iterator[int] | None = None
    ) -> Iterator[Substitution]:
        """The values under which each pattern has its term as normal form. The group's terms are matched last."""
        pending, powers, values = list(pairs), list[Pair](), dict(values)
        while pending:
            pattern, term = pending.pop()
            if isinstance(pattern, Var):
                if values.setdefault(pattern, term) is not term or not self.theory.admits(pattern, term):
                    return
            elif self.group.heads(pattern):
                powers.append((pattern, term))
            elif isinstance(term, App) and term.head is pattern.head and len(term.args) == len(pattern.args):
                pending += zip(pattern.args, term.args, strict=True)
            else:
                return
        unsettled = [pair for pair in powers if not values.keys() >= set(variables(pair[:1]))]
        if all(self.instance(pair[0], values) is pair[1] for pair in powers if pair not in unsettled):
            yield from self._guessed(unsettled, values, tries or count()) if unsettled else [values]

    def instance(self, term: Term, values: Substitution) -> Term:
        return self.theory.normal(substitute(term, values))

    def _guessed(self, powers: list[Pair], values: Substitution, tries: Iterator[int]) -> Iterator[Substitution]:
        if next(tries) > MOST_TRIES:
            return
        pattern, term = powers[0]
        parts = [each for each in self.parts(pattern) if not values.keys() >= set(variables([each]))]
        if atom := next((each for each in parts if isinstance(each, App)), None):
            for part in self.parts(term):
                yield from self.matches([*powers, (atom, part)], values, tries)
        elif len(parts) > 1:
            for part in self.parts(term):
                yield from self.matches([*powers, (parts[0], part)], values, tries)
        else:
            with suppress(Undecided):
                for extended in self.theory.match(pattern, term, values):
                    yield from self.matches(powers[1:], extended, tries)

    def parts(self, term: Term) -> list[Term]:
        """Its bases and atoms."""
        if not self.group.heads(term):
            return [term]
        return [*dict.fromkeys(part for arg in arguments(term) for part in self.parts(arg))]

    def embeddings(self, general: Clause, clause: Clause) -> Iterator[tuple[Substitution, list[int]]]:
        """Values under which the general clause has the other's conclusion, and the place there of each premise."""
        wanted, facts = sorted(general.premises, key=lambda fact: -fact.size), list(clause.premises)

        tries = count()

        def placed(done: int, values: Substitution) -> Iterator[tuple[Substitution, dict[App, int]]]:
            if done == len(wanted):
                yield values, {}
                return
            for at, fact in enumerate(facts) if next(tries) < MOST_TRIES else ():
                for extended in self.matches(
                    [(wanted[done], self.relations.lifted(fact, wanted[done].head))], values, tries
                ):
                    yield from ((found, {wanted[done]: at, **rest}) for found, rest in placed(done + 1, extended))

        for start in self.matches([(general.conclusion, clause.conclusion)], {}):
            for values, places in placed(0, start):
                if values.keys() >= set(variables(general.constraints)) and self._follow(general, values, clause):
                    yield values, [places[each] for each in general.premises]

    def _follow(self, general: Clause, values: Substitution, clause: Clause) -> bool:
        wanted = (as_fact(self.instance(each, values)) for each in general.constraints)
        return all(self.relations.constraints.entails(clause.constraints, each) for each in wanted)

    def subsumes(self, general: Clause, clause: Clause) -> bool:
        return any(self.embeddings(general, clause))

    def reduced(self, clause: Clause) -> Clause:
        """The clause less the premises and constraints that say nothing of the rest, or that others repeat."""
        idle = [each for each in clause.premises if each.head is RECEIVED or self._is_bare(each)]
        used = set(variables([clause.conclusion, *(each for each in clause.premises if each not in idle)]))
        records = [each for each in idle if each.head is RECEIVED and used.issuperset(variables(each.args[:1]))]
        used.update(variables(records))
        kept = [each for each in clause.premises if each not in idle or used.issuperset(variables([each]))]
        constraints = tuple(each for each in clause.constraints if used.issuperset(variables([each])))
        for fact in kept[::-1]:
            fewer = Clause(
                dict.fromkeys([each for each in kept if each is not fact], 0), clause.conclusion, constraints
            )
            own = set(variables([fact])).difference(variables([clause.conclusion]))
            if own and self.subsumes(fewer.adding([fact]), fewer):
                kept.remove(fact)
        return self.relations.instance(Clause(dict.fromkeys(kept, 0), clause.conclusion, constraints), {})

    def _is_bare(self, fact: App) -> bool:
        return fact.head in self.relations.knowing and isinstance(fact.args[0], Var)
