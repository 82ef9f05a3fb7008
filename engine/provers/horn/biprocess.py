"""A saturation that compares two worlds, and proves them alike if it does not derive `bad`.

Take the first fact that breaks the one-to-one match between what the attacker knows in each world. The clauses that
compare two messages, or try a projection, select that fact and derive `bad` from facts that all came before it. So
every other clause may take its own premises to be matched one to one (Blanchet, Abadi and Fournet 2008, section 6.2).
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.kernel.proofs.answers import NOTHING
from elench.engine.kernel.proofs.attacker import types_of
from elench.engine.kernel.proofs.facts import BAD, RELATIONS, SECRET, relation
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Equivalence, WeakSecrecy
from elench.engine.language.model.sides import sides_of
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import phases_of, predicate_clauses
from elench.engine.provers.clauses.clause import Clause, Origin
from elench.engine.provers.clauses.lockstep import Lockstep, allowed
from elench.engine.provers.clauses.paired import computing_clauses, guessing_clauses, network_clauses
from elench.engine.provers.clauses.pairing import Pairing
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.matched import PairSimplifier
from elench.engine.provers.horn.prover import Approach, Prover
from elench.engine.provers.horn.question import Question
from elench.engine.provers.horn.selection import PUT_OFF, Format
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.provers.horn.sums import Sums
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.term import App, Symbol, Undecided, Var, substitute, subterms


class BiprocessProver(Prover):
    """The approach names one query, and then its lemmas. Unless the worlds are `alike`, none is used, nor any axiom."""

    def __init__(self, problem: Problem, variants: Variants, approach: Approach) -> None:
        if others := variants.uncompiled.difference(*((sum.operator, sum.inverse) for sum in Sums(variants).open[:1])):
            raise Undecided(f"resolution cannot compare two worlds under the laws of {min(map(str, others))}")
        self.claim = problem.model.queries[approach.queries[0]].claim
        self.guessed = self.claim.secrets if isinstance(self.claim, WeakSecrecy) else ()
        self.sides = sides_of(problem.model, self.claim)
        # Of a biprocess a restriction removes pairs of runs. Elsewhere it could remove a run from one world alone.
        is_biprocess = isinstance(self.claim, Equivalence) and not self.claim.other
        if problem.model.restrictions and not (self.guessed or is_biprocess):
            raise Undecided("a restriction might rule out a run in one world and not in the other")
        nodes = (node for process in self.sides.processes for node in pi.nodes(process))
        self.paired = sorted({*phases_of(problem), *(node.number for node in nodes if isinstance(node, pi.Phase))})
        if self.guessed:
            self.paired = [phases_of(problem)[-1] + 1]
        super().__init__(problem, variants, approach)
        self.lockstep = Lockstep(problem, self.sides, self.abstraction, Pairing(approach.picks))
        self.saturation.types = types_of(problem)
        self._examined = 0

    def _simplifier(self) -> Simplifier:
        single, patterns = self.phases, [self._pattern(fact) for fact in self.secrets]
        if not self.guessed:
            single, patterns = [], [each for pattern in patterns for each in _on_either_side(pattern)]
        lemmas = list(self._lemmas()) if self.approach.alike else []
        simplifier = PairSimplifier(self.problem, self.variants, single, lemmas, patterns, self.paired)
        simplifier.unlisted = frozenset(SECRET(each.name) for each in self.sides.secrets if each.among is None)
        simplifier.equated = frozenset(subterms(side for each in self.problem.model.equations for side in each[:2]))
        return simplifier

    def _formats(self) -> Iterator[Format]:
        # Trying each listed value of each strong secret would multiply the clauses, so it is left until `bad`.
        # Under a sum it cannot wait: a variable among the summands could cancel anything.
        for secret in () if self.simplifier.comparing else self.sides.secrets:
            value = Var("value")
            yield Format(allowed(secret.name, value), (value,), PUT_OFF)
        for format in super()._formats():
            yield format
            if format.fact.head in RELATIONS:
                name, phase = RELATIONS[format.fact.head]
                apart = self.variants.renaming([format.fact])
                args = tuple(side for arg in format.fact.args for side in (arg, substitute(arg, apart)))
                rigid = tuple(each for v in format.rigid for each in (v, apart[v]) if isinstance(each, Var))
                for each in self.paired if self.guessed else [phase]:
                    yield Format(relation(f"{name}2", each).of(args), rigid, format.weight)

    def initial(self) -> Iterator[list[Horn]]:
        attackers = [clause for phase in self.paired for clause in computing_clauses(self.problem, phase)]
        if self.guessed:
            yield from super().initial()
            attackers += guessing_clauses(self.guessed, self.phases[-1])
        else:
            attackers += [*network_clauses(self.problem, self.paired), *predicate_clauses(self.problem)]
        for clause in self._under_sum(attackers) if self.simplifier.comparing else attackers:
            yield self.resolution.initial(clause, basic=_is_basic(clause) and not self._compares(clause))
        for clause in () if self.guessed else self.lockstep.clauses():
            self.translated.append(clause)
            yield self._of_process(clause)

    def _under_sum(self, attackers: list[Clause]) -> Iterator[Clause]:
        """Resolution itself adds sums, crosses phases and compares. A projection is tried on each combination."""
        comparing = self.simplifier.comparing
        assert comparing
        for clause in attackers:
            computes, is_bad = clause.origin.computes, clause.conclusion is BAD
            if computes and is_bad and _is_basic(clause):
                yield clause._replace(premises=tuple(comparing.of(each.args) for each in clause.premises))
            elif computes:
                yield from [] if self.simplifier.sums.sum_of(computes.args[0]) else [clause]
            elif not (self._is_built_in(clause) or (is_bad and clause.premises[0].head in self.simplifier.knowing)):
                yield clause

    def _compares(self, clause: Clause) -> bool:
        return any(each.head is self.simplifier.comparing for each in clause.premises)

    def asked(self, query: int) -> Question:
        """The clauses that conclude `bad`. Resolving the premises that selection avoids may yet end such a clause."""
        if query != self.approach.queries[0]:
            return super().asked(query)
        question = Question(self.saturation, NOTHING)
        for clause in self.saturation.refuting:
            question.store.push(self.resolution.derived(clause, clause.draft(), {}), ahead=True)
        return question

    def _ways_to_leak(self, patterns: list[App]) -> Iterator[Horn | None]:
        if self.guessed:
            return super()._ways_to_leak(patterns)
        question = Question(self.saturation, NOTHING)
        for pattern in patterns:
            question.store.push(self.resolution.initial(Clause((pattern,), BAD, Origin("goal", "a `not` declaration"))))
        return question.failures()

    def refutations(self) -> Iterator[Horn]:
        """The clauses since the last call that derive `bad` for certain, however the saturation goes on."""
        found, self._examined = self.saturation.refuting[self._examined :], len(self.saturation.refuting)
        return (clause for clause in found if not self.saturation.selection.selectable(clause))


def _on_either_side(fact: App) -> Iterator[App]:
    name, phase = RELATIONS[fact.head]
    for order in (1, -1):
        yield relation(f"{name}2", phase).of(tuple(side for arg in fact.args for side in (arg, Var("any"))[::order]))


def _is_basic(clause: Clause) -> bool:
    """Whether the clause is one of the attacker's that the simplifications take for granted."""
    computes = clause.origin.computes
    head: Symbol | None = computes.args[0].head if computes and isinstance(computes.args[0], App) else None
    return clause.origin.kind == "attacker" and (head is None or head.data or head.hidden)
