"""A model's equations, compiled into *variants*: the normal form of any instance of a term is an instance of one.

A function is applied to normal forms in these ways: the result is normal as it stands, or a permutation or a rewrite
rule applies at its root (Blanchet, Abadi and Fournet 2008, section 5). Sums and sequences are left to unification. A
symbol with no finite set of variants is *opaque*: nothing is known of what it equals.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache

from elench.engine.kernel.proofs.facts import bundled, match
from elench.engine.kernel.proofs.unification import Given, Unification
from elench.engine.language.problem import Problem
from elench.engine.terms.normal_forms import Undecided
from elench.engine.terms.term import EQUAL, App, Substitution, Symbol, Term, Var, substitute, subterms, variables
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair, resolved

DEEPEST = 5  # rules that each rewrite the result of the one before
MOST_VARIANTS = 20_000


class Equations:
    """`loose` solves equations between any terms, and puts off those that need variants. `exact` takes normal forms."""

    def __init__(self, problem: Problem) -> None:
        self.theory = theory = problem.theory
        self.is_reducible = cache(self._is_reducible)
        rewritten = frozenset([*theory.rules, *theory.permutations])
        opaque = {*theory.homomorphisms, *theory.unclosed, *rewritten.intersection([*theory.sums, *theory.associative])}
        if theory.doubtful or theory.collapsing:
            sides = [side for each in problem.model.equations for side in each[:2]]
            opaque = {*theory.interpreted, *[part.head for part in subterms(sides) if isinstance(part, App)]}
        while True:
            self.opaque, self.rewritten, self.sums = frozenset(opaque), rewritten - opaque, Theory(theory.typed)
            self.sums.sums = {
                head: sum for head, sum in theory.sums.items() if not opaque & {sum.operator, sum.inverse}
            }
            self.sums.associative = theory.associative - opaque
            self.sums.changed()
            self.opaque |= theory.sums.keys() - self.sums.sums.keys()
            self.exact, self.loose = (
                Unification(self.sums, self.opaque),
                Unification(self.sums, self.opaque | rewritten),
            )
            if not (endless := set(filter(self._is_endless, self.rewritten))):
                break
            opaque |= endless
        self.is_reducible.cache_clear()

    def _is_endless(self, head: Symbol) -> bool:
        try:
            self.variants([head.of(tuple(Var("x") for _ in range(head.arity)))], Given({}))
        except Undecided:
            return True
        return False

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
        self, terms: Sequence[Term], given: Given, rigid: Container[Term] = (), depth: int = 0, rewriting: bool = True
    ) -> list[tuple[Given, list[Term]]]:
        """Each variant of the terms, whose variables stand for normal forms. Without `rewriting`, they only permute."""
        parts = [part for part in subterms(terms) if isinstance(part, App) and part.head in self.rewritten]
        cases: list[tuple[Given, dict[Term, Term]]] = [(given, {})]
        for part in sorted(parts, key=lambda part: part.size):
            if len(cases) > MOST_VARIANTS or depth > DEEPEST:
                raise Undecided("a clause has too many variants under the equations")
            cases = [
                (after, values | {part: result})
                for before, values in cases
                for plain in [
                    part.head.of(tuple(resolved(replaced(arg, values), before.bindings) for arg in part.args))
                ]
                for after, result in self._applied(plain, before, rigid, depth, rewriting)
                if not (rewriting and self.is_reducible(resolved(result, after.bindings)))
            ]
        return [(case, [replaced(term, values) for term in terms]) for case, values in cases]

    def _applied(
        self, plain: App, given: Given, rigid: Container[Term], depth: int, rewriting: bool
    ) -> Iterator[tuple[Given, Term]]:
        yield given, self.theory.normal(plain) if plain.ground and rewriting else plain
        permutations = self.theory.permutations.get(plain.head, [])
        for rule in (
            () if plain.ground and rewriting else permutations + self.theory.rules.get(plain.head, []) * rewriting
        ):
            # A rewrite rule's left side may first be permuted, and a permutation's never is.
            if (rule in permutations or not permutations) and any(map(self._clash, rule.left.args, plain.args)):
                continue
            names = self.renaming(rule)
            left, right = [substitute(side, names) for side in rule]
            assert isinstance(left, App)
            if rule in permutations:
                assert isinstance(right, App)
                for varied, args in self.variants([*left.args, *right.args], given, rigid, depth + 1, False):
                    for case in self.exact.solve(zip(args, plain.args, strict=False), varied, rigid):
                        result = plain.head.of(tuple(args[len(left.args) :]))
                        if resolved(result, case.bindings) is not resolved(plain, case.bindings):
                            yield case, result
                continue
            for varied, (redex,) in self.variants([left], given, rigid, depth, False):
                for matched in self.exact.solve([(redex, plain)], varied, rigid):
                    yield from [(case, sides[0]) for case, sides in self.variants([right], matched, rigid, depth + 1)]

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
