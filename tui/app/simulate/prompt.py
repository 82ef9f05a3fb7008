"""The dialog in which a term is typed. Above the line are the words that complete it, and what was heard."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import takewhile

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Label

from elench.engine.analyses.play.data import Mistake
from elench.tui.app.simulate.details import heard_lines
from elench.tui.app.simulate.messages import Reply
from elench.tui.app.simulate.state import Simulation
from elench.tui.app.text.lines import Line, cells, fitted, gap, paragraph
from elench.tui.app.widgets.dialogs import Reader, calm
from elench.tui.app.widgets.footer import KeyFooter

_LAST_WORD = re.compile(r"(?:#[\d.]*|[^\W\d][\w']*)$")
_MOST_LISTED = 60
_USAGE = "#2 is the message of step 2, and #2.1 its first field. Tab completes a name."


class TermPrompt(Reader, inherit_bindings=False):
    """Gives the simulator's `command` the selected role and the text, and stays open if it finds a mistake there."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("enter", "submit", "accept"),
        Binding("tab", "complete(1)", "complete"),
        Binding("shift+tab", "complete(-1)"),
        Binding("down", "move(1)", "scroll", key_display="↑↓"),
        Binding("up", "move(-1)"),
        Binding("ctrl+u", "clear", "clear", priority=True),
        Binding("escape", "dismiss", "cancel"),
    ]

    def __init__(self, simulation: Simulation, command: str, title: str, typed: str, done: Callable[[], None]) -> None:
        super().__init__(title, self._lines)
        self.simulation, self.command, self.done, role = simulation, command, done, simulation.role
        self.thread = role.thread if role else None
        self.field = calm(Input(typed, select_on_focus=False, compact=True))
        self.pane.subject = lambda: (self._stem(), self._refusal)
        self.pane.version = lambda: (self.field.value, simulation.revision)
        self.words = {each.handle: each.text for each in simulation.board.heard} | dict(simulation.board.words)
        self.words = {name: f"= {text}" for name, text in role.variables} | self.words if role else self.words
        self._refused: tuple[str, str | Mistake] = "", ""
        self._cycle = "", "", -1  # the text after the last Tab, the stem that was completed, and to which word

    def compose(self) -> ComposeResult:
        yield self.frame
        yield Horizontal(Label("Recipe" if self.command == "send" else "Term"), self.field)
        yield (footer := KeyFooter())
        footer.show([each for each in self.BINDINGS if isinstance(each, Binding)], {})

    @property
    def _refusal(self) -> str | Mistake:
        return self._refused[1] if self._refused[0] == self.field.value else ""

    def _word(self) -> str:
        found = _LAST_WORD.search(self.field.value[: self.field.cursor_position])
        return found[0] if found else ""

    def _stem(self) -> str:
        return self._cycle[1] if self._cycle[0] == self.field.value else self._word()

    def _completions(self) -> list[str]:
        return [each for each in self.words if each.startswith(self._stem())]

    def _lines(self, width: int) -> list[Line]:
        lines = self._refusal_lines(width)
        is_cycling = self._cycle[0] == self.field.value and self._cycle[2] >= 0
        if not lines and (is_cycling or (self._stem() and not self._stem().startswith("#"))):
            words = self._completions()
            first = max(0, self._cycle[2] - self.pane.height + 2) if is_cycling else 0
            room = max(map(len, words), default=0) + 2
            for at, each in [*enumerate(words)][first : first + _MOST_LISTED]:
                pointer = "▸ " if is_cycling and at == self._cycle[2] else "  "
                lines.append(fitted([(pointer, "key"), (each.ljust(room), "bold"), (self.words[each], "dim")], width))
        lines = lines or paragraph(_USAGE, width, "dim")
        return [*lines, [], *heard_lines(self.simulation, width, is_brief=True)]

    def _refusal_lines(self, width: int) -> list[Line]:
        refusal, text = self._refusal, self.field.value
        if not isinstance(refusal, Mistake):
            return paragraph(refusal, width, "error", [("✗ ", "error")]) if refusal else []
        first = max(0, min(refusal.start - width // 3, len(text) + 3 - width))  # a long text is shown around the place
        before, wrong = text[first : refusal.start], text[refusal.start : refusal.end]
        return [
            *paragraph(f"column {refusal.start + 1}: {refusal.message}", width, "error", [("✗ ", "error")]),
            [gap(2), (before, ""), (wrong, "error"), (text[refusal.end :], "")],
            [gap(2 + cells(before)), ("^" * max(1, cells(wrong)), "error")],
        ]

    def action_clear(self) -> None:
        self.field.clear()  # and not only up to the cursor, which a mistake leaves in the middle

    def action_complete(self, by: int) -> None:
        """Complete as far as the words agree, and from there go through them in turn."""
        stem, words, field = self._stem(), self._completions(), self.field
        if not words:
            return
        is_cycling = self._cycle[0] == field.value and self._cycle[2] >= 0
        common = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, zip(*words, strict=False)))
        at = (self._cycle[2] + by) % len(words) if is_cycling else -1 if common != stem or not words[1:] else 0
        end = field.cursor_position
        start = end - len(words[self._cycle[2]] if is_cycling else stem)
        field.replace(common if at < 0 else words[at], start, end)
        self._cycle = (field.value, stem, at) if at >= 0 else ("", "", -1)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        def replied(reply: Reply) -> None:
            self._refused = event.value, reply.refusal
            if isinstance(reply.refusal, Mistake):
                self.field.cursor_position = min(reply.refusal.end, len(self.field.value))
            elif not reply.refusal and self.app.screen is self:
                self.dismiss()
                self.done()

        self.simulation.ask(self.command, self.thread, event.value, then=replied)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        event.prevent_default()  # a `Reader` closes at a click, which here would lose what was typed
