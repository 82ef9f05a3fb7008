"""Which queries a run violates, in one world and in two, and the report that it is saved as."""

from elench.engine.analyses.play.judging import separating_test
from tests.engine.analyses.play.playing import example, rechecked, role, simulator, standings, start


def test_a_secret_is_lost_as_soon_as_it_can_be_derived():
    player = simulator(
        """query attacker(s). query secret n. query attacker(new n). query x: bitstring; attacker(enc(x, s)).
        process new n: bitstring; out(c, enc(s, k)); out(c, enc(h(k), s)); out(c, k); out(c, enc(n, s))"""
    )
    seen = []
    for _ in range(4):
        player.step(())
        seen.append([each == "violated" for each in standings(player)])
    assert seen == [[False] * 4, [False, False, False, True], [True, False, False, True], [True] * 4]
    assert rechecked(player) == [("attack", True)] * 4


def test_a_secret_of_an_earlier_phase_is_judged_by_what_was_known_then():
    text = "query attacker(s) phase 0. query attacker(k) phase 0. query attacker(k). "
    player = simulator(text + "process out(c, s); phase 1; out(c, k)")
    for _ in range(3):
        player.step(())
    assert standings(player) == ["violated", "not violated", "violated"]


def test_a_replay_breaks_only_the_injective_query():
    player = simulator(
        """query x: bitstring; event(ended(x)) ==> event(began(x)).
        query x: bitstring; inj-event(ended(x)) ==> inj-event(began(x)).
        let A = event began(s); out(c, enc(s, k)).
        let B = in(c, x: bitstring); event ended(dec(x, k)).
        process A | !B"""
    )
    player.run_on((0,))
    for expected in "not violated", "violated":
        player.send(thread := start(player, "B"), "#2")
        player.step(thread)
        assert standings(player) == ["not violated", expected]
    assert rechecked(player) == [("unknown", False), ("attack", True)]


def test_a_run_that_breaks_a_restriction_is_not_judged():
    player = simulator(
        """restriction x: bitstring; event(ended(x)) ==> event(began(x)). query attacker(s).
        process event ended(k); out(c, s)"""
    )
    player.run_on(())
    (standing,) = player.judgement().standings
    assert standing.word == "not judged" and "restriction on line 7" in standing.sentences[0]


def test_a_weak_secret_is_judged_on_the_plain_run_and_a_strong_one_on_its_own_worlds():
    player = simulator("weaksecret s. noninterf k. process out(c, h(s)); out(c, h(k))")
    player.run_on(())
    assert standings(player) == ["violated", "elsewhere"]
    player.restart(1)
    player.step(())
    assert standings(player) == ["elsewhere", "not violated"]
    player.step(())
    assert rechecked(player) == [("unknown", False), ("attack", True)]


def test_two_worlds_move_together_until_a_test_parts_them():
    player = example("rfid/kcl07.pv")
    assert role(player, "Tag", "spare").text == "start a session with a new id and k"
    start(player, "Tag")
    for _ in range(2):
        assert (standings(player), separating_test(player.narration)) == (["not violated"], "")
        thread = start(player, "Tag")
        player.send(thread, "own1")
        player.step(thread)
    assert player.board().heard[-1].other
    assert "holds only on the left side" in separating_test(player.narration)
    assert rechecked(player) == [("attack", True)]


def test_a_step_that_only_the_second_world_can_make_is_offered_and_leaves_the_first_behind():
    player = simulator("free a, b: bitstring. process in(c, x: bitstring); if x = choice[a, b] then out(c, a)")
    player.send((), "b")
    row = role(player, "main")
    assert row.text == "only on the right side: out(c, a)"
    assert "on the left side, main has stopped at line 7" in row.why[0]
    player.step(())
    assert player.board().world == "on the right side" and "have parted" in player.board().parting
    assert rechecked(player) == [("attack", True)]


def test_worlds_that_part_are_no_attack_if_the_other_can_follow_in_another_way():
    player = simulator("free a, b: bitstring. process out(c, choice[a, b]) | out(c, choice[b, a])")
    player.step((0,))
    assert "The worlds part" in separating_test(player.narration)
    assert standings(player) == ["not violated"]
