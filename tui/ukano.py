"""The `ukano` command, for those who come from UKano."""

from __future__ import annotations

from elench.tui import cli
from elench.tui.arguments import ukano_grammar


def main() -> int:
    return cli.main(ukano_grammar().parse_words)
