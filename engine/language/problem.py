"""A model together with the theory that its equations were read as: what every engine works on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from elench.engine.language.model.disclosure import model_for
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import Query
from elench.engine.language.sizes import check_sizes
from elench.engine.language.weak_xor import WeakXor, undoers, weak_xors, xor_laws
from elench.engine.source import InputError, Notice
from elench.engine.terms.recognise import recognise
from elench.engine.terms.recogniser import Reading
from elench.engine.terms.term import Kind
from elench.engine.terms.theory import Equation, Theory


class Problem(NamedTuple):
    """A model with its theory.

    `true_xor` names the functions that were given the laws of xor on top of what the model says: those `added`.

    `privacy` has the flags with which the model was derived from a two-party protocol, if it was, and `failing_if` the
    meaning that a failing `if` then got. With `definite`, the kernel refuses to evaluate a destructor that the
    equations give several results.
    """

    model: Model
    theory: Theory
    readings: tuple[Reading, ...]
    true_xor: tuple[str, ...]
    notices: tuple[Notice, ...]
    privacy: tuple[str, ...] | None = None
    added: tuple[Equation, ...] = ()
    failing_if: str | None = None
    definite: bool = False

    @property
    def has_unwritten_laws(self) -> bool:
        """Whether the theory is more than the model's equations say, or other than it: none gives a field's laws."""
        return bool(self.model.operators) or any(each.law == "field" for each in self.readings)

    def seen_by(self, query: Query) -> Problem:
        """The problem of which one of its queries speaks. That is another only with `public_vars`."""
        model = model_for(self.model, query)
        return self if model is self.model else self._replace(model=model)

    def parted(self, queries: Iterable[int]) -> list[tuple[Problem, tuple[int, ...]]]:
        """The queries with these numbers, by the problem of which they speak."""
        parts: dict[Model, list[int]] = {}
        for at in queries:
            parts.setdefault(model_for(self.model, self.model.queries[at]), []).append(at)
        return [(self.seen_by(self.model.queries[own[0]]), tuple(own)) for own in parts.values()]


def prepare(model: Model, true_xor: bool = True, xor: Sequence[str] = ()) -> Problem:
    """Read a model's equations. Each function in `xor` gets the real laws, and with `true_xor` each weakened xor."""
    theory, readings = recognise(model.equations, model.typed, model.operators)
    weak = weak_xors(model, theory)
    binary = [each for each in model.symbols if each.kind is Kind.CONSTRUCTOR and each.arity == 2 and not each.data]
    for name in xor:
        if theory.group and any(each.name == name and not each.hidden for each in theory.group.symbols):
            raise InputError(f"--xor {name}: that function is an operator of the prime group")
        if all(each.name != name for each in binary):
            raise InputError(f"--xor {name}: the model has no such function of two arguments, or it is [data]")
    names = [*xor, *(each.operator.name for each in weak if true_xor and each.operator in binary)]
    if true_xor:
        names += [each.name for each in undoers(model.equations, [each for each in binary if each.name in names])]
    operators = [each for name in dict.fromkeys(names) for each in binary if each.name == name]
    notices = [*model.notices]
    notices += [_notice(each, each.operator in operators) for each in weak if each.operator.name not in xor]
    if added := tuple(xor_laws(model.equations, operators)):
        model = replace(model, equations=(*model.equations, *added))
        try:
            theory, readings = recognise(model.equations, model.typed, model.operators)
        except InputError as error:
            hint = f"that is with the laws of xor given to {names[0]}; --no-true-xor reads the model as written"
            raise InputError(error.message, error.position or model.declared_at.get(operators[0]), hint) from None
    if whole := theory if theory.group else theory.cover:
        check_sizes(model, whole)
    for reading in readings:
        if reading.law == "not-understood":
            message = f"this equation {reading.meaning}, so attacks that need it may be missed"
            notices.append(Notice("equation", message, reading.equation.position))
    for reading in [each for each in readings if each.law == "field"][:1]:
        message = "as written, this equation holds for nought too and so makes all exponents equal; it is read as a"
        notices.append(Notice("field", f"{message} field's law, which leaves nought out", reading.equation.position))
    return Problem(model, theory, tuple(readings), tuple(dict.fromkeys(names)), tuple(notices), added=added)


def as_written(problem: Problem) -> Problem:
    """The same symbols, process and queries, without the laws that were added."""
    own = problem.model.undisclosed or problem.model
    model = replace(own, equations=tuple(each for each in own.equations if each not in problem.added))
    theory, readings = recognise(model.equations, model.typed, model.operators)
    return problem._replace(model=model, theory=theory, readings=tuple(readings), true_xor=(), notices=(), added=())


def _notice(weak: WeakXor, is_assumed: bool) -> Notice:
    flaw = "is named for exclusive or, but lacks its laws" if weak.by_name else "has only some laws of exclusive or"
    opening = f"{weak.operator.name} {flaw}"
    if is_assumed:
        message = f"{opening}, so it is given the real ones; --no-true-xor reads the model as written"
        return Notice("true-xor", message, weak.position)
    advice = "a [data] function cannot be given them" if weak.operator.data else "--true-xor gives it the real ones"
    return Notice("weak-xor", f"{opening}, so a proof says nothing of attacks that need them; {advice}", weak.position)
