"""A conclusion about privacy needs a theorem for each of its conditions."""

import pytest

from elench.engine.analyses.privacy.encoding import encode
from elench.engine.kernel.proofs import conditions
from elench.engine.kernel.schedule import Rejected
from tests import ROOT
from tests.running import problem_of


@pytest.fixture(scope="module")
def problem():
    return encode(problem_of((ROOT / "examples/privacy/hash-lock.pi").read_text()), (), "both").problem


def first(problem, kind):
    return next(at for at, each in enumerate(problem.model.queries) if each.kind == kind)


def test_every_condition_is_needed(problem):
    conclusion = first(problem, "unlinkability")
    parts = {options[0] for options in conditions.required(problem.model.queries, conclusion)}
    conditions.require_parts(problem, conclusion, parts)
    for each in parts:
        with pytest.raises(Rejected, match="missing"):
            conditions.require_parts(problem, conclusion, parts - {each})


def test_a_condition_does_not_follow_from_conditions(problem):
    with pytest.raises(Rejected, match="only unlinkability and anonymity"):
        conditions.require_parts(problem, first(problem, "frame-opacity"), set(range(len(problem.model.queries))))
