"""How time and memory grow on four families of models: three with an attack, and one with a proof.

./run python benchmarks/growth.py [--out DIR]
"""

from __future__ import annotations

import argparse
import json
import tempfile
from itertools import pairwise
from pathlib import Path

from measure import ELENCH, Measured, measured
from plots import plot

B = "bitstring"
LIMIT = 60
PRELUDE = f"""free c: channel. free s, k: {B} [private]. query attacker(s).
fun senc({B}, {B}): {B}. reduc forall m: {B}, x: {B}; sdec(senc(m, x), x) = m.
fun pk({B}): {B}. fun aenc({B}, {B}): {B}. reduc forall m: {B}, x: {B}; adec(aenc(m, pk(x)), x) = m.
"""


def chain(sums: int) -> str:
    """The secret is the sum of every output."""
    pads = [f"p{number}" for number in range(sums - 1)]
    outputs = [f"out(c, xor({one}, {other}))" for one, other in pairwise(["s", *pads])]
    return f"{PRELUDE} free {', '.join(pads)}: {B} [private]. process {'; '.join(outputs)}; out(c, {pads[-1]})"


def layers(sessions: int) -> str:
    """Each session of the oracle takes off one layer."""
    boxed = "senc(" * sessions + "s" + ", k)" * sessions
    return f"{PRELUDE} process out(c, {boxed}) | !in(c, x: {B}); out(c, sdec(x, k))"


def ffgg(width: int) -> str:
    """Millen's protocol (A necessarily parallel attack, 1999), whose attack takes `width` sessions at once."""
    nonces, fields = ([f"{stem}{number}" for number in range(width)] for stem in "nx")
    typed = [f"{each}: {B}" for each in fields]
    sender = f"in(c, ({', '.join(typed)})); out(c, aenc(({', '.join(fields)}, s), pk(k)))"
    rotated = ", ".join([*fields[1:], "y", "n0"])
    responder = (
        f"{' '.join(f'new {each}: {B};' for each in nonces)} out(c, ({', '.join(nonces)})); in(c, m: {B});"
        f"let (=n0, {', '.join(typed[1:])}, y: {B}) = adec(m, k) in out(c, (n0, x1, aenc(({rotated}), pk(k))))"
    )
    return f"{PRELUDE} process out(c, pk(k)); (!({sender}) | !({responder}))"


def conversation(messages: int) -> str:
    """One role sends a nonce under the key, waits for its hash, and so on. The secret goes under the last nonce."""
    rounds = (
        f"new n{at}: {B}; out(c, senc(n{at}, k)); in(c, x{at}: {B}); if x{at} = pk(n{at}) then"
        for at in range(messages // 2)
    )
    helper = f"!in(c, x: {B}); out(c, pk(sdec(x, k)))"
    return f"{PRELUDE} process (!{' '.join(rounds)} out(c, senc(s, n{messages // 2 - 1}))) | {helper}"


FAMILIES = {
    "Sums in an xor chain": (chain, "attack", (40, 100, 200, 400)),
    "Sessions that the attack needs": (layers, "attack", (1, 2, 3, 4, 5, 6)),
    "Width of ffgg": (ffgg, "attack", (10, 25, 50, 100)),
    "Messages of one role, to a proof": (conversation, "proved", (20, 40, 80, 200)),
}


def timed(text: str, backend: str, verdict: str) -> Measured | None:
    with tempfile.NamedTemporaryFile("w", suffix=".pv") as model:
        model.write(text)
        model.flush()
        ran = measured(
            [*ELENCH, "verify", model.name, "--json", "--backend", backend, "--timeout", str(LIMIT)], 2 * LIMIT
        )
    return ran if [each["verdict"] for each in json.loads(ran.output)["results"]] == [verdict] else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    folder = parser.parse_args().out
    panels = []
    for label, (family, verdict, sizes) in FAMILIES.items():
        curves: dict[str, list[tuple[int, float]]] = {"asp": [], "horn": []} if verdict == "attack" else {"horn": []}
        for backend, points in curves.items():
            for size in sizes:
                ran = timed(family(size), backend, verdict)
                cost = f"{ran.seconds:.2f} s, {ran.megabytes:.0f} MB" if ran else "no answer in time"
                print(f"{label} {size}, {backend}: {cost}", flush=True)
                if ran is None:
                    break
                points.append((size, ran.seconds))
        panels.append((label, curves))
    folder.mkdir(parents=True, exist_ok=True)
    plot(folder / "growth.svg", panels)


if __name__ == "__main__":
    main()
