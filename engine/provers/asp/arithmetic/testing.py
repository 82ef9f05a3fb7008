"""The tests of one world under arithmetic.

Each answer is given one simple solution of its equations. The other world might match that and fail on another, so this
finds attacks, but never shows that there is none.
"""

from __future__ import annotations

import clingo

from elench.engine.kernel.schedule import Schedule
from elench.engine.provers.asp.arithmetic.assumptions import Assumptions
from elench.engine.provers.asp.arithmetic.conflicts import Algebra, Conflict
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.enumeration import Candidate, Enumeration, Judge


class Testing(Enumeration):
    def __init__(self, encoding: Encoding, typed: bool, slots: int) -> None:
        super().__init__(encoding, typed, slots)
        self.algebra = Algebra(encoding, self.control)

    def _listed(self, judge: Judge, assumed: list[int], until: float) -> Schedule | None:
        self.algebra.restate()
        return super()._listed(judge, assumed, until)

    def _completed(self, candidate: Candidate, model: clingo.Model) -> Candidate | None:
        answer = Assumptions(self.encoding, candidate.atoms)
        found = self.algebra.judged(answer)
        if isinstance(found, Conflict):
            self.algebra.forbid(found.literals, model)
            return None
        answer.choose(next(found))
        return candidate._replace(answer=answer)
