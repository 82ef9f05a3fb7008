"""The laws of a prime group that a model's own equations state, and the role that each of its functions has in them.

A law is found by its shape, whatever the names, the order of the sides and the order of the power's arguments. The
roles are only a proposal: `recognise.py` checks that each equation about them holds in the group.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.prime_group import Operators, lacking
from elench.engine.terms.term import App, Kind, Symbol, Term, Var

_Found: TypeAlias = dict[Symbol | Var, Symbol | Term]  # what each part of a shape stands for
_ARITIES = 2, 2, 0, 1, 2, 1, 0, 2, 1, 0
_ROLES = [lacking(name, arity, None) for name, arity in zip(Operators._fields, _ARITIES, strict=False)]
_EXP, _MUL, _IDENTITY, _INVERSE, _ADD, _NEG, _NOUGHT, _TIMES, _INV, _ONE = _ROLES
_SUMS = {_MUL: (_IDENTITY, _INVERSE), _ADD: (_NOUGHT, _NEG), _TIMES: (_ONE, _INV)}
_BASE, _A, _B, _X, _Y, _Z = map(Var, ["base", *"abxyz"])  # only the first may stand for a constant
_SHAPES: dict[str, tuple[Term, Term]] = {
    "power": (_EXP(_EXP(_BASE, _X), _Y), _EXP(_BASE, _TIMES(_X, _Y))),
    "sum": (_EXP(_BASE, _ADD(_X, _Y)), _MUL(_EXP(_BASE, _X), _EXP(_BASE, _Y))),
    "commuting": (_EXP(_EXP(_BASE, _X), _Y), _EXP(_EXP(_BASE, _Y), _X)),
    "product": (_EXP(_MUL(_A, _B), _X), _MUL(_EXP(_A, _X), _EXP(_B, _X))),
    "root": (_EXP(_EXP(_BASE, _X), _INV(_X)), _BASE),
    "one": (_EXP(_BASE, _ONE()), _BASE),
    "nought": (_EXP(_B, _NOUGHT()), _IDENTITY()),
    "identity": (_EXP(_IDENTITY(), _X), _IDENTITY()),
    "ring": (_TIMES(_X, _ADD(_Y, _Z)), _ADD(_TIMES(_X, _Y), _TIMES(_X, _Z))),
}


class Fragment(NamedTuple):
    """`laws` has the bases for which each is stated, where None is any. `sums` are those among the operators."""

    operators: Operators
    laws: dict[str, set[Term | None]]
    sums: dict[Symbol, Sum]

    def has(self, law: str, base: Term | None = None) -> bool:
        return not self.laws.get(law, set()).isdisjoint([None, base])

    def is_monoid(self, operator: Symbol) -> bool:
        return operator in self.sums and self.sums[operator].zero is not None

    def is_group(self, operator: Symbol) -> bool:
        return operator in self.sums and self.sums[operator].kind == "group"

    @property
    def is_ring(self) -> bool:
        """Whether the equations give every identity between exponents. With inverses, they are read as a field's."""
        its = self.operators
        inverts = its.inv.hidden or self.is_group(its.times)
        return self.has("ring") and self.is_group(its.add) and self.is_monoid(its.times) and inverts

    @property
    def is_field(self) -> bool:
        """Whether they also give nought an inverse, which as written makes it one."""
        return self.is_ring and self.is_group(self.operators.times)

    @property
    def is_exact(self) -> bool:
        """Whether they give every identity between the operators, and its normal forms need no other.

        The group's normal forms are then those of the free action of a commutative monoid or group, or a free module.
        """
        its = self.operators
        is_open = all(each.hidden or not each.private for each in (*its.of_elements, *its.of_exponents))
        if not (is_open and self.has("power") and self.has("one") and self.is_monoid(its.times)):
            return False
        if its.mul.hidden and its.add.hidden and its.nought.hidden:
            return its.inv.hidden or self.is_group(its.times)
        cancels = self.is_group(its.mul) or (self.is_monoid(its.mul) and self.has("nought"))
        return self.is_ring and self.has("sum") and self.has("product") and cancels


def fragment_of(equations: Sequence[tuple[Term, Term]], sums: Mapping[Symbol, Sum], typed: bool) -> Fragment | None:
    """The fragment with the most laws. A lone homomorphism on any base is none: ciphers have that shape too."""
    heads = (side.head for each in equations for side in each if isinstance(side, App) and len(side.args) == 2)
    powers = [each for each in dict.fromkeys(heads) if each not in sums]
    found = (_fragment(equations, sums, power, first) for power in powers for first in (False, True))
    fitting = [each for each in found if each and not (typed and _changes_type(each.operators))]
    return max(fitting, key=lambda each: len(each.laws), default=None)


def _changes_type(its: Operators) -> bool:
    return its.exp.argument_types[its.scalar_first] != its.exp.type


def _fragment(
    equations: Sequence[tuple[Term, Term]], sums: Mapping[Symbol, Sum], power: Symbol, scalar_first: bool
) -> Fragment | None:
    roles: _Found = {_EXP: power}
    laws: dict[str, set[Term | None]] = {}
    for law, shape in _SHAPES.items():
        for sides in (each[::order] for each in equations for order in (1, -1)):
            if found := next(_matches([*zip(shape, sides, strict=True)], roles, scalar_first), None):
                roles = {role: each for role, each in found.items() if isinstance(role, Symbol)}
                laws.setdefault(law, set()).add(base if isinstance(base := found.get(_BASE), App) else None)
    if not ({"power", "commuting"} & laws.keys() or laws.get("sum", {None}) != {None} or {"sum", "product"} <= {*laws}):
        return None
    own = {role: sums[each] for role in _SUMS if isinstance(each := roles.get(role), Symbol) and each in sums}
    for role, sum in own.items():
        for other, symbol in zip(_SUMS[role], (sum.zero and sum.zero.head, sum.inverse), strict=True):
            if symbol and (roles.setdefault(other, symbol) is not symbol or symbol.arity != other.arity or symbol.tag):
                return None
    symbols = [each if isinstance(each := roles.get(role), Symbol) else role for role in _ROLES]
    # A pattern could take a [data] operator apart, which no law of the group allows.
    if len({*symbols}) < len(symbols) or any(e.kind is not Kind.CONSTRUCTOR or (e.data and e.arity) for e in symbols):
        return None
    operators = Operators._make([*symbols, scalar_first])
    return Fragment(operators, laws, {each.operator: each for each in own.values()})


def _matches(pairs: list[tuple[Term, Term]], found: _Found, scalar_first: bool) -> Iterator[_Found]:
    """The ways for some terms to be shapes, with each part of those standing for a different symbol or variable."""
    if not pairs:
        yield found
        return
    (shape, term), *rest = pairs
    if isinstance(shape, Var):
        fits = isinstance(term, Var) or (shape is _BASE and not term.args)
        if fits and found.get(shape, term) is term and (shape in found or term not in found.values()):
            yield from _matches(rest, {**found, shape: term}, scalar_first)
    elif isinstance(term, App) and len(term.args) == len(shape.args) and found.get(shape.head, term.head) is term.head:
        if shape.head in found or term.head not in found.values():
            for order in (1, -1) if shape.head in _SUMS else (-1 if scalar_first else 1,):
                parts = zip(shape.args, term.args[::order], strict=True)
                yield from _matches([*parts, *rest], {**found, shape.head: term.head}, scalar_first)
