"""The syntax of what the player types: a term of the model, which may also use the messages that were heard.

term ::= name | name(term, ...) | (term, ...) | number | term + number
       | #step | <step number>      the message of a step
       | term.number                a field of a tuple, or of another data constructor
           | term ^ term | term ⊕ term  as they are shown; `xor` and `+` may stand for ⊕
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from elench.engine.analyses.play.data import Mistake
from elench.engine.language.syntax.printer.notation import XOR

POWER = "^"
_TOKEN = re.compile(r"(?P<step>#[0-9]+|<step [0-9]+>)|(?P<number>[0-9]+)|(?P<name>[^\W\d][\w']*)|(?P<sign>\S)")
_LARGEST = 9999  # number: a natural is as deep as it is large
_DEEPEST = 100


class Phrase(NamedTuple):
    """A part of the text. A tuple is a `call` with no `word`. For a step, a field or a sum, the word is a number."""

    kind: Literal["call", "step", "field", "plus"]
    word: str
    parts: tuple[Phrase, ...]
    start: int
    end: int


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parsed(text: str) -> Phrase:
    """Raises `Mistake`."""
    parser = _Parser(text)
    phrase = parser.term(0)
    if parser.next.kind != "end":
        raise parser.unexpected("the end of the term")
    return phrase


class _Parser:
    def __init__(self, text: str) -> None:
        tokens = [_Token(each.lastgroup or "", each[0], *each.span()) for each in _TOKEN.finditer(text)]
        self.tokens = [_Token("end", "", len(text), len(text)), *reversed(tokens)]

    @property
    def next(self) -> _Token:
        return self.tokens[-1]

    def unexpected(self, wanted: str) -> Mistake:
        found = f", but found {self.next.text}" if self.next.text else ""
        return Mistake(f"expected {wanted}{found}", self.next.start, self.next.end)

    def number(self) -> _Token:
        digits = self.next.text.strip("#<step >")
        if self.next.kind not in ("number", "step"):
            raise self.unexpected("a number")
        if len(digits) > len(str(_LARGEST)):
            raise Mistake(f"a number may be at most {_LARGEST}", self.next.start, self.next.end)
        return self.tokens.pop()._replace(text=digits)

    def term(self, depth: int) -> Phrase:
        parts = [self.power(depth)]
        while self.next.text in (XOR, "xor", "+"):
            self.tokens.pop()
            parts.append(self.power(depth))
        return Phrase("call", XOR, tuple(parts), parts[0].start, parts[-1].end) if parts[1:] else parts[0]

    def power(self, depth: int) -> Phrase:
        phrase = self.operand(depth)
        while self.next.text == POWER:
            self.tokens.pop()
            exponent = self.operand(depth)
            phrase = Phrase("call", POWER, (phrase, exponent), phrase.start, exponent.end)
        return phrase

    def operand(self, depth: int) -> Phrase:
        phrase = self.atom(depth)
        while self.next.text == "." or (self.next.text == "+" and self.tokens[-2].kind == "number"):
            is_field, number = self.tokens.pop().text == ".", self.number()
            phrase = Phrase("field" if is_field else "plus", number.text, (phrase,), phrase.start, number.end)
        return phrase

    def atom(self, depth: int) -> Phrase:
        kind, word, start, end = self.next
        if depth > _DEEPEST:
            raise Mistake("the term is nested too deeply", start, end)
        if kind in ("step", "number"):
            return Phrase("step" if kind == "step" else "plus", self.number().text, (), start, end)
        if kind == "name":
            self.tokens.pop()
            if self.next.text != "(":
                return Phrase("call", word, (), start, end)
        elif word != "(":
            raise self.unexpected("a name, a tuple or a message such as #1")
        self.tokens.pop()
        parts, commas = [], 0
        while self.next.text != ")":
            parts.append(self.term(depth + 1))
            if self.next.text == ",":
                commas += bool(self.tokens.pop())
            elif self.next.text != ")":
                raise self.unexpected("a comma or a closing bracket")
        end = self.tokens.pop().end
        if kind != "name" and len(parts) == 1 and not commas:
            return parts[0]._replace(start=start, end=end)
        return Phrase("call", word * (kind == "name"), tuple(parts), start, end)
