"""The bounded search as a program for plain clingo."""

from __future__ import annotations

from elench.engine.language.model.query import Correspondence
from elench.engine.language.model.sides import TwoSided
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.values import show
from elench.engine.provers.asp.encoding import Encoding, rules
from elench.engine.provers.asp.unroll import TooLarge
from elench.engine.provers.asp.worlds import worlds_of
from elench.engine.source import InputError

DEFAULT_SESSIONS = 2
ASSUMING = "Its `computes` and `equation` atoms are assumptions: clingo does not solve for the exponents of a group."


def export(problem: Problem, queries: tuple[int, ...], sessions: int | None) -> str:
    """The program for the queries about a single run. With none, it is for the one that compares two worlds."""
    sessions = sessions or DEFAULT_SESSIONS
    problem = problem._replace(theory=problem.theory.cover or problem.theory)
    single = tuple(each for each in queries if isinstance(problem.model.queries[each].claim, Correspondence))
    compared = [each for each in queries if isinstance(problem.model.queries[each].claim, TwoSided)]
    if not single and not compared:
        raise InputError("there is no query to export")
    if not single and len(compared) > 1:
        raise InputError("each query that compares two worlds has its own program", hint="choose one, with --query")
    try:
        return _violations(problem, single, sessions) if single else _comparison(problem, compared[0], sessions)
    except TooLarge:
        raise InputError(f"the model is too large to unroll {sessions} times", hint="try a lower --sessions") from None


def _violations(problem: Problem, queries: tuple[int, ...], sessions: int) -> str:
    encoding = Encoding(problem, queries, sessions, sessions)
    for refusal in encoding.left_out.values():
        raise refusal
    header = [
        f"A search for attacks with {sessions} copies of each replication. Run: clingo --heuristic=Domain FILE",
        "An answer set is a candidate, which only a replay can confirm. Having none proves nothing beyond the bound.",
        *[ASSUMING] * encoding.has_arithmetic,
        *(f"Query {each + 1}: {problem.model.queries[each].text}" for each in queries),
    ]
    return f"{_commented(header)}\n{encoding.program(problem.model.typed, sessions + 2)}\n{_legend(encoding)}"


def _comparison(problem: Problem, query: int, sessions: int) -> str:
    worlds = worlds_of(problem, query)
    header = [
        f"A search for tests with {sessions} copies of each replication.",
        "Run: clingo --heuristic=Domain --opt-mode=ignore --models=20 FILE",
        *(["Add `--const side=1` for the runs of the second world."] if len(worlds) > 1 else []),
        "An answer set is a run of one world, and a test that it passes. It is an attack if the other world cannot",
        "match it, which only a replay can tell.",
        *[ASSUMING] * bool(problem.theory.group),
        f"Query {query + 1}: {problem.model.queries[query].text}",
    ]
    parts = [_commented(header), rules(compares=True, computes=bool(problem.theory.group)), "#const side = 0."]
    for world in worlds:
        encoding = Encoding(world.problem, [query], sessions, sessions, world=world)
        facts = encoding.instance(problem.model.typed, sessions + 2)
        parts += [f"% World {world.side}.", *(f"{fact[:-1]} :- side = {world.side}." for fact in facts)]
        parts.append(_legend(encoding))
    return "\n".join(parts)


def _legend(encoding: Encoding) -> str:
    legend = [f"Node {node.number}: {show(node.term)}" for node in encoding.facts.graph.nodes]
    for number, step in encoding.facts.steps.items():
        lines = ", ".join(str(visit.node.position.line) for visit in step.visits)
        legend += [f"Step {number}: thread {list(step.thread)}, lines {lines}"] if lines else []
    return _commented(legend)


def _commented(lines: list[str]) -> str:
    return "".join(f"% {ascii(' '.join(line.split()))[1:-1]}\n" for line in lines)
