"""Faults to put into the prover, each with a false query that the prover then claims to prove.

A fault replaces some text in one function. The first nine are those that once gave wrong verdicts, in eight kinds.
"""

import inspect
import textwrap
from typing import NamedTuple

from elench.engine.provers.clauses import attacker, lockstep, paired, protocol
from elench.engine.provers.horn import (
    biprocess,
    conclusion,
    constraints,
    dormancy,
    elimination,
    lemmas,
    prover,
    question,
    redundancy,
    resolution,
    saturation,
    simplify,
    sums,
    variants,
)
from elench.engine.provers.horn.core import embedding, index, matching, subsumption
from elench.engine.provers.symbolic import constraints as solving
from elench.engine.provers.symbolic import evaluate, execution


class Fault(NamedTuple):
    model: str
    function: object
    old: str
    new: str
    also: "Fault | None" = None

    def put_in(self, monkeypatch):
        source = textwrap.dedent(inspect.getsource(self.function))
        assert self.old in source
        if self.also:
            self.also.put_in(monkeypatch)
        scope = dict(self.function.__globals__)
        faulty = textwrap.indent(source.replace(self.old, self.new), "    ")  # in a class, for the sake of `super`
        exec(f"from __future__ import annotations\nclass Holder:\n{faulty}", scope)
        monkeypatch.setattr(self.function, "__code__", getattr(scope["Holder"], self.function.__name__).__code__)


_Simplifier, _Lockstep, _Translation = simplify.Simplifier, lockstep.Lockstep, protocol.Translation
_Conclusion, _Evaluator = conclusion.Conclusion, evaluate.SymbolicEvaluator
FAULTS = {
    "a known summand leaves a sum for free": Fault(
        "a summand chosen late", elimination.eliminated, "one_more_spent(spent) if paying else spent", "0"
    ),
    "a sum within another stays shut": Fault("xor inside a group", sums.Sums.isolations, "len(self.open) < 2", "True"),
    "a hypothesis applies across a phase": Fault(
        "induction across a phase",
        lemmas.Lemmas.split,
        "lasting=not lemma.inductive",
        "lasting=True",
        Fault("", resolution.Resolution._resolved, "if solved.basic", "if False"),
    ),
    "two worlds have no predicates": Fault(
        "a predicate in a biprocess", biprocess.BiprocessProver.initial, ", *predicate_clauses(self.problem)", ""
    ),
    "a channel that leaks is public all along": Fault(
        "a channel that leaks later, under an axiom",
        _Translation._is_open,
        "is_buildable(self.solver.current(channel, given), ())",
        "True",
    ),
    "what could be sent counts as sent": Fault(
        "a message in an unused phase", _Conclusion._matches, 'not in ("event", "mess")', '!= "event"'
    ),
    "an unused phase stands for an earlier one": Fault(
        "an axiom about an unused phase", lemmas.lemma_of, "each.phase not in phases", "False"
    ),
    "an input in two worlds takes any type": Fault(
        "an input that refuses a type",
        solving.Solver.takes_all,
        "return not self.theory.typed or variable.type is None",
        "return True",
    ),
    "a lower barrier is overlooked": Fault(
        "a barrier that opens on one side", _Lockstep.__init__, "self._tags != others", "False"
    ),
    # Translation
    "an else branch is left out": Fault(
        "an else branch", execution.Execution.successors, "stopping or not self.is_idle(node.otherwise)", "False"
    ),
    "a get always finds a row": Fault(
        "an empty table", execution.Execution.successors, "yield Transition(given, state.past(None))", "pass"
    ),
    "an insertion is left out": Fault(
        "a row that the attacker writes",
        _Translation._effects,
        'yield self.clause(node, done, relation("table", phase)(*operands))',
        "pass",
    ),
    "an event after another is left out": Fault(
        "another message",
        _Translation._effects,
        "if event in self.abstraction.goals:",
        "if event in self.abstraction.goals and not done.premises:",
    ),
    "all sessions share their names": Fault("a replay", _Translation._instance, "*state.sessions, ", ""),
    "a comparison is never true": Fault("a counter", evaluate._outcomes, '"<" if head is LESS else "<="', '"not_nat"'),
    "the attacker has no destructors": Fault(
        "a leaked key",
        attacker.computable,
        "functions + projections",
        "[f for f in functions if not f.rules] + projections",
    ),
    "the attacker does not listen": Fault(
        "a private channel that leaks",
        attacker.attacker_clauses,
        "(sent(channel, message), knows(channel)), knows(message)",
        "(knows(message),), knows(message)",
    ),
    "the attacker forgets between phases": Fault(
        "a key that leaks in a later phase", attacker.attacker_clauses, "pairwise(phases)", "()"
    ),
    "messages are always relayed": Fault(
        "a message that the attacker does not overhear",
        prover.abstraction_for,
        "not _reads_knowledge([*concluded, *restricted])",
        "True",
    ),
    "the attacker compares nothing": Fault(
        "two names that differ", paired.computing_clauses, "for order in (1, -1):", "for order in ():"
    ),
    "a wrong guess is the secret": Fault(
        "a hashed password", paired.guessing_clauses, "wrong_guesses(secrets)", "secrets"
    ),
    "threads that differ go unnoticed": Fault(
        "an output on one side", _Lockstep._step, "yield self._mismatch(path)", "pass"
    ),
    # Equations
    "no equation permutes": Fault(
        "a shared exponential", variants.Variants._computed, "self._permutations.get(head, ())", "()"
    ),
    "no equation rewrites": Fault(
        "a key that an equation opens", variants.Variants._computed, "self._rewrites.get(head, ())", "()"
    ),
    "every permutation is reducible": Fault(
        "a shared exponential", variants.Variants._is_redex, " and self._precedes(image(right, matched), term)", ""
    ),
    "summands never cancel": Fault(
        "two summands that cancel", resolution.Resolution.cancelled, "not self.sums.open", "True"
    ),
    "a generator is never subtracted": Fault(
        "a pad that leaks in the next phase", sums.Sums.subtractions, "-1 if times * part.times > 0 else 1", "0"
    ),
    "generators stay in their phase": Fault(
        "a pad that leaks in the next phase", saturation.Saturation._carried_on, "is self.last", "is not None"
    ),
    # Simplification
    "only the first field is heard": Fault(
        "a secret in the second field", _Simplifier._finished, "for field in fields:", "for field in fields[:1]:"
    ),
    "any two inputs are one": Fault(
        "two inputs that differ",
        simplify.repeated,
        "first.setdefault(fact.args[0], fact)",
        "first.setdefault(0, fact)",
    ),
    "a disequality never holds": Fault(
        "a test that two inputs differ",
        constraints.Constraining._solve,
        "(forms := self.forms(fact)) is None",
        "(forms := None) is None",
    ),
    "a false secrecy assumption is believed": Fault(
        "a false assumption", prover.Prover.check_secrets, "False if failure else None", "None"
    ),
    # The loop
    "subsumption ignores premises": Fault(
        "an oracle for equal pairs", subsumption.Subsumption.witness, "len(general.ordered.facts)", "0"
    ),
    "subsumption ignores constraints": Fault(
        "an oracle for all but one", embedding.Embedding.places, "for each in self.constraints", "for each in ()"
    ),
    "a variable matches twice over": Fault(
        "an oracle for equal pairs", matching.matches, "return pattern.value is term", "return True"
    ),
    "the index forgets variables": Fault(
        "induction across a phase",
        index.Index._insert,
        "position.variables |= bit",
        "position.branches.setdefault(None, _Branch(0))",
    ),
    "dormant clauses never wake": Fault(
        "a private channel that leaks", dormancy.Dormancy.woken, "return clauses", "return []"
    ),
    "every derived clause is redundant": Fault(
        "a key that an equation opens",
        redundancy.Redundancy.is_redundant,
        "is not None",
        "is not self",
    ),
    "redundancy is used where knowledge is read": Fault(
        "a redundant clause whose stand-in never runs", saturation.Saturation.admits, " or self.truthful", ""
    ),
    # Lemmas and conclusions
    "an induction need not descend": Fault(
        "induction across a phase",
        lemmas._is_earlier,
        "bool(remaining) and all(draft.premises[fact] & before for fact in others)",
        "True",
    ),
    "a lemma's shared time is dropped": Fault(
        "an axiom about two events at one time", lemmas.lemma_of, "len(set(times)) < len(times)", "False"
    ),
    "a conclusion's arguments do not matter": Fault(
        "another message",
        _Conclusion._matched,
        "tuple(self.theory.instance(each, values) for each in patterns) == terms",
        "True",
    ),
    "nesting needs no order": Fault(
        "nested events out of order", _Conclusion._ways, "no_later_than(self.counted.index(premise))", "0"
    ),
    "a query's own premise has one time": Fault(
        "a row that is inserted again",
        _Conclusion._ordered,
        "0 if first in self.counted and not _is_execution(first) else ",
        "",
    ),
    "injectivity is not checked": Fault(
        "a replay", question.Question._injectivity, "for use in uses:", "for use in ():"
    ),
}
