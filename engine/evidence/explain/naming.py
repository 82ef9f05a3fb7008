"""Short names for long terms: the model's own `let` names where it has them, else t1, t2 and so on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from elench.engine.evidence.report.trace import Trace
from elench.engine.language.model.model import Model
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.source import Position
from elench.engine.terms.term import App, Kind, Term, Var, subterms, unused_name

_WORTH_A_NAME = 16  # characters that the `let` name of a tuple must save, since it hides the fields
_LONG_IF_SHARED = 60  # characters
_LONG = 160
LONG_OPERAND = 10  # of the arithmetic in a group


class Definition(NamedTuple):
    """An abbreviation. `position` is that of its `let`, and None for a name of ours."""

    name: str
    text: str
    position: Position | None


def is_users(variable: Var) -> bool:
    return not variable.name.startswith("~") and variable.name != "_"


class Naming:
    """Remembers which abbreviations its texts have used, so that only those are defined."""

    def __init__(self, model: Model, trace: Trace, notation: Notation) -> None:
        self.notation = notation
        self.atoms = dict(trace.names)
        self.names = dict(trace.names)
        self._taken = {each.name for each in model.symbols if each.kind is not Kind.FRESH} | set(self.names.values())
        self._positions: dict[Term, Position | None] = {}
        self._spellings: dict[Term, Term] = {}
        self._used: set[Term] = set()

    def abbreviate(self, term: Term, name: str, position: Position, written: Term) -> None:
        """Give a term a name. `written` is the term as its `let` computes it, before any law is applied."""
        saving = _WORTH_A_NAME if isinstance(term, App) and term.head.data else 1
        is_compound = isinstance(term, App) and term.args and term not in self.names
        if is_compound and len(self.notation.show(term, self.atoms)) >= len(name) + saving:
            self.names[term] = unused_name(name, self._taken)
            self._positions[term] = position
            self._spellings[written] = term

    def abbreviate_exponents(self, messages: list[Term]) -> None:
        """Call each long hash in an exponent e1, e2 and so on, so that the arithmetic on them can be read."""
        its = self.notation.operators
        for part in [each for each in subterms(messages) if isinstance(each, App) and self.notation.heads(each)]:
            assert its
            exponents = part.args if part.head in its.of_exponents else ()
            for each in [part.args[not its.scalar_first]] if part.head is its.exp else exponents:
                is_hash = isinstance(each, App) and each.args and not self.notation.heads(each)
                if is_hash and each not in self.names and len(self.notation.show(each, self.names)) > LONG_OPERAND:
                    self.names[each], self._positions[each] = self.unused("e"), None

    def unused(self, letter: str) -> str:
        """The letter with the first number that makes it a new name."""
        return unused_name(next(name for at in count(1) if (name := f"{letter}{at}") not in self._taken), self._taken)

    def abbreviate_rest(self, messages: list[Term]) -> None:
        parts = [part for part in subterms(messages) if isinstance(part, App)]
        uses = Counter([*messages, *(arg for part in parts for arg in part.args)])
        made = 0
        for part in sorted(parts, key=lambda part: part.size):
            if part.args and part not in self.names:
                if len(self.notation.show(part, self.names)) > (_LONG_IF_SHARED if uses[part] > 1 else _LONG):
                    made += 1
                    self.names[part] = unused_name(f"t{made}", self._taken)
                    self._positions[part] = None

    def text(self, term: Term, local: Mapping[Term, str] | None = None, *, expand: bool = False) -> str:
        """A term's text, with `local` names before the abbreviations. With `expand`, the term itself is spelt out."""
        local = local or {}
        expand = expand and term not in self.atoms
        seen: set[Term] = set()
        stack = list(term.args) if expand and isinstance(term, App) else [term]
        while stack:
            part = stack.pop()
            if isinstance(part, App) and part not in seen and part not in local:
                seen.add(part)
                part = self._spellings.get(part, part)
                assert isinstance(part, App)
                if part in self.names:
                    self._used.add(part)
                if part not in self.atoms:
                    stack += part.args
        spellings = {written: self.names[normal] for written, normal in self._spellings.items()}
        return self.notation.show(term, {**spellings, **self.names, **local}, expand=expand)

    def is_ours(self, term: Term) -> bool:
        return term in self._positions and self._positions[term] is None

    def is_used(self, term: Term) -> bool:
        return term in self._used

    def definitions(self) -> tuple[Definition, ...]:
        """The abbreviations in use, each after those that it uses."""
        used = sorted((term for term in self._positions if term in self._used), key=lambda term: term.size)
        return tuple(Definition(self.names[each], self.text(each, expand=True), self._positions[each]) for each in used)
