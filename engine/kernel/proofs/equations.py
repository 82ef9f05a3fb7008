"""A model's equations, compiled into *variants*: the normal form of any instance of a term is an instance of one.

A function is applied to normal forms in these ways: the result is normal as it stands, or a permutation or a rewrite
rule applies at its root (Blanchet, Abadi and Fournet 2008, section 5). Sums and sequences are left to unification. A
symbol with no finite set of variants is *opaque*: nothing is known of what it equals.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache

from elench.engine.kernel.proofs.facts import ANY, arguments, as_fact, bundled, match
from elench.engine.kernel.proofs.unification import Given, Unification
from elench.engine.language.problem import Problem
from elench.engine.terms.prime_group import PrimeGroup
from elench.engine.terms.term import (
    EQUAL,
    App,
    Substitution,
    Symbol,
    Term,
    Undecided,
    Var,
    substitute,
    subterms,
    variables,
)
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair, resolved

SPARE_ROUNDS = 6  # of the search for cases, beyond one for each symbol
MOST_CASES = 200  # of one symbol
MOST_VARIANTS = 20_000


class Equations:
    """`loose` solves equations between any terms, and puts off those that need variants. `exact` takes normal forms.

    With `arithmetic`, they also solve in a prime group. For equations that keep only some of its laws that is their
    cover, and they then are not `faithful`: messages that are equal here may differ in a run.
    """

    def __init__(self, problem: Problem, arithmetic: bool = False) -> None:
        self.theory = theory = (arithmetic and problem.theory.cover) or problem.theory
        self.is_faithful = theory is problem.theory
        self.is_reducible = cache(self._is_reducible)
        self._cases: dict[tuple[Symbol, bool], list[App]] = {}
        rewritten = frozenset([*theory.rules, *theory.permutations])
        opaque = {*theory.homomorphisms, *theory.unclosed, *rewritten.intersection([*theory.sums, *theory.associative])}
        if theory.doubtful or theory.collapsing:
            sides = [side for each in problem.model.equations for side in each[:2]]
            opaque = {*theory.interpreted, *[part.head for part in subterms(sides) if isinstance(part, App)]}
        opaque |= theory.group.symbols if theory.group and not arithmetic else set()
        while True:
            self.opaque, self.rewritten, self.sums = frozenset(opaque), rewritten - opaque, Theory(theory.typed)
            self.sums.sums = {
                head: sum for head, sum in theory.sums.items() if not opaque & {sum.operator, sum.inverse}
            }
            self.sums.associative = theory.associative - opaque
            if theory.group and opaque.isdisjoint(theory.group.symbols):
                self.sums.order = theory.order
                self.sums.group = PrimeGroup(theory.group.operators, theory.order, self._is_rigid)
            self.sums.changed()
            self.opaque |= theory.sums.keys() - self.sums.sums.keys()
            self.exact, self.loose = (
                Unification(self.sums, self.opaque),
                Unification(self.sums, self.opaque | rewritten),
            )
            self.is_reducible.cache_clear()
            if not (endless := self._tabled(False) or self._tabled(True)):
                break
            opaque.add(endless)

    def _is_rigid(self, term: Term) -> bool:
        """A ground term may yet be rewritten here, or hold the universal variables of a disequality."""
        if term.ground and any(isinstance(part, App) and part.head.tag == ANY for part in subterms([term])):
            return False
        return self.theory.is_rigid(term) and (not term.ground or self.theory.normal(term) is term)

    def _tabled(self, rewriting: bool) -> Symbol | None:
        """Find the cases of each symbol, as a least fixed point. Returns a symbol that has too many, if there is one.

        A case bundles a term, what it becomes, and the equations that were put off.
        """
        heads = [
            each for each in dict.fromkeys([*self.theory.permutations, *self.theory.rules]) if each in self.rewritten
        ]
        self._cases |= {(head, rewriting): [] if not rewriting else [*self._cases[head, False]] for head in heads}
        for _ in range(SPARE_ROUNDS + len(heads)):
            growing = None
            for head in heads:
                known = self._cases[head, rewriting]
                try:
                    for given, term, result in self._steps(head, rewriting):
                        case = as_fact(resolved(bundled([term, result, *given.assumed]), given.bindings))
                        is_idle = case.args[0] is case.args[1]
                        is_idle |= rewriting and any(map(self.is_reducible, (*arguments(case.args[0]), case.args[1])))
                        if not is_idle and not any(match(each, case, {}) for each in known):
                            known.append(as_fact(substitute(case, self.renaming([case]))))
                            growing = head
                        if len(known) > MOST_CASES or case.size > MOST_CASES**2:
                            return head
                except Undecided:
                    return head
            if not growing:
                break
        return growing

    def _steps(self, head: Symbol, rewriting: bool) -> Iterator[tuple[Given, Term, Term]]:
        """One step at the root, after permutations of its left side, and then the cases so far of its right side."""
        for rule in (self.theory.rules if rewriting else self.theory.permutations).get(head, []):
            left, right = arguments(substitute(bundled(rule), self.renaming(rule)))
            if rewriting:
                for varied, (redex,) in self.variants([left], Given({}), (), False):
                    yield from [(case, redex, sides[0]) for case, sides in self.variants([right], varied)]
            else:
                for case, args in self.variants([*arguments(left), *arguments(right)], Given({}), (), False):
                    yield case, head.of(tuple(args[: head.arity])), head.of(tuple(args[head.arity :]))

    def fresh(self, name: str, type: str | None = None) -> Var:
        return Var(name, type if self.theory.typed else None)

    def renaming(self, terms: Iterable[Term]) -> Substitution:
        return {each: self.fresh(each.name, each.type) for each in variables(terms)}

    def equal(self, pairs: Iterable[Pair], given: Given, rigid: Container[Term] = ()) -> Iterator[Given]:
        """The cases in which the pairs are equal modulo all the equations, as are those that `given` has put off."""
        pairs = [*pairs, *[(each.args[0], each.args[1]) for each in given.assumed if each.head is EQUAL]]
        given = Given(given.bindings, tuple(each for each in given.assumed if each.head is not EQUAL))
        for start in self.loose.solve(pairs, given, rigid):
            cases = [Given(start.bindings, given.assumed)]
            for put_off in start.assumed[len(given.assumed) :]:
                cases = [
                    solved
                    for case in cases
                    for varied, sides in self.variants(
                        [resolved(side, case.bindings) for side in put_off.args], case, rigid
                    )
                    for solved in self.exact.solve([(sides[0], sides[1])], varied, rigid)
                ]
            yield from cases

    def variants(
        self, terms: Sequence[Term], given: Given, rigid: Container[Term] = (), rewriting: bool = True
    ) -> list[tuple[Given, list[Term]]]:
        """Each variant of the terms, whose variables stand for normal forms. Without `rewriting`, they only permute."""
        parts = [part for part in subterms(terms) if isinstance(part, App) and part.head in self.rewritten]
        cases: list[tuple[Given, dict[Term, Term]]] = [(given, {})]
        for part in sorted(parts, key=lambda part: part.size):
            if len(cases) > MOST_VARIANTS:
                raise Undecided("a clause has too many variants under the equations")
            cases = [
                (after, values | {part: result})
                for before, values in cases
                for plain in [
                    part.head.of(tuple(resolved(replaced(arg, values), before.bindings) for arg in part.args))
                ]
                for after, result in self._applied(plain, before, rigid, rewriting)
                if not (rewriting and self.is_reducible(resolved(result, after.bindings)))
            ]
        return [(case, [replaced(term, values) for term in terms]) for case, values in cases]

    def _applied(
        self, plain: App, given: Given, rigid: Container[Term], rewriting: bool
    ) -> Iterator[tuple[Given, Term]]:
        yield given, self.theory.normal(plain) if plain.ground and rewriting else plain
        for known in [] if plain.ground and rewriting else [*self._cases[plain.head, rewriting]]:
            if not any(map(self._clash, arguments(known.args[0]), plain.args)):
                term, result, *assumed = arguments(substitute(known, self.renaming([known])))
                for case in self.exact.solve([(term, plain)], given.assuming(*map(as_fact, assumed)), rigid):
                    if resolved(result, case.bindings) is not resolved(plain, case.bindings):
                        yield case, result

    def _clash(self, one: Term, other: Term) -> bool:
        heads = {
            each.head for each in (one, other) if isinstance(each, App) and each.head not in self.exact.interpreted
        }
        return len(heads) == 2

    def _is_reducible(self, term: Term) -> bool:
        """Whether no instance of the term has only normal forms as its subterms."""
        if not self.rewritten or isinstance(term, Var):
            return False
        if term.head in self.rewritten:
            if any(match(self._untyped(left), term, {}) for left, _ in self.theory.rules.get(term.head, ())):
                return True
            for rule in self.theory.permutations.get(term.head, ()):
                left, right = self._untyped(bundled(rule)).args
                values: dict[Term, Term] = {}
                if match(left, term, values) and self._precedes(replaced(right, values), term):
                    return True
        return any(map(self.is_reducible, term.args))

    def _untyped(self, term: App) -> App:
        return term if self.theory.typed else _without_types(term)

    def _precedes(self, one: Term, other: Term) -> bool:
        """Whether each instance of `one` sorts before that of `other`, in the order that picks normal forms."""
        if isinstance(one, Var) or isinstance(other, Var) or self.exact.interpreted & {one.head, other.head}:
            return False
        if one.head is not other.head:
            return (one.head.name, one.head.tag) < (other.head.name, other.head.tag)
        return next(
            (self._precedes(*pair) for pair in zip(one.args, other.args, strict=False) if pair[0] is not pair[1]), False
        )


@cache
def _without_types(term: App) -> App:
    names: Substitution = {each: Var(each.name) for each in variables([term])}
    return term.head.of(tuple(substitute(arg, names) for arg in term.args))


def replaced(term: Term, values: dict[Term, Term]) -> Term:
    """The term with some of its subterms replaced. `values` also keeps what was made of the others."""
    if term not in values:
        values[term] = (
            term if isinstance(term, Var) else term.head.of(tuple([replaced(arg, values) for arg in term.args]))
        )
    return values[term]
