"""The models of a benchmark, from a manifest or from the examples.

A manifest has a JSON object on each line: `file`, `group`, optional `libs` and `flags`, and `truth`, with `secure`,
`attack` or `open` for each query.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORDS = {"proved": "secure", "attack": "attack"}


class Model(NamedTuple):
    path: Path
    libraries: list[Path]
    flags: list[str]
    truth: list[str]

    @property
    def words(self) -> list[str]:
        return [str(self.path), *(word for each in self.libraries for word in ("--lib", str(each))), *self.flags]


def models(manifest: Path | None, group: str | None, only: str | None, unanswered: bool = False) -> list[Model]:
    """The models of a group. One with no reference answer counts only with `unanswered`."""
    if manifest is None:
        paths = sorted(ROOT.glob("examples/*/*.pv"))
        found = [
            Model(each, [], [], [WORDS[w] for w in re.findall(r"expect: (\w+)", each.read_text())]) for each in paths
        ]
    else:
        rows = [json.loads(line) for line in manifest.read_text().splitlines()]
        found = [
            Model(
                manifest.parent / row["file"],
                [manifest.parent / each for each in row.get("libs", [])],
                row.get("flags", []),
                row["truth"],
            )
            for row in rows
            if "truth" in row and "command" not in row and group in (None, row["group"])
        ]
    wanted = {only} if only else {"secure", "attack"}
    found = [each._replace(truth=[word if word in wanted else "open" for word in each.truth]) for each in found]
    return [each for each in found if (unanswered or set(each.truth) != {"open"}) and each.truth]
