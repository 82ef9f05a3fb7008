"""Which laws take a term to its normal form, in words."""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.evidence.explain.arithmetic import group_reasons
from elench.engine.evidence.explain.naming import Naming
from elench.engine.evidence.wording import series
from elench.engine.language.lines import line_of
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.matching import Matcher
from elench.engine.terms.normal_forms import Sum, Vector, under
from elench.engine.terms.term import App, Term
from elench.engine.terms.theory import Equation


class Laws:
    def __init__(self, problem: Problem, naming: Naming) -> None:
        self.problem = problem
        self.theory = problem.theory
        self.naming = naming

    def reasons(self, *terms: Term) -> list[str]:
        """Clauses that can follow "because". Putting operands in order is too plain to count."""
        seen: set[Term] = set()
        return list(dict.fromkeys(reason for term in terms for reason in self._reasons(term, seen)))

    def _reasons(self, term: Term, seen: set[Term]) -> Iterator[str]:
        if not isinstance(term, App) or term in seen or self.theory.normal(term) is term:
            return
        seen.add(term)
        is_group = self.naming.notation.heads(term)
        sum = None if is_group else self.theory.sums.get(term.head)
        operands = _operands(term, sum) if sum else term.args
        for operand in operands:
            yield from self._reasons(operand, seen)
        outer = term.head.of(tuple([self.theory.normal(arg) for arg in term.args]))
        if is_group:
            yield from group_reasons(outer, self.theory, self.naming)
        elif sum:
            yield from self._of_sum(term, [self.theory.normal(operand) for operand in operands], sum)
        elif self.theory.normal(term) is not outer:
            yield from self._of_equations(outer)

    def _of_sum(self, term: App, operands: list[Term], sum: Sum) -> Iterator[str]:
        present: Vector = {}
        for operand in operands:
            present |= self.theory.vector(operand, sum)
        left = self.theory.vector(self.theory.normal(term), sum)
        if not left.keys() <= present.keys():
            yield from self._of_equations(term.head.of(tuple(operands)))
            return
        maps = [getattr(each, "head", None) for part in operands for each in self.theory.coefficients(part, sum)]
        for homomorphism in self.theory.homomorphisms.values():
            if maps.count(homomorphism.symbol) > 1:
                yield f"{homomorphism.symbol.name} distributes over {homomorphism.source.operator.name}"
        gone = [self.naming.text(self.theory.normal(under(*element))) for element in present if element not in left]
        if gone and sum.kind == "xor":
            verbs = "occurs twice under {} and cancels" if len(gone) == 1 else "each occur twice under {} and cancel"
            yield f"{series(gone)} {verbs.format(sum.operator.name)}"
        elif gone:
            yield f"{series(gone)} {'cancels with its inverse' if len(gone) == 1 else 'cancel with their inverses'}"
        if sum.zero in operands:
            yield f"{show(sum.zero)} is neutral for {sum.operator.name}"

    def _of_equations(self, term: App) -> Iterator[str]:
        if term.head in self.theory.associative and term.head not in self.theory.rules:
            # A sequence is shown nested to the right, so only a sequence on the left looks regrouped.
            if len(self.theory.sequence(term.args[0], term.head)) > 1:
                yield f"{term.head.name} is associative"
            return
        readings = [each for each in self.problem.readings if each.law not in ("xor", "group", "ac")]
        about = [each.equation for each in readings if _sides(each.equation, term)]
        fitting = [each for each in about if any(self._fits(side, term) for side in _sides(each, term))]
        for equation in fitting[:1] or about:
            where = f" ({line_of(equation.position, self.problem.model)})" if equation.position else ""
            yield f"{show(equation.left)} = {show(equation.right)}{where}"

    def _fits(self, side: Term, term: App) -> bool:
        return any(True for _ in Matcher(self.theory).matches([side], [term], {}))


def _sides(equation: Equation, term: App) -> list[Term]:
    return [side for side in (equation.left, equation.right) if isinstance(side, App) and side.head is term.head]


def _operands(term: Term, sum: Sum) -> tuple[Term, ...]:
    found: dict[Term, None] = {}
    seen: set[Term] = set()
    stack = [term]
    while stack:
        part = stack.pop()
        if not isinstance(part, App) or part.head not in (sum.operator, sum.inverse):
            found[part] = None
        elif part not in seen:
            seen.add(part)
            stack += reversed(part.args)
    return tuple(found)
