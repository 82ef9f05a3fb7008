"""Runs are told as people write them."""

import pytest

from elench.engine.language.syntax.printer.notation import typeset
from elench.engine.source import InputError
from tests import ROOT
from tests.engine.evidence.explain.test_explanations import EXPONENTS, lines_of, told
from tests.engine.provers.external.provers import command
from tests.running import problem_of, verdicts

HEAD = """free c: channel. free a, b, d: bitstring. free s: bitstring [private]. fun h(bitstring): bitstring.
query attacker(s). """


@pytest.mark.parametrize(
    ("text", "raised", "plain"),
    [
        ("a ⊕ g^x", "a ⊕ gˣ", "a xor g^x"),
        ("g^(x·y2)", "gˣʸ²", "g^(x*y2)"),
        ("g^sk", "g^sk", "g^sk"),
        ("g^h(x)", "g^h(x)", "g^h(x)"),
        ("g^(x + y)", "g^(x + y)", "g^(x + y)"),
        ("g^q", "g^q", "g^q"),
    ],
)
def test_an_exponent_is_raised_only_where_that_reads_the_same(text, raised, plain):
    assert (typeset(text, True), typeset(text, False)) == (raised, plain)


def test_a_sum_is_flat_and_a_power_is_raised():
    model = f"{HEAD} {EXPONENTS} process new x: bitstring; out(c, (xor(a, xor(b, d)), exp(g, x), s))"
    script = "main send; I deduce M1[2, 3]"
    assert "(a ⊕ b ⊕ d, gˣ, s)" in told(model, script)
    assert "(a xor b xor d, g^x, s)" in "\n".join(lines_of(model, script, unicode=False))


def test_a_term_goes_by_the_name_that_let_gave_it():
    text = told(f"{HEAD} process let key = h(h(a)) in out(c, (h(key), s))", "main send; I deduce M1[1, 2]")
    assert "(h(key), s)" in text and "key = h(h(a))" in text


@pytest.mark.parametrize(("sent", "verdict"), [("xor(a, s, b, d)", "attack"), ("xor(s, a, s)", "proved")])
def test_xor_takes_any_number_of_arguments(sent, verdict):
    assert verdicts("horn", f"{HEAD} process out(c, {sent})") == [verdict]


def test_in_a_query_too_and_no_other_function_does():
    assert verdicts("horn", f"{HEAD} query attacker(xor(s, a, s)). process 0") == ["proved", "attack"]
    with pytest.raises(InputError, match="argument"):
        problem_of(f"{HEAD} fun f(bitstring, bitstring): bitstring. process out(c, f(a, b, d))")


def test_a_time_is_told_as_the_step_of_the_chart():
    model = """free c: channel. event first. event second. query i, j: time;
        event(second)@i ==> event(first)@j && j < i.
        process out(c, c); out(c, c); event second"""
    text = told(model, "main send; main send; main event")
    assert "At step 3" in text and "j < step 3" in text


def test_a_failed_condition_of_privacy_is_not_counted_as_an_attack(tmp_path):
    lines = command(tmp_path, "privacy", ROOT / "examples/privacy/bac.pi")[1].splitlines()
    verdicts = [each.split()[0] for each in lines[lines.index("Verdicts") + 1 : -2] if each[2] != " "]
    assert set(verdicts[:-1]) == {"proved", "fails"} and verdicts[-1] == "attack" and lines[-1].startswith("1 attack;")
