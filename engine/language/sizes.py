"""Refuse a model that writes a product or a power whose normal form in the prime group is too large."""

from __future__ import annotations

from dataclasses import fields

from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import Correspondence, leaves, terms_of
from elench.engine.terms.prime_group import located
from elench.engine.terms.term import CHOICE, App, Kind, Substitution, Term, Var
from elench.engine.terms.theory import Theory


def check_sizes(model: Model, theory: Theory) -> None:
    values: Substitution = {}  # no two `let`s bind one variable, so this serves every branch

    def value(part: pi.Expression | pi.Pattern) -> Term:
        """A normal form, with a variable for whatever only a run can tell."""
        if isinstance(part, Var):
            return values.get(part, part)
        if isinstance(part, pi.LetIn):
            bind(part.pattern, value(part.value))
            return max(value(part.then), value(part.otherwise), key=lambda each: each.size)
        args = tuple([value(each) for each in _operands(part)])
        if isinstance(part, pi.Apply) and part.head.kind in (Kind.CONSTRUCTOR, Kind.NAME):
            return theory.apply(part.head, args)
        if isinstance(part, pi.Conditional) or (isinstance(part, pi.Apply) and part.head is CHOICE):
            return max(args[-2:], key=lambda each: each.size)
        return Var("result")

    def bind(pattern: pi.Pattern, term: Term) -> None:
        if isinstance(pattern, Var):
            values[pattern] = term
        elif isinstance(pattern, pi.Destructure) and isinstance(term, App) and term.head is pattern.head:
            for field, arg in zip(pattern.fields, term.args, strict=False):
                bind(field, arg)
        else:
            value(pattern)

    for node in pi.nodes(model.process):
        with located(node.position):
            if isinstance(node, pi.Let):
                bind(node.pattern, value(node.value))
                continue
            for part in _operands(node):
                value(part)
    for query in (*model.queries, *model.axioms, *model.restrictions):
        if isinstance(claim := query.claim, Correspondence):
            with located(query.position):
                for term in terms_of([*claim.premises, *claim.conditions, *leaves(claim.conclusion)]):
                    theory.normal(term)


def _operands(whole: pi.Compound) -> list[pi.Expression | pi.Pattern]:
    held = (getattr(whole, each.name) for each in fields(whole))
    parts = (part for each in held for part in (each if type(each) is tuple else [each]))
    return [part for part in parts if isinstance(part, pi.Expression | pi.Pattern)]
