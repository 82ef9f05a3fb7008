"""Follow a byte backwards, through registers and copies, to the input that it came from.

This is a dynamic backward slice over data dependences alone. Where the trace gives values, each link from a write to
a read is checked against them, so a write that the trace did not see ends the trail rather than misleading it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.arrays import rank
from elench.engine.cgc.calls import ALLOCATIONS, INPUTS, Place
from elench.engine.cgc.goals import MEMORY, Goal, Goals
from elench.engine.cgc.instructions import Flow
from elench.engine.cgc.memory import Memory, Transfer
from elench.engine.cgc.registers import Registers
from elench.engine.cgc.trace import Access
from elench.engine.cgc.x86.cells import (
    CONSTANT,
    FLAGS,
    STORE,
    Cell,
    How,
    Rule,
    cells,
    holds,
    preserved,
)

MOST_LINKS = 60_000  # followed for one address
BY_ORDER = "the calls could be matched to the trace only by their order"
_APART = 1000  # links followed for each of its bytes alone
_NUMBER_TRAIL = 32
_UNSEEN = "something that is in neither the trace nor the log changed it"
_UNTRACED = "code that was not traced may have changed it"


class Hop(NamedTuple):
    """A write to memory on the trail."""

    writer: Access | Transfer
    address: int


class Link(NamedTuple):
    """A byte of memory that the access of this `number` read, at this step, and its last writer."""

    address: int
    step: int
    number: int
    writer: Access | Transfer | None


@dataclass
class Origin:
    """Where a value came from. `doubts` say why its `inputs` may be inexact.

    The `chain` has the places that a byte was read from, the latest first, for as long as it had one source alone.
    """

    inputs: set[Place] = field(default_factory=set)
    hops: list[Hop] = field(default_factory=list)  # the latest first
    value: int | None = None
    is_copy: bool = True
    is_cut: bool = False
    doubts: set[str] = field(default_factory=set)
    lookups: set[int] = field(default_factory=set)  # steps that loaded or stored a part of it
    unwritten: set[int] = field(default_factory=set)  # addresses that it was read from, and that nothing wrote
    chain: list[Link] = field(default_factory=list)
    is_single: bool = True
    deciders: list[Goal | None] = field(default_factory=list)  # what chose among its sources

    @property
    def is_received(self) -> bool:
        return any(is_input(each.writer) for each in self.hops)


def is_input(writer: Access | Transfer) -> bool:
    return isinstance(writer, Transfer) and writer.is_buffer and writer.call.name in INPUTS


class Slicer:
    """Follows data back through a trace.

    `blind` traps may have written anything. `opening` is the doubt, if any, about what memory held at the start.
    """

    def __init__(self, memory: Memory, blind: Sequence[int] = (), opening: str = "") -> None:
        self.memory, self.trace, self._opening = memory, memory.trace, opening
        self.registers = Registers(self.trace)
        self.effect, self._goals = self.registers.effect, Goals(self.registers)
        self._blind = np.array(blind, np.int64)
        self._is_injected: dict[int, bool] = {}  # by distinct instruction
        self.links = 0  # followed so far

    def of_cells(self, sources: Iterable[Cell], step: int, most: int = MOST_LINKS) -> list[Origin]:
        """The origin of each byte that this step reads."""
        goals = self._goals.of(sources, step)
        goals = [each and each._replace(value=self._goals.shown(each)) for each in goals]
        origins = [self.follow([goal], min(most, _APART)) for goal in goals]
        if most > _APART and any(each.is_cut for each in origins):
            # Long trails are of sums and hashes, whose bytes share them, so they are followed together.
            joint = self.follow(goals, most)
            return [replace(joint, value=each.value) if each.is_cut else each for each in origins]
        return origins

    def of_all(self, sources: Iterable[Cell], step: int, most: int = MOST_LINKS) -> Origin:
        """The origin of these bytes together."""
        return self.follow(self._goals.of(sources, step), most)

    def of_pointers(self, names: Iterable[str], step: int, most: int = MOST_LINKS) -> Origin:
        return self.of_all((cell for name in names for cell in cells(name, self.trace.word)), step, most)

    def of_memory(self, address: int, step: int, most: int = MOST_LINKS) -> Origin:
        """The origin of a byte, as it is after this step."""
        value = self.memory.byte(address, step)
        return self.follow([Goal(Cell(MEMORY, address), step + 1, self.trace.first.item(step + 1), value)], most)

    def byte(self, cell: Cell, step: int) -> int | None:
        """A byte of a register before this step, where the trace or a copy shows it."""
        shown = self._goals.shown(goal := Goal(cell, step))
        return self.follow([goal], _NUMBER_TRAIL).value if shown is None else shown

    def call_number(self, trap: int) -> int | None:
        """The low byte of a system call's number."""
        return self.byte(Cell("rax", 0), trap)

    def follow(self, firsts: Sequence[Goal | None], most: int) -> Origin:
        origin = self._followed(firsts, most, Origin())
        if origin.deciders:
            # A choice is no part of the trail, but input that sways it changes the value.
            choices = self._followed(origin.deciders, most, Origin(is_copy=False, is_single=False), with_deciders=True)
            origin.is_copy &= not choices.inputs
            origin.is_cut |= choices.is_cut
            origin.inputs |= choices.inputs
            origin.doubts |= choices.doubts
            origin.lookups |= choices.lookups
        origin.hops.sort(key=lambda each: -each.writer.step)
        return origin

    def _followed(
        self, firsts: Sequence[Goal | None], most: int, origin: Origin, with_deciders: bool = False
    ) -> Origin:
        waiting, seen, given = deque(firsts), set(firsts), set(firsts)
        origin.is_single &= len(firsts) == 1
        while waiting:
            if (goal := waiting.popleft()) is None:
                origin.doubts.add("the trace does not record a load on the way")
                continue
            if origin.is_copy and origin.value is None:
                origin.value = goal.value
            if (name := goal.cell.name) == CONSTANT:
                continue
            if len(seen) > most:
                origin.doubts.add(f"the trail is longer than the limit of {most:,} links")
                origin.is_cut = True
                break
            if name == MEMORY:
                sources = self._memory(goal, origin)
            elif name == "rsp" and goal not in given:
                sources = self._stack(goal, origin)
            else:
                sources = self._register(goal, origin)
            origin.is_single &= len(sources) <= 1
            if with_deciders:
                sources, origin.deciders = sources + origin.deciders, []
            for source in sources:
                if source not in seen:
                    seen.add(source)
                    waiting.append(source)
        self.links += len(seen)
        return origin

    def _memory(self, goal: Goal, origin: Origin) -> list[Goal | None]:
        address, trace = goal.cell.at, self.trace
        writer = self.memory.before(address, goal.step, goal.number, only_writes=True)
        written, since = (writer.byte(address), writer.step) if writer else (None, -1)
        is_checked = written is not None and goal.value is not None
        is_changed = is_checked and written != goal.value
        if origin.is_single:
            origin.chain.append(Link(address, goal.step, goal.number, None if is_changed else writer))
        if doubt := self._blindness(since, goal.step) if is_changed or not is_checked else "":
            origin.doubts.add(doubt)
            if is_checked or not writer:
                origin.unwritten |= set() if writer else {address}
                return []
        if goal.number < trace.accesses and trace.columns["step"].item(goal.number) == goal.step:
            origin.lookups.add(goal.step)
        if self._opening and since < 0 and not is_checked:
            origin.doubts.add(self._opening)
        if writer is None:
            origin.unwritten.add(address)
            return []
        if is_changed:
            origin.doubts.add(_UNSEEN)
            return []
        if origin.is_copy and origin.value is None:
            origin.value = written
        origin.hops.append(Hop(writer, address))
        value = goal.value if written is None else written
        if isinstance(writer, Transfer):
            return self._arrive(writer, address, value, origin)
        origin.lookups.add(since)
        if trace.has_gap(since, since + 1) and trace.flow(since) < Flow.CALL:
            origin.doubts.add(_UNTRACED)
        effect, at = self.effect(since), address - writer.address
        if len(numbers := trace.numbers(since)) > 1 and not effect.is_string:  # one wide store, traced in pieces
            at = address - min(each.address for each in map(trace.access, numbers) if each.is_write)
        return self._sources(effect.rules.get(Cell(STORE, at), effect.other_stores), since, value, origin, writer)

    def _blindness(self, since: int, step: int) -> str:
        """Why memory may have changed unseen between these steps, if it may."""
        if len(self._blind) and rank(self._blind, step) > rank(self._blind, since):
            return "a system call that the log lacks may have written it"
        return _UNTRACED if self.trace.has_gap(since, step) else ""

    def _arrive(self, writer: Transfer, address: int, value: int | None, origin: Origin) -> list[Goal | None]:
        call, at = writer.call, address - writer.address
        if call.moved_from and writer.is_buffer:
            step = max(0, writer.step)
            return [Goal(Cell(MEMORY, call.moved_from + at), step, self.trace.first.item(step), value)]
        if is_input(writer):
            if call.offset is None:
                origin.doubts.add("it was received after a gap in the log, so its offset is unknown")
            else:
                origin.inputs.add((call.channel, call.offset + at))
            origin.doubts |= {self._opening} & {BY_ORDER}
        return []

    def _stack(self, goal: Goal, origin: Origin) -> list[Goal | None]:
        """The stack pointer's past is the whole history of calls. Only `alloca` and its like bring input into it."""
        step = self.registers.last_allocation(goal.step)
        rule = None if step is None else self.effect(step).rules.get(goal.cell)
        origin.is_copy &= rule is None
        return self._sources(rule, step or 0, None, origin) if rule else []

    def _register(self, goal: Goal, origin: Origin) -> list[Goal | None]:
        found = self.registers.last_write(goal.cell, goal.step)
        since = found[0] if found else -1
        if self.trace.has_registers:
            is_changed = self._goals.shown(Goal(goal.cell, since + 1)) != self._goals.shown(goal._replace(value=None))
            is_exposed = goal.cell.name not in preserved(self.trace.bits) and self.trace.has_gap(since, goal.step)
            if is_exposed or (is_changed and goal.cell.name != "rsp"):
                origin.doubts.add(_UNTRACED)
                return []
            if not found:
                origin.doubts |= {self._opening} - {""}
        return self._sources(found[1], since, goal.value, origin) if found else []

    def _sources(
        self, rule: Rule, step: int, value: int | None, origin: Origin, store: Access | None = None
    ) -> list[Goal | None]:
        origin.deciders += self._injected(step)
        if rule.how == How.COPY:
            return [self._goals.one(rule.sources[0], step, value, store)]
        if rule.how == How.EITHER:
            return self._either(rule, step, value, origin)
        goals = self._goals.of(rule.sources, step)
        if rule.how == How.PICKED and (pick := self._goals.value(goals[0])) is not None:
            origin.deciders.append(goals[0])
            return [] if pick & 0x80 else [self._goals.one(rule.sources[1 + pick % (len(goals) - 1)], step, value)]
        if rule.how == How.OPAQUE:
            instruction = self.trace.instruction(step)
            lack = "the trace has no code for an instruction on the way"
            origin.doubts.add(f"`{instruction.text}` is not followed" if instruction.code else lack)
        origin.is_copy = False
        return goals

    def _injected(self, step: int) -> list[Goal | None]:
        """The bytes of an instruction that the run itself wrote. Its constants may be input."""
        code = self.trace.code.item(step)
        if code not in self._is_injected:
            writer = self.memory.latest(self.trace.address(step), self.trace.steps - 1, only_writes=True)
            is_mapped = isinstance(writer, Transfer) and writer.call.name in ALLOCATIONS
            self._is_injected[code] = writer is not None and not is_mapped
        if not self._is_injected[code]:
            return []
        instruction, number = self.trace.instruction(step), self.trace.first.item(step)
        return [
            Goal(Cell(MEMORY, at), step, number, value)
            for at, value in enumerate(instruction.code, instruction.address)
        ]

    def _either(self, rule: Rule, step: int, value: int | None, origin: Origin) -> list[Goal | None]:
        effect, goals = self.effect(step), self._goals.of(rule.sources, step)
        origin.deciders += self._goals.of(effect.deciders, step)
        if effect.condition and (flags := self.trace.register(FLAGS, step + 1)) is not None:
            fitting = [goals[holds(effect.condition, flags)]]
        else:
            fitting = [
                each for each in dict.fromkeys(goals) if value is None or self._goals.value(each) in (None, value)
            ]
        if len(fitting) != 1:
            origin.is_copy = False
            origin.doubts.add("a conditional move may have taken either of two values")
        return [each and each._replace(value=each.value if value is None else value) for each in fitting]
