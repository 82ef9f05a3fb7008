"""Time the interface on a real pseudo-terminal, beside an empty Textual app in the same run.

    ./run python benchmarks/interface.py [PROOF... | --simulate]

First paint is from the start of the process to the last line of the first frame. A key is timed from its byte to the
last byte of the frame that answers it. Each PROOF is a prover's log. A generated one of 5,000 nodes is added.
The Simulate view comes last, and with `--simulate` alone.
"""

from __future__ import annotations

import fcntl
import os
import pty
import random
import select
import signal
import statistics
import struct
import sys
import tempfile
import termios
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ELENCH = [sys.executable, "-m", "elench.tui"]
EMPTY = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    presses = 0
    def compose(self):
        yield Static("quit")
    def on_key(self):
        self.presses += 1
        self.query_one(Static).update(str(self.presses))

Empty().run()
"""
NODES, STARTS = 5000, 9
QUIET = 0.06  # seconds without output, after which a frame is over
PATIENCE = 300.0
UP, DOWN, RIGHT, LEFT, PAGE_DOWN = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[6~"
TOUR = ["G", *[UP] * 12, RIGHT, RIGHT, *[DOWN] * 6, *"++--aa  ppcjjjcdjdo", *[DOWN] * 12, PAGE_DOWN, *"Ggo13tt"] * 2

# CH07's attack by hand, after a wrong try. `report` leaves out the keys that change nothing.
ATTACK = [*" jj m\r", LEFT, *"\r(xo\t#2, #1.1, #1.2), #1.3)\r\r", *[LEFT] * 6, *[RIGHT] * 6, *"wwvvsstt"]
WALK = [*[LEFT] * 12, *[RIGHT] * 12] * 2


class Terminal:
    def __init__(self, command: list[str], size: tuple[int, int]) -> None:
        self.started = time.perf_counter()
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
            os.execve(command[0], command, os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})

    def until(self, words: bytes) -> float:
        seen = b""
        while words not in seen:
            if not select.select([self.descriptor], [], [], PATIENCE)[0]:
                raise TimeoutError(words)
            seen += os.read(self.descriptor, 1 << 16)
        return time.perf_counter() - self.started

    def press(self, key: str, quiet: float = QUIET) -> tuple[float, int]:
        """Seconds and bytes, both 0 if the key changed nothing."""
        start = last = time.perf_counter()
        os.write(self.descriptor, key.encode())
        count = 0
        while select.select([self.descriptor], [], [], quiet if count else max(quiet, 0.4))[0]:
            count += len(os.read(self.descriptor, 1 << 16))
            last = time.perf_counter()
        return last - start, count

    def computed(self) -> float:
        """Seconds of CPU so far, which a busy machine disturbs less than wall time."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.descriptor)


def generated(nodes: int) -> str:
    """Each message is made from the one before it and an earlier one, in an axiom and two resolutions."""
    choose, last = random.Random(0), nodes // 3
    lines = ["% SZS status Unsatisfiable", "% SZS output start Proof", "cnf(k0, axiom, attacker(m0))."]
    for n in range(1, last + 1):
        other = choose.randrange(n)
        rest = f"~attacker(m{other}) | attacker(m{n})" if other < n - 1 else f"attacker(m{n})"
        lines.append(f"cnf(a{n}, axiom, ~attacker(m{n - 1}) | {rest}).")
        if other < n - 1:
            lines.append(f"cnf(h{n}, plain, {rest}, inference(resolution, [], [a{n}, k{n - 1}])).")
        premises = f"h{n}, k{other}" if other < n - 1 else f"a{n}, k{other}"
        lines.append(f"cnf(k{n}, plain, attacker(m{n}), inference(resolution, [], [{premises}])).")
    lines.append(f"cnf(goal, negated_conjecture, ~attacker(m{last})).")
    lines.append(f"cnf(end, plain, $false, inference(resolution, [], [goal, k{last}])).")
    return "\n".join([*lines, "% SZS output end Proof", ""])


def first_paint() -> None:
    commands = {"empty": [sys.executable, "-c", EMPTY], "elench": [*ELENCH, str(ROOT / "examples/rfid/ch07.pv")]}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(STARTS):
        for name, command in commands.items():
            terminal = Terminal(command, (80, 24))
            times[name].append(terminal.until(b"quit"))
            terminal.close()
    empty, ours = (statistics.median(each) for each in times.values())
    print(f"first paint: {ours * 1000:.0f} ms, empty app {empty * 1000:.0f} ms, ratio {ours / empty:.2f}")


def report(name: str, terminal: Terminal, keys: list[str]) -> None:
    before = terminal.computed()
    presses = [each for each in map(terminal.press, keys) if each[1]]
    computed = (terminal.computed() - before) * 1000 / len(presses)
    times = sorted(seconds * 1000 for seconds, _ in presses)
    sent, idle = statistics.median(count for _, count in presses), terminal.press("", 2.0)[1]
    print(
        f"{name:<50} median {statistics.median(times):4.1f} ms, 95% {times[len(times) * 95 // 100]:4.1f} ms, "
        f"worst {times[-1]:5.1f} ms; {computed:4.1f} ms of CPU and {sent:.0f} bytes a key, {idle} when idle"
    )
    terminal.close()


def keys(proofs: list[Path]) -> None:
    for size in (80, 24), (160, 50):
        label = f"{size[0]}x{size[1]}"
        terminal = Terminal([sys.executable, "-c", EMPTY], size)
        terminal.until(b"quit")
        terminal.press("", 0.5)
        report(f"{label} empty app", terminal, ["x"] * 60)
        for proof in proofs:
            terminal = Terminal([*ELENCH, str(proof)], size)
            loaded = terminal.until(b"unknown")
            for key in "", "3", "t":  # the raw graph
                terminal.press(key, 0.7)
            report(f"{label} {proof.stem[:26]}, read in {loaded:.1f} s", terminal, TOUR)


def simulator(model: str, size: tuple[int, int], *options: str) -> Terminal:
    """The Simulate view of an example, once its own verification has ended."""
    terminal = Terminal([*ELENCH, str(ROOT / "examples" / model), *options], size)
    terminal.until(b"rerun")
    asked = time.perf_counter() - terminal.started
    os.write(terminal.descriptor, b"6")
    print(f"{size[0]}x{size[1]} {model}: the simulator is ready in {terminal.until(b'violated') - asked:.2f} s")
    terminal.press("", 0.5)
    return terminal


def playing() -> None:
    """A move is timed up to its last frame, which may be the one that has the judge's verdict."""
    for size in (80, 24), (160, 50):
        label = f"{size[0]}x{size[1]}"
        terminal = Terminal([*ELENCH, str(ROOT / "examples/key-exchange/nsl-xor.pv")], size)
        terminal.until(b"rerun")
        for key in "\r", "G":
            terminal.press(key, 0.7)
        report(f"{label} the Attack view, for comparison", terminal, WALK)
        report(f"{label} CH07's attack by hand", simulator("rfid/ch07.pv", size), ATTACK)
        for is_searching in False, True:
            terminal = simulator("key-exchange/nsl-xor-repaired.pv", size, "--timeout", "300")
            for key in "o", "\r", *"a" * is_searching:
                terminal.press(key, 1.5)
            report(f"{label} undo and redo{', while asp searches' * is_searching}", terminal, WALK)


def main() -> None:
    if sys.argv[1:] == ["--simulate"]:
        playing()
        return
    first_paint()
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, f"generated-{NODES}.tstp")
        large.write_text(generated(NODES))
        keys([*map(Path, sys.argv[1:]), large])
    playing()


if __name__ == "__main__":
    main()
