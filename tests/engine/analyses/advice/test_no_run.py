"""A derivation that is no run is told by its true cause."""

import gc

import pytest

from elench.engine.evidence.graph import formats
from elench.engine.evidence.graph.derivations import derivation_graph
from elench.engine.provers.horn.search import search
from elench.engine.provers.interface import GaveUp, Job
from tests.engine.analyses.advice.models import HANDED_OVER, READ_TWICE, SECRET
from tests.running import problem_of

TWO_KEYS = "process new k: key; new l: key; out(c, senc(senc(s, k), l));\n"
CASES = {
    "one reader": (READ_TWICE, "read-twice", 4, "n is sent on the private channel d once (line 2), but is read twice"),
    "two sessions": (HANDED_OVER, "read-twice", 3, "by 2 sessions on line 3"),
    "an oracle": (
        SECRET + "process new k: key; out(c, senc(senc(s, k), k));\nin(c, x: bitstring);\nout(c, sdec(x, k))",
        "two-messages",
        3,
        "both senc(senc(s, k), k) and senc(s, k)",
    ),
    "both branches": (
        SECRET + TWO_KEYS + "in(c, x: bitstring);\nif x = a then out(c, k)\nelse out(c, l)",
        "branch",
        4,
        "both branches of the if on line 4",
    ),
    "a row": (
        SECRET + "process insert t(a);\nget t(=a) in 0 else out(c, s)",
        "get",
        3,
        "line 2 has by then inserted t(a)",
    ),
    "a late key": (
        SECRET + "free k: bitstring [private]. process\nin(c, x: bitstring);\nout(c, k);\nif x = k then out(c, s)",
        "order",
        3,
        "needs k, and so the output on line 4, which comes after it",
    ),
    "a deadlock": (
        SECRET + "process (out(d, a);\nout(e, b))\n| (in(e, =b);\nin(d, =a); out(c, s))",
        "order",
        None,
        "no run has these steps in the order",
    ),
    "a later phase": (
        SECRET + "process (out(d, a); out(c, s))\n| (phase 1; in(d, x: bitstring))",
        "phase",
        2,
        "in phase 0 and blocks, since the input on line 3 is of phase 1",
    ),
    "no receiver": (
        SECRET + "process (out(d, a); phase 1; out(e, b))\n| (phase 1; in(e, =b); out(c, s))",
        "unheard",
        2,
        "no process is there to receive it",
    ),
    "a passive attacker": (
        "set attacker = passive. " + SECRET + "process out(c, a)\n| (in(c, =a);\nin(c, =a); out(c, s))",
        "read-twice",
        4,
        "a is sent on c once",
    ),
}


def first_derivation(text):
    try:
        return next(
            each for each in search(Job(problem_of(text), (0,))) if isinstance(each, GaveUp) and each.derivation
        )
    finally:
        gc.enable()


@pytest.mark.parametrize("name", CASES)
def test_the_impossible_step_and_its_cause_are_named(name):
    text, flaw, line, phrase = CASES[name]
    found = first_derivation(text)
    (impossible,) = (each for each in found.derivation["steps"] if each["status"] == "impossible")
    assert found.derivation["flaw"] == flaw and phrase in found.reason, found.reason
    assert line in (None, impossible["place"]["line"])
    assert "NOT an attack" in found.details[0] and sum("IMPOSSIBLE" in each for each in found.details) == 1
    assert formats.dot(derivation_graph(found.derivation)).count("IMPOSSIBLE") == 1


def test_the_steps_before_the_impossible_one_were_made_and_those_after_it_were_not():
    steps = first_derivation(READ_TWICE).derivation["steps"]
    assert [each["status"] for each in steps] == ["made", "impossible", "unreached", "unreached", "unreached"]
    assert (steps[0]["actor"], steps[0]["peer"], steps[1]["needs"]) == ("Owner", "Door", [1])
