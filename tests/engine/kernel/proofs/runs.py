"""Whether each fact of a run follows from the earlier ones by one of the kernel's clauses.

    ./run python -m tests.engine.kernel.proofs.runs FIRST COUNT

The clauses are matched by the unifier that attacks rest on, modulo sums alone, so a missing variant shows too.
"""

import sys
from collections import Counter
from functools import cache

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.proofs import facts
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.replay import executed
from elench.engine.kernel.schedule import is_own_name
from elench.engine.language.model.query import Correspondence
from elench.engine.terms.term import App, Kind, Undecided, Var, number_of, subterms
from elench.engine.terms.unify import Unifier, resolved
from tests.planted.generator import Discarded, planted
from tests.planted.limits import PATIENCE, within


@cache
def _concrete(term):
    """A name as a run has it, without its inputs, and a variable for each universal one."""
    if isinstance(term, Var):
        return term
    if term.head.tag == facts.ANY:
        return Var("any", term.type)
    return term.head.of(tuple(map(_concrete, term.args[:-1] if term.head.kind is Kind.FRESH else term.args)))


class Follower:
    """Goes through a run, and counts its facts. `missed` has those that no clause gives."""

    def __init__(self, problem, schedule):
        events = frozenset(each for each in problem.model.symbols if each.kind is Kind.EVENT)
        self.invariant = Invariant(problem, problem.model.queries[-1].claim, Setting(events, events), [])
        clauses = (each for rule in Check(self.invariant, [], []).rules() for each in self.invariant.clauses(rule))
        is_possible = self.invariant.tidied
        self.clauses = [each.mapped(_concrete) for each in clauses if is_possible(each)]
        self.machine, self.unifier = executed(Machine(problem), schedule), Unifier(self.invariant.equations.sums)
        self.held, self.missed = [], []
        for step in (each for each in self.machine.steps if each.action):
            self._follow(step, max(each for each in self.invariant.phases if each <= step.phase))

    def _follow(self, step, phase):
        knows, kind = facts.relation("attacker", phase), step.action.kind
        for recipe in sorted(subterms(step.action.recipes), key=lambda each: each.size):
            value = self.machine.attempted(recipe, {})
            is_built_in = is_own_name(recipe) or self.invariant.sums.sum_of(recipe) or recipe in self.machine.heard
            if value is not FAILED and recipe.head.kind is not Kind.BUILT_IN:
                self._note(knows(value), is_built_in)
        if kind in ("send", "receive", "pass"):
            self._note(facts.relation("mess", phase)(step.channel, step.message))
        if step.heard:
            self._note(knows(step.message))
        if kind == "insert":
            self._note(facts.relation("table", phase)(step.message))
        if kind == "event":
            self._note(facts.RAISED(step.message, facts.SOMEWHERE))
            self.held.append(facts.HAPPENED(step.message, facts.SOMEWHERE))

    def _note(self, fact, is_built_in=False):
        if not is_built_in and not any(self._gives(each, fact) for each in self.clauses):
            self.missed.append(fact)
        self.held += [] if fact in self.held else [fact]

    def _gives(self, clause, fact):
        premises = sorted(
            (each for each in clause.premises if each.head is not facts.RECEIVED), key=lambda each: -each.size
        )
        return any(
            self._hold(premises, clause.constraints, each) for each in self._matches(clause.conclusion, fact, {})
        )

    def _matches(self, pattern, fact, bindings):
        solutions = self.unifier.solutions([(pattern, fact)], bindings) if pattern.head is fact.head else ()
        return (each.bindings for each in solutions)

    def _hold(self, premises, constraints, bindings):
        if not premises:
            return all(
                self._is_true(self.machine.evaluator.theory.normal(resolved(each, bindings))) for each in constraints
            )
        first, *rest = premises
        if first.head not in facts.RELATIONS:
            return self.machine.evaluator.predicates.holds(resolved(first, bindings)) and self._hold(
                rest, constraints, bindings
            )
        ways = (
            way for each in self.held for way in self._matches(first, self.invariant.lifted(each, first.head), bindings)
        )
        return any(self._hold(rest, constraints, way) for way in ways)

    def _is_true(self, constraint: App):
        if any(isinstance(part, Var) and part.mask != 1 for part in subterms([constraint])):
            return True  # a variable that no message of the run fixes
        if constraint.head is facts.DIFFER:
            return all(each.residue for each in Unifier(self.machine.evaluator.theory).solutions([constraint.args]))
        numbers = [*map(number_of, constraint.args)]
        return (
            None in numbers if constraint.head is facts.NO_NUMBER else None not in numbers and numbers[0] <= numbers[1]
        )


def followed(seed):
    """The follower of a planted run. None if the seed gives no run of one process whose equations have variants."""
    try:
        with within(PATIENCE):
            subject = planted(seed)
            if not subject.needs and isinstance(subject.problem.model.queries[-1].claim, Correspondence):
                return Follower(subject.problem, subject.schedule)
    except (Discarded, TimeoutError, Undecided):
        pass
    return None


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)
    tally = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        if follower := followed(seed):
            tally.update(runs=1, facts=len(follower.held), missed=len(follower.missed))
            for fact in follower.missed:
                print(f"seed {seed}: {fact}", flush=True)
    print(dict(tally))
    sys.exit(bool(tally["missed"]))
