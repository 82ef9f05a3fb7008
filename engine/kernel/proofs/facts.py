"""The language of certificates: facts, constraints and clauses. The provers write theirs in it too.

A premise has a *mark*. In a clause about a query, bit 2i says that the premise held no later than the query's fact
number i, and bit 2i + 1 that it held strictly earlier. The next bits count the fuel that it has spent on elimination.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Final, NamedTuple, TypeAlias

from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Comparison
from elench.engine.terms.term import EQUAL, ZERO, App, Kind, Substitution, Symbol, Term, Undecided, Var, plus

Premises: TypeAlias = dict[App, int]
RELATIONS: Final[dict[Symbol, tuple[str, int]]] = {}  # each predicate that `relation` has made, with its phase
_ARITIES = {"attacker": 1, "mess": 2, "table": 1, "listens": 1, "raised": 2, "happened": 2, "received": 2, "bad": 1}
_ARITIES |= {f"{name}2": 2 * _ARITIES[name] for name in ("attacker", "mess", "table", "listens")}


@cache
def relation(name: str, phase: int) -> Symbol:
    """A predicate of the clauses, in one phase.

    attacker(M)      the attacker knows M
    mess(C, M)       M is sent on C
    table(Row)       the row is in its table
    listens(C)       something waits for a message on C
    raised(E, O)     the event is raised, at the occurrence O
    happened(E, O)   the same, as a premise that is never resolved
    received(O, M)   the input at the occurrence O took M. It is never resolved either

    Where two worlds are compared, each of the first four has a twin whose name ends in 2, with every argument twice:
    mess2(C, C', M, M'). `bad` never holds, so to conclude it is to deny the premises.
    """
    spelling = f"{name}_p{phase}" if phase else name
    symbol = Symbol(spelling, Kind.PREDICATE, (None,) * _ARITIES[name], hidden=True, tag="relation")
    RELATIONS[symbol] = name, phase
    return symbol


def _own(name: str, kind: Kind, arity: int = 0, type: str | None = None, tag: str = "") -> Symbol:
    return Symbol(name, kind, (None,) * arity, type, private=True, hidden=True, tag=tag)


RAISED, HAPPENED, RECEIVED = relation("raised", 0), relation("happened", 0), relation("received", 0)
# The values of a query's variables, its own facts, and the earlier events that it looks into. Marks count the last two.
GOAL = _own("goal", Kind.PREDICATE, 3)
SEEN = _own("seen", Kind.PREDICATE, 1)  # a fact that held, as a premise that is never resolved
DIFFER, NO_MORE = _own("differ", Kind.PREDICATE, 2), _own("at_most", Kind.PREDICATE, 2)
NO_NUMBER, SUBTERM = _own("not_nat", Kind.PREDICATE, 1), _own("subterm", Kind.PREDICATE, 2)
CONSTRAINTS = frozenset([EQUAL, DIFFER, NO_MORE, NO_NUMBER, SUBTERM])
SOMEWHERE = _own("somewhere", Kind.CONSTRUCTOR)()  # an occurrence that is not tracked
HELD, CLAIMED = _own("held", Kind.CONSTRUCTOR, 5), _own("claimed", Kind.CONSTRUCTOR, 4)  # see `cells.py`
SECRET = _own("secret", Kind.CONSTRUCTOR, 1)  # marks a strong secret's value
BAD = relation("bad", 0)(SOMEWHERE)
ANY, OCCURRENCE, MADE_UP, GUESS = "any", "occurrence", "made up", "guess"  # tags

MOST_FACTS = 60  # of a query, with the earlier events that it looks into
FUEL = 3
NO_LATER = int("01" * MOST_FACTS, 2)
ORDER = (1 << 2 * MOST_FACTS) - 1
SPENT = (1 << FUEL) - 1 << 2 * MOST_FACTS  # counted in unary, so that `|` takes the greater
UNBOUNDED = 1 << 2 * MOST_FACTS + FUEL  # the premise may weigh more than those that it came from


class Clause(NamedTuple):
    """Premises with their marks, a conclusion, and constraints. Its variables are numbered."""

    premises: Premises
    conclusion: App
    constraints: tuple[App, ...] = ()

    def terms(self) -> tuple[App, ...]:
        return self.conclusion, *self.premises, *self.constraints

    def adding(self, facts: Iterable[Term], mark: int = 0, constraints: Iterable[App] = ()) -> Clause:
        """The clause with more premises and constraints. A premise that it has already gains the mark."""
        premises = dict(self.premises)
        for fact in facts:
            add_premise(premises, as_fact(fact), mark)
        return Clause(premises, self.conclusion, (*self.constraints, *constraints))

    def mapped(self, change: Callable[[Term], Term]) -> Clause:
        premises: Premises = {}
        for fact, mark in self.premises.items():
            add_premise(premises, as_fact(change(fact)), mark)
        conclusion, *constraints = [as_fact(change(each)) for each in (self.conclusion, *self.constraints)]
        return Clause(premises, conclusion, tuple(dict.fromkeys(constraints)))


def add_premise(premises: Premises, fact: App, mark: int) -> None:
    """Add a premise. One that is there already gains the mark."""
    earlier = premises.setdefault(fact, mark)
    if earlier != mark:
        premises[fact] = earlier | mark


def require(condition: object, flaw: str) -> None:
    if not condition:
        raise Rejected(flaw)


def as_fact(term: Term) -> App:
    assert isinstance(term, App)
    return term


@cache
def bundle(arity: int) -> Symbol:
    """Holds terms together where no equation and no attacker can reach them."""
    return _own(f"bundle{arity}", Kind.CONSTRUCTOR, arity)


def bundled(terms: Sequence[Term]) -> App:
    return bundle(len(terms)).of(tuple(terms))


def arguments(term: Term) -> tuple[Term, ...]:
    return as_fact(term).args


@cache
def any_value(index: int, type: str | None) -> App:
    """Stands in a disequality for a universal variable."""
    return _own(f"_{index}", Kind.NAME, 0, type, ANY)()


@cache
def made_up(type: str | None) -> Symbol:
    """Applied to a variable, it stands for any name that the attacker creates."""
    return _own("own", Kind.CONSTRUCTOR, 1, type, MADE_UP)


@cache
def wrong_guesses(secrets: tuple[App, ...]) -> tuple[App, ...]:
    """A name of its own for each weak secret."""
    suffixes = [f"_{at + 1}" if at else "" for at in range(len(secrets))]
    return tuple(
        [_own(f"wrong_guess{suffixes[at]}", Kind.NAME, 0, each.type, GUESS)() for at, each in enumerate(secrets)]
    )


@cache
def occurrence_symbol(node: pi.Process) -> Symbol:
    """Applied like a fresh name, it stands for one execution of the node."""
    return _own(f"at_line_{node.position.line}", Kind.FRESH, tag=OCCURRENCE)


def constraint_of(comparison: Comparison) -> App:
    operator, left, right = comparison.operator, comparison.left, comparison.right
    if operator == "<>":
        return DIFFER(bundled([left]), bundled([right]))
    if operator in ("is_nat", "not_nat"):
        return NO_MORE(ZERO(), left) if operator == "is_nat" else NO_NUMBER(left)
    return {"=": EQUAL, "subterm": SUBTERM}.get(operator, NO_MORE)(plus(left, operator == "<"), right)


def no_later_than(fact: int) -> int:
    if fact >= MOST_FACTS:
        raise Undecided(f"the query speaks of more than {MOST_FACTS} facts")
    return 1 << 2 * fact


def earlier_than(fact: int) -> int:
    return 2 << 2 * fact


def strictly(mark: int) -> int:
    """The mark of the premises from which a premise with this mark was derived. They have all their fuel."""
    return mark & ~SPENT | (mark & NO_LATER) << 1


def one_more_spent(spent: int) -> int:
    return spent << 1 | ORDER + 1


@cache
def variable(number: int, type: str | None) -> Var:
    """A numbered variable, from 1. Its mask is a bit of its own; that of any other variable is 1."""
    return Var(f"x{number}", type, mask=1 << 2 * number - 1)


class Instantiation:
    """Applies the bindings to the end, and gives each unnumbered variable a number that nothing `beside` has."""

    def __init__(self, bindings: Substitution, beside: Iterable[Term] = ()) -> None:
        moved, taken = 1, 1
        for key, value in bindings.items():
            moved, taken = moved | key.mask, max(taken, key.mask, value.mask)
        for term in beside:
            taken = max(taken, term.mask)
        self._bindings, self._moved, self._last = bindings, moved, taken.bit_length() // 2
        self._done: dict[Term, Term] = {}

    def fact(self, fact: Term) -> App:
        return as_fact(self.term(fact))

    def term(self, term: Term) -> Term:
        if term.ground or not term.mask & self._moved:
            return term
        if (found := self._done.get(term)) is None:
            if isinstance(term, App):
                found = term.head.of(tuple([self.term(arg) for arg in term.args]))
            elif term in self._bindings:
                found = self.term(self._bindings[term])
            else:
                self._last += term.mask == 1
                found = variable(self._last, term.type) if term.mask == 1 else term
            self._done[term] = found
        return found


def match(pattern: Term, term: Term, values: dict[Term, Term]) -> bool:
    """Extend `values` so that the pattern is the term, syntactically. They also hold the applications matched."""
    if (known := values.get(pattern) if pattern.mask else pattern) is not None:
        return known is term
    if isinstance(pattern, App):
        if not isinstance(term, App) or pattern.head is not term.head or len(pattern.args) != len(term.args):
            return False
        for part, other in zip(pattern.args, term.args):  # noqa: B905
            if not match(part, other, values):
                return False
    elif pattern.type and pattern.type != term.type:
        return False
    values[pattern] = term
    return True
