"""Ground deduction in a group of prime order."""

import random

import pytest

from elench.engine.kernel.evaluate import Evaluator
from elench.engine.kernel.schedule import handle
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.terms.term import subterms
from tests.engine.provers.asp.planted_exponents import ELEMENT, EXPONENT, drawn
from tests.engine.terms.own_laws import DECLARED, EXACT
from tests.running import group_problem, problem_of

NAMES = """free x, y, z: exponent [private]. free m: G [private]. free d, e: exponent. fun number(G): exponent.
letfun minus(a: exponent, b: exponent) = add(a, neg(b)). free c: channel."""
OWN_NAMES = "free x, y: Z [private]."


def recipe(heard, target, laws=None):
    """As text. It is checked to give the target, with public symbols."""
    process = "process " + "; ".join(f"out(c, {each})" for each in (*heard, target))
    problem = problem_of(DECLARED + EXACT[laws] + OWN_NAMES + process) if laws else group_problem(NAMES + process)
    node, messages, evaluator = problem.model.process, [], Evaluator(problem)
    while len(messages) <= len(heard):
        messages.append(evaluator.value(node.message, {}))
        node = node.then
    knowledge, frame = Knowledge(problem), {handle(at): each for at, each in enumerate(messages[:-1], 1)}
    for name, message in frame.items():
        knowledge.hear(message, name)
    if (found := knowledge.recipe(messages[-1])) is None:
        return None

    def value(term):
        return frame.get(term) or evaluator.apply(term.head, tuple(map(value, term.args)))

    assert value(found) is messages[-1]
    assert all(each in frame or not each.head.private for each in subterms([found]))
    return repr(found).replace("~", "")


def test_a_key_is_a_quotient_of_differences():
    found = recipe(["add(y, times(d, x))", "add(y, times(e, x))"], "x")
    assert found in (
        "times(add(M1, neg(M2)), inv(add(d, neg(e))))",
        "times(add(M2, neg(M1)), inv(add(e, neg(d))))",
    )


@pytest.mark.parametrize(
    ("heard", "target", "expected"),
    [
        (["exp(g, x)"], "exp(g, times(x, e))", "exp(M1, e)"),
        (["exp(g, y)", "mul(m, exp(g, times(x, y)))", "x"], "m", "mul(M2, exp(M1, neg(M3)))"),
        (["times(x, y)", "y"], "x", "times(M1, inv(M2))"),
        (["times(x, x)", "times(x, times(x, x))"], "x", "times(M2, inv(M1))"),
        (["add(x, y)", "exp(g, x)"], "exp(g, y)", "mul(exp(g, M1), exp(M2, neg(one)))"),
        (["exp(g, x)", "add(y, number(exp(g, times(x, e))))"], "y", "add(M2, neg(number(exp(M1, e))))"),
        (["exp(g, x)", "exp(g, y)"], "exp(g, times(x, y))", None),
        (["exp(g, x)"], "exp(g, inv(x))", None),
        (["add(y, times(e, x))", "exp(g, x)", "exp(g, y)"], "x", None),
        (["times(x, x)"], "x", None),
        (["exp(m, x)"], "m", None),
    ],
)
def test_the_recipe_is_the_usual_one(heard, target, expected):
    assert recipe(heard, target) == expected


def test_a_recipe_has_only_the_operators_of_the_model():
    assert recipe(["exp(g, times(x, a))"], "exp(g, x)", "Tamarin's") == "exp(M1, inv(a))"
    assert recipe(["exp(g, times(x, a))"], "exp(g, x)", "a module") is None
    assert recipe(["exp(g, x)", "exp(g, add(x, y))"], "exp(g, y)", "a module") == "mul(M2, over(M1))"


@pytest.mark.parametrize("seed", range(60))
def test_what_is_computed_from_heard_messages_is_deduced(seed):
    rng = random.Random(seed)
    secrets = {ELEMENT: [("g", "g"), ("m", "m")], EXPONENT: [(each, each) for each in "exyz"]}
    known = {ELEMENT: [("g", "g")], EXPONENT: [("one", "one"), ("e", "e")]}
    heard = []
    for sort in ELEMENT, EXPONENT, ELEMENT, EXPONENT:
        known[sort].append(drawn(rng, sort, secrets, 2))
        heard.append(known[sort][-1][0])
    assert recipe(heard, drawn(rng, rng.choice([ELEMENT, EXPONENT]), known, 3)[0])
