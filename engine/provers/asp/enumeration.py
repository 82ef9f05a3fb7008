"""List the least runs of one world in which a test passes, as `rules/distinguishing.lp` defines them."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable

import clingo

from elench.engine.kernel.schedule import Rejected, Schedule
from elench.engine.provers.asp.answer import Atom
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.asp.solving import OutOfTime

OPTIONS = ["--heuristic=Domain", "--models=0", "--opt-mode=ignore", "--enum-mode=record", "--warn=none"]
RETRIES = 4  # answers that rely on the same facts, and that the kernel refuses, before those facts are given up
Reliance = frozenset[clingo.Symbol]
# From an answer, and the case that its test meets if any: an attack, or None if the worlds agree. Raises `Rejected`.
Judge = Callable[[list[Atom], int | None], Schedule | None]


class Enumeration:
    """A ground program. `refused` has the reason for each answer that the kernel could not judge, and none covers."""

    def __init__(self, encoding: Encoding, typed: bool, slots: int) -> None:
        self.encoding = encoding
        self.control = clingo.Control(OPTIONS)
        self.control.add("base", [], encoding.program(typed, slots))
        self.control.ground([("base", [])])
        self.refused: dict[Reliance, Rejected] = {}
        self._literals = {each.symbol: each.literal for each in self.control.symbolic_atoms.by_signature("relies", 1)}
        self._refusals = Counter[Hashable]()
        self._covered: list[list[int]] = []  # since the solver was last started, which is as long as it keeps them

    def attack(self, judge: Judge, seconds: float) -> Schedule | None:
        """An attack, or None once every answer is covered. Raises `OutOfTime`, and can then be called again."""
        until = time.monotonic() + seconds
        with self.control.backend() as backend:
            while self._covered:
                backend.add_rule([], self._covered.pop())
        with self.control.solve(yield_=True, async_=True) as handle:
            while True:
                handle.resume()
                if not handle.wait(max(until - time.monotonic(), 0.001)):
                    handle.cancel()
                    raise OutOfTime
                if (model := handle.model()) is None:
                    return None
                if attack := self._judged(model, judge):
                    return attack
                if time.monotonic() > until:
                    raise OutOfTime

    def _judged(self, model: clingo.Model, judge: Judge) -> Schedule | None:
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
        reliance = frozenset(relied)
        try:
            if attack := judge(atoms, met):
                return attack
            self.refused = {each: reason for each, reason in self.refused.items() if not reliance <= each}
        except Rejected as refusal:
            self.refused[reliance] = refusal
            self._refusals[reliance] += 1
            if self._refusals[reliance] < RETRIES:
                return None
        self._covered.append([self._literals[each] for each in relied])
        model.context.add_nogood(self._covered[-1])
        return None
