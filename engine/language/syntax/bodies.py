"""Resolve and type-check the terms, patterns and processes of macros and of the main process.

The operators on booleans become tests here. As in ProVerif, `M && N` and `M || N` fail with N only when M leaves the
answer open, and any value other than `true` counts as false.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from elench.engine.language.syntax import checked, tree
from elench.engine.language.syntax.checked import Apply, Form
from elench.engine.language.syntax.scope import Scope, check_size, misused
from elench.engine.language.syntax.typecheck import (
    as_call,
    check_arguments,
    check_arity,
    check_constructible,
    common_type,
    declared_variables,
    expect,
    flags,
    nested,
    tuple_of,
)
from elench.engine.source import InputError, Position
from elench.engine.terms.term import (
    AT_MOST,
    BITSTRING,
    BOOL,
    CHANNEL,
    CHOICE,
    EQUAL,
    FAIL,
    FALSE,
    LESS,
    NAT,
    SUCCESSOR,
    TRUE,
    ZERO,
    Kind,
    Symbol,
    Var,
    projection,
)

Locals: TypeAlias = dict[str, Var]
Typed: TypeAlias = tuple[Form, str | None]
_TRUE, _FALSE = Apply(TRUE), Apply(FALSE)


class BodyChecker:
    def __init__(self, scope: Scope, precise: bool, bare_names: bool) -> None:
        """With `bare_names`, a `new` that lists no arguments depends on no input."""
        self.scope = scope
        self.unlisted = () if bare_names else None
        self.always_precise = precise
        self.size = 0  # of all that was checked, with the macros that it calls written out
        self._to_the_left: Locals = {}

    def _count(self, at: Position) -> None:
        self.size += 1
        self.scope.shared.grow(1, at)

    # Terms

    def term(self, node: tree.Node, local: Locals) -> Typed:
        self._count(node.at)
        if isinstance(node, tree.Name):
            if variable := local.get(node.text):
                return variable, variable.type
            self._refuse_own_pattern(node)
        if isinstance(node, tree.Name | tree.Call):
            return self._application(as_call(node), local)
        if isinstance(node, tree.Number):
            return self._repeated(SUCCESSOR, node.value, Apply(ZERO), node.at), NAT
        if isinstance(node, tree.Offset):
            step = SUCCESSOR if node.amount >= 0 else projection(SUCCESSOR, 0)
            return self._repeated(step, abs(node.amount), self._of_type(node.base, NAT, local), node.at), NAT
        if isinstance(node, tree.Infix):
            return self._operation(node, local), BOOL
        if isinstance(node, tree.Fail):
            return Apply(FAIL), None
        assert isinstance(node, tree.Control)
        return self._control(node, local, self._term_branch)

    def _refuse_own_pattern(self, name: tree.Name) -> None:
        """Refuse `(x, =x)` unless there is an x outside the pattern, which is what the second means."""
        if name.text in self._to_the_left and not self.scope.find(name.text):
            hint = "bind a variable here, and compare it in a test after the pattern"
            raise InputError(f"{name.text} is bound by this same pattern, so '=' cannot use it", name.at, hint)

    def _term_branch(self, node: tree.Node | None, local: Locals, at: Position) -> Typed:
        return (Apply(FAIL), None) if node is None else self.term(node, local)

    def _of_type(self, node: tree.Node, wanted: str, local: Locals, what: str = "this term") -> Form:
        form, type = self.term(node, local)
        expect(type, wanted, node.at, what)
        return form

    def _application(self, call: tree.Call, local: Locals) -> Typed:
        text = call.name.text
        if not text:
            return Apply(
                tuple_of(len(call.args), self.scope), tuple([self.term(x, local)[0] for x in call.args])
            ), BITSTRING
        if text == "choice":
            self.scope.shared.mentions_choice = True
            (left, left_type), (right, right_type) = (self.term(arg, local) for arg in call.args)
            return Apply(CHOICE, (left, right)), common_type(left_type, right_type, call.at, "the sides of choice")
        if text == "not":
            return checked.If(call.at, self._arguments(call, [BOOL], local)[0], _FALSE, _TRUE), BOOL
        self._refuse_variable(call.name, local)
        meaning = self.scope.resolve(call.name, "a variable, a name or a function", local)
        if isinstance(meaning, checked.Macro) and not meaning.is_process:
            return self._call(meaning, call, local), meaning.type
        if not isinstance(meaning, Symbol) or meaning.kind in (Kind.EVENT, Kind.TABLE):
            raise misused(call.name, meaning, "a term")
        args = self._arguments(nested(call, meaning), meaning.argument_types, local)
        return args[0] if self.scope.shared.erases(meaning) else Apply(meaning, args), meaning.type

    def _call(self, macro: checked.Macro, call: tree.Call, local: Locals) -> checked.Call:
        self.size += macro.size
        check_size(self.size, call.at)
        return checked.Call(call.at, macro, self._arguments(call, [each.type for each in macro.parameters], local))

    def _arguments(self, call: tree.Call, wanted: Iterable[str | None], local: Locals) -> tuple[Form, ...]:
        typed = [self.term(arg, local) for arg in call.args]
        check_arguments(call, [type for _, type in typed], tuple(wanted), self.scope)
        return tuple([form for form, _ in typed])

    def _refuse_variable(self, name: tree.Name, local: Locals) -> None:
        if name.text in local:
            hint = "rename the variable" if self.scope.find(name.text) else "expected a function"
            raise InputError(f"{name.text} is a variable here, so it cannot be applied", name.at, hint)

    def _operation(self, node: tree.Infix, local: Locals) -> Form:
        operator = node.operator
        if operator in ("=", "<>"):
            (left, left_type), (right, right_type) = self.term(node.left, local), self.term(node.right, local)
            common_type(left_type, right_type, node.at, f"the sides of {operator}")
            equal = Apply(EQUAL, (left, right))
            return equal if operator == "=" else checked.If(node.at, equal, _FALSE, _TRUE)
        wanted = BOOL if operator in ("&&", "||") else NAT
        left, right = (
            self._of_type(side, wanted, local, f"this side of {operator}") for side in (node.left, node.right)
        )
        if wanted == BOOL:
            then, otherwise = (right, _FALSE) if operator == "&&" else (_TRUE, right)
            return checked.If(node.at, left, then, otherwise, is_operator=True)
        return Apply(AT_MOST if "=" in operator else LESS, (left, right) if "<" in operator else (right, left))

    def _repeated(self, head: Symbol, count: int, form: Form, at: Position) -> Form:
        self.scope.shared.grow(count, at)
        for _ in range(count):
            form = Apply(head, (form,))
        return form

    def _relation(self, call: tree.Call, kind: Kind, local: Locals) -> Apply:
        self._refuse_variable(call.name, local)
        head = self.scope.symbol(call.name, kind)
        return Apply(head, self._arguments(call, head.argument_types, local))

    # Patterns

    def pattern(self, node: tree.Node, wanted: str | None, local: Locals, bound: Locals) -> Typed:
        """Adds its variables to `bound`. `wanted` is the type of the value, where that is known."""
        self._count(node.at)
        form, type = self._pattern(node, wanted, local, bound)
        expect(type, wanted, node.at, "this pattern")
        return form, type

    def _pattern(self, node: tree.Node, wanted: str | None, local: Locals, bound: Locals) -> Typed:
        if isinstance(node, tree.Variable):
            type = self.scope.type(node.type) if node.type else wanted
            if node.text == "_":
                return Var("~any", type), type
            if type is None:
                hint = f"expected {node.text}: TYPE, or ={node.text} to compare with an existing value"
                raise InputError(f"the type of {node.text} cannot be inferred here", node.at, hint)
            bound[node.text] = Var(node.text, type)
            return bound[node.text], type
        if isinstance(node, tree.Equals):
            outer, self._to_the_left = self._to_the_left, bound
            value, type = self.term(node.value, local)
            self._to_the_left = outer
            return checked.Equals(value), type
        if isinstance(node, tree.Number):
            return self._repeated(SUCCESSOR, node.value, Apply(ZERO), node.at), NAT
        if isinstance(node, tree.Offset):
            return self._repeated(SUCCESSOR, node.amount, self.pattern(node.base, NAT, local, bound)[0], node.at), NAT
        assert isinstance(node, tree.Call)
        if not node.name.text:
            fields = tuple([self.pattern(field, None, local, bound)[0] for field in node.args])
            return Apply(tuple_of(len(fields), self.scope), fields), BITSTRING
        if node.name.text == "choice":
            self.scope.shared.mentions_choice = True
            left, type = self.pattern(node.args[0], wanted, local, bound)
            right, right_type = self.pattern(node.args[1], type, local, bound)
            return Apply(CHOICE, (left, right)), type or right_type
        self._refuse_variable(node.name, local)
        head = self.scope.resolve(node.name, "a [data] function")
        if not isinstance(head, Symbol) or not head.data:
            raise misused(node.name, head, f"a [data] function; to compare with a value, write ={node.name.text}(...)")
        taken = self._fields(node, head, local, bound)
        return taken.args[0] if self.scope.shared.erases(head) else taken, head.type

    def _fields(self, call: tree.Call, head: Symbol, local: Locals, bound: Locals) -> Apply:
        check_arity(call, head.argument_types, self.scope)
        fields = zip(call.args, head.argument_types, strict=True)
        return Apply(head, tuple([self.pattern(field, type, local, bound)[0] for field, type in fields]))

    # Forms that terms and processes share

    def _control(
        self, node: tree.Control, local: Locals, branch: Callable[[tree.Node | None, Locals, Position], Typed]
    ) -> Typed:
        at = node.at
        if isinstance(node, tree.New):
            (variable,) = declared_variables([node.variable], self.scope)
            check_constructible(variable.name, variable.type, at)
            listed = node.arguments
            arguments = self.unlisted if listed is None else tuple(_variable(each, local) for each in listed)
            with _binding(local, {variable.name: variable}):
                then, type = branch(node.then, local, at)
            return checked.New(at, variable, arguments, then), type
        if isinstance(node, tree.Event | tree.Insert):
            call, kind = (node.event, Kind.EVENT) if isinstance(node, tree.Event) else (node.entry, Kind.TABLE)
            entry = self._relation(call, kind, local)
            then, type = branch(node.then, local, at)
            return checked.Record(at, entry, then), type
        inner: Locals = {}
        test = self._test(node, local, inner)
        with _binding(local, inner):
            then, then_type = branch(node.then, local, at)
        otherwise, else_type = branch(node.otherwise, local, at)
        return test(then, otherwise), common_type(then_type, else_type, at, "the branches")

    def _test(
        self, node: tree.If | tree.Let | tree.SuchThat | tree.Get, local: Locals, inner: Locals
    ) -> Callable[[Form, Form], Form]:
        """All of a test but its two branches. What it binds for the first is added to `inner`."""
        if isinstance(node, tree.If):
            condition = self._of_type(node.condition, BOOL, local, "the condition")
            return lambda *branches: checked.If(node.at, condition, *branches)
        if isinstance(node, tree.Let):
            value, type = self.term(node.value, local)
            pattern, _ = self.pattern(node.pattern, type, local, inner)
            return lambda *branches: checked.Let(node.at, pattern, value, *branches)
        precise = self._precise(node.options)
        if isinstance(node, tree.Get):
            self._refuse_variable(node.entry.name, local)
            entry = self._fields(node.entry, self.scope.symbol(node.entry.name, Kind.TABLE), local, inner)
            with _binding(local, inner):
                condition = self._of_type(node.condition, BOOL, local, "the condition") if node.condition else _TRUE
            return lambda *branches: checked.Get(node.at, entry, condition, precise, *branches)
        variables = tuple(declared_variables(node.variables, self.scope))
        inner.update((each.name, each) for each in variables)
        with _binding(local, inner):
            fact = self._of_type(node.fact, BOOL, local, "the condition")
        if not isinstance(fact, Apply) or not (fact.head.kind is Kind.PREDICATE or fact.head is EQUAL):
            raise InputError("suchthat needs a predicate", node.fact.at, "expected p(...), with p declared by pred")
        return lambda *branches: checked.SuchThat(node.at, variables, fact, precise, *branches)

    def _precise(self, options: tuple[tree.Option, ...]) -> bool:
        return bool(flags(options, ["precise"])) or self.always_precise

    # Processes

    def process(self, node: tree.Node | None, local: Locals, at: Position) -> Form:
        """A process, checked. One that is left out is `0`, placed at `at`."""
        at = node.at if node else at
        self._count(at)
        if node is None or isinstance(node, tree.Nil):
            return checked.Nil(at)
        if isinstance(node, tree.Parallel):
            return checked.Parallel(at, tuple([self.process(each, local, at) for each in node.branches]))
        if isinstance(node, tree.Replicate):
            return checked.Replicate(at, self.process(node.then, local, at))
        if isinstance(node, tree.ProcessCall):
            self._refuse_variable(node.call.name, local)
            macro = self.scope.resolve(node.call.name, "a process macro")
            if not isinstance(macro, checked.Macro) or not macro.is_process:
                raise misused(node.call.name, macro, "a process")
            return self._call(macro, node.call, local)._replace(tag_prefix=node.tag_prefix)
        if isinstance(node, tree.Input):
            channel, precise = self._of_type(node.channel, CHANNEL, local, "the channel"), self._precise(node.options)
            inner: Locals = {}
            pattern, _ = self.pattern(node.pattern, None, local, inner)
            with _binding(local, inner):
                return checked.Input(at, channel, pattern, precise, self.process(node.then, local, at))
        if isinstance(node, tree.Output):
            channel = self._of_type(node.channel, CHANNEL, local, "the channel")
            return checked.Output(at, channel, self.term(node.message, local)[0], self.process(node.then, local, at))
        if isinstance(node, tree.Phase):
            return checked.Phase(at, node.number, self.process(node.then, local, at))
        if isinstance(node, tree.Sync):
            if node.number == 0:
                raise InputError("barriers are numbered from 1", at, "expected sync 1 or above")
            return checked.Sync(at, node.number, node.tag, self.process(node.then, local, at))
        assert isinstance(node, tree.Control)
        return self._control(node, local, self._process_branch)[0]

    def _process_branch(self, node: tree.Node | None, local: Locals, at: Position) -> Typed:
        return self.process(node, local, at), None


@contextmanager
def _binding(local: Locals, bound: Locals) -> Iterator[None]:
    """Bind variables for a while, in place, since a copy for each step would make a long process quadratic."""
    hidden = {text: local[text] for text in bound if text in local}
    local.update(bound)
    yield
    for text in bound:
        del local[text]
    local.update(hidden)


def _variable(name: tree.Name, local: Locals) -> Var:
    if name.text not in local:
        raise InputError(
            f"{name.text} is not a variable in scope", name.at, "expected a variable bound before this new"
        )
    return local[name.text]
