"""The Attack view, and what every view can do."""

import json

import pytest

from elench.engine.analyses.recheck import recheck
from elench.engine.source import Source
from tests.tui.app.driver import CH07, LEAK, SAVED_CH07, opened, written


@pytest.fixture(scope="module")
def shared():
    with opened(SAVED_CH07) as driver:
        yield driver


@pytest.fixture
def attack(shared):
    shared.resize(80, 24)
    shared.press("escape", "escape", "escape", "2", "g", "tab", "escape")
    return shared


def test_two_keys_that_the_screen_offers_lead_to_the_forged_nonce():
    with opened(CH07, backends=()) as driver:
        assert "Enter see the attack" in driver.screen
        assert "m forged" in driver.press("enter")
        screen = driver.press("m")
        assert "forged" in driver.selected and "r1 ⊕ r1_s1 ⊕ r2_s1" in driver.selected
        assert "Construction" in screen and "r1_s1 is field 1 of step" in screen and "recipe  (<step" in screen


def test_knowledge_grows_forwards_and_shrinks_backwards(attack):
    assert "derived" not in attack.press("w")
    assert "+ 3 derived r1 ⊕ r1_s1 ⊕ r2_s1" in attack.press("l", "right")
    assert "derived" not in attack.press("h") and attack.state.step.number == 2


def test_the_source_follows_the_step_raw_and_tagged(attack):
    attack.press("s", "m")
    assert "in(c, (r2: bitstring" in attack.selected and "(* Reader.2 *)" not in attack.screen
    attack.press("t")
    assert "(* Reader.2 *)" in attack.selected
    attack.press("t")


def test_a_line_of_the_source_selects_its_step(attack):
    attack.press("m", "tab", "tab", "tab", "k")
    assert attack.state.step.tag == "Reader.1"


def test_the_chart_and_the_graph_share_the_selection(attack):
    assert "┃K (r1 ⊕ r1_s1 ⊕ r2_s1, left(" in attack.press("m", "enter")
    attack.press("down", "2")
    assert attack.state.step.tag == "Reader.3" and "event" in attack.selected


def test_terms_expand_and_fold(attack):
    attack.press("m")
    assert "rotate(" not in attack.selected
    attack.press("f")
    assert "rotate(id" in attack.selected
    attack.press("f")


def test_search_copy_and_the_palette(attack):
    attack.press("/", *"event", "enter", "y")
    assert attack.state.step.number == 4 and attack.app.clipboard.startswith("Reader.3 event")
    assert "zzz is not in this pane" in attack.press("/", *"zzz", "enter")
    attack.press(":", *"backwards", "enter")
    assert attack.state.step.number == 3
    assert "Step backwards" in attack.press("?") and "Step backwards" not in attack.press("escape")


def test_an_export_is_written_and_replaces_nothing_unasked(attack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Wrote ch07-attack.svg" in attack.press("x", *"svg", "enter", "enter")
    assert "<svg" in (tmp_path / "ch07-attack.svg").read_text()
    kept = written(tmp_path, "mine", "ch07-attack.txt")
    assert "exists" in attack.press("x", "enter", "enter")
    attack.press("enter")
    assert kept.read_text() == "mine"
    attack.press("x", "enter", "enter", "down", "enter")
    assert "forged" in kept.read_text() and "Why the query is violated" in kept.read_text()
    assert "Not exported: cannot write" in attack.press("x", "enter", "ctrl+u", *"n/a", "enter")


@pytest.mark.parametrize("size", [(160, 50), (119, 31), (40, 12), (20, 7), (5, 2)])
def test_every_view_fills_any_size_exactly(attack, size):
    attack.resize(*size)
    for key in "12345?":
        attack.press(key)
        assert [len(strip.text) for strip in attack.strips] == [size[0]] * size[1]


def test_the_exported_report_is_rechecked_and_opens_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with opened(written(tmp_path, LEAK)) as driver:
        driver.press("x", *"rep", "enter", "enter")
        assert "is an input" in driver.press("x", "enter", "ctrl+u", *"model.pv", "enter", "down", "enter")
        other = written(tmp_path, LEAK, "other.pv")
        assert "is a model" in driver.press("x", "enter", "ctrl+u", *"other.pv", "enter", "down", "enter")
        assert other.read_text() == LEAK
    report = tmp_path / "model-queries.json"
    assert all(each.confirmed for each in recheck(Source("report", report.read_text())).results)
    with opened(report) as driver:
        assert driver.verdicts == ["attack", "proved"] and "open its model" in driver.press("d")
        report.write_text(json.dumps(json.loads(report.read_text()) | {"seconds": 99}))
        assert "it was altered" in driver.until(lambda: driver.state.failed)


def test_an_equivalence_attack_shows_the_test_and_the_other_world(tmp_path):
    model = written(tmp_path, "free c: channel. free yes, no: bitstring. process out(c, choice[yes, no])")
    with opened(model) as driver:
        assert "How the two are told apart" in driver.press("enter", "G")
        trace = driver.state.evidence.trace
        assert {trace.steps[0].label, trace.rival.steps[0].label} == {"yes", "no"}
        assert "The closest run" in driver.press("o") and f"I: {trace.rival.steps[0].label}" in driver.screen


def test_a_scrolled_list_may_be_narrowed_to_nothing_on_the_smallest_screen(attack):
    attack.resize(20, 7)
    attack.press(":", "down", "down")
    assert "Nothing matches" in attack.press(*"###")


def test_a_click_selects_a_tab_a_pane_and_a_step(attack):
    attack.click(3, 0)
    assert attack.view.title == "Queries"
    attack.click(14, 0)
    attack.click(40, 8)
    assert attack.state.step.number == 3 and "▸ Step" in attack.click(40, 14)


def test_the_colours_change_everywhere_at_once():
    with opened(SAVED_CH07, (160, 50)) as driver:
        driver.press("3", "1", ":", *"colours", "enter", *"light", "enter")
        for key in "13":
            driver.press(key)
            papers = {each.style.bgcolor.get_truecolor() for strip in driver.strips for each in strip if each.text}
            assert all(paper.blue > 0xC0 for paper in papers)


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_a_zoomed_pane_and_the_help_fill_the_room_between_the_bars(attack, size):
    before = attack.resize(*size)
    lines = attack.press("z").split("\n")
    assert lines[0] == before.split("\n")[0] and "".join(lines).count("╭") == 1
    assert len(lines[1]) == len(lines[-3]) == size[0] and lines[-3].startswith("╰")
    assert attack.press("z") == before
    attack.resize(80, 24)
    assert "forged" not in "".join(attack.press("?").split("\n")[-4:]) and attack.screen.count("╰") == 1
