"""A whole model, checked and resolved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from elench.engine.language.model.process import Process
from elench.engine.language.model.query import Comparison, Correspondence, Fact, Paired, Query
from elench.engine.source import Notice, Position, Source
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.term import App, Symbol, Var
from elench.engine.terms.theory import Equation


class PredicateClause(NamedTuple):
    """A clause that defines a predicate, from `clauses` (an equivalence gives both directions) or `elimtrue`."""

    premises: tuple[App, ...]
    conditions: tuple[Comparison, ...]
    conclusion: App
    position: Position


class SecrecyAssumption(NamedTuple):
    """A `not` declaration. In it, a `Kind.FRESH` symbol with no arguments is any name made by that `new`."""

    fact: Fact
    position: Position


class SelectionHint(NamedTuple):
    """`nounif`, `noselect` or `select`. A wildcard (`*x`) matches any term; another variable matches only a variable.

    `weight` is negative to discourage selection and positive to encourage it. Names are as in `SecrecyAssumption`.
    """

    fact: Fact
    wildcards: frozenset[Var]
    weight: int
    options: frozenset[str]
    induction_on: tuple[Var, ...]
    position: Position


@dataclass(eq=False, slots=True)
class Model:
    """A checked model. When types are ignored, which is the default, type converters have been erased everywhere."""

    sources: tuple[Source, ...]  # the libraries, then the model's own file
    symbols: tuple[Symbol, ...]  # as declared, then the tuples in use; (name, tag) is unique
    equations: tuple[Equation, ...]
    process: Process
    queries: tuple[Query, ...]  # all that gets a verdict, lemmas too, in source order
    axioms: tuple[Query, ...] = ()
    restrictions: tuple[Query, ...] = ()
    predicate_clauses: tuple[PredicateClause, ...] = ()
    blocking_predicates: frozenset[Symbol] = frozenset()
    secrecy_assumptions: tuple[SecrecyAssumption, ...] = ()
    selection_hints: tuple[SelectionHint, ...] = ()
    conversions: frozenset[tuple[str, str]] = frozenset()  # (from, to) for each type converter
    settings: tuple[tuple[str, str], ...] = ()
    typed: bool = False  # the attacker respects types
    passive: bool = False
    last_phase: int = 0
    notices: tuple[Notice, ...] = ()
    unsupported: tuple[str, ...] = ()  # features that stand in the way of every query
    declared_at: Mapping[Symbol, Position] = field(default_factory=dict)
    scoped: tuple[Query, ...] = ()  # the axioms and restrictions `for { public_vars ... }`
    public: frozenset[Var] = frozenset()  # the variables that the process discloses, unlike that of `undisclosed`
    undisclosed: Model | None = None
    operators: Operators | None = None  # of a prime group, where options declare one

    @property
    def asked_phases(self) -> set[int]:
        """The phases in which a query assumes a message. The attacker can send one even if the process lacks it."""
        claims = (each.claim.claim if isinstance(each.claim, Paired) else each.claim for each in self.queries)
        premises = (fact for each in claims if isinstance(each, Correspondence) for fact in each.premises)
        return {fact.phase for fact in premises if "mess" in fact.kind}

    @property
    def always_overhears(self) -> bool:
        """Whether no two processes can use a public channel without the attacker's hearing them."""
        return self.setting("privateCommOnPublicTerms", "true") in ("false", "no")

    def setting(self, name: str, default: str) -> str:
        return dict(self.settings).get(name, default)
