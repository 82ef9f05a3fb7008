"""Choose the changes of variables with which a comparison under a sum is easiest. The kernel checks them.

Each name is made as late as it can be, so that it depends on every input before its use. A name that *pads* a sum that
is sent takes in the other summands, and the sum becomes that name. A name that stands alone against a sum with a
received summand gets that summand too, so that the attacker can take it out of both worlds at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import NamedTuple, TypeAlias

from elench.engine.fields import Json
from elench.engine.kernel.proofs.masking import compared, is_shared, is_total, masked, may_pass
from elench.engine.language.model import process as pi
from elench.engine.language.model.sides import diff_patterns, parts_of
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.term import CHOICE, Symbol, Term, Var

MOST_NAMES = 200

Definitions: TypeAlias = Mapping[Var, pi.Expression]
Summands: TypeAlias = list[tuple[int, pi.Expression]]  # each with its coefficient


class Masks(NamedTuple):
    """The changes as the kernel reads them, a sentence for each pad, and the names that have got other values."""

    changes: list[Json]
    sentences: list[str]
    shifted: set[Symbol]


class _Field(NamedTuple):
    """A part of a message that the attacker can take out, with its summands on each side.

    `later` has the variables that were bound since the name in question was made.
    """

    sides: tuple[Summands, Summands]
    later: frozenset[Var]


def masks_for(problem: Problem, query: int, sum: Sum) -> Masks:
    found = Masks([], [], set())
    for number, process in enumerate(compared(problem, problem.model.queries[query].claim)):
        for is_padding in (True, False):
            # A change moves only the parts after its name, so the last name goes first.
            places = [at for at, part in enumerate(parts_of(process)) if isinstance(part, pi.New)]
            for place in reversed(places[:MOST_NAMES]):
                chooser = _Chooser(problem, sum, process, place)
                sides = (chooser.padding if is_padding else chooser.matching)(found.sentences)
                if chooser.delay or any(sides):
                    numbered = [[[sign, chooser.parts.index(part)] for sign, part in side] for side in sides]
                    found.changes.append({"process": number, "name": place, "delay": chooser.delay, "sides": numbered})
                    found.shifted.update([chooser.new.symbol] * any(sides))
                    process = masked(problem, process, found.changes[-1])
    return found._replace(sentences=[*dict.fromkeys(reversed(found.sentences))])


class _Chooser:
    """The change for one name, which is made after `delay` more nodes."""

    def __init__(self, problem: Problem, sum: Sum, root: pi.Process, place: int) -> None:
        self.theory, self.sum, self.root, self.parts = problem.theory, sum, root, [*parts_of(root)]
        self.new: pi.New = self.parts[place]
        self.name, self.start, self.delay = self.new.variable, self.new.then, 0
        self.is_joint = bool(diff_patterns(root))
        while may_pass(self.name, self.start, self.is_joint):
            self.start, self.delay = pi.continuations(self.start)[0], self.delay + 1
        self.delay *= self.name in parts_of(self.start)
        lets = [each for each in self.parts if isinstance(each, pi.Let) and isinstance(each.pattern, Var)]
        binders = [variable for each in self.parts for variable in pi.bindings_of(each)]
        self.definitions = {
            each.pattern: each.value
            for each in lets
            if isinstance(each.pattern, Var) and binders.count(each.pattern) == 1 and self._is_total(each.value)
        }

    def padding(self, sentences: list[str]) -> list[Summands]:
        """On each side, what turns the first sum that shows the name into the name alone."""
        sides: list[Summands] = [[], []]
        shown = []
        for side in (0, 1):
            for field in self._fields(self.start, frozenset()):
                summands = field.sides[side]
                if times := self._times(summands):
                    others = [(-times * its, part) for its, part in summands if part is not self.name]
                    sides[side] = self._usable(others, field)
                    shown += [self._text(summands, side)] if others and len(sides[side]) >= len(others) else []
                    break
        if self.is_joint:
            sides, shown = [sides[0]] * 2, shown[:1] * bool(sides[0])
        if shown := [*dict.fromkeys(shown)]:
            sums, is_one = " and ".join(shown), len(shown) == 1
            if self._uses() == 1:
                sentences.append(f"{self.name} is fresh and used once, so {sums} look{'s' * is_one} random.")
            else:
                sentences.append(f"{self.name} is fresh, so {sums} can {'each ' * (not is_one)}take its place.")
        return sides

    def matching(self, sentences: list[str]) -> list[Summands]:
        """Where the name is alone on one side, the received summands of the other."""
        names = {each.variable for each in self.parts if isinstance(each, pi.New)}
        twins = {each.fields[0]: each.fields[1] for each in diff_patterns(self.root)}
        for field in self._fields(self.start, frozenset()):
            for side in (0, 1):
                if field.sides[side] == [(1, self.name)] and len(other := field.sides[1 - side]) > 1:
                    received = [(its, part) for its, part in other if isinstance(part, Var) and part not in names]
                    if received:
                        taken, whole = " and ".join(str(part) for _, part in received), self._text(other, 1 - side)
                        sentences.append(f"{taken} can be taken out of {whole}, and out of a random value alike.")
                    if self.is_joint:
                        shared = [(its, twin) for its, part in received if isinstance(twin := twins.get(part), Var)]
                        return [self._usable([*shared], field)] * 2
                    return [self._usable([*received], field) if at == side else [] for at in (0, 1)]
            if any(map(self._times, field.sides)):
                break
        return [[], []]

    def _times(self, summands: Summands) -> int:
        """The name's coefficient, if it is 1 or -1."""
        return next((times for times, part in summands if part is self.name and abs(times) == 1), 0)

    def _usable(self, summands: Summands, field: _Field) -> Summands:
        """Those that the kernel lets the name take in, each as often as its coefficient says."""
        found: Summands = []
        for times, part in summands:
            types = {self.name.type, part.type if isinstance(part, Var) else getattr(part, "head", part).type}  # type: ignore[union-attr]
            is_usable = self._is_total(part) and field.later.union([self.name]).isdisjoint(parts_of(part))
            is_usable &= not self.theory.typed or types == {self.sum.operator.type}
            if is_usable and (not self.is_joint or is_shared((part,), self.root)):
                found += [(1 if times > 0 else -1, part)] * abs(times)
        return found

    def _uses(self) -> int:
        """How often the name occurs in what the process evaluates, once its definitions are unfolded."""

        @cache
        def within(part: object) -> int:
            if isinstance(part, Var):
                return within(self.definitions[part]) if part in self.definitions else int(part is self.name)
            if type(part) is tuple:
                return sum(map(within, part))
            if not isinstance(part, pi.Compound):
                return 0
            is_definition = isinstance(part, pi.Let) and part.pattern in self.definitions
            return within(part.then if is_definition else tuple(getattr(part, each.name) for each in fields(part)))  # type: ignore[union-attr]

        return within(self.start)

    @staticmethod
    def _is_total(expression: pi.Expression) -> bool:
        return all(map(is_total, parts_of(expression)))

    def _fields(self, start: pi.Process, later: frozenset[Var]) -> Iterator[_Field]:
        """The fields of the outputs from here on, short of a replication."""
        pending, seen = [(start, later)], {start}
        while pending:
            node, later = pending.pop()
            if isinstance(node, pi.Output):
                for pair in self._taken_apart(node.message, node.message):
                    yield _Field((self._summands(pair[0], 0), self._summands(pair[1], 1)), later)
            following = [] if isinstance(node, pi.Replicate) else [*dict.fromkeys(pi.continuations(node))]
            pending += [(each, later.union(pi.bindings_of(node))) for each in reversed(following) if each not in seen]
            seen.update(following)

    def _unfolded(self, expression: pi.Expression, side: int) -> pi.Expression:
        while True:
            if isinstance(expression, Var) and expression in self.definitions:
                expression = self.definitions[expression]
            elif isinstance(expression, pi.Apply) and expression.head is CHOICE:
                expression = expression.args[side]
            else:
                return expression

    def _taken_apart(self, one: pi.Expression, other: pi.Expression) -> Iterator[tuple[pi.Expression, pi.Expression]]:
        one, other = self._unfolded(one, 0), self._unfolded(other, 1)
        if isinstance(one, pi.Apply) and isinstance(other, pi.Apply) and one.head is other.head and one.head.data:
            yield from (pair for args in zip(one.args, other.args, strict=True) for pair in self._taken_apart(*args))
        else:
            yield one, other

    def _summands(self, expression: pi.Expression, side: int) -> Summands:
        """The summands that do not cancel."""
        found: dict[object, tuple[int, pi.Expression]] = {}
        pending = [(1, expression)]
        while pending and len(pending) < MOST_NAMES:
            times, part = pending.pop()
            part = self._unfolded(part, side)
            if isinstance(part, pi.Apply) and part.head in (self.sum.operator, self.sum.inverse):
                pending += [(times if part.head is self.sum.operator else -times, arg) for arg in reversed(part.args)]
            elif (key := self._term(part, side) or part) is not self.sum.zero:
                found[key] = found.get(key, (0, part))[0] + times, part
        counted = [(times % 2 if self.sum.kind == "xor" else times, part) for times, part in found.values()]
        return [each for each in counted if each[0]]

    def _term(self, expression: pi.Expression, side: int) -> Term | None:
        """An expression on one side, as a term, if it has only applications."""
        if isinstance(expression, pi.Apply) and expression.head is CHOICE:
            return self._term(expression.args[side], side)
        if isinstance(expression, pi.Apply):
            args = [term for arg in expression.args if (term := self._term(arg, side))]
            return expression.head(*args) if len(args) == len(expression.args) else None
        return expression if isinstance(expression, Var) else None

    def _text(self, summands: Summands, side: int) -> str:
        terms: list[Term] = []
        for times, part in summands:
            term = self._term(part, side) or Var("...")
            terms += [self.sum.inverse(term) if times < 0 and self.sum.inverse else term] * abs(times)
        return show(self.sum.operator(*terms))
