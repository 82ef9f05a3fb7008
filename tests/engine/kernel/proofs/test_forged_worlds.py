"""Forged proofs that play on two worlds, on universal variables, or on a sum in the place of a fact."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import product

from elench.engine.analyses.recheck import Refused, recheck
from elench.engine.evidence.report.document import digest
from elench.engine.kernel.proofs.facts import (
    BAD,
    DIFFER,
    GOAL,
    RAISED,
    Clause,
    any_value,
    bundled,
    relation,
    variable,
)
from elench.engine.kernel.proofs.obligations import WANTED, Step
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.language.model.sides import TEST_CHANNEL, random_symbol
from elench.engine.source import Source
from elench.engine.terms.term import BOOL, EQUAL, TRUE, Var, tuple_symbol
from tests.engine.kernel.proofs.test_forgeries import (
    HIDING,
    KNOWS,
    NAMES,
    RELAYED,
    TYPED,
    UNDOING,
    X,
    Y,
    is_accepted,
    is_hidden_by,
    symbols,
)
from tests.engine.provers.cases import B
from tests.running import findings, problem_of, verdicts


def differ(one, other):
    return DIFFER(bundled([one]), bundled([other]))


def test_an_equation_with_a_universal_variable_does_not_entail_everything():
    problem = problem_of(f"{NAMES} query attacker(s). process out(c, s)")
    a, b, s = symbols(problem, "a b s")
    solved = [Clause({}, KNOWS(s), (EQUAL(any_value(0, None), a), differ(a, b)))]

    def trick(forger, clause, origin):
        return (
            clause.conclusion.head is GOAL
            and clause.constraints
            and forger.claiming(Clause({}, BAD, (differ(a, a),)), [])
        )

    assert not is_accepted(problem, solved, trick)


def test_a_universal_variable_has_no_type_where_types_are_ignored():
    problem = problem_of(f"{NAMES} {HIDING} {UNDOING} query attacker(s). process out(c, s)")
    f, g = symbols(problem, "f g")
    assert not is_hidden_by(problem, differ(f(g(X)), any_value(0, BOOL)), TRUE(), TRUE())


def test_an_ill_typed_sum_does_not_meet_a_constraint_that_its_normal_form_fails():
    problem = problem_of(f"{TYPED} {HIDING} query attacker(s). process out(c, s); out(c, xor(a, b))")
    s, p, xor, zero = symbols(problem, "s p xor zero")
    pair = tuple_symbol(2)
    solved = [
        Clause({KNOWS(p(pair(X, Y))): 0}, KNOWS(s), (differ(xor(X, Y), any_value(0, BOOL)),)),
        Clause({}, KNOWS(p(pair(TRUE(), zero)))),
    ]

    def trick(forger, clause, origin):
        if clause.conclusion is KNOWS(s):
            return Step("solved", forger.number_of(KNOWS(s)), [WANTED], [X, TRUE(), Y, zero])
        return None

    assert not is_accepted(problem, solved, trick)


def test_a_claim_cannot_put_a_sum_in_place_of_an_event():
    problem = problem_of(f"{NAMES} event e. query event(e). process event e; out(c, xor(a, b))")
    a, e, xor = symbols(problem, "a e xor")

    def trick(forger, clause, origin):
        if clause.conclusion.head is not GOAL:
            return None
        raised = next(iter(clause.premises))
        return forger.claiming(Clause({RAISED(xor(a, X), raised.args[1]): 0}, BAD), [0], [X, xor(e, a)])

    assert not is_accepted(problem, [], trick, RELAYED._replace(raised=frozenset([xor])))


def matching(forger, clause, origin):
    """Use the match of the two worlds wherever it tells something new."""
    invariant = forger.invariant
    known = [(at, f.args[0], f.args[-1]) for at, f in enumerate(clause.premises) if f.head in invariant.knowing]
    for (at, *one), (its, *other), side in product(known, known, (0, 1)):
        seen, unseen = one[side], one[1 - side]
        is_shaped = invariant.is_data(seen) or (seen.type in invariant.types and not unseen.type)
        is_told = seen is not unseen and (invariant.is_public(seen) or (is_shaped and isinstance(unseen, Var)))
        if is_told if at == its else seen is other[side] and unseen is not other[1 - side]:
            return Step("matched", side, [at, its])
    return None


def test_a_passive_attacker_sees_the_value_that_is_real_or_random():
    problem = problem_of(f"set attacker = passive. {NAMES} query secret x [real_or_random]. process let x = a in 0")
    (a,), test = symbols(problem, "a"), TEST_CHANNEL()
    knows, sent, listens = (relation(name, 0) for name in ("attacker2", "mess2", "listens2"))
    solved = [Clause({knows(X, Y): 0}, listens(X, Y)), Clause({}, sent(test, test, a, random_symbol(1, B)(X)))]

    def trick(forger, clause, origin):
        heads = [each.head for each in clause.premises]
        at = next((heads.index(each) for each in (sent, listens) if each in heads), None)
        if at is None and any(each.head is knows and test in each.args for each in clause.premises):
            at = next(at for at, each in enumerate(clause.premises) if each.head is knows and test in each.args)
        return matching(forger, clause, origin) if at is None else Step("resolve", 0, [at])

    assert not is_accepted(problem, solved, trick, Setting())


def test_a_wrong_guess_has_the_type_of_the_secret():
    assert verdicts("horn", f"{TYPED} weaksecret s. process out(c, a)") == ["proved"]


def test_a_solved_clause_has_no_typed_variable_where_types_are_ignored():
    problem = problem_of(f"{NAMES} query attacker(s). process out(c, s)")
    (s,), key = symbols(problem, "s"), variable(1, "key")

    def trick(forger, clause, origin):
        return clause.conclusion is KNOWS(s) and Step("solved", forger.number_of(KNOWS(key)), [], [key, s])

    assert not is_accepted(problem, [Clause({}, KNOWS(key))], trick)


def test_a_theorem_cannot_be_copied_to_another_query():
    problem = problem_of(f"{NAMES} query attacker(k). query attacker(s). process out(c, s)")
    theorem, copied = findings("horn", problem)[0].theorem, None
    assert theorem
    with suppress(TypeError, ValueError):
        copied = replace(theorem, query=1)
    assert not copied


def test_a_proof_beside_an_attack_is_not_shown_as_rechecked_on_the_word_of_the_report(tmp_path):
    (model := tmp_path / "model.pv").write_text(f"{NAMES} query attacker(s). query attacker(k). process out(c, s)")
    command = [sys.executable, "-m", "elench.tui", "verify", model, "--backend", "horn", "--timeout", "10", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False, timeout=60).stdout)
    attacked, proved = report["results"]
    attacked["contradiction"] = proved | {"evidence": proved["evidence"] | {"certificate": {"kind": "saturation"}}}
    with suppress(Refused):
        checked = recheck(Source("report.json", json.dumps(report | {"digest": digest(report)})))
        assert not checked.report.results[0].answer.contradicted.proof.rechecked
