"""Dormancy under sums, where only resolution can tell that nothing gives a premise yet.

A message is *closed* if it has no variable outside its names. Each closed premise gets a *probe*: a small search,
shared by all the clauses that have that premise, for a way to derive it from the solved clauses so far.
Until the probe finds one, or grows too large, those clauses are dormant. So are the probes' own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from elench.engine.kernel.proofs.facts import SPENT, as_fact, variable
from elench.engine.provers.horn.core.clause import Draft, Horn
from elench.engine.provers.horn.core.loop import Loop
from elench.engine.provers.horn.core.store import Store
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, substitute, variables

if TYPE_CHECKING:
    from elench.engine.provers.horn.core.index import Index
    from elench.engine.provers.horn.core.loop import Calculus
    from elench.engine.provers.horn.resolution import Resolution
    from elench.engine.provers.horn.selection import Selection

MOST_CLAUSES = 40  # of one probe
MOST_PROBES = 12  # that other probes may start at one go


class _Probe:
    """The search for one fact, whose clauses conclude `goal`. It ends once the fact `is_given`."""

    def __init__(self) -> None:
        self.goal = Symbol("probe", Kind.PREDICATE, hidden=True)()
        self.is_given, self.clauses, self.waiting = False, list[Horn](), list[Horn]()


class Probes:
    """The probes of one saturation, and the calculus of their loop."""

    def __init__(self, main: Calculus, resolution: Resolution, selection: Selection, solved: Index[Horn]) -> None:
        self._main, self._resolution, self._selection = main, resolution, selection
        self._simplifier = resolution.simplifier
        self._by_fact: dict[App, _Probe] = {}
        self._by_goal: dict[App, _Probe] = {}
        self._patterns: dict[App, list[tuple[App, Substitution]]] = {}
        self._ready: list[Horn] = []
        self._most = 0
        self._loop = Loop(self, Store(self._simplifier.subsumption, self._waits), solved)

    def holds_back(self, clause: Horn) -> bool:
        """Whether the clause goes dormant. If so, `wakes` returns it once the premise that it waits for is given."""
        for fact in [each for each, mark in clause.premises.items() if not mark & SPENT]:
            if denial := self.denial(fact):
                self._by_fact[denial[0]].waiting.append(clause)
                return True
        return False

    def denial(self, fact: App) -> tuple[App, Substitution] | None:
        """A fact that nothing gives so far, and the values under which it is this one."""
        for pattern, values in self._general(fact):
            probe = self._probe(pattern)
            self._settle()
            if not probe.is_given:
                return pattern, values
        return None

    def wakes(self, solved: Horn) -> list[Horn]:
        """The clauses that a solved one wakes. Call this once it is among the solved ones."""
        self._loop.meet(solved)
        self._settle()
        ready, self._ready = self._ready, []
        return ready

    def _settle(self) -> None:
        self._most = len(self._by_fact) + MOST_PROBES
        for _ in self._loop.run():
            pass

    def _general(self, fact: App) -> list[tuple[App, Substitution]]:
        """For each closed message of the fact, the fact that the attacker has it, with its variables in order."""
        if fact not in self._patterns:
            closed = [
                at for at, each in enumerate(fact.args) if fact.head in self._simplifier.knowing and is_closed(each)
            ]
            self._patterns[fact] = [self._renumbered(fact, side) for side in closed]
        return self._patterns[fact]

    def _renumbered(self, fact: App, side: int) -> tuple[App, Substitution]:
        own = variables([fact.args[side]])
        names: Substitution = {each: variable(at, each.type) for at, each in enumerate(own, 1)}
        other = variable(len(own) + 1, None)
        args = [substitute(each, names) if at == side else other for at, each in enumerate(fact.args)]
        values: Substitution = {variable(at, each.type): each for at, each in enumerate(own, 1)}
        values |= {other: fact.args[1 - side]} if len(args) == 2 else {}
        return as_fact(self._simplifier.variants.kept.normal(fact.head(*args))), values

    def _probe(self, fact: App) -> _Probe:
        if fact not in self._by_fact:
            probe = self._by_fact[fact] = _Probe()
            self._by_goal[probe.goal] = probe
            self._loop.store.push([Horn(each) for each in self._simplifier.simplified(Draft({fact: 0}, probe.goal))])
        return self._by_fact[fact]

    def _waits(self, clause: Horn) -> bool:
        """As `holds_back`, for a probe's clause. The first one of a probe never waits."""
        if self._by_goal[clause.conclusion].is_given:
            return True
        for fact in [each for each, mark in clause.premises.items() if clause.parents and not mark & SPENT]:
            patterns = [
                each for each, _ in self._general(fact) if each in self._by_fact or len(self._by_fact) < self._most
            ]
            for probe in map(self._probe, patterns):
                if not probe.is_given:
                    probe.waiting.append(clause)
                    return True
        return False

    # The calculus

    def admits(self, clause: Horn) -> bool:
        probe, clause.selected = self._by_goal[clause.conclusion], self._selection.select(clause)
        probe.clauses.append(clause)
        if clause.selected and len(probe.clauses) <= MOST_CLAUSES:
            return True
        probe.is_given = True
        for each in probe.clauses:
            each.retire()
        self._loop.store.push([each for each in probe.waiting if each.conclusion in self._by_goal])
        self._ready += [each for each in probe.waiting if each.conclusion not in self._by_goal]
        probe.clauses, probe.waiting = [], []
        return False

    def replacement(self, clause: Horn) -> list[Horn] | None:
        return self._resolution.eliminated(clause)

    def keys(self, fact: App, is_selected: bool) -> list[App]:
        return self._main.keys(fact, is_selected)

    def resolvents(self, clause: Horn, fact: App, solved: Horn, extra: int) -> list[Horn]:
        return self._resolution.resolvents(clause, fact, solved, extra)

    def factors(self, clause: Horn, fact: App) -> list[Horn]:
        return self._resolution.cancelled(clause, fact)

    def woken(self, clause: Horn) -> list[Horn]:
        return []

    def corollaries(self, solved: Horn) -> list[Horn]:
        return []


def is_closed(term: Term) -> bool:
    """Whether the term has no variable outside its names."""
    return term.ground or (isinstance(term, App) and (term.head.kind is Kind.FRESH or all(map(is_closed, term.args))))
