"""Write a bounded problem as facts. The header of each rule file says what its facts mean."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations

from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.attacker import Openings, checks
from elench.engine.provers.asp.basis import Basis
from elench.engine.provers.asp.cases import Case, Step
from elench.engine.provers.asp.meetings import Meetings
from elench.engine.provers.asp.nodes import WILDCARD, Graph, Node, Operands, Variant
from elench.engine.provers.symbolic.abilities import abilities, is_buildable, is_public
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.term import App, Symbol, Term, Var, substitute


class Facts:
    """The facts that the rule files read. `lines` lacks those that depend on whether types are respected."""

    def __init__(
        self, problem: Problem, meetings: Meetings, goals: Mapping[int, Case], given: list[Case], plain: bool
    ) -> None:
        self.problem = problem
        self.graph = Graph(problem, plain)
        self.lines: list[str] = []
        self.cases: dict[Case, int] = {}
        self._pending: list[Case] = []
        self._equations: list[tuple[Node, Node]] = []
        self._labels: dict[object, int] = {}
        unrolling = meetings.unrolling
        self._is_compared = unrolling.is_compared
        for step in unrolling.steps:
            cost = sum(isinstance(visit.node, pi.Input | pi.Output | pi.Event) for visit in step.visits)
            self._say("step", self._case(step), step.phase, cost)
            if unrolling.is_compared and step.useful:
                self._say("observable", self._case(step))
        for query, goal in goals.items():
            self._say("goal", query + 1, self._case(goal))
        for case in given:
            self._say("given", self._case(case))
        self._flush()
        merged: dict[Node, list[Node]] = {}
        for variable, value in self._equations:
            if variable.term in unrolling.merged:
                merged.setdefault(variable, []).append(value)
        usable = [each for each in abilities(problem) if not (plain and each.builds())]
        usable += checks(problem) if unrolling.is_compared else []
        self.openings = Openings(self.graph, usable, unrolling.sessions, merged, unrolling.is_compared)
        self.openings.close([*(term for case in self.cases for term in case.gives), *meetings.stored], unrolling.clear)
        for node in self.openings.reduce(unrolling.remainders):
            self._say("reduced", node.number)
        self._attacker()
        self.basis = Basis(self.graph)
        arithmetic = [node.operands for node in self.graph.nodes if node.operands]
        self.bases = {part for each in arithmetic for part in each.bases}
        self.exponents = {part for each in arithmetic for part in each.atoms}
        self._nodes(unrolling.clear)
        self._sums(unrolling.clear)

    def _say(self, predicate: str, *args: int | str) -> None:
        self.lines.append(f"{predicate}({','.join(map(str, args))}).")

    def _label(self, thing: object) -> int:
        if thing not in self._labels:
            self._labels[thing] = self.graph.number()
        return self._labels[thing]

    # Cases

    def _case(self, case: Case) -> int:
        if case not in self.cases:
            self.cases[case] = self.graph.number()
            self._pending.append(case)
        return self.cases[case]

    def _flush(self) -> None:
        while self._pending:
            case = self._pending.pop()
            number, node = self.cases[case], self.graph.node
            for left, right in case.equal:
                self._equal(number, node(left), node(right))
            for predicate, terms in (("needs", case.needs), ("gives", case.gives), ("hides", case.hides)):
                for term in terms:
                    self._say(predicate, number, node(term).number)
            for predicate, others in (
                ("requires", case.requires),
                ("implies", case.implies),
                ("excludes", case.excludes),
            ):
                for other in others:
                    self._say(predicate, number, self._case(other))
            for first, second in case.precedes:
                self._say("precedes", number, self._case(first), self._case(second))
            for options in case.choices:
                self._say("choice", number, choice := self.graph.number())
                for option in options:
                    self._say("option", choice, self._case(option))
            for differ in case.differ:
                self._differ(number, differ)

    def _equal(self, case: int, left: Node, right: Node) -> None:
        if left is not right:
            self._equations.append((left, right))
            self._say("equal", case, left.number, right.number)

    def _differ(self, case: int, differ: Differ) -> None:
        self._say("differ", case, number := self.graph.number())
        wild = dict.fromkeys(differ.universal, WILDCARD)
        for pair in differ.pairs:
            left, right = (self.graph.node(self._blurred(side, wild)) for side in pair)
            self._say("sides", number, left.number, right.number)

    def _blurred(self, term: Term, wild: Mapping[Var, Term]) -> Term:
        """The term, with each sum that has an arbitrary part taken to be arbitrary."""
        if isinstance(term, Var) or term.ground:
            return substitute(term, wild)
        if self.problem.theory.sum_of(term):
            return term if substitute(term, wild) is term else WILDCARD
        if self.problem.theory.may_collapse(term):  # not every element is a power, so the algebra must judge
            return term if substitute(term, wild) is term else Var("arbitrary")
        return term.head.of(tuple(self._blurred(arg, wild) for arg in term.args))

    def _attacker(self) -> None:
        for case, source in self.openings.sourced:
            self._say("opening" if case.equal else "sure_opening", self._case(case), source.number)
        for case in self.openings.floating:
            self._say("ability", self._case(case))
        self._flush()

    # Nodes

    def _nodes(self, clear: set[Var]) -> None:
        by_head: dict[Symbol, list[Node]] = {}
        for node in self.graph.nodes:
            if node in self.openings.emitted and node.term not in clear:
                self._say("emitted", node.number)
            if node.term is WILDCARD:
                self._say("wildcard", node.number)
            elif node.is_variable:
                self._say("variable", node.number)
            elif node.is_atom:
                self._atom(node)
                by_head.setdefault(node.head, []).append(node)
            elif node.operands:
                self._arithmetic(node, node.operands)
            if node.reductions:
                self._say("reduces", node.number, choice := self.graph.number())
                if self._is_compared:
                    self._say("unreduced", node.reductions[0].number)
                for variant in node.reductions:
                    self._say("option", choice, variant.number)
                    self._variant(variant._replace(equal=(*variant.equal, (node, variant.args[0])), args=()))
        for head, atoms in by_head.items():
            for one, other in combinations(atoms, 2):
                if self.graph.compatible(one, other):
                    self._say("compatible", one.number, other.number)
                    self._equations += [] if head.data else [(one, other)]

    def _atom(self, node: Node) -> None:
        number, head = node.number, node.head
        self._say("atom", number, self._label(head))
        for index, arg in enumerate(node.args):
            self._say("argument", number, index, arg.number)
        for form in node.forms:
            self._say("form", number, form.number)
            self._variant(form)
        flags = {
            "ground": node.term.ground,
            "public": is_buildable(node.term, ()),
            "buildable": is_public(head),
            "data": head.data and is_public(head),
            "private_data": head.data and not is_public(head),
        }
        for flag in filter(flags.get, flags):
            self._say(flag, number)

    def _arithmetic(self, node: Node, operands: Operands) -> None:
        self._say("arithmetic", node.number)
        for predicate, parts in ("operand", (*operands.bases, *operands.atoms)), ("surface", operands.surface):
            for part in dict.fromkeys(parts):
                self._say(predicate, node.number, part.number)
        for part in operands.atoms:
            if part.is_variable and part in self.bases:
                self._say("twofold", part.number)
        for flag, holds in ("ground", node.term.ground), ("public", is_buildable(node.term, ())):
            if holds:
                self._say(flag, node.number)

    def _variant(self, variant: Variant) -> None:
        for left, right in variant.equal:
            self._equal(variant.number, left, right)
        for index, arg in enumerate(variant.args):
            self._say("argument", variant.number, index, arg.number)

    # Sums

    def _sums(self, clear: set[Var]) -> None:
        basis, elements = self.basis, self.basis.elements
        basis.complete(self._equations)
        for sum in {element.sum: None for element in elements}:
            self._laws(sum)
        for node in basis.own:
            self._say("own", node.number)
        for node, summands in basis.summands.items():
            self._say("sum", node.number, self._label(node.sum))
            for index, (word, part, times) in enumerate(summands):
                self._say("summand", node.number, index, self._label(word) if word else "plain", part.number, times)
            if node.term.ground:
                self._say("ground_sum", node.number)
        for (variable, sum), node in basis.open_sums.items():
            self._say("open_sum", node.number, self._label(sum), variable.number)
            if variable in self.openings.emitted and variable.term not in clear:
                self._say("emitted", node.number)
        for element, number in elements.items():
            self._say("element", number, self._label(element.sum))
            self._say("plain" if not element.word else "wrapped", number, element.atom.number)
            for part in basis.parts(element):
                self._say("inside", number, part.number)
        for word in {word: None for word, _, _ in basis.images()}:
            self._say("word", self._label(word), self._label(word[-1].homomorphism.source))
            for key in (key for letter in word for key in letter.key):
                self._say("key", self._label(word), self.graph.node(key).number)
            if all(is_public(letter.homomorphism.symbol) for letter in word):
                self._say("public_word", self._label(word))
        for word, element, image in basis.images():
            self._say("image", self._label(word), elements[element], elements[image])
        for one, other in basis.merges():
            self._say("mergeable", elements[one], elements[other], case := self.graph.number())
            for left, right in zip(basis.parts(one), basis.parts(other), strict=True):
                self._equal(case, left, right)

    def _laws(self, sum: Sum) -> None:
        self._say("laws", self._label(sum), sum.kind)
        if is_public(sum.operator):
            self._say("public_operator", self._label(sum))
        if sum.zero:
            self._say("has_zero", self._label(sum))

    def sorts(self, typed: bool) -> list[str]:
        """The facts on types. With `typed`, a variable takes only its own type, or one that converts to or from it."""
        kin: dict[str | None, set[str | None]] = {}
        for one, other in () if self.problem.model.typed else self.problem.model.conversions:
            joined = kin.get(one, {one}) | kin.get(other, {other})
            kin |= dict.fromkeys(joined, joined)
        lines = []
        for node in self.graph.nodes:
            type = node.term.type if typed and not (isinstance(node.term, App) and node in self.basis.own) else None
            lines.append(f"sort({node.number},{self._label(frozenset(kin.get(type, {type}))) if type else 'any'}).")
        return lines

    def has_sorts(self) -> bool:
        """Whether respecting types would rule out some value."""
        return len({node.term.type for node in self.graph.nodes if node.is_variable} - {None}) > 1

    @cached_property
    def sums(self) -> dict[int, Sum]:
        return {number: thing for thing, number in self._labels.items() if isinstance(thing, Sum)}

    @cached_property
    def steps(self) -> dict[int, Step]:
        return {number: case for case, number in self.cases.items() if isinstance(case, Step)}
