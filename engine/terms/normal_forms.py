"""The normal forms that decide equality in a theory.

A theory has six kinds of law.

- *Sums*: an associative and commutative operator, perhaps with a zero, inverses, or x + x = 0. A normal sum is one
  application of the operator to all its summands, sorted.
- *Homomorphisms* of sums. In a normal sum those with one head and one key are collected: h(a) + h(b) is h(a + b).
- *Associative* operators, flattened.
- *Permutations*, such as commutativity and Diffie-Hellman. Their classes are finite and the least member is normal.
- The operators of a *prime group*, which `prime_group.py` evaluates, or `partial_group.py` by some of its laws.
- *Rewrite rules*, matched modulo all of the above.

Every step is an instance of an equation, so terms with one normal form are equal. The converse needs confluence:
`doubtful` holds the symbols for which that was not established. Variables are normalised as if they were constants.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, Protocol, Self, TypeAlias

from elench.engine.terms.order import StructuralOrder
from elench.engine.terms.prime_group import Operators, PrimeGroup
from elench.engine.terms.term import App, Substitution, Symbol, Term, Undecided, Var, subterms

REWRITE_DEPTH = 400


class Sum(NamedTuple):
    kind: Literal["xor", "group", "monoid"]
    operator: Symbol
    zero: App | None = None
    inverse: Symbol | None = None


class Homomorphism(NamedTuple):
    """Linear in the arguments at `positions`, taken together. The others are its key."""

    symbol: Symbol
    positions: tuple[int, ...]
    source: Sum
    target: Sum

    def key(self, term: App) -> tuple[Term, ...]:
        return tuple([arg for index, arg in enumerate(term.args) if index not in self.positions])


class Letter(NamedTuple):
    """A homomorphism as a map of one argument: the key is fixed, and the other linear arguments are zero."""

    homomorphism: Homomorphism
    position: int
    key: tuple[Term, ...]


class Rewrite(NamedTuple):
    left: App
    right: Term


class Arranger(Protocol):
    """Gives the normal form of one of its `symbols`, on normal arguments."""

    symbols: set[Symbol]

    def normal(self, term: App) -> Term: ...


Word: TypeAlias = tuple[Letter, ...]
Coefficients: TypeAlias = dict[Term, int]
Vector: TypeAlias = dict[tuple[Word, Term], int]


class NormalForms(ABC):
    def __init__(self, typed: bool = False) -> None:
        self.typed = typed
        self.sums: dict[Symbol, Sum] = {}  # by operator and by inverse
        self.homomorphisms: dict[Symbol, Homomorphism] = {}
        self.associative: set[Symbol] = set()
        self.permutations: dict[Symbol, list[Rewrite]] = {}
        self.unclosed: set[Symbol] = set()  # two of their permutations in a row may do what no single one does
        self.group: PrimeGroup | None = None
        self.cover: Self | None = None  # where the equations keep some laws of a prime group, the theory with all
        self.partial: Arranger | None = None  # the normal forms under those, where rewrite rules do not give them
        self.rules: dict[Symbol, list[Rewrite]] = {}
        self.doubtful: set[Symbol] = set()
        self.collapsing = False  # the equations may make any two terms equal
        self.interpreted: set[Symbol] = set()
        self.permutes_plainly = True  # no permutation has a symbol with laws of another kind
        self.order = StructuralOrder()
        self._normal: dict[Term, Term] = {}
        self._forms: dict[App, list[App]] = {}
        self._depth = 0

    def add_group(self, operators: Operators) -> None:
        self.group = PrimeGroup(operators, self.order, self.is_rigid)
        self.changed()

    def changed(self) -> None:
        """Forget the normal forms. Call this after adding or removing a law."""
        others = {*self.sums, *self.homomorphisms, *self.associative, *self.rules}
        others |= self.group.symbols if self.group else self.partial.symbols if self.partial else set()
        self.interpreted = {*others, *self.permutations}
        parts = subterms(side for rules in self.permutations.values() for rule in rules for side in rule)
        self.permutes_plainly = not any(isinstance(part, App) and part.head in others for part in parts)
        self._normal.clear()
        self._forms.clear()

    def is_free(self, term: Term) -> bool:
        """Whether no law applies anywhere in the term, so only its variables' values can bring one in."""
        return not any(isinstance(part, App) and part.head in self.interpreted for part in subterms([term]))

    def is_rigid(self, term: Term) -> bool:
        """Whether each instance of this normal form has its head, and is known to differ from other normal forms."""
        return (
            isinstance(term, App)
            and (term.ground or term.head not in self.interpreted)
            and not self.is_doubtful([term])
        )

    def is_doubtful(self, terms: Iterable[Term]) -> bool:
        """Whether these normal forms might equal other normal forms."""
        if self.collapsing or not self.doubtful:
            return self.collapsing
        return any(isinstance(part, App) and part.head in self.doubtful for part in subterms(terms))

    def are_apart(self, left: Term, right: Term) -> bool:
        """Whether two ground normal forms are known to be different messages. What is equal here is so in the cover."""
        if left is right or not self.is_doubtful((left, right)):
            return left is not right
        return self.cover is not None and self.cover.are_apart(self.cover.normal(left), self.cover.normal(right))

    # Normal forms

    def normal(self, term: Term) -> Term:
        if isinstance(term, Var) or not self.interpreted:
            return term
        result = self._normal.get(term)
        if result is None:
            result = self._normal[term] = self.apply(term.head, tuple([self.normal(arg) for arg in term.args]))
        return result

    def instance(self, term: Term, values: Mapping[Var, Term]) -> Term:
        """The normal form of a small term, such as one side of a rule, under normal values."""
        if isinstance(term, Var):
            return values.get(term, term)
        if term.ground:
            return self.normal(term)
        return self.apply(term.head, tuple([self.instance(arg, values) for arg in term.args]))

    def apply(self, head: Symbol, args: tuple[Term, ...]) -> Term:
        """The normal form of a constructor applied to normal forms."""
        term = head.of(args)
        if head not in self.interpreted:
            return term
        result = self._normal.get(term)
        if result is None:
            result = self._normal[term] = self._rewritten(self._arranged(term))
        return result

    def _arranged(self, term: App) -> Term:
        head = term.head
        if self.group and head in self.group.symbols:
            normal = self.group.normal(term)
            return self._normal.setdefault(normal, normal)
        if self.partial and head in self.partial.symbols:
            return self.partial.normal(term)
        if head in self.sums:
            return self.total(self.coefficients(term, self.sums[head]), self.sums[head])
        if homomorphism := self.homomorphisms.get(head):
            source, target = homomorphism.source, homomorphism.target
            if target.zero and target.kind != "monoid":
                if all(term.args[position] is source.zero for position in homomorphism.positions):
                    return target.zero
            return term
        if head in self.associative:
            return head.of(tuple([item for arg in term.args for item in self.sequence(arg, head)]))
        if head in self.permutations:
            return min(self.forms(term), key=self.order)
        return term

    def _rewritten(self, term: Term) -> Term:
        if isinstance(term, Var):
            return term
        for left, right in self.rules.get(term.head, ()):
            for values in self._redexes(left, term):
                # With its variables at zero, a rule for a sum may say only that the term is itself.
                if term.head in self.sums and self.unrewritten(right, values) is term:
                    continue
                endless = f"the equations of {term.head.name} rewrite without end"
                self._depth += 1
                try:
                    if self._depth > REWRITE_DEPTH:
                        raise Undecided(endless)
                    return self.instance(right, values)
                except RecursionError:
                    raise Undecided(endless) from None
                finally:
                    self._depth -= 1
        return term

    def _redexes(self, left: App, term: App) -> Iterable[Substitution]:
        """The matches of a rule. The matcher would take a ground left side at its normal form, which is the
        question."""
        if left.size > term.size and not (self.sums or self.group or self.partial):  # or an instance may be smaller
            return []  # and so a ground part of the rule is not normalised by the rule itself
        if left.ground:
            return [{}] if self.unrewritten(left, {}) is term else []
        return self._matches([left], [term])

    def unrewritten(self, term: Term, values: Mapping[Var, Term]) -> Term:
        """As `instance`, by every law but the rewrite rules."""
        if isinstance(term, Var):
            return values.get(term, term)
        return self._arranged(term.head.of(tuple([self.unrewritten(arg, values) for arg in term.args])))

    def forms(self, term: App) -> list[App]:
        """Every way to write a term under the permutations, with normal arguments."""
        if term.head not in self.permutations:
            return [term]
        if term not in self._forms:
            found = [term]
            for form in found:
                for left, right in self.permutations[term.head]:
                    assert isinstance(right, App)
                    for values in self._matches(left.args, form.args):
                        args = tuple([self.unrewritten(arg, values) for arg in right.args])
                        # A permutation that uncovers a redex is a critical pair, and is left to completion.
                        if all(self.normal(arg) is arg for arg in args) and term.head.of(args) not in found:
                            found.append(term.head.of(args))
            self._forms[term] = found
        return self._forms[term]

    @staticmethod
    def sequence(term: Term, operator: Symbol) -> tuple[Term, ...]:
        return term.args if isinstance(term, App) and term.head is operator else (term,)

    @staticmethod
    def joined(items: tuple[Term, ...], operator: Symbol) -> Term:
        return items[0] if len(items) == 1 else operator.of(items)

    # Sums

    def sum_of(self, term: Term) -> Sum | None:
        """The sum whose laws can change this term's head."""
        if isinstance(term, Var):
            return None
        homomorphism = self.homomorphisms.get(term.head)
        return homomorphism.target if homomorphism else self.sums.get(term.head)

    def may_collapse(self, term: Term) -> bool:
        """Whether parts of the term may cancel, so that an instance has any head."""
        group = self.group or self.partial
        return bool(self.sum_of(term) or (group and isinstance(term, App) and term.mask and term.head in group.symbols))

    def coefficients(self, term: Term, sum: Sum, scale: int = 1, into: Coefficients | None = None) -> Coefficients:
        found = {} if into is None else into
        if isinstance(term, App) and term.head is sum.operator:
            for arg in term.args:
                self.coefficients(arg, sum, scale, found)
        elif isinstance(term, App) and term.head is sum.inverse:
            self.coefficients(term.args[0], sum, -scale, found)
        elif term is not sum.zero:
            found[term] = found.get(term, 0) + scale
        return found

    def total(self, coefficients: Coefficients, sum: Sum) -> Term:
        """The normal sum of normal summands."""
        summands: list[Term] = []
        collected = self._collected(coefficients, sum) if self.homomorphisms else coefficients
        for term in sorted(collected, key=self.order):
            count = collected[term] % 2 if sum.kind == "xor" else collected[term]
            if count < 0:
                assert sum.inverse
                term = sum.inverse(term)
            summands += [term] * abs(count)
        if summands:
            return self.joined(tuple(summands), sum.operator)
        assert sum.zero
        return sum.zero

    def _collected(self, coefficients: Coefficients, sum: Sum) -> Coefficients:
        found: Coefficients = {}
        images: dict[tuple[Homomorphism, tuple[Term, ...]], list[tuple[App, int]]] = {}
        for term, count in coefficients.items():
            homomorphism = self.homomorphisms.get(term.head) if isinstance(term, App) else None
            if homomorphism and homomorphism.target is sum and isinstance(term, App) and count:
                images.setdefault((homomorphism, homomorphism.key(term)), []).append((term, count))
            else:
                found[term] = count
        for (homomorphism, _), parts in images.items():
            args = list(parts[0][0].args)
            for position in homomorphism.positions:
                inner: Coefficients = {}
                for part, count in parts:
                    self.coefficients(part.args[position], homomorphism.source, count, inner)
                args[position] = self.total(inner, homomorphism.source)
            self.coefficients(self._arranged(homomorphism.symbol.of(tuple(args))), sum, 1, found)
        return found

    def vector(self, term: Term, sum: Sum) -> Vector:
        """A normal form over the basis (word of homomorphisms, atom)."""
        found: Vector = {}
        for summand, count in self.coefficients(term, sum).items():
            homomorphism = self.homomorphisms.get(summand.head) if isinstance(summand, App) else None
            if homomorphism and homomorphism.target is sum and isinstance(summand, App):
                for position in homomorphism.positions:
                    letter = Letter(homomorphism, position, homomorphism.key(summand))
                    for (word, atom), inner in self.vector(summand.args[position], homomorphism.source).items():
                        found[(letter, *word), atom] = count * inner
            else:
                found[(), summand] = count
        return found

    def from_vector(self, vector: Vector, sum: Sum) -> Term:
        found: Coefficients = {}
        for (word, atom), count in vector.items():
            self.coefficients(self.normal(under(word, atom)), sum, count, found)
        return self.total(found, sum)

    @abstractmethod
    def _matches(self, patterns: Iterable[Term], terms: Iterable[Term]) -> Iterator[Substitution]:
        """Matching modulo the theory, which rewriting needs and which needs normal forms in its turn."""

    def admits(self, variable: Var, term: Term) -> bool:
        return not self.typed or variable.type is None or term.type is None or variable.type == term.type


def under(word: Word, term: Term) -> Term:
    """Apply a word of homomorphisms, without normalising."""
    for homomorphism, position, key in reversed(word):
        keys = iter(key)
        args = [
            term if index == position else homomorphism.source.zero if index in homomorphism.positions else next(keys)
            for index in range(homomorphism.symbol.arity)
        ]
        term = homomorphism.symbol.of(tuple([arg for arg in args if arg is not None]))
    return term
