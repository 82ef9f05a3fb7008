"""Finite models are found where they should be, and the kernel accepts no others."""

import copy
import json
import random
import subprocess
import sys
from dataclasses import replace
from itertools import product

import pytest
import z3

from elench.engine.kernel.conjunctions import EQUALITY, Obligation, counterexample, tables_of
from elench.engine.kernel.finite_model import is_solvable
from elench.engine.kernel.proofs.finite import Obligations, claim_of
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import NEVER, Correspondence
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.provers.interface import GaveUp, Job, Progress, Proof
from elench.engine.provers.z3 import search as searching
from elench.engine.provers.z3.export import export
from elench.engine.source import Notice, Source
from elench.engine.terms.term import EQUAL, Kind, Symbol, Undecided, Var
from tests import ROOT
from tests.running import check

EXAMPLES = ROOT / "examples"
PRELUDE = """
free c: channel. free a, b: bitstring. free s, k, l: bitstring [private]. event e(bitstring). event f.
fun h(bitstring): bitstring. fun senc(bitstring, bitstring): bitstring.
reduc forall m: bitstring, x: bitstring; sdec(senc(m, x), x) = m.
"""
FORALL = "equation forall x: bitstring, y: bitstring, z: bitstring;"
AC = f"fun add(bitstring, bitstring): bitstring. {FORALL} add(x, add(y, z)) = add(add(x, y), z)."
AC += f"{FORALL} add(x, y) = add(y, x)."
GROUP = f"{AC} const o: bitstring. fun neg(bitstring): bitstring. {FORALL} add(x, o) = x. {FORALL} add(x, neg(x)) = o."
LINEAR = f"{GROUP} {FORALL} h(add(x, y)) = add(h(x), h(y))."
MEDIAL = f"fun g(bitstring, bitstring): bitstring. {FORALL} g(g(x, y), z) = g(g(z, x), y). {FORALL} g(x, x) = g(a, x)."
GUARDED = (
    "table t(bitstring, bitstring). query attacker(s). process insert t(a, k); (get t(=a, y) in out(c, senc(s, y)))"
)

SECURE = {
    "encryption": "query attacker(s). process out(c, senc(s, k))",
    "xor": "query attacker(s). process out(c, xor(s, k)); out(c, xor(k, l))",
    "ac": f"{AC} query attacker(s). process out(c, senc(s, add(k, a))); out(c, add(k, l))",
    "group": f"{GROUP} query attacker(s). process out(c, add(s, k)); out(c, add(l, neg(k)))",
    "coefficient": f"{GROUP} query attacker(s). process out(c, add(s, add(s, s)))",
    "homomorphism": f"{LINEAR} query attacker(s). process out(c, h(k)); out(c, add(s, k))",
    "not understood": f"{MEDIAL} query attacker(s). process in(c, x: bitstring); if g(x, a) = g(k, a) then out(c, s)",
    "wide tuple": "query attacker(s). process out(c, senc((a, b, a, s, b, a), k)); out(c, (a, a, h(s), b, b))",
    "disequality": f"{GUARDED} | !(in(c, (x: bitstring, y: bitstring)); if x <> a then insert t(x, y))",
    "phase": "query attacker(s) phase 0. process out(c, senc(s, k)); phase 1; out(c, k)",
    "name of its inputs": "query attacker(s). process !(in(c, x: bitstring); new n: bitstring; "
    "if x = a then out(c, n) else if x = b then out(c, senc(s, n)))",
    "event": "query event(f). process in(c, =senc(a, k)); event f",
    "condition": "query x: bitstring; event(e(x)) && x = k ==> false. process in(c, y: bitstring); event e(y)",
}
BROKEN = {
    "xor": "query attacker(s). process out(c, xor(s, k)); out(c, xor(k, l)); out(c, l)",
    "group": f"{GROUP} query attacker(s). process out(c, add(s, add(k, k))); out(c, neg(k))",
    "homomorphism": f"{LINEAR} query attacker(s). process out(c, h(add(k, a))); out(c, senc(s, h(k)))",
    "not understood": f"{MEDIAL} query attacker(s). process if g(g(k, k), l) = g(g(l, a), k) then out(c, s)",
    "collapse": f"{FORALL} h(x) = y. query attacker(s). process 0",
    "disequality": f"{GUARDED} | !(in(c, (x: bitstring, y: bitstring)); if x <> b then insert t(x, y))",
    "two own names": "query attacker(s). process in(c, (x: bitstring, y: bitstring)); if x <> y then out(c, s)",
    "two sessions": "query attacker(s). process !(new n: bitstring; out(c, senc(n, k)); in(c, x: bitstring); "
    "if sdec(x, k) <> n then out(c, s))",
    "phase": "query attacker(s). process out(c, senc(s, k)); phase 1; out(c, k)",
    "wide tuple": "query attacker(s). process out(c, (a, b, a, s, b, a))",
    "a row of an earlier phase": "table t(bitstring). query attacker(s). "
    "process insert t(s) | phase 1; get t(x) in out(c, x)",
    "a pair that differs in one field": "query attacker(s). "
    "process in(c, (x: bitstring, y: bitstring)); if (x, y) <> (a, b) then if x = a then out(c, s)",
    "a blocking predicate": "pred p(bitstring) [block]. query attacker(s). process if p(a) then out(c, s)",
    "a precise input": "query attacker(s). process in(c, x: bitstring) [precise]; out(c, s)",
}


def problem_of(text):
    return prepare(load_sources(Source("model.pv", PRELUDE + text), []))


def findings(problem, **options):
    job = Job(problem, tuple(range(len(problem.model.queries))), **options)
    return [each for each in searching.search(job) if not isinstance(each, Progress)]


@pytest.fixture(autouse=True)
def untimed(monkeypatch):
    """Only the size of the domain ends a search."""
    for name in "FULL", "MODEST", "VACUITY":
        monkeypatch.setattr(searching, name, searching.Effort((1e4,), 1e4, 1e4, 4))
    monkeypatch.setattr(searching, "TRANSLATION_SECONDS", 1e4)


@pytest.mark.parametrize("name", SECURE)
def test_a_secure_model_is_proved(name):
    problem = problem_of(SECURE[name])
    (proof,) = findings(problem)
    assert isinstance(proof, Proof) and proof.theorem
    check(problem, 0, json.loads(json.dumps(proof.certificate)))


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_model_has_no_finite_model(name, monkeypatch):
    monkeypatch.setattr(searching, "derives_goal", lambda obligations, theory: False)
    (finding,) = findings(problem_of(BROKEN[name]))
    assert isinstance(finding, GaveUp) and finding.reason == "no finite model was found with up to 4 values"


def test_the_equations_that_are_not_understood_are_indeed_not():
    assert problem_of(BROKEN["not understood"]).theory.doubtful


def test_a_visible_derivation_ends_the_search():
    (finding,) = findings(problem_of(BROKEN["phase"]))
    assert finding.cause == "no-model" and "derive the goal" in finding.reason


def test_a_correspondence_is_proved_only_with_a_warning_that_it_is_vacuous():
    query = "query event(f) ==> event(e(a))."
    notice, proof = findings(problem_of(f"{query} process in(c, =k); event f"))
    assert isinstance(notice, Notice) and notice.code == "vacuous" and isinstance(proof, Proof)
    (finding,) = findings(problem_of(f"{query} process event e(a); event f"))
    assert finding.cause == "not-applicable"


def test_a_query_that_is_settled_is_left_alone():
    assert findings(problem_of(SECURE["xor"]), wanted=lambda query: False) == []


def test_the_summary_puts_the_secret_out_of_reach():
    (proof,) = findings(problem_of(SECURE["xor"]))
    assert any(line.startswith("Value 1, which the attacker never has: s,") for line in proof.summary)


def corrupted(certificate, symbol, change):
    certificate = copy.deepcopy(certificate)
    (table,) = (each for each in certificate["tables"] if each["symbol"] == symbol)
    table["rows"] = change(table["rows"])
    return certificate


@pytest.mark.parametrize(
    ("symbol", "change", "complaint"),
    [
        ("s", lambda rows: [0], "the clause of line 5|the goal"),
        ("attacker", lambda rows: [0, 0], "clause"),
        ("k", lambda rows: [0], "the clause of line 5"),
        ("xor", lambda rows: [0, 0, 0, 0], "a law of xor"),
        ("h", lambda rows: rows[:1], "one value for each"),
        ("s", lambda rows: [2], "one value for each"),
        ("s", lambda rows: [1.0], "one value for each"),
    ],
)
def test_a_corrupted_table_is_refused(symbol, change, complaint):
    problem = problem_of(SECURE["xor"])
    (proof,) = findings(problem)
    with pytest.raises(Rejected, match=complaint):
        check(problem, 0, corrupted(proof.certificate, symbol, change))


@pytest.mark.parametrize("change", [{"size": 0}, {"size": 1}, {"size": 10**9}, {"names": "none"}, {"tables": []}])
def test_a_corrupted_certificate_is_refused(change):
    problem = problem_of(SECURE["xor"])
    with pytest.raises(Rejected):
        check(problem, 0, findings(problem)[0].certificate | change)


def test_a_model_with_no_values_is_refused_for_its_size():
    problem = problem_of(SECURE["xor"])
    with pytest.raises(Rejected, match="2 to 32 values"):
        check(problem, 0, findings(problem)[0].certificate | {"size": 0})


def test_a_table_is_found_by_its_heading():
    problem = problem_of(SECURE["xor"])
    certificate = findings(problem)[0].certificate
    check(problem, 0, certificate | {"tables": certificate["tables"][::-1]})
    next(each for each in certificate["tables"] if each["symbol"] == "attacker")["symbol"] = "another"
    with pytest.raises(Rejected, match="does not satisfy"):
        check(problem, 0, certificate)


def test_a_model_that_the_kernel_refuses_is_reported_as_a_bug(monkeypatch):
    monkeypatch.setattr(searching.Grounding, "rows", lambda self, table, true: [0] * self.size**table.arity)
    (finding,) = findings(problem_of(SECURE["encryption"]))
    assert finding.cause == "crash" and "the kernel refused" in finding.reason


def test_a_model_that_is_too_large_to_check_is_left_open(monkeypatch):
    problem = problem_of(SECURE["xor"])
    certificate = findings(problem)[0].certificate
    monkeypatch.setattr("elench.engine.kernel.finite_model.ROWS", 0)
    with pytest.raises(Undecided, match="too large"):
        check(problem, 0, certificate)


def test_a_model_does_not_serve_for_a_process_that_leaks_more():
    (proof,) = findings(problem_of(SECURE["xor"]))
    with pytest.raises(Rejected, match="the clause of line 5"):
        check(problem_of(BROKEN["xor"]), 0, proof.certificate)


@pytest.mark.parametrize("seed", range(60))
def test_elimination_agrees_with_trying_every_value(seed):
    rng, size, unknowns = random.Random(seed), 3, [Var(name) for name in "wxyz"]
    functions = [Symbol("f", Kind.CONSTRUCTOR, (None,) * arity) for arity in range(4)]
    predicates = [EQUAL, *(Symbol("p", Kind.PREDICATE, (None,) * arity) for arity in range(3))]

    def applied(heads, depth):
        head = rng.choice(heads)
        leaves = (rng.choice(unknowns) for _ in range(head.arity))
        return head(*(applied(functions, depth - 1) if depth and rng.random() < 0.5 else leaf for leaf in leaves))

    obligation = Obligation(tuple(applied(predicates, 2) for _ in range(3)), applied(predicates, 2), "")
    atoms = counterexample(obligation)
    tables = {
        table: [rng.randrange(2 if table.is_predicate else size) for _ in range(size**table.arity)]
        for table in tables_of([atoms])
    }
    tables[EQUALITY] = [int(left == right) for left, right in product(range(size), repeat=2)]
    rows = {
        table.symbol: dict(zip(product(range(size), repeat=table.arity), tables[table], strict=True))
        for table in tables
    }

    def value(term, values):
        return (
            values[term] if isinstance(term, Var) else rows[term.head][tuple(value(arg, values) for arg in term.args)]
        )

    assignments = (dict(zip(unknowns, values, strict=True)) for values in product(range(size), repeat=4))
    assert is_solvable(atoms, tables, size) == any(
        all(value(fact, each) for fact in obligation.premises) and not value(obligation.conclusion, each)
        for each in assignments
    )


def test_every_equation_is_an_obligation():
    problem = problem_of(SECURE["homomorphism"])
    stated = {each.conclusion for each in Obligations(problem, ()).of(0, "sessions")}
    assert {EQUAL(each.left, each.right) for each in problem.model.equations} <= stated


@pytest.mark.parametrize(
    ("text", "answer"), [(SECURE["xor"], "sat"), (SECURE["group"], "sat"), (BROKEN["xor"], "unsat")]
)
def test_plain_z3_reads_the_export(text, answer):
    first = export(problem_of(f"fun bvxor(bitstring): bitstring. free x': bitstring. {text}"), (0,), None)
    solver = z3.Solver()
    solver.from_string(first[first.index("(define-sort") : first.index("\n(check-sat)")])
    assert str(solver.check()) == answer


def test_a_model_in_which_everything_holds_is_refused():
    problem = problem_of(SECURE["encryption"])
    certificate = findings(problem)[0].certificate
    for symbol in "attacker", "mess", "listens":
        certificate = corrupted(certificate, symbol, lambda rows: [1] * len(rows))
    with pytest.raises(Rejected, match="the goal"):
        check(problem, 0, certificate)


def test_a_saved_proof_is_rechecked_with_no_solver(tmp_path):
    def elench(*words, prologue=""):
        code = f"import sys\n{prologue}\nfrom elench.tui.cli import main\nsys.exit(main())"
        return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True).stdout

    report = tmp_path / "report.json"
    report.write_bytes(elench("verify", EXAMPLES / "multiparty/salary-sum-repaired.pv", "--backend", "z3", "--json"))
    assert b"checked the finite model" in elench("recheck", report, prologue="sys.modules['z3'] = None")


def test_a_finite_model_is_about_one_process():
    problem = prepare(load_sources(Source("model.pv", "free c, d: channel. equivalence (out(c, c)) (out(c, d))"), []))
    with pytest.raises(Rejected, match="only secrecy and unreachability"):
        claim_of(problem, 0)
    problem.model.queries += (replace(problem.model.queries[0], claim=Correspondence((), (), NEVER)),)
    with pytest.raises(Rejected, match="compares two"):
        claim_of(problem, 1)
