"""Idealisations: for each output, a term that depends on nothing but the role's inputs and its session.

Any such term will do for the theorem. The heuristics only guess one that the attacker cannot tell from the real output.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from elench.engine.analyses.privacy.extraction import is_total, type_of
from elench.engine.analyses.privacy.protocol import Check, Protocol, Receive, Role, Send, variables_in
from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.sides import parts_of
from elench.engine.source import InputError
from elench.engine.terms.term import BOOL, FALSE, NAT, SUCCESSOR, ZERO, App, Kind, Symbol, Var, subterms

HEURISTICS = ("default", "semantic", "syntaxic", "unfolded")
HOLE = "hole"  # the input format's word for a fresh name in a given idealisation


class Idealisation(NamedTuple):
    """A message of the ideal world for each output, with `holes` for fresh names. `name` is a heuristic's, or
    "given"."""

    name: str
    messages: dict[Send, pi.Expression]
    holes: frozenset[Var]


def idealise(model: Model, protocol: Protocol, heuristic: str, use_given: bool) -> Idealisation:
    messages: dict[Send, pi.Expression] = {}
    holes: set[Var] = set()
    for role in protocol.roles:
        guesser = _Guesser(model, role, heuristic)
        for send in role.sends:
            messages[send] = guesser.filled(send.ideal) if send.ideal and use_given else guesser.guess(send.message)
        holes.update(guesser.holes.values())
    is_given = use_given and any(send.ideal for send in messages)
    is_guessed = any(
        not (is_given and send.ideal) and variables_in(ideal) != variables_in(send.message)
        for send, ideal in messages.items()
    )
    name = "given" if is_given and not is_guessed else f"given and {heuristic}" if is_given else heuristic
    return Idealisation(name, messages, frozenset(holes))


def equational_symbols(model: Model) -> set[Symbol]:
    parts = subterms(side for each in model.equations for side in (each.left, each.right))
    heads = {part.head for part in parts if isinstance(part, App)}
    heads.update((*model.operators.of_elements, *model.operators.of_exponents) if model.operators else ())
    return {head for head in heads if head.arity and not head.data}


def shape_of(expression: Any) -> object:
    """Equal for expressions that are written alike."""
    if isinstance(expression, pi.Apply):
        return expression.head, *map(shape_of, expression.args)
    return expression


class _Guesser:
    def __init__(self, model: Model, role: Role, heuristic: str) -> None:
        self.heuristic, self.equational = heuristic, equational_symbols(model)
        self.kept = {*role.names, *(step.variable for step in role.steps if isinstance(step, Receive))}
        self.holes: dict[object, Var] = {}
        self.numbers: dict[object, pi.Expression] = {}
        self.definitions = {
            step.pattern: step.value for step in role.steps if isinstance(step, Check) and is_total(step.value)
        }

    def guess(self, term: pi.Expression) -> pi.Expression:
        if isinstance(term, Var):
            if self.heuristic == "unfolded" and term in self.definitions:
                return self.guess(self.definitions[term])
            return term if term in self.kept else self._hole(term, term.name, term)
        if isinstance(term, pi.Apply) and term.head.kind in (Kind.CONSTRUCTOR, Kind.NAME):
            if (is_total(term) and not variables_in(term) and self.heuristic != "semantic") or not term.args:
                return term
            is_clear = self.heuristic == "syntaxic" or (
                self.heuristic != "semantic" and term.head not in self.equational
            )
            if is_clear or not term.head.name:
                return pi.Apply(term.head, tuple(map(self.guess, term.args)))
        return self._hole(shape_of(term), term.head.name if isinstance(term, pi.Apply) else "term", term)

    def filled(self, term: pi.Expression) -> pi.Expression:
        if not isinstance(term, pi.Apply):
            return term
        if term.head.name == HOLE and not term.args:
            return self._hole(object(), "", term)
        return pi.Apply(term.head, tuple(map(self.filled, term.args)))

    def _hole(self, key: object, stem: str, term: pi.Expression) -> pi.Expression:
        """What replaces a term in an ideal message: a session name, or a constant for a boolean or a natural."""
        if type_of(term) == BOOL:
            return pi.Apply(FALSE, ())
        if type_of(term) == NAT:
            last = next(reversed(self.numbers.values()), None)
            return self.numbers.setdefault(key, pi.Apply(SUCCESSOR, (last,)) if last else pi.Apply(ZERO, ()))
        if key not in self.holes:
            self.holes[key] = Var(f"{HOLE}_{stem if stem.isidentifier() else len(self.holes) + 1}", type_of(term))
        return self.holes[key]


def dependences(protocol: Protocol, ideal: Idealisation) -> Iterator[InputError]:
    """What makes the idealisation useless for the theorem."""
    everywhere = {each.variable for each in protocol.prelude if isinstance(each, pi.New)} | ideal.holes
    for role in protocol.roles:
        allowed = everywhere | role.names.keys() | {step.variable for step in role.steps if isinstance(step, Receive)}
        for send in role.sends:
            message = ideal.messages[send]
            inner = {v for part in parts_of(message) if isinstance(part, pi.LetIn) for v in pi.bound_by(part.pattern)}
            for variable in variables_in(message):
                if variable not in allowed | inner:
                    kind = "identity name" if variable in protocol.identity else "let-bound variable"
                    yield _nonconform(f"it has the {kind} {variable.name}", send)


def irregularities(model: Model, protocol: Protocol, ideal: Idealisation, syntaxic: bool) -> Iterator[InputError]:
    """The other rules of conformity. The theorem does not need them, since item (ii) is decided for itself."""
    equational = set() if syntaxic else equational_symbols(model)
    for send, message in ideal.messages.items():
        for part in parts_of(message):
            if isinstance(part, pi.Apply) and part.head in equational:
                yield _nonconform(f"it has {part.head.name}, which occurs in an equation", send)
    if syntaxic or not protocol.is_shared:
        return
    outputs = [
        (at, role, each) for role in protocol.roles for at, each in enumerate(role.exchanges) if type(each) is Send
    ]
    for _, role, send in sorted(outputs, key=lambda each: each[0])[:-1]:
        if not _shows(ideal.messages[send], role.names.keys() | ideal.holes, equational):
            yield _nonconform("it has no session name or hole outside every destructor and equation", send)


def _shows(term: pi.Expression, names: set[Var], equational: set[Symbol]) -> bool:
    if isinstance(term, pi.Apply) and term.head.kind is Kind.CONSTRUCTOR and term.head not in equational:
        return any(_shows(arg, names, equational) for arg in term.args)
    return term in names


def _nonconform(flaw: str, send: Send) -> InputError:
    hint = "an idealisation is built of constants, input variables, session names and `hole`"
    return InputError(f"the idealisation of this output does not conform: {flaw}", send.position, hint)
