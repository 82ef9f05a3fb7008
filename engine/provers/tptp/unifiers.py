"""Recover the unifiers that a prover leaves out.

An inference is *resolved* by instances of its parents from which its conclusion follows without further
instantiation. They are found by redoing the inference in every way until a result subsumes the printed conclusion.
A rule's name only orders the search, so the rules of an unknown prover are resolved too.

A split (AVATAR; Voronkov 2014) replaces parts of a clause that share no variable by names. Its parent is matched with
the definitions of those names, whose variables get their values later, from the uses of each part.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Literal as OneOf
from typing import NamedTuple

from elench.engine.provers.tptp.calculus import Derived, Use, paramodulants, premise, resolvents, sides, simplifications
from elench.engine.provers.tptp.equations import Laws
from elench.engine.provers.tptp.formulas import (
    Compound,
    Inference,
    Literal,
    Literals,
    Statement,
    as_clause,
    variables_of,
)
from elench.engine.terms.term import App, Substitution, Term, Undecided, Var
from elench.engine.terms.unify import unify

# Whether to work modulo the equations, and how many conclusions to try.
_ATTEMPTS = ((False, 400), (True, 4000), (False, 20_000))
_LONG_CLAUSE = 20  # literals that count as one more conclusion
_MATCHING_RULES = ("rw", "sr", "csr", "demodulation", "subsumption_resolution", "unfolding")


class Definition(NamedTuple):
    """A propositional name for a part of a clause."""

    alias: Literal
    body: Literals


class Step(NamedTuple):
    """How a clause follows. An `input` is given, or comes from a formula that is no clause.

    The values in `uses` are terms over the variables of the clause and of the definitions in `splits`. Any other
    variable in them may take any value.
    """

    kind: OneOf["input", "inference", "unresolved"]
    uses: tuple[Use, ...] = ()
    splits: tuple[str, ...] = ()
    modulo: bool = False


class Proof:
    def __init__(self, statements: list[Statement]) -> None:
        self.statements = {each.name: each for each in statements}
        self.root = statements[-1].name
        self._sources: dict[str, list[Statement]] = {}
        self.definitions: dict[str, Definition] = {}
        self.clauses: dict[str, Literals] = {}
        for each in statements:
            if definition := self._definition(each):
                self.definitions[each.name] = definition
            elif each.role != "conjecture" and (clause := as_clause(each.formula)) is not None:
                self.clauses[each.name] = self._signs_repaired(each, clause)
        self.inputs = {name: clause for name, clause in self.clauses.items() if self._is_input(name)}
        self.laws = Laws(self.inputs)
        self.steps = {name: self._step(name) for name in self.clauses}

    def variables(self, name: str) -> list[Var]:
        return variables_of(self.definitions[name].body if name in self.definitions else self.clauses[name])

    def sources(self, name: str) -> list[Statement]:
        """The given formulas that an input clause was made from."""
        if name not in self._sources:
            statement = self.statements[name]
            own = [] if statement.parents or statement.introduced else [statement]
            inherited = {each.name: each for parent in statement.parents for each in self.sources(parent)}
            self._sources[name] = [*own, *inherited.values()]
        return self._sources[name]

    def _definition(self, statement: Statement) -> Definition | None:
        formula = statement.formula
        if statement.introduced and isinstance(formula, Compound) and formula.operator == "<=>":
            alias, body = as_clause(formula.parts[0]), as_clause(formula.parts[1])
            if alias and body and len(alias) == 1 and not alias[0].atom.args:
                return Definition(alias[0], body)
        return None

    def _signs_repaired(self, statement: Statement, clause: Literals) -> Literals:
        """The clause with its signs right. Vampire 4.2 prints a negative ground literal's name with the wrong one."""
        if statement.inference is None or not statement.inference.rule.startswith("avatar"):
            return clause
        wrong = set()
        for name, (alias, body) in self.definitions.items():
            if len(body) == 1 and body[0].atom.ground and not body[0].positive:
                if name in statement.parents and all(not each.atom.args for each in clause):
                    wrong.add(alias.negated())
                if any(alias.negated() in self.clauses.get(parent, ()) for parent in statement.parents):
                    wrong = (wrong - {alias.negated()}) | {alias}
        return tuple(each.negated() if each in wrong else each for each in clause)

    def _is_input(self, name: str) -> bool:
        parents = self.statements[name].parents
        return not parents or any(each not in self.clauses and each not in self.definitions for each in parents)

    def _step(self, name: str) -> Step:
        statement, target = self.statements[name], self.clauses[name]
        if name in self.inputs or statement.inference is None:
            return Step("input")
        cited = [each for each in statement.parents if each in self.definitions]
        parents = [each for each in statement.parents if each in self.clauses]
        if not parents:
            return self._component(cited[0], target)
        splits = tuple(each for each in cited if self.definitions[each].alias in target or not self.variables(each))
        if not any(map(self.variables, parents)):
            return Step("inference", tuple(Use(each, ()) for each in parents), splits)
        for alias, body in (self.definitions[each] for each in splits):
            if alias in target:
                target += body
            elif len(body) == 1 and not any(alias.negated() in self.clauses[each] for each in parents):
                target += (body[0].negated(),)
        for modulo, budget in _ATTEMPTS:
            if (uses := _Search(self, target, modulo, budget).uses(statement.inference)) is not None:
                return Step("inference", uses, splits, modulo)
        return Step("unresolved")

    def _component(self, name: str, target: Literals) -> Step:
        alias, body = self.definitions[name]
        if not self.variables(name):
            return Step("inference", (Use(name, ()),))
        uses = _Search(self, target, False, _ATTEMPTS[-1][1]).subsuming(premise(name, (*body, alias.negated())))
        return Step("unresolved") if uses is None else Step("inference", uses)


class _Exhausted(Exception):
    pass


class _Search:
    def __init__(self, proof: Proof, target: Literals, modulo: bool, budget: int) -> None:
        self.proof, self.laws, self.modulo, self.budget = proof, proof.laws, modulo, budget
        self.rigid = frozenset(variables_of(target))
        self.target = tuple(map(self.laws.literal, target)) if modulo else target

    def uses(self, inference: Inference) -> tuple[Use, ...] | None:
        try:
            for derived in self._conclusions(inference):
                if (uses := self.subsuming(derived)) is not None:
                    return uses
        except _Exhausted:
            pass
        return None

    def subsuming(self, derived: Derived) -> tuple[Use, ...] | None:
        literals = map(self.laws.literal, derived.literals) if self.modulo else derived.literals
        try:
            bindings = next(self._embeddings(sorted(literals, key=lambda each: -each.atom.size), {}), None)
        except _Exhausted:
            return None
        return None if bindings is None else derived.under(bindings).uses

    def _spend(self, cost: int = 1) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise _Exhausted

    def _embeddings(self, literals: list[Literal], given: Substitution) -> Iterator[Substitution]:
        if not literals:
            yield given
            return
        positive, atom = literals[0]
        for other in self.target:
            if other.positive == positive and other.atom.head is atom.head:
                for bindings in self._matches(atom, other.atom, given, self.rigid):
                    self._spend()
                    yield from self._embeddings(literals[1:], bindings)
        if literals[0].is_equality and not positive:
            if (solved := unify([(atom.args[1], atom.args[0])], given, self.rigid)) is not None:
                yield from self._embeddings(literals[1:], solved)

    def _matches(self, pattern: App, atom: App, given: Substitution, rigid: frozenset[Var]) -> Iterator[Substitution]:
        for side in sides(atom):
            if (bindings := unify([(side, pattern)], given, rigid)) is not None:
                yield bindings
            if self.modulo:
                try:
                    yield from self.laws.theory.match_all(pattern.args, side.args, given)
                except Undecided:
                    continue

    def _conclusions(self, parent: str | Inference) -> Iterator[Derived]:
        if isinstance(parent, str):
            yield premise(parent, self.proof.clauses[parent])
            return
        parents = [each for each in parent.parents if not (isinstance(each, str) and each in self.proof.definitions)]
        if len(parents) == 1:
            for derived in self._conclusions(parents[0]):
                yield derived
                if parent.rule not in ("cn", "apply_def"):
                    yield from simplifications(derived)
            return
        matching = parent.rule.endswith(_MATCHING_RULES)
        if len(parents) > 2 and not matching:  # units resolved against one long clause, which may be listed last
            parents.sort(key=lambda each: -len(self.proof.clauses[each]) if isinstance(each, str) else 0)
        found = self._conclusions(parents[0]) if parents else iter(())
        for side in parents[1:]:
            found = self._combined(found, side, matching, optional=len(parents) > 2)
        yield from found

    def _combined(
        self, mains: Iterator[Derived], parent: str | Inference, matching: bool, optional: bool
    ) -> Iterator[Derived]:
        seen: set[Literals] = set()
        for main in mains:
            for side in self._conclusions(parent):
                for derived in chain(self._pair(main, side, matching), [main] * optional):
                    self._spend(1 + len(derived.literals) // _LONG_CLAUSE)
                    if derived.literals not in seen:
                        seen.add(derived.literals)
                        yield derived

    def _pair(self, main: Derived, side: Derived, matching: bool) -> Iterator[Derived]:
        if self.modulo and matching and self.laws.entail(side.literals):
            yield main
            return
        rigid = frozenset(variables_of(main.literals)) if matching else frozenset()
        yield from resolvents(main, side, rigid)
        yield from paramodulants(main, side, rigid)
        if not matching:
            yield from paramodulants(side, main, rigid)
        elif self.modulo:
            yield from self._cuts(main, side, rigid)

    def _cuts(self, main: Derived, side: Derived, rigid: frozenset[Var]) -> Iterator[Derived]:
        """Resolvents with a literal that is an instance of the other's only modulo the equations."""
        for literal in main.literals:
            for other in side.literals:
                if literal.positive != other.positive and literal.atom.head is other.atom.head:
                    for bindings in self._matches(self.laws.atom(other.atom), self.laws.atom(literal.atom), {}, rigid):
                        rest = [each for each in main.literals + side.literals if each not in (literal, other)]
                        yield Derived(tuple(rest), main.uses + side.uses).under(bindings)


def bound(proof: Proof, use: Use) -> dict[Var, Term]:
    return dict(zip(proof.variables(use.name), use.values, strict=True))


def subsumes(proof: Proof, general: Derived, target: Literals) -> bool:
    return _Search(proof, target, False, _ATTEMPTS[0][1]).subsuming(general) is not None
