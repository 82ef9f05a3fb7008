"""The Simulate view, by keys."""

import subprocess
import sys

from tests import ROOT
from tests.tui.app.driver import CH07, LEAK, SAVED_CH07, opened, written

CHALLENGED = "space", "down", "down", "space"  # a recorded session, and a reader that has sent its challenge
FORGERY = "(xor(#2, #1.1, #1.2), #1.3)"
ENDLESS = """free c: channel.
free s: bitstring [private].
query attacker(s).
process ! (! in(c, x: bitstring); ! out(c, x))
"""


def played(ui, *keys):
    """The screen once the simulator has nothing left to do."""
    ui.press(*keys)
    return ui.until(lambda: ui.top.simulation.shown and not ui.top.simulation.is_working)


def status(screen):
    return screen.split("\n")[-2]


def test_the_attack_on_ch07_is_rebuilt_by_hand_and_saved_as_a_report_that_recheck_accepts(tmp_path):
    with opened(CH07) as ui:
        assert "not violated" in status(played(ui, "6"))
        assert "in(c, (r2, response))" in played(ui, *CHALLENGED)
        screen = played(ui, "enter", *"(xo", "tab", *"#2, #1.1, #1.2), #1.3)", "enter")
        assert "forges a message for Reader" in screen and "not violated" in status(screen)
        screen = played(ui, "enter")
        assert "✗ violated  event(reader_accepts)" in status(screen) and "At step 4 Reader raises" in screen
        query = next(each for each in ui.strips[-2] if "reader_accepts" in each.text)
        assert query.style.color.get_truecolor().hex == "#ff7a85"
        assert "Wrote" in ui.press("x", "enter", "ctrl+u", *str(tmp_path / "run.json"), "enter")
        assert "not violated" in status(played(ui, "u"))
    command = [sys.executable, "-m", "elench.tui", "recheck", tmp_path / "run.json"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0 and "the kernel replayed the run" in checked.stdout


def test_keys_that_arrive_together_act_in_order():
    with opened(CH07) as ui:
        played(ui, "6")
        assert "✗ violated" in status(played(ui, *CHALLENGED, "enter", *FORGERY, "enter", "enter"))


def test_a_report_never_replaces_the_model(tmp_path):
    model = written(tmp_path, LEAK)
    with opened(model) as ui:
        played(ui, "6")
        assert "✗ 1 of 2 violated" in status(played(ui, "enter"))
        assert "Not exported" in ui.press("x", "enter", "ctrl+u", *str(model), "enter", "down", "enter")
    assert model.read_text() == LEAK


def test_a_bad_recipe_keeps_its_dialog_with_the_place_marked_and_is_never_markup():
    with opened(CH07) as ui:
        played(ui, "6")
        lines = played(ui, *CHALLENGED, "enter", *"(#2, [bold]k)", "enter").split("\n")
        at = next(at for at, line in enumerate(lines) if "column 6: expected a name" in line)
        assert lines[at + 1].index("[bold]k") == lines[at + 2].index("^")
        assert "no recipe was found for k" in played(ui, "ctrl+u", *"(#2, k)", "enter")
        assert "in(c, (r2, response))" in ui.press("escape") and not ui.app.screen.is_modal


def test_tab_completes_as_far_as_the_words_agree_and_then_goes_through_them():
    with opened(CH07) as ui:
        played(ui, "6")
        assert "function of bitstring" in played(ui, *CHALLENGED, "d", *"h(r")
        field, seen = ui.app.screen.field, []
        for key in "2", "tab", "ctrl+u", "#", "1", ".", "tab", "tab", "shift+tab":
            ui.press(key)
            seen.append(field.value)
        assert (seen[1], *seen[-3:]) == ("h(r2_s1", "#1.1", "#1.2", "#1.1")


def test_a_forwarded_message_stops_the_reader_and_another_after_an_undo_opens_a_branch():
    with opened(CH07) as ui:
        played(ui, "6")
        screen = played(ui, *CHALLENGED, "m", "enter")
        assert "✗ stopped" in screen and "r1 is not a tuple of 2" in screen
        assert "This input passes the test on line 53" in played(ui, "left", "i")
        screen = played(ui, "enter", "enter", "space")
        assert "2 branches" in screen and "✗ violated" in status(screen)
        screen = played(ui, "tab", "G")
        assert "✗ stopped" in screen and "not violated" in status(screen)


def test_a_term_is_derived_with_its_construction_or_said_not_to_be_found():
    with opened(CH07) as ui:
        played(ui, "6")
        screen = played(ui, *CHALLENGED, "d", *"xor(r1, r2_s1)", "enter")
        assert "recipe  xor(#2, #1.2)" in screen and "r2_s1 is field 2 of step 1" in screen
        assert "No recipe was found for k" in played(ui, "d", "k", "enter")


def test_a_saved_attack_is_played_from_one_of_its_steps_and_asp_finishes_it():
    with opened(SAVED_CH07) as ui:
        assert "p play" in ui.press("enter", "down")
        assert "in(c, (r2, response))" in played(ui, "p") and ui.view.title == "Simulate"
        assert "✗ stopped" in played(ui, "enter", *"(own1, own2)", "enter")
        screen = played(ui, "a")
        assert "asp has finished" in screen and "✗ violated" in status(screen) and "Reader#2" in screen


def test_the_honest_run_is_a_place_to_start_from():
    with opened(ROOT / "examples/key-exchange/needham-schroeder.pv", size=(140, 40)) as ui:
        played(ui, "6")
        screen = played(ui, "o", "enter")
        assert "Every role finishes" in screen and "relayed" in screen
        assert "◀ input" in played(ui, *["left"] * 4)


def test_moves_are_made_while_a_search_runs_and_c_ends_it(tmp_path):
    with opened(written(tmp_path, ENDLESS), timeout=900) as ui:
        played(ui, "6")
        ui.press("a", "enter")
        screen = ui.until(lambda: ui.top.simulation.board.id)
        assert "a session of" in screen and "asp is searching" in status(screen)
        assert "asp is searching" not in played(ui, "c", "w")


def test_two_worlds_are_shown_side_by_side_and_seen_to_part_in_ascii(tmp_path):
    text = "free c: channel. free a, b: bitstring.\nprocess out(c, choice[a, b])\n"
    with opened(written(tmp_path, text), unicode=False) as ui:
        assert "in both worlds" in played(ui, "6")
        screen = played(ui, "enter", "tab", "tab", "tab", "z")
        assert screen.isascii() and "x violated" in status(screen)
        assert "The worlds part: #1 = a holds only on the left side." in screen
        assert "right  b" in ui.press("w")


def test_the_run_is_played_again_when_the_model_is_saved(tmp_path):
    model = written(tmp_path, LEAK)
    with opened(model) as ui:
        played(ui, "6")
        assert "#1  s" in played(ui, "enter", "w")
        model.write_text(LEAK.replace("out(c, s)", "out(c, (kept, s))"))
        ui.until(lambda: "#1.1  kept" in ui.screen)
        assert "2 of 2 violated" in status(played(ui))
