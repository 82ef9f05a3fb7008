"""What all the panes of a timeline share: the step, the address, and the stretch that is in sight."""

from __future__ import annotations

from elench.engine.cgc.arrays import Array
from elench.engine.cgc.recording import Recording
from elench.engine.cgc.stepping import Stepper

_FEWEST_STEPS = 8  # in sight


class Cursor:
    """A place in a trace: the state after `step` has run. Until it `is_pinned`, `address` follows the accesses."""

    def __init__(self, run: Recording) -> None:
        self.run, self.trace, self.stepper = run, run.trace, Stepper(run)
        self.step = self.start = self.address = 0
        self.span = self.trace.steps
        self.is_pinned = False
        self.marked: frozenset[int] = frozenset()  # addresses that the hex view picks out
        self.bookmarks: set[int] = set()
        self.history: list[int] = []
        highest = max(int(self.trace.sites.max()), int(self.trace.columns["pages"].max(initial=0)) << 12)
        self.digits = 8 if self.trace.bits == 32 else 12 if highest < 1 << 48 else 16  # of an address
        self.go(0)

    def go(self, step: int) -> None:
        self.step = step = max(0, min(step, self.trace.steps - 1))
        if not self.start <= step < self.start + self.span:
            self._show(step - self.span // 2)
        if not self.is_pinned:
            self.marked = frozenset()
            call, numbers = self.stepper.calls.get(step), self.trace.numbers(step)
            if call and call.size:
                self.address = call.address
            elif numbers:
                accesses = self.trace.accesses_of(step, 2)
                self.address = next((each for each in accesses if each.is_write), accesses[0]).address
            elif self.trace.accesses:
                self.address = self.trace.access(max(0, numbers.start - 1)).address

    def jump(self, step: int) -> None:
        """Go to a step, in a way that can be undone."""
        self.history.append(self.step)
        self.go(step)

    def seek(self, wanted: Array, direction: int) -> bool:
        """Go to the nearest step whose distinct instruction is `wanted`, round the end if need be."""
        for start in self.step, -1 if direction > 0 else self.trace.steps:
            if wanted.any() and (step := self.trace.find(wanted, start, direction)) is not None:
                self.jump(step)
                return True
        return False

    def pin(self, address: int, marked: tuple[int, ...] | None = None) -> None:
        self.address, self.is_pinned = max(0, min(address, self.trace.top)), True
        self.marked = self.marked if marked is None else frozenset(marked)

    def zoom(self, factor: float) -> None:
        """Scale the stretch that is in sight. The cursor keeps its column."""
        share = (self.step - self.start) / self.span
        self.span = min(self.trace.steps, max(_FEWEST_STEPS, round(self.span * factor)))
        self._show(self.step - int((share if 0 <= share < 1 else 0.5) * self.span))

    def pan(self, share: float) -> None:
        self._show(self.start + round(self.span * share))

    def _show(self, start: int) -> None:
        self.start = max(0, min(start, self.trace.steps - self.span))
