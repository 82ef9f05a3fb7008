"""The most general solution of the equations of sums that an answer set solves.

clingo solves x + y = t with some x, often zero, and a world that differs in general may agree on that one. Adding a
fresh name of the attacker's to both x and y gives a solution of which the others are instances.
"""

from __future__ import annotations

from collections.abc import Iterable

from elench.engine.provers.asp.basis import Basis
from elench.engine.provers.asp.nodes import Node
from elench.engine.provers.planning.linear import Span, add_to
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.normal_forms import Sum, Word

Balance = tuple[Node, Node, Sum]
Column = dict[tuple[int, Word], int]  # how often a variable counts in each equation, under each word


def freedoms(basis: Basis, balances: Iterable[Balance]) -> list[dict[Node, int]]:
    """The ways to add one name to the variables' vectors, so many times to each, that keep every equation true."""
    columns: dict[Node, Column] = {node: {} for node in basis.open_sums.values()}
    for row, (left, right, sum) in enumerate(balances):
        for node, sign in (left, 1), (right, -1):
            if node.sum is sum:
                for word, part, times in basis.summands.get(node, [((), node, 1)]):
                    if part in columns:
                        add_to(columns[part], {(row, word): times}, sign, 2 if sum.kind == "xor" else 0)
    found = []
    for sum in dict.fromkeys(sum for _, sum in basis.open_sums if is_public(sum.operator)):
        nodes = [node for node in columns if node.sum is sum]
        for at, node in enumerate(nodes):
            earlier = Span([columns[each] for each in nodes[:at]], 2 if sum.kind == "xor" else 0)
            if (combination := earlier.combination(columns[node])) is not None:
                freedom = {node: 1} | {nodes[index]: -times for index, times in combination.items()}
                if sum.kind != "monoid" or min(freedom.values()) > 0:
                    found.append(freedom)
    return found
