"""What the bounded search does to sums before clingo sees them loses no attack."""

import pytest

from elench.engine.provers.asp.encoding import Encoding
from tests.engine.provers.asp.comparisons import LINEAR, new
from tests.engine.provers.cases import GROUP, PRELUDE, SECRET, B
from tests.running import problem_of, verdicts

UNMASKING = f"""{SECRET} ({new("n")} out(c, (xor(n, h(k)), h((n, k)))); LEAK)
    | in(c, (x: {B}, y: {B})); let m = xor(x, h(k)) in if y = h((m, k)) then out(c, senc(s, h(m)))"""
ATTACKED = {
    "an input that is unmasked": UNMASKING.replace("LEAK", "out(c, h(n))"),
    "an input that is subtracted": f"""{GROUP} {SECRET} out(c, add(k, neg(l))); in(c, x: {B});
        let m = add(k, neg(x)) in out(c, senc(s, h((m, m)))); out(c, h((l, l)))""",
    "an output that holds the input": f"""{SECRET} out(c, xor(k, l)); in(c, x: {B});
        out(c, xor(x, xor(k, xor(l, s))))""",
    "the same under encryption": f"{SECRET} in(c, x: {B}); out(c, senc(xor(x, s), k)); out(c, k)",
    "a homomorphism of a heard sum": f"{LINEAR} {SECRET} out(c, xor(k, l)); out(c, xor(s, xor(crc(k), crc(l))))",
}


@pytest.mark.parametrize("name", ATTACKED)
def test_the_attack_is_found(name):
    assert verdicts("asp", PRELUDE + ATTACKED[name], sessions=1) == ["attack"]


def test_an_unmasked_input_is_a_variable_and_no_sum_is_left_under_a_hash():
    problem = problem_of(PRELUDE + UNMASKING.replace("LEAK", "0"))
    atoms = [node for node in Encoding(problem, [0], 1, 1).facts.graph.nodes if node.is_atom]
    assert not any(arg.sum for node in atoms if node.head.name == "h" for arg in node.args)
    assert verdicts("asp", PRELUDE + UNMASKING.replace("LEAK", "0"), sessions=1) == ["bounded"]


def test_an_output_on_a_learnt_channel_is_not_heard_before_it_is_sent():
    text = f"{SECRET} new e: channel; out(c, e); in(c, =k); out(e, k); out(c, s)"
    assert verdicts("asp", PRELUDE + text) == ["bounded"]
