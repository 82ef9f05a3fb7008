"""What a reader is told about an attack."""

import re

import pytest

from elench.engine.evidence.report.results import Attacked, Result
from elench.engine.evidence.text.attack import attack_lines
from elench.engine.evidence.text.words import wrapped
from elench.engine.kernel.replay import replay
from tests import ROOT
from tests.engine.kernel.scripted import PRELUDE, attack_on, problem_of
from tests.engine.kernel.test_replay import CASES, SECRET
from tests.running import findings

CH07 = (ROOT / "examples/rfid/ch07.pv").read_text()
FORGERY = """RecordedSession send; Reader send;
Reader receive (xor(M2, xor(M1[0, 4], M1[1, 4])), M1[2, 4]); Reader event"""
EXPONENTS = """const g: bitstring. fun exp(bitstring, bitstring): bitstring.
equation forall x: bitstring, y: bitstring; exp(exp(g, x), y) = exp(exp(g, y), x).
"""


def lines_of(model, script, width=80, unicode=True):
    problem = problem_of(model)
    query, attack = problem.model.queries[0], attack_on(problem, script)
    result = Result(1, query, Attacked("asp", 0, attack))
    return attack_lines(result, problem, width, unicode)


def told(model, script):
    return " ".join(" ".join(lines_of(model, script)).split())


def case(name):
    return told(PRELUDE + CASES[name][0], CASES[name][1])


def test_ch07_gives_the_forged_nonce_and_why_the_hashes_coincide():
    text = told(CH07, FORGERY)
    assert "Reader.2 I -> Reader (line 50)" in text
    assert "r2 = r1 ⊕ r1_s1 ⊕ r2_s1" in text
    assert "r2_s1 is field 2 of step 1" in text
    assert "= r1_s1 ⊕ r2_s1, because r1 occurs twice under xor and cancels" in text
    assert "g = h(r1 ⊕ r2 ⊕ k) and g_s1 = h(r1_s1 ⊕ r2_s1 ⊕ k) are the same value" in text


def test_long_terms_go_by_their_let_names():
    text = told(CH07, FORGERY)
    assert "left(masked_id_s1)" in text and "masked_id_s1 = g_s1 ⊕ rotate(id, g_s1) (line 44)" in text


@pytest.mark.parametrize("name", CASES)
def test_no_internal_name_shows_and_no_law_is_invoked_without_need(name):
    text = case(name)
    assert "~" not in text and not re.search(r"\w\[\d*\]", text) and "thanks to the laws" not in text


@pytest.mark.parametrize("width", [40, 80, 132])
@pytest.mark.parametrize("name", ["injectivity", "private channel", "phases", "barrier", "tables"])
def test_every_line_fits_and_can_be_ascii(name, width):
    lines = lines_of(PRELUDE + CASES[name][0], CASES[name][1], width, unicode=False)
    assert all(len(line) <= width and line.isascii() for line in lines) and any(
        "--" in line and "|" in line for line in lines
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("recipes", "Deconstruction: - senc(s, k) is the message of step 1. - k is the message of step 2. - s = sdec("),
        ("xor", "because k and a each occur twice under xor and cancel"),
        ("else branch", "fails, so main takes its else branch"),
        ("private channel", "A.1 A -> B on d"),
        ("injectivity", "At step 7 B#2 raises end(a). The query is injective"),
        ("injectivity", "share begin(a) at step 2"),
        ("correspondence", "requires event(begin(a)) by then. No event begin has been raised"),
        ("empty table", "finds no matching row in t"),
        ("suchthat", "chooses x = g"),
    ],
)
def test_each_kind_of_step_is_told(name, words):
    assert words in case(name)


def test_instances_and_their_names_are_numbered():
    text = told(PRELUDE + CASES["fresh names"][0], "A send; A#2 send; A#2 receive h(M2); A#2 send; I deduce M3")
    assert "A#2.2 I -> A#2" in text and "n_2 is the message of step 2" in text


def test_a_role_called_i_is_not_the_intruder():
    assert "I.1 I -> Intruder" in told(PRELUDE + SECRET + "let I = out(c, s). process I", "I send; I deduce M1")


def test_a_secret_variable_is_named_with_its_value():
    model = PRELUDE + "query secret x. process let x = h(k) in out(c, x)"
    assert "main has x = h(k), and at step 2 I knows x" in told(model, "main event; main send; I deduce M1")


@pytest.mark.parametrize("name", ["n", "z"])
def test_diffie_hellman_is_cited_whichever_side_is_the_normal_form(name):
    process = (
        f"process new {name}: bitstring; out(c, exp(g, {name})); in(c, y: bitstring); out(c, senc(s, exp(y, {name})))"
    )
    model = PRELUDE + EXPONENTS + "free u: bitstring." + SECRET + process
    text = told(model, "main send; main receive exp(g, u); main send; I deduce sdec(M2, exp(M1, u))")
    assert "because exp(exp(g, x), y) = exp(exp(g, y), x) (line 7)" in text


def test_a_key_that_fits_only_by_the_laws_is_pointed_out():
    process = """process out(c, senc(s, xor(k, a))); in(c, (m: bitstring, x: bitstring));
    let y = sdec(m, xor(xor(k, b), x)) in out(c, y)"""
    text = told(PRELUDE + SECRET + process, "main send; main receive (M1, xor(a, b)); main send; I deduce M2")
    assert "passes only thanks to the laws" in text and "b occurs twice under xor and cancels" in text


def test_a_term_of_exponential_size_is_told_briefly():
    lets = " ".join(f"let x{n + 1} = h((x{n}, x{n})) in" for n in range(60))
    process = f"process in(c, x0: bitstring); {lets} out(c, x60); in(c, =x60); out(c, s)"
    assert (
        len(told(PRELUDE + SECRET + process, "main receive a; main send; main receive M1; main send; I deduce M2"))
        < 9000
    )


def test_a_line_breaks_between_terms_rather_than_inside_one():
    assert wrapped("first(a, b) second(c, d, e)", 24) == ["first(a, b)", "second(c, d, e)"]


@pytest.mark.parametrize(("first", "second"), ["ab", "ba"])
@pytest.mark.parametrize(
    "match",
    [
        "in(c, pair(x, y));",
        "let pair(x, y) = pair(a, b) in",
        "out(d, pair(a, b)) | in(d, pair(x, y));",
        "insert t(pair(a, b)); get t(pair(x, y)) in",
        "insert t(pair(a, b)); get t(pair(x, y)) suchthat x = {first} in",
    ],
)
def test_of_several_matches_the_one_that_the_run_takes_is_told(match, first, second):
    problem = problem_of(f"""{PRELUDE} {SECRET} free d: channel [private]. table t(bitstring).
        fun pair(bitstring, bitstring): bitstring [data].
        equation forall x: bitstring, y: bitstring; pair(x, y) = pair(y, x).
        process {match.format(first=first)} if (x, y) = ({first}, {second}) then out(c, s)""")
    query = problem.model.queries[0]
    attack = replay(problem, query, findings("asp", problem)[0].schedule)
    result = Result(1, query, Attacked("asp", 0, attack))
    text = " ".join(attack_lines(result, problem, 200, True))
    assert f"x = {first} and y = {second}" in text
    assert ("thanks to the laws" in text) == (first == "b")
