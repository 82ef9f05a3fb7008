"""A bounded attack problem as an and/or graph. `rules/cases.lp` gives each field its meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from elench.engine.kernel.schedule import Thread
from elench.engine.language.model import process as pi
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.term import App, Kind, Symbol, Term
from elench.engine.terms.unify import Pair

ANY_ROW = Symbol("row", Kind.TABLE, hidden=True)()


@dataclass(eq=False)
class Case:
    """Conditions that hold together. Of each list in `choices`, exactly one holds with it."""

    equal: list[Pair] = field(default_factory=list)
    differ: list[Differ] = field(default_factory=list)
    needs: list[Term] = field(default_factory=list)  # the attacker must first know these
    gives: list[Term] = field(default_factory=list)  # and then learns these
    hides: list[Term] = field(default_factory=list)  # and never learns these
    requires: list[Case] = field(default_factory=list)  # these hold, and come first
    implies: list[Case] = field(default_factory=list)  # these hold, in any order
    excludes: list[Case] = field(default_factory=list)
    precedes: list[tuple[Step, Step]] = field(default_factory=list)
    choices: list[list[Case]] = field(default_factory=list)
    hint: App | None = None  # what the attacker computes, for the planner

    def terms(self) -> Iterator[Term]:
        yield from (*self.needs, *self.gives, *self.hides)
        for left, right in (*self.equal, *(pair for differ in self.differ for pair in differ.pairs)):
            yield from (left, right)

    def with_options(self) -> Iterator[Case]:
        yield self
        for choice in self.choices:
            for option in choice:
                yield from option.with_options()

    def rewrite(self, change: Callable[[Term], Term]) -> None:
        def changed(pairs: Iterable[Pair]) -> list[Pair]:
            return [pair for left, right in pairs if (pair := (change(left), change(right)))[0] is not pair[1]]

        self.equal = changed(self.equal)
        self.differ = [Differ(tuple(changed(each.pairs)), each.universal) for each in self.differ]
        self.needs = [change(term) for term in self.needs]
        self.gives = [change(term) for term in self.gives]


class Visit(NamedTuple):
    """A visible node that a step passes, with its terms: (channel, message), an event, a row, or None for `else`."""

    node: pi.Process
    terms: tuple[Term, ...] | None


@dataclass(eq=False)
class Step(Case):
    """A stretch of one thread that runs without a pause, since pausing could not help the attacker."""

    parent: Step | None = None
    thread: Thread = ()
    phase: int = 0
    visits: list[Visit] = field(default_factory=list)
    useful: bool = False  # it can matter by itself, not only through the steps after it
    awaits: pi.Input | None = None  # the input on an open channel at which it leaves the thread
    silent: bool = False  # it ends in the branch of a test that does nothing, which another world might not take
    misses: list[Differ] = field(default_factory=list)  # what a `get` must not find, with `ANY_ROW` in the first pair

    def change(self, change: Callable[[Term], Term]) -> None:
        """Rewrite every term of the step, and of its options."""
        for case in self.with_options():
            case.rewrite(change)
        self.visits = [Visit(node, terms and tuple(map(change, terms))) for node, terms in self.visits]
        self.misses = [
            Differ(tuple((change(a), change(b)) for a, b in each.pairs), each.universal) for each in self.misses
        ]

    def follows(self, other: Step) -> bool:
        return self.parent is not None and (self.parent is other or self.parent.follows(other))


class Occurrence(NamedTuple):
    step: Step
    node: pi.Process
    terms: tuple[Term, ...]
