"""Horn clauses over messages, with the place in the model that each comes from (Blanchet 2016, section 3.2).

Terms are meant modulo the model's equations. Whatever happens in some run is derivable, but not the converse: a
clause can be used any number of times, and in any order.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from elench.engine.kernel.proofs.cells import Cell
from elench.engine.kernel.proofs.facts import made_up
from elench.engine.language.model.query import Comparison
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.provers.symbolic.execution import Passage
from elench.engine.source import Position
from elench.engine.terms.term import App, Substitution, Symbol, Term, Var
from elench.engine.terms.unify import Pair, resolved

OWN_NAME = made_up(None)


class Origin(NamedTuple):
    """Where a clause comes from.

    `label` is a step tag such as `Reader.2`, or a phrase such as `applies senc`.

    `computes` is the attacker's application. It and `trail` share the clause's variables once `bindings` is applied.
    Where two worlds are compared, `other_trail` is the second world's, and `computes` bundles an application for each.
    """

    kind: Literal["protocol", "attacker", "initial", "predicate", "goal"]
    label: str
    position: Position | None = None
    trail: tuple[Passage, ...] = ()
    bindings: Substitution = {}  # noqa: RUF012
    computes: App | None = None
    other_trail: tuple[Passage, ...] = ()
    scope: Mapping[Var, Term] = {}  # the values of the first world's variables, for their names

    def value(self, term: Term) -> Term:
        return resolved(term, self.bindings)


class Clause(NamedTuple):
    """A Horn clause. `equal`, `differ` and `arithmetic` are further premises, and leaving any out only derives more."""

    premises: tuple[App, ...]
    conclusion: App
    origin: Origin
    equal: tuple[Pair, ...] = ()
    differ: tuple[Differ, ...] = ()
    arithmetic: tuple[Comparison, ...] = ()


class Abstraction(NamedTuple):
    """How much of a run the clauses keep.

    A fresh name is its symbol applied to the session variables above it and a bundle of the values received so far.
    `goals` are the events that get a clause, `recorded` those that become `happened` premises, and `counted` those
    whose occurrences are told apart. With `precise`, every input leaves a `received` premise, and an output on a
    private channel waits for a listener, as does a barrier; with `marked`, the inputs marked `[precise]` leave one.
    With `overheard`, a message on a public channel is taken to go through the attacker. That loses no attack, unless
    one depends on what the attacker does *not* know. With `alike`, two worlds must agree on their events and threads.

    An event's clause records what its thread did with the `cells`, and with `remembering` so does any other that is
    not for a cell itself. Their counters may hold any number.
    """

    goals: frozenset[Symbol] = frozenset()
    recorded: frozenset[Symbol] = frozenset()
    counted: frozenset[Symbol] = frozenset()
    precise: bool = False
    marked: bool = False
    overheard: bool = True
    alike: bool = False
    cells: tuple[Cell, ...] = ()
    remembering: bool = False
