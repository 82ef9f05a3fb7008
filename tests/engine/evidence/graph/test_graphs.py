"""Knowledge graphs, their exports, and `elench explain`."""

import json
import re
from xml.etree import ElementTree

import pytest

from elench.engine.analyses.explain import explained_proof
from elench.engine.evidence.explain.explanation import explain
from elench.engine.evidence.graph import charts, formats
from elench.engine.evidence.graph.attacks import attack_graph
from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.evidence.graph.restating import restated
from elench.engine.kernel.replay import replay
from tests.engine.provers.external.provers import RECORDED, REFUTATIONS, command, model_path, problem_for, recorded
from tests.running import findings, problem_of

HOSTILE = '"]; x -> y; <b>&amp;\\n $%#_{}^~\n\x1b'


@pytest.fixture(scope="module")
def ch07():
    return explained_proof(recorded("ch07.eprover"), None, problem_for("ch07"))


def classes(graph):
    return {str(node.kind) for node in graph.nodes.values()}


@pytest.mark.parametrize("name", REFUTATIONS)
def test_the_raw_form_ends_in_a_contradiction_and_the_forward_form_in_the_goal(name):
    explained = explained_proof(recorded(name))
    for graph, last in (explained.raw, "Contradiction"), (explained.forward, "Goal"):
        ids = list(graph.nodes)
        assert graph.nodes[ids[-1]].kind == last and "Unsure" not in classes(graph)
        assert all(ids.index(parent) < ids.index(id) for id in ids for parent in graph.nodes[id].parents)
    assert not classes(explained.forward) & {"NegatedGoal", "Contradiction", "Alias"}


def test_every_class_but_unsure_occurs_in_some_recording():
    found = set().union(*(classes(explained_proof(recorded(name)).raw) for name in REFUTATIONS))
    assert found == set(NodeClass) - {"Unsure", "Impossible"}


def test_an_inference_that_does_not_follow_is_unsure(tmp_path):
    forged = "cnf(a, axiom, p). cnf(b, negated_conjecture, ~q). cnf(c, plain, $false, inference(sr, [], [a, b]))."
    (tmp_path / "forged").write_text(forged)
    status, out, _ = command(tmp_path, "explain", "forged")
    assert status == 3 and "could NOT confirm c" in out and "c Unsure" in out


def test_a_proof_and_its_replayed_attack_class_their_steps_alike(ch07):
    for graph in ch07.forward, attack_graph(ch07.problem, *ch07.outcome):
        assert {node.tag: node.kind for node in graph.steps()} == {
            "RecordedSession.1": "ProtocolStep",
            "Reader.1": "ProtocolStep",
            "Reader.3": "InteractiveProtocolStep",
        }


def test_construction_and_deconstruction_stop_at_the_protocols_steps(ch07):
    graph = ch07.forward
    nonce = next(node for node in graph.nodes.values() if node.text == "attacker(xor(r1, xor(r1_s1, r2_s1)))")
    assert {node.tag for node in graph.construction(nonce.id) if node.is_step} == {"RecordedSession.1", "Reader.1"}
    assert graph.deconstruction(nonce.id)[-1].tag == "Reader.3"
    assert all(graph.around(id).nodes[id].text == node.text for id, node in graph.nodes.items())


def test_the_graph_around_a_node_cites_no_node_that_it_lacks():
    given = [Node(id, NodeClass.INITIAL_KNOWLEDGE, id) for id in "ab"]
    step = Node("c", NodeClass.INTERACTIVE_PROTOCOL_STEP, "c", ("a", "b"), inputs=(("R.1", "a"), ("R.2", "b")))
    near = Graph("forward", [*given, step]).around("a").nodes["c"]
    assert (near.parents, near.inputs) == (("a",), (("R.1", "a"),))


def test_a_nodes_text_stays_text_in_each_format():
    graph = Graph("raw", [Node(HOSTILE, NodeClass.AXIOM, HOSTILE), Node("b", NodeClass.GOAL, "p", (HOSTILE,))])
    outside_strings = re.sub(r'"(?:[^"\\\n]|\\.)*"', "", formats.dot(graph))
    assert outside_strings.count("->") == 1 and '"' not in outside_strings
    label = formats.mermaid(graph).splitlines()[1]
    assert re.fullmatch(r'  v1\["[\w #;(),.=]*"\]:::Axiom', label.replace("<br/>", ""))
    assert json.loads(formats.json_text(graph))["nodes"][0]["text"] == HOSTILE


def test_a_picture_has_each_message_first_and_defines_its_short_names(ch07):
    graph = restated(ch07.forward, ch07.problem).named(explain(ch07.problem, *ch07.outcome).definitions)
    for picture in formats.dot(graph), formats.mermaid(graph):
        assert '"left(masked' in picture and picture.count("rotate(") == 1 and "attacker(" not in picture


def test_a_charts_text_stays_text(ch07):
    explanation = explain(ch07.problem, *ch07.outcome)
    first, *others = explanation.definitions
    explanation = explanation._replace(definitions=[first._replace(text=HOSTILE), *others])
    texts = ["".join(each.itertext()) for each in ElementTree.fromstring(charts.svg(explanation))]
    assert "Reader" in texts and any("<b>&amp;" in each for each in texts)
    assert r"\backslash{}n\ \$\%\#" in charts.latex(explanation) and r"\{\}^{}\sim{}" in charts.latex(explanation)


def test_explain_shows_the_trace_and_replays_only_with_a_model(tmp_path):
    status, out, _ = command(tmp_path, "explain", RECORDED / "ch07.eprover")
    assert status == 0 and "I -> Reader: (xor(r1, xor(r1_s1, r2_s1))," in out and "Not replayed" in out
    status, out, _ = command(tmp_path, "explain", RECORDED / "ch07.eprover", "--model", model_path("ch07"), "--json")
    content = json.loads(out)
    assert status == 1 and content["replay"]["replays"] and content["results"][0]["verdict"] == "attack"


def test_explain_shows_the_axiom_to_blame_where_the_problem_has_it(tmp_path):
    log, problem, model = (RECORDED / f"gate-lax.{each}" for each in ("eprover", "p", "pv"))
    status, out, _ = command(tmp_path, "explain", log, "--problem", problem, "--model", model)
    assert status == 3 and "NOT a run" in out and f"To blame: the axiom ax1 ({problem}, line 2)" in out


@pytest.mark.parametrize(
    ("form", "opening"),
    [("dot", "digraph"), ("mermaid", "flowchart"), ("json", "{"), ("svg", "<svg"), ("latex", r"\documentclass")],
)
def test_a_native_attack_is_exported_from_its_report(tmp_path, form, opening):
    (tmp_path / "report.json").write_text(command(tmp_path, "verify", model_path("wep-reuse"), "--json")[1])
    assert command(tmp_path, "explain", "report.json", "--to", form, "-o", "out")[0] == 1
    assert (tmp_path / "out").read_text().startswith(opening)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [("--node nowhere", "there is no node"), ("--to svg -o out", "only a replayed attack"), ("-o out", "needs --to")],
)
def test_a_request_that_cannot_be_met_writes_nothing(tmp_path, words, phrase):
    status, out, err = command(tmp_path, "explain", RECORDED / "ch07.eprover", *words.split())
    assert (status, out) == (2, "") and phrase in err and not list(tmp_path.iterdir())


def test_the_pictures_of_an_attack_on_an_equivalence_show_its_test():
    text = "free c: channel. free a, b: bitstring. fun h(bitstring): bitstring. process out(c, h(choice[a, b]))"
    problem = problem_of(text)
    (query,) = problem.model.queries
    attack = replay(problem, query, findings("horn", problem)[0].schedule)
    output, test, goal = attack_graph(problem, query, attack).nodes.values()
    assert (test.parents, goal.parents) == ((output.id,), (test.id,))
    assert "<main.1>" in test.text and "h(" in test.text and "side of each choice" in test.rule
    assert "checks whether" in "".join(ElementTree.fromstring(charts.svg(explain(problem, query, attack))).itertext())
