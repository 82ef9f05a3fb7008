"""Build the parse tree: one method for each rule of proverif.lark, called by lark with that rule's children.

A step such as `out(c, M)` is built with no continuation, and `followed` or `branched` then supplies it.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from elench.engine.language.syntax import limits, tree
from elench.engine.language.syntax.tree import Name, Node
from elench.engine.source import InputError, Position

Children: TypeAlias = list[Any]


def _span(first: Position, last: Position) -> Position:
    """The stretch from one place to another, or the first alone if they are on different lines."""
    if first.line != last.line:
        return first
    return Position(first.source, first.line, first.column, last.column + last.width - first.column)


def _natural(token: Name) -> int:
    digits = token.text.lstrip("0") or "0"
    if len(digits) > len(str(limits.NATURAL)) or int(digits) > limits.NATURAL:
        raise InputError("this number is too large", token.at, f"the limit is {limits.NATURAL:,}")
    return int(digits)


def _chained(left: Node, at: Position) -> int:
    """The length of a chain that groups to the left. It is that deep, though the parser keeps none of it open."""
    length = left.chained + 1 if isinstance(left, tree.Infix | tree.Offset) else 1
    if length > limits.NESTING:
        raise InputError("this is nested too deeply", at, f"the limit is {limits.NESTING:,} operators in a row")
    return length


def _call(name: Name, args: tuple[Node, ...], close: Name) -> tree.Call:
    return tree.Call(_span(name.at, close.at), name, args)


class Builder:
    def sequence(self, children: Children) -> tuple[Any, ...]:
        return tuple(children)

    def first(self, children: Children) -> Any:
        return children[0]

    def public(self, children: Children) -> Any:
        return children[0] if children else ()

    parameters = public

    def nothing(self, children: Children) -> None:
        return None

    # Files and declarations

    def model(self, children: Children) -> tree.File:
        declarations, keyword, *processes = children
        return tree.File(declarations, tuple(processes), keyword.at)

    def library(self, children: Children) -> tree.File:
        return tree.File(children[0])

    def declarations(self, children: Children) -> tuple[tree.Declaration, ...]:
        return tuple(each for each in children if each is not None)

    def type_declaration(self, children: Children) -> tree.Signature:
        return tree.Signature("type", (children[0],), options=children[1])

    def channel_declaration(self, children: Children) -> tree.Signature:
        return tree.Signature("free", children[1], type=children[0])

    def constant_declaration(self, children: Children) -> tree.Signature:
        keyword, names, type, options = children
        return tree.Signature(keyword.text, names, (), type, options)

    def function_declaration(self, children: Children) -> tree.Signature:
        name, argument_types, type, rules, options = children
        return tree.Signature("fun", (name,), argument_types, type, options, rules or ())

    def relation_declaration(self, children: Children) -> tree.Signature:
        keyword, name, argument_types, options = children
        return tree.Signature(keyword.text, (name,), argument_types or (), None, options)

    def parameter_declaration(self, children: Children) -> tree.Signature:
        return tree.Signature("param", children[0], options=children[1])

    def rule_declaration(self, children: Children) -> tree.Rules:
        return tree.Rules(children[0].text, *children[1:])

    def elimtrue_declaration(self, children: Children) -> tree.Rules:
        return tree.Rules("elimtrue", (self.quantified(children),))

    def macro_declaration(self, children: Children) -> tree.Macro:
        return tree.Macro(children[0].text, *children[1:])

    def setting(self, children: Children) -> tree.Setting:
        return tree.Setting(*children)

    def integer(self, children: Children) -> int:
        minus, digits = children
        if len(digits.text) > limits.WEIGHT_DIGITS:
            raise InputError("this weight is too large", digits.at, f"the limit is {limits.WEIGHT_DIGITS} digits")
        return -int(digits.text) if minus else int(digits.text)

    def option(self, children: Children) -> tree.Option:
        name, *given = children
        values = None if not given else (given[0],) if isinstance(given[0], Name) else given[0]
        return tree.Option(name.at, name.text, values)

    def variables(self, children: Children) -> tuple[tree.Variable, ...]:
        name, type, or_fail, rest = children
        return (tree.Variable(name.at, name.text, type, or_fail is not None), *(rest or ()))

    def same_type(self, children: Children) -> tuple[tree.Variable, ...]:
        name, rest = children
        return (rest[0]._replace(at=name.at, text=name.text), *rest)

    def quantified(self, children: Children) -> tree.Quantified:
        return tree.Quantified(children[0] or (), children[1])

    def definition(self, children: Children) -> tree.Definition:
        return tree.Definition(*children)

    def expansion(self, children: Children) -> tree.Expansion:
        return tree.Expansion(*children)

    # Queries and hints

    def statements(self, children: Children) -> tree.Statements:
        keyword, (variables, parts), options = children
        return tree.Statements(keyword.text, variables or (), parts, options)

    def statement(self, children: Children) -> tree.Statement:
        return tree.Statement(children[0].at, children[0], None, *children[1:])

    def secret_statement(self, children: Children) -> tree.Statement:
        keyword, name, public, options = children
        return tree.Statement(_span(keyword.at, name.at), None, name, public, options)

    def lemma_for_secret(self, children: Children) -> tree.Statement:
        return tree.Statement(children[0].at, *children)

    def put_begin(self, children: Children) -> tree.PutBegin:
        return tree.PutBegin(children[1], children[0].text == "inj-event")

    def secrets(self, children: Children) -> tuple[Any, ...]:
        name, among, rest = children
        return ((name, among), *(rest or ()))

    def strong_secrets(self, children: Children) -> tree.Secrets:
        keyword, (variables, secrets) = children
        return tree.Secrets(keyword.at, "noninterf", variables or (), secrets)

    def weak_secret(self, children: Children) -> tree.Secrets:
        return tree.Secrets(children[0].at, "weaksecret", (), tuple((name, None) for name in children[1]))

    def hint(self, children: Children) -> tree.Hint:
        keyword, (variables, fact), *rest = children
        return tree.Hint(fact.at, keyword.text, variables or (), fact, *rest)

    def wildcard(self, children: Children) -> tree.Wildcard:
        return tree.Wildcard(_span(children[0].at, children[1].at), children[1])

    def created(self, children: Children) -> tree.Created:
        keyword, name, *bindings = children
        return tree.Created(_span(keyword.at, name.at), name, tuple(bindings))

    def label(self, children: Children) -> tuple[Name, Node]:
        if len(children) == 2:
            return children[0], children[1]
        bang, number, value = children
        return Name(_span(bang.at, number.at), f"!{_natural(number)}"), value

    def abbreviation(self, children: Children) -> tree.Let:
        *_, name, value, then = children
        return tree.Let(children[0].at, tree.Variable(*name), value, then, None)

    def in_phase(self, children: Children) -> Any:
        return children[0]._replace(phase=_natural(children[1]))

    def at_time(self, children: Children) -> Any:
        return children[0]._replace(time=children[1])

    # Terms and patterns

    def number(self, children: Children) -> tree.Number:
        return tree.Number(children[0].at, _natural(children[0]))

    def fail(self, children: Children) -> tree.Fail:
        return tree.Fail(children[0].at)

    def call(self, children: Children) -> tree.Call:
        return _call(*children)

    def use(self, children: Children) -> tree.Call:
        return _call(*children) if len(children) > 1 else tree.Call(children[0].at, children[0], ())

    def group(self, children: Children) -> Any:
        opening, fields, close = children
        return fields[0] if len(fields) == 1 else _call(Name(opening.at, ""), fields, close)

    def choice(self, children: Children) -> tree.Call:
        keyword, left, right, close = children
        return _call(Name(keyword.at, "choice"), (left, right), close)

    def infix(self, children: Children) -> tree.Infix:
        left, operator, right = children
        return tree.Infix(_span(left.at, right.at), operator.text, left, right, _chained(left, operator.at))

    def offset(self, children: Children) -> tree.Offset:
        left, (sign, operator), right = children
        at = _span(left.at, right.at)
        if isinstance(right, tree.Number):
            return tree.Offset(at, left, right.value if operator == "+" else -right.value, _chained(left, sign))
        if operator == "+" and isinstance(left, tree.Number):
            return tree.Offset(at, right, left.value)
        if (
            operator == "+"
            and isinstance(left, tree.Offset)
            and isinstance(left.base, tree.Number)
            and left.amount >= 0
        ):
            return tree.Offset(at, right, left.base.value + left.amount)
        raise InputError(f"'{operator}' needs a number", at, "expected M + n, n + M or M - n, with n written in digits")

    def variable(self, children: Children) -> tree.Variable:
        return tree.Variable(children[0].at, children[0].text, children[1])

    def equals(self, children: Children) -> tree.Equals:
        return tree.Equals(_span(children[0].at, children[1].at), children[1])

    # Steps

    def followed(self, children: Children) -> Any:
        return children[0]._replace(then=children[1])

    def branched(self, children: Children) -> Any:
        return children[0]._replace(then=children[1], otherwise=children[2])

    def fresh(self, children: Children) -> tree.New:
        keyword, name, arguments, type = children
        return tree.New(_span(keyword.at, type.at), tree.Variable(name.at, name.text, type), arguments, None)

    def random(self, children: Children) -> tree.New:
        name, type = children
        return tree.New(_span(name.at, type.at), tree.Variable(name.at, name.text, type), None, None)

    def assignment(self, children: Children) -> tree.Let:
        name, type, value = children
        return tree.Let(_span(name.at, value.at), tree.Variable(name.at, name.text, type), value, None, None)

    def event(self, children: Children) -> tree.Event:
        return tree.Event(_span(children[0].at, children[1].at), children[1], None)

    def insert(self, children: Children) -> tree.Insert:
        entry = _call(*children[1:])
        return tree.Insert(_span(children[0].at, entry.at), entry, None)

    def test(self, children: Children) -> tree.If:
        return tree.If(_span(children[0].at, children[1].at), *children[1:])

    def let(self, children: Children) -> tree.Let:
        keyword, pattern, value = children
        return tree.Let(_span(keyword.at, value.at), pattern, value, None, None)

    def such_that(self, children: Children) -> tree.SuchThat:
        keyword, variables, fact, options = children
        return tree.SuchThat(_span(keyword.at, fact.at), variables, fact, options, None, None)

    def get(self, children: Children) -> tree.Get:
        keyword, name, fields, close, condition, options = children
        entry = _call(name, fields, close)
        return tree.Get(_span(keyword.at, entry.at), entry, condition, options, None, None)

    def input(self, children: Children) -> tree.Input:
        keyword, channel, pattern, close, options = children
        return tree.Input(_span(keyword.at, close.at), channel, pattern, options, None)

    def output(self, children: Children) -> tree.Output:
        keyword, channel, message, close = children
        return tree.Output(_span(keyword.at, close.at), channel, message, None)

    def phase(self, children: Children) -> tree.Phase:
        keyword, number = children
        return tree.Phase(_span(keyword.at, number.at), _natural(number), None)

    def sync(self, children: Children) -> tree.Sync:
        keyword, number, tag = children
        return tree.Sync(_span(keyword.at, number.at), _natural(number), tag and tag.text, None)

    # Processes

    def nil(self, children: Children) -> tree.Nil:
        (word,) = children
        if word.text.strip("0") not in ("", "yield"):
            raise InputError(f"unexpected '{word.text}'", word.at, "expected a process; the empty process is 0")
        return tree.Nil(word.at)

    def parallel(self, children: Children) -> tree.Parallel:
        left, bar, right = children
        return tree.Parallel(bar.at, (left, *(right.branches if isinstance(right, tree.Parallel) else [right])))

    def replicate(self, children: Children) -> tree.Replicate:
        keyword, index, bound, then = children
        return tree.Replicate(keyword.at, index and (index, bound), then)

    def run(self, children: Children) -> tree.ProcessCall:
        call = self.use(children[:-1])
        return tree.ProcessCall(call.at, call, children[-1])

    def program(self, children: Children) -> Any:
        """`name { P` and a `}` after an output only tell CryptoVerif how to cut an implementation into programs."""
        return children[-1]

    def tag_prefix(self, children: Children) -> str:
        words: list[str] = [each.text for each in children]
        if words == ["no", "tag", "prefix"]:
            return ""
        if words[:2] != ["tag", "prefix"]:
            raise InputError("unknown sync option", children[0].at, "expected 'tag prefix NAME' or 'no tag prefix'")
        return words[2]
