"""Letting clauses sleep must not change what the clauses derive."""

from itertools import islice

import pytest

from elench.engine.language.model.query import Correspondence
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.dormancy import Dormancy
from elench.engine.provers.horn.prover import Approach, Prover
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.term import Undecided
from tests.differential.narrations import narration
from tests.differential.protocols import protocol
from tests.running import needs_source, problem_of

STEPS = 1500


def is_derivable(problem, query):
    """Whether the clauses derive a violation. None if the steps run out, or a looping premise is left."""
    kind = Prover if isinstance(problem.model.queries[query].claim, Correspondence) else BiprocessProver
    try:
        prover = kind(problem, Variants(problem.theory), Approach((query,)))
        if len([*islice(prover.saturate(), STEPS)]) == STEPS:
            return None
        steps = [*islice(prover.asked(query).failures(), STEPS)]
    except Undecided:
        return None
    if any(clause and not prover.saturation.selection.selectable(clause) for clause in steps):
        return True
    return None if any(steps) or len(steps) == STEPS else False


def disagreements(subject):
    problem = problem_of(subject.text())
    for query in range(len(problem.model.queries)) if not Variants(problem.theory).uncompiled else ():
        sleeping = is_derivable(problem, query)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Dormancy, "holds_back", lambda self, clause: False)
            if sleeping is False and is_derivable(problem, query):
                yield query


@needs_source
@pytest.mark.parametrize("biprocess", [False, True])
@pytest.mark.parametrize("generated", [protocol, narration])
def test_no_violation_is_lost_to_a_dormant_clause(generated, biprocess):
    assert [seed for seed in range(30, 50) if [*disagreements(generated(seed, biprocess))]] == []
