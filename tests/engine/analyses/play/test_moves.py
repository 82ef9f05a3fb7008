"""Moves, recipes and the tree of runs."""

import pytest

from elench.engine.analyses.play.data import Mistake
from elench.engine.kernel.schedule import Rejected
from tests.engine.analyses.play.playing import challenged, example, rechecked, role, simulator, standings, start

FORGERY = "(xor(#2, #1.1, #1.2), #1.3)"


@pytest.mark.parametrize(
    "recipe",
    [
        FORGERY,
        "(xor(<step 2>, xor(<step 1>.1, <step 1>.2)), <step 1>.3)",
        "(xor(r1, r1_s1, r2_s1), left(masked_id_s1))",
        "(#2 ⊕ #1.1 xor (#1.2 + zero), #1.3)",
        "(xor(own1, #2, #1.1, own1, zero, #1.2), (#1).3)",
    ],
)
def test_ch07_falls_to_its_recipe_however_that_is_written(recipe):
    player, reader = challenged()
    player.send(reader, recipe)
    assert standings(player) == ["not violated"]
    player.step(reader)
    assert standings(player) == ["violated"]
    assert rechecked(player) == [("attack", True)]


@pytest.mark.parametrize(
    ("text", "wrong", "words"),
    [
        ("(#2, #7)", "#7", "no message at step 7"),
        ("(#1.5, #2)", "#1.5", "fields 1 to 4"),
        ("#2.1", "#2.1", "r1 has no fields"),
        ("h(#1, #2)", "h(#1, #2)", "h takes 1 argument, but has 2"),
        ("(rotat(#1, #2), #2)", "rotat", "did you mean rotate?"),
        ("(h(xor(#2, k)), #2)", "k", "no recipe was found for k"),
        ("h(#2^#2)", "#2^#2", "no power"),
        ("r1(#1)", "r1(#1)", "no function"),
        ("(#1 #2)", "#2", "expected a comma"),
        ("h([#1])", "[", "expected a name"),
        ("h(#1", "", "expected a comma"),
        ("", "", "expected a name"),
        ("#1 + 123456789", "123456789", "at most"),
        ("(" * 300, "(", "nested too deeply"),
    ],
)
def test_a_bad_recipe_is_located_and_makes_no_move(text, wrong, words):
    player, reader = challenged()
    before = player.play
    with pytest.raises(Mistake) as caught:
        player.send(reader, text)
    assert text[caught.value.start : caught.value.end] == wrong and words in caught.value.message
    assert player.play is before


def test_a_typed_model_gives_a_new_name_the_type_that_is_wanted_and_refuses_another():
    player = simulator(
        """set ignoreTypes = false. type key. fun seal(key): bitstring.
        process in(c, (x: key, y: bitstring)); if y = seal(x) then out(c, s)"""
    )
    with pytest.raises(Mistake, match="seal takes a key here, but this is a channel"):
        player.send((), "(own1, seal(c))")
    player.send((), "(own1, seal(own1))")
    assert role(player, "main").text == "out(c, s)"


@pytest.mark.parametrize(
    ("body", "recipe", "why"),
    [
        ("in(c, x: bitstring); if x = h(k) then out(c, s)", "own1", ["the test fails", "own1", "h(k)"]),
        ("in(c, (x: bitstring, y: bitstring)); out(c, s)", "own1", ["does not match", "not a tuple of 2"]),
        ("in(c, x: bitstring); let y = dec(x, k) in out(c, s)", "own1", ["the match fails", "No rule of dec"]),
        ("in(c, x: bitstring); out(c, dec(x, k))", "own1", ["a term fails", "No rule of dec"]),
        ("in(c, x: channel); if x <> c then out(c, s)", "c", ["test fails"]),
    ],
)
def test_a_role_that_stops_says_where_and_why(body, recipe, why):
    player = simulator(f"process {body}")
    player.send((), recipe)
    row = role(player, "main")
    assert row.standing == "stopped" and "line 7" in row.why[0]
    assert all(each in " ".join(row.why) for each in why)


def test_a_move_after_an_undo_opens_a_branch_and_the_same_move_does_not():
    player, reader = challenged()
    player.send(reader, "#1")
    first = player.board().id
    player.undo()
    player.send(reader, FORGERY)
    second, moves = player.board().id, player.board().moves
    assert [(each.id, each.depth, each.is_played) for each in moves[-2:]] == [(second, 1, True), (first, 0, False)]
    player.undo()
    player.redo()
    assert player.board().id == second
    player.undo()
    player.send(reader, "#1")
    assert (player.board().id, len(player.board().moves)) == (first, len(moves))
    player.go(0)
    with pytest.raises(Rejected, match="start of the run"):
        player.undo()


def test_private_channels_tables_and_barriers_are_played():
    player = simulator(
        """free d: channel [private]. table t(bitstring).
        query attacker(s).
        let A = out(d, k); insert t(k); insert t(s); sync 1.
        let B = in(d, x: bitstring); sync 1; get t(y) in out(c, y).
        process A | B"""
    )
    assert role(player, "B").options == ("A passes k to B",)
    with pytest.raises(Rejected, match="does not wait for a message"):
        player.send((1,), "own1")
    player.step((1,))
    with pytest.raises(Rejected, match="barrier"):
        player.step((1,))
    player.run_on((0,))
    player.step((1,))
    assert role(player, "B").options == ("get t(k)", "get t(s)")
    player.step((1,), 1)
    player.run_on((1,))
    assert rechecked(player) == [("attack", True)]


def test_a_passive_attacker_overhears_and_cannot_send():
    player = simulator("set attacker = passive. query attacker(s). process out(c, s) | in(c, x: bitstring)")
    with pytest.raises(Rejected):
        player.send((1,), "own1")
    player.step((1,))
    assert standings(player) == ["violated"]


def test_two_replications_of_a_role_are_told_apart_by_its_arguments():
    player = simulator("let A(x: bitstring) = out(c, x). process (!A(s)) | (!A(h(k)))")
    assert [each.text.removeprefix("start a session with ") for each in player.board().roles] == ["x = s", "x = h(k)"]


def test_a_second_session_has_its_own_name_before_it_acts():
    player = example("rfid/ch07.pv")
    start(player, "Reader")
    player.step(role(player, "Reader", "spare").thread)
    assert role(player, "Reader#2").text == "out(c, r1_2)"


def test_the_honest_run_goes_through_the_attacker_and_each_step_can_be_gone_back_to():
    player = example("key-exchange/needham-schroeder.pv")
    answer = player.honest()()
    player.extend(0, answer.run, is_whole=True)
    assert answer.sentences == ("Every role finishes.",)
    assert all(each.kind != "pass" for each in player.play.schedule)
    assert "violated" not in standings(player)
    board, again = player.board(), example("key-exchange/needham-schroeder.pv")
    again.load(board.query, board.written, step=3)
    assert len(again.narration.entries) == 3
    again.go(board.id)
    assert again.board().moves == board.moves
