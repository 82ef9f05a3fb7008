"""Compile the equations away, so that resolution can unify without them (Blanchet, Abadi and Fournet 2008).

Each clause is replaced by its *variants*, such that the normal form of any instance is a plain instance of one of
them. Derivations then need normal forms only, and a clause that has none among its instances can be deleted. The
normal form of a Diffie-Hellman term has its exponents in order, which often decides between its two variants at once.

Sums and sequences have no finite set of variants. They stay in the clauses, and are unified modulo their own laws.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import bundled
from elench.engine.provers.horn.core.matching import Matched, image, is_instance, match
from elench.engine.provers.horn.core.unification import unifier
from elench.engine.terms.normal_forms import Rewrite
from elench.engine.terms.term import App, Substitution, Symbol, Term, Undecided, Var, renaming, substitute, subterms
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair, Unifier, resolved

MOST_VARIANTS = 20_000
SPARE_ROUNDS = 6  # of the search for variants, beyond one for each symbol
MOST_RULES = 200  # variants of one symbol


class _Variant(NamedTuple):
    args: tuple[Term, ...]
    result: Term


class _Partial(NamedTuple):
    bindings: Substitution
    values: dict[Term, Term]


class Variants:
    """A theory, compiled. The `uncompiled` symbols are unified modulo their laws, and `kept` is their theory alone."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.kept = Theory(theory.typed)
        self.kept.sums, self.kept.associative = theory.sums, theory.associative
        self.kept.changed()
        self.uncompiled = frozenset(self.kept.interpreted)
        self.compiled = frozenset([*theory.rules, *theory.permutations])
        self._unifier = Unifier(self.kept)
        self._rewrites = {head: [*map(self._apart, rules)] for head, rules in theory.rules.items()}
        self._permutations = {head: [*map(self._apart, rules)] for head, rules in theory.permutations.items()}
        self._rules: dict[Symbol, list[_Variant]] = {}
        self._endless: Symbol | None = None
        self._has_uncompiled: dict[Term, bool] = {}
        self._reducible: dict[Term, bool] = {}

    def obstacle(self) -> str | None:
        """Why resolution could miss something under these equations."""
        theory = self.theory
        if theory.collapsing or theory.doubtful:
            return "equations that could not be shown to be confluent"
        if theory.group:
            return "arithmetic on exponents"
        if theory.homomorphisms:
            return f"the homomorphism {min(each.name for each in theory.homomorphisms)}"
        for symbol in [*theory.unclosed, *(self.uncompiled & self.compiled), *filter(self._is_tangled, theory.rules)]:
            return f"the equations of {symbol.name}"
        return None

    def _is_tangled(self, head: Symbol) -> bool:
        """Whether some term could be both rewritten and permuted at its root. A variant makes only one such step."""
        unifier = Unifier(self.theory)
        return any(
            next(unifier.solutions(zip(rule.left.args, permutation.left.args, strict=True)), None)
            for rule in self._rewrites[head]
            for permutation in self._permutations.get(head, ())
        )

    def has_uncompiled(self, term: Term) -> bool:
        if not self.uncompiled or isinstance(term, Var):
            return False
        found = self._has_uncompiled.get(term)
        if found is None:
            found = self._has_uncompiled[term] = term.head in self.uncompiled or any(
                map(self.has_uncompiled, term.args)
            )
        return found

    def unifiers(self, pairs: list[Pair], bindings: Substitution | None = None) -> list[Substitution]:
        """Unifiers that cover every solution. An equation that is put off is left out, which only derives more."""
        if self.uncompiled and any(map(self.has_uncompiled, chain(*pairs, (bindings or {}).values()))):
            return [solution.bindings for solution in self._unifier.solutions(pairs, bindings)]
        return [] if (found := unifier(pairs, bindings)) is None else [found]

    def of(self, terms: Iterable[Term], fixed: Container[Term] = ()) -> list[tuple[Substitution, tuple[Term, ...]]]:
        """Each variant of the terms together: what it binds, and the terms as they then are."""
        terms = tuple(terms)
        partials = [_Partial({}, {})]
        for term in [each for each in self._innermost_first(terms) if each not in fixed]:
            partials = [extended for partial in partials for extended in self._rewritten(term, partial)]
            if len(partials) > MOST_VARIANTS:
                raise Undecided("a clause has too many variants under the equations")
        found = []
        for bindings, values in partials:
            done: dict[Term, Term] = {}
            results = tuple(resolved(_replaced(term, values), bindings, done) for term in terms)
            if not any(map(self.is_reducible, results)):
                found.append((bindings, results))
        return found

    def _innermost_first(self, terms: tuple[Term, ...]) -> list[App]:
        parts = [part for part in subterms(terms) if isinstance(part, App) and part.head in self.compiled]
        return sorted(parts, key=lambda part: part.size) if self.compiled else []

    def _rewritten(self, term: App, partial: _Partial) -> Iterator[_Partial]:
        args = tuple(resolved(_replaced(arg, partial.values), partial.bindings) for arg in term.args)
        plain = term.head.of(args)
        if plain.ground:
            yield _Partial(partial.bindings, {**partial.values, term: self.theory.normal(plain)})
            return
        if any(map(self.is_reducible, args)):
            return
        if not self.is_reducible(plain):
            yield _Partial(partial.bindings, {**partial.values, term: plain})
        for variant in self._variants(term.head):
            fresh = self.renaming([*variant.args, variant.result])
            pairs = [(substitute(pattern, fresh), arg) for pattern, arg in zip(variant.args, args, strict=True)]
            for bindings in self.unifiers(pairs, partial.bindings):
                result = resolved(substitute(variant.result, fresh), bindings)
                if not self.is_reducible(result) and result is not resolved(plain, bindings):
                    yield _Partial(bindings, {**partial.values, term: result})

    def renaming(self, terms: Iterable[Term]) -> Substitution:
        """To fresh variables, which keep their types only if the attacker respects them."""
        return renaming(terms) if self.theory.typed else {each: Var(each.name) for each in renaming(terms)}

    def _variants(self, head: Symbol) -> list[_Variant]:
        if not self._rules:
            self._rules = {each: [] for each in [*self._permutations, *self._rewrites]}
            for _ in range(SPARE_ROUNDS + len(self._rules)):
                if not (growing := [each for each in self._rules if self._extended(each)]):
                    break
            else:
                self._endless = growing[0]
        if self._endless:
            raise Undecided(f"the equations of {self._endless.name} can rewrite a term any number of times")
        return self._rules[head]

    def _extended(self, head: Symbol) -> bool:
        """Add the variants that follow from those found so far, and say whether there were any."""
        known = self._rules[head]
        count = len(known)
        try:
            for variant in [*self._computed(head)]:
                whole = bundled([*variant.args, variant.result])
                is_known = any(is_instance(whole, bundled([*each.args, each.result])) for each in known)
                if not is_known and variant.result is not head.of(variant.args):
                    known.append(variant)
                if len(known) > MOST_RULES or whole.size > MOST_RULES**2:
                    raise Undecided
        except Undecided:
            self._endless = self._endless or head
        return len(known) > count and not self._endless

    def _computed(self, head: Symbol) -> Iterator[_Variant]:
        for left, right in self._rewrites.get(head, ()):
            for _, terms in self.of([*left.args, right], self._irreducible(left.args)):
                yield _Variant(terms[:-1], terms[-1])
        for left, right in self._permutations.get(head, ()):
            # The permutations are closed, so the result needs no second one at its root.
            assert isinstance(right, App)
            args = [*left.args, *right.args]
            for _, terms in self.of(args, self._irreducible(left.args)):
                yield _Variant(terms[: head.arity], head.of(terms[head.arity :]))

    def _irreducible(self, matched: tuple[Term, ...]) -> set[Term]:
        """The parts of a rule that no law changes: a rule's arguments are normal, though perhaps arranged otherwise."""
        return {part for part in self._innermost_first(matched) if part.head not in self._permutations}

    def _apart(self, rule: Rewrite) -> Rewrite:
        fresh = self.renaming(rule)
        return Rewrite(
            rule.left.head.of(tuple(substitute(arg, fresh) for arg in rule.left.args)), substitute(rule.right, fresh)
        )

    def is_reducible(self, term: Term) -> bool:
        """Whether no instance of the term is in normal form."""
        if not self.compiled or isinstance(term, Var):
            return False
        found = self._reducible.get(term)
        if found is None:
            found = any(self.is_reducible(arg) for arg in term.args)
            found = found or (term.head in self.compiled and self._is_redex(term))
            self._reducible[term] = found
        return found

    def _is_redex(self, term: App) -> bool:
        if any(is_instance(term, left) for left, _ in self._rewrites.get(term.head, ())):
            return True
        for left, right in self._permutations.get(term.head, ()):
            matched: Matched = {}
            if match(left, term, matched) and self._precedes(image(right, matched), term):
                return True
        return False

    def _precedes(self, one: Term, other: Term) -> bool | None:
        """Whether `one` sorts before `other` in every instance, as in `StructuralOrder`. None if they are the same."""
        if one is other:
            return None
        if (
            isinstance(one, Var)
            or isinstance(other, Var)
            or one.head in self.uncompiled
            or other.head in self.uncompiled
        ):
            return False
        if one.head is not other.head:
            return (one.head.name, one.head.tag) < (other.head.name, other.head.tag)
        return next((found for found in map(self._precedes, one.args, other.args) if found is not None), False)


def _replaced(term: Term, values: dict[Term, Term]) -> Term:
    return _visited(term, dict(values)) if values else term


def _visited(term: Term, done: dict[Term, Term]) -> Term:
    if term not in done:
        done[term] = term if isinstance(term, Var) else term.head.of(tuple([_visited(arg, done) for arg in term.args]))
    return done[term]
