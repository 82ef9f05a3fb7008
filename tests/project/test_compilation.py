"""The compiled modules mean what their sources do, and are never used once they are stale."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from elench.engine import compilation
from elench.engine.analyses.doctor import diagnosed
from elench.engine.terms import term
from tests import ROOT

CONSUMERS = {"all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted", "sum", "tuple"}


@pytest.mark.parametrize("source", compilation.SOURCES)
def test_no_generator_expression_would_become_a_list(source):
    """mypyc evaluates one at once, unless it is the first argument of a function that it knows."""
    nodes = list(ast.walk(ast.parse((ROOT / "engine" / source).read_text())))
    calls = [each for each in nodes if isinstance(each, ast.Call) and getattr(each.func, "id", "") in CONSUMERS]
    consumed = [each.args[0] for each in calls if each.args]
    assert [each.lineno for each in nodes if isinstance(each, ast.GeneratorExp) and each not in consumed] == []


def test_doctor_says_which_is_in_use():
    is_compiled = not term.__file__.endswith(".py")
    assert ("interpreted" if not is_compiled else "built in, compiled") in diagnosed({})[0].detail
    assert is_compiled or "compiled" not in os.environ.get("ELENCH_REQUIRE", "").split(",")


@pytest.mark.skipif(bool(compilation.why_interpreted()), reason="nothing is compiled")
def test_one_changed_source_hides_every_compiled_module(tmp_path):
    shutil.copytree(ROOT / "engine", tmp_path / "elench" / "engine")

    def loaded(**variables):
        code = "from elench.engine.terms import term; print(term.__file__)"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)} | variables
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()

    assert loaded().startswith(str(tmp_path)) and not loaded().endswith(".py")
    assert loaded(ELENCH_INTERPRETED="1").endswith(".py")
    with (tmp_path / "elench" / "engine" / compilation.SOURCES[-1]).open("a") as source:
        source.write("\n")
    assert loaded().endswith(".py")
