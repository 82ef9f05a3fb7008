"""One clause subsumes another if an instance of it has the same conclusion and only some of the other's premises.

The premises that resolution may select are compared as multisets, which completeness needs. An unsolved clause must
also be no further from its end than the one that it subsumes: it has no more fuel left, and no summands yet to cancel.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import TypeAlias
from zlib import crc32

from elench.engine.kernel.proofs.facts import GOAL, SPENT
from elench.engine.provers.horn.clause import Horn
from elench.engine.provers.horn.constraints import Constraining
from elench.engine.provers.horn.matching import Matched, image, match, renamed_apart, undo
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.matching import Matcher
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, variables

WIDTH = 1021
DEPTH = 7
MODULO_STEPS = 2000
MOST_REMEMBERED = 3_000_000  # pairs of facts
_ALL = (1 << WIDTH) - 1
Values: TypeAlias = tuple[tuple[Term, Term], ...]  # of a fact's variables, then of the fact; empty if it does not match


def _agrees(values: Values, matched: Matched) -> bool:
    for pattern, value in values:  # noqa: SIM110
        if matched.get(pattern, value) is not value:
            return False
    return True


def _covers(general: int, specific: int, fuel: int) -> bool:
    """Whether the general mark says no more of its time, and, where `fuel` is `SPENT`, has no less of that spent."""
    return not (general & ~specific & ~SPENT or specific & ~general & fuel)


@cache
def _number(symbol: Symbol, position: int) -> int:
    return crc32(f"{symbol.name} {symbol.tag} {position}".encode()) % WIDTH


class Subsumption:
    def __init__(self, variants: Variants, constraining: Constraining, blocking: Container[Symbol]) -> None:
        self.variants, self.constraining, self.blocking = variants, constraining, blocking
        self._features: list[dict[Term, int]] = [{} for _ in range(DEPTH + 1)]
        self._budget = 0
        self._instances: dict[App, dict[App, Values]] = {}
        self._remembered = 0

    def features(self, term: Term, depth: int = DEPTH) -> int:
        """One hashed bit for each path to a symbol. An instance has every bit of its pattern."""
        found = self._features[depth].get(term)
        if found is None:
            found = 0
            if isinstance(term, App) and term.head not in self.variants.uncompiled:
                found = 1 << _number(term.head, -1)
                if depth:
                    for position, arg in enumerate(term.args):
                        if type(arg) is App:
                            inner = self.features(arg, min(depth - 1, 2 if term.head.kind is Kind.FRESH else DEPTH))
                            inner <<= _number(term.head, position)
                            found |= inner & _ALL | inner >> WIDTH
            self._features[depth][term] = found
        return found

    def prepare(self, clause: Horn) -> None:
        for fact in clause.premises:
            clause.features |= self.features(fact)
        # Large facts bind the most, and a bare variable is best matched once it is bound.
        clause.ordered = sorted(clause.premises, key=lambda fact: -fact.size)

    def subsumes(self, general: Horn, specific: Horn) -> Matched | None:
        """What the general clause's variables and facts stand for in the other. Never empty, if there is a way."""
        if general.conclusion.ground and general.conclusion is not specific.conclusion:
            return None
        fuel = SPENT if general.selected or general.conclusion.head is GOAL else 0
        if self.variants.uncompiled and any(map(self.variants.has_uncompiled, general.terms())):
            return self._subsumes_modulo(general, specific, fuel)
        concluded = self._candidates(general.conclusion, 0, 0, {specific.conclusion: 0}, {})
        if not concluded:
            return None
        facts, marks, matched = general.ordered, general.premises, dict(concluded[0][1])
        is_embedded = self.embeds(
            facts, marks, general.constraints, specific.premises, specific.constraints, matched, fuel=fuel
        )
        return matched if is_embedded else None

    def embeds(
        self,
        facts: Sequence[App],
        marks: dict[App, int],
        constraints: tuple[App, ...],
        premises: dict[App, int],
        known: tuple[App, ...],
        matched: Matched,
        distinct: bool = True,
        fuel: int = 0,
    ) -> bool:
        """Extend `matched` so that each fact is among the premises, and the constraints follow from the known ones."""
        problems: list[tuple[App, list[tuple[App, Values]]]] = []
        for fact in facts:
            candidates = self._candidates(fact, marks[fact], fuel, premises, matched)
            if not candidates:
                return False
            if len(candidates) == 1:
                matched.update(candidates[0][1])
            problems.append((fact, candidates))
        problems.sort(key=lambda problem: len(problem[1]))
        used: set[App] = set()

        def assign(at: int) -> bool:
            if at == len(problems):
                return all(self._follows(each, known, matched) for each in constraints)
            fact, candidates = problems[at]
            size = len(matched)
            for other, values in candidates:
                if other not in used and _agrees(values, matched):
                    matched.update(values)
                    if distinct and fact.head not in self.blocking:
                        used.add(other)
                    if assign(at + 1):
                        return True
                    used.discard(other)
                    undo(matched, size)
            return False

        return assign(0)

    def _candidates(
        self, fact: App, mark: int, fuel: int, premises: dict[App, int], matched: Matched
    ) -> list[tuple[App, Values]]:
        """Clauses share most of their facts, so each pair of facts is matched once."""
        instances = self._instances.get(fact)
        if instances is None:
            instances = self._instances[fact] = {}
        found = []
        for other in premises:
            values = instances.get(other)
            if values is None:
                values = instances[other] = self._values(fact, other)
            if values and ((its := premises[other]) == mark or _covers(mark, its, fuel)) and _agrees(values, matched):
                found.append((other, values))
        return found

    def _values(self, fact: App, other: App) -> Values:
        self._remembered += 1
        if self._remembered > MOST_REMEMBERED:
            self._instances, self._remembered = {}, 0
        own: Matched = {}
        if fact.head is not other.head or self.features(fact) & ~self.features(other) or not match(fact, other, own):
            return ()
        return (*[pair for pair in own.items() if type(pair[0]) is Var], (fact, other))

    def _follows(self, constraint: App, known: tuple[App, ...], matched: Matched) -> bool:
        return self.constraining.entails(known, image(constraint, matched))

    def _subsumes_modulo(self, general: Horn, specific: Horn, fuel: int) -> Matched | None:
        # The matcher takes any variable that it has no value for as its own, so the two clauses are kept apart.
        apart = {fact: renamed_apart(fact) for fact in (*general.ordered, general.conclusion, *general.constraints)}
        matcher = Matcher(self.variants.kept)
        self._budget = MODULO_STEPS

        def ways(at: int, values: dict[Var, Term], used: frozenset[App]) -> Iterator[dict[Var, Term]]:
            if at == len(general.ordered):
                yield values
                return
            fact = general.ordered[at]
            for other, mark in specific.premises.items():
                if other.head is fact.head and other not in used and _covers(general.premises[fact], mark, fuel):
                    self._budget -= 1
                    for extended in matcher.matches([apart[fact]], [other], values) if self._budget > 0 else ():
                        if fact.head in self.blocking:
                            yield from ways(at + 1, extended, used)
                        elif not fuel or not self._cancels(apart[fact].args[0], extended, other.args[0]):
                            yield from ways(at + 1, extended, used | {other})

        for start in matcher.matches([apart[general.conclusion]], [specific.conclusion], {}):
            for values in ways(0, start, frozenset()):
                matched: Matched = dict(values.items())
                if all(self._follows(apart[each], specific.constraints, matched) for each in general.constraints):
                    parts: list[Term] = [*variables(general.terms()), *general.terms()]
                    return {each: self.variants.kept.normal(image(renamed_apart(each), matched)) for each in parts}
        return None

    def _cancels(self, pattern: Term, values: dict[Var, Term], instance: Term) -> bool:
        """Some summand of the pattern, other than a variable, is not a summand of its own in the instance."""
        kept = self.variants.kept
        sum = kept.sum_of(pattern)
        if sum is None or sum.kind == "monoid":
            return False
        images = [kept.instance(each, values) for each in kept.coefficients(pattern, sum) if isinstance(each, App)]
        return len(kept.coefficients(instance, sum).keys() & images) < len(images)
