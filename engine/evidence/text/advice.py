"""What is said beside a verdict that resolution did not reach at once: the plain query, and what to try."""

from __future__ import annotations

from elench.engine.evidence.report.results import Answer, Attacked, Bounded, Plain, Proved, Reason, Result, Unknown
from elench.engine.evidence.text.words import counted, wrapped
from elench.engine.provers.obstacles import Flaw

MOST_TRIED = 4
_HOPELESS = {"diverges", "no-replay", "gave-up"}
_REMEDIES: dict[Flaw, str] = {
    "read-twice": "Resolution forgets that a message on a private channel is used up. It does know a channel that is "
    "kept as a cell: one value at a time, which each reader takes and then puts back, changed or not.",
    "two-messages": "Resolution lets one input take several messages, unless it is [precise].",
    "get": "Resolution forgets that a row must be missing for the else branch. It does know a get and an insert that "
    "are made under one lock. Otherwise state what the table ensures, as a lemma about events.",
    "no-violation": "The clauses keep too little of a run's past to see that. A lemma about its events may supply it.",
    "assumed": "Resolution left that premise alone, because of a nounif or of a loop. A lemma that denies it, or "
    "[induction] on the query, may close the gap.",
}


def trouble_of(answer: Answer) -> Reason | None:
    """The reason that shows a derivation or a loop."""
    reasons = answer.reasons if isinstance(answer, Bounded | Unknown) else ()
    return next((each for each in reasons if each.derivation or each.loop), None)


def needs_time(answer: Answer) -> bool:
    """Whether more time is worth advising: a search ran out of it, and none went round or gave up."""
    causes = {each.cause for each in answer.reasons} if isinstance(answer, Bounded | Unknown) else set()
    return bool(causes & {"time", "interrupted"}) and not (causes & _HOPELESS or trouble_of(answer))


def advice_sentences(result: Result) -> list[str]:
    sentences, change, trouble = plain_sentences(result.plain), result.change, trouble_of(result.answer)
    if change and change.as_written:
        evidence = "proof" if change.verdict == "proved" else "attack"
        checked = f"The kernel checked the {evidence} for the model as written, which needs no change."
        return [f"The hint that helped: {change.hint}. {checked}", *sentences]
    if change:
        outcome = "the query was proved" if change.verdict == "proved" else "an attack was found"
        outcome += ", but by an empty proof" * change.vacuous
        return [*sentences, f"Try {change.hint}: on a copy of the model with that change, {outcome}."]
    if result.tried:
        more = f"; and {len(result.tried) - MOST_TRIED} more" * (len(result.tried) > MOST_TRIED)
        sentences.append(f"Tried, with no verdict: {'; '.join(result.tried[:MOST_TRIED])}{more}.")
    if trouble and trouble.derivation and (remedy := _REMEDIES.get(trouble.derivation["flaw"])):
        sentences.append(remedy)
    elif trouble and trouble.loop:
        sentences.append("To end the loop, bound what these steps feed back, or state a lemma that rules it out.")
    return sentences


def plain_sentences(plain: Plain | None) -> list[str]:
    """Whether an injective query holds without its injectivity."""
    if not plain:
        return []
    answer = plain.answer
    if answer is None:
        return [f"The same run violates the plain query too: {plain.text}."]
    if isinstance(answer, Proved):
        proved = f"The plain query holds: {plain.text} is proved by {answer.backend}, and the kernel checked the proof."
        empty = ["That proof is empty: its premises never hold."] * plain.is_empty
        return [proved, *empty, *(f"That proof rests on: {each}" for each in answer.proof.rests_on)]
    if isinstance(answer, Attacked):
        return [f"The plain query fails too: another run, which the kernel replayed, violates {plain.text}."]
    searched = (
        isinstance(answer, Bounded) and f", and no attack with up to {counted(answer.searched.sessions, 'session')}"
    )
    return [f"The plain query is not settled: {plain.text} got no proof{searched or ' and no attack'}."]


def change_lines(results: tuple[Result, ...], width: int) -> list[str]:
    """Each change that helped, once, with its diff as it is. A line of that may end in a carriage return."""
    helped: dict[str, list[Result]] = {}
    for result in results:
        if result.change:
            helped.setdefault(result.change.diff, []).append(result)
    lines = []
    for diff, own in helped.items():
        verdicts = ", ".join(f"query {each.number}: {each.change.verdict}" for each in own if each.change)
        title = f"A change that was seen to help ({verdicts}). `patch MODEL` applies it; Elench has not."
        lines += ["", *wrapped(title, width), "", *diff.split("\n")[:-1]]
    return lines
