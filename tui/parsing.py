"""A parser of command lines that raises `InputError`, shows an example in its help, and checks each kind of value."""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Iterator
from typing import Any, NoReturn

from elench.engine.analyses.privacy.plain import USER_FLAGS
from elench.engine.runtime.memory import parsed_size
from elench.engine.source import STANDARD_INPUT, InputError
from elench.tui.console import Console

_LONGEST_TIMEOUT = 1e9
_PROVERS = "proverif", "vampire", "eprover", "tptp"
EXAMPLES = {
    "elench": "verify handshake.pv",
    "elench verify": "handshake.pv --lib xor --timeout 120",
    "elench check": "handshake.pv",
    "elench simulate": "handshake.pv --to svg -o handshake.svg",
    "elench crosscheck": "handshake.pv --backend horn,proverif",
    "elench privacy": "passport.pi --ideal-semantic",
    "elench explain": "handshake.solver_log --model handshake.pv",
    "elench doctor": "--proverif ~/bin/proverif",
    "elench recheck": "report.json --model handshake.pv",
    "elench export": "handshake.pv --to tptp -o handshake.p",
    "elench cgc": "report cgcArtifacts",
    "elench cgc record": "--out crash -- ./server --debug < request.bin",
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


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, epilog: str = "", **rest: Any) -> None:
        epilog = f"{epilog}\n\nexample:\n  {prog} {EXAMPLES[prog]}".lstrip()
        as_written = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, epilog=epilog, formatter_class=as_written, allow_abbrev=False, **rest)

    def add_flag(self, *names: str, help: str) -> None:
        self.add_argument(*names, action="store_true", help=help)

    def add_list(self, *names: str, **rest: Any) -> None:
        """Add an option that may be repeated."""
        self.add_argument(*names, action="append", default=[], **rest)

    def parse_words(self, words: list[str]) -> argparse.Namespace:
        """Parse a command line. The provers that it names are gathered as `programs`, and privacy's `flags` too."""
        try:
            arguments = self.parse_args(words)
        except InputError as error:
            if path := next((each for each in words if each.startswith("-") and os.path.exists(each)), None):
                error.hint = f"a path that starts with a dash is written ./{path}"
            raise
        given = vars(arguments)
        if list(given.values()).count(STANDARD_INPUT) > 1:
            raise InputError("standard input can be read only once, and - is given twice")
        arguments.programs = tuple((name, given[name]) for name in _PROVERS if given.get(name))
        arguments.flags = tuple(name for name in USER_FLAGS if given.get(name.replace("-", "_")))
        return arguments

    def error(self, message: str) -> NoReturn:
        raise InputError(message, hint=f"`{self.prog} --help` lists what is accepted")

    def _print_message(self, message: str, file: object = None) -> None:
        """Write the help or the version. argparse would hide a failure to do so."""
        Console().write(message.encode())


def parsers_in(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    yield parser
    for action in parser._actions:
        for each in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from parsers_in(each)


def as_path(text: str) -> str:
    """Refuse an empty path, or an unset shell variable would pass for an option that was left out."""
    if not text:
        raise argparse.ArgumentTypeError("expected a path, not an empty word")
    return text


def as_input(text: str) -> str:
    return STANDARD_INPUT if text == "-" else as_path(text)


def as_size(text: str) -> int:
    try:
        return parsed_size(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def as_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def as_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"expected a number of seconds above 0, not {text!r}")
    return min(seconds, _LONGEST_TIMEOUT)


def as_names(text: str) -> tuple[str, ...]:
    names = tuple(text.lower().replace(",", " ").split())
    if not names:
        raise argparse.ArgumentTypeError("expected names with commas between them, such as asp,z3")
    return names
