"""Recover the instances of the model's clauses behind a goal clause, by making each inference again."""

from __future__ import annotations

from collections.abc import Iterable

from elench.engine.kernel.proofs.facts import NO_MORE, arguments, constraint_of
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Comparison
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.horn.core.clause import LOST, Horn, Ordered
from elench.engine.provers.horn.core.matching import Matched, image, match
from elench.engine.provers.horn.resolution import Resolution, source_variables
from elench.engine.terms.term import ZERO, App, Substitution, Term, Var, offset_of, substitute, variables

MOST_STEPS = 50_000


class Derivation:
    """A goal's derivation. `instances` has the model's clauses with their values, each after its premises' ones."""

    def __init__(self, resolution: Resolution, goal: Horn) -> None:
        self.resolution, self.simplifier = resolution, resolution.simplifier
        self.instances: list[tuple[Clause, Substitution]] = []
        self._answers: dict[Horn, Term] = {}
        self._seen: set[tuple[Horn, tuple[Term, ...]]] = set()
        start = tuple(Var(each.name, each.type) for each in variables(goal.terms()))
        self._walk(goal, start)
        self._count(
            substitute(each, dict(zip(variables(goal.terms()), start, strict=True))) for each in goal.constraints
        )

    def _walk(self, clause: Horn, values: tuple[Term, ...]) -> None:
        if (clause, values) in self._seen:
            return
        self._seen.add((clause, values))
        if len(self._seen) > MOST_STEPS:
            raise Rejected("it is too large to follow")
        done: dict[Term, Term] = dict(zip(variables(clause.terms()), values, strict=True))

        def value(term: Term) -> Term:
            if term not in done:
                is_free = isinstance(term, Var) or term.head.tag == LOST
                done[term] = Var("x", term.type) if is_free else term.head.of(tuple(map(value, term.args)))  # type: ignore[union-attr]
            return done[term]

        parts = [arguments(part) for part in arguments(value(self._answer(clause)))]
        if clause.source:
            self.instances.append((clause.source, dict(zip(source_variables(clause.source), parts[0], strict=True))))
        for parent, part in reversed(list(zip(clause.parents, parts, strict=False))):
            self._walk(parent, part)

    def _answer(self, clause: Horn) -> Term:
        if clause not in self._answers:
            drafts = self.resolution.retraced(clause)
            same = clause.premises, clause.conclusion, clause.constraints
            drafts.sort(key=lambda each: (each.premises, each.conclusion, each.constraints) != same)
            for draft in drafts:
                matched: Matched = {}
                if draft.answer and match(draft.conclusion, clause.conclusion, matched):
                    if self.simplifier.subsumption.embeds(
                        Ordered(draft.premises), (), Ordered(clause.premises), (), matched
                    ):
                        lost = {each: each.renamed() for each in variables([draft.answer]) if each not in matched}
                        self._answers[clause] = image(draft.answer, matched | lost)
                        break
            else:
                raise Rejected("one of its steps could not be retraced")
        return self._answers[clause]

    def _count(self, constraints: Iterable[Term]) -> None:
        """Give the least values that will do to the variables that must be numbers."""
        facts = [each for each in constraints if isinstance(each, App) and each.head is NO_MORE]
        for clause, values in self.instances:
            for each in clause.arithmetic:
                if each.operator in ("<", "<=", "is_nat"):
                    sides = substitute(each.left, values), substitute(each.right, values)
                    facts.append(constraint_of(Comparison(each.operator, *sides)))
        solved = self.simplifier.constraining.solve(tuple(facts))
        least: Substitution = {}
        for fact in solved.facts if solved else ():
            low, high = fact.args[0], fact.args[-1]
            if fact.head is NO_MORE and offset_of(low)[0] is ZERO() and isinstance(high, Var):
                least[high] = low
        if least:
            self.instances = [
                (clause, {variable: substitute(value, least) for variable, value in values.items()})
                for clause, values in self.instances
            ]
