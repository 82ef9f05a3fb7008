"""The grammar of the command line."""

from __future__ import annotations

import argparse
import os

from elench.engine import VERSION
from elench.engine.analyses.privacy.plain import MEANINGS
from elench.tui.parsing import Parser, as_count, as_input, as_names, as_path, as_seconds, as_size, parsers_in

_STATUSES = """exit status:
  0 all proved, or all is well    3 inconclusive, or no query
  1 an attack, or a mismatch      4 the back ends contradict each other
  2 bad input or usage           70 a bug in Elench"""
_JSON = "write one JSON object to standard output"
_OUTPUT = "write to this file (default: standard output)"
_BRIEF = "print the verdicts without the explanations"


def parsed(words: list[str]) -> argparse.Namespace:
    """The arguments of `elench`. `elench PATH` is short for `elench tui PATH`."""
    parser = grammar()
    commands = {each.prog.split()[1] for each in parsers_in(parser) if each is not parser}
    is_path = words and words[0] not in commands and _may_be_path(words[0])
    return parser.parse_words(["tui", *words] if is_path else words)


def grammar() -> Parser:
    summary = "Verify security protocols written in ProVerif's language, XOR included."
    parser = Parser("elench", _STATUSES, description=summary)
    parser.add_argument("--version", action="version", version=f"elench {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def plain(name: str, summary: str) -> Parser:
        return commands.add_parser(name, help=summary, description=_sentence(summary))

    def command(name: str, summary: str) -> Parser:
        added = plain(name, summary)
        added.add_flag("--json", help=_JSON)
        return added

    verify = command("verify", "answer each query, and explain each attack")
    _add_model(verify)
    _add_scope(verify)
    _add_search(verify, "horn,asp,z3")
    verify.add_flag("--brief", help=_BRIEF)

    _add_model(command("check", "parse and type-check a model"))

    simulate = command("simulate", "show the run with no attacker, or where it blocks")
    _add_model(simulate)
    summary = "write the chart as svg or latex, or the graph as dot, mermaid or json"
    simulate.add_argument("--to", choices=["svg", "latex", "dot", "mermaid", "json"], help=summary)
    simulate.add_argument("-o", "--output", type=as_path, metavar="FILE", help=_OUTPUT)
    simulate.add_argument("--timeout", type=as_seconds, default=60.0, metavar="SECONDS", help="wall time (default: 60)")

    crosscheck = command("crosscheck", "run every back end to its end, and compare their answers")
    _add_model(crosscheck)
    _add_scope(crosscheck)
    _add_search(crosscheck, "all that are found")
    crosscheck.add_flag("--privacy", help="compare them on the conditions for privacy")
    _add_conditions(crosscheck)

    privacy = command("privacy", "prove unlinkability and anonymity of a two-party protocol, or find an attack")
    _add_model(privacy)
    _add_conditions(privacy)
    _add_search(privacy, "horn,asp,z3")
    _add_sessions(privacy)
    privacy.add_flag("--brief", help=_BRIEF)
    privacy.add_argument("--write", type=as_path, metavar="DIR", help="write the conditions there, as ProVerif models")

    _add_explain(command("explain", "explain a prover's refutation, or an attack in a saved report"))
    _add_programs(command("doctor", "list the back ends that were found, and how to get the others"))

    recheck = command("recheck", "have the kernel check a saved report's evidence again")
    recheck.add_argument("report", type=as_input, metavar="REPORT.json", help="the output of `elench verify --json`")
    summary = "refuse the report unless it is about this model"
    recheck.add_argument("--model", type=as_input, metavar="MODEL", help=summary)
    _add_libraries(recheck, "with --model, a library that the report must have used too")

    export = command("export", "write an encoding that a plain solver accepts")
    _add_model(export)
    _add_scope(export)
    summary = "asp for clingo, smt2 for Z3, tptp for Vampire and E, pv reprinted, or tagged with its steps' tags"
    export.add_argument("--to", required=True, choices=["asp", "smt2", "tptp", "pv", "tagged"], help=summary)
    export.add_argument("-o", "--output", type=as_path, metavar="FILE", help=_OUTPUT)
    _add_suite(command("suite", "compare conclusions with expected ones"))
    _add_cgc(plain("cgc", "record or read an execution trace, and follow a crash or a leak back to its input"))
    _add_interface(plain("tui", "open the terminal interface; `elench PATH` does the same"))
    completion = plain("completion", "print a script that completes these commands in a shell")
    completion.add_argument("shell", choices=["bash", "zsh", "tcsh"], help="the shell that will read it")
    return parser


def _sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def _may_be_path(word: str) -> bool:
    return not word.startswith("-") and (os.path.exists(word) or "." in word or "/" in word)


def _add_interface(command: Parser) -> None:
    add = command.add_argument
    add("path", nargs="?", default=os.curdir, metavar="PATH", help="a model, report, log, CGC artifact or folder")
    _add_libraries(command, "read this library first")
    _add_laws(command)
    _add_scope(command)
    _add_search(command, "horn,asp,z3", "each search (default: 60)")
    add("--model", type=as_path, metavar="MODEL", help="replay a log's refutation against this model")
    summary = "the TPTP problem that a log is about, for the names of its axioms"
    add("--problem", type=as_path, metavar="P", help=summary)
    _add_binaries(command)
    command.add_flag("--privacy", help="decide unlinkability and anonymity, whatever the model's queries")
    _add_conditions(command)
    command.add_flag("--ascii", help="draw in ASCII (default: unless the locale is UTF-8)")
    summary = "the colour scheme (default: by TERM, COLORTERM and NO_COLOR)"
    add("--colours", choices=["dark", "light", "16", "none"], help=summary)


def _add_suite(command: Parser) -> None:
    add = command.add_argument
    add("paths", nargs="+", metavar="PATH", help="a model, a TOML suite file, or a folder of them")
    command.add_flag("--update", help="record today's results as the expected ones")
    command.add_flag("--strict", help="fail on a query of which nothing is expected")
    command.add_list("-k", "--filter", metavar="TEXT", help="only files whose path has this text or glob")
    command.add_list("--exclude", metavar="TEXT", help="leave out files whose path has this text or glob")
    command.add_flag("--failed", help="only files that did not pass when they last ran")
    add("-j", "--jobs", type=as_count, metavar="N", help="files at once (default: half the cores, and at least 2)")
    add("--scheduler", metavar="ADDRESS", help="search on the Dask cluster with this scheduler")
    add("--cache", metavar="DIR", help="keep answers here (default: $ELENCH_CACHE, or the user's cache)")
    command.add_flag("--no-cache", help="neither read nor write the cache")
    command.add_flag("--recheck", help="also examine again whether each cached proof is empty, as `recheck` does")
    add("--baseline", metavar="RUN.json", help="fail on an expectation that this saved run had, and that has gone")
    command.add_flag("--compare", help="run nothing, and compare two saved runs: OLD.json NEW.json")
    add("-o", "--output", type=as_path, metavar="FILE", help="also write the run as JSON")
    add("--junit", type=as_path, metavar="FILE", help="also write the run as JUnit XML")
    add("--markdown", type=as_path, metavar="FILE", help="also write the run as Markdown")
    command.add_flag("-q", "--quiet", help="print the summary without the table")
    command.add_flag("--tui", help="show the run in the terminal interface")
    _add_libraries(command, "read this library before each model")
    _add_laws(command, "the real laws, but as written under an EXPECTPV block")
    _add_failing_if(command)
    _add_search(command, "horn,asp,z3", "each file (default: 120)")
    _add_sessions(command)
    command.add_flag("--crosscheck", help="run every back end to its end, to find contradictions")
    summary = "wait this long to better an expected unknown (default: 3)"
    add("--patience", type=as_seconds, metavar="SECONDS", help=summary)


def _add_cgc(command: Parser) -> None:
    actions = command.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> Parser:
        added = actions.add_parser(name, help=summary, description=_sentence(summary))
        added.add_argument("paths", nargs="+", metavar="PATH", help="a recording, a cgcArtifacts tree, or a file")
        added.add_list("--replay", metavar="NAME", help="only replays with this in the name (repeatable)")
        _add_binaries(added)
        added.add_flag("--json", help=_JSON)
        return added

    summary = "run an i386 or x86-64 Linux program on this standard input, and record it"
    warning = "This is no sandbox: the program runs with all your rights."
    usage = "%(prog)s --out DIR [OPTION...] -- PROGRAM [ARG...]"
    _add_record(actions.add_parser("record", help=summary, usage=usage, description=f"{_sentence(summary)}\n{warning}"))
    action("report", "say what each replay did, and which input caused its crash or its leak")
    action("compare", "find where two replays first part")
    derive = action("derive", "write the five files that the monitor's viewer reads")
    summary = "with several replays, each gets a folder in it"
    derive.add_argument("--out", required=True, type=as_path, metavar="DIR", help=summary)
    export = action("export", "write a Chrome trace, which Perfetto opens")
    export.add_argument("-o", "--output", "--out", type=as_path, metavar="FILE", help=_OUTPUT)


def _add_record(command: Parser) -> None:
    add = command.add_argument
    add("--out", required=True, type=as_path, metavar="DIR", help="write the recording in this folder")
    summary = "begin at this function, or with `loader`, before it (default: the entry point)"
    add("--start", default="", metavar="WHERE", help=summary)
    summary = "stop after this many instructions (default: 10000000)"
    add("--limit", type=as_count, metavar="COUNT", help=summary)
    add("--timeout", type=as_seconds, metavar="SECONDS", help="wall time (default: 600)")
    command.add_flag("--json", help=f"{_JSON}; the program's output then goes to standard error")
    add("words", nargs=argparse.REMAINDER, metavar="-- PROGRAM ARG...", help="what to run")


def _add_binaries(command: Parser) -> None:
    summary = "an ELF or PE file that gives a trace in Tenet's format its code (repeatable)"
    command.add_list("--binary", type=as_path, metavar="FILE", help=summary)


def pvatp_grammar() -> Parser:
    summary = "Export a model to TPTP, run Vampire or E on it, and explain the answer."
    parser = Parser("pvatp", _STATUSES, description=summary)
    _add_model(parser)
    _add_scope(parser)
    parser.add_argument("--timeout", type=as_seconds, default=300.0, metavar="SECONDS", help="wall time (default: 300)")
    _add_memory(parser)
    parser.add_argument("--reuse", action=argparse.BooleanOptionalAction, help="use an existing log (default: ask)")
    for name in "vampire", "eprover":
        parser.add_argument(f"--{name}", metavar="PATH", help="run this program")
    parser.add_flag("--text", help="on a terminal too, do not open the interface")
    parser.set_defaults(command="pvatp", backend=())
    return parser


def ukano_grammar() -> Parser:
    summary = "Check frame opacity and well-authentication, and so unlinkability and anonymity."
    parser = Parser("ukano", _STATUSES, description=summary)
    _add_model(parser, "as written")
    _add_conditions(parser, "else")
    parser.add_argument("--proverif", metavar="PATH", help="use this ProVerif (default: the built-in engines)")
    parser.add_argument("--timeout", type=as_seconds, default=900.0, metavar="SECONDS", help="wall time (default: 900)")
    _add_memory(parser)
    parser.add_flag("--clean", help="remove the two generated models at the end")
    parser.add_flag("--less-verbose", help="print only the result")
    parser.add_flag("--log-proverif", help="print what ProVerif printed")
    parser.add_flag("--fo-with-let", "-gc", help="accepted for scripts written for UKano, and ignored")
    parser.set_defaults(command="ukano", sessions=None, true_xor=False, failing_if="else")
    return parser


def _add_failing_if(command: Parser, default: str = "a proof must hold under both") -> None:
    summary = "for privacy, an `if` whose condition fails blocks, as in ProVerif, or takes its else branch, as in UKano"
    command.add_argument("--failing-if", choices=MEANINGS, help=f"{summary} (default: {default})")


def _add_conditions(command: Parser, failing_if: str = "a proof must hold under both") -> None:
    _add_failing_if(command, failing_if)
    command.add_flag("--ideal-no-check", help="do not refuse an idealisation that does not conform")
    command.add_flag("--ideal-automatic", help="ignore the idealisations that the model gives")
    heuristic, only = command.add_mutually_exclusive_group(), command.add_mutually_exclusive_group()
    heuristic.add_argument("--ideal-semantic", action="store_true", help="idealise by keeping only tuples")
    heuristic.add_argument("--ideal-syntaxic", action="store_true", help="idealise by keeping every function")
    only.add_argument("--only-fo", action="store_true", help="decide frame opacity alone")
    only.add_argument("--only-wa", action="store_true", help="decide well-authentication alone")


def _add_search(command: Parser, default: str, limit: str = "the whole command (default: 60)") -> None:
    summary = f"the back ends to run, among horn, asp, z3, proverif, vampire, eprover and tptp (default: {default})"
    command.add_argument("--backend", type=as_names, default=(), metavar="A,B", help=summary)
    command.add_argument("--timeout", type=as_seconds, metavar="SECONDS", help=f"wall time for {limit}")
    _add_memory(command)
    _add_programs(command)


def _add_memory(command: Parser) -> None:
    summary = "for all processes together, such as 512M or 4G (default: half the machine's, or 3/4 of the container's)"
    command.add_argument("--memory", type=as_size, metavar="SIZE", help=summary)


def _add_programs(command: Parser) -> None:
    for name in "proverif", "vampire", "eprover":
        summary = f"where this prover is (default: $ELENCH_{name.upper()}, or PATH)"
        command.add_argument(f"--{name}", metavar="PATH", help=summary)
    summary = "any TPTP prover, as a command with {problem} and {seconds} in it (default: $ELENCH_TPTP)"
    command.add_argument("--tptp", metavar="COMMAND", help=summary)


def _add_explain(command: Parser) -> None:
    add = command.add_argument
    summary = "a prover's output in TSTP, or the output of `elench verify --json`"
    add("proof", type=as_input, metavar="PROOF", help=summary)
    add("--problem", type=as_input, metavar="P", help="the TPTP problem that was solved, for the names of its axioms")
    add("--model", type=as_input, metavar="MODEL", help="replay the refutation against this model")
    _add_libraries(command, "with --model, read this library first")
    _add_laws(command)
    command.add_list("--query", type=as_count, metavar="N", help="only query N, counted from 1")
    command.add_flag("--raw", help="the refutation as the prover printed it, with the unifiers")
    add("--node", metavar="ID", help="only this node's construction and deconstruction")
    formats = ["dot", "mermaid", "json", "svg", "latex"]
    add("--to", choices=formats, help="the graph as DOT, Mermaid or JSON, or the attack's chart as SVG or LaTeX")
    add("-o", "--output", type=as_path, metavar="FILE", help="with --to, write to this file (default: standard output)")


def _add_libraries(command: Parser, summary: str) -> None:
    command.add_list("--lib", "-lib", metavar="FILE", help=f"{summary} (repeatable)")


def _add_model(command: Parser, laws: str = "the real laws") -> None:
    summary = "a model in ProVerif's typed language, or - for standard input"
    command.add_argument("model", type=as_input, metavar="MODEL", help=summary)
    _add_libraries(command, "read this library first")
    _add_laws(command, laws)


def _add_laws(command: Parser, default: str = "the real laws") -> None:
    summary = f"give each weakened xor the real laws, or read the model as written (default: {default})"
    command.add_argument("--true-xor", action=argparse.BooleanOptionalAction, help=summary)
    command.add_list("--xor", metavar="NAME", help="give this function the laws of xor (repeatable)")


def _add_scope(command: Parser) -> None:
    command.add_list("--query", type=as_count, metavar="N", help="only query N, counted from 1 (repeatable)")
    _add_sessions(command)


def _add_sessions(command: Parser) -> None:
    command.add_argument("--sessions", type=as_count, metavar="N", help="search up to N copies at each replication")
