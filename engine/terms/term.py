"""Terms: variables, and symbols applied to terms.

Applications are hash-consed: calling a symbol returns the one object for that head and those arguments. Equality is
therefore identity, and a term shared a thousand times is stored and visited once. Symbols and variables are compared
by identity too, so two that are spelt alike stay distinct.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from typing import Final, NamedTuple, TypeAlias, final

BITSTRING = "bitstring"
BOOL = "bool"
CHANNEL = "channel"
NAT = "nat"
TIME = "time"
SESSION = "sid"
DEEPEST: Final = 100_000  # compiled code has no limit of its own on recursion


class Undecided(Exception):
    """The theory cannot settle a question about terms; the message says why."""


class Kind(Enum):
    CONSTRUCTOR = "constructor"  # `fun` and `const`
    DESTRUCTOR = "destructor"  # defined by `Symbol.rules`
    BUILT_IN = "built-in"  # evaluated by the semantics itself: equality, comparison, `fail`, `choice`
    NAME = "name"  # `free`, and the names that a run creates
    FRESH = "fresh"  # stands for the names of one `new`
    EVENT = "event"
    TABLE = "table"
    PREDICATE = "predicate"


class Node:
    """What every term has. `value`, `stamp` and `image` are room for a search's notes, which the kernel never reads."""

    __slots__ = ("depth", "ground", "image", "mask", "size", "stamp", "type", "value")

    def __init__(self, type: str | None, mask: int, size: int, depth: int) -> None:
        self.type, self.mask, self.ground, self.size, self.depth, self.stamp = type, mask, not mask, size, depth, 0
        self.value: Term | None = None
        self.image: Term | None = None


@final
class Var(Node):
    """A variable. A type of None admits every value; `may_fail` marks one declared `or fail`.

    A prover may give its variables one bit each as `mask`. An application's mask joins those of its variables.
    """

    __slots__ = ("may_fail", "name")

    def __init__(self, name: str, type: str | None = None, may_fail: bool = False, mask: int = 1) -> None:
        Node.__init__(self, type, mask, 1, 0)
        self.name, self.may_fail = name, may_fail

    def renamed(self) -> Var:
        return Var(self.name, self.type, self.may_fail)

    def __repr__(self) -> str:
        return self.name


@final
class App(Node):
    """A symbol applied to terms. Build one with `Symbol.of` or by calling the symbol, never directly."""

    __slots__ = ("args", "head")

    def __init__(self, head: Symbol, args: tuple[Term, ...]) -> None:
        mask, size, depth = 0, 1, 0
        for arg in args:
            size += arg.size
            if arg.depth > depth:
                depth = arg.depth
            if not arg.ground:
                mask = mask | arg.mask if mask else arg.mask
        if depth >= DEEPEST:
            raise RecursionError("a term is nested too deeply")
        Node.__init__(self, head.type, mask, size, depth + 1)
        self.head, self.args = head, args

    def __repr__(self) -> str:
        return f"{self.head.name}({', '.join(map(repr, self.args))})" if self.args else self.head.name


Term: TypeAlias = Var | App
Substitution: TypeAlias = dict[Var, Term]


class Rule(NamedTuple):
    """One case of a destructor. Cases are tried in order and the first that matches decides; if none does, it fails.

    An argument or the result may be `FAIL()`, and a `may_fail` variable matches a failed argument too.
    """

    args: tuple[Term, ...]
    result: Term
    line: int = 0
    otherwise: bool = False  # written after `otherwise`, so it may overlap the earlier cases and disagree with them


@final
class Symbol:
    """A function, name, event, table or predicate. `tag` tells apart the symbols that share a spelling."""

    __slots__ = ("argument_types", "data", "hidden", "instances", "kind", "name", "private", "rules", "tag", "type")

    def __init__(
        self,
        name: str,
        kind: Kind,
        argument_types: tuple[str | None, ...] = (),
        type: str | None = None,
        *,
        private: bool = False,
        data: bool = False,
        hidden: bool = False,
        tag: str = "",
    ) -> None:
        self.name = name
        self.kind = kind
        self.argument_types = argument_types
        self.type = type
        self.private = private
        self.data = data
        self.hidden = hidden  # made by us, not written by the user
        self.tag = tag
        self.rules: tuple[Rule, ...] = ()
        self.instances: dict[tuple[Term, ...], App] = {}

    @property
    def arity(self) -> int:
        return len(self.argument_types)

    def of(self, args: tuple[Term, ...]) -> App:
        term = self.instances.get(args)
        if term is None:
            term = self.instances[args] = App(self, args)
        return term

    def __call__(self, *args: Term) -> App:
        return self.of(args)

    def __repr__(self) -> str:
        return self.name


TRUE = Symbol("true", Kind.CONSTRUCTOR, (), BOOL, data=True)
FALSE = Symbol("false", Kind.CONSTRUCTOR, (), BOOL, data=True)
ZERO = Symbol("0", Kind.CONSTRUCTOR, (), NAT, data=True)
SUCCESSOR = Symbol("+1", Kind.CONSTRUCTOR, (NAT,), NAT, data=True)

FAIL = Symbol("fail", Kind.BUILT_IN)
EQUAL = Symbol("=", Kind.BUILT_IN, (None, None), BOOL)
LESS = Symbol("<", Kind.BUILT_IN, (NAT, NAT), BOOL)
AT_MOST = Symbol("<=", Kind.BUILT_IN, (NAT, NAT), BOOL)
IS_NAT = Symbol("is_nat", Kind.BUILT_IN, (NAT,), BOOL)
CHOICE = Symbol("choice", Kind.BUILT_IN, (None, None))


@cache
def tuple_symbol(arity: int) -> Symbol:
    """The constructor of tuples of one arity, which is public data with an empty name."""
    return Symbol("", Kind.CONSTRUCTOR, (None,) * arity, BITSTRING, data=True, tag=str(arity))


@cache
def projection(constructor: Symbol, index: int) -> Symbol:
    """The destructor that takes one argument out of a data constructor. `projection(SUCCESSOR, 0)` is `- 1`."""
    fields = tuple(Var(f"x{position + 1}", type) for position, type in enumerate(constructor.argument_types))
    name = f"{index + 1}-of-{constructor.name or constructor.arity}"
    symbol = Symbol(name, Kind.DESTRUCTOR, (constructor.type,), fields[index].type, hidden=True)
    symbol.rules = (Rule((constructor.of(fields),), fields[index]),)
    return symbol


def plus(term: Term, count: int) -> Term:
    for _ in range(count):
        term = SUCCESSOR(term)
    return term


def offset_of(term: Term) -> tuple[Term, int]:
    """Read a term as `base + count`."""
    count = 0
    while isinstance(term, App) and term.head is SUCCESSOR:
        term, count = term.args[0], count + 1
    return term, count


def number_of(term: Term) -> int | None:
    base, count = offset_of(term)
    return count if base is ZERO() else None


def subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """Each distinct subterm once, parents before their arguments, left to right."""
    seen: set[Term] = set()
    stack = list(terms)[::-1]
    while stack:
        term = stack.pop()
        if term not in seen:
            seen.add(term)
            yield term
            if isinstance(term, App):
                stack.extend(reversed(term.args))


def variables(terms: Iterable[Term]) -> list[Var]:
    """The variables of some terms, in order of first occurrence."""
    found: list[Var] = []
    seen: set[Term] = set()
    stack = list(terms)[::-1]
    while stack:
        term = stack.pop()
        if not term.ground and term not in seen:
            seen.add(term)
            if isinstance(term, Var):
                found.append(term)
            else:
                stack.extend(reversed(term.args))
    return found


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    """Replace variables all at once: the values are not substituted again."""
    return _substituted(term, values, {})


def _substituted(term: Term, values: Mapping[Var, Term], done: dict[Term, Term]) -> Term:
    if isinstance(term, Var):
        return values.get(term, term)
    if term.ground:
        return term
    result = done.get(term)
    if result is None:
        result = done[term] = term.head.of(tuple([_substituted(arg, values, done) for arg in term.args]))
    return result


def renaming(terms: Iterable[Term]) -> Substitution:
    return {variable: variable.renamed() for variable in variables(terms)}


def unused_name(name: str, taken: set[str]) -> str:
    """The name, with a number after it if it is taken. It is then taken too."""
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name}_{count}"
    taken.add(candidate)
    return candidate
