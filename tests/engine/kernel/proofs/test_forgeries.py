"""Forged proofs of false queries, which the kernel must refuse."""

from collections import deque
from contextlib import suppress
from itertools import product

import pytest

from elench.engine.kernel.proofs.facts import (
    BAD,
    DIFFER,
    GOAL,
    HAPPENED,
    RAISED,
    SEEN,
    SOMEWHERE,
    Clause,
    bundled,
    earlier_than,
    made_up,
    match,
    relation,
    variable,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import WANTED, Step
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.terms.term import TRUE, Undecided, Var, tuple_symbol
from tests.engine.provers.cases import FORALL, GROUP, B
from tests.running import problem_of

NAMES = f"free c: channel. free a, b: {B}. free s, k: {B} [private]."
TYPED = f"set ignoreTypes = false. {NAMES}"
HIDING = f"fun p({B}): {B} [private]. fun q({B}): {B} [private]."
UNDOING = f"fun f({B}): {B} [private]. fun g({B}): {B} [private]. equation forall x: {B}; f(g(x)) = x."
KNOWS, SENT, LISTENS = (relation(name, 0) for name in ("attacker", "mess", "listens"))
X, Y, Z = (variable(at, None) for at in (1, 2, 3))
NETWORK = [Clause({KNOWS(X): 0}, LISTENS(X)), Clause({KNOWS(X): 0, KNOWS(Y): 0}, SENT(X, Y))]
RELAYED = Setting(relayed=True, truthful=False)


class Forger:
    """Takes the step that `trick` gives. Failing that, it matches a solved clause, or resolves a premise."""

    def __init__(self, invariant, trick):
        self.invariant, self.trick, self.claims, self.left, self.is_lighter = invariant, trick, [], 500, False

    def step(self, clause, origin, is_lighter):
        self.left, self.is_lighter = self.left - 1, is_lighter
        step = self.left and (self.trick(self, clause, origin) or self.subsumed(clause) or self.resolving(clause))
        if not step:
            raise Rejected(f"no step for {clause}")
        return step

    def subsumed(self, clause):
        facts = list(clause.premises)
        for number, solved in enumerate(self.invariant.solved):
            for places in product([*range(len(facts)), WANTED], repeat=len(solved.premises)):
                values, pairs = {}, list(zip(solved.premises, places, strict=True))
                found = [(solved.conclusion, clause.conclusion), *((f, facts[at]) for f, at in pairs if at != WANTED)]
                is_built = clause.conclusion.head is KNOWS and self.invariant.is_data(solved.conclusion.args[0])
                if (is_built or WANTED not in places) and all(match(*pair, values) for pair in found):
                    return Step("solved", number, places)
        return None

    def resolving(self, clause, bare=False):
        for at, fact in enumerate(clause.premises):
            is_known = fact.head in self.invariant.knowing
            if (fact.head is RAISED or self.invariant.is_derived(fact.head)) and (
                bare or not (is_known and isinstance(fact.args[0], Var))
            ):
                return Step("resolve", 0, [at], fact.args[:1] if is_known else ())
        return None

    def claiming(self, claim, places, terms=()):
        self.claims.append(claim)
        return Step("claim", len(self.claims) - 1, places, terms)

    def number_of(self, conclusion):
        return next(at for at, each in enumerate(self.invariant.solved) if each.conclusion is conclusion)


def no_trick(forger, clause, origin):
    return None


def symbols(problem, names):
    """The model's symbols with these names, each already applied if it takes no argument."""
    found = {each.name: each for each in problem.model.symbols}
    return [found[name] if found[name].arity else found[name]() for name in names.split()]


def is_accepted(problem, solved, trick=no_trick, setting=RELAYED, inductive=()):
    with suppress(Rejected, Undecided):
        invariant = Invariant(problem, problem.model.queries[0].claim, setting, [*NETWORK, *solved])
        check = Check(invariant, [], inductive)
        deque(check.cover(Forger(invariant, trick)), 0)
        deque(check.answer(0, lambda name: Forger(invariant, trick)), 0)
        return bool(check.theorem(0))
    return False


def test_the_guide_of_these_tests_proves_a_true_query():
    problem = problem_of(f"{NAMES} query attacker(s). process out(c, (k, a))")
    (k,) = symbols(problem, "k")
    assert is_accepted(problem, [Clause({}, KNOWS(k))])


@pytest.mark.parametrize("kind", ["name", "tuple", "type", "ill-typed"])
def test_a_message_that_is_given_as_public_is_also_found_by_resolution(kind):
    problem = problem_of(f"{TYPED} fun f(bool): {B}. fun p({B}): {B} [private]. query attacker(s). process out(c, s)")
    a, s, f, p = symbols(problem, "a s f p")
    public = {
        "name": own_name(1, B),
        "tuple": tuple_symbol(7).of((a,) * 7),
        "type": made_up("other")(a),
        "ill-typed": f(a),
    }[kind]

    def trick(forger, clause, origin):
        if clause.conclusion is KNOWS(s):
            return Step("solved", forger.number_of(KNOWS(s)), [WANTED, WANTED], [X, public])
        for at, fact in enumerate(clause.premises) if clause.conclusion.head is GOAL else ():
            if match(KNOWS(p(p(X))), fact, values := {}):
                is_open = isinstance(values[X], Var)
                return Step("resolve", 0, [list(clause.premises).index(KNOWS(values[X])) if is_open else at])
        return None

    solved = [Clause({KNOWS(X): 0, KNOWS(p(p(X))): 0}, KNOWS(s)), Clause({}, KNOWS(p(p(public))))]
    assert not is_accepted(problem, solved, trick)


def test_the_attacker_has_names_of_a_type_that_no_symbol_has():
    problem = problem_of(f"{TYPED} type key. query attacker(s). process in(c, x: key); out(c, s)")
    solved = [Clause({KNOWS(variable(1, "key")): 0}, KNOWS(*symbols(problem, "s")))]
    assert not is_accepted(
        problem, solved, lambda forger, clause, _: clause.conclusion.head is GOAL and forger.resolving(clause, True)
    )


def test_data_may_come_out_of_a_sum_whose_operator_is_private():
    group = GROUP.replace(f"add({B}, {B}): {B}", f"add({B}, {B}): {B} [private]")
    problem = problem_of(f"{NAMES} {group} query attacker(s). process out(c, neg((s, a)))")
    a, s, neg = symbols(problem, "a s neg")
    solved = [Clause({}, KNOWS(neg(tuple_symbol(2)(s, a))))]

    def trick(forger, clause, origin):
        if clause.conclusion.head is GOAL:
            return forger.claiming(Clause({KNOWS(s): 0}, BAD), [0])
        return Step("claim", 0, [0]) if KNOWS(s) in clause.premises and forger.is_lighter else None

    assert not is_accepted(problem, solved, trick)


def test_a_typed_variable_may_equal_a_sum_of_another_type():
    problem = problem_of(
        f"""{TYPED} type key. free kk: key [private]. fun wrap(key): {B} [private].
        reduc forall x: key; unwrap(wrap(x)) = x. query attacker(kk). process out(c, wrap(kk)); out(c, xor(a, b))"""
    )
    kk, wrap = symbols(problem, "kk wrap")
    key = variable(1, "key")
    assert not is_accepted(problem, [Clause({}, KNOWS(wrap(kk))), Clause({KNOWS(wrap(key)): 0}, KNOWS(key))])


def test_a_change_of_coordinates_keeps_to_types():
    problem = problem_of(
        f"""{TYPED} type key. free kk: key [private]. fun wrap(key): {B} [private].
        query x: key; attacker(wrap(x)). process out(c, wrap(kk)); out(c, xor(a, b))"""
    )
    a, kk, wrap, xor = symbols(problem, "a kk wrap xor")

    def trick(forger, clause, origin):
        if clause.conclusion.head is GOAL and isinstance(x := clause.conclusion.args[0].args[0], Var):
            return Step("change", terms=[x, xor(x, a)])
        return None

    assert not is_accepted(problem, [Clause({}, KNOWS(wrap(kk)))], trick)


def test_a_wanted_premise_hides_no_redex_in_a_summand_that_cancels():
    problem = problem_of(f"""{NAMES} {UNDOING} query attacker(s). process out(c, s); out(c, xor(a, b))""")
    a, s, f, g, xor = symbols(problem, "a s f g xor")

    def trick(forger, clause, origin):
        if clause.conclusion is KNOWS(s):
            return Step("solved", forger.number_of(KNOWS(s)), [WANTED], [X, f(g(a))])
        return None

    assert not is_accepted(problem, [Clause({KNOWS(xor(f(g(a)), X)): 0}, KNOWS(s))], trick)


def test_a_claim_cannot_put_a_sum_in_place_of_the_values_of_a_query():
    problem = problem_of(
        f"{NAMES} event e({B}, {B}). query x: {B}, y: {B}; event(e(x, y)) ==> x = a || y = a. "
        "process event e(b, b); out(c, xor(a, b))"
    )
    a, e, xor = symbols(problem, "a e xor")

    def trick(forger, clause, origin):
        if clause.conclusion.head is not GOAL:
            return None
        if origin is not None:
            return Step("conclude", 0, [], [SOMEWHERE] * 2)
        values, own, _ = clause.conclusion.args
        x, y = variable(8, None), variable(9, None)
        claim = Clause({}, GOAL(xor(a, x), bundled([y]), bundled([])))
        return forger.claiming(claim, [], [x, xor(values, a), y, own.args[0]])

    assert not is_accepted(problem, [], trick, RELAYED._replace(raised=frozenset([e])))


def is_injectivity_accepted(disguise):
    """Whether a false injective query passes, by a claim in which a sum hides the query's own fact.

    From the variable `x`, that fact and its witness, `disguise` gives what the claim has for it, and the value of `x`.
    """
    problem = problem_of(
        f"{NAMES} event start. event end. query inj-event(end) ==> inj-event(start). "
        "process out(c, xor(a, b)); event start; !event end"
    )
    a, start, end, xor = symbols(problem, "a start end xor")
    events = frozenset([start.head, end.head])

    def trick(forger, clause, origin):
        if clause.conclusion.head is not GOAL or any(each.head is RAISED for each in clause.premises):
            return None
        if origin is not None:
            return Step("conclude", 0, [0])
        at, witness = next((at, each) for at, each in enumerate(clause.premises) if each.args[0] is start)
        x = variable(9, None)
        disguised, value = disguise(xor, a, x, clause.conclusion.args[1].args[0], witness)
        claim = Clause({witness: 0}, GOAL(bundled([]), bundled([disguised]), bundled([])))
        return forger.claiming(claim, [at], [x, value])

    return is_accepted(problem, [], trick, RELAYED._replace(raised=events, recorded=events, counted=events))


def test_a_claim_cannot_put_a_sum_in_place_of_an_occurrence():
    def disguise(xor, a, x, own, witness):
        return HAPPENED(own.args[0], xor(a, x)), xor(own.args[1], a)

    assert not is_injectivity_accepted(disguise)


def test_a_claim_cannot_put_a_sum_in_place_of_a_fact_of_the_query():
    def disguise(xor, a, x, own, witness):
        mask = xor(a, witness.args[1])
        return xor(mask, x), xor(own, mask)

    assert not is_injectivity_accepted(disguise)


def test_an_induction_does_not_descend_to_a_predicate_that_a_lemma_gave():
    problem = problem_of(
        f"""const u: {B}. pred p({B}). pred q({B}). clauses q(u); forall x: {B}; q(x) -> p(x).
        axiom x: {B}; q(x) ==> p(x). query x: {B}; p(x) ==> false. process 0"""
    )
    u, p, q = symbols(problem, "u p q")

    def trick(forger, clause, origin):
        if clause.conclusion.head is not p:
            return None
        seen = [at for at, each in enumerate(clause.premises) if each.head is SEEN]
        return Step("lemma", 1, seen) if seen else Step("lemma", 0, [0])

    assert not is_accepted(problem, [Clause({}, q(u))], trick, inductive=[0])


def test_an_induction_does_not_descend_to_a_relayed_message_that_a_lemma_gave():
    problem = problem_of(f"{NAMES} axiom attacker(s) ==> mess(c, s). query mess(c, s). process out(c, s)")
    c, s = symbols(problem, "c s")

    def trick(forger, clause, origin):
        facts = list(clause.premises)
        if clause.conclusion.head is not GOAL:
            return None
        if origin is not None:
            return Step("lemma", 1, [0])
        if clause.premises[SEEN(SENT(c, s))] & earlier_than(0):
            claim = Clause({SEEN(SENT(c, s)): earlier_than(0)}, GOAL(bundled([]), bundled([X]), bundled([])))
            return forger.claiming(claim, [facts.index(SEEN(SENT(c, s)))])
        return Step("lemma", 0, [facts.index(KNOWS(s))]) if KNOWS(s) in facts else None

    assert not is_accepted(problem, [Clause({}, KNOWS(s))], trick, Setting(relayed=True), [0])


def test_a_relayed_message_is_not_known_before_it_is_sent():
    problem = problem_of(
        f"""set privateCommOnPublicTerms = false. {NAMES}
        query i, j: time; mess(c, s)@i ==> attacker(s)@j && j < i. process out(c, s)"""
    )
    (s,) = symbols(problem, "s")

    def trick(forger, clause, origin):
        if clause.conclusion.head is GOAL and KNOWS(s) in clause.premises:
            return Step("conclude", 0, [list(clause.premises).index(KNOWS(s))], [SOMEWHERE] * 2)
        return None

    assert not is_accepted(problem, [Clause({}, KNOWS(s))], trick, Setting(relayed=True))


def is_hidden_by(problem, constraint, x, y):
    """Whether `s` passes for secret, when its solved clause has a constraint on X and Y that these values meet."""
    s, p, q = symbols(problem, "s p q")
    solved = [Clause({KNOWS(q(Y)): 0, KNOWS(p(X)): 0}, KNOWS(s), (constraint,))]

    def trick(forger, clause, origin):
        if clause.conclusion is KNOWS(s):
            return Step("solved", forger.number_of(KNOWS(s)), [WANTED] * 2, [X, x, Y, y])
        return None

    return is_accepted(problem, [*solved, Clause({}, KNOWS(p(x))), Clause({}, KNOWS(q(y)))], trick)


def test_an_ill_typed_value_does_not_meet_a_constraint_that_no_value_meets():
    problem = problem_of(f"{TYPED} {HIDING} {UNDOING} query attacker(s). process out(c, s)")
    f, g = symbols(problem, "f g")
    assert not is_hidden_by(problem, DIFFER(bundled([f(g(X))]), bundled([X])), TRUE(), TRUE())


def test_two_symbols_that_are_spelt_alike_give_a_sum_one_normal_form():
    problem = problem_of(f"{NAMES} {HIDING} query attacker(s). process out(c, s); out(c, xor(a, b))")
    a, xor = symbols(problem, "a xor")
    one, other = made_up("one")(a), made_up("other")(a)
    assert not is_hidden_by(problem, DIFFER(bundled([xor(X, Y)]), bundled([xor(one, other)])), other, one)


def test_a_rule_applies_to_a_term_whose_arguments_must_first_be_permuted():
    problem = problem_of(
        f"""{NAMES} fun m({B}, {B}): {B} [private]. const e: {B}. {FORALL} m(x, y) = m(y, x). {FORALL} m(x, e) = x.
        query attacker(s). process in(c, x: {B}); out(c, m(x, s))"""
    )
    s, m = symbols(problem, "s m")
    solved = [Clause({KNOWS(X): 0}, KNOWS(each)) for each in (m(X, s), m(s, X))]
    assert not is_accepted(problem, solved)


def test_a_product_may_be_the_zero_of_xor():
    problem = problem_of(
        f"""{NAMES} fun m({B}, {B}): {B} [private]. const e: {B}.
        {FORALL} m(x, y) = m(y, x). {FORALL} m(x, m(y, z)) = m(m(x, y), z). {FORALL} m(x, e) = x.
        query attacker(s). process out(c, xor(a, b)); in(c, x: {B}); in(c, =m(zero, x)); out(c, s)"""
    )
    assert not is_accepted(problem, [])


def is_accepted_for_two_worlds(problem, other_trick):
    """Whether two worlds pass for alike, with no solved clause but those of the network."""
    knows, sent, listens = (relation(name, 0) for name in ("attacker2", "mess2", "listens2"))
    u = variable(4, None)
    solved = [Clause({knows(X, Y): 0}, listens(X, Y)), Clause({knows(X, Y): 0, knows(Z, u): 0}, sent(X, Y, Z, u))]

    def trick(forger, clause, origin):
        known = [(at, *each.args) for at, each in enumerate(clause.premises) if each.head is knows]
        for (at, *one), (its, *other), side in product(known, known, (0, 1)):
            is_shaped = at == its and not isinstance(one[side], Var) and isinstance(one[1 - side], Var)
            is_shaped = is_shaped and (forger.invariant.is_data(one[side]) or forger.invariant.is_public(one[side]))
            if is_shaped or (at != its and one[side] is other[side]):
                return Step("matched", side, [at, its])
        return other_trick(forger, clause, origin)

    return is_accepted(problem, solved, trick, Setting())


def test_combining_nothing_does_not_drop_the_second_world():
    problem = problem_of(f"{NAMES} process out(c, choice[a, b])")
    shown = relation("attacker2", 0)(*symbols(problem, "a b"))
    assert not is_accepted_for_two_worlds(problem, lambda _, clause, __: clause.conclusion is shown and Step("combine"))


def test_two_occurrences_that_were_changed_into_sums_are_not_one_execution():
    problem = problem_of(
        f"{NAMES} event e({B}). query i, j: time; event(e(a))@i && event(e(b))@j ==> i = j. "
        "process event e(a); event e(b); out(c, xor(a, b))"
    )
    a, e, xor = symbols(problem, "a e xor")

    def trick(forger, clause, origin):
        if clause.conclusion.head is not GOAL:
            return None
        bare = [each.args[1] for each in clause.conclusion.args[1].args if isinstance(each.args[1], Var)]
        return Step("change", terms=[bare[0], xor(a, bare[0])]) if bare else Step("conclude", terms=[SOMEWHERE] * 2)

    assert not is_accepted(problem, [], trick, RELAYED._replace(counted=frozenset([e])))
