"""What a search hands to the kernel: the order of the visible actions, and the attacker's recipes.

A *thread* is the path to a sequential process: the branch taken at each `|`, from 0, and the copy at each `!`, from 1.
A *recipe* is a term over public symbols, the attacker's own names, and handles for the messages that it has heard.
"""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from elench.engine.terms.term import SESSION, App, Kind, Symbol, Term, subterms

Thread: TypeAlias = tuple[int, ...]
ActionKind: TypeAlias = Literal[
    "send", "receive", "pass", "event", "insert", "get", "choose", "phase", "sync", "deduce", "side", "test"
]
NOTHING = -1  # the `number` of a `get` or a `choose` that takes the else branch


class Rejected(Exception):
    """The schedule is no run of the process, or the run does not violate the query. The message says where."""


class Action(NamedTuple):
    """
    send     `thread` outputs to the attacker, who shows the channel: recipes = (channel,)
    receive  `thread` inputs from the attacker: recipes = (channel, message)
    pass     `thread` outputs to `partners[0]`; with recipes = (channel,), the attacker overhears
    get      `thread` reads the row that was inserted `number`th, from 0
    choose   `thread` takes option `number` of an ambiguous match, or the `values` of a `suchthat`
    phase    phase `number` begins
    sync     `partners` cross their barrier
    deduce   the attacker computes recipes[-1]; with recipes = (channel, message), it sends that to itself
    side     of two worlds, the run is in world `number`; `values` has the strong secrets of each
    test     the attacker compares its two recipes
    """

    kind: ActionKind
    thread: Thread = ()
    recipes: tuple[Term, ...] = ()
    partners: tuple[Thread, ...] = ()
    number: int = 0
    values: tuple[Term, ...] = ()


Schedule: TypeAlias = tuple[Action, ...]
HANDLE, OWN, COPY = "#handle", "#own", "#copy"


@cache
def handle(index: int) -> App:
    """Stands, in a recipe, for the message that the attacker heard `index`th, from 1."""
    return Symbol(f"~M{index}", Kind.NAME, private=True, hidden=True, tag=HANDLE)()


@cache
def own_name(index: int, type: str | None) -> App:
    """A name that the attacker creates."""
    return Symbol(f"~a{index}", Kind.NAME, (), type, hidden=True, tag=f"{OWN} {type or ''}")()


@cache
def copy_mark(number: int) -> App:
    return Symbol(str(number), Kind.NAME, (), SESSION, private=True, hidden=True, tag=COPY)()


def fresh_name(symbol: Symbol, copies: tuple[int, ...]) -> App:
    """The name that one `new` creates within the given copies of the replications above it."""
    return symbol.of(tuple([copy_mark(number) for number in copies]))


def is_own_name(term: Term) -> bool:
    return isinstance(term, App) and term.head.tag.startswith(OWN)


def is_public_term(term: Term) -> bool:
    kinds = (Kind.NAME, Kind.CONSTRUCTOR)
    return all(isinstance(p, App) and p.head.kind in kinds and not p.head.private for p in subterms([term]))
