"""Text to parse tree, by lark's LALR parser. The tree is built as the parser reduces, in one pass."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lark import Lark
from lark.exceptions import UnexpectedToken
from platformdirs import user_cache_dir

from elench.engine.language.syntax import limits, tree
from elench.engine.language.syntax.builder import Builder
from elench.engine.language.syntax.lexer import END, Lexeme, lexemes
from elench.engine.language.syntax.parse_errors import syntax_error
from elench.engine.source import InputError, Source, require_text


def parse(source: Source, library: bool = False) -> tree.File:
    if len(source.text) > limits.FILE_CHARACTERS:
        raise InputError(f"{source.name} is too large: the limit is {limits.FILE_CHARACTERS:,} characters")
    require_text(source.name, source.text[:4])
    try:
        return _parsed(source, library)
    except InputError as error:
        from elench.engine.language.syntax.foreign import explained  # only errors need it

        raise explained(error, source) from None


def words_of(source: Source) -> Iterator[Lexeme]:
    return lexemes(source, {terminal.pattern.value: terminal.name for terminal in _parser().terminals})


def _parsed(source: Source, library: bool) -> tree.File:
    parser = _parser()
    state = parser.parse_interactive("", start="library" if library else "model").parser_state
    read = []
    for lexeme in words_of(source):
        read.append(lexeme)
        if len(read) > limits.FILE_TOKENS:
            raise InputError("the file is too long", lexeme.at, f"the limit is {limits.FILE_TOKENS:,} words and marks")
        try:
            result = state.feed_token(lexeme, lexeme.type == END)  # type: ignore[arg-type]
        except UnexpectedToken:
            raise syntax_error(parser, read, library) from None
        if len(state.state_stack) > 4 * limits.NESTING:  # a phrase keeps up to four entries open
            raise InputError("this is nested too deeply", lexeme.at, f"the limit is {limits.NESTING:,} levels")
    assert isinstance(result, tree.File)
    return result


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("proverif.lark").read_text(encoding="utf-8")

    def built(cache_file: str | bool) -> Lark:
        start = ["model", "library"]
        return Lark(grammar, parser="lalr", lexer="basic", start=start, transformer=Builder(), cache=cache_file)

    try:
        tables = Path(_cache_file(grammar))
        record = tables.with_suffix(".crc")
        # Damage that still unpickles would change the grammar.
        if tables.exists() and record.exists() and record.read_bytes() == _checksum(tables):
            return built(str(tables))
        tables.unlink(missing_ok=True)
        parser = built(str(tables))
        record.write_bytes(_checksum(tables))
        return parser
    except OSError:
        return built(False)


def _checksum(path: Path) -> bytes:
    return b"%08x" % zlib.crc32(path.read_bytes())


def _cache_file(grammar: str) -> str:
    """Lark unpickles its cache, so it is kept where only this user writes. Lark rebuilds a stale one."""
    folder = user_cache_dir("elench")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, f"grammar-{zlib.crc32(grammar.encode()):08x}.lark-cache")
