"""The manual's commands run, its links lead somewhere, and each command has help with an example."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from elench.tui.arguments import grammar, parsed, pvatp_grammar, ukano_grammar
from elench.tui.parsing import EXAMPLES, parsers_in
from tests import ROOT
from tests.engine.provers.external.provers import RECORDED

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
SHOWING_OUTPUT = [ROOT / "README.md", ROOT / "docs" / "tutorial.md", ROOT / "docs" / "commands.md"]
BIN = Path(sys.executable).parent


def commands(page):
    """Those on the examples. The interface needs a terminal, and has tests of its own."""
    lines = re.findall(r"(?m)^    (?:\./run |\$ )?((?:elench|eprover|sed) .*)$", page.read_text())
    return [line for line in lines if not re.search(r"\b[A-Z]{3,}\b|--scheduler|^elench (tui|\S*[./])|--tui", line)]


def shapes(text):
    """Its lines but for their numbers, since times and the order of steps vary from run to run."""
    return {re.sub(r"\b\d+\b", "N", line.strip()) for line in text.splitlines()} - {"", "..."}


@pytest.mark.parametrize("page", [each for each in PAGES if commands(each)], ids=lambda page: page.name)
def test_the_commands_on_a_page_run_in_turn_and_print_what_it_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "COLUMNS": "80",
    }
    printed = ""
    for line in commands(page):
        if line.startswith("eprover") and not shutil.which("eprover"):
            pytest.skip("E is not installed")
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        may_find_an_attack = re.match(r"elench (verify|crosscheck|privacy|explain) ", line)
        blocks = re.match(r"elench simulate .*typo", line)
        assert done.returncode in ((0, 1) if may_find_an_attack else (3,) if blocks else (0,)), (line, done.stderr)
        assert "Traceback" not in done.stderr
        printed += done.stdout
    if page in SHOWING_OUTPUT:
        shown = shapes("".join(re.findall(r"(?s)```text\n(.*?)```", page.read_text())))
        assert shown and shown - shapes(printed) == set()


def test_the_explained_proof_that_the_manual_shows_is_real():
    """Each release of E finds a proof of its own, so a recorded one is used."""
    shown = (ROOT / "docs" / "proofs.md").read_text().split("prints:\n\n")[1].split("\n\nA refutation is only")[0]
    done = subprocess.run([BIN / "elench", "explain", RECORDED / "wep-reuse.eprover"], capture_output=True, text=True)
    assert shapes(shown) - shapes(done.stdout) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]


def test_each_command_has_an_example_that_it_accepts_and_help_for_each_option():
    for parser in *parsers_in(grammar()), pvatp_grammar(), ukano_grammar():
        program, *words = shlex.split(f"{parser.prog} {EXAMPLES[parser.prog].split(' >')[0]}")
        assert (parsed if program == "elench" else parser.parse_args)(words).command in (program, words[0])
        assert parser.description and EXAMPLES[parser.prog] in parser.format_help()
        assert all(action.help or isinstance(action.choices, dict) for action in parser._actions)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("elench ver", "verify"),
        ("elench verify --true", "--true-xor"),
        ("elench verify --backend ho", "horn"),
        ("elench verify READ", "README.md"),
        ("elench verify --no-t", "--no-true-xor"),
        ("elench privacy --failing-if bl", "blocks"),
        ("pvatp --no-r", "--no-reuse"),
        ("ukano --only-f", "--only-fo"),
    ],
)
def test_bash_completes_commands_options_and_paths(typed, completed):
    script = f"""eval "$({BIN}/elench completion bash)"; COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}
        $(complete -p $COMP_WORDS | awk '{{print $(NF-1)}}'); echo "${{COMPREPLY[@]}}" """
    assert subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True).stdout == f"{completed}\n"
