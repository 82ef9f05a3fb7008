"""Which premise of a clause to resolve on. Any choice is complete; a good one makes saturation stop.

A bare variable and a blocking fact are never selected. A premise is *avoided* if the model says `nounif`, or if it was
seen to loop: when a clause concludes a strictly larger instance of one of its premises, resolving on that pattern
would feed the clause its own results for ever.
"""

from __future__ import annotations

from typing import NamedTuple

from elench.engine.kernel.proofs.facts import BAD, GOAL
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.matching import Matched, match
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.provers.horn.sums import is_rare
from elench.engine.terms.matching import Matcher
from elench.engine.terms.term import App, Kind, Term, Var, substitute, variables

LOOP = -5000
LIGHTEST = 2 * LOOP + 1  # even this is selected rather than leave a variable as a solved conclusion
PUT_OFF = -1  # avoided, except in a clause that concludes `bad`


class Format(NamedTuple):
    """Matches the instances of `fact` in which each of the `rigid` variables is still a variable."""

    fact: App
    rigid: tuple[Var, ...]
    weight: int


class Selection:
    def __init__(self, simplifier: Simplifier, formats: list[Format]) -> None:
        self.simplifier = simplifier
        self.formats = list(formats)
        self._declared = len(formats)

    @property
    def loops(self) -> list[Format]:
        return self.formats[self._declared :]

    def selectable(self, clause: Horn) -> list[App]:
        blocking, knowing, sums = self.simplifier.blocking, self.simplifier.knowing, self.simplifier.sums
        if clause.basic and clause.conclusion is BAD and all(map(self.simplifier.is_bare, clause.premises)):
            return [next(iter(clause.premises))]  # it compares two messages, or two types
        is_bare = self.simplifier.is_bare
        return [
            fact
            for fact in clause.premises
            if fact.head not in blocking
            and (fact.head not in knowing or (sums.chosen(fact) if sums.open else not is_bare(fact)))
        ]

    def _weight(self, fact: App) -> int:
        return next((each.weight for each in self.formats if each.fact.head is fact.head and self._fits(each, fact)), 0)

    def _matched(self, pattern: App, fact: App) -> dict[Var, Term] | None:
        variants = self.simplifier.variants
        if variants.has_uncompiled(pattern):
            # The matcher needs the pattern's variables apart from the fact's.
            apart = variants.renaming([pattern])
            values = next(Matcher(variants.kept).matches([substitute(pattern, apart)], [fact], {}), None)
            return values and {each: values.get(name, each) for each, name in apart.items() if isinstance(name, Var)}
        matched: Matched = {}
        return (
            {key: value for key, value in matched.items() if isinstance(key, Var)}
            if match(pattern, fact, matched)
            else None
        )

    def _fits(self, format: Format, fact: App) -> bool:
        values = self._matched(format.fact, fact)
        return values is not None and all(self._is_unknown(values[each]) for each in format.rigid)

    def _is_unknown(self, term: Term) -> bool:
        return isinstance(term, Var) or bool(
            self.simplifier.sums.sum_of(term) and self.simplifier.sums.atom_of(term) is None
        )

    def select(self, clause: Horn) -> App | None:
        conclusion = clause.conclusion
        if clause.basic and (
            known := [each for each in self.selectable(clause) if each.head in self.simplifier.knowing]
        ):
            return known[0]  # whatever the hints say: left in a solved clause, it would be simplified away
        best: App | None = None
        highest = (self._conclusion_weight(conclusion), -1)
        loops = []
        for fact in self.selectable(clause):
            if fact.head is conclusion.head and fact.mask and (rigid := _growing(self._matched(fact, conclusion))):
                loops.append(Format(fact, rigid, LOOP))
                continue
            rank = self._weight(fact) if self.formats else 0, self._urgency(fact)
            if rank > highest and (rank[0] >= 0 or rank[0] > highest[0]):
                best, highest = fact, rank
        if best is None:
            self.formats += [each for each in loops if not self._weight(each.fact)]
        return best

    def _conclusion_weight(self, conclusion: App) -> int:
        """A solved clause that concludes a bare variable would resolve with everything, so any premise is better."""
        if self.simplifier.is_bare(conclusion):
            return 2 * LOOP
        if conclusion is BAD:
            return PUT_OFF - 1
        return min(self._weight(conclusion), 0) if self.formats and conclusion.head is not GOAL else 0

    def _urgency(self, fact: App) -> int:
        """How soon to select a fact. A name has few sources, and most often none, which ends the clause at no cost."""
        for message in fact.args if fact.head in self.simplifier.knowing else ():
            if isinstance(message, App) and message.head.kind in (Kind.NAME, Kind.FRESH):
                return 1 << 40 + message.ground
        for message in fact.args if fact.head in self.simplifier.knowing and self.simplifier.sums.open else ():
            if any(map(is_rare, self.simplifier.sums.summands(message))):
                return 1 << 39
        return fact.size


def _growing(found: dict[Var, Term] | None) -> tuple[Var, ...]:
    """The variables that grow each time that a conclusion is fed back into the premise that it matches so."""
    matched = found or {}

    def reaches(term: Term, target: Var, steps: int) -> bool:
        inside = [each for each in variables([term]) if each in matched]
        return target in inside or (steps > 0 and any(reaches(matched[each], target, steps - 1) for each in inside))

    return tuple(each for each in matched if isinstance(matched[each], App) and reaches(matched[each], each, 2))
