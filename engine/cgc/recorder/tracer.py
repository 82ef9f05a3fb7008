"""Step a tracee through its instructions, until it ends or does what one trace cannot hold."""

from __future__ import annotations

import signal
from collections.abc import Callable

from elench.engine.cgc.calls import INPUTS, OUTPUTS
from elench.engine.cgc.linux import ARGUMENTS, I386, SYSCALL, X86_64, convention_of
from elench.engine.cgc.manifests import Ending
from elench.engine.cgc.recorder.lines import TraceWriter
from elench.engine.cgc.recorder.modules import Modules
from elench.engine.cgc.recorder.plans import Plan, plan_of
from elench.engine.cgc.recorder.system import Request, SystemLog
from elench.engine.cgc.recorder.tracee import AT_CALL, PLACES, STEP, TO_CALL, Tracee, Values
from elench.engine.cgc.x86.decoding import LONGEST

MOST_CALLS = 200_000
_PROGRESS = 1 << 15  # steps between two reports
_RIP, _RAX = PLACES["rip"], PLACES["rax"]
_FAULTS = signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE
_HARMLESS = signal.SIGCHLD, signal.SIGURG, signal.SIGWINCH, signal.SIGCONT
_PAUSES = signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU
_STEPPED = 1, 2  # the codes of the SIGTRAP that ends a step
_NO_ADDRESS = 0x80  # the code of a fault for which the processor gives none
_RESTARTS = range(-516, -511)  # what an interrupted call holds, until the kernel starts it again
_SHARES_MEMORY, _WAITS = 0x100, 0x4000  # flags of `clone`
_BREAKPOINT = b"\xcc"


class Ended(Exception):
    """The recording is over. With `is_refusal`, the program did what is not followed."""

    def __init__(self, ending: Ending, is_refusal: bool = False) -> None:
        self.ending, self.is_refusal = ending, is_refusal


def stopped(reason: str, is_refusal: bool = False) -> Ended:
    return Ended(Ending("stopped", f"the recording stopped {reason}"), is_refusal)


def exited(status: int) -> Ended:
    return Ended(Ending("exit", f"the program exited with status {status}", status=status))


def killed_by(number: int, eip: int | None, detail: str = "") -> Ended:
    name = signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
    return Ended(Ending("signal", f"the program was ended by {name}{detail}", signal=name, eip=eip))


class Tracer:
    """Each way of running ends by raising `Ended` or `Gone`.

    `reason` says why to stop, if there is one. `progress` is given the count of steps, and None before the program
    uses a standard stream.
    """

    def __init__(
        self, tracee: Tracee, modules: Modules, reason: Callable[[], str], progress: Callable[[int | None], None]
    ) -> None:
        self.tracee, self.modules, self._reason, self._progress = tracee, modules, reason, progress
        self.writer, self.log = TraceWriter(tracee.bits), SystemLog(tracee)
        self.plans: dict[int, Plan] = {}
        self.values = tracee.registers()
        self._handles_traps = False
        self.log.note_start()

    def skip_to(self, address: int) -> None:
        """Run at full speed up to an address. System calls are still logged."""
        tracee, delivered, request = self.tracee, 0, None
        if self.values[_RIP] == address:
            return
        machine, original = X86_64 if tracee.bits == 64 else I386, tracee.read(address, 1)
        tracee.write(address, _BREAKPOINT)
        while True:
            stop, delivered = tracee.resume(TO_CALL, delivered), 0
            values = self.values = tracee.registers()
            if stop == signal.SIGTRAP and values[_RIP] == address + 1:
                break
            if stop != AT_CALL:
                delivered = stop * self._is_caught(stop)
            elif request:
                self._note(request, -1, values[_RIP], self._result(request, values))
                request = None
            else:
                arguments = [values[PLACES[name]] for name in ARGUMENTS[machine]]
                request = self._admitted(self.log.request(values[PLACES["orig_rax"]], machine, arguments))
        tracee.write(address, original)
        tracee.go_to(address)
        self.values = tracee.registers()

    def trace(self, most: int) -> None:
        tracee, writer, plans, read = self.tracee, self.writer, self.plans, self.tracee.read
        while writer.steps < most:
            values = self.values
            address = values[_RIP]
            plan = plans.get(address)
            if plan is None or not plan.code or read(address, len(plan.code)) != plan.code:
                plan = plans[address] = plan_of(read(address, LONGEST), address, tracee.bits)
                self.modules.note(address)
            if plan.is_trap:
                self._trap(plan, values)
                continue
            is_idle = plan.counter is not None and not plan.counter(values)
            loads = [] if is_idle else [(at := where(values), read(at, size)) for where, size in plan.loads]
            stop = tracee.resume(STEP)
            self.values = tracee.registers()
            is_doubtful = plan.may_signal or self.values == values
            if stop != signal.SIGTRAP or (is_doubtful and tracee.cause()[0] not in _STEPPED):
                self._interrupted(stop, plan, values, loads)
                continue
            accesses = _fields("mr", loads) if loads else ""
            if plan.stores and not is_idle:
                accesses += _fields("mw", [(at := where(values), read(at, size)) for where, size in plan.stores])
            writer.step(values, plan.fields, accesses)
            if plan.is_blind:
                writer.gap()
            if not writer.steps % _PROGRESS:
                self._progress(writer.steps)
        raise stopped(f"at its limit, instruction {most:,}")

    def _interrupted(self, stop: int, plan: Plan, values: Values, loads: list[tuple[int, bytes]]) -> None:
        """A signal came in place of the step's end. A fault ends the recording, even if the program would catch it."""
        code, address = self.tracee.cause()
        if stop in _FAULTS and code > 0:
            is_known = stop in (signal.SIGSEGV, signal.SIGBUS) and code != _NO_ADDRESS
            if plan.code and not (is_known and address == values[_RIP]):  # else it was never fetched
                good = [(at, data) for at, data in loads if not (is_known and 0 <= address - at < len(data))]
                self.writer.step(values, plan.fields, _fields("mr", good))
            raise killed_by(stop, values[_RIP], f", for the address {address:#x}" * is_known)
        if self.values[_RIP] != values[_RIP]:
            self.writer.step(values, plan.fields, "")
        self._deliver(stop)

    def _deliver(self, number: int) -> None:
        """Let a handler have the signal. The kernel sets up its frame unseen."""
        if self._is_caught(number):
            stop = self.tracee.resume(STEP, number)
            self.values = self.tracee.registers()
            self.writer.gap()
            if stop != signal.SIGTRAP:
                self._deliver(stop)

    def _is_caught(self, number: int) -> bool:
        """Whether the program has a handler for a signal. Raises `Ended` if the signal is its end, or ours."""
        if reason := self._reason():
            raise stopped(reason)
        if number == signal.SIGTRAP and self._handles_traps:  # a step may take the handler away
            raise stopped("at a SIGTRAP that the program handles, which is not followed", is_refusal=True)
        is_fault = number in _FAULTS and self.tracee.cause()[0] > 0
        if self.tracee.has_signal("SigCgt", number) and not is_fault:
            return True
        if is_fault or not (number in _HARMLESS + _PAUSES or self.tracee.has_signal("SigIgn", number)):
            raise killed_by(number, self.values[_RIP])
        return False

    def _trap(self, plan: Plan, values: Values) -> None:
        tracee, step = self.tracee, self.writer.steps
        machine, registers = convention_of(plan.code, tracee.bits)
        arguments = [values[PLACES[name]] for name in registers]
        if len(arguments) < 6:
            arguments.append(tracee.number(values[PLACES["rsp" if plan.code == SYSCALL else "rbp"]] & 0xFFFFFFFF, 4))
        request = self.log.request(values[_RAX] & 0xFFFFFFFF, machine, arguments)
        try:
            self._admitted(request)
        except Ended:
            self.writer.step(values, plan.fields, "")
            self.log.note(request, step, values[_RIP], None)
            raise
        has_begun, caught = False, 0
        try:
            while True:
                stop = tracee.resume(STEP)
                self.values = tracee.registers()
                if stop == signal.SIGTRAP and tracee.cause()[0] in _STEPPED:
                    has_begun = True
                    if self._result(request, self.values) not in _RESTARTS or "sigreturn" in request.name:
                        break
                elif caught := stop * self._is_caught(stop):
                    break
        finally:
            if has_begun:
                self.writer.step(values, plan.fields, "")
                result = self._result(request, self.values)
                self._note(request, step, values[_RIP], None if result in _RESTARTS else result)
        if caught:
            self._deliver(caught)
        elif "sigreturn" in request.name:
            self.writer.gap()

    def _result(self, request: Request, values: Values) -> int:
        """What a call returned. An error is a small negative number."""
        top = 1 << 8 * request.word
        value = values[_RAX] % top
        return value - top if value > top - 4096 else value

    def _note(self, request: Request, step: int, eip: int, returned: int | None) -> None:
        if "sig" in request.name and request.arguments[0] == signal.SIGTRAP:
            self._handles_traps = self.tracee.has_signal("SigCgt", signal.SIGTRAP)
        if step < 0 and request.name not in INPUTS + OUTPUTS + ("brk", "mmap", "mmap2"):
            return
        if not self.modules.is_loader(eip):
            self.log.note(request, step, eip, returned)
        elif step >= 0:
            self.log.note_loading(request, step, eip, returned)
        if len(self.log.calls) >= MOST_CALLS:
            raise stopped(f"at the limit of {MOST_CALLS:,} system calls")

    def _admitted(self, request: Request) -> Request:
        """The call, unless it ends the recording."""
        name, first = request.name, request.arguments[0]
        if name in ("exit", "exit_group"):
            raise exited(first & 0xFF)
        if name in ("clone", "clone3", "fork", "vfork"):
            flags = self.tracee.number(first, 8) if name == "clone3" else first * (name == "clone")
            what = "thread" if flags & (_SHARES_MEMORY | _WAITS) == _SHARES_MEMORY else "child process"
            raise stopped(f"where the program starts a {what}, which is not followed", is_refusal=True)
        if name in ("execve", "execveat"):
            raise stopped("where the program runs another, which is not followed", is_refusal=True)
        if name.startswith("io_uring") or name in ("io_setup", "io_submit"):
            raise stopped("where the program turns to asynchronous input, which is not followed", is_refusal=True)
        if name in INPUTS + OUTPUTS and first <= 2:
            self._progress(None)
        return request


def _fields(name: str, accesses: list[tuple[int, bytes]]) -> str:
    return "".join([f",{name}={address:#x}:{data.hex()}" for address, data in accesses if data])
