"""The bytes that a step reads, each as something to follow back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.registers import Registers
from elench.engine.cgc.trace import Access
from elench.engine.cgc.x86.cells import CONSTANT, EVERY_LOAD, GENERAL, LOAD, SIZES, Cell, How

MEMORY = "memory"
_PIECES = 128  # of the widest access
_MOST_ROUNDS = 1 << 16  # of one step; no trail may be as long


class Goal(NamedTuple):
    """A byte as it was just before this step; for memory, before the access of this `number`."""

    cell: Cell
    step: int
    number: int = 0
    value: int | None = None


class Goals:
    """Turns a step's cells into goals. None stands for a load that the trace lacks."""

    def __init__(self, registers: Registers) -> None:
        self.trace, self._registers = registers.trace, registers

    def of(self, sources: Iterable[Cell], step: int) -> list[Goal | None]:
        goals: list[Goal | None] = []
        for cell in sources:
            goals += self._loaded(step) if cell == EVERY_LOAD else [self.one(cell, step)]
        return goals

    def _loaded(self, step: int) -> list[Goal | None]:
        """Every byte that a step loads. A repeated instruction may have no round, and so load nothing."""
        loads = (each for each in map(self.trace.access, self.trace.numbers(step)[:_MOST_ROUNDS]) if not each.is_write)
        places = ((each, each.address + at) for each in loads for at in range(each.size))
        found: list[Goal | None] = [Goal(Cell(MEMORY, at), step, each.number, each.byte(at)) for each, at in places]
        effect = self._registers.effect(step)
        may_idle = effect.deciders and effect.is_string and self.trace.accesses
        return found if found or may_idle else [None]

    def one(self, cell: Cell, step: int, value: int | None = None, store: Access | None = None) -> Goal | None:
        if cell.name != LOAD:
            return Goal(cell, step, 0, cell.at if cell.name == CONSTANT else value)
        numbers, at = self.trace.numbers(step), cell.at
        if store and self.trace.flow(step) == Flow.COPY:
            # The monitor lists a step's rounds in turn. Other traces have one round to a step.
            is_paired = len(numbers) <= 2 or not self.trace.has_registers
            numbers = range(max(numbers.start, store.number - 1), store.number * is_paired)
        # The pieces of a wide load may come in any order, and with holes.
        loads = [each for each in map(self.trace.access, numbers[:_PIECES]) if not each.is_write]
        address = min((each.address for each in loads), default=0) + at
        for load in loads:
            if 0 <= address - load.address < load.size:
                known, place = load.byte(address), Cell(MEMORY, address & self.trace.top)
                return Goal(place, step, load.number, value if known is None else known)
        return None

    def shown(self, goal: Goal) -> int | None:
        """A byte's value, if it is known or among the trace's registers."""
        if goal.value is not None or goal.cell.name not in GENERAL or not self.trace.has_registers:
            return goal.value
        whole = self.trace.register(goal.cell.name, goal.step)
        return None if whole is None else whole >> 8 * goal.cell.at & 0xFF

    def value(self, goal: Goal | None) -> int | None:
        """A byte's value, as far as the trace and copies between registers show it."""
        while goal and self.shown(goal) is None and goal.cell.name in SIZES:
            found = self._registers.last_write(goal.cell, goal.step)
            goal = self.one(found[1].sources[0], found[0]) if found and found[1].how == How.COPY else None
        return self.shown(goal) if goal else None
