"""Panes fill a rectangle with lines. They make only those that are visible, whatever the size of what they show."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from elench.tui.app.frame.lines import Line, fitted, inked, plain

_WHOLE_WIDTH = 200  # at which a pane is copied or exported


class Pane:
    """`title` names its tab, and `note` is a remark in its frame."""

    title = ""
    note = ""
    urges_on = True  # its frame says when there is more below
    width, height = 76, 10  # inside its frame, when it was last drawn

    def render(self) -> list[Line]:
        """At most `height` lines. They start in the gutter, which is one cell wide."""
        raise NotImplementedError

    def extent(self) -> tuple[int, int, int]:
        """The first item that is visible, the one after the last, and how many there are."""
        return 0, 1, 1

    def move(self, by: int) -> None:
        """By lines or items."""

    def turn_page(self, by: int) -> None:
        self.move(by * max(1, self.height - 1))

    def click(self, x: int, y: int) -> None:
        """Counted from the gutter's top."""

    def find(self, words: str, direction: int) -> bool:
        """Go to the next place that has these words, which are in lower case."""
        return False

    def selection(self) -> str:
        return self.text()

    def text(self) -> str:
        return "\n".join(plain(line).rstrip() for line in self.render())


class TextPane(Pane):
    """Shows `content(width)`. It is made again when `version()` changes, and from the top if `subject()` does."""

    def __init__(
        self,
        title: str,
        content: Callable[[int], list[Line]],
        subject: Callable[[], Hashable],
        version: Callable[[], Hashable] = lambda: None,
    ) -> None:
        self.title, self.content, self.subject, self.version = title, content, subject, version
        self.top = 0
        self._found: int | None = None
        self._made: tuple[Hashable, Hashable, int] | None = None
        self._lines: list[Line] = []

    def lines(self) -> list[Line]:
        if (wanted := (self.subject(), self.version(), self.width)) != self._made:
            if self._made and wanted[0] != self._made[0]:
                self.top, self._found = 0, None
            self._made, self._lines = wanted, self.content(self.width - 2)
        return self._lines

    def render(self) -> list[Line]:
        lines = self.lines()
        self.top = max(0, min(self.top, len(lines) - self.height))
        visible = enumerate(lines[self.top : self.top + self.height], self.top)
        return [marked(line, self.width) if at == self._found else [(" ", ""), *line] for at, line in visible]

    def extent(self) -> tuple[int, int, int]:
        return self.top, min(len(self._lines), self.top + self.height), len(self._lines)

    def move(self, by: int) -> None:
        self.top = max(0, min(self.top + by, len(self.lines()) - self.height))

    def find(self, words: str, direction: int) -> bool:
        lines = self.lines()
        start = self.top - direction if self._found is None else self._found
        self._found = next_match(lambda at: plain(lines[at]), len(lines), start, direction, words)
        if self._found is not None:
            self.top = max(0, self._found - self.height // 3)
        return self._found is not None

    def text(self) -> str:
        return "\n".join(plain(line).rstrip() for line in self.content(_WHOLE_WIDTH))


class ListPane(Pane):
    """Items of one or more lines, one of which is selected."""

    context = 1  # lines kept in sight around the selected item
    empty = ""
    _index = _top = 0
    _rows: tuple[int | None, ...] = ()  # the item on each visible line

    def count(self) -> int:
        raise NotImplementedError

    def item(self, index: int, width: int) -> list[Line]:
        raise NotImplementedError

    def header(self, width: int) -> list[Line]:
        return []

    def words(self, index: int) -> str:
        """What a search looks in, and what is copied."""
        return "\n".join(plain(line).rstrip() for line in self.item(index, _WHOLE_WIDTH))

    def cursor(self) -> int:
        """Override this and `select` where the selection is shared. -1 selects nothing."""
        return min(self._index, self.count() - 1)

    def select(self, index: int) -> None:
        self._index = index

    def render(self) -> list[Line]:
        count, cursor, width = self.count(), self.cursor(), self.width - 2
        if not count:
            self._top, self._rows = 0, ()
            return [[(f" {self.empty}", "dim")]]
        made: dict[int, list[Line]] = {}

        def item(index: int) -> list[Line]:
            return made.get(index) or made.setdefault(index, self.item(index, width))

        lines: list[Line] = [[(" ", ""), *line] for line in self.header(width)]
        self._scroll(lambda index: len(item(index)), max(0, cursor), count, self.height - len(lines))
        rows: list[int | None] = [None] * len(lines)
        for index in range(self._top, count):
            if len(lines) >= self.height:
                break
            lines += [marked(line, self.width) if index == cursor else [(" ", ""), *line] for line in item(index)]
            rows += [index] * len(item(index))
        self._rows = tuple(rows[: self.height])
        return lines[: self.height]

    def _scroll(self, size: Callable[[int], int], cursor: int, count: int, room: int) -> None:
        """As little as possible, since a scroll sends every line again."""

        def top_for(last: int, spare: int) -> int:
            while last > 0 and (spare := spare - size(last - 1)) >= 0:
                last -= 1
            return last

        spare = room - size(cursor)
        context = max(0, min(self.context, spare // 2))
        self._top = max(
            top_for(cursor, spare - context * (cursor < count - 1)), min(self._top, top_for(cursor, context))
        )
        if count - self._top < room:
            self._top = min(self._top, top_for(count, room))

    def extent(self) -> tuple[int, int, int]:
        last = self._rows[-1] if self._rows else None
        return self._top, self.count() if last is None else last + 1, self.count()

    def move(self, by: int) -> None:
        if self.count():
            self.select(max(0, min(self.cursor() + by, self.count() - 1)))

    def turn_page(self, by: int) -> None:
        first, end, _ = self.extent()
        self.move(by * max(1, end - first - 1))

    def click(self, x: int, y: int) -> None:
        if 0 <= y < len(self._rows) and (index := self._rows[y]) is not None and index < self.count():
            self.select(index)

    def find(self, words: str, direction: int) -> bool:
        if (index := next_match(self.words, self.count(), self.cursor(), direction, words)) is not None:
            self.select(index)
        return index is not None

    def selection(self) -> str:
        return self.words(self.cursor()) if self.cursor() >= 0 else ""

    def text(self) -> str:
        items = (line for index in range(self.count()) for line in self.item(index, _WHOLE_WIDTH))
        return "\n".join(plain(line).rstrip() for line in (*self.header(_WHOLE_WIDTH), *items))


def marked(line: Line, width: int) -> Line:
    """The bar in the gutter shows the selection where there is no colour."""
    return inked([("▌", "accent"), *fitted(line, width - 1)], "selected")


def next_match(text: Callable[[int], str], count: int, start: int, direction: int, words: str) -> int | None:
    places = ((start + direction * distance) % count for distance in range(1, count + 1))
    return next((at for at in places if words in text(at).lower()), None)
