"""Why a run violates its query."""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.evidence.explain.naming import Naming
from elench.engine.evidence.report.trace import Entry, Trace
from elench.engine.evidence.wording import series
from elench.engine.kernel.judge import Instance
from elench.engine.kernel.machine import Step
from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import is_own_name
from elench.engine.language.lines import line_of
from elench.engine.language.model.query import (
    AllOf,
    AnyOf,
    Comparison,
    Correspondence,
    Fact,
    Formula,
    Nested,
    leaves,
    terms_of,
)
from elench.engine.language.problem import Problem
from elench.engine.terms.term import TIME, App, Substitution, Term, number_of, subterms, variables
from elench.engine.terms.unify import Unifier, resolved


class Violation:
    def __init__(self, problem: Problem, claim: Correspondence, attack: Attack, trace: Trace, naming: Naming) -> None:
        self.problem, self.claim, self.attack, self.trace, self.naming = problem, claim, attack, trace, naming
        self.steps = [step for step in attack.steps if step.action]
        self.entries = {id(entry.step): entry for entry in trace.entries}

    def sentences(self) -> list[str]:
        instances, conclusion = self.attack.violation, self.claim.conclusion
        found = [f"{self._premises(instance)}." for instance in instances]
        if isinstance(conclusion, AnyOf) and not conclusion.parts:
            found.append("The query says that this never happens.")
        elif len(instances) > 1:
            found += self._shared(instances)
        else:
            found += self._missing(instances[0])
        if assumed := [self.naming.text(fact) for fact in dict.fromkeys(self.attack.assumed)]:
            found.append(f"The run takes {series(assumed)} to be true, as a [block] predicate allows.")
        return found

    def _premises(self, instance: Instance) -> str:
        pairs = sorted(zip(instance.steps, self.claim.premises, strict=True), key=lambda pair: pair[0])
        clauses = [self._premise(fact, index, instance.values) for index, fact in pairs]
        clauses += [self._formula(condition, instance.values) for condition in self.claim.conditions]
        sentence = ", and ".join(clauses)
        return f"At{sentence[2:]}" if sentence.startswith(("at step", "at line")) else sentence

    def _premise(self, fact: Fact, index: int, values: Substitution) -> str:
        if fact.kind == "predicate":
            return f"{self._term(fact.args[0], values)} holds"
        step = self.steps[index]
        assert isinstance(step.message, App)
        entry, message = self.entries.get(id(step)), self.naming.text(step.message)
        if entry is None:
            return self._hidden(step, step.message)
        if fact.kind == "mess":
            assert step.channel
            return f"at step {entry.number} {message} travels on {self.naming.text(step.channel)}"
        verb = {"attacker": "knows", "event": "raises", "table": "inserts"}[fact.kind]
        return f"at step {entry.number} {entry.actor} {verb} {message}"

    def _hidden(self, step: Step, event: App) -> str:
        """The event that stands for `secret x` or for `new n`."""
        assert step.state
        actor = next((each.actor for each in self.trace.entries if each.step.thread == step.thread), "the process")
        value, name = event.args[0], event.head.name.split()[-1]
        where, text = line_of(step.state.node.position, self.problem.model), self.naming.text(value, expand=True)
        return f"at {where} {actor} " + (f"creates {text}" if name == text else f"has {name} = {text}")

    def _missing(self, instance: Instance) -> Iterator[str]:
        conclusion = self.claim.conclusion
        terms = terms_of(leaves(conclusion))
        open_names = [each.name for each in variables(resolved(term, instance.values) for term in terms)]
        some = f", for some {series(open_names)}" if open_names else ""
        when = " by then" if any(isinstance(leaf, Fact) for leaf in leaves(conclusion)) else ""
        yield f"The query then requires {self._formula(conclusion, instance.values)}{when}{some}."
        last = max(instance.steps, default=0)
        before = [self.entries[id(step)] for step in self.steps[: last + 1] if id(step) in self.entries]
        facts = [leaf for leaf in leaves(conclusion) if isinstance(leaf, Fact)]
        observations = list(dict.fromkeys(self._observed(fact, instance.values, before) for fact in facts))
        yield from observations
        if not isinstance(conclusion, Fact):
            yield "These do not make the conclusion true." if facts else "That is false."

    def _observed(self, fact: Fact, values: Substitution, before: list[Entry]) -> str:
        wanted = self._formula(fact, values)
        if fact.kind == "attacker":
            return f"{self.trace.intruder} cannot know {self._term(fact.args[0], values)} by then."
        if fact.kind not in ("event", "table"):
            return f"Nothing in the run makes {wanted} true in time."
        assert isinstance(fact.args[0], App)
        head = fact.args[0].head
        noun, verb = ("event", "raised") if fact.kind == "event" else ("row of", "inserted")
        alike = [each for each in before if each.kind != "get" and getattr(each.step.message, "head", None) is head]
        if not alike:
            return f"No {noun} {head.name} has been {verb}."
        if fitting := self._fitting(fact, values, alike):
            return f"The run has {series(map(self._occurrence, fitting))}."
        return f"But the run has only {series(map(self._occurrence, alike))}."

    def _shared(self, instances: tuple[Instance, ...]) -> Iterator[str]:
        facts = [leaf for leaf in leaves(self.claim.conclusion) if isinstance(leaf, Fact) and leaf.injective]
        events = [entry for entry in self.trace.entries if entry.kind == "event"]
        available = {
            entry.number: entry
            for instance in instances
            for fact in facts
            for entry in self._fitting(fact, instance.values, events)
        }
        names = series(dict.fromkeys(fact.args[0].head.name for fact in facts if isinstance(fact.args[0], App)))
        yield f"The query is injective: each of these {len(instances)} needs an earlier event {names} of its own."
        yield f"They have to share {series(self._occurrence(available[number]) for number in sorted(available))}."

    def _fitting(self, fact: Fact, values: Substitution, entries: list[Entry]) -> list[Entry]:
        wanted = resolved(fact.args[0], values)
        unifier = Unifier(self.problem.theory)
        return [each for each in entries if each.step.message and unifier.unifiable(wanted, each.step.message)]

    def _occurrence(self, entry: Entry) -> str:
        assert entry.step.message
        return f"{self.naming.text(entry.step.message)} at step {entry.number}"

    def _term(self, term: Term, values: Substitution) -> str:
        value = self.problem.theory.normal(resolved(term, values))
        if term.type == TIME and (index := number_of(value)) is not None:
            # The judge counts every action from 0, and the chart only those that it shows.
            shown = [self.entries[id(each)].number for each in self.steps[: index + 1] if id(each) in self.entries]
            return f"step {shown[-1]}" if shown else "the start"
        # The judge gives a universal variable that no step fixes a name that occurs nowhere.
        unfixed = [part for part in subterms([value]) if is_own_name(part) and part not in self.naming.atoms]
        return self.naming.text(value, dict.fromkeys(unfixed, "<a new name>"))

    def _formula(self, formula: Formula, values: Substitution, inner: bool = False) -> str:
        if isinstance(formula, Fact):
            args = ", ".join(self._term(arg, values) for arg in formula.args)
            when = f"@{self._term(formula.at, values)}" if formula.at else ""
            return args if formula.kind == "predicate" else f"{formula.kind}({args}){when}"
        if isinstance(formula, Comparison):
            left, right = self._term(formula.left, values), self._term(formula.right, values)
            unary = {"is_nat": f"is_nat({left})", "not_nat": f"not(is_nat({left}))"}
            return unary.get(formula.operator, f"{left} {formula.operator} {right}")
        if isinstance(formula, Nested):
            return f"({self._formula(formula.fact, values)} ==> {self._formula(formula.conclusion, values)})"
        conjunction = isinstance(formula, AllOf)
        text = (" && " if conjunction else " || ").join(self._formula(part, values, True) for part in formula.parts)
        return f"({text})" if inner and len(formula.parts) > 1 else text or ("true" if conjunction else "false")
