"""The kernel's rules for two worlds under a sum, one at a time."""

import pytest

from elench.engine.kernel.proofs.facts import SPENT, relation
from elench.engine.kernel.proofs.match import breaches
from elench.engine.kernel.schedule import Rejected
from tests.engine.kernel.proofs.forging import Forgery, Open

WORLDS = "process out(c, (a, choice[xor(k, l), s]))"
COMPARING = relation("attacker2", 2)


def forgery(*solved, text=WORLDS):
    found = Forgery(text, solved)
    found.names["compared"] = COMPARING
    return found


def next_obligation(forged, obligation, *steps):
    with pytest.raises(Open) as caught:
        forged.cover(obligation, *steps)
    return caught.value.args[0]


def test_each_generator_is_compared_in_each_world():
    forged = forgery("-> att2(xor(k, l), s)")
    compared = [fact.args for each in breaches(forged.invariant) for fact in each.premises if fact.head is COMPARING]
    assert forged.invariant.equations.sums.normal(forged.term("xor(k, l)")) in [one for one, _ in compared]
    assert forged.term("s") in [other for _, other in compared]


def test_a_generator_is_subtracted_in_both_worlds():
    forged = forgery("-> att2(xor(k, l), s)")
    rest = next_obligation(forged, "att2(k, a) -> bad", ("resolve", 0, [0], "k"))
    assert [*rest.premises] == [forged.invariant.equations.sums.normal(forged.term("att2(l, xor(a, s))"))]


def test_zero_is_no_atom_to_resolve_on():
    with pytest.raises(Rejected, match="cancel unseen"):
        forgery().cover("att2(zero, x) -> bad", ("resolve", 0, [0], "zero"))


@pytest.mark.parametrize(("relation", "is_shaped"), [("att2", True), ("compared", False)])
def test_a_comparison_is_not_given_a_shape(relation, is_shaped):
    matched = next_obligation(forgery(), f"{relation}(pair(k, l), x) -> bad", ("matched", 0, [0, 0]))
    assert (len(matched.premises) == 2) == is_shaped


def test_a_comparison_is_not_taken_apart():
    assert len(next_obligation(forgery(), "compared(pair(k, l), pair(x, y)) -> bad").premises) == 1


@pytest.mark.parametrize("sum", ["att2", "compared"])
def test_no_premise_is_eliminated_by_a_comparison(sum):
    with pytest.raises(Rejected, match="not a premise"):
        forgery().cover(f"{sum}(xor(x, k), z) & compared(x, y) -> bad", ("eliminate", 0, [0], "x"))


@pytest.mark.parametrize("clause", ["-> compared(k, s)", "compared(x, y) -> att2(h(x), h(y))"])
def test_no_solved_clause_speaks_of_a_comparison(clause):
    forged = forgery()
    with pytest.raises(Rejected, match="comparison"):
        forged.invariant._add(forged.clause(clause))


@pytest.mark.parametrize(("generator", "pays"), [("att2(k, xor(y, l))", True), ("att2(k, l)", False)])
def test_a_premise_pays_to_be_resolved_by_other_generators(generator, pays):
    forged = forgery(f"att2(x, y) -> {generator}")
    rest = next_obligation(forged, "att2(z, xor(l, s)) -> bad", ("resolve", 1, [0], "l"))
    assert any(mark & SPENT for mark in rest.premises.values()) == pays


def test_a_public_summand_is_not_moved_to_the_other_world_for_nothing():
    """Or a step that moves it back would close a circle."""
    (fact,) = next_obligation(forgery(), "att2(xor(k, a), l) -> bad").premises
    assert fact.args[1].head.name == "l"


def test_no_summand_is_added_to_a_message_of_another_type():
    forged = forgery(text=f"set ignoreTypes = false. type key. free v: key [private]. {WORLDS}")
    with pytest.raises(Rejected, match="another type"):
        forged.cover("-> att2(xor(a, k), v)", ("combine", 0, [], "a"))


@pytest.mark.parametrize(("summand", "values"), [("v", ()), ("y", ("y", "v"))])
def test_an_ill_typed_sum_does_not_cancel_down_to_a_message(summand, values):
    text = "set ignoreTypes = false. type key. free v: key [private]. query attacker(v). process out(c, xor(k, l))"
    forged = forgery(f"-> att(xor(x, {summand}))", text=text)
    with pytest.raises(Rejected, match="another type"):
        forged.cover("-> att(v)", ("solved", 0, [], "x", "zero", *values))
