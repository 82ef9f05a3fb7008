"""Resolution with free selection (Blanchet 2016, section 3.2.2).

A clause is *solved* when it has no selected premise. Only a solved clause's conclusion is resolved with another's
selected premise. Once nothing new comes, whatever the first clauses derive, the solved ones derive alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count

from elench.engine.kernel.proofs.facts import BAD
from elench.engine.provers.horn.clause import Horn
from elench.engine.provers.horn.dormancy import Dormancy
from elench.engine.provers.horn.index import Index
from elench.engine.provers.horn.redundancy import Redundancy
from elench.engine.provers.horn.resolution import Resolution
from elench.engine.provers.horn.selection import Selection
from elench.engine.provers.horn.subsumption import Subsumption
from elench.engine.terms.term import App, Term


class Store:
    """Clauses of which none subsumes another, and a queue of those that wait to join them, lightest first."""

    def __init__(self, subsumption: Subsumption, dormancy: Dormancy) -> None:
        self.subsumption, self.dormancy = subsumption, dormancy
        self.clauses: list[Horn] = []
        self.queue: list[tuple[float, int, Horn]] = []
        self._index: Index[Horn] = Index(subsumption.variants.uncompiled)
        self._age = count()

    def push(self, clauses: Iterable[Horn], ahead: bool = False) -> None:
        for clause in clauses:
            age = next(self._age)
            heappush(self.queue, (-1 if ahead else _weight(clause, age), age, clause))

    def pop(self) -> Horn | None:
        """The next clause, unless it is dormant, or is subsumed, or one of its parents now is."""
        weight, _, clause = heappop(self.queue)
        if weight >= 0 and len(clause.parents) == 2 and not (clause.parents[0].alive and clause.parents[1].alive):
            return None
        if self.dormancy.holds_back(clause):
            return None
        self.subsumption.prepare(clause)
        missing, subsumes = ~clause.features, self.subsumption.subsumes
        for other in () if clause.basic else self._index.generalisations(clause.conclusion):
            if not other.features & missing and subsumes(other, clause):
                return None
        return clause

    def add(self, clause: Horn, replacing: bool = True) -> None:
        features, subsumes = clause.features, self.subsumption.subsumes
        for other in self._index.instances(clause.conclusion) if replacing else ():
            # A solved clause may have made others redundant, so only a solved one replaces it.
            is_kept = other.basic or (clause.selected and not other.selected)
            if features & other.features == features and not is_kept and subsumes(clause, other):
                other.retire()
        clause.bits.append((self._index.remove, self._index.add(clause.conclusion, clause)))
        self.clauses.append(clause)


def _weight(clause: Horn, age: int) -> float:
    return len(clause.premises) + sum(fact.size for fact in clause.terms()).bit_length() + age / 200


class Saturation:
    """The given-clause loop.

    With `truthful`, a query or a lemma reads what the attacker knows, so no clause may give way to a redundancy: the
    derivation that stands in for it could pass through a message that the attacker never had.
    """

    def __init__(self, resolution: Resolution, selection: Selection, truthful: bool) -> None:
        self.truthful = truthful
        self.resolution, self.selection, self.simplifier = resolution, selection, resolution.simplifier
        self.redundancy = Redundancy(self.simplifier)
        self.refuting: list[Horn] = []  # solved, and concluding `bad`: kept apart, so that one does not hide the rest
        self._solved: Index[Horn] = Index(self.simplifier.variants.uncompiled)
        self._unsolved: Index[Horn] = Index(self.simplifier.variants.uncompiled)
        self.dormancy = Dormancy(self.simplifier, self._solved)
        self.store = Store(self.simplifier.subsumption, self.dormancy)

    def run(self) -> Iterator[None]:
        """Yields after each clause, so that the caller can share out its time."""
        while self.store.queue:
            clause = self.store.pop()
            if clause and (lighter := self.resolution.eliminated(clause)) is not None:
                self.store.push(lighter)
            elif clause:
                clause.selected = self.selection.select(clause)
                if clause.conclusion is BAD and not clause.selected:
                    self.refuting.append(clause)
                # The test for redundancy takes some of the model's own clauses for granted.
                elif clause.selected or clause.source or self.truthful or not self.redundancy.is_redundant(clause):
                    self.activate(clause)
            yield

    def activate(self, clause: Horn, replacing: bool = True) -> None:
        self.store.add(clause, replacing)
        if clause.selected:
            clause.bits.append(
                (self._unsolved.remove, self._unsolved.add(self._keys(clause.selected, True)[0], clause))
            )
            self.store.push(self.resolvents(clause, clause.selected))
            return
        self.redundancy.add(clause)
        keys = self.offer(clause)
        for other in dict.fromkeys(other for key in keys for other in self._unsolved.unifiable(key)):
            assert other.selected
            self.store.push(self.resolution.resolvents(other, other.selected, clause))
        self.store.push([*self._carried_on(clause), *self.resolution.isolated(clause)])

    def offer(self, clause: Horn) -> list[Term]:
        """Let later premises resolve with the clause's conclusion."""
        keys = self._keys(clause.conclusion, False)
        clause.bits += [(self._solved.remove, self._solved.add(key, clause)) for key in keys]
        self.store.push(self.dormancy.woken(clause))
        return keys

    def resolvents(self, clause: Horn, fact: App, extra: int = 0) -> list[Horn]:
        """The resolvents of a clause with every solved clause so far."""
        found = self.resolution.cancelled(clause, fact)
        for solved in dict.fromkeys(self._solved.unifiable(self._keys(fact, True)[0])):
            found += self.resolution.resolvents(clause, fact, solved, extra)
        return found

    def _keys(self, fact: App, selected: bool) -> list[Term]:
        sums = self.simplifier.sums
        summands = sums.summands(fact.args[0]) if sums.open and fact.head in self.simplifier.knowing else []
        chosen = sums.chosen(fact.args[0]) if summands and selected else None
        return [*map(fact.head, [chosen] if chosen else summands)] or [fact]

    def _carried_on(self, clause: Horn) -> list[Horn]:
        """Under xor, a clause with a variable as its conclusion resolves in circles, so phases are crossed here."""
        knowing = self.simplifier.knowing
        if not self.simplifier.sums.open or clause.conclusion.head not in knowing:
            return []
        later = [head for head, phase in knowing.items() if phase > knowing[clause.conclusion.head]]
        drafts = [clause.draft()._replace(conclusion=head.of(clause.conclusion.args)) for head in later[:1]]
        return [each for draft in drafts for each in self.resolution.derived(clause, draft, {})]
