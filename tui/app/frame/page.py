"""A page fills the terminal: its views as tabs, a status line, the key bar, and the keys that work everywhere."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from elench.tui.app.frame import outside
from elench.tui.app.frame.bars import help_lines, key_bar, tab_bar
from elench.tui.app.frame.boxes import boxed
from elench.tui.app.frame.dialogs import Choice, Chooser, Dialog, Prompt, Reader
from elench.tui.app.frame.keys import Action, actions_of, key, shown
from elench.tui.app.frame.lines import Line, fitted, overlaid, plain
from elench.tui.app.frame.view import View
from elench.tui.app.work.job import Job

if TYPE_CHECKING:
    from elench.tui.app.application import Interface

_FAR = 1 << 40
_SMALLEST = 20, 7


class Page:
    """A subclass sets `name` and `views`, and may override `start`, `tick`, `status` and `inputs`."""

    name = ""

    def __init__(self, app: Interface) -> None:
        self.app = app
        self.views: list[View] = []
        self.index = 0
        self.dialog: Dialog | None = None
        self.message: Line = []  # replaces the status until the next key
        self.sought = ""
        self.job: Job | None = None
        self._tabs: list[range] = []

    def start(self) -> None:
        """The page has been drawn once, and may begin its work."""

    def start_job(self, module: str, request: object, hear: Callable[[object], None]) -> None:
        """A page has one job at a time."""
        self.stop()
        self.job = Job(self.app, module, request, hear)

    def stop(self) -> None:
        if self.job:
            self.job.stop()

    def cancel(self) -> None:
        if self.job and self.is_working:
            self.job.cancel()
        else:
            self.say("Nothing is running")

    @property
    def is_working(self) -> bool:
        return bool(self.job and self.job.running)

    def tick(self) -> bool:
        """Called several times a second. True if there is something new to draw."""
        return False

    def status(self, width: int) -> Line:
        return []

    def inputs(self) -> list[Path]:
        """Files that an export must not replace."""
        return []

    @property
    def view(self) -> View:
        return self.views[self.index]

    def show(self, index: int) -> None:
        self.index = index

    def say(self, text: str, ink: str = "accent") -> None:
        self.message = [(text, ink)]

    def choose(self, title: str, choices: Callable[[], list[Choice]], stays: bool = False) -> None:
        self.dialog = Chooser(title, choices, stays)

    def render(self, width: int, height: int) -> list[Line]:
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            return [fitted([("Too small", "dim")] * (y == 0), width) for y in range(height)]
        dialog = self.dialog
        top, self._tabs = tab_bar([each.title for each in self.views], self.index, self.name, width)
        body = self.view.render(width, height - 3)
        if dialog and dialog.pane:
            body = [[(plain(line), "frame")] for line in body]
            across, down = min(width, dialog.size[0]), min(len(body), dialog.size[1])
            for y, line in enumerate(boxed(dialog.pane, [dialog.pane], across, down, True), (len(body) - down) // 3):
                body[y] = overlaid(body[y], (width - across) // 2, line)
        status = (dialog and dialog.prompt()) or self.message or self.status(width - 2)
        always = [] if dialog else [("?", "help"), ("q", "quit" if self.app.pages[0] is self else "back")]
        keys = key_bar(dialog.hints if dialog else self.hints(), always, width)
        return [top, *body, fitted([(" ", ""), *status], width), keys]

    def hints(self) -> list[tuple[str, str]]:
        own = [("tab", "pane"), ("z", "zoom"), ("/", "search"), ("y", "copy"), ("x", "export"), (":", "commands")]
        hints = [*self.view.hints(), *own]
        return [("z", "unzoom"), *(each for each in hints if each[0] != "z")] if self.view.zoomed else hints

    def actions(self) -> list[Action]:
        tabs = [
            Action((str(index + 1),), f"Show the {view.title} view", "", partial(self.show, index))
            for index, view in enumerate(self.views if len(self.views) > 1 else [])
        ]
        return tabs + actions_of(self)

    def press(self, name: str) -> None:
        self.message = []
        if dialog := self.dialog:
            dialog.press(name)
            if dialog.closed and self.dialog is dialog:
                self.dialog = None
        elif action := next((each for each in (*self.view.actions(), *self.actions()) if name in each.keys), None):
            action.run()

    def click(self, x: int, y: int) -> None:
        if self.dialog:
            self.dialog = None
        elif y == 0:
            self.show(next((index for index, columns in enumerate(self._tabs) if x in columns), self.index))
        elif found := self.view.pane_at(x, y - 1):
            pane, region = found
            self.view.give_focus(pane)
            pane.click(x - region.x - 1, y - region.y - 2)

    def scroll(self, x: int, y: int, by: int) -> None:
        if self.dialog:
            self.dialog.press("down" if by > 0 else "up")
        elif found := self.view.pane_at(x, y - 1):
            found[0].move(by)

    @key("down j", "Move down")
    def down(self) -> None:
        self.view.focus.move(1)

    @key("up k", "Move up")
    def up(self) -> None:
        self.view.focus.move(-1)

    @key("pagedown ctrl+d", "Move down a page")
    def page_down(self) -> None:
        self.view.focus.turn_page(1)

    @key("pageup ctrl+u", "Move up a page")
    def page_up(self) -> None:
        self.view.focus.turn_page(-1)

    @key("home g", "Move to the start")
    def home(self) -> None:
        self.view.focus.move(-_FAR)

    @key("end G", "Move to the end")
    def end(self) -> None:
        self.view.focus.move(_FAR)

    @key("tab", "Give the keys to the next pane")
    def next_pane(self) -> None:
        self.view.cycle(1)

    @key("shift+tab", "Give the keys to the previous pane")
    def previous_pane(self) -> None:
        self.view.cycle(-1)

    @key("z", "Zoom: fill the screen with this pane, or undo that")
    def zoom(self) -> None:
        self.view.zoomed = not self.view.zoomed

    @key("/", "Search this pane")
    def search(self) -> None:
        self.dialog = Prompt("Search", partial(self._find, 1))

    @key("n", "Find the next match")
    def find_next(self) -> None:
        self._find(1)

    @key("N", "Find the previous match")
    def find_previous(self) -> None:
        self._find(-1)

    def _find(self, direction: int, words: str = "") -> None:
        self.sought = words or self.sought
        if not self.sought:
            self.search()
        elif self.view.focus.find(self.sought.lower(), direction):
            self.say(f"Found {self.sought}; n goes to the next, N to the previous")
        else:
            self.say(f"{self.sought} is not in this pane", "warning")

    @key("e", "Edit: open $EDITOR at the selected line")
    def edit(self) -> None:
        outside.edit(self)

    @key("y", "Copy the selection to the terminal's clipboard")
    def copy(self) -> None:
        outside.copy(self)

    @key("x", "Export this view to a file")
    def export(self) -> None:
        outside.export(self)

    @key(": ctrl+p", "Open the command palette")
    def palette(self) -> None:
        actions = [each for each in (*self.view.actions(), *self.actions()) if ":" not in each.keys]
        choices = [Choice(each.summary, each.run, " ".join(map(shown, each.keys))) for each in actions]
        self.choose("Commands", lambda: choices)

    @key("", "Change the colours: dark, light, 16 or none")
    def colours(self) -> None:
        schemes = "dark", "light", "16", "none"
        self.choose("Colours", lambda: [Choice(each, partial(self.app.recolour, each)) for each in schemes])

    @key("? f1", "Show this help")
    def help(self) -> None:
        sections = [(f"In the {self.view.title} view", self.view.actions()), ("Everywhere", self.actions())]
        self.dialog = Reader("Help", partial(help_lines, self.view.about, sections))

    @key("escape", "Step back: out of a zoom, to the first pane, to the first view")
    def back(self) -> None:
        view = self.view
        if view.zoomed:
            view.zoomed = False
        elif view.focus is not view.panes()[0]:
            view.give_focus(view.panes()[0])
        elif self.index:
            self.show(0)
        elif self.app.pages[0] is not self:
            self.close()

    @key("q", "Close this page, or quit (Ctrl+c always quits)")
    def close(self) -> None:
        self.app.close_page()
