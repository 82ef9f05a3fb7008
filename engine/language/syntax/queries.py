"""Check queries, lemmas, axioms and restrictions against the expanded process.

`new n` becomes a variable, tied to the names of that `new` by a hidden event. The event joins the premises if the
variable occurs in them, and otherwise the part of the conclusion that uses it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from elench.engine.language.model import query as logic
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Fact,
    Formula,
    Nested,
    Query,
    QueryKind,
    terms_of,
)
from elench.engine.language.syntax import tree
from elench.engine.language.syntax.facts import checked_fact, creation
from elench.engine.language.syntax.messages import Locals, MessageChecker, Typed, operands
from elench.engine.language.syntax.printer import files as printer
from elench.engine.language.syntax.scope import Scope
from elench.engine.language.syntax.settings import Settings
from elench.engine.language.syntax.typecheck import check_arity, flags
from elench.engine.language.syntax.watch import Watch, is_real_or_random, labels_of
from elench.engine.source import InputError
from elench.engine.terms.term import TIME, App, Kind, Term, Var, variables

_APPLICATIONS = [f"{how}{when}" for when in ("Sat", "Verif") for how in ("none", "discard", "instantiate", "full")]
_QUERY_OPTIONS = ["induction", "noInduction", "proveAll", *_APPLICATIONS]
_LEMMA_OPTIONS = ["induction", "noInduction", "maxSubset", *_APPLICATIONS, "removeEvents", "keepEvents", "keep"]
_SECRET_OPTIONS = ["reachability", "pv_reachability", "real_or_random", "pv_real_or_random"]


class QueryChecker:
    """Checks the statements of one declaration, and makes queries of them."""

    def __init__(self, scope: Scope, watch: Watch, last_phase: int, two_sided: bool) -> None:
        self.scope = scope
        self.watch = watch
        self.last_phase = last_phase
        self.messages = MessageChecker(scope, "a query", special=self._created)
        self.two_sided = two_sided
        self._origins: dict[Var, Fact] = {}
        self._compares_names = False  # in a way that holds even if the `new` has not run by then

    def statements(self, declaration: tree.Statements, group: int, settings: Settings) -> list[Query]:
        is_query = declaration.keyword == "query"
        options = flags(declaration.options, _QUERY_OPTIONS if is_query else _LEMMA_OPTIONS)
        if settings.is_on("inductionQueries" if is_query else "inductionLemmas") and "noInduction" not in options:
            options |= {"induction"}
        local, found = self.messages.variables(declaration.variables), []
        for part in declaration.parts:
            if isinstance(part, tree.PutBegin):
                for name in part.events:
                    self.scope.symbol(name, Kind.EVENT)
                continue
            kind, claim = self._claim(part, local)
            if not is_query and isinstance(claim, Correspondence) and not _is_plain(claim.conclusion):
                message = f"the conclusion of this {declaration.keyword} cannot be injective or nested"
                raise InputError(message, part.at, "only a query can use inj-event or a second ==>")
            kind = kind if is_query else cast(QueryKind, declaration.keyword)
            shown = (tree.Option(part.at, "real_or_random"),) * is_real_or_random(part)
            text = printer.statement(part._replace(options=shown))
            found.append(Query(text, kind, claim, part.at, group, options))
        return found

    def secrets(self, declaration: tree.Secrets, group: int) -> Query:
        checker = MessageChecker(self.scope, declaration.keyword)
        secrets: list[tuple[App, tuple[Term, ...] | None]] = []
        local = checker.variables(declaration.variables)
        for name, among in declaration.secrets:
            symbol = self.scope.symbol(name, Kind.NAME)
            if not symbol.private:
                raise InputError(f"{name.text} is public, so it cannot be secret", name.at, "declare it [private]")
            if declaration.keyword == "weaksecret" and any(each.head is symbol for each, _ in secrets):
                raise InputError(f"{name.text} is listed twice", name.at, "name each weak secret once")
            values = None if among is None else tuple(checker.of_type(each, symbol.type, local) for each in among)
            secrets.append((symbol(), values))
        text = printer.secrets(declaration._replace(variables=()))
        if declaration.keyword == "weaksecret":
            return Query(
                text, "weak-secrecy", logic.WeakSecrecy(tuple(name for name, _ in secrets)), declaration.at, group
            )
        return Query(text, "strong-secrecy", logic.StrongSecrecy(tuple(secrets)), declaration.at, group)

    def _claim(self, part: tree.Statement, local: Locals) -> tuple[QueryKind, logic.Claim]:
        flags([each for each in part.options if not each.text.startswith("cv_")], _SECRET_OPTIONS + _QUERY_OPTIONS)
        self._compares_names = False
        public = tuple(variable for name in part.public for variable in self._bindings(name))
        secret = self._bindings(part.secret) if part.secret else ()
        if part.formula:
            self.messages.choice = self.two_sided or part.secret is not None
            kind, claim = self._correspondence(part.formula, local)
        elif is_real_or_random(part):
            return "real-or-random", logic.RealOrRandom(secret, public)
        else:
            assert part.secret
            value = Var(part.secret.text)
            bound = self.watch.secret_events[part.secret.text](value)
            premises = Fact("event", (bound,), self.last_phase), Fact("attacker", (value,), self.last_phase)
            kind, claim = "secrecy", Correspondence(premises, (), logic.NEVER)
        if part.formula and part.secret:
            return kind, logic.Unsupported("a lemma for a real-or-random query")
        claim.public = frozenset(public)
        if self._compares_names:
            feature = "`new n` in a disequality, or in a nested comparison, of a conclusion"
            return kind, logic.Unsupported(feature, public=claim.public)
        return kind, claim

    def _bindings(self, name: tree.Name) -> tuple[Var, ...]:
        if name.text not in self.watch.bindings:
            hint = f"for a free name, write attacker({name.text})" if self.scope.find(name.text) else ""
            hint = hint or "expected a variable or a name that the process binds"
            raise InputError(f"the process does not bind {name.text}", name.at, hint)
        return tuple(self.watch.bindings[name.text])

    def _correspondence(self, node: tree.Node, local: Locals) -> tuple[QueryKind, Correspondence]:
        self._origins = {}
        node, local = self.messages.unfolded(node, local)
        implies = node if isinstance(node, tree.Infix) and node.operator == "==>" else None
        parts = self._premises(implies.left if implies else node, local)
        facts = [each for each in parts if isinstance(each, Fact)]
        if not facts:
            raise InputError(
                "a query needs a fact among its premises", node.at, "expected attacker(M) or event(e(...))"
            )
        conclusion = self._conclusion(implies.right, local) if implies else logic.NEVER
        _settle_injectivity(facts, conclusion, node)
        _check_times([*parts, *logic.leaves(conclusion)], node)
        kind: QueryKind = "correspondence"
        if conclusion is logic.NEVER:
            kind = "secrecy" if all(each.kind == "attacker" for each in facts) else "reachability"
        origins = self._take_origins(parts)
        self._compares_names = not self._origins.keys().isdisjoint(variables(terms_of(_timeless(conclusion))))
        conditions = tuple(each for each in parts if isinstance(each, Comparison))
        return kind, Correspondence((*origins, *facts), conditions, self._with_origins(conclusion))

    def _premises(self, node: tree.Node, local: Locals) -> list[Fact | Comparison]:
        node, local = self.messages.unfolded(node, local)
        if isinstance(node, tree.Infix) and node.operator == "&&":
            return [part for each in operands(node, "&&") for part in self._premises(each, local)]
        if isinstance(node, tree.Infix) and node.operator in ("||", "==>"):
            raise InputError(f"{node.operator} cannot be used in a premise", node.at, "expected facts joined by &&")
        return [self._leaf(node, local)]

    def _leaf(self, node: tree.Node, local: Locals) -> Fact | Comparison:
        if isinstance(node, tree.Call) and node.name.text == "subterm":
            check_arity(node, [None, None], self.scope)
            return Comparison("subterm", *(self.messages.message(arg, local).term for arg in node.args))
        return self.messages.comparison(node, local) or checked_fact(node, self.messages, local, self.last_phase)

    def _conclusion(self, node: tree.Node, local: Locals) -> Formula:
        node, local = self.messages.unfolded(node, local)
        if isinstance(node, tree.Name) and node.text in ("true", "false"):
            return logic.ALWAYS if node.text == "true" else logic.NEVER
        if isinstance(node, tree.Infix) and node.operator in ("&&", "||"):
            parts = tuple([self._conclusion(each, local) for each in operands(node, node.operator)])
            return AllOf(parts) if node.operator == "&&" else AnyOf(parts)
        if not isinstance(node, tree.Infix) or node.operator != "==>":
            return self._leaf(node, local)
        fact, *others = self._premises(node.left, local)
        if others or not isinstance(fact, Fact) or fact.kind != "event":
            raise InputError("a nested ==> needs one event on its left", node.left.at, "expected event(e(...)) ==> ...")
        conclusion = self._conclusion(node.right, local)
        fact.injective |= logic.has_injective(conclusion)
        return Nested(fact, conclusion)

    # `new n`

    def _created(self, node: tree.Created | tree.Wildcard, local: Locals) -> Typed:
        if isinstance(node, tree.Wildcard):
            raise InputError("* cannot be used in a query", node.at, "it is only for nounif, noselect and select")
        symbol, labels = creation(node, self.watch)
        name, values = Var(symbol.name, symbol.type), []
        for label, value in node.bindings:
            if label.text not in labels:
                hint = "expected a variable bound before it, or !1, !2, ... for the replications above it"
                raise InputError(f"{label.text} is not defined at new {symbol.name}", label.at, hint)
            values.append(self.messages.of_type(value, labels[label.text].type, local))
        event = self.watch.creation_events[symbol.name][labels_of(node)]
        self._origins[name] = Fact("event", (event(name, *values),), self.last_phase)
        return Typed(name, symbol.type)

    def _take_origins(self, leaves: Iterable[Fact | Comparison]) -> list[Fact]:
        taken = [self._origins.pop(each) for each in variables(terms_of(leaves)) if each in self._origins]
        return [*self._take_origins(taken), *taken] if taken else []

    def _with_origins(self, formula: Formula) -> Formula:
        if not self._origins:
            return formula
        if isinstance(formula, AllOf | AnyOf):
            return (
                type(formula)(tuple([self._with_origins(each) for each in formula.parts])) if formula.parts else formula
            )
        waiting = dict(self._origins)
        origins = self._take_origins([formula.fact if isinstance(formula, Nested) else formula])
        if isinstance(formula, Nested):
            formula = Nested(formula.fact, self._with_origins(formula.conclusion))
        self._origins = waiting
        return AllOf((*origins, formula)) if origins else formula


def _timeless(formula: Formula, is_nested: bool = False) -> list[Comparison]:
    """The disequalities, and the comparisons under a second `==>`."""
    if isinstance(formula, Nested):
        return _timeless(formula.conclusion, True)
    if isinstance(formula, AllOf | AnyOf):
        return [each for part in formula.parts for each in _timeless(part, is_nested)]
    return [formula] if isinstance(formula, Comparison) and (is_nested or formula.operator == "<>") else []


def _check_times(leaves: list[Fact | Comparison], node: tree.Node) -> None:
    sides = terms_of(each for each in leaves if isinstance(each, Comparison))
    messages = [
        *terms_of(each for each in leaves if isinstance(each, Fact)),
        *(each for each in sides if each.type != TIME),
    ]
    for variable in (each for each in variables(messages) if each.type == TIME):
        raise InputError(
            f"the time {variable.name} is no message", node.at, "expected it after @, or compared with a time"
        )
    given = {each.at for each in leaves if isinstance(each, Fact)}
    for variable in variables(sides):
        if variable.type == TIME and variable not in given:
            hint = f"expected a fact followed by @{variable.name}"
            raise InputError(f"the time {variable.name} belongs to no fact", node.at, hint)


def _is_plain(formula: Formula) -> bool:
    if isinstance(formula, AllOf | AnyOf):
        return all(map(_is_plain, formula.parts))
    return not isinstance(formula, Nested) and not logic.has_injective(formula)


def _settle_injectivity(premises: list[Fact], conclusion: Formula, node: tree.Node) -> None:
    """Make a lone event before an injective conclusion injective too. As in ProVerif, the conclusion decides."""
    if not logic.has_injective(conclusion):
        for each in premises:
            each.injective = False
    elif not any(each.injective for each in premises):
        events = [each for each in premises if each.kind == "event"]
        if len(events) != 1:
            raise InputError(
                "an injective conclusion needs an injective premise", node.at, "expected inj-event before ==>"
            )
        events[0].injective = True
