"""The code that `attack` and `proved` rest on stays small, and apart from the searches."""

import ast

import grimp
import pytest

from tests import ROOT

MOST_LINES = 6_700


@pytest.fixture(scope="module")
def trusted():
    """The kernel, and all that it imports."""
    graph = grimp.build_graph("elench.engine", cache_dir=None)
    kernel = {each for each in graph.modules if each.startswith("elench.engine.kernel")}
    return kernel.union(*map(graph.find_upstream_modules, kernel))


def lines_of(module):
    """Its lines, less those that are blank or hold a comment, a docstring or an import."""
    path = ROOT.joinpath(*module.split(".")[1:])
    text, skipped = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(), set()
    for node in ast.walk(ast.parse(text)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            skipped.update(range(node.lineno, node.end_lineno + 1))
    return sum(
        number not in skipped and line.strip()[:1] not in "#" for number, line in enumerate(text.splitlines(), 1)
    )


def test_the_trusted_code_does_not_grow_unnoticed(trusted):
    assert MOST_LINES // 2 < sum(map(lines_of, trusted)) <= MOST_LINES


def test_it_holds_no_prover_and_no_parser(trusted):
    assert not [each for each in trusted if ".provers" in each or ".syntax" in each]


def test_only_the_kernel_has_the_seal_of_a_theorem():
    sources = [path for folder in ("engine", "tui", "api") for path in (ROOT / folder).rglob("*.py")]
    sealing = [path for path in sources if "theorem import SEAL" in path.read_text() or ".SEAL" in path.read_text()]
    assert sealing and all(ROOT / "engine" / "kernel" in path.parents for path in sealing)
