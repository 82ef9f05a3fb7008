"""Reports carry runs without loss, and `recheck` refuses one that does not hold."""

import json
import re
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from elench import api
from elench.engine.analyses.recheck import Refused, recheck
from elench.engine.evidence.report.document import document, sealed
from elench.engine.evidence.report.results import Attacked, Bounded, Options, Proved, Report, Result
from elench.engine.kernel.schedule import Rejected, copy_mark, fresh_name, handle, own_name
from elench.engine.kernel.signature import Signature, TermTable, read_terms
from elench.engine.language.model.process import New, nodes
from elench.engine.provers.interface import Proof, Searched
from elench.engine.source import InputError, Source
from elench.engine.terms.term import EQUAL, SUCCESSOR, TRUE, ZERO, plus, projection, tuple_symbol
from tests.engine.kernel.scripted import PRELUDE, attack_on, problem_of
from tests.engine.kernel.test_replay import CASES

MODEL = PRELUDE + "query attacker(s). query attacker(k). process out(c, (h(s), a)); in(c, =h(s)); out(c, s)"
SCRIPT = "main send; main receive M1[0, 2]; main send; I deduce M2"
BOUNDED = Bounded("asp", 0.1, Searched(1, 2))
WEAK_XOR = """fun mix(bitstring, bitstring): bitstring.
equation forall x: bitstring, y: bitstring; mix(mix(x, y), y) = x.
equation forall x: bitstring, y: bitstring; mix(x, y) = mix(y, x).
query attacker(s). process new n: bitstring; out(c, mix(n, s)); out(c, mix(n, a))"""


def report_on(model=MODEL, script=SCRIPT, others=(BOUNDED,), true_xor=False):
    problem = problem_of(model, true_xor)
    answers = [Attacked("asp", 0.1, attack_on(problem, script)), *others]
    results = [Result(index + 1, problem.model.queries[index], answer) for index, answer in enumerate(answers)]
    return json.loads(json.dumps(document(Report(problem, Options(("asp",)), tuple(results)))))


def rechecked(content, *sources):
    return recheck(Source("report.json", json.dumps(content)), *sources).results


def changed(path, value):
    content = holder = report_on()
    *outer, last = [int(key) if key.lstrip("-").isdigit() else key for key in path.split(".")]
    for key in outer:
        holder = holder[key]
    assert holder[last] != value
    holder[last] = value
    return content


def test_every_kind_of_symbol_survives_the_table():
    problem = problem_of(PRELUDE + WEAK_XOR, true_xor=True)
    (new,) = (node for node in nodes(problem.model.process) if isinstance(node, New))
    (sum,) = problem.theory.sums.values()
    names = [handle(3), own_name(0, None), own_name(2, "key"), copy_mark(2), fresh_name(new.symbol, (1, 2)), sum.zero]
    terms = [*names, tuple_symbol(0)(), EQUAL(TRUE(), plus(ZERO(), 2)), sum.operator(*names[:3])]
    terms += [projection(tuple_symbol(3), 1)(handle(1)), projection(SUCCESSOR, 0)(handle(1))]
    table = TermTable(Signature(problem))
    indices = [table.index(term) for term in terms]
    read = read_terms(json.loads(json.dumps({"terms": table.rows})), Signature(problem))
    assert [read[index] for index in indices] == terms


def test_a_shared_subterm_is_stored_once():
    term, table = handle(1), TermTable(Signature(problem_of(MODEL)))
    for _ in range(60):
        term = tuple_symbol(2)(term, term)
    assert table.index(term) == 60


@pytest.mark.parametrize("name", CASES)
def test_a_saved_attack_is_confirmed(name):
    assert rechecked(report_on(PRELUDE + CASES[name][0], CASES[name][1], ()))[0].confirmed


def test_a_report_remembers_the_laws_that_were_added():
    content = report_on(PRELUDE + WEAK_XOR, "main send; main send; I deduce mix(M1, mix(a, M2))", (), true_xor=True)
    assert content["options"]["xor"] == ["mix"] and "xor" in {each["law"] for each in content["equations"]}
    assert rechecked(content)[0].confirmed


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("format-1/*.json")), ids=lambda path: path.stem)
def test_a_report_in_format_1_stays_readable(path):
    """Never write these files again: users hold reports like them."""
    assert recheck(Source(path.name, path.read_text())).results[0].confirmed


def test_layout_is_no_alteration():
    text = json.dumps(report_on(), indent=4, sort_keys=True).replace("60.0", "60")
    assert recheck(Source("report.json", text)).results[0].confirmed


@pytest.mark.parametrize(("path", "value"), [("seconds", 9), ("results.1.evidence.sessions", 99), ("warnings", [{}])])
def test_any_alteration_breaks_the_digest(path, value):
    with pytest.raises(Refused, match="altered"):
        rechecked(changed(path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("results.0.query", "attacker(k)"),
        ("results.0.kind", "lemma"),
        ("results.0.number", 2),
        ("results.0.verdict", "proved"),
        ("results.1.verdict", "attack"),
        ("results.1.verdict", "proved"),
        ("results", []),
        ("results.0.evidence.steps", []),
        ("results.0.evidence.steps.0.message.text", "s"),
        ("results.0.evidence.steps.0.message.term", 0),
        ("results.0.evidence.steps.1.tag", "main.9"),
        ("results.0.evidence.steps.1.line", 1),
        ("results.0.evidence.schedule.1.recipes", [0, 0]),
        ("results.0.evidence.schedule.1.thread", [5]),
        ("results.0.evidence.terms.0.name", "nothing"),
        ("results.0.evidence.terms.0.name", "h"),
        ("sources.0.text", MODEL.replace("=h(s)", "=h(k)")),
        ("sources.0.text", "process"),
    ],
)
def test_a_new_digest_does_not_hide_a_forgery(path, value):
    with pytest.raises(Refused):
        rechecked(sealed(changed(path, value)))


def test_a_hash_cannot_be_projected():
    rows = [{"handle": 1}, {"projection": 1, "of": {"name": "h", "tag": ""}, "args": [0]}]
    with pytest.raises(Rejected):
        read_terms({"terms": rows}, Signature(problem_of(MODEL)))


def test_a_report_belongs_to_one_model():
    assert rechecked(report_on(), Source("renamed.pv", MODEL))
    with pytest.raises(Refused, match=r"another model.* line 6"):
        rechecked(report_on(), Source("model.pv", MODEL.replace("out(c, s)", "0")))
    with pytest.raises(Refused, match="other libraries"):
        rechecked(report_on(), Source("model.pv", MODEL), [Source("extra.pvl", "")])


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", '{"schema": 2}', '{"schema": 1, "schema": 1}', "9" * 9999])
def test_what_is_no_report_is_bad_input(text):
    with pytest.raises(InputError):
        recheck(Source("report.json", text))


@pytest.mark.parametrize(
    ("path", "value", "place"),
    [
        ("results.1.seconds", "soon", "$.results[1].seconds"),
        ("results.0.evidence.schedule.1.kind", "jump", "$.results[0].evidence.schedule[1].kind"),
        ("results.0.needs", None, "$.results[0].needs"),
        ("sources", [], "$.sources"),
    ],
)
def test_a_value_of_the_wrong_shape_is_named_by_its_place(path, value, place):
    with pytest.raises(InputError, match=re.escape(place)):
        rechecked(sealed(changed(path, value)))


def test_further_fields_are_passed_over():
    content = report_on()
    for path in list(paths_in(content)):
        if isinstance(holder := reduce(getitem, path, content), dict):
            holder["later"] = [1]
    assert rechecked(sealed(content))[0].confirmed


def test_a_report_that_is_read_is_written_again_as_it_was():
    content = report_on()
    assert document(recheck(Source("report.json", json.dumps(content))).report) == content


def paths_in(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield from paths_in(child, (*path, key))


def test_no_wrong_value_in_a_schedule_crashes_the_reader():
    evidence = report_on()["results"][0]["evidence"]
    for path in paths_in({name: evidence[name] for name in ("schedule", "terms")}):
        for value in (None, -7, "x", [{}]) if path else ():
            with pytest.raises((Refused, InputError)):
                rechecked(sealed(changed(".".join(map(str, ("results.0.evidence", *path))), value)))


def test_a_proof_that_the_kernel_does_not_read_stands_only_as_the_word_of_another_prover():
    def proved(backend, rechecked, kind):
        return report_on(others=[Proved(backend, 0.1, Proof(1, {"kind": kind}, (), (), rechecked))])

    assert not rechecked(proved("vampire", False, "other"))[1].confirmed
    for claim in ("vampire", True, "other"), ("z3", False, "other"), ("vampire", False, "saturation"):
        with pytest.raises(Refused):
            rechecked(proved(*claim))


def test_the_library_refuses_a_path_that_no_file_can_have_and_a_prover_that_it_does_not_know():
    with pytest.raises(api.InputError, match="cannot read"):
        api.recheck("report\0.json")
    with pytest.raises(api.InputError, match="no prover called e"):
        api.verify(api.loads("process 0"), programs={"e": "eprover"})
