"""The core of resolution, held against plain versions of its algorithms on seeded random terms."""

from itertools import permutations, product
from random import Random

import pytest

from elench.engine.kernel.proofs import facts
from elench.engine.kernel.proofs.facts import variable
from elench.engine.provers.horn.core.clause import Draft, Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.loop import Loop
from elench.engine.provers.horn.core.matching import is_instance, match
from elench.engine.provers.horn.core.store import Store
from elench.engine.provers.horn.core.substitution import UNSTORED, Instantiation, fact_apart, renamed_apart
from elench.engine.provers.horn.core.subsumption import Subsumption
from elench.engine.provers.horn.core.trail import TRAIL
from elench.engine.provers.horn.core.unification import unifier
from elench.engine.terms.term import DEEPEST, Kind, Symbol, Var, substitute, variables
from elench.engine.terms.unify import resolved, unify

A, B, F, G = (Symbol(name, Kind.CONSTRUCTOR, (None,) * arity) for name, arity in zip("abfg", (0, 0, 1, 2), strict=True))
P, Q = (Symbol(name, Kind.PREDICATE, (None,)) for name in "pq")
X, Y, Z = (variable(number, None) for number in (1, 2, 70))  # the last has a mask beyond a machine word


@pytest.fixture(autouse=True)
def empty_trail():
    yield
    assert TRAIL.size == 0 and X.value is Y.value is Z.value is None


def term(draw, depth=3):
    head = draw.choice([X, Y, Z, A, B, *[F, G, G] * depth])
    return head if isinstance(head, Var) else head(*(term(draw, depth - 1) for _ in range(head.arity)))


def instance_of(draw, pattern):
    return substitute(pattern, {each: term(draw, 1) for each in (X, Y, Z)})


def test_a_unifier_is_as_general_as_the_plain_one():
    draw, solved = Random(1), 0
    for _ in range(2000):
        left = term(draw)
        right = instance_of(draw, left) if draw.random() < 0.5 else term(draw)
        found, plain = unifier([(left, right)]), unify([(left, right)])
        assert (found is None) == (plain is None)
        if found is not None:
            solved += 1
            ours, theirs = resolved(left, found), resolved(left, plain)
            assert ours is resolved(right, found) and is_instance(ours, theirs) and is_instance(theirs, ours)
    assert 300 < solved < 1700


def test_unification_respects_types_and_earlier_bindings():
    key, nonce = variable(1, "key"), variable(2, "nonce")
    assert unifier([(key, nonce)]) is None
    assert unifier([(key, Y)]) == unifier([(Y, key)]) == {Y: key}
    assert unifier([(F(X), F(Y))], {X: A()}) == {X: A(), Y: A()}
    assert unifier([(Y, F(X))], {X: F(Y)}) is None


def test_shared_terms_cost_their_size_as_graphs():
    left, right = X, A()
    for _ in range(200):
        left, right = G(left, left), G(right, right)
    assert unifier([(left, right)]) == {X: A()} and is_instance(right, left)
    assert Instantiation({X: A()}, X.mask, False).term(left) is right


def test_a_match_is_the_kernels():
    draw = Random(2)
    for _ in range(2000):
        pattern, ours, theirs = term(draw), {X: A()}, {X: A()}
        other = instance_of(draw, pattern) if draw.random() < 0.7 else term(draw)
        found = match(pattern, other, ours)
        assert found == facts.match(pattern, other, theirs) and ours == (theirs if found else {X: A()})


def test_an_instantiation_numbers_each_new_variable_apart():
    draw = Random(3)
    for _ in range(500):
        own, other = term(draw), renamed_apart(term(draw))
        bindings = unifier([(other, X)]) or {}
        image = Instantiation(bindings, own.mask | X.mask, False).term(G(own, other))
        plain = resolved(G(own, other), bindings)
        assert not image.mask & UNSTORED and is_instance(image, plain) and is_instance(plain, image)


def test_two_instantiations_may_take_turns():
    one, other = Instantiation({X: A()}, X.mask, False), Instantiation({X: B()}, X.mask, False)
    fresh = one.term(F(renamed_apart(Y)))
    assert [each.term(F(X)) for each in (one, other, one)] == [F(A()), F(B()), F(A())]
    other.term(F(renamed_apart(Y)))
    assert one.term(F(renamed_apart(Y))) is fresh


def test_the_index_misses_no_entry_and_forgets_the_removed():
    draw, index = Random(4), Index()
    stored = [term(draw, 4) for _ in range(300)]
    for number in [index.add(each, at) for at, each in enumerate(stored)][::3]:
        index.remove(number)
    kept = [(at, each) for at, each in enumerate(stored) if at % 3]
    for asked in (term(draw, 4) for _ in range(100)):
        for found, fits in (
            (index.generalisations(asked), lambda each, asked=asked: is_instance(asked, each)),
            (index.instances(asked), lambda each, asked=asked: is_instance(each, asked)),
            (index.unifiable(asked), lambda each, asked=asked: unifier([(renamed_apart(each), asked)]) is not None),
        ):
            assert {at for at, each in kept if fits(each)} <= set(found) <= {at for at, _ in kept}
    assert len(index.instances(G(F(A()), B()))) < 10


def prepared(subsumption, premises, conclusion):
    clause = Horn(Draft(dict.fromkeys(premises, 0), conclusion))
    subsumption.prepare(clause)
    return clause


@pytest.mark.parametrize("blocking", [frozenset(), frozenset([Q])])
def test_subsumption_is_that_of_trying_every_placing(blocking):
    draw, subsumption, held = Random(5), Subsumption(lambda known, fact: True, blocking), 0
    for _ in range(1500):
        premises = [draw.choice([P, Q])(term(draw, 1)) for _ in range(3)]
        general = prepared(subsumption, premises, P(term(draw, 1)))
        values = {each: term(draw, draw.randint(0, 1)) for each in (X, Y, Z)}
        others = [substitute(each, values) for each in premises if draw.random() < 0.85] + [Q(term(draw, 1))]
        specific = prepared(subsumption, others, substitute(general.conclusion, values))
        expected = False
        for places in product(specific.premises, repeat=len(general.premises)):
            counted, matched = [each for each in places if each.head not in blocking], {}
            pairs = zip([general.conclusion, *general.premises], [specific.conclusion, *places], strict=True)
            expected |= len(set(counted)) == len(counted) and all(facts.match(*pair, matched) for pair in pairs)
        assert subsumption.subsumes(general, specific) == expected
        held += expected
    assert 300 < held < 1400


def test_a_constraint_that_raises_leaves_nothing_bound():
    subsumption = Subsumption(lambda known, fact: 1 / 0, frozenset())
    clause = Horn(Draft({P(X): 0}, Q(X), (P(X),)))
    subsumption.prepare(clause)
    with pytest.raises(ZeroDivisionError):
        subsumption.subsumes(clause, clause)


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_premises_fold_only_where_the_conclusion_stays(order):
    subsumption, premises = Subsumption(lambda known, fact: True, frozenset()), [P(F(X)), P(F(Y)), P(G(X, X))]
    draft = Draft({premises[at]: 0 for at in order}, Q(X))
    assert subsumption.folding(draft, premises)[Y] is X
    assert subsumption.folding(draft.with_conclusion(Q(G(X, Y))), premises) is None


class Plain:
    """Resolution that selects the first premise."""

    def admits(self, clause):
        clause.selected = next(iter(clause.premises), None)
        return True

    def resolvents(self, clause, fact, solved, extra):
        if (bindings := unifier([(fact_apart(solved.conclusion), fact)])) is None:
            return []
        rest = {each: 0 for each in clause.premises if each is not fact}
        return [Horn(Draft(rest, clause.conclusion).bound(bindings, False), None, (clause, solved))]

    def keys(self, fact, is_selected):
        return [fact]

    def replacement(self, clause):
        return None

    def factors(self, *given):
        return []

    woken = corollaries = factors


def test_the_loop_derives_a_transitive_closure_and_stops():
    nodes = [A(), F(A()), F(F(A())), B()]
    edges = [Draft({}, P(G(*pair))) for pair in ((nodes[0], nodes[1]), (nodes[1], nodes[2]), (nodes[2], nodes[0]))]
    chaining = Draft({P(G(X, Y)): 0, P(G(Y, Z)): 0}, P(G(X, Z)))
    store = Store(Subsumption(lambda known, fact: True, frozenset()), lambda clause: False)
    store.push([*map(Horn, [chaining, *edges])])
    assert sum(1 for _ in Loop(Plain(), store, Index()).run()) < 100
    derived = [each.conclusion for each in store.clauses if each.alive and not each.premises]
    assert not variables(derived) and set(derived) == {P(G(*pair)) for pair in product(nodes[:3], repeat=2)}


def test_a_term_too_deep_for_compiled_recursion_is_refused():
    deep, head = A(), Symbol("deep", Kind.CONSTRUCTOR, (None,))
    with pytest.raises(RecursionError):
        for _ in range(DEEPEST):
            deep = head(deep)
