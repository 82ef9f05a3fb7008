"""The honest run, the first difference that blocks it, and the warnings that come of it."""

import pytest

from elench.engine.analyses.simulate import simulated, written_simulation
from elench.engine.analyses.tautology import tautology
from elench.engine.analyses.verify import verified
from elench.engine.evidence.report.results import Options
from tests.running import group_problem, problem_of

HEAD = """free c: channel. free d: channel [private]. free A, B: bitstring. const t1, t2: bitstring.
fun h(bitstring): bitstring. fun senc(bitstring, bitstring): bitstring. event begin(bitstring). event end(bitstring).
reduc forall m: bitstring, k: bitstring; sdec(senc(m, k), k) = m. free k, j: bitstring [private].
table keys(bitstring, bitstring). """
PAIR = """let Client = new n: bitstring; event begin(n);
  out(c, (t1, n, senc(h((n, A)), k)));
  in(c, reply: bitstring); let m = xor(reply, h((k, n))) in
  if m = h(n) then event end(n).
let Server = in(c, (=t1, x: bitstring, box: bitstring));
  if sdec(box, k) = h((x, A)) then
  out(c, xor(h(x), h((k, x)))).
process (! Client) | (! Server)"""


def simulation(text):
    return simulated(problem_of(HEAD + text), 60)


def test_each_message_goes_straight_to_its_reader():
    run = simulation(PAIR)
    assert run.finishes and [each.kind for each in run.schedule] == ["event", "pass", "pass", "event"]
    assert run.explained().trace.intruder == ""


@pytest.mark.parametrize(
    "old, new, sentence",
    [
        (
            "h((k, x))",
            "h((x, k))",
            "Client blocks at line 7: Client has h((k, n)) on line 6, where Server has h((x, k)) on line 10",
        ),
        (
            "h((x, A))",
            "h((x, B))",
            "Server blocks at line 9: Server has h((x, B)) on line 9, where Client has h((n, A)) on line 5",
        ),
        (
            "sdec(box, k)",
            "sdec(box, j)",
            "Server has sdec(box, j) on line 9, where Client has senc(h((n, A)), k) on line 5",
        ),
        ("=t1", "=t2", "Server blocks at line 8: Server has t2 on line 8, where Client has t1 on line 5"),
        ("(t1, n, senc", "(n, senc", "Server reads 3 fields, Client sends 2 on line 5"),
        (
            "x: bitstring, box: bitstring",
            "box: bitstring, x: bitstring",
            "Server reads fields 2 and 3 in the other order on line 8",
        ),
        (
            "senc(h((n, A)), k)",
            "h((n, A))",
            "Server expects senc(m, k) on line 9, where Client has h((n, A)) on line 5",
        ),
        ("out(c, xor", "out(d, xor", "Server blocks at line 10: nobody reads the private channel d"),
        ("  if sdec", "  get keys(=x, y) in if sdec", "Server blocks at line 9: no row of keys fits"),
    ],
)
def test_the_first_difference_is_named_with_both_lines(old, new, sentence):
    text = PAIR.replace(old, new).replace("out(d, xor(h(x), h((k, x))))", "out(d, x); out(c, x)")
    run = simulation(text)
    assert not run.finishes and sentence in run.block.sentence


def test_a_difference_is_found_inside_a_power():
    text = """free c: channel. fun e(G, G): exponent. event end. process new a: exponent; new b: exponent;
    (out(c, (exp(g, a), exp(g, add(b, e(exp(g, a), g))))))
    | (in(c, (X: G, Z: G)); if Z = mul(exp(g, b), exp(g, e(g, X))) then event end)"""
    assert [each.text for each in simulated(group_problem(text)).block.difference] == ["e(g, X)", "e(g^a, g)"]


@pytest.mark.parametrize(
    "process",
    [
        # The initiator is told its peer, and a server answers twice.
        """insert keys(A, k); insert keys(B, j);
        (! in(c, (u: bitstring, v: bitstring)); get keys(=u, x) in get keys(=v, y) in out(c, senc(y, x)))
        | (! in(c, peer: bitstring); out(c, (A, peer)); in(c, m: bitstring); new n: bitstring;
           out(c, senc(n, sdec(m, k))); if peer = B then event begin(n))
        | (! out(c, (B, A)); in(c, m: bitstring); if sdec(m, j) = k then in(c, z: bitstring); event end(sdec(z, j)))""",
        """out(d, 0) | (! in(c, n: nat); out(c, (n, senc(A, k))))
        | (! in(c, (n: nat, =senc(A, k))); in(d, m: nat); if n > m then event end(A); out(d, n))""",
        "(out(c, senc(A, k)); sync 1; out(c, B)) | (sync 1; in(c, m: bitstring); event end(sdec(m, k)))",
        "out(c, senc(A, k)) | (phase 1; in(c, m: bitstring); event end(sdec(m, k)))",
        "(out(c, h(k))) | (in(c, x: bitstring); if x <> h(k) then event begin(x) else event end(x))",
        "out(c, h(k)) | (in(c, =h(k)); event begin(A)) | (in(c, =h(k)); event end(A))",
        "0",
    ],
)
def test_every_role_finishes(process):
    run = simulation(f"process {process}")
    assert run.finishes and written_simulation(run)["block"] is None


def test_a_run_that_breaks_a_restriction_does_not_count():
    run = simulation("restriction x: bitstring; event(end(x)) ==> false. process event end(A)")
    assert not run.finishes and "restriction on line 4" in run.ending()[-1]


def codes(text):
    return [each.code for each in verified(problem_of(HEAD + text), Options()).notices]


AGREES = "query x: bitstring; event(end(x)) ==> event(begin(x))."
TURNED = """process (! new n: bitstring; event begin(n); out(c, (n, h((n, k)))))
| (! in(c, (t: bitstring, n: bitstring)); if t = h((n, k)) then event end(n))"""


@pytest.mark.parametrize("query", [AGREES, "query x: bitstring; event(end(x))."])
def test_verify_warns_of_a_role_that_only_the_attacker_lets_finish(query, monkeypatch):
    monkeypatch.setattr("elench.engine.analyses.helped.SECONDS", 60)
    monkeypatch.setattr("elench.engine.analyses.verify.FOR_HELP", 60)
    assert codes(query + TURNED) == ["no-honest-run"]


@pytest.mark.parametrize(
    "text, expected",
    [
        (AGREES + PAIR, []),
        ("query attacker(j)." + TURNED + " | out(c, h(j))", []),
        (AGREES + TURNED.replace("t = h((n, k))", "t = h((n, j))"), ["vacuous"]),
        ("query x: bitstring; event(end(x)) ==> event(end(x))." + PAIR, ["tautology"]),
    ],
)
def test_and_of_no_other(text, expected):
    assert codes(text) == expected


@pytest.mark.parametrize(
    "query, is_one",
    [
        ("event(end(x)) ==> event(end(x))", True),
        ("event(end(h(x))) ==> event(end(y))", True),
        ("inj-event(end(x)) ==> inj-event(end(x))", True),
        ("event(end(x)) && event(begin(y)) ==> event(begin(y)) || x = y", True),
        ("event(end(x)) && event(begin(y)) ==> x = y || x <> y", True),
        ("event(end(x)) ==> xor(x, xor(A, A)) = x", True),
        ("event(end(x)) ==> y = h(x)", True),
        ("event(end(x)) ==> attacker(h(A))", True),
        ("attacker(x) && event(end(x)) ==> attacker(x)", True),
        ("event(end(x))@i ==> event(end(x))@t && t <= i", True),
        ("event(end(x)) ==> event(begin(x))", False),
        ("event(end(x)) ==> event(end(h(y)))", False),
        ("event(end(x)) && event(end(y)) ==> x = y", False),
        ("event(end(x))@i ==> event(end(x))@t && t < i", False),
        ("inj-event(end(x)) && inj-event(begin(y)) ==> inj-event(end(x))", False),
        ("event(end(x)) && event(begin(x)) ==> (event(end(x)) ==> event(begin(x)))", False),
        ("event(end(x)) ==> attacker(k)", False),
        ("event(end(x)) && event(end(y))@i ==> event(end(x))@t && t = i", False),
        ("event(end(x))", False),
    ],
)
def test_a_tautology_holds_of_every_process(query, is_one):
    problem = problem_of(f"{HEAD} query x, y: bitstring, i, t: time; {query}. process 0")
    assert bool(tautology(problem, 0)) == is_one
