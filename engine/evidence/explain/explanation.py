"""An attack in words: its steps, how the attacker makes each message, and why the query is violated."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from elench.engine.evidence.explain.checks import Check, checks_of
from elench.engine.evidence.explain.construction import Constructions
from elench.engine.evidence.explain.difference import difference, world_names
from elench.engine.evidence.explain.equations import Laws
from elench.engine.evidence.explain.naming import Definition, Naming
from elench.engine.evidence.explain.reactions import Reactions
from elench.engine.evidence.explain.violation import Violation
from elench.engine.evidence.report.trace import Entry, Stepped, Trace, trace_of
from elench.engine.kernel.machine import Step
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import NOTHING, Thread, fresh_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Correspondence, Query
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.source import Position
from elench.engine.terms.term import App, Term, Var, subterms

NETWORK = "network"


class Narrated(NamedTuple):
    """One step of an attack, in words.

    `label` is the message, or says what else happens. `channel` is given unless it is the only one, and public.

    `derivation` is the construction of an attacker's message, or the deconstruction of a leak. `before` and `after`
    tell the actor's silent steps; a sentence that begins with spaces belongs to the one above it.
    """

    entry: Entry
    label: str
    channel: str | None
    derivation: tuple[str, ...]
    before: tuple[str, ...]
    after: tuple[str, ...]
    mark: str = ""  # of what the attacker sends: forged, or relayed as it was heard


class Creation(NamedTuple):
    name: str
    position: Position


class Explanation(NamedTuple):
    """An attack in words. Of two worlds, `world` says where this run is; `rival` is the other's closest run."""

    trace: Trace
    steps: tuple[Narrated, ...]
    creations: tuple[Creation, ...]
    definitions: tuple[Definition, ...]
    violation: tuple[str, ...]
    world: str = ""
    rival: Explanation | None = None
    is_honest: bool = False  # it has no attacker, and `violation` says how it ends

    def reworded(self, change: Callable[[str], str]) -> Explanation:
        """With each text that may hold a term changed."""

        def step(each: Narrated) -> Narrated:
            derivation, before, after = (
                tuple(map(change, texts)) for texts in (each.derivation, each.before, each.after)
            )
            return Narrated(
                each.entry,
                change(each.label),
                each.channel and change(each.channel),
                derivation,
                before,
                after,
                each.mark,
            )

        return self._replace(
            steps=tuple(map(step, self.steps)),
            definitions=tuple(each._replace(text=change(each.text)) for each in self.definitions),
            violation=tuple(map(change, self.violation)),
            rival=self.rival and self.rival.reworded(change),
        )


class _Rival(NamedTuple):
    steps: tuple[Step, ...]


def explain(problem: Problem, query: Query, attack: Attack) -> Explanation:
    claim, distinction = query.claim, attack.distinction

    def violation(trace: Trace, naming: Naming) -> tuple[str, ...]:
        if distinction:
            return difference(query, distinction, trace, naming)
        if query.breach:
            return (query.breach,)
        assert isinstance(claim, Correspondence)
        return tuple(Violation(problem, claim, attack, trace, naming).sentences())

    told = narrated_run(problem, attack, checks_of(problem, attack), violation)
    if not distinction:
        return told
    here, there = world_names(query, distinction, told.trace)
    run = _Rival(distinction.rival)
    checks = checks_of(problem, run) if distinction.method == "following" else []
    rival = narrated_run(problem, run, checks, lambda trace, naming: ())._replace(world=there)
    return told._replace(world=here, rival=rival if rival.steps else None)


def explain_run(problem: Problem, run: Stepped, ending: tuple[str, ...]) -> Explanation:
    """A run with no attacker. The network takes its place, and has a lane only if a message waits there."""
    told = narrated_run(problem, run, checks_of(problem, run), lambda trace, naming: ending, NETWORK)
    is_used = any(
        told.trace.intruder in (each.actor, each.peer) and each.kind != "phase" for each in told.trace.entries
    )
    return told._replace(trace=told.trace if is_used else told.trace._replace(intruder=""), is_honest=True)


def narrated_run(
    problem: Problem,
    attack: Stepped,
    checks: list[Check],
    ending: Callable[[Trace, Naming], tuple[str, ...]],
    outsider: str = "",
) -> Explanation:
    trace = trace_of(problem.model, attack, outsider)
    naming = _naming(problem, attack, trace, checks)
    laws = Laws(problem, naming)
    constructions = Constructions(problem, trace, naming, laws)
    before, after = _reactions(attack, trace, checks, Reactions(problem, checks, naming, laws))
    channels = {entry.step.channel for entry in trace.entries if entry.step.channel}
    steps, heard = [], {entry.step.heard for entry in trace.entries}
    for entry in trace.entries:
        step = entry.step
        assert step.action
        derivation: list[str] = []
        channel = None
        if step.channel and (len(channels) > 1 or not _is_public(step.channel)):
            channel = naming.text(step.channel)
            if step.action.recipes and not _is_public(step.channel):
                derivation += constructions.of_channel(step.action.recipes[0], entry.number)
        if entry.kind in ("receive", "deduce"):
            derivation += constructions.told(step.action.recipes[-1], entry.number)
        silent = tuple(before[entry.number]), tuple(after[entry.number])
        is_relayed = entry.kind == "receive" and step.action.recipes[-1] in heard
        mark = "" if outsider or entry.kind != "receive" else "relayed" if is_relayed else "forged"
        steps.append(Narrated(entry, _label(entry, naming), channel, tuple(derivation), *silent, mark))
    violation = ending(trace, naming)
    return Explanation(trace, tuple(steps), _creations(attack, naming), naming.definitions(), violation)


def _is_public(channel: Term) -> bool:
    return isinstance(channel, App) and not channel.args and not channel.head.private and not channel.head.tag


def _naming(problem: Problem, attack: Stepped, trace: Trace, checks: list[Check]) -> Naming:
    """Names for the run's terms. A `let` names only a term not yet sent: a receiver's name for it would mislead."""
    naming = Naming(problem.model, trace, Notation(problem.theory))
    lets = {id(check.step): check for check in checks if isinstance(check.node, pi.Let)}
    sent: set[Term] = set()
    for step in attack.steps:
        if step.message:
            sent.update(subterms([step.message]))
        elif (check := lets.get(id(step))) and isinstance(check.node, pi.Let) and isinstance(check.node.pattern, Var):
            for variable, written in check.bound.items():
                if (value := problem.theory.normal(written)) not in sent:
                    naming.abbreviate(value, variable.name, check.node.position, written)
    messages = [entry.step.message for entry in trace.entries if entry.step.message]
    naming.abbreviate_exponents(messages)
    naming.abbreviate_rest(messages)
    return naming


def _reactions(
    attack: Stepped, trace: Trace, checks: list[Check], reactions: Reactions
) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """What is told before and after each step. A check follows its thread's latest step, or else precedes the next."""
    before: dict[int, list[str]] = {entry.number: [] for entry in trace.entries}
    after: dict[int, list[str]] = {entry.number: [] for entry in trace.entries}
    made: dict[int, list[Check]] = {}
    for check in checks:
        made.setdefault(id(check.step), []).append(check)
    latest: dict[Thread, tuple[int, str]] = {}
    upcoming = list(reversed(trace.entries))
    for step in attack.steps:
        if upcoming and upcoming[-1].step is step:
            entry = upcoming.pop()
            if step.state:
                latest[step.thread] = entry.number, entry.actor
            if step.action and step.receiver and entry.peer:
                latest[step.action.partners[0]] = entry.number, entry.peer
        for check in made.get(id(step), ()):
            if check.thread in latest:
                number, actor = latest[check.thread]
                after[number] += reactions.told(check, actor)
            elif upcoming:
                following = upcoming[-1]
                is_its_own = following.step.state and following.step.thread[: len(check.thread)] == check.thread
                before[following.number] += reactions.told(check, following.actor if is_its_own else "the process")
    return before, after


def _label(entry: Entry, naming: Naming) -> str:
    step = entry.step
    assert step.action
    if step.message and step.channel and entry.kind == "deduce":
        return f"sends {naming.text(step.message)} to itself on {naming.text(step.channel)}"
    if step.message:
        verb = {"event": "event ", "insert": "insert ", "get": "get ", "deduce": "knows "}.get(entry.kind, "")
        return verb + naming.text(step.message, expand=naming.is_ours(step.message))
    node = step.state.node if step.state else None
    if isinstance(node, pi.Get):
        return f"finds no matching row in {node.pattern.head.name}"
    if isinstance(node, pi.Sync):
        return f"sync {node.number}"
    if isinstance(node, pi.SuchThat):
        if step.action.number == NOTHING:
            return f"finds nothing that satisfies {node.fact.head.name}"
        values = zip(node.variables, step.action.values, strict=True)
        return "chooses " + ", ".join(f"{variable.name} = {naming.text(value)}" for variable, value in values)
    return f"phase {step.phase} begins"


def _creations(attack: Stepped, naming: Naming) -> tuple[Creation, ...]:
    found: dict[Term, Creation] = {}
    for step in attack.steps:
        if step.state and isinstance(node := step.state.node, pi.New):
            name = fresh_name(node.symbol, step.state.copies)
            if naming.is_used(name):
                found[name] = Creation(naming.atoms[name], node.position)
    return tuple(found.values())
