"""Why the attacker lacks a power, or why that could not be shown, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import cycle

from elench.engine.kernel.proofs.facts import DIFFER, Clause, arguments, as_fact
from elench.engine.kernel.proofs.indicators import generators_of
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.powers import is_class
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.provers.horn.powers.choices import Choices
from elench.engine.provers.horn.powers.trees import Tree
from elench.engine.terms.term import App, Kind, Term, Var, unused_name

MOST_SENTENCES = 4
LONGEST = 200  # characters of one term
_FORMLESS = "which is no sum of powers of atoms and of messages that the attacker has"


class _Sentence:
    """The terms of one sentence. A name is shown without its session, and each variable as a capital."""

    def __init__(self, invariant: Invariant) -> None:
        self.notation, self.names = Notation(invariant.problem.theory), dict[Term, str]()
        self._taken, self._letters = {each.name for each in invariant.problem.model.symbols}, cycle("XYZ")

    def __call__(self, term: Term) -> str:
        self._name(term)
        text = self.notation.show(term, self.names)
        return text if len(text) <= LONGEST else f"{text[:LONGEST]}..."

    def _name(self, term: Term) -> None:
        if term in self.names:
            return
        if isinstance(term, Var):
            self.names[term] = unused_name(next(self._letters), self._taken)
        elif term.head.kind is Kind.FRESH:
            namesakes = sum(isinstance(each, App) and each.head is term.head for each in self.names)
            self.names[term] = term.head.name + "'" * namesakes
        else:
            for arg in term.args:
                self._name(arg)

    def listed(self, atoms: Iterable[Term], word: str) -> str:
        *others, last = dict.fromkeys(as_fact(each).head.name if is_class(each) else self(each) for each in atoms)
        return f"{', '.join(others)} {word} {last}" if others else last

    @property
    def unknowns(self) -> list[Term]:
        return [each for each in self.names if isinstance(each, Var)]


def arguments_of(trees: list[Tree], invariant: Invariant) -> list[str]:
    """A sentence for each step of the algebra that a proof rests on."""
    return [*dict.fromkeys(sentence for tree in trees for sentence in _sentences(tree, invariant))][:MOST_SENTENCES]


def _sentences(tree: Tree, invariant: Invariant) -> Iterator[str]:
    step, shown = tree.step, _Sentence(invariant)
    if step and step.rule == "power" and step.terms:
        message = list(tree.clause.premises)[step.places[0]].args[0]
        hidden, masks, text = step.terms[: step.places[1]], step.terms[step.places[1] :], shown(message)
        text += f", for any {shown.listed(shown.unknowns, 'and')} that can be there," if shown.unknowns else ""
        reasons = [f"it needs {shown.listed(hidden, 'or')}"] if hidden else []
        if hidden and not generators_of(invariant).group.is_exponent(message):
            reasons = [f"without {shown.listed(hidden, 'or')}, arithmetic gives no power of a degree that was not sent"]
        if masks:
            reasons.append(f"what is sent is masked by {shown.listed(masks, 'or')}, each mask only once")
        is_whole = not any(_ends_in_conclusion(each) for each in tree.cases)
        ending = "is out of reach" if is_whole else "is in reach only as the query allows"
        yield f"{text} {ending}: {', and '.join(reasons)}."
    for case in tree.cases:
        yield from _sentences(case, invariant)


def _ends_in_conclusion(tree: Tree) -> bool:
    return bool(tree.step and tree.step.rule == "conclude") or any(map(_ends_in_conclusion, tree.cases))


def formless(invariant: Invariant) -> str | None:
    """A message of the process's of which the kernel must assume that it gives anything."""
    generators = generators_of(invariant).generators(invariant.knowing[-1])
    wild = [each.message for each in generators if each.powers is None]
    return f"the process may send {_Sentence(invariant)(wild[0])}, {_FORMLESS}" if wild else None


def obstacle(clause: Clause, invariant: Invariant) -> tuple[str, tuple[str, ...]]:
    """The step of the algebra that is in the way of an obligation, and the rest of what that assumes."""
    choices, shown = Choices(invariant), _Sentence(invariant)
    known = (each for each in clause.premises if each.head in invariant.knowing and not choices.is_plain(each, clause))
    hard = sorted(known, key=lambda each: (any(choices.senders(each)), -each.size))
    if not hard:
        return "the clauses derive a violation, in which no arithmetic is in the way", ()
    message, powers = hard[0].args[0], choices.algebra.powers(hard[0], clause)
    reason = f"the attacker may compute {shown(message)}"
    if choices.algebra.is_atom(message):
        sent = shown.listed([each.message for each in choices.givers(hard[0])] or [message], "and")
        reason += f" from {sent}, which no mask or hidden exponent rules out"
    elif choices.group.is_exponent(message):
        reason += ", since each atom of it may cancel or come out of an exponent that is sent"
    elif powers is None:
        reason += f", {_FORMLESS}"
    else:
        reason += ", since each power in it may cancel, be sent, or have a known exponent"
    sides = (
        (", ".join(map(shown, arguments(side))) for side in each.args)
        for each in clause.constraints
        if each.head is DIFFER
    )
    details = [f"it also needs {shown(each.args[0])}" for each in hard[1:]]
    return reason, (*details, *(f"where {' <> '.join(each)}" for each in sides))


def endless(clause: Clause, invariant: Invariant) -> tuple[str, tuple[str, ...]]:
    shown = _Sentence(invariant)
    needs = (each.args[0] for each in clause.premises if each.head in invariant.knowing)
    details = [f"whether the attacker has {shown(each)}" for each in needs if not isinstance(each, Var)]
    return "the search for a proof had not ended", tuple(f"it was asking {each}" for each in details[:MOST_SENTENCES])
