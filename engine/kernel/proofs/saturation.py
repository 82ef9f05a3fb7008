"""The check of a proof by resolution: that an invariant covers every rule of the model, and then answers a query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.answers import NO_GOAL, NOTHING, Answering
from elench.engine.kernel.proofs.facts import OCCURRENCE, RAISED, WRONG_GUESS, Clause
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.lemmas import Applying
from elench.engine.kernel.proofs.lockstep import Lockstep
from elench.engine.kernel.proofs.rules import Guide, require
from elench.engine.kernel.proofs.theorem import SEAL, Theorem
from elench.engine.kernel.proofs.translation import Rule, Setting, Translation
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import (
    NEVER,
    Correspondence,
    Equivalence,
    Fact,
    Query,
    Unsupported,
    WeakSecrecy,
    leaves,
)
from elench.engine.language.model.requisites import Requisite, requisites
from elench.engine.language.problem import Problem
from elench.engine.terms.normal_forms import Undecided
from elench.engine.terms.term import App

BIPROCESS_RESTRICTED = "restrictions rule out a run of both sides at once, as in ProVerif's diff-equivalence"


class Check:
    """The check of one invariant, which was made for `query` or for others of its kind.

    The `lemmas` are proved. The `inductive` queries are assumed, and so must all be answered before any theorem is.
    Each method yields after each step, so that its caller can share out the time.
    """

    def __init__(
        self,
        problem: Problem,
        query: int,
        setting: Setting,
        solved: Sequence[Clause],
        lemmas: Sequence[Theorem],
        inductive: Sequence[int],
    ) -> None:
        model = problem.model
        self.problem, self.query, self.claim, self.inductive = problem, query, model.queries[query].claim, inductive
        if isinstance(self.claim, Unsupported):
            raise Undecided("the kernel has no rule for this query")
        self.invariant, self._is_covered = Invariant(problem, self.claim, setting, solved), False
        self._answered, self._empty = set[int](), set[int]()
        require(all(each.problem is problem for each in lemmas), "a lemma is about another model")
        self.used: list[Query] = [*model.axioms, *model.restrictions, *(model.queries[each.query] for each in lemmas)]
        self.used = [
            each for each in self.used if isinstance(each.claim, Correspondence) and not self.invariant.is_paired
        ]
        assumed = [each.claim for each in (*self.used, *(model.queries[at] for at in inductive))]
        self.lemmas = [each for each in assumed if isinstance(each, Correspondence)]
        require(
            len(self.lemmas) == len(assumed) and not (inductive and self.invariant.is_paired),
            "an induction is not on a correspondence",
        )
        self.is_restricted = (
            bool(model.restrictions) and self.invariant.is_paired and not isinstance(self.claim, WeakSecrecy)
        )
        is_biprocess = isinstance(self.claim, Equivalence) and not self.claim.other
        require(
            is_biprocess or not self.is_restricted,
            "a restriction might rule out a run in one world and not in the other",
        )
        self._require_relaying(NOTHING)

    def _require_relaying(self, claim: Correspondence) -> None:
        """To relay a message gives a run in which the attacker knows more, and more is sent. Neither may matter."""
        model = self.problem.model
        concluded = {each.kind for each in leaves(claim.conclusion) if isinstance(each, Fact)}
        assumed = {
            fact.kind
            for each in model.restrictions
            if isinstance(each.claim, Correspondence)
            for fact in each.claim.premises
        }
        is_harmless = "mess" not in concluded and (model.always_overhears or "attacker" not in concluded | assumed)
        require(
            not self.invariant.setting.relayed or (is_harmless and not model.passive),
            "messages cannot be taken to go through the attacker",
        )

    def _rules(self) -> Iterator[Rule]:
        problem, invariant, equations = self.problem, self.invariant, self.invariant.equations
        functions = [
            each for each in attacker.computable(problem) if equations.sums.sums.get(each) not in invariant.sums.open
        ]
        yield from (
            rule
            for knows in invariant.knowing
            for each in functions
            for rule in attacker.applications(each, knows, equations)
        )
        yield from attacker.definitions(problem, equations)
        worlds = invariant.knowing[0].arity
        yield from (rule for phase in invariant.phases for rule in attacker.network(problem, phase, worlds))
        if isinstance(self.claim, WeakSecrecy):
            yield Rule((), invariant.knowing[-1](self.claim.secret, WRONG_GUESS))
        if worlds == 1:
            yield from Translation(equations, problem.model.process, invariant.setting).rules()
        else:
            yield from Lockstep(
                invariant.constraints, invariant.sides, invariant.setting, problem.model.passive
            ).rules()

    def _obligations(self) -> Iterator[Clause]:
        invariant = self.invariant
        for clause in (each for rule in self._rules() for each in invariant.clauses(rule)):
            if clause.conclusion.head is not RAISED:
                yield clause
            elif tidy := invariant.tidied(clause):
                invariant.offer(tidy)
        invariant.is_complete = True
        # The first fact to break the match is resolved at once, so that every premise that a rule sees is before it.
        for rule in (
            attacker.comparisons(self.problem, invariant.knowing[-1], invariant.equations)
            if invariant.is_paired
            else ()
        ):
            for clause in invariant.clauses(rule):
                breaking, *before = clause.premises
                for head in (each for each in invariant.knowing if each.arity == 2):
                    for bindings, source, _ in invariant.sources(head.of(breaking.args), None):
                        if source:
                            premises = dict.fromkeys([*before, *source.premises], 0)
                            yield invariant.instance(
                                Clause(premises, clause.conclusion, clause.constraints + source.constraints), bindings
                            )

    def cover(self, guide: Guide) -> Iterator[None]:
        yield from Applying(self.invariant, guide, self.lemmas, len(self.used)).cover(self._obligations())
        self._is_covered = True

    def answer(self, query: int, guides: Callable[[str], Guide], empty: int | None = None) -> Iterator[None]:
        """Prove a query, and the inductive ones. With `empty`, also that this requisite of the query fails."""
        require(
            self._is_covered and (query == self.query or not self.invariant.is_paired),
            "the invariant was made for another query",
        )
        for at in (
            ()
            if self.invariant.is_paired
            else [each for each in dict.fromkeys((*self.inductive, query)) if each not in self._answered]
        ):
            claim = self.problem.model.queries[at].claim
            if not isinstance(claim, Correspondence):
                raise Rejected("the invariant was made for another kind of query")
            self._require_relaying(claim)
            answering = self._answering(claim, guides(f"query {at}"))
            yield from answering.cover(answering.goals())
            if sharings := list(answering.sharings()):
                yield from self._answering(NOTHING, guides(f"injectivity {at}")).cover(sharings)
        self._answered |= {*self.inductive, query}
        if empty is not None:
            require(not self.invariant.is_paired, "only an invariant of one process shows a proof to be empty")
            yield from self._unreachable(
                requisites(self.problem.model, self.problem.model.queries[query])[empty], guides(f"emptiness {query}")
            )
            self._empty.add(query)

    def _answering(self, claim: Correspondence, guide: Guide) -> Answering:
        return Answering(self.invariant, guide, self.lemmas, len(self.used), claim)

    def _unreachable(self, requisite: Requisite, guide: Guide) -> Iterator[None]:
        invariant, answering = self.invariant, self._answering(Correspondence(requisite.facts, (), NEVER), guide)
        rules = Translation(
            invariant.equations,
            self.problem.model.process,
            invariant.setting._replace(probed=frozenset(requisite.places)),
        ).rules()
        reaching = (
            each
            for rule in rules
            if _is_probe(rule.conclusion)
            for each in invariant.clauses(rule._replace(conclusion=NO_GOAL))
        )
        return answering.cover(answering.goals() if requisite.facts else reaching)

    def theorem(self, query: int) -> Theorem:
        require(query in self._answered, "the query has not been answered")
        rests_on = [f"{each.kind} on line {each.position.line}: {each.text}" for each in self.used]
        return Theorem(
            self.problem, query, (*rests_on, *[BIPROCESS_RESTRICTED] * self.is_restricted), query in self._empty, SEAL
        )


def _is_probe(fact: App) -> bool:
    return fact.head is RAISED and isinstance(fact.args[0], App) and fact.args[0].head.tag == OCCURRENCE
