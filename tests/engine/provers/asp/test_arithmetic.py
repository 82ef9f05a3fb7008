"""The bounded search under arithmetic on exponents."""

import subprocess
import sys

import clingo
import pytest

from elench.engine.provers.asp.arithmetic import conflicts
from elench.engine.provers.asp.export import export
from elench.engine.provers.interface import GaveUp, Run, Searched
from tests.engine.provers.asp.exponents import ALIKE, ATTACKED, DISTINGUISHED, DONE, KEY, PRELUDE, SECRET, SECURE
from tests.engine.provers.asp.planted_exponents import planted_problem
from tests.engine.terms.own_laws import DECLARED, EXACT, INEXACT
from tests.running import findings, group_problem, problem_of

CURVE = """type P. type scalar. const B: P. const O: P [groupIdentity]. free c: channel.
fun padd(P, P): P [groupProduct]. fun smul(scalar, P): P [groupPower].
const zero: scalar [fieldZero]. const unit: scalar [fieldOne]. fun plus(scalar, scalar): scalar [fieldSum].
fun minus(scalar): scalar [fieldNegation]. fun by(scalar, scalar): scalar [fieldProduct].
fun over(scalar): scalar [fieldInverse]. event done. query event(done).
process new x: scalar; new e: scalar; out(c, (smul(x, B), e)); in(c, (R: P, z: scalar));
if smul(z, B) = padd(R, smul(e, smul(x, B))) then event done"""
SEALING = """free s: bitstring [private]. fun senc(bitstring, G): bitstring.
reduc forall m: bitstring, key: G; sdec(senc(m, key), key) = m. query attacker(s). process new x: Z; new y: Z;"""
BLINDING = """out(c, (exp(g, x), senc(s, exp(exp(g, x), y))));
in(c, Y: G); if Y <> exp(g, x) then out(c, exp(Y, y))"""
ROGUE = "out(c, exp(g, x)); in(c, Y: G); out(c, (exp(g, y), senc(s, exp(mul(Y, exp(g, x)), y))))"


def last_word(text, sessions):
    return findings("asp", group_problem(PRELUDE + text), sessions)[0]


def under(laws, process):
    return findings("asp", problem_of(f"{DECLARED} {(EXACT | INEXACT)[laws]} {SEALING} {process}"), 1)[0]


@pytest.mark.parametrize("name", ATTACKED)
def test_the_attack_is_found(name):
    assert isinstance(last_word(ATTACKED[name], 2), Run)


@pytest.mark.parametrize("name", SECURE)
def test_one_session_is_searched_to_its_end(name):
    found = last_word(SECURE[name], 1)
    assert isinstance(found, Searched)
    assert any("as an element or as an exponent" in each for each in found.limits)


@pytest.mark.parametrize("seed", range(40))
def test_a_planted_run_is_found(seed):
    assert isinstance(findings("asp", planted_problem(seed), 1)[0], Run)


def test_the_operators_may_be_those_of_a_curve():
    assert isinstance(findings("asp", problem_of(CURVE), 1)[0], Run)


def test_a_man_in_the_middle_sends_a_power_of_the_generator():
    sent = [
        each.recipes[-1] for each in last_word(ATTACKED["a man in the middle"], 1).schedule if each.kind == "receive"
    ]
    assert [repr(each) for each in sent] == ["exp(g, ~a2)"]


def test_an_exponent_is_nought_just_to_fail_a_test():
    text = f"{DONE} in(c, e: exponent); if times(e, inv(e)) <> one then event done"
    assert isinstance(last_word(text, 1), Run)


def test_an_exponent_that_is_linear_in_no_secret_leaves_the_bound_open():
    found = last_word(f"{KEY} out(c, times(x, x))", 1)
    assert isinstance(found, GaveUp)
    assert "linear in none of its secrets" in found.reason


def test_an_equation_that_is_linear_in_no_unknown_leaves_the_bound_open():
    text = f"""{DONE} new n: exponent; out(c, n); in(c, (a: exponent, b: exponent));
        if add(times(a, a), times(b, b)) = n then event done"""
    assert "not linear in any exponent" in last_word(text, 1).reason


def test_equations_that_take_too_much_effort_leave_the_bound_open(monkeypatch):
    monkeypatch.setattr(conflicts, "TRIAL", 10)
    monkeypatch.setattr(conflicts, "EFFORT", 10)
    assert "too large to solve" in last_word(SECURE["a passive exchange"], 1).reason


def test_one_oracle_is_picked_out_of_many():
    others = " | ".join(["(new k: exponent; in(c, X: G); out(c, exp(X, k)))"] * 7)
    text = f"""{SECRET} new a: exponent; new H: G; out(c, (H, sealed(exp(H, a))));
        (in(c, X: G); if X <> H then out(c, exp(X, a))) | {others}"""
    assert isinstance(last_word(text, 1), Run)


@pytest.mark.parametrize("name", DISTINGUISHED)
def test_two_worlds_are_told_apart(name):
    assert isinstance(last_word(DISTINGUISHED[name], 1), Run)


@pytest.mark.parametrize("name", ALIKE)
def test_two_worlds_are_never_searched_to_their_end(name):
    assert isinstance(last_word(ALIKE[name], 1), GaveUp)


@pytest.mark.parametrize("laws", ["Tamarin's", "a module", "Tamarin's on g", "a field on g"])
def test_an_oracle_is_blinded_with_the_operators_that_there_are(laws):
    assert isinstance(under(laws, BLINDING), Run)


@pytest.mark.parametrize("laws", ["a module", "sums on g", "sums that commute"])
def test_a_rogue_key_is_made_with_the_operators_that_there_are(laws):
    assert isinstance(under(laws, ROGUE), Run)


def test_a_product_that_has_no_laws_makes_no_rogue_key():
    assert isinstance(under("Tamarin's", ROGUE), Searched)


def test_an_attack_on_the_cover_alone_is_neither_reported_nor_ruled_out():
    assert isinstance(under("sums on g", BLINDING), GaveUp)


def test_the_exported_program_says_what_it_assumes():
    program = export(group_problem(PRELUDE + ATTACKED["a man in the middle"]), (0,), 1)
    control = clingo.Control(["--heuristic=Domain", "--opt-mode=ignore"])
    control.add("base", [], program)
    control.ground([("base", [])])
    assert "atoms are assumptions" in program
    assert control.solve().satisfiable


def test_a_model_with_no_group_loads_no_library_for_polynomials():
    script = """import sys; from tests.running import verdicts
model = "free c: channel. free s: bitstring [private]. query attacker(s). process out(c, s)"
assert verdicts("asp", model) == ["attack"]
assert "flint" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
