"""The `pvatp` command, for those who come from ProVerif-ATP."""

from __future__ import annotations

from elench.tui import cli
from elench.tui.arguments import pvatp_grammar


def main() -> int:
    return cli.main(pvatp_grammar().parse_words)
