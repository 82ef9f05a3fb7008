"""A derivation that is no run, in the Queries, Attack and Graph views."""

from tests.engine.analyses.advice.models import HANDED_OVER, READ_TWICE, SECRET
from tests.tui.app.driver import opened, written


def test_the_impossible_step_is_marked_in_words_in_each_view(tmp_path):
    with opened(written(tmp_path, READ_TWICE), theme="none", unicode=False) as driver:
        assert driver.verdicts == ["unknown"] and "longer" not in driver.screen
        assert "step 2 is impossible" in driver.screen and "see the derivation" in driver.screen
        chart = driver.press("enter")
        assert "NOT an attack" in chart and "IMPOSSIBLE: receives n on d" in chart and "read twice" in chart
        assert "Not reached, since step 2" in driver.press("right")
        graph = driver.press("left", "enter")
        assert "NOT an attack" in graph and "x IMPOSSIBLE Door" in graph
        assert "Door" in driver.press("2", "w", "s", "G", "3", "c", "d", "o")


def test_a_derivation_goes_once_a_later_attempt_has_a_proof(tmp_path):
    oracle = SECRET + "process new k: key; out(c, senc(senc(s, k), k)); in(c, x: bitstring); out(c, sdec(x, k))"
    with opened(written(tmp_path, oracle)) as driver:
        assert driver.verdicts == ["proved"] and driver.state.evidence is None and "see the proof" in driver.screen


def test_the_plain_query_is_beside_the_verdict(tmp_path):
    with opened(written(tmp_path, HANDED_OVER)) as driver:
        assert "The plain query holds" in driver.screen
