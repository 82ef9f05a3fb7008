"""An example at the end of each command's help."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TypeVar

Parser = TypeVar("Parser", bound=argparse.ArgumentParser)
EXAMPLES = {
    "elench": "verify handshake.pv",
    "elench verify": "handshake.pv --lib xor --timeout 120",
    "elench check": "handshake.pv",
    "elench crosscheck": "handshake.pv --backend horn,proverif",
    "elench privacy": "passport.pi --ideal-semantic",
    "elench explain": "handshake.solver_log --model handshake.pv",
    "elench doctor": "--proverif ~/bin/proverif",
    "elench recheck": "report.json --model handshake.pv",
    "elench export": "handshake.pv --to tptp -o handshake.p",
    "elench cgc": "report cgcArtifacts",
    "elench cgc report": "cgcArtifacts --json",
    "elench cgc compare": "cgcArtifacts --replay poll --replay POV",
    "elench cgc derive": "cgcArtifacts --out derived",
    "elench cgc export": "cgcArtifacts --replay POV -o trace.json",
    "elench suite": "models",
    "elench tui": "handshake.pv",
    "elench completion": "bash > ~/.local/share/bash-completion/completions/elench",
    "pvatp": "handshake.pv",
    "ukano": "passport.pi --clean",
}


def parsers_in(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    yield parser
    for action in parser._actions:
        for each in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from parsers_in(each)


def with_examples(parser: Parser) -> Parser:
    for each in parsers_in(parser):
        if each.prog in EXAMPLES:
            example = f"example:\n  {each.prog} {EXAMPLES[each.prog]}"
            each.epilog = f"{each.epilog}\n\n{example}" if each.epilog else example
            each.formatter_class = argparse.RawDescriptionHelpFormatter
    return parser
