"""List the least runs of one world in which a test passes, as `rules/distinguishing.lp` defines them.

Nothing hard may keep the rest waiting. Once the solver stalls, it takes the tests one at a time and in turns. A run
that the other world can follow in very many ways is put off, and judged again with all that the kernel allows.
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

import clingo

from elench.engine.kernel.following import MOST_FORKS, TooManyWays
from elench.engine.kernel.schedule import Rejected, Schedule
from elench.engine.provers.asp.answer import Answer, Atom
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.solving import OutOfTime
from elench.engine.provers.planning.distinguishing import FORKS

OPTIONS = ["--heuristic=Domain", "--models=0", "--opt-mode=ignore", "--enum-mode=record", "--warn=none"]
RETRIES = 4  # answers that rely on the same facts, and that the kernel refuses, before those facts are given up
PATIENCE = 0.25  # seconds for one answer, at first
Reliance = frozenset[clingo.Symbol]


class Candidate(NamedTuple):
    """An answer set. `met` is the case that its test meets, if any. The kernel gets so many `forks` to judge it."""

    atoms: list[Atom]
    met: int | None
    reliance: Reliance
    answer: Answer | None  # with its messages, where the atoms do not give those
    forks: int = FORKS


# Gives an attack, or None if the other world matches the run. Raises `Rejected` if the kernel cannot tell.
Judge = Callable[[Candidate], Schedule | None]


class _Stalled(Exception):
    """The solver has had its time for one answer."""


class Enumeration:
    """A ground program. `refused` has the reason for each answer that the kernel could not judge, and none covers."""

    def __init__(self, encoding: Encoding, typed: bool, slots: int) -> None:
        self.encoding = encoding
        self.control = clingo.Control(OPTIONS)
        self.control.add("base", [], encoding.program(typed, slots))
        self.control.ground([("base", [])])
        self.refused: dict[Reliance, str] = {}
        self._literals = {each.symbol: each.literal for each in self.control.symbolic_atoms.by_signature("relies", 1)}
        self._parts: deque[list[int]] = deque([[]])  # the assumptions of each search that is left: none, or one test
        self._patience = PATIENCE
        self._crowded: deque[Candidate] = deque()
        self._refusals = Counter[Reliance]()
        self._covered: list[list[int]] = []  # since the solver was last started, which is as long as it keeps them

    def attack(self, judge: Judge, seconds: float) -> Schedule | None:
        """An attack, or None once every answer is covered. Raises `OutOfTime`, and can then be called again."""
        until = time.monotonic() + seconds
        if self._crowded and (attack := self._judged(self._crowded.popleft(), judge)):
            return attack
        while self._parts and time.monotonic() < until:
            try:
                if attack := self._listed(judge, self._parts[0], until):
                    return attack
                self._parts.popleft()
            except _Stalled:
                self._put_off()
        if self._parts or self._crowded:
            raise OutOfTime
        return None

    def _put_off(self) -> None:
        if assumed := self._parts.popleft():
            self._parts.append(assumed)
            self._patience *= 1 + 1 / len(self._parts)  # at least doubled by a whole round
        else:
            self._parts.extend([each.literal] for each in self.control.symbolic_atoms.by_signature("tried", 1))

    def _listed(self, judge: Judge, assumed: list[int], until: float) -> Schedule | None:
        with self.control.backend() as backend:
            while self._covered:
                backend.add_rule([], self._covered.pop())
        with self.control.solve(assumed, yield_=True, async_=True) as handle:
            while time.monotonic() < until:
                handle.resume()
                if not handle.wait(self._patience):
                    handle.cancel()
                    raise _Stalled
                if (model := handle.model()) is None:
                    return None
                if (candidate := self._completed(_candidate(model), model)) is None:
                    continue
                if attack := self._judged(candidate, judge):
                    return attack
                if candidate.reliance not in self.refused or self._refusals[candidate.reliance] >= RETRIES:
                    self._covered.append([self._literals[each] for each in candidate.reliance])
                    model.context.add_nogood(self._covered[-1])
        raise OutOfTime

    def _completed(self, candidate: Candidate, model: clingo.Model) -> Candidate | None:
        """The candidate, or None if what it assumes is false. Only under arithmetic does it assume anything."""
        return candidate

    def _judged(self, candidate: Candidate, judge: Judge) -> Schedule | None:
        reliance = candidate.reliance
        try:
            attack = judge(candidate)
        except Rejected as refusal:
            is_crowded = isinstance(refusal, TooManyWays)
            self.refused[reliance] = str(refusal)
            self._refusals[reliance] += RETRIES if is_crowded else 1  # other messages would be followed no faster
            if is_crowded and candidate.forks < MOST_FORKS:
                self._crowded.append(candidate._replace(forks=MOST_FORKS))
            return None
        self.refused = {each: reason for each, reason in self.refused.items() if not reliance <= each}
        return attack


def _candidate(model: clingo.Model) -> Candidate:
    atoms: list[Atom] = []
    relied, met = [], None
    for symbol in model.symbols(shown=True):
        name, args = symbol.name, symbol.arguments
        if name == "relies":
            relied.append(symbol)
        elif name == "tried":
            met = args[0].arguments[0].number if args[0].name == "meets" else None
        else:
            atoms.append((name, [arg.number for arg in args]))
    return Candidate(atoms, met, frozenset(relied), None)
