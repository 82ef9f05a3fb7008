"""Privacy holds only if it does under both meanings of an `if` whose condition fails."""

import pytest

from elench import api
from elench.engine.analyses.privacy import study
from elench.engine.analyses.privacy.encoding import encode
from elench.engine.analyses.privacy.text import condition_files
from elench.engine.evidence.report.results import Options, Proved, Unknown
from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.certificates import Certificates
from elench.engine.provers.interface import Proof
from tests.engine.analyses.defaults.cases import FAILING_IF, B, command, reported
from tests.running import problem_of

TEST = "if sdec(x, k) = n then"


def conclusion(text, **options):
    report = api.privacy(api.loads(text, name="m.pi"), timeout=600, **options)
    assert all(each.confirmed or each.verdict in ("bounded", "unknown") for each in api.recheck(report))
    (found,) = (each for each in report.results if each.query.kind == "unlinkability")
    return found


@pytest.mark.parametrize("test", [TEST, "if n = n && not(sdec(x, k) <> n) then", "if opened(x, k) = n then"])
def test_an_attack_names_the_meaning_that_it_needs(test):
    text = FAILING_IF.replace(TEST, test).replace("let R", f"letfun opened(x: {B}, k: {B}) = sdec(x, k). let R")
    found = conclusion(text)
    assert (found.verdict, found.needs) == ("attack", ("failing-if blocks",))
    assert "(--failing-if blocks)" in found.explain(400)
    assert conclusion(text, failing_if="blocks").verdict == "attack"
    proof = conclusion(text, failing_if="else")
    assert proof.verdict == "proved" and "Rests on: the `if` on line 4" in proof.explain(400)


def test_an_attack_may_need_the_else_branch():
    text = FAILING_IF.replace(f"{TEST} out(c, ok) else out(c, err)", "if sdec(x, k) = sdec(x, k) then 0 else out(c, k)")
    found = conclusion(text)
    assert (found.verdict, found.needs) == ("attack", ("failing-if else",))


def test_an_attack_under_either_meaning_needs_neither():
    found = conclusion(FAILING_IF.replace("out(c, senc(n, r, k))", "out(c, senc(ok, ok, k))"))
    assert (found.verdict, found.needs) == ("attack", ())


@pytest.mark.parametrize(
    "test",
    [
        "let m = sdec(x, k) in if m = n then out(c, ok) else 0",
        "let (=n) = sdec(x, k) in out(c, ok) else out(c, err)",
        "if sdec(senc(x, n, k), k) = senc(n, n, k) then 0 else out(c, err)",
        "if sdec(x, ok) = senc(n, n, k) then 0 else out(c, err)",
    ],
    ids=["silent", "a let", "it cannot fail", "the attacker knows whether it fails"],
)
def test_a_failure_that_shows_nothing_costs_no_proof(test):
    text = FAILING_IF.replace(f"{TEST} out(c, ok) else out(c, err)", test)
    assert not [run for run, _ in encode(problem_of(text)).runs if run.only_if_blocking]


def test_a_proof_under_both_meanings_rests_on_neither():
    text = FAILING_IF.replace("out(c, senc(n, r, k))", "out(c, senc(ok, r, senc(n, n, k)))")
    found = conclusion(text.replace(TEST, "if sdec(x, senc(n, n, k)) = ok then"))
    assert found.verdict == "proved" and "Rests on" not in found.explain(400)


def answering(test):
    """Its responder always says the same if a failing `if` takes the else branch."""
    return f"""free c: channel. const no, a: {B}. fun senc({B}, {B}): {B}. fun mac({B}, {B}): {B}.
    reduc forall m: {B}, x: {B}; sdec(senc(m, x), x) = m.
    process ! new k: {B}; !((new n: {B}; out(c, (n, mac(n, k))))
    | (in(c, (x: {B}, t: {B})); if t = mac(x, k) then ({test}) else out(c, no)))"""


def proved_directly(text, meanings):
    """The conclusion, when nothing is settled but the twins at those places."""
    encoding = encode(problem_of(text))
    asked = tuple(encoding.conclusions[at] for at in meanings)
    inquiry = study._Inquiry(encoding, Options(), lambda event: None, lambda: False, 0)
    inquiry.answers = dict.fromkeys(encoding.conclusions, Unknown(None, 0, ()))
    inquiry.answers |= {at: Proved("horn", 0, Proof(at, {"kind": "trusted"}, ())) for at in asked}
    return encoding, inquiry._concluded(encoding.conclusions[0])


@pytest.mark.parametrize("meanings", [(0,), (1,)])
def test_a_direct_proof_under_one_meaning_is_no_proof(meanings):
    _, answer = proved_directly(answering("if sdec(x, a) = a then 0 else out(c, no)"), meanings)
    assert answer.verdict == "unknown"
    assert any("only with --failing-if else" in each.text for each in answer.reasons) == (meanings == (0,))


def test_a_direct_proof_under_each_meaning_is_one_and_needs_both_parts():
    encoding, answer = proved_directly(answering("if sdec(x, a) = a then 0 else out(c, no)"), (0, 1))
    first, certificate = encoding.conclusions[0], answer.proof.certificate
    assert [each["query"] for each in certificate["parts"]] == encoding.conclusions
    assert Certificates(encoding.problem).theorem(first, certificate) is None and not answer.proof.rechecked
    with pytest.raises(Rejected, match="missing"):
        Certificates(encoding.problem).theorem(first, certificate | {"parts": certificate["parts"][:1]})


def test_a_comparison_of_naturals_can_fail_too():
    text = FAILING_IF.replace(f"in(c, x: {B}); {TEST}", "in(c, x: nat); if x < 3 then")
    assert [each.code for each in encode(problem_of(text)).problem.notices] == ["failing-condition"]


def test_a_predicate_keeps_its_clauses_and_is_no_safe_test():
    predicate = f"pred sealed({B}). clauses forall m: {B}, r: {B}, k: {B}; sealed(senc(m, r, k))."
    encoding = encode(problem_of(FAILING_IF.replace("let R", f"{predicate} let R").replace(TEST, "if sealed(x) then")))
    assert encoding.problem.model.predicate_clauses and [run.safe for run, _ in encoding.runs] == [""]
    assert all(problem_of(text).model.predicate_clauses for text in condition_files(encoding, None).values())


def test_each_command_has_its_default_and_takes_the_option(tmp_path):
    (tmp_path / "m.pi").write_text("(* expect unlinkability: proved *)\n" + FAILING_IF)
    status, report = reported(tmp_path, "privacy", "m.pi", "--timeout", 600)
    assert (status, report["options"]["failing_if"]) == (1, "both")
    assert command(tmp_path, "privacy", "m.pi", "--failing-if", "else", "--timeout", 600).returncode == 0
    assert command(tmp_path, "m.pi", "--ideal-no-check", program="ukano").returncode == 0
    assert command(tmp_path, "m.pi", "--ideal-no-check", "--failing-if", "blocks", program="ukano").returncode == 1
    assert "needs --privacy" in command(tmp_path, "crosscheck", "m.pi", "--failing-if", "else").stderr
    changed = command(tmp_path, "suite", "m.pi")
    assert changed.returncode == 1 and "--failing-if blocks" in changed.stdout
    assert command(tmp_path, "suite", "m.pi", "--failing-if", "else").returncode == 0


@pytest.mark.parametrize(("value", "status"), [('"else"', 0), ('"blocks"', 1), ('"both ways"', 2), ("[1]", 2)])
def test_a_suite_file_picks_a_meaning(tmp_path, value, status):
    (tmp_path / "m.pi").write_text(FAILING_IF)
    (tmp_path / "suite.toml").write_text(f'[[privacy]]\nfiles = "m.pi"\nexpect = "proved"\nfailing-if = {value}\n')
    done = command(tmp_path, "suite", "suite.toml")
    assert done.returncode == status and ("suite.toml:4:1" in done.stderr) == (status == 2)


def test_the_library_refuses_another_meaning():
    with pytest.raises(api.InputError, match="failing_if"):
        api.privacy(api.loads(FAILING_IF), failing_if="never")
