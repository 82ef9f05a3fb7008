"""Modal screens: a list to choose from, a line to type, and a text to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events, getters, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.command import Command, CommandList, CommandPalette, Hit, Hits, Provider
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Label, OptionList

from elench.tui.app.base import BaseApp
from elench.tui.app.text.lines import Line, plain, safe, spread
from elench.tui.app.widgets.footer import KeyFooter
from elench.tui.app.widgets.frame import Frame
from elench.tui.app.widgets.panes import TextPane

_MOST_LISTED = 200  # choices; typing finds the others
_MOST_GUESSED = 300  # choices among which a loose match is quick enough
_CHOOSING = ("↑↓", "move"), ("enter", "choose"), ("escape", "close")
_PRINTABLE = "[^\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]*"  # a paste may hold anything


class Choice(NamedTuple):
    label: str
    run: Callable[[], object]
    aside: str = ""


class _Choices(Provider):
    """The choices that hold every word that was typed, or else those that match loosely."""

    choices: Sequence[Choice] = ()

    async def search(self, query: str) -> Hits:
        words, matcher = query.lower().split(), self.matcher(query.replace(" ", ""))
        found = [each for each in self.choices if all(word in each.label.lower() for word in words)]
        if not found and len(self.choices) <= _MOST_GUESSED:
            found = [each for each in self.choices if matcher.match(each.label)]
            found.sort(key=lambda each: -matcher.match(each.label))
        width = min(76, self.app.size.width) - 4
        more = [Choice(f"…and {len(found) - _MOST_LISTED:,} more: type to narrow the list", lambda: None)]
        found = found[:_MOST_LISTED] + more * (len(found) > _MOST_LISTED)
        for label, run, aside in found or [Choice("Nothing matches", lambda: None)]:
            line = spread([(label, "")], [(f" {aside}" * bool(aside), "")], width)
            yield Hit(1, Content(plain(line)), run, safe(label))

    def discover(self) -> Hits:
        return self.search("")


class Chooser(CommandPalette):
    """Textual's command palette, over any list of choices. With `renew`, it stays open and asks for them again."""

    app = getters.app(BaseApp)
    BINDINGS = [
        Binding("tab,ctrl+n", "move(1)"),
        Binding("shift+tab,ctrl+p", "move(-1)"),
        Binding("pagedown", "move(15)"),  # Textual's own paging fails on a list that has not been laid out yet
        Binding("pageup", "move(-15)"),
    ]

    def __init__(self, title: str, choices: Sequence[Choice], renew: Callable[[], list[Choice]] | None = None) -> None:
        class Offered(_Choices):
            pass

        Offered.choices, self._heading = choices, title
        self._offered, self._renew, self._kept = Offered, renew, 0
        super().__init__([Offered], placeholder="type to narrow the list")

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield (footer := KeyFooter())
        footer.show([Binding(key, word, word) for key, word in _CHOOSING], {})

    @on(OptionList.OptionSelected)
    def _stay(self, event: OptionList.OptionSelected) -> None:
        if self._renew and isinstance(event.option, Command):
            event.prevent_default()
            event.option.hit.command()
            self._offered.choices, self._kept = self._renew(), event.option_index
            self._gather_commands(self.query_one(Input).value.strip())
            self.app.draw_soon()

    def _refresh_command_list(self, command_list: CommandList, commands: list[Command], clear_current: bool) -> None:
        super()._refresh_command_list(command_list, commands, clear_current)
        command_list.highlighted, self._kept = self._kept, 0

    def on_mount(self) -> None:
        self.query_one("#--container").border_title = Content(f"▸ {safe(self._heading)}")
        calm(self.query_one(Input))

    def action_move(self, by: int) -> None:
        options = self.query_one(OptionList)
        options.highlighted = (options.highlighted or 0) + by


class Prompt(ModalScreen[None]):
    """Asks for a line of text, in place of the status line."""

    BINDINGS = [Binding("enter", "submit", "accept"), Binding("ctrl+u", "clear", "clear")]
    BINDINGS += [Binding("escape", "dismiss", "cancel")]

    def __init__(self, label: str, accept: Callable[[str], None], typed: str = "") -> None:
        super().__init__()
        self.label, self.accept, self.typed = label, accept, typed

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Label(self.label, markup=False)
            yield calm(Input(self.typed, select_on_focus=False, compact=True))
        yield (footer := KeyFooter())
        footer.show([each for each in self.BINDINGS if isinstance(each, Binding)], {})

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss()
        self.accept(event.value)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if not self.query_one(Input).region.contains_point(event.screen_offset):
            self.dismiss()


class Reader(ModalScreen[None]):
    """Shows a text until it is closed."""

    BINDINGS = [
        Binding("down,j,tab,ctrl+n", "move(1)", "scroll", key_display="↑↓"),
        Binding("up,k,shift+tab,ctrl+p", "move(-1)"),
        Binding("pagedown,space", "turn_page(1)"),
        Binding("pageup", "turn_page(-1)"),
        Binding("escape,enter,q,?", "dismiss", "close"),
    ]

    def __init__(self, title: str, content: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self.pane = TextPane(title, content)
        self.frame = Frame(self.pane, classes="fit")

    def compose(self) -> ComposeResult:
        yield self.frame
        yield (footer := KeyFooter())
        footer.show([each for each in self.BINDINGS if isinstance(each, Binding)], {})

    def sync(self) -> None:
        self.frame.sync([self.pane], self.pane, True)

    def action_move(self, by: int) -> None:
        self.pane.move(by)

    def action_turn_page(self, by: int) -> None:
        self.pane.turn_page(by)

    def on_mouse_scroll_down(self) -> None:
        self.pane.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.pane.move(-1)

    def on_mouse_down(self, event: events.MouseDown) -> None:  # a pane passes no `Click` on
        self.dismiss()


def calm(field: Input) -> Input:
    """Make an input send nothing when idle, and refuse control characters."""
    field.cursor_blink, field.restrict = False, _PRINTABLE
    return field
