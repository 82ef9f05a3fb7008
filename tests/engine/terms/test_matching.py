from random import Random

import pytest
from hypothesis import given

from elench.engine.terms.term import App, Undecided, substitute, subterms, variables
from tests.engine.terms.term_theories import THEORIES, World, examples, seeds, world


def matches(here, pattern, term):
    return list(here.theory.match(here.term(pattern), here.normal(term), {}))


@pytest.mark.parametrize("name", THEORIES)
@examples(15)
@given(seeds)
def test_a_pattern_matches_its_instances_and_every_match_is_right(name, seed):
    here, rng = world(name), Random(seed)
    theory = here.theory
    for _ in range(5):
        pattern = theory.normal(here.random_term(rng, 2, [here.term("X"), here.term("Y")] * 2))
        instance = theory.normal(substitute(pattern, {each: here.random_term(rng, 1) for each in variables([pattern])}))
        rewritable = any(isinstance(part, App) and part.head in theory.rules for part in subterms([pattern]))
        for term in (instance, theory.normal(here.random_term(rng, 2))):
            try:
                found = list(theory.match(pattern, term, {}))
            except Undecided:
                continue
            assert found or rewritable or term is not instance
            assert all(theory.normal(substitute(pattern, values)) is term for values in found)


def test_a_sum_deep_in_a_pattern_waits_for_the_variables_beside_it():
    here = world("xor")
    (values,) = matches(here, "pair(f(xor(X,Y)),Y)", "pair(f(a),b)")
    assert values[here.term("X")] is here.normal("xor(a,b)")


def test_an_image_in_a_sum_may_be_zero():
    here = world("homomorphism of xor")
    assert matches(here, "xor(h(X),a)", "a") == [{here.term("X"): here.term("zero")}]


def test_an_inverse_is_matched_through_a_homomorphism():
    here = world("keyed homomorphism")
    assert matches(here, "neg(enc(X,b))", "enc(a,b)") == [{here.term("X"): here.term("neg(a)")}]


def test_a_match_that_may_have_been_missed_is_undecided_and_not_a_failure():
    with pytest.raises(Undecided):
        matches(world("xor"), "xor(X,f(Y))", "a")


def test_types_restrict_matching_only_in_a_typed_theory():
    key = World("", type="key").term("a")
    assert [len(list(World("", typed=typed).theory.match(World("").term("X"), key, {}))) for typed in (0, 1)] == [1, 0]
