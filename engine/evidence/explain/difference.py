"""Why a run tells two worlds apart."""

from __future__ import annotations

from elench.engine.evidence.explain.naming import Naming
from elench.engine.evidence.report.trace import Trace
from elench.engine.evidence.wording import series
from elench.engine.kernel.distinction import Distinction, Test, is_visible
from elench.engine.kernel.schedule import handle
from elench.engine.kernel.signature import projected_field
from elench.engine.language.model.query import Equivalence, Query, RealOrRandom, StrongSecrecy, WeakSecrecy
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.term import App, Term, subterms


def world_names(query: Query, distinction: Distinction, trace: Trace) -> tuple[str, str]:
    """The world of the run, then the other."""
    claim = query.claim
    if isinstance(claim, WeakSecrecy):
        if len(claim.secrets) > 1:
            return "with the right guesses", "with wrong guesses"
        return "with the right guess", "with a wrong guess"
    if isinstance(claim, StrongSecrecy):
        values = [show(each, trace.names) for each in distinction.values]
        given = [f"{name} = {value}" for (name, _), value in zip(claim.secrets * 2, values, strict=True)]
        names = f"with {series(given[: len(claim.secrets)])}", f"with {series(given[len(claim.secrets) :])}"
    elif isinstance(claim, RealOrRandom):
        names = "with the real values", "with random values"
    elif isinstance(claim, Equivalence) and claim.worlds:
        names = claim.worlds
    elif isinstance(claim, Equivalence) and claim.other:
        names = "in the first process", "in the second process"
    else:
        names = "on the left side of each choice", "on the right side of each choice"
    return names[distinction.side], names[1 - distinction.side]


def difference(query: Query, distinction: Distinction, trace: Trace, naming: Naming) -> tuple[str, ...]:
    here, there = world_names(query, distinction, trace)
    heard: dict[Term, str] = {each.step.heard: f"<step {each.number}>" for each in trace.entries if each.step.heard}
    names = names_in_tests(query, distinction, trace, heard)
    intruder, notation = trace.intruder, naming.notation
    checks = [
        f"{intruder} checks whether {stated(test, names, notation)}. That {'holds' if holds else 'fails'} {here}."
        for test, holds in zip(distinction.tests, distinction.outcomes, strict=True)
    ]
    if isinstance(query.claim, WeakSecrecy):
        secret = series([naming.text(name) for name in query.claim.secrets])
        each, tries = ("", "guess") if len(query.claim.secrets) == 1 else ("each of ", "combination")
        opening = f"After the run, and offline, {intruder} takes a guess at {each}{secret}."
        return opening, *checks, f"The outcome is the opposite {there}, so {intruder} can try every {tries} in turn."
    if distinction.method == "lockstep":
        return *checks, f"The outcome is the opposite for the same run {there}."
    visible = [each for each in trace.entries if each.step.action and is_visible(each.step.action)]
    if distinction.failed is None:
        ending = f"gets as far as step {visible[distinction.agreed].number}, and cannot make it"
    else:
        which = f"check {distinction.failed + 1}" if len(checks) > 1 else "the check"
        ending = f"gets the opposite outcome of {which} at step {visible[distinction.agreed - 1].number}"
    if distinction.ways == 1:
        verdict = f"There is one way to follow it {there}, which {ending}."
    else:
        verdict = f"The kernel ruled out all {distinction.ways} ways to follow it {there}. The closest {ending}."
    is_addressed = isinstance(query.claim, Equivalence) and query.claim.addressed
    sight = f" {intruder} knows which session it is talking to." if is_addressed else ""
    return f"This run is possible {here}.{sight}", *checks, verdict


def names_in_tests(query: Query, distinction: Distinction, trace: Trace, heard: dict[Term, str]) -> dict[Term, str]:
    """Names for the parts of the tests, where `heard` names the handles. A field of a tuple is written after a dot."""
    names: dict[Term, str] = {**trace.names, **heard}
    guessed = query.claim.secrets if isinstance(query.claim, WeakSecrecy) else ()
    for at, secret in enumerate(guessed, len(heard) + 1):
        names[handle(at)] = f"guess_{secret.head.name}" if len(guessed) > 1 else "guess"
    for part in sorted(subterms(recipe for test in distinction.tests for recipe in test), key=lambda each: each.size):
        if isinstance(part, App) and (field := projected_field(part.head)) and field[0].arity > 1:
            names[part] = f"{show(part.args[0], names)}.{field[1] + 1}"
    return names


def stated(test: Test, names: dict[Term, str], notation: Notation | None = None) -> str:
    left, right = ((notation.show if notation else show)(recipe, names) for recipe in test)
    return f"{left} succeeds" if test[0] is test[1] else f"{left} = {right}"
