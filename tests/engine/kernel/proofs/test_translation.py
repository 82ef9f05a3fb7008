"""The kernel's clauses derive every fact of a run."""

import pytest

from elench.engine.kernel.proofs import translation
from tests.engine.kernel.proofs.runs import followed

SEEDS = range(60)


def test_every_fact_of_a_planted_run_is_derivable():
    followers = [each for each in map(followed, SEEDS) if each]
    assert len(followers) > len(SEEDS) // 3
    assert [fact for each in followers for fact in each.missed] == []


@pytest.mark.parametrize("method", ["_actions", "_steps"])
def test_a_translation_that_loses_a_case_is_noticed(method, monkeypatch):
    whole = getattr(translation.Translation, method)
    monkeypatch.setattr(translation.Translation, method, lambda *args: list(whole(*args))[:1])
    assert any(each and each.missed for each in map(followed, SEEDS))
