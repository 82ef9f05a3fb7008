"""The Graph view, on a prover's log."""

import random
import re

import pytest

from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.source import Source
from elench.tui.app.analysis.forms import form_of
from elench.tui.app.graph.drawing import Renderer
from elench.tui.app.graph.filtered import FilteredGraph, neighbourhood, whole
from elench.tui.app.graph.state import GraphState
from elench.tui.app.text.lines import plain
from tests.tui.app.driver import CH07, RECORDED, opened


@pytest.fixture(scope="module")
def shared():
    with opened(RECORDED / "ch07.eprover", (160, 50)) as driver:
        assert driver.view.title == "Attack" and "Derivation, not replayed" in driver.screen
        assert driver.verdicts == ["unknown"]
        yield driver


@pytest.fixture
def graph(shared):
    shared.resize(160, 50)
    shared.press("3")
    shared.state.select_form(0)
    vars(shared.view.graph_state).update(vars(GraphState(shared.state)))
    shared.press("enter", "G")
    return shared


def node(driver) -> Node:
    return driver.view.graph_state.node


def drawn(driver) -> set[str]:
    return set(driver.view.drawing.drawing().boxes)


def test_arrows_follow_the_edges(graph):
    assert node(graph).kind is NodeClass.GOAL and "G goal" in graph.screen
    while len(node(graph).parents) < 2:
        graph.press("k")
    child = node(graph)
    graph.press("up")
    first = node(graph).id
    graph.press("right")
    assert node(graph).id != first and {first, node(graph).id} <= set(child.parents)
    graph.press("down")
    assert node(graph) == child


def test_zooming_folding_and_filtering_change_what_is_drawn(graph):
    graph.press("k", "-", "-")
    assert drawn(graph) == {node(graph).id, *node(graph).parents, *graph.state.form.graph.children[node(graph).id]}
    graph.press("+", "+", "+")
    before, rows = drawn(graph), graph.view.outline.count()
    graph.press("space")
    assert not drawn(graph) & set(node(graph).parents) and graph.view.outline.count() < rows
    graph.press("space")
    assert drawn(graph) == before and graph.view.outline.count() == rows
    assert "axiom (hidden)" in graph.press("v", *"axiom", "enter", "escape")
    axioms = {id for id, each in graph.state.form.graph.nodes.items() if each.kind is NodeClass.AXIOM}
    assert before & axioms and not drawn(graph) & axioms and graph.view.outline.count() == rows - len(axioms)


def test_labels_go_off_and_the_drawing_pans(graph):
    graph.resize(80, 24)
    graph.press("k", "+", "+", "+")
    before, selected = graph.view.drawing.corner, node(graph)
    graph.press("K")
    assert graph.view.drawing.corner.y < before.y and node(graph) == selected and "xor" in graph.view.drawing.text()
    graph.press("a")
    assert "xor" not in graph.view.drawing.text() and f"S {node(graph).id}" in graph.view.drawing.text()


def test_steps_are_visited_in_turn_and_nodes_are_searched(graph):
    for step in graph.state.form.graph.steps():
        graph.press("p")
        assert node(graph) == step and graph.state.step.tag == step.tag
    graph.press("/", *"applying xor", "enter")
    assert node(graph).rule == "applying xor" and "╰─ xor" in graph.screen
    assert f"K {node(graph).id} xor(" in graph.selected


def test_the_raw_form_explains_a_node_both_ways_with_its_unifiers(graph):
    graph.press("t", "G")
    raw = graph.state.form.graph
    assert raw.form == "raw" and node(graph).kind is NodeClass.CONTRADICTION
    graph.press("c")
    chain = graph.view.pane
    assert chain.chain() == raw.construction(node(graph).id)
    unifiers = [text for each in chain.chain() for text in each.unifier]
    assert unifiers and all(text[:60] in chain.text() for text in unifiers)
    first = chain.chain()[0]
    graph.press("enter", "d")
    assert node(graph) == first and graph.view.pane.chain() == raw.deconstruction(first.id)


def test_with_its_model_a_log_is_an_attack():
    with opened(RECORDED / "ch07.eprover", model=str(CH07)) as driver:
        assert driver.verdicts == ["attack"] and "forges a message for Reader" in driver.press("m")
        assert [each.name for each in driver.state.evidence.forms] == ["forward", "raw", "run"]


def traced(drawing) -> set[tuple[str, str]]:
    """The edges that a reader finds by following the wires: down, along at most one bus at a time, and down again."""
    rows = [plain(line).ljust(drawing.width + 1) for line in drawing.lines]
    edges = set()
    for id, box in drawing.boxes.items():
        pending = [(x, box.bottom) for x in box.column_range if rows[box.bottom - 1][x] in "┬┳"]
        while pending:
            x, y = pending.pop()
            if rows[y][x] == "▼":
                edges |= {(id, other) for other, its in drawing.boxes.items() if its.contains(x, y)}
                continue
            exits = [x] if rows[y][x] in "│├┤┼" else []
            for by, opens in (-1, "╯┤┴┼─┬╮│"), (1, "╰├┴┼─┬╭│"):
                at = x
                while rows[y][x] != "│" and rows[y][at] in opens:
                    at += by
                    exits += [at] * (rows[y][at] in "╭╮┬┼├┤")
            pending += [(each, y + 1) for each in exits]
    return edges


def test_the_wires_that_are_drawn_are_exactly_the_edges():
    for seed in range(300):
        choose = random.Random(seed)
        ids = [f"n{each}" for each in range(choose.randint(2, 14))]
        parents = [tuple(choose.sample(ids[:at], min(at, choose.randint(0, 3)))) for at in range(len(ids))]
        graph = Graph("raw", [Node(id, NodeClass.KNOWLEDGE, id, its) for id, its in zip(ids, parents, strict=True)])
        form = form_of("raw", graph, Source("", ""), {})
        assert sorted(row.id for row in form.outline) == sorted(ids)
        filtered, centre = FilteredGraph(form, frozenset(), frozenset()), choose.choice(ids)
        part = neighbourhood(filtered, centre, 3, [centre], "") if seed % 3 else whole(filtered, centre)
        drawing = Renderer(filtered, part, centre, None, 80).drawn()
        real = {(parent, id) for id in drawing.boxes for parent in graph.nodes[id].parents if parent in drawing.boxes}
        assert traced(drawing) == real, "\n".join([f"seed {seed}", *map(plain, drawing.lines)])


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_a_small_graph_is_in_sight_as_a_whole_with_its_messages_and_no_crossing(size):
    with opened(RECORDED / "ch07.vampire", size, model=str(CH07)) as driver:
        screen, pane = driver.press("3"), driver.view.drawing
        assert "15 nodes" in screen and "HJKL" not in screen and len(drawn(driver)) == 10
        assert "left(masked_id_s1)" in pane.text() and not re.search(r"\bn\d+\b|─│|│─", pane.text())
        boxes = pane.drawing().boxes
        driver.press("down", "right")
        assert pane.drawing().boxes == boxes
        driver.press("w")
        assert len(drawn(driver)) == 15


def test_the_list_of_classes_keeps_its_place_and_offers_its_own_keys(graph):
    assert "Enter choose  Esc close" in graph.press("v") and "q quit" not in graph.screen
    assert "[ ]" in graph.press("down", "enter") and len(graph.view.graph_state.hidden) == 1
    assert "[ ]" not in graph.press("enter") and not graph.view.graph_state.hidden
    graph.press("escape")
