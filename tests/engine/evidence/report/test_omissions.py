"""A result says which attacks a model's laws of a group leave out."""

import pytest

from elench.engine.evidence.omissions import left_out
from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.results import Bounded, Options, Reason, Report, Result, Unknown
from elench.engine.evidence.text.verdicts import equation_sentences
from elench.engine.provers.interface import Searched
from elench.tui.text.report import report_lines
from tests.engine.terms import own_laws as own
from tests.running import group_problem, problem_of

QUERY = "free s: Z [private]. query attacker(s). process 0"
UNDONE = "reduc forall u: G, x: Z; root(exp(u, x), x) = u."


def lacks(equations):
    return "; ".join(left_out(problem_of(own.DECLARED + equations + QUERY)))


@pytest.mark.parametrize(
    ("equations", "said", "unsaid"),
    [
        (own.on_g(own.COMMUTING), "no products of elements", "base"),
        (own.EXACT["Tamarin's"], "no sums of exponents, so no key recovery from nonce reuse", "unblinding"),
        (own.EXACT["Tamarin's, with a neutral element"], "rogue keys", "identity"),
        (own.EXACT["a module"], "no unblinding", "rogue"),
        (own.INEXACT["sums on g"], "only for the base g", "no sums"),
    ],
)
def test_what_is_left_out_follows_from_the_laws(equations, said, unsaid):
    assert said in lacks(equations) and unsaid not in lacks(equations)


def test_nothing_is_said_of_the_whole_group_or_of_a_cipher():
    assert not lacks(own.EXACT["a vector space"]) and not lacks(own.COMMUTING + UNDONE)
    (sentence,) = equation_sentences(group_problem("process 0"))
    assert sentence.startswith("A group of prime order, with all its laws")


@pytest.mark.parametrize("is_bounded", [True, False])
def test_a_bounded_answer_says_it_in_text_and_in_json(is_bounded):
    problem = problem_of(own.DECLARED + own.on_g(own.COMMUTING) + QUERY)
    answer = Bounded("asp", 0, Searched(0, 2)) if is_bounded else Unknown(None, 0, (Reason(None, "time", "late"),))
    report = Report(problem, Options(), (Result(1, problem.model.queries[0], answer),))
    written = document(report)
    assert ("left_out" in written["results"][0]) == ("rogue" in " ".join(report_lines(report, 80, True))) == is_bounded
    assert written["group"]["operators"] == {"exp": "exp"} and not problem.notices
