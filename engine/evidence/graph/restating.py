"""A refutation's graph in the notation of its model, so that it reads as the replayed attack does.

A refutation has symbols of its own, so each fact is read again from its text, with the model's functions.
"""

from __future__ import annotations

import re

from elench.engine.evidence.graph.graph import Graph, Node
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.terms.term import App, Kind, Symbol, Term, Var

_CONNECTIVE = re.compile(r"( ==> | && )")
_TOKEN = re.compile(r"[\w']*\(|[\w']+|\)|, ")


def restated(graph: Graph, problem: Problem) -> Graph:
    notation = Notation(problem.theory)
    symbols = {each.name: each for each in problem.model.symbols if each.name and each.kind is Kind.CONSTRUCTOR}

    def applied(name: str, args: list[Term]) -> Term:
        head = symbols.get(name)
        if not head or head.arity != len(args):
            return Symbol(name, Kind.CONSTRUCTOR, (None,) * len(args))(*args) if args else Var(name or "()")
        if head in notation.sums:
            args = [
                part for each in args for part in (each.args if isinstance(each, App) and each.head is head else [each])
            ]
        return head.of(tuple(args))

    def fact(text: str) -> str:
        tokens, open_ = _TOKEN.findall(text), [("", list[Term]())]
        for token in tokens:
            if token.endswith("("):
                open_.append((token[:-1], []))
            elif token != ", " and (token != ")" or open_[1:]):
                term = applied(*open_.pop()) if token == ")" else applied(token, [])
                open_[-1][1].append(term)
        is_term = "".join(tokens) == text and len(open_) == len(open_[0][1]) == 1
        return notation.show(open_[0][1][0]) if is_term else text

    def node(old: Node) -> Node:
        return old._replace(text="".join(map(fact, _CONNECTIVE.split(old.text))), syntax=old.text)

    return Graph(graph.form, (each if each.syntax else node(each) for each in graph.nodes.values()))
