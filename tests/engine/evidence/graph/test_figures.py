"""A run's chart as a figure for a paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from elench.engine.evidence.explain.explanation import explain
from elench.engine.evidence.graph import charts
from elench.engine.evidence.graph.figure import COLUMN, Figure
from tests.engine.kernel.scripted import attack_on, problem_of

LONG = ", ".join(["h(a_rather_long_name)"] * 9)
MODEL = f"""free c: channel. free a_rather_long_name: bitstring. fun h(bitstring): bitstring.
event done. query event(done).
let A = new n: bitstring; out(c, n); out(c, ({LONG})).
let B = in(c, x: bitstring); in(c, =xor(h(x), x)); event done.
process A | B"""


@pytest.fixture(scope="module")
def explanation():
    problem = problem_of(MODEL)
    attack = attack_on(problem, "A send; A send; B receive M1; B receive xor(h(M1), M1); B event")
    return explain(problem, problem.model.queries[0], attack)


def test_forged_and_relayed_messages_keep_their_marks_and_get_a_legend(explanation):
    marks = ["sent", "sent", "relayed", "forged", "forged", "relayed"]
    assert [each.get("class") for each in ElementTree.fromstring(charts.svg(explanation)) if each.get("class")] == marks
    assert re.findall(r"\\draw\[(\w+)\]", charts.latex(explanation)) == marks


def test_messages_are_in_mathematical_type(explanation):
    assert r"$\mathsf{h}(n) \oplus n$" in re.sub(" +", " ", charts.latex(explanation))
    assert '<tspan font-style="italic">n</tspan>' in charts.svg(explanation)


def test_a_long_message_is_wrapped_to_the_column(explanation):
    texts = Figure(explanation).texts
    assert all(each.x >= 0 and each.x + each.width <= COLUMN for each in texts)
    assert "".join(each.text for each in texts).count("h(a_rather_long_name)") == 9


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_and_fits_the_column(explanation, tmp_path):
    measured = charts.latex(explanation).replace(
        r"\end{tikzpicture}", r"\makeatletter\typeout{\the\pgf@picmaxx!}\end{tikzpicture}"
    )
    (tmp_path / "chart.tex").write_text(measured)
    done = subprocess.run(["pdflatex", "-halt-on-error", "chart.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and float(re.search(r"([\d.]+)pt!", done.stdout)[1]) <= COLUMN
