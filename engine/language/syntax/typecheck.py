"""The typing rules that terms, patterns and queries share. A type of None fits every other: `fail` has it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from elench.engine.language.syntax import tree
from elench.engine.language.syntax.scope import Scope
from elench.engine.source import InputError, Position
from elench.engine.terms.term import BOOL, NAT, Symbol, Var, tuple_symbol


def expect(found: str | None, wanted: str | None, at: Position, what: str = "this", hint: str = "") -> None:
    if found is not None and wanted is not None and found != wanted:
        raise InputError(f"{what} has type {found}, but should have type {wanted}", at, hint or f"expected {wanted}")


def common_type(left: str | None, right: str | None, at: Position, what: str) -> str | None:
    if left is not None and right is not None and left != right:
        raise InputError(f"{what} have different types, {left} and {right}", at, "expected the same type for both")
    return left or right


def check_arity(call: tree.Call, wanted: Sequence[str | None], scope: Scope) -> None:
    if len(call.args) != len(wanted):
        takes = f"{len(wanted)} argument{'' if len(wanted) == 1 else 's'}"
        message = f"{call.name.text} takes {takes}, but has {len(call.args)} here"
        raise InputError(message, call.at, _declaration(call, wanted, scope))


def nested(call: tree.Call, head: Symbol) -> tree.Call:
    """xor(a, b, c) as xor(a, xor(b, c)). Any other call stays as it is."""
    args = list(call.args)
    while head.name == "xor" and head.arity == 2 and len(args) > 2:
        args[-2:] = [call._replace(args=tuple(args[-2:]))]
    return call._replace(args=tuple(args))


def check_arguments(call: tree.Call, found: Sequence[str | None], wanted: Sequence[str | None], scope: Scope) -> None:
    check_arity(call, wanted, scope)
    for index, (arg, has, needs) in enumerate(zip(call.args, found, wanted, strict=True)):
        if has != needs:
            expect(has, needs, arg.at, f"argument {index + 1} of {call.name.text}", _declaration(call, wanted, scope))


def _declaration(call: tree.Call, wanted: Sequence[str | None], scope: Scope) -> str:
    signature = f"{call.name.text}({', '.join(each or 'any type' for each in wanted)})"
    place = scope.place(call.name.text)
    if place is None:
        return f"expected {signature}"
    file = "" if place.source is call.at.source else f" of {place.source.name}"
    return f"declared on line {place.line}{file} as {signature}"


def check_constructible(name: str, type: str | None, at: Position) -> None:
    """Names and constructors make new values, and the booleans and the naturals have no room for more."""
    if type in (BOOL, NAT):
        hint = "expected another type; only a function defined by reduc or letfun can give a bool or a nat"
        raise InputError(f"{name} cannot have type {type}", at, hint)


def as_call(node: tree.Name | tree.Call) -> tree.Call:
    return tree.Call(node.at, node, ()) if isinstance(node, tree.Name) else node


def tuple_of(arity: int, scope: Scope) -> Symbol:
    symbol = tuple_symbol(arity)
    scope.shared.tuples[symbol] = None
    return symbol


def declared_variables(
    written: Sequence[tree.Variable], scope: Scope, may_fail: bool = False, special_types: Collection[str] = ()
) -> list[Var]:
    variables: dict[str, Var] = {}
    for each in written:
        assert each.type
        if each.may_fail and not may_fail:
            hint = "'or fail' is for the parameters of macros, and the variables of fun ... reduc and of clauses"
            raise InputError(f"{each.text} cannot be declared 'or fail' here", each.at, hint)
        if each.text in variables:
            raise InputError(f"{each.text} is declared twice in this list", each.at, "expected another name")
        variables[each.text] = Var(each.text, scope.type(each.type, special_types), each.may_fail)
    return list(variables.values())


def flags(options: Sequence[tree.Option], allowed: Collection[str]) -> frozenset[str]:
    for option in options:
        if option.text not in allowed:
            hint = f"expected {' or '.join(allowed)}" if allowed else "expected no option here"
            raise InputError(f"unknown option {option.text}", option.at, hint)
        if option.values is not None and option.text != "inductionOn":
            raise InputError(f"the option {option.text} takes no value", option.at, f"expected [{option.text}]")
    return frozenset(option.text for option in options)
