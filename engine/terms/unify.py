"""Unification modulo a theory.

Free symbols decompose. A term that a rule could rewrite is narrowed lazily: it is either stuck or an instance of a
rule's left side. A permutation is tried at the root. Associative and AC operators are split as in Plotkin (1972), and
xor and groups by eliminating a variable or cancelling two atoms. `group_equations.py` has the steps for a prime group.

The solutions are complete: every ground unifier is an instance of one of them that also satisfies its `residue`.
The residue holds the equations that were put off, because the problem has no finite answer or the caller asked so.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from elench.engine.terms.group_equations import simplified
from elench.engine.terms.normal_forms import Coefficients, Rewrite, Sum
from elench.engine.terms.term import App, Substitution, Term, Var, renaming, substitute, variables
from elench.engine.terms.theory import Theory

Pair: TypeAlias = tuple[Term, Term]
SPLITS = 8  # how often one line of a solution may bring in fresh variables
BRANCHES = 300  # of such lines in one problem; the later ones put off whatever would split them again


class Solution(NamedTuple):
    """A unifier, with the equations put off. A value may hold bound variables; `resolved` applies them all."""

    bindings: Substitution
    residue: tuple[Pair, ...] = ()


def resolved(term: Term, bindings: Substitution, done: dict[Term, Term] | None = None) -> Term:
    if term.ground or not bindings:
        return term
    if done is None:
        done = {}
    result = done.get(term)
    if result is None:
        if isinstance(term, Var):
            value = bindings.get(term)
            result = term if value is None else resolved(value, bindings, done)
        else:
            result = term.head.of(tuple([resolved(arg, bindings, done) for arg in term.args]))
        done[term] = result
    return result


def occurs(variable: Var, term: Term, bindings: Substitution) -> bool:
    seen: set[Term] = set()
    stack = [term]
    while stack:
        term = stack.pop()
        if term is variable:
            return True
        if not term.ground and term not in seen:
            seen.add(term)
            if isinstance(term, App):
                stack.extend(term.args)
            elif term in bindings:
                stack.append(bindings[term])
    return False


def turned(left: Term, right: Term) -> Pair:
    """The two sides swapped. Done in place, mypyc would hold each variable to the class that it had before."""
    return right, left


def renamed(rule: Rewrite) -> Rewrite:
    fresh = renaming(rule)
    left = substitute(rule.left, fresh)
    assert isinstance(left, App)
    return Rewrite(left, substitute(rule.right, fresh))


class _Line(NamedTuple):
    """One line of the search. `stuck` holds the terms that it assumes no rule rewrites at the root."""

    pending: list[Pair]
    bindings: Substitution
    residue: tuple[Pair, ...]
    stuck: frozenset[Term]
    splits: int
    bound: int = 0  # how many variables were bound when the first of the residue was put off

    def then(self, pairs: Iterable[Pair], stuck: Iterable[Term] = (), split: bool = False) -> _Line:
        pending = [*self.pending, *list(pairs)[::-1]]
        assumed = self.stuck.union(stuck)
        return _Line(pending, dict(self.bindings), self.residue, assumed, self.splits + split, self.bound)

    def postponing(self, left: Term, right: Term) -> list[_Line]:
        bound = self.bound if self.residue else len(self.bindings)
        return [self._replace(residue=(*self.residue, (left, right)), bound=bound)]


class Unifier:
    """Solves equations between terms, modulo a theory.

    With `narrow` off, terms are taken as irreducible. With `split_sums` off, only forced steps are made in sums.
    `rigid` variables are taken as constants, which is for a theory with no equations only.
    """

    def __init__(
        self, theory: Theory, *, narrow: bool = True, split_sums: bool = True, rigid: frozenset[Var] = frozenset()
    ) -> None:
        assert not (rigid and theory.interpreted)
        self.theory, self.rigid = theory, rigid
        self.narrow = narrow
        self.split_sums = split_sums

    def solutions(
        self, pairs: Iterable[Pair], bindings: Substitution | None = None, prefer: frozenset[Var] = frozenset()
    ) -> Iterator[Solution]:
        """A complete set of solutions. Given a choice, a variable in `prefer` is bound first, or else the left one."""
        return self._search([_Line(list(pairs)[::-1], dict(bindings or {}), (), frozenset(), 0)], prefer)

    def redexes(self, pattern: App, term: App) -> Iterator[Solution]:
        """The ways in which a term with the same head can be an instance of a rule's left side."""
        return self._search(self._redex(pattern, term, _Line([], {}, (), frozenset(), 0)), frozenset())

    def unifiable(self, left: Term, right: Term) -> bool:
        return next(self.solutions([(left, right)]), None) is not None

    def _search(self, lines: list[_Line], prefer: frozenset[Var]) -> Iterator[Solution]:
        lines, branched = lines[::-1], 0
        while lines:
            line = lines.pop()
            branched += line.splits > 0
            if line.splits and branched > BRANCHES:
                line = line._replace(splits=SPLITS)
            branches = self._advance(line, prefer)
            if branches is None:
                yield Solution(line.bindings, line.residue)
            else:
                lines.extend(reversed(branches))

    def _advance(self, line: _Line, prefer: frozenset[Var]) -> list[_Line] | None:
        """Make the forced steps. None when the line is solved, else the lines that replace it."""
        pending, bindings, interpreted = line.pending, line.bindings, self.theory.interpreted
        done: set[Pair] = set()
        while pending:
            left, right = pending.pop()
            while isinstance(left, Var) and left in bindings:
                left = bindings[left]
            while isinstance(right, Var) and right in bindings:
                right = bindings[right]
            if left is right:
                continue
            if isinstance(right, Var) and (isinstance(left, App) or self._binds_first(right, left, prefer)):
                left, right = turned(left, right)
            if isinstance(left, Var):
                if left in self.rigid or not self.theory.admits(left, right):
                    return []
                if occurs(left, right, bindings):
                    return self._modulo(left, right, line, prefer) if interpreted else []
                bindings[left] = right
                continue
            assert isinstance(right, App)
            if left.head in interpreted or right.head in interpreted:
                return self._modulo(left, right, line, prefer)
            if left.head is not right.head or len(left.args) != len(right.args):
                return []
            if (left, right) not in done:
                done.add((left, right))
                pending.extend(zip(reversed(left.args), reversed(right.args), strict=True))
        if line.residue and len(bindings) > line.bound and line.splits < SPLITS:
            # What was bound since may decide an equation that was put off.
            return [line._replace(residue=()).then(line.residue, split=True)]
        return None

    def _binds_first(self, variable: Var, other: Var, prefer: frozenset[Var]) -> bool:
        if other in self.rigid:
            return True
        if self.theory.typed and (variable.type is None) != (other.type is None):
            return variable.type is None
        return variable in prefer and other not in prefer

    def _modulo(self, left: Term, right: Term, line: _Line, prefer: frozenset[Var]) -> list[_Line]:
        theory = self.theory
        stuck = [term in line.stuck for term in (left, right)]
        sides = [theory.normal(resolved(term, line.bindings)) for term in (left, right)]
        if sides[0] is sides[1]:
            return [line]
        if sides[0].ground and sides[1].ground:
            return []
        for index, (before, after) in enumerate(zip((left, right), sides, strict=True)):
            if isinstance(before, App) and (isinstance(after, Var) or after.head is not before.head):
                # A rule has fired at the root. If this line assumed that none would, another line covers the case.
                fired = stuck[index] and before.head not in theory.sums
                return [] if fired else [line.then([(sides[0], sides[1])])]
        left, right = sides
        if isinstance(left, Var) and not occurs(left, right, {}):
            return [line.then([(left, right)])]
        assumed = [side for side, flag in zip(sides, stuck, strict=True) if flag]
        for term, other in ((left, right), (right, left)):
            if self._reducible(term) and term not in assumed and term not in line.stuck:
                assert isinstance(term, App)
                return self._narrowed(term, other, line, assumed)
        if sum := theory.sum_of(left) or theory.sum_of(right):
            return self._sums(left, right, sum, line, prefer)
        if theory.group and (theory.group.heads(left) or theory.group.heads(right)):
            cases = simplified(theory.group, left, right, lambda each: isinstance(each, Var))
            return line.postponing(left, right) if cases is None else [line.then(each) for each in cases]
        if theory.may_collapse(left) or theory.may_collapse(right):  # by some laws of a prime group
            if isinstance(left, App) and isinstance(right, App) and left.head is right.head:
                return [*self._permuted(left, right, line), *line.postponing(left, right)]
            return line.postponing(left, right)
        if isinstance(left, Var):
            return [] if self._exposed(left, right) else line.postponing(left, right)
        assert isinstance(right, App)
        if left.head is not right.head:
            return []
        if left.head in theory.associative:
            return self._sequences(left, right, line)
        return self._permuted(left, right, line)

    def _reducible(self, term: Term) -> bool:
        return self.narrow and isinstance(term, App) and not term.ground and term.head in self.theory.rules

    def _exposed(self, variable: Var, term: Term) -> bool:
        """The variable occurs where nothing can cancel or erase it."""
        if isinstance(term, Var) or term.ground:
            return term is variable
        if self._reducible(term):
            return False
        if sum := self.theory.sum_of(term):
            summands = [] if sum.operator in self.theory.rules else [*self.theory.coefficients(term, sum)]
            return any(self._survives(each, summands) and self._exposed(variable, each) for each in summands)
        return not self.theory.may_collapse(term) and any(self._exposed(variable, arg) for arg in term.args)

    def _survives(self, atom: Term, summands: list[Term]) -> bool:
        """No other summand can cancel this one: each has another free symbol, or is a variable inside it."""
        interpreted = self.theory.interpreted
        if isinstance(atom, Var) or atom.head in interpreted or self.theory.homomorphisms:
            return False
        for other in summands:
            if isinstance(other, Var):
                if not self._exposed(other, atom):
                    return False
            elif other is not atom and (other.head is atom.head or other.head in interpreted):
                return False
        return True

    def _narrowed(self, term: App, other: Term, line: _Line, assumed: list[Term]) -> list[_Line]:
        if line.splits >= SPLITS or term.head in self.theory.sums:
            return line.postponing(term, other)
        lines = []
        for left, right in map(renamed, self.theory.rules[term.head]):
            # Only a rule that can rewrite again and again uses up the budget.
            repeats = not self.theory.is_free(right)
            lines += self._redex(left, term, line.then([(right, other)], assumed, repeats))
        return [*lines, line.then([(term, other)], [*assumed, term])]

    def _redex(self, pattern: App, term: App, line: _Line) -> list[_Line]:
        """Make a term an instance of a rule's left side, without rewriting either at the root."""
        line = line.then((), [arg for arg in pattern.args if self._reducible(arg)])
        if term.head in self.theory.sums:
            return line.postponing(pattern, term)
        if term.head in self.theory.associative:
            return self._sequences(pattern, term, line)
        return self._permuted(pattern, term, line)

    def _permuted(self, left: App, right: App, line: _Line) -> list[_Line]:
        permutations = self.theory.permutations.get(left.head, ())
        if left.head in self.theory.unclosed or (permutations and line.splits >= SPLITS):
            return line.postponing(left, right)
        lines = [line.then(zip(left.args, right.args, strict=True))]
        for before, after in map(renamed, permutations):
            assert isinstance(after, App)
            pairs = [*zip(before.args, left.args, strict=True), *zip(after.args, right.args, strict=True)]
            if not (self.theory.permutes_plainly and any(self._clashes(pattern, term) for pattern, term in pairs)):
                lines.append(line.then(pairs, split=any(self._permutable(arg) for arg in before.args)))
        return lines

    def _clashes(self, pattern: Term, term: Term) -> bool:
        """Whether no instance of the term equals one of this part of a permutation, by their symbols alone."""
        if isinstance(pattern, Var) or isinstance(term, Var):
            return False
        theory, heads = self.theory, {pattern.head, term.head}
        if any(
            head in theory.rules or (head in theory.interpreted and head not in theory.permutations) for head in heads
        ):
            return False
        if len(heads) == 2 or pattern.head in theory.unclosed or self._permutable(pattern):
            return len(heads) == 2
        return any(self._clashes(part, other) for part, other in zip(pattern.args, term.args, strict=False))

    def _permutable(self, pattern: Term) -> bool:
        """Whether an instance of this part of a permutation could itself be permuted, so the search may never end."""
        if isinstance(pattern, Var):
            return False
        plain = Unifier(Theory())
        rules = self.theory.permutations.get(pattern.head, ())
        return any(plain.unifiable(pattern, renamed(rule).left) for rule in rules) or any(
            map(self._permutable, pattern.args)
        )

    def _settled_first(self, items: Iterable[Term], pair: Pair, line: _Line) -> list[_Line] | None:
        """Decide whether each summand is rewritten, since that may turn it into several, or into a variable."""
        for item in items:
            if self._reducible(item) and item not in line.stuck:
                assert isinstance(item, App)
                if line.splits >= SPLITS or item.head in self.theory.sums:
                    return line.postponing(*pair)
                lines = [line.then([pair], [item])]
                for left, _ in map(renamed, self.theory.rules[item.head]):
                    lines += self._redex(left, item, line.then([pair], split=True))
                return lines
        return None

    # Associative operators

    def _sequences(self, left: App, right: App, line: _Line) -> list[_Line]:
        operator, joined = left.head, self.theory.joined
        if (settling := self._settled_first([*left.args, *right.args], (left, right), line)) is not None:
            return settling
        if any(self.theory.may_collapse(item) and not item.ground for item in (*left.args, *right.args)):
            return line.postponing(left, right)  # such an item may cancel down to a whole sequence
        # Working from an end that holds no variable makes no guess.
        backwards = isinstance(left.args[-1], App) and isinstance(right.args[-1], App)
        end, others = (-1, slice(None, -1)) if backwards else (0, slice(1, None))
        rests = joined(left.args[others], operator), joined(right.args[others], operator)
        lines = [line.then([(left.args[end], right.args[end]), rests])]
        for longer, shorter in ((left, right), (right, left)):
            variable, item = longer.args[end], shorter.args[end]
            if isinstance(variable, Var) and variable is not item:
                if line.splits >= SPLITS:
                    return line.postponing(left, right)
                tail = Var(variable.name, operator.type)
                remaining = operator(tail, *longer.args[1:]), joined(shorter.args[1:], operator)
                lines.append(line.then([(variable, operator(item, tail)), remaining], split=True))
        return lines

    # Sums

    def _sums(self, left: Term, right: Term, sum: Sum, line: _Line, prefer: frozenset[Var]) -> list[_Line]:
        theory = self.theory
        if sum.kind == "monoid" and sum.zero and any(each.target is sum for each in theory.homomorphisms.values()):
            return line.postponing(left, right)  # h(x) + h(0) is h(x), so nothing may be cancelled
        difference = theory.coefficients(right, sum, -1, theory.coefficients(left, sum))
        if sum.kind != "monoid":
            difference = theory.coefficients(theory.total(difference, sum), sum)
        difference = {term: count for term, count in difference.items() if count}
        for variable in sorted((term for term in difference if isinstance(term, Var)), key=lambda v: v not in prefer):
            sign = difference[variable]
            rest = {term: -sign * count for term, count in difference.items() if term is not variable}
            possible = sum.kind != "monoid" or (all(count > 0 for count in rest.values()) and (rest or sum.zero))
            if abs(sign) == 1 and possible and variable not in variables(rest):
                return [line.then([(variable, theory.total(rest, sum))])]
        if sum.kind != "monoid" and len(difference) == 1:
            (term,) = difference
            if isinstance(term, App) and theory.sum_of(term) is sum and not self._reducible(term):
                image = theory.homomorphisms[term.head]
                assert image.source.zero
                return [line.then([(term.args[position], image.source.zero) for position in image.positions])]
        if not self.split_sums or any(theory.may_collapse(term) for term in difference):
            return line.postponing(left, right)
        if (settling := self._settled_first(difference, (left, right), line)) is not None:
            return settling
        if sum.kind == "monoid":
            return self._multisets(difference, (left, right), sum, line)
        return self._cancelled(difference, (left, right), sum, line)

    def _cancelled(self, difference: Coefficients, pair: Pair, sum: Sum, line: _Line) -> list[_Line]:
        """The ways to cancel an atom against another, where it cannot be part of any variable's value.

        If each variable is inside some atom, that holds of the largest of those, whichever it turns out to be.
        """
        unknowns = [term for term in difference if isinstance(term, Var)]
        atoms = [term for term in difference if isinstance(term, App)]
        inside = {atom: {each for each in unknowns if self._exposed(each, atom)} for atom in atoms}
        whole = [atom for atom in atoms if len(inside[atom]) == len(unknowns)]
        largest = whole[:1] or [atom for atom in atoms if inside[atom]]
        if not largest or len({each for atom in largest for each in inside[atom]}) < len(unknowns):
            return line.postponing(*pair)
        lines = []
        for at, chosen in enumerate(largest):
            for atom in atoms:
                if atom not in largest[: at + 1] and atom.head is chosen.head:
                    rest = {term: count for term, count in difference.items() if term is not atom}
                    rest[chosen] += difference[atom]
                    assert sum.zero
                    lines.append(line.then([(chosen, atom), (self.theory.total(rest, sum), sum.zero)]))
        return lines

    def _multisets(self, difference: Coefficients, pair: Pair, sum: Sum, line: _Line) -> list[_Line]:
        """One summand equals one across the equation, or lies within a variable there."""
        if line.splits >= SPLITS:
            return line.postponing(*pair)
        chosen = next((term for term in difference if isinstance(term, App)), next(iter(difference)))
        lines = [line.then([(chosen, sum.zero), pair], split=True)] if sum.zero and isinstance(chosen, Var) else []
        across = [term for term, count in difference.items() if count * difference[chosen] < 0]
        if isinstance(chosen, Var) and across:
            # Two variables may overlap without either holding the other.
            return line.postponing(*pair)
        for other in across:
            if isinstance(other, Var):
                larger = sum.operator(chosen, Var(other.name, sum.operator.type))
                lines.append(line.then([(other, larger), pair], split=True))
            if isinstance(other, App) or not sum.zero:
                lines.append(line.then([(other, chosen), pair], split=True))
        return lines


_NO_EQUATIONS = Theory(typed=True)


def unify(
    pairs: Iterable[Pair], given: Substitution | None = None, rigid: frozenset[Var] = frozenset()
) -> Substitution | None:
    """The most general syntactic unifier that extends `given`, respects types and binds no rigid variable."""
    solution = next(Unifier(_NO_EQUATIONS, rigid=rigid).solutions(pairs, given), None)
    return solution.bindings if solution else None
