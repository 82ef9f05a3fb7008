"""Weak secrets can be guessed together: as a query, and as a warning where each is proved alone."""

import pytest

from elench import api
from elench.engine.analyses import verify
from elench.engine.evidence.report.results import Options
from elench.engine.provers.external.proverif.search import search as proverif
from elench.engine.provers.interface import GaveUp, Job
from elench.engine.runtime.stack import deeply
from elench.engine.source import InputError
from tests.engine.analyses.defaults.cases import B, command, reported
from tests.engine.analyses.suite.support import rows
from tests.engine.provers.external.provers import stand_in
from tests.running import problem_of, verdicts
from tests.tui.app.driver import opened

HEAD = f"free c: channel. free ID, PW, PIN, k: {B} [private]. fun h({B}): {B}.\n"
CARD = f"process new r: {B}; out(c, (r, h((ID, PW, r)))); out(c, h((PIN, k)))"
JOINT = f"{HEAD}weaksecret ID, PW.\n{CARD}"
EACH = "weaksecret ID. weaksecret PIN.\nweaksecret PW."


def warnings(text):
    report = deeply(lambda: verify.verified(problem_of(text), Options(sessions=1)))
    return [each for each in report.notices if each.code == "joint-guess"]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(verify, "FOR_GUESSES", 120)


@pytest.mark.parametrize(("backend", "otherwise"), [("asp", "bounded"), ("horn", "proved")])
def test_two_secrets_fall_together_that_stand_alone(backend, otherwise):
    text = f"{HEAD} weaksecret ID, PW. weaksecret PW. weaksecret PW, PIN. {CARD}"
    assert verdicts(backend, text) == ["attack", otherwise, otherwise]


def test_a_secret_that_is_listed_twice_is_a_located_error():
    with pytest.raises(InputError, match="ID is listed twice") as error:
        problem_of(f"{HEAD}weaksecret ID, PW, ID. process 0")
    assert error.value.position[1:3] == (2, 20)


def test_the_explanation_names_each_guess():
    (result,) = api.verify(api.loads(JOINT)).results
    assert "h((guess_ID, guess_PW, <step 1>.1))" in " ".join(result.explain().split())


def test_a_saved_attack_is_rechecked_and_drawn(tmp_path):
    (tmp_path / "m.pv").write_text(JOINT)
    (tmp_path / "r.json").write_text(command(tmp_path, "verify", "m.pv", "--json").stdout)
    assert command(tmp_path, "recheck", "r.json").returncode == 0
    with opened(tmp_path / "r.json") as driver:
        assert "weaksecret ID, PW" in driver.screen
        assert "h((ID, PW, r))" in driver.press("enter")


def test_a_suite_takes_the_query(tmp_path):
    (tmp_path / "m.pv").write_text(JOINT.replace("weaksecret", "(* expect: attack *) weaksecret"))
    assert rows(tmp_path / "m.pv") == [("weaksecret ID, PW", "pass")]


def test_the_printed_model_keeps_the_query_and_warns_that_proverif_will_not(tmp_path):
    (tmp_path / "m.pv").write_text(JOINT)
    status, reply = reported(tmp_path, "export", "m.pv", "--to", "pv")
    assert status == 0 and "weaksecret ID, PW." in reply["text"]
    assert [(each["code"], each["line"]) for each in reply["warnings"]] == [("not-proverif", 2)]


def test_proverif_gets_the_model_without_the_query(tmp_path):
    problem = problem_of(f"{HEAD}weaksecret ID (* a. b *),\nPW. weaksecret PW.\n{CARD}")
    program = stand_in(tmp_path, "proverif", f"cat > {tmp_path}/seen; echo 'RESULT Weak secret PW is true.'")
    job = Job(problem, (0, 1), deadline=float("inf"), programs={"proverif": program})
    found = {each.query: each for each in proverif(job)}
    assert isinstance(found[0], GaveUp) and found[0].cause == "not-applicable" and found[1].summary
    assert [line.strip() for line in (tmp_path / "seen").read_text().split("\n")[1:3]] == [
        "(* a. b *)",
        "weaksecret PW.",
    ]


def test_the_warning_names_the_secrets_that_fall_and_the_query():
    (notice,) = warnings(f"{HEAD}{EACH}\n{CARD}")
    assert notice.message.startswith("ID and PW can be guessed together") and "`weaksecret ID, PW.`" in notice.message
    assert notice.position.line == 3


def test_the_warning_names_a_smallest_set():
    (notice,) = warnings(f"{HEAD}{EACH} process out(c, h((ID, PW, PIN))); out(c, h(h(h(h((h(PW), h(h(PIN))))))))")
    assert "`weaksecret PIN, PW.`" in notice.message


def test_all_three_may_be_needed():
    (notice,) = warnings(f"{HEAD}{EACH} process out(c, h((ID, PW, PIN)))")
    assert "`weaksecret ID, PIN, PW.`" in notice.message


@pytest.mark.parametrize(
    "queries",
    ["weaksecret PIN. weaksecret PW.", "weaksecret PW.", f"{EACH} weaksecret PW, ID."],
    ids=["they stand together", "there is only one", "a query shows it"],
)
def test_there_is_no_warning_if(queries):
    assert warnings(f"{HEAD}{queries} {CARD}") == []
