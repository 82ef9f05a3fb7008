import pytest

from elench.engine.language.model.query import NEVER, AllOf, Equivalence, Nested, RealOrRandom
from tests.engine.language.small_models import model, outline


def claim(text: str, process: str = "0"):
    (query,) = model(f"query {text}. process {process}").queries
    return query.claim


def test_there_is_one_query_for_each_statement_in_source_order() -> None:
    loaded = model("""
        query attacker(s); putbegin event: e; event(later).
        axiom event(e) ==> false. restriction event(e).
        lemma x: bitstring; event(f(x))==>x=a||(x=b&&event(e)).
        noninterf s among (a, b). weaksecret s.
        event later.
        process 0""")
    assert [(each.kind, each.text, each.group) for each in loaded.queries] == [
        ("secrecy", "attacker(s)", 0),
        ("reachability", "event(later)", 0),
        ("lemma", "event(f(x)) ==> x = a || x = b && event(e)", 3),
        ("strong-secrecy", "noninterf s among (a, b)", 4),
        ("weak-secrecy", "weaksecret s", 5),
    ]
    assert (len(loaded.axioms), len(loaded.restrictions)) == (1, 1)


def test_a_fact_without_a_phase_is_in_the_last() -> None:
    premises = claim("attacker(s) && mess(c, s) phase 1", "phase 1; phase 2").premises
    assert [each.phase for each in premises] == [2, 1]


def test_the_conclusion_decides_which_events_are_injective() -> None:
    promoted = claim("event(e) ==> (event(f(a)) ==> inj-event(f(b)))")
    assert isinstance(promoted.conclusion, Nested)
    assert promoted.premises[0].injective and promoted.conclusion.fact.injective
    assert not claim("inj-event(e) ==> event(f(a))").premises[0].injective


def test_times_are_compared_smaller_first() -> None:
    found = claim("i, j: time; event(e)@i && event(f(a))@j ==> i > j")
    later, earlier = (each.at for each in found.premises)
    assert (found.conclusion.operator, found.conclusion.left, found.conclusion.right) == ("<", earlier, later)


def test_secret_watches_every_binding_of_the_variable() -> None:
    loaded = model("query secret x. letfun g(x: bitstring) = a. process (new x: bitstring) | out(c, g(s))")
    assert outline(loaded.process) == "((new x; event ~bound x(x)) | (let x = s in (event ~bound x(x); out a) else 0))"
    bound, known = loaded.queries[0].claim.premises
    assert bound.args[0].head.hidden and bound.args[0].args == known.args
    assert loaded.queries[0].claim.conclusion is NEVER


def test_new_in_a_premise_adds_a_premise_with_its_bindings() -> None:
    loaded = model("query i: sid; attacker(new n[y = a; !1 = i]). process !in(c, y: bitstring); new n: bitstring")
    assert outline(loaded.process) == "!(in y; (new n; event ~new n(n, y, ~session)))"
    assert [repr(each.args[0]) for each in loaded.queries[0].claim.premises] == ["~new n(n, a, i)", "n"]


def test_new_in_a_conclusion_is_existential() -> None:
    found = claim("event(e) ==> event(f(new n))", "new n: bitstring")
    assert len(found.premises) == 1
    assert isinstance(found.conclusion, AllOf)
    assert [repr(each.args[0]) for each in found.conclusion.parts] == ["~new n(n)", "f(n)"]


def test_a_let_makes_both_sides_speak_of_one_name() -> None:
    found = claim("let x = new n in attacker(x) ==> event(f(x))", "new n: bitstring")
    assert found.conclusion.args[0].args == found.premises[1].args


def test_public_variables_are_never_ignored() -> None:
    process = "new n: bitstring; new m: bitstring"
    assert [each.name for each in claim("secret n public_vars m", process).public] == ["m"]
    found = claim("secret n public_vars m [real_or_random]", process)
    assert isinstance(found, RealOrRandom)
    assert repr((found.variables, found.public)) == "((n,), (m,))"


@pytest.mark.parametrize(("text", "two"), [("process out(c, choice[a, b])", False), ("equivalence 0 (event e)", True)])
def test_a_model_with_two_sides_has_one_query(text: str, two: bool) -> None:
    (query,) = model(text).queries
    assert isinstance(query.claim, Equivalence)
    assert (query.claim.other is not None) == two


def test_a_setting_asks_for_induction_unless_the_lemma_declines() -> None:
    loaded = model("set inductionLemmas = true. lemma event(e). lemma event(e) [noInduction]. process 0")
    assert ["induction" in each.options for each in loaded.queries] == [True, False]


def test_hints_tell_wildcards_from_variables() -> None:
    text = "not attacker(new n). nounif x: bitstring; attacker(( *x, x)) / 5. select attacker(a)."
    loaded = model(f"{text} process new n: bitstring")
    avoided, chosen = loaded.selection_hints
    wildcard, variable = avoided.fact.args[0].args
    assert avoided.wildcards == {wildcard} and variable is not wildcard
    assert avoided.weight < 0 < chosen.weight
    assert loaded.secrecy_assumptions[0].fact.args == (loaded.process.symbol(),)
