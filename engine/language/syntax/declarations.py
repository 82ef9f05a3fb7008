"""Check the declarations in order, giving each identifier its meaning."""

from __future__ import annotations

from elench.engine.language.model.model import PredicateClause
from elench.engine.language.syntax import checked, equations, limits, operators, tree
from elench.engine.language.syntax.bodies import BodyChecker
from elench.engine.language.syntax.scope import ANY_TYPE, Reserved, Scope, Type
from elench.engine.language.syntax.settings import Settings
from elench.engine.language.syntax.typecheck import check_constructible, declared_variables, expect, flags
from elench.engine.source import InputError, Notice
from elench.engine.terms.term import BOOL, Kind, Symbol
from elench.engine.terms.theory import Equation

_KINDS_AND_OPTIONS = {
    "free": (Kind.NAME, ["private"]),
    "const": (Kind.CONSTRUCTOR, ["data", "private", "typeConverter", *operators.OPTIONS]),
    "fun": (Kind.CONSTRUCTOR, ["data", "private", "typeConverter", "projection", "uniform", *operators.OPTIONS]),
    "event": (Kind.EVENT, []),
    "table": (Kind.TABLE, []),
    "pred": (Kind.PREDICATE, ["block", "memberOptim"]),
}


class Declarations:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.equations: list[Equation] = []
        self.clauses: list[PredicateClause] = []
        self.unordered: list[list[equations.Case]] = []  # the destructors whose rules must not clash
        self.blocking: set[Symbol] = set()
        self.operators: dict[str, Symbol] = {}  # of a prime group, by their options

    def body_checker(self, scope: Scope) -> BodyChecker:
        bare_names = self.settings.values.get("preciseActions", "").endswith("WithoutArgsInNames")
        return BodyChecker(scope, self.settings.is_on("preciseActions"), bare_names)

    def add(self, declaration: tree.Signature | tree.Rules | tree.Macro, scope: Scope) -> None:
        if isinstance(declaration, tree.Macro):
            self._macro(declaration, scope)
        elif isinstance(declaration, tree.Rules):
            self._rules(declaration, scope)
        elif declaration.keyword == "type":
            self._type(declaration.names[0], scope)
        else:
            for name in declaration.names:
                if declaration.keyword == "param":
                    scope.declare(name, Reserved("a param"))
                else:
                    self._symbol(name, declaration, scope)

    def _type(self, name: tree.Name, scope: Scope) -> None:
        owner, text = scope.owner(name.text)
        scope.declare(name, Type(f"{text} ({owner.tag})" if owner.tag else text))

    def _symbol(self, name: tree.Name, signature: tree.Signature, scope: Scope) -> None:
        kind, allowed = (Kind.DESTRUCTOR, ["private"]) if signature.rules else _KINDS_AND_OPTIONS[signature.keyword]
        options = flags(signature.options, allowed)
        written = [scope.type(each, [ANY_TYPE] if kind is Kind.PREDICATE else []) for each in signature.argument_types]
        argument_types = tuple(None if each == ANY_TYPE else each for each in written)
        type = scope.type(signature.type) if signature.type else BOOL if kind is Kind.PREDICATE else None
        if kind in (Kind.NAME, Kind.CONSTRUCTOR):
            check_constructible(name.text, type, name.at)
        if "private" in options and options & {"data", "typeConverter"}:
            hint = "the attacker can build and take apart all data, so choose one"
            raise InputError(f"{name.text} cannot be both private and data or a type converter", name.at, hint)
        cases = [equations.rewrite_case(rule, scope, may_fail=True) for rule in signature.rules]
        symbol = _declared(name, kind, argument_types, type, options, scope)
        operators.note_operator(self.operators, symbol, options, name.at)
        if cases:
            equations.define_destructor(symbol, name, cases, scope, ordered=True)
        if "typeConverter" in options:
            if symbol.arity != 1:
                raise InputError(f"{name.text} cannot be a type converter", name.at, "expected exactly one argument")
            scope.shared.converters.add(symbol)
        if "block" in options:
            self.blocking.add(symbol)

    def _rules(self, declaration: tree.Rules, scope: Scope) -> None:
        if declaration.keyword == "reduc":
            cases = [equations.rewrite_case(rule, scope, may_fail=False) for rule in declaration.rules]
            first, options = cases[0], flags(declaration.options, ["private"])
            symbol = _declared(first.call.name, Kind.DESTRUCTOR, first.argument_types, first.type, options, scope)
            equations.define_destructor(symbol, first.call.name, cases, scope, ordered=False)
            if len(cases) > 1:
                self.unordered.append(cases)
        elif declaration.keyword == "equation":
            flags(declaration.options, ["convergent", "linear"])
            for rule in declaration.rules:
                self._equation(rule, scope)
        else:
            self.clauses += [
                clause for rule in declaration.rules for clause in equations.predicate_clauses(rule, scope)
            ]

    def _equation(self, rule: tree.Quantified, scope: Scope) -> None:
        if equations.is_equality(rule.body):
            if len(self.equations) == limits.EQUATIONS:
                raise InputError("there are too many equations", rule.body.at, f"the limit is {limits.EQUATIONS:,}")
            self.equations.append(equations.equation(rule, scope))
            return
        local = {each.name: each for each in declared_variables(rule.variables, scope)}
        expect(
            self.body_checker(scope).term(rule.body, local)[1], BOOL, rule.body.at, hint="expected an equation M = N"
        )
        message = "this is not of the form M = N, so it is for CryptoVerif alone; like ProVerif, Elench ignores it"
        scope.shared.notices.append(Notice("ignored-equation", message, rule.body.at))

    def _macro(self, macro: tree.Macro, scope: Scope) -> None:
        parameters = tuple(declared_variables(macro.parameters, scope, may_fail=True))
        local, checker = {each.name: each for each in parameters}, self.body_checker(scope)
        is_process = macro.keyword == "let"
        if is_process:
            body, type = checker.process(macro.body, local, macro.name.at), None
        else:
            body, type = checker.term(macro.body, local)
        text = scope.owner(macro.name.text)[1]
        scope.declare(macro.name, checked.Macro(text, parameters, body, type, is_process, checker.size))


def _declared(
    name: tree.Name,
    kind: Kind,
    argument_types: tuple[str | None, ...],
    type: str | None,
    options: frozenset[str],
    scope: Scope,
) -> Symbol:
    owner, text = scope.owner(name.text)
    data = "data" in options or "typeConverter" in options
    symbol = Symbol(text, kind, argument_types, type, private="private" in options, data=data, tag=owner.tag)
    scope.declare(name, symbol)
    return symbol
