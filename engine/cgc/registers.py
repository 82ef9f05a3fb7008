"""Which steps write which registers, by what their instructions do."""

from __future__ import annotations

import numpy as np

from elench.engine.cgc.arrays import nearest, rank
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.trace import Trace
from elench.engine.cgc.x86.cells import EVERY_LOAD, FLAGS, GENERAL, SIZES, Cell, Effect, Rule, cells, computed
from elench.engine.cgc.x86.effects import effect_of

_NEAR = 6  # steps in which a register is looked for without numpy, which is slow to start
_MOVED_STACK = 1  # the bit of an instruction that moves the stack pointer by a variable amount
_RESTORED_STACK = 2  # and of one that sets it from the frame pointer
_AT_FIRST = "first "  # before a register's name, it means the register before the instruction's first round
_UNDECODED = (1 << 64) - 1
# A bit only narrows a search, so registers may share one.
_KEYS = [*GENERAL, *cells(FLAGS, SIZES[FLAGS]), *(name for name in SIZES if name not in (*GENERAL, FLAGS))]
_BITS = {key: 4 << (at if at < 62 else 44 + at % 18) for at, key in enumerate(_KEYS)}


def _bit(cell: Cell) -> int:
    return _BITS.get(cell if cell.name == FLAGS else cell.name, 0)


class Registers:
    """A trace's instructions as effects, each decoded when a search first meets it."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._written = np.full(len(trace.sites), _UNDECODED, np.uint64)
        self._effects: dict[int, Effect] = {}
        self._found: dict[tuple[int, int], int | None] = {}

    def effect(self, step: int) -> Effect:
        code = self.trace.code.item(step)
        if (effect := self._effects.get(code)) is None:
            is_kernel = self.trace.flows[code] == Flow.KERNEL
            effect = Effect({}) if is_kernel else effect_of(self.trace.distinct(code).code, self.trace.bits)
            moving = effect.rules.get(Cell("rsp", 0))
            is_variable = moving and any(each.name not in ("rsp", "rbp") for each in moving.sources)
            self._effects[code] = effect
            stack = 0 if moving is None else _MOVED_STACK if is_variable else _RESTORED_STACK
            self._written[code] = sum({*map(_bit, effect.rules)}) + stack
        return effect

    def last_write(self, cell: Cell, step: int) -> tuple[int, Rule] | None:
        """The last step before this one that wrote the cell, and how."""
        found: int | None = step
        if cell.name.startswith(_AT_FIRST):
            cell, found = Cell(cell.name.removeprefix(_AT_FIRST), cell.at), self._first_round(step)
        while (found := self._earlier(_bit(cell), found or 0)) is not None:
            if rule := (effect := self.effect(found)).rules.get(cell):
                if effect.is_string and effect.deciders:
                    return found, self._over_rounds(cell, found, rule)
                is_loop = self.trace.flow(found) == Flow.BRANCH
                if is_loop or not self._is_again(found):  # else it faulted, and had its effect only later
                    return found, rule
                found = self._first_round(found)
        return None

    def last_allocation(self, step: int) -> int | None:
        """The last step that set the stack pointer from another value, in a call that has not returned."""
        # Most calls end by restoring it from the frame pointer, so only the last that did is looked at.
        trace, found = self.trace, self._earlier(_MOVED_STACK | _RESTORED_STACK, step)
        while found is not None:
            frame = trace.frame_at(found, trace.depth(found))
            if not frame or frame.end >= step:
                return found
            found = self._earlier(_MOVED_STACK, min(found, frame.start))
        return None

    def write(self, name: str, step: int, direction: int) -> int | None:
        """The nearest step past this one that writes a register, or after which the trace shows it changed."""
        trace, changes = self.trace, self.trace.columns[f"{name}_from"]
        at = rank(changes, step + 2) if direction > 0 else rank(changes, step + 1) - 1
        changed = [changes.item(at) - 1] if 0 <= at < len(changes) and changes.item(at) else []
        bits = sum({*map(_bit, cells(name, SIZES[name]))})
        written = self._nearest(bits, step, direction)
        # An instruction with no code is taken to write anything, so there only a change tells.
        found = changed + ([written] if written is not None and trace.instruction(written).code else [])
        return min(found, key=lambda each: direction * each, default=None)

    def _earlier(self, bits: int, step: int) -> int | None:
        """As `_nearest`, remembered, since the bytes of a register are followed one after another."""
        if (key := (bits, step)) not in self._found:
            if len(self._found) > 1 << 16:
                self._found.clear()
            self._found[key] = self._nearest(bits, step, -1)
        return self._found[key]

    def _nearest(self, bits: int, start: int, direction: int) -> int | None:
        trace, wanted = self.trace, np.uint64(bits)
        step: int | None = start
        while step is not None:
            if abs(step - start) < _NEAR:
                step = step + direction if 0 <= step + direction < trace.steps else None
            else:
                step = nearest(lambda window: self._written[trace.code[window]] & wanted, step, direction, trace.steps)
            if step is not None and self.effect(step) and self._written.item(trace.code.item(step)) & bits:
                break
        return step

    def _is_again(self, step: int) -> bool:
        """Whether an instruction is traced again at once, after a fault or for another round."""
        following = self.trace.own_step(step, 1) if step + 1 < self.trace.steps else None
        return following is not None and self.trace.code[following] == self.trace.code[step]

    def _first_round(self, step: int) -> int:
        """The first of the steps that repeat this one."""
        code = self.trace.code
        other = nearest(lambda window: code[window] != code[step], step, -1, self.trace.steps)
        return 0 if other is None else other + 1

    def _over_rounds(self, cell: Cell, step: int, rule: Rule) -> Rule:
        """The rule of a round of a repeated instruction, which leaps over the rounds before it.

        But each round of a scan counts, since what it loads decides where the scan stops.
        """
        if EVERY_LOAD in rule.sources:
            return rule
        # Until the last round, a pointer or the count has only moved on from its first value.
        sources = cells(cell.name, cell.at + 1) if self._is_again(step) else rule.sources
        if self._first_round(step) == step:
            return computed(sources)
        return computed(Cell(_AT_FIRST + each.name, each.at) for each in sources)
