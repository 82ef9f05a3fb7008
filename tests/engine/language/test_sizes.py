"""A product or a power whose normal form is too large is refused when the model is read."""

import pytest

from elench.engine.runtime.failures import failure_of
from elench.engine.source import InputError
from elench.engine.terms.prime_group import Oversized
from tests.engine.terms.own_laws import DECLARED, INEXACT
from tests.running import group_problem, problem_of

OPENING = "free c: channel. const a, b, d: exponent. letfun square(x: exponent) = times(x, x). event seen(exponent).\n"
SQUARED = "".join(f"let x{at + 1} = times(x{at}, x{at}) in " for at in range(30))


@pytest.mark.parametrize(
    "text",
    [
        f"process in(c, x0: exponent);\n{SQUARED} out(c, x30)",
        f"process let (x0: exponent, y: G) = (add(a, add(b, d)), g) in\n{SQUARED} 0",
        f"process new x: exponent;\nin(c, =exp(g, {'square(' * 12}x{')' * 12}))",
        f"process new x: exponent;\nif a = {'square(' * 12}choice[x, add(x, a)]{')' * 12} then 0",
        f"\nquery x0: exponent; {SQUARED[: SQUARED.index('let x13')]} event(seen(x12)).\nprocess 0",
    ],
)
def test_a_large_normal_form_is_an_error_at_its_place(text):
    with pytest.raises(InputError, match="more than 2,000 factors") as raised:
        group_problem(OPENING + text)
    assert raised.value.position.line == 3


def test_so_is_one_in_an_equation_or_under_a_models_own_laws():
    product = "times(add(a, b), " * 60 + "x" + ")" * 60
    with pytest.raises(InputError, match="factors") as raised:
        group_problem(f"{OPENING} fun f(exponent): exponent. equation forall x: exponent; f(x) = {product}. process 0")
    assert raised.value.position.line == 2
    with pytest.raises(InputError, match="factors"):
        problem_of(f"{DECLARED}{INEXACT['a field on g']} process let x0 = add(a, b) in {SQUARED} 0")


def test_a_hash_keeps_each_part_small():
    chain = "".join(f"let x{at + 1} = h(times(x{at}, x{at})) in " for at in range(30))
    assert group_problem(f"{OPENING} fun h(exponent): exponent. process let x0 = a in {chain} out(c, x30)")


def test_one_that_only_a_run_shows_is_no_bug():
    assert failure_of(Oversized("an exponent has more than 2,000 factors")).code == "input"


@pytest.mark.parametrize(("operator", "type"), [("add", "exponent"), ("mul", "G")])
def test_too_many_different_atoms_are_refused(operator, type):
    names = [f"n{at}" for at in range(101)]
    parts = names
    while parts[1:]:
        parts = [*parts[2:], f"{operator}({parts[0]}, {parts[1]})"]
    with pytest.raises(InputError, match="more than 100 different"):
        group_problem(f"{OPENING} const {', '.join(names)}: {type}. process out(c, {parts[0]})")
