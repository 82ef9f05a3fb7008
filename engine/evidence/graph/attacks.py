"""The knowledge graph of a replayed attack: its steps, and the attacker's recipes between them."""

from __future__ import annotations

from elench.engine.evidence.explain.difference import names_in_tests, stated, world_names
from elench.engine.evidence.graph.graph import Graph, Node, NodeClass
from elench.engine.evidence.report.trace import Entry, Stepped, trace_of
from elench.engine.kernel.distinction import Distinction
from elench.engine.kernel.evaluate import Evaluator
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Thread
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.term import App, Kind, Term, subterms

_RELATIONS = {"send": "attacker", "event": "event", "insert": "table"}


def attack_graph(problem: Problem, query: Query, attack: Attack) -> Graph:
    builder = _Builder(problem, attack)
    if distinction := attack.distinction:
        builder.add_tests(query, distinction, world_names(query, distinction, builder.trace)[0])
    return builder.graph(f"violation of {query.text}")


def run_graph(problem: Problem, run: Stepped, ending: str) -> Graph:
    return _Builder(problem, run).graph(ending)


class _Builder:
    def __init__(self, problem: Problem, attack: Stepped) -> None:
        self.evaluator, self.trace = Evaluator(problem), trace_of(problem.model, attack)
        self.notation = Notation(problem.theory)
        self.nodes: list[Node] = []
        self.recipes: dict[Term, tuple[str, Term]] = {}  # the node of each, and its value
        self.taken: list[tuple[Thread, str, str]] = []  # each input so far: its thread, its tag and its node
        self.rows: list[str] = []
        self.deduced: list[str] = []
        tests = (each for each in attack.steps if each.state and isinstance(each.state.node, pi.If))
        self.tested = {(each.thread, each.state.node.position) for each in tests if each.state}
        for entry in self.trace.entries:
            self.add(entry)

    def graph(self, goal: str) -> Graph:
        cited = {parent for node in self.nodes for parent in node.parents}
        ends = [node.id for node in self.nodes if node.id not in cited]
        self.new(Node("", NodeClass.GOAL, goal, (*self.deduced, *ends), "the whole run"))
        return Graph("forward", self.nodes)

    def new(self, node: Node) -> str:
        self.nodes.append(node._replace(id=f"n{len(self.nodes) + 1}", parents=tuple(dict.fromkeys(node.parents))))
        return self.nodes[-1].id

    def _stating(self, node: Node, relation: str, *terms: Term) -> Node:
        text, syntax = (
            f"{relation}({', '.join(shown(each, self.trace.names) for each in terms)})"
            for shown in (self.notation.show, show)
        )
        return node._replace(text=text, syntax=syntax)

    def add(self, entry: Entry) -> None:
        step = entry.step
        assert step.action
        if step.message is None:
            return
        if entry.kind == "deduce":
            self.deduced.append(self._recipe(step.action.recipes[0])[0])
        elif entry.kind == "receive":
            self.taken.append((step.thread, entry.tag, self._recipe(step.action.recipes[1])[0]))
        elif entry.kind == "get":
            self.taken.append((step.thread, entry.tag, self.rows[step.action.number]))
        else:
            id = self._step(entry, step.message)
            self.rows += [id] * (entry.kind == "insert")
            self.taken += [(partner, entry.tag, id) for partner in step.action.partners]
            if step.heard:
                self.recipes[step.heard] = id, step.message

    def add_tests(self, query: Query, distinction: Distinction, world: str) -> None:
        """Add a node for each test, over the messages that it uses. It may fail, so it is shown by its recipes."""
        heard: dict[Term, str] = {each.step.heard: f"<{each.tag}>" for each in self.trace.entries if each.step.heard}
        names = names_in_tests(query, distinction, self.trace, heard)
        for test, passes in zip(distinction.tests, distinction.outcomes, strict=True):
            parts = set(subterms(test))
            used = tuple(self.recipes[each][0] for each in heard if each in parts)
            rule = f"a test that {'holds' if passes else 'fails'} {world}"
            text = stated(test, names, self.notation)
            self.new(Node("", NodeClass.KNOWLEDGE, text, used, rule, syntax=stated(test, names)))

    def _step(self, entry: Entry, message: Term) -> str:
        step = entry.step
        assert step.action and entry.position
        inputs = tuple((tag, id) for thread, tag, id in self.taken if step.thread[: len(thread)] == thread)
        channel = [each for each in step.action.recipes if isinstance(each, App) and (each.args or each.head.private)]
        parents = (*(id for _, id in inputs), *(self._recipe(each)[0] for each in channel))
        tested = any(step.thread == thread and place.line < entry.position.line for thread, place in self.tested)
        kind = NodeClass.INTERACTIVE_PROTOCOL_STEP if inputs or tested else NodeClass.PROTOCOL_STEP
        node = Node("", kind, "", parents, "a step", entry.tag, entry.position.line, inputs=inputs)
        if entry.kind == "pass" and step.channel:
            return self.new(self._stating(node, "mess", step.channel, message))
        return self.new(self._stating(node, _RELATIONS[entry.kind], message))

    def _recipe(self, recipe: Term) -> tuple[str, Term]:
        if recipe not in self.recipes:
            assert isinstance(recipe, App)
            parts = [self._recipe(each) for each in recipe.args]
            head, args = recipe.head, tuple(value for _, value in parts)
            value = self.evaluator.apply(head, args)
            rule = "taking apart" if head.hidden else f"applying {head.name}" if head.name else "pairing"
            node = Node("", NodeClass.KNOWLEDGE, "", tuple(id for id, _ in parts), rule)
            node = self._stating(node, "attacker", value)
            if not parts:
                node = node._replace(kind=NodeClass.INITIAL_KNOWLEDGE, rule="known from the start")
            elif head.kind is Kind.CONSTRUCTOR and value.size < head.of(args).size - 1:
                before = self.new(self._stating(node, "attacker", head.of(args)))
                rule = "by the laws of the group" if self.notation.heads(recipe) else "by the equations"
                node = node._replace(kind=NodeClass.REWRITING, parents=(before,), rule=rule)
            self.recipes[recipe] = self.new(node), value
        return self.recipes[recipe]
