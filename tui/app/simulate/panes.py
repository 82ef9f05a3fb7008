"""The panes of the Simulate view: the roles, the tree of moves, the texts, and the chart of the present run."""

from __future__ import annotations

from elench.tui.app.analysis.messages import AttackTrace
from elench.tui.app.attack.chart import Chart
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.simulate.state import Simulation
from elench.tui.app.text.lines import Line, fitted, gap, spread, width_of
from elench.tui.app.text.terms import folded
from elench.tui.app.widgets.lists import Listing
from elench.tui.app.widgets.panes import TextPane

_STANDINGS = {
    "spare": ("+ new", "dim"),
    "ready": ("▶ ready", "proved"),
    "input": ("◀ input", "key"),
    "blocked": ("… blocked", "bounded"),
    "stopped": ("✗ stopped", "bounded"),
    "done": ("✓ done", "dim"),
}
_LONGEST_NAME, _DEEPEST_BRANCH, _SHORTEST_TERM = 22, 8, 12


def formatter_of(simulation: Simulation) -> TermFormatter:
    assert simulation.shown
    return TermFormatter(simulation.shown.trace, simulation.document.state.is_expanded)


class _BoardPane(Listing):
    """A pane that is drawn only from the present state. A verdict or an answer that arrives later costs it nothing."""

    simulation: Simulation
    _drawn: object = None

    def update_content(self) -> None:
        simulation = self.simulation
        look = self.width, self.height, self.app.theme, simulation.document.state.is_expanded
        if (drawn := (simulation.shown, self.cursor(), look)) != self._drawn:
            self._drawn = drawn
            super().update_content()


class RolesPane(_BoardPane):
    title, empty = "Roles", "The process does nothing."

    def __init__(self, simulation: Simulation) -> None:
        super().__init__()
        self.simulation = simulation

    def count(self) -> int:
        return len(self.simulation.board.roles)

    def cursor(self) -> int:
        role = self.simulation.role
        return self.simulation.board.roles.index(role) if role else -1

    def select(self, index: int) -> None:
        self.simulation.thread = self.simulation.board.roles[index].thread

    def draw(self) -> list[Line]:
        self.note = self.simulation.board.world
        return super().draw()

    def item(self, index: int, width: int) -> list[Line]:
        roles, formatter = self.simulation.board.roles, formatter_of(self.simulation)
        role, longest = roles[index], min(max(len(each.name) for each in roles), _LONGEST_NAME)
        name = fitted([(role.name, "dim" if role.standing in ("spare", "done") else "bold")], longest)
        opening = [*name, gap(2), *fitted([_STANDINGS[role.standing]], 10)]
        place = [(f" line {role.position.line}", "dim")]
        text = folded(formatter.text(role.text), max(_SHORTEST_TERM, width - width_of(opening + place)))
        is_term = role.standing in ("ready", "input", "blocked")
        return [spread(opening + (formatter.line(text) if is_term else [(text, "dim")]), place, width)]


class MovesPane(_BoardPane):
    """Its cursor is the present state, so moving it goes back and forth, and between the branches."""

    title, offers_more = "Run", False

    def __init__(self, simulation: Simulation) -> None:
        super().__init__()
        self.simulation = simulation

    def count(self) -> int:
        return len(self.simulation.board.moves)

    def cursor(self) -> int:
        board = self.simulation.board
        return next(at for at, each in enumerate(board.moves) if each.id == board.id)

    def select(self, index: int) -> None:
        self.simulation.ask("go", self.simulation.board.moves[index].id)

    def draw(self) -> list[Line]:
        branches = sum(each.opens_branch for each in self.simulation.board.moves)
        self.note = f"{branches + 1} branches" * bool(branches)
        return super().draw()

    def item(self, index: int, width: int) -> list[Line]:
        move, formatter = self.simulation.board.moves[index], formatter_of(self.simulation)
        rails = "│ " * min(move.depth, _DEEPEST_BRANCH)
        rails = f"{rails[:-2]}├─" if move.opens_branch else rails
        number = f"{move.step or '':>2} "
        # A mark, and not only a shade, tells the present run from what was undone.
        opening: Line = [("● " if move.is_played else "  ", "accent"), (rails, "dim")]
        text = folded(move.text, max(_SHORTEST_TERM, width - len(rails) - 5))
        if move.is_played and move.step:
            return [[*opening, (number, "tag"), *formatter.line(text)]]
        return [[*opening, (number + text, "dim")]]


class ProsePane(TextPane):
    """A text that is painted again only if it has changed. Most moves and most verdicts leave most texts alone."""

    _painted: object = None

    def has_changed(self, content: object) -> bool:
        if not super().has_changed(content):
            return False
        before, self._painted = self._painted, (self.content(self.width - 2), self.width, self.app.theme)
        return before != self._painted


class RunChart(Chart, _BoardPane):
    """The present run. Moving up undoes a move, and moving down makes it again."""

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation.document.state)
        self.simulation, self.title, self.empty = simulation, "Chart", "No step has been made."

    @property
    def trace(self) -> AttackTrace:
        assert self.simulation.shown
        return self.simulation.shown.trace

    def draw(self) -> list[Line]:
        lines = super().draw()
        self.title, self.note = "Chart", self.simulation.board.world
        return lines

    def cursor(self) -> int:
        return self.count() - 1

    def move(self, by: int) -> None:
        self.simulation.ask("redo" if by > 0 else "undo")

    def select(self, index: int) -> None:
        moves = self.simulation.board.moves
        self.simulation.ask("go", next(each.id for each in moves if each.is_played and each.step == index + 1))
