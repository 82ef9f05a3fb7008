"""Normal forms of a prime group, against arithmetic in a real one."""

import random

import pytest

from elench.engine.source import InputError
from elench.engine.terms.prime_group import Oversized
from elench.engine.terms.term import Undecided, Var, substitute, subterms
from elench.engine.terms.unify import Unifier, resolved
from tests.running import group_problem, problem_of

ORDER = 2305843009213697249  # of the squares modulo the safe prime below
MODULUS = 2 * ORDER + 1
PROBLEM = group_problem("const a, b, c: exponent. const k: G. fun h(exponent): exponent. process 0")
THEORY, S = PROBLEM.theory, {each.name: each for each in PROBLEM.model.symbols}
exp, mul, add, neg, times, inv, h = (S[name] for name in ("exp", "mul", "add", "neg", "times", "inv", "h"))
a, b, c, g, k, one, nought, identity = (S[name]() for name in ("a", "b", "c", "g", "k", "one", "nought", "identity"))
x, y, U = Var("x"), Var("y"), Var("U")
REAL = {
    "a": lambda: 1234567890123456789,
    "b": lambda: 987654321987654321,
    "c": lambda: 555555123455555551,
    "h": lambda n: random.Random(n).randrange(ORDER),
    "one": lambda: 1,
    "nought": lambda: 0,
    "add": lambda m, n: (m + n) % ORDER,
    "neg": lambda n: -n % ORDER,
    "times": lambda m, n: m * n % ORDER,
    "inv": lambda n: pow(n, ORDER - 2, ORDER),
    "g": lambda: 4,
    "k": lambda: 9,
    "identity": lambda: 1,
    "mul": lambda u, v: u * v % MODULUS,
    "exp": lambda u, n: pow(u, n, MODULUS),
}


def real(term):
    return REAL[term.head.name](*map(real, term.args))


def exponent(rng, depth, leaves=(a, b, one, nought)):
    head = rng.choice([add, add, times, times, neg, inv, h]) if depth and rng.random() < 0.85 else None
    return head(*(exponent(rng, depth - 1, leaves) for _ in range(head.arity))) if head else rng.choice(leaves)


def element(rng, depth, leaves=(a, b, one, nought), bases=(g, g, k, identity)):
    if not depth or rng.random() < 0.15:
        return rng.choice(bases)
    inner = element(rng, depth - 1, leaves, bases)
    is_power = rng.random() < 0.6
    return exp(inner, exponent(rng, 2, leaves)) if is_power else mul(inner, element(rng, depth - 1, leaves, bases))


@pytest.mark.parametrize("draw", [exponent, element])
def test_terms_have_one_normal_form_just_if_they_are_equal_in_a_real_group(draw):
    rng, forms, terms = random.Random(1), {}, set()
    for _ in range(3000):
        terms.add(term := draw(rng, 3))
        normal = THEORY.normal(term)
        assert real(normal) == real(term)
        assert forms.setdefault(real(term), normal) is normal
        assert THEORY.normal(normal) is normal
    assert 100 < len(forms) < len(terms) / 2


@pytest.mark.parametrize("draw", [exponent, element])
def test_the_normal_form_of_an_open_term_is_right_whatever_its_variables_are(draw):
    rng = random.Random(2)
    for _ in range(1500):
        term = draw(rng, 3, (a, x, y, one))
        values = {x: exponent(rng, 1), y: exponent(rng, 1)}
        assert real(substitute(THEORY.normal(term), values)) == real(substitute(term, values))


def test_a_variable_may_be_nought_and_a_hash_may_not():
    assert THEORY.normal(times(x, inv(x))) is not one
    assert THEORY.normal(times(h(x), inv(h(x)))) is one
    assert THEORY.normal(times(add(h(x), neg(h(y))), inv(add(h(x), neg(h(y)))))) is not one


def test_an_ill_typed_term_is_an_atom_that_can_come_out_again():
    assert THEORY.normal(add(add(exp(g, a), b), neg(b))) is exp(g, a)
    assert THEORY.normal(exp(exp(add(a, b), c), inv(c))) is add(a, b)
    assert THEORY.normal(exp(nought, a)) is not identity


def test_unifiers_cover_each_solution_and_are_solutions():
    rng, solved = random.Random(3), 0
    for _ in range(600):
        left, right = (element(rng, 2, (a, x, y, h(x), one), (g, g, U)) for _ in range(2))
        solutions = list(Unifier(THEORY).solutions([(left, right)]))
        for bindings, residue in solutions:
            assert residue or THEORY.normal(resolved(left, bindings)) is THEORY.normal(resolved(right, bindings))
        for _ in range(12):
            values = {x: exponent(rng, 0), y: exponent(rng, 0), U: element(rng, 1)}
            if real(substitute(left, values)) == real(substitute(right, values)):
                solved += 1
                assert any(
                    all(real(substitute(resolved(key, bindings), values)) == real(values[key]) for key in bindings)
                    for bindings, _ in solutions
                )
    assert solved > 300


def test_a_pattern_is_solved_for_its_exponent_or_its_base():
    assert list(THEORY.match(exp(g, x), THEORY.normal(mul(exp(g, a), g)), {})) == [{x: THEORY.normal(add(a, one))}]
    assert list(THEORY.match(exp(g, x), identity, {})) == [{x: nought}]
    assert list(THEORY.match(exp(g, x), exp(k, a), {})) == []
    assert list(THEORY.match(exp(U, a), g, {})) == [{U: exp(g, inv(a))}]
    with pytest.raises(Undecided):
        list(THEORY.match(exp(U, x), exp(g, a), {}))


@pytest.mark.parametrize("start", [add(a, add(b, c)), a, add(one, one)])
def test_a_normal_form_past_the_limit_is_refused(start):
    with pytest.raises(Oversized):
        for _ in range(40):
            start = THEORY.normal(times(start, start))


def test_a_large_number_is_written_in_few_symbols():
    number = add(one, one)
    for _ in range(6):
        number = THEORY.normal(add(times(number, number), one))
    assert real(number) > 10**15 and len(list(subterms([number]))) < 200


@pytest.mark.parametrize(
    "text, message",
    [
        ("fun f(bitstring, bitstring): bitstring [groupPower].", "no function has the option groupProduct"),
        ("const z: bitstring [fieldZero, private].", "cannot have another option"),
        ("const z, y: bitstring [fieldZero].", "z is already the fieldZero"),
    ],
)
def test_a_group_that_is_declared_wrongly_gets_a_located_error(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        problem_of(f"{text} process 0")
    assert refusal.value.position.line == 1


def test_an_equation_that_adds_to_the_laws_is_not_understood():
    problem = group_problem("equation forall x: exponent; exp(g, times(x, x)) = exp(g, x). process 0")
    assert [each.law for each in problem.readings] == ["not-understood"] and problem.theory.collapsing


def test_an_equation_may_abbreviate_a_power():
    problem = group_problem("fun pk(exponent): G. equation forall x: exponent; exp(g, x) = pk(x). process 0")
    assert [each.law for each in problem.readings] == ["rewrite"] and not problem.theory.doubtful
    assert [each.name for each in problem.theory.rules] == ["pk"]


@pytest.mark.parametrize(
    "equations",
    [
        "fun p(exponent): G. equation forall x: exponent; p(x) = exp(g, x); forall x, y: exponent; p(x) = p(y).",
        """fun f(exponent, exponent): exponent. equation forall x: exponent, y: exponent; f(x, y) = add(x, neg(y));
        forall x: exponent, y: exponent; f(x, y) = f(y, x).""",
    ],
)
def test_a_law_about_an_abbreviation_adds_to_those_of_the_group(equations):
    assert group_problem(f"{equations} process 0").theory.collapsing


def test_doubt_about_an_abbreviation_falls_on_what_it_stands_for():
    problem = problem_of(
        """fun p(bitstring): bitstring. fun h(bitstring, bitstring): bitstring.
        equation forall x: bitstring; p(x) = h(x, x); forall x: bitstring, y: bitstring; p(x) = p(y). process 0"""
    )
    assert {each.name for each in problem.theory.doubtful} == {"p", "h"}
