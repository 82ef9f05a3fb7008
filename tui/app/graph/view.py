"""The Graph view: what the attacker knows, and what each fact is derived from."""

from __future__ import annotations

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from elench.engine.evidence.graph.graph import NodeClass
from elench.engine.source import Position
from elench.tui.app.graph.classes import CLASSES
from elench.tui.app.graph.details import ChainPane, node_details, tree_lines
from elench.tui.app.graph.panes import DrawingPane, OutlineTree
from elench.tui.app.graph.state import GraphState
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.model.view import ModelView
from elench.tui.app.widgets.dialogs import Choice, Chooser
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.outside import Export
from elench.tui.app.widgets.panes import TextPane

_DEEPEST = 6


class GraphView(ModelView):
    title = "Graph"
    about = (
        "Premises are above the facts that follow from them: up goes to a premise, and down to a consequence. The "
        "selected node has a heavy frame. A + on a box stands for edges that are not drawn."
    )
    absence = "Only an attack, a derivation or a refutation has a knowledge graph."
    BINDINGS = [
        Binding("left,h", "step_aside(-1)", tooltip="Select the node to the left"),
        Binding("right,l", "step_aside(1)", tooltip="Select the node to the right", key_display="↑↓←→"),
        Binding("c", "explain(True)", "construct", tooltip="Explain the construction of the selected node"),
        Binding("d", "explain(False)", "deconstruct", tooltip="Explain the deconstruction of the selected node"),
        Binding("enter", "open", tooltip="Go to the node that is being read, or show it in the drawing"),
        Binding("o", "outline", "outline", tooltip="Go to the outline of the whole graph, or back to the drawing"),
        Binding("s", "syntax", tooltip="Show the node's syntax tree, or its formula again"),
        Binding("p", "jump(1)", "next step", tooltip="Jump to the next protocol step"),
        Binding("P", "jump(-1)", tooltip="Jump to the previous protocol step"),
        Binding("t", "form", "form", tooltip="Switch between the forward form and the prover's raw proof"),
        Binding("+,=", "deepen(1)", "depth", tooltip="Zoom out: draw one more level around the node", key_display="+-"),
        Binding("-", "deepen(-1)", tooltip="Zoom in: draw one level fewer"),
        Binding("w", "whole", tooltip="Draw a small graph whole again, or with its axioms"),
        Binding("space", "fold", "fold", tooltip="Fold the node's premises away, or unfold them"),
        Binding("a", "labels", "labels", tooltip="Turn the labels off or on"),
        Binding("v", "filter", "filter", tooltip="Filter the nodes by class"),
        Binding("H,shift+left", "pan(-1, 0)", tooltip="Pan left"),
        Binding("L,shift+right", "pan(1, 0)", tooltip="Pan right"),
        Binding("K,shift+up", "pan(0, -1)", tooltip="Pan up"),
        Binding("J,shift+down", "pan(0, 1)", tooltip="Pan down"),
    ]

    def __init__(self, document: ModelDocument) -> None:
        super().__init__(document)
        state = self.graph_state = GraphState(self.state)
        self.drawing, self.outline = DrawingPane(state), OutlineTree(state)
        self.details = TextPane("Node", partial(node_details, state), lambda: (self.subject(), state.filtered))
        self.syntax = TextPane("Syntax", partial(tree_lines, state), lambda: (self.subject(), state.filtered))
        self.construction, self.deconstruction = ChainPane(state, True), ChainPane(state, False)

    def has_content(self) -> bool:
        return self.state.evidence is not None

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        chains = self.construction, self.deconstruction
        if is_wide:
            with Horizontal():
                below = Horizontal(Frame(self.details, id="node"), Frame(self.syntax))
                yield Vertical(Frame(self.drawing, id="drawing"), below, id="left")
                yield Vertical(Frame(self.outline, id="outline"), Frame(*chains))
        else:
            yield Frame(self.drawing, self.outline, *chains, id="drawing")
            yield Frame(self.details, self.syntax)

    def sync(self) -> None:
        for each in self.construction, self.deconstruction:
            each.is_whole = each is self.pane
        super().sync()

    def own_hints(self) -> dict[str, str]:
        if isinstance(self.pane, ChainPane):
            return {"move(1)": "read", "open": "go to node", "back": "graph", "zoom": "zoom", "fold_terms": "expand"}
        hints = {"step_aside(1)" if self.pane is self.drawing else "move(1)": "move"}
        return hints if self.state.evidence and len(self.state.evidence.forms) > 1 else hints | {"form": ""}

    def selected_place(self) -> Position | None:
        if not self.has_content():
            return None
        line, step = self.graph_state.node.line, self.state.step
        if line and self.graph_state.filtered.form.name not in ("run", "derivation"):
            return Position(self.graph_state.filtered.form.source, line, 1)
        return step.position if step else None

    def exports(self) -> list[Export]:
        from elench.engine.evidence.graph import formats

        if not (form := self.state.form):
            return super().exports()
        graph = form.graph.named(self.graph_state.formatter.trace.definitions)
        return [
            *super().exports(),
            Export("The whole graph as DOT", ".dot", partial(formats.dot, graph)),
            Export("The whole graph as Mermaid", ".mmd", partial(formats.mermaid, graph)),
            Export("The whole graph as JSON", ".json", partial(formats.json_text, form.graph)),
        ]

    def action_explain(self, is_construction: bool) -> None:
        pane = self.construction if is_construction else self.deconstruction
        self.focus_pane(self.drawing if self.pane is pane else pane)

    def action_open(self) -> None:
        if isinstance(pane := self.pane, ChainPane):
            self.state.select_node(pane.chain()[pane.cursor()].id)
        self.focus_pane(self.drawing)

    def action_outline(self) -> None:
        self.focus_pane(self.drawing if self.pane is self.outline else self.outline)

    def action_syntax(self) -> None:
        self.toggle(self.syntax, self.details)

    def action_step_aside(self, by: int) -> None:
        self.drawing.step_aside(by)

    def action_jump(self, by: int) -> None:
        ranks, graph = self.graph_state.filtered.ranks, self.graph_state.filtered.form.graph
        here, steps = ranks[self.graph_state.node.id], [each.id for each in graph.steps()][::by]
        if steps:
            self.state.select_node(next((each for each in steps if (ranks[each] - here) * by > 0), steps[0]))
        else:
            self.notify("This graph uses no step of the protocol")

    def action_deepen(self, by: int) -> None:
        self.graph_state.depth = max(1, min(self.drawing.depth + by, _DEEPEST))

    def action_whole(self) -> None:
        state = self.graph_state
        state.depth, state.has_axioms = None, state.has_axioms != self.drawing.is_whole

    def action_fold(self) -> None:
        self.graph_state.fold()

    def action_labels(self) -> None:
        self.graph_state.has_labels = not self.graph_state.has_labels

    def action_form(self) -> None:
        finding, evidence = self.state.finding, self.state.evidence
        if finding and evidence and len(evidence.forms) > 1:
            self.state.select_form((finding.form + 1) % len(evidence.forms))
        else:
            self.notify("This graph has one form; a proof by Vampire or E has a raw and a forward one")

    def action_filter(self) -> None:
        def toggle(kind: NodeClass) -> None:
            self.graph_state.hidden ^= {kind}

        def choice(kind: NodeClass) -> Choice:
            letter, _, name = CLASSES[kind]
            return Choice(f"[{' ' if kind in self.graph_state.hidden else 'x'}] {name}", partial(toggle, kind), letter)

        if self.has_content():
            kinds = self.graph_state.filtered.kinds
            self.app.push_screen(Chooser("Classes to show", [*map(choice, kinds)], lambda: [*map(choice, kinds)]))

    def action_pan(self, across: int, down: int) -> None:
        self.drawing.pan(across, down)
