"""Matching modulo a theory: the values under which patterns equal given normal forms.

A pattern is rearranged but never rewritten. Sums are matched last, when the rest has fixed as many of their variables
as it can. With cancellation, a sum that still has two open summands has endless matches, since any term may be added
to both. Only parts of the subject are then tried, and `guessed` records that a match may have been missed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from elench.engine.terms.group_equations import simplified
from elench.engine.terms.normal_forms import Coefficients, NormalForms, Sum
from elench.engine.terms.term import App, Substitution, Term, Var, variables

Problems: TypeAlias = tuple[tuple[Term, Term], ...]


class Matcher:
    def __init__(self, theory: NormalForms) -> None:
        self.theory = theory
        self.guessed = False

    def matches(self, patterns: Iterable[Term], terms: Iterable[Term], values: Substitution) -> Iterator[Substitution]:
        return self._solve(tuple(zip(patterns, terms, strict=True)), (), values)

    def _solve(self, pending: Problems, sums: Problems, values: Substitution) -> Iterator[Substitution]:
        theory = self.theory
        while pending:
            (pattern, term), pending = pending[0], pending[1:]
            if isinstance(pattern, Var):
                if pattern not in values and theory.admits(pattern, term):
                    values = {**values, pattern: term}
                elif values.get(pattern) is not term:
                    return
            elif pattern.ground:
                if theory.normal(pattern) is not term:
                    return
            elif pattern.head in theory.sums or (theory.group and theory.group.heads(pattern)):
                sums = (*sums, (pattern, term))
            elif isinstance(term, Var) or term.head is not pattern.head:
                # The image of zero is zero, under any key.
                image = theory.homomorphisms.get(pattern.head)
                if not image or image.target.kind == "monoid" or term is not image.target.zero:
                    return
                assert image.source.zero
                pending += tuple([(pattern.args[position], image.source.zero) for position in image.positions])
            elif pattern.head in theory.associative or pattern.head in theory.permutations:
                for args in self._arrangements(pattern, term):
                    yield from self._solve((*zip(pattern.args, args, strict=True), *pending), sums, values)
                return
            elif len(pattern.args) == len(term.args):
                pending = (*zip(pattern.args, term.args, strict=True), *pending)
            else:
                return
        if sums:
            first, *others = sorted(sums, key=lambda each: len(_variables(each[0]).difference(values)))
            yield from (self._sum if theory.sum_of(first[0]) else self._power)(*first, tuple(others), values)
        else:
            yield values

    def _arrangements(self, pattern: App, term: App) -> Iterator[tuple[Term, ...]]:
        if pattern.head in self.theory.associative:
            return self._cuts(term, term.args, len(pattern.args))
        return (form.args for form in self.theory.forms(term))

    def _cuts(self, term: App, items: tuple[Term, ...], count: int) -> Iterator[tuple[Term, ...]]:
        if count == 1:
            yield (self.theory.joined(items, term.head),)
            return
        for cut in range(1, len(items) - count + 2):
            for rest in self._cuts(term, items[cut:], count - 1):
                yield self.theory.joined(items[:cut], term.head), *rest

    def _power(self, pattern: Term, term: Term, others: Problems, values: Substitution) -> Iterator[Substitution]:
        """Match a term of the prime group. Its variables that have no value yet must be solved for."""
        group, fresh = self.theory.group, {each: each.renamed() for each in _variables(pattern).difference(values)}
        unknowns: dict[Term, Var] = {new: old for old, new in fresh.items()}
        pending = [(self.theory.instance(pattern, values | fresh), term)]
        if not unknowns:
            yield from self._solve((), others, values) if pending[0][0] is term else ()
            return
        assert group
        for left, right in pending:
            if left in unknowns and unknowns.keys().isdisjoint(variables([right])):
                yield from self._solve(((unknowns[left], right), (pattern, term)), others, values)
                return
            cases = simplified(group, left, right, unknowns.__contains__) if group.heads(left) else None
            if cases == []:
                return
            pending += cases[0] if cases and len(cases) == 1 else ()
        self.guessed = True

    def _sum(self, pattern: Term, term: Term, others: Problems, values: Substitution) -> Iterator[Substitution]:
        theory = self.theory
        sum = theory.sum_of(pattern)
        assert sum
        summands = theory.coefficients(pattern, sum)
        rest, unknown = theory.coefficients(term, sum), {}
        for summand, count in summands.items():
            if values.keys() >= _variables(summand):
                theory.coefficients(theory.instance(summand, values), sum, -count, rest)
            elif count % 2 if sum.kind == "xor" else count:
                unknown[summand] = 1 if sum.kind == "xor" else count
        if sum.kind != "monoid":
            rest = theory.coefficients(theory.total(rest, sum), sum)
        rest = {part: count for part, count in rest.items() if count}
        self.guessed |= not self._exhaustive(summands, unknown, rest, sum)
        if sum.kind == "monoid" and any(count < 0 for count in rest.values()):
            return
        if not unknown:
            if not rest:
                yield from self._solve((), others, values)
            return
        # An application has fewer candidates than a variable, so it goes first.
        summand = next((each for each in unknown if isinstance(each, App)), next(iter(unknown)))
        for candidate in self._candidates(summand, unknown, rest, sum):
            for extended in self._solve(((summand, candidate),), (), values):
                if len(unknown) == 1:
                    yield from self._solve((), others, extended)
                elif extended.keys() >= _variables(summand):
                    yield from self._solve((), ((pattern, term), *others), extended)

    def _exhaustive(self, summands: Coefficients, unknown: Coefficients, rest: Coefficients, sum: Sum) -> bool:
        """Whether every match gives each unknown summand some part of the rest."""
        sum_of, may_collapse = self.theory.sum_of, self.theory.may_collapse
        if sum.kind == "monoid":
            if any(sum_of(part) is sum for part in (*summands, *rest)):
                return False  # an image may be split into several
            return len(unknown) < 2 or not any(map(may_collapse, unknown))
        if len(unknown) < 2:
            return True
        heads = [part.head for part in unknown if isinstance(part, App) and not may_collapse(part)]
        if len(heads) < len(unknown):
            return False
        return len(set(heads)) == len(heads) or any(isinstance(part, Var) or part.head not in heads for part in rest)

    def _candidates(self, summand: Term, unknown: Coefficients, rest: Coefficients, sum: Sum) -> Iterator[Term]:
        theory, count = self.theory, unknown[summand]
        if len(unknown) == 1:
            if (rest or sum.zero) and (quotient := self._divided(rest, count, sum)) is not None:
                yield quotient
        elif isinstance(summand, App):
            yield from rest
            if sum.zero and theory.sum_of(summand):
                yield sum.zero
        else:
            for share in _parts([(part, int(total / count)) for part, total in rest.items()]):
                if share:
                    yield theory.total(share, sum)
            if sum.zero:
                yield sum.zero

    def _divided(self, rest: Coefficients, count: int, sum: Sum) -> Term | None:
        whole = self.theory.total(rest, sum)
        if count == 1:
            return whole
        vector = self.theory.vector(whole, sum)
        if any(total % count for total in vector.values()):
            return None
        return self.theory.from_vector({basis: total // count for basis, total in vector.items()}, sum)


@lru_cache(1 << 16)
def _variables(pattern: Term) -> frozenset[Var]:
    return frozenset(variables([pattern]))


def _parts(items: list[tuple[Term, int]]) -> Iterator[Coefficients]:
    if not items:
        yield {}
        return
    term, count = items[0]
    for rest in _parts(items[1:]):
        yield rest
        for taken in range(1, abs(count) + 1):
            yield {term: taken if count > 0 else -taken, **rest}
