"""Resolve and type-check the terms that stand for messages: those of rules, equations, clauses and queries."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from elench.engine.language.model.query import Comparison
from elench.engine.language.syntax import limits, tree
from elench.engine.language.syntax.scope import Scope, misused
from elench.engine.language.syntax.typecheck import (
    as_call,
    check_arguments,
    common_type,
    declared_variables,
    expect,
    nested,
    tuple_of,
)
from elench.engine.source import InputError
from elench.engine.terms.term import (
    BITSTRING,
    CHOICE,
    NAT,
    SESSION,
    SUCCESSOR,
    TIME,
    ZERO,
    App,
    Kind,
    Symbol,
    Term,
    plus,
    projection,
)


class Typed(NamedTuple):
    """A term with its type as written: an erased type converter leaves a term whose own type differs."""

    term: Term
    type: str | None


Locals: TypeAlias = Mapping[str, Typed]
_ORDERS: dict[str, Literal["<", "<="]] = {"<": "<", ">": "<", "<=": "<=", ">=": "<="}
COMPARISONS = ("=", "<>", *_ORDERS)


class MessageChecker:
    """Checks terms outside processes. `place` names where, for errors. `special` reads `new n` and `*x`."""

    def __init__(
        self,
        scope: Scope,
        place: str,
        kinds: Sequence[Kind] = (Kind.CONSTRUCTOR, Kind.NAME),
        special: Callable[[tree.Created | tree.Wildcard, Locals], Typed] | None = None,
        choice: bool = False,
    ) -> None:
        self.scope = scope
        self.place = place
        self.kinds = kinds
        self.special = special
        self.choice = choice

    def variables(self, written: Sequence[tree.Variable], may_fail: bool = False) -> Locals:
        declared = declared_variables(written, self.scope, may_fail, (TIME, SESSION) if self.special else ())
        return {each.name: Typed(each, each.type) for each in declared}

    def message(self, node: tree.Node, local: Locals) -> Typed:
        self.scope.shared.grow(1, node.at)
        node, local = self.unfolded(node, local)
        if isinstance(node, tree.Name) and node.text in local:
            return local[node.text]
        if isinstance(node, tree.Name | tree.Call):
            typed = self._application(as_call(node), local)
        elif isinstance(node, tree.Number):
            self.scope.shared.grow(node.value, node.at)
            typed = Typed(plus(ZERO(), node.value), NAT)
        elif isinstance(node, tree.Offset) and (node.amount >= 0 or Kind.DESTRUCTOR in self.kinds):
            self.scope.shared.grow(abs(node.amount), node.at)
            term = plus(self.of_type(node.base, NAT, local), node.amount)
            for _ in range(-node.amount):
                term = projection(SUCCESSOR, 0)(term)
            typed = Typed(term, NAT)
        elif isinstance(node, tree.Created | tree.Wildcard) and self.special:
            typed = self.special(node, local)
        else:
            what = f"'{node.operator}'" if isinstance(node, tree.Infix) else "this"
            what = "subtraction" if isinstance(node, tree.Offset) else what
            hint = "expected a message: a variable, a constant, a tuple or a constructor"
            raise InputError(f"{what} cannot be used in a term of {self.place}", node.at, hint)
        if typed.term.size > limits.FORMULA_SIZE:
            raise InputError("this term is too large", node.at, f"the limit is {limits.FORMULA_SIZE:,} symbols")
        return typed

    def unfolded(self, node: tree.Node, local: Locals) -> tuple[tree.Node, Locals]:
        """What stands under the leading `let x = M in`, which only abbreviate."""
        while isinstance(node, tree.Let):
            if not isinstance(node.pattern, tree.Variable) or node.otherwise or not node.then:
                raise InputError(f"a let in {self.place} can only name a term", node.at, "expected let x = M in ...")
            value = self.message(node.value, local)
            if node.pattern.type:
                expect(value.type, self.scope.type(node.pattern.type), node.value.at)
            local = {**local, node.pattern.text: value}
            node = node.then
        return node, local

    def of_type(self, node: tree.Node, wanted: str | None, local: Locals) -> Term:
        term, type = self.message(node, local)
        expect(type, wanted, node.at, "this term")
        return term

    def _application(self, call: tree.Call, local: Locals) -> Typed:
        text = call.name.text
        if call.phase is not None or call.time or text in ("not", "event", "inj-event", "table"):
            raise InputError(f"this cannot be used in a term of {self.place}", call.at, "expected a message")
        if not text:
            fields = tuple([self.message(arg, local).term for arg in call.args])
            return Typed(tuple_of(len(fields), self.scope).of(fields), BITSTRING)
        if text == "choice":
            if not self.choice:
                hint = "outside processes, only the lemmas and hints of a biprocess may use it"
                raise InputError(f"choice cannot be used in {self.place}", call.at, hint)
            left, right = (self.message(arg, local) for arg in call.args)
            return Typed(
                CHOICE(left.term, right.term), common_type(left.type, right.type, call.at, "the sides of choice")
            )
        head = self.scope.resolve(call.name, "a variable or a function", local)
        if not isinstance(head, Symbol) or head.kind not in self.kinds:
            allowed = "variables, free names" if Kind.NAME in self.kinds else "variables"
            raise misused(call.name, head, f"only {allowed}, constants and constructors in {self.place}")
        term = self.applied(head, nested(call, head), local)
        return Typed(term.args[0] if self.scope.shared.erases(head) else term, head.type)

    def applied(self, head: Symbol, call: tree.Call, local: Locals) -> App:
        args = [self.message(arg, local) for arg in call.args]
        check_arguments(call, [arg.type for arg in args], head.argument_types, self.scope)
        return head.of(tuple([arg.term for arg in args]))

    def comparison(self, node: tree.Node, local: Locals) -> Comparison | None:
        """The node as a comparison or a test for naturals, or None if it is neither."""
        if isinstance(node, tree.Infix) and node.operator in COMPARISONS:
            left, right = self.message(node.left, local), self.message(node.right, local)
            type = common_type(left.type, right.type, node.at, f"the sides of {node.operator}")
            if node.operator not in _ORDERS:
                return Comparison("=" if node.operator == "=" else "<>", left.term, right.term)
            expect(type, TIME if type == TIME else NAT, node.at, f"each side of {node.operator}")
            smaller, larger = (left, right) if "<" in node.operator else (right, left)
            return Comparison(_ORDERS[node.operator], smaller.term, larger.term)
        if isinstance(node, tree.Call) and len(node.args) == 1:
            if node.name.text == "is_nat":
                term = self.of_type(node.args[0], NAT, local)
                return Comparison("is_nat", term, term)
            if node.name.text == "not" and (test := self.comparison(node.args[0], local)) and test.operator == "is_nat":
                return Comparison("not_nat", test.left, test.right)
        return None


def operands(node: tree.Node, operator: str) -> list[tree.Node]:
    if isinstance(node, tree.Infix) and node.operator == operator:
        found = operands(node.left, operator)
        found += operands(node.right, operator)
        return found
    return [node]
