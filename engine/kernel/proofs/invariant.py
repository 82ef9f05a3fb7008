"""An invariant: *solved* clauses, which are claimed to derive every fact of every run.

Call *derivable* the facts that follow from them, from the attacker's constructors, and by combining sums. Each has a
*rank*, the height of its least derivation. This module says what the last step of that derivation can be.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.constraints import Constraints
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.facts import (
    CONSTRAINTS,
    MADE_UP,
    NO_MORE,
    RECEIVED,
    RELATIONS,
    SECRET,
    Clause,
    Premises,
    instantiation,
    made_up,
    relation,
)
from elench.engine.kernel.proofs.index import Index
from elench.engine.kernel.proofs.sums import Sums
from elench.engine.kernel.proofs.translation import Rule, Setting
from elench.engine.kernel.proofs.unification import Given
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Claim, Correspondence, WeakSecrecy
from elench.engine.language.model.sides import sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.normal_forms import Undecided
from elench.engine.terms.term import EQUAL, ZERO, App, Kind, Substitution, Symbol, Term, Var, substitute, subterms
from elench.engine.terms.unify import resolved


class Source(NamedTuple):
    """A last step for a fact: a clause under a unifier, or none, and perhaps a `rest` that takes the fact's place."""

    bindings: Substitution
    clause: Clause | None
    rest: App | None


class Invariant:
    """The solved clauses for one process, or for the two that `claim` compares. Those of the kernel come first."""

    def __init__(self, problem: Problem, claim: Claim, setting: Setting, stored: Sequence[Clause]) -> None:
        self.problem, self.claim, self.setting, self.equations = problem, claim, setting, Equations(problem)
        self.constraints, self.sums = Constraints(self.equations), Sums(self.equations)
        self.sides, self.is_paired = sides_of(problem.model, claim), not isinstance(claim, Correspondence)
        if self.equations.opaque or problem.theory.collapsing or (self.is_paired and self.equations.sums.interpreted):
            raise Undecided("the kernel has no rule for resolution under these equations")
        nodes = (node for process in self.sides.processes for node in pi.nodes(process))
        self.phases = sorted({0, *(node.number for node in nodes if isinstance(node, pi.Phase))})
        # The attacker's relations. What holds in one holds in each after it, and so it is with the tables'.
        self.knowing = [relation("attacker2" if self.is_paired else "attacker", each) for each in self.phases]
        if isinstance(claim, WeakSecrecy):
            self.knowing = [
                *(relation("attacker", each) for each in self.phases),
                relation("attacker2", self.phases[-1] + 1),
            ]
        chains = self.knowing, *([relation(name, each) for each in self.phases] for name in ("table", "table2"))
        self.earlier = {head: chain[: at + 1] for chain in chains for at, head in enumerate(chain)}
        self.is_public, self.pieces, self.sources = cache(self._is_public), cache(self._pieces), cache(self._sources)
        self.solved: list[Clause] = []
        self.is_complete = False  # it has been offered the rules of all events
        self._generators: list[Clause] = []  # those, and the rules of events, with variables that no obligation has
        self._index = Index(self.equations.exact.interpreted)
        constructors = [each for each in attacker.computable(problem) if each.kind is not Kind.DESTRUCTOR]
        constructors += [made_up(type) for type in attacker.types_of(problem) or [None]]
        for knows in self.knowing:
            for head in (each for each in constructors if self.equations.sums.sums.get(each) not in self.sums.open):
                columns = [
                    [self.equations.fresh("x", type) for _ in range(knows.arity)] for type in head.argument_types
                ]
                whole = tuple(
                    head.of(tuple(column[0 if head.tag == MADE_UP else side] for column in columns))
                    for side in range(knows.arity)
                )
                premises = () if head.tag == MADE_UP else tuple(knows(*column) for column in columns)
                self._add(self.instance(Clause(dict.fromkeys(premises, 0), knows.of(whole)), {}))
        built_in = len(self.solved)
        for clause in stored:
            self._add(self.instance(clause._replace(premises=dict.fromkeys(clause.premises, 0)), {}))
        # Data that no other clause can give is known only through its fields.
        given = {
            part
            for each in self.solved[built_in:]
            if each.conclusion.head in self.knowing
            for part in self.sums.summands(each.conclusion.args[0])
        }
        shapes = [
            each.of(tuple(Var("field") for _ in range(each.arity))) for each in constructors if self.is_data(each)
        ]
        self.transparent = {each.head for each in shapes if not any(self.unifiers([(part, each)]) for part in given)}

    def _add(self, clause: Clause) -> None:
        head, message = clause.conclusion.head, clause.conclusion.args[:1]
        if not self.is_derived(head):
            raise Rejected(f"a solved clause concludes {head.name}")
        guessing = self.knowing[-1] if isinstance(self.claim, WeakSecrecy) else head
        if head is not guessing and any(getattr(part, "head", None) is guessing for part in subterms(clause.premises)):
            raise Rejected("a solved clause lets the run depend on the guess that follows it")
        self.solved.append(clause)
        self.offer(clause)
        if (
            head in self.knowing
            and len(self.sums.open) > 1
            and not all(map(self.sums.is_rigid, self.sums.summands(*message)))
        ):
            raise Undecided("the kernel has no rule for a message that may nest two sums to any depth")
        for part, rest in self.sums.isolations(*message) if head in self.knowing else ():
            self._add(Clause({head(rest): 0} | clause.premises, head(part), clause.constraints))

    def offer(self, clause: Clause) -> None:
        """Let premises be resolved with a solved clause, or with the rule of an event."""
        names = self.equations.renaming([clause.conclusion, *clause.premises, *clause.constraints])
        names = {each: Var(f"y{at}", value.type) for at, (each, value) in enumerate(names.items())}
        conclusion, *others = (
            _renamed(each, names) for each in (clause.conclusion, *clause.premises, *clause.constraints)
        )
        for key in self.sums.summands(conclusion.args[0]) if self._is_summed(conclusion) else [None]:
            self._index.add(conclusion.head(key) if key else conclusion, 1 << len(self._generators))
        self._generators.append(
            Clause(dict.fromkeys(others[: len(clause.premises)], 0), conclusion, tuple(others[len(clause.premises) :]))
        )

    def is_derived(self, head: Symbol) -> bool:
        """Whether facts of this kind have derivations. The others are true of the run, or are not."""
        if head in RELATIONS:
            return RELATIONS[head][0].removesuffix("2") in ("attacker", "mess", "table", "listens")
        return head.kind is Kind.PREDICATE and not head.hidden and head not in self.problem.model.blocking_predicates

    def is_data(self, head: Symbol) -> bool:
        theory = self.equations.theory
        return head.data and not head.private and (head not in theory.interpreted or head in theory.associative)

    def _is_summed(self, fact: App) -> bool:
        return bool(self.sums.open) and fact.head in self.knowing

    def _is_public(self, term: Term) -> bool:
        if isinstance(term, Var) or term.head.tag == MADE_UP or any(term is each.zero for each in self.sums.open):
            return isinstance(term, App)
        return (
            term.head.kind in (Kind.CONSTRUCTOR, Kind.NAME)
            and not term.head.private
            and all(map(self.is_public, term.args))
        )

    def is_plain(self, message: Term, clause: Clause) -> bool:
        """Whether the attacker has the message from the start: it is public, or a number."""
        is_compared = isinstance(message, Var) and any(each.head is NO_MORE for each in clause.constraints)
        return self.is_public(message) or (
            is_compared and self.constraints.entails(clause.constraints, NO_MORE(ZERO(), message))
        )

    def lifted(self, fact: App, head: Symbol) -> App:
        """The fact in a later phase, if it lasts into that one. Otherwise it stays as it is."""
        return (
            head.of(fact.args * (head.arity // fact.head.arity))
            if fact.head in self.earlier.get(head, ())[:-1]
            else fact
        )

    def giver(self, fact: App, premises: Premises) -> App | None:
        """A premise that states the fact, in its own phase or an earlier one."""
        for head in self.earlier.get(fact.head, [fact.head])[::-1]:
            if (premise := head.of(fact.args[: head.arity])) in premises and self.lifted(premise, fact.head) is fact:
                return premise
        return None

    def is_given(self, fact: App, clause: Clause) -> bool:
        """Whether the fact is among the clause's premises, or the attacker has it from the start."""
        if fact.head in self.knowing and fact.args[0] is fact.args[-1] and self.is_plain(fact.args[0], clause):
            return True
        return self.is_derived(fact.head) and self.giver(fact, clause.premises) is not None

    def unifiers(self, pairs: list[tuple[Term, Term]]) -> list[Substitution]:
        """Unifiers that cover all the instances in normal form. An equation that is put off is left out."""
        return [case.bindings for case in self.equations.exact.solve(pairs, Given({}))]

    def _sources(self, fact: App, atom: Term | None) -> list[Source]:
        """The last steps that may give the fact. Under sums, those that account for one `atom` of it."""
        heads, found = self.earlier.get(fact.head, [fact.head]), list[Source]()
        if self._is_summed(fact):
            summands = self.sums.summands(fact.args[0])
            if (
                atom is None
                or atom not in summands
                or not self.sums.is_atom(atom)
                or not all(map(self.sums.is_rigid, summands))
            ):
                raise Rejected("a sum is resolved on an atom, and only if no summand can become several")
            found += (
                Source(each, None, fact)
                for other in summands
                if other is not atom
                for each in self.unifiers([(other, atom)])
            )
            for clause in self._candidates([head(atom if len(self.sums.open) == 1 else Var("any")) for head in heads]):
                for pairs, rest in self.sums.subtractions(fact.args[0], atom, clause.conclusion.args[0]):
                    found += (Source(each, clause, fact.head(rest)) for each in self.unifiers(pairs))
            return found
        if fact.head in self.knowing[1:]:
            *_, before, last = heads
            found += (
                Source(each, None, before.of(fact.args[: before.arity]))
                for each in self.unifiers([(fact.args[0], fact.args[before.arity - last.arity])])
            )
            heads = [last]
        for clause in self._candidates([head.of(fact.args) for head in heads]):
            found += (
                Source(each, clause, None)
                for each in self.unifiers([*zip(clause.conclusion.args, fact.args, strict=True)])
            )
        return found

    def _candidates(self, facts: list[App]) -> Iterator[Clause]:
        for bits in (self._index.unifiable(fact, (1 << len(self._generators)) - 1) for fact in facts):
            while bits:
                yield self._generators[(bits & -bits).bit_length() - 1]
                bits &= bits - 1

    # Clauses

    def instance(self, clause: Clause, bindings: Substitution) -> Clause:
        """The clause with the bindings applied, its variables numbered, and its sums in normal form."""
        image, normal = (
            instantiation(bindings, (clause.conclusion, *clause.premises, *clause.constraints)),
            self.equations.sums.normal,
        )
        premises: Premises = {}
        for fact, mark in clause.premises.items():
            fact = normal(image(fact))  # type: ignore[assignment]
            premises[fact] = premises.get(fact, 0) | mark
        return Clause(premises, normal(image(clause.conclusion)), tuple(dict.fromkeys(map(image, clause.constraints))))  # type: ignore[arg-type]

    def clauses(self, rule: Rule, marks: Sequence[int] = ()) -> Iterator[Clause]:
        """The variants of a rule."""
        normal, found = self.equations.theory.normal, set[object]()
        for case in self.equations.equal([], rule.given):
            done: dict[Term, Term] = {}
            constraints = [
                resolved(each, case.bindings, done)
                for each in case.assumed
                if each.head in CONSTRAINTS and each.head is not EQUAL
            ]
            facts = [rule.conclusion, *rule.premises, *(each for each in case.assumed if each.head not in CONSTRAINTS)]
            for varied, (conclusion, *premises) in self.equations.variants(
                [normal(resolved(each, case.bindings, done)) for each in facts], Given({})
            ):
                marked: Premises = {}
                for at, fact in enumerate(premises):
                    marked[fact] = marked.get(fact, 0) | (marks[at] if at < len(marks) else 0)  # type: ignore[index,call-overload]
                clause = self.instance(Clause(marked, conclusion, tuple(constraints)), varied.bindings)  # type: ignore[arg-type]
                if (key := (*clause.premises.items(), *clause[1:])) not in found:
                    found.add(key)
                    yield clause

    def tidied(self, clause: Clause) -> Clause | None:
        """The clause with its data taken apart, and nothing public among its premises. None if it has no instance."""
        premises: Premises = {}
        for fact, mark in clause.premises.items():
            if (pieces := self.pieces(fact)) is None:
                return None
            for piece in pieces:
                premises[piece] = premises.get(piece, 0) | mark
        if self.equations.is_reducible(clause.conclusion) or (
            clause.constraints and self.constraints.refuted(clause.constraints)
        ):
            return None
        return clause._replace(premises=premises)

    def _pieces(self, fact: App) -> tuple[App, ...] | None:
        if self.equations.is_reducible(fact) or (fact.head is RECEIVED and self._is_excluded(*fact.args)):
            return None
        if fact.head not in self.knowing:
            return (fact,)
        one, other = fact.args[0], fact.args[-1]
        if one is other and self.is_public(one):
            return ()
        if self.sums.sum_of(one) and (public := set(filter(self.is_public, self.sums.summands(one)))):
            return self.pieces(fact.head(self.sums.without(one, public)))
        if isinstance(one, App) and isinstance(other, App) and one.head is other.head and one.head in self.transparent:
            inner = [
                self.pieces(fact.head.of(pair[: fact.head.arity])) for pair in zip(one.args, other.args, strict=True)
            ]
            return None if None in inner else tuple(dict.fromkeys(piece for each in inner for piece in each or ()))
        return (fact,)

    def _is_excluded(self, place: Term, value: Term) -> bool:
        """Whether a strong secret with no list of values has one with a private name, which no equation brought in."""
        if not any(place is SECRET(each.name) and each.among is None for each in self.sides.secrets):
            return False
        equated = set(subterms(side for each in self.problem.model.equations for side in each[:2]))
        heads = (part.head for part in subterms([value]) if isinstance(part, App) and part not in equated)
        return any(head.private and head.kind in (Kind.NAME, Kind.FRESH) for head in heads)


def _renamed(fact: App, names: Substitution) -> App:
    return fact.head.of(tuple(substitute(arg, names) for arg in fact.args))
