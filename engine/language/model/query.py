"""Queries, lemmas, axioms and restrictions.

Every trace property is a correspondence: whenever the premises hold, so does the conclusion. The variables of the
premises are universal and the others existential. Secrecy and reachability conclude `NEVER`. `secret x` and `new n`
become hidden events, raised just after x is bound or n is created, so that no engine needs a case for them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from elench.engine.language.model.process import Process
from elench.engine.source import Position
from elench.engine.terms.term import App, Term, Var


@dataclass(eq=False, slots=True)
class Fact:
    """Something that holds at a point of a run.

    The arguments are `(M,)` for attacker, `(channel, M)` for mess, and for the other three the application of the
    event, table or predicate. `phase` is resolved: it is the last phase where the source gives none. `at` is the
    variable after `@`. A kind that ends in 2 is about two worlds, and has each argument twice.
    """

    kind: Literal["attacker", "mess", "event", "table", "predicate", "attacker2", "mess2", "table2"]
    args: tuple[Term, ...]
    phase: int = 0
    injective: bool = False
    at: Var | None = None


@dataclass(eq=False, slots=True)
class Comparison:
    """Between messages, naturals or times. `>` and `>=` are turned round; `is_nat` and its negation repeat the term."""

    operator: Literal["=", "<>", "<", "<=", "is_nat", "not_nat", "subterm"]
    left: Term
    right: Term


@dataclass(eq=False, slots=True)
class AllOf:
    parts: tuple[Formula, ...]


@dataclass(eq=False, slots=True)
class AnyOf:
    parts: tuple[Formula, ...]


@dataclass(eq=False, slots=True)
class Nested:
    """A nested correspondence: the fact holds, and by then so does the conclusion."""

    fact: Fact
    conclusion: Formula


Formula: TypeAlias = Fact | Comparison | AllOf | AnyOf | Nested
NEVER = AnyOf(())
ALWAYS = AllOf(())


@dataclass(eq=False, slots=True)
class Correspondence:
    """With `public` variables, it speaks of the process that shows the attacker their values."""

    premises: tuple[Fact, ...]
    conditions: tuple[Comparison, ...]  # the comparisons among the premises
    conclusion: Formula
    public: frozenset[Var] = frozenset()


@dataclass(eq=False, slots=True)
class Equivalence:
    """The two sides of a biprocess when `other` is None, else the main process and `other`.

    `worlds` may say where each is, in words that complete "this holds ...". `process` stands in for the main one.
    With `addressed`, the attacker knows which thread it is talking to, as if each had a channel of its own.
    """

    other: Process | None = None
    worlds: tuple[str, str] | None = None
    process: Process | None = None
    addressed: bool = False


@dataclass(eq=False, slots=True)
class StrongSecrecy:
    """`noninterf`: each free name with the values listed after `among`, if any."""

    secrets: tuple[tuple[App, tuple[Term, ...] | None], ...]


@dataclass(eq=False, slots=True)
class WeakSecrecy:
    """`weaksecret`: the names that the attacker guesses together."""

    secrets: tuple[App, ...]


@dataclass(eq=False, slots=True)
class RealOrRandom:
    """`secret x [real_or_random]`: each binding of x, and of the public variables."""

    variables: tuple[Var, ...]
    public: tuple[Var, ...] = ()


@dataclass(eq=False, slots=True)
class Unsupported:
    """A legal statement that no engine can analyse yet, with the name of the feature in the way."""

    feature: str
    public: frozenset[Var] = field(default=frozenset(), kw_only=True)


@dataclass(eq=False, slots=True)
class Paired(Unsupported):
    """A lemma about a biprocess. Only a proof of its equivalence takes it up, as a `claim` about two worlds."""

    claim: Correspondence


Claim: TypeAlias = Correspondence | Equivalence | StrongSecrecy | WeakSecrecy | RealOrRandom | Unsupported
QueryKind: TypeAlias = Literal[
    "secrecy",
    "reachability",
    "correspondence",
    "equivalence",
    "strong-secrecy",
    "weak-secrecy",
    "real-or-random",
    "frame-opacity",
    "well-authentication",
    "unlinkability",
    "anonymity",
    "lemma",
    "axiom",
    "restriction",
]


@dataclass(eq=False, slots=True)
class Query:
    """One statement. `group` numbers the declaration it stands in; `options` has `induction` if a setting asks so.

    A query that the user did not write has a `breach`, which says in words what a run that violates it shows.
    """

    text: str
    kind: QueryKind
    claim: Claim
    position: Position
    group: int = 0
    options: frozenset[str] = frozenset()
    breach: str = ""


def is_joint_guess(claim: Claim) -> bool:
    """Whether it is `weaksecret` of several names, which ProVerif does not read."""
    return isinstance(claim, WeakSecrecy) and len(claim.secrets) > 1


def public_of(claim: Claim) -> frozenset[Var]:
    return claim.public if isinstance(claim, Correspondence | Unsupported) else frozenset()


def leaves(formula: Formula) -> Iterator[Fact | Comparison]:
    if isinstance(formula, Fact | Comparison):
        yield formula
    elif isinstance(formula, Nested):
        yield formula.fact
        yield from leaves(formula.conclusion)
    else:
        for part in formula.parts:
            yield from leaves(part)


def terms_of(parts: Iterable[Fact | Comparison]) -> list[Term]:
    return [term for each in parts for term in (each.args if isinstance(each, Fact) else (each.left, each.right))]


def has_injective(formula: Formula) -> bool:
    return any(isinstance(each, Fact) and each.injective for each in leaves(formula))
