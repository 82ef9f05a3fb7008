"""Why the honest run blocks, in the model's words."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.schedule import Rejected, Schedule, is_own_name
from elench.engine.kernel.threads import State, operands
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.provers.planning.blocks import Block, Clash, differences, first_block, origins, swapped
from elench.engine.provers.planning.honest import HonestRun, honest_run, schedule_of
from elench.engine.source import Position
from elench.engine.terms.term import App, Kind, Term, Undecided, subterms

BRIEFLY = 1.0  # seconds
LONGEST = 120  # characters of one term


class Side(NamedTuple):
    """One half of a difference: what a role has, and where it computes or expects that."""

    role: str
    text: str
    position: Position


class Diagnosis(NamedTuple):
    """The first role to block, and why. The `schedule` goes up to there."""

    role: str
    position: Position
    why: str
    difference: tuple[Side, ...]
    schedule: Schedule

    @property
    def sentence(self) -> str:
        return f"{self.role} blocks at line {self.position.line}: {self.why}"


def diagnosis(run: HonestRun) -> Diagnosis | None:
    """None if every role finishes."""
    if not run.unfinished:
        return None
    block = first_block(run)
    if block is None:
        role = run.unfinished[0]
        node = next(each for each in role.path if each not in run.network.reached and not isinstance(each, pi.Role))
        return Diagnosis(role.name, node.position, "no run was found that gets past it", (), schedule_of(run))
    schedule = schedule_of(run, block.refused)
    telling = _Telling(run, block, schedule)
    if fields := swapped(run.network.problem, block):
        own, other = telling.orders()
        why = f"{own.role} reads fields {fields[0] + 1} and {fields[1] + 1} in the other order"
        why += f" on line {own.position.line}, where {other.role} sends {other.text} on line {other.position.line}"
        return Diagnosis(block.role.name, block.state.node.position, why, (own, other), schedule)
    sides = telling.sides()
    why = _difference(*sides) if sides else _obstacle(run, block)
    return Diagnosis(block.role.name, block.state.node.position, why, tuple(each for each, _ in sides), schedule)


def first_difference(problem: Problem) -> Diagnosis | None:
    """The diagnosis, if a short search finds that two roles differ."""
    with suppress(Rejected, Undecided):
        run = honest_run(problem, BRIEFLY)
        found = diagnosis(run) if run.is_whole else None
        return found if found and found.difference else None
    return None


def _difference(own: tuple[Side, Term], other: tuple[Side, Term]) -> str:
    (first, wanted), (second, sent) = own, other
    if first.position == second.position:
        return (
            f"it has {first.text} where it needs {second.text}"
            if wanted.ground
            else f"it has {second.text} where it needs {first.text}"
        )
    there = f"on line {second.position.line}"
    if isinstance(wanted, App) and isinstance(sent, App) and not (wanted.ground or wanted.head.name or sent.head.name):
        return f"{first.role} reads {len(wanted.args)} fields, {second.role} sends {len(sent.args)} {there}"
    verb = "has" if wanted.ground else "expects"
    return (
        f"{first.role} {verb} {first.text} on line {first.position.line}, where {second.role} has {second.text} {there}"
    )


def _obstacle(run: HonestRun, block: Block) -> str:
    node, values = block.state.node, operands(run.network.evaluator, block.state)
    if values is None:
        return "a term there fails"
    if isinstance(node, pi.Input | pi.Output):
        channel = _text(run, values[0], block.state)
        if isinstance(node, pi.Output):
            return f"nobody reads the private channel {channel}"
        return "it refuses a message of another type" if block.refused else f"no message for it is sent on {channel}"
    if isinstance(node, pi.Get):
        return f"no row of {node.pattern.head.name} fits"
    if isinstance(node, pi.Sync):
        return "not every role comes to that barrier"
    return (
        "no value that it has satisfies the predicate"
        if isinstance(node, pi.SuchThat)
        else "the test goes the other way"
    )


def _text(run: HonestRun, term: Term, state: State | None) -> str:
    """With a thread's `state`, each part has the name of its variable there. Without, a new name shows its line."""
    lines = {
        each.symbol: each.position.line
        for each in pi.nodes(run.network.problem.model.process)
        if isinstance(each, pi.New)
    }
    fresh = [each for each in subterms([term]) if isinstance(each, App) and each.head.kind is Kind.FRESH]
    names: dict[Term, str] = {each: each.head.name + f" (line {lines[each.head]})" * (not state) for each in fresh}
    names |= {each: "own" for each in subterms([term]) if is_own_name(each)}
    for variable, value in reversed([*state.environment.items()]) if state else ():
        is_constant = isinstance(value, App) and not value.args and value.head.kind is not Kind.FRESH
        if not (is_constant or value is FAILED or variable.name[0] in "~_" or (value is term and value not in fresh)):
            names[value] = variable.name
    text = Notation(run.network.problem.theory).show(term, names)
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}..."


class _Telling:
    def __init__(self, run: HonestRun, block: Block, schedule: Schedule) -> None:
        self.run, self.block, self.origins = run, block, origins(run.network.problem, schedule, block)
        self.ages = {value: at for at, value in enumerate(self.origins)}

    def sides(self) -> list[tuple[Side, Term]]:
        """The two halves of the first difference, with that of the role that blocks first. Empty if there is none."""
        found = differences(self.run.network.problem, self.block.clash) if self.block.clash else []
        if not found:
            return []
        first = min(found, key=lambda pair: max(self.ages.get(each, len(self.ages)) for each in pair))
        halves = sorted(
            zip(*self._placed(first), strict=True), key=lambda each: self._role(each[1]) != self.block.role.name
        )
        texts = [_text(self.run, term, state) for term, state in halves]
        if texts[0] == texts[1]:
            texts = [_text(self.run, term, None) for term, _ in halves]
        return [
            (Side(self._role(state), text, state.node.position), term)
            for (term, state), text in zip(halves, texts, strict=True)
        ]

    def orders(self) -> tuple[Side, Side]:
        """The refused message, as it is read and as it is sent."""
        assert self.block.refused and self.block.refused[1].values
        (place, offer), sender = self.block.refused, self._maker(self.block.refused[1].values[0])
        pattern = getattr(place.state.node, "pattern", None)
        fields = [getattr(each, "name", "_") for each in getattr(pattern, "fields", [pattern])]
        own = Side(
            self.block.role.name, f"({', '.join(fields)})" if fields[1:] else fields[0], place.state.node.position
        )
        return own, Side(self._role(sender), _text(self.run, (offer.values or ())[0], sender), sender.node.position)

    def _placed(self, clash: Clash) -> tuple[list[Term], list[State]]:
        """Its terms, and the thread that has each. What a destructor would have needed gives way to its argument."""
        one, other = clash
        if isinstance(other, App) and (other.head.rules or other.head in self.run.network.problem.theory.rules):
            return [one, whole := max(other.args, key=lambda each: each.size)], [self.block.state, self._maker(whole)]
        makers = [self.origins[each].state if each in self.origins and each.size > 1 else None for each in clash]
        if makers[0] is makers[1]:  # neither was computed, so one was received
            return [one, other][:: 1 if self._is_received(other) else -1], [self.block.state, self._sender()]
        return [one, other], [
            each or (self._sender() if self._is_received(term) else self.block.state)
            for each, term in zip(makers, clash, strict=True)
        ]

    def _maker(self, term: Term) -> State:
        return self.origins[term].state if term in self.origins else self._sender()

    def _is_received(self, term: Term) -> bool:
        return self.block.heard is not None and term in subterms(self.block.heard.values or ())

    def _sender(self) -> State:
        """The thread that sent the last message, as far as its line goes."""
        offer = self.block.heard
        if offer and offer.sender:
            return offer.sender.state
        return State(offer.source.node, {}) if offer and offer.source and offer.source.node else self.block.state

    def _role(self, state: State) -> str:
        named = (each.name for each in self.run.roles if state.node in each.path)
        return next(named, state.role[0].name if state.role else "the process")
