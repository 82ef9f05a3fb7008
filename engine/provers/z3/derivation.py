"""A quick look for a derivation of the goal, which would leave no model to search for.

The clauses are applied forwards to ground facts for a few rounds, and the attacker fills whatever is open with its own
name. Finding nothing shows nothing, and a mistake here can only lose a proof.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from elench.engine.kernel.conjunctions import Obligation
from elench.engine.kernel.proofs.finite import APART, OWN_NAME
from elench.engine.provers.symbolic.abilities import in_clear, is_public
from elench.engine.provers.z3.interpretations import is_knowledge
from elench.engine.terms.term import EQUAL, App, Substitution, Symbol, Term, Undecided, Var, substitute, variables
from elench.engine.terms.theory import Theory

ROUNDS = 30
STEPS = 40_000  # of matching
FIRINGS = 6  # new facts from one clause in one round
SIZE = 200  # symbols in a fact


def derives_goal(obligations: Sequence[Obligation], theory: Theory) -> bool:
    try:
        return _Chaining(theory).reaches_goal(obligations)
    except Undecided:
        return False


class _Chaining:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.facts: set[Term] = set()
        self.index: dict[tuple[Symbol, Symbol | None], list[App]] = {}  # by predicate and head of the first argument
        self.steps = 0

    def reaches_goal(self, obligations: Sequence[Obligation]) -> bool:
        *rules, goal = obligations
        for _ in range(ROUNDS):
            count = len(self.facts)
            for rule in rules:
                if rule.conclusion and rule.conclusion.head is not EQUAL and rule.conclusion.head not in APART:
                    self._fire(rule.premises, rule.conclusion)
            if next(self._solutions(goal.premises, {}), None) is not None:
                return True
            if len(self.facts) == count:
                break
        return False

    def _fire(self, premises: tuple[App, ...], conclusion: App) -> None:
        if [each.args for each in premises] == [conclusion.args] and _is_test(premises[0]) and _is_test(conclusion):
            # All that the attacker knows is kept into a later phase.
            for fact in list(self.index.get((premises[0].head, None), ())):
                self._add(conclusion.head.of(fact.args))
            return
        enough = len(self.facts) + FIRINGS
        for values in islice(self._solutions(premises, {}), 20 * FIRINGS):
            args, head = [self._value(arg, values) for arg in conclusion.args], conclusion.head
            for fact in map(head, in_clear(args)) if is_knowledge(head) else [head(*args)]:
                self._add(fact)
            if len(self.facts) >= enough:
                return

    def _add(self, fact: App) -> None:
        if fact.size <= SIZE and not self._holds(fact):
            self.facts.add(fact)
            for head in {None, *(arg.head for arg in fact.args[:1] if isinstance(arg, App))}:
                self.index.setdefault((fact.head, head), []).append(fact)

    def _value(self, term: Term, values: Substitution) -> Term:
        filled = {each: values.get(each, OWN_NAME) for each in variables([term])}
        return self.theory.normal(substitute(term, filled))

    def _holds(self, fact: App) -> bool:
        if fact in self.facts:
            return True
        if fact.head is EQUAL or fact.head in APART:
            return fact.args[0] is fact.args[1] if fact.head is EQUAL else fact.args[0] is not APART[fact.head]
        if is_knowledge(fact.head) and isinstance(term := fact.args[0], App):
            return is_public(term.head) and all(self._holds(fact.head(arg)) for arg in term.args)
        return False

    def _solutions(self, premises: tuple[App, ...], values: Substitution) -> Iterator[Substitution]:
        self._count()
        chosen = next((each for each in premises if not _is_test(each)), None)
        if chosen is None:
            if all(self._holds(each.head(*[self._value(arg, values) for arg in each.args])) for each in premises):
                yield values
            return
        rest = tuple(each for each in premises if each is not chosen)
        wanted = chosen.head(*[self.theory.normal(substitute(arg, values)) for arg in chosen.args])
        if wanted.ground:
            if self._holds(wanted):
                yield from self._solutions(rest, values)
            return
        first = wanted.args[0] if wanted.args else None
        for fact in self.index.get((wanted.head, first.head if isinstance(first, App) else None), [])[::-1]:
            if self._matches(wanted, fact, matched := dict(values)):
                yield from self._solutions(rest, matched)
        if is_knowledge(wanted.head) and isinstance(first, App) and is_public(first.head):
            yield from self._solutions((*map(wanted.head, first.args), *rest), values)

    def _matches(self, pattern: Term, term: Term, values: Substitution) -> bool:
        self._count()
        if isinstance(pattern, Var):
            return values.setdefault(pattern, term) is term
        if pattern.ground or isinstance(term, Var) or pattern.head is not term.head:
            return pattern is term
        pairs = zip(pattern.args, term.args, strict=False)
        return len(pattern.args) == len(term.args) and all(self._matches(*pair, values) for pair in pairs)

    def _count(self) -> None:
        self.steps += 1
        if self.steps > STEPS:
            raise Undecided("no derivation is in sight")


def _is_test(fact: App) -> bool:
    """Whether a fact suggests no value for a variable, and so waits until the other premises have chosen."""
    return fact.head is EQUAL or fact.head in APART or (is_knowledge(fact.head) and isinstance(fact.args[0], Var))
