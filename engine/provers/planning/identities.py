"""The tests that a list of messages passes (Abadi and Cortier 2006).

Two lists look alike when each passes the tests of the other. It is enough to try those in which a message that the
attacker takes out is one that it could already make, and those that only ask a destructor to succeed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from elench.engine.kernel.distinction import Test
from elench.engine.kernel.evaluate import FAILED
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.provers.planning.linear import Span, added
from elench.engine.provers.symbolic.abilities import public_rules
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.term import App, Kind, Term, subterms


def identities(problem: Problem, heard: Mapping[Term, Term], hints: Iterable[App] = ()) -> list[Test]:
    """The tests that hold of the messages in `heard`, which are given by handle. The smallest come first."""
    tester = _Tester(problem, hints)
    for recipe, message in heard.items():
        tester.hear(message, recipe)
    return tester.tests()


class _Tester(Knowledge):
    def __init__(self, problem: Problem, hints: Iterable[App]) -> None:
        super().__init__(problem, hints)
        self.found: list[tuple[Term, Term]] = []  # a recipe, and the message that it gives
        # A rule that gives nothing new, such as the check of a signature, is still a test.
        for rule in public_rules(problem):
            if not rule.grows() and FAILED not in rule.args:
                shapes = [part for part in subterms(rule.args) if isinstance(part, App) and not part.head.data]
                self._anchors += [(rule, each) for each in shapes if each.args and (rule, each) not in self._anchors]

    def hear(self, message: Term, recipe: Term) -> None:
        self.found.append((recipe, message))
        super().hear(message, recipe)

    def tests(self) -> list[Test]:
        self.saturate()
        found: list[Test] = []
        for recipe, message in self.found:
            is_sum = message in self.parts and self.theory.sum_of(message) and not self._is_image(message)
            others = [self.parts.get(message), None if is_sum else self._built(message)]
            found += [(recipe, other) for other in others if other and other is not recipe]
            if isinstance(recipe, App) and recipe.head.kind is Kind.DESTRUCTOR:
                found.append((recipe, recipe))
        for sum in dict.fromkeys(self.theory.sums.values()):
            found += self._dependencies(sum)
        return sorted(dict.fromkeys(found), key=lambda test: (test[0].size + test[1].size, test[0] is test[1]))

    def _is_image(self, message: Term) -> bool:
        return isinstance(message, App) and message.head in self.theory.homomorphisms

    def _dependencies(self, sum: Sum) -> list[Test]:
        """Each known sum that the earlier ones, and the known summands, add up to."""
        known, vectors, span = self._span(sum)
        found = []
        for at, target in enumerate(vectors):
            earlier = Span([self._unknown_part(each) for each in vectors[:at]], span.modulus)
            if (combination := earlier.combination(self._unknown_part(target))) is None:
                continue
            for index, count in combination.items():
                target = added(target, vectors[index], -count, span.modulus)
            recipes = [(self.parts[known[index]], count) for index, count in combination.items()]
            recipes += [(recipe, count) for part, count in target.items() if (recipe := self._element(part))]
            if (sum.kind != "monoid" or all(count > 0 for _, count in recipes)) and (
                total := self._total(recipes, sum)
            ):
                found.append((self.parts[known[at]], total))
        return found
