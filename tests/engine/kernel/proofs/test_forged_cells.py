"""Certificates that claim a cell where one of its conditions fails."""

import json
from copy import deepcopy
from functools import cache

import pytest

from elench.engine.kernel.proofs.cells import Cell, Custody
from elench.engine.kernel.proofs.certificate import Reader
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.schedule import Rejected
from tests.engine.provers.stateful import BROKEN, COUNTER, FLAG, LOCK, NAMED, PRELUDE, SECURE, B, changed
from tests.running import check, findings, problem_of, verdicts

ESCAPES, TWICE = "a cell's channel may escape", "two values may be in one cell"


@cache
def certificate(text):
    return json.loads(json.dumps(findings("horn", problem_of(PRELUDE + text))[0].certificate))


def named(problem, name):
    return next(each for each in problem.model.symbols if each.name == name)


def rules(problem, setting):
    """The kernel's rules, for which it checks each condition of the setting's cells. No step is looked at."""
    return list(Check(Invariant(problem, problem.model.queries[0].claim, setting, []), [], []).rules())


def declaring(declarations, text):
    return changed(text, "process", f"{declarations} process")


@pytest.mark.parametrize(
    ("secure", "broken", "flaw"),
    [
        (COUNTER, BROKEN["a leaked channel"], ESCAPES),
        (COUNTER, BROKEN["a channel that is passed on"], ESCAPES),
        (COUNTER, f"{COUNTER} | (let d = cell in out(c, (a, d)))", ESCAPES),
        (COUNTER, f"{COUNTER} | (let (d: channel, =a) = (cell, a) in out(d, 0))", ESCAPES),
        (COUNTER, f"{COUNTER} | out(if a = a then cell else c, 0)", ESCAPES),
        (COUNTER, declaring("pred any(channel) [block].", COUNTER) + "| let d: channel suchthat any(d) in 0", "choose"),
        (NAMED, declaring(f"reduc forall x: {B}; reveal(x) = store(x).", NAMED), "not private"),
        (NAMED, declaring(f"fun alias({B}): channel. equation alias(a) = store(a).", NAMED), "not private"),
        (COUNTER, BROKEN["two initial values"], TWICE),
        (COUNTER, BROKEN["a branch that writes twice"], TWICE),
        (COUNTER, changed(COUNTER, "out(cell, m)", "(out(cell, m); out(cell, m))"), TWICE),
        (COUNTER, f"{COUNTER} | (let d = cell in out(d, 0))", TWICE),
        (COUNTER, BROKEN["a replicated initial value"], "each copy sends"),
        (COUNTER, changed(COUNTER, "out(cell, m)", "!out(cell, m)"), "each copy sends"),
        (NAMED, changed(NAMED, "out(store(id), 0)", "!out(store(id), 0)"), "each copy sends"),
        (NAMED, BROKEN["an identity that registers twice"], "has not read"),
        (NAMED, changed(NAMED, "else out(store(id), m)", "else out(store(t), m)"), "has not read"),
        (NAMED, f"{NAMED} | out(store(a), 0) | out(store(xor(b, xor(a, b))), 0)", "by the equations"),
    ],
)
def test_a_channel_on_which_two_values_may_circulate_is_refused(secure, broken, flaw):
    problem = problem_of(PRELUDE + broken)
    with pytest.raises(Rejected, match=flaw):
        rules(problem, Reader(problem, 0).setting(certificate(secure)["setting"]))


def test_the_certificate_of_a_secure_model_is_refused_for_a_broken_one():
    with pytest.raises(Rejected, match=TWICE):
        check(problem_of(PRELUDE + BROKEN["two initial values"]), 0, certificate(COUNTER))


def test_a_public_channel_is_no_cell():
    with pytest.raises(Rejected, match="not private"):
        check(
            problem_of(PRELUDE.replace("cell: channel [private]", "cell: channel") + COUNTER), 0, certificate(COUNTER)
        )


@pytest.mark.parametrize(
    "text",
    [
        BROKEN["a counter that is reset"],
        BROKEN["a counter that follows any number"],
        changed(COUNTER, "out(cell, 0)", "out(cell, a)"),
        changed(COUNTER, "out(cell, n)", "out(cell, n - 1)", "n > m", "n >= m"),
    ],
)
def test_a_counter_that_may_fall_or_be_no_number_is_refused(text):
    problem = problem_of(PRELUDE + text)
    with pytest.raises(Rejected, match="may break the order"):
        rules(problem, Reader(problem, 0).setting(certificate(COUNTER)["setting"]))


def with_cell(text, **fields):
    """The model's own certificate, with other fields in its cell or in that cell's last order."""
    forged = deepcopy(certificate(text))
    (cell,) = forged["setting"]["cells"]
    for name, value in fields.items():
        (cell if name in cell else cell["orders"][-1])[name] = value
    return forged


USED, UNUSED = ({"name": name, "tag": ""} for name in ("used", "unused"))


@pytest.mark.parametrize(
    ("text", "fields", "flaw"),
    [
        *((COUNTER, {"kind": kind}, "may break the order") for kind in ("fixed", "shrinks", "wrapped")),
        (COUNTER, {"kind": "set once", "constant": {"built_in": "0"}}, "may break the order"),
        (COUNTER, {"shape": [{"tuple": 2}, None, None]}, "may break the shape"),
        (COUNTER, {"shape": [{"name": "h", "tag": ""}, None]}, "has no fields"),
        (SECURE["a record"], {"field": 0}, "may break the order"),
        (FLAG, {"constant": USED}, "may break the order"),
        (FLAG, {"kind": "leaves", "constant": USED}, "may break the order"),
        (FLAG, {"kind": "stays", "constant": UNUSED}, "may break the order"),
        # Nothing differs from a universal variable, so this order would hold of every write and of no two reads.
        (FLAG, {"kind": "leaves", "constant": {"any": 0, "type": None}}, "no constant"),
        (FLAG, {"constant": {"name": "h", "tag": ""}}, "no constant"),
    ],
)
def test_an_order_that_the_cell_does_not_keep_is_refused(text, fields, flaw):
    forged, problem = with_cell(text, **fields), problem_of(PRELUDE + text)
    with pytest.raises(Rejected, match=flaw):
        rules(problem, Reader(problem, 0).setting(forged["setting"]))


@pytest.mark.parametrize(
    "fields", [{"kind": "doubles"}, {"field": 1}, {"orders": None}, {"shape": [{"tuple": 2}, None]}]
)
def test_a_malformed_order_is_refused(fields):
    with pytest.raises(Rejected, match="malformed"):
        check(problem_of(PRELUDE + COUNTER), 0, with_cell(COUNTER, **fields))


@pytest.mark.parametrize("text", [COUNTER, LOCK])
def test_a_proof_that_needs_a_cell_is_refused_without_it(text):
    forged = deepcopy(certificate(text))
    del forged["setting"]["cells"]
    with pytest.raises(Rejected):
        check(problem_of(PRELUDE + text), 0, forged)


def claims(text):
    problem = problem_of(PRELUDE + text)
    return len(Custody(problem, Cell(named(problem, "cell")), 0).claims)


@pytest.mark.parametrize(
    "text",
    [
        *(BROKEN[each] for each in ("a row that is inserted after the lock", "a row that is sought before the lock")),
        BROKEN["another row"],
        changed(LOCK, "insert seen(x)", "insert log(x, x)"),
        changed(LOCK, "seen(=x) in", "seen(=x) suchthat x = a in"),
        changed(LOCK, "seen(=x) in", f"log(=x, (y: {B}, z: {B})) in", "insert seen(x)", "insert log(x, a)"),
        changed(
            LOCK, "insert seen(x); event Spent(x); out(cell, ())", "event Spent(x); (insert seen(x) | out(cell, ()))"
        ),
        changed(
            LOCK, "insert seen(x); event Spent(x);", "event Spent(x); if x = a then out(cell, ()) else insert seen(x);"
        ),
    ],
)
def test_a_row_that_may_still_be_missing_for_the_next_holder_is_no_claim(text):
    assert (claims(LOCK), claims(text)) == (1, 0)
    with pytest.raises(Rejected):
        check(problem_of(PRELUDE + text), 0, certificate(LOCK))


def test_of_two_misses_before_one_insertion_only_one_is_a_claim():
    assert claims(changed(LOCK, "else insert", "else get seen(=x) in out(cell, ()) else insert")) == 1


def test_a_lock_that_is_made_after_the_miss_guards_nothing():
    problem = problem_of(f"{PRELUDE} process !get seen(=a) in 0 else insert seen(a); new id: {B}; out(store(id), ())")
    assert not Custody(problem, Cell(named(problem, "store")), 0).claims


def test_two_worlds_have_no_cells():
    problem = problem_of(f"{PRELUDE} process out(cell, choice[a, b])")
    with pytest.raises(Rejected, match="two worlds"):
        rules(problem, Setting(cells=(Cell(named(problem, "cell")),)))


def test_a_channel_that_is_a_cell_on_one_branch_only_gives_no_order():
    text = f"""{PRELUDE} free other: channel [private]. event Local. event Read(channel, nat).
    query d: channel, n: nat, i, j: time; event(Read(d, n))@i && event(Read(d, n))@j ==> i = j.
    process out(cell, 0) | out(other, 0) | out(other, 0) | !in(c, w: {B});
    let d = (if w = a then (event Local; cell) else other) in in(d, m: nat); event Read(d, m); out(d, m + 1)"""
    assert verdicts("horn", text, seconds=5) != ["proved"]
    assert verdicts("asp", text) == ["attack"]
