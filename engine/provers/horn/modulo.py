"""Subsumption modulo the laws of sums and sequences. An unsolved clause must have no summands yet to cancel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.embedding import Entails, covers
from elench.engine.provers.horn.core.matching import Matched, fact_image, image
from elench.engine.provers.horn.core.substitution import fact_apart, renamed_apart
from elench.engine.provers.horn.core.subsumption import Subsumption, is_fuelled
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.matching import Matcher
from elench.engine.terms.term import App, Substitution, Symbol, Term, variables

STEPS: Final = 2000
REMEMBERED: Final = 200_000  # pairs of a pattern and a term


class ModuloSubsumption(Subsumption):
    """The matcher takes any variable that it has no value for as its own, so the general clause is renamed apart."""

    def __init__(self, entails: Entails, blocking: frozenset[Symbol], variants: Variants) -> None:
        super().__init__(entails, blocking, variants.uncompiled)
        self.variants = variants
        self._budget = 0
        self._fitting: dict[tuple[Term, Term], bool] = {}

    def witness(self, general: Horn, specific: Horn, is_wanted: bool) -> Matched | None:
        if general.conclusion.ground and general.conclusion is not specific.conclusion:
            return None
        if not any(self.variants.has_uncompiled(each) for each in general.terms()):
            return super().witness(general, specific, is_wanted)
        if not self._may_fit(general.conclusion, specific.conclusion):
            return None
        for fact in general.ordered.facts:
            if not any(self._may_fit(fact, other) for other in specific.premises):
                return None
        matcher, self._budget = Matcher(self.variants.kept), STEPS
        for start in matcher.matches([fact_apart(general.conclusion)], [specific.conclusion], {}):
            for values in self._ways(matcher, general, specific, start, []):
                matched: Matched = dict(values.items())
                needs = [fact_image(fact_apart(each), matched) for each in general.constraints]
                if all(self.entails(specific.constraints, each) for each in needs):
                    parts: list[Term] = [*variables(general.terms()), *general.terms()] if is_wanted else []
                    return {each: self.variants.kept.normal(image(renamed_apart(each), matched)) for each in parts}
        return None

    def _ways(
        self, matcher: Matcher, general: Horn, specific: Horn, values: Substitution, placed: list[App]
    ) -> Iterator[Substitution]:
        """The ways to place the general premises after those that have been `placed`."""
        if len(placed) == len(general.premises):
            yield values
            return
        fact, fuelled = fact_apart(general.ordered.facts[len(placed)]), is_fuelled(general)
        is_blocking = fact.head in self.blocking
        for other, mark in specific.premises.items():
            if self._may_fit(general.ordered.facts[len(placed)], other) and (is_blocking or other not in placed):
                if covers(general.ordered.marks[len(placed)], mark, fuelled):
                    self._budget -= 1
                    for extended in matcher.matches([fact], [other], values) if self._budget > 0 else iter(()):
                        if is_blocking or not fuelled or not self._cancels(fact, extended, other):
                            yield from self._ways(matcher, general, specific, extended, [*placed, other])

    def _may_fit(self, pattern: Term, term: Term) -> bool:
        """Whether the term may be an instance, by the symbols alone. It is far cheaper than to match sums."""
        if not isinstance(pattern, App) or pattern is term:
            return True
        found = self._fitting.get((pattern, term))
        if found is None:
            if len(self._fitting) > REMEMBERED:
                self._fitting.clear()
            found = self._fitting[pattern, term] = self._fits(pattern, term)
        return found

    def _fits(self, pattern: App, term: Term) -> bool:
        kept = self.variants.kept
        if pattern.head not in kept.interpreted:
            if not isinstance(term, App) or term.head is not pattern.head or len(term.args) != len(pattern.args):
                return False
            return all(self._may_fit(pattern.args[at], term.args[at]) for at in range(len(term.args)))
        sum = kept.sum_of(pattern)
        if sum is None:
            return True
        own, its = [*kept.coefficients(pattern, sum)], [*kept.coefficients(term, sum)]
        heads = [each.head for each in own if isinstance(each, App) and each.head not in kept.interpreted]
        if len(heads) < len(own):
            return True
        lone = [own[at] for at in range(len(own)) if heads.count(heads[at]) == 1]
        return all(any(self._may_fit(each, other) for each in own) for other in its) and all(
            any(self._may_fit(each, other) for other in its) for each in lone
        )

    def _cancels(self, fact: App, values: Substitution, instance: App) -> bool:
        """Some summand of the fact, other than a variable, is not a summand of its own in the instance."""
        kept = self.variants.kept
        for pattern, message in zip(fact.args, instance.args, strict=True):
            sum = kept.sum_of(pattern)
            if sum is not None and sum.kind != "monoid":
                images = [
                    kept.instance(each, values) for each in kept.coefficients(pattern, sum) if isinstance(each, App)
                ]
                if len(kept.coefficients(message, sum).keys() & images) < len(images):
                    return True
        return False
