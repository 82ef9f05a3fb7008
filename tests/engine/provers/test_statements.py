"""Queries and equations that ProVerif settles by rules of their own. Each true case stands beside a false one."""

import pytest

from elench import api
from elench.engine.kernel.proofs.certificate import Checker
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Action, Rejected
from elench.engine.provers.tptp.export import exported
from elench.engine.source import InputError
from tests.engine.kernel.proofs.forging import edited
from tests.engine.provers.cases import FORALL, PRELUDE, B
from tests.running import findings, problem_of

KEYS = f"new n: {B}; new m: {B}; out(c, senc(s, n)); out(c, h(m))"
VAULT = f"fun vault({B}): {B} [private]. query x: {B}, i: {B}, j: nat, j2: nat;"
SEAL = f"""fun seal({B}, {B}): {B}. fun unseal({B}, {B}): {B}. fun forge({B}, {B}, {B}): {B}.
{FORALL} unseal(seal(x, y), y) = x. {FORALL} seal(y, forge(x, y, z)) = seal(x, z).
{FORALL} unseal(seal(x, z), forge(x, y, z)) = y.
equation forall w: {B}, x: {B}, y: {B}, z: {B}; forge(x, y, forge(w, x, z)) = forge(w, y, z)."""
TIMES = f"const g: {B}. fun times({B}, {B}): {B}."
THREE = f"{TIMES} {FORALL} times(x, times(y, times(z, g))) = times(y, times(x, times(z, g)))."
BOTH = f"{THREE} {FORALL} times(x, times(y, g)) = times(y, times(x, g))."
SCALED = "query attacker(s). process out(c, senc(s, times(k, times(l, times(a, g))))); out(c,"
SHARE = f"fun share({B}, {B}): {B}. fun far({B}): {B}. {FORALL} share(h(x), y) = share(far(y), x)."
BADGE = f"event shown({B}, {B}). {{}} process ! new id: {B}; ! new n: {B}; event shown(id, n); out(c, h(choice[id, n]))"
ONCE = f"x: {B}, i: {B}, j: {B}; event(shown(x, i)) && event(shown(x, j)) ==> i = j"
SIDES = f"x: {B}, y: {B}; event(end(choice[x, y]))"
CASES = {
    "public_vars": (
        f"query attacker(s) public_vars n; attacker(s) public_vars m; attacker(s). process {KEYS}",
        "attack proved proved",
    ),
    "a public variable of every session": (
        f"query secret m public_vars x. process ! in(c, y: {B}); new m: {B}; let x = senc(m, y) in 0",
        "attack",
    ),
    "an axiom is for its own public variables": (
        f"""axiom attacker(s) ==> false for {{ public_vars m }}.
        query attacker(s) public_vars m; attacker(s) public_vars n, m. process {KEYS}""",
        "proved attack",
    ),
    "a restriction is for its own public variables": (
        f"""restriction event(goal) ==> false for {{ public_vars n }}. restriction event(end(a)) ==> false.
        query attacker(s) public_vars n; attacker(s); attacker(k) public_vars n; attacker(k).
        process new n: {B}; (event goal; out(c, s)) | (event end(a); out(c, k))""",
        "proved attack attack proved",
    ),
    "a lemma of the plain process says nothing of the other": (
        f"lemma attacker(s) ==> false. query attacker(h(s)) public_vars n. process {KEYS}",
        "proved attack",
    ),
    "a message that the attacker sends itself": (
        "query mess(c, s); mess(d, s); mess(c, k). process out(c, (a, s))",
        "attack proved proved",
    ),
    "a passive attacker sends nothing": (
        "set attacker = passive. query mess(c, s). process out(c, (a, s))",
        "proved",
    ),
    "a variable that only a comparison has": (
        f"""{VAULT} attacker(x) ==> x <> vault(i); event(end(x)) ==> j < j2; event(end(x)) ==> (x, i) <> (x, i).
        process out(c, vault(a)); event end(a)""",
        "proved proved attack",
    ),
    "an equation erases it": (
        f"{VAULT} event(end(x)) ==> x <> xor(i, xor(x, i)). process event end(a)",
        "attack",
    ),
    "a trapdoor": (
        f"""{SEAL} query attacker(s); attacker(l); event(goal).
        process out(c, (seal(s, k), seal(l, forge(a, l, b)), seal(a, b))); in(c, x: {B});
        if unseal(seal(a, b), x) = b then event goal""",
        "proved proved attack",
    ),
    "three scalars": (f"{BOTH} {SCALED} times(l, times(k, g)))", "attack"),
    "three scalars, of which two leak apart": (f"{BOTH} {SCALED} (times(l, g), times(k, g)))", "proved"),
    "the outer two of three scalars": (f"{THREE} {SCALED} times(l, times(k, g)))", "proved"),
    "the outer two of three scalars commute": (f"{THREE} {SCALED} (l, times(k, times(a, g))))", "attack"),
    "a linear equation": (
        f"""{SHARE} query attacker(s); attacker(l).
        process out(c, (senc(s, share(h(a), k)), senc(l, share(h(k), k)), far(k)))""",
        "attack proved",
    ),
    "a restriction of a biprocess": (BADGE.format(f"restriction {ONCE}."), "proved"),
    "an axiom of a biprocess": (BADGE.format(f"restriction event(goal) ==> false. axiom {ONCE}."), "proved"),
    "a false lemma of a biprocess": (BADGE.format(f"lemma {ONCE} [induction]."), "unknown attack"),
    "a restriction with no choice is about what both sides have": (
        f"restriction x: {B}; event(end(x)) ==> false. process event end(choice[a, b]); out(c, choice[a, b])",
        "unknown",
    ),
    "a restriction with a choice": (
        f"restriction {SIDES} ==> false. process event end(choice[a, b]); out(c, choice[a, b])",
        "proved",
    ),
    "a restriction is not about two branches": (
        f"""restriction {SIDES} ==> false.
        process if choice[a, b] = a then (event end(a); out(c, a)) else (event end(a); out(c, b))""",
        "unknown",
    ),
    "a name is the same on both sides, whatever it lists": (
        f"""restriction {SIDES} ==> x = y. lemma {SIDES} ==> x <> y.
        process let z = choice[a, b] in new n[z]: {B}; event end(n); out(c, z)""",
        "unknown unknown",
    ),
    "a ground part of a left side that a later rule rewrites": (
        f"""fun mul({B}, {B}): {B}. {FORALL} mul(x, h(a)) = x. equation h(a) = b.
        query attacker(s). process in(c, y: {B}); out(c, mul(s, y))""",
        "attack",
    ),
    "a ground part of a left side with the rule's own head": (
        f"fun f({B}, {B}): {B}. {FORALL} f(h(f(a, a)), f(a, h(z))) = h(a). query attacker(s). process out(c, f(s, a))",
        "proved",
    ),
    "a message in a phase that the process lacks": (
        "query mess(c, s) phase 1; mess(c, a) phase 1. process phase 2; out(c, b)",
        "proved attack",
    ),
    "a restriction that the kernel cannot judge keeps its scope": (
        f"""restriction x: {B}; event(end(x)) ==> x <> new n for {{ public_vars m }}.
        query attacker(s) public_vars m; attacker(s). process new m: {B}; new n: {B}; event end(n); out(c, s)""",
        "unknown attack",
    ),
    "lemmas about pairs": (
        f"""lemma {SIDES} ==> x = y; event(end(choice[x, y])) ==> event(begin(choice[x, y])).
        process event begin(choice[k, l]); event end(choice[k, l]); out(c, h(choice[k, l]))""",
        "unknown proved proved",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdicts_are_right_and_are_confirmed_from_the_report(name):
    text, expected = CASES[name]
    report = api.verify(api.loads(PRELUDE + text), backends=["horn"], timeout=120)
    verdicts = [each.verdict for each in report.results]
    assert verdicts == expected.split()
    rechecked = api.recheck(report.to_json())
    assert [each.confirmed for each in rechecked if each.verdict != "unknown"] == [True] * (
        len(verdicts) - verdicts.count("unknown")
    )


def test_every_back_end_reads_public_variables():
    report = api.crosscheck(api.loads(PRELUDE + CASES["public_vars"][0]), backends=["asp", "z3"], sessions=1, timeout=8)
    assert [each.verdict for each in report.results] == ["attack", "proved", "proved"]


def test_a_proof_about_the_plain_process_is_refused_for_public_variables():
    problem = problem_of(f"{PRELUDE} query attacker(s); attacker(s) public_vars n. process {KEYS}")
    certificate = findings("horn", problem)[0].certificate
    certificate["parts"]["query 1"] = certificate["parts"]["query 0"]
    with pytest.raises(Rejected, match="other public variables"):
        Checker(problem).theorem(1, certificate)


def test_what_is_assumed_of_pairs_needs_worlds_that_agree_on_events():
    problem = problem_of(PRELUDE + CASES["a restriction of a biprocess"][0])
    certificate = findings("horn", problem)[0].certificate
    certificate["setting"]["alike"] = False
    with pytest.raises((Rejected, LookupError, ValueError)):
        Checker(problem).theorem(0, certificate)


def test_a_message_in_a_phase_that_the_process_lacks_has_sources():
    problem = problem_of(PRELUDE + CASES["a message in a phase that the process lacks"][0])
    certificate = findings("horn", problem)[0].certificate
    certificate["parts"]["query 1"] = certificate["parts"]["query 0"]
    forged = edited(certificate, "query 1", lambda body: body.update(claims=[], steps=[["resolve", 0, [0], []]]))
    with pytest.raises(Rejected, match="steps end"):
        Checker(problem).theorem(1, forged)


@pytest.mark.parametrize("conclusion", ["(i, a) <> (j, a)", "attacker((i, a))"])
def test_a_time_is_no_message(conclusion):
    with pytest.raises(InputError, match="the time i is no message"):
        problem_of(f"{PRELUDE} query i: time, j: time; event(goal)@i && event(goal)@j ==> {conclusion}. process 0")


@pytest.mark.parametrize("equation", ["f(x, h(y)) = f(far(x), y)", "f(xor(x, y), h(z)) = f(xor(z, y), far(x))"])
def test_equations_with_no_table_of_variants_are_given_up(equation):
    problem = problem_of(f"{PRELUDE} fun f({B}, {B}): {B}. fun far({B}): {B}. {FORALL} {equation}. process 0")
    assert "f" in [each.name for each in Equations(problem).opaque]


def test_the_export_of_a_query_has_its_public_variables():
    problem = problem_of(PRELUDE + CASES["public_vars"][0])
    assert ["step_main_3" in exported(problem, at).text for at in (0, 2)] == [True, False]


def test_a_passive_attacker_cannot_send_to_itself():
    problem = problem_of(f"{PRELUDE} set attacker = passive. query mess(c, a). process 0")
    named = {each.name: each for each in problem.model.symbols}
    with pytest.raises(Rejected, match="active attacker"):
        replay(problem, problem.model.queries[0], (Action("deduce", recipes=(named["c"](), named["a"]())),))
