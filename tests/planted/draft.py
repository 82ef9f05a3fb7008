"""A model and its planted run, as data that can be printed, confirmed and shrunk."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

BITS = "bitstring"
UNHEARD = 1


class Expr(NamedTuple):
    """A term, pattern, recipe or formula.

    The head is an identifier, a number, an operator, or empty for a tuple. In a pattern, `?x` binds x, `==` compares.
    In a recipe, `#7` is what the attacker heard at move 7, `~1` a name of its own, and `.0 2 box` a projection.
    """

    head: str
    args: tuple = ()
    type: str = BITS

    def parts(self):
        yield self
        for arg in self.args:
            yield from arg.parts()

    def heads(self):
        return {part.head for part in self.parts()}

    def mapped(self, change):
        """`change` sees each part, innermost first."""
        return change(self._replace(args=tuple([arg.mapped(change) for arg in self.args])))

    def variations(self, alternatives):
        """Each copy in which one part has given way to one of its alternatives."""
        yield from alternatives(self)
        for at, arg in enumerate(self.args):
            for other in arg.variations(alternatives):
                yield self._replace(args=(*self.args[:at], other, *self.args[at + 1 :]))


A, B, PRIZE, PUBLIC = Expr("a"), Expr("b"), Expr("s"), Expr("c", type="channel")


def binder(variable):
    return variable._replace(head=f"?{variable.head}")


def bound_by(pattern):
    return [part._replace(head=part.head[1:]) for part in pattern.parts() if part.head[:1] == "?"] if pattern else []


@dataclass
class Step:
    """One line of a process, which is a list of steps.

    A test goes on with the rest of the list, in its else branch if `otherwise`, and `side` is its other branch. A
    `fork` runs `side` in parallel with the rest, a `!` replicates the rest, and a `call` makes it a macro. `note` is an
    option or a tag, and `style` another way to spell the same step.
    """

    kind: str
    terms: tuple = ()
    pattern: Expr | None = None
    side: list = field(default_factory=list)
    otherwise: bool = False
    number: int = 0
    note: str = ""
    style: str = ""
    id: int = 0

    def expressions(self):
        return (*self.terms, self.pattern) if self.pattern else self.terms

    def heads(self):
        return {head for each in self.expressions() for head in each.heads()}


def steps_of(process):
    for step in process:
        yield step
        yield from steps_of(step.side)


def mapped(process, change):
    """A copy in which `change` has seen each part of each term and pattern."""
    return [
        replace(
            step,
            terms=tuple(each.mapped(change) for each in step.terms),
            pattern=step.pattern and step.pattern.mapped(change),
            side=mapped(step.side, change),
        )
        for step in process
    ]


def edits(process, alternatives):
    """Each copy in which a step and its rest have given way to one of `alternatives(step, rest)`."""
    for at, step in enumerate(process):
        for tail in alternatives(step, process[at + 1 :]):
            yield [*process[:at], *tail]
        for side in edits(step.side, alternatives):
            yield [*process[:at], replace(step, side=side), *process[at + 1 :]]


def rewordings(step, alternatives):
    """Each copy of the step with one part of a term or of its pattern changed."""
    for at, term in enumerate(step.terms):
        for other in term.variations(alternatives):
            yield replace(step, terms=(*step.terms[:at], other, *step.terms[at + 1 :]))
    for other in step.pattern.variations(alternatives) if step.pattern else ():
        yield replace(step, pattern=other)


class Place(NamedTuple):
    """A step in one session. `copies` pairs the id of each `!` above it with the number of the copy."""

    step: int
    copies: tuple = ()


class Move(NamedTuple):
    """An action of the kernel, or a `silent` step. It names steps and other moves, so it outlives edits of the model.

    `number` is that of a phase, or for a `get` the id of the move that inserted the row. A `pass` has
    `UNHEARD` if it is meant to escape the attacker on a public channel.
    """

    id: int
    kind: str
    places: tuple = ()
    recipes: tuple = ()
    number: int = 0


class Statement(NamedTuple):
    """A declaration that speaks of runs: a query, lemma, restriction or hint."""

    keyword: str
    formulas: tuple
    options: str = ""


class Privacy(NamedTuple):
    """The leak of a two-party protocol, and the options with which its conditions are encoded."""

    leak: str
    flags: tuple
    failing_if: str | None

    def __str__(self):
        options = [*self.flags, *[f"failing-if {self.failing_if}"] * bool(self.failing_if)]
        return f"(* leak: {self.leak}; elench privacy{''.join(f' --{each}' for each in options)} *)"


class Draft(NamedTuple):
    """`axioms` pairs keys of `axioms.truths` with a keyword and options, so that they stay true under edits.

    For two worlds, `side` says whether the run is printed as the first or the second, `other` is the other process of
    an `equivalence`, and `values` has a strong secret's value in the world of the run and in the other.
    `weakened` is a key of `library.WEAKENED`. The outputs whose ids are `disclosed` are left to `public_vars`.
    """

    process: list
    moves: tuple
    statements: tuple = ()
    axioms: tuple = ()
    settings: tuple = ()
    implicit: tuple = ()
    other: list | None = None
    side: int = 0
    values: tuple = ()
    privacy: Privacy | None = None
    weakened: str = ""
    disclosed: tuple = ()
