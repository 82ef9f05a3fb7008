"""Random processes with arithmetic on exponents, each written around a run that reaches its event.

Every term is drawn as a pair: how the process writes it, and its value in the run. The attacker's inputs are drawn
from what it has heard, and each test compares a term with its value. So the search may give up, but never finish.
"""

import random

from tests.engine.provers.asp.exponents import PRELUDE
from tests.running import group_problem

ELEMENT, EXPONENT = "G", "exponent"
FORMS = {
    ELEMENT: [
        ("exp({}, {})", ELEMENT, EXPONENT),
        ("exp({}, {})", ELEMENT, EXPONENT),
        ("exp({}, {})", ELEMENT, EXPONENT),
        ("mul({}, {})", ELEMENT, ELEMENT),
        ("div({}, {})", ELEMENT, ELEMENT),
    ],
    EXPONENT: [
        ("add({}, {})", EXPONENT, EXPONENT),
        ("times({}, {})", EXPONENT, EXPONENT),
        ("minus({}, {})", EXPONENT, EXPONENT),
        ("inv({})", EXPONENT),
        ("number({})", ELEMENT),
    ],
}


PRIME = 2**61 - 1
NUMERIC = {
    **{name: random.Random(name).randrange(PRIME) for name in "xyzeH"},
    **dict.fromkeys(["g", "one"], 1),
    **dict.fromkeys(["identity", "nought"], 0),
    **dict.fromkeys(["exp", "times"], lambda a, b: a * b % PRIME),
    **dict.fromkeys(["mul", "add"], lambda a, b: (a + b) % PRIME),
    **dict.fromkeys(["div", "minus"], lambda a, b: (a - b) % PRIME),
    "inv": lambda a: pow(a, PRIME - 2, PRIME),
    "number": lambda a: random.Random(a).randrange(PRIME),
}


def numeric(value):
    """A ground term at a random point, where an element is its logarithm."""
    return eval(value, dict(NUMERIC))


def drawn(rng, sort, leaves, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(leaves[sort][-4:] if rng.random() < 0.5 else leaves[sort])
    form, *sorts = rng.choice(FORMS[sort])
    texts, values = zip(*(drawn(rng, each, leaves, depth - 1) for each in sorts), strict=True)
    return form.format(*texts), form.format(*values)


def planted(seed, steps=7):
    """A model whose one query has an attack."""
    rng = random.Random(seed)

    def same(*names):
        return [(name, name) for name in names]

    known = {ELEMENT: same("identity", "g"), EXPONENT: same("nought", "one", "e")}
    threads = [{ELEMENT: same("H", "g"), EXPONENT: same("x", "y", "z")} for _ in range(rng.randint(1, 2))]
    lines = [[] for _ in threads]
    for step in range(steps):
        at, sort = rng.randrange(len(threads)), rng.choice([ELEMENT, ELEMENT, EXPONENT])
        scope, kind = (
            threads[at],
            rng.choice(["out", "out", "out", "in", "in", "test", "box", "differ", "tell", "sign"]),
        )
        text, value = drawn(rng, sort, scope, 2)
        if kind == "in":
            lines[at].append(f"in(c, v{step}: {sort});")
            scope[sort].append((f"v{step}", drawn(rng, sort, known, 2)[1]))
        elif kind == "test":
            lines[at].append(f"if {text} = {value} then")
        elif kind == "differ":
            other, its = drawn(rng, sort, scope, 1)
            lines[at].append(f"if {text} {'=' if numeric(value) == numeric(its) else '<>'} {other} then")
        elif kind in ("tell", "sign"):
            to = rng.randrange(len(threads))
            lines[at].append(f"out(c, senc(({text}, true), k));" + f" out(c, {text});" * (kind == "sign"))
            lines[to].append(f"in(c, m{step}: bitstring); let (v{step}: {sort}, =true) = sdec(m{step}, k) in")
            threads[to][sort].append((f"v{step}", value))
            known[sort] += [(value, value)] * (kind == "sign")
        else:
            key = drawn(rng, ELEMENT, known, 1)[1]
            lines[at].append(f"out(c, {text});" if kind == "out" else f"out(c, senc(({text}, true), kdf({key})));")
            known[sort].append((value, value))
    for sort in rng.choices([ELEMENT, EXPONENT], k=2):
        value = drawn(rng, sort, known, 2)[1]
        lines[0].append(f"in(c, ={value});")
    text, value = drawn(rng, ELEMENT, threads[0], 2)
    lines[0].append(f"if {text} = {value} then event done;")
    process = "\n| ".join(f"({' '.join(each)} 0)" for each in lines)
    names = "free x, y, z: exponent [private]. free H: G [private]. free e: exponent. free k: bitstring [private]."
    return f"{names} query event(done).\nprocess {process}"


def planted_problem(seed, steps=7):
    return group_problem(PRELUDE + planted(seed, steps))
