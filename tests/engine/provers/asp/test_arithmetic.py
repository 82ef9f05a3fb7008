"""The bounded search under arithmetic on exponents."""

import pytest

from elench.engine.provers.interface import Run, Searched
from tests.engine.provers.asp.exponents import ATTACKED, PRELUDE, SECURE
from tests.running import findings, group_problem


def last_word(text, sessions):
    return findings("asp", group_problem(PRELUDE + text), sessions)[0]


@pytest.mark.parametrize("name", ATTACKED)
def test_the_attack_is_found(name):
    assert isinstance(last_word(ATTACKED[name], 2), Run)


@pytest.mark.parametrize("name", SECURE)
def test_one_session_is_searched_to_its_end(name):
    assert isinstance(last_word(SECURE[name], 1), Searched)
