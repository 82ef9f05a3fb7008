"""The Simulate view: the roles, the runs that have been played, and what has just happened."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from elench.engine.analyses.play.data import RoleRow
from elench.engine.source import Position
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.model.view import ModelView
from elench.tui.app.simulate import details
from elench.tui.app.simulate.messages import Found
from elench.tui.app.simulate.panes import MovesPane, ProsePane, RolesPane, RunChart, formatter_of
from elench.tui.app.simulate.prompt import TermPrompt
from elench.tui.app.simulate.state import Simulation
from elench.tui.app.source.pane import Excerpt, SourcePane
from elench.tui.app.text.lines import Line, paragraph
from elench.tui.app.text.terms import folded
from elench.tui.app.widgets.dialogs import Choice, Chooser
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.outside import Export

_VERBS = {"spare": "start", "ready": "step", "input": "type"}
_LONGEST_CHOICE = 64
_Lines = Callable[[Simulation, int], list[Line]]


class SimulateView(ModelView):
    title = "Simulate"
    about = (
        "You are the attacker, and the kernel makes each step. In a recipe, #2 is the message of step 2, #2.1 its "
        "first field, and own1 a name of your own; xor takes any number of arguments. A move that is made after an "
        "undo opens a branch, and the cursor of the Run pane goes between the branches."
    )
    BINDINGS = [
        Binding("enter", "act", tooltip="Start a session of the role, make its next step, or type its input"),
        Binding("space", "run_on", tooltip="Run the role until it needs a message or a choice"),
        Binding("m", "forward", tooltip="Forward a message that was heard to the role"),
        Binding("i", "solve", tooltip="Find an input that passes the role's next tests"),
        Binding("d", "derive", tooltip="Derive: ask whether the attacker can compute a term, and how"),
        Binding("left,h,u", "tell('undo')", tooltip="Undo a move", key_display="←"),
        Binding("right,l", "tell('redo')", tooltip="Make the move again that was undone", key_display="→"),
        Binding("o", "open", tooltip="Start from the beginning, from the honest run, or from an attack"),
        Binding("a", "finish", tooltip="Ask asp to finish this run as an attack on the selected query"),
        Binding("c", "cancel", tooltip="Cancel the search"),
        Binding("w", "toggle_pane('heard')", tooltip="Show what the attacker has heard"),
        Binding("v", "toggle_pane('queries')", tooltip="Show which queries the run violates"),
        Binding("s", "toggle_pane('source')", tooltip="Show the source at the role's line"),
        Binding("t", "chart", tooltip="Show the run as a chart, or as the tree of moves"),
    ]

    def __init__(self, document: ModelDocument) -> None:
        self.simulation = simulation = Simulation(document)
        super().__init__(document)
        self.roles, self.moves, self.chart = RolesPane(simulation), MovesPane(simulation), RunChart(simulation)
        self.now = self._prose("Now", details.now_lines, lambda: (simulation.found, simulation.thread))
        self.heard = self._prose("Heard", details.heard_lines, lambda: None)
        self.queries = self._prose("Queries", details.query_lines, lambda: None)
        self.values = self._prose("Variables", details.value_lines, lambda: simulation.thread)
        self.source = SourcePane(self._excerpt)
        self._announced: Found | None = None

    def _prose(self, title: str, lines: _Lines, subject: Callable[[], Hashable]) -> ProsePane:
        simulation = self.simulation
        return ProsePane(title, partial(lines, simulation), lambda: (simulation.board.id, subject()), self.revision)

    def revision(self) -> Hashable:
        return super().revision(), self.simulation.revision, self.state.is_expanded, self.state.index

    def has_content(self) -> bool:
        return self.simulation.shown is not None and not self.simulation.failed

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.has_content() or action == "cancel"

    def _absence_lines(self, width: int) -> list[Line]:
        loaded, failed = self.state.loaded, self.simulation.failed
        if failed:
            return [[], *paragraph(f"The simulator has ended: {failed.message}. c starts it again.", width, "error")]
        if self.state.failed and not loaded:
            return [[], *paragraph("The model has to be read first.", width)]
        lack = "There is no model to run; --model gives one." if loaded and not loaded.reading else "Reading…"
        return [[], *paragraph(lack, width, "dim")]

    def compose_frames(self, is_wide: bool, is_tall: bool) -> ComposeResult:
        roles = Frame(self.roles, id="roles")
        if is_wide:
            with Horizontal():
                yield Vertical(roles, Frame(self.chart, id="run"), Frame(self.now), id="left")
                yield Vertical(Frame(self.moves), Frame(self.heard, self.values), Frame(self.queries, self.source))
        else:
            yield roles
            yield Frame(self.moves, self.chart, id="run")
            yield Frame(self.now, self.heard, self.queries, self.values, self.source)

    def sync(self) -> None:
        self.simulation.follow()
        if (found := self.simulation.found) and found is not self._announced and self.has_content():
            self._announced = found
            self.reveal(self.now)
        super().sync()

    def on_unmount(self) -> None:
        self.simulation.stop()

    def own_hints(self) -> dict[str, str]:
        role = self.simulation.role
        standing = role.standing if role else ""
        return {
            "cancel": "cancel" * bool(self.simulation.searching),
            "act": "use" if self._suggestion() else _VERBS.get(standing, ""),
            "run_on": "run" * (standing in ("spare", "ready")),
            "forward": "forward" * (standing == "input"),
            "solve": "solve" * (standing == "input"),
            "tell('undo')": "undo" * (self.moves.cursor() > 0),
            "derive": "derive",
            "finish": "finish",
            "open": "open",
            "export": "save",
        }

    def _excerpt(self) -> Excerpt | None:
        if not (self.has_content() and (role := self.simulation.role)):
            return None
        marks = {each.position.line: "·" for each in self.simulation.board.roles if each.standing != "spare"}
        return Excerpt(role.position.source, role.position.line, marks | {role.position.line: "▶"})

    def selected_place(self) -> Position | None:
        return self.source.place()

    def exports(self) -> list[Export]:
        judged = self.simulation.judged
        report = judged.report if judged and self.simulation.is_judged else ""
        return [Export("The run as a report", ".json", lambda: report)] * bool(report) + super().exports()

    def _suggestion(self) -> str:
        """The input that was found for the selected role as it stands."""
        found, role = self.simulation.found, self.simulation.role
        is_apt = found and role and found.id == self.simulation.board.id and role.standing == "input"
        is_its_own = found and role and found.question.arguments[0:1] == (role.thread,)
        return found.answer.recipe if found and is_apt and is_its_own else ""

    def _waiting_role(self) -> RoleRow | None:
        role = self.simulation.role
        if not (role and role.standing == "input"):
            self.notify("Select a role that waits for an input", severity="warning")
        return role if role and role.standing == "input" else None

    def _prompt(self, command: str, title: str, typed: str = "") -> None:
        self.app.push_screen(TermPrompt(self.simulation, command, title, typed, partial(self.reveal, self.now)))

    def action_act(self) -> None:
        if not (role := self.simulation.role):
            return
        step = partial(self.simulation.ask, "step", role.thread)
        if role.standing == "input":
            self._prompt("send", f"{role.name} waits at line {role.position.line}: {role.text}", self._suggestion())
        elif role.options[1:]:
            choices = [Choice(text, partial(step, at)) for at, text in enumerate(role.options)]
            self.app.push_screen(Chooser(role.name, choices))
        elif role.standing in ("spare", "ready"):
            step()
        else:
            self.notify(role.why[0] if role.why else f"{role.name} has finished", severity="warning")

    def action_run_on(self) -> None:
        role = self.simulation.role
        if role and role.standing in ("spare", "ready") and not role.options[1:]:
            self.simulation.ask("run_on", role.thread)
        else:
            self.action_act()

    def action_forward(self) -> None:
        if not (role := self._waiting_role()):
            return
        simulation, label = self.simulation, formatter_of(self.simulation).label
        heard = sorted(
            simulation.board.heard, key=lambda each: ("." in each.handle, -int(each.handle[1:].split(".")[0]))
        )
        choices = [
            Choice(
                f"{handle}  {folded(label(text), _LONGEST_CHOICE)}",
                partial(simulation.ask, "send", role.thread, handle),
            )
            for handle, text, _ in heard
        ]
        if choices:
            self.app.push_screen(Chooser(f"Forward to {role.name}", choices))
        else:
            self.notify("The attacker has heard nothing yet", severity="warning")

    def action_solve(self) -> None:
        if role := self._waiting_role():
            self.simulation.ask("solve", role.thread)

    def action_derive(self) -> None:
        self._prompt("derive", "Can the attacker derive this?")

    def action_tell(self, command: str) -> None:
        self.simulation.ask(command)

    def action_open(self) -> None:
        simulation, board = self.simulation, self.simulation.board
        choices = [Choice("The honest run", partial(simulation.ask, "honest"))]
        choices.append(Choice("The beginning", partial(simulation.ask, "restart", board.query)))
        for finding in self.state.findings:
            index, name = finding.query.number - 1, f"query {finding.query.number}: {finding.query.text}"
            if finding.evidence and finding.evidence.run:
                choices.append(
                    Choice(f"The attack on {name}", partial(simulation.ask, "load", index, finding.evidence.run))
                )
            if index in board.stages and index != board.query:
                choices.append(Choice(f"The beginning, for {name}", partial(simulation.ask, "restart", index)))
        self.app.push_screen(Chooser("Start from", choices))

    def action_finish(self) -> None:
        if (query := self.simulation.query) is None:
            self.notify("The model has no query to attack", severity="warning")
        else:
            self.simulation.ask("finish", query, self.document.request.seconds)

    def action_cancel(self) -> None:
        simulation = self.simulation
        if simulation.failed or (simulation.is_waiting and simulation.shown):  # a move that does not end
            simulation.restart()
        elif simulation.searching:
            simulation.ask("cancel")
            self.notify("The search is cancelled")
        else:
            self.document.cancel_job()

    def action_toggle_pane(self, name: str) -> None:
        self.toggle(getattr(self, name), self.now)

    def action_chart(self) -> None:
        self.toggle(self.chart, self.moves)
