"""The disequalities and comparisons of a clause, kept as facts so that substitution treats them like the rest.

Comparisons of naturals are difference constraints, closed as in Floyd and Warshall's algorithm. Dropping a constraint
is always sound, so one that mentions a variable that the clause no longer uses is dropped once the rest is closed.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from elench.engine.kernel.proofs.facts import ANY, DIFFER, NO_MORE, NO_NUMBER, any_value, bundled
from elench.engine.provers.symbolic.constraints import Differ, Solver
from elench.engine.terms.term import (
    ZERO,
    App,
    Term,
    Var,
    offset_of,
    plus,
    renaming,
    substitute,
    variables,
)
from elench.engine.terms.theory import Theory
from elench.engine.terms.unify import Pair, Unifier, resolved, unify

Bounds: TypeAlias = dict[tuple[Term, Term], int]  # (x, y) -> k when x - y <= k


class Solved(NamedTuple):
    """Constraints in solved form. `equal` holds what the comparisons force to be equal."""

    facts: tuple[App, ...]
    equal: list[Pair]


class Constraining:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._solver = Solver(Unifier(theory, split_sums=False))
        self._rewritten = theory.interpreted - theory.sums.keys()
        self._forms: dict[App, tuple[App, ...] | None] = {}
        self._openings: dict[Term, Term] = {}
        self._universals: frozenset[Var] = frozenset()
        self._solved: dict[tuple[App, ...], Solved | None] = {}
        self._bounds: dict[tuple[App, ...], Bounds] = {}
        self._entailed: dict[tuple[tuple[App, ...], App], bool] = {}

    def differ_fact(self, differ: Differ) -> App:
        fact = DIFFER(*(bundled([pair[side] for pair in differ.pairs]) for side in (0, 1)))
        if not differ.universal:
            return fact
        used = [each for each in variables(side for pair in differ.pairs for side in pair) if each in differ.universal]
        marks = {each: any_value(at, each.type if self.theory.typed else None) for at, each in enumerate(used)}
        return DIFFER(*(substitute(side, marks) for side in fact.args))

    def _opened(self, fact: App) -> Differ:
        left, right = map(self._with_universals, fact.args)
        return Differ(((left, right),), self._universals)

    def _with_universals(self, term: Term) -> Term:
        if isinstance(term, Var):
            return term
        if term not in self._openings:
            if term.head.tag == ANY:
                self._openings[term] = variable = Var("any", term.type)
                self._universals |= {variable}
            else:
                self._openings[term] = term.head.of(tuple(map(self._with_universals, term.args)))
        return self._openings[term]

    def forms(self, fact: App) -> tuple[App, ...] | None:
        """A disequality in solved form. None if it is false."""
        if fact not in self._forms:
            solved = self._solver.solved_forms(self._opened(fact), {})
            self._forms[fact] = None if solved is None else tuple(map(self.differ_fact, map(_oriented, solved)))
        return self._forms[fact]

    def solve(self, facts: tuple[App, ...]) -> Solved | None:
        """The constraints in solved form, or None if they cannot all hold."""
        if facts not in self._solved:
            self._solved[facts] = self._solve(facts)
        return self._solved[facts]

    def _solve(self, facts: tuple[App, ...]) -> Solved | None:
        differs: dict[App, None] = {}
        others: dict[Term, None] = {}
        bounds: Bounds = {}
        for fact in facts:
            if fact.head is DIFFER:
                if (forms := self.forms(fact)) is None:
                    return None
                differs |= dict.fromkeys(forms)
                continue
            (low, below), (high, above) = offset_of(fact.args[0]), offset_of(fact.args[-1])
            if any(isinstance(base, App) and base.head in self._rewritten for base in (low, high)):
                continue
            if fact.head is NO_NUMBER:
                others |= {low: None} if self._may_count(low) else {}
            elif self._may_count(low) and self._may_count(high):
                for key, bound in (((low, high), above - below), ((ZERO(), low), 0), ((ZERO(), high), 0)):
                    bounds[key] = min(bound, bounds.get(key, bound))
            else:
                return None
        if not _close(bounds, differs) or any(each is ZERO() or (ZERO(), each) in bounds for each in others):
            return None
        equal = [(x, plus(y, k)) for (x, y), k in bounds.items() if x is not y and k >= 0 and bounds.get((y, x)) == -k]
        kept = [_bound_fact(x, y, k) for (x, y), k in bounds.items() if x is not y]
        return Solved((*differs, *kept, *map(NO_NUMBER, others)), equal)

    def _may_count(self, base: Term) -> bool:
        """Whether it may be a number. A sum may cancel down to one, and until then stands for itself."""
        return isinstance(base, Var) or base is ZERO() or base.head in self.theory.sums

    def entails(self, facts: tuple[App, ...], fact: App) -> bool:
        """Whether the solved `facts` imply the other."""
        if fact in facts:
            return True
        if (facts, fact) not in self._entailed:
            self._entailed[facts, fact] = self._entails(facts, fact)
        return self._entailed[facts, fact]

    def _entails(self, facts: tuple[App, ...], fact: App) -> bool:
        if fact.head is DIFFER:
            forms = self.forms(fact)
            return forms is not None and all(form in facts or self._refutes(facts, form) for form in forms)
        (low, below), (high, above) = offset_of(fact.args[0]), offset_of(fact.args[-1])
        if fact.head is NO_NUMBER:
            return NO_NUMBER(low) in facts or not (
                self._may_count(low) or (isinstance(low, App) and low.head in self.theory.interpreted)
            )
        if facts not in self._bounds:
            known = [(offset_of(each.args[0]), offset_of(each.args[1])) for each in facts if each.head is NO_MORE]
            self._bounds[facts] = {(x, y): b - a for (x, a), (y, b) in known}
        bounds = self._bounds[facts]
        if low is high:
            return below <= above and (low is ZERO() or (ZERO(), low) in bounds)
        return (low, high) in bounds and bounds[low, high] <= above - below

    def _refutes(self, facts: tuple[App, ...], form: App) -> bool:
        """Whether the facts cannot hold where the two sides of the form are equal."""
        if not facts:
            return False
        # In the facts these must be free, and so other than the variables that stand for universal ones there.
        (sides,), universal = self._opened(form)
        apart = renaming(universal)
        left, right = (substitute(side, apart) for side in sides)
        assert isinstance(left, App)
        if not all(isinstance(arg, Var) for arg in left.args) or (bindings := unify([(left, right)])) is None:
            return False
        instances = tuple(fact.head.of(tuple(resolved(arg, bindings) for arg in fact.args)) for fact in facts)
        return self._solve(instances) is None


def _oriented(differ: Differ) -> Differ:
    def turned(left: Term, right: Term) -> Pair:
        swap = isinstance(right, Var) and right not in differ.universal and right.mask < left.mask
        return (right, left) if swap and len(differ.pairs) == 1 else (left, right)

    return differ._replace(pairs=tuple(sorted((turned(*pair) for pair in differ.pairs), key=lambda pair: pair[0].mask)))


def _bound_fact(low: Term, high: Term, bound: int) -> App:
    return NO_MORE(plus(low, max(-bound, 0)), plus(high, max(bound, 0)))


def _close(bounds: Bounds, differs: dict[App, None]) -> bool:
    """Add what follows, and take in the disequalities at the edge of a range. False if nothing satisfies the bounds."""
    points = list({point: None for pair in bounds for point in pair})
    changed = bool(bounds)
    while changed:
        for middle in points:
            for low in points:
                if (first := bounds.get((low, middle))) is not None:
                    for high in points:
                        second = bounds.get((middle, high))
                        if second is not None and first + second < bounds.get((low, high), first + second + 1):
                            bounds[low, high] = first + second
        if any(bounds.get((point, point), 0) < 0 for point in points):
            return False
        changed = False
        for fact in list(differs):
            left, right = fact.args
            if isinstance(left, App) and isinstance(right, App) and len(left.args) == 1:
                x, (y, gap) = left.args[0], offset_of(right.args[0])
                for key, edge in (((x, y), gap), ((y, x), -gap)):
                    if fact in differs and key in bounds and bounds[key] <= edge:
                        changed |= bounds[key] == edge
                        bounds[key] = min(bounds[key], edge - 1)
                        del differs[fact]
    return True
