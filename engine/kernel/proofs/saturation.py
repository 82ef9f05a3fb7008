"""The check of a proof by resolution: that an invariant covers every rule of the model, and then answers a query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.answers import NO_GOAL, NOTHING, Answering
from elench.engine.kernel.proofs.cells import Custody
from elench.engine.kernel.proofs.facts import (
    BAD,
    RAISED,
    Clause,
    require,
    wrong_guesses,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.lemmas import Applying, Lemmas
from elench.engine.kernel.proofs.lockstep import Lockstep
from elench.engine.kernel.proofs.match import breaches
from elench.engine.kernel.proofs.monotonicity import lemmas_of, monotone
from elench.engine.kernel.proofs.obligations import Guide
from elench.engine.kernel.proofs.theorem import SEAL, Theorem
from elench.engine.kernel.proofs.translation import Rule, Translation
from elench.engine.language.model.pairs import assumed_of_pairs, is_biprocess
from elench.engine.language.model.query import (
    NEVER,
    Correspondence,
    Equivalence,
    Fact,
    Paired,
    WeakSecrecy,
    leaves,
)
from elench.engine.language.model.requisites import requisites

RESTRICTED = "restrictions rule out a run of both sides at once, as in ProVerif's diff-equivalence"


class Check:
    """The check of one invariant. Each method yields after each step, so that its caller can share out the time.

    The `lemmas` are proved. The `inductive` queries are assumed, and so must all be answered before any theorem is.
    """

    def __init__(self, invariant: Invariant, lemmas: Sequence[Theorem], inductive: Sequence[int]) -> None:
        self.invariant, self.problem, self.inductive, model = (
            invariant,
            invariant.problem,
            inductive,
            invariant.problem.model,
        )
        self._is_covered, self._answered, self._empty = False, set[int](), set[int]()
        require(all(each.problem is self.problem for each in lemmas), "a lemma is about another model")
        given = (*model.axioms, *model.restrictions, *(model.queries[each.query] for each in lemmas))
        used = {each: each.claim for each in given if isinstance(each.claim, Correspondence)}
        if invariant.is_paired:
            used = assumed_of_pairs(model, invariant.claim) if invariant.setting.alike else {}
        cells = invariant.setting.cells
        if not invariant.equations.is_faithful:
            used = {}
            require(not (cells or inductive), "the equations keep too few laws of the group for a lemma")
        require(not (cells and invariant.is_paired), "the kernel has no rule for cells in two worlds")
        self.custodies = [Custody(self.problem, cell, at) for at, cell in enumerate(cells)]
        self.lemmas = Lemmas([*used.values(), *lemmas_of(cells)], [*map(self._correspondence, inductive)])
        self.rests_on = tuple(f"{each.kind} on line {each.position.line}: {each.text}" for each in used)
        if model.restrictions and invariant.is_paired and not invariant.guessing:
            is_one = isinstance(invariant.claim, Equivalence) and not invariant.claim.other
            require(is_one, "a restriction might rule out a run in one world and not in the other")
            self.rests_on += (RESTRICTED,)
        self._require_relaying(NOTHING)

    def _correspondence(self, query: int) -> Correspondence:
        claim = self.problem.model.queries[query].claim
        if isinstance(claim, Paired) and self.invariant.setting.alike and is_biprocess(self.invariant.claim):
            return claim.claim
        require(not self.invariant.is_paired, "the invariant was made for two worlds")
        assert isinstance(claim, Correspondence)
        require(
            self.invariant.equations.is_faithful or claim.conclusion is NEVER,
            "the equations keep too few laws of the group for a conclusion",
        )
        require(claim.public == self.problem.model.public, "the query is about a process with other public variables")
        return claim

    def _require_relaying(self, claim: Correspondence) -> None:
        """To relay a message gives a run in which the attacker knows more, and more is sent. Neither may matter."""
        model = self.problem.model
        restrictions = (each.claim for each in model.restrictions if isinstance(each.claim, Correspondence))
        concluded = {each.kind for each in leaves(claim.conclusion) if isinstance(each, Fact)}
        is_read = "attacker" in concluded | {fact.kind for each in restrictions for fact in each.premises}
        is_late = "attacker" in concluded and any(fact.kind == "mess" for fact in claim.premises)
        is_harmless = not ("mess" in concluded or model.passive or is_late) and (model.always_overhears or not is_read)
        require(is_harmless or not self.invariant.setting.relayed, "messages cannot be taken to be relayed")

    def rules(self) -> Iterator[Rule]:
        """The rules of the attacker, of the predicates and of the process."""
        problem, invariant, equations = self.problem, self.invariant, self.invariant.equations
        for knows, symbol in product(invariant.acting, invariant.functions):
            yield from attacker.applications(symbol, knows, equations)
        yield from attacker.definitions(problem, equations)
        worlds = invariant.knowing[0].arity
        yield from (rule for phase in invariant.phases for rule in attacker.network(problem, phase, worlds))
        if isinstance(invariant.claim, WeakSecrecy):
            for guess in zip(invariant.claim.secrets, wrong_guesses(invariant.claim.secrets), strict=True):
                yield Rule((), invariant.acting[-1].of(guess))
        if worlds == 1:
            for rule in Translation(equations, problem.model.process, invariant.setting, self.custodies).rules():
                for custody in self.custodies:
                    rule = monotone(custody.cell, custody, rule, invariant)
                yield rule
        else:
            yield from Lockstep(invariant.constraints, invariant.sides, invariant.setting, problem.model).rules()

    def obligations(self) -> Iterator[Clause]:
        invariant = self.invariant
        for clause in chain.from_iterable(map(invariant.clauses, self.rules())):
            if clause.conclusion.head is not RAISED:
                yield clause
            elif tidy := invariant.tidied(clause):
                invariant.offer(tidy)
        invariant.is_complete = True
        yield from breaches(invariant)

    def cover(self, guide: Guide) -> Iterator[None]:
        yield from Applying(self.invariant, guide, self.lemmas).cover(self.obligations())
        self._is_covered = True

    def answer(self, query: int, guides: Callable[[str], Guide], empty: int | None = None) -> Iterator[None]:
        """Prove a query, and the inductive ones. With `empty`, also that this requisite of the query fails."""
        require(self._is_covered, "the invariant has not been checked")
        is_compared = self.invariant.is_paired and self.problem.model.queries[query].claim is self.invariant.claim
        asked = dict.fromkeys(self.inductive if is_compared else (*self.inductive, query))
        for at in (each for each in asked if each not in self._answered):
            self._require_relaying(claim := self._correspondence(at))
            answering = Answering(self.invariant, guides(f"query {at}"), self.lemmas, claim)
            yield from answering.cover(answering.goals())
            if sharings := list(answering.sharings()):
                yield from Answering(self.invariant, guides(f"injectivity {at}"), self.lemmas, NOTHING).cover(sharings)
        self._answered |= {*self.inductive, query}
        if empty is not None:
            yield from self._unreachable(query, empty, guides(f"emptiness {query}"))
            self._empty.add(query)

    def _unreachable(self, query: int, number: int, guide: Guide) -> Iterator[None]:
        invariant, model = self.invariant, self.problem.model
        self._correspondence(query)
        _, facts, places = requisites(model, model.queries[query])[number]
        answering = Answering(invariant, guide, self.lemmas, Correspondence(facts, (), NEVER))
        rules = Translation(
            invariant.equations, model.process, invariant.setting._replace(probed=frozenset(places)), self.custodies
        ).rules()
        probes = (rule._replace(conclusion=NO_GOAL) for rule in rules if rule.conclusion is BAD)
        return answering.cover(answering.goals() if facts else chain.from_iterable(map(invariant.clauses, probes)))

    def theorem(self, query: int) -> Theorem:
        require(query in self._answered, "the query has not been answered")
        return Theorem(self.problem, query, self.rests_on, query in self._empty, SEAL)
