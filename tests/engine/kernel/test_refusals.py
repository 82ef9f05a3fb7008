"""Malformed schedules, and questions that the kernel cannot decide, count against the attack."""

import pytest

from elench.engine.kernel import following
from elench.engine.kernel.proofs.finite import claim_of
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected
from tests.engine.kernel.scripted import PRELUDE, problem_of, recipe, schedule
from tests.engine.provers.cases import GROUP

B = "bitstring"
SECRET = "query attacker(s)."
LEAK = "main send; I deduce M1"
SIDE = Action("side")
ODD = f"fun g({B}, {B}): {B}. equation forall x: {B}, y: {B}, z: {B}; g(g(x, y), z) = g(g(z, x), y)."
ODD += f"equation forall x: {B}; g(x, x) = g(a, x)."
DIFF = f"set allowDiffPatterns = true. process in(c, diff[x: {B}, y: {B}]); out(c, "
ONE_OUTPUT = "free d: channel [private]. let A = out(c, a). equivalence (A) "

# The model, the actions or scripts of the run, and words from the refusal.
CASES = {
    "a failing message": (f"{SECRET} process out(c, (s, sdec(a, k)))", ["main send"], "fails"),
    "a barrier out of turn": (
        f"{SECRET} let A = sync 2; out(c, s). process A | (in(c, =k); sync 1)",
        ["A sync"],
        "increasing order",
    ),
    "no receiver": (f"{SECRET} process out(c, s)", [Action("pass")], "exactly one receiver"),
    "a public message that must be overheard": (
        f"set privateCommOnPublicTerms = false. {SECRET} process out(c, s) | in(c, x: {B})",
        [Action("pass", (0,), partners=((1,),))],
        "hear every message",
    ),
    "a time, where types count": (
        "set ignoreTypes = false. event e. event f. query i: time; event(f) ==> event(e)@i. process event e; event f",
        ["main event; main event"],
        "does not violate",
    ),
    "a restriction on times, where types count": (
        f"""set ignoreTypes = false. event e. restriction i, j: time; event(e)@i && event(e)@j ==> i = j.
        {SECRET} process event e; event e; out(c, s)""",
        ["main event; main event", LEAK],
        "break the restriction",
    ),
    "a channel as a summand, where types count": (
        f"""set ignoreTypes = false. query x: {B}, y: {B}; mess(c, xor(a, x)) ==> mess(c, y). process out(c, c)""",
        ["main send"],
        "does not violate",
    ),
    "an inverse that hides nothing": (
        f"{GROUP} event e. query event(e) ==> attacker(s). process out(c, neg(s)); event e",
        ["main send; main event"],
        "does not violate",
    ),
    "a name that no run has made yet": (
        f"event e({B}). query x: {B}; event(e(x)) ==> x <> new n. process event e(a); new n: {B}",
        ["main event"],
        "cannot judge",
    ),
    "a name that is made after the nested event": (
        f"""event e({B}). event f. query x: {B}; event(e(x)) ==> (event(f) ==> x = new n).
        process event f; new n: {B}; event e(n)""",
        ["main event"],
        "cannot judge",
    ),
    "a destructor with two results": (
        f"""fun p({B}, {B}): {B}. equation forall x: {B}, y: {B}; p(x, y) = p(y, x).
        reduc forall x: {B}, y: {B}; one(p(x, y)) = x.
        process new n: {B}; new m: {B}; out(c, one(p(n, m))); out(c, choice[n, m])""",
        [SIDE, "main send; main send"],
        "several results",
    ),
    "no choice": (f"{SECRET} process out(c, s)", [Action("choose")], "no such choice"),
    "no recipe": (f"{SECRET} process out(c, s)", [Action("deduce")], "one recipe"),
    "a side in one world": (f"{SECRET} process out(c, s)", [SIDE, LEAK], "only a comparison"),
    "an unsupported query": (
        f"event e. query x: {B}; event(e) && attacker(x) ==> x <> new n. process new n: {B}; event e",
        [SIDE, "main event"],
        "cannot judge",
    ),
    "an equation that is not understood": (
        f"{ODD} {SECRET} process if g(a, b) = g(b, k) then 0 else out(c, s)",
        [LEAK],
        "leave that open",
    ),
    "a rule whose result the match does not fix": (
        f"""fun wipe({B}, {B}): {B}. const o: {B}. equation forall x: {B}; wipe(x, o) = o.
        reduc forall x: {B}, y: {B}; first(wipe(x, y)) = x. {SECRET} process let z = first(o) in 0 else out(c, s)""",
        [LEAK],
        "cannot decide whether the rule",
    ),
    "a predicate that never settles": (
        f"pred p({B}). clauses forall x: {B}; p(h(x)) -> p(x). {SECRET} process if p(a) then 0 else out(c, s)",
        [LEAK],
        "cannot decide the predicate",
    ),
    "a restriction on knowledge that is deduced": (
        f"event e. restriction x: {B}; attacker(x) ==> event(e). {SECRET} process event e; out(c, s)",
        ["main event", LEAK],
        "all that the attacker knows",
    ),
    "a restriction on knowledge that is never shown": (
        f"event e. restriction attacker(k) ==> event(e). {SECRET} process out(c, k); out(c, s)",
        ["main send; main send; I deduce M2"],
        "all that the attacker knows",
    ),
    "a restriction with a loose variable": (
        f"pred p({B}). clauses forall x: {B}; p(x). event e. restriction x: {B}; event(e) && p(x) ==> x <> a."
        f"{SECRET} process event e; out(c, s)",
        ["main event", LEAK],
        "does not fix",
    ),
    "a deduction in a comparison": ("process out(c, choice[a, b])", [SIDE, LEAK], "no deduction"),
    "half a test": ("process out(c, choice[a, b])", [SIDE, "main send", Action("test")], "two recipes"),
    "no value for a secret": ("noninterf s. process out(c, s)", [SIDE, "main send"], "a value on each side"),
    "a restriction on two runs": (
        "event e. restriction event(e) ==> false. process if choice[true, false] then out(c, a)",
        [SIDE, "main send"],
        "two runs at once",
    ),
    "the second side of a diff pattern": (f"{DIFF}diff[x, y])", [SIDE._replace(number=1)], "only a first side"),
    "a first side that reads the second": (f"{DIFF}y)", [SIDE], "never reads the second"),
    "a second side that reads what the first has not bound": (
        f"process let diff[x: {B}, y: {B}] = diff[sdec(a, k), a] in out(c, diff[a, x]) else out(c, b)",
        [SIDE, "main send"],
        "has not bound",
    ),
    "an unseen public communication": (
        f"let A = out(c, a). let R = in(c, x: {B}); out(c, x). process A | R | if choice[true, false] then 0",
        [SIDE, "A pass R; R send"],
        "through the attacker",
    ),
    "a barrier on the other side": (f"{ONE_OUTPUT}(sync 1; out(c, a))", [SIDE, "A send"], "every way past"),
    "an endless relay on the other side": (
        f"{ONE_OUTPUT}((!in(d, x: {B}); out(d, x)) | in(d, y: {B}); out(c, y))",
        [SIDE, "A send"],
        "too many ways",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_kernel_refuses(name):
    text, parts, words = CASES[name]
    problem = problem_of(PRELUDE + text)
    run = tuple(each for part in parts for each in (schedule(problem, part) if isinstance(part, str) else [part]))
    with pytest.raises(Rejected, match=words):
        replay(problem, problem.model.queries[0], run)


def test_the_other_side_is_followed_only_so_far():
    problem = problem_of(f"{PRELUDE}process out(c, a) | out(c, a)")
    follower = following.Follower(problem, problem.model.process, False, most_forks=1)
    with pytest.raises(following.TooManyWays):
        list(follower.repeating(Action("send", recipes=(recipe(problem, "c"),))))


def test_a_finite_model_is_about_one_world():
    with pytest.raises(Rejected, match="only secrecy"):
        claim_of(problem_of(f"{PRELUDE}weaksecret s. process 0"), 0)
    single, double = problem_of(f"{PRELUDE}{SECRET} process 0"), problem_of(f"{PRELUDE}process out(c, choice[a, b])")
    single.model.queries += double.model.queries
    with pytest.raises(Rejected, match="compares two"):
        claim_of(single, 0)


def test_a_restriction_on_knowledge_that_is_out_of_reach_allows_the_run():
    problem = problem_of(f"{PRELUDE}event e. restriction attacker(k) ==> event(e). {SECRET} process out(c, s)")
    assert replay(problem, problem.model.queries[0], schedule(problem, LEAK)).violation
