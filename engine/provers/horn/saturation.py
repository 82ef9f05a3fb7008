"""The saturation of a model's clauses: the core's loop, with selection, dormancy, redundancy and the rules for sums."""

from __future__ import annotations

from elench.engine.kernel.proofs.facts import BAD
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.loop import Loop
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.dormancy import Dormancy
from elench.engine.provers.horn.redundancy import Redundancy
from elench.engine.provers.horn.resolution import Resolution
from elench.engine.provers.horn.selection import Selection
from elench.engine.terms.term import App


class Saturation:
    """The calculus of one saturation, and its `loop`.

    With `truthful`, a query or a lemma reads what the attacker knows, so no clause may give way to a redundancy: the
    derivation that stands in for it could pass through a message that the attacker never had.
    """

    def __init__(self, resolution: Resolution, selection: Selection, truthful: bool) -> None:
        self.truthful = truthful
        self.resolution, self.selection, self.simplifier = resolution, selection, resolution.simplifier
        self.redundancy = Redundancy(self.simplifier)
        self.refuting: list[Horn] = []  # solved, and concluding `bad`: kept apart, so that one does not hide the rest
        solved: Index[Horn] = Index(self.simplifier.variants.uncompiled)
        self.dormancy = Dormancy(self.simplifier, solved)
        self.store = Store(self.simplifier.subsumption, self.dormancy.holds_back)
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
        sums = self.simplifier.sums
        summands = sums.summands(fact.args[0]) if sums.open and fact.head in self.simplifier.knowing else []
        chosen = sums.chosen(fact.args[0]) if summands and is_selected else None
        return [fact.head(each) for each in ([chosen] if chosen else summands)] or [fact]

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int) -> list[Horn]:
        return self.resolution.resolvents(clause, fact, solved, extra)

    def factors(self, clause: Horn, fact: App) -> list[Horn]:
        return self.resolution.cancelled(clause, fact)

    def woken(self, clause: Horn) -> list[Horn]:
        return self.dormancy.woken(clause)

    def corollaries(self, solved: Horn) -> list[Horn]:
        self.redundancy.add(solved)
        return [*self._carried_on(solved), *self.resolution.isolated(solved)]

    def _carried_on(self, clause: Horn) -> list[Horn]:
        """Under xor, a clause with a variable as its conclusion resolves in circles, so phases are crossed here."""
        knowing = self.simplifier.knowing
        if not self.simplifier.sums.open or clause.conclusion.head not in knowing:
            return []
        later = [head for head, phase in knowing.items() if phase > knowing[clause.conclusion.head]]
        drafts = [clause.draft().with_conclusion(head.of(clause.conclusion.args)) for head in later[:1]]
        return [each for draft in drafts for each in self.resolution.derived(clause, draft, {})]
