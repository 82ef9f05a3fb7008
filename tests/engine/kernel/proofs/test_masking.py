"""The conditions on a change of variables, each against a change that would hide an attack."""

import pytest

from elench.engine.kernel.proofs.masking import Masking
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.model.sides import parts_of
from elench.engine.provers.certificates import Certificates
from tests.engine.provers.cases import PRELUDE, B
from tests.running import findings, problem_of

PAD = f"process new n: {B}; in(c, x: {B}); out(c, xor(choice[x, a], n))"


def mask(problem, delay=0, left="", right="", name="n"):
    """A summand is the first part that is a variable, or has a head, of that name."""
    parts = [*parts_of(problem.model.process)]
    names = [getattr(getattr(each, "head", each), "name", None) for each in parts]
    place = next(at for at, each in enumerate(parts) if isinstance(each, pi.New) and each.variable.name == name)
    sides = [[[1, names.index(word)] for word in side.split()] for side in (left, right)]
    return {"process": 0, "name": place, "delay": delay, "sides": sides}


def changed(text, **how):
    problem = problem_of(PRELUDE + text)
    return Masking(problem, 0, [mask(problem, **how)]).problem.model.queries[0].claim.process


def test_a_name_is_made_after_the_input_and_then_shifted():
    kinds = [type(each) for each in pi.nodes(changed(PAD, delay=1, left="x", right="a"))]
    assert kinds[:4] == [pi.Input, pi.New, pi.Let, pi.Output]


def test_an_else_branch_on_the_way_keeps_a_name_of_its_own():
    test = changed(f"process new n: {B}; if a = b then out(c, xor(choice[a, b], n)) else out(c, n)", delay=1, left="a")
    assert isinstance(test.then, pi.New) and isinstance(test.otherwise, pi.New)


@pytest.mark.parametrize(
    ("text", "how", "flaw"),
    [
        (f"process new n: {B}; out(c, n); out(c, xor(choice[a, b], n))", {"delay": 1}, "after its use"),
        (f"process new n: {B}; in(c, =n); out(c, xor(choice[a, b], n))", {"delay": 1}, "after its use"),
        (f"process new n: {B}; ! out(c, xor(choice[a, b], n))", {"delay": 1}, "several threads"),
        (f"process new n: {B}; (out(c, xor(choice[a, b], n)) | out(c, n))", {"delay": 1}, "several threads"),
        (f"process new n: {B}; out(c, choice[n, xor(n, sdec(a, k))])", {"left": "sdec"}, "may fail"),
        (f"set ignoreTypes = false. process new n: {B}; out(c, choice[xor(n, a), n])", {"left": "c"}, "ill typed"),
        (
            f"process new n: {B}; out(c, xor(choice[a, b], n)); in(c, choice[x: {B}, y: {B}]); out(c, xor(x, n))",
            {"left": "a", "right": "b"},
            "share values",
        ),
        (
            f"process let z = choice[a, b] in new n: {B}; out(c, xor(z, n)); in(c, choice[x: {B}, y: {B}]); out(c, x)",
            {"left": "z", "right": "z"},
            "share values",
        ),
        (
            f"process new n: {B}; if a = b then out(c, xor(n, a)) else in(c, choice[x: {B}, y: {B}]); out(c, n)",
            {"delay": 1},
            "after its use",
        ),
        (f"restriction x: {B}; event(end(x)) ==> x = a. {PAD}", {"delay": 1}, "no restriction"),
        (f"query attacker(s). process new n: {B}; out(c, xor(s, n))", {"left": "s"}, "only a comparison"),
    ],
)
def test_a_change_that_may_not_keep_the_runs_is_refused(text, how, flaw):
    with pytest.raises(Rejected, match=flaw):
        changed(text, **how)


def test_only_a_name_is_changed():
    problem = problem_of(PRELUDE + PAD)
    with pytest.raises(Rejected, match="no name"):
        Masking(problem, 0, [mask(problem) | {"name": 1}])


@pytest.mark.parametrize("how", [{"left": "x"}, {"delay": 1, "left": "n"}])
def test_a_name_takes_in_no_value_from_after_it_is_made(how):
    problem = problem_of(PRELUDE + PAD)
    certificate = findings("horn", problem)[0].certificate
    with pytest.raises(Rejected):
        Certificates(problem).theorem(0, certificate | {"masks": [mask(problem, **how)]})


def test_a_proof_of_another_model_is_no_proof_of_the_changed_one():
    problem, other = problem_of(PRELUDE + PAD), problem_of(PRELUDE + PAD)
    with pytest.raises(Rejected, match="another model"):
        Masking(problem, 0, []).theorem(findings("horn", other)[0].theorem)
