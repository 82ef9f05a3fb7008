"""The attacker's uses of destructors and equations, instantiated on the terms that it might get hold of."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import product

from elench.engine.language.problem import Problem
from elench.engine.provers.asp.cases import Case
from elench.engine.provers.asp.nodes import Graph, Node
from elench.engine.provers.symbolic.abilities import Ability, abilities, is_buildable, is_public, public_rules
from elench.engine.terms.normal_forms import under
from elench.engine.terms.term import FAIL, App, Kind, Substitution, Symbol, Term, Var, subterms, variables
from elench.engine.terms.unify import resolved

GENERATIONS = 2  # how often an ability may apply to a term that only an ability made
LATER_OPENINGS = 30  # of such terms, for each session
_PASSED = Symbol("passed", Kind.NAME, private=True, hidden=True)()


def checks(problem: Problem) -> list[Ability]:
    """The rules that give nothing new, such as the check of a signature. They serve as tests."""
    useful = abilities(problem)
    found = [each._replace(result=_PASSED) for each in public_rules(problem) if each not in useful]
    return [each for each in found if each.anchors() and FAIL() not in each.args]


class Openings:
    """What the attacker can take apart. `emitted` has each part of what it may get; `sourced`, what each case opens.

    With `testing`, a case is kept even if it gives nothing new.
    """

    def __init__(
        self, graph: Graph, abilities: list[Ability], copies: int, merged: dict[Node, list[Node]], testing: bool
    ) -> None:
        self.testing = testing
        self.graph = graph
        self.merged = merged
        self.copies = copies
        self.emitted: dict[Node, None] = {}
        self.sourced: list[tuple[Case, Node]] = []
        self.anchored = [each for each in abilities if self._anchors(each)]
        # A sum can be put together in endless ways, so an ability that takes one is applied to whatever fits.
        floating = [each for each in abilities if self._floats(each)]
        self.floating = [
            _applied(each.renamed()) for each in floating for _ in range(1 if each.result.ground else copies)
        ]

        for case in self.floating:
            graph.keep_stuck(tuple(case.needs), {})

    def _anchors(self, ability: Ability) -> list[App]:
        return [anchor for anchor in ability.anchors() if not self.graph.theory.may_collapse(anchor)]

    def _floats(self, ability: Ability) -> bool:
        """So can arithmetic, but a public key such as exp(g, k) gives the result nothing."""
        given = set(variables([ability.result]))
        loose = [each for each in ability.anchors() if self.graph.theory.may_collapse(each)]
        matters = any(self.graph.theory.sum_of(each) or given.intersection(variables([each])) for each in loose)
        return matters or not self._anchors(ability)

    def close(self, given: Iterable[Term], clear: Container[Term]) -> None:
        """Work out all that may come of the `given` messages. The attacker has sent the `clear` variables."""
        terms = [*given, *(term for case in self.floating for term in case.gives)]
        for generation in range(GENERATIONS + 1):
            fresh = [node for term in terms for node in self._emit(self.graph.node(term, generation))]
            fresh += [node for atom in self._logarithms(clear) for node in self._emit(atom)]
            if generation < GENERATIONS:
                opened = [(case, node) for node in fresh if node.is_atom for case in self._opened(node, generation)]
                if generation:
                    opened.sort(key=lambda each: (len(each[0].equal), each[1].term.size))
                    del opened[LATER_OPENINGS * self.copies :]
                self.sourced += opened
                terms = [term for case, _ in opened for term in case.gives]
        self._map_sums()

    def _logarithms(self, clear: Container[Term]) -> list[Node]:
        """The exponents of the elements that may be heard, if a pattern such as exp(g, x) could bind one."""
        if not self.graph.theory.group:
            return []
        for case in (*self.floating, *(case for case, _ in self.sourced)):
            for term in case.terms():
                self.graph.node(term)
        powers = {node: node.operands.atoms for node in self.graph.nodes if node.operands and node.operands.is_element}
        binds = any(each.is_variable and each.term not in clear for atoms in powers.values() for each in atoms)
        return [atom for node in self.emitted for atom in powers.get(node, ())] if binds else []

    def reduce(self, remainders: Mapping[Term, Case]) -> list[Node]:
        """Let the attacker take its own messages off the sums that it may hear, and return those sums."""
        reduced = [node for node in self.emitted if node.sum and node.term in remainders]
        for node in reduced:
            self.sourced.append((remainders[node.term], node))
            self.emitted[self.graph.node(remainders[node.term].gives[0])] = None
        return reduced

    def _map_sums(self) -> None:
        """Apply the model's own words of homomorphisms to each sum that may be heard, no deeper than the model does."""
        theory = self.graph.theory
        terms = subterms(node.term for node in self.graph.nodes) if theory.homomorphisms else ()
        used = [word for term in terms if (sum := theory.sum_of(term)) for word, _ in theory.vector(term, sum)]
        words = {word[cut:end]: None for word in used for end in range(len(word) + 1) for cut in range(end)}
        deepest = max(map(len, words), default=0)
        for node, word in product([each for each in self.emitted if each.sum], words):
            vector = theory.vector(node.term, word[-1].homomorphism.source)
            fits = len(vector) > 1 and all(len(word + inner) <= deepest for inner, _ in vector)
            if fits and all(is_public(letter.homomorphism.symbol) for letter in word):
                image = under(word, node.term)
                assert isinstance(image, App)
                keys = [key for letter in word for key in letter.key]
                self.sourced.append((Case(needs=keys, gives=[image], hint=image), node))
                self.emitted[self.graph.node(image)] = None

    def _emit(self, node: Node) -> Iterator[Node]:
        if node not in self.emitted:
            self.emitted[node] = None
            yield node
            parts = [*(node.operands.surface if node.operands else node.args), *self.merged.get(node, ())]
            parts += [
                arg
                for variant in (*node.reductions, *node.forms)
                if not variant.equal or not node.is_atom
                for arg in variant.args
            ]
            if node.sum:
                parts += [self.graph.node(atom) for _, atom in self.graph.theory.vector(node.term, node.sum)]
            for part in parts:
                yield from self._emit(part)

    def _opened(self, source: Node, generation: int) -> Iterator[Case]:
        assert isinstance(source.term, App)
        for general in self.anchored:
            if any(anchor.head is source.head for anchor in self._anchors(general)) and not (
                generation and general.grows()
            ):
                ability = general.renamed()
                for anchor in self._anchors(ability):
                    if anchor.head is source.head:
                        yield from self._at(ability, anchor, source)

    def _at(self, ability: Ability, anchor: App, source: Node) -> Iterator[Case]:
        assert isinstance(source.term, App)
        for pairs, values in self.graph.unified((anchor,), (source.term,)):
            self.graph.keep_stuck(ability.args, values)
            args = tuple(_replaced(arg, anchor, source.term, values) for arg in ability.args)
            result = self.graph.theory.normal(resolved(ability.result, values))
            gives = [] if result is _PASSED or is_buildable(result, ()) else [result]
            if gives or self.testing:
                needs = [part for arg in args for part in _around(arg, source.term)]
                yield Case(equal=pairs, needs=needs, gives=gives, hint=ability.head.of(args))


def _applied(ability: Ability) -> Case:
    gives = [] if ability.result is _PASSED else [ability.result]
    return Case(needs=list(ability.args), gives=gives, hint=ability.head.of(ability.args))


def _replaced(term: Term, anchor: App, source: App, values: Substitution) -> Term:
    if term is anchor:
        return source
    if isinstance(term, Var):
        return resolved(term, values)
    return term.head.of(tuple(_replaced(arg, anchor, source, values) for arg in term.args))


def _around(term: Term, source: App) -> list[Term]:
    """What the attacker needs besides the source, to build the term."""
    if isinstance(term, App) and source in term.args and not term.head.private:
        return [arg for arg in term.args if arg is not source]
    return [] if term is source else [term]
