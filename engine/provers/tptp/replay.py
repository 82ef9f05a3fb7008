"""Hold a first-order refutation against a model: replay its run, or find the axiom that is to blame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Correspondence, Query
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import functions_of
from elench.engine.provers.planning.reconstruction import Account, Sighting, followed, stem
from elench.engine.provers.tptp.dialect import Fact
from elench.engine.provers.tptp.equations import Suspect
from elench.engine.provers.tptp.names import Spellings
from elench.engine.provers.tptp.refutation import Refutation
from elench.engine.terms.term import App, Kind, Symbol, Term, Undecided, Var, projection, subterms, tuple_symbol

_NODES: dict[str, type[pi.Process]] = {"attacker": pi.Output, "mess": pi.Output, "table": pi.Insert, "raised": pi.Event}


class Replayed(NamedTuple):
    query: Query
    attack: Attack


class NoRun(NamedTuple):
    """Why a refutation is no attack. None is `blamed` if the clauses merely allow more than the process does."""

    reason: str
    blamed: tuple[Suspect, ...] = ()


def replayed(problem: Problem, refutation: Refutation, queries: Sequence[Query]) -> Replayed | NoRun:
    """The attack that a refutation gives on one of the queries, which may speak of several processes."""
    outcomes = []
    for own, numbers in problem.parted(map(problem.model.queries.index, queries)) or [(problem, ())]:
        outcomes.append(_replayed(own, refutation, [problem.model.queries[at] for at in numbers]))
    return next((each for each in outcomes if isinstance(each, Replayed)), outcomes[0])


def _replayed(problem: Problem, refutation: Refutation, queries: Sequence[Query]) -> Replayed | NoRun:
    translation = _Translation(problem, refutation)
    try:
        if not refutation.deductions:
            raise Rejected("the refutation could not be turned into a derivation of the goal")
        if not refutation.reaches_goal:
            raise Rejected("the axioms contradict each other, whatever the goal")
        of_runs = [each for each in queries if isinstance(each.claim, Correspondence)]
        if not of_runs:
            raise Rejected("the model has no query that a run could violate")
        return Replayed(*followed(problem, of_runs, translation.account()))
    except (Rejected, Undecided) as rejected:
        return NoRun(str(rejected), (*refutation.proof.laws.suspects, *translation.false_equations()))


class _Translation:
    def __init__(self, problem: Problem, refutation: Refutation) -> None:
        self.problem, self.refutation, self.dialect = problem, refutation, refutation.dialect
        known = [*functions_of(problem), *problem.model.symbols, *problem.theory.sums]
        self.symbols = {each.name: each for each in reversed(known) if each.kind is not Kind.FRESH}
        if not self.dialect.is_atp:
            self.symbols = {self.dialect.plain(spelling): each for each, spelling in Spellings(problem).of.items()}
        self.created = {stem(node.symbol.name) for node in pi.nodes(problem.model.process) if isinstance(node, pi.New)}
        self.done: dict[Term, Term] = {}
        self.own = 0

    def account(self) -> Account:
        refutation = self.refutation
        sightings, computed = [], []
        for deduction in refutation.deductions:
            if deduction.conclusion is None:
                continue
            fact = self.dialect.fact(deduction.conclusion)
            taken = [each for each in map(self.dialect.fact, deduction.premises) if each.relation in _NODES]
            taken.sort(key=lambda each: int(each.tag.rpartition(".")[2] or 0))
            if fact.relation in _NODES and (tag := refutation.tags[deduction.rule]):
                needs, role = tuple(map(self._message, taken)), tag.rpartition(".")[0]
                sightings.append(Sighting(tag, _NODES[fact.relation], self._message(fact), needs, role=role))
            elif self.dialect.is_listening(deduction.conclusion):
                needs, channel = tuple(map(self._message, taken)), self._message(fact)
                if needs and needs != (channel,):  # else the listener is idle, or the attacker will do
                    sightings.append(Sighting("of the listener", pi.Input, channel, needs, listening=True))
            elif fact.relation == "attacker" and deduction.premises:
                computed.append(self.term(fact.args[0]))
        goals = map(self.dialect.fact, refutation.deductions[-1].premises)
        learnt = [(self._message(each), each.phase) for each in goals if each.relation == "attacker"]
        return Account(sightings, learnt, computed)

    def _message(self, fact: Fact) -> Term:
        return self.term(self.refutation.normal(fact.args[-1]))

    def term(self, term: Term) -> Term:
        if isinstance(term, App) and term not in self.done:
            self.done[term] = self._translated(term)
        return self.done.get(term, term)

    def _translated(self, term: App) -> Term:
        kind, name, index = self.dialect.meaning(term)
        symbol = self.symbols.get(self.dialect.plain(term.head.name))
        if kind == "fresh" or (kind == "name" and symbol is None and stem(name) in self.created):
            normal = self.refutation.normal(term)
            return (
                Var(symbol.name if symbol and not self.dialect.is_atp else name)
                if normal is term
                else self.term(normal)
            )
        if kind == "own" or (symbol is None and not term.args and kind != "tuple"):
            self.own += 1
            return own_name(self.own, None)
        args = tuple(map(self.term, term.args))
        if kind == "tuple":
            return args[0] if len(args) == 1 and self.dialect.tag(term) else tuple_symbol(len(args)).of(args)
        if symbol is None and kind == "projection":
            return self._projected(term, self.symbols.get(name), index, args[0])
        if symbol is None or symbol.arity != term.head.arity:
            raise Rejected(f"the proof uses {name}/{term.head.arity}, which the model does not have")
        if len(args) > symbol.arity:  # flattened under the proof's laws, which the model may lack
            return reduce(lambda right, left: symbol(left, right), reversed(args))
        return symbol.of(args)

    def _projected(self, term: App, constructor: Symbol | None, index: int, whole: Term) -> Term:
        if constructor is None and isinstance(whole, App) and whole.head.data:
            constructor = whole.head
        if constructor is None or index >= constructor.arity:
            raise Rejected(f"the proof applies {self.dialect.plain(term.head.name)} to a message of another shape")
        return projection(constructor, index)(whole)

    def false_equations(self) -> list[Suspect]:
        """The proof's equations that do not follow from the model's."""
        laws, theory, found = self.refutation.proof.laws, self.problem.theory, []
        for name, (left, right, _) in laws.equations.items():
            try:
                sides = [self.term(left), self.term(right)]
                if any(isinstance(each, App) and each.head.rules for each in subterms(sides)):
                    continue
                if theory.normal(sides[0]) is not theory.normal(sides[1]) and not theory.is_doubtful(sides):
                    found.append(Suspect(name, "is no equation of the model"))
            except (Rejected, Undecided):
                continue
        return [each for each in found if all(each.name != other.name for other in laws.suspects)]
