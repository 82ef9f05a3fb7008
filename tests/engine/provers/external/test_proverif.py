"""Reading what ProVerif printed."""

import pytest

from elench.engine.kernel.replay import replay
from elench.engine.provers.external.programs import Invocation
from elench.engine.provers.external.proverif.results import assigned
from elench.engine.provers.external.proverif.search import executed, interpreted, search, text_of
from elench.engine.provers.interface import GaveUp, Job, Proof, Run
from elench.engine.source import Source
from tests.engine.kernel.scripted import problem_of
from tests.engine.provers.external.provers import problem_for, recorded, stand_in


def findings_of(problem, output, status=0):
    ran = Invocation(("proverif",), output, status, 0.0)
    found = interpreted(problem, range(len(problem.model.queries)), ran, "ProVerif")
    return sorted(found, key=lambda each: each.query)


def test_a_false_query_is_replayed_although_proverif_exits_with_0():
    problem = problem_for("needham-schroeder")
    findings = findings_of(problem, recorded("needham-schroeder.proverif").text)
    assert [type(each) for each in findings] == [Run, Run]
    assert all(replay(problem, problem.model.queries[each.query], each.schedule).steps for each in findings)


def test_a_true_query_rests_on_proverif():
    name = "needham-schroeder-repaired.proverif"
    findings = findings_of(problem_for(name), recorded(name).text)
    assert [type(each) for each in findings] == [Proof, Proof]
    assert all(each.rests_on == ("ProVerif, whose word was not checked",) for each in findings)


def test_a_trace_that_is_no_run_names_the_step_that_fails():
    findings = findings_of(problem_for("needham-schroeder-repaired"), recorded("needham-schroeder.proverif").text)
    assert findings[0].cause == "no-replay" and "step out at {" in findings[0].reason


def test_refused_xor_is_reported_as_that():
    (finding,) = findings_of(problem_for("ch07"), recorded("ch07.proverif").text, status=2)
    assert (finding.cause, finding.reason) == ("unsupported", "refuses the model's equations")


def test_proverif_is_not_asked_about_the_built_in_xor():
    assert [each.cause for each in search(Job(problem_for("gate"), (0,)))] == ["not-applicable"]


def test_an_error_is_quoted_with_its_line():
    output = 'File "/dev/stdin", line 4, character 1:\nError: Syntax error.\n'
    (finding,) = findings_of(problem_for("ch07"), output, status=2)
    assert finding.reason == "stops at line 4: Syntax error."


def test_results_that_come_out_of_turn_or_twice_go_to_their_own_queries():
    results = assigned(problem_for("reordered").model, recorded("reordered.proverif").text, finished=True)
    outcomes = [results[index].outcome for index in range(7)]
    assert outcomes == ["true", "open", "false", "true", "false", "false", "true"]


def test_a_provisional_result_is_no_proof():
    output = recorded("reordered.proverif").text.partition("FINAL RESULT")[0]
    findings = findings_of(problem_for("reordered"), output, status=None)
    assert isinstance(findings[3], GaveUp) and isinstance(findings[0], Proof)


TWINS = "free c: channel. fun f(): bitstring [private]. fun g(): bitstring [private]. query attacker(f); attacker(g)."


@pytest.mark.parametrize(("status", "kinds"), [(None, [Proof, GaveUp]), (0, [GaveUp, GaveUp])])
def test_fewer_results_than_queries_count_only_if_proverif_was_stopped(status, kinds):
    findings = findings_of(problem_of(f"{TWINS} process 0"), "RESULT not attacker(f) is true.\n", status)
    assert [type(each) for each in findings] == kinds


def test_a_remark_on_a_result_is_not_a_result():
    problem = problem_of("event e. event d. query inj-event(e) ==> inj-event(d). process event d; !event e")
    output = "RESULT inj-event(e) ==> inj-event(d) cannot be proved.\nRESULT (but event(e) ==> event(d) is true.)\n"
    assert [each.reason for each in findings_of(problem, output)] == ["says `cannot be proved`"]


def recorded_findings(name):
    problem = problem_for(name)
    return problem, findings_of(problem, recorded(f"{name}.proverif").text)


@pytest.mark.parametrize(("name", "count"), [("expanded", 1), ("biprocess", 1), ("two-processes", 1), ("guessing", 3)])
def test_a_trace_through_a_def_or_between_two_worlds_is_replayed(name, count):
    problem, findings = recorded_findings(name)
    assert [type(each) for each in findings] == [Run] * count
    assert all(replay(problem, problem.model.queries[each.query], each.schedule).steps for each in findings)


def test_a_trace_that_the_other_world_can_follow_is_no_attack():
    (finding,) = recorded_findings("swapped")[1]
    assert finding.cause == "no-replay" and "the other side can follow the run" in finding.reason


def test_our_settings_come_after_the_models_own_and_move_no_line():
    sources = Source("a.pvl", "set color = true."), Source("m.pv", "set color = (* process *) yes.\n process\n0")
    lines = text_of(sources).split("\n")
    assert lines[2].startswith(" set color = false.") and lines[2].endswith(" process") and len(lines) == 4


def test_proverif_does_not_run_in_the_folder_of_a_default_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "default.pvl").write_text("")
    assert executed([stand_in(tmp_path, "proverif", "ls default.pvl")], "", 60).status != 0


def test_two_queries_that_differ_in_their_public_variables_each_get_their_own_result():
    assert [type(each) for each in recorded_findings("public-vars")[1]] == [Proof, Run]
