"""The coordinates of sums, for `rules/sums.lp`.

A sum is a vector over *elements*: an atom under a word of homomorphisms. The basis has the atoms that occur in a sum,
those that an equation could set against one, and a name of the attacker's.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, product
from typing import NamedTuple

from elench.engine.kernel.schedule import own_name
from elench.engine.provers.asp.nodes import Graph, Node, alignments
from elench.engine.terms.normal_forms import Sum, Word
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.term import Var


class Element(NamedTuple):
    sum: Sum
    word: Word
    atom: Node


class Summand(NamedTuple):
    word: Word
    node: Node
    times: int


def source_of(word: Word, sum: Sum) -> Sum:
    return word[-1].homomorphism.source if word else sum


class Basis:
    """The elements over which sums are vectors. With `open_sums`, a variable in a sum gets a vector that is guessed."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.summands: dict[Node, list[Summand]] = {}
        self.open_sums: dict[tuple[Node, Sum], Node] = {}
        self.elements: dict[Element, int] = {}
        self.own: list[Node] = []
        self._atoms: dict[Sum, dict[Node, None]] = {}
        self._words: dict[Sum, dict[Word, None]] = {}
        for node in graph.nodes:  # the list grows as summands become nodes
            if node.sum and not isinstance(node.term, Var):
                self._take_apart(node, node.sum)
        if graph.theory.group and self._atoms:
            self._add_arbitrary(graph.theory.group.operators)

    def _take_apart(self, node: Node, sum: Sum) -> None:
        self.summands[node] = []
        self._meet(sum)
        for (word, term), times in self.graph.theory.vector(node.term, sum).items():
            part, inner = self.graph.node(term), source_of(word, sum)
            self._meet(inner)
            for cut in range(len(word)):
                self._meet(word[cut].homomorphism.target)
                self._words[word[cut].homomorphism.target][word[cut:]] = None
                for key in word[cut].key:
                    self.graph.node(key)
            if part.is_variable:
                if (part, inner) not in self.open_sums:
                    self.open_sums[part, inner] = self.graph.new(Var("sum"))
                    self.open_sums[part, inner].sum = inner
                part = self.open_sums[part, inner]
            else:
                self._atoms[inner][part] = None
            self.summands[node].append(Summand(word, part, times))

    def _add_arbitrary(self, its: Operators) -> None:
        """For each operand that is a sum or may be one, a summand that can be any element, or any exponent."""
        arithmetic = [node.operands for node in self.graph.nodes if node.operands]
        bases = dict.fromkeys(base for each in arithmetic for base in each.bases)
        atoms = dict.fromkeys(atom for each in arithmetic for atom in each.atoms)
        for operand, sum in product([*(bases | atoms)], self._atoms):
            if (operand.sum is sum and not operand.term.ground) or (operand, sum) in self.open_sums:
                unknown = Var("any", (its.identity if operand in bases else its.one).type)
                self.own.append(self.graph.node(its.inverse(unknown) if operand in bases else its.neg(unknown)))
                self._atoms[sum][self.own[-1]] = None

    def _meet(self, sum: Sum) -> None:
        if sum not in self._atoms:
            self.own.append(self.graph.node(own_name(1, sum.operator.type)))
            self._atoms[sum], self._words[sum] = {self.own[-1]: None}, {(): None}

    def complete(self, equations: Iterable[tuple[Node, Node]]) -> None:
        """Add the atoms that these pairs of nodes could set against a sum, and number the elements."""
        if not self._atoms:
            return
        for group in _facing([*equations, *((variable, node) for (variable, _), node in self.open_sums.items())]):
            for sum in {node.sum: None for node in group if node.sum}:
                self._atoms[sum].update((node, None) for node in group if node.sum is not sum)
        for sum, words in self._words.items():
            for word in words:
                for atom in self._atoms[source_of(word, sum)]:
                    self.elements[Element(sum, word, atom)] = self.graph.number()

    def merges(self) -> Iterable[tuple[Element, Element]]:
        """The pairs of elements that might be equal."""
        alike: dict[object, list[Element]] = {}
        for element in self.elements:
            if not element.atom.sum:
                head = None if element.atom.operands else element.atom.head
                shape = element.sum, tuple(letter[:2] for letter in element.word), head
                alike.setdefault(shape, []).append(element)
        for elements in alike.values():
            for one, other in combinations(elements, 2):
                if all(self.graph.compatible(*pair) for pair in zip(self.parts(one), self.parts(other), strict=True)):
                    yield other, one

    def parts(self, element: Element) -> list[Node]:
        return [element.atom, *(self.graph.node(key) for letter in element.word for key in letter.key)]

    def images(self) -> Iterable[tuple[Word, Element, Element]]:
        """Each word that is applied to a summand, with an element and its image."""
        words = {each.word: None for summands in self.summands.values() for each in summands if each.word}
        words |= {element.word[:1]: None for element in self.elements if element.word}
        for word, element in product(words, self.elements):
            image = Element(word[0].homomorphism.target, word + element.word, element.atom)
            if element.sum is word[-1].homomorphism.source and image in self.elements:
                yield word, element, image


def _facing(pairs: list[tuple[Node, Node]]) -> list[list[Node]]:
    """Groups of atoms and sums that could be made equal, directly or through variables."""
    leader: dict[Node, Node] = {}

    def find(node: Node) -> Node:
        while leader.get(node, node) is not node:
            node = leader[node]
        return node

    groups: list[list[Node]] = []
    offered: list[tuple[Node, Node]] = []
    seen = set(pairs)
    for one, other in pairs:
        if one.is_variable and other.is_variable:
            leader[find(one)] = find(other)
        elif one.is_variable or other.is_variable:
            offered.append((one, other) if one.is_variable else (other, one))
        elif one.sum or other.sum:
            groups.append([one, other])
        elif one.is_atom and one.head is other.head:
            inner = (pair for args, others in alignments(one, other) for pair in zip(args, others, strict=True))
            fresh = [pair for pair in dict.fromkeys(inner) if pair not in seen and pair[0] is not pair[1]]
            seen.update(fresh)
            pairs += fresh
    values: dict[Node, list[Node]] = {}
    for variable, node in offered:
        values.setdefault(find(variable), []).append(node)
    return groups + list(values.values())
