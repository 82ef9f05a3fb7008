"""One saturation of a model, set up for some of its queries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from elench.engine.kernel.proofs.cells import Cell
from elench.engine.kernel.proofs.facts import RAISED, SEEN
from elench.engine.kernel.proofs.monotonicity import lemmas_of
from elench.engine.language.model import process as pi
from elench.engine.language.model.pairs import assumed_of_pairs, claim_of
from elench.engine.language.model.query import (
    NEVER,
    AllOf,
    AnyOf,
    Correspondence,
    Fact,
    Formula,
    Nested,
    Paired,
    Query,
    leaves,
)
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import attacker_clauses, phases_of, predicate_clauses
from elench.engine.provers.clauses.clause import OWN_NAME, Abstraction, Clause
from elench.engine.provers.clauses.goals import event_of, premise_fact
from elench.engine.provers.clauses.protocol import Translation
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.lemmas import Alternative, Lemma, lemma_of
from elench.engine.provers.horn.question import Question
from elench.engine.provers.horn.resolution import Resolution
from elench.engine.provers.horn.saturation import Saturation
from elench.engine.provers.horn.selection import LIGHTEST, Format, Selection
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.provers.horn.sums import Sums
from elench.engine.provers.horn.variants import Variants
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, substitute, variables


class Approach(NamedTuple):
    """The numbers index the model's queries. `lemmas` are taken as proved, and `inductive` as induction hypotheses.

    With `secrets`, the model's `not` declarations prune the search, and are checked afterwards. With `forgetful`,
    every lemma is applied at once, and a clause then loses the distant events of lemmas alone. That can stop a
    chain of sessions from growing. `picks` say how two worlds pair the threads that look alike. With
    `alike` each goes with itself and their events agree, so that what the model assumes of pairs of runs can be used.
    The orders of the `cells` are lemmas too, and `remembering` is the `Abstraction`'s.
    """

    queries: tuple[int, ...]
    lemmas: tuple[int, ...] = ()
    inductive: tuple[int, ...] = ()
    precise: bool = False
    secrets: bool = True
    forgetful: bool = False
    picks: tuple[int, ...] = ()
    alike: bool = False
    cells: tuple[Cell, ...] = ()
    remembering: bool = False


def assumptions_of(problem: Problem) -> list[Query]:
    return [
        each for each in (*problem.model.axioms, *problem.model.restrictions) if isinstance(each.claim, Correspondence)
    ]


def _assumed(problem: Problem, approach: Approach) -> dict[Query, Correspondence]:
    if approach.alike:
        return assumed_of_pairs(problem.model, problem.model.queries[approach.queries[0]].claim)
    return {each: claim_of(each) for each in assumptions_of(problem)}


def _lemma_premises(problem: Problem, approach: Approach) -> list[Fact]:
    proved = (claim_of(problem.model.queries[at]) for at in (*approach.lemmas, *approach.inductive))
    return [fact for each in (*_assumed(problem, approach).values(), *proved) for fact in each.premises]


def _asked(problem: Problem, approach: Approach) -> list[Correspondence]:
    queries = (problem.model.queries[at] for at in approach.queries)
    return [claim_of(each) for each in queries if isinstance(each.claim, Correspondence | Paired)]


def _concluded(problem: Problem, approach: Approach) -> list[Fact]:
    return [fact for each in _asked(problem, approach) for fact in leaves(each.conclusion) if isinstance(fact, Fact)]


def abstraction_for(problem: Problem, approach: Approach) -> Abstraction:
    asked = _asked(problem, approach)
    restrictions = [each.claim for each in problem.model.restrictions if isinstance(each.claim, Correspondence)]
    restricted = [fact for claim in restrictions for fact in claim.premises]
    premises = [fact for claim in asked for fact in claim.premises]
    concluded = _concluded(problem, approach)
    nested = [fact for claim in asked for fact in _nested(claim.conclusion)]
    timed = [fact for fact in (*premises, *concluded) if fact.at]
    return Abstraction(
        goals=_events([*premises, *nested, *timed]),
        recorded=_events([*concluded, *timed, *_lemma_premises(problem, approach)]),
        counted=_events([*(fact for fact in (*premises, *concluded) if fact.injective), *nested, *timed]),
        precise=approach.precise,
        marked=True,
        alike=approach.alike,
        cells=approach.cells,
        remembering=approach.remembering,
        overheard=not any(fact.kind == "mess" for fact in (*concluded, *premises * _reads_knowledge(concluded)))
        and (problem.model.always_overhears or not _reads_knowledge([*concluded, *restricted])),
    )


def _reads_knowledge(facts: Iterable[Fact]) -> bool:
    return any(fact.kind in ("attacker", "attacker2") for fact in facts)


def lemma_events(problem: Problem, approach: Approach) -> frozenset[Symbol]:
    """The events that are recorded for the sake of a lemma, and of no query."""
    return abstraction_for(problem, approach).recorded - _events(_concluded(problem, approach))


def _events(facts: Iterable[Fact]) -> frozenset[Symbol]:
    return frozenset(event_of(fact) for fact in facts if fact.kind == "event")


def _nested(formula: Formula) -> Iterator[Fact]:
    if isinstance(formula, Nested):
        yield formula.fact
        yield from _nested(formula.conclusion)
    elif isinstance(formula, AllOf | AnyOf):
        for part in formula.parts:
            yield from _nested(part)


class Prover:
    def __init__(self, problem: Problem, variants: Variants, approach: Approach) -> None:
        self.problem, self.variants, self.approach = problem, variants, approach
        self.phases = phases_of(problem)
        self.abstraction = abstraction_for(problem, approach)
        self.translated: list[Clause] = []
        self._depths = _replication_depths(problem.model.process)
        assumed = problem.model.secrecy_assumptions if approach.secrets else ()
        self.secrets = [
            self._with_names(each.fact) for each in assumed if each.fact.kind in ("attacker", "mess", "table")
        ]
        self.simplifier = self._simplifier()
        self.simplifier.expendable = lemma_events(problem, approach) if approach.forgetful else frozenset()
        self.resolution = Resolution(self.simplifier)
        truthful = _reads_knowledge([*_concluded(problem, approach), *_lemma_premises(problem, approach)])
        self.saturation = Saturation(self.resolution, Selection(self.simplifier, list(self._formats())), truthful)

    def _simplifier(self) -> Simplifier:
        patterns = [self._pattern(fact) for fact in self.secrets]
        return Simplifier(self.problem, self.variants, self.phases, list(self._lemmas()), patterns)

    def _lemmas(self) -> Iterator[Lemma]:
        queries, approach = self.problem.model.queries, self.approach
        given = [(query.options, claim, False) for query, claim in _assumed(self.problem, approach).items()]
        given += [(queries[at].options, claim_of(queries[at]), False) for at in approach.lemmas]
        given += [(frozenset(), each, False) for each in lemmas_of(approach.cells)]
        given += [(queries[at].options, claim_of(queries[at]), True) for at in approach.inductive]
        for number, (options, claim, inductive) in enumerate(given):
            # Under xor, a premise may be rewritten into one that the attacker learns no earlier than the conclusion.
            if not (inductive and Sums(self.variants).open and any(fact.kind == "attacker" for fact in claim.premises)):
                if lemma := lemma_of(claim, self.variants, self.abstraction, self.phases, options):
                    yield lemma._replace(inductive=inductive, always=lemma.always or approach.forgetful, number=number)
        for fact in _concluded(self.problem, approach):
            if fact.kind in ("mess", "table") or (fact.kind == "attacker" and isinstance(fact.args[0], App)):
                # Resolution would use the fact up, so a copy of it is kept for the conclusion to find.
                seen = (SEEN(self._pattern(fact)),)
                yield Lemma(seen, (), (), (Alternative(seen),), always=True)

    def _pattern(self, fact: Fact) -> App:
        pattern = substitute(premise_fact(fact, self.phases), self.variants.renaming(fact.args))
        assert isinstance(pattern, App)
        return pattern

    def _with_names(self, fact: Fact) -> Fact:
        """The fact, with each `new n` of a declaration standing for any name that it creates."""

        def spelt(term: Term) -> Term:
            if isinstance(term, Var):
                return term
            if term.head.kind is Kind.FRESH:
                return term.head.of(tuple(Var("any") for _ in range(self._depths.get(term.head, 0) + 1)))
            return term.head.of(tuple(map(spelt, term.args)))

        return Fact(fact.kind, tuple(map(spelt, fact.args)), fact.phase)

    def _formats(self) -> Iterator[Format]:
        for hint in self.problem.model.selection_hints:
            if hint.fact.kind != "event" and hint.weight:
                fact = self._with_names(hint.fact)
                names = self.variants.renaming(fact.args)
                rigid = [names[each] for each in variables(hint.fact.args) if each not in hint.wildcards]
                for phase in self.phases:
                    pattern = substitute(premise_fact(Fact(fact.kind, fact.args, phase), self.phases), names)
                    assert isinstance(pattern, App)
                    yield Format(
                        pattern, tuple(each for each in rigid if isinstance(each, Var)), max(hint.weight, LIGHTEST)
                    )

    def _is_built_in(self, clause: Clause) -> bool:
        """Resolution itself adds sums and crosses phases under xor."""
        sums, computes = self.simplifier.sums, clause.origin.computes
        if computes:
            return bool(computes.args and sums.sum_of(computes))
        crosses = (
            len(clause.premises) == 1
            and {clause.conclusion.head, clause.premises[0].head} <= self.simplifier.knowing.keys()
        )
        return bool(sums.open) and crosses and clause.origin.kind == "attacker"

    def initial(self) -> Iterator[list[Horn]]:
        """The model's clauses, simplified. Those that conclude an event are kept for the queries alone."""
        collapsing = self.simplifier.sums.some_collapse
        for clause in attacker_clauses(self.problem):
            computes = clause.origin.computes
            # These justify the simplifications, which would turn them into tautologies.
            basic = clause.origin.kind == "attacker" and (not computes or computes.head.data or computes.head.hidden)
            if collapsing and clause.origin.kind == "initial":
                named = clause if computes else clause._replace(conclusion=clause.conclusion.head(OWN_NAME(Var("any"))))
                yield self.resolution.initial(named, basic=True)
            elif not self._is_built_in(clause):
                yield self.resolution.initial(clause, basic=basic)
        for clause in predicate_clauses(self.problem):
            yield self.resolution.initial(clause)
        for clause in Translation(self.problem, self.abstraction).clauses():
            self.translated.append(clause)
            yield self._of_process(clause)

    def _of_process(self, clause: Clause) -> list[Horn]:
        found = self.resolution.initial(clause)
        if clause.conclusion.head is not RAISED:
            return found
        for each in found:
            self.saturation.loop.offer(each)
        return []

    def saturate(self) -> Iterator[None]:
        for clauses in self.initial():
            self.saturation.store.push(clauses, ahead=True)
            self.saturation.redundancy.add_initial(clauses)
            for clause in clauses:
                self.saturation.selection.select(clause)  # so that its loops are known before any clause is selected
            yield
        yield from self.saturation.loop.run()

    def asked(self, query: int) -> Question:
        """Once saturated: the question whose failures keep the query from being proved."""
        return self.question(claim_of(self.problem.model.queries[query]))

    def check_secrets(self) -> Iterator[bool | None]:
        """Ends with False if a `not` declaration may be wrong, and then nothing that rests on this saturation holds.

        The earliest such fact to be derived needs none of them, so the pruning cannot have hidden it.
        """
        patterns = self.simplifier.secrets
        self.simplifier.assume([])
        for failure in self._ways_to_leak(patterns):
            yield False if failure else None
        self.simplifier.assume(patterns)

    def _ways_to_leak(self, patterns: list[App]) -> Iterator[Horn | None]:
        for fact in self.secrets:
            yield from self.question(Correspondence((fact,), (), NEVER)).failures()

    def question(self, claim: Correspondence) -> Question:
        return Question(self.saturation, claim).ask(self.abstraction, self.phases)


def _replication_depths(root: pi.Process) -> dict[Symbol, int]:
    depths: dict[pi.Process, int] = {root: 0}
    for node in pi.nodes(root):
        depths |= dict.fromkeys(pi.continuations(node), depths[node] + isinstance(node, pi.Replicate))
    return {node.symbol: depth for node, depth in depths.items() if isinstance(node, pi.New)}
