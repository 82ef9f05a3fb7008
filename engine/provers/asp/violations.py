"""Search for a single run that violates a query.

A bound counts as searched only if the program has no answer at all. An answer that the kernel refuses may stand for
runs of which another is an attack. The queries share a program, and so shape each other's answers: one whose answers
are refused gets a program of its own, as if it had been asked alone.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.language.model.query import Correspondence, Fact, leaves
from elench.engine.provers.asp.bounds import Bounds, Level, ladder
from elench.engine.provers.asp.climbing import Climb, Work, incomplete, limits_of, unsolved
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.solving import Grounding, OutOfTime
from elench.engine.provers.interface import Finding, GaveUp, Job, Run, Searched
from elench.engine.terms.term import Undecided

FIRST_SLICE = 0.5  # seconds
SHORTENING = 0.2  # seconds


class Violations(Climb[Grounding]):
    """The search for attacks on secrecy, reachability and correspondences."""

    def __init__(self, job: Job, queries: list[int], is_covered: bool = False) -> None:
        super().__init__(job, queries, is_covered)
        self.searched: dict[int, int] = {}

    def levels(self) -> Iterator[Level]:
        return ladder(self.problem, lambda: self.open, self.job.sessions)

    def ground(self, bounds: Bounds, encoding: Encoding) -> Iterator[Finding]:
        grounding = self._grounding(bounds, encoding)
        # Under arithmetic a larger bound is soon ground, but each of its answers takes far longer to judge.
        weight = bounds.sessions * bounds.inner if encoding.has_arithmetic else 1
        self.work += [Work(bounds, grounding, query, weight=weight) for query in self.open if query in encoding.queries]
        for query, refusal in encoding.left_out.items():
            if isinstance(refusal, Undecided) and query in self.open:
                self.open.remove(query)
                yield GaveUp(query, "unsupported", str(refusal))

    def _grounding(self, bounds: Bounds, encoding: Encoding) -> Grounding:
        if not encoding.has_arithmetic and self.problem is self.written:
            return Grounding(self.problem, encoding, bounds.typed, bounds.slots)
        from elench.engine.provers.asp.arithmetic.refinement import Refinement  # it loads flint

        return Refinement(self.problem, encoding, bounds.typed, bounds.slots, self.written)

    def solve(self, work: Work[Grounding]) -> Iterator[Finding]:
        query, bounds, grounding = work.query, work.bounds, work.program
        try:
            attack = grounding.attack(query, min(max(FIRST_SLICE, work.spent / work.weight), self.job.remaining()))
        except OutOfTime:
            return
        if attack:
            self.open.remove(query)
            yield Run(query, attack.schedule)
            if (shorter := grounding.shortened(query, attack, SHORTENING)) is not attack:
                yield Run(query, shorter.schedule)
            return
        rejected = len(set(grounding.rejected[query].values()))
        if rejected and grounding.encoding.queries != (query,):
            alone = Encoding(self.problem, [query], bounds.sessions, bounds.inner, bounds.plain)
            work.program = self._grounding(bounds, alone)
            return
        self.work.remove(work)
        sessions = min(bounds.sessions, bounds.inner)
        if bounds.typed != self.problem.model.typed or bounds.plain or sessions < self.searched.get(query, 0):
            return
        self.answered.add(query)
        if rejected:
            yield incomplete(query, bounds, rejected)
        elif doubts := grounding.doubts.get(query):
            yield unsolved(query, bounds, doubts)
        else:
            self.searched[query] = sessions
            yield Searched(query, sessions, self._limits(work))

    def _limits(self, work: Work[Grounding]) -> tuple[str, ...]:
        model, encoding = self.problem.model, work.program.encoding
        limits = limits_of(work.bounds, encoding)
        if self.problem is not self.written:
            limits.append("no run relies on a difference between messages that a group's other laws would equate")
        claim = model.queries[work.query].claim
        assert isinstance(claim, Correspondence)
        if any(fact.kind == "mess" for fact in claim.premises) and not model.passive:
            limits.append("the attacker sends only what an input accepts")
        concluded = [each.kind for each in leaves(claim.conclusion) if isinstance(each, Fact)]
        if "attacker" in concluded and not model.always_overhears:
            limits.append("the attacker hears every message on a public channel")
        if claim in encoding.goals.crowded:
            limits.append("injectivity fails only where two occurrences need one and the same event")
        return tuple(limits)
