"""Disable each of the kernel's checks in turn, and see a test fail for each.

    ./run python -m tests.engine.kernel.mutate [MODULE...]

A check is a `raise Rejected` or a call of `require`. Its mutant goes on as if the check had passed.
The checkout is not touched.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import ROOT

PROOFS, MODELS = "tests/engine/kernel/proofs", "tests/engine/provers/z3"
TESTS = {"finite_model": MODELS, "conjunctions": MODELS, "finite": MODELS, "conditions": PROOFS}
KERNEL_TESTS = "tests/engine/kernel --ignore tests/engine/kernel/proofs"
REFUSALS = ("raise Rejected", "raise TooManyWays", "raise Indistinct", "require(")


def mutants(path):
    lines = path.read_text().split("\n")
    for node in ast.walk(ast.parse(path.read_text())):
        # One with a cause only passes on another refusal.
        if isinstance(node, ast.Raise | ast.Expr) and ast.unparse(node).startswith(REFUSALS):
            if not getattr(node, "cause", None):
                disabled = " " * node.col_offset + "pass"
                yield node.lineno, "\n".join([*lines[: node.lineno - 1], disabled, *lines[node.end_lineno :]])


def passes(tests, environment):
    """Only a failing or hanging test counts against a mutant. Any other end of pytest is a fault of this script."""
    command = [sys.executable, "-m", "pytest", "-x", "-n", "0", "-p", "no:cacheprovider", *tests.split()]
    try:
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        return False
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return not done.returncode


def main():
    survivors = total = 0
    with tempfile.TemporaryDirectory() as folder:
        for part in "engine", "rules", "tui":
            shutil.copytree(ROOT / part, Path(folder, "elench", part))
        environment = os.environ | {"PYTHONPATH": folder, "PYTHONDONTWRITEBYTECODE": "1", "ELENCH_INTERPRETED": "1"}
        assert all(passes(each, environment) for each in {KERNEL_TESTS, PROOFS, MODELS}), "the tests fail as it is"
        for path in sorted(Path(folder, "elench", "engine", "kernel").rglob("*.py")):
            original = path.read_text()
            for line, text in sorted(mutants(path)) if path.stem in (sys.argv[1:] or [path.stem]) else ():
                path.write_text(text)
                survived = passes(
                    TESTS.get(path.stem, PROOFS if path.parent.name == "proofs" else KERNEL_TESTS), environment
                )
                total, survivors = total + 1, survivors + survived
                print(f"{path.name}:{line} {'SURVIVED' if survived else 'caught'}", flush=True)
            path.write_text(original)
    print(f"{total - survivors} of {total} caught")
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main())
