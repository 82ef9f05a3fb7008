"""Processes, with macros expanded and every identifier resolved.

Expressions are pure: they give a message or fail. Whatever has an effect (`new`, `event`, `insert`, `get`) is a
process. Nodes are compared by identity. The two branches of a test may share a continuation, but no node occurs twice
on one path from the root, nor in two parallel branches.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from elench.engine.source import Position
from elench.engine.terms.term import Symbol, Var


@dataclass(eq=False, slots=True)
class Apply:
    """A constructor, destructor, name, predicate or built-in, on arguments that are all evaluated first."""

    head: Symbol
    args: tuple[Expression, ...] = ()


@dataclass(eq=False, slots=True)
class Conditional:
    """`if` in a term, which fails if the condition does. It also encodes `&&`, `||` and `not`."""

    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(eq=False, slots=True)
class LetIn:
    """`let` in a term, which is `otherwise` when the value fails or does not match. It also encodes a `letfun` call."""

    pattern: Pattern
    value: Expression
    then: Expression
    otherwise: Expression


Expression: TypeAlias = Var | Apply | Conditional | LetIn


@dataclass(eq=False, slots=True)
class Equals:
    """The pattern `=M`. M sees no variable that the same pattern binds."""

    value: Expression


@dataclass(eq=False, slots=True)
class Destructure:
    """A tuple or data constructor over patterns. The head is `CHOICE` in a diff pattern."""

    head: Symbol
    fields: tuple[Pattern, ...]


# A variable binds what it meets. A `may_fail` one also binds a failure.
Pattern: TypeAlias = Var | Equals | Destructure


@dataclass(eq=False, slots=True)
class Nil:
    position: Position


@dataclass(eq=False, slots=True)
class Parallel:
    position: Position
    branches: tuple[Process, ...]


@dataclass(eq=False, slots=True)
class Replicate:
    """`!P`. Each copy binds `session` to an identifier of its own."""

    position: Position
    session: Var
    then: Process


@dataclass(eq=False, slots=True)
class Role:
    """Marks where the body of the process macro `name` begins. Its parameters are bound by `Let`s inside."""

    position: Position
    name: str
    then: Process


@dataclass(eq=False, slots=True)
class New:
    """`new n`. Its `symbol` has a tag that is unique in the model. `arguments` is the list in `new n[x, y]`."""

    position: Position
    variable: Var
    symbol: Symbol
    arguments: tuple[Var, ...] | None
    then: Process


@dataclass(eq=False, slots=True)
class Input:
    position: Position
    channel: Expression
    pattern: Pattern
    precise: bool
    then: Process


@dataclass(eq=False, slots=True)
class Output:
    position: Position
    channel: Expression
    message: Expression
    then: Process


@dataclass(eq=False, slots=True)
class Let:
    position: Position
    pattern: Pattern
    value: Expression
    then: Process
    otherwise: Process


@dataclass(eq=False, slots=True)
class If:
    """A test, which takes neither branch when the condition fails."""

    position: Position
    condition: Expression
    then: Process
    otherwise: Process


@dataclass(eq=False, slots=True)
class SuchThat:
    """`let x, y suchthat p(...)`."""

    position: Position
    variables: tuple[Var, ...]
    fact: Apply
    precise: bool
    then: Process
    otherwise: Process


@dataclass(eq=False, slots=True)
class Event:
    position: Position
    event: Apply
    then: Process


@dataclass(eq=False, slots=True)
class Insert:
    position: Position
    entry: Apply
    then: Process


@dataclass(eq=False, slots=True)
class Get:
    """A lookup in the table that is the pattern's head. `condition` is `true` when no `suchthat` is written."""

    position: Position
    pattern: Destructure
    condition: Expression
    precise: bool
    then: Process
    otherwise: Process


@dataclass(eq=False, slots=True)
class Phase:
    position: Position
    number: int
    then: Process


@dataclass(eq=False, slots=True)
class Sync:
    """A barrier. It opens once, for each of its tags, some process waits at its `number` with that tag."""

    position: Position
    number: int
    tag: str
    then: Process


Process: TypeAlias = (
    Nil | Parallel | Replicate | Role | New | Input | Output | Let | If | SuchThat | Event | Insert | Get | Phase | Sync
)
Compound: TypeAlias = Process | Apply | Conditional | LetIn | Equals | Destructure  # whatever has parts


def continuations(process: Process) -> tuple[Process, ...]:
    if isinstance(process, Nil):
        return ()
    if isinstance(process, Parallel):
        return process.branches
    if isinstance(process, Let | If | SuchThat | Get):
        return process.then, process.otherwise
    return (process.then,)


def continued(process: Process, following: tuple[Process, ...]) -> Process:
    """The node with other continuations, or the node itself if they are its own."""
    if following == continuations(process):
        return process
    links: dict[str, Any] = dict(zip(("then", "otherwise"), following, strict=False))
    return replace(process, **({"branches": following} if isinstance(process, Parallel) else links))


def operands(process: Process) -> tuple[Expression, ...]:
    """What a process evaluates before it acts: a channel and a message, an event, or a row. If one fails, it stops."""
    if isinstance(process, Input):
        return (process.channel,)
    if isinstance(process, Output):
        return process.channel, process.message
    return (process.event,) if isinstance(process, Event) else (process.entry,) if isinstance(process, Insert) else ()


def nodes(root: Process) -> Iterator[Process]:
    """Each node once, in source order."""
    seen: set[Process] = set()
    stack = [root]
    while stack:
        process = stack.pop()
        if process not in seen:
            seen.add(process)
            yield process
            stack.extend(reversed(continuations(process)))


def bound_by(pattern: Pattern) -> list[Var]:
    if isinstance(pattern, Destructure):
        return [variable for field in pattern.fields for variable in bound_by(field)]
    return [pattern] if isinstance(pattern, Var) else []


def bindings_of(part: object) -> list[Var]:
    """The variables to which a process or an expression itself gives messages."""
    if isinstance(part, Input | Let | LetIn | Get):
        return bound_by(part.pattern)
    return [part.variable] if isinstance(part, New) else [*part.variables] if isinstance(part, SuchThat) else []
