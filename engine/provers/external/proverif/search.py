"""ProVerif, run once on the whole model. Its exit status says nothing of the queries, so its text is read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence, Unsupported, is_joint_guess
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.parse import parse, words_of
from elench.engine.provers.external.first_order import RESERVE
from elench.engine.provers.external.programs import (
    INPUT,
    PROGRAMS,
    Invocation,
    Unavailable,
    execute,
    located,
    version_of,
)
from elench.engine.provers.external.proverif.comparisons import told_apart
from elench.engine.provers.external.proverif.results import Result, assigned, results_in
from elench.engine.provers.external.proverif.traces import account_of
from elench.engine.provers.interface import Finding, GaveUp, Job, Proof, Run, Transcript
from elench.engine.provers.planning.reconstruction import followed
from elench.engine.source import Position, Source

# Whatever the model asks for, ProVerif must print plain text, with traces in the usual form, and ask nothing.
_READABLE = "set color = false. set traceDisplay = short. set interactiveSwapping = false. set stopTerm = false. "


def search(job: Job) -> Iterator[Finding]:
    program, problem = PROGRAMS["proverif"], job.problem
    if problem.true_xor or any(each.position is None for each in problem.model.equations):
        # It would read the model without those laws, and so could neither prove nor contradict.
        reason = "ProVerif has no exclusive or" + "; --no-true-xor reads the model as it does" * bool(problem.true_xor)
        yield from (GaveUp(each, "not-applicable", reason) for each in job.queries)
        return
    if problem.has_unwritten_laws:
        yield from (GaveUp(each, "not-applicable", "ProVerif has no arithmetic on exponents") for each in job.queries)
        return
    joint = {at: each.position for at, each in enumerate(problem.model.queries) if is_joint_guess(each.claim)}
    yield from (
        GaveUp(at, "not-applicable", "ProVerif guesses one secret at a time") for at in job.queries if at in joint
    )
    job = job._replace(queries=tuple(at for at in job.queries if at not in joint))
    if not job.queries:
        return
    try:
        start = located(program, job.programs)
        version = version_of(program, start, job.remaining() / 4)
        text = text_of([_without(each, joint.values()) for each in problem.model.sources])
        ran = executed(start, text, job.remaining() - RESERVE, lambda: any(map(job.wanted, job.queries)))
    except Unavailable as missing:
        yield from (GaveUp(each, "unavailable", f"{missing}; see `elench doctor`") for each in job.queries)
        return
    yield Transcript(program.name, None, ran.command, version, ran.output, ran.status, ran.seconds)
    yield from interpreted(problem, job.queries, ran, f"{program.title} {version}".strip())


def text_of(sources: Sequence[Source]) -> str:
    """The libraries and the model as one file. The last word on a setting counts, so ours go before the process."""
    *libraries, model = sources
    at = parse(model).at
    assert at
    lines = model.text.split("\n")
    line = lines[at.line - 1]
    lines[at.line - 1] = f"{line[: at.column - 1]}{_READABLE}{line[at.column - 1 :]}"
    return "\n".join([*(each.text for each in libraries), *lines])


def _without(source: Source, statements: Iterable[Position]) -> Source:
    """The source with blanks for the statements that begin at these places, so that nothing else moves."""
    places = {(each.line, each.column) for each in statements if each.source == source}
    lines, is_inside = source.text.split("\n"), False
    for word in words_of(source) if places else ():
        _, line, column, width = word.at
        if is_inside or (line, column) in places:
            is_inside = word.text != "."
            lines[line - 1] = lines[line - 1][: column - 1] + " " * width + lines[line - 1][column - 1 + width :]
    return source._replace(text="\n".join(lines))


def executed(start: Sequence[str], text: str, seconds: float, wanted: Callable[[], bool] = lambda: True) -> Invocation:
    """Run ProVerif outside the current folder, whose `default.pvl` the text already has if it is meant to."""
    return execute((*start, "-in", "pitype", INPUT), text, seconds, wanted, folder=os.path.dirname(INPUT))


def interpreted(problem: Problem, queries: Sequence[int], ran: Invocation, title: str) -> Iterator[Finding]:
    results = assigned(problem.model, ran.output, finished=ran.status == 0)
    # Replays come last, since they take time.
    for index in sorted(queries, key=lambda each: each in results and results[each].outcome != "true"):
        result = results.get(index)
        if result is None:
            yield GaveUp(index, *_silence(ran))
        elif result.outcome == "true":
            yield _proof(problem, index, result, title)
        elif result.outcome == "false" or "A trace has been found" in result.evidence:
            yield _candidate(problem, index, result, ran.output)
        elif "Could not find a trace" in result.evidence:
            yield GaveUp(index, "no-replay", "says `cannot be proved`: it has a derivation, but found no trace for it")
        else:
            yield GaveUp(index, "gave-up", "says `cannot be proved`")


def _silence(ran: Invocation) -> tuple[str, str, tuple[str, ...]]:
    if failure := ran.failure():
        return *failure, () if failure[0] == "time" else ran.last_lines()
    if re.search(r"(?i)out.of.memory|stack.overflow", ran.output[-2000:]):
        return "memory", "ran out of memory", ()
    if re.search(r"(?m)^Error: (Cannot handle the following equations|These equations cannot be handled)", ran.output):
        return "unsupported", "refuses the model's equations", ()
    if error := re.search(r'(?m)^(?:File ".*", (line \d+).*\n)?(?:Error|Internal error):\s*(.*)', ran.output):
        return "prover-failed", f"stops{f' at {error[1]}' if error[1] else ''}: {error[2][:200]}", ()
    if ran.status == 0 and results_in(ran.output):
        return "gave-up", "printed results, but none that is surely about this query", ()
    return "prover-failed", f"printed no result for this query (exit status {ran.status})", ran.last_lines()


def _proof(problem: Problem, index: int, result: Result, title: str) -> Proof:
    model = problem.seen_by(problem.model.queries[index]).model
    assumed = [f"the {each.kind} {each.text}" for each in (*model.axioms, *model.restrictions)]
    summary = f"{title} says: {result.statement} is true."
    return Proof(
        index, {"kind": "external", "prover": title}, (summary,), (f"{title}, whose word was not checked", *assumed)
    )


def _candidate(problem: Problem, index: int, result: Result, output: str) -> Finding:
    """What a trace gives. ProVerif calls it `cannot be proved` if it assumes a hypothesis, or parts two worlds."""
    query = problem.model.queries[index]
    problem, word = problem.seen_by(query), "false" if result.outcome == "false" else "cannot be proved"
    if isinstance(query.claim, Unsupported):
        return GaveUp(index, "no-replay", f"says `{word}`, but the kernel cannot judge {query.claim.feature}")
    reasons = []
    for before in (output[: result.end], "") if isinstance(query.claim, Correspondence) else (None,):
        try:
            if before is None:
                return Run(index, told_apart(problem, query.claim, result.evidence))
            return Run(index, followed(problem, [query], account_of(problem, result.evidence, before))[1].schedule)
        except Rejected as rejected:
            reasons.append(rejected)
    return GaveUp(index, "no-replay", f"says `{word}`, and its trace does not replay: {reasons[0]}")
