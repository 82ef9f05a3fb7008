"""Equations between sums: those that a conclusion states, and those in which names depend on the unknowns."""

import pytest

from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.unification import Given
from elench.engine.terms.term import Var
from elench.engine.terms.unify import Unifier, resolved
from tests.engine.provers.cases import PRELUDE, SECRET, B
from tests.running import problem_of, verdicts

ACKNOWLEDGED = f"""free c: channel. fun h({B}): {B}. fun ask({B}): {B} [private]. fun ack({B}): {B} [private].
event served({B}, {B}). event finished({B}, {B}).
query a, b, u, v, w, z: {B}; event(finished(a, b)) ==> CONCLUSION.
process (!in(c, y: {B}); new t: {B}; out(c, (t, ask(xor(y, t)))); in(c, =ack(xor(y, t))); event finished(y, t))
  | (!new r: {B}; out(c, r); in(c, (x: {B}, m: {B})); if m = ask(xor(r, x)) then
     event served(r, x); out(c, ack(xor(r, x))))
"""
X, Y = Var("x"), Var("y")


@pytest.mark.parametrize(
    ("conclusion", "verdict"),
    [
        ("event(served(u, v)) && xor(a, b) = xor(u, v)", "proved"),
        ("event(served(u, v)) && xor(a, w) = xor(u, z) && xor(w, z) = xor(b, v)", "proved"),
        ("event(served(u, xor(w, z))) && w = xor(a, u) && z = b", "proved"),
        ("event(served(xor(w, h(a)), xor(w, z))) && h(xor(z, h(a))) = h(xor(a, b))", "proved"),
        ("event(served(xor(u, xor(z, z)), v))", "proved"),
        ("event(served(xor(u, xor(z, z)), v)) && w <> a", "proved"),
        ("event(served(u, v)) && a = xor(u, v)", "attack"),
        ("event(served(u, v)) && xor(a, w) = xor(u, z) && xor(w, z) = v", "attack"),
    ],
)
def test_a_conclusion_may_equate_sums(conclusion, verdict):
    assert verdicts("horn", ACKNOWLEDGED.replace("CONCLUSION", conclusion)) == [verdict]


def solutions(written):
    """The values of x and y, and what was put off: by the kernel's unifier, and by the provers'."""
    problem = problem_of(f"{PRELUDE} {SECRET} out(c, xor(a, b))")
    pair = eval(written, {each.name: each for each in problem.model.symbols} | {"x": X, "y": Y})
    for found in Equations(problem).equal([pair], Given({})), Unifier(problem.theory).solutions([pair]):
        yield [(resolved(X, bindings) is resolved(Y, bindings), bool(put_off)) for bindings, put_off in found]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("xor(x, h(x)), xor(y, h(y))", [(True, False)]),
        ("xor(x, h(x)), xor(y, senc(y, a()))", []),
        ("xor(x, h(xor(x, senc(x, a())))), xor(y, senc(y, a()))", []),
        # A summand may cancel the atom that holds the variable, which is then inside nothing.
        ("xor(x, h(xor(x, a()))), xor(y, senc(y, a()))", [(False, True)]),
        ("xor(x, h(xor(h(x), h(y)))), xor(y, senc(y, a()))", [(False, True)]),
        ("xor(x, h(xor(h(x), y))), xor(y, senc(y, a()))", [(False, True)]),
    ],
)
def test_the_largest_atom_that_holds_a_variable_equals_another(written, expected):
    assert [*solutions(written)] == [expected, expected]


@pytest.mark.parametrize("setting", ["", "set ignoreTypes = false."])
def test_a_variable_that_cancels_in_a_group_needs_no_particular_value(setting):
    text = f"""{setting} free c: channel. fun add({B}, {B}): {B}. fun neg({B}): {B}. const nil: {B}.
    equation forall x, y, z: {B}; add(add(x, y), z) = add(x, add(y, z)).
    equation forall x, y: {B}; add(x, y) = add(y, x).
    equation forall x: {B}; add(x, nil) = x. equation forall x: {B}; add(x, neg(x)) = nil.
    event first({B}). event second({B}). query x, z: {B}; event(second(x)) ==> event(first(add(x, add(z, neg(z))))).
    process in(c, u: {B}); event first(u); event second(u)"""
    assert verdicts("horn", text) == ["proved"]
