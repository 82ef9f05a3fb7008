"""A model's own laws of a prime group are found by their shape, and keep their meaning as written."""

import random
import re

import pytest

from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import prepare
from elench.engine.provers.tptp.export import export
from elench.engine.source import InputError
from elench.engine.terms.term import App, Undecided, substitute, subterms, variables
from tests.engine.kernel.scripted import attack_on, recipe
from tests.engine.terms import own_laws as own
from tests.engine.terms.own_laws import DECLARED, EXACT, INEXACT
from tests.running import findings, group_problem, problem_of

ALL = EXACT | INEXACT


def read(equations, rest="process 0"):
    return problem_of(DECLARED + equations + rest)


def equal(problem, left, right):
    return problem.theory.normal(recipe(problem, left)) is problem.theory.normal(recipe(problem, right))


def drawn(rng, problem, type, depth):
    sides = subterms(side for each in problem.model.equations for side in each[:2])
    stated = {each.head for each in sides if isinstance(each, App)}
    symbols = [each for each in problem.model.symbols if each in stated or each.name in "gkabh"]
    head = rng.choice([each for each in symbols if each.type == type and (depth or not each.arity)])
    return head(*(drawn(rng, problem, each, depth - 1) for each in head.argument_types))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("scalar_first", [False, True])
def test_a_fragment_is_exact_or_has_a_cover_in_either_notation(name, scalar_first):
    text = DECLARED + ALL[name]
    argument = r"((?:[^(),]|\((?:[^()]|\([^()]*\))*\))+)"
    while scalar_first and "exp(" in text:
        text = re.sub(rf"exp\({argument}, {argument}\)", r"smul(\2, \1)", text)
    problem = problem_of(text + "process 0")
    theory = problem.theory
    assert (bool(theory.group), bool(theory.cover)) == (name in EXACT, name in INEXACT)
    assert theory.fragment.operators.scalar_first == scalar_first
    assert "not-understood" not in {each.law for each in problem.readings}
    assert [each.code for each in problem.notices] == ["field"] * ("field" in name or "vector" in name)


@pytest.mark.parametrize("name", ALL)
def test_a_normal_form_is_equal_in_the_cover_and_an_exact_one_uses_only_the_models_functions(name):
    rng, problem = random.Random(1), read(ALL[name])
    theory, whole = problem.theory, problem.theory.cover or problem.theory
    for _ in range(300):
        normal = theory.normal(term := drawn(rng, problem, "G", 4))
        assert whole.normal(normal) is whole.normal(term) and theory.normal(normal) is normal
        assert not any(part.head.hidden for part in subterms([normal]))
    for left, right, _ in problem.model.equations * 5:
        values = {each: drawn(rng, problem, each.type, 2) for each in variables([left, right])}
        sides = [theory.normal(substitute(each, values)) for each in (left, right)]
        assert not theory.are_apart(*sides) or (problem.has_unwritten_laws and "inv" in repr((left, right)))


@pytest.mark.parametrize(
    ("name", "left", "right", "holds"),
    [
        ("sums on g", "mul(exp(g, a), mul(k, exp(g, b)))", "mul(k, exp(g, add(b, a)))", True),
        ("sums on g", "mul(exp(g, a), over(exp(g, a)))", "exp(g, zero)", True),
        ("sums on g", "over(exp(g, a))", "exp(g, neg(a))", True),
        ("sums on g", "mul(exp(k, a), exp(k, b))", "exp(k, add(b, a))", False),
        ("sums on g", "exp(exp(g, a), b)", "exp(exp(g, b), a)", False),
        ("sums on g that commute", "exp(mul(exp(g, a), exp(g, b)), d)", "exp(exp(g, d), add(a, b))", True),
        ("sums on g that commute", "exp(exp(g, d), add(a, b))", "mul(exp(exp(g, d), a), exp(exp(g, d), b))", False),
        ("sums that commute", "exp(exp(g, b), add(a, d))", "mul(exp(exp(g, a), b), exp(exp(g, d), b))", True),
        ("sums that commute", "exp(mul(g, k), a)", "mul(exp(g, a), exp(k, a))", False),
        ("sums with no inverse", "exp(g, zero)", "e", False),
        ("Tamarin's on g", "exp(exp(g, a), inv(a))", "g", True),
        ("Tamarin's on g", "exp(exp(k, a), inv(a))", "k", False),
        ("Tamarin's with no unit law", "exp(k, one)", "k", False),
        ("Tamarin's with products", "exp(mul(exp(g, a), k), inv(a))", "mul(g, exp(k, inv(a)))", True),
        ("a module with no ring", "times(a, add(b, d))", "add(times(a, b), times(a, d))", False),
        ("a field on g", "times(add(times(h(exp(g, a)), d), times(b, d)), inv(add(h(exp(g, a)), b)))", "d", True),
        ("a field on g", "times(zero, inv(zero))", "one", False),
    ],
)
def test_a_model_gets_the_laws_that_it_states_and_no_other(name, left, right, holds):
    assert equal(read(INEXACT[name]), left, right) == holds


@pytest.mark.parametrize(
    "text",
    [
        DECLARED + own.on_g(own.COMMUTING),
        DECLARED + own.COMMUTING,
        DECLARED + own.ADD + own.MUL + own.OVER + own.SUM,
        DECLARED + own.MUL + own.OVER + own.PRODUCT,
        DECLARED + own.TIMES + own.POWER + own.laws("times(x, x) = one"),
        DECLARED + own.TIMES + own.POWER + own.laws("exp(g, a) = exp(k, b)"),
        DECLARED + own.ADD + own.TIMES + own.INV + own.MUL + own.OVER + own.on_g(own.POWER + own.SUM),
        DECLARED.replace("times(Z, Z): Z", "times(Z, Z): Z [data]")
        + own.laws("exp(exp(u, x), y) = exp(u, times(x, y))"),
    ],
)
def test_other_equations_get_no_group_and_no_cover(text):
    theory = problem_of(text + "process 0").theory
    assert not theory.group and not theory.cover and not theory.partial


def test_a_private_operator_makes_no_exact_fragment():
    theory = problem_of(DECLARED.replace("neg(Z): Z", "neg(Z): Z [private]") + own.MODULE + "process 0").theory
    assert theory.cover and not theory.group


OPENING = "event door. event key(G). reduc forall x: Z; power(exp(g, x)) = true. reduc forall u: G; same(u, u) = true."
KEYED = "query u: G; event(door) ==> event(key(exp(g, add(a, b)))). process in(c, u: G); event key(u); event door"


@pytest.mark.parametrize(
    ("rest", "script", "replays"),
    [
        ("in(c, =exp(g, add(a, b))); event door", "mul(exp(g, a), exp(g, b))", True),
        ("in(c, u: G); if u <> exp(g, a) then event door", "exp(g, b)", True),
        ("in(c, u: G); let y = same(u, exp(g, a)) in 0 else event door", "exp(g, b)", True),
        ("in(c, m: bitstring); let (u: G, v: G) = m in 0 else event door", "exp(g, b)", True),
        # These are equal in the whole group, and as written they are not known to be equal or to differ.
        ("in(c, =exp(k, add(a, b))); event door", "mul(exp(k, a), exp(k, b))", False),
        ("in(c, u: G); if u <> exp(k, add(a, b)) then event door", "mul(exp(k, a), exp(k, b))", False),
        ("in(c, u: G); let y = power(u) in 0 else event door", "e", False),
    ],
)
def test_the_cover_shows_the_kernel_that_two_messages_differ(rest, script, replays):
    problem = read(INEXACT["sums on g that commute"], f"{OPENING} query event(door). process {rest}")
    try:
        assert attack_on(problem, f"main receive {script}; main event") and replays
    except Rejected:
        assert not replays


def test_the_cover_shows_that_an_event_is_not_the_one_that_a_query_asks_for():
    problem = read(INEXACT["sums on g that commute"], OPENING + KEYED)
    assert attack_on(problem, "main receive exp(g, a); main event; main event")
    with pytest.raises(Rejected, match="does not violate"):
        attack_on(problem, "main receive mul(exp(g, a), exp(g, b)); main event; main event")


def test_an_unnamed_zero_of_another_sum_is_one_message_in_the_cover_too():
    cancelling = "fun f(Z, Z): Z." + own.laws("f(x, y) = f(y, x)", "f(f(x, y), z) = f(x, f(y, z))", "f(f(x, y), y) = x")
    problem = read(INEXACT["sums on g"] + cancelling)
    sides = ("exp(g, f(a, a))", "exp(g, f(h(exp(k, add(a, b))), h(mul(exp(k, a), exp(k, b)))))")
    assert not problem.theory.are_apart(*(problem.theory.normal(recipe(problem, each)) for each in sides))


def test_no_engine_that_reads_only_the_equations_takes_a_field():
    problem = read(EXACT["a vector space"], "event door. query event(door). process if a = b then event door")
    assert findings("z3", problem, seconds=5)[0].cause != "time" and problem.has_unwritten_laws
    with pytest.raises(Undecided, match="no finite set of equations"):
        export(problem, (0,))


def test_an_exact_fragment_is_exported_in_its_own_operators():
    rest = "event door. query event(door). process in(c, x: Z); if exp(g, times(x, x)) = exp(g, a) then event door"
    text = export(read(EXACT["Tamarin's"], rest), (0,))
    protocol = text[text.index("The protocol") :]
    assert "times(" in protocol and "nought" not in protocol and "neg(" not in protocol


def test_an_operator_of_the_group_cannot_be_made_an_xor():
    with pytest.raises(InputError, match="operator of the prime group"):
        prepare(group_problem("process 0").model, xor=["add"])
