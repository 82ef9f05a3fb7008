"""The lines above and below a view, and the help that lists every key."""

from __future__ import annotations

from collections.abc import Sequence

from elench.tui.app.frame.keys import Action, shown
from elench.tui.app.frame.lines import Line, cells, fitted, gap, heading, inked, paragraph, safe, spread, width_of

_NAME_ROOM = 24  # columns that the product's name leaves for the file's
_KEY_COLUMN = 20


def tab_bar(titles: Sequence[str], current: int, name: str, width: int) -> tuple[Line, list[range]]:
    """Also the columns of each tab. Where room is short, only the current one keeps its title."""
    needed = sum(len(each) + 4 for each in titles)
    line: Line = [(" elench ", "attack bar"), gap(1, "bar")] if needed + 9 + _NAME_ROOM <= width else []
    columns = []
    for index, title in enumerate(titles):
        start, number = width_of(line), f" {index + 1}" * (len(titles) > 1)
        if index == current:
            line.append((f"{number} {title} ", "tab"))
        else:
            line += [(number, "key bar"), (f" {title} " if needed <= width else " ", "bar")]
        columns.append(range(start, width_of(line)))
    room, name = max(0, width - width_of(line)), safe(name)
    name = name if cells(name) <= room - 2 else f"…{name[len(name) - max(0, room - 3) :]}"
    return fitted(line + inked(spread([], [(f"{name} ", "bold")], room), "bar"), width), columns


def key_bar(hints: Sequence[tuple[str, str]], always: Sequence[tuple[str, str]], width: int) -> Line:
    def offer(keys: str, word: str) -> Line:
        return [(f" {''.join(map(shown, keys.split()))}", "key"), (f" {word} ", "")]

    line: Line = []
    right = [span for each in always for span in offer(*each)]
    room = width - width_of(right)
    for each in dict.fromkeys(hints):
        if (size := width_of(offered := offer(*each))) <= room:
            line, room = line + offered, room - size
    return inked(spread(line, right, width), "bar")


def help_lines(about: str, sections: Sequence[tuple[str, Sequence[Action]]], width: int) -> list[Line]:
    lines = paragraph(about, width)
    for title, actions in sections:
        lines += [[], heading(title)] if actions else []
        for each in actions:
            keys = " ".join(map(shown, each.keys)) or ":"
            lines += paragraph(each.summary, width, "", [(f"  {keys} ".ljust(_KEY_COLUMN), "key")])
    return lines
