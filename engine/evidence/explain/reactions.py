"""The checks of the honest processes, in words."""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.evidence.explain.checks import Check
from elench.engine.evidence.explain.equations import Laws
from elench.engine.evidence.explain.naming import Naming, is_users
from elench.engine.evidence.explain.written import Coincidence
from elench.engine.evidence.wording import because, series
from elench.engine.language.lines import line_of
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.term import App, Kind, Term, Var


class Reactions:
    def __init__(self, problem: Problem, checks: list[Check], naming: Naming, laws: Laws) -> None:
        self.model, self.theory, self.naming, self.laws = problem.model, problem.theory, naming, laws
        self._lets: dict[Term, str] = {}  # by the value as written, the first `let` that computes it
        for check in checks:
            if isinstance(check.node, pi.Let) and isinstance(check.node.pattern, Var):
                for variable, value in check.bound.items():
                    self._lets.setdefault(value, variable.name)
        self._told: set[tuple[Term, Term]] = set()

    def told(self, check: Check, actor: str) -> list[str]:
        node, where = check.node, line_of(check.node.position, self.model)
        noun = "test" if isinstance(node, pi.If) else "match"
        reliances = list(self._reliances(check))
        if isinstance(node, pi.Output):
            return [f"{actor} computes it in another form, which the laws make equal:", *reliances] if reliances else []
        sentences = []
        if not check.passed and isinstance(node, pi.Input):
            sentences.append(f"The message does not match the pattern on {where}, so {actor} stops.")
        elif not check.passed:
            sentences.append(f"The {noun} on {where} fails, so {actor} takes its else branch.")
        elif reliances:
            sentences.append(f"The {noun} on {where} passes only thanks to the laws:")
        elif isinstance(node, pi.If) or (isinstance(node, pi.Let) and _compares(node.pattern)):
            sentences.append(f"The {noun} on {where} passes.")
        if isinstance(node, pi.Let) and not self._takes_apart(node):
            return sentences + reliances
        values = [(variable.name, self._normal(value)) for variable, value in check.bound.items()]
        bindings = [f"{name} = {text}" for name, text in values if name != text]
        if bindings and isinstance(node, pi.Let):
            opening = actor if sentences else f"On {where}, {actor}"
            return [*sentences, *reliances, f"{opening} gets {series(bindings)}."]
        if bindings and isinstance(node, pi.Input) and isinstance(node.pattern, Var):
            return [f"{actor} reads it as {node.pattern.name}.", *sentences, *reliances]
        if bindings:
            return [f"{actor} reads {series(bindings)}.", *sentences, *reliances]
        return sentences + reliances

    def _normal(self, value: Term) -> str:
        return self.naming.text(self.theory.normal(value))

    def _reliances(self, check: Check) -> Iterator[str]:
        """The laws that a check relies on. Each sentence is indented, under the one that announces it."""
        # The actor's own variables show where the attacker's choice enters its computation.
        own = {value: each.name for each, value in check.scope.items() if is_users(each) and value.size > 1}
        own = {value: name for value, name in own.items() if value not in self.naming.atoms}
        for coincidence in check.coincidences:
            left, right = coincidence.left, coincidence.right
            if (left, right) in self._told:
                continue
            self._told |= {(left, right), (right, left)}
            by_the_kernel = self.theory.normal(left) in (left, right) or show(left) == show(right)
            if by_the_kernel and not self.laws.reasons(left, right):
                continue  # only the order and grouping of a normal form
            yield from self._equalities(left, right, own)
            if not isinstance(check.node, pi.Output):
                yield from self._consequence(coincidence, own)

    def _equalities(self, left: Term, right: Term, own: dict[Term, str]) -> Iterator[str]:
        """The equalities that take each side that a law changes to the other, or else to their normal form."""
        changed = [side for side in (left, right) if self.laws.reasons(side)]
        if not changed:
            yield self._equality(left, right, own, "the order and grouping of the operands do not matter")
        for side in changed:
            other = right if side is left else left
            goal = self.theory.normal(side) if other in changed else other
            yield self._equality(side, goal, own, because(self.laws.reasons(side)))

    def _equality(self, start: Term, goal: Term, own: dict[Term, str], reason: str) -> str:
        forms = [self.naming.text(start, own, expand=True), self.naming.text(start, expand=True)]
        return f"  {' = '.join(dict.fromkeys([*forms, self.naming.text(goal)]))}, because {reason}."

    def _consequence(self, coincidence: Coincidence, own: dict[Term, str]) -> Iterator[str]:
        """The nearest values around a coincidence that have names, or that hide it under a function."""
        for pair in reversed(coincidence.around):
            if not isinstance(pair[0], App) or pair[0].head in self.theory.sums or pair[0].head.data:
                continue
            if pair[0].head.kind is Kind.CONSTRUCTOR and not self.naming.notation.heads(pair[0]):
                first, second = sorted(pair, key=lambda side: -side.size)
                texts = [self._defined(side, own if side is first else {}) for side in (first, second)]
                yield f"  So {texts[0]} and {texts[1]} are the same value."
                return

    def _defined(self, value: Term, own: dict[Term, str]) -> str:
        text = self.naming.text(value, own, expand=True)
        name = own.get(value) or self._lets.get(value)
        return f"{name} = {text}" if name else text

    def _takes_apart(self, node: pi.Let) -> bool:
        """A `let` that only names a term needs no comment."""
        head = node.value.head if isinstance(node.value, pi.Apply) else None
        return not isinstance(node.pattern, Var) or bool(head and head.rules) or head in self.theory.rules


def _compares(pattern: pi.Pattern) -> bool:
    if isinstance(pattern, pi.Destructure):
        return any(map(_compares, pattern.fields))
    return isinstance(pattern, pi.Equals)
