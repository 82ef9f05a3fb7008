"""Hold what the slicer says of each result against the truth: the input bytes whose flipping changes it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from elench.engine.cgc.calls import Call
from elench.engine.cgc.indexing import open_trace
from elench.engine.cgc.memory import Memory
from elench.engine.cgc.origins import Origin, Slicer
from elench.engine.cgc.x86.cells import ADJUST, CARRY, FLAGS, OVERFLOW, PARITY, SIGN, ZERO, Cell
from tests.engine.cgc.artifacts import listing
from tests.engine.cgc.flipping.programs import AREA, CODE, FLAGS_IN, FLAGS_OUT, SIZE

_FLAGS = CARRY, PARITY, ADJUST, ZERO, SIGN, OVERFLOW


class Answer(NamedTuple):
    """What the slicer says of one result, from one format. `selectors` are the inputs behind its addresses."""

    format: str
    place: Cell
    value: int
    truth: set[int]
    origin: Origin
    inputs: set[int]
    selectors: set[int]

    def __repr__(self):
        origin, place = self.origin, f"{self.place.name}[{self.place.at}]"
        said = f"{sorted(self.inputs)}, copy {origin.is_copy}, value {origin.value}, doubts {sorted(origin.doubts)}"
        return f"{self.format}: {place} = {self.value} is from {sorted(self.truth)}; said {said}"

    @property
    def is_missed(self):
        return not self.origin.doubts and not self.truth <= self.inputs | self.selectors

    @property
    def is_exact(self):
        return not self.origin.doubts and self.inputs <= self.truth <= self.inputs | self.selectors

    def is_miscopied(self, data):
        """Whether it is called a copy of something that has another value."""
        claimed = [data[each] for each in self.inputs] + [self.origin.value] * (self.origin.value is not None)
        return self.origin.is_copy and not self.origin.doubts and any(each != self.value for each in claimed)


def faults(found, data):
    return [each for each in found if each.is_missed or each.is_miscopied(data)]


def answers(machine, program, data, folder):
    """An answer for each byte that the program stores, each register's byte and each flag.

    None if the machine cannot run it. A register's bytes are asked for by turns as they stand and once stored,
    when the trace shows their values.
    """
    if next(machine.results(program, [data])) is None or not (traced := machine.traced(program, data)):
        return None
    accesses = [each for row in traced.rows for each in row[2:]]
    touched = sorted({at - AREA for _, address, size, _ in accesses for at in range(address, address + size)})
    stored = {at - AREA for kind, start, size, _ in accesses if kind == "Write" for at in range(start, start + size)}
    values, truths = _flipped(machine, program, data, [each for each in touched if each < SIZE])
    (folder / "recorder.gz").write_bytes(traced.recording)
    (folder / "monitor").write_text(listing(*traced.rows))
    held = {at: cell for at, cell in program.held.items() if (at + sum(data)) % 2}
    held |= {SIZE + at: Cell(FLAGS, bit) for at, bit in enumerate(_FLAGS)}
    stored = sorted(at for at in stored - held.keys() if at < SIZE and not FLAGS_IN <= at < FLAGS_OUT + 8)
    found = []
    for name in "monitor", "recorder.gz":
        trace = open_trace(str(folder / name))
        assert trace.bits == program.bits and not trace.facts.unknown
        slicer = slicer_of(trace, data, traced.read)
        last = max(step for step in range(trace.steps) if trace.instruction(step).code == program.closing[-1])
        closing, selectors = last + 1 - len(program.closing), _selectors(slicer)
        asked = [(at, program.held.get(at, Cell("area", at)), slicer.of_memory(AREA + at, last)) for at in stored]
        asked += zip(held, held.values(), slicer.of_cells(held.values(), closing), strict=True)
        for at, place, origin in asked:
            chosen = {each for step in origin.lookups for each in selectors(step)}
            found.append(Answer(name, place, values[at], truths[at], origin, _offsets(origin), chosen))
    return found


def slicer_of(trace, data, read=0):
    return Slicer(Memory(trace, [Call("read", 0, CODE, AREA, len(data), data, descriptor=0, offset=0, step=read)]))


def _offsets(origin):
    return {offset for _, offset in origin.inputs}


def _selectors(slicer):
    return cache(lambda step: _offsets(slicer.of_pointers(slicer.effect(step).pointers, step)))


def _flipped(machine, program, data, offsets):
    """Each result's value, and the offsets that it changes with. The flags follow the area's bytes."""
    flips = [(at, mask) for at in offsets for mask in sorted({0xFF, 0x01, data[at] or 0x80})]
    inputs = [data] + [data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :] for at, mask in flips]
    results = list(machine.results(program, inputs))
    table = np.frombuffer(b"".join(each or results[0] for each in results), np.uint8).reshape(len(inputs), SIZE)
    table = np.column_stack([table, *(table[:, FLAGS_OUT + bit // 8] >> bit % 8 & 1 for bit in _FLAGS)])
    truths = [set() for _ in table[0]]
    for row, column in np.argwhere(table[1:] != table[0]).tolist():
        truths[column].add(flips[row][0])
    return table[0].tolist(), truths
