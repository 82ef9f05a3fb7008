"""The screen of a document: its views as tabs, a status line, the footer, and the keys that work everywhere."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Label, Static, TabbedContent, TabPane, Tabs

from elench.tui.app.base import BaseApp
from elench.tui.app.text.lines import Line, ending, fitted
from elench.tui.app.themes import THEMES, content_of
from elench.tui.app.widgets import outside
from elench.tui.app.widgets.dialogs import Choice, Chooser, Prompt, Reader
from elench.tui.app.widgets.document import Document
from elench.tui.app.widgets.footer import KeyFooter, bindings_of, help_lines, keys_of
from elench.tui.app.widgets.view import WIDE, View

_FAR = 1 << 40
_BRAND, _CAPTION = 9, 24  # columns: those of the brand, and those that it must leave for the caption
_STUB = 8  # columns below which a caption would say nothing
_FRAME = 1 / 60  # seconds


class DocumentScreen(Screen[None], inherit_bindings=False):
    """Shows a document in some views. A binding's description is for the footer, and its tooltip for the help."""

    AUTO_FOCUS = ""
    BLANK = True  # its widgets cover it
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]
    BINDINGS = [
        *(Binding(str(each + 1), f"show({each})") for each in range(7)),
        Binding("down,j", "move(1)", tooltip="Move down", key_display="↑↓"),
        Binding("up,k", "move(-1)", tooltip="Move up"),
        Binding("pagedown,ctrl+d", "turn_page(1)", tooltip="Move down a page"),
        Binding("pageup,ctrl+u", "turn_page(-1)", tooltip="Move up a page"),
        Binding("home,g", f"move({-_FAR})", tooltip="Move to the start"),
        Binding("end,G", f"move({_FAR})", tooltip="Move to the end"),
        Binding("tab", "cycle(1)", "pane", tooltip="Focus the next pane"),
        Binding("shift+tab", "cycle(-1)", tooltip="Focus the previous pane"),
        Binding("z", "zoom", "zoom", tooltip="Zoom: fill the screen with this pane, or undo that"),
        Binding("/", "search", "search", tooltip="Search this pane"),
        Binding("n", "find(1)", tooltip="Find the next match"),
        Binding("N", "find(-1)", tooltip="Find the previous match"),
        Binding("e", "edit", tooltip="Edit: open $EDITOR at the selected line"),
        Binding("y", "copy", "copy", tooltip="Copy the selection to the terminal's clipboard"),
        Binding("x", "export", "export", tooltip="Export this view to a file"),
        Binding(":,ctrl+p", "palette", "commands", tooltip="Open the command palette"),
        Binding("ctrl+t", "themes", tooltip="Change the colours: dark, light, 16 or none"),
        Binding("escape", "back", tooltip="Step back: out of a zoom, to the first pane, to the first view"),
        Binding("?,f1", "help", "help", tooltip="Show this help"),
        Binding("q", "close", "quit", tooltip="Close this screen, or quit (Ctrl+c always quits)"),
    ]
    app = getters.app(BaseApp)
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # two frames change, and not the whole screen

    def __init__(self, document: Document, views: list[View]) -> None:
        super().__init__()
        self.document, self.views = document, views
        self.message: Line = []  # replaces the status until the next key
        self._sought, self._laid_out = "", self._compositor._full_map

    @property
    def view(self) -> View:
        return next((each for each in self.views if each.title.lower() == self.tabs.active), self.views[0])

    @property
    def is_first(self) -> bool:
        return self.app.screen_stack[1] is self  # beneath it is Textual's default screen

    def compose(self) -> ComposeResult:
        self.tabs, self.footer = TabbedContent(initial=self.views[0].title.lower()), KeyFooter()
        self._labels = Label(id="caption"), Static(id="status")
        with self.tabs:
            yield from map(self.tab_for, self.views)
        yield from (Label("elench", id="brand"), *self._labels, self.footer)

    def label_for(self, view: View, is_named: bool = True) -> Content:
        number = f" {self.views.index(view) + 1}" * (len(self.views) > 1)
        return Content.assemble((number, "bold $blue"), f" {view.title} " if is_named else " ")

    def tab_for(self, view: View) -> TabPane:
        return TabPane(self.label_for(view), view, id=view.title.lower())

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False
        self.document.host = self.app
        self.document.start()
        self.app.draw_soon()

    def on_unmount(self) -> None:
        self.document.stop_job()

    def on_resize(self) -> None:
        self.app.draw_soon()

    on_tabbed_content_tab_activated = on_screen_resume = on_resize

    def _refresh_layout(self, size: Size | None = None, scroll: bool = False) -> None:
        # Make it one layout and one frame. A widget that is about to appear would cause a second layout, and one whose
        # request for a repaint is still on its way a second frame.
        self._dirty_widgets = {each for each in self._compositor.visible_widgets if each._repaint_regions}
        if self._compositor._full_map is not self._laid_out:
            # A frame came between a change and its layout. Textual has mapped the change unpainted, and would miss it.
            self._compositor._full_map = self._laid_out
            self._compositor._dirty_regions.add((size or self.outer_size).region)
        super()._refresh_layout(size, scroll)
        self._laid_out = self._compositor._full_map

    def _compositor_refresh(self) -> None:
        # Textual drops a frame that is painted while updates are held back, as at the start, and forgets what it held.
        if self.app._batch_count:
            self.set_timer(_FRAME, self._compositor_refresh)
        else:
            super()._compositor_refresh()

    def status(self, width: int) -> Line:
        return self.document.status(width)

    async def caught_up(self, event: events.Event) -> bool:
        """Wait for any reply on which the meaning of this input depends. True if there was one."""
        return False

    async def sync(self) -> None:
        """Bring the widgets in sight up to date with the document. The app calls this after each key or message."""
        view, width = self.view, self.app.size.width
        await view.fit_terminal()
        view.sync()
        room = width - sum(len(each.title) + 4 for each in self.views)
        for each in self.views:  # where room is short, only the current tab keeps its title
            tab, words = self.tabs.get_tab(each.title.lower()), self.label_for(each, room >= 0 or each is view)
            if tab.label.plain != words.plain:
                tab.label = words
        self.set_class(is_branded := room >= _BRAND + _CAPTION, "-branded")
        name = ending(self.document.caption, room - _BRAND * is_branded - 2) * (room >= _STUB)
        status = fitted(self.message or self.status(width - 2), width - 2)
        for label, line in zip(self._labels, ([(name, "bold bar")], status), strict=True):
            content = content_of(line, self.app.theme)
            if not (isinstance(label.content, Content) and content.is_same(label.content)):
                label.update(content, layout=isinstance(label, Label))
        hints = ({"zoom": "unzoom"} if view.is_zoomed else {}) | view.hints()
        bindings = bindings_of(view) + bindings_of(self)
        if not self.is_first:
            bindings[-1] = Binding("q", "close", "back")
        self.footer.show(bindings, hints, pinned=2)

    def _common_bindings(self) -> list[Binding]:
        views = enumerate(self.views if len(self.views) > 1 else [])
        tabs = [Binding(str(at + 1), f"show({at})", tooltip=f"Show the {view.title} view") for at, view in views]
        return tabs + bindings_of(self)

    def action_show(self, index: int) -> None:
        if index < len(self.views):
            self.tabs.active = self.views[index].title.lower()

    def action_move(self, by: int) -> None:
        self.view.pane.move(by)

    def action_turn_page(self, by: int) -> None:
        self.view.pane.turn_page(by)

    def action_cycle(self, by: int) -> None:
        panes = self.view.panes()
        self.view.focus_pane(panes[(panes.index(self.view.pane) + by) % len(panes)])

    def action_zoom(self) -> None:
        self.view.is_zoomed = not self.view.is_zoomed

    def action_search(self) -> None:
        self.app.push_screen(Prompt("Search", partial(self.action_find, 1)))

    def action_find(self, direction: int, words: str = "") -> None:
        self._sought = words or self._sought
        if not self._sought:
            self.action_search()
        elif self.view.pane.find(self._sought.lower(), direction):
            self.notify(f"Found {self._sought}; n goes to the next, N to the previous")
        else:
            self.notify(f"{self._sought} is not in this pane", severity="warning")

    def action_edit(self) -> None:
        outside.edit(self.app, self.view.place())

    def action_copy(self) -> None:
        outside.copy(self.app, self.view.pane.selected_text())

    def action_export(self) -> None:
        stem = f"{Path(self.document.caption).stem or 'elench'}-{self.view.title.lower()}"
        outside.export(self.app, self.view.exports(), stem, self.document.inputs())

    def action_palette(self) -> None:
        choices = [
            Choice(each.tooltip, partial(self.app.run_action, each.action, node), " ".join(keys_of(each)))
            for node, bindings in ((self.view, bindings_of(self.view)), (self, self._common_bindings()))
            for each in bindings
            if each.action != "palette"
        ]
        self.app.push_screen(Chooser("Commands", choices))

    def action_themes(self) -> None:
        choices = [Choice(each.name, partial(setattr, self.app, "theme", each.name)) for each in THEMES]
        self.app.push_screen(Chooser("Colours", choices))

    def action_help(self) -> None:
        sections = {f"In the {self.view.title} view": bindings_of(self.view), "Everywhere": self._common_bindings()}
        self.app.push_screen(Reader("Help", partial(help_lines, self.view.about, sections)))

    def action_back(self) -> None:
        view = self.view
        if view.is_zoomed:
            view.is_zoomed = False
        elif view.pane is not view.panes()[0]:
            view.focus_pane(view.panes()[0])
        elif view is not self.views[0]:
            self.action_show(0)
        elif not self.is_first:
            self.action_close()

    def action_close(self) -> None:
        self.document.stop_job()
        if self.is_first:
            self.app.exit()
        else:
            self.app.pop_screen()
