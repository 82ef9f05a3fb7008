"""Attacks in a prime group are told in the usual notation, and programs still get ProVerif's."""

import json

import pytest

from elench.engine.evidence.explain.explanation import explain
from elench.engine.evidence.graph import charts, formats
from elench.engine.evidence.graph.attacks import attack_graph
from elench.engine.evidence.graph.mathematics import formula
from elench.engine.evidence.report.results import Attacked, Result
from elench.engine.evidence.text.attack import attack_lines
from elench.engine.language.syntax.printer.notation import Notation
from elench.tui.app.analysis.traces import attack_evidence
from elench.tui.app.text.terms import syntax_tree
from tests.engine.kernel.scripted import attack_on, recipe
from tests.engine.terms import own_laws as own
from tests.running import group_problem, problem_of

NAMES = group_problem("const a, b, d: exponent. const A, B: G. fun h(G): exponent. process 0")
SIGNER = group_problem("""free c: channel. fun hash(G, bitstring): exponent. const yes, no: bitstring.
free x: exponent [private]. query attacker(x).
let Signer(r: exponent, m: bitstring) = let commitment = exp(g, r) in
  out(c, (commitment, add(r, times(hash(commitment, m), x)))).
let Yes(r: exponent) = Signer(r, yes). let No(r: exponent) = Signer(r, no).
process new r: exponent; (Yes(r) | No(r))""")
REUSE = """Yes send; No send;
I deduce times(add(M1[1, 2], neg(M2[1, 2])), inv(add(hash(M1[0, 2], yes), neg(hash(M1[0, 2], no)))))"""
CURVE = problem_of(
    own.DECLARED.replace("exp(G, Z)", "smul(Z, G)")
    + own.RING
    + own.MUL
    + own.OVER
    + own.laws(
        "smul(y, smul(x, u)) = smul(times(x, y), u)",
        "smul(one, u) = u",
        "smul(add(x, y), u) = mul(smul(x, u), smul(y, u))",
        "smul(x, mul(u, v)) = mul(smul(x, u), smul(x, v))",
    )
    + """event accepted. query event(accepted). process new x: Z; out(c, smul(x, g));
    in(c, (R: G, z: Z)); if smul(z, g) = mul(R, smul(a, smul(x, g))) then event accepted"""
)


def told(problem, script, unicode=True):
    result = Result(1, problem.model.queries[0], Attacked("asp", 0, attack_on(problem, script)))
    return " ".join(" ".join(attack_lines(result, problem, 80, unicode)).split())


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("exp(g, times(a, b))", "g^(a·b)"),
        ("exp(exp(g, a), h(A))", "(g^a)^h(A)"),
        ("exp(mul(A, B), neg(a))", "(A·B)^(-a)"),
        ("mul(A, exp(mul(A, B), neg(one)))", "A/(A·B)"),
        ("add(neg(a), b)", "b - a"),
        ("add(a, neg(add(b, neg(d))))", "a - (b - d)"),
        ("times(add(a, b), inv(times(b, d)))", "(a + b)/(b·d)"),
        ("times(inv(a), times(b, inv(inv(d))))", "b/(a·(1/d))"),
        ("times(neg(one), inv(a))", "-1/a"),
        ("add(a, times(neg(b), d))", "a + (-b·d)"),
        ("times(add(one, add(one, one)), add(a, nought))", "3·(a + 0)"),
        ("(h(exp(g, a)), identity)", "(h(g^a), identity)"),
    ],
)
def test_a_term_is_written_as_a_cryptographer_would(term, text):
    assert Notation(NAMES.theory).show(recipe(NAMES, term)) == text


def test_a_reused_nonce_gives_the_key_by_one_formula():
    text = told(SIGNER, REUSE)
    assert "e1 = hash(gʳ, yes)" in text and "s2 = r + e2·x is field 2 of step 2" in text
    assert "x = (s1 - s2)/(e1 - e2), since s1 and s2 both use r, which cancels." in text
    plain = told(SIGNER, REUSE, unicode=False)
    assert plain.isascii() and "r + e1*x" in plain


def test_a_test_on_a_curve_names_the_laws_that_make_it_pass():
    text = told(CURVE, "main send; main receive (mul(smul(b, g), over(smul(a, M1))), b); main event")
    assert "[b - a·x]g = [b]g - [a][x]g" in text
    assert "passes only thanks to the laws" in text and "[x]P + [y]P = [x + y]P" in text


def test_commuting_exponents_are_not_said_to_multiply():
    rest = "event door. query event(door). process in(c, u: G); if exp(u, a) = exp(exp(g, a), b) then event door"
    text = told(
        problem_of(own.DECLARED + own.INEXACT["sums on g that commute"] + rest), "main receive exp(g, b); main event"
    )
    assert "exponents commute" in text and "multipl" not in text


def test_a_graph_has_the_notation_for_people_and_the_syntax_for_programs():
    graph = attack_graph(SIGNER, SIGNER.model.queries[0], attack_on(SIGNER, REUSE))
    assert '"g^r\\n' in formats.dot(graph)
    nodes = json.loads(formats.json_text(graph))["nodes"]
    assert "attacker(exp(g, r))" in [each["text"] for each in nodes] and "syntax" not in nodes[0]


def test_latex_sets_the_messages_as_mathematics():
    text = charts.latex(explain(SIGNER, SIGNER.model.queries[0], attack_on(SIGNER, REUSE)))
    assert r"(g^{r}, r + e_{1} \cdot x)$" in text and r"\mathrm{knows}\ x$" in text and text.isascii()
    assert formula("g^(a·h(g^(b + n_2)))/A^h(x)") == r"g^{a \cdot \mathsf{h}(g^{b + n_{2}})}/A^{\mathsf{h}(x)}"


def test_the_interface_shows_the_notation_and_takes_it_apart():
    evidence = attack_evidence(SIGNER, 1, attack_on(SIGNER, REUSE))
    assert evidence.trace.steps[-1].recipe.startswith("(<step 1>.2 - <step 2>.2)/(")
    assert [each.label for each in syntax_tree("g^(r + h(m)·x)")] == ["^", "g", "+", "r", "·", "h", "m", "x"]
    assert [each.label for each in syntax_tree("[a + b]h(P) - Q")] == ["-", "[a + b]", "h", "P", "Q"]
