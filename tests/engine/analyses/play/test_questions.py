"""Deriving a term, finding an input that passes, and having `asp` finish a run."""

import pytest

from elench.engine.kernel.schedule import Rejected
from tests.engine.analyses.play.playing import challenged, example, finish, rechecked, role, simulator, standings, start


def test_a_derivable_term_comes_with_a_recipe_that_can_be_typed_and_its_construction():
    player, reader = challenged()
    answer = player.derive(reader, "h(xor(r1, r2_s1))")()
    assert answer.is_found and answer.recipe == "h(xor(#2, #1.2))"
    assert "r2_s1 is field 2 of step 1." in answer.sentences


def test_only_complete_deduction_says_that_a_term_cannot_be_derived():
    player = simulator("process out(c, enc(s, k))")
    player.step(())
    answer = player.derive(None, "h((s, c))")()
    assert not answer.is_found and "cannot derive" in answer.headline and "lacks s" in answer.sentences[0]
    answer = challenged()[0].derive(None, "g_s1")()
    assert not answer.is_found and "No recipe was found" in answer.headline and "no proof" in answer.sentences[-1]


def test_a_key_is_derived_from_two_signatures_in_a_prime_group():
    player = example("exponents/schnorr.pv", "prime-group")
    player.run_on(())
    for message in "own1", "own2":
        assert standings(player)[0] == "not violated"
        player.send(thread := start(player, "Signer"), message)
        player.run_on(thread)
    assert player.derive(None, "g^x^own3")().is_found
    assert player.derive(None, "g^0")().recipe == player.derive(None, "identity")().recipe
    answer = player.derive(None, "x")()
    assert answer.is_found and standings(player)[0] == "violated"
    player.send(thread := start(player, "Signer"), answer.recipe)
    assert dict(role(player, "Signer#3").variables)["m"] == "x"


def test_the_input_that_is_found_for_ch07_is_its_attack():
    player, reader = challenged()
    answer = player.solve(reader)()
    assert answer.is_found and "line 53" in answer.headline
    player.send(reader, answer.recipe)
    assert role(player, "Reader").text == "event reader_accepts"


def test_where_not_every_test_can_be_passed_the_input_goes_as_far_as_it_can():
    player = simulator(
        """process out(c, enc(h(k), k)); in(c, (x: bitstring, y: bitstring));
        let z = dec(x, k) in
        if y = h(x) then
        out(c, dec(y, k))"""
    )
    player.step(())
    answer = player.solve(())()
    assert not answer.is_found and "line 10" in answer.headline and answer.recipe == "(#1, h(#1))"
    assert "This one passes the tests on lines 8 and 9." in answer.sentences


def test_an_input_is_found_that_fits_a_row_of_a_table():
    player = simulator(
        """table t(bitstring). process new n: bitstring; insert t(h(n)); out(c, n);
        in(c, x: bitstring); get t(=x) in out(c, s)"""
    )
    player.run_on(())
    assert player.solve(())().recipe == "h(#2)"


def test_asp_extends_the_run_with_a_new_session_when_the_first_is_spoilt():
    player, reader = challenged()
    player.send(reader, "(own1, own2)")
    past = player.play.schedule
    finish(player)
    assert player.play.schedule[: len(past)] == past and role(player, "Reader#1").standing == "stopped"
    assert rechecked(player) == [("attack", True)]
    player.keep(player.tree.present.id, {0: player.board().written})
    with pytest.raises(Rejected, match="already"):
        player.finish(0, 60)


def test_asp_finds_nothing_once_the_only_chance_is_spent():
    player = simulator("query attacker(s). process in(c, x: channel); if x = c then out(c, s)")
    assert player.finish(0, 60)().is_found
    player.send((), "own1")
    assert not player.finish(0, 60)().is_found


def test_asp_counts_the_events_rows_and_phases_of_the_past():
    player = simulator(
        """table t(bitstring). query x: bitstring; event(ended(x)) ==> event(began(x)).
        let A = new n: bitstring; event began(n); insert t(n); insert t(h(n)); out(c, n).
        let B = phase 1; in(c, x: bitstring); get t(=x) in event ended(x).
        process !A | B"""
    )
    start(player, "A")
    player.step(role(player, "B").thread)
    finish(player)
    assert player.board().moves[-1].text == "B event ended(h(n))" and standings(player) == ["violated"]


@pytest.mark.parametrize(
    ("name", "query"), [("exponents/schnorr.pv", 0), ("rfid/kcl07.pv", 0), ("key-exchange/needham-schroeder.pv", 0)]
)
def test_asp_finishes_an_attack_from_each_of_its_steps(name, query):
    player = example(name, *["prime-group"] * name.startswith("exponents"))
    finish(player, query)
    for move in player.tree.present.path()[1:-1]:
        player.go(move.id)
        finish(player, query)
        assert player.play.schedule[: len(move.play.schedule)] == move.play.schedule
        assert standings(player)[query] == "violated"
