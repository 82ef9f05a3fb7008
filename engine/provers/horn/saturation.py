"""The saturation of a model's clauses: the core's loop, with selection, dormancy, redundancy and the rules for sums."""

from __future__ import annotations

from elench.engine.kernel.proofs.facts import BAD, DIFFER, Clause, Premises, any_value, bundled
from elench.engine.kernel.proofs.invariant import summand_key
from elench.engine.kernel.proofs.match import is_recalled
from elench.engine.provers.horn.core.clause import Draft, Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.loop import Loop
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.dormancy import Dormancy
from elench.engine.provers.horn.probes import Probes
from elench.engine.provers.horn.redundancy import Redundancy
from elench.engine.provers.horn.resolution import Resolution
from elench.engine.provers.horn.selection import Selection
from elench.engine.terms.term import App, Substitution, Var
from elench.engine.terms.unify import Pair


class Saturation:
    """The calculus of one saturation, and its `loop`.

    With `truthful`, a query or a lemma reads what the attacker knows, so no clause may give way to a redundancy: the
    derivation that stands in for it could pass through a message that the attacker never had.
    """

    def __init__(self, resolution: Resolution, selection: Selection, truthful: bool) -> None:
        self.truthful = truthful
        self.types: list[str] = []  # that the attacker tells apart, in two worlds
        self.resolution, self.selection, self.simplifier = resolution, selection, resolution.simplifier
        self.redundancy = Redundancy(self.simplifier)
        self.refuting: list[Horn] = []  # solved, and concluding `bad`: kept apart, so that one does not hide the rest
        solved: Index[Horn] = Index(self.simplifier.variants.uncompiled)
        self.dormancy = Dormancy(self.simplifier, solved)
        # A probe would lean on what is only assumed for now: a `not` declaration, or an induction hypothesis.
        is_assuming = self.simplifier.secrets or any(each.inductive for each in self.simplifier.lemmas.in_force)
        self.probes = (
            Probes(self, resolution, selection, solved) if self.simplifier.sums.open and not is_assuming else None
        )
        self.holds_back = (self.probes or self.dormancy).holds_back
        self.store = Store(self.simplifier.subsumption, self.holds_back)
        self.last = [each for each in self.simplifier.knowing if each is not self.simplifier.comparing][-1]
        self.guessing = self.last if any(each.arity == 1 for each in self.simplifier.knowing) else None
        self.loop = Loop(self, self.store, solved)

    def replacement(self, clause: Horn) -> list[Horn] | None:
        return self.resolution.eliminated(clause)

    def admits(self, clause: Horn) -> bool:
        clause.selected = self.selection.select(clause)
        if clause.conclusion is BAD and not clause.selected:
            self.refuting.append(clause)
            return False
        # The test for redundancy takes some of the model's own clauses for granted.
        return bool(clause.selected or clause.source or self.truthful) or not self.redundancy.is_redundant(clause)

    def keys(self, fact: App, is_selected: bool) -> list[App]:
        simplifier, sums = self.simplifier, self.simplifier.sums
        if not sums.open or fact.head not in simplifier.knowing:
            return [fact]
        head = self.last if fact.head is simplifier.comparing else fact.head
        if is_selected and (choice := sums.chosen(fact)):
            return [summand_key(head, *choice)]
        sides = enumerate(fact.args)
        return [summand_key(head, side, each) for side, whole in sides for each in sums.summands(whole) or [whole]]

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int) -> list[Horn]:
        return self.resolution.resolvents(clause, fact, solved, extra)

    def factors(self, clause: Horn, fact: App) -> list[Horn]:
        return self.resolution.cancelled(clause, fact)

    def woken(self, clause: Horn) -> list[Horn]:
        return self.probes.wakes(clause) if self.probes else self.dormancy.woken(clause)

    def corollaries(self, solved: Horn) -> list[Horn]:
        self.redundancy.add(solved)
        return [*self._carried_on(solved), *self.resolution.isolated(solved), *self._compared(solved)]

    def _carried_on(self, clause: Horn) -> list[Horn]:
        """Under xor, a clause with a variable as its conclusion resolves in circles, so phases are crossed here."""
        knowing = self.simplifier.knowing
        if not self.simplifier.sums.open or clause.conclusion.head not in knowing:
            return []
        if (fact := clause.conclusion).head is self.last:
            return []
        head = next(head for head, phase in knowing.items() if phase > knowing[fact.head])
        later = head.of(fact.args * (head.arity // fact.head.arity))
        return self.resolution.derived(clause, clause.draft().with_conclusion(later), {})

    def _compared(self, clause: Horn) -> list[Horn]:
        """The clauses by which a generator has two types, or equals a combination in one world only."""
        comparing, fact, found = self.simplifier.comparing, clause.conclusion, list[Horn]()
        if not comparing or fact.head is not self.last or is_recalled(Clause(clause.premises, fact), self.guessing):
            return []
        for order in (1, -1):
            (same, one), other = fact.args[::order], Var("other")
            premises = clause.premises | {comparing.of((same, other)[::order]): 0}
            found += self._refuting(clause, premises, (other, one), {})
            for type in self.types:
                for bindings in self.simplifier.variants.unifiers([(Var("typed", type), same)]):
                    found += self._refuting(clause, clause.premises, (one, any_value(0, type)), bindings)
        return found

    def _refuting(self, clause: Horn, premises: Premises, differing: Pair, bindings: Substitution) -> list[Horn]:
        differ = DIFFER(*(bundled([each]) for each in differing))
        return self.resolution.derived(clause, Draft(premises, BAD, (*clause.constraints, differ)), bindings)
