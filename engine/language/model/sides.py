"""The two worlds that a query of indistinguishability compares, as processes.

Strong secrecy compares a process with itself under two choices of its secrets. Real-or-random secrecy offers the
attacker, at each binding of the variable, its value in one world and a fresh name in the other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import Claim, Equivalence, RealOrRandom, StrongSecrecy, WeakSecrecy
from elench.engine.terms.term import CHANNEL, CHOICE, App, Kind, Symbol, Term, Var

TEST_CHANNEL = Symbol("test", Kind.NAME, (), CHANNEL, hidden=True, tag="#test")
RANDOM = "#random"
TwoSided = Equivalence | StrongSecrecy | WeakSecrecy | RealOrRandom
Part = TypeVar("Part", pi.Process, pi.Expression)


class Secret(NamedTuple):
    """A strong secret. The processes have `variable` in the place of `name`."""

    name: App
    variable: Var
    among: tuple[Term, ...] | None


class Sides(NamedTuple):
    """The two processes that a claim compares. Each takes its own argument of every `choice`."""

    processes: tuple[pi.Process, pi.Process]
    secrets: tuple[Secret, ...] = ()


@cache
def random_symbol(number: int, type: str | None) -> Symbol:
    return Symbol("random", Kind.FRESH, (), type, private=True, hidden=True, tag=f"{RANDOM} {number}")


@cache
def sides_of(model: Model, claim: Claim) -> Sides:
    process = claim.process if isinstance(claim, Equivalence) and claim.process else model.process
    if isinstance(claim, StrongSecrecy):
        secrets = tuple(Secret(name, Var(name.head.name, name.type), among) for name, among in claim.secrets)
        stand_ins = {each.name.head: each.variable for each in secrets}
        process = rewritten(process, lambda part: stand_ins.get(part.head, part) if type(part) is pi.Apply else part)
        return Sides((process, process), secrets)
    if isinstance(claim, RealOrRandom):
        process = with_tests(process, claim)
    return Sides((process, claim.other if isinstance(claim, Equivalence) and claim.other else process))


def with_tests(process: pi.Process, claim: RealOrRandom) -> pi.Process:
    """The process that also sends each value of the public variables, and of the tested ones or a fresh name."""
    made: list[Symbol] = []

    def offered(part: Any) -> Any:
        for variable in pi.bindings_of(part) if isinstance(part, pi.Process) else ():
            at, channel = part.position, pi.Apply(TEST_CHANNEL)
            shown = part.then
            if variable in claim.variables:
                made.append(random_symbol(len(made) + 1, variable.type))
                random = Var("random", variable.type)
                output = pi.Output(at, channel, pi.Apply(CHOICE, (variable, random)), shown)
                shown = pi.New(at, random, made[-1], None, output)
            if variable in claim.public:
                shown = pi.Output(at, channel, variable, shown)
            if variable.may_fail and shown is not part.then:  # a failure would block the output, and all after it
                shown = pi.Let(at, Var("~any"), variable, shown, part.then)
            part = replace(part, then=shown)
        return part

    tested: pi.Process = rewritten(process, offered)
    return tested


def projected(process: Part, side: int, values: Mapping[Var, Term]) -> Part:
    """One side as a plain process. Its threads are those of the original."""
    plain: Part = _projected(process, side, tuple(values.items()))
    return plain


@lru_cache(maxsize=64)  # a search asks again for each run that it tries
def _projected(process: Any, side: int, given: tuple[tuple[Var, Term], ...]) -> Any:
    values = dict(given)

    def chosen(part: Any) -> Any:
        if isinstance(part, Var):
            return expression_of(values[part]) if part in values else part
        if isinstance(part, pi.Apply | pi.Destructure) and part.head is CHOICE:
            return (part.args if isinstance(part, pi.Apply) else part.fields)[side]
        return part

    return rewritten(process, chosen)


def expression_of(term: Term) -> pi.Expression:
    return term if isinstance(term, Var) else pi.Apply(term.head, tuple(map(expression_of, term.args)))


def rewritten(root: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has seen each variable, expression, pattern and process, innermost first."""
    done: dict[object, Any] = {}

    def visit(part: Any) -> Any:
        if type(part) is tuple:
            return tuple([visit(each) for each in part])
        if not isinstance(part, pi.Compound | Var):
            return part
        if part not in done:
            copy = part if isinstance(part, Var) else type(part)(*[visit(getattr(part, f.name)) for f in fields(part)])
            done[part] = change(copy)
        return done[part]

    return visit(root)


def parts_of(root: Any) -> Iterator[Any]:
    """Each variable, expression, pattern and process within the root, once."""
    pending, seen = [root], set()
    while pending:
        part = pending.pop()
        if type(part) is tuple:
            pending += reversed(part)
        elif isinstance(part, pi.Compound | Var) and part not in seen:
            seen.add(part)
            yield part
            pending += () if isinstance(part, Var) else [getattr(part, each.name) for each in reversed(fields(part))]


@lru_cache(maxsize=64)
def diff_patterns(root: Any) -> tuple[pi.Destructure, ...]:
    return tuple(part for part in parts_of(root) if isinstance(part, pi.Destructure) and part.head is CHOICE)


def reads_second(process: pi.Process, first: pi.Process) -> bool:
    """Whether the `first` side of the process uses a variable that a diff pattern binds on the second."""
    return not _bound_on(1, process).isdisjoint(parts_of(first))


def never_bound(process: pi.Process) -> list[Var]:
    """The variables that are used, but that a diff pattern within another binds on neither side."""
    written = [variable for pattern in diff_patterns(process) for variable in pi.bound_by(pattern)]
    parts = {part for side in ((0, 1) if written else ()) for part in parts_of(projected(process, side, {}))}
    bound = {variable for part in parts for variable in pi.bindings_of(part)}
    return [each for each in written if each in parts and each not in bound]


def tests_other_row(node: pi.Get) -> bool:
    """Whether one side's condition uses a variable that the pattern binds only on the other side."""
    read = [set(parts_of(projected(node.condition, side, {}))) for side in (0, 1)]
    return any(read[side] & _bound_on(1 - side, node.pattern) for side in (0, 1))


def _bound_on(side: int, root: Any) -> set[Var]:
    return {variable for pattern in diff_patterns(root) for variable in pi.bound_by(pattern.fields[side])}
