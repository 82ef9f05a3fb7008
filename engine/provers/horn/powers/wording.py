"""Why the attacker lacks a power, or why that could not be shown, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from elench.engine.kernel.proofs.facts import Clause, as_fact
from elench.engine.kernel.proofs.indicators import generators_of
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.powers import is_class
from elench.engine.provers.horn.powers.choices import Choices
from elench.engine.provers.horn.powers.trees import Tree
from elench.engine.provers.horn.wording import brief, stated
from elench.engine.terms.term import Term

MOST_SENTENCES = 4


def arguments_of(trees: list[Tree], invariant: Invariant) -> list[str]:
    """A sentence for each step of the algebra that a proof rests on."""
    return [*dict.fromkeys(sentence for tree in trees for sentence in _sentences(tree, invariant))][:MOST_SENTENCES]


def _sentences(tree: Tree, invariant: Invariant) -> Iterator[str]:
    step = tree.step
    if step and step.rule == "power" and step.terms:
        message = list(tree.clause.premises)[step.places[0]].args[0]
        hidden, masks = step.terms[: step.places[1]], step.terms[step.places[1] :]
        reasons = [f"it has {_listed(hidden, 'and')} only inside powers"] if hidden else []
        if hidden and not generators_of(invariant).group.is_exponent(message):
            reasons.append(f"so it makes no power of a new degree in {'them' if hidden[1:] else 'that'}")
        if masks:
            reasons.append(f"each message that holds it has a mask of its own, made with {_listed(masks, 'or')}")
        yield f"Arithmetic does not give the attacker {brief(message)}: {', '.join(reasons)}."
    for case in tree.cases:
        yield from _sentences(case, invariant)


def _listed(atoms: Iterable[Term], word: str) -> str:
    *others, last = dict.fromkeys(as_fact(each).head.name if is_class(each) else brief(each) for each in atoms)
    return f"{', '.join(others)} {word} {last}" if others else last


def obstacle(clause: Clause, invariant: Invariant) -> tuple[str, tuple[str, ...]]:
    """The step of the algebra that is in the way of an obligation, and the rest of what that assumes."""
    choices, known = Choices(invariant), [each for each in clause.premises if each.head in invariant.knowing]
    hard = sorted((each for each in known if not choices.is_plain(each, clause)), key=lambda each: -each.size)
    details = tuple(f"assuming {stated(each)}" for each in (*hard[1:], *clause.constraints))
    if not hard:
        return "the clauses derive a violation with no arithmetic of the attacker's, or none that they keep", details
    message, generators = hard[0].args[0], choices.algebra.generators(hard[0].head)
    if wild := [each.message for each in generators if each.powers is None]:
        return f"the process sends {brief(wild[0])}, which is no sum of powers of atoms and of known messages", details
    if choices.algebra.is_atom(message):
        sent = ", ".join(dict.fromkeys(brief(each.message) for each in choices.givers(hard[0]))) or "what it knows"
        return (
            f"the attacker may get {brief(message)} out of {sent}: no mask or hidden exponent rules that out",
            details,
        )
    if choices.algebra.powers(hard[0], clause) is None:
        return f"the attacker needs {brief(message)}, which is no sum of powers of atoms and of known messages", details
    why = "each of its powers may cancel, or have the degree of one that is sent"
    return f"the attacker may compute {brief(message)}: {why}", details


def endless(clause: Clause) -> tuple[str, tuple[str, ...]]:
    premises = " && ".join(
        stated(each)
        for each in clause.premises
        if not each.head.hidden or each.head.name.startswith(("attacker", "mess", "table"))
    )
    return "resolution had not stopped", (f"it was working on {premises}",)
