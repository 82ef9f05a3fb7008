"""Each rule of the kernel takes a step that meets its condition, and refuses one that does not."""

from collections import deque

import pytest

from elench.engine.kernel.proofs.answers import CERTAIN, UNUSED, exact_rules
from elench.engine.kernel.proofs.facts import BAD, SPENT, Clause
from elench.engine.kernel.proofs.lockstep import Lockstep
from elench.engine.kernel.proofs.obligations import WANTED
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.theorem import Theorem
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.model import process as pi
from elench.engine.terms.term import EQUAL, FALSE, TRUE, ZERO, Undecided, tuple_symbol
from tests.engine.kernel.proofs.forging import Forgery, Open
from tests.engine.provers.cases import AGREE, DH, FORALL, GROUP, NESTED, ONCE, SECRET, B
from tests.engine.provers.traps import SECOND_XOR, TYPED
from tests.running import findings

PLAIN = f"{SECRET} !new n: {B}; new m: {B}; event begin(n); event end(n); out(c, (n, m))"
SUMS = f"{SECRET} out(c, (xor(s, k), a))"
WORLDS = f"process new n: {B}; out(c, choice[k, l]); out(d, n)"
EVENTS = "!(event begin(a); event end(a))"
TIMED = f"query x: {B}, i, j: time; event(end(x))@i ==> event(begin(x))@j && j < i. process {EVENTS}"
END, BEGIN = "happened(end(a), somewhere)", "happened(begin(a), somewhere)"
ENDED, BEGUN = "happened(end(a), there(i, bundle()))", "happened(begin(a), here(i, bundle()))"
AXIOM = f"axiom x: {B}; attacker(h(x)) ==> false. {PLAIN}"
INDUCTIVE = f"query x: {B}; attacker(h((x, k))) [induction]. process out(c, xor(s, k))"
OWN = "seen(att(h(pair(x, k))))"


def refused(words, text, obligation, *steps, hypotheses=(), **options):
    with pytest.raises(Rejected, match=words):
        Forgery(text, **options).cover(obligation, *steps, hypotheses=hypotheses)


def next_obligation(text, obligation, *steps, **options):
    forgery = Forgery(text, **options)
    with pytest.raises(Open) as stop:
        forgery.cover(obligation, *steps)
    return stop.value.args[0], forgery


# Solved clauses


def test_a_solved_clause_must_subsume():
    solved = ["att(x) & differ(x, a) -> att(senc(x, k))"]
    Forgery(PLAIN, solved).cover("att(s) -> att(senc(s, k))", ("solved", 0, [0]))
    refused("does not subsume", PLAIN, "att(l) -> att(senc(s, k))", ("solved", 0, [0]), solved=solved)
    refused("does not subsume", PLAIN, "att(l) -> att(senc(s, k))", ("solved", 0, [0], "x", "l"), solved=solved)
    refused("constraint does not follow", PLAIN, "att(y) -> att(senc(y, k))", ("solved", 0, [0]), solved=solved)


def test_a_later_phase_does_not_give_an_earlier():
    text, solved = f"{SECRET} phase 1; out(c, a)", ["att_1(k) -> att_1(s)", "att(k) -> att_1(l)"]
    Forgery(text, solved).cover("att(k) -> att_1(s)", ("solved", 0, [0]))
    refused("does not subsume", text, "att_1(k) -> att_1(l)", ("solved", 1, [0]), solved=solved)
    refused("does not subsume", text, "att(k) -> att(s)", ("solved", 0, [0]), solved=solved, truthful=False)


def test_only_knowledge_is_derived_on_the_way():
    solved = ["mess(d, x) -> att(h(x))", "-> mess(d, s)"]
    steps = ("solved", 0, [WANTED]), ("solved", 1, [])
    refused("only what the attacker knows", PLAIN, "-> att(h(s))", *steps, solved=solved, truthful=False)


def test_a_truthful_derivation_passes_through_fields_alone():
    solved, steps = ["att(x) -> att(h(x))", "-> att(s)"], (("solved", 0, [WANTED]), ("solved", 1, []))
    Forgery(PLAIN, solved, truthful=False).cover("-> att(h(s))", *steps)
    refused("may lack", PLAIN, "-> att(h(s))", *steps, solved=solved)


@pytest.mark.parametrize("made_up", ["n(i, bundle(a))", "exp(exp(g, l), k)"])
def test_a_derivation_makes_up_no_term(made_up):
    solved = [f"att({made_up}) -> att(s)", f"-> att({made_up})"]
    steps = ("solved", 0, [WANTED]), ("solved", 1, [])
    refused("makes up a term", DH + PLAIN, "-> att(s)", *steps, solved=solved, truthful=False)


@pytest.mark.parametrize(
    ("words", "clause"),
    [
        ("out of place", "-> att(any)"),
        ("out of place", "at_most(any, x) -> att(x)"),
        ("where none counts", "-> att(typed(1, 'key'))"),
    ],
)
def test_a_stored_clause_is_written_as_the_kernel_s_are(words, clause):
    with pytest.raises(Rejected, match=words):
        Forgery(PLAIN, [clause])
    refused(words, PLAIN, "-> att(s)", ("claim", 0, []), claims=[clause])


def test_a_stored_clause_has_no_constraint_that_the_kernel_would_pass_over():
    with pytest.raises(Rejected, match="unknown constraint"):
        Forgery(PLAIN).invariant.admitted(Clause({}, BAD, (EQUAL(TRUE(), FALSE()),)))


def test_a_value_is_no_universal_variable():
    step = "solved", 0, [], "x", "any"
    refused("makes up a term", PLAIN, "-> att(s)", step, solved=["differ(a, pair(x, any)) -> att(s)"])


def test_a_value_has_its_variable_s_type():
    solved, step = ["-> att(h(typed(1, 'key')))"], ("solved", 0, [], "typed(1, 'key')", "s")
    refused("wrong type", TYPED + PLAIN, "-> att(h(s))", step, solved=solved)
    refused("does not subsume", TYPED + PLAIN, "-> att(h(s))", step[:3], solved=solved)


@pytest.mark.parametrize("conclusion", ["bad", END, "raised(goal, somewhere)", "seen(att(s))"])
def test_a_solved_clause_concludes_only_what_is_derived(conclusion):
    with pytest.raises(Rejected, match="has no derivation"):
        Forgery(PLAIN, [f"-> {conclusion}"])


def test_the_run_does_not_depend_on_the_guess():
    with pytest.raises(Rejected, match="depend on the guess"):
        Forgery("weaksecret s. process out(c, h(s))", ["guess(x, y) -> att(x)"])


# Claims


def test_a_claim_is_proved_in_its_turn():
    steps = ("claim", 0, [0]), ("resolve", 0, [0])
    Forgery(PLAIN, claims=["att(k) -> bad"]).cover("att(k) -> att(s)", *steps)
    clause, forgery = next_obligation(PLAIN, "att(k) -> att(s)", *steps, claims=["att(k) -> bad"], solved=["-> att(k)"])
    assert clause == forgery.clause("-> bad")


def test_a_claim_may_lean_on_itself_once_it_is_lighter():
    options = {"claims": ["att(k) -> bad"], "solved": ["att(k) -> att(k)"]}
    Forgery(PLAIN, **options).cover("att(k) -> att(s)", ("claim", 0, [0]), ("resolve", 0, [0]), ("claim", 0, [0]))
    refused("no loss of weight", PLAIN, "att(k) -> att(s)", ("claim", 0, [0]), ("claim", 0, [0]), **options)


def test_two_premises_of_a_claim_weigh_more_than_one():
    claims, solved = ["mess(d, x) & mess(d, y) -> bad"], ["-> mess(d, a)"]
    steps = ("claim", 0, [0, 0]), ("resolve", 0, [0]), ("claim", 0, [0, 0])
    refused("may weigh more", PLAIN, "mess(d, z) -> att(s)", *steps, claims=claims, solved=solved)


def test_a_claim_wants_no_premise():
    refused("wants a premise", PLAIN, "att(l) -> att(s)", ("claim", 0, [WANTED]), claims=["att(k) -> bad"])


def test_a_claim_has_no_earlier_premise():
    refused("earlier than it is", PLAIN, "att(k) @ 1 -> att(s)", ("claim", 0, [0]), claims=["att(k) @ 3 -> bad"])


# Cases


@pytest.mark.parametrize("premise", [BEGIN, "seen(att(k))", "received(a, b)", "raised(end(a), somewhere)"])
def test_a_premise_with_no_derivation_is_not_resolved(premise):
    refused("has no derivation", PLAIN, f"{premise} -> att(s)", ("resolve", 0, [0]), raised="begin")


def test_a_variable_of_the_attacker_s_is_not_resolved():
    refused("resolves a variable", PLAIN, "att(x) -> att(s)", ("resolve", 0, [0]))


def test_an_event_is_not_resolved_before_its_rules_are_known():
    forgery = Forgery(PLAIN, raised="begin")
    forgery.invariant.is_complete = False
    with pytest.raises(Rejected, match="has no derivation"):
        forgery.cover("raised(begin(a), somewhere) -> att(s)", ("resolve", 0, [0]))


def test_a_premise_may_have_held_in_the_phase_before():
    clause, forgery = next_obligation(f"{SECRET} phase 1; 0", "att_1(k) @ 1 -> att(s)", ("resolve", 0, [0]))
    assert clause == forgery.clause("att(k) @ 1 -> att(s)")


def test_data_that_a_sum_hides_is_not_taken_apart():
    hidden = Forgery(SUMS, ["-> att(xor(pair(s, l), k))"])
    assert len(hidden.invariant.tidied(hidden.clause("att(pair(s, l)) -> bad")).premises) == 1
    plain = Forgery(SUMS, ["-> att(xor(s, k))"])
    assert len(plain.invariant.tidied(plain.clause("att(pair(s, l)) -> bad")).premises) == 2


def test_a_symbol_that_only_a_certificate_has_is_not_the_attacker_s():
    """No rule builds such a tuple, or compares it in two worlds."""
    invariant, triple = Forgery(WORLDS).invariant, tuple_symbol(3)(ZERO(), ZERO(), ZERO())
    assert not invariant.is_public(triple) and not invariant.is_data(triple)
    assert not invariant.is_public(own_name(7, None))


def test_a_split_is_on_a_constraint():
    refused("no constraint", PLAIN, "att(x) -> att(s)", ("split", 0, [], "att(x)"))
    refused("makes up a term", PLAIN, "att(x) -> att(s)", ("split", 0, [], "differ(x, n(i, bundle()))"))


@pytest.mark.parametrize(
    ("words", "text", "one", "other"),
    [
        ("different executions", PLAIN, "n(i, bundle(a))", "n(j, bundle(b))"),
        ("different executions", PLAIN, "n(i, bundle(a))", "m(i, bundle(b))"),
        ("no execution", PLAIN, "senc(k, a)", "senc(k, b)"),
        ("no execution", PLAIN, "received(k, a)", "received(k, b)"),
        ("no execution", WORLDS, "n(bundle(a))", "n(bundle(b))"),
    ],
)
def test_only_one_execution_has_one_past(words, text, one, other):
    obligation = f"mess({one}, {other}) -> bad"
    Forgery(PLAIN).cover(
        "mess(n(i, bundle(a)), n(i, bundle(b))) -> bad", ("same", 0, [], "n(i, bundle(a))", "n(i, bundle(b))")
    )
    refused(words, text, obligation, ("same", 0, [], one, other))


def test_two_worlds_are_matched_by_what_the_attacker_has():
    Forgery(WORLDS).cover("att2(k, l) & att2(k, s) -> bad", ("matched", 0, [0, 1]))
    Forgery(WORLDS).cover("att2(a, l) -> bad", ("matched", 0, [0, 0]))
    refused("do not agree", WORLDS, "att2(k, l) & att2(s, s) -> bad", ("matched", 0, [0, 1]))
    refused("only the attacker's", WORLDS, "mess(k, l) & mess(k, s) -> bad", ("matched", 0, [0, 1]))
    clause, forgery = next_obligation(WORLDS, "att2(k, l) -> bad", ("matched", 0, [0, 0]))
    assert clause == forgery.clause("att2(k, l) -> bad")


# Sums


@pytest.mark.parametrize(("premise", "atom"), [("xor(x, k)", "k"), ("xor(x, y)", "x"), ("xor(s, k)", "l")])
def test_a_sum_is_resolved_on_an_atom_that_stays(premise, atom):
    refused("may cancel unseen", SUMS, f"att({premise}) -> bad", ("resolve", 0, [0], atom))


def test_two_summands_may_cancel():
    text, step = f"fun f({B}): {B} [private]. {SUMS}", ("resolve", 0, [0], "f(x)")
    clause, forgery = next_obligation(text, "att(xor(f(x), f(y))) -> mess(x, y)", step)
    assert not clause.premises and clause.conclusion.args[0] is clause.conclusion.args[1]
    assert not forgery.proving.is_lighter


def test_only_given_summands_are_combined():
    Forgery(SUMS).cover("att(k) & att(s) -> att(xor(s, k))", ("combine", 0, [], "k"))
    refused("not given", SUMS, "att(s) -> att(xor(s, k))", ("combine", 0, [], "k"))
    refused("only the attacker combines", SUMS, "table(k) -> table(xor(s, k))", ("combine", 0, [], "k"))


def test_only_premises_are_eliminated_from_an_open_sum():
    refused("not a premise", SUMS, "att(xor(x, k)) -> bad", ("eliminate", 0, [0], "x"))
    refused("no open sum", SUMS, "table(x) & table(xor(x, k)) -> bad", ("eliminate", 0, [1], "x"))


def test_the_rest_of_a_sum_is_as_late_as_its_summands():
    clause, forgery = next_obligation(SUMS, "att(x) @ 1 & att(xor(x, k)) @ 3 -> bad", ("eliminate", 0, [1], "x"))
    assert clause.premises[forgery.term("att(k)")] & ~SPENT == 1
    assert all(mark & SPENT for mark in clause.premises.values())


def test_a_claim_may_not_have_more_fuel():
    """With x known only late, k is known late too, and so the circle makes no progress."""
    claims, solved = ["att(x) & att(xor(k, x)) -> bad", "att(y) & att(k) -> bad"], ["att(y) & att(xor(y, k)) -> att(k)"]
    steps = ("claim", 0, [0, 1]), ("eliminate", 0, [1], "x"), ("claim", 1, [0, 1]), ("resolve", 0, [1], "k")
    refused("may weigh more", SUMS, claims[0], *steps, ("claim", 0, [1, 2], "x", "z"), claims=claims, solved=solved)


@pytest.mark.parametrize("message", ["add(x, h(x))", "add(x, add(x, k))"])
def test_a_change_of_coordinates_is_a_bijection(message):
    refused("no change of coordinates", GROUP + PLAIN, f"att({message}) -> bad", ("change", 0, [], "x", message))


# Lemmas


def test_a_lemma_needs_its_premises():
    Forgery(AXIOM).cover("att(h(k)) -> att(s)", ("lemma", 0, [0]))
    refused("premise is not there", AXIOM, "att(k) -> att(s)", ("lemma", 0, [0]))
    refused("may not know", AXIOM, "att(h(k)) -> att(s)", ("lemma", 0, [0]), truthful=False)


@pytest.mark.parametrize(
    ("words", "premises"),
    [
        ("constraint does not follow", "event(begin(x)) && event(begin(x)) && x <> a"),
        ("variable of its own", "event(begin(x)) && event(begin(x)) && x <> y"),
        ("compare times", "event(begin(x))@i && event(begin(x))@j && i < j"),
        ("compare times", "event(begin(x))@i && event(begin(x))@i"),
    ],
)
def test_a_lemma_needs_its_conditions(words, premises):
    text = f"axiom x, y: {B}, i, j: time; {premises} ==> false. {PLAIN}"
    refused(words, text, f"{BEGIN} -> att(s)", ("lemma", 0, [0, 0]))


def test_a_lemma_about_the_conclusion_adds_no_premise():
    text = f"axiom attacker(s) ==> event(goal). {PLAIN}"
    clause, forgery = next_obligation(text, "att(k) -> att(s)", ("lemma", 0, [1]))
    assert clause == forgery.clause("att(k) -> att(s)")


def test_a_lemma_s_fact_is_no_earlier_than_its_premises():
    text = f"axiom event(begin(a)) && event(end(a)) ==> event(goal). {PLAIN}"
    clause, forgery = next_obligation(text, f"{BEGIN} @ 3 & {END} @ 1 -> att(s)", ("lemma", 0, [0, 1]))
    assert clause.premises[forgery.term("happened(goal, somewhere)")] == 1


@pytest.mark.parametrize(
    ("obligation", "place"),
    [
        ("att(k) -> att(h(pair(a, k)))", 1),
        ("seen(att(h(pair(a, k)))) -> att(s)", 0),
        (f"att(h(pair(x, k))) @ 1 & {OWN} @ 1 -> asks(bundle(x), {OWN})", 0),
        (f"att(h(pair(x, k))) @ 1 & {OWN} @ 1 -> asks(bundle(x), {OWN})", 1),
        (f"seen(att(h(pair(a, k)))) @ 3 & {OWN} @ 1 -> asks(bundle(x), {OWN})", 0),
    ],
)
def test_an_induction_descends(obligation, place):
    text = INDUCTIVE.replace("xor(s, k)", "a")
    earlier = f"att(h(pair(a, k))) @ 3 & {OWN} @ 1 -> asks(bundle(x), {OWN})"
    Forgery(text).cover(earlier, ("lemma", 0, [0]), hypotheses=[0])
    refused("does not descend", text, obligation, ("lemma", 0, [place]), hypotheses=[0])
    refused("does not descend", INDUCTIVE, earlier, ("lemma", 0, [0]), hypotheses=[0])


# Conclusions


def test_a_conclusion_needs_its_facts():
    text, step = f"{AGREE} {EVENTS}", ("conclude", 0, [0], "somewhere")
    Forgery(text).cover(f"{BEGIN} -> asks(bundle(a), {END})", step)
    refused("does not follow", text, f"happened(begin(b), somewhere) -> asks(bundle(a), {END})", step)
    refused("does not follow", text, f"{BEGIN} -> asks(bundle(a), {END})", ("conclude", 0, [UNUSED], "somewhere"))
    refused("does not follow", text, f"happened(begin(b), somewhere) -> asks(bundle(a), {END})", (*step[:3], "b"))


def test_an_order_needs_a_mark():
    step, counted = ("conclude", 0, [0], *["somewhere"] * 3), "begin end"
    Forgery(TIMED, counted=counted).cover(f"{BEGUN} @ 3 -> asks(bundle(a), {ENDED})", step)
    refused("does not follow", TIMED, f"{BEGUN} @ 1 -> asks(bundle(a), {ENDED})", step, counted=counted)
    refused("not counted", TIMED, f"{BEGUN} @ 3 -> asks(bundle(a), {END})", step, counted="begin")


def test_a_nested_conclusion_holds_by_its_event():
    text, middle = f"{NESTED} event middle(a)", "happened(middle(a), here(bundle()))"
    obligation, conclude = f"{middle} @ 3 & {BEGIN} @ 3 -> asks(bundle(a), {END})", ("conclude", 0, [0, 1], "somewhere")
    refused("does not follow", text, obligation, conclude, counted="middle")
    refused("does not follow", text, obligation, ("expand", 0, [0]), conclude, counted="middle")
    refused("no event", text, f"att(k) -> asks(bundle(a), {END})", ("expand", 0, [0]))


def test_two_facts_at_one_time_are_one_execution():
    text = f"query i: time; event(end(a))@i ==> event(begin(a))@i. process {EVENTS}"
    refused("one time", text, f"{BEGUN} @ 1 -> asks(bundle(), {ENDED})", ("conclude", 0, [0]), counted="begin end")


def test_a_fact_that_only_follows_has_no_time():
    text = f"query j: time; event(end(a)) ==> attacker(a)@j. process {EVENTS}"
    refused("has no time", text, f"{END} -> asks(bundle(), {END})", ("conclude", 0, [CERTAIN]))


def test_a_fact_follows_only_by_its_own_rule():
    text, obligation = f"query event(end(a)) ==> attacker(h(k)). process {EVENTS}", f"att(k) -> asks(bundle(), {END})"
    forgery = Forgery(text)
    rules = exact_rules(forgery.invariant, forgery.term("att"))
    number = next(at for at, rule in enumerate(rules) if rule.conclusion is forgery.term("att(h(x))"))
    forgery.cover(obligation, ("conclude", 0, [CERTAIN]), ("certain", number, [], "x", "k"))
    refused("does not give", text, obligation, ("conclude", 0, [CERTAIN]), ("certain", number, [], "x", "a"))


def test_each_use_of_an_injective_event_is_held_against_each():
    forgery = Forgery(f"{ONCE} {EVENTS}", counted="begin end")
    shared = "raised(begin(a), here(a, bundle()))"
    forgery.cover(f"{shared} -> asks(bundle(a), {ENDED})", ("conclude", 0, [0], "somewhere"))
    (sharing,) = forgery.proving.sharings()
    assert forgery.invariant.tidied(sharing)


# The whole


@pytest.mark.parametrize(
    "text",
    [
        f"query event(goal) ==> mess(c, a). process {EVENTS}",
        f"query event(goal) ==> attacker(k). process {EVENTS}",
        f"restriction attacker(k) ==> false. {PLAIN}",
        f"set attacker = passive. {PLAIN}",
    ],
)
def test_messages_are_relayed_only_where_that_is_harmless(text):
    forgery = Forgery(text, relayed=True)
    with pytest.raises(Rejected, match="relayed"):
        check = Check(forgery.invariant, [], [])
        check._is_covered = True
        deque(check.answer(0, lambda name: forgery), 0)


def test_a_theorem_needs_the_whole_proof():
    forgery = Forgery(PLAIN)
    check = Check(forgery.invariant, [], [])
    with pytest.raises(Rejected, match="not been checked"):
        deque(check.answer(0, lambda name: forgery), 0)
    with pytest.raises(Rejected, match="not been answered"):
        check.theorem(0)
    with pytest.raises(TypeError, match="only the kernel"):
        Theorem(forgery.problem, 0, (), False, object())


def test_a_lemma_is_about_the_same_model():
    theorem = findings("horn", Forgery(PLAIN).problem)[0].theorem
    with pytest.raises(Rejected, match="another model"):
        Check(Forgery(PLAIN).invariant, [theorem], [])


def test_an_invariant_of_two_worlds_answers_its_own_query_alone():
    forgery = Forgery("noninterf s. query attacker(k). process out(c, k)")
    check = Check(forgery.invariant, [], [])
    check._is_covered = True
    with pytest.raises(Rejected, match="two worlds"):
        deque(check.answer(1, lambda name: forgery), 0)


def test_a_restriction_binds_only_a_biprocess():
    forgery = Forgery("restriction event(begin(a)) ==> false. equivalence (event begin(a); out(c, a)) (out(c, a))")
    with pytest.raises(Rejected, match="one world and not in the other"):
        Check(forgery.invariant, [], [])


def paired_rules(text, partners=None):
    invariant = Forgery(text).invariant
    forks = [[each for each in pi.nodes(side) if isinstance(each, pi.Parallel)] for side in invariant.sides.processes]
    setting = invariant.setting._replace(partners={tuple(each[0] for each in forks): partners} if partners else {})
    return list(Lockstep(invariant.constraints, invariant.sides, setting, invariant.problem.model).rules())


def test_threads_are_paired_one_to_one():
    text = "equivalence (out(c, a) | out(c, a)) (out(c, a) | out(c, b))"
    assert len(paired_rules(text, [1, 0])) == 2
    with pytest.raises(Rejected, match="one to one"):
        paired_rules(text, [0, 0])


@pytest.mark.parametrize(
    "text",
    [
        "equivalence (if a = b then (sync 1; out(c, b)) else (sync 2; out(c, a))) (sync 2; out(c, a))",
        f"""equivalence (in(c, x: {B}); if x = a then (sync 1 [one]; out(c, a)) else (sync 1 [two]; out(c, a)))
            (in(c, x: {B}); if x = b then (sync 1 [one]; out(c, a)) else (sync 1 [two]; out(c, a)))""",
    ],
)
def test_a_barrier_opens_on_both_sides_or_neither(text):
    with pytest.raises(Rejected, match="one side only"):
        paired_rules(text)


@pytest.mark.parametrize(
    ("text", "solved"),
    [
        (f"fun f({B}): {B}. {FORALL} f(xor(x, y)) = xor(f(x), f(y)). {SUMS}", []),
        (SECOND_XOR + "process out(c, choice[xor(k, l), s])", []),
        (SECOND_XOR + SUMS, [f"{END} -> att(xor(x, k))"]),
    ],
)
def test_the_kernel_has_no_rule_for_some_equations(text, solved):
    with pytest.raises(Undecided, match="no rule"):
        Forgery(text, solved)


def test_the_kernel_has_no_case_for_suchthat_in_two_worlds():
    with pytest.raises(Undecided, match="no case"):
        paired_rules(
            f"pred p({B}). clauses forall y: {B}; p(y). process let x: {B} suchthat p(x) in out(c, choice[x, a])"
        )


@pytest.mark.parametrize(
    ("constraints", "is_refuted"),
    [
        ("differ(x, x)", True),
        ("differ(x, y)", False),
        ("differ(pair(x, a), pair(any, a))", True),
        ("differ(pair(x, y), pair(any, any))", False),
        ("differ(x, pair(any, any))", False),
        ("differ(xor(x, xor(x, a)), a)", True),
        ("differ(xor(x, a), xor(any, k))", True),
        ("at_most(number(2), x) & at_most(x, number(1))", True),
        ("at_most(number(1), x) & at_most(x, number(2)) & differ(x, number(1))", False),
        ("at_most(number(1), x) & at_most(x, number(2)) & differ(x, number(1)) & differ(number(2), x)", True),
        ("at_most(a, x)", True),
        ("at_most(xor(x, y), z)", False),
    ],
)
def test_constraints_are_refuted_only_if_they_have_no_solution(constraints, is_refuted):
    forgery = Forgery(SUMS)
    clause: Clause = forgery.clause(f"{constraints} -> bad")
    assert forgery.invariant.constraints.refuted(clause.constraints) is is_refuted
