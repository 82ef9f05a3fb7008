"""The rules of two processes that run in step (Blanchet, Abadi and Fournet 2008; Blanchet and Smyth 2018).

Each side makes its silent steps alone. The two must then be at the same kind of node, or the rule concludes `bad`. The
pairs that are reached form a bisimulation, up to `P | Q = Q | P`, `P | 0 = P` and `!P = !!P`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.proofs.constraints import Constraints
from elench.engine.kernel.proofs.evaluation import SILENT, Evaluation, Scope, Thread
from elench.engine.kernel.proofs.facts import (
    BAD,
    HAPPENED,
    RAISED,
    RECEIVED,
    SECRET,
    SOMEWHERE,
    Instantiation,
    bundled,
    occurrence_symbol,
    relation,
)
from elench.engine.kernel.proofs.translation import Rule, Setting, is_open
from elench.engine.kernel.proofs.unification import Given
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.pairs import paired_event
from elench.engine.language.model.sides import Sides, diff_patterns, parts_of, tests_other_row
from elench.engine.terms.term import SESSION, App, Term, Undecided, Var, substitute, variables
from elench.engine.terms.unify import resolved


class _Path(NamedTuple):
    left: Thread
    right: Thread
    given: Given
    premises: tuple[App, ...]


@cache
def _is_idle(node: pi.Process, alike: bool) -> bool:
    is_visible = isinstance(node, pi.Input | pi.Output | pi.Insert | pi.Get | pi.Sync | pi.SuchThat)
    is_visible |= alike and isinstance(node, pi.Event)
    return not is_visible and all(_is_idle(each, alike) for each in pi.continuations(node))


def _branches(thread: Thread, alike: bool) -> list[Thread]:
    if not isinstance(thread.node, pi.Parallel):
        return [] if _is_idle(thread.node, alike) else [thread]
    children = (thread._replace(node=each, turns=(*thread.turns, at)) for at, each in enumerate(thread.node.branches))
    return [leaf for child in children for leaf in _branches(child, alike)]


def _label(node: pi.Process) -> object:
    return type(node), node.event.head if isinstance(node, pi.Event) else getattr(node, "number", 0)


def _nesting(node: pi.Process) -> int:
    """How many replications follow one another, with only names and definitions between them."""
    is_passed = isinstance(node, pi.Replicate | pi.New | pi.Role) or (
        isinstance(node, pi.Let) and isinstance(node.pattern, Var)
    )
    return isinstance(node, pi.Replicate) + _nesting(pi.continuations(node)[0]) if is_passed else 0


class Lockstep:
    def __init__(self, constraints: Constraints, sides: Sides, setting: Setting, model: Model) -> None:
        self.constraints, self.equations, self.sides, self.setting, self.passive = (
            constraints,
            constraints.equations,
            sides,
            setting,
            model.passive,
        )
        self.is_joint = bool(diff_patterns(sides.processes))  # the sides are then no processes, so none is rearranged
        # What is assumed of a biprocess is not assumed of two runs that have taken different branches. And sides that
        # read each other's values must have one term for one name.
        self.is_strict = self.is_joint or (setting.alike and bool(model.axioms or model.restrictions))
        self.worlds = [Evaluation(self.equations, side, setting.alike or self.is_joint) for side in (0, 1)]
        for part in parts_of(sides.processes):
            is_hidden = isinstance(part, pi.LetIn) and diff_patterns(part.pattern)
            if is_hidden or isinstance(part, pi.SuchThat) or (isinstance(part, pi.Get) and tests_other_row(part)):
                raise Undecided("the kernel has no case for suchthat, or for a diff pattern that a term reads")
        self.tags, others = (
            Counter(
                number
                for number, _ in {(each.number, each.tag) for each in pi.nodes(process) if isinstance(each, pi.Sync)}
            )
            for process in sides.processes
        )
        if self.tags != others:
            raise Rejected("a barrier might open on one side only")

    def rules(self) -> Iterator[Rule]:
        # The first side gives each strong secret one value, and the second every value. Equivalence is transitive.
        scopes: tuple[dict[Var, Term], dict[Var, Term]] = {}, {}
        premises: tuple[App, ...] = ()
        for name, secret, among in self.sides.secrets:
            first = among[0] if among else name
            scopes[0][secret] = substitute(first, {each: own_name(1, each.type) for each in variables([first])})
            scopes[1][secret] = value = self.equations.fresh(secret.name, secret.type)
            listed = [relation("table", 0)(bundled([SECRET(name), each])) for each in (value, *(among or ()))]
            premises += (RECEIVED(SECRET(name), value), *listed[: bool(among)])
            yield from (
                Rule((), each.head(substitute(each.args[0], self.equations.renaming([each])))) for each in listed[1:]
            )
        first_side, second_side = map(Thread, self.sides.processes, scopes)
        pending, waiting = [_Path(first_side, second_side, Given({}), premises)], dict[int, list[_Path]]()
        while pending or waiting:
            results = list(
                self._steps(pending.pop(), waiting)
                if pending
                else self._opened(min(waiting), waiting.pop(min(waiting)))
            )
            yield from (each for each in results if isinstance(each, Rule))
            pending += (each for each in reversed(results) if isinstance(each, _Path))

    def _advanced(self, side: int, thread: Thread, given: Given) -> Iterator[tuple[Given, Thread, tuple[Term, ...]]]:
        """The thread at its next visible node, with the values that it has evaluated there."""
        node, world, alike = thread.node, self.worlds[side], self.setting.alike
        if _is_idle(node, alike):
            yield given, thread.stopped(), ()
        elif isinstance(node, pi.Parallel) and len(branches := _branches(thread, alike)) == 1:
            yield from self._advanced(side, branches[0], given)
        elif isinstance(node, pi.Let) and diff_patterns(node.pattern):
            for case, value in world.values(node.value, thread.scope, given):
                yield from (
                    self._advanced(side, thread.onward(None), case) if value is FAILED else [(case, thread, (value,))]
                )
        elif isinstance(node, SILENT) or (isinstance(node, pi.Phase) and node.number <= thread.phase):
            for case, following in world.silent(thread, given):
                yield from self._advanced(side, following, case)
        else:
            for case, values in world.all_values(pi.operands(node), thread.scope, given):
                if values is not None and isinstance(node, pi.Event) and not alike:
                    yield from self._advanced(side, thread.onward(thread.scope), case)
                else:
                    yield case, thread.stopped() if values is None else thread, values or ()

    def _steps(self, start: _Path, waiting: dict[int, list[_Path]]) -> Iterator[Rule | _Path]:
        for before, left, ones in self._advanced(0, start.left, start.given):
            for given, right, others in self._advanced(1, start.right, before):
                one, other, path = left.node, right.node, _Path(left, right, given, start.premises)
                if isinstance(one, pi.Nil) and isinstance(other, pi.Nil):
                    continue
                is_alike = one is other if self.is_strict else _label(one) == _label(other)
                if not is_alike or ((self.is_joint or self.setting.alike) and left.turns != right.turns):
                    yield _concluding(path, BAD)
                elif self.constraints.refuted(tuple(map(Instantiation(given.bindings).fact, given.assumed))):
                    continue
                elif isinstance(one, pi.Sync):
                    waiting.setdefault(one.number, []).append(path)
                else:
                    yield from self._together(path, ones, others)

    def _together(self, path: _Path, ones: tuple[Term, ...], others: tuple[Term, ...]) -> Iterator[Rule | _Path]:
        left, right, given, premises = path
        node, phase = left.node, left.phase
        if isinstance(node, pi.Parallel):
            lefts, rights = _branches(left, self.setting.alike), _branches(right, self.setting.alike)
            if len(lefts) != len(rights):
                yield _concluding(path, BAD)
            else:
                partners = self._partners((node, right.node), len(lefts))
                yield from (_Path(each, rights[at], given, premises) for each, at in zip(lefts, partners, strict=True))
        elif isinstance(node, pi.Replicate):
            session, deepest = self.equations.fresh("session", SESSION), max(_nesting(node), _nesting(right.node))
            copies = [
                each.copy(bundled([*each.postponed, session]) if each.postponed else session)._replace(postponed=())
                if _nesting(each.node) == deepest
                else each._replace(postponed=(*each.postponed, session))
                for each in (left, right)
            ]
            yield _Path(copies[0], copies[1], given, premises)
        elif isinstance(node, pi.Event):
            event = paired_event(*ones, *others), SOMEWHERE
            yield from [_concluding(path, RAISED.of(event))] * (node.event.head in self.setting.raised)
            premises += (HAPPENED.of(event),) * (node.event.head in self.setting.recorded)
            yield _Path(left.onward(left.scope), right.onward(right.scope), given, premises)
        elif isinstance(node, pi.Let):
            yield from self._matched(path, ones[0], others[0])
        elif isinstance(node, pi.Input | pi.Get):
            taken = Var("message"), Var("message")
            if isinstance(node, pi.Get):
                yield _Path(left.onward(None), right.onward(None), given, premises)  # a row suits both sides or neither
            elif not self._is_open(ones[0], others[0], given):
                yield _concluding(path, relation("listens2", phase)(*ones, *others))
            premises += (self._sent(path, (*ones, taken[0]), (*others, taken[1])),)
            if self.setting.precise or node.precise:
                premises += (RECEIVED(left.instance(occurrence_symbol(node), ()), bundled(taken)),)
            left, right = (each._replace(inputs=each.inputs + taken) for each in (left, right))
            yield from self._matched(_Path(left, right, given, premises), *taken)
        elif isinstance(node, pi.Output | pi.Insert | pi.Phase):
            yield from [_concluding(path, self._sent(path, ones, others))] if ones else []
            left, right = (
                each.onward(each.scope)._replace(phase=getattr(node, "number", phase)) for each in (left, right)
            )
            yield _Path(left, right, given, premises)
        else:
            raise Undecided(f"the kernel has no case for line {node.position.line} in two worlds")

    def _is_open(self, one: Term, other: Term, given: Given) -> bool:
        one, other = (self.equations.theory.normal(resolved(each, given.bindings)) for each in (one, other))
        return one is other and is_open(one, given, self.equations) and not self.passive

    def _sent(self, path: _Path, ones: tuple[Term, ...], others: tuple[Term, ...]) -> App:
        """The fact for a row of each side, or for a channel and a message of each."""
        if len(ones) == 1:
            return relation("table2", path.left.phase)(*ones, *others)
        if self._is_open(ones[0], others[0], path.given):
            return relation("attacker2", path.left.phase)(ones[1], others[1])
        return relation("mess2", path.left.phase)(ones[0], others[0], ones[1], others[1])

    def _accepted(self, side: int, thread: Thread, term: Term, given: Given) -> Iterator[tuple[Given, Scope | None]]:
        node, world = thread.node, self.worlds[side]
        assert isinstance(node, pi.Input | pi.Get | pi.Let)
        for case, scope in world.matches(node.pattern, term, thread.scope, given):
            tests = (
                world.tests(node.condition, scope, case)
                if scope is not None and isinstance(node, pi.Get)
                else [(case, True)]
            )
            yield from ((each, scope if truth else None) for each, truth in tests)

    def _matched(self, path: _Path, one: Term, other: Term) -> Iterator[Rule | _Path]:
        """Each side matches its own value. After a diff pattern, each also sees what the other has bound."""
        is_joint = any(diff_patterns(getattr(each.node, "pattern", ())) for each in path[:2])
        for before, left in self._accepted(0, path.left, one, path.given):
            for given, right in self._accepted(1, path.right, other, before):
                if (left is None) != (right is None) and (is_joint or not isinstance(path.left.node, pi.Input)):
                    yield _concluding(path._replace(given=given), BAD)
                elif left is not None or right is not None or isinstance(path.left.node, pi.Let):
                    scopes = (
                        ({**right, **left}, {**left, **right})
                        if is_joint and left is not None and right is not None
                        else (left, right)
                    )
                    yield _Path(path.left.onward(scopes[0]), path.right.onward(scopes[1]), given, path.premises)

    def _partners(self, place: object, count: int) -> list[int]:
        partners = self.setting.partners.get(place, list(range(count)))
        if sorted(partners) != list(range(count)):
            raise Rejected("the threads of the two worlds are not paired one to one")
        return partners

    def _opened(self, number: int, arrivals: list[_Path]) -> Iterator[_Path]:
        """A barrier opens on both sides at once, and the threads may then be paired anew."""
        waiting: dict[tuple[str, ...], list[_Path]] = {}
        for path in arrivals:
            waiting.setdefault(tuple(each.node.tag for each in path[:2] if isinstance(each.node, pi.Sync)), []).append(
                path
            )
        if any(len({tags[side] for tags in waiting}) < len(waiting) for side in (0, 1)):
            raise Rejected("a barrier might open on one side only")
        threads = list(waiting.values())
        for own, other in enumerate(self._partners(number, len(threads)) if len(threads) == self.tags[number] else ()):
            kept = list(range(len(threads))) if number in self.setting.joined else [*dict.fromkeys((own, other))]
            for chosen in product(*(threads[at] for at in kept)):
                inputs = tuple(dict.fromkeys(term for path in chosen for term in path.left.inputs))
                left, right = (
                    each.onward(each.scope)._replace(inputs=inputs)
                    for each in (chosen[kept.index(own)].left, chosen[kept.index(other)].right)
                )
                premises = tuple(dict.fromkeys(fact for path in chosen for fact in path.premises))
                assumed = tuple(dict.fromkeys(fact for path in chosen for fact in path.given.assumed))
                pairs = [pair for path in chosen[1:] for pair in path.given.bindings.items()]
                for given in self.equations.loose.solve(pairs, Given(chosen[0].given.bindings, assumed)):
                    yield _Path(left, right, given, premises)


def _concluding(path: _Path, conclusion: App) -> Rule:
    node = path.right.node if isinstance(path.left.node, pi.Nil) else path.left.node
    return Rule(path.premises, conclusion, path.given, node.position.line)
