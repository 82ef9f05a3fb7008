"""Two worlds are proved alike, or told apart by a run that the kernel accepts, and never both."""

import json
from dataclasses import replace
from itertools import islice

import pytest

from elench.engine.evidence.explain.explanation import explain
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.horn.candidates import walked
from tests.differential.protocols import protocol
from tests.engine.provers.cases import DH, PRELUDE, B
from tests.running import check, findings, problem_of, verdicts

NEW = f"new n: {B}; new m: {B};"
DIFF = "set allowDiffPatterns = true. process"
CIPHER = f"""fun enc({B}, {B}): {B}. fun dec({B}, {B}): {B}.
    equation forall x: {B}, y: {B}; dec(enc(x, y), y) = x. equation forall x: {B}, y: {B}; enc(dec(x, y), y) = x."""

ALIKE = {
    "two fresh names": f"process {NEW} out(c, choice[n, m])",
    "ciphertexts under a secret key": "process out(c, senc(choice[a, b], k))",
    "a hash and a name": f"process !{NEW} out(c, choice[h((n, k)), m])",
    "branches that differ but look the same": f"""process in(c, x: {B}); {NEW}
        if x = choice[a, b] then out(c, h(n)) else out(c, m)""",
    "parallel outputs that are swapped": "process out(c, choice[a, b]) | out(c, choice[b, a])",
    "a rotation of three": "process out(c, choice[a, b]) | out(c, choice[b, h(a)]) | out(c, choice[h(a), a])",
    "votes that are swapped at a barrier": """process (out(c, h(a)); sync 1; out(c, choice[a, b]))
        | (out(c, h(b)); sync 1; out(c, choice[b, a]))""",
    "branches in another order": f"equivalence (out(c, a) | in(c, x: {B})) (in(c, y: {B}) | out(c, a))",
    "one replication or two": f"equivalence (!{NEW} out(c, n)) (!new z: {B}; !{NEW} out(c, h((z, n))))",
    "a private relay": f"process out(d, choice[a, b]) | in(d, x: {B}); out(c, senc(x, k))",
    "a table": "process insert t(a, choice[k, l]); get t(=a, y) in out(c, h(y))",
    "Diffie-Hellman": f"{DH} process {NEW} out(c, (exp(g, k), exp(g, l), choice[exp(exp(g, k), l), exp(g, n)]))",
    "diff patterns": f"{DIFF} !in(c, diff[x: {B}, y: {B}]); {NEW} out(c, diff[h((x, n, k)), h((y, n, m))])",
    "a strong secret": f"noninterf s. process !{NEW} out(c, senc((s, n), k))",
    "a strong secret among private names": "noninterf s among (k, h(l)). process out(c, s)",
    "a weak secret over a random text": f"{CIPHER} weaksecret s. process !{NEW} out(c, enc(n, s))",
    "a random-looking key": f"query secret x [real_or_random]. process !{NEW} let x = h((n, k)) in out(c, n)",
}
APART = {
    "two constants": "process out(c, choice[a, b])",
    "a repeated name": f"process {NEW} out(c, n); out(c, choice[n, m])",
    "a shape": f"process {NEW} out(c, choice[(n, m), n])",
    "a key that fits": "process out(c, senc(a, k)); out(c, choice[k, l])",
    "an answer on one side only": f"process in(c, x: {B}); if x = choice[a, k] then out(c, b)",
    "a test of a public part and a name": f"""process {NEW} out(c, n); in(c, x: {B});
        if x = choice[senc(a, n), k] then out(c, b)""",
    "a test of a pair with a public part": f"""process {NEW} out(c, n); in(c, x: {B});
        if x = choice[k, h((h(a), n))] then out(c, b)""",
    "a channel": "process out(choice[c, d], a)",
    "a key that leaks later": "process out(c, senc(choice[a, b], k)); phase 1; out(c, k)",
    "a row that is missing": "process insert t(choice[a, b], a); get t(=a, y) in out(c, y)",
    "a private relay": f"process out(d, choice[a, b]) | in(d, x: {B}); out(c, h(x))",
    "a static identifier": f"equivalence (!{NEW} !out(c, h(n))) (!{NEW} out(c, h(n)))",
    "a pad used twice": f"process {NEW} out(c, xor(k, a)); out(c, choice[xor(k, b), n])",
    "a linear dependency": f"process {NEW} out(c, (xor(k, l), xor(l, m), choice[xor(k, m), n]))",
    "diff patterns": f"{DIFF} !in(c, diff[x: {B}, y: {B}]); {NEW} out(c, diff[h((x, k)), h((y, m))])",
    "a hashed strong secret": "noninterf s. process out(c, h(s))",
    "deterministic encryption": "noninterf s. process out(c, senc(s, k)); out(c, senc(a, k))",
    "a weak secret as a key": f"weaksecret s. process {NEW} out(c, senc(n, s))",
    "a weak secret over a known text": f"{CIPHER} weaksecret s. process out(c, enc(a, s))",
    "a key that is confirmed": f"query secret x [real_or_random]. process new x: {B}; out(c, h(x))",
}
# No attacker can tell these apart, though no pairing of their steps shows it.
STRICTER = {
    "a barrier that one side never opens": "equivalence (sync 1) ((sync 1) | if a = b then sync 1)",
    "a relay on one side": f"equivalence (out(c, a)) (out(d, a) | in(d, x: {B}); out(c, x))",
    "a table on one side": "equivalence (out(c, a)) (insert t(a, a) | get t(x, y) in out(c, y))",
    "a lookup before the insertion": "equivalence (out(c, b)) (insert t(a, a) | get t(x, y) in 0 else out(c, b))",
    "copies that have begun": f"""equivalence (!in(c, x: {B}); out(c, x))
        (!in(c, x: {B}); out(d, x) | !in(d, y: {B}); out(c, y))""",
}


@pytest.mark.parametrize("name", ALIKE)
def test_worlds_that_are_alike_are_proved_so_and_the_certificate_holds(name):
    certificate = findings("horn", problem_of(PRELUDE + ALIKE[name]))[0].certificate
    check(problem_of(PRELUDE + ALIKE[name]), 0, json.loads(json.dumps(certificate)))


@pytest.mark.parametrize("name", APART)
def test_worlds_that_differ_are_told_apart_and_explained(name):
    problem = problem_of(PRELUDE + APART[name])
    query = problem.model.queries[0]
    attack = replay(problem, query, findings("horn", problem)[0].schedule)
    assert attack.distinction and explain(problem, query, attack).violation


@pytest.mark.parametrize("name", STRICTER)
def test_a_failed_proof_is_not_an_attack(name):
    assert verdicts("horn", PRELUDE + STRICTER[name]) != ["attack"]


def test_a_certificate_proves_no_other_pair():
    certificate = findings("horn", problem_of(PRELUDE + ALIKE["ciphertexts under a secret key"]))[0].certificate
    with pytest.raises(Rejected):
        check(problem_of(PRELUDE + "process out(c, senc(choice[a, b], a))"), 0, certificate)


@pytest.mark.parametrize("seed", range(25))
def test_a_process_is_never_told_apart_from_itself(seed):
    theory, process = replace(protocol(seed), queries=()).text().rsplit("\nprocess", 1)
    problem = problem_of(f"{theory}\nequivalence ({process}) ({process})")
    outcomes = list(islice(walked(problem, problem.model.queries[0].claim), 12))
    assert outcomes and all(isinstance(each, Rejected) for each in outcomes)


@pytest.mark.parametrize(
    "text",
    [
        "process (out(c, h(a)); out(c, choice[a, b])) | (out(c, h(b)); out(c, choice[b, a]))",
        "process (sync 1; out(c, choice[a, b])) | (sync 1; out(c, choice[b, b]))",
        "equivalence (sync 1; out(c, a)) ((sync 1; out(c, a)) | if a = b then sync 1)",
    ],
    ids=["no barrier", "no swap fits", "a barrier that stays shut"],
)
def test_threads_are_swapped_only_where_that_is_sound(text):
    assert verdicts("horn", PRELUDE + text) != ["proved"]


BOTH = f"diff[x: {B}, y: {B}]"
UNBOUND = {
    "the first side sends the second's": f"in(c, {BOTH}); out(c, diff[y, a])",
    "a pattern on the second side alone": f"in(c, diff[x: {B}, (y: {B}, z: {B})]); out(c, y)",
    "a get tests the first row": f"insert t(diff[a, b], a); get t({BOTH}, z) suchthat x = a in out(c, diff[a, b])",
    "a get tests the second row": f"insert t(diff[a, b], a); get t({BOTH}, z) suchthat y = b in out(c, diff[a, b])",
    "the first value fails": f"let {BOTH} = diff[sdec(a, k), a] in out(c, diff[a, x]) else out(c, b)",
    "the first match fails": f"let diff[(x: {B}, z: {B}), y: {B}] = a in out(c, diff[a, x]) else out(c, b)",
    "within a term": f"out(c, let {BOTH} = diff[a, b] in diff[b, x])",
}


@pytest.mark.parametrize("name", UNBOUND)
def test_a_side_that_reads_what_the_other_has_not_bound_is_no_crash_and_no_proof(name):
    assert verdicts("horn", f"{PRELUDE} {DIFF} {UNBOUND[name]}") != ["proved"]


def test_a_diff_pattern_within_another_is_read_on_the_outer_side():
    process = f"in(c, diff[diff[x: {B}, z: {B}], y: {B}]); out(c, diff[x, y])"
    assert verdicts("horn", f"{PRELUDE} {DIFF} {process}") == ["proved"]
