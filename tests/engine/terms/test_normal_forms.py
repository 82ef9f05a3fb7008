from collections import Counter
from random import Random

import pytest
from hypothesis import given

from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.normal_forms import Rewrite
from elench.engine.terms.term import Undecided, Var
from tests.engine.terms.term_theories import THEORIES, UNIT, World, examples, seeds, world


@pytest.mark.parametrize("name", THEORIES)
@examples(15)
@given(seeds)
def test_a_normal_form_is_its_own_and_survives_any_use_of_the_equations(name, seed):
    here, rng = world(name), Random(seed)
    for _ in range(5):
        term = here.random_term(rng, 3, [here.term("X"), here.term("Y")])
        normal = here.theory.normal(term)
        assert here.theory.normal(normal) is normal
        assert here.theory.normal(here.unflattened(normal)) is normal
        stirred = here.theory.normal(here.stirred(rng, here.stirred(rng, term)))
        assert stirred is normal or (name == "ecb" and here.theory.is_doubtful([stirred, normal]))


def test_the_theories_not_known_to_be_confluent_are_these():
    # Decrypting n blocks needs a rule for each shape of n blocks, since a pair must stay a pair.
    assert [name for name in THEORIES if world(name).theory.doubtful] == ["idempotent ac", "ecb"]


def value(term, modulus):
    """A term as an integer vector over atoms and words of homomorphisms."""
    name, args = term.head.name, [value(arg, modulus) for arg in term.args]
    found = Counter()
    if name in ("xor", "add", "mul"):
        for arg in args:
            found.update(dict(arg))
    elif name == "neg":
        found.subtract(dict(args[0]))
    elif name == "h":
        found.update({("h", atom): count for atom, count in args[0]})
    elif name == "cat":
        found.update({(side, atom): count for side, arg in enumerate(args) for atom, count in arg})
    elif name not in ("zero", "nil", "one"):
        found[name, *args] = 1
    counts = {atom: count % modulus if modulus else count for atom, count in found.items()}
    return frozenset((atom, count) for atom, count in counts.items() if count)


@pytest.mark.parametrize(
    "name",
    ["xor", "group", "ac", "ac with a unit", "homomorphism of xor", "homomorphism of ac", "xor over concatenation"],
)
@examples(10)
@given(seeds)
def test_sums_have_one_normal_form_exactly_when_they_are_one_vector(name, seed):
    here, rng, modulus = world(name), Random(seed), 2 if "xor" in name else 0
    normal_forms = {}
    for _ in range(40):
        term = here.random_term(rng, rng.randint(1, 3))
        normal = here.theory.normal(term)
        assert value(normal, modulus) == value(term, modulus)
        assert normal_forms.setdefault(value(term, modulus), normal) is normal


@pytest.mark.parametrize("name", [name for name in THEORIES if world(name).theory.sums])
@examples(10)
@given(seeds)
def test_a_sum_is_rebuilt_from_its_vector(name, seed):
    here = world(name)
    term = here.theory.normal(here.random_term(Random(seed), 3))
    for sum in here.theory.sums.values():
        if sum.kind != "monoid":
            assert here.theory.from_vector(here.theory.vector(term, sum), sum) is term


def test_a_rule_whose_variable_could_be_the_unit_does_not_loop():
    here = World(f"{UNIT}; mul(X,X) = X")
    assert here.normal("mul(a,mul(b,a))") is here.normal("mul(b,a)")


def test_endless_rewriting_is_named_and_does_not_overflow_the_stack():
    here = World("")
    left = here.term("f(X)")
    here.theory.rules[left.head] = [Rewrite(left, here.term("pair(pair(f(pair(X,a)),a),a)"))]
    here.theory.changed()
    with pytest.raises(Undecided, match="f rewrite without end"):
        here.normal("f(a)")


def test_variables_spelt_alike_do_not_cancel():
    here = world("xor")
    assert len(here.theory.normal(here.symbols["xor"](Var("x"), Var("x"))).args) == 2


def test_a_flattened_sum_is_shown_with_two_arguments_at_a_time():
    assert show(world("xor").normal("xor(xor(c,b),a)")) == "xor(a, xor(b, c))"
