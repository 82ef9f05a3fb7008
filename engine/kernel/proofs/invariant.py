"""An invariant: *solved* clauses, which are claimed to derive every fact of every run.

Call *derivable* the facts that follow from them, from the attacker's constructors, and by combining sums. Each has a
*rank*, the height of its least derivation. This module says what the last step of that derivation can be.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.facts import (
    RECEIVED,
    SECRET,
    Clause,
    Premises,
    add_premise,
    require,
)
from elench.engine.kernel.proofs.index import Index
from elench.engine.kernel.proofs.relations import Relations
from elench.engine.kernel.proofs.sums import lasting_parts
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.language.model.query import (
    Claim,
)
from elench.engine.language.problem import Problem
from elench.engine.terms.term import (
    App,
    Kind,
    Substitution,
    Symbol,
    Term,
    Var,
    subterms,
)


class Source(NamedTuple):
    """A last step for a fact: a clause under a unifier, or none, and perhaps a `rest` that takes the fact's place."""

    bindings: Substitution
    clause: Clause | None
    rest: tuple[App, ...] = ()


def summand_key(head: Symbol, side: int, summand: Term) -> App:
    """The most general fact that has this message on one side."""
    return head.of((summand, Var("any"))[: head.arity][:: -1 if side else 1])


class Invariant(Relations):
    """The `solved` clauses: the kernel's `own` number of them, and then those stored.

    It `is_complete` once it has the events' rules, and `is_skewed` if the two worlds have different generators.
    """

    def __init__(self, problem: Problem, claim: Claim, setting: Setting, stored: Sequence[Clause]) -> None:
        super().__init__(problem, claim, setting.arithmetic)
        self.setting, self.solved, self.is_complete = setting, list[Clause](), False
        self.pieces, self.sources, self.combinations = (
            cache(self._pieces),
            cache(self._sources),
            cache(self._combinations),
        )
        self._offered, self._index = list[Clause](), Index(self.equations.exact.interpreted)
        constructors = [each for each in self.functions if each.kind is not Kind.DESTRUCTOR]
        for knows in self.acting:
            for premises, conclusion, *_ in [
                rule for each in constructors for rule in attacker.applications(each, knows, self.equations)
            ]:
                self._add(Clause({}, conclusion).adding(premises))
            for name in self.names:
                self._add(Clause({}, knows.of((name(Var("any")),) * knows.arity)))
        own = self.own = len(self.solved)
        for clause in map(self.admitted, stored):
            self._add(Clause({}, clause.conclusion).adding(clause.premises, 0, clause.constraints))
        self.is_skewed = any(self._turned(each) is not each.conclusion for each in self.solved)
        # Data that no stored clause can give, nor a sum by cancelling, is known only through its fields.
        known = [each.conclusion.args[0] for each in self.solved[own:] if each.conclusion.head in self.knowing]
        known += [each.conclusion.args[0] for each in self.solved[:own] if self._may_cancel(each.conclusion.args[0])]
        given = {part for each in known for part in self.sums.summands(each)}
        given |= {Var("base")} if self.group else set()  # it may also be a base or an atom of a generator
        shapes = filter(
            self.is_data, [each.of(tuple(Var("field") for _ in range(each.arity))) for each in constructors]
        )
        self._transparent = {each.head for each in shapes if not any(self.unifiers([(part, each)]) for part in given)}

    def _may_cancel(self, message: Term) -> bool:
        sum = self.equations.sums.sum_of(message)
        return sum is not None and sum.kind != "monoid"

    def _add(self, clause: Clause) -> None:
        clause = self.instance(clause, {})
        head, heads = clause.conclusion.head, {part.head for part in subterms(clause.premises) if isinstance(part, App)}
        require(self.is_derived(head), "a solved clause concludes what has no derivation")
        require(head is self.guessing or self.guessing not in heads, "a solved clause lets the run depend on the guess")
        require(self.comparing is not head and self.comparing not in heads, "a solved clause speaks of a comparison")
        self.solved.append(clause)
        self.offer(clause)
        for part, rest in self.sums.isolations(clause.conclusion.args[0]) if head in self.knowing else ():
            self._add(clause._replace(conclusion=head(part)).adding([head(rest)]))

    def offer(self, clause: Clause) -> None:
        """Let premises be resolved with a solved clause, or with the rule of an event."""
        self._offered.append(clause.mapped(self.apart(clause.terms())))
        fact = clause.conclusion
        is_summed = self.sums.open and fact.head in self.knowing
        keys = [
            summand_key(fact.head, side, each)
            for side, message in enumerate(fact.args if is_summed else ())
            for each in self.sums.summands(message)
        ]
        for key in keys or [fact]:
            self._index.add(key, 1 << len(self._offered) - 1)

    def _combinations(self, fact: App, side: int, atom: Term) -> list[Source]:
        """The ways for a combination that gives the fact to account for one `atom` of it, in one world."""
        summands, zeros = self.sums.summands(fact.args[side]), [sum.zero for sum in self.sums.open]
        is_atom = atom in summands and atom not in zeros and self.sums.is_atom(atom)
        require(is_atom and all(map(self.sums.is_rigid, summands)), "a sum is resolved on what may cancel unseen")
        others = [each for each in (*summands, *zeros) if each and each is not atom]
        found = [Source(each, None, (fact,)) for other in others for each in self.unifiers([(other, atom)])]
        key = atom if len(self.sums.open) == 1 else Var("any")
        *earlier, last = [summand_key(head, side, key) for head in self.earlier[fact.head] if head in self.acting]
        # In two worlds no order is asked, so the constructors of the last phase stand for those before.
        for clause in (*self._candidates(earlier, self.own * self.is_paired), *self._candidates([last])):
            generator = self.lifted(self._turned(clause) if side else clause.conclusion, fact.head)
            for pair, rest in self.sums.subtractions(fact, side, atom, generator):
                places = [each.args[0] for each in clause.premises if each.head is RECEIVED and each.args[1] is pair[0]]
                if not any(self._is_excluded(place, atom) for place in places):
                    found += [Source(each, clause, rest) for each in self.unifiers([pair])]
        return found

    def _turned(self, clause: Clause) -> App:
        """The generator for the second world: the conclusion, less the premises that give its variables there."""
        fact = clause.conclusion
        is_sum = fact.head in self.knowing and fact.head.arity == 2 and self.sums.sum_of(fact.args[1])
        unknowns = [each for each in (self.sums.summands(fact.args[1]) if is_sum else ()) if isinstance(each, Var)]
        holders = filter(None, [self.holder(fact.head, 1, each, clause.premises) for each in unknowns])
        known = [self.lifted(each, fact.head) for each in holders]
        return self.sums.without(fact, 1, known) if known else fact

    def _sources(self, fact: App) -> list[Source]:
        """The last steps that may give a fact that is no combination."""
        heads, found = self.earlier.get(fact.head, [fact.head]), list[Source]()
        if fact.head in self.knowing[1:]:
            before, heads = heads[-2].of(fact.args[: heads[-2].arity]), heads[-1:]
            found += [Source(each, None, (before,)) for each in self.unifiers([(self.lifted(before, fact.head), fact)])]
        for clause in self._candidates([head.of(fact.args) for head in heads]):
            found += [
                Source(each, clause) for each in self.unifiers([(self.lifted(clause.conclusion, fact.head), fact)])
            ]
        return found

    def _candidates(self, facts: Iterable[App], first: int = 0) -> Iterator[Clause]:
        for bits in [self._index.unifiable(fact, (1 << len(self._offered)) - (1 << first)) for fact in facts]:
            while bits:
                yield self._offered[(bits & -bits).bit_length() - 1]
                bits &= bits - 1

    def tidied(self, clause: Clause) -> Clause | None:
        """The clause with its data taken apart, and nothing public among its premises. None if it has no instance."""
        premises: Premises = {}
        for fact, mark in clause.premises.items():
            if (pieces := self.pieces(fact)) is None:
                return None
            for piece in pieces:
                add_premise(premises, piece, mark)
        if self.equations.is_reducible(clause.conclusion) or self.constraints.refuted(clause.constraints):
            return None
        return Clause(premises, clause.conclusion, clause.constraints)

    def _pieces(self, fact: App) -> tuple[App, ...] | None:
        if self.equations.is_reducible(fact) or (fact.head is RECEIVED and self._is_excluded(*fact.args)):
            return None
        if fact.head not in self.knowing:
            return (fact,)
        one, other = fact.args[0], fact.args[-1]
        if one is other and self.is_public(one):
            return ()
        # In two worlds a public summand stays: to take it out of one would put it into the other.
        summands = self.sums.summands(one) if self.sums.sum_of(one) and fact.head.arity == 1 else []
        if public := [fact.head(each) for each in summands if self.is_public(each)]:
            return self.pieces(self.sums.without(fact, 0, public))
        is_open = isinstance(one, App) and one.head in self._transparent and fact.head is not self.comparing
        if is_open and isinstance(one, App) and isinstance(other, App) and one.head is other.head:
            inner = [
                self.pieces(fact.head.of(pair[: fact.head.arity])) for pair in zip(one.args, other.args, strict=True)
            ]
            return None if None in inner else tuple(dict.fromkeys([piece for each in inner for piece in each or ()]))
        return (fact,)

    def _is_excluded(self, place: Term, value: Term) -> bool:
        """Whether a strong secret with no list of values has one with a private name, which no equation brought in."""
        if not any(place is SECRET(each.name) and each.among is None for each in self.sides.secrets):
            return False
        equated = set(subterms([side for each in self.problem.model.equations for side in each[:2]]))
        heads = [part.head for part in lasting_parts(value, self.equations.sums) if part not in equated]
        return any(head.private and head.kind in (Kind.NAME, Kind.FRESH) for head in heads)
