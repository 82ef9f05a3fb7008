"""An attack as numbered steps between named actors, with readable names for what the run creates.

Reports save these tags and names, and `recheck` computes them again. They are therefore part of format 1.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from elench.engine.kernel.machine import Step
from elench.engine.kernel.schedule import ActionKind, Thread, fresh_name, is_own_name
from elench.engine.kernel.threads import State
from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.source import Position
from elench.engine.terms.term import App, Kind, Term, subterms, unused_name


class Entry(NamedTuple):
    """A step that a reader sees. `actor` performs it, and `peer` is the other end of a message."""

    number: int
    tag: str
    kind: ActionKind
    actor: str
    peer: str | None
    position: Position | None
    step: Step

    @property
    def sender(self) -> str | None:
        return self.peer if self.kind == "receive" else self.actor

    @property
    def receiver(self) -> str | None:
        return self.actor if self.kind == "receive" else self.peer


class Trace(NamedTuple):
    """An attack's visible steps. `actors` are the honest ones, as they appear, and `names` has each created name."""

    entries: tuple[Entry, ...]
    actors: tuple[str, ...]
    intruder: str
    names: dict[Term, str]


@dataclass(eq=False)
class _Actor:
    first: State
    thread: Thread
    name: str = ""
    steps: int = 0

    def goes_on_as(self, thread: Thread, state: State) -> bool:
        if (state.role, state.copies) != (self.first.role, self.first.copies):
            return False
        # Within one macro, the first branch to act after a `|` continues its parent.
        return thread == self.thread or (state.role is not None and thread[: len(self.thread)] == self.thread)


class Stepped(Protocol):
    """An attack, or the run of another world that is shown beside it."""

    @property
    def steps(self) -> tuple[Step, ...]: ...


def trace_of(model: Model, attack: Stepped, outsider: str = "") -> Trace:
    """`outsider` is a name for whoever is not a process, in place of the intruder's."""
    steps = [step for step in attack.steps if _is_shown(step)]
    cast: list[_Actor] = []
    parts = []
    for step in steps:
        assert step.action
        actor = _cast_as(cast, step.thread, step.state) if step.state else None
        parts.append((actor, _cast_as(cast, step.action.partners[0], step.receiver) if step.receiver else None))
    intruder = _name_actors(cast, outsider)
    entries = []
    alone = _Actor(State(model.process, {}), (), intruder)
    for number, (step, (actor, partner)) in enumerate(zip(steps, parts, strict=True), 1):
        assert step.action
        actor, kind = actor or alone, step.action.kind
        actor.steps += 1
        if partner:
            partner.steps += 1
        peer = partner.name if partner else intruder if kind in ("send", "receive") else None
        position = step.state.node.position if step.state else None
        entries.append(Entry(number, f"{actor.name}.{actor.steps}", kind, actor.name, peer, position, step))
    return Trace(tuple(entries), tuple(actor.name for actor in cast), intruder, _readable_names(model, attack))


def _is_shown(step: Step) -> bool:
    if step.action is None:
        return False
    if step.action.kind == "choose":
        return step.state is not None and not step.state.options
    return not (step.action.kind == "event" and isinstance(step.message, App) and step.message.head.hidden)


def _cast_as(cast: list[_Actor], thread: Thread, state: State) -> _Actor:
    actor = next((each for each in cast if each.goes_on_as(thread, state)), None)
    if actor is None:
        cast.append(actor := _Actor(state, thread))
    actor.thread = thread
    return actor


def _name_actors(cast: list[_Actor], outsider: str) -> str:
    """Name each actor, and return the name that is left for the intruder."""
    taken = {actor.first.role[0].name for actor in cast if actor.first.role}
    derived: dict[pi.Process, str] = {}
    for actor in cast:
        node = actor.first.node
        if not actor.first.role and node not in derived:
            derived[node] = unused_name(f"P{node.position.line}" if actor.thread else "main", taken)
        actor.name = actor.first.role[0].name if actor.first.role else derived[node]
    runs, seen = Counter(actor.name for actor in cast), Counter[str]()
    for actor in cast:
        seen[actor.name] += 1
        if runs[actor.name] > 1:
            actor.name += f"#{seen[actor.name]}"
    return unused_name(outsider or ("Intruder" if "I" in taken else "I"), taken)


def _readable_names(model: Model, attack: Stepped) -> dict[Term, str]:
    taken = {symbol.name for symbol in model.symbols if symbol.kind is not Kind.FRESH}
    created: list[Term] = []
    used: list[Term] = []
    for step in attack.steps:
        if step.action:
            used += [*step.action.recipes, *step.action.values, *filter(None, (step.channel, step.message))]
        elif step.state and isinstance(step.state.node, pi.New):
            created.append(fresh_name(step.state.node.symbol, step.state.copies))
    compared = getattr(attack, "distinction", None)
    used += [*compared.values, *(recipe for test in compared.tests for recipe in test)] if compared else []
    names: dict[Term, str] = {}
    own = 0
    for term in subterms([*created, *used]):
        if is_own_name(term):
            own += 1
            names[term] = unused_name(f"own{own}", taken)
        elif isinstance(term, App) and term.head.kind is Kind.FRESH:
            names[term] = unused_name(term.head.name, taken)
    return names
