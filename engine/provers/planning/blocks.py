"""Where an honest run first blocks, and the first difference that explains it.

The step that fails has compared two values. They are taken apart side by side, down to the smallest applications in
which they differ. Of those, the pair that was computed first is the cause, and the others follow from it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from elench.engine.kernel.evaluate import FAILED, Environment, Evaluator
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Rejected, Schedule, Thread
from elench.engine.kernel.threads import State, accepting, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.honest import HonestRun, can_go_on
from elench.engine.provers.planning.network import Offer, Place
from elench.engine.provers.planning.roles import Role, forks, is_idle, main_branch
from elench.engine.terms.term import BOOL, App, Kind, Symbol, Term, Var, subterms


class Clash(NamedTuple):
    """Two values that had to be equal. One that only stands for a pattern has variables."""

    one: Term
    other: Term


class Block(NamedTuple):
    """A role stops at `state`, perhaps because of a `clash`. It has `refused` an offer, or else has `heard` one."""

    role: Role
    thread: Thread
    state: State
    refused: tuple[Place, Offer] | None = None
    clash: Clash | None = None
    heard: Offer | None = None


class Origin(NamedTuple):
    """A value, and the thread that first computed it as it then was."""

    value: Term
    thread: Thread
    state: State


class _Watching(Evaluator):
    """An evaluator that notes what it builds, and the last comparison that went wrong."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.built: list[Term] = []
        self.clash: Clash | None = None

    def apply(self, head: Symbol, args: tuple[Term, ...]) -> Term:
        self.built.append(value := super().apply(head, args))
        if value is FAILED and head.rules and FAILED not in args:
            self.clash = min((_against(each.args, args, head) for each in head.rules), key=_distance)
        return value

    def equal(self, left: Term, right: Term) -> bool:
        if left is not right and FAILED not in (left, right) and (left.type, right.type) != (BOOL, BOOL):
            self.clash = Clash(left, right)
        return super().equal(left, right)

    def matches(self, pattern: pi.Pattern, value: Term, environment: Environment) -> Iterator[Environment]:
        if isinstance(pattern, pi.Destructure) and isinstance(value, App) and value is not FAILED:
            if value.head is not pattern.head and pattern.head.kind is not Kind.BUILT_IN:
                names = (each.name if isinstance(each, Var) else "_" for each in pattern.fields)
                self.clash = Clash(pattern.head.of(tuple(map(Var, names))), value)
        return super().matches(pattern, value, environment)


def _against(patterns: tuple[Term, ...], args: tuple[Term, ...], head: Symbol) -> Clash:
    """An application, and the same with what a rule's left side asks for in place of each argument."""
    values: dict[Term, Term] = {}

    def wanted(pattern: Term, term: Term) -> Term:
        if isinstance(pattern, Var):
            return values.setdefault(pattern, term)
        if isinstance(term, App) and term.head is pattern.head and len(term.args) == len(pattern.args):
            return term.head.of(tuple(map(wanted, pattern.args, term.args)))
        return pattern

    return Clash(head.of(args), head.of(tuple(map(wanted, patterns, args))))


def differences(problem: Problem, clash: Clash, around: Clash | None = None) -> list[Clash]:
    """The smallest pairs of applications in which two values differ. `around` is the pair that holds these."""
    one, other = clash
    if one is other or isinstance(one, Var) or isinstance(other, Var):
        return []
    theory = problem.theory
    for stuck in (each for each in (one, other) if each.head in theory.rules and one.head is not other.head):
        wanted = _against(theory.rules[stuck.head][0].left.args, stuck.args, stuck.head)
        return differences(problem, wanted) or [around or clash]
    if theory.sum_of(one) or theory.sum_of(other) or (theory.group and any(map(theory.group.heads, clash))):
        parts = [_operands(problem, each) for each in clash]
        left = [each for each in (*parts[0], *parts[1]) if (each in parts[0]) != (each in parts[1])]
        pairs = [
            Clash(each, its)
            for at, each in enumerate(left)
            for its in left[at + 1 :]
            if each.head is its.head and each.args
        ]
        pairs = pairs or ([Clash(*left)] if len(left) == 2 else [])
        return min((differences(problem, each, around or clash) for each in pairs), key=len, default=[around or clash])
    is_named = one.head.name and one.head.kind is not Kind.TABLE
    if one.head is not other.head or one.head.kind is Kind.FRESH or len(one.args) != len(other.args):
        is_shape = not (one.ground and other.ground) or not (one.head.name or other.head.name)
        return [clash if is_shape else around or clash]
    around = clash if is_named or not around or around.one.size > 3 * one.size else around
    if sorted(map(id, one.args)) == sorted(map(id, other.args)):
        return [around]
    pairs = list(map(Clash, one.args, other.args))
    return [*dict.fromkeys(each for pair in pairs for each in differences(problem, pair, around))]


def _operands(problem: Problem, term: Term) -> list[App]:
    assert isinstance(term, App)
    is_operator = term.head in problem.theory.sums or (problem.theory.group and problem.theory.group.heads(term))
    return [each for arg in term.args for each in _operands(problem, arg)] if is_operator else [term]


def _distance(clash: Clash) -> int:
    """How many parts only one of the two has."""
    return len(set(subterms([clash.one])).symmetric_difference(subterms([clash.other])))


def first_block(run: HonestRun) -> Block | None:
    """Of the roles that do not finish, the one that was sent a message and got furthest with it."""
    blocks = [(merit, block) for role in run.unfinished for merit, block in _blocks(run, role)]
    return max(blocks, key=lambda each: each[0])[1] if blocks else None


def _blocks(run: HonestRun, role: Role) -> Iterator[tuple[tuple[int, ...], Block]]:
    network = run.network
    delivered = {offer.source.node for _, offer in network.taken if offer.source}
    furthest = max((at + 1 for at, node in enumerate(role.path) if node in network.reached), default=0)
    for place in (each for each in network.stopped if each.state.node in role.path[furthest:]):
        clash, is_real = _failure(network.problem, place.state, None)[1], not place.heard or place.heard.source
        yield (3 if is_real else 1, 0, 0, 0), Block(role, place.thread, place.state, None, clash, place.heard)
    for place in (
        each for each in network.waiting if each.state.node in role.path[furthest:] and not can_go_on(network, each)
    ):
        yield (not isinstance(place.state.node, pi.Input), 0, 0, 0), Block(role, place.thread, place.state)
        for offer in (each for each in network.offers(place) if each.values and (each.source or each.sender)):
            state, clash = _failure(network.problem, place.state, offer)
            if state and state.node in role.path:
                passed = role.path.index(state.node) - role.path.index(place.state.node)
                count = len(differences(network.problem, clash)) if clash else 9
                is_alike = clash and getattr(clash.one, "head", None) is getattr(clash.other, "head", None)
                source = offer.source and offer.source.node
                is_news = not source or not (source in delivered or forks(source))
                merit = 1 + bool(is_alike) if is_news else int(bool(is_alike)), is_news, passed, -count
                if merit[0]:
                    yield merit, Block(role, place.thread, state, (place, offer), clash, offer)


def _failure(problem: Problem, state: State, offer: Offer | None) -> tuple[State | None, Clash | None]:
    """The thread at the first step that leaves its main path once it is offered that, and the clash there."""
    evaluator = _Watching(problem)
    following = accepting(evaluator, state, offer.values[0]) if offer and offer.values else state
    while following and (following is state or following.node is main_branch(state.node)):
        state, evaluator.clash = following.choices()[0], None
        following = silent(evaluator, state)
        if not following and (is_idle(state.node) or operands(evaluator, state) is not None):
            return None, None
    return state, evaluator.clash


def swapped(problem: Problem, block: Block) -> tuple[int, int] | None:
    """Two fields of the refused tuple, if the role would pass its tests with one in the place of the other."""
    message = block.refused[1].values[0] if block.refused and block.refused[1].values else None
    if not (block.refused and isinstance(message, App) and message.head.data):
        return None
    for one, other in combinations(range(len(message.args)), 2):
        fields = list(message.args)
        fields[one], fields[other] = fields[other], fields[one]
        state = _failure(problem, block.refused[0].state, Offer((message.head.of(tuple(fields)),)))[0]
        if fields != [*message.args] and state is None:
            return one, other
    return None


def origins(problem: Problem, schedule: Schedule, block: Block) -> dict[Term, Origin]:
    """Who first computed each value in the run, in order, up to the step that blocks."""
    machine, evaluator, found = Machine(problem), _Watching(problem), dict[Term, Origin]()
    try:
        for action in schedule:
            machine.perform(action)
        machine.state(block.thread)
    except Rejected:
        return found
    states = [(each.thread, each.state) for each in machine.steps if each.state and not each.state.options]
    for thread, state in [*states, (block.thread, block.state)]:
        if not silent(evaluator, state):
            operands(evaluator, state)
            for each in _compared(getattr(state.node, "pattern", None)):
                evaluator.value(each, state.environment)
        for value in evaluator.built:
            found.setdefault(value, Origin(value, thread, state))
        evaluator.built.clear()
    return found


def _compared(pattern: pi.Pattern | None) -> list[pi.Expression]:
    if isinstance(pattern, pi.Destructure):
        return [each for field in pattern.fields for each in _compared(field)]
    return [pattern.value] if isinstance(pattern, pi.Equals) else []
